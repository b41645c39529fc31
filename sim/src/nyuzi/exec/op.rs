//! Predecoded instructions.
//!
//! An [`Op`] has no optional parts. An absent register names a constant slot after the real ones,
//! so a second operand is always `scalars[second] + immediate` and a mask always `scalars[mask]`.

use trilane_isa::nyuzi::{Instruction, Opcode, Operand, Register, Scalar, UnitSet};

use crate::nyuzi::family::family;
use crate::nyuzi::state::{ALL_LANES, ZERO};
use crate::nyuzi::trap::TrapKind;

/// How an instruction is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Arithmetic on scalars.
    Scalar,
    /// Arithmetic on a vector and a scalar or constant.
    VectorScalar,
    /// Arithmetic on two vectors.
    VectorVector,
    /// Arithmetic of an optional unit, or of the user's own.
    ScalarExtension,
    VectorExtension,
    Nop,
    /// Any branch but `eret`.
    Branch,
    /// A load or store.
    Access,
    /// Control registers, cache and TLB control, `eret`.
    Control,
    /// Traps instead of running.
    Trap(TrapKind),
    /// Was to be fetched from the physical address in `immediate`, which is not RAM.
    Unfetchable,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub word: u32,
    pub immediate: u32,
    pub opcode: Opcode,
    pub kind: Kind,
    pub data: u8,
    pub first: u8,
    pub second: u8,
    pub mask: u8,
    pub extra: u8,
}

impl Op {
    /// Stands in for an instruction that could not be fetched or decoded.
    pub const fn failed(kind: Kind, immediate: u32) -> Self {
        let opcode = Opcode::Break;
        Self {
            word: 0,
            immediate,
            opcode,
            kind,
            data: 0,
            first: 0,
            second: 0,
            mask: ALL_LANES,
            extra: 0,
        }
    }

    pub const fn trap(kind: TrapKind) -> Self {
        Self::failed(Kind::Trap(kind), 0)
    }

    /// Whether it is arithmetic or a branch, and needs no check: for the stack's limit, or for the
    /// loop in which a suspended thread parks.
    pub fn is_plain(&self) -> bool {
        match self.kind {
            Kind::Scalar => self.data != Scalar::SP.number(),
            Kind::Branch => !self.is_endless(),
            kind => matches!(kind, Kind::VectorScalar | Kind::VectorVector),
        }
    }

    #[inline(always)]
    pub fn is_endless(&self) -> bool {
        self.opcode == Opcode::B && self.immediate == 0
    }

    pub fn decode(word: u32) -> Self {
        let Some(instruction) = Instruction::decode_as_hardware(word) else {
            return Self { word, ..Self::trap(TrapKind::IllegalInstruction) };
        };
        let (second, immediate) = match instruction.second {
            Some(Operand::Register(register)) => (register.number(), 0),
            Some(Operand::Immediate(high)) if instruction.opcode == Opcode::MoveHi => {
                (ZERO, (high as u32) << 13)
            }
            Some(Operand::Immediate(value)) => (ZERO, value as u32),
            None => (ZERO, 0),
        };
        Self {
            word,
            immediate,
            opcode: instruction.opcode,
            kind: if word == 0 { Kind::Nop } else { kind_of(&instruction) },
            data: instruction.data.map_or(0, Register::number),
            first: instruction.first.map_or(ZERO, Register::number),
            second,
            mask: instruction.mask.map_or(ALL_LANES, |mask| mask.number()),
            extra: instruction.extra.map_or(0, Register::number),
        }
    }

    /// What a machine with these `units` makes of it.
    pub fn on(self, units: UnitSet) -> Self {
        match self.opcode.unit().is_none_or(|it| units.contains(it)) {
            true => self,
            false => Self { word: self.word, ..Self::trap(TrapKind::IllegalInstruction) },
        }
    }
}

fn kind_of(instruction: &Instruction) -> Kind {
    let is_vector = |register: Option<Register>| register.is_some_and(Register::is_vector);
    match instruction.opcode {
        Opcode::Syscall => Kind::Trap(TrapKind::Syscall),
        Opcode::Break => Kind::Trap(TrapKind::Breakpoint),
        family!(control) => Kind::Control,
        family!(branch) => Kind::Branch,
        family!(access) => Kind::Access,
        family!(extension) if is_vector(instruction.data) => Kind::VectorExtension,
        family!(extension) => Kind::ScalarExtension,
        family!(arithmetic) => match instruction.second {
            Some(Operand::Register(Register::Vector(_))) => Kind::VectorVector,
            _ if is_vector(instruction.data) || is_vector(instruction.first) => Kind::VectorScalar,
            _ => Kind::Scalar,
        },
    }
}

/// Something worked out from an instruction alone.
pub trait Predecoded: Copy {
    fn from_op(op: Op) -> Self;
    fn word(&self) -> u32;
}

impl Predecoded for Op {
    fn from_op(op: Op) -> Self {
        op
    }

    #[inline(always)]
    fn word(&self) -> u32 {
        self.word
    }
}

const CACHED_WORDS: usize = 1 << 14;

/// Remembers decoded words by address. The tag is the word itself, so code that changes needs no
/// invalidation and stores pay nothing for it.
pub struct DecodeCache<T>(Box<[T; CACHED_WORDS]>, UnitSet);

impl<T: Predecoded> DecodeCache<T> {
    pub fn new(units: UnitSet) -> Self {
        let entries = vec![T::from_op(Op::decode(0)); CACHED_WORDS].into_boxed_slice().try_into();
        Self(entries.unwrap_or_else(|_| unreachable!("the length is the array's")), units)
    }

    #[inline(always)]
    pub fn get(&mut self, address: u32, word: u32) -> &T {
        let entry = &mut self.0[address as usize / 4 % CACHED_WORDS];
        if entry.word() != word {
            refill(entry, word, self.1);
        }
        entry
    }
}

#[cold]
#[inline(never)]
fn refill<T: Predecoded>(entry: &mut T, word: u32, units: UnitSet) {
    *entry = T::from_op(Op::decode(word).on(units));
}
