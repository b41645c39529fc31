//! Why a run ends.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use trilane_isa::{SourceLine, source_name};

use super::trap::{Access, Trap};

/// When to stop a program that is still running. The counts are totals since reset.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// Stop once this many instructions have completed. Several cores can each complete one in
    /// the last cycle, so the timing model may pass the limit by one less than their number.
    pub instructions: Option<u64>,
    /// Stop once the clock reaches this.
    pub cycles: Option<u64>,
    /// Stop soon after this is set, by a signal handler for example.
    pub cancel: Option<Arc<AtomicBool>>,
    /// Stop where the program begins or ends its region of interest.
    pub region_marks: bool,
}

impl Limits {
    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// A limit on instructions only; `None` is no limit.
    pub fn instructions(limit: impl Into<Option<u64>>) -> Self {
        Self { instructions: limit.into(), ..Self::default() }
    }
}

/// The end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program ended with this exit status, which is 0 if it just suspended all its threads.
    Exited(i32),
    /// The program went wrong.
    Fault(Fault),
    /// The program can go on.
    Paused(Pause),
}

/// Where a thread stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The thread's number.
    pub thread: usize,
    /// The address of its next instruction.
    pub pc: u32,
    /// The symbol that holds that address, and the offset into it.
    pub symbol: Option<(String, u32)>,
    /// Its source line; in the library, that of the call which led there.
    pub line: Option<SourceLine>,
    /// Whether it is running rather than suspended.
    pub running: bool,
}

/// An error of the program's that it has no handler for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub cause: FaultCause,
    /// The thread and instruction at fault.
    pub position: Position,
}

/// What went wrong in a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultCause {
    /// A trap whose handler address is 0.
    Trap(Trap),
    /// A physical address that is neither RAM nor a device.
    OutsideMemory(Access, u32),
    /// A vector or synchronised access to a device.
    DeviceAccess(Access, u32),
    /// The stack pointer would go this many bytes below the limit that the thread declared.
    StackOverflow(u32),
    /// An address so low that the pointer was null.
    Null(Access, u32),
    /// A store just outside a device's buffer.
    Overrun(u32),
    /// An access through this pointer to a native host's own memory.
    HostPointer(Access, u64),
    /// An integer division by zero.
    DivisionByZero,
    /// `main` has not returned, and every thread is suspended or waits for memory to change.
    Deadlock,
}

/// A stop from which the program can go on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pause {
    /// What stopped it.
    pub reason: PauseReason,
    /// Every thread that has been started.
    pub threads: Vec<Position>,
}

/// What caused a [`Pause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PauseReason {
    /// [`Limits::instructions`], which was this.
    InstructionLimit(u64),
    /// [`Limits::cycles`], which was this.
    CycleLimit(u64),
    /// [`Limits::cancel`].
    Cancelled,
    /// [`Observer::wants_pause`](super::Observer::wants_pause).
    Observer,
    /// The program began its region of interest. See [`Limits::region_marks`].
    RegionBegan,
    /// The program ended its region of interest.
    RegionEnded,
}

/// Where an engine must hand back, at the latest.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub clock: u64,
    pub retired: u64,
}

/// Why an engine hands back before its [`Bound`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Break {
    Halted,
    Fault(usize, FaultCause),
    Observer,
    /// The program began its region of interest, or ended it.
    Region(bool),
    /// The same for the region whose name is at this address.
    NamedRegion(bool, u32),
    /// This thread, at this instruction, has read this address outside a device's buffer.
    Stray(usize, u32, u32),
    /// A thread is about to read a byte of input that the host has not given yet.
    Input,
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "thread {} at {:#010x}", self.thread, self.pc)?;
        match &self.symbol {
            Some((name, 0)) => write!(out, " ({})", source_name(name))?,
            Some((name, offset)) => write!(out, " ({}+{offset:#x})", source_name(name))?,
            None => {}
        }
        self.line.iter().try_for_each(|line| write!(out, " in {line}"))
    }
}

impl fmt::Display for FaultCause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trap(trap) => trap.fmt(out),
            Self::Null(access, address) => {
                write!(out, "{access} {address:#010x}, through a null pointer")
            }
            Self::Overrun(address) => {
                write!(out, "store to {address:#010x}, which is out of the bounds of a buffer")
            }
            Self::HostPointer(access, pointer) => {
                write!(out, "{access} the host's memory, through the host pointer {pointer:#x}")
            }
            Self::DivisionByZero => out.write_str("division by zero"),
            Self::Deadlock => {
                out.write_str("deadlock: every thread is suspended, or waits for another")
            }
            Self::OutsideMemory(access, address) => {
                write!(out, "{access} {address:#010x}, which is outside memory")
            }
            Self::StackOverflow(bytes) => {
                write!(out, "stack overflow by {bytes} bytes; --stack-size sets a thread's stack")
            }
            Self::DeviceAccess(access, address) => {
                write!(out, "vector or synchronised {access} the device at {address:#010x}")
            }
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.position, self.cause)
    }
}

/// The reason, then one line for each thread.
impl fmt::Display for Pause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason {
            PauseReason::InstructionLimit(limit) => {
                write!(out, "stopped at the instruction limit of {limit}")?;
            }
            PauseReason::CycleLimit(limit) => write!(out, "stopped at the cycle limit of {limit}")?,
            PauseReason::Cancelled => out.write_str("interrupted")?,
            PauseReason::Observer => out.write_str("paused")?,
            PauseReason::RegionBegan => out.write_str("the region of interest began")?,
            PauseReason::RegionEnded => out.write_str("the region of interest ended")?,
        }
        self.threads.iter().try_for_each(|position| {
            write!(out, "\n  {position}{}", if position.running { "" } else { ", suspended" })
        })
    }
}

impl std::error::Error for Fault {}
impl std::error::Error for Pause {}
