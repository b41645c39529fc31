//! A function after selection: SSA on virtual registers, with block parameters for phis.
//!
//! Invariants:
//! - Each virtual register has one definition, which dominates its uses.
//! - Every block is reachable and comes after its dominators; a natural loop's blocks are adjacent.
//! - The first instruction is the only [`Kind::Entry`], and its block has no predecessor.
//! - A block ends in a [`Kind::Jump`], a [`Kind::Return`] or a target's terminator. Each successor
//!   of a target's terminator has that one predecessor and no parameters, and the terminator
//!   defines nothing but temporaries.
//! - No state but registers and memory passes between instructions, so code may go between any two.

use std::ops::{Range, RangeInclusive};

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use trilane_ir::Origin;

use super::{Class, PReg, RegisterSet};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// A machine block. Labels count up in layout order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// A machine instruction. They count up in layout order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A local variable in the frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// What a virtual register needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VRegInfo {
    /// Its register class.
    pub class: Class,
    /// The low bytes of the register that matter, a power of two: what a copy or spill must keep.
    pub bytes: u32,
}

/// When an instruction touches an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Read before any `Def` or clobber is written.
    Use,
    /// Written after all reads, so it may share a register with a `Use`.
    Def,
    /// Written early, so it shares a register with no other operand but the one that it is tied to.
    /// Even a second use of that same value gets another register. A temporary is one that nothing reads.
    EarlyDef,
}

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// In any allocatable register of its class.
    Register,
    /// In this register, which need not be allocatable. A definition may name a clobbered one.
    Fixed(PReg),
    /// A definition only: in the register of the `Use` at this index, which it destroys.
    Tied(u8),
}

/// A virtual register as one instruction sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The register.
    pub vreg: VReg,
    /// Read or written.
    pub timing: Timing,
    /// Where it must be.
    pub constraint: Constraint,
}

impl Operand {
    /// A `Use` in any register.
    pub fn read(vreg: VReg) -> Operand {
        Operand { vreg, timing: Timing::Use, constraint: Constraint::Register }
    }

    /// A `Def` in any register.
    pub fn write(vreg: VReg) -> Operand {
        Operand { timing: Timing::Def, ..Operand::read(vreg) }
    }

    /// An `EarlyDef` in any register.
    pub fn write_early(vreg: VReg) -> Operand {
        Operand { timing: Timing::EarlyDef, ..Operand::read(vreg) }
    }

    /// The same operand in this register.
    pub fn fixed(self, register: PReg) -> Operand {
        Operand { constraint: Constraint::Fixed(register), ..self }
    }

    /// The same definition in the register of the operand at `index`.
    pub fn tied(self, index: u8) -> Operand {
        Operand { constraint: Constraint::Tied(index), ..self }
    }
}

/// A part of the stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// A local variable.
    Slot(Slot),
    /// The caller's stack arguments.
    Incoming,
    /// Stack arguments for callees, at the stack pointer.
    Outgoing,
}

/// The byte offsets that an instruction can add to its base register. It includes 0.
pub type Reach = RangeInclusive<i32>;

/// An address in the frame, before the frame is laid out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameOperand {
    /// The part of the frame.
    pub area: Area,
    /// Bytes from its start.
    pub offset: i32,
    /// What the instruction can encode. Beyond it, the scavenger supplies a base register.
    pub reach: Reach,
}

/// What an instruction does, as far as shared code must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Defines the parameters that arrive in registers; the prologue stands here.
    Entry,
    /// `[def]`: the address of its frame operand, at any offset.
    FrameAddress,
    /// `[def]`: loads this many bytes from its frame operand.
    FrameLoad(u32),
    /// `[use]`: stores this many bytes to its frame operand.
    FrameStore(u32),
    /// Goes to the block's one successor, passing [`MachineBlock::arguments`].
    Jump,
    /// Uses the results that leave in registers; the epilogue stands here.
    Return,
    /// The target's operation at this index of its side table.
    Target(u32),
}

/// One machine instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// What it does.
    pub kind: Kind,
    /// Its register operands, in an order that the target chooses.
    pub operands: SmallVec<[Operand; 3]>,
    /// Registers that it destroys, at the time of its `Def`s.
    pub clobbers: Option<&'static RegisterSet>,
    /// Its address in the frame, if it has one.
    pub frame: Option<FrameOperand>,
    /// Whether running it again anywhere gives the same value. Its one operand is then a `Def`
    /// in any register, and it has no clobbers.
    pub rematerializable: bool,
    /// The source instruction behind it.
    pub origin: Origin,
    /// The name of the rule that selected it.
    pub rule: &'static str,
}

impl Instruction {
    /// An instruction with nothing but operands.
    pub fn new(
        kind: Kind,
        operands: &[Operand],
        origin: Origin,
        rule: &'static str,
    ) -> Instruction {
        let operands = SmallVec::from_slice(operands);
        let (clobbers, frame) = (None, None);
        Instruction { kind, operands, clobbers, frame, rematerializable: false, origin, rule }
    }
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    /// The indices of its instructions; never empty.
    pub instructions: Range<u32>,
    /// Registers defined, all at once, on entry.
    pub parameters: Vec<VReg>,
    /// What its `Jump` passes to the successor's parameters.
    pub arguments: Vec<VReg>,
    /// Where it may go, each once.
    pub successors: SmallVec<[Label; 2]>,
    /// Where it may be entered from, each once.
    pub predecessors: SmallVec<[Label; 2]>,
    /// How many natural loops contain it.
    pub loop_depth: u32,
}

/// The extent of a local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotSize {
    /// Its bytes.
    pub bytes: u64,
    /// Its alignment, which may exceed the stack's.
    pub align: u32,
}

/// A selected function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Its blocks, in layout order.
    pub blocks: PrimaryMap<Label, MachineBlock>,
    /// Its instructions, in layout order.
    pub instructions: PrimaryMap<Inst, Instruction>,
    /// Its virtual registers. Some may go unmentioned.
    pub vregs: PrimaryMap<VReg, VRegInfo>,
    /// Its local variables.
    pub slots: PrimaryMap<Slot, SlotSize>,
    /// The most stack that one of its calls needs for arguments.
    pub outgoing_bytes: u32,
    /// Whether it calls.
    pub makes_calls: bool,
    /// Whether a call may return a second time, so that no spill slot is ever free.
    pub calls_setjmp: bool,
    /// Whether the stack pointer moves after the prologue.
    pub moves_stack_pointer: bool,
    /// Whether it must have a frame pointer even if it needs none.
    pub keeps_frame_pointer: bool,
}
