//! Global memory. Its addresses are the host's own, so that native code and kernels can share
//! pointers; this is the only module of the executor that dereferences them.
//!
//! Invariant: every byte of a window, cached or not, is valid to read, and to
//! write if the window says so. An allocation is surrounded by a margin that belongs to no window,
//! so that a near miss can be told from a pointer to the host's memory.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::BTreeMap;

use std::ptr;

use super::Cause;

/// Every allocation is aligned to this, as on a GPU.
const ALIGNMENT: u64 = 256;
const CACHE_ENTRIES: usize = 256;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    start: u64,
    bytes: u64,
    writable: bool,
}

impl Window {
    fn holds(&self, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.bytes && bytes <= self.bytes - offset
    }
}

#[derive(Debug)]
struct Allocation {
    window: Window,
    /// Of the whole block, margins included.
    layout: Layout,
    is_variable: bool,
}

/// The memory that all threads see.
#[derive(Debug)]
pub struct Memory {
    /// By the address at which the first margin starts.
    allocations: BTreeMap<u64, Allocation>,

    /// Recently used windows, by page.
    cache: Box<[Window; CACHE_ENTRIES]>,
}

impl Default for Memory {
    fn default() -> Self {
        let cache = Box::new([Window::default(); CACHE_ENTRIES]);
        Self { allocations: BTreeMap::new(), cache }
    }
}

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Memory {
    /// Allocates zeroed memory, if there is that much. The alignment is a power of two.
    pub fn allocate(&mut self, bytes: u64, alignment: u64) -> Option<u64> {
        self.allocate_within(bytes, alignment, bytes.clamp(1 << 16, 1 << 20))
    }

    pub(super) fn allocate_within(
        &mut self,
        bytes: u64,
        alignment: u64,
        margin: u64,
    ) -> Option<u64> {
        let alignment = ALIGNMENT.max(alignment);
        let size = bytes.checked_add(alignment.checked_add(2 * margin)?)?;
        // With no alignment of its own, a large block is zeroed lazily by the system.
        let layout = Layout::from_size_align(size.try_into().ok()?, 1).ok()?;
        // SAFETY: the margins make the size non-zero.
        let block = unsafe { alloc_zeroed(layout) }.expose_provenance() as u64;
        if block == 0 {
            return None;
        }
        let start = (block + margin).next_multiple_of(alignment);
        let window = Window { start, bytes, writable: true };

        self.allocations.insert(block, Allocation { window, layout, is_variable: false });
        Some(start)
    }

    /// Frees what [`Memory::allocate`] returned, and gives its size.
    pub fn free(&mut self, address: u64) -> Result<u64, Cause> {
        let (block, layout, bytes) = match self.allocations.range(..=address).next_back() {
            Some((block, found)) if found.window.start == address && !found.is_variable => {
                (*block, found.layout, found.window.bytes)
            }
            _ => return Err(Cause::BadFree(address)),
        };
        self.allocations.remove(&block);
        self.cache.fill(Window::default());

        // SAFETY: the block was allocated with this layout, and no window refers to it now.
        unsafe { dealloc(pointer(block), layout) };
        Ok(bytes)
    }

    /// Marks an allocation as a variable, which cannot be freed.
    pub(super) fn keep_as_variable(&mut self, address: u64, writable: bool) {
        if let Some((_, allocation)) = self.allocations.range_mut(..=address).next_back() {
            allocation.is_variable = true;
            allocation.window.writable = writable;
            self.cache.fill(Window::default());
        }
    }

    /// The allocation that `address` is in, or in the margins of.
    #[cold]
    pub(super) fn find(&self, address: u64) -> Option<Window> {
        let (block, allocation) = self.allocations.range(..=address).next_back()?;
        (address - block < allocation.layout.size() as u64).then_some(allocation.window)
    }

    #[inline]
    fn check(&mut self, address: u64, bytes: u64, writes: bool) -> Result<(), Cause> {
        let entry = (address >> 12) as usize % CACHE_ENTRIES;
        if !self.cache[entry].holds(address, bytes) {
            let window = self.find(address).filter(|window| window.holds(address, bytes));
            self.cache[entry] =
                window.ok_or(Cause::OutOfBounds { space: "global", address, bytes })?;
        }
        if writes && !self.cache[entry].writable { Err(Cause::ReadOnly(address)) } else { Ok(()) }
    }

    /// Fills `into` from `address`.
    #[inline]
    pub fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Cause> {
        if !into.is_empty() {
            self.check(address, into.len() as u64, false)?;
            // SAFETY: the source lies in a window.
            unsafe { ptr::copy(pointer(address), into.as_mut_ptr(), into.len()) };
        }
        Ok(())
    }

    /// Copies `from` to `address`.
    #[inline]
    pub fn write(&mut self, address: u64, from: &[u8]) -> Result<(), Cause> {
        if !from.is_empty() {
            self.check(address, from.len() as u64, true)?;
            // SAFETY: the destination lies in a writable window.
            unsafe { ptr::copy(from.as_ptr(), pointer(address), from.len()) };
        }
        Ok(())
    }

    /// Reads a little-endian integer of at most 8 bytes.
    #[inline]
    pub fn load(&mut self, address: u64, bytes: usize) -> Result<u64, Cause> {
        let mut value = [0; 8];
        // A constant length turns the copy into one move.
        match bytes {
            4 => self.read(address, &mut value[..4])?,
            8 => self.read(address, &mut value)?,
            _ => self.read(address, &mut value[..bytes.min(8)])?,
        }
        Ok(u64::from_le_bytes(value))
    }

    /// Writes a little-endian integer of at most 8 bytes.
    #[inline]
    pub fn store(&mut self, address: u64, bytes: usize, value: u64) -> Result<(), Cause> {
        let value = value.to_le_bytes();
        match bytes {
            4 => self.write(address, &value[..4]),
            8 => self.write(address, &value),
            _ => self.write(address, &value[..bytes.min(8)]),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for (block, allocation) in &self.allocations {
            // SAFETY: the block was allocated with this layout, and its window ends here.
            unsafe { dealloc(pointer(*block), allocation.layout) };
        }
    }
}
