//! Host memory for the guest's RAM: pages that are zeroed on first use, or those of a file.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

/// The most bytes of RAM. Higher addresses would be negative to the stack's check.
pub const MOST_BYTES: u32 = 1 << 31;

/// Page-aligned words: a stretch of a mapping.
pub(super) struct Words {
    mapping: MmapMut,
    /// The offset of the first, in bytes.
    start: usize,
    count: usize,
}

impl Words {
    pub fn zeroed(bytes: u32) -> io::Result<Self> {
        MmapMut::map_anon(bytes as usize).map(Self::all_of)
    }

    /// Gives `file` this size, and shares its contents with whoever else maps it.
    pub fn shared(file: &File, bytes: u32) -> io::Result<Self> {
        file.set_len(bytes.into())?;
        // SAFETY: Another process may change the words at any time, which is the purpose. Every bit
        // pattern is a valid word, and an address that is read from one is checked before its use.
        unsafe { MmapOptions::new().len(bytes as usize).map_mut(file) }.map(Self::all_of)
    }

    fn all_of(mapping: MmapMut) -> Self {
        Self { start: 0, count: mapping.len() / 4, mapping }
    }

    /// Whether there is room for [`MOST_BYTES`], so that the words never move again.
    pub fn is_pinned(&self) -> bool {
        self.mapping.len() > MOST_BYTES as usize
    }

    /// Moves the words to such room, at a host address whose low 32 bits are 0.
    pub fn pin(&mut self) -> io::Result<()> {
        if !self.is_pinned() {
            let span =
                usize::try_from((1 << 32) + u64::from(MOST_BYTES)).map_err(io::Error::other)?;
            let mapping = MmapOptions::new().len(span).no_reserve_swap().map_anon()?;
            let start = (mapping.as_ptr().addr() as u32).wrapping_neg() as usize;
            let mut pinned = Self { mapping, start, count: self.count };
            // Pages that are never written take up no memory.
            let pages = pinned.chunks_mut(1024).zip(self.chunks(1024));
            pages
                .filter(|(_, old)| **old != [0; 1024])
                .for_each(|(new, old)| new.copy_from_slice(old));
            *self = pinned;
        }
        Ok(())
    }

    /// Makes there be this many bytes, unless there are more.
    pub fn grow(&mut self, bytes: u32) -> io::Result<()> {
        self.pin().map(|()| self.count = self.count.max(bytes.min(MOST_BYTES) as usize / 4))
    }
}

impl Deref for Words {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        // SAFETY: The stretch lies in the mapping, starts a page, is initialised, and is borrowed for
        // as long as the slice.
        unsafe {
            std::slice::from_raw_parts(self.mapping.as_ptr().add(self.start).cast(), self.count)
        }
    }
}

impl DerefMut for Words {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        // SAFETY: As in `deref`, and the borrow is exclusive.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.mapping.as_mut_ptr().add(self.start).cast(),
                self.count,
            )
        }
    }
}
