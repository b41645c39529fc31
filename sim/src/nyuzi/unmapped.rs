//! Host memory for the guest's RAM in WebAssembly, which can map nothing.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::{Deref, DerefMut};

/// The most bytes of RAM: a quarter of the address space, since two machines may be alive.
pub const MOST_BYTES: u32 = 1 << 30;

pub(super) struct Words(Vec<u32>);

impl Words {
    pub fn zeroed(bytes: u32) -> io::Result<Self> {
        let mut words = Self(Vec::new());
        words.grow(bytes).map(|()| words)
    }

    pub fn shared(_file: &File, _bytes: u32) -> io::Result<Self> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn is_pinned(&self) -> bool {
        false
    }

    pub fn pin(&mut self) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Makes there be this many bytes, unless there are more.
    pub fn grow(&mut self, bytes: u32) -> io::Result<()> {
        let count = self.0.len().max(bytes as usize / 4);
        self.0.try_reserve_exact(count - self.0.len())?;
        self.0.resize(count, 0);
        Ok(())
    }
}

impl Deref for Words {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.0
    }
}

impl DerefMut for Words {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}
