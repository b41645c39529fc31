//! What the issue stage needs to know about an instruction.
//!
//! The scoreboard goes by encoding field, and for many forms checks fields that the operation
//! ignores. So `move s1, 7` waits for `s0`.

use trilane_isa::nyuzi::{Instruction, Opcode, Operand, Pipeline, Properties, Register, Unit};

use super::arbiter::bits;
use crate::nyuzi::exec::{Kind, Op, Predecoded};
use crate::nyuzi::family::family;

/// A set of registers: bit n for `sn`, and bit 32 + n for `vn`.
type Registers = u64;

/// The scoreboard's slots: one for each position in [`Registers`], the two below, and enough more
/// that a `u8` needs no check.
pub const REGISTER_SLOTS: usize = 256;
/// Stands for an absent source, and is never written.
const NO_SOURCE: u8 = 64;
/// Stands for an absent destination, and is never read.
const NO_DESTINATION: u8 = 65;

/// More than there are classes.
pub const CLASSES: usize = 32;
const BLOCK_CLASS: u8 = 4;

/// Instructions of a class share their timing, and are counted together: one for each pipeline, one
/// for aligned vectors, and one for each unit.
pub fn class(opcode: Opcode) -> u8 {
    match opcode.timed_as() {
        Some(unit) => unit_class(unit),
        None if matches!(opcode, Opcode::LoadV | Opcode::StoreV) => BLOCK_CLASS,
        None => opcode.pipeline() as u8,
    }
}

pub fn unit_class(unit: Unit) -> u8 {
    BLOCK_CLASS + 1 + unit.index() as u8
}

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Decoded {
    pub op: Op,
    /// The slots that must be free, the destination's included. No form names more.
    pub waits_for: [u8; 5],
    pub destination: u8,
    pub unit: Pipeline,
    /// That of its opcode.
    pub number: u8,
    pub per_lane: bool,
    pub is_vector: bool,
    pub uses_itlb: bool,
    /// See [`Op::is_plain`].
    pub is_plain: bool,
}

impl Decoded {
    /// A `nop`, or something that goes down the integer pipeline only to trap.
    pub const fn inert(op: Op) -> Self {
        Self {
            op,
            waits_for: [NO_SOURCE; _],
            destination: NO_DESTINATION,
            unit: Pipeline::Integer,
            number: Opcode::Or.number(),
            per_lane: false,
            is_vector: false,
            uses_itlb: false,
            is_plain: false,
        }
    }

    #[inline(always)]
    pub fn destination(&self) -> usize {
        self.destination.into()
    }
}

impl Predecoded for Decoded {
    fn from_op(op: Op) -> Self {
        let word = op.word;
        let instruction = Instruction::decode_as_hardware(word);
        let Some(instruction) =
            instruction.filter(|_| !matches!(op.kind, Kind::Nop | Kind::Trap(_)))
        else {
            return Self::inert(op);
        };
        let destination = instruction.destination().map(position);
        let mut checked =
            bits(checked_sources(&instruction, word) | destination.map_or(0, |it| 1 << it));
        let waits_for =
            std::array::from_fn(|_| checked.next().map_or(NO_SOURCE, |slot| slot as u8));
        debug_assert_eq!(checked.next(), None);
        Self {
            op,
            waits_for,
            destination: destination.unwrap_or(NO_DESTINATION),
            unit: op.opcode.pipeline(),
            number: op.opcode.number(),
            per_lane: op.opcode.is(Properties::PER_LANE),
            is_vector: instruction
                .operands()
                .any(|it| matches!(it, Operand::Register(Register::Vector(_)))),
            is_plain: op.is_plain(),
            uses_itlb: matches!(
                op.opcode,
                Opcode::ITlbInsert | Opcode::TlbInval | Opcode::TlbInvalAll
            ),
        }
    }

    #[inline(always)]
    fn word(&self) -> u32 {
        self.op.word
    }
}

fn position(register: Register) -> u8 {
    register.number() + if register.is_vector() { 32 } else { 0 }
}

/// The instruction's operands, and the registers that its other fields happen to name.
fn checked_sources(instruction: &Instruction, word: u32) -> Registers {
    let named = instruction.operands().fold(0, |set, operand| match operand {
        Operand::Register(register) => set | 1 << position(register),
        Operand::Immediate(_) => set,
    });
    let scalar = |shift: u32| -> Registers { 1 << (word >> shift & 31) };
    let vector = |shift: u32| scalar(shift) << 32;
    let (first, data, mask, second) = (0, 5, 10, 15);
    let opcode = instruction.opcode;
    let incidental = match opcode {
        family!(arithmetic) => match (word >> 29, word >> 26 & 7, opcode.is(Properties::UNARY)) {
            (0b000 | 0b010, ..) => scalar(first),
            (0b001 | 0b011, ..) => scalar(first) | vector(first),
            (_, 0, _) => 0,
            (_, _, true) => vector(first),
            (_, 4, false) => scalar(mask),
            (_, _, false) => scalar(first),
        },
        Opcode::LoadGath => scalar(first) | vector(second),
        Opcode::StoreScat | Opcode::SetCr => scalar(first),
        family!(load) | Opcode::LoadV | Opcode::GetCr => scalar(first) | vector(first),
        Opcode::Store16 if word >> 25 & 1 == 0 => vector(first),
        Opcode::Eret => scalar(first) | scalar(data),
        family!(store | cache | branch | trap | extension) | Opcode::StoreV => 0,
        Opcode::LoadVu | Opcode::StoreVu | Opcode::LoadVb | Opcode::StoreVb => 0,
    };
    named | incidental
}
