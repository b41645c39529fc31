//! The disassembler: listings that assemble to the same bytes again.
//!
//! A word that the assembler would not write, or would write differently, is listed as data. An
//! image becomes one section, with `.org` between its segments, so that it keeps its addresses.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instruction, Needs, Operand, Properties, Register};
use crate::Image;
use crate::object::*;

/// A listing of `image`. Assembled, and linked at the address of its first segment, it gives the
/// same memory contents and the same entry point, which it calls `_start`.
pub fn disassemble_image(image: &Image) -> String {
    let mut names = Names::default();
    let mut labels = BTreeMap::<u64, Vec<String>>::new();
    labels.insert(image.entry.into(), vec![names.unique("_start")]);
    for symbol in image.symbols.iter().filter(|it| it.name != "_start" || it.address != image.entry)
    {
        labels.entry(symbol.address.into()).or_default().push(names.unique(&symbol.name));
    }
    labels.retain(|&address, _| {
        let next = image.segments.partition_point(|segment| segment.end() < address);
        image.segments.get(next).is_some_and(|segment| u64::from(segment.address) <= address)
    });
    let mut listing = Listing {
        text: "\t.text\n\t.globl _start\n".into(),
        names,
        labels,
        fields: BTreeMap::new(),
        needs: Needs::of_image(image),
    };
    let base = image.segments.first().map_or(0, |first| first.address);
    for segment in image.segments.iter().filter(|segment| segment.executable) {
        listing.label_branch_targets(segment.address.into(), &segment.bytes);
    }
    for segment in &image.segments {
        if segment.address > base {
            _ = writeln!(listing.text, "\n\t.org {:#x}", segment.address - base);
        }
        listing.stretch(segment.address.into(), &segment.bytes, segment.end(), segment.executable);
    }
    listing.text
}

/// A listing of a Nyuzi object, which assembles to the same sections and relocations.
pub fn disassemble_object(object: &Object) -> String {
    let mut listing = Listing { needs: Needs::of_object(object), ..Listing::default() };
    let mut names = vec![String::new(); object.symbols.len()];
    let mut labels = vec![BTreeMap::<u64, Vec<String>>::new(); object.sections.len()];
    // Global names cannot change, so they choose first.
    let mut symbols: Vec<_> = object.symbols.iter().enumerate().collect();
    symbols.sort_by_key(|(_, symbol)| symbol.binding == Binding::Local);
    for (index, symbol) in symbols {
        names[index] =
            listing.names.unique(if symbol.name.is_empty() { ".L" } else { &symbol.name });
        listing.declare(symbol, &names[index]);
        if let Definition::InSection { section, offset, .. } = symbol.definition {
            labels[section.0].entry(offset).or_default().push(names[index].clone());
        }
    }
    let mut seen = FxHashSet::default();
    for (index, (section, labels)) in object.sections.iter().zip(labels).enumerate() {
        let flags = match section.kind {
            SectionKind::Text => r#""ax",@progbits"#,
            SectionKind::ReadOnly => r#""a",@progbits"#,
            SectionKind::InitArray => r#""aw",@init_array"#,
            SectionKind::Data => r#""aw",@progbits"#,
            SectionKind::Zeroed => r#""aw",@nobits"#,
        };
        let unique =
            if seen.insert(&section.name) { String::new() } else { format!(",unique,{index}") };
        let (name, alignment) = (quoted(&section.name), section.alignment);
        _ = writeln!(listing.text, "\n\t.section {name},{flags}{unique}\n\t.balign {alignment}");
        listing.labels = labels;
        let field = |it: &Relocation| (it.offset, (it.kind, operand(it, &names[it.symbol.0])));
        listing.fields = section.relocations.iter().map(field).collect();
        if section.kind == SectionKind::Text {
            listing.label_branch_targets(0, &section.bytes);
        }
        listing.stretch(0, &section.bytes, section.size(), section.kind == SectionKind::Text);
    }
    listing.text
}

fn operand(relocation: &Relocation, name: &str) -> String {
    let value = match relocation.addend {
        0 => name.to_owned(),
        addend => format!("{name}{addend:+}"),
    };
    match relocation.kind {
        RelocationKind::NyuziHigh19 => format!("hi({value})"),
        RelocationKind::NyuziLow13 => format!("lo({value})"),
        RelocationKind::NyuziGot => format!("got({value})"),
        _ => value,
    }
}

/// `name` as the assembler reads it: in quotes unless it is a plain word.
fn quoted(name: &str) -> String {
    let is_plain = name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
    if is_plain && name != "." && Register::from_name(name).is_none() {
        name.into()
    } else {
        string(name.as_bytes())
    }
}

fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' | b'\n' | b'\t' if byte != b'\'' => byte.escape_ascii().to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// The names in use, each with the number of times it was asked for again.
#[derive(Default)]
struct Names(FxHashMap<String, usize>);

impl Names {
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let repeats = self.0.entry(wanted.into()).or_default();
            *repeats += 1;
            name = format!("{wanted}.{repeats}");
        }
        self.0.insert(name.clone(), 0);
        quoted(&name)
    }
}

#[derive(Default)]
struct Listing {
    text: String,
    names: Names,
    /// The labels of the section being listed, by address.
    labels: BTreeMap<u64, Vec<String>>,
    /// Its relocated words, each with the operand that stands for the relocation.
    fields: BTreeMap<u64, (RelocationKind, String)>,
    needs: Needs,
}

/// The instruction that assembles to exactly `word`.
fn exact(word: u32) -> Option<Instruction> {
    Instruction::decode(word).filter(|instruction| instruction.encode() == Ok(word))
}

fn branch_target(instruction: Instruction, address: u64) -> Option<u64> {
    match instruction.second.filter(|_| instruction.opcode.is(Properties::BRANCH))? {
        Operand::Immediate(offset) => address.checked_add_signed(offset.into()),
        Operand::Register(_) => None,
    }
}

impl Listing {
    fn declare(&mut self, symbol: &Symbol, name: &str) {
        let out = &mut self.text;
        _ = match symbol.binding {
            Binding::Local => Ok(()),
            Binding::Global => writeln!(out, "\t.globl {name}"),
            Binding::Weak => writeln!(out, "\t.weak {name}"),
        };
        _ = match symbol.kind {
            SymbolKind::Label => Ok(()),
            SymbolKind::Function => writeln!(out, "\t.type {name},@function"),
            SymbolKind::Data | SymbolKind::ThreadLocal => writeln!(out, "\t.type {name},@object"),
        };
        _ = match symbol.definition {
            Definition::Absolute(value) => writeln!(out, "\t.set {name}, {value:#x}"),
            Definition::InSection { size: size @ 1.., .. } => {
                writeln!(out, "\t.size {name}, {size}")
            }
            _ => Ok(()),
        };
    }

    fn label_branch_targets(&mut self, start: u64, bytes: &[u8]) {
        for (address, &word) in (start..).step_by(4).zip(bytes.as_chunks().0) {
            let target = exact(u32::from_le_bytes(word)).and_then(|it| branch_target(it, address));
            if let Some(target) =
                target.filter(|it| (start..start + bytes.len() as u64).contains(it))
                && !self.fields.contains_key(&address)
            {
                self.labels
                    .entry(target)
                    .or_insert_with(|| vec![self.names.unique(&format!(".L{target:x}"))]);
            }
        }
    }

    /// Lists `bytes`, which lie at `start`, and the zeros after them up to `end`.
    fn stretch(&mut self, start: u64, bytes: &[u8], end: u64, is_code: bool) {
        let mut address = start;
        while address < end {
            for label in self.labels.get(&address).into_iter().flatten() {
                _ = writeln!(self.text, "{label}:");
            }
            let rest = bytes.get((address - start) as usize..).unwrap_or_default();
            let after = address + 1..;
            let stops = [
                self.labels.range(after.clone()).next().map(|it| *it.0),
                self.fields.range(after).next().map(|it| *it.0),
            ];
            let room = stops.into_iter().flatten().fold(end, u64::min) - address;
            let word = rest.first_chunk().map(|&word| u32::from_le_bytes(word));
            let (line, size) = match (word, self.fields.get(&address)) {
                (Some(word), Some((kind, operand))) => (relocated(word, *kind, operand), 4),
                (Some(word), None) if is_code && address.is_multiple_of(4) && room >= 4 => {
                    (self.instruction(word, address), 4)
                }
                _ if rest.is_empty() => (format!(".zero {room}"), room),
                _ => data(
                    &rest[..rest
                        .len()
                        .min(if is_code { room.min(4 - address % 4) } else { room } as usize)],
                ),
            };
            _ = match word.filter(|_| is_code && size == 4) {
                Some(word) => writeln!(self.text, "\t{line:<39} # {address:08x}: {word:08x}"),
                None => writeln!(self.text, "\t{line:<39} # {address:08x}"),
            };
            // A label inside a relocated word cannot have a line of its own.
            for (inner, labels) in self.labels.range(address + 1..address + size) {
                for label in labels {
                    _ = writeln!(self.text, "\t.set {label}, .-{}", address + size - inner);
                }
            }
            address += size;
        }
        for label in self.labels.remove(&end).into_iter().flatten() {
            _ = writeln!(self.text, "{label}:");
        }
    }

    fn instruction(&self, word: u32, address: u64) -> String {
        let is_had =
            |it: &Instruction| it.opcode.unit().is_none_or(|it| self.needs.unit_set().contains(it));
        let Some(instruction) = exact(word).filter(is_had) else {
            return format!(".long {word:#010x}");
        };
        let label =
            branch_target(instruction, address).and_then(|it| self.labels.get(&it)?.first());
        label.map_or_else(
            || instruction.text(&self.needs),
            |it| instruction.display_with(it).to_string(),
        )
    }
}

fn relocated(word: u32, kind: RelocationKind, operand: &str) -> String {
    match Instruction::decode(word).filter(|_| kind != RelocationKind::Absolute32) {
        Some(instruction) => instruction.display_with(operand).to_string(),
        None => format!(".long {operand}"),
    }
}

/// A directive for the start of `bytes`, and the number of bytes that it covers.
fn data(bytes: &[u8]) -> (String, u64) {
    let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
    let letters =
        bytes.iter().take(64).take_while(|it| matches!(it, b' '..=b'~' | b'\n' | b'\t')).count();
    let (line, size) = match bytes.get(letters) {
        _ if zeros >= 8 => (format!(".zero {zeros}"), zeros),
        Some(0) if letters >= 4 => (format!(".asciz {}", string(&bytes[..letters])), letters + 1),
        _ if letters >= 8 => (format!(".ascii {}", string(&bytes[..letters])), letters),
        _ => {
            let row: Vec<_> = bytes.iter().take(8).map(u8::to_string).collect();
            (format!(".byte {}", row.join(", ")), row.len())
        }
    };
    (line, size as u64)
}
