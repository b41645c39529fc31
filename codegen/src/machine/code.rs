//! A function that is ready to emit: physical registers, a finished frame, every offset in reach.
//!
//! ```text
//!   incoming arguments
//!                           <- top: a multiple of the stack alignment
//!   return address          (if calls push one)
//!   saved registers         the frame pointer is top - frame_pointer_drop
//!                           <- top - save_bytes
//!   shrink-wrapped registers
//!   realignment, locals, spill slots, emergency slots
//!   outgoing arguments
//!                           <- stack pointer: top - save_bytes - local_bytes, then rounded down to realign
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use trilane_ir::Origin;

use super::{Inst, Label, PReg, Reach, RegisterSet, Slot, VReg};

/// What frame layout must know of a target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameRules {
    /// The stack pointer is a multiple of this in a function that calls or has locals.
    pub stack_align: u32,
    /// Bytes that a call pushes.
    pub return_address_bytes: u32,
    /// The register that a call overwrites with its return address; never allocatable.
    pub link_register: Option<PReg>,
    /// The stack pointer; never allocatable. Its class is the one that holds addresses.
    pub stack_pointer: PReg,
    /// The frame pointer. If it is allocatable, a function that needs it goes without it.
    pub frame_pointer: PReg,
    /// How far below the top of the frame it points.
    pub frame_pointer_drop: u32,
    /// The base register, likewise; for frames whose locals neither of the other two can address.
    pub base_pointer: PReg,
    /// Whether prologue and epilogue must preserve those two. If not, neither is in [`Frame::saves`].
    pub saves_pointers: bool,
    /// The offsets that [`Action::Load`] and [`Action::Store`] can encode.
    pub spill_reach: Reach,
}

/// A finished frame: what prologue and epilogue must do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Whole registers to save, each with its distance below the top. The frame pointer is first,
    /// and those of the address class lie one below the other, as pushes would leave them.
    pub saves: Vec<(PReg, u32)>,
    /// The same for the registers that steps save, where they are needed. They lie below the others.
    pub wrapped: Vec<(PReg, u32)>,
    /// Bytes from the top to the end of the prologue's saves, with the return address; not rounded.
    pub save_bytes: u32,
    /// Further bytes down to the stack pointer.
    pub local_bytes: u32,
    /// An alignment, above the stack's own, to round the stack pointer down to. Implies a frame pointer.
    pub realign: Option<u32>,
    /// Whether to set the frame pointer. The epilogue then finds the saves through it.
    pub frame_pointer: bool,
    /// If the base register is used, it is set last, to the stack pointer plus this.
    pub base_pointer: Option<u32>,
    /// The size of the outgoing area, a multiple of the stack alignment: a dynamic alloca starts
    /// this far above the new stack pointer.
    pub outgoing_bytes: u32,
    /// How many emergency spill slots it has.
    pub emergency_slots: u32,
    /// How far above the stack pointer, as the prologue leaves it, each local variable starts.
    pub slots: PrimaryMap<Slot, u32>,
}

/// A register plus a byte offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameAddress {
    /// The register.
    pub base: PReg,
    /// The offset.
    pub offset: i32,
}

/// One thing for the emitter to do. None may use a register that it does not name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// An `Entry`, `Jump`, `Return` or `Target` instruction of the body.
    Instruction {
        /// Which one.
        inst: Inst,
        /// A register for each of its operands.
        registers: SmallVec<[PReg; 4]>,
        /// Its frame operand, in reach.
        address: Option<FrameAddress>,
    },
    /// Copies at least the low `bytes` between two registers of one class.
    Copy {
        /// The destination.
        to: PReg,
        /// The source.
        from: PReg,
        /// The bytes that matter.
        bytes: u32,
    },
    /// Loads exactly `bytes`.
    Load {
        /// The destination, which may be the address's base.
        to: PReg,
        /// The address.
        at: FrameAddress,
        /// The size.
        bytes: u32,
    },
    /// Stores exactly `bytes`.
    Store {
        /// The source.
        from: PReg,
        /// The address.
        at: FrameAddress,
        /// The size.
        bytes: u32,
    },
    /// Computes an address, at any offset.
    Address {
        /// The destination, which is not the address's base.
        to: PReg,
        /// The address.
        at: FrameAddress,
    },
}

/// Why a step is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The rule with this name selected it.
    Selected(&'static str),
    /// It saves a value to its spill slot.
    Spill,
    /// It fetches a value from its spill slot.
    Reload,
    /// It copies a value between registers.
    Move,
    /// It computes a value again, in place of a reload.
    Rematerialize,
    /// It puts a far frame address in a scavenged register.
    FarAddress,
    /// It frees a register for the scavenger.
    EmergencySave,
    /// It gives that register its value back.
    EmergencyRestore,
    /// It stores the caller's value of one of [`Frame::wrapped`].
    Save,
    /// It loads that value back.
    Restore,
}

/// An action, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What to do.
    pub action: Action,
    /// Why.
    pub role: Role,
    /// The source instruction that it serves.
    pub origin: Origin,
    /// The instruction of the body that it carries out, or repeats.
    pub inst: Option<Inst>,
    /// The value that it copies, stores or loads, if allocation added it for that.
    pub value: Option<VReg>,
}

impl Step {
    /// The register that it saves or restores for the caller.
    pub fn saved_register(&self) -> Option<PReg> {
        match (self.role, &self.action) {
            (Role::Save, &Action::Store { from: register, .. })
            | (Role::Restore, &Action::Load { to: register, .. }) => Some(register),
            _ => None,
        }
    }
}

/// A function's final steps.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The steps of each block of the body.
    pub blocks: PrimaryMap<Label, Vec<Step>>,
    /// Those of [`Frame::wrapped`] that have been saved when each block begins.
    pub saved: SecondaryMap<Label, RegisterSet>,
    /// The frame.
    pub frame: Frame,
    /// How many times the scavenger lent a register.
    pub scavenges: u32,
}
