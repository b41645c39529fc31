//! The one machine IR that all targets share.
//!
//! ```text
//! legal IR --select--> Body --regalloc--> Allocation --frame--> Code --emit--> bytes or text
//!                      SSA on virtual     a location for        physical registers, frame
//!                      registers          each operand, edits   addresses, scratch scavenged
//! ```
//!
//! Nothing here knows an instruction set. A target's own operations sit in a side table that only
//! its emitter reads; registers and frame rules are data.

mod body;
mod code;
mod pool;
mod register;

pub use body::{
    Area, Body, Constraint, FrameOperand, Inst, Instruction, Kind, Label, MachineBlock, Operand,
    Reach, Slot, SlotSize, Timing, VReg, VRegInfo,
};
pub use code::{Action, Code, Frame, FrameAddress, FrameRules, Role, Step};
pub use register::{Class, Limit, PReg, RegisterClass, RegisterFile, RegisterSet};

pub(crate) use pool::Pool;
