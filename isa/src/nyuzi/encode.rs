//! From instructions to words.

use super::form::{DATA_SHIFT, FIRST_SHIFT, Form, MASK_SHIFT, Slot};
use super::{ImmediateField, Instruction, Opcode, Operand, Register};

/// Why an instruction has no word.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// No instruction has this name.
    #[error("unknown instruction `{0}`")]
    UnknownMnemonic(String),
    /// The instruction has no form with these kinds of operands.
    #[error("`{}` does not take these operands; it takes {}", .0.mnemonic(), describe_forms(*.0))]
    Operands(Opcode),
    /// A constant is too large for its field.
    #[error("{value} is out of range for `{}`, which takes {} to {}",
        .opcode.mnemonic(), .field.range().start(), .field.range().end())]
    OutOfRange {
        /// The instruction.
        opcode: Opcode,
        /// The constant.
        value: i32,
        /// The field that it does not fit.
        field: ImmediateField,
    },
    /// A branch offset is not a whole number of instructions.
    #[error("the branch offset {0} is not a multiple of 4")]
    MisalignedBranch(i32),
}

/// Lists the forms of `opcode`, such as "(scalar, scalar) or (vector, mask, vector)".
fn describe_forms(opcode: Opcode) -> String {
    let name = |slot| match slot {
        Slot::Empty => None,
        Slot::Scalar => Some("scalar"),
        Slot::Vector => Some("vector"),
        Slot::Immediate(_) => Some("constant"),
    };
    let describe = |form: &Form| {
        let mask = form.masked.then_some("mask");
        let names = [name(form.data), mask, name(form.extra), name(form.first), name(form.second)];
        format!("({})", names.into_iter().flatten().collect::<Vec<_>>().join(", "))
    };
    opcode.forms().iter().map(describe).collect::<Vec<_>>().join(" or ")
}

impl Slot {
    fn accepts(self, operand: Option<impl Into<Operand>>) -> bool {
        matches!(
            (self, operand.map(Into::into)),
            (Self::Empty, None)
                | (Self::Scalar, Some(Operand::Register(Register::Scalar(_))))
                | (Self::Vector, Some(Operand::Register(Register::Vector(_))))
                | (Self::Immediate(_), Some(Operand::Immediate(_)))
        )
    }
}

impl Form {
    /// Deals `operands` out to the slots of this form, if their number and kinds are right.
    fn fill(&self, opcode: Opcode, operands: &[Operand]) -> Option<Instruction> {
        let mut rest = operands.iter().copied();
        let mut register = |slot: Slot| match slot {
            Slot::Empty => Some(None),
            _ => match rest.next()? {
                Operand::Register(register) if slot.accepts(Some(register)) => Some(Some(register)),
                _ => None,
            },
        };
        let data = register(self.data)?;
        let mask = match register(if self.masked { Slot::Scalar } else { Slot::Empty })? {
            Some(Register::Scalar(mask)) => Some(mask),
            _ => None,
        };
        let (extra, first) = (register(self.extra)?, register(self.first)?);
        let second = rest.next();
        (self.second.accepts(second) && rest.next().is_none()).then_some(Instruction {
            opcode,
            data,
            mask,
            extra,
            first,
            second,
        })
    }
}

impl Instruction {
    /// The instruction that `mnemonic` names with these operands, in assembly order.
    ///
    /// A memory operand counts as two: the pointer, then the offset. A branch target is a byte
    /// offset. Constants are not checked against their range until [`encode`](Self::encode).
    pub fn assemble(mnemonic: &str, operands: &[Operand]) -> Result<Self, EncodeError> {
        let filled = Opcode::named(mnemonic).find_map(|(opcode, masked)| {
            opcode
                .forms()
                .iter()
                .filter(|form| form.masked == masked)
                .find_map(|form| form.fill(opcode, operands))
        });
        filled.ok_or_else(|| match Opcode::from_mnemonic(mnemonic) {
            Some(opcode) => EncodeError::Operands(opcode),
            None => EncodeError::UnknownMnemonic(mnemonic.to_owned()),
        })
    }

    pub(super) fn form(&self) -> Option<&'static Form> {
        self.opcode.forms().iter().find(|form| {
            form.masked == self.mask.is_some()
                && form.data.accepts(self.data)
                && form.extra.accepts(self.extra)
                && form.first.accepts(self.first)
                && form.second.accepts(self.second)
        })
    }

    /// The field of the instruction's constant, if it has one and the table has its form.
    pub fn immediate_field(&self) -> Option<ImmediateField> {
        match self.form()?.second {
            Slot::Immediate(field) => Some(field),
            _ => None,
        }
    }

    /// The instruction's word, the same as upstream's assembler makes.
    pub fn encode(&self) -> Result<u32, EncodeError> {
        let opcode = self.opcode;
        let form = self.form().ok_or(EncodeError::Operands(opcode))?;
        let place = |register: Option<Register>, shift: u32| {
            register.map_or(0, |it| u32::from(it.number()) << shift)
        };
        let second = match (self.second, form.second) {
            (Some(Operand::Register(register)), _) => place(Some(register), form.second_shift),
            (Some(Operand::Immediate(value)), Slot::Immediate(field)) => {
                match field.encode(value.into()) {
                    Some(bits) => bits,
                    None if field.range().contains(&value) => {
                        return Err(EncodeError::MisalignedBranch(value));
                    }
                    None => return Err(EncodeError::OutOfRange { opcode, value, field }),
                }
            }
            _ => 0,
        };
        // Upstream repeats a register in a field that these two forms do not use.
        let (data, first) = match (opcode, form.second) {
            (Opcode::CallRegister, _) => (self.first, self.first),
            (Opcode::Move, Slot::Immediate(_)) if form.masked => (self.data, self.data),
            _ => (self.data, self.first),
        };
        let mask = place(self.mask.map(Register::from).or(self.extra), MASK_SHIFT);
        Ok(form.base_word(opcode.code())
            | place(data, DATA_SHIFT)
            | mask
            | place(first, FIRST_SHIFT)
            | second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nyuzi::{Scalar, Vector};

    const S1: Scalar = Scalar::new(1);
    const V2: Vector = Vector::new(2);

    #[test]
    fn words_match_upstreams_assembler() {
        let moved = Instruction::unary(Opcode::Move, Vector::new(13), -1).masked(Scalar::RA);
        let gather = Instruction::memory(Opcode::LoadGath, Vector::new(20), Vector::new(19), -463)
            .masked(Scalar::RA);
        for (instruction, text, word) in [
            (Instruction::NOP, "nop", 0),
            (Instruction::RET, "ret", 0xf000_001f),
            (moved, "move_mask v13, ra, -1", 0x6fff_fdad),
            (gather, "load_gath_mask v20, ra, -463(v19)", 0xbd18_fe93),
            (
                Instruction::unary(Opcode::MoveHi, Scalar::new(15), 496455),
                "movehi s15, 496455",
                0x4ff2_69e7,
            ),
            (
                Instruction::with_register(Opcode::CallRegister, Scalar::new(18)),
                "call s18",
                0xfc00_0252,
            ),
            (
                Instruction::branch_if(Opcode::Bz, Scalar::RA, 2097148),
                "bz ra, .+2097148",
                0xf2ff_ffff,
            ),
            (
                Instruction::memory(Opcode::Store16, Scalar::RA, Scalar::new(0), -1),
                "store_16 ra, -1(s0)",
                0x87ff_ffe0,
            ),
            (Instruction::unary(Opcode::GetCr, Scalar::new(13), 3), "getcr s13, 3", 0xac00_01a3),
        ] {
            assert_eq!(instruction.to_string(), text);
            assert_eq!(instruction.encode(), Ok(word), "{text}");
            assert_eq!(Instruction::decode(word), Some(instruction), "{text}");
        }
    }

    #[test]
    fn a_mask_narrows_the_offset() {
        let load = Instruction::memory(Opcode::LoadV, V2, S1, 576);
        assert!(load.encode().is_ok());
        let error = load.masked(S1).encode().unwrap_err();
        assert_eq!(error.to_string(), "576 is out of range for `load_v`, which takes -512 to 511");
    }

    #[test]
    fn impossible_instructions_are_refused() {
        assert_eq!(
            Instruction::with_immediate(Opcode::B, 6).encode(),
            Err(EncodeError::MisalignedBranch(6))
        );
        assert_eq!(
            Instruction::binary(Opcode::AddF, S1, S1, 1).encode(),
            Err(EncodeError::Operands(Opcode::AddF))
        );
        assert_eq!(
            Instruction::assemble("add_i", &[V2.into()]),
            Err(EncodeError::Operands(Opcode::AddI))
        );
        assert!(matches!(
            Instruction::assemble("bz_mask", &[]),
            Err(EncodeError::UnknownMnemonic(_))
        ));
    }
}
