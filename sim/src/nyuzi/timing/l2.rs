//! The shared cache: a delay line that takes one request a cycle.
//!
//! ```text
//! A  accepted     A+2  looked up     A+4  in the bus unit's queues     A+5  answered, by default
//! ```
//!
//! A miss gets no answer on its first pass; the bus unit sends it through again.

use super::bus::{Bus, Writeback};
use super::cache::{NO_LINE, Slot, Tags};
use crate::nyuzi::memory::{Memory, Reservations};
use crate::nyuzi::{Config, L2Events, Lanes};

const LOOKUP: u64 = 2;
const ENQUEUE: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    Fetch,
    Load,
    LoadSync,
    Prefetch,
    Store,
    /// A store of all 64 bytes, which needs nothing from memory.
    StoreLine,
    StoreSync,
    Flush,
    InvalidateData,
    InvalidateCode,
}

impl RequestKind {
    pub fn is_load(self) -> bool {
        matches!(self, Self::Load | Self::LoadSync | Self::Prefetch)
    }

    pub fn is_store(self) -> bool {
        matches!(self, Self::Store | Self::StoreLine | Self::StoreSync)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub kind: RequestKind,
    pub line: u32,
    pub core: u8,
    /// The index in its core of the thread whose queue entry this is.
    pub entry: u8,
}

/// Why a request is going through the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    First,
    /// It brings its line from memory.
    Fill,
    /// It missed while its line was already on the way, and looks again.
    Duplicate,
    /// Its line has been written to memory.
    Flushed,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub request: Request,
    /// Whether a store takes effect; only a `store_sync` can fail.
    pub succeeded: bool,
    /// Whether it had to wait for the bus unit.
    pub missed: bool,
    /// The slot that a store made dirty, or the dirty slot that was dropped unwritten.
    pub dirty_change: Option<Slot>,
}

/// A request in the delay line, with what its lookup decided.
#[derive(Clone, Copy)]
struct InFlight {
    request: Request,
    pass: Pass,
    fill: Option<Pass>,
    writeback: Option<Writeback>,
    response: Option<Response>,
}

pub struct L2 {
    tags: Tags,
    dirty: Vec<bool>,
    /// What SDRAM holds for each dirty slot, which is what `dinvalidate` goes back to.
    clean_copies: Vec<Lanes>,
    /// By the cycle of acceptance, modulo the length.
    in_flight: [Option<InFlight>; 64],
    /// Bit n is set if a request was accepted n cycles ago.
    ages: u64,
    latency: u64,
    pending_fills: Vec<u32>,
    bus: Bus,
    threads_per_core: usize,
    events: L2Events,
}

impl L2 {
    pub fn new(config: &Config, now: u64) -> Self {
        let tags = Tags::new(&config.l2, config.seed);
        Self {
            dirty: vec![false; tags.slots()],
            clean_copies: vec![[0; _]; tags.slots()],
            tags,
            in_flight: [None; _],
            ages: 0,
            pending_fills: Vec::new(),
            bus: Bus::new(config, now),
            latency: config.l2.latency.into(),
            threads_per_core: config.threads as usize,
            events: L2Events::default(),
        }
    }

    pub fn events(&self) -> L2Events {
        L2Events { bus_busy_cycles: self.bus.busy_cycles, ..self.events }
    }

    /// The next cycle in which [`tick`](Self::tick) must run, even with no new request.
    pub fn next_event(&self) -> u64 {
        if self.ages != 0 { 0 } else { self.bus.next_event() }
    }

    /// One cycle. Gives this cycle's response, and whether the port is open to the cores.
    pub fn tick(&mut self, now: u64, reservations: &mut Reservations) -> (Option<Response>, bool) {
        self.ages = self.ages << 1 & ((2 << self.latency) - 1);
        let (ages, slots) = (self.ages, self.in_flight.len() as u64);
        let aged = |age: u64| (ages >> age & 1 != 0).then(|| ((now - age) % slots) as usize);
        if let Some(index) = aged(LOOKUP)
            && let Some(mut flight) = self.in_flight[index]
        {
            self.look_up(&mut flight, reservations);
            self.in_flight[index] = Some(flight);
        }
        if let Some(flight) = aged(ENQUEUE).and_then(|index| self.in_flight[index].as_ref()) {
            self.bus.fills.extend(flight.fill.map(|pass| (flight.request, pass)));
            self.bus.writebacks.extend(flight.writeback);
        }
        let response =
            aged(self.latency).and_then(|index| self.in_flight[index].as_ref()?.response);
        let has_room = !self.bus.is_almost_full();
        let replay = self.bus.tick(now);
        if let Some((request, pass)) = replay {
            self.accept(now, request, pass);
        }
        (response, has_room && replay.is_none())
    }

    pub fn accept(&mut self, now: u64, request: Request, pass: Pass) {
        let flight = InFlight { request, pass, fill: None, writeback: None, response: None };
        self.in_flight[now as usize % self.in_flight.len()] = Some(flight);
        self.ages |= 1;
    }

    fn look_up(&mut self, flight: &mut InFlight, reservations: &mut Reservations) {
        let (request, line) = (flight.request, flight.request.line);
        let mut response = Response {
            request,
            succeeded: true,
            missed: flight.pass != Pass::First,
            dirty_change: None,
        };
        let hit = self.tags.find(line);
        match request.kind {
            RequestKind::InvalidateCode => {}
            RequestKind::InvalidateData => {
                if let Some(slot) = hit {
                    self.tags.put(slot, NO_LINE);
                    response.dirty_change = std::mem::take(&mut self.dirty[slot]).then_some(slot);
                }
            }
            RequestKind::Flush => {
                if flight.pass == Pass::First
                    && hit.is_some_and(|slot| std::mem::take(&mut self.dirty[slot]))
                {
                    self.events.l2_writebacks += 1;
                    flight.writeback = Some(Writeback { line, flush: Some(request) });
                    return;
                }
            }
            kind => {
                let Some(slot) = self.find_or_fill(flight, hit) else { return };
                let thread =
                    usize::from(request.core) * self.threads_per_core + usize::from(request.entry);
                if kind == RequestKind::LoadSync {
                    reservations.take(thread, line);
                }
                if kind.is_store() {
                    response.succeeded =
                        kind != RequestKind::StoreSync || reservations.holds(thread, line);
                    if response.succeeded {
                        reservations.cancel(line);
                    }
                    let was_dirty = std::mem::replace(&mut self.dirty[slot], true);
                    response.dirty_change = (!was_dirty).then_some(slot);
                }
            }
        }
        flight.response = Some(response);
    }

    /// The slot of a load's or store's line, or `None` if it must wait for the bus unit.
    fn find_or_fill(&mut self, flight: &mut InFlight, hit: Option<Slot>) -> Option<Slot> {
        let line = flight.request.line;
        if flight.pass == Pass::Fill {
            self.pending_fills.retain(|&pending| pending != line);
            let slot = self.tags.claim_victim(line);
            if std::mem::take(&mut self.dirty[slot]) {
                self.events.l2_writebacks += 1;
                flight.writeback = Some(Writeback { line: self.tags.line_in(slot), flush: None });
            }
            self.tags.put(slot, line);
            self.events.l2_fills += 1;
            return Some(slot);
        }
        let total =
            if hit.is_some() { &mut self.events.l2_hits } else { &mut self.events.l2_misses };
        *total += u64::from(flight.pass == Pass::First);
        match hit {
            Some(slot) => self.tags.touch(slot),
            None if self.pending_fills.contains(&line) => flight.fill = Some(Pass::Duplicate),
            None => {
                self.pending_fills.push(line);
                flight.fill = Some(Pass::Fill);
            }
        }
        hit
    }

    /// Keeps the clean copy of a line that a store is about to change, or restores it for a
    /// `dinvalidate`. Memory changes at responses, so this happens then too.
    pub fn track_clean_copy(&mut self, response: &Response, memory: &mut Memory) {
        if let Some(slot) = response.dirty_change {
            let line = memory.line_mut(response.request.line);
            match response.request.kind {
                RequestKind::InvalidateData => *line = self.clean_copies[slot],
                _ => self.clean_copies[slot] = *line,
            }
        }
    }
}
