//! The directives that choose sections, describe symbols and lay down data.

use std::ops::RangeInclusive;

use super::expression::{Expression, Value};
use super::sections::Field;
use super::{Assembler, Cursor, Outcome};
use crate::object::{Binding, Section, SectionId, SectionKind, SymbolKind};

/// Directives that do not change what a program does.
const IGNORED: [&str; 8] =
    [".file", ".loc", ".ident", ".addrsig", ".addrsig_sym", ".hidden", ".protected", ".internal"];

const SIZES: RangeInclusive<i64> = 0..=u32::MAX as i64;

impl Assembler {
    pub fn directive(&mut self, name: &str, start: Cursor, cursor: &mut Cursor) -> Outcome<()> {
        let mut bind = |binding| {
            list(cursor, |cursor| {
                self.symbols.entry(&cursor.expect_name()?).binding = Some(binding);
                Ok(())
            })
        };
        match name {
            ".globl" | ".global" => return bind(Binding::Global),
            ".weak" => return bind(Binding::Weak),
            ".local" => return bind(Binding::Local),
            ".type" => self.symbol_type(cursor)?,
            ".size" => {
                let symbol = cursor.expect_name()?;
                cursor.expect(",")?;
                self.symbols.entry(&symbol).size = Some((self.expression(cursor)?, start.place()));
            }
            ".set" | ".equ" | ".equiv" => {
                let symbol = cursor.expect_name()?;
                if name == ".equiv" && self.symbols.is_defined(&symbol) {
                    return Err(start.fault(format_args!("`{symbol}` is already defined")));
                }
                cursor.expect(",")?;
                self.equate(&symbol, start, cursor)?;
            }
            ".comm" | ".lcomm" => self.common(name == ".lcomm", cursor)?,

            ".text" | ".data" | ".bss" | ".rodata" => {
                let section =
                    kind_of(name, None, "").map(|kind| self.sections.open(name.into(), name, kind));
                self.sections.switch(section);
            }
            ".section" | ".pushsection" => {
                if name == ".pushsection" {
                    self.sections.pushed.push([self.sections.current, self.sections.previous]);
                }
                let section = self.section(cursor)?;
                self.sections.switch(section);
            }
            ".popsection" => {
                let popped = self
                    .sections
                    .pushed
                    .pop()
                    .ok_or_else(|| start.fault("no section was pushed"))?;
                [self.sections.current, self.sections.previous] = popped;
            }
            ".previous" => self.sections.switch(self.sections.previous),

            ".err" => return Err(start.fault("`.err` was reached")),
            ".error" => return Err(start.fault(String::from_utf8_lossy(&cursor.string()?))),
            _ if IGNORED.contains(&name)
                || name.starts_with(".cfi_")
                || self.sections.current.is_none() =>
            {
                cursor.take_rest();
            }
            _ => self.data(name, start, cursor)?,
        }
        Ok(())
    }

    fn data(&mut self, name: &str, start: Cursor, cursor: &mut Cursor) -> Outcome<()> {
        let place = start.place();
        match name {
            ".byte" => self.integers(1, cursor),
            ".short" | ".hword" | ".2byte" => self.integers(2, cursor),
            ".long" | ".int" | ".4byte" => self.integers(4, cursor),
            ".quad" | ".8byte" => self.integers(8, cursor),
            ".float" | ".single" | ".double" => list(cursor, |cursor| {
                let item = *cursor;
                let bytes = float(cursor.item(), name == ".double")
                    .ok_or_else(|| item.expected("a number"))?;
                self.sections.append(&bytes, 1, place)
            }),
            ".ascii" | ".asciz" | ".string" => list(cursor, |cursor| {
                self.sections.append(&cursor.string()?, 1, place)?;
                self.sections.append(&[0], (name != ".ascii").into(), place)
            }),
            ".zero" | ".space" | ".skip" => {
                let count = self.within(SIZES, cursor)?;
                let fill = self.fill_byte(cursor)?;
                self.sections.append(&[fill], count, place)
            }
            ".fill" => {
                let count = self.within(SIZES, cursor)?;
                let width = self.optional(0..=8, cursor)?.unwrap_or(1) as usize;
                let bits = (8 * width as u32).clamp(8, 32);
                let value = self.optional(-1 << (bits - 1)..=(1 << bits) - 1, cursor)?.unwrap_or(0);
                self.sections.append(&(value & 0xffff_ffff).to_le_bytes()[..width], count, place)
            }
            ".align" | ".balign" | ".p2align" => {
                let alignment = match name {
                    ".p2align" => 1 << self.within(0..=31, cursor)?,
                    _ => self.alignment(cursor)?,
                };
                let fill = self.fill_byte(cursor)?;
                let most = self.optional(SIZES, cursor)?.unwrap_or(u64::MAX);
                self.sections.align(alignment, fill, most, place)
            }
            ".org" => {
                let target = self.expression(cursor)?;
                let fill = self.fill_byte(cursor)?;
                self.move_to(&target, fill, start)
            }
            _ => Err(start.fault(format_args!("unknown directive `{name}`"))),
        }
    }

    /// Gives `name` the value of the expression at the cursor.
    pub fn equate(&mut self, name: &str, start: Cursor, cursor: &mut Cursor) -> Outcome<()> {
        let expression = self.expression(cursor)?;
        match name {
            "." => self.move_to(&expression, 0, start),
            _ => self.symbols.set(name, expression, start.place()),
        }
    }

    fn move_to(&mut self, target: &Expression, fill: u8, start: Cursor) -> Outcome<()> {
        let Some((current, offset)) = self.sections.position() else { return Ok(()) };
        let value =
            target.evaluate(&self.symbols).map_err(|it| start.fault(self.symbols.explain(it)))?;
        let Value { symbol, number } = value;
        let base = symbol.map_or(Some((current, 0)), |symbol| self.symbols.position(symbol));
        let padding = base
            .filter(|base| base.0 == current)
            .and_then(|base| base.1.checked_add_signed(number)?.checked_sub(offset));
        let padding =
            padding.ok_or_else(|| start.fault("this place is not ahead in the current section"))?;
        self.sections.append(&[fill], padding, start.place())
    }

    fn integers(&mut self, width: usize, cursor: &mut Cursor) -> Outcome<()> {
        list(cursor, |cursor| {
            let place = cursor.place();
            let value = self.expression(cursor)?;
            self.field(Field::Data(width), value, place)
        })
    }

    /// Reads a constant in `range`.
    pub fn within(&mut self, range: RangeInclusive<i64>, cursor: &mut Cursor) -> Outcome<u64> {
        let start = *cursor;
        match self.constant(cursor)? {
            value if range.contains(&value) => Ok(value as u64),
            value => Err(start.fault(format_args!(
                "{value} is not between {} and {}",
                range.start(),
                range.end()
            ))),
        }
    }

    /// Reads a comma and a constant in `range`; either may be left out.
    fn optional(
        &mut self,
        range: RangeInclusive<i64>,
        cursor: &mut Cursor,
    ) -> Outcome<Option<u64>> {
        (cursor.take(",") && !cursor.starts_with(","))
            .then(|| self.within(range, cursor))
            .transpose()
    }

    fn fill_byte(&mut self, cursor: &mut Cursor) -> Outcome<u8> {
        Ok(self.optional(-128..=255, cursor)?.unwrap_or(0) as u8)
    }

    fn alignment(&mut self, cursor: &mut Cursor) -> Outcome<u64> {
        let start = *cursor;
        let alignment = Some(self.within(SIZES, cursor)?.max(1)).filter(|it| it.is_power_of_two());
        alignment.ok_or_else(|| start.fault("an alignment must be a power of two"))
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Outcome<()> {
        let symbol = cursor.expect_name()?;
        cursor.take(",");
        let start = *cursor;
        self.symbols.entry(&symbol).kind = Some(match &*type_name(cursor)? {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" => SymbolKind::Data,
            "notype" | "STT_NOTYPE" => SymbolKind::Label,
            _ => return Err(start.expected("`@function`, `@object` or `@notype`")),
        });
        Ok(())
    }

    fn common(&mut self, is_local: bool, cursor: &mut Cursor) -> Outcome<()> {
        let start = *cursor;
        let name = cursor.expect_name()?;
        cursor.expect(",")?;
        let size = self.within(SIZES, cursor)?;
        let alignment = if cursor.take(",") {
            self.alignment(cursor)?
        } else {
            size.next_power_of_two().min(64)
        };
        let entry = self.symbols.entry(&name);
        let is_local = is_local || entry.binding == Some(Binding::Local);
        entry.binding = Some(if is_local { Binding::Local } else { Binding::Weak });
        entry.kind = Some(SymbolKind::Data);
        entry.size = Some((Expression::number(size as i64), start.place()));
        let section =
            Section::zeroed(if is_local { ".bss" } else { Section::COMMON }, alignment, size);
        self.symbols
            .define_label(&name, (self.sections.add(section), 0))
            .map_err(|it| start.fault(it))
    }

    /// Reads `name[, "flags"[, @type[, ...]]]`.
    fn section(&mut self, cursor: &mut Cursor) -> Outcome<Option<SectionId>> {
        let name = cursor.section_name()?;
        let start = *cursor;
        let flags = cursor.take(",").then(|| cursor.string()).transpose()?;
        let section_type = cursor.take(",").then(|| type_name(cursor)).transpose()?;
        if flags.as_ref().is_some_and(|flags| flags.contains(&b'T')) {
            return Err(start.fault("thread-local storage is not supported"));
        }
        // An entry size, a group or `unique` sets the section apart from others of its name.
        let key =
            format!("{name}{}", if cursor.starts_with(",") { cursor.take_rest() } else { "" });
        let kind = kind_of(&name, flags.as_deref(), &section_type.unwrap_or_default());
        Ok(kind.map(|kind| self.sections.open(key, &name, kind)))
    }
}

/// Calls `item` for each item of a list with commas, which may be empty.
fn list(cursor: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Outcome<()>) -> Outcome<()> {
    let mut more = !cursor.is_empty();
    while more {
        item(cursor)?;
        more = cursor.take(",");
    }
    Ok(())
}

fn type_name<'a>(cursor: &mut Cursor<'a>) -> Outcome<std::borrow::Cow<'a, str>> {
    _ = cursor.take("@") || cursor.take("%");
    cursor.expect_name()
}

/// What a section holds, or `None` if it takes no memory. Without flags, its name decides.
fn kind_of(name: &str, flags: Option<&[u8]>, section_type: &str) -> Option<SectionKind> {
    let is = |family: &str| {
        name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let has = |flag| flags.is_some_and(|flags| flags.contains(&flag));
    let is_note = is(".note") || is(".comment") || name.starts_with(".debug");
    Some(match section_type {
        "nobits" => SectionKind::Zeroed,
        "init_array" => SectionKind::InitArray,
        "" if is(".bss") => SectionKind::Zeroed,
        _ if is(".init_array") => SectionKind::InitArray,
        _ if has(b'x') || is(".text") => SectionKind::Text,
        _ if has(b'w') || is(".data") => SectionKind::Data,
        _ if has(b'a') || is(".rodata") || flags.is_none() && !is_note => SectionKind::ReadOnly,
        _ => return None,
    })
}

/// The bytes of a float. As upstream, `nan` has every bit but the sign set.
fn float(text: &str, is_double: bool) -> Option<Vec<u8>> {
    let mut bytes = match is_double {
        true => text.parse::<f64>().ok()?.to_le_bytes().to_vec(),
        false => text.parse::<f32>().ok()?.to_le_bytes().to_vec(),
    };
    if text.parse::<f64>().ok()?.is_nan() {
        bytes.fill(0xff);
        *bytes.last_mut()? = if text.starts_with('-') { 0xff } else { 0x7f };
    }
    Some(bytes)
}
