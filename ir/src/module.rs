//! Modules: named functions and variables, and the places in the source that they came from.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Aggregates, Function, Signature};

/// A function or variable of a module. The parser replaces an alias's uses by what it names.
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

/// Who else may see or define a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Only this module sees it.
    Internal,
    /// Every module sees it, and one defines it.
    External,
    /// An external definition takes its place. A weak declaration with no definition is null.
    Weak,
    /// Weak, and dropped if nothing uses it (`linkonce`, `available_externally`).
    Discardable,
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

/// A named function or variable.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name, unique in the module.
    pub name: String,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its address space.
    pub space: u32,
    /// Whether it is a GPU kernel.
    pub kernel: bool,
    /// What it is.
    pub definition: Definition,
    /// Where it is defined or declared.
    pub origin: Origin,
}

impl Global {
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
    /// Functions and variables. Add them with [`Module::add`], and do not rename them.
    pub globals: PrimaryMap<Symbol, Global>,
    /// Functions to run before `main`, in order, each with its priority.
    pub constructors: Vec<(u32, Symbol)>,
    /// Assembly that stands outside any function.
    pub assembly: String,
    /// Struct and array types.
    pub aggregates: Aggregates,
    /// What each [`Origin`] stands for.
    pub places: PrimaryMap<Origin, Place>,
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

    /// The symbol with this name.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.names.get(name).copied()
    }

    /// The text behind an origin, if there is any.
    pub fn place(&self, origin: Origin) -> Option<&Place> {
        self.places.get(origin)
    }
}
