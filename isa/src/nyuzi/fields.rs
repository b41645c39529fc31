//! Cuts a word into its fields, by the same form that encodes it.

use super::form::{DATA_SHIFT, FIRST_SHIFT, Form, MASK_SHIFT, Slot};
use super::{ImmediateField, Instruction, Operand, Properties};
use crate::Field;

const REGISTER_BITS: u32 = 5;

/// A field's lowest bit, width, name and meaning.
type Part = (u32, u32, &'static str, String);

impl Instruction {
    /// The fields of its word, from bit 31 down; none if it has no word.
    pub fn fields(&self) -> Vec<Field> {
        let (Some(form), Ok(word)) = (self.form(), self.encode()) else { return Vec::new() };
        let mut parts = self.selectors(form, word);
        parts.extend(self.operand_parts(form));
        parts.sort_by_key(|part| std::cmp::Reverse(part.0));
        let (mut fields, mut top) = (Vec::new(), 32);
        for (shift, width, name, meaning) in parts.into_iter().chain([(0, 0, "", String::new())]) {
            let end = shift + width;
            fields.extend((end < top).then(|| Field::new("unused", word >> end, top - end, "")));
            fields.extend((width > 0).then(|| Field::new(name, word >> shift, width, meaning)));
            top = shift;
        }
        fields
    }

    fn selectors(&self, form: &Form, word: u32) -> Vec<Part> {
        let kind = |width: u32, meaning: &str| (32 - width, width, "kind", meaning.to_owned());
        let format = |shift, width| {
            let vector = [form.data, form.first].contains(&Slot::Vector);
            let shape = match form.second {
                Slot::Immediate(ImmediateField::HIGH) => "high bits",
                Slot::Scalar if vector => "vector, scalar",
                _ if vector => "vector",
                _ => "scalar",
            };
            (
                shift,
                width,
                "format",
                format!("{shape}{}", if form.masked { ", masked" } else { "" }),
            )
        };
        let mut parts = match word >> 28 {
            0b0000..=0b0111 => vec![kind(1, "immediate arithmetic"), format(29, 2)],
            0b1000..=0b1011 => {
                let direction = if word >> 29 & 1 == 1 { "load" } else { "store" };
                vec![kind(2, "memory"), (29, 1, "load", direction.to_owned())]
            }
            0b1100..=0b1101 => vec![kind(3, "register arithmetic"), format(26, 3)],
            0b1110 => vec![kind(4, "cache control")],
            _ => vec![kind(4, "branch")],
        };
        let width = parts[parts.len() - 1].0 - form.code_shift;
        parts.push((form.code_shift, width, "opcode", self.opcode.mnemonic().to_owned()));
        parts
    }

    fn operand_parts(&self, form: &Form) -> Vec<Part> {
        let is = |properties| self.opcode.is(properties);
        let (is_access, is_branch) =
            (is(Properties::LOAD | Properties::STORE), is(Properties::BRANCH));
        let data = if self.destination() == self.data { "destination" } else { "data" };
        let first = match self.second {
            _ if is_access => "pointer",
            Some(_) if is_branch => "condition",
            None if is_branch => "target",
            _ => "source 1",
        };
        let registers = [
            (DATA_SHIFT, data, self.data),
            (MASK_SHIFT, "mask", self.mask.map(Into::into)),
            (MASK_SHIFT, "further source", self.extra),
            (FIRST_SHIFT, first, self.first),
        ];
        let mut parts: Vec<Part> = registers
            .into_iter()
            .filter_map(|(shift, name, it)| Some((shift, REGISTER_BITS, name, it?.to_string())))
            .collect();
        match (self.second, form.second) {
            (Some(Operand::Register(register)), _) => {
                let name = if self.first.is_some() { "source 2" } else { "source" };
                parts.push((form.second_shift, REGISTER_BITS, name, register.to_string()));
            }
            (Some(Operand::Immediate(value)), Slot::Immediate(field @ ImmediateField::HIGH)) => {
                let high = field.width - REGISTER_BITS;
                parts.push((field.shift, high, "immediate", format!("the top of {value}")));
                parts.push((FIRST_SHIFT, REGISTER_BITS, "immediate", "its low 5 bits".to_owned()));
            }
            (Some(Operand::Immediate(value)), Slot::Immediate(field)) => {
                let name = if is_access || is_branch { "offset" } else { "immediate" };
                let meaning =
                    if is_branch { format!("{:+} words", value / 4) } else { value.to_string() };
                parts.push((field.shift, field.width, name, meaning));
            }
            _ => {}
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nyuzi::{Opcode, Vector};

    #[test]
    fn the_fields_of_every_form_spell_its_word() {
        for opcode in Opcode::all() {
            for form in opcode.forms() {
                let word = form.base_word(opcode.code()) | 0x000a_5a5a;
                let instruction = Instruction::decode(word).unwrap();
                let bits: String = instruction.fields().into_iter().map(|it| it.bits).collect();
                assert_eq!(
                    bits,
                    format!("{:032b}", instruction.encode().unwrap()),
                    "{instruction}"
                );
            }
        }
    }

    #[test]
    fn fields_are_named() {
        let add = Instruction::binary(Opcode::AddI, Vector::new(1), Vector::new(2), -7);
        let named: Vec<_> = add
            .fields()
            .iter()
            .map(|it| format!("{} {} {}", it.name, it.bits, it.meaning))
            .collect();
        let expected = [
            "kind 0 immediate arithmetic",
            "format 01 vector",
            "opcode 00101 add_i",
            "immediate 11111111111001 -7",
            "destination 00001 v1",
            "source 1 00010 v2",
        ];
        assert_eq!(named, expected);
    }
}
