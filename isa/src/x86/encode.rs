//! Turns one instruction into bytes.

use super::form::{Form, Place};
use super::{Base, Index, Instruction, Label, Memory, Operand, Size, Target};

/// Why code cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// The mnemonic does not take this size or these operands.
    #[error("x86-64 has no instruction {0:?}")]
    NoSuchForm(Box<Instruction>),
    /// A label is used but marks no place.
    #[error("label {} is never bound", .0.0)]
    UnboundLabel(Label),
    /// A distance does not fit in 32 bits.
    #[error("the code spans more than 2 GiB")]
    TooFar,
}

/// A 32-bit field, left zero, that must come to hold `target + addend - (its own address)`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reference {
    pub offset: usize,
    pub target: Target,
    pub addend: i64,
}

/// An instruction's operands, sorted into the fields of its encoding.
#[derive(Default)]
pub(super) struct Fields {
    opcode: u8,
    reg: u8,
    vvvv: u8,
    pub rm: Option<u8>,
    pub memory: Option<Memory>,
    /// The register numbers whose top bits are `X` and `B`.
    index: u8,
    base: u8,
    /// Without a REX prefix, byte registers 4 to 7 are `ah` to `bh`.
    needs_rex: bool,
    immediate: i64,
    immediate_bytes: u32,
    pub branch: Option<Target>,
}

impl Instruction {
    /// Whether its mnemonic takes this size and these operands.
    pub fn is_valid(&self) -> bool {
        self.form().is_ok()
    }

    pub(super) fn form(&self) -> Result<&'static Form, EncodeError> {
        let form = self.mnemonic.forms().iter().find(|form| form.accepts(self));
        form.ok_or_else(|| EncodeError::NoSuchForm(Box::new(*self)))
    }

    /// Appends its bytes to `code`; branches take their near form.
    pub(super) fn encode(&self, code: &mut Vec<u8>) -> Result<Option<Reference>, EncodeError> {
        let form = self.form()?;
        let fields = self.place_operands(form);
        self.write_prefixes(form, &fields, code);
        code.push(fields.opcode);
        code.extend(form.suffix);
        let reg = (fields.reg & 7) << 3;
        code.extend(fields.rm.map(|rm| 0xc0 | reg | rm & 7));
        let mut reference = fields.memory.and_then(|memory| write_address(reg, &memory, code));
        if let Some(target) = fields.branch {
            reference = Some(Reference { offset: code.len(), target, addend: 0 });
            code.extend([0; 4]);
        }
        write_low_bytes(fields.immediate, fields.immediate_bytes as usize, code);
        // The processor measures from the end of the instruction.
        Ok(reference.map(|reference| Reference {
            addend: reference.addend - (code.len() - reference.offset) as i64,
            ..reference
        }))
    }

    pub(super) fn place_operands(&self, form: &Form) -> Fields {
        let opcode = form.opcode_for(self.size);
        let mut fields = Fields { opcode, reg: form.digit, ..Fields::default() };
        for (slot, operand) in form.slots().iter().zip(self.operands()) {
            match *operand {
                Operand::Gpr(register) => {
                    let number = register.number();
                    fields.needs_rex |= number >= 4 && slot.register_bytes(self.size) == 1;
                    fields.place_register(slot.place, number);
                }
                Operand::Vector(register) => fields.place_register(slot.place, register.number()),
                Operand::Memory(memory) => {
                    fields.memory = Some(memory);
                    fields.index = index_number(&memory).unwrap_or(0);
                    if let Base::Register(base) = memory.base {
                        fields.base = base.number();
                    }
                }
                Operand::Immediate(value) => {
                    fields.immediate = value;
                    fields.immediate_bytes = match slot.place {
                        Place::Immediate => self.size.bytes().min(4),
                        Place::WholeImmediate => self.size.bytes(),
                        _ => 1,
                    };
                }
                Operand::Target(target) => fields.branch = Some(target),
                Operand::Condition(condition) => fields.opcode += condition as u8,
            }
        }
        fields
    }

    fn write_prefixes(&self, form: &Form, fields: &Fields, code: &mut Vec<u8>) {
        let wide = u8::from(form.wide.unwrap_or(self.size == Size::Qword));
        let high_bits = (fields.reg >> 3) << 2 | (fields.index >> 3) << 1 | fields.base >> 3;
        if form.vex {
            let prefix = [0x66, 0xf3, 0xf2].iter().position(|&byte| byte == form.prefix);
            let prefix = prefix.map_or(0, |position| position as u8 + 1);
            let last = (!fields.vvvv & 15) << 3 | u8::from(self.size == Size::Ymm) << 2 | prefix;
            if form.map == 1 && wide == 0 && high_bits & 3 == 0 {
                code.extend([0xc5, (!high_bits & 4) << 5 | last]);
            } else {
                code.extend([0xc4, !high_bits << 5 | form.map, wide << 7 | last]);
            }
            return;
        }
        code.extend((self.size == Size::Word).then_some(0x66));
        code.extend(self.lock.then_some(0xf0));
        code.extend((form.prefix != 0).then_some(form.prefix));
        let rex = wide << 3 | high_bits;
        code.extend((rex != 0 || fields.needs_rex).then_some(0x40 | rex));
        code.extend((form.map != 0).then_some(0x0f));
        code.extend((form.map > 1).then_some(if form.map == 2 { 0x38 } else { 0x3a }));
    }
}

impl Fields {
    fn place_register(&mut self, place: Place, number: u8) {
        match place {
            Place::Reg => self.reg = number,
            Place::Vvvv => self.vvvv = number,
            Place::Rm | Place::RmRegister => (self.rm, self.base) = (Some(number), number),
            Place::Opcode => (self.opcode, self.base) = (self.opcode + (number & 7), number),
            Place::Trailing => (self.immediate, self.immediate_bytes) = (i64::from(number) << 4, 1),
            _ => {}
        }
    }
}

/// A copy of a fixed size needs no call.
fn write_low_bytes(value: i64, bytes: usize, code: &mut Vec<u8>) {
    code.extend(value.to_le_bytes());
    code.truncate(code.len() - 8 + bytes);
}

fn index_number(memory: &Memory) -> Option<u8> {
    match memory.index {
        Index::None => None,
        Index::Register(index) => Some(index.number()),
        Index::Lanes(index) => Some(index.number()),
    }
}

/// Writes ModRM, SIB and displacement.
fn write_address(reg: u8, memory: &Memory, code: &mut Vec<u8>) -> Option<Reference> {
    // Register 4 means "a SIB byte follows" or "no index"; 5 without a displacement, "no base".
    const ESCAPE: u8 = 4;
    const NO_BASE: u8 = 5;
    let displacement = memory.displacement;
    let index = index_number(memory);
    let scaled =
        index.map_or(ESCAPE << 3, |index| (memory.scale.ilog2() as u8) << 6 | (index & 7) << 3);
    let (mode, base, bytes) = match memory.base {
        Base::Rip(target) => {
            code.extend([reg | NO_BASE, 0, 0, 0, 0]);
            return Some(Reference { offset: code.len() - 4, target, addend: displacement.into() });
        }
        Base::None => (0, NO_BASE, 4),
        Base::Register(base) => match base.number() & 7 {
            base if displacement == 0 && base != NO_BASE => (0, base, 0),
            base if i8::try_from(displacement).is_ok() => (0x40, base, 1),
            base => (0x80, base, 4),
        },
    };
    if index.is_some() || base == ESCAPE || memory.base == Base::None {
        code.extend([mode | reg | ESCAPE, scaled | base]);
    } else {
        code.push(mode | reg | base);
    }
    write_low_bytes(displacement.into(), bytes, code);
    None
}
