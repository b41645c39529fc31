//! Fills in the relocations, and gathers the placed pieces into an image.

use super::Error;
use super::layout::Layout;
use super::resolve::{Program, Target};
use crate::elf::PAGE_SIZE;
use crate::nyuzi::{Instruction, Opcode};
use crate::object::{Definition, RelocationKind, SectionKind, SymbolKind};
use crate::{BootError, Image, ImageSymbol, Segment};

pub(super) fn image(program: &Program, layout: &Layout) -> Result<Image, Error> {
    let entry = layout.address(program.global(program.entry));
    let entry = entry.ok_or_else(|| Error::NoEntry(program.entry.into()))? as u32;
    let mut placed: Vec<_> = (0..program.pieces.len())
        .filter(|&piece| program.pieces[piece].section.size() > 0)
        .filter_map(|piece| Some((layout.addresses[piece]?, piece)))
        .collect();
    placed.sort_unstable();
    let (mut segments, mut lines) = (Vec::<Segment>::new(), crate::SourceLines::new());
    for (address, piece) in placed {
        let section = &program.pieces[piece].section;
        let bytes = if layout.boot == Some(piece) {
            let branch =
                Instruction::with_immediate(Opcode::B, entry.wrapping_sub(address as u32) as i32);
            let too_far = |_| Error::Layout(BootError::OutOfReach(entry).to_string());
            branch.encode().map_err(too_far)?.to_le_bytes().into()
        } else {
            relocated(program, layout, piece, address)?
        };
        let fits = u32::try_from(section.size()).is_ok();
        if !fits || segments.last().is_some_and(|last| last.end() > address) {
            let (name, input) = (&section.name, program.input_name(piece));
            return Err(Error::Layout(format!("`{name}` of {input} overlaps another section")));
        }
        if !section.lines.is_empty() {
            let marks = section.lines.iter().cloned();
            lines.extend(marks.map(|(offset, line)| (address as u32 + offset, Some(line))));
            lines.insert((address + section.size()) as u32, None);
        }
        let segment = Segment {
            address: address as u32,
            bytes,
            zeroed_size: section.zeroed_size as u32,
            executable: section.kind == SectionKind::Text,
            writable: matches!(section.kind, SectionKind::Data | SectionKind::Zeroed),
        };
        match segments.last_mut().filter(|last| last.can_absorb(&segment)) {
            Some(last) => last.absorb(segment),
            None => segments.push(segment),
        }
    }
    if segments.is_empty() {
        return Err(Error::Layout("it is empty".into()));
    }
    Ok(Image { entry, segments, symbols: symbols(program, layout), lines })
}

impl Segment {
    /// Pieces that share a page must share a segment, unless that would store many zeros.
    fn can_absorb(&self, next: &Self) -> bool {
        let (page, start) = (u64::from(PAGE_SIZE), u64::from(next.address));
        let alike = (self.executable, self.writable) == (next.executable, next.writable);
        let near =
            start < self.end().next_multiple_of(page) || (alike && start - self.end() < page);
        let size = next.end() - u64::from(self.address);
        near && size < 1 << 32 && (next.bytes.is_empty() || self.zeroed_size <= 16 * PAGE_SIZE)
    }

    fn absorb(&mut self, next: Self) {
        let size = next.end() - u64::from(self.address);
        if !next.bytes.is_empty() {
            self.bytes.resize((next.address - self.address) as usize, 0);
            self.bytes.extend(next.bytes);
        }
        self.zeroed_size = (size - self.bytes.len() as u64) as u32;
        self.executable |= next.executable;
        self.writable |= next.writable;
    }
}

fn relocated(
    program: &Program,
    layout: &Layout,
    piece: usize,
    address: u64,
) -> Result<Vec<u8>, Error> {
    let section = &program.pieces[piece].section;
    let mut bytes = section.bytes.clone();
    let (table, slots) = &layout.table;
    if piece == *table {
        for (&target, &offset) in slots {
            // The relocation that asked for the slot reports a target without an address.
            let value = layout.address(target).unwrap_or(0) as u32;
            bytes[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
    }
    for (relocation, symbol, target) in program.references(piece) {
        let place =
            || format!("{}: {}+{:#x}", program.input_name(piece), section.name, relocation.offset);
        let name = || match target.piece().filter(|_| symbol.name.is_empty()) {
            Some(piece) => program.pieces[piece].section.name.clone(),
            None => symbol.name.clone(),
        };
        let discarded =
            || Error::Layout(format!("{} needs `{}`, which is discarded", place(), name()));
        let value = layout.address(target).ok_or_else(discarded)?;
        let value = match relocation.kind {
            RelocationKind::NyuziGot => slots[&target],
            // A call to a missing weak function never runs, and address 0 may be out of its reach.
            RelocationKind::NyuziBranch20 | RelocationKind::NyuziBranch25
                if target == Target::Missing =>
            {
                address.wrapping_add(relocation.offset)
            }
            _ => value,
        };
        let failed = |cause| Error::Relocation { place: place(), symbol: name(), cause };
        relocation.apply(&mut bytes, address, value).map_err(failed)?;
    }
    Ok(bytes)
}

fn symbols(program: &Program, layout: &Layout) -> Vec<ImageSymbol> {
    let assigned = layout
        .assigned
        .iter()
        .filter(|(name, _)| matches!(program.global(name), Target::Assigned(_)));
    let mut symbols: Vec<_> = assigned
        .map(|(&name, &address)| ImageSymbol {
            name: name.into(),
            address: address as u32,
            size: 0,
            kind: SymbolKind::Label,
        })
        .collect();
    symbols.sort_by(|left, right| left.name.cmp(&right.name));
    for (input, symbol) in program.named_symbols() {
        let target = program.own_target(input, symbol);
        if let Definition::InSection { size, .. } = symbol.definition
            && target == program.target(input, symbol)
            && let Some(address) = layout.address(target)
        {
            let (name, kind) = (symbol.name.clone(), symbol.kind);
            symbols.push(ImageSymbol { name, address: address as u32, size: size as u32, kind });
        }
    }
    symbols.sort_by_key(|symbol| symbol.address);
    symbols
}
