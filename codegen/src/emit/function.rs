//! What an emitter gets for one function, and what a binary one gives back.

use std::fmt::Display;

use cranelift_entity::SecondaryMap;
use trilane_ir::{Function, Module, Origin, Symbol};
use trilane_isa::dwarf::FrameRule;
use trilane_isa::object::RelocationKind;

use super::{Layout, Listed, Mark, names};
use crate::machine::Pool;
use crate::machine::{Body, Code, Label, Step};
use crate::select::InstructionSet;

/// An allocated function.
pub(crate) struct Emission<'a, T: InstructionSet> {
    pub target: &'a T,
    pub module: &'a Module,
    pub symbol: Symbol,
    /// Its legal IR.
    pub function: &'a Function,
    pub body: &'a Body,
    /// What each `Kind::Target` stands for.
    pub ops: &'a [T::Op],
    pub pool: &'a Pool,
    pub code: &'a Code,
    pub layout: Layout,
    /// Whether to fill in [`FunctionCode::assembly`].
    pub wants_assembly: bool,
    /// Whether to fill in [`FunctionCode::listing`].
    pub wants_listing: bool,
    pub optimize: bool,
}

impl<T: InstructionSet> Emission<'_, T> {
    /// How GNU assembly names the block where a branch to `label` goes.
    pub(crate) fn label_name(&self, label: Label) -> impl Display + use<T> {
        names::label_name(self.symbol, self.layout.destination(label))
    }

    /// How GNU assembly names what a fixup refers to, quoted if need be.
    pub(crate) fn name(&self, referent: Referent) -> String {
        match referent {
            Referent::Symbol(symbol) => names::symbol_name(self.module, symbol),
            Referent::Pool => names::pool_name(self.symbol),
        }
    }

    /// Empty code, with this function's pool.
    pub(crate) fn start_code(&self) -> FunctionCode {
        let mut pool = self.pool.clone();
        let targets = pool.tables.iter_mut().flat_map(|table| &mut table.1);
        targets.for_each(|label| *label = self.layout.destination(*label));
        FunctionCode { pool, ..FunctionCode::default() }
    }
}

/// What a field of an instruction refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Referent {
    Symbol(Symbol),
    /// The start of the function's pool.
    Pool,
}

/// A relocation in a function's text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub offset: u32,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

/// The machine code of one function.
#[derive(Debug, Default)]
pub(crate) struct FunctionCode {
    pub text: Vec<u8>,
    pub fixups: Vec<Fixup>,
    /// Where each emitted block starts in the text.
    pub labels: SecondaryMap<Label, u32>,
    pub marks: Vec<Mark>,
    /// Its instructions and block labels as lines of GNU assembly, without its own name.
    pub assembly: String,
    pub listing: Vec<Listed>,
    pub pool: Pool,
    /// Its inline assembly, for which `text` only keeps room.
    pub pasted: Vec<(Origin, String)>,
    /// How to find the caller's frame, from each of these offsets on.
    pub frame: Vec<(u32, FrameRule)>,
    pub handlers: Option<Handlers>,
}

/// The table in which a personality finds a function's landing pads.
#[derive(Debug)]
pub(crate) struct Handlers {
    /// The variable that holds the personality's address.
    pub personality: Symbol,
    pub bytes: Vec<u8>,
    /// The offsets of the 32-bit distances to variables.
    pub references: Vec<(u32, Symbol)>,
    /// The same table as lines of GNU assembly.
    pub assembly: String,
}

impl FunctionCode {
    /// Says in the listing that the fields with these names get their bits from a fixup, if any.
    pub(crate) fn list_fixups(&mut self, names: [&str; 2]) {
        let mut fixups: Vec<_> = self.fixups.iter().map(|fixup| fixup.offset).collect();
        fixups.sort_unstable();
        for line in self.listing.iter_mut().rev() {
            if fixups.pop_if(|at| line.offset.is_some_and(|start| start <= *at)).is_some() {
                let fields = line.fields.iter_mut().filter(|field| names.contains(&field.name));
                fields.for_each(|field| field.meaning = "set by the linker".to_owned());
            }
        }
    }
}

impl Mark {
    /// The mark of a step whose code starts at `offset`.
    pub(crate) fn of(step: &Step, offset: u32) -> Mark {
        Mark { offset, origin: step.origin, role: step.role, inst: step.inst }
    }
}
