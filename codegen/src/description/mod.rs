//! What a target has and what that costs, as plain data. It is all that the stages before
//! selection see of a target.

use crate::machine::{FrameRules, Label, PReg, RegisterFile, VRegInfo};
use trilane_ir::{Symbol, Type};

mod legality;
mod tuning;

pub(crate) use legality::{CallRules, Extras, Head, Legality, Types, Unnamed};
pub(crate) use tuning::{Costs, Tuning};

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
    /// For a pure intrinsic of two operands that stays one instruction: its name, and the type whose
    /// bits its operands and result are.
    pub intrinsics: fn(&str) -> Option<(&'static str, Type)>,
    pub facilities: Facilities,
}

bitflags::bitflags! {
    /// What a target, its ABI and its system do themselves. Lowering makes up for the rest, or refuses.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Facilities: u16 {
        /// It takes inline and module-level assembly.
        const ASSEMBLY = 1;
        /// Its output is linked, so a weak alias may still be replaced.
        const LINKER = 1 << 1;
        /// Its calls have a return address, and its frames can be guarded.
        const FRAMES = 1 << 2;
        /// Its code meets that of other compilers, which have further calling conventions.
        const FOREIGN_CODE = 1 << 3;
        /// An exception can unwind its frames.
        const UNWINDING = 1 << 4;
        /// `__tls_get_addr` finds its thread-local variables.
        const THREAD_LOCALS = 1 << 5;
        /// Its loader runs destructors.
        const DESTRUCTORS = 1 << 6;
        /// It expands the calls of `trilane.x87.*` in place.
        const X87 = 1 << 7;
        /// Likewise of `trilane.stack_guard` and `trilane.rounding_mode`.
        const SYSTEM_REGISTERS = 1 << 8;
    }
}

/// The intrinsics that ask about a function's own frame. Like parameters, they are known on entry.
pub(crate) const RETURN_ADDRESS: &str = "returnaddress";
pub(crate) const FRAME_ADDRESS: &str = "frameaddress";
