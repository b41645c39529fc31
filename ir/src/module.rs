//! Modules: named functions and variables, and the places in the source that they came from.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::alias::AliasTypes;
use crate::{AggregateLayout, Aggregates, AliasTag, Function, Signature, Type};

/// A function or variable of a module. The parser replaces an alias's uses by what it names, unless
/// it is weak.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// An index into [`Module::places`]. Every pass hands it on, down to the final address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(u32);
entity_impl!(Origin, "origin");

impl Origin {
    /// For what no source text stands behind.
    pub const UNKNOWN: Origin = Origin(u32::MAX - 1);
}

/// A stretch of IR text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: Arc<str>,
    /// The line, from 1; 0 stands for the whole file.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The bytes in the file.
    pub span: Range<u32>,
    /// Where the front end says that it came from (`!dbg`).
    pub debug: Option<DebugLocation>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}:{}", self.file, self.column),
        }
    }
}

/// A place in the front end's own source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugLocation {
    /// The file's name.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
}

/// Who else may see or define a symbol. Each is the LLVM linkage of that name.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Private,
    Internal,
    External,
    /// Also `extern_weak`: a weak declaration with no definition is null.
    Weak,
    WeakOdr,
    Common,
    LinkOnce,
    LinkOnceOdr,
    AvailableExternally,
}

impl Linkage {
    /// Whether only its own module sees the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether a definition must be kept for other modules, even if its own never uses it.
    pub fn is_exported(self) -> bool {
        matches!(self, Linkage::External | Linkage::Weak | Linkage::WeakOdr | Linkage::Common)
    }

    /// Whether a definition that does something else may take this one's place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Weak | Linkage::Common | Linkage::LinkOnce)
    }
}

/// What a symbol asks of the object file and the loader. The words are LLVM's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// `hidden` or `protected`.
    pub visibility: Option<&'static str>,
    /// For a thread-local variable, its model: `generaldynamic`, `initialexec` and so on.
    pub thread_local: Option<&'static str>,
    /// The section that it must be in.
    pub section: Option<String>,
    /// The group that is kept or dropped as one, and how one is selected: `any`, `largest` and so on.
    pub comdat: Option<(String, &'static str)>,
    /// The alignment of a function, or of a variable that is only declared.
    pub align: Option<u32>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_address: Option<&'static str>,
    /// Whether it resolves within its own executable or shared library.
    pub dso_local: bool,
    /// Whether a host or loader fills the variable in.
    pub externally_initialized: bool,
    /// The list that keeps it though nothing uses it: `llvm.used` or `llvm.compiler.used`.
    pub used: Option<&'static str>,
}

/// An address inside an initialiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerField {
    /// Where the pointer lies in the variable. Its bytes there are zero.
    pub offset: u64,
    /// What it points to.
    pub target: Symbol,
    /// Bytes added to that address.
    pub addend: i64,
}

/// A variable's size and first contents.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
    /// Its leading bytes, which cover all of `pointers`; the rest are zero.
    pub bytes: Vec<u8>,
    /// The addresses in it, in order of offset.
    pub pointers: Vec<PointerField>,
    /// Whether it never changes.
    pub constant: bool,
}

/// What a symbol is.
#[derive(Clone, Debug)]
pub enum Definition {
    /// A function, with its body if this module has it.
    Function(Signature, Option<Box<Function>>),
    /// A variable, with its contents if this module has them.
    Variable(Option<Variable>),
    /// A second external name for an address.
    Alias(Symbol, i64),
}

impl From<Function> for Definition {
    fn from(body: Function) -> Definition {
        Definition::Function(body.signature.clone(), Some(Box::new(body)))
    }
}

/// A named function or variable.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name, unique in the module.
    pub name: String,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its address space.
    pub space: u32,
    /// Where it goes.
    pub placement: Placement,
    /// Whether it is a GPU kernel.
    pub kernel: bool,
    /// What it is.
    pub definition: Definition,
    /// Where it is defined or declared.
    pub origin: Origin,
}

impl Global {
    /// An external global in the default address space.
    pub fn new(name: impl Into<String>, definition: Definition, origin: Origin) -> Global {
        let (name, linkage, placement) = (name.into(), Linkage::External, Placement::default());
        Global { name, linkage, space: 0, placement, kernel: false, definition, origin }
    }

    /// If it is one of LLVM's intrinsics, its name without `llvm.` and without types.
    pub fn intrinsic(&self) -> Option<&str> {
        intrinsic_name(&self.name)
    }

    /// Leaves only a declaration.
    pub fn undefine(&mut self) {
        self.linkage = Linkage::External;
        match &mut self.definition {
            Definition::Function(_, body) => *body = None,
            other => *other = Definition::Variable(None),
        }
    }

    /// The variable, if this is a defined one.
    pub fn variable(&self) -> Option<&Variable> {
        match &self.definition {
            Definition::Variable(variable) => variable.as_ref(),
            _ => None,
        }
    }

    /// The body of a defined function, to change it.
    pub fn body_mut(&mut self) -> Option<&mut Function> {
        match &mut self.definition {
            Definition::Function(_, body) => body.as_deref_mut(),
            _ => None,
        }
    }

    /// The body, if this is a defined function.
    pub fn body(&self) -> Option<&Function> {
        match &self.definition {
            Definition::Function(_, body) => body.as_deref(),
            _ => None,
        }
    }

    /// Whether this module defines it.
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Function(_, None) | Definition::Variable(None))
    }
}

/// One or more linked files of IR.
#[derive(Clone, Debug)]
pub struct Module {
    /// The target triple, if the source has one.
    pub triple: Option<String>,
    /// The data layout that offsets were resolved under.
    pub data_layout: String,
    /// The width of a pointer: 32 or 64.
    pub pointer_bits: u32,
    /// Functions and variables. Add them with [`Module::add`], and rename them with [`Module::rename`].
    pub globals: PrimaryMap<Symbol, Global>,
    /// Functions to run before `main`, in order, each with its priority.
    pub constructors: Vec<(u32, Symbol)>,
    /// Functions to run at exit, from the last to the first, each with its priority.
    pub destructors: Vec<(u32, Symbol)>,
    /// Assembly that stands outside any function.
    pub assembly: String,
    /// Struct and array types.
    pub aggregates: Aggregates,
    /// What each [`Origin`] stands for.
    pub places: PrimaryMap<Origin, Place>,
    pub(crate) alias_types: AliasTypes,
    names: FxHashMap<String, Symbol>,
}

impl Module {
    /// An empty module.
    pub fn new(data_layout: String, pointer_bits: u32) -> Module {
        Module {
            triple: None,
            data_layout,
            pointer_bits,
            globals: PrimaryMap::new(),
            constructors: Vec::new(),
            destructors: Vec::new(),
            alias_types: AliasTypes::default(),
            assembly: String::new(),
            aggregates: Aggregates::default(),
            places: PrimaryMap::new(),
            names: FxHashMap::default(),
        }
    }

    /// Adds a global whose name is not yet taken.
    pub fn add(&mut self, global: Global) -> Symbol {
        let symbol = self.globals.next_key();
        let earlier = self.names.insert(global.name.clone(), symbol);
        debug_assert!(earlier.is_none(), "{} is added twice", global.name);
        self.globals.push(global)
    }

    /// Gives a global a name that is not yet taken.
    pub fn rename(&mut self, symbol: Symbol, name: String) {
        self.names.remove(&self.globals[symbol].name);
        self.names.insert(name.clone(), symbol);
        self.globals[symbol].name = name;
    }

    /// The symbol with this name, which is declared as a function if there is none.
    pub fn declare(&mut self, name: &str, signature: &Signature, origin: Origin) -> Symbol {
        self.find(name).unwrap_or_else(|| {
            self.add(Global::new(name, Definition::Function(signature.clone(), None), origin))
        })
    }

    /// Adds an internal definition, under `name` if that is free.
    pub fn add_internal(&mut self, name: &str, definition: Definition, origin: Origin) -> Symbol {
        let mut name = name.to_owned();
        while self.find(&name).is_some() {
            name += &format!(".{}", self.globals.len());
        }
        self.add(Global { linkage: Linkage::Internal, ..Global::new(name, definition, origin) })
    }

    /// The defined functions.
    pub fn bodies(&self) -> impl Iterator<Item = (Symbol, &Function)> {
        self.globals.iter().filter_map(|(symbol, global)| Some((symbol, global.body()?)))
    }

    /// Lets `edit` change the body of `symbol`, if it has one. Meanwhile the module lacks that body.
    pub fn edit_body<R>(
        &mut self,
        symbol: Symbol,
        edit: impl FnOnce(&mut Module, &mut Function) -> R,
    ) -> Option<R> {
        let mut body = std::mem::take(self.globals[symbol].body_mut()?);
        let result = edit(self, &mut body);
        self.globals[symbol].definition = body.into();
        Some(result)
    }

    /// The bytes that a value of this type covers in memory.
    pub fn size_of(&self, ty: Type) -> u64 {
        let Type::Aggregate(aggregate) = ty else {
            let lane = ty.lane().map_or(0, |lane| lane.bits(self.pointer_bits));
            return (u64::from(lane) * u64::from(ty.lanes())).div_ceil(8);
        };
        match self.aggregates[aggregate] {
            AggregateLayout::Struct { size, .. } => size,
            AggregateLayout::Array { length, stride, .. } => length.saturating_mul(stride),
        }
    }

    /// The integer type that is as wide as a pointer.
    pub fn index_type(&self) -> Type {
        Type::int(self.pointer_bits)
    }

    /// An alignment that is enough for a value of this type.
    pub fn align_of(&self, ty: Type) -> u32 {
        let Type::Aggregate(aggregate) = ty else {
            return self.size_of(ty).next_power_of_two().min(16) as u32;
        };
        match self.aggregates[aggregate] {
            AggregateLayout::Struct { align, .. } => align,
            AggregateLayout::Array { stride, .. } => 1 << stride.trailing_zeros().min(3),
        }
    }

    /// Whether the source language lets a load with one of these tags read what a store with the
    /// other wrote.
    pub fn may_alias(&self, one: Option<AliasTag>, other: Option<AliasTag>) -> bool {
        one.zip(other)
            .is_none_or(|(one, other)| one == other || self.alias_types.may_alias(one, other))
    }

    /// Whether a tag names a type of number, rather than bytes of any type.
    pub fn names_a_number(&self, tag: AliasTag) -> bool {
        let types = &self.alias_types;
        let name = &types.types[types.paths[tag.index()].scalar].name;
        ["short", "int", "long", "long long", "float", "double"]
            .iter()
            .any(|it| it.as_bytes() == name)
    }

    /// The symbol with this name.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.names.get(name).copied()
    }

    /// The text behind an origin, if there is any.
    pub fn place(&self, origin: Origin) -> Option<&Place> {
        self.places.get(origin)
    }
}

/// The name of an intrinsic, without `llvm.` and the types that end it, such as `.v4f32` and `.p0i8`.
pub(crate) fn intrinsic_name(function: &str) -> Option<&str> {
    let name = function.strip_prefix("llvm.")?;
    let is_type = |rest: &[u8]| matches!(rest, [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]);
    let mut dots = name.match_indices('.').map(|(index, _)| index);
    Some(dots.find(|&dot| is_type(&name.as_bytes()[dot + 1..])).map_or(name, |dot| &name[..dot]))
}
