//! Breakpoints, watchpoints and stepping, for the GDB stub and for a terminal.
//!
//! Nothing is planted in the program: an [`Observer`] watches it run in fast mode. Addresses are
//! virtual.

mod client;
mod gdb;
mod registers;

use std::collections::BTreeSet;
use std::io::{self, Write};

pub use self::gdb::GdbServer;
use super::observe::calls::CallStack;
use super::{Effect, Limits, Machine, Mode, Observer, PauseReason, Site, Stop};

/// Bytes of memory that stop the program when it touches them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watchpoint {
    /// The first byte.
    pub address: u32,
    /// The number of bytes.
    pub size: u32,
    /// Whether a load stops it.
    pub loads: bool,
    /// Whether a store stops it.
    pub stores: bool,
}

/// Why a [`Debugger`] handed back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halt {
    /// This thread made the step that was asked of it.
    Stepped(usize),
    /// This thread is about to run the instruction at a breakpoint.
    Breakpoint(usize),
    /// This thread has just touched a watchpoint.
    Watchpoint(usize, Watchpoint),
    /// The program ended, went wrong or reached a limit.
    Stop(Stop),
}

/// A machine under control.
pub struct Debugger<'a> {
    machine: &'a mut Machine,
    console: &'a mut dyn Write,
    watcher: Watcher,
}

struct Watcher {
    breakpoints: BTreeSet<u32>,
    watchpoints: Vec<Watchpoint>,
    stacks: Vec<CallStack<()>>,
    halt: Option<Halt>,
    /// A thread that has entered a handler, whose address only the machine knows.
    trapped: Option<usize>,
    /// A thread, and the depth of calls at which it should stop.
    returning: Option<(usize, usize)>,
}

impl Observer for Watcher {
    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        // Each lane in the mask has `size` bytes.
        let (address, size, mask, stores) = match effect {
            Effect::Trap(_) => {
                self.stacks[site.thread].trap(site, ());
                return self.trapped = Some(site.thread);
            }
            _ if self.watchpoints.is_empty() => return,
            Effect::Load { address, size } => (address, size, 1, false),
            Effect::Store { address, size, .. } => (address, size, 1, true),
            Effect::ScatterStore { address, .. } => (address, 4, 1, true),
            Effect::BlockStore { address, size, mask, .. } => (address, size, mask, true),
            Effect::Scalar(..) | Effect::Vector(..) => return,
        };
        let touches = |watch: &&Watchpoint| {
            let within =
                |byte: u32| address.wrapping_add(byte).wrapping_sub(watch.address) < watch.size;
            (if stores { watch.stores } else { watch.loads })
                && (0..32 * size).any(|byte| mask >> (byte / size) & 1 != 0 && within(byte))
        };
        if let Some(&watchpoint) = self.watchpoints.iter().find(touches) {
            self.halt = Some(Halt::Watchpoint(site.thread, watchpoint));
        }
    }

    fn retired(&mut self, site: Site, next_pc: u32) {
        let stack = &mut self.stacks[site.thread];
        stack.retire(site, next_pc, ());
        if self
            .returning
            .is_some_and(|(thread, depth)| thread == site.thread && stack.frames.len() <= depth)
        {
            self.halt.get_or_insert(Halt::Stepped(site.thread));
        } else if self.breakpoints.contains(&next_pc) {
            self.halt.get_or_insert(Halt::Breakpoint(site.thread));
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.halt.is_some() || self.trapped.is_some()
    }
}

impl<'a> Debugger<'a> {
    /// Takes over `machine`, whose program prints to `console`.
    pub fn new(machine: &'a mut Machine, console: &'a mut dyn Write) -> Self {
        let watcher = Watcher {
            breakpoints: BTreeSet::new(),
            watchpoints: Vec::new(),
            stacks: vec![CallStack::default(); machine.threads().len()],
            halt: None,
            trapped: None,
            returning: None,
        };
        Self { machine, console, watcher }
    }

    /// The machine.
    pub fn machine(&mut self) -> &mut Machine {
        self.machine
    }

    /// The addresses at which every thread stops.
    pub fn breakpoints(&mut self) -> &mut BTreeSet<u32> {
        &mut self.watcher.breakpoints
    }

    /// The memory that is watched.
    pub fn watchpoints(&mut self) -> &mut Vec<Watchpoint> {
        &mut self.watcher.watchpoints
    }

    /// Runs all threads.
    pub fn resume(&mut self, limits: &Limits) -> io::Result<Halt> {
        loop {
            let stop =
                self.machine.run_observed(Mode::Fast, limits, self.console, &mut self.watcher)?;
            let at_breakpoint =
                |&id: &usize| self.watcher.breakpoints.contains(&self.machine.threads()[id].pc());
            let trapped = self.watcher.trapped.take().filter(at_breakpoint).map(Halt::Breakpoint);
            match (self.watcher.halt.take().or(trapped), stop) {
                (Some(halt), _) => return Ok(halt),
                (None, Stop::Paused(pause)) if pause.reason == PauseReason::Observer => {}
                (None, stop) => return Ok(Halt::Stop(stop)),
            }
        }
    }

    /// Runs all threads until `thread` has no more than `depth` callers.
    pub fn return_to(&mut self, thread: usize, depth: usize, limits: &Limits) -> io::Result<Halt> {
        self.watcher.returning = Some((thread, depth));
        let halt = self.resume(limits);
        self.watcher.returning = None;
        halt
    }

    /// Runs one instruction of `thread` alone: all its lanes, or up to its trap handler.
    pub fn step(&mut self, thread: usize) -> io::Result<Halt> {
        loop {
            let stop = self.machine.step(thread, self.console, &mut self.watcher)?;
            self.watcher.trapped = None;
            match (stop, self.watcher.halt.take()) {
                (Some(stop), _) => return Ok(Halt::Stop(stop)),
                (_, Some(halt @ Halt::Watchpoint(..))) => return Ok(halt),
                _ if self.machine.threads()[thread].lane == 0 => return Ok(Halt::Stepped(thread)),
                _ => {}
            }
        }
    }

    /// Where `thread` stands, then the calls and traps that led there.
    pub fn backtrace(&self, thread: usize) -> Vec<u32> {
        let callers = self.watcher.stacks[thread].frames.iter().rev().map(|frame| frame.from);
        [self.machine.threads()[thread].pc()].into_iter().chain(callers).collect()
    }

    /// A byte as `thread` sees it, if that is RAM and, with the MMU on, its page is in a TLB.
    pub fn read(&mut self, thread: usize, address: u32) -> Option<u8> {
        let physical = self.machine.state_mut().physical(thread, address)?;
        Some((self.machine.memory().word(physical)? >> (physical % 4 * 8)) as u8)
    }

    /// Changes a byte that [`read`](Self::read) can reach.
    pub fn write(&mut self, thread: usize, address: u32, byte: u8) -> Option<()> {
        let physical = self.machine.state_mut().physical(thread, address)?;
        self.machine.memory_mut().write(physical, &[byte])
    }

    /// Makes `thread` go on at `pc`.
    pub fn jump(&mut self, thread: usize, pc: u32) {
        let thread = &mut self.machine.state_mut().threads[thread];
        if thread.pc != pc {
            (thread.pc, thread.lane) = (pc, 0);
        }
    }
}
