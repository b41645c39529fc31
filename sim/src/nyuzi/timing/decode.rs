//! What the issue stage needs to know about an instruction.
//!
//! The scoreboard goes by encoding field, and for many forms checks fields that the operation
//! ignores. So `move s1, 7` waits for `s0`.

use trilane_isa::nyuzi::{Instruction, Opcode, Operand, Pipeline, Properties, Register};

use crate::nyuzi::exec::{Kind, Op, Predecoded};

/// A set of registers: bit n for `sn`, and bit 32 + n for `vn`.
pub type Registers = u64;

#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    /// The registers that must not be pending, the destination included.
    pub waits_for: Registers,
    pub op: Op,
    /// The position of the destination in [`Registers`], if there is one.
    destination: Option<u8>,
    /// The cycles from issue to writeback, which tell the pipelines apart.
    pub latency: u8,
    pub per_lane: bool,
}

pub const INTEGER_LATENCY: u8 = 3;
pub const MEMORY_LATENCY: u8 = 4;
pub const LONG_LATENCY: u8 = 7;

impl Decoded {
    /// A `nop`, or something that goes down the integer pipeline only to trap.
    pub const fn inert(op: Op) -> Self {
        Self { waits_for: 0, op, destination: None, latency: INTEGER_LATENCY, per_lane: false }
    }

    #[inline(always)]
    pub fn destination(&self) -> Registers {
        self.destination.map_or(0, |position| 1 << position)
    }
}

impl Predecoded for Decoded {
    fn from_word(word: u32) -> Self {
        let op = Op::decode(word);
        let instruction = Instruction::decode_as_hardware(word);
        let Some(instruction) =
            instruction.filter(|_| !matches!(op.kind, Kind::Nop | Kind::Trap(_)))
        else {
            return Self::inert(op);
        };
        let destination = instruction.destination().map(position);
        Self {
            waits_for: checked_sources(&instruction, word) | destination.map_or(0, |it| 1 << it),
            op,
            destination,
            latency: match op.opcode.pipeline() {
                Pipeline::Integer => INTEGER_LATENCY,
                Pipeline::Memory => MEMORY_LATENCY,
                Pipeline::Long => LONG_LATENCY,
            },
            per_lane: op.opcode.is(Properties::PER_LANE),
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
    let incidental = match (word >> 29, opcode) {
        (0b000 | 0b010, _) => scalar(first),
        (0b001 | 0b011, _) => scalar(first) | vector(first),
        (0b110, _) => match (word >> 26 & 7, opcode.is(Properties::UNARY)) {
            (0, _) => 0,
            (_, true) => vector(first),
            (4, false) => scalar(mask),
            (_, false) => scalar(first),
        },
        (_, Opcode::LoadGath) => scalar(first) | vector(second),
        (_, Opcode::StoreScat | Opcode::SetCr) => scalar(first),
        (0b101, _) => scalar(first) | vector(first),
        (_, Opcode::Store16) if word >> 25 & 1 == 0 => vector(first),
        (_, Opcode::Eret) => scalar(first) | scalar(data),
        _ => 0,
    };
    named | incidental
}
