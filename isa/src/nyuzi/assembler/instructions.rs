//! Instructions and pseudo-instructions.

use smallvec::SmallVec;

use super::expression::{Expression, Value};
use super::sections::{Field, Part};
use super::source::Place;
use super::spelling::advice;
use super::{Assembler, Cursor, Outcome};
use crate::nyuzi::{
    EncodeError, ImmediateField, Instruction, Opcode, Operand, Properties, Register, Unit,
};

/// The mnemonics that the table lacks.
pub const PSEUDO: [&str; 4] = ["nop", "ret", "li", "lea"];

/// The operands as written, with 0 in place of the constant. No instruction has two constants.
#[derive(Default)]
struct Operands {
    list: SmallVec<[Operand; 4]>,
    constant: Option<(Part, Expression, Place)>,
    /// Whether the last two came from `offset(pointer)`.
    has_pointer: bool,
}

impl Assembler {
    pub fn instruction(
        &mut self,
        mnemonic: &str,
        start: Cursor,
        cursor: &mut Cursor,
    ) -> Outcome<()> {
        let pseudo = PSEUDO.into_iter().find(|it| it.eq_ignore_ascii_case(mnemonic));
        let mnemonic = &*self.machine.plain_mnemonic(mnemonic);
        match Opcode::from_mnemonic(mnemonic).map(Opcode::unit) {
            None if pseudo.is_none() => {
                let unknown = EncodeError::UnknownMnemonic(mnemonic.into());
                return Err(start.fault(format_args!("{unknown}{}", advice(mnemonic))));
            }
            Some(Some(unit)) if !self.machine.has(unit) => {
                return Err(start.fault(match unit {
                    Unit::Custom(_) => "the machine has no such instruction of its own".to_owned(),
                    _ => format!("`{mnemonic}` needs a machine with units.{}=true", unit.name()),
                }));
            }
            _ => {}
        }
        if self.sections.position().is_none_or(|(_, offset)| offset % 4 != 0) {
            return Err(
                start.fault("an instruction must lie at a multiple of 4 in a loaded section")
            );
        }
        let Operands { list, constant, has_pointer } = self.operands(cursor)?;
        use {self::Register::Scalar, Operand::*};
        let instruction = match (pseudo, &list[..], has_pointer, constant.clone()) {
            (None, ..) => {
                let instruction =
                    Instruction::assemble(mnemonic, &list).map_err(|it| start.fault(it))?;
                if let Opcode::Extension(extension) = instruction.opcode
                    && let Some(custom) = self.machine.custom(extension.unit())
                    && (custom.sources == 1) != (extension.sources() == 1)
                {
                    let (name, sources) = (&custom.name, custom.sources.min(2));
                    return Err(
                        start.fault(format_args!("`{name}` takes a result and {sources} more"))
                    );
                }
                match (instruction.opcode.is(Properties::LOAD | Properties::STORE), has_pointer) {
                    (true, false) => return Err(start.fault("an access needs `offset(pointer)`")),
                    (false, true) => return Err(start.fault("this instruction takes no pointer")),
                    _ => instruction,
                }
            }
            (Some("nop"), [], ..) => Instruction::NOP,
            (Some("ret"), [], ..) => Instruction::RET,
            (Some("lea"), &[Register(dest), Register(pointer), Immediate(_)], true, _) => {
                Instruction::binary(Opcode::AddI, dest, pointer, 0)
            }
            (
                Some(name @ ("li" | "lea")),
                &[Register(dest @ Scalar(_)), Immediate(_)],
                _,
                Some((Part::Whole, value, place)),
            ) => {
                return self.load_constant(dest, value, name == "li", place);
            }
            (Some(name), ..) => {
                return Err(start.fault(format_args!("`{name}` does not take these operands")));
            }
        };
        match constant {
            Some((part, value, place)) => {
                self.field(Field::Immediate(instruction, part), value, place)
            }
            None => {
                let word = instruction.encode().map_err(|it| start.fault(it))?;
                self.sections.append(&word.to_le_bytes(), 1, start.place())
            }
        }
    }

    /// `movehi` and `or`; if `may_shorten`, a number that is already known may need only one word.
    fn load_constant(
        &mut self,
        dest: Register,
        value: Expression,
        may_shorten: bool,
        place: Place,
    ) -> Outcome<()> {
        let known = match value.evaluate(&self.symbols) {
            Ok(Value { symbol: None, number }) if may_shorten => Some(number),
            _ => None,
        };
        let unary = |opcode, part| Field::Immediate(Instruction::unary(opcode, dest, 0), part);
        if known.is_some_and(|number| ImmediateField::ARITHMETIC.fits(number)) {
            return self.field(unary(Opcode::Move, Part::Whole), value, place);
        }
        self.field(unary(Opcode::MoveHi, Part::High), value.clone(), place)?;
        if known.is_some_and(|number| number & 0x1fff == 0) {
            return Ok(());
        }
        self.field(
            Field::Immediate(Instruction::binary(Opcode::Or, dest, dest, 0), Part::Low),
            value,
            place,
        )
    }

    fn operands(&mut self, cursor: &mut Cursor) -> Outcome<Operands> {
        let mut operands = Operands::default();
        if cursor.is_empty() {
            return Ok(operands);
        }
        loop {
            if let Some(register) = cursor.register() {
                operands.list.push(register.into());
            } else {
                let place = cursor.place();
                let (part, value) = self.immediate(cursor)?;
                operands.constant = Some((part, value, place));
                let pointer = cursor.pointer();
                operands.has_pointer |= pointer.is_some();
                operands.list.extend(pointer.map(Operand::from).into_iter().chain([0.into()]));
            }
            if !cursor.take(",") {
                return cursor.expect_end().map(|()| operands);
            }
        }
    }

    /// Reads a constant operand. The offset before a pointer may be left out.
    fn immediate(&mut self, cursor: &mut Cursor) -> Outcome<(Part, Expression)> {
        if { *cursor }.pointer().is_some() {
            return Ok((Part::Whole, Expression::number(0)));
        }
        let mut ahead = *cursor;
        let part = match ahead.word() {
            _ if !ahead.take("(") => Part::Whole,
            "hi" => Part::High,
            "lo" => Part::Low,
            "got" => Part::Slot,
            _ => Part::Whole,
        };
        if part == Part::Whole {
            return Ok((part, self.expression(cursor)?));
        }
        *cursor = ahead;
        let value = self.expression(cursor)?;
        cursor.expect(")").map(|()| (part, value))
    }
}
