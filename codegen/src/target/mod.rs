//! What shared code asks of a target. Each target has a folder with the same few files: its
//! registers, its calling convention, its rules and its emitter.

mod legality;
pub(crate) mod nyuzi;
pub(crate) mod ptx;
mod tuning;
pub(crate) mod x86;

use trilane_ir::{Constant, Function, Module, Symbol, Type};

pub(crate) use legality::{CallStyle, Head, Legality, Types};
pub(crate) use tuning::Tuning;

use crate::emit::{Emission, Output, Unit};
use crate::machine::{FrameRules, Label, PReg, RegisterFile, VReg, VRegInfo};
use crate::record::Spelling;
use crate::refusal::Refusal;
use crate::select::{Rules, Selected, Selector};

/// A machine to compile for.
pub(crate) trait Target: Sized + 'static {
    /// One of its operations, without register operands: what a `Kind::Target` stands for.
    type Op;
    /// An emitted function.
    type Emitted: Send;

    /// The types and operations that its rules cover.
    const LEGALITY: &'static Legality;

    const TUNING: Tuning = Tuning::DEFAULT;

    /// Whether it takes inline and module-level assembly.
    const ASSEMBLES: bool = false;

    fn registers() -> &'static RegisterFile;

    fn frame_rules() -> &'static FrameRules;

    /// The register that holds a legal type.
    fn register_for(ty: Type) -> VRegInfo;

    fn rules() -> &'static Rules<Self>;

    /// Rewrites a function before any other stage does, while it still has its own types.
    fn prepare(_function: &mut Function, _kernel: bool, _module: &Module) -> Result<(), Refusal> {
        Ok(())
    }

    /// Emits the function's `Entry`, and defines its parameters.
    fn enter(selector: &mut Selector<'_, Self>);

    /// Emits code for a constant. It is never `Undef`, though lanes may be.
    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg;

    /// Reorders the selected instructions of `function` to suit the pipeline, if that pays.
    fn schedule(
        _selected: &mut Selected<Self>,
        _module: &Module,
        _function: &Function,
        _registers: Option<u32>,
    ) {
    }

    /// What people call a register.
    fn register_name(register: PReg) -> String;

    /// What assembly calls a block of `function`.
    fn label_name(function: Symbol, label: Label) -> String {
        crate::emit::label_name(function, label).to_string()
    }

    /// An operation as text, before it is emitted.
    fn spell(op: &Self::Op, names: &Spelling<'_>) -> String;

    /// Turns one allocated function into bytes or text.
    fn emit(emission: &Emission<'_, Self>) -> Result<Self::Emitted, Refusal>;

    /// Joins the emitted functions and the variables.
    fn finish(unit: Unit<'_, Self::Emitted>) -> Result<Output, Refusal>;
}
