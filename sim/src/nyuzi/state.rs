//! Everything that a program can see, shared by both modes.
//!
//! Between instructions, a thread's `pc` and `lane` name the next thing that it will complete, and
//! each core's `interrupted` mask is up to date. So any engine can take over from any other.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use trilane_isa::nyuzi::config::Float;
use trilane_isa::nyuzi::{Scalar, Unit, UnitSet};

use super::Config;
use super::devices::{Devices, GUARD, GUARD_START, RELEASE, SERVICE, STACK_LIMIT};
use super::exec::Customs;
use super::memory::{Lanes, Memory, Reservations, low_lanes};
use super::stats::{Counters, Event};
use super::thread_set::ThreadSet;
use super::tlb::{PageFlags, Tlb};
use super::trap::{Flags, Trap, TrapKind, TrapRecord};

/// The slots of a thread's scalar file: one for every `u8`, so that indexing needs no check.
pub const SCALAR_SLOTS: usize = 256;
/// The slot that holds 0.
pub const ZERO: u8 = 32;
/// The slot that holds the mask of all lanes.
pub const ALL_LANES: u8 = 33;

pub(super) const NO_STACK_LIMIT: i32 = i32::MIN;

/// The registers of one hardware thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Thread {
    #[serde(with = "low_lanes_only")]
    pub(super) vectors: [Lanes; 32],
    /// The 32 registers, then constants that predecoded instructions name like registers.
    #[serde(with = "registers_only")]
    pub(super) scalars: [u32; SCALAR_SLOTS],
    pub(super) pc: u32,
    /// The lane at which a gather or scatter goes on.
    pub(super) lane: u8,
    pub(super) asid: u8,
    pub(super) page_directory: u32,
    pub(super) interrupt_enable: u16,
    pub(super) interrupt_latches: u16,
    /// The current record first.
    pub(super) traps: [TrapRecord; 3],
    pub(super) core: usize,
    pub(super) retired: u64,
    /// The lowest address of its stack, or [`NO_STACK_LIMIT`].
    pub(super) stack_limit: i32,
    /// What its arithmetic needs of the machine, where translated code can reach it.
    #[serde(skip)]
    pub(super) lanes: u8,
    #[serde(skip)]
    pub(super) customs: Customs,
}

/// A checkpoint has the lanes past 16 apart.
mod low_lanes_only {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Lanes;

    pub fn serialize<S: Serializer>(vectors: &[Lanes; 32], to: S) -> Result<S::Ok, S::Error> {
        vectors.map(|it| it.as_chunks::<16>().0[0]).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<[Lanes; 32], D::Error> {
        let widen = |low: [u32; 16]| std::array::from_fn(|lane| low.get(lane).map_or(0, |&it| it));
        Ok(<[[u32; 16]; 32]>::deserialize(from)?.map(widen))
    }
}

/// A checkpoint has no need of the constant slots.
mod registers_only {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::SCALAR_SLOTS;

    pub fn serialize<S: Serializer>(slots: &[u32; SCALAR_SLOTS], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(&slots[..32])
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<[u32; SCALAR_SLOTS], D::Error> {
        let mut slots = [0; SCALAR_SLOTS];
        slots[..32]
            .iter_mut()
            .zip(Vec::<u32>::deserialize(from)?)
            .for_each(|(slot, value)| *slot = value);
        Ok(slots)
    }
}

impl Thread {
    fn new(core: usize, pc: u32, lanes: u32) -> Self {
        let mut scalars = [0; SCALAR_SLOTS];
        scalars[usize::from(ALL_LANES)] = low_lanes(lanes);
        let mut traps = [TrapRecord::default(); 3];
        traps[0].flags = Flags::SUPERVISOR;
        Self {
            vectors: [[0; _]; _],
            scalars,
            pc,
            lane: 0,
            asid: 0,
            page_directory: 0,
            interrupt_enable: 0,
            interrupt_latches: 0,
            traps,
            core,
            retired: 0,
            stack_limit: NO_STACK_LIMIT,
            lanes: lanes as u8,
            customs: Customs::default(),
        }
    }

    /// Takes from a checkpoint all that is not the machine's.
    pub(super) fn restore(&mut self, mut saved: Self) {
        let (core, lanes, customs) = (self.core, self.lanes, self.customs.clone());
        saved.scalars[32..].copy_from_slice(&self.scalars[32..]);
        *self = Self { core, lanes, customs, lane: saved.lane % lanes, ..saved };
        self.traps.iter_mut().for_each(|record| record.lane %= lanes);
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u32 {
        self.pc
    }

    /// How many instructions it has completed.
    pub fn instructions(&self) -> u64 {
        self.retired
    }

    /// The scalar registers.
    pub fn scalars(&self) -> &[u32] {
        &self.scalars[..32]
    }

    /// The scalar registers, to change.
    pub fn scalars_mut(&mut self) -> &mut [u32] {
        &mut self.scalars[..32]
    }

    /// The vector registers, each with the machine's lanes.
    pub fn vectors(&self) -> Vec<&[u32]> {
        self.vectors.iter().map(|it| &it[..self.lanes.into()]).collect()
    }

    /// The vector registers, to change.
    pub fn vectors_mut(&mut self) -> Vec<&mut [u32]> {
        self.vectors.iter_mut().map(|it| &mut it[..self.lanes.into()]).collect()
    }

    /// The lanes that are on in the mask in `slot`.
    #[inline(always)]
    pub(super) fn mask(&self, slot: u8) -> u32 {
        self.scalars[usize::from(slot)] & self.scalars[usize::from(ALL_LANES)]
    }

    #[inline(always)]
    pub(super) fn flags(&self) -> Flags {
        self.traps[0].flags
    }

    /// Whether arithmetic that writes `value` to scalar `register` takes sp past the stack's limit.
    /// The comparison is signed, so that a frame larger than sp itself counts too.
    #[inline(always)]
    pub(super) fn overflows_stack(&self, register: u8, value: u32) -> bool {
        register == Scalar::SP.number()
            && (value as i32) < self.stack_limit
            && self.scalars[usize::from(register)] as i32 >= self.stack_limit
    }

    /// Whether any interrupt line could stop this thread.
    pub(super) fn is_interruptible(&self) -> bool {
        self.flags().contains(Flags::INTERRUPTS) && self.interrupt_enable != 0
    }

    /// The lines that ask for an interrupt and that this thread has enabled.
    pub(super) fn pending_interrupts(&self, level_triggered: u16, lines: u16) -> u16 {
        (lines & level_triggered | self.interrupt_latches & !level_triggered)
            & self.interrupt_enable
    }
}

/// What the threads of a core share.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Core {
    pub itlb: Tlb,
    pub dtlb: Tlb,
    pub trap_handler: u32,
    pub tlb_miss_handler: u32,
    pub level_triggered: u16,
    pub mailbox: u32,
    pub counters: Counters,
    /// The threads, by their index in the core, that should take an interrupt now.
    pub interrupted: u32,
}

impl Core {
    /// Takes all but the shape of its TLBs from a checkpoint.
    pub fn restore(&mut self, saved: &Self) {
        let (itlb, dtlb) = (self.itlb.refilled(&saved.itlb), self.dtlb.refilled(&saved.dtlb));
        *self = Self { itlb, dtlb, interrupted: 0, ..saved.clone() };
    }
}

pub(super) struct State {
    pub threads: Vec<Thread>,
    pub cores: Vec<Core>,
    pub threads_per_core: usize,
    pub enabled: ThreadSet,
    pub memory: Memory,
    pub reservations: Reservations,
    pub devices: Devices,
    pub float: Float,
    /// The units whose instructions do not trap.
    pub units: UnitSet,
    /// The physical address of a `break` that stands for the end of a fast-forward.
    pub goal: Option<u32>,
    /// Cycles in the timing model; one for each instruction or lane in fast mode.
    pub clock: u64,
    /// The sum of the threads' `retired`.
    pub retired: u64,
    /// What each thread last wrote to [`GUARD_START`].
    pub guard_starts: Vec<u32>,
    /// The instructions that have read outside a buffer.
    pub strays: BTreeSet<u32>,
    /// Whether the latest suspension named all threads, which is how a program halts the hardware.
    pub is_halted: bool,
    /// The addresses of the library's software arithmetic.
    pub arithmetic: std::ops::Range<u32>,
}

impl State {
    pub fn new(config: &Config, memory: Memory, entry: u32) -> Self {
        let (count, threads_per_core) = (config.thread_count() as usize, config.threads as usize);
        let core = |_| Core {
            itlb: Tlb::new(config.itlb),
            dtlb: Tlb::new(config.dtlb),
            trap_handler: 0,
            tlb_miss_handler: 0,
            level_triggered: 0,
            mailbox: 0,
            counters: Counters::default(),
            interrupted: 0,
        };
        let mut enabled = ThreadSet::new(count);
        enabled.set(0, true);
        Self {
            threads: (0..count)
                .map(|id| Thread::new(id / threads_per_core, entry, config.lanes))
                .collect(),
            cores: (0..config.cores).map(core).collect(),
            threads_per_core,
            enabled,
            memory,
            reservations: Reservations::new(count),
            devices: Devices::new(config),
            float: config.float,
            units: Unit::OPTIONAL.into_iter().filter(|&it| config.has(it)).collect(),
            goal: None,
            clock: 0,
            retired: 0,
            guard_starts: vec![0; count],
            strays: BTreeSet::new(),
            is_halted: false,
            arithmetic: 0..0,
        }
    }

    /// Where a debugger finds thread `id`'s virtual `address`, if a TLB knows. Permissions do not count.
    pub fn physical(&self, id: usize, address: u32) -> Option<u32> {
        let thread = &self.threads[id];
        if !thread.flags().contains(Flags::MMU) {
            return Some(address);
        }
        let Core { dtlb, itlb, .. } = &self.cores[thread.core];
        let mut pages = [dtlb, itlb].into_iter().filter_map(|tlb| tlb.find(address, thread.asid));
        pages.find(|page| page.flags.contains(PageFlags::PRESENT)).map(|page| page.physical)
    }

    /// Thread `id` writes `value` to the device register at `address`, or reads it.
    pub fn access_device(&mut self, id: usize, address: u32, value: Option<u32>) -> u32 {
        match (address, value.filter(|_| self.devices.has(address))) {
            (STACK_LIMIT, Some(limit)) => {
                self.threads[id].stack_limit =
                    if limit == 0 { NO_STACK_LIMIT } else { limit as i32 }
            }
            (SERVICE, Some(request)) => self.devices.serve(&mut self.memory, request),
            (GUARD_START, Some(start)) => self.guard_starts[id] = start,
            (GUARD | RELEASE, Some(bytes)) => {
                self.memory.guard(self.guard_starts[id], bytes, address == GUARD)
            }
            _ => {}
        }
        self.devices.access(self.clock, address, value)
    }

    /// Enters the handler of `trap`. Changes nothing and gives `false` if there is none.
    pub fn enter_trap(&mut self, id: usize, trap: Trap) -> bool {
        let thread = &mut self.threads[id];
        let core = &mut self.cores[thread.core];
        let mut flags = (thread.flags() - Flags::INTERRUPTS) | Flags::SUPERVISOR;
        let mut handler = core.trap_handler;
        if trap.kind == TrapKind::TlbMiss {
            flags -= Flags::MMU;
            handler = core.tlb_miss_handler;
        }
        if handler == 0 {
            return false;
        }
        core.counters.add(Event::Interrupt, (trap.kind == TrapKind::Interrupt).into());
        let [current, saved, _] = thread.traps;
        let entered = TrapRecord {
            flags,
            scratchpads: current.scratchpads,
            cause: trap.cause(),
            pc: thread.pc,
            address: trap.address,
            lane: thread.lane,
            syscall: trap.syscall,
        };
        thread.traps = [entered, current, saved];
        (thread.pc, thread.lane) = (handler, 0);
        self.review_interrupts(id);
        true
    }

    pub fn return_from_trap(&mut self, id: usize) {
        let thread = &mut self.threads[id];
        let [current, saved, oldest] = thread.traps;
        (thread.pc, thread.lane) = (current.pc, current.lane);
        thread.traps = [saved, oldest, oldest];
        self.review_interrupts(id);
    }

    /// Works out afresh whether thread `id` should take an interrupt.
    pub fn review_interrupts(&mut self, id: usize) {
        let thread = &self.threads[id];
        let core = &mut self.cores[thread.core];
        let wanted = thread.flags().contains(Flags::INTERRUPTS)
            && thread.pending_interrupts(core.level_triggered, self.devices.lines()) != 0;
        let index = id - thread.core * self.threads_per_core;
        core.interrupted = core.interrupted & !(1 << index) | u32::from(wanted) << index;
    }

    pub fn is_in_arithmetic(&self, id: usize) -> bool {
        self.arithmetic.contains(&self.threads[id].pc)
    }

    pub fn is_interrupted(&self, id: usize) -> bool {
        let core = self.threads[id].core;
        self.cores[core].interrupted >> (id - core * self.threads_per_core) & 1 != 0
    }

    /// Brings the devices and their interrupt lines up to the clock.
    #[inline(always)]
    pub fn poll_devices(&mut self) {
        if self.clock >= self.devices.next_event() {
            let rising = self.devices.advance(self.clock);
            self.latch(rising);
        }
    }

    /// Moves the clock on by `ticks` in which nothing touched a device, as if polling before each.
    pub fn pass_time(&mut self, ticks: u64) {
        self.clock += ticks;
        if self.devices.next_event() < self.clock {
            let mut rising = 0;
            while self.devices.next_event() < self.clock {
                rising |= self.devices.advance(self.devices.next_event());
            }
            self.latch(rising);
        }
    }

    #[cold]
    fn latch(&mut self, rising: u16) {
        for id in 0..self.threads.len() {
            self.threads[id].interrupt_latches |= rising;
            if self.threads[id].interrupt_enable != 0 {
                self.review_interrupts(id);
            }
        }
    }
}
