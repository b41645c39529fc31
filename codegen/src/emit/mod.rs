//! What emitters share: the order of blocks, constant pools, objects and GNU assembly.

mod assembly;
mod function;
mod layout;
mod names;
mod object;

mod sections;
mod tails;

use trilane_ir::{Module, Origin, Symbol};
use trilane_isa::object::{Machine, Object, RelocationKind};

pub(crate) use function::{Emission, Fixup, FunctionCode, Handlers, Referent};
pub(crate) use layout::Layout;
pub(crate) use names::{handlers_name, label_name};

pub(crate) use tails::Tails;

use crate::machine::Role;

/// Where a run of machine code came from. It lasts until the next mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// Bytes from the start of its function; in PTX, lines.
    pub offset: u32,
    /// The source instruction that it serves.
    pub origin: Origin,
    /// Why it is there.
    pub role: Role,
    /// The machine instruction that it carries out or repeats, if it is not one that was added.
    pub inst: Option<crate::machine::Inst>,
}

/// A line of a function's final assembly, for its dump.
#[derive(Debug)]
pub(crate) struct Listed {
    pub text: String,
    /// Like a mark's; `None` for a label.
    pub offset: Option<u32>,
    pub fields: Vec<trilane_isa::Field>,
}

/// The definitions that go into one output file, in the module's order.
pub(crate) struct Unit<'a, Emitted> {
    pub module: &'a Module,
    pub functions: Vec<(Symbol, Emitted)>,
    /// Variables and aliases.
    pub variables: Vec<Symbol>,
    /// What they refer to and the module does not define.
    pub undefined: Vec<Symbol>,
    /// Whether the user asks for assembly as well.
    pub wants_assembly: bool,
    /// Whether an object is to have a line table, where the front end has given lines.
    pub wants_lines: bool,
}

/// A finished unit.
#[derive(Default)]
pub(crate) struct Output {
    pub object: Option<Object>,
    pub assembly: Option<String>,
    /// For each function of the unit, its size in bytes and its marks.
    pub functions: Vec<(u64, Vec<Mark>)>,
    /// For each likewise, its listing if that was wanted.
    pub listings: Vec<Vec<Listed>>,
}

/// How the object files and the assembly of two machines differ.
pub(crate) struct Dialect {
    pub machine: Machine,
    /// The alignment of a function.
    pub text_align: u64,
    /// The relocation of an address in a variable.
    pub pointer: RelocationKind,
    /// Whether code is position-independent. A jump table's 32-bit entries then count from the
    /// table's start, and constants that hold addresses are writable, for the loader.
    pub position_independent: bool,
    /// Whether a system's linker, loader and unwinder take the object. They know groups, visibility
    /// and frame tables.
    pub is_hosted: bool,
    /// The lines that open an assembly file.
    pub preamble: &'static str,
}

impl Unit<'_, FunctionCode> {
    /// Builds the object, and the assembly if that is wanted.
    pub(crate) fn finish(self, dialect: &Dialect) -> Output {
        let assembly = self.wants_assembly.then(|| assembly::write(&self, dialect));
        let object = Some(object::build(&self, dialect));
        let summary = |(_, code): (Symbol, FunctionCode)| {
            ((code.text.len() as u64, code.marks), code.listing)
        };
        let (functions, listings) = self.functions.into_iter().map(summary).unzip();
        Output { object, assembly, functions, listings }
    }
}
