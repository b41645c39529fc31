//! What shared code asks of a target. Each target has a folder with the same few files: its
//! registers, its calling convention, its rules and its emitter.
//!
//! A target is a value, built from the machine in [`Options`](crate::Options).

pub(crate) mod nyuzi;
pub(crate) mod ptx;
pub(crate) mod x86;

use trilane_ir::{Function, Module};

use crate::dump::OperandNames;
use crate::emit::{Emission, Output, Unit};
use crate::refusal::Refusal;
use crate::select::InstructionSet;
use crate::select::Selected;

/// A machine to compile for.
pub(crate) trait Target: InstructionSet {
    /// An emitted function.
    type Emitted: Send;

    /// Rewrites a function before the optimiser does, while it still has its own types.
    fn prepare(&self, _: &mut Function, _kernel: bool, _: &Module) -> Result<(), Refusal> {
        Ok(())
    }

    /// Reorders the selected instructions of a function to suit the pipeline, if that pays.
    fn schedule(
        &self,
        _: &mut Selected,
        _: &[Self::Op],
        _: &Module,
        _: &Function,
        _registers: Option<u32>,
    ) {
    }

    /// An operation as text, before it is emitted.
    fn display(op: &Self::Op, names: &OperandNames<'_>) -> String;

    /// Turns one allocated function into bytes or text.
    fn emit(emission: &Emission<'_, Self>) -> Result<Self::Emitted, Refusal>;

    /// Joins the emitted functions and the variables.
    fn finish(&self, unit: Unit<'_, Self::Emitted>) -> Result<Output, Refusal>;
}
