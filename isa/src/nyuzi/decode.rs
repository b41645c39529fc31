//! From words to instructions.
//!
//! The hardware accepts more words than the assembler can write: it ignores unused fields, pairs
//! any arithmetic opcode with any format, and gives unassigned opcodes a meaning. The simulator
//! needs all of those, and the disassembler only the ones that have a form in the table.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::form::{ARITHMETIC_FORMATS, DATA_SHIFT, FIRST_SHIFT, Form, MASK_SHIFT, Slot};
use super::{Instruction, Opcode, Operand, Properties, Register, Scalar, Vector};

/// The bits of `word` that hold its format and opcode.
fn selector(word: u32) -> u32 {
    let operand_bits = match word >> 29 {
        0b000..=0b011 => 24,
        0b110 => 20,
        _ => 25,
    };
    word >> operand_bits << operand_bits
}

/// The table, turned round: the row and form of each selector.
static BY_SELECTOR: LazyLock<FxHashMap<u32, (Opcode, &Form)>> = LazyLock::new(|| {
    let entries = |opcode: Opcode| {
        opcode.forms().iter().map(move |form| (form.base_word(opcode.code()), (opcode, form)))
    };
    let mut table: FxHashMap<_, _> = Opcode::all().flat_map(entries).collect();
    // A store ignores the opcode bit that makes a load sign-extend.
    for opcode in [Opcode::Store8, Opcode::Store16] {
        table.extend(
            opcode.forms().iter().map(|form| (form.base_word(opcode.code() - 1), (opcode, form))),
        );
    }
    table
});

impl Form {
    fn read(&self, opcode: Opcode, word: u32) -> Instruction {
        let number = |shift: u32| (word >> shift) as u8 & 31;
        let register = |slot, shift| match slot {
            Slot::Scalar => Some(Register::from(Scalar::new(number(shift)))),
            Slot::Vector => Some(Vector::new(number(shift)).into()),
            Slot::Empty | Slot::Immediate(_) => None,
        };
        Instruction {
            opcode,
            data: register(self.data, DATA_SHIFT),
            mask: self.masked.then(|| Scalar::new(number(MASK_SHIFT))),
            extra: register(self.extra, MASK_SHIFT),
            first: register(self.first, FIRST_SHIFT),
            second: match self.second {
                Slot::Immediate(field) => Some(field.decode(word).into()),
                slot => register(slot, self.second_shift).map(Operand::from),
            },
        }
    }
}

impl Instruction {
    /// The instruction in `word`, if assembly can express it. Unused fields are ignored.
    pub fn decode(word: u32) -> Option<Self> {
        BY_SELECTOR.get(&selector(word)).map(|&(opcode, form)| form.read(opcode, word))
    }

    /// What a machine with every unit does with `word`; `None` if it raises an illegal-instruction trap.
    ///
    /// Where [`decode`](Self::decode) has no answer, the result may have no encoding.
    pub fn decode_as_hardware(word: u32) -> Option<Self> {
        Self::decode(word).or_else(|| decode_irregular_arithmetic(word))
    }
}

fn decode_irregular_arithmetic(word: u32) -> Option<Instruction> {
    let (form, code) = ARITHMETIC_FORMATS.iter().find_map(|form| {
        let code = selector(word).checked_sub(form.format)? >> form.code_shift;
        let codes = if matches!(form.second, Slot::Immediate(_)) { 32 } else { 64 };
        (code < codes).then_some((form, code as u8))
    })?;
    // The arithmetic rows come first in the table, and end with `break`.
    let mut rows =
        Opcode::LISTED.split_inclusive(|&it| it == Opcode::Break).next()?.iter().copied();
    let assigned = rows.find(|opcode| opcode.code() == code);
    let mut instruction = form.read(assigned.unwrap_or(Opcode::SubF), word);
    match (assigned, instruction.second) {
        (Some(Opcode::Break), _) => return Some(Instruction::bare(Opcode::Break)),
        (Some(Opcode::Syscall), Some(Operand::Immediate(number))) => {
            return Some(Instruction::with_immediate(Opcode::Syscall, number));
        }
        (Some(Opcode::Syscall) | None, _) if code < 32 => {
            return Some(Instruction {
                opcode: Opcode::Move,
                first: None,
                second: Some(0.into()),
                ..instruction
            });
        }
        (_, Some(Operand::Immediate(high)))
            if form.second == Slot::Immediate(super::ImmediateField::HIGH) =>
        {
            instruction.second = Some((high << 13).into());
        }
        _ => {}
    }
    if instruction.opcode.is(Properties::UNARY) {
        instruction.first = None;
    }
    if instruction.opcode.is(Properties::COMPARE) || instruction.opcode == Opcode::GetLane {
        instruction.data = instruction.data.map(|data| Scalar::new(data.number()).into());
        instruction.mask = None;
    }
    Some(instruction)
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn random_words() -> impl Iterator<Item = u32> {
        SmallRng::seed_from_u64(1).random_iter().take(50_000)
    }

    #[test]
    fn decoded_instructions_encode_and_assemble_to_themselves() {
        for instruction in random_words().filter_map(Instruction::decode) {
            assert_eq!(Instruction::decode(instruction.encode().unwrap()), Some(instruction));
            let suffix = if instruction.mask.is_some() { "_mask" } else { "" };
            let mnemonic = format!("{}{suffix}", instruction.opcode.mnemonic());
            assert_eq!(
                Instruction::assemble(&mnemonic, &instruction.operands().collect::<Vec<_>>()),
                Ok(instruction)
            );
        }
    }

    #[test]
    fn only_the_reserved_formats_are_illegal() {
        for word in random_words() {
            let illegal = match word >> 28 {
                0b1100 | 0b1101 => matches!(word >> 26 & 7, 3 | 6 | 7),
                0b1000..=0b1011 => matches!(word >> 25 & 15, 9..=12 | 15),
                0b1111 => word >> 25 & 7 == 5,
                _ => false,
            };
            let decoded = Instruction::decode_as_hardware(word);
            assert_eq!(decoded.is_none_or(|it| it.opcode.unit().is_some()), illegal, "{word:08x}");
        }
    }

    #[test]
    fn unassigned_opcodes_have_the_hardwares_meaning() {
        let meaning = |word| Instruction::decode_as_hardware(word).unwrap().to_string();
        assert_eq!(meaning(0xc041_8022), "move s1, 0");
        assert_eq!(meaning(0xc231_8022), "sub_f s1, s2, s3");
        assert_eq!(meaning(0xd501_9022), "cmpeq_i s1, v2, v3");
    }
}
