//! Host memory for the guest's RAM: pages that are zeroed on first use, or those of a file.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

/// Page-aligned words, which never move.
pub(super) struct Words(MmapMut);

impl Words {
    pub fn zeroed(bytes: u32) -> io::Result<Self> {
        MmapMut::map_anon(bytes as usize).map(Self)
    }

    /// Gives `file` this size, and shares its contents with whoever else maps it.
    pub fn shared(file: &File, bytes: u32) -> io::Result<Self> {
        file.set_len(bytes.into())?;
        // SAFETY: Another process may change the words at any time, which is the purpose. Every bit
        // pattern is a valid word, and an address that is read from one is checked before its use.
        unsafe { MmapOptions::new().len(bytes as usize).map_mut(file) }.map(Self)
    }
}

impl Deref for Words {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        // SAFETY: A mapping is aligned to a page, initialised, and borrowed for as long as the slice.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / 4) }
    }
}

impl DerefMut for Words {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        // SAFETY: As in `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() / 4) }
    }
}
