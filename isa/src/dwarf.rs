//! What unwinders, debuggers and profilers need to know of an x86-64 object's functions.

use std::fmt;

use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, RelocateWriter,
    RelocationTarget, Sections,
};
use gimli::{DwEhPe, Encoding, Format, LineEncoding, LittleEndian, Register, X86_64};
use rustc_hash::FxHashMap;

use crate::SourceLine;
use crate::object::*;
use crate::x86::Gpr;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// A 32-bit distance from the field itself.
const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
/// The same, to a word that holds the address.
const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

/// A change in how to find the caller's frame. It prints as the GNU assembler's directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The stack pointer before the call is this register plus so many bytes.
    Top(Gpr, u32),
    /// The caller's value of this register lies so many bytes below that.
    Saved(Gpr, u32),
    /// The caller's value is in this register again.
    Kept(Gpr),
    /// An epilogue begins.
    Remember,
    /// It has ended, and the rules from before it hold again.
    Restore,
}

fn number(register: Gpr) -> Register {
    let number = register.number();
    Register([0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(number)).map_or(number.into(), |&it| it))
}

impl fmt::Display for FrameRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            FrameRule::Top(base, bytes) => write!(f, ".cfi_def_cfa {base}, {bytes}"),
            FrameRule::Saved(register, depth) => write!(f, ".cfi_offset {register}, -{depth}"),
            FrameRule::Kept(register) => write!(f, ".cfi_restore {register}"),
            FrameRule::Remember => f.write_str(".cfi_remember_state"),
            FrameRule::Restore => f.write_str(".cfi_restore_state"),
        }
    }
}

/// One function of an object.
#[derive(Clone, Debug)]
pub struct Subprogram<'a> {
    /// Its name.
    pub name: &'a str,
    /// A local symbol at its start.
    pub start: SymbolId,
    /// The bytes of its code.
    pub size: u32,
    /// The rules that hold from each of these offsets on.
    pub frame: &'a [(u32, FrameRule)],
    /// If it has landing pads: the word that holds its personality's address, and its table.
    pub handlers: Option<[SymbolId; 2]>,
    /// The source line from each of these offsets on.
    pub lines: Vec<(u32, SourceLine)>,
}

#[derive(Clone)]
struct Relocatable(EndianVec<LittleEndian>, Vec<gimli::write::Relocation>);

impl RelocateWriter for Relocatable {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.0
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.0
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.1.push(relocation);
    }
}

fn address(symbol: SymbolId) -> Address {
    Address::Symbol { symbol: symbol.0, addend: 0 }
}

/// Adds `.eh_frame` for `functions`, and a line table for those that have lines.
pub fn describe(object: &mut Object, functions: &[Subprogram<'_>]) {
    let mut sections = Sections::new(Relocatable(EndianVec::new(LittleEndian), Vec::new()));
    let frames = frame_table(functions).write_eh_frame(&mut sections.eh_frame);
    let lines = line_table(functions).map_or(Ok(()), |mut it| it.write(&mut sections));
    frames.and(lines).expect("a function's offsets fit 32 bits");
    let (mut starts, mut written) = (FxHashMap::default(), Vec::new());
    let Ok(()) = sections.for_each_mut(|id, Relocatable(bytes, relocations)| {
        if !bytes.slice().is_empty() {
            let mut section = Section::new(id.name(), SectionKind::ReadOnly, 8, bytes.take());
            if id != gimli::SectionId::EhFrame {
                (section.storage, section.alignment) = (Storage::Unloaded, 1);
            }
            let section = object.add_section(section);
            starts.insert(id, object.add_symbol(Symbol::start_of(section)));
            written.push((section, std::mem::take(relocations)));
        }
        Ok::<_, std::convert::Infallible>(())
    });
    for (section, relocations) in written {
        let convert = |it: gimli::write::Relocation| {
            let symbol = match it.target {
                RelocationTarget::Symbol(index) => SymbolId(index),
                RelocationTarget::Section(id) => starts[&id],
            };
            let kind = match (it.eh_pe, it.size) {
                (Some(_), _) => RelocationKind::X86Pc32,
                (None, 4) => RelocationKind::Absolute32,
                (None, _) => RelocationKind::X86Absolute64,
            };
            Relocation { offset: it.offset as u64, kind, symbol, addend: it.addend }
        };
        object.sections[section.0].relocations = relocations.into_iter().map(convert).collect();
    }
}

fn frame_table(functions: &[Subprogram<'_>]) -> FrameTable {
    let mut table = FrameTable::default();
    for function in functions {
        let encoding = Encoding { version: 1, ..ENCODING };
        let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
        common.fde_address_encoding = RELATIVE;
        common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
        common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
        let mut own = FrameDescriptionEntry::new(address(function.start), function.size);
        if let Some([personality, handlers]) = function.handlers.map(|it| it.map(address)) {
            (common.personality, common.lsda_encoding) =
                (Some((INDIRECT, personality)), Some(RELATIVE));
            own.lsda = Some(handlers);
        }
        for &(offset, rule) in function.frame {
            let instruction = match rule {
                FrameRule::Top(base, bytes) => {
                    CallFrameInstruction::Cfa(number(base), bytes as i32)
                }
                FrameRule::Saved(it, depth) => {
                    CallFrameInstruction::Offset(number(it), -(depth as i32))
                }
                FrameRule::Kept(it) => CallFrameInstruction::Restore(number(it)),
                FrameRule::Remember => CallFrameInstruction::RememberState,
                FrameRule::Restore => CallFrameInstruction::RestoreState,
            };
            own.add_instruction(offset, instruction);
        }
        let common = table.add_cie(common);
        table.add_fde(common, own);
    }
    table
}

fn line_table(functions: &[Subprogram<'_>]) -> Option<DwarfUnit> {
    let first = &functions.iter().find_map(|it| it.lines.first())?.1.file;
    let text = |text: &str| AttributeValue::String(text.replace('\0', "").into());
    let path = |text: &str| {
        LineString::String(if text.is_empty() {
            "?".into()
        } else {
            text.replace('\0', "?").into()
        })
    };
    let mut program =
        LineProgram::new(ENCODING, LineEncoding::default(), path("."), None, path(first), None);
    let (mut dwarf, mut ranges, mut files) =
        (DwarfUnit::new(ENCODING), Vec::new(), FxHashMap::default());
    let root = dwarf.unit.root();
    for function in functions.iter().filter(|it| !it.lines.is_empty()) {
        let (begin, length) = (address(function.start), function.size.into());
        program.begin_sequence(Some(begin));
        for (offset, SourceLine { file, line }) in &function.lines {
            let file = *files
                .entry(file)
                .or_insert_with(|| program.add_file(path(file), program.default_directory(), None));
            let row = program.row();
            (row.file, row.address_offset, row.line) = (file, (*offset).into(), (*line).into());
            program.generate_row();
        }
        program.end_sequence(length);
        ranges.push(Range::StartLength { begin, length });
        let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        entry.set(gimli::DW_AT_name, text(function.name));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(length));
    }
    dwarf.unit.line_program = program;
    let ranges = dwarf.unit.ranges.add(RangeList(ranges));
    let root = dwarf.unit.get_mut(root);
    root.set(gimli::DW_AT_name, text(first));
    root.set(gimli::DW_AT_comp_dir, text("."));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    Some(dwarf)
}
