//! The way through the shared cache on a machine whose memory overlaps.
//!
//! ```text
//! core --link--> input --+--> bank --> responses --link--> core
//!                replays-+      |
//!                   ^           +--> miss registers, writebacks --> channel of SDRAM
//!                   +--------------------------------------------------+
//! ```
//!
//! A store takes effect when its bank answers, and not when its core hears of that. All accesses of a
//! line go through one bank, so they keep their order however long the links take.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::bus::RESERVE;
use super::delay_line::ENQUEUE;
use super::dram::Dram;
use super::l2::{InFlight, L2, Pass, Request, RequestKind, Response, Writeback};
use crate::nyuzi::Config;
use crate::nyuzi::memory::Reservations;

/// Items in the order of the cycles from which they can be taken.
struct Timed<T>(VecDeque<(u64, T)>);

impl<T> Default for Timed<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Timed<T> {
    fn pop(&mut self, now: u64) -> Option<T> {
        self.0.pop_front_if(|it| it.0 <= now).map(|it| it.1)
    }

    /// The cycle of the first, if it `can_go` then.
    fn due(&self, can_go: impl FnOnce(&T) -> bool) -> u64 {
        self.0.front().filter(|it| can_go(&it.1)).map_or(u64::MAX, |it| it.0)
    }
}

/// One end of the crossbar: the first cycles in which its two links are free, and what is on its way in.
struct End<T> {
    sends: u64,
    receives: u64,
    incoming: Timed<T>,
}

impl<T> Default for End<T> {
    fn default() -> Self {
        Self { sends: 0, receives: 0, incoming: Timed::default() }
    }
}

#[derive(Default)]
struct Bank {
    end: End<Request>,
    /// They go before what comes from the cores.
    replays: VecDeque<(Request, Pass)>,
    /// The lines that have missed and have no register yet.
    reads: Timed<u32>,
    /// Its misses that hold a register, and its writebacks that memory has not taken.
    outstanding: usize,
    writebacks: usize,
    responses: Timed<Response>,
}

/// What waits for room in one channel. A full channel thus holds up no request for another.
#[derive(Default)]
struct Door {
    reads: Timed<u32>,
    writebacks: Timed<Writeback>,
}

/// The requests that wait for one line, and the cycle of the first.
struct Miss(Vec<Request>, u64);

pub struct Network {
    cores: Vec<End<Response>>,
    banks: Vec<Bank>,
    misses: FxHashMap<u32, Miss>,
    doors: Vec<Door>,
    pub dram: Dram,
    dram_event: u64,
    arrived: Vec<u32>,
    registers: usize,
    most_writebacks: usize,
    l2_latency: u64,
    link_latency: u64,
    link_bytes: u32,
}

impl Network {
    pub fn new(config: &Config, now: u64) -> Self {
        let queue = config.queue.l2 - RESERVE;
        let enough = (config.sdram.channels * config.sdram.requests).div_ceil(config.l2.banks);
        Self {
            cores: (0..config.cores).map(|_| End::default()).collect(),
            banks: (0..config.l2.banks).map(|_| Bank::default()).collect(),
            misses: FxHashMap::default(),
            doors: (0..config.sdram.channels).map(|_| Door::default()).collect(),
            dram: Dram::new(config, now),
            dram_event: u64::MAX,
            arrived: Vec::new(),
            registers: if config.l2.mshrs == 0 { enough.max(queue) } else { config.l2.mshrs }
                as usize,
            most_writebacks: queue as usize,
            l2_latency: config.l2.latency.into(),
            link_latency: config.interconnect.latency.into(),
            link_bytes: config.interconnect.width / 8,
        }
    }

    fn bank_of(&self, line: u32) -> usize {
        line as usize & (self.banks.len() - 1)
    }

    /// Whether the link of `core` can take a request.
    pub fn is_open(&self, core: usize, now: u64) -> bool {
        self.cores[core].sends <= now
    }

    pub fn send(&mut self, request: Request, now: u64) {
        let (bank, timing) = (self.bank_of(request.line), self.link_timing(request.bytes.into()));
        carry(
            &mut self.cores[usize::from(request.core)].sends,
            &mut self.banks[bank].end,
            now,
            timing,
            request,
        );
    }

    /// The latency of a message with so much data, and the cycles for which it holds each link.
    fn link_timing(&self, bytes: u32) -> (u64, u64) {
        (self.link_latency, bytes.div_ceil(self.link_bytes).max(1).into())
    }

    /// Whether `bank` takes requests from the cores: until a miss finds no register, or writebacks pile up.
    fn is_listening(&self, bank: &Bank) -> bool {
        bank.outstanding + bank.reads.0.len() <= self.registers
            && bank.writebacks < self.most_writebacks
    }

    /// One cycle. Adds the responses that take effect to `answered`, and those that reach their cores to `delivered`.
    pub fn tick(
        &mut self,
        now: u64,
        (l2, reservations): (&mut L2, &mut Reservations),
        answered: &mut Vec<Response>,
        delivered: &mut Vec<Response>,
    ) {
        let mut has_used_dram = self.dram_event <= now;
        if has_used_dram {
            self.dram.tick(now, &mut self.arrived);
        }
        for index in 0..self.arrived.len() {
            let bank = self.bank_of(self.arrived[index]);
            self.banks[bank].outstanding -= 1;
            self.replay(self.arrived[index], now, l2);
        }
        self.arrived.clear();
        // The banks take turns to be the first at the links.
        for turn in 0..self.banks.len() {
            let index = self.bank_of((now as u32).wrapping_mul(0x9e37_79b9) >> 24 ^ turn as u32);
            self.look_up(index, now, l2, reservations);
            let bank = &mut self.banks[index];
            if bank.outstanding < self.registers
                && let Some(line) = bank.reads.pop(now)
            {
                bank.outstanding += 1;
                self.doors[self.dram.channel_of(line)].reads.0.push_back((now, line));
            }
            if let Some(response) = self.banks[index].responses.pop(now) {
                let timing = self.link_timing(response.request.bytes_back());
                let core = &mut self.cores[usize::from(response.request.core)];
                carry(&mut self.banks[index].end.sends, core, now, timing, response);
                answered.push(response);
            }
        }
        for index in 0..self.doors.len() {
            has_used_dram |= self.reach_memory(index, now);
        }
        if has_used_dram {
            self.dram_event = self.dram.next_event();
        }
        delivered.extend(self.cores.iter_mut().filter_map(|core| core.incoming.pop(now)));
    }

    /// Sends the requests that wait for `line` through its bank again.
    fn replay(&mut self, line: u32, now: u64, l2: &mut L2) {
        let Some(Miss(requests, since)) = self.misses.remove(&line) else { return };
        l2.activity.l2_miss_cycles += now.saturating_sub(since);
        let passes = [Pass::Fill].into_iter().chain(std::iter::repeat(Pass::Duplicate));
        let bank = self.bank_of(line);
        self.banks[bank].replays.extend(requests.into_iter().zip(passes));
    }

    #[inline(always)]
    fn look_up(&mut self, index: usize, now: u64, l2: &mut L2, reservations: &mut Reservations) {
        let (is_listening, bank) = (self.is_listening(&self.banks[index]), &mut self.banks[index]);
        let new = || is_listening.then(|| bank.end.incoming.pop(now))?.map(|it| (it, Pass::First));
        let Some((request, pass)) = bank.replays.pop_front().or_else(new) else { return };
        let (mut flight, line, known) = (InFlight::new(request, pass), request.line, now + ENQUEUE);
        if l2.look_up(&mut flight, reservations) {
            bank.responses.0.push_back((now + self.l2_latency, flight.response()));
        }
        if let Some(writeback) = flight.writeback {
            bank.writebacks += 1;
            self.doors[self.dram.channel_of(writeback.line)]
                .writebacks
                .0
                .push_back((known, writeback));
        }
        match (flight.fill, self.misses.get_mut(&line)) {
            (None, _) => {}
            (Some(_), Some(miss)) => miss.0.push(request),
            (Some(Pass::Fill), None) if request.kind != RequestKind::StoreLine => {
                self.misses.insert(line, Miss(vec![request], known));
                bank.reads.0.push_back((known, line));
            }
            // It needs no data, or its line is among the replays already.
            (Some(pass), None) => bank.replays.push_back((request, pass)),
        }
    }

    /// Offers a channel a writeback and a read, and says whether it took any.
    #[inline(always)]
    fn reach_memory(&mut self, index: usize, now: u64) -> bool {
        let (Door { reads, writebacks }, dram) = (&mut self.doors[index], &mut self.dram);
        let written =
            writebacks.0.pop_front_if(|it| it.0 <= now && dram.offer(now, it.1.line, true));
        let read = reads.0.pop_front_if(|it| dram.offer(now, it.1, false));
        if let Some((_, Writeback { line, flush })) = written {
            let bank = self.bank_of(line);
            self.banks[bank].writebacks -= 1;
            self.banks[bank].replays.extend(flush.map(|it| (it, Pass::Flushed)));
        }
        written.is_some() || read.is_some()
    }

    /// The next cycle in which [`tick`](Self::tick) must run, even with no new request. It may have passed.
    pub fn next_event(&self) -> u64 {
        let bank = |bank: &Bank| {
            let own = [
                if bank.replays.is_empty() { u64::MAX } else { 0 },
                bank.end.incoming.due(|_| self.is_listening(bank)),
                bank.responses.due(|_| true),
                bank.reads.due(|_| bank.outstanding < self.registers),
            ];
            own.into_iter().fold(u64::MAX, u64::min)
        };
        let cores = self.cores.iter().map(|core| core.incoming.due(|_| true));
        let doors = self.doors.iter().map(|Door { reads, writebacks }| {
            let read = reads.due(|&line| self.dram.has_room(line, false));
            read.min(writebacks.due(|it| self.dram.has_room(it.line, true)))
        });
        self.banks.iter().map(bank).chain(cores).chain(doors).fold(self.dram_event, u64::min)
    }
}

/// Reserves the sender's link and the receiver's for a message.
fn carry<T>(sends: &mut u64, to: &mut End<T>, now: u64, (latency, cycles): (u64, u64), message: T) {
    let start = now.max(*sends);
    *sends = start + cycles;
    to.receives = to.receives.max(start + latency) + cycles;
    to.incoming.0.push_back((to.receives - 1, message));
}
