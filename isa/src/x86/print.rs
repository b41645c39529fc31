//! Prints instructions in the GNU assembler's `.intel_syntax noprefix`.

use std::fmt::{self, Display, Formatter, Write};

use super::form::{Place, Slot};
use super::{
    Base, Condition, EncodeError, Gpr, Index, Instruction, Memory, Operand, Size, Target, Vector,
};

const CONDITIONS: [&str; 16] =
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];
const WORD_REGISTERS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const SIZES: [&str; 6] = ["byte", "word", "dword", "qword", "xmmword", "ymmword"];

/// Whether Intel syntax may read this symbol name, even in quotes, as a register or an operator.
pub fn is_reserved_word(name: &str) -> bool {
    const WORDS: &str = "and eq ge gt le lt mod ne not offset or shl shr xor ptr flat short near \
        far bcst fword mmword tbyte oword zmmword al cl dl bl ah ch dh bh axl cxl dxl bxl spl bpl \
        sil dil cs ds es fs gs ss st rip eip riz eiz $ .";
    const NUMBERED: [&str; 12] =
        ["r", "xmm", "ymm", "zmm", "tmm", "mm", "k", "cr", "dr", "db", "tr", "bnd"];
    let name = name.to_ascii_lowercase();
    let stem = name.trim_end_matches(['b', 'w', 'd', 'l']);
    let family = stem.trim_end_matches(|character: char| character.is_ascii_digit());
    WORDS.split(' ').chain(SIZES).any(|word| word == name)
        || WORD_REGISTERS.contains(&name.strip_prefix(['r', 'e']).unwrap_or(&name))
        || family.len() < stem.len() && NUMBERED.contains(&family)
}

struct Text<'a, Name> {
    instruction: &'a Instruction,
    slots: &'static [Slot],
    name: Name,
}

impl Instruction {
    /// Its text. `name` gives that of a label or symbol, without a suffix such as `@PLT`.
    pub fn display<Name: Display>(
        &self,
        name: impl Fn(Target) -> Name,
    ) -> Result<impl Display, EncodeError> {
        Ok(Text { instruction: self, slots: self.form()?.slots(), name })
    }
}

impl<Name: Display, Names: Fn(Target) -> Name> Display for Text<'_, Names> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Instruction { mnemonic, size, lock, .. } = *self.instruction;
        if lock {
            f.write_str("lock ")?;
        }
        mnemonic.name().chars().try_for_each(|letter| f.write_char(letter.to_ascii_lowercase()))?;
        let mut separator = " ";
        for (slot, operand) in self.slots.iter().zip(self.instruction.operands()) {
            if !matches!(operand, Operand::Condition(_)) {
                f.write_str(std::mem::replace(&mut separator, ", "))?;
            }
            match *operand {
                Operand::Condition(condition) => condition.fmt(f),
                Operand::Gpr(register) => write_gpr(f, register, slot.register_bytes(size)),
                Operand::Vector(register) => write_vector(f, register, slot.width.bytes(size)),
                Operand::Memory(memory) => self.write_memory(f, &memory, slot),
                Operand::Immediate(value) => write!(f, "{value}"),
                Operand::Target(target) => self.write_target(f, target),
            }?;
        }
        Ok(())
    }
}

impl<Name: Display, Names: Fn(Target) -> Name> Text<'_, Names> {
    fn write_target(&self, f: &mut Formatter<'_>, target: Target) -> fmt::Result {
        let suffix = match target {
            Target::Label(_) | Target::Symbol(_) => "",
            Target::Plt(_) => "@PLT",
            Target::Got(_) => "@GOTPCREL",
            Target::TlsGd(_) => "@TLSGD",
        };
        write!(f, "{}{suffix}", (self.name)(target))
    }

    fn write_memory(&self, f: &mut Formatter<'_>, memory: &Memory, slot: &Slot) -> fmt::Result {
        let size = self.instruction.size;
        let bytes = slot.width.bytes(size);
        if bytes != 0 {
            write!(f, "{} ptr ", SIZES[Size::holding(bytes) as usize])?;
        }
        f.write_char('[')?;
        match memory.base {
            Base::None if memory.index == Index::None => {
                return write!(f, "{}]", memory.displacement);
            }
            Base::None => {}
            Base::Register(base) => write_gpr(f, base, 8)?,
            Base::Rip(target) => {
                f.write_str("rip+")?;
                self.write_target(f, target)?;
            }
        }
        if memory.index != Index::None {
            f.write_str(if memory.base == Base::None { "" } else { "+" })?;
            match (memory.index, slot.place) {
                (Index::Register(index), _) => write_gpr(f, index, 8)?,
                (Index::Lanes(index), Place::RmLanes(width)) => {
                    write_vector(f, index, width.bytes(size))?;
                }
                _ => {}
            }
            write!(f, "*{}", memory.scale)?;
        }
        if memory.displacement != 0 {
            write!(f, "{:+}", memory.displacement)?;
        }
        f.write_char(']')
    }
}

/// The name of the whole register.
impl Display for Gpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_gpr(f, *self, 8)
    }
}

/// The suffix that it gives a mnemonic.
impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(CONDITIONS[*self as usize])
    }
}

fn write_gpr(f: &mut Formatter<'_>, register: Gpr, bytes: u32) -> fmt::Result {
    let (number, width) = (register.number(), bytes.ilog2() as usize);
    match WORD_REGISTERS.get(usize::from(number)) {
        None => write!(f, "r{number}{}", ["b", "w", "d", ""][width]),
        Some(word) if bytes == 1 => write!(f, "{}l", word.trim_end_matches('x')),
        Some(word) => write!(f, "{}{word}", ["", "", "e", "r"][width]),
    }
}

fn write_vector(f: &mut Formatter<'_>, register: Vector, bytes: u32) -> fmt::Result {
    write!(f, "{}mm{}", if bytes == 32 { 'y' } else { 'x' }, register.number())
}
