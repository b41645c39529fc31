//! What shared code asks of a target. Each target has a folder with the same few files: its
//! registers, its calling convention, its rules and its emitter.
//!
//! A target is a value, built from the machine in [`Options`](crate::Options). Its [`Description`]
//! is plain data, and is all that the stages before selection see of it.

mod legality;
pub(crate) mod nyuzi;
pub(crate) mod ptx;
mod tuning;
pub(crate) mod x86;

use trilane_ir::{Constant, Function, Module, Symbol, Type};

pub(crate) use legality::{CallRules, Head, Legality, Types, Unnamed};
pub(crate) use tuning::Tuning;

use crate::emit::{Emission, Output, Unit};
use crate::machine::{FrameRules, Label, PReg, RegisterFile, VReg, VRegInfo};
use crate::record::Spelling;
use crate::refusal::Refusal;
use crate::select::{Rules, Selected, Selector};

/// What a target has, and what that costs.
#[derive(Clone)]
pub(crate) struct Description {
    /// The types and operations that its rules cover.
    pub legality: Legality,
    pub tuning: Tuning,
    pub registers: RegisterFile,
    pub frame: &'static FrameRules,
    /// The register that holds a legal type.
    pub register_for: fn(Type) -> VRegInfo,
    /// What people call a register.
    pub register_name: fn(PReg) -> String,
    /// What assembly calls a block of a function.
    pub label_name: fn(Symbol, Label) -> String,
    /// The pure intrinsics that stay one instruction, each with the type of its operands and result.
    pub intrinsics: &'static [(&'static str, Type)],
    /// Whether it takes inline and module-level assembly.
    pub assembles: bool,
}

/// A machine to compile for.
pub(crate) trait Target: Sized + Sync + 'static {
    /// One of its operations, without register operands: what a `Kind::Target` stands for.
    type Op;
    /// An emitted function.
    type Emitted: Send;

    fn description(&self) -> &Description;

    fn rules(&self) -> &Rules<Self>;

    /// Rewrites a function before the optimiser does, while it still has its own types.
    fn prepare(&self, _: &mut Function, _kernel: bool, _: &Module) -> Result<(), Refusal> {
        Ok(())
    }

    /// Emits the function's `Entry`, and defines its parameters.
    fn enter(selector: &mut Selector<'_, Self>);

    /// Emits code for a constant. It is never `Undef`, though lanes may be.
    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg;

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
    fn spell(op: &Self::Op, names: &Spelling<'_>) -> String;

    /// Turns one allocated function into bytes or text.
    fn emit(emission: &Emission<'_, Self>) -> Result<Self::Emitted, Refusal>;

    /// Joins the emitted functions and the variables.
    fn finish(&self, unit: Unit<'_, Self::Emitted>) -> Result<Output, Refusal>;
}
