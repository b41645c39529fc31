//! An instruction with its operands, and its assembly syntax.

use std::fmt;

use super::{Needs, Opcode, Properties, Register, Scalar, Vector};

/// A register or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register.
    Register(Register),
    /// A constant: an arithmetic immediate, a byte offset or a control register's number.
    Immediate(i32),
}

macro_rules! operand_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Operand {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}
operand_from!(Scalar => Register, Vector => Register, Register => Register, i32 => Immediate);

/// One instruction. Assembly lists its operands in the order of these fields.
///
/// Any combination can be built; [`encode`](Self::encode) refuses those that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation.
    pub opcode: Opcode,
    /// The destination, or the value of a store or `setcr`.
    pub data: Option<Register>,
    /// The lanes to write: bit i is lane i.
    pub mask: Option<Scalar>,
    /// For an instruction with four sources, the second. The first is the destination.
    pub extra: Option<Register>,
    /// The first source, the pointer of an access, or the register of a branch.
    pub first: Option<Register>,
    /// The second or only source, a byte offset, a control register's number, or a TLB entry.
    pub second: Option<Operand>,
}

impl Instruction {
    /// `nop`, the all-zero word.
    pub const NOP: Self = Self {
        data: Some(Register::Scalar(Scalar::new(0))),
        first: Some(Register::Scalar(Scalar::new(0))),
        second: Some(Operand::Immediate(0)),
        ..Self::bare(Opcode::Or)
    };

    /// `ret`, which is `b ra`.
    pub const RET: Self = Self::with_register(Opcode::BRegister, Scalar::RA);

    /// An instruction without operands: `break`, `membar`, `tlbinvalall`, `eret`.
    pub const fn bare(opcode: Opcode) -> Self {
        Self { opcode, data: None, mask: None, extra: None, first: None, second: None }
    }

    /// Two-source arithmetic, a comparison, `shuffle` or `getlane`.
    pub fn binary(
        opcode: Opcode,
        dest: impl Into<Register>,
        first: impl Into<Register>,
        second: impl Into<Operand>,
    ) -> Self {
        Self { first: Some(first.into()), ..Self::unary(opcode, dest, second) }
    }

    /// One-source arithmetic or `move`; `movehi` with bits 31:13 of its result; or `getcr` and
    /// `setcr` with the control register's number.
    pub fn unary(opcode: Opcode, data: impl Into<Register>, source: impl Into<Operand>) -> Self {
        Self { data: Some(data.into()), second: Some(source.into()), ..Self::bare(opcode) }
    }

    /// A load or store of `data` at `pointer` plus `offset` bytes.
    pub fn memory(
        opcode: Opcode,
        data: impl Into<Register>,
        pointer: impl Into<Register>,
        offset: i32,
    ) -> Self {
        Self::binary(opcode, data, pointer, offset)
    }

    /// `b` or `call` with a byte offset from the instruction itself, or `syscall` with its number.
    pub const fn with_immediate(opcode: Opcode, immediate: i32) -> Self {
        Self { second: Some(Operand::Immediate(immediate)), ..Self::bare(opcode) }
    }

    /// A branch or call through `register`, or cache control of the address in it.
    pub const fn with_register(opcode: Opcode, register: Scalar) -> Self {
        Self { first: Some(Register::Scalar(register)), ..Self::bare(opcode) }
    }

    /// `bz` or `bnz` with a byte offset from the instruction itself.
    pub const fn branch_if(opcode: Opcode, condition: Scalar, offset: i32) -> Self {
        Self { first: Some(Register::Scalar(condition)), ..Self::with_immediate(opcode, offset) }
    }

    /// The same instruction, limited to the lanes set in `mask`.
    pub const fn masked(self, mask: Scalar) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// The register that the instruction writes, if any.
    pub fn destination(&self) -> Option<Register> {
        match self.opcode {
            _ if *self == Self::NOP => None,
            Opcode::StoreSync => self.data,
            Opcode::SetCr => None,
            opcode if opcode.is(Properties::STORE) => None,
            opcode if opcode.is(Properties::CALL) => Some(Scalar::RA.into()),
            _ => self.data,
        }
    }

    /// The operands in assembly order; those of an access end with its pointer and its offset.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        [
            self.data.map(Operand::from),
            self.mask.map(Operand::from),
            self.extra.map(Operand::from),
            self.first.map(Operand::from),
            self.second,
        ]
        .into_iter()
        .flatten()
    }

    /// Prints the instruction with `immediate`, such as a label or `lo(symbol)`, for its constant.
    pub fn display_with(self, immediate: impl fmt::Display) -> impl fmt::Display {
        fmt::from_fn(move |out| self.print(out, Some(&immediate)))
    }

    /// Its text in code with these `needs`, which name the user's own instructions.
    pub fn text(self, needs: &Needs) -> String {
        let text = self.to_string();
        match self.opcode.unit().and_then(|unit| needs.name_of(unit)) {
            Some(name) => text.replacen(self.opcode.mnemonic(), name, 1),
            None => text,
        }
    }

    fn print(
        &self,
        out: &mut fmt::Formatter<'_>,
        immediate: Option<&dyn fmt::Display>,
    ) -> fmt::Result {
        out.write_str(self.opcode.mnemonic())?;
        if self.mask.is_some() {
            out.write_str("_mask")?;
        }
        let is_access = self.opcode.is(Properties::LOAD | Properties::STORE);
        let pointer = self.first.filter(|_| is_access);
        let listed = Self { first: self.first.filter(|_| !is_access), ..*self };
        for (index, operand) in listed.operands().enumerate() {
            out.write_str(if index == 0 { " " } else { ", " })?;
            match (operand, immediate) {
                (Operand::Register(register), _) => write!(out, "{register}")?,
                (_, Some(text)) => write!(out, "{text}")?,
                (Operand::Immediate(0), _) if is_access => {}
                (Operand::Immediate(offset), _) if self.opcode.is(Properties::BRANCH) => {
                    write!(out, ".{offset:+}")?
                }
                (Operand::Immediate(value), _) => write!(out, "{value}")?,
            }
        }
        pointer.map_or(Ok(()), |pointer| write!(out, "({pointer})"))
    }
}

/// Assembly syntax that assembles to the same word. A branch target is relative: `b .+8`.
impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NOP => out.write_str("nop"),
            Self::RET => out.write_str("ret"),
            _ => self.print(out, None),
        }
    }
}
