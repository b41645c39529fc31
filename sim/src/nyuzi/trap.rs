//! Traps, and the three-level stack of records through which they nest.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Control register 4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Flags(u8);

bitflags::bitflags! {
    impl Flags: u8 {
        const INTERRUPTS = 1;
        const MMU = 2;
        const SUPERVISOR = 4;
    }
}

/// The type of a trap; its value is bits 3:0 of control register 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrapKind {
    /// A word that is no instruction.
    IllegalInstruction = 1,
    /// A supervisor's instruction in user mode.
    Privileged,
    /// An enabled interrupt line.
    Interrupt,
    /// `syscall`.
    Syscall,
    /// An address that is not a multiple of the access's size.
    Unaligned,
    /// A page that is not present.
    PageFault,
    /// A page that is not in the TLB.
    TlbMiss,
    /// A store to a read-only page.
    IllegalStore,
    /// A supervisor's page in user mode.
    SupervisorAccess,
    /// A fetch from a page that is not executable.
    NotExecutable,
    /// `break`.
    Breakpoint,
}

/// What a thread was doing with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Fetching or decoding an instruction.
    Fetch = 0,
    /// Reading data.
    Load = 0x20,
    /// Writing data.
    Store = 0x30,
}

/// A trap, as its handler would see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trap {
    /// Its type.
    pub kind: TrapKind,
    /// The access that raised it.
    pub access: Access,
    /// The virtual address of the data, or else of the instruction.
    pub address: u32,
    /// The number of a system call, and otherwise 0.
    pub syscall: u16,
}

impl Trap {
    pub(super) const fn new(kind: TrapKind, access: Access, address: u32) -> Self {
        Self { kind, access, address, syscall: 0 }
    }

    /// The value of control register 3.
    pub const fn cause(&self) -> u32 {
        self.kind as u32 | self.access as u32
    }
}

/// The part of a thread's control registers that a trap saves and `eret` restores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TrapRecord {
    pub flags: Flags,
    pub scratchpads: [u32; 2],
    pub cause: u32,
    pub pc: u32,
    pub address: u32,
    pub lane: u8,
    pub syscall: u16,
}

impl fmt::Display for Access {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Fetch => "fetch from",
            Self::Load => "load from",
            Self::Store => "store to",
        })
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.kind {
            TrapKind::IllegalInstruction => return out.write_str("illegal instruction"),
            TrapKind::Privileged => return out.write_str("privileged instruction in user mode"),
            TrapKind::Interrupt => return out.write_str("interrupt with no handler"),
            TrapKind::Syscall => return write!(out, "syscall {} with no handler", self.syscall),
            TrapKind::Breakpoint => return out.write_str("breakpoint (a `break` instruction)"),
            TrapKind::Unaligned => "unaligned",
            TrapKind::PageFault => "page fault on",
            TrapKind::TlbMiss => "TLB miss on",
            TrapKind::IllegalStore => "read-only page in",
            TrapKind::SupervisorAccess => "supervisor page in",
            TrapKind::NotExecutable => "page not executable in",
        };
        write!(out, "{problem} {} {:#010x}", self.access, self.address)
    }
}
