//! Guest memory: separate objects in one address space, so that a pointer is a plain integer and
//! every access is still checked against the object that it falls in.
//!
//! Each object owns a naturally aligned power-of-two span of addresses, with a gap after its last
//! byte. A table maps each 256 addresses to their object. Freed spans wait in a queue before they
//! are used again, so that most dangling pointers are caught. All addresses fit in 32 bits.

use std::collections::VecDeque;

use super::Fault;
use crate::Symbol;

const GRANULE_BITS: u32 = 8;
const FIRST_ADDRESS: u64 = 1 << 16;
const ADDRESS_LIMIT: u64 = 1 << 32;
/// The least number of unusable bytes after an object.
const GAP: u64 = 64;
/// How many bytes of freed spans of one size wait before the oldest is used again.
const QUARANTINE_BYTES: u64 = 1 << 16;

/// What an object is, which decides what may be done to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Heap,
    Stack,
    Variable,
    Constant,
    Function(Symbol),
    Undefined,
    Freed,
}

struct Object {
    base: u64,
    span_bits: u32,
    kind: Kind,
    name: Option<Box<str>>,
    /// Empty unless the object may be read.
    bytes: Vec<u8>,
}

/// The memory of an interpreted program.
pub struct Memory {
    /// Object 0 stands for every address that belongs to no other.
    objects: Vec<Object>,
    owners: Vec<u32>,
    freed: [VecDeque<u32>; 33],
}

impl Memory {
    pub(super) fn new() -> Memory {
        let nothing =
            Object { base: 0, span_bits: 0, kind: Kind::Freed, name: None, bytes: vec![] };
        Memory {
            objects: vec![nothing],
            owners: vec![0; (FIRST_ADDRESS >> GRANULE_BITS) as usize],
            freed: std::array::from_fn(|_| VecDeque::new()),
        }
    }

    /// Makes a zeroed heap object, if there is room for it.
    pub fn allocate(&mut self, size: u64, align: u64) -> Option<u64> {
        self.create(Kind::Heap, size, align)
    }

    /// The size of the live heap object that starts at `address`.
    pub fn heap_size(&self, address: u64) -> Result<u64, Fault> {
        let object = &self.objects[self.owner(address)];
        if object.kind != Kind::Heap || object.base != address {
            return Err(Fault::new(format!("{address:#x} is not the start of a live heap block")));
        }
        Ok(object.bytes.len() as u64)
    }

    /// Frees the heap object that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Fault> {
        self.heap_size(address)?;
        self.destroy(address);
        Ok(())
    }

    /// The `size` bytes at `address`, which must lie in one object.
    #[inline]
    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], Fault> {
        let object = &self.objects[self.owner(address)];
        let start = address - object.base;
        match object.bytes.get(start as usize..start.saturating_add(size) as usize) {
            Some(bytes) => Ok(bytes),
            None if size == 0 => Ok(&[]),
            None => Err(self.refusal("read", address, size)),
        }
    }

    /// The same, for changing them.
    #[inline]
    pub fn write(&mut self, address: u64, size: u64) -> Result<&mut [u8], Fault> {
        let owner = self.owner(address);
        let object = &self.objects[owner];
        let start = address - object.base;
        if start.saturating_add(size) > object.bytes.len() as u64 || object.kind == Kind::Constant {
            return if size == 0 { Ok(&mut []) } else { Err(self.refusal("write", address, size)) };
        }
        Ok(&mut self.objects[owner].bytes[start as usize..][..size as usize])
    }

    /// Reads a little-endian integer of at most eight bytes.
    #[inline]
    pub fn load(&self, address: u64, size: u64) -> Result<u64, Fault> {
        Ok(match *self.read(address, size)? {
            [a, b, c, d] => u64::from(u32::from_le_bytes([a, b, c, d])),
            ref bytes => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        })
    }

    /// Writes a little-endian integer of at most eight bytes.
    #[inline]
    pub fn store(&mut self, address: u64, size: u64, word: u64) -> Result<(), Fault> {
        for (byte, value) in self.write(address, size)?.iter_mut().zip(word.to_le_bytes()) {
            *byte = value;
        }
        Ok(())
    }

    /// Copies `size` bytes; the two ranges may overlap.
    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<(), Fault> {
        let bytes = self.read(from, size)?.to_vec();
        self.write(to, size)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub(super) fn create(&mut self, kind: Kind, size: u64, align: u64) -> Option<u64> {
        let span = size.checked_add(GAP)?.max(align).max(1 << GRANULE_BITS);
        let span = span.checked_next_power_of_two().filter(|&span| span < ADDRESS_LIMIT)?;
        let span_bits = span.trailing_zeros();
        let base = ((self.owners.len() as u64) << GRANULE_BITS).next_multiple_of(span);
        let full = base + span > ADDRESS_LIMIT;
        let queue = &mut self.freed[span_bits as usize];
        let index = if full || queue.len() as u64 * span > QUARANTINE_BYTES {
            queue.pop_front()?
        } else {
            let index = self.objects.len() as u32;
            self.objects.push(Object { base, span_bits, kind, name: None, bytes: Vec::new() });
            self.owners.resize((base >> GRANULE_BITS) as usize, 0);
            self.owners.resize(((base + span) >> GRANULE_BITS) as usize, index);
            index
        };
        let object = &mut self.objects[index as usize];
        (object.kind, object.bytes) = (kind, vec![0; size as usize]);
        Some(object.base)
    }

    pub(super) fn destroy(&mut self, address: u64) {
        let owner = self.owner(address);
        let object = &mut self.objects[owner];
        (object.kind, object.bytes) = (Kind::Freed, Vec::new());
        self.freed[object.span_bits as usize].push_back(owner as u32);
    }

    /// Makes the object at `address` that of a global.
    pub(super) fn label(&mut self, address: u64, kind: Kind, name: &str) {
        let owner = self.owner(address);
        (self.objects[owner].kind, self.objects[owner].name) = (kind, Some(name.into()));
    }

    pub(super) fn function_at(&self, address: u64) -> Result<Symbol, Fault> {
        match self.objects[self.owner(address)] {
            Object { base, kind: Kind::Function(symbol), .. } if base == address => Ok(symbol),
            _ => Err(Fault::new(format!("call of {address:#x}, which is not a function"))),
        }
    }

    #[inline]
    fn owner(&self, address: u64) -> usize {
        self.owners.get((address >> GRANULE_BITS) as usize).map_or(0, |&index| index as usize)
    }

    #[cold]
    fn refusal(&self, verb: &str, address: u64, size: u64) -> Fault {
        let object = &self.objects[self.owner(address)];
        let (offset, length) = (address - object.base, object.bytes.len() as u64);
        let name = object.name.as_deref().unwrap_or_default();
        let inside = offset.saturating_add(size) <= length;
        let place = match object.kind {
            Kind::Freed if address < FIRST_ADDRESS => {
                format!("{address:#x}, through a null pointer")
            }
            Kind::Freed if object.base == 0 => format!("{address:#x}, which is in no object"),
            Kind::Freed => format!("{address:#x}, in an object that has been freed"),
            Kind::Function(_) => format!("the function @{name}"),
            Kind::Undefined => format!("the undefined symbol @{name}"),
            Kind::Constant if inside => format!("offset {offset} of the constant @{name}"),
            Kind::Heap => format!("offset {offset} of a heap block of {length} bytes"),
            Kind::Stack => format!("offset {offset} of a stack object of {length} bytes"),
            _ => format!("offset {offset} of @{name}, which has {length} bytes"),
        };
        Fault::new(format!("{size}-byte {verb} at {place}"))
    }
}
