//! The vocabulary of the table: a form is one encoding of an instruction, a slot one of its operands.

use super::{Base, Gpr, Index, Instruction, Memory, Operand, Size};

/// Where an operand goes in the encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// `ModRM.reg`.
    Reg,
    /// `ModRM.rm`: a register or memory.
    Rm,
    RmRegister,
    RmMemory,
    /// `ModRM.rm`: memory with a vector index of this width.
    RmLanes(Width),
    /// `VEX.vvvv`.
    Vvvv,
    /// The low bits of the opcode.
    Opcode,
    /// The high bits of a final byte.
    Trailing,
    /// Nowhere: it is `cl`.
    Count,
    /// One byte, extended by its sign to the operation's size.
    SignedByte,
    /// One byte as it is.
    Byte,
    /// As wide as the operation, but at most four bytes.
    Immediate,
    /// As wide as the operation.
    WholeImmediate,
    Relative,
    Condition,
}

/// How wide an operand is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    /// The operation's size divided by this.
    Part(u8),
    Bytes(u8),
    /// This many bytes of memory, or a 32-bit register.
    Narrow(u8),
    /// An address that is not accessed.
    Unsized,
}

impl Width {
    pub fn bytes(self, size: Size) -> u32 {
        match self {
            Width::Part(divisor) => size.bytes() / u32::from(divisor),
            Width::Bytes(bytes) | Width::Narrow(bytes) => bytes.into(),
            Width::Unsized => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub place: Place,
    pub vector: bool,
    pub width: Width,
}

impl Slot {
    pub const fn general(place: Place) -> Slot {
        Slot { place, vector: false, width: Width::Part(1) }
    }

    pub const fn vector(place: Place) -> Slot {
        Slot { vector: true, ..Slot::general(place) }
    }

    pub const fn width(self, width: Width) -> Slot {
        Slot { width, ..self }
    }

    pub const fn bytes(self, bytes: u8) -> Slot {
        self.width(Width::Bytes(bytes))
    }

    /// The width of the general register that stands here.
    pub fn register_bytes(self, size: Size) -> u32 {
        if let Width::Narrow(_) = self.width { 4 } else { self.width.bytes(size) }
    }

    fn accepts(self, operand: &Operand, size: Size) -> bool {
        use Place::*;
        let takes_register = matches!(self.place, Reg | Rm | RmRegister | Vvvv | Opcode | Trailing);
        match (*operand, self.place) {
            (Operand::Gpr(register), Count) => register == Gpr::RCX,
            (Operand::Gpr(_), _) => takes_register && !self.vector,
            (Operand::Vector(_), _) => takes_register && self.vector,
            (Operand::Memory(memory), Rm | RmMemory) => is_encodable(&memory, false),
            (Operand::Memory(memory), RmLanes(_)) => is_encodable(&memory, true),
            (Operand::Immediate(value), Byte) => signed(value, Size::Byte).is_some(),
            (Operand::Immediate(value), WholeImmediate) => signed(value, size).is_some(),
            (Operand::Immediate(value), SignedByte) => {
                signed(value, size).is_some_and(|value| i8::try_from(value).is_ok())
            }
            (Operand::Immediate(value), Immediate) => {
                signed(value, size).is_some_and(|value| i32::try_from(value).is_ok())
            }
            (Operand::Target(_), Relative) | (Operand::Condition(_), Condition) => true,
            _ => false,
        }
    }
}

/// `value` as a signed number of this size, if it fits there signed or unsigned.
fn signed(value: i64, size: Size) -> Option<i64> {
    let spare = 64 - 8 * size.bytes().min(8);
    let extended = value << spare >> spare;
    (extended == value || value.leading_zeros() >= spare).then_some(extended)
}

fn is_encodable(memory: &Memory, gathers: bool) -> bool {
    let relative = matches!(memory.base, Base::Rip(_));
    matches!(memory.scale, 1 | 2 | 4 | 8)
        && match memory.index {
            Index::None => !gathers,
            Index::Register(index) => !gathers && !relative && index != Gpr::RSP,
            Index::Lanes(_) => gathers && !relative,
        }
}

/// Sets of sizes: bit `n` is `Size::ALL[n]`.
pub(super) mod sizes {
    pub const B: u8 = 1;
    pub const W: u8 = 2;
    pub const D: u8 = 4;
    pub const Q: u8 = 8;
    pub const X: u8 = 16;
    pub const Y: u8 = 32;
    pub const DQ: u8 = D | Q;
    pub const WDQ: u8 = W | DQ;
    pub const BWDQ: u8 = B | WDQ;
    pub const XY: u8 = X | Y;
}

#[derive(Clone, Copy)]
pub(super) struct Form {
    slots: [Slot; 4],
    count: u8,
    sizes: u8,
    pub vex: bool,
    /// The mandatory prefix, or 0.
    pub prefix: u8,
    /// 0 for none, then `0F`, `0F 38` and `0F 3A`.
    pub map: u8,
    pub opcode: u8,
    /// `ModRM.reg` where no operand fills it.
    pub digit: u8,
    /// `REX.W` or `VEX.W`, where the size does not decide it.
    pub wide: Option<bool>,
    /// A byte that ends an instruction without operands.
    pub suffix: Option<u8>,
    pub lockable: bool,
}

/// A legacy form. `code` is prefix, escape bytes and opcode, in the order of the manual. If the
/// form has bytes among other sizes, their opcode is one less.
pub(super) const fn legacy(code: u32, sizes: u8, operands: &[Slot]) -> Form {
    let (map, prefix) = match (code >> 8 & 0xffff, code >> 8 & 0xff) {
        (0x0f38, _) => (2, code >> 24),
        (0x0f3a, _) => (3, code >> 24),
        (_, 0x0f) => (1, code >> 16),
        _ => (0, code >> 8),
    };
    let mut slots = [Slot::general(Place::Reg); 4];
    slots.split_at_mut(operands.len()).0.copy_from_slice(operands);
    let (count, prefix, opcode) = (operands.len() as u8, prefix as u8, code as u8);
    let (vex, digit, wide, suffix, lockable) = (false, 0, None, None, false);
    Form { slots, count, sizes, vex, prefix, map, opcode, digit, wide, suffix, lockable }
}

/// A VEX form.
pub(super) const fn vex(code: u32, sizes: u8, operands: &[Slot]) -> Form {
    Form { vex: true, ..legacy(code, sizes, operands) }
}

impl Form {
    pub const fn digit(self, digit: u8) -> Form {
        Form { digit, ..self }
    }

    pub const fn w0(self) -> Form {
        Form { wide: Some(false), ..self }
    }

    pub const fn w1(self) -> Form {
        Form { wide: Some(true), ..self }
    }

    pub const fn suffix(self, byte: u8) -> Form {
        Form { suffix: Some(byte), ..self }
    }

    pub const fn lockable(self) -> Form {
        Form { lockable: true, ..self }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots[..usize::from(self.count)]
    }

    pub fn opcode_for(&self, size: Size) -> u8 {
        self.opcode - u8::from(size == Size::Byte && self.sizes != sizes::B)
    }

    pub fn accepts(&self, instruction: &Instruction) -> bool {
        let operands = instruction.operands();
        self.sizes >> instruction.size as u8 & 1 == 1
            && operands.len() == self.slots().len()
            && (self.slots().iter().zip(operands))
                .all(|(slot, operand)| slot.accepts(operand, instruction.size))
            && (!instruction.lock || self.lockable && matches!(operands[0], Operand::Memory(_)))
            && gathers_apart(operands)
    }
}

/// A gather faults unless its result, index and mask are three registers.
fn gathers_apart(operands: &[Operand]) -> bool {
    match *operands {
        [
            Operand::Vector(result),
            Operand::Memory(Memory { index: Index::Lanes(index), .. }),
            Operand::Vector(mask),
        ] => result != index && result != mask && index != mask,
        _ => true,
    }
}
