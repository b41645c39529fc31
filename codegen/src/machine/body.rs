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
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use trilane_ir::{Origin, short_list};

use super::{Class, PReg, RegisterSet};
use crate::stored::{self, Name};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// A machine block. Labels count up in layout order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// A machine instruction. They count up in layout order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A local variable in the frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// What a virtual register needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VRegInfo {
    /// Its register class.
    pub class: Class,
    /// The low bytes of the register that matter, a power of two: what a copy or spill must keep.
    pub bytes: u32,
}

/// When an instruction touches an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Constraint {
    /// In any allocatable register of its class.
    Register,
    /// In this register, which need not be allocatable. A definition may name a clobbered one.
    Fixed(PReg),
    /// A definition only: in the register of the `Use` at this index, which it destroys.
    Tied(u8),
}

/// A virtual register as one instruction sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameOperand {
    /// The part of the frame.
    pub area: Area,
    /// Bytes from its start.
    pub offset: i32,
    /// What the instruction can encode. Beyond it, the scavenger supplies a base register.
    pub reach: Reach,
}

/// What an instruction does, as far as shared code must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instruction {
    /// What it does.
    pub kind: Kind,
    /// Its register operands, in an order that the target chooses.
    #[serde(
        serialize_with = "stored::slice",
        deserialize_with = "stored::collect::<Operand, _, _>"
    )]
    pub operands: SmallVec<[Operand; 3]>,
    /// Registers that it destroys, at the time of its `Def`s.
    #[serde(
        default,
        skip_serializing_if = "stored::is_default",
        deserialize_with = "read_clobbers"
    )]
    pub clobbers: Option<&'static RegisterSet>,
    /// Its address in the frame, if it has one.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub frame: Option<FrameOperand>,
    /// Whether running it again anywhere gives the same value. Its one operand is then a `Def`
    /// in any register, and it has no clobbers.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub rematerializable: bool,
    /// The source instruction behind it.
    #[serde(skip, default = "unknown_origin")]
    pub origin: Origin,
    /// The name of the rule that selected it.
    #[serde(deserialize_with = "stored::name")]
    pub rule: Name,
}

fn unknown_origin() -> Origin {
    Origin::UNKNOWN
}

impl Instruction {
    /// An instruction with nothing but operands.
    pub fn new(
        kind: Kind,
        operands: &[Operand],
        origin: Origin,
        rule: &'static str,
    ) -> Instruction {
        let operands = short_list(operands);
        let (clobbers, frame) = (None, None);
        Instruction { kind, operands, clobbers, frame, rematerializable: false, origin, rule }
    }
}

/// A basic block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MachineBlock {
    /// The indices of its instructions; never empty.
    pub instructions: Range<u32>,
    /// Registers defined, all at once, on entry.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub parameters: Vec<VReg>,
    /// What its `Jump` passes to the successor's parameters.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub arguments: Vec<VReg>,
    /// Where it may go, each once.
    #[serde(serialize_with = "stored::slice", deserialize_with = "stored::collect::<Label, _, _>")]
    pub successors: SmallVec<[Label; 2]>,
    /// How often it goes to each of them, if the source says.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub weights: Vec<u32>,
    /// Where it may be entered from, each once.
    #[serde(skip)]
    pub predecessors: SmallVec<[Label; 2]>,
    /// How many natural loops contain it.
    pub loop_depth: u32,
    /// How often it runs in one call, if that has been measured.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub frequency: Option<f32>,
    /// Whether it has no successor and does not return either.
    #[serde(default, skip_serializing_if = "stored::is_default")]
    pub is_dead_end: bool,
}

impl MachineBlock {
    /// The weight of the edge to each successor: all the same, unless the source says.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (Label, f32)> + Clone {
        // An edge that has never been seen to run still can.
        let weight = |index: usize| self.weights.get(index).map_or(1.0, |&it| it.max(1) as f32);
        self.successors.iter().enumerate().map(move |(index, &next)| (next, weight(index)))
    }
}

/// The extent of a local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotSize {
    /// Its bytes.
    pub bytes: u64,
    /// Its alignment, which may exceed the stack's.
    pub align: u32,
}

/// A selected function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    /// Its blocks, in layout order.
    #[serde(serialize_with = "stored::table", deserialize_with = "stored::read_table")]
    pub blocks: PrimaryMap<Label, MachineBlock>,
    /// Its instructions, in layout order.
    #[serde(serialize_with = "stored::table", deserialize_with = "stored::read_table")]
    pub instructions: PrimaryMap<Inst, Instruction>,
    /// Its virtual registers. Some may go unmentioned.
    #[serde(serialize_with = "stored::table", deserialize_with = "stored::read_table")]
    pub vregs: PrimaryMap<VReg, VRegInfo>,
    /// Its local variables.
    #[serde(serialize_with = "stored::table", deserialize_with = "stored::read_table")]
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

impl Body {
    /// Works out each block's predecessors from the successors, ignoring any that do not exist.
    pub fn find_predecessors(&mut self) {
        self.blocks.values_mut().for_each(|block| block.predecessors.clear());
        for label in self.blocks.keys() {
            for next in self.blocks[label].successors.clone() {
                self.blocks.get_mut(next).into_iter().for_each(|it| it.predecessors.push(label));
            }
        }
    }
}

fn read_clobbers<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'static RegisterSet>, D::Error> {
    static POOL: stored::Interned<RegisterSet> = stored::Interned::new(Default::default);
    Ok(Option::deserialize(deserializer)?.map(|set| stored::intern(&POOL, set)))
}
