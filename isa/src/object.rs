//! Relocatable objects: what the compiler and the assembler make, and what linkers take.
//!
//! An [`Object`] is plain data, the same for every machine and independent of any file format.
//! Its symbols and relocations refer to each other by index. A relocated field is zero in the
//! section's bytes: the addend lives in the [`Relocation`].

use serde::{Deserialize, Serialize};

use crate::SourceLine;

/// The instruction set that an object holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Machine {
    /// Nyuzi, with 32-bit addresses.
    Nyuzi,
    /// x86-64.
    X86_64,
}

/// Code and data whose addresses are not yet known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// The machine that it is for.
    pub machine: Machine,
    /// The sections, indexed by [`SectionId`]. Names need not be unique.
    pub sections: Vec<Section>,
    /// The symbols, indexed by [`SymbolId`]. The names of local ones need not be unique.
    pub symbols: Vec<Symbol>,
}

/// An index into [`Object::sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SectionId(pub usize);

/// An index into [`Object::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SymbolId(pub usize);

impl Object {
    /// An object without sections or symbols.
    pub fn new(machine: Machine) -> Self {
        Self { machine, sections: Vec::new(), symbols: Vec::new() }
    }

    /// Appends a section.
    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() - 1)
    }

    /// Appends a symbol.
    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() - 1)
    }
}

/// What a section holds. A linker lays sections out in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SectionKind {
    /// Instructions.
    Text,
    /// Constants.
    ReadOnly,
    /// Pointers to the functions that run before `main`. Those in sections named `.init_array.N`
    /// come first, in rising order of the number N.
    InitArray,
    /// Variables with initial values.
    Data,
    /// Variables that start as zero, and take no room in a file.
    Zeroed,
}

/// A run of bytes that a linker places, or drops, as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// The name, such as `.text.main`.
    pub name: String,
    /// What it holds.
    pub kind: SectionKind,
    /// The alignment in bytes, a power of two.
    pub alignment: u64,
    /// The contents; empty in a [`SectionKind::Zeroed`] section.
    pub bytes: Vec<u8>,
    /// The size of a [`SectionKind::Zeroed`] section; 0 in the others.
    pub zeroed_size: u64,
    /// The fields of `bytes` that depend on addresses.
    pub relocations: Vec<Relocation>,
    /// How often a program has it in memory.
    pub storage: Storage,
    /// The name of its COMDAT group. A linker keeps one group of each name.
    pub group: Option<String>,
    /// For assembly that a person wrote, the line of the code from each of these offsets on.
    /// Files do not keep them.
    #[serde(skip)]
    pub lines: Vec<(u32, SourceLine)>,
}

/// How often a program has a section in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    /// Once.
    #[default]
    Shared,
    /// Once for each thread.
    ThreadLocal,
    /// Never: it is for debuggers.
    Unloaded,
}

impl Section {
    /// The name of a section that holds one common symbol. Of several such weak definitions, the
    /// largest wins.
    pub const COMMON: &str = "COMMON";

    /// A section that holds `bytes`, without relocations.
    pub fn new(name: impl Into<String>, kind: SectionKind, alignment: u64, bytes: Vec<u8>) -> Self {
        let (zeroed_size, relocations, storage, group, lines) = Default::default();
        Self {
            name: name.into(),
            kind,
            alignment,
            bytes,
            zeroed_size,
            relocations,
            storage,
            group,
            lines,
        }
    }

    /// A [`SectionKind::Zeroed`] section of `size` bytes.
    pub fn zeroed(name: impl Into<String>, alignment: u64, size: u64) -> Self {
        Self { zeroed_size: size, ..Self::new(name, SectionKind::Zeroed, alignment, Vec::new()) }
    }

    /// The section that a linker's symbol `__start_NAME` or `__stop_NAME` bounds, and whether it
    /// is the end.
    pub fn bounded_by(symbol: &str) -> Option<(&str, bool)> {
        let start = symbol.strip_prefix("__start_").map(|name| (name, false));
        start.or(symbol.strip_prefix("__stop_").map(|name| (name, true)))
    }

    /// The bytes that the section takes in memory.
    pub fn size(&self) -> u64 {
        self.zeroed_size.saturating_add(self.bytes.len() as u64)
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binding {
    /// Only its own object.
    Local,
    /// Every object; it may have only one definition.
    Global,
    /// Every object; a global definition overrides it, and with no definition its address is 0.
    Weak,
}

/// Who can see a symbol that is not local, once it is linked into a shared library or executable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Every library, and one may override it.
    #[default]
    Default,
    /// No other library.
    Hidden,
    /// Every library, but none overrides it.
    Protected,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A function.
    Function,
    /// A variable or constant.
    Data,
    /// Not stated: an assembly label, or a symbol defined elsewhere.
    Label,
    /// A variable that each thread has its own of.
    ThreadLocal,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Definition {
    /// In another object.
    Undefined,
    /// Nowhere: it stands for this number.
    Absolute(u64),
    /// In a section of this object.
    InSection {
        /// The section.
        section: SectionId,
        /// The distance from the section's start.
        offset: u64,
        /// The size in bytes, or 0 if it is not known.
        size: u64,
    },
}

/// A name for an address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// The name. A local symbol whose name is empty or starts with `.L` is left out of executables.
    pub name: String,
    /// Who can see it.
    pub binding: Binding,
    /// Who can see it beyond the link.
    pub visibility: Visibility,
    /// What it names.
    pub kind: SymbolKind,
    /// Where it is.
    pub definition: Definition,
}

impl Symbol {
    /// A global symbol that another object defines.
    pub fn undefined(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            binding: Binding::Global,
            visibility: Visibility::Default,
            kind: SymbolKind::Label,
            definition: Definition::Undefined,
        }
    }

    /// A nameless local symbol at the start of `section`.
    pub fn start_of(section: SectionId) -> Self {
        let definition = Definition::InSection { section, offset: 0, size: 0 };
        Self { binding: Binding::Local, definition, ..Self::undefined("") }
    }

    /// A global symbol that stands for the number `value`.
    pub fn absolute(name: impl Into<String>, value: u64) -> Self {
        Self { definition: Definition::Absolute(value), ..Self::undefined(name) }
    }

    /// Whether the symbol exists only for relocations to refer to, and means nothing to a reader.
    pub fn is_temporary(&self) -> bool {
        self.binding == Binding::Local && (self.name.is_empty() || self.name.starts_with(".L"))
    }
}

/// A field of a section that depends on a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    /// Where the field starts in its section; on Nyuzi, where its whole word starts.
    pub offset: u64,
    /// How the field is computed.
    pub kind: RelocationKind,
    /// The symbol.
    pub symbol: SymbolId,
    /// Added to the symbol's address.
    pub addend: i64,
}

/// How a field is computed from the symbol's address S, the addend A and its own address P.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RelocationKind {
    /// S + A in 32 bits, on both machines.
    Absolute32,
    /// S + A - P as the offset of `bz` or `bnz`.
    NyuziBranch20,
    /// S + A - P as the offset of `b` or `call`.
    NyuziBranch25,
    /// Bits 31:13 of S + A as the operand of `movehi`.
    NyuziHigh19,
    /// Bits 12:0 of S + A as an arithmetic immediate or the offset of an unmasked access.
    NyuziLow13,
    /// The offset of S's entry in the global offset table, plus A, as the offset of a load.
    NyuziGot,
    /// S + A in 64 bits.
    X86Absolute64,
    /// S + A - P in 32 signed bits.
    X86Pc32,
    /// As [`X86Pc32`](Self::X86Pc32), but S may be a stub that jumps to the function.
    X86Plt32,
    /// As [`X86Pc32`](Self::X86Pc32), but S is the address of a slot that holds the symbol's.
    X86GotPcRel,
    /// As [`X86Pc32`](Self::X86Pc32), but S is the address of what `__tls_get_addr` takes to find
    /// the symbol.
    X86TlsGd,
}

impl RelocationKind {
    /// The number of bytes that hold the field.
    pub fn width(self) -> usize {
        if self == Self::X86Absolute64 { 8 } else { 4 }
    }
}
