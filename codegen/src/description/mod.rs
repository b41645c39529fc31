//! What a target has and what that costs, as plain data. It is all that the stages before
//! selection see of a target.

use crate::machine::{FrameRules, Label, PReg, RegisterFile, VRegInfo};
use trilane_ir::{Symbol, Type};

mod legality;
mod tuning;

pub(crate) use legality::{CallRules, Head, Legality, Types, Unnamed};
pub(crate) use tuning::Tuning;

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
