//! An executable's source lines, as a DWARF line table.

use std::sync::Arc;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections,
};
use gimli::{DebugLineOffset, Dwarf, Encoding, EndianSlice, Format, LineEncoding, LittleEndian};
use rustc_hash::FxHashMap;

use super::Error;
use crate::{SourceLine, SourceLines};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 4 };
const LONGEST_PATH: usize = 4096;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The lines in the debug sections that `section` finds by name. A program runs without them, so
/// damage only ends the table early.
pub(super) fn read<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> SourceLines {
    let bytes = |name| Bytes::new(section(name).unwrap_or_default(), LittleEndian);
    let Ok(dwarf) = Dwarf::load(|id| Ok::<_, std::convert::Infallible>(bytes(id.name())));
    let (mut lines, mut offset) = (SourceLines::new(), 0);
    while let Ok(next) = read_unit(&dwarf, offset, &mut lines) {
        offset = next;
    }
    lines
}

/// Adds the rows of the table at `offset`, and gives the offset of the next.
fn read_unit(
    dwarf: &Dwarf<Bytes<'_>>,
    offset: usize,
    lines: &mut SourceLines,
) -> gimli::Result<usize> {
    let program =
        dwarf.debug_line.program(DebugLineOffset(offset), ENCODING.address_size, None, None)?;
    let length = program.header().unit_length()
        + usize::from(program.header().format().initial_length_size());
    let (mut rows, mut files) = (program.rows(), FxHashMap::default());
    let text = |value| {
        let bytes = dwarf.attr_line_string(value).ok().filter(|it| it.len() <= LONGEST_PATH)?;
        Some(bytes.to_string_lossy())
    };
    // A linker leaves the rows of code that it has dropped at address 0.
    let mut sequence_start = None;
    while let Some((header, row)) = rows.next_row()? {
        let (address, is_dropped) =
            (row.address() as u32, *sequence_start.get_or_insert(row.address()) == 0);
        if row.end_sequence() {
            sequence_start = None;
            lines.entry(address).or_insert(None);
        } else if !is_dropped {
            let file = files.entry(row.file_index()).or_insert_with(|| {
                let entry = row.file(header)?;
                let folder = entry.directory(header).filter(|_| entry.directory_index() != 0);
                let name = text(entry.path_name())?;
                Some(match folder.and_then(text).filter(|_| !name.starts_with('/')) {
                    Some(folder) => format!("{folder}/{name}").into(),
                    None => Arc::<str>::from(name),
                })
            });
            let line = file.clone().zip(row.line());
            lines.insert(
                address,
                line.map(|(file, line)| SourceLine { file, line: line.get() as u32 }),
            );
        }
    }
    Ok(offset + length)
}

/// The names and contents of the sections that hold `lines`.
pub(super) fn write(lines: &SourceLines) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
    let is_nameable = |line: &&SourceLine| !line.file.is_empty() && !line.file.contains('\0');
    let rows = || lines.iter().map(|(&address, line)| (address, line.as_ref().filter(is_nameable)));
    let Some((start, first)) = rows().find_map(|(address, line)| Some((address, line?))) else {
        return Ok(Vec::new());
    };
    let string = |text: &str| LineString::String(text.into());
    let mut program = LineProgram::new(
        ENCODING,
        LineEncoding::default(),
        string("."),
        None,
        string(&first.file),
        None,
    );
    program.begin_sequence(Some(Address::Constant(start.into())));
    let mut size = 0;
    for (address, line) in rows().skip_while(|row| row.0 < start) {
        size = u64::from(address - start);
        if let Some(line) = line {
            program.row().file =
                program.add_file(string(&line.file), program.default_directory(), None);
        }
        (program.row().address_offset, program.row().line) =
            (size, line.map_or(0, |it| it.line.into()));
        program.generate_row();
    }
    program.end_sequence(size);

    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = program;
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(first.file.as_bytes().into()));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start.into())));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
    let (mut sections, mut written) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    dwarf
        .write(&mut sections)
        .map_err(|error| Error::Unsupported(format!("a line table with {error}")))?;
    let Ok(()) = sections.for_each_mut(|id, bytes| {
        written.push((id.name(), bytes.take()));
        Ok::<_, std::convert::Infallible>(())
    });
    written.retain(|(_, bytes)| !bytes.is_empty());
    Ok(written)
}
