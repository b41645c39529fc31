//! From the bytes of a file to objects and images.

use goblin::archive::{self, Archive};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::*;
use goblin::elf::sym::*;
use goblin::elf::{Elf, Sym, header};

use super::{Error, File};
use crate::object::*;
use crate::{Image, ImageSymbol, Segment};

/// Whether `bytes` start as an ELF file or an archive does.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(header::ELFMAG) || bytes.starts_with(archive::MAGIC)
}

/// Reads an ELF object, a Nyuzi executable or an archive of objects.
pub fn read(bytes: &[u8]) -> Result<File, Error> {
    match members(bytes)? {
        Some(all) => all.into_iter().map(read_member).collect::<Result<_, _>>().map(File::Archive),
        None => read_elf(bytes),
    }
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

/// The name and the contents of a file in an archive.
type Member<'a> = (String, &'a [u8]);

/// The members of an archive; `None` for any other file.
pub fn members(bytes: &[u8]) -> Result<Option<Vec<Member<'_>>>, Error> {
    if !bytes.starts_with(archive::MAGIC) {
        return Ok(None);
    }
    let archive = Archive::parse(bytes).map_err(damaged)?;
    let members = (0..archive.len()).filter_map(|index| archive.get_at(index)).map(|member| {
        let name = member.extended_name().to_owned();
        match slice(bytes, member.offset, member.size() as u64, "it") {
            Ok(contents) => Ok((name, contents)),
            Err(error) => Err(Error::Member(name, error.into())),
        }
    });
    members.collect::<Result<_, _>>().map(Some)
}

fn read_member((name, bytes): Member) -> Result<(String, Object), Error> {
    match read_elf(bytes) {
        Ok(File::Object(object)) => Ok((name, object)),
        Ok(_) => Err(Error::Member(name, Error::Unsupported("an executable".into()).into())),
        Err(error) => Err(Error::Member(name, error.into())),
    }
}

fn read_elf(bytes: &[u8]) -> Result<File, Error> {
    if !bytes.starts_with(header::ELFMAG) {
        return Err(damaged("it does not start as an ELF file does"));
    }
    let header = Elf::parse_header(bytes).map_err(damaged)?;
    let machine = [Machine::Nyuzi, Machine::X86_64]
        .into_iter()
        .find(|machine| machine.elf_number() == header.e_machine)
        .ok_or_else(|| Error::Unsupported(format!("ELF machine {}", header.e_machine)))?;
    if header.e_type != header::ET_REL
        && (header.e_type, machine) != (header::ET_EXEC, Machine::Nyuzi)
    {
        let what = "an ELF file that is neither an object nor a Nyuzi executable";
        return Err(Error::Unsupported(what.into()));
    }
    let elf = Elf::parse(bytes).map_err(damaged)?;
    if !elf.little_endian || elf.is_64 != (machine == Machine::X86_64) {
        return Err(damaged("its byte order or word size is not that of its machine"));
    }
    if header.e_type == header::ET_REL {
        read_object(&elf, bytes, machine).map(File::Object)
    } else {
        read_executable(&elf, bytes).map(File::Executable)
    }
}

fn slice<'a>(bytes: &'a [u8], offset: u64, size: u64, what: &str) -> Result<&'a [u8], Error> {
    let range = || bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?);
    range().ok_or_else(|| damaged(format_args!("{what} reaches past the end of the file")))
}

/// Refuses parts that add up to more than the file: they overlap, and could fill all memory.
fn check_total(sizes: impl Iterator<Item = u64>, bytes: &[u8]) -> Result<(), Error> {
    if sizes.fold(0, u64::saturating_add) > bytes.len() as u64 {
        return Err(damaged("its parts add up to more than the whole file"));
    }
    Ok(())
}

fn symbol_kind(symbol: &Sym) -> SymbolKind {
    match symbol.st_type() {
        STT_FUNC => SymbolKind::Function,
        STT_OBJECT | STT_COMMON => SymbolKind::Data,
        STT_TLS => SymbolKind::ThreadLocal,
        _ => SymbolKind::Label,
    }
}

fn read_executable(elf: &Elf, bytes: &[u8]) -> Result<Image, Error> {
    let loaded = elf.program_headers.iter().filter(|it| it.p_type == PT_LOAD && it.p_memsz > 0);
    check_total(loaded.clone().map(|header| header.p_filesz), bytes)?;
    let mut segments = Vec::new();
    for header in loaded {
        if header.p_filesz > header.p_memsz || header.p_vaddr + header.p_memsz > 1 << 32 {
            return Err(damaged(format_args!("bad size of the segment at {:#x}", header.p_vaddr)));
        }
        segments.push(Segment {
            address: header.p_vaddr as u32,
            bytes: slice(bytes, header.p_offset, header.p_filesz, "a segment")?.to_vec(),
            zeroed_size: (header.p_memsz - header.p_filesz) as u32,
            executable: header.is_executable(),
            writable: header.is_write(),
        });
    }
    segments.sort_by_key(|segment| segment.address);
    if segments.is_empty() {
        return Err(damaged("it has no segment to load"));
    }
    if segments.windows(2).any(|pair| pair[0].end() > pair[1].address.into()) {
        return Err(damaged("its segments overlap"));
    }
    let is_address = |symbol: &Sym| {
        ![SHN_UNDEF, SHN_ABS].contains(&(symbol.st_shndx as u32)) && symbol.st_type() <= STT_FUNC
    };
    let named = |symbol: Sym| {
        Some(ImageSymbol {
            name: elf.strtab.get_at(symbol.st_name).filter(|name| !name.is_empty())?.into(),
            address: symbol.st_value as u32,
            size: symbol.st_size as u32,
            kind: symbol_kind(&symbol),
        })
    };
    let mut symbols: Vec<_> = elf.syms.iter().filter(is_address).filter_map(named).collect();
    symbols.sort_by_key(|symbol| symbol.address);
    let lines = super::lines::read(|name| {
        let is_it = |it: &&SectionHeader| elf.shdr_strtab.get_at(it.sh_name) == Some(name);
        let header = elf.section_headers.iter().find(is_it)?;
        slice(bytes, header.sh_offset, header.sh_size, name).ok()
    });
    Ok(Image { entry: elf.entry as u32, segments, symbols, lines })
}

fn read_object(elf: &Elf, bytes: &[u8], machine: Machine) -> Result<Object, Error> {
    let stored =
        elf.section_headers.iter().filter(|it| ![SHT_NULL, SHT_NOBITS].contains(&it.sh_type));
    check_total(stored.map(|header| header.sh_size), bytes)?;
    let mut object = Object::new(machine);
    let mut sections = Vec::new();
    for header in &elf.section_headers {
        let section = header.is_alloc().then(|| read_section(elf, bytes, header)).transpose()?;
        sections.push(section.map(|section| object.add_section(section)));
    }
    let symbols = read_symbols(elf, bytes, &sections, &mut object)?;
    for (index, entries) in &elf.shdr_relocs {
        let target = sections.get(elf.section_headers[*index].sh_info as usize);
        let Some(target) = target.ok_or_else(|| damaged("relocations for no section"))? else {
            continue;
        };
        let section = &mut object.sections[target.0];
        for entry in entries.iter().filter(|entry| entry.r_type != 0) {
            let unsupported = || Error::Unsupported(describe_relocation(entry.r_type, machine));
            let mut numbers = machine.relocation_numbers().iter();
            let kind = numbers.find(|it| it.1 == entry.r_type).ok_or_else(unsupported)?.0;
            let symbol = symbols.get(entry.r_sym).copied().flatten();
            let end = entry.r_offset.saturating_add(kind.width() as u64);
            let (Some(symbol), Some(addend), true) =
                (symbol, entry.r_addend, end <= section.bytes.len() as u64)
            else {
                return Err(damaged(format_args!("bad relocation in `{}`", section.name)));
            };
            section.relocations.push(Relocation { offset: entry.r_offset, kind, symbol, addend });
        }
    }
    Ok(object)
}

fn describe_relocation(number: u32, machine: Machine) -> String {
    use goblin::elf::reloc::*;
    let name = r_to_str(number, machine.elf_number());
    match (machine, number) {
        (Machine::X86_64, R_X86_64_TLSLD..=R_X86_64_TPOFF32) => format!(
            "thread-local storage by the relocation {name} (`-fPIC` avoids it for external variables, or link with gcc)"
        ),
        (Machine::X86_64, _) => format!("relocation type {number} ({name})"),
        _ => format!("relocation type {number}"),
    }
}

fn alignment(value: u64, name: &str) -> Result<u64, Error> {
    Some(value.max(1))
        .filter(|value| value.is_power_of_two())
        .ok_or_else(|| damaged(format_args!("the alignment of `{name}` is not a power of two")))
}

fn read_section(elf: &Elf, bytes: &[u8], header: &SectionHeader) -> Result<Section, Error> {
    let name = elf.shdr_strtab.get_at(header.sh_name).ok_or_else(|| damaged("bad section name"))?;
    let alignment = alignment(header.sh_addralign, name)?;
    let is_thread_local = header.sh_flags & u64::from(SHF_TLS) != 0;
    let storage = if is_thread_local { Storage::ThreadLocal } else { Storage::Shared };
    let kind = match header.sh_type {
        _ if is_thread_local && !elf.is_64 => {
            return Err(Error::Unsupported(format!("thread-local storage (`{name}`)")));
        }
        SHT_NOBITS => {
            return Ok(Section { storage, ..Section::zeroed(name, alignment, header.sh_size) });
        }
        SHT_INIT_ARRAY => SectionKind::InitArray,
        _ if header.is_executable() => SectionKind::Text,
        _ if header.is_writable() => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    };
    let contents = slice(bytes, header.sh_offset, header.sh_size, "a section")?;
    Ok(Section { storage, ..Section::new(name, kind, alignment, contents.to_vec()) })
}

/// Adds the symbols to `object`, and returns what became of each entry of the symbol table.
fn read_symbols(
    elf: &Elf,
    bytes: &[u8],
    sections: &[Option<SectionId>],
    object: &mut Object,
) -> Result<Vec<Option<SymbolId>>, Error> {
    let wide_indices = match elf.section_headers.iter().find(|it| it.sh_type == SHT_SYMTAB_SHNDX) {
        Some(table) => slice(bytes, table.sh_offset, table.sh_size, "a section")?.as_chunks().0,
        None => &[],
    };
    let read = |(index, symbol): (usize, Sym)| {
        if index == 0 || symbol.st_type() == STT_FILE {
            return Ok(None);
        }
        let name = elf.strtab.get_at(symbol.st_name).ok_or_else(|| damaged("bad symbol name"))?;
        if symbol.st_type() == STT_GNU_IFUNC {
            return Err(Error::Unsupported(format!("the `ifunc` symbol `{name}`")));
        }
        let visibility = match symbol.st_visibility() {
            STV_DEFAULT => Visibility::Default,
            STV_PROTECTED => Visibility::Protected,
            _ => Visibility::Hidden,
        };
        let mut binding = match symbol.st_bind() {
            STB_LOCAL => Binding::Local,
            STB_GLOBAL => Binding::Global,
            _ => Binding::Weak,
        };
        let (offset, size) = (symbol.st_value, symbol.st_size);
        let definition = match symbol.st_shndx as u32 {
            SHN_UNDEF => Definition::Undefined,
            SHN_ABS => Definition::Absolute(offset),
            SHN_COMMON => {
                binding = Binding::Weak;
                let section = Section::zeroed(Section::COMMON, alignment(offset, name)?, size);
                Definition::InSection { section: object.add_section(section), offset: 0, size }
            }
            narrow => {
                let wide = wide_indices.get(index).filter(|_| narrow == SHN_XINDEX);
                match sections.get(wide.map_or(narrow, |&it| u32::from_le_bytes(it)) as usize) {
                    Some(&Some(section)) => Definition::InSection { section, offset, size },
                    Some(None) => return Ok(None),
                    None => return Err(damaged(format_args!("`{name}` is in no section"))),
                }
            }
        };
        let name = if symbol.st_type() == STT_SECTION { "" } else { name }.into();
        Ok(Some(object.add_symbol(Symbol {
            name,
            binding,
            visibility,
            kind: symbol_kind(&symbol),
            definition,
        })))
    };
    elf.syms.iter().enumerate().map(read).collect()
}
