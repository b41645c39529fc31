//! The shared cache: a delay line that takes one request a cycle.
//!
//! ```text
//! A  accepted     A+2  looked up     A+4  in the bus unit's queues     A+5  answered, by default
//! ```
//!
//! A miss gets no answer on its first pass; the bus unit sends it through again.

use super::bus::{Bus, Writeback};
use super::cache::{NO_LINE, Slot, Tags};
use crate::nyuzi::memory::{Line, Memory, Reservations};
use crate::nyuzi::{Config, L2Events};

const LOOKUP: u64 = 2;
const ENQUEUE: u64 = 4;
/// More cycles than any latency.
const IN_FLIGHT: usize = 64;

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
    succeeded: bool,
    dirty_change: Option<Slot>,
}

impl InFlight {
    fn new(request: Request, pass: Pass) -> Self {
        Self { request, pass, fill: None, writeback: None, succeeded: true, dirty_change: None }
    }
}

pub struct L2 {
    tags: Tags,
    dirty: Vec<bool>,
    /// What SDRAM holds for each dirty slot, which is what `dinvalidate` goes back to.
    clean_copies: Vec<Line>,
    /// By the cycle of acceptance, modulo the length.
    in_flight: [InFlight; IN_FLIGHT],
    /// Bit n is set if a request comes to that stage, and has work there, n cycles after `latest`.
    lookups: u64,
    enqueues: u64,
    responses: u64,
    latest: u64,
    latency: u64,
    /// The stage of the lookup, which a short latency brings forward.
    lookup: u64,
    pending_fills: Vec<u32>,
    bus: Bus,
    threads_per_core: usize,
    events: L2Events,
}

impl L2 {
    pub fn new(config: &Config, now: u64) -> Self {
        let tags = Tags::new(&config.l2, config.seed);
        let nothing = Request { kind: RequestKind::Load, line: NO_LINE, core: 0, entry: 0 };
        Self {
            dirty: vec![false; tags.slots()],
            clean_copies: vec![[0; _]; tags.slots()],
            tags,
            in_flight: [InFlight::new(nothing, Pass::First); _],
            lookups: 0,
            enqueues: 0,
            responses: 0,
            latest: now,
            pending_fills: Vec::new(),
            bus: Bus::new(config, now),
            latency: config.l2.latency.into(),
            lookup: LOOKUP.min(config.l2.latency.into()),
            threads_per_core: config.threads as usize,
            events: L2Events::default(),
        }
    }

    pub fn events(&self) -> L2Events {
        L2Events { bus_busy_cycles: self.bus.busy_cycles, ..self.events }
    }

    /// The next cycle in which [`tick`](Self::tick) must run, even with no new request.
    #[inline(always)]
    pub fn next_event(&self) -> u64 {
        match (self.lookups | self.enqueues | self.responses) & !1 {
            0 => self.bus.next_event(),
            due => self.bus.next_event().min(self.latest + u64::from(due.trailing_zeros())),
        }
    }

    /// One cycle. Gives this cycle's response, and whether the port is open to the cores.
    #[inline(always)]
    pub fn tick(&mut self, now: u64, reservations: &mut Reservations) -> (Option<Response>, bool) {
        let passed = (now - std::mem::replace(&mut self.latest, now)).min(63);
        for due in [&mut self.lookups, &mut self.enqueues, &mut self.responses] {
            *due = (*due & !1) >> passed;
        }
        let aged = |age: u64| now.wrapping_sub(age) as usize % IN_FLIGHT;
        if self.lookups & 1 != 0 {
            let mut flight = self.in_flight[aged(self.lookup)];
            let is_answered = self.look_up(&mut flight, reservations);
            self.responses |= u64::from(is_answered) << (self.latency - self.lookup);
            let needs_bus = flight.fill.is_some() || flight.writeback.is_some();
            self.enqueues |= u64::from(needs_bus) << (ENQUEUE - self.lookup);
            self.in_flight[aged(self.lookup)] = flight;
        }
        if self.enqueues & 1 != 0 {
            let flight = &self.in_flight[aged(ENQUEUE)];
            self.bus.fills.extend(flight.fill.map(|pass| (flight.request, pass)));
            self.bus.writebacks.extend(flight.writeback);
        }
        let response = (self.responses & 1 != 0).then(|| {
            let InFlight { request, pass, succeeded, dirty_change, .. } =
                self.in_flight[aged(self.latency)];
            Response { request, succeeded, missed: pass != Pass::First, dirty_change }
        });
        let has_room = !self.bus.is_almost_full();
        let replay = if now >= self.bus.next_event() { self.bus.tick(now) } else { None };
        if let Some((request, pass)) = replay {
            self.accept(request, pass);
        }
        (response, has_room && replay.is_none())
    }

    /// Takes a request in the cycle of the latest tick.
    #[inline(always)]
    pub fn accept(&mut self, request: Request, pass: Pass) {
        self.in_flight[self.latest as usize % IN_FLIGHT] = InFlight::new(request, pass);
        self.lookups |= 1 << self.lookup;
    }

    /// Says whether this pass gets a response.
    #[inline(always)]
    fn look_up(&mut self, flight: &mut InFlight, reservations: &mut Reservations) -> bool {
        let (request, line) = (flight.request, flight.request.line);
        match request.kind {
            RequestKind::InvalidateCode => {}
            RequestKind::InvalidateData => {
                if let Some(slot) = self.tags.find(line) {
                    self.tags.put(slot, NO_LINE);
                    flight.dirty_change = std::mem::take(&mut self.dirty[slot]).then_some(slot);
                }
            }
            RequestKind::Flush => {
                let hit = self.tags.find(line).filter(|_| flight.pass == Pass::First);
                if hit.is_some_and(|slot| std::mem::take(&mut self.dirty[slot])) {
                    self.events.l2_writebacks += 1;
                    flight.writeback = Some(Writeback { line, flush: Some(request) });
                    return false;
                }
            }
            kind => {
                let Some(slot) = self.find_or_fill(flight) else { return false };
                let thread =
                    usize::from(request.core) * self.threads_per_core + usize::from(request.entry);
                if kind == RequestKind::LoadSync {
                    reservations.take(thread, line);
                }
                if kind.is_store() {
                    flight.succeeded =
                        kind != RequestKind::StoreSync || reservations.holds(thread, line);
                    if flight.succeeded {
                        reservations.cancel(line);
                    }
                    let was_dirty = std::mem::replace(&mut self.dirty[slot], true);
                    flight.dirty_change = (!was_dirty).then_some(slot);
                }
            }
        }
        true
    }

    /// The slot of a load's or store's line, or `None` if it must wait for the bus unit.
    #[inline(always)]
    fn find_or_fill(&mut self, flight: &mut InFlight) -> Option<Slot> {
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
        let hit = self.tags.look_up(line, true);
        let total =
            if hit.is_some() { &mut self.events.l2_hits } else { &mut self.events.l2_misses };
        *total += u64::from(flight.pass == Pass::First);
        match hit {
            Some(_) => {}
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
