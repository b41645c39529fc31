//! Makes an image start from its first word, as the hardware does.

use crate::nyuzi::{Instruction, Opcode};
use crate::{Image, Segment};

/// Why an image cannot start from a given address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BootError {
    /// Part of the program lies before the start of memory.
    #[error("the segment at {0:#x} lies below the base address")]
    BelowBase(u32),
    /// The first word is part of the program, and is not its entry point.
    #[error("the first word is in use, so it cannot branch to the entry point at {0:#x}")]
    Occupied(u32),
    /// No branch leads from the first word to the entry point.
    #[error("the entry point at {0:#x} is misaligned or too far from the base address")]
    OutOfReach(u32),
    /// The segments lie too far apart to be written as one block.
    #[error("the program spans {0} bytes, and a flat binary may have 1 GiB")]
    TooWide(u64),
}

impl Image {
    /// The same program for hardware that starts at `base`, whatever the entry point.
    ///
    /// The word at `base` becomes a branch to the entry point, if it is unused or holds the ELF
    /// header, as it does in upstream's executables.
    pub fn booting_at(&self, base: u32) -> Result<Self, BootError> {
        let mut image = Self { entry: base, ..self.clone() };
        if let Some(first) = self.segments.first().filter(|first| first.address < base) {
            return Err(BootError::BelowBase(first.address));
        }
        if self.entry == base {
            return Ok(image);
        }
        let branch = Instruction::with_immediate(Opcode::B, self.entry.wrapping_sub(base) as i32);
        let branch = branch.encode().map_err(|_| BootError::OutOfReach(self.entry))?.to_le_bytes();
        match image.segments.first_mut().filter(|first| first.address - base < 4) {
            Some(first) => match first.bytes.first_chunk_mut().filter(|_| first.address == base) {
                Some(word) if word == b"\x7fELF" || *word == branch => *word = branch,
                _ => return Err(BootError::Occupied(self.entry)),
            },
            None => {
                let (address, bytes) = (base, branch.into());
                let boot =
                    Segment { address, bytes, zeroed_size: 0, executable: true, writable: false };
                image.segments.insert(0, boot);
            }
        }
        Ok(image)
    }

    /// The bytes of memory from the first segment to the end of the last. The first word leads to
    /// the entry point.
    pub fn flatten(&self) -> Result<Vec<u8>, BootError> {
        let base = self.segments.first().map_or(self.entry, |first| first.address);
        let segments = self.booting_at(base)?.segments;
        let size = segments.last().map_or(0, |last| last.end() - u64::from(base));
        if size > 1 << 30 {
            return Err(BootError::TooWide(size));
        }
        let mut bytes = vec![0; size as usize];
        for Segment { address, bytes: own, .. } in segments {
            bytes[(address - base) as usize..][..own.len()].copy_from_slice(&own);
        }
        Ok(bytes)
    }
}
