//! From objects and images to the bytes of a file.
//!
//! Both are first turned into one [`Contents`], which mirrors the tables of an ELF file.

use std::borrow::Cow;
use std::collections::BTreeMap;

use object::Endianness;
use object::elf::*;
use object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, PAGE_SIZE};
use crate::object::*;
use crate::{Image, Segment};

/// The bytes of a relocatable ELF object. One for x86-64 can be part of a position-independent
/// executable, unless it has 32-bit absolute relocations.
pub fn write_object(object: &Object) -> Result<Vec<u8>, Error> {
    let mut contents = Contents::new(object.machine, None);
    let references = contents.add_symbols(object);
    for section in &object.sections {
        let mut part = Part::new(&section.name, section.kind, section.alignment, &section.bytes);
        (part.size, part.group) = (section.size(), section.group.as_deref());
        match section.storage {
            Storage::Shared => {}
            Storage::ThreadLocal => part.flags |= SHF_TLS,
            Storage::Unloaded => part.flags = 0,
        }
        if section.name.starts_with(".fini_array") {
            part.section_type = SHT_FINI_ARRAY;
        }
        if is_common(object, section) {
            (part.name, part.size) = (".bss".into(), 0);
        }
        // The dynamic loader must write these pointers before it makes them constant.
        if object.machine == Machine::X86_64
            && (section.kind, section.storage) == (SectionKind::ReadOnly, Storage::Shared)
            && section.relocations.iter().any(|it| it.kind == RelocationKind::X86Absolute64)
        {
            let suffix = section.name.strip_prefix(".rodata").unwrap_or_default();
            part.name = format!(".data.rel.ro{suffix}").into();
            part.flags |= SHF_WRITE;
        }
        for &Relocation { offset, kind, symbol, addend } in &section.relocations {
            let number = object.machine.relocation_numbers().iter().find(|it| it.0 == kind);
            let unsupported = || Error::Unsupported(format!("{kind:?} on {:?}", object.machine));
            let (r_sym, distance) = references[symbol.0];
            let (r_type, r_addend) =
                (number.ok_or_else(unsupported)?.1, addend.wrapping_add(distance));
            part.relocations.push(Rel { r_offset: offset, r_sym, r_type, r_addend });
        }
        contents.parts.push(part);
    }
    if object.machine == Machine::X86_64 {
        // Without this note, GNU ld makes the stack executable.
        let note = Part::new(".note.GNU-stack", SectionKind::ReadOnly, 1, &[]);
        contents.parts.push(Part { flags: 0, ..note });
    }
    contents.write()
}

/// The bytes of a Nyuzi ELF executable.
pub fn write_executable(image: &Image) -> Result<Vec<u8>, Error> {
    let debugging = super::lines::write(&image.lines)?;
    let mut contents = Contents::new(Machine::Nyuzi, Some(image.entry));
    for segment in &image.segments {
        let (name, kind) = match (segment.executable, segment.writable) {
            (true, _) => (".text", SectionKind::Text),
            (false, true) => (".data", SectionKind::Data),
            (false, false) => (".rodata", SectionKind::ReadOnly),
        };
        let stored = Part::new(name, kind, 1, &segment.bytes);
        let address = segment.address.into();
        contents.parts.push(Part { address, segment: Some(segment), ..stored });
        if segment.zeroed_size > 0 {
            let (address, size) =
                (address + segment.bytes.len() as u64, segment.zeroed_size.into());
            let zeroed = Part::new(".bss", SectionKind::Zeroed, 1, &[]);
            contents.parts.push(Part { address, size, ..zeroed });
        }
    }
    for symbol in &image.symbols {
        let value = symbol.address.into();
        let part = contents.parts.partition_point(|part| part.address <= value).saturating_sub(1);
        contents.symbols.push(Entry {
            name: &symbol.name,
            binding: STB_GLOBAL,
            visibility: STV_DEFAULT,
            kind: symbol_type(symbol.kind),
            part: (part < contents.parts.len()).then_some(part),
            special_section: SHN_ABS,
            value,
            size: symbol.size.into(),
        });
    }
    for (name, bytes) in &debugging {
        contents.parts.push(Part { flags: 0, ..Part::new(name, SectionKind::ReadOnly, 1, bytes) });
    }
    contents.write()
}

/// Whether the linker is to make room for the symbol in `section`. Nyuzi's takes the section itself.
fn is_common(object: &Object, section: &Section) -> bool {
    object.machine == Machine::X86_64 && section.name == Section::COMMON
}

fn symbol_type(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Function => STT_FUNC,
        SymbolKind::Data => STT_OBJECT,
        SymbolKind::Label => STT_NOTYPE,
        SymbolKind::ThreadLocal => STT_TLS,
    }
}

/// A section of the file, with its relocations and the segment that starts with it.
struct Part<'a> {
    name: Cow<'a, str>,
    section_type: u32,
    flags: u32,
    address: u64,
    alignment: u64,
    size: u64,
    bytes: &'a [u8],
    relocations: Vec<Rel>,
    segment: Option<&'a Segment>,
    group: Option<&'a str>,
}

impl<'a> Part<'a> {
    fn new(name: &'a str, kind: SectionKind, alignment: u64, bytes: &'a [u8]) -> Self {
        let (section_type, flags) = match kind {
            SectionKind::Text => (SHT_PROGBITS, SHF_EXECINSTR),
            SectionKind::ReadOnly => (SHT_PROGBITS, 0),
            SectionKind::InitArray => (SHT_INIT_ARRAY, SHF_WRITE),
            SectionKind::Data => (SHT_PROGBITS, SHF_WRITE),
            SectionKind::Zeroed => (SHT_NOBITS, SHF_WRITE),
        };
        Self {
            name: name.into(),
            section_type,
            flags: flags | SHF_ALLOC,
            address: 0,
            alignment,
            size: bytes.len() as u64,
            bytes,
            relocations: Vec::new(),
            segment: None,
            group: None,
        }
    }

    /// The first file offset from `least` on at which the bytes can lie.
    fn offset_from(&self, least: usize) -> usize {
        match self.segment {
            Some(segment) => {
                least + (segment.address.wrapping_sub(least as u32) % PAGE_SIZE) as usize
            }
            None => least.next_multiple_of(self.alignment.clamp(1, 64) as usize),
        }
    }
}

/// A row of the symbol table.
#[derive(Default)]
struct Entry<'a> {
    name: &'a str,
    binding: u8,
    visibility: u8,
    kind: u8,
    part: Option<usize>,
    /// Stands for the section when there is no `part`.
    special_section: u16,
    value: u64,
    size: u64,
}

struct Contents<'a> {
    machine: Machine,
    /// Present in an executable.
    entry: Option<u32>,
    parts: Vec<Part<'a>>,
    /// The local ones come first.
    symbols: Vec<Entry<'a>>,
}

impl<'a> Contents<'a> {
    fn new(machine: Machine, entry: Option<u32>) -> Self {
        Self { machine, entry, parts: Vec::new(), symbols: Vec::new() }
    }

    fn add_entry(&mut self, entry: Entry<'a>) -> u32 {
        self.symbols.push(entry);
        self.symbols.len() as u32
    }

    /// Fills the symbol table. Returns for each symbol the row and the distance that stand for it:
    /// a temporary symbol is an offset from its section, unless it needs a slot of its own.
    fn add_symbols(&mut self, object: &'a Object) -> Vec<(u32, i64)> {
        let mut has_slot = vec![false; object.symbols.len()];
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            has_slot[relocation.symbol.0] |= matches!(
                relocation.kind,
                RelocationKind::NyuziGot | RelocationKind::X86GotPcRel | RelocationKind::X86TlsGd
            );
        }
        // A group is known by a symbol's name, so one that no symbol shares gets its own.
        let mut names: FxHashSet<_> = object.symbols.iter().map(|it| &*it.name).collect();
        for (index, section) in object.sections.iter().enumerate() {
            if let Some(name) = section.group.as_deref().filter(|it| names.insert(it)) {
                self.add_entry(Entry { name, part: Some(index), ..Entry::default() });
            }
        }
        let mut section_rows = vec![None; object.sections.len()];
        let mut references = vec![(0, 0); object.symbols.len()];
        let mut symbols: Vec<_> = object.symbols.iter().enumerate().collect();
        symbols.sort_by_key(|(_, symbol)| symbol.binding != Binding::Local);
        for (index, symbol) in symbols {
            let binding = match symbol.binding {
                Binding::Local => STB_LOCAL,
                Binding::Global => STB_GLOBAL,
                Binding::Weak => STB_WEAK,
            };
            let kind = symbol_type(symbol.kind);
            let visibility = match symbol.visibility {
                Visibility::Default => STV_DEFAULT,
                Visibility::Hidden => STV_HIDDEN,
                Visibility::Protected => STV_PROTECTED,
            };
            let entry = Entry { name: &symbol.name, binding, visibility, kind, ..Entry::default() };
            let entry = match symbol.definition {
                Definition::Undefined => entry,
                Definition::Absolute(value) => Entry { special_section: SHN_ABS, value, ..entry },
                Definition::InSection { section, size, .. }
                    if is_common(object, &object.sections[section.0]) =>
                {
                    let value = object.sections[section.0].alignment;
                    Entry { binding: STB_GLOBAL, special_section: SHN_COMMON, value, size, ..entry }
                }
                Definition::InSection { section, offset, size } => {
                    let part = Some(section.0);
                    if symbol.is_temporary() && !has_slot[index] {
                        let whole = Entry { kind: STT_SECTION, part, ..Entry::default() };
                        let row =
                            section_rows[section.0].get_or_insert_with(|| self.add_entry(whole));
                        references[index] = (*row, offset as i64);
                        continue;
                    }
                    Entry { part, value: offset, size, ..entry }
                }
            };
            references[index] = (self.add_entry(entry), 0);
        }
        references
    }

    fn write(&self) -> Result<Vec<u8>, Error> {
        let Self { parts, symbols, .. } = self;
        let mut names = parts.iter().map(|it| &*it.name).chain(symbols.iter().map(|it| it.name));
        if let Some(name) = names.find(|name| name.contains('\0')) {
            return Err(Error::Unsupported(format!("the zero byte in the name {name:?}")));
        }
        let segment_count = parts.iter().filter(|part| part.segment.is_some()).count();
        if segment_count >= usize::from(PN_XNUM) {
            return Err(Error::Unsupported(format!("an executable of {segment_count} segments")));
        }
        let rela_names: Vec<_> = parts.iter().map(|part| format!(".rela{}", part.name)).collect();
        let mut bytes = Vec::new();
        let mut out = Writer::new(Endianness::Little, self.machine == Machine::X86_64, &mut bytes);

        // The writer wants every part of the file reserved first, then written in the same order.
        out.reserve_file_header();
        out.reserve_program_headers(segment_count as u32);
        // A group comes before its members: sections, and their relocations.
        let mut groups = BTreeMap::<&str, Vec<usize>>::new();
        for (index, part) in parts.iter().enumerate() {
            part.group.into_iter().for_each(|name| groups.entry(name).or_default().push(index));
        }
        let group_name = (!groups.is_empty()).then(|| out.add_section_name(b".group"));
        let mut group_places = Vec::new();
        for members in groups.values() {
            let count =
                members.iter().map(|&it| 1 + usize::from(!parts[it].relocations.is_empty())).sum();
            out.reserve_section_index();
            group_places.push((out.reserve_comdat(count), count));
        }
        let mut placed = Vec::new();
        for (part, rela_name) in parts.iter().zip(&rela_names) {
            let (index, offset) =
                (out.reserve_section_index(), part.offset_from(out.reserved_len()));
            out.reserve_until(offset + part.bytes.len());
            let rela = (!part.relocations.is_empty()).then(|| {
                out.reserve_section_index();
                let offset = out.reserve_relocations(part.relocations.len(), true);
                (out.add_section_name(rela_name.as_bytes()), offset)
            });
            let name = (!part.name.is_empty()).then(|| out.add_section_name(part.name.as_bytes()));
            placed.push((index, name, offset, rela));
        }
        out.reserve_null_symbol_index();
        let mut rows = Vec::new();
        for symbol in symbols {
            let section = symbol.part.map(|part| placed[part].0);
            out.reserve_symbol_index(section);
            rows.push(Sym {
                name: (!symbol.name.is_empty()).then(|| out.add_string(symbol.name.as_bytes())),
                section,
                st_info: symbol.binding << 4 | symbol.kind,
                st_other: symbol.visibility,
                st_shndx: symbol.special_section,
                st_value: symbol.value,
                st_size: symbol.size,
            });
        }
        let symbol_table = out.reserve_symtab_section_index();
        out.reserve_symtab();
        if out.symtab_shndx_needed() {
            out.reserve_symtab_shndx_section_index();
        }
        out.reserve_symtab_shndx();
        out.reserve_strtab_section_index();
        out.reserve_strtab();
        out.reserve_shstrtab_section_index();
        out.reserve_shstrtab();
        out.reserve_section_headers();

        out.write_file_header(&self.file_header())
            .map_err(|it| Error::Unsupported(it.to_string()))?;
        out.write_align_program_headers();
        for (part, &(_, _, offset, _)) in parts.iter().zip(&placed) {
            if let Some(segment) = part.segment {
                out.write_program_header(&program_header(segment, offset));
            }
        }
        for members in groups.values() {
            out.write_comdat_header();
            for (index, _, _, rela) in members.iter().map(|&it| placed[it]) {
                out.write_comdat_entry(index);
                rela.into_iter().for_each(|_| out.write_comdat_entry(SectionIndex(index.0 + 1)));
            }
        }
        for (part, &(_, _, offset, rela)) in parts.iter().zip(&placed) {
            out.pad_until(offset);
            out.write(part.bytes);
            if rela.is_some() {
                out.write_align_relocation();
                part.relocations.iter().for_each(|it| out.write_relocation(true, it));
            }
        }
        out.write_null_symbol();
        rows.iter().for_each(|row| out.write_symbol(row));
        out.write_symtab_shndx();
        out.write_strtab();
        out.write_shstrtab();

        out.write_null_section_header();
        let row_of: FxHashMap<_, _> = symbols.iter().map(|it| it.name).zip(1..).collect();
        for ((name, (offset, count)), section_name) in
            groups.keys().zip(group_places).zip(group_name.into_iter().cycle())
        {
            out.write_comdat_section_header(
                section_name,
                symbol_table,
                SymbolIndex(row_of[name]),
                offset,
                count,
            );
        }
        for (part, &(index, name, offset, rela)) in parts.iter().zip(&placed) {
            out.write_section_header(&SectionHeader {
                name,
                sh_type: part.section_type,
                sh_flags: (part.flags | part.group.map_or(0, |_| SHF_GROUP)).into(),
                sh_addr: part.address,
                sh_offset: offset as u64,
                sh_size: part.size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: part.alignment,
                sh_entsize: 0,
            });
            if let Some((name, offset)) = rela {
                let word = if self.machine == Machine::X86_64 { 8 } else { 4 };
                out.write_section_header(&SectionHeader {
                    name: Some(name),
                    sh_type: SHT_RELA,
                    sh_flags: (SHF_INFO_LINK | part.group.map_or(0, |_| SHF_GROUP)).into(),
                    sh_addr: 0,
                    sh_offset: offset as u64,
                    sh_size: 3 * word * part.relocations.len() as u64,
                    sh_link: symbol_table.0,
                    sh_info: index.0,
                    sh_addralign: word,
                    sh_entsize: 3 * word,
                });
            }
        }
        let locals = symbols.iter().filter(|symbol| symbol.binding == STB_LOCAL).count();
        out.write_symtab_section_header(1 + locals as u32);
        out.write_symtab_shndx_section_header();
        out.write_strtab_section_header();
        out.write_shstrtab_section_header();
        Ok(bytes)
    }

    fn file_header(&self) -> FileHeader {
        FileHeader {
            os_abi: ELFOSABI_NONE,
            abi_version: 0,
            e_type: if self.entry.is_some() { ET_EXEC } else { ET_REL },
            e_machine: self.machine.elf_number(),
            e_entry: self.entry.unwrap_or(0).into(),
            e_flags: 0,
        }
    }
}

fn program_header(segment: &Segment, offset: usize) -> ProgramHeader {
    let flag = |flag, present| if present { flag } else { 0 };
    ProgramHeader {
        p_type: PT_LOAD,
        p_flags: PF_R | flag(PF_W, segment.writable) | flag(PF_X, segment.executable),
        p_offset: offset as u64,
        p_vaddr: segment.address.into(),
        p_paddr: segment.address.into(),
        p_filesz: segment.bytes.len() as u64,
        p_memsz: segment.end() - u64::from(segment.address),
        p_align: PAGE_SIZE.into(),
    }
}
