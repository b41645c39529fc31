//! Lays objects out in one span of memory and fills in their addresses.
//!
//! ```text
//! | text, stubs | address table, constants, constructors | data, zeroed data, thread-local template |
//!   executable    read-only                                writable
//! ```
//!
//! The host's libraries may be more than 2 GiB away, so a call to one goes through a stub, which
//! jumps through the symbol's slot in the address table.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use rustc_hash::FxHashMap;
use trilane_isa::object::{
    Binding, Definition, Machine, Object, RelocationKind, Section, SectionKind, Storage, Symbol,
};

use super::Error;

const PAGE_BYTES: u64 = 4096;
/// The size of a stub, and of a slot: an address, and for a thread-local variable its [`ThreadLocal`].
const ENTRY_BYTES: u64 = 16;
const FRAME_TABLE: &str = ".eh_frame";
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
    /// The first contents of a thread's variables.
    template: Range<u64>,
    pub executable: Range<usize>,
    pub read_only: Range<usize>,
    pub bytes: usize,
    pub alignment: usize,
}

/// Where a thread finds its copy of a variable.
pub enum ThreadLocal {
    /// In its copy of a template.
    Own(Template),
    /// Under this name, in one of the host's libraries.
    Library(String),
}

/// The first contents of what each thread has a copy of. The layout is that of libgcc's emulated TLS.
#[repr(C)]
pub struct Template {
    pub bytes: usize,
    pub alignment: usize,
    /// Its place in each thread's table, from 1; 0 until it is first used.
    pub index: AtomicUsize,
    /// 0 for zeros.
    pub address: usize,
}

/// What is known of a program in memory.
#[derive(Debug)]
pub struct Linked {
    /// Global ones first.
    pub symbols: Vec<LinkedSymbol>,
    pub constructors: Vec<usize>,
    /// In the order of their sections; they run from the last.
    pub destructors: Vec<usize>,
    /// The address of each `.eh_frame`.
    pub frame_tables: Vec<usize>,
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
        let shared = |kind| move |it: &Section| (it.kind, it.storage) == (kind, Storage::Shared);
        layout.place(shared(SectionKind::Text))?;
        let stubs = layout.reserve(entry_bytes, ENTRY_BYTES)?;
        let table = layout.reserve(entry_bytes, PAGE_BYTES)?;
        layout.place(shared(SectionKind::ReadOnly))?;
        layout.place(shared(SectionKind::InitArray))?;
        let writable = layout.reserve(1, PAGE_BYTES)?;
        layout.place(shared(SectionKind::Data))?;
        layout.place(shared(SectionKind::Zeroed))?;
        let is_thread_local = |it: &Section| it.storage == Storage::ThreadLocal;
        let most = objects
            .iter()
            .flat_map(|it| &it.sections)
            .filter(|it| is_thread_local(it))
            .map(|it| it.alignment)
            .max();
        let template = layout.reserve(0, most.unwrap_or(1))?;
        layout.place(is_thread_local)?;
        Ok(Plan {
            objects,
            locations,
            entries,
            offsets: layout.offsets,
            stubs,
            table,
            template: template..layout.end,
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
        let (bytes, index) =
            ((self.template.end - self.template.start) as usize, AtomicUsize::new(0));
        let template = Template {
            bytes,
            alignment: self.alignment,
            index,
            address: (base + self.template.start) as usize,
        };
        let own: &ThreadLocal = Box::leak(Box::new(ThreadLocal::Own(template)));
        for (object, locations) in self.objects.iter().zip(&self.locations) {
            let relocations = object.sections.iter().flat_map(|it| &it.relocations);
            for symbol in
                relocations.filter(|it| it.kind == RelocationKind::X86TlsGd).map(|it| it.symbol.0)
            {
                let storage: &ThreadLocal = match locations[symbol] {
                    Location::Outside(_) => Box::leak(Box::new(ThreadLocal::Library(
                        object.symbols[symbol].name.clone(),
                    ))),
                    _ => own,
                };
                let slot = self.table + self.entries[&locations[symbol]] * ENTRY_BYTES;
                memory[slot as usize + 8..][..8].copy_from_slice(
                    &std::ptr::from_ref(storage).expose_provenance().to_le_bytes(),
                );
            }
        }
        let mut symbols = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            for (section, &offset) in object
                .sections
                .iter()
                .zip(&self.offsets[index])
                .filter(|it| it.0.storage != Storage::Unloaded)
            {
                let bytes = &mut memory[offset as usize..][..section.bytes.len()];
                bytes.copy_from_slice(&section.bytes);
                for relocation in &section.relocations {
                    let location = self.locations[index][relocation.symbol.0];
                    let entry = |start| base + start + self.entries[&location] * ENTRY_BYTES;
                    let target = match relocation.kind {
                        kind if !is_indirect(kind, location) => address(location),
                        RelocationKind::X86GotPcRel | RelocationKind::X86TlsGd => entry(self.table),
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
        let pointers = |is_wanted: fn(&Section) -> bool| {
            let words =
                self.extents(is_wanted).into_iter().flat_map(|range| memory[range].as_chunks().0);
            words.map(|&pointer| u64::from_le_bytes(pointer) as usize).collect()
        };
        let frame_tables = self
            .extents(|it| it.name == FRAME_TABLE)
            .into_iter()
            .map(|it| base as usize + it.start);
        Ok(Linked {
            symbols: symbols.into_iter().map(|(_, symbol)| symbol).collect(),
            constructors: pointers(|it| it.kind == SectionKind::InitArray),
            destructors: pointers(|it| it.name.starts_with(".fini_array")),
            frame_tables: frame_tables.collect(),
            text: base as usize..base as usize + self.executable.end,
        })
    }

    /// Where some of the sections lie, in order.
    fn extents(&self, is_wanted: fn(&Section) -> bool) -> Vec<Range<usize>> {
        let all = self
            .objects
            .iter()
            .zip(&self.offsets)
            .flat_map(|(object, offsets)| object.sections.iter().zip(offsets));
        let mut extents: Vec<_> = all
            .filter(|it| is_wanted(it.0))
            .map(|(it, &start)| start as usize..(start + it.size()) as usize)
            .collect();
        extents.sort_by_key(|it| it.start);
        extents
    }
}

fn is_indirect(kind: RelocationKind, location: Location) -> bool {
    matches!(kind, RelocationKind::X86GotPcRel | RelocationKind::X86TlsGd)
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

/// The place of `__start_NAME` or `__stop_NAME`. The sections of one name lie together, in order.
fn boundary(objects: &[Object], symbol: &str) -> Option<Location> {
    let (name, is_end) = Section::bounded_by(symbol)?;
    let all = objects
        .iter()
        .enumerate()
        .flat_map(|(object, it)| it.sections.iter().enumerate().map(move |it| (object, it)));
    let mut named = all.filter(|(_, it)| it.1.name == name);
    let (object, (section, it)) = if is_end { named.next_back() } else { named.next() }?;
    Some(Location::Inside { object, section, offset: if is_end { it.size() } else { 0 } })
}

fn resolve(
    objects: &[Object],
    outside: impl Fn(&str) -> Option<usize>,
) -> Result<Vec<Vec<Location>>, Error> {
    let common_size = |location| {
        let Location::Inside { object, section, .. } = location else { return None };
        let section: &Section = &objects[object].sections[section];
        (section.name == Section::COMMON).then(|| section.size())
    };
    let mut globals = FxHashMap::<_, (Binding, Location)>::default();
    for (index, object) in objects.iter().enumerate() {
        for symbol in object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local) {
            let Some(location) = own_location(index, symbol) else { continue };
            match globals.entry(symbol.name.as_str()) {
                Entry::Vacant(entry) => drop(entry.insert((symbol.binding, location))),
                Entry::Occupied(entry)
                    if symbol.binding == Binding::Weak
                        && (entry.get().0 == Binding::Global
                            || common_size(location) <= common_size(entry.get().1)) => {}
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
                inside
                    .or_else(|| boundary(objects, &symbol.name))
                    .or_else(|| outside(&symbol.name).map(|it| Location::Outside(it as u64)))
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

    /// Places some of the sections. Those that a program could name in `__start_NAME` stay together.
    fn place(&mut self, is_wanted: impl Fn(&Section) -> bool) -> Result<(), Error> {
        let objects = self.objects;
        let all = || {
            objects.iter().enumerate().flat_map(|(object, it)| {
                it.sections.iter().enumerate().map(move |(index, it)| (object, index, it))
            })
        };
        let is_named =
            |section: &Section| !section.name.starts_with('.') && section.name != Section::COMMON;
        // Of one name, the most writable decides where all go.
        let mut leaders = FxHashMap::<&str, &Section>::default();
        for (.., section) in all().filter(|it| is_named(it.2)) {
            let leader = leaders.entry(&section.name).or_insert(section);
            *leader = std::cmp::max_by_key(*leader, section, |it| it.kind);
        }
        let mut sections: Vec<_> =
            all().filter(|it| is_wanted(leaders.get(&*it.2.name).unwrap_or(&it.2))).collect();
        sections.sort_by_key(|(.., section)| {
            let priority = [".init_array.", ".fini_array."]
                .iter()
                .find_map(|it| section.name.strip_prefix(it));
            (
                priority.and_then(|digits| digits.parse().ok()).unwrap_or(u64::MAX),
                is_named(section).then_some(&section.name),
            )
        });
        for (object, index, section) in sections {
            // A word of zeros ends a frame table.
            let ending = if section.name == FRAME_TABLE { 4 } else { 0 };
            self.offsets[object][index] =
                self.reserve(section.size().saturating_add(ending), section.alignment)?;
        }
        Ok(())
    }
}
