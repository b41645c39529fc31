//! The issue stage: the scoreboard, the writeback port, and the choice of thread.
//!
//! The scoreboard holds the cycle from which each register may be used. So the cycle from which an
//! instruction can issue is worked out once, when it reaches the head of its FIFO.

use trilane_isa::nyuzi::LANES;

use super::arbiter::{Arbiter, bits};
use super::decode::{Decoded, REGISTER_SLOTS, Unit};
use super::fetch::FrontEnd;
use super::policy::scheduler::{self, Choose};
use crate::nyuzi::exec::lane_address;
use crate::nyuzi::memory::line_of;
use crate::nyuzi::{Cause, Config, Thread};

/// The cycles from issue to execution.
pub const EXECUTE: u64 = 3;
/// The cycles from writeback until an instruction that waits for the register can issue.
const RELEASE: u32 = 2;
/// What forwarding saves: that, and the two stages before execution.
const BYPASS: u32 = RELEASE + 2;

/// A cycle, with the unit that is waited for until then in its low bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Readiness(u64);

impl Readiness {
    #[inline(always)]
    pub fn cycle(self) -> u64 {
        self.0 >> 2
    }

    #[inline(always)]
    pub fn cause(self) -> Cause {
        [Cause::Integer, Cause::Load, Cause::Multiply, Cause::Float][self.0 as usize % 4]
    }
}

/// An instruction between issue and execution.
#[derive(Clone, Copy, Default)]
pub struct Issued {
    /// Its thread as a mask, or 0 for a bubble.
    pub thread: u32,
    /// Its place in that thread's ring.
    pub place: u8,
    /// The first lane of a gather or scatter in this slot, and how many more share it.
    pub lane: u8,
    pub more_lanes: u8,
    /// Whether it keeps the front end from the ITLB in the cycle before it executes.
    pub uses_itlb: bool,
}

struct Scoreboard {
    /// When the head of the FIFO can issue, and the writeback cycle that it needs then, as a mask.
    ready: u64,
    writeback: u64,
    /// The next lane to issue of a gather or scatter.
    lane: u8,
    registers: [Readiness; REGISTER_SLOTS],
}

pub struct Issue {
    scoreboards: Vec<Scoreboard>,
    /// The threads whose FIFO has a new head.
    stale: u32,
    /// Bit n is set if the writeback port is taken n cycles after the latest issue.
    writebacks: u64,
    latest: u64,
    /// By unit: the cycles from issue to writeback, and to the issue of a dependent instruction.
    to_writeback: [u32; 4],
    to_dependent: [u32; 4],
    coalesce: bool,
    /// Coalescing needs the addresses at issue, which is too early for forwarding.
    address_delay: u64,
    arbiter: Arbiter,
    scheduler: Option<Box<dyn Choose>>,
}

impl Issue {
    pub fn new(config: &Config, threads: &[Thread], core: usize) -> Self {
        let latencies = [
            config.latency.integer,
            config.l1d.latency,
            config.latency.multiply,
            config.latency.float,
        ];
        let saved = if config.forwarding { BYPASS } else { 0 };
        let scoreboard = |thread: &Thread| Scoreboard {
            ready: 0,
            writeback: 0,
            lane: thread.lane,
            registers: [Readiness(0); _],
        };
        Self {
            scoreboards: threads.iter().map(scoreboard).collect(),
            stale: u32::MAX,
            writebacks: 0,
            latest: 0,
            to_writeback: latencies.map(|latency| latency - RELEASE),
            to_dependent: latencies.map(|latency| latency - saved),
            coalesce: config.coalesce,
            address_delay: if config.coalesce { saved.into() } else { 0 },
            arbiter: Arbiter::default(),
            scheduler: scheduler::build(config, core),
        }
    }

    pub fn cycles_to_writeback(&self, unit: Unit) -> u32 {
        self.to_writeback[unit as usize]
    }

    /// Issues from one of the `candidates`, if any can. `threads` are the core's.
    #[inline(always)]
    pub fn tick(
        &mut self,
        now: u64,
        candidates: u32,
        front: &mut FrontEnd,
        threads: &[Thread],
    ) -> Option<Issued> {
        for index in bits(candidates & self.stale) {
            self.examine_head(index, front);
        }
        self.stale &= !candidates;
        let taken = self.writebacks >> (now - self.latest).min(63);
        let ready = bits(candidates).fold(0, |ready, index| {
            let scoreboard = &self.scoreboards[index];
            ready
                | u32::from((scoreboard.ready <= now) & (scoreboard.writeback & taken == 0))
                    << index
        });
        if ready == 0 {
            return None;
        }
        let index = match &mut self.scheduler {
            None => self.arbiter.grant(ready),
            Some(scheduler) => scheduler.choose(ready),
        };
        let (fifo, scoreboard) = (&front.fifos[index], &mut self.scoreboards[index]);
        let (place, lane) = (fifo.head(), scoreboard.lane);
        let head = &fifo.get(place).decoded;
        let mut issued =
            Issued { thread: 1 << index, place, lane, more_lanes: 0, uses_itlb: head.uses_itlb };
        (self.writebacks, self.latest) = (taken | scoreboard.writeback, now);
        let free = now + u64::from(self.to_dependent[head.unit as usize]);
        scoreboard.registers[head.destination()] = Readiness(free << 2 | head.unit as u64);
        if head.per_lane {
            if self.coalesce {
                issued.more_lanes = lanes_sharing_a_line(&threads[index], head, lane) - 1;
            }
            scoreboard.lane = (lane + 1 + issued.more_lanes) % LANES as u8;
            if scoreboard.lane != 0 {
                return Some(issued);
            }
        }
        front.pop(index);
        self.stale |= issued.thread;
        Some(issued)
    }

    #[inline(always)]
    fn examine_head(&mut self, index: usize, front: &mut FrontEnd) {
        let (head, scoreboard) = (front.fifos[index].head_mut(), &mut self.scoreboards[index]);
        let register = |slot: u8| scoreboard.registers[usize::from(slot) % REGISTER_SLOTS];
        head.operands =
            head.decoded.waits_for.into_iter().map(register).fold(Readiness(0), Ord::max);
        if head.decoded.per_lane {
            // Only lane 0 looks at the scoreboard.
            head.operands.0 =
                if scoreboard.lane == 0 { head.operands.0 + (self.address_delay << 2) } else { 0 };
        }
        scoreboard.ready = head.available.max(head.operands.cycle());
        scoreboard.writeback = 1 << self.to_writeback[head.decoded.unit as usize];
    }

    /// The first cycle in which one of `candidates` may issue, as far as is known.
    #[inline(always)]
    pub fn earliest(&self, candidates: u32) -> u64 {
        if candidates & self.stale != 0 {
            return 0;
        }
        bits(candidates).map(|index| self.scoreboards[index].ready).fold(u64::MAX, u64::min)
    }

    /// Frees the destination of an instruction that will not complete.
    #[inline(always)]
    pub fn squash(&mut self, index: usize, decoded: &Decoded) {
        self.scoreboards[index].registers[decoded.destination()] = Readiness(0);
    }

    #[inline(always)]
    pub fn restart(&mut self, index: usize, lane: u8) {
        self.scoreboards[index].lane = lane;
        self.stale |= 1 << index;
    }
}

/// How many lanes from `first` on are masked off or lie in one line.
#[inline(never)]
fn lanes_sharing_a_line(thread: &Thread, decoded: &Decoded, first: u8) -> u8 {
    let (mask, mut shared) = (thread.scalars[usize::from(decoded.op.mask)], None);
    let joins = |&lane: &u8| {
        let line = line_of(lane_address(thread, &decoded.op, lane));
        mask >> lane & 1 == 0 || *shared.get_or_insert(line) == line
    };
    (first..LANES as u8).take_while(joins).count() as u8
}
