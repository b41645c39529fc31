//! Instructions and their operands, as plain values.

use super::Mnemonic;
use crate::object::SymbolId;

/// A general-purpose register, of whatever width the instruction gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpr(u8);

#[allow(missing_docs)]
impl Gpr {
    pub const RAX: Gpr = Gpr(0);
    pub const RCX: Gpr = Gpr(1);
    pub const RDX: Gpr = Gpr(2);
    pub const RBX: Gpr = Gpr(3);
    pub const RSP: Gpr = Gpr(4);
    pub const RBP: Gpr = Gpr(5);
    pub const RSI: Gpr = Gpr(6);
    pub const RDI: Gpr = Gpr(7);
    pub const R8: Gpr = Gpr(8);
    pub const R9: Gpr = Gpr(9);
    pub const R10: Gpr = Gpr(10);
    pub const R11: Gpr = Gpr(11);
    pub const R12: Gpr = Gpr(12);
    pub const R13: Gpr = Gpr(13);
    pub const R14: Gpr = Gpr(14);
    pub const R15: Gpr = Gpr(15);

    /// The register with this hardware number. Panics unless it is below 16.
    pub const fn new(number: u8) -> Gpr {
        assert!(number < 16);
        Gpr(number)
    }

    /// Its hardware number.
    pub const fn number(self) -> u8 {
        self.0
    }
}

/// An `xmm` or `ymm` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector(u8);

impl Vector {
    /// The register with this hardware number. Panics unless it is below 16.
    pub const fn new(number: u8) -> Vector {
        assert!(number < 16);
        Vector(number)
    }

    /// Its hardware number.
    pub const fn number(self) -> u8 {
        self.0
    }
}

/// The size of an operation: that of its widest vector, or else of its integer result.
///
/// Scalar floats are `Xmm`, but a conversion to or from an integer has the integer's size.
/// Branches, the stack and instructions without operands are `Qword`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
}

impl Size {
    /// Every size, smallest first.
    pub const ALL: [Size; 6] =
        [Size::Byte, Size::Word, Size::Dword, Size::Qword, Size::Xmm, Size::Ymm];

    /// Its bytes.
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    /// The smallest size that holds `bytes`, or the largest there is.
    pub fn holding(bytes: u32) -> Size {
        Size::ALL[bytes.min(32).next_power_of_two().trailing_zeros() as usize]
    }
}

/// A test of the flags. `Below` and `Above` are unsigned, `Less` and `Greater` signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    /// Every condition, in the order of their codes.
    #[rustfmt::skip]
    pub const ALL: [Condition; 16] = {
        use Condition::*;
        [
            Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
            Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
        ]
    };

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Condition {
        Condition::ALL[self as usize ^ 1]
    }
}

/// A place in the code of one [`Assembler`](super::Assembler).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// What a branch or a RIP-relative address refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A place in the same code.
    Label(Label),
    /// A symbol itself.
    Symbol(SymbolId),
    /// A function, or a stub that jumps to it.
    Plt(SymbolId),
    /// The slot of the global offset table that holds a symbol's address.
    Got(SymbolId),
    /// What `__tls_get_addr` takes to find a thread-local symbol.
    TlsGd(SymbolId),
}

/// What an address starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Zero.
    None,
    /// A register.
    Register(Gpr),
    /// A target, reached relative to the instruction pointer. It allows no index.
    Rip(Target),
}

/// What an address adds to its base, scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// Nothing.
    None,
    /// Any register but `rsp`.
    Register(Gpr),
    /// The lanes of a vector, in a gather.
    Lanes(Vector),
}

/// The memory at `base + index * scale + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Memory {
    pub base: Base,
    pub index: Index,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub displacement: i32,
}

impl Memory {
    /// The memory at `base + displacement`.
    pub const fn at(base: Gpr, displacement: i32) -> Memory {
        Memory { base: Base::Register(base), index: Index::None, scale: 1, displacement }
    }

    /// The memory at `target + displacement`.
    pub const fn relative(target: Target, displacement: i32) -> Memory {
        Memory { base: Base::Rip(target), index: Index::None, scale: 1, displacement }
    }

    /// This address plus `index * scale`.
    pub const fn indexed(self, index: Gpr, scale: u8) -> Memory {
        Memory { index: Index::Register(index), scale, ..self }
    }
}

/// One operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operand {
    Gpr(Gpr),
    Vector(Vector),
    Memory(Memory),
    /// A number that fits the operation, signed or unsigned.
    Immediate(i64),
    /// Where a branch goes.
    Target(Target),
    /// The first operand of `J`, `Set` and `Cmov`.
    Condition(Condition),
}

macro_rules! operands_from {
    ($($type:ty => $wrap:expr;)*) => {$(
        impl From<$type> for Operand {
            fn from(value: $type) -> Operand {
                $wrap(value)
            }
        }
    )*};
}

operands_from! {
    Gpr => Operand::Gpr;
    Vector => Operand::Vector;
    Memory => Operand::Memory;
    i64 => Operand::Immediate;
    Target => Operand::Target;
    Condition => Operand::Condition;
    Label => |label| Operand::Target(Target::Label(label));
}

/// One instruction, built as in `Add.of(Qword).with(Gpr::RAX).with(1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub mnemonic: Mnemonic,
    /// The size of the operation.
    pub size: Size,
    /// Whether it has the `lock` prefix.
    pub lock: bool,
    count: u8,
    operands: [Operand; 4],
}

impl Mnemonic {
    /// An instruction of this size, as yet without operands.
    pub const fn of(self, size: Size) -> Instruction {
        let operands = [Operand::Immediate(0); 4];
        Instruction { mnemonic: self, size, lock: false, count: 0, operands }
    }
}

impl Instruction {
    /// Appends an operand. Panics at the fifth.
    #[must_use]
    pub fn with(mut self, operand: impl Into<Operand>) -> Instruction {
        self.push(operand);
        self
    }

    /// The same, in place.
    pub fn push(&mut self, operand: impl Into<Operand>) {
        self.operands[usize::from(self.count)] = operand.into();
        self.count += 1;
    }

    /// Adds the `lock` prefix.
    #[must_use]
    pub fn locked(self) -> Instruction {
        Instruction { lock: true, ..self }
    }

    /// Its operands, destination first.
    pub fn operands(&self) -> &[Operand] {
        &self.operands[..usize::from(self.count)]
    }
}
