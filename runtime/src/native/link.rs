//! Lays objects out in one span of memory and fills in their addresses.
//!
//! ```text
//! | text, stubs | address table, constants, constructors | data, zeroed data |
//!   executable    read-only                                writable
//! ```
//!
//! The host's libraries may be more than 2 GiB away, so a call to one goes through a stub, which
//! jumps through the symbol's slot in the address table.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use trilane_isa::object::{
    Binding, Definition, Machine, Object, RelocationKind, Section, SectionKind, Symbol,
};

use super::Error;

const PAGE_BYTES: u64 = 4096;
/// The size of a slot, and of a stub.
const ENTRY_BYTES: u64 = 8;
const LARGEST_SPAN: u64 = i32::MAX as u64;

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Location {
    Inside { object: usize, section: usize, offset: u64 },
    Outside(u64),
}

/// A layout that awaits its base address.
pub struct Plan<'a> {
    objects: &'a [Object],
    /// For each object, each symbol's location.
    locations: Vec<Vec<Location>>,
    /// The number of the slot and of the stub, for locations that need them.
    entries: FxHashMap<Location, u64>,
    /// For each object, each section's offset.
    offsets: Vec<Vec<u64>>,
    stubs: u64,
    table: u64,
    constructors: Vec<Range<u64>>,
    pub executable: Range<usize>,
    pub read_only: Range<usize>,
    pub bytes: usize,
    pub alignment: usize,
}

/// What is known of a program in memory.
#[derive(Debug)]
pub struct Linked {
    /// Global ones first.
    pub symbols: Vec<LinkedSymbol>,
    pub constructors: Vec<usize>,
    /// The addresses of its code.
    pub text: Range<usize>,
}

#[derive(Debug)]
pub struct LinkedSymbol {
    pub name: String,
    pub address: usize,
    pub bytes: usize,
}

impl<'a> Plan<'a> {
    /// Resolves names, asking `outside` for those that no object defines, and places sections.
    pub fn new(
        objects: &'a [Object],
        outside: impl Fn(&str) -> Option<usize>,
    ) -> Result<Plan<'a>, Error> {
        if objects.iter().any(|object| object.machine != Machine::X86_64) {
            return Err(Error::WrongMachine);
        }
        let locations = resolve(objects, outside)?;
        let mut entries = FxHashMap::default();
        for (object, locations) in objects.iter().zip(&locations) {
            for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
                let location = locations[relocation.symbol.0];
                if is_indirect(relocation.kind, location) {
                    let next = entries.len() as u64;
                    entries.entry(location).or_insert(next);
                }
            }
        }

        let mut layout = Layout::new(objects);
        let entry_bytes = entries.len() as u64 * ENTRY_BYTES;
        layout.place(SectionKind::Text)?;
        let stubs = layout.reserve(entry_bytes, ENTRY_BYTES)?;
        let table = layout.reserve(entry_bytes, PAGE_BYTES)?;
        layout.place(SectionKind::ReadOnly)?;
        let constructors = layout.place(SectionKind::InitArray)?;
        let writable = layout.reserve(1, PAGE_BYTES)?;
        layout.place(SectionKind::Data)?;
        layout.place(SectionKind::Zeroed)?;
        Ok(Plan {
            objects,
            locations,
            entries,
            offsets: layout.offsets,
            stubs,
            table,
            constructors,
            executable: 0..table as usize,
            read_only: table as usize..writable as usize,
            bytes: layout.end as usize,
            alignment: layout.alignment as usize,
        })
    }

    /// Fills in `memory`: zeroed, of this plan's size and alignment, and never to move.
    pub fn write(&self, memory: &mut [u8]) -> Result<Linked, Error> {
        let base = memory.as_ptr() as u64;
        let address = |location| match location {
            Location::Outside(address) => address,
            Location::Inside { object, section, offset } => {
                (base + self.offsets[object][section]).wrapping_add(offset)
            }
        };
        for (&location, entry) in &self.entries {
            let (stub, slot) = (self.stubs + entry * ENTRY_BYTES, self.table + entry * ENTRY_BYTES);
            // jmp qword ptr [rip + slot]; ud2
            let [a, b, c, d] = ((slot - stub - 6) as u32).to_le_bytes();
            memory[stub as usize..][..8].copy_from_slice(&[0xff, 0x25, a, b, c, d, 0x0f, 0x0b]);
            memory[slot as usize..][..8].copy_from_slice(&address(location).to_le_bytes());
        }
        let mut symbols = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            for (section, &offset) in object.sections.iter().zip(&self.offsets[index]) {
                let bytes = &mut memory[offset as usize..][..section.bytes.len()];
                bytes.copy_from_slice(&section.bytes);
                for relocation in &section.relocations {
                    let location = self.locations[index][relocation.symbol.0];
                    let entry = |start| base + start + self.entries[&location] * ENTRY_BYTES;
                    let target = match relocation.kind {
                        kind if !is_indirect(kind, location) => address(location),
                        RelocationKind::X86GotPcRel => entry(self.table),
                        _ => entry(self.stubs),
                    };
                    relocation.apply(bytes, base + offset, target).map_err(|cause| {
                        let symbol = object.symbols[relocation.symbol.0].name.clone();
                        Error::Relocation { symbol, section: section.name.clone(), cause }
                    })?;
                }
            }
            for (symbol, &location) in object.symbols.iter().zip(&self.locations[index]) {
                if let Definition::InSection { size, .. } = symbol.definition {
                    let (name, address) = (symbol.name.clone(), address(location) as usize);
                    let linked = LinkedSymbol { name, address, bytes: size as usize };
                    symbols.push((symbol.binding == Binding::Local, linked));
                }
            }
        }
        symbols.sort_by_key(|&(is_local, _)| is_local);
        let constructors = (self.constructors.iter())
            .flat_map(|range| memory[range.start as usize..range.end as usize].as_chunks().0)
            .map(|&pointer| u64::from_le_bytes(pointer) as usize)
            .collect();
        Ok(Linked {
            symbols: symbols.into_iter().map(|(_, symbol)| symbol).collect(),
            constructors,
            text: base as usize..base as usize + self.executable.end,
        })
    }
}

fn is_indirect(kind: RelocationKind, location: Location) -> bool {
    kind == RelocationKind::X86GotPcRel
        || kind == RelocationKind::X86Plt32 && matches!(location, Location::Outside(_))
}

fn own_location(object: usize, symbol: &Symbol) -> Option<Location> {
    match symbol.definition {
        Definition::Undefined => None,
        Definition::Absolute(address) => Some(Location::Outside(address)),
        Definition::InSection { section, offset, .. } => {
            Some(Location::Inside { object, section: section.0, offset })
        }
    }
}

fn resolve(
    objects: &[Object],
    outside: impl Fn(&str) -> Option<usize>,
) -> Result<Vec<Vec<Location>>, Error> {
    let mut globals = FxHashMap::default();
    for (index, object) in objects.iter().enumerate() {
        for symbol in object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local) {
            let Some(location) = own_location(index, symbol) else { continue };
            match globals.entry(symbol.name.as_str()) {
                Entry::Vacant(entry) => drop(entry.insert((symbol.binding, location))),
                Entry::Occupied(_) if symbol.binding == Binding::Weak => {}
                Entry::Occupied(entry) if entry.get().0 == Binding::Global => {
                    return Err(Error::DuplicateSymbol(symbol.name.clone()));
                }
                Entry::Occupied(mut entry) => drop(entry.insert((symbol.binding, location))),
            }
        }
    }

    let mut unknown = Vec::new();
    let mut all = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        let mut used = vec![false; object.symbols.len()];
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            used[relocation.symbol.0] = true;
        }
        let locations = object.symbols.iter().zip(used).map(|(symbol, used)| {
            let found = if symbol.binding == Binding::Local {
                own_location(index, symbol)
            } else {
                let inside = globals.get(symbol.name.as_str()).map(|&(_, location)| location);
                inside.or_else(|| outside(&symbol.name).map(|it| Location::Outside(it as u64)))
            };
            if found.is_none() && used && symbol.binding != Binding::Weak {
                unknown.push(symbol.name.clone());
            }
            found.unwrap_or(Location::Outside(0))
        });
        all.push(locations.collect());
    }
    unknown.sort();
    unknown.dedup();
    if unknown.is_empty() { Ok(all) } else { Err(Error::UnknownSymbols(unknown)) }
}

struct Layout<'a> {
    objects: &'a [Object],
    offsets: Vec<Vec<u64>>,
    end: u64,
    alignment: u64,
}

impl<'a> Layout<'a> {
    fn new(objects: &'a [Object]) -> Layout<'a> {
        let offsets = objects.iter().map(|object| vec![0; object.sections.len()]).collect();
        Layout { objects, offsets, end: 0, alignment: PAGE_BYTES }
    }

    fn reserve(&mut self, bytes: u64, alignment: u64) -> Result<u64, Error> {
        if bytes.max(alignment) > LARGEST_SPAN {
            return Err(Error::TooLarge);
        }
        let start = self.end.next_multiple_of(alignment.max(1));
        (self.end, self.alignment) = (start + bytes, self.alignment.max(alignment));
        if self.end > LARGEST_SPAN { Err(Error::TooLarge) } else { Ok(start) }
    }

    /// Places the sections of one kind, and gives their extents in order.
    fn place(&mut self, kind: SectionKind) -> Result<Vec<Range<u64>>, Error> {
        let mut sections: Vec<(usize, usize, &Section)> = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            let all = object.sections.iter().enumerate();
            sections.extend(all.filter(|(_, it)| it.kind == kind).map(|(n, it)| (index, n, it)));
        }
        sections.sort_by_key(|(.., section)| {
            let priority = section.name.strip_prefix(".init_array.");
            priority.and_then(|digits| digits.parse().ok()).unwrap_or(u64::MAX)
        });
        let extents = sections.into_iter().map(|(object, index, section)| {
            let start = self.reserve(section.size(), section.alignment)?;
            self.offsets[object][index] = start;
            Ok(start..self.end)
        });
        extents.collect()
    }
}
