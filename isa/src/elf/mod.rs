//! ELF files and `ar` archives: the way [`Object`]s and [`Image`]s are stored.
//!
//! Reading keeps only what a program needs to run, and an executable's source lines: other sections
//! that take no memory are skipped. No file, however damaged, makes a reader panic.
//!
//! ```
//! use trilane_isa::elf::{self, File};
//! use trilane_isa::object::{Machine, Object};
//!
//! let object = Object::new(Machine::Nyuzi);
//! let bytes = elf::write_object(&object)?;
//! assert_eq!(elf::read(&bytes)?, File::Object(object));
//! # Ok::<(), elf::Error>(())
//! ```

mod lines;
mod read;
mod write;

pub use read::{is_binary, members, read};
pub use write::{write_executable, write_object};

use crate::Image;
use crate::object::{Machine, Object, RelocationKind};

/// What a binary file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum File {
    /// A relocatable object.
    Object(Object),
    /// A Nyuzi executable.
    Executable(Image),
    /// The members of an archive, in order, each with its name.
    Archive(Vec<(String, Object)>),
}

/// Why a file cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file contradicts itself or ends early.
    #[error("damaged ELF file or archive: {0}")]
    Damaged(String),
    /// The contents are valid, but beyond what trilane or the format supports.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A member of an archive cannot be read.
    #[error("member `{0}`: {1}")]
    Member(String, Box<Error>),
}

/// Each segment of an executable starts a page of this size, so that a kernel can map it.
pub(crate) const PAGE_SIZE: u32 = 0x1000;

impl Machine {
    fn elf_number(self) -> u16 {
        match self {
            Self::Nyuzi => 9999,
            Self::X86_64 => object::elf::EM_X86_64,
        }
    }

    /// The machine's relocations and their numbers. A kind is written with its first number.
    fn relocation_numbers(self) -> &'static [(RelocationKind, u32)] {
        use RelocationKind::*;
        use object::elf::*;
        match self {
            Self::Nyuzi => &[
                (Absolute32, 1),
                (NyuziBranch20, 2),
                (NyuziBranch25, 3),
                (NyuziHigh19, 4),
                (NyuziLow13, 5),
                (NyuziGot, 6),
            ],
            Self::X86_64 => &[
                (X86Absolute64, R_X86_64_64),
                (X86Pc32, R_X86_64_PC32),
                (X86Plt32, R_X86_64_PLT32),
                (X86GotPcRel, R_X86_64_GOTPCREL),
                (X86GotPcRel, R_X86_64_GOTPCRELX),
                (X86GotPcRel, R_X86_64_REX_GOTPCRELX),
                (X86TlsGd, R_X86_64_TLSGD),
                (Absolute32, R_X86_64_32),
            ],
        }
    }
}
