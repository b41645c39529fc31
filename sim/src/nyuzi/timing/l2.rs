//! What the shared cache holds, and what a request does to that.
//!
//! A miss gets no answer on its first pass; it goes through again when its line has come.

use super::cache::{NO_LINE, Slot, Tags};
use super::history::History;
use crate::nyuzi::counters::Activity;
use crate::nyuzi::memory::{Line, Memory, Reservations};
use crate::nyuzi::policy::{Access, Policies, Purpose};
use crate::nyuzi::{Config, L2Events};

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
    /// The bytes that it stores.
    pub bytes: u8,
    /// The instruction that caused it.
    pub pc: u32,
    /// The low half of the cycle in which it left its core.
    pub sent: u32,
}

impl Request {
    pub fn access(self) -> Access {
        let purpose = match self.kind {
            RequestKind::Fetch => Purpose::Fetch,
            RequestKind::Prefetch => Purpose::Prefetch,
            kind if kind.is_load() => Purpose::Load,
            _ => Purpose::Store,
        };
        Access { line: self.line, pc: self.pc, core: self.core.into(), purpose }
    }

    /// The bytes of data in its response.
    pub fn bytes_back(self) -> u32 {
        if self.kind.is_load() || self.kind == RequestKind::Fetch { 64 } else { 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Writeback {
    pub line: u32,
    /// The `dflush` that waits for it.
    pub flush: Option<Request>,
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
    /// Whether it had to wait for memory.
    pub missed: bool,
    /// The slot that a store made dirty, or the dirty slot that was dropped unwritten.
    pub dirty_change: Option<Slot>,
}

/// A request on one pass, with what its lookup decided.
#[derive(Clone, Copy)]
pub struct InFlight {
    pub request: Request,
    pass: Pass,
    /// The pass that it must wait for.
    pub fill: Option<Pass>,
    pub writeback: Option<Writeback>,
    succeeded: bool,
    dirty_change: Option<Slot>,
}

impl InFlight {
    pub fn new(request: Request, pass: Pass) -> Self {
        Self { request, pass, fill: None, writeback: None, succeeded: true, dirty_change: None }
    }

    #[inline(always)]
    pub fn response(self) -> Response {
        let InFlight { request, pass, succeeded, dirty_change, .. } = self;
        Response { request, succeeded, missed: pass != Pass::First, dirty_change }
    }
}

pub struct L2 {
    tags: Tags,
    dirty: Vec<bool>,
    /// What SDRAM holds for each dirty slot, which is what `dinvalidate` goes back to.
    clean_copies: Vec<Line>,
    /// Whether that copy is known. Fast mode changes memory without a word to the cache.
    has_copy: Vec<bool>,
    pending_fills: Vec<u32>,
    history: History,
    threads_per_core: usize,
    pub events: L2Events,
    pub activity: Activity,
}

impl L2 {
    pub fn new(config: &Config, policies: &Policies) -> Self {
        let tags = Tags::new(&config.l2.whole(), config.seed, policies);
        Self {
            dirty: vec![false; tags.slots()],
            clean_copies: vec![[0; _]; tags.slots()],
            has_copy: vec![false; tags.slots()],
            history: History::new(tags.slots()),
            tags,
            pending_fills: Vec::new(),
            threads_per_core: config.threads as usize,
            events: L2Events::default(),
            activity: Activity::default(),
        }
    }

    /// The same lines after a stretch in fast mode, with nothing counted yet.
    pub fn resumed(mut self) -> Self {
        self.has_copy.fill(false);
        Self { events: L2Events::default(), activity: Activity::default(), ..self }
    }

    /// Gives the line of `access` the place that it would have.
    pub fn warm(&mut self, access: Access) {
        let slot = self.tags.look_up(access.line, true, || access).unwrap_or_else(|| {
            self.history.fill(access.line, [0; 3].each_mut());
            let slot = self.tags.claim_victim(access);
            self.tags.put(slot, access.line);
            self.dirty[slot] = false;
            slot
        });
        self.dirty[slot] |= access.purpose == Purpose::Store;
    }

    /// Says whether this pass gets a response.
    #[inline(always)]
    pub fn look_up(&mut self, flight: &mut InFlight, reservations: &mut Reservations) -> bool {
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

    /// The slot of a load's or store's line, or `None` if it must wait for memory.
    #[inline(always)]
    fn find_or_fill(&mut self, flight: &mut InFlight) -> Option<Slot> {
        let line = flight.request.line;
        if flight.pass == Pass::Fill {
            self.pending_fills.retain(|&pending| pending != line);
            let Activity { l2_compulsory_misses, l2_capacity_misses, l2_conflict_misses, .. } =
                &mut self.activity;
            self.history.fill(line, [l2_compulsory_misses, l2_capacity_misses, l2_conflict_misses]);
            let slot = self.tags.claim_victim(flight.request.access());
            if std::mem::take(&mut self.dirty[slot]) {
                self.events.l2_writebacks += 1;
                flight.writeback = Some(Writeback { line: self.tags.line_in(slot), flush: None });
            }
            self.tags.put(slot, line);
            self.events.l2_fills += 1;
            return Some(slot);
        }
        let hit = self.tags.look_up(line, true, || flight.request.access());
        match hit {
            Some(_) => self.events.l2_hits += u64::from(flight.pass == Pass::First),
            None => self.miss(flight),
        }
        hit
    }

    #[inline(never)]
    fn miss(&mut self, flight: &mut InFlight) {
        let is_pending = self.pending_fills.contains(&flight.request.line);
        self.pending_fills.extend((!is_pending).then_some(flight.request.line));
        flight.fill = Some(if is_pending { Pass::Duplicate } else { Pass::Fill });
        if flight.pass == Pass::First {
            self.events.l2_misses += 1;
            self.activity.l2_merged_misses += u64::from(is_pending);
            *match flight.request.access().purpose {
                Purpose::Fetch => &mut self.activity.l2_fetch_misses,
                Purpose::Load => &mut self.activity.l2_load_misses,
                Purpose::Store => &mut self.activity.l2_store_misses,
                Purpose::Prefetch => &mut self.activity.l2_prefetch_misses,
            } += 1;
        }
    }

    /// Keeps the clean copy of a line that a store is about to change, or restores it for a
    /// `dinvalidate`. Memory changes at responses, so this happens then too.
    pub fn track_clean_copy(&mut self, response: &Response, memory: &mut Memory) {
        if let Some(slot) = response.dirty_change {
            let line = memory.line_mut(response.request.line);
            match response.request.kind {
                RequestKind::InvalidateData if self.has_copy[slot] => {
                    *line = self.clean_copies[slot]
                }
                RequestKind::InvalidateData => {}
                _ => (self.clean_copies[slot], self.has_copy[slot]) = (*line, true),
            }
        }
    }
}
