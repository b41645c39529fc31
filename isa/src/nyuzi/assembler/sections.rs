//! The sections being filled, and the fields in them that wait for the end of the file.

use rustc_hash::FxHashMap;

use super::Assembler;
use super::expression::{Expression, Value};
use super::source::{Fault, Outcome, Place};
use super::symbols::{Position, Symbols};
use crate::nyuzi::{ImmediateField, Instruction};
use crate::object::*;

/// The most bytes that one file may store. Sections of zeros, such as `.bss`, do not count.
const MAX_STORED: u64 = 1 << 30;

/// How the value of an expression goes into a section.
#[derive(Clone, Copy)]
pub(super) enum Field {
    /// An integer of this many bytes.
    Data(usize),
    /// The constant of an instruction.
    Immediate(Instruction, Part),
}

/// What an instruction takes of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    High,
    Low,
    /// The offset of its slot in the global offset table.
    Slot,
}

struct Fixup {
    position: Position,
    field: Field,
    expression: Expression,
    place: Place,
}

pub(super) struct Sections {
    all: Vec<Section>,
    by_key: FxHashMap<String, SectionId>,
    /// `None` in a section that takes no memory, whose contents are skipped.
    pub current: Option<SectionId>,
    pub previous: Option<SectionId>,
    pub pushed: Vec<[Option<SectionId>; 2]>,
    fixups: Vec<Fixup>,
    stored: u64,
}

impl Default for Sections {
    fn default() -> Self {
        let text = SectionId(0);
        Self {
            all: vec![Section::new(".text", SectionKind::Text, 4, Vec::new())],
            by_key: FxHashMap::from_iter([(".text".into(), text)]),
            current: Some(text),
            previous: Some(text),
            pushed: Vec::new(),
            fixups: Vec::new(),
            stored: 0,
        }
    }
}

impl Sections {
    /// The section known as `key`, made with this name and kind if it is new.
    pub fn open(&mut self, key: String, name: &str, kind: SectionKind) -> SectionId {
        *self.by_key.entry(key).or_insert_with(|| {
            self.all.push(Section::new(name, kind, 1, Vec::new()));
            SectionId(self.all.len() - 1)
        })
    }

    pub fn add(&mut self, section: Section) -> SectionId {
        self.all.push(section);
        SectionId(self.all.len() - 1)
    }

    pub fn switch(&mut self, section: Option<SectionId>) {
        self.previous = std::mem::replace(&mut self.current, section);
    }

    pub fn position(&self) -> Option<Position> {
        self.current.map(|current| (current, self.all[current.0].size()))
    }

    /// Appends `count` copies of `pattern` to the current section.
    pub fn append(&mut self, pattern: &[u8], count: u64, place: Place) -> Outcome<()> {
        let Some(current) = self.current else { return Ok(()) };
        let section = &mut self.all[current.0];
        let size = count.saturating_mul(pattern.len() as u64);
        if section.kind == SectionKind::Zeroed {
            section.zeroed_size = section.zeroed_size.saturating_add(size);
            if size > 0 && pattern.iter().any(|&byte| byte != 0) {
                return Err(Fault(place, format!("`{}` can hold only zeros", section.name)));
            } else if section.zeroed_size > u32::MAX.into() {
                return Err(Fault(place, format!("`{}` grows beyond 4 GiB", section.name)));
            }
        } else {
            self.stored = self.stored.saturating_add(size);
            if self.stored > MAX_STORED {
                return Err(Fault(place, "the code and data grow beyond 1 GiB".into()));
            }
            section.bytes.extend(pattern.iter().cycle().take(size as usize));
        }
        Ok(())
    }

    /// Pads to a multiple of `alignment`, unless that takes more than `most` bytes.
    pub fn align(&mut self, alignment: u64, fill: u8, most: u64, place: Place) -> Outcome<()> {
        let Some((current, offset)) = self.position() else { return Ok(()) };
        self.all[current.0].alignment = self.all[current.0].alignment.max(alignment);
        let padding = offset.next_multiple_of(alignment) - offset;
        self.append(&[fill], if padding <= most { padding } else { 0 }, place)
    }
}

impl Field {
    fn width(self) -> usize {
        match self {
            Self::Data(width) => width,
            Self::Immediate(..) => 4,
        }
    }

    fn is_branch(self) -> bool {
        matches!(
            self.relocation(),
            Ok(RelocationKind::NyuziBranch20 | RelocationKind::NyuziBranch25)
        )
    }

    /// The field's bits when it holds `number`, which for a branch counts bytes.
    fn encode(self, number: i64) -> Result<u64, String> {
        let fits = |bits: usize| (-1i128 << (bits - 1)..1 << bits).contains(&number.into());
        let (instruction, number) = match self {
            Self::Data(width) if fits(8 * width) => return Ok(number as u64),
            Self::Data(width) => {
                return Err(format!("{number} does not fit in {} bits", 8 * width));
            }
            Self::Immediate(_, Part::Slot) => return Err("`got` needs a symbol".into()),
            Self::Immediate(instruction, Part::Whole) => (instruction, number),
            Self::Immediate(..) if !fits(32) => {
                return Err(format!("{number} does not fit in 32 bits"));
            }
            Self::Immediate(instruction, Part::High) => (instruction, number >> 13 & 0x7ffff),
            Self::Immediate(instruction, Part::Low) => (instruction, number & 0x1fff),
        };
        let too_large =
            |_| format!("{number} is out of range for `{}`", instruction.opcode.mnemonic());
        let second = Some(i32::try_from(number).map_err(too_large)?.into());
        Instruction { second, ..instruction }.encode().map(u64::from).map_err(|it| it.to_string())
    }

    /// The relocation that puts an address in the field.
    fn relocation(self) -> Result<RelocationKind, &'static str> {
        use {ImmediateField as Bits, RelocationKind::*};
        match self {
            // The high word of a 64-bit pointer stays 0.
            Self::Data(4 | 8) => Ok(Absolute32),
            Self::Data(_) => Err("an address needs 32 bits"),
            Self::Immediate(instruction, part) => match (part, instruction.immediate_field()) {
                (Part::Whole, Some(Bits::BRANCH)) => Ok(NyuziBranch25),
                (Part::Whole, Some(Bits::CONDITIONAL_BRANCH)) => Ok(NyuziBranch20),
                (Part::High, Some(Bits::HIGH)) => Ok(NyuziHigh19),
                (Part::Low, Some(Bits::ARITHMETIC | Bits::OFFSET)) => Ok(NyuziLow13),
                (Part::Slot, Some(Bits::OFFSET)) => Ok(NyuziGot),
                (Part::Whole, _) => {
                    Err("an address does not fit in this operand; use `lea`, or `hi` and `lo`")
                }
                _ => Err("this instruction cannot take that part of an address"),
            },
        }
    }

    /// The bits of the field at `position`, and the relocation that completes them, if any. Its
    /// symbol is still an index into `symbols`.
    fn fill(
        self,
        value: Value,
        position: Position,
        symbols: &Symbols,
    ) -> Result<(u64, Option<Relocation>), String> {
        let Value { symbol, number } = value;
        // As upstream, a plain number as a branch target counts words.
        let unit = if self.is_branch() { 4 } else { 1 };
        let Some(symbol) = symbol else {
            return Ok((self.encode(number.saturating_mul(unit))?, None));
        };
        if self.is_branch()
            && !symbols.is_weak(symbol)
            && let Some((_, target)) = symbols.position(symbol).filter(|it| it.0 == position.0)
        {
            let distance = (target.wrapping_sub(position.1) as i64).saturating_add(number);
            return Ok((self.encode(distance)?, None));
        }
        let blank = match self {
            Self::Immediate(instruction, _) => Self::Immediate(instruction, Part::Whole),
            data => data,
        };
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&number) {
            return Err(format!("the offset {number} does not fit in 32 bits"));
        }
        let kind = self.relocation().map_err(|cause| match symbols.external_name(symbol) {
            Some(name) => format!("`{name}` is not defined here, and {cause}"),
            None => cause.to_owned(),
        })?;
        let symbol = SymbolId(symbol);
        Ok((
            blank.encode(0)?,
            Some(Relocation { offset: position.1, kind, symbol, addend: number }),
        ))
    }
}

impl Assembler {
    /// Appends a field that holds `expression`.
    pub fn field(&mut self, field: Field, expression: Expression, place: Place) -> Outcome<()> {
        let Some(position) = self.sections.position() else { return Ok(()) };
        let names_target = field.is_branch() && expression.symbols().next().is_some();
        let bits = match expression.evaluate(&self.symbols) {
            Ok(value @ Value { symbol: None, .. }) if !names_target => {
                field.fill(value, position, &self.symbols).map_err(|it| Fault(place, it))?.0
            }
            _ => {
                self.sections.fixups.push(Fixup { position, field, expression, place });
                // Not zero, so that a section of zeros refuses it.
                u64::MAX
            }
        };
        self.sections.append(&bits.to_le_bytes()[..field.width()], 1, place)
    }

    pub fn finish(self) -> Outcome<Object> {
        let Self { mut symbols, sections, .. } = self;
        symbols.settle()?;
        let mut object = Object { sections: sections.all, ..Object::new(Machine::Nyuzi) };
        let mut is_used = vec![false; symbols.count()];
        for Fixup { position, field, expression, place } in sections.fixups {
            let mut value = symbols.final_value(&expression, place)?;
            // As a branch target, a named constant is an address.
            if field.is_branch()
                && value.symbol.is_none()
                && let Some(name) = expression.symbols().next()
                && let Some(Value { symbol: None, number }) = symbols.value(name)
            {
                value = Value { symbol: Some(name), number: value.number.wrapping_sub(number) };
            }
            let (bits, relocation) =
                field.fill(value, position, &symbols).map_err(|it| Fault(place, it))?;
            let section = &mut object.sections[position.0.0];
            section.bytes[position.1 as usize..][..field.width()]
                .copy_from_slice(&bits.to_le_bytes()[..field.width()]);
            section.relocations.extend(relocation.inspect(|it| is_used[it.symbol.0] = true));
        }
        let exported = symbols.export(&is_used, &mut object)?;
        for relocation in object.sections.iter_mut().flat_map(|it| &mut it.relocations) {
            relocation.symbol = exported[relocation.symbol.0]
                .expect("a value's symbol is a label, constant or external");
        }
        Ok(object)
    }
}
