//! The issue stage: the scoreboard, the writeback port, and the choice of thread.
//!
//! The scoreboard holds the cycle from which each register may be used. So the cycle from which an
//! instruction can issue is worked out once, when it reaches the head of its FIFO, and its
//! thread is noted in a calendar for that cycle.

use trilane_isa::nyuzi::config::Timing;
use trilane_isa::nyuzi::{Opcode, Pipeline};

use super::arbiter::{Arbiter, bits};
use super::decode::{CLASSES, Decoded, REGISTER_SLOTS, class};
use super::fetch::{Fetched, FrontEnd, Remarks};
use crate::nyuzi::exec::{DecodeCache, Op, lane_address};
use crate::nyuzi::memory::line_of;
use crate::nyuzi::{Cause, Config, Thread};

/// The cycles from issue to execution.
pub const EXECUTE: u64 = Config::EXECUTE as u64;
/// More cycles than any latency.
const CALENDAR: usize = 64;

/// A cycle, with the unit that is waited for until then in its low bits.
#[derive(Clone, Copy, Default)]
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

/// An instruction from the head of its FIFO to its execution.
#[derive(Clone, Copy)]
pub struct Entry {
    pub decoded: Decoded,
    /// The first cycle in which the front end lets it issue, and the first in which its registers do.
    pub available: u64,
    pub operands: Readiness,
    pub remarks: Remarks,
    /// The first lane of a gather or scatter in this slot, and how many more share it.
    pub lane: u8,
    pub more_lanes: u8,
}

impl Default for Entry {
    fn default() -> Self {
        let (available, operands, remarks, lane, more_lanes) = Default::default();
        Self {
            decoded: Decoded::inert(Op::decode(0)),
            available,
            operands,
            remarks,
            lane,
            more_lanes,
        }
    }
}

struct Scoreboard {
    head: Entry,
    /// When the head can issue, and the writeback cycle that it needs then, as a mask.
    ready: u64,
    writeback: u64,
    registers: [Readiness; REGISTER_SLOTS],
}

pub struct Issue {
    scoreboards: Vec<Scoreboard>,
    /// The slots used.
    pub count: u64,
    /// The threads whose head has its operands.
    ready: u32,
    /// Those that join them in each cycle, modulo the length, and the last such cycle.
    calendar: [u32; CALENDAR],
    last_appointment: u64,
    /// Bit n is set if the writeback port is taken n cycles after `latest`.
    writebacks: u64,
    latest: u64,
    /// By the number of the opcode.
    timings: [Timing; 256],
    /// The cycle from which each class can issue again, if any has an interval.
    free_from: Option<Box<[u64; CLASSES]>>,
    last_lane: u8,
    coalesce: bool,
    /// Coalescing needs the addresses at issue, which is too early for forwarding or a short latency.
    address_delay: u64,
    arbiter: Arbiter,
}

impl Issue {
    pub fn new(config: &Config, threads: &[Thread]) -> Self {
        let mut timings = [Timing { latency: u32::MAX, ..Timing::default() }; _];
        for opcode in Opcode::all().filter(|it| it.unit().is_none_or(|unit| config.has(unit))) {
            timings[usize::from(opcode.number())] = config.timing(opcode);
        }
        let shortest = timings.iter().map(|it| it.latency).fold(u32::MAX, u32::min);
        let address_delay =
            (Config::EXECUTE + 2).saturating_sub(shortest).max(config.forwarding_gain());
        let scoreboard = |thread: &Thread| Scoreboard {
            ready: 0,
            writeback: 0,
            head: Entry { lane: thread.lane, ..Entry::default() },
            registers: [Readiness(0); _],
        };
        Self {
            scoreboards: threads.iter().map(scoreboard).collect(),
            count: 0,
            ready: 0,
            calendar: [0; _],
            last_appointment: 0,
            writebacks: 0,
            latest: 0,
            timings,
            free_from: timings.iter().any(|it| it.interval > 1).then(Box::default),
            last_lane: config.lanes as u8 - 1,
            coalesce: config.coalesce,
            address_delay: if config.coalesce { address_delay.into() } else { 0 },
            arbiter: Arbiter::default(),
        }
    }

    #[inline(always)]
    pub fn timing(&self, decoded: &Decoded) -> Timing {
        self.timings[usize::from(decoded.number)]
    }

    /// Those of the `running` threads whose head has its operands in this cycle.
    #[inline(always)]
    pub fn ready(&mut self, now: u64, running: u32) -> u32 {
        self.ready |= std::mem::take(&mut self.calendar[now as usize % CALENDAR]);
        if self.ready & running != 0 {
            self.writebacks >>= (now - std::mem::replace(&mut self.latest, now)).min(63);
        }
        self.ready & running
    }

    /// Whether a ready thread may have to wait for its unit.
    pub fn has_intervals(&self) -> bool {
        self.free_from.is_some()
    }

    /// The next of the `ready` threads, in turn, whose writeback cycle is not taken.
    #[inline(always)]
    pub fn next_in_turn(&mut self, mut ready: u32) -> Option<usize> {
        while ready != 0 {
            let index = self.arbiter.winner(ready);
            if self.scoreboards[index].writeback & self.writebacks == 0 {
                self.arbiter.move_past(index);
                return Some(index);
            }
            ready &= !(1 << index);
        }
        None
    }

    /// Those of the `ready` threads that find the writeback port and their unit free.
    pub fn unhindered(&self, ready: u32) -> u32 {
        let is_free = |&index: &usize| {
            let Scoreboard { head, writeback, .. } = &self.scoreboards[index];
            let class = usize::from(class(head.decoded.op.opcode));
            writeback & self.writebacks == 0
                && self.free_from.as_ref().is_none_or(|it| it[class] <= self.latest)
        };
        bits(ready).filter(is_free).map(|it| 1 << it).sum()
    }

    /// Makes the unit busy that the head of thread `index` is about to issue to.
    pub fn occupy(&mut self, index: usize) {
        let decoded = &self.scoreboards[index].head.decoded;
        let until = self.latest + u64::from(self.timing(decoded).interval);
        self.free_from.iter_mut().for_each(|it| it[usize::from(class(decoded.op.opcode))] = until);
    }

    pub fn head(&self, index: usize) -> &Entry {
        &self.scoreboards[index].head
    }

    /// Issues the head of thread `index` into `slot`. Says whether lanes of it remain.
    #[inline(always)]
    pub fn issue<'a>(
        &mut self,
        index: usize,
        slot: &mut Entry,
        front: &mut FrontEnd,
        cache: &mut DecodeCache<Decoded>,
        thread: impl FnOnce() -> &'a Thread,
    ) -> bool {
        let (now, Scoreboard { head, writeback, registers, .. }) =
            (self.latest, &mut self.scoreboards[index]);
        let unit = head.decoded.unit;
        let free = now + u64::from(self.timings[usize::from(head.decoded.number)].latency);
        registers[head.decoded.destination()] = Readiness(free << 2 | unit as u64);
        self.writebacks |= *writeback;
        self.count += 1;
        *slot = *head;
        if head.decoded.per_lane {
            if self.coalesce {
                slot.more_lanes = lanes_sharing_a_line(thread(), &head.decoded, head.lane) - 1;
            }
            head.lane = (head.lane + 1 + slot.more_lanes) & self.last_lane;
            if head.lane != 0 {
                return true;
            }
        }
        self.ready &= !(1 << index);
        if let Some(next) = front.pop(index) {
            self.take_head(now, index, next, cache);
        }
        false
    }

    /// Decodes the new head of thread `index`, and works out when after `now` it can issue.
    #[inline(always)]
    pub fn take_head(
        &mut self,
        now: u64,
        index: usize,
        fetched: &Fetched,
        cache: &mut DecodeCache<Decoded>,
    ) {
        let scoreboard = &mut self.scoreboards[index];
        let head = &mut scoreboard.head;
        fetched.decode_into(&mut head.decoded, cache);
        (head.available, head.remarks) = (fetched.available, fetched.remarks);
        let register = |&slot: &u8| scoreboard.registers[usize::from(slot)].0;
        let mut operands = head.decoded.waits_for.iter().map(register).fold(0, u64::max);
        if head.decoded.per_lane {
            // Only lane 0 looks at the scoreboard.
            operands = if head.lane == 0 { operands + (self.address_delay << 2) } else { 0 };
        } else if head.lane != 0 && head.decoded.is_vector && head.decoded.unit == Pipeline::Memory
        {
            // Consecutive lanes take one slot, wherever they go on from.
            head.lane = 0;
        }
        head.operands = Readiness(operands);
        let ready = head.available.max(head.operands.cycle()).max(now + 1);
        scoreboard.ready = ready;
        scoreboard.writeback = 1 << self.timings[usize::from(head.decoded.number)].writeback;
        self.calendar[ready as usize % CALENDAR] |= 1 << index;
        self.last_appointment = self.last_appointment.max(ready);
    }

    /// Forgets the head of thread `index`.
    #[inline(always)]
    pub fn withdraw(&mut self, index: usize) {
        self.calendar[self.scoreboards[index].ready as usize % CALENDAR] &= !(1 << index);
        self.ready &= !(1 << index);
    }

    /// Whether the stage needs no tick after `now` while only these threads are `running`.
    #[inline(always)]
    pub fn is_idle(&self, now: u64, running: u32) -> bool {
        now >= self.last_appointment && self.ready & running == 0
    }

    /// Frees the destination of an instruction that will not complete.
    #[inline(always)]
    pub fn squash(&mut self, index: usize, decoded: &Decoded) {
        self.scoreboards[index].registers[decoded.destination()] = Readiness(0);
    }

    #[inline(always)]
    pub fn restart(&mut self, index: usize, lane: u8) {
        self.scoreboards[index].head.lane = lane;
        self.withdraw(index);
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
    (first..thread.lanes).take_while(joins).count() as u8
}
