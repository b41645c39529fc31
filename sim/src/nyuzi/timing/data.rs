//! A core's data side: the L1D's tags, its miss queue, the store queue and the I/O queue.
//!
//! The L1D is written through and updated by every store's response, so whatever it holds equals
//! the memory image, and it needs no data of its own. Each thread has one entry in each queue.
//!
//! `store_sync` and device accesses take two passes: the first sends the request and is refused,
//! and the second collects the answer.

use super::arbiter::Unsent;
use super::cache::{NO_LINE, Tags};
use super::l2::{RequestKind, Response};
use super::queues::MissQueue;
use crate::nyuzi::exec::{CacheControl, Port};
use crate::nyuzi::memory::Store;
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::{Config, Lanes};

#[derive(Clone, Default)]
pub struct Entries {
    /// What the store queue's entry holds, if anything.
    queued: Option<RequestKind>,
    pub store: Store,
    /// The device access that waits for the bus: its address, and the value if it writes.
    pub device: (u32, Option<u32>),
    /// The result of a first pass.
    pub answer: Option<u32>,
    /// See [`Config::may_starve`].
    awaited_line: Option<u32>,
}

pub struct DataSide {
    pub threads: Vec<Entries>,
    pub tags: Tags,
    pub misses: MissQueue,
    pub unsent_stores: Unsent,
    pub unsent_device_accesses: Unsent,
    /// The threads that the store queue has blocked.
    store_waiters: u32,
    /// The threads whose next `load_sync` is a second pass.
    load_sync_pending: u32,
    /// The threads between the passes of a `store_sync` or device access.
    pub answer_pending: u32,
    may_starve: bool,
    /// A line with a thread's own queued bytes in it.
    forwarded: Lanes,
}

impl DataSide {
    pub fn new(config: &Config) -> Self {
        Self {
            threads: vec![Entries::default(); config.threads as usize],
            tags: Tags::new(config.l1d),
            misses: MissQueue::new(config.threads as usize),
            unsent_stores: Unsent::default(),
            unsent_device_accesses: Unsent::default(),
            store_waiters: 0,
            load_sync_pending: 0,
            answer_pending: 0,
            may_starve: config.may_starve(config.l1d),
            forwarded: [0; _],
        }
    }

    /// The threads in the middle of an instruction of two passes.
    #[inline(always)]
    pub fn uninterruptible(&self) -> u32 {
        self.load_sync_pending | self.answer_pending
    }

    /// The request in the store queue's `entry`.
    pub fn queued_request(&self, entry: usize) -> Option<(RequestKind, u32)> {
        let Entries { queued, store, .. } = &self.threads[entry];
        let whole = *queued == Some(RequestKind::Store) && store.bytes == u64::MAX;
        Some((if whole { RequestKind::StoreLine } else { (*queued)? }, store.line))
    }

    /// Acts on the response to a load, and gives the threads that it wakes.
    pub fn fill(&mut self, entry: usize, line: u32) -> u32 {
        let victim = self.tags.claim_victim(line);
        if self.tags.find(line).is_none() {
            self.tags.put(victim, line);
        }
        self.misses.finish(entry)
    }

    /// Acts on the response to the store queue, and gives the threads that it wakes. A store's line
    /// goes into `way` if it is absent.
    pub fn acknowledge(&mut self, response: &Response, way: usize) -> u32 {
        let (request, index) = (response.request, usize::from(response.request.entry));
        if request.kind.is_store() && self.tags.find(request.line).is_none() {
            self.tags.put(self.tags.slot(request.line, way), request.line);
        }
        if self.unsent_stores.contains(index) {
            // The entry was taken afresh in this very cycle.
            return 0;
        }
        self.threads[index].queued = None;
        if request.kind == RequestKind::StoreSync {
            self.threads[index].answer = Some(response.succeeded.into());
        }
        let woken = self.store_waiters & 1 << index;
        self.store_waiters &= !woken;
        woken
    }

    pub fn invalidate(&mut self, line: u32) {
        if let Some(slot) = self.tags.find(line) {
            self.tags.put(slot, NO_LINE);
        }
    }
}

/// The data side as one instruction sees it, in the cycle in which it executes.
pub struct TimedPort<'a> {
    pub data: &'a mut DataSide,
    pub core: usize,
    pub index: usize,
    /// The response that this core acts on at the end of this cycle.
    pub response: Option<&'a Response>,
    /// Set when a refused thread must also wait to be woken.
    pub blocks: bool,
}

impl TimedPort<'_> {
    fn entries(&mut self) -> &mut Entries {
        &mut self.data.threads[self.index]
    }

    fn count(&self, state: &mut State, event: Event) {
        state.cores[self.core].counters.add(event, 1);
    }

    /// Whether the store queue's entry is free, or its response arrives in this cycle.
    fn entry_is_free(&self) -> bool {
        use RequestKind::{Fetch, Load, LoadSync};
        self.data.threads[self.index].queued.is_none()
            || self.response.is_some_and(|Response { request, .. }| {
                usize::from(request.entry) == self.index
                    && !matches!(request.kind, Fetch | Load | LoadSync)
            })
    }

    fn enqueue(&mut self, kind: RequestKind, store: &Store) {
        let entries = self.entries();
        (entries.queued, entries.store) = (Some(kind), *store);
        self.data.unsent_stores.add(self.index);
    }

    fn wait_for_store_queue<T>(&mut self, state: &mut State) -> Option<T> {
        self.count(state, Event::StoreRollback);
        self.data.store_waiters |= 1 << self.index;
        self.blocks = true;
        None
    }
}

impl Port for TimedPort<'_> {
    fn answer(&mut self) -> Option<u32> {
        let answer = self.entries().answer.take()?;
        self.data.answer_pending &= !(1 << self.index);
        Some(answer)
    }

    #[inline(always)]
    fn load<'a>(&'a mut self, state: &'a mut State, line: u32, sync: bool) -> Option<&'a Lanes> {
        let thread = u32::from(sync) << self.index;
        let first_pass = thread & !self.data.load_sync_pending != 0;
        self.data.load_sync_pending ^= thread;
        let request = self.response.map(|response| response.request);
        let fill =
            request.filter(|it| matches!(it.kind, RequestKind::Load | RequestKind::LoadSync));
        let awaited = self.data.may_starve && self.entries().awaited_line.take() == Some(line);
        match self.data.tags.find(line) {
            Some(slot) if !first_pass && fill.is_none() => self.data.tags.touch(slot),
            hit if !first_pass && (hit.is_some() || awaited) => {}
            _ => {
                self.count(state, Event::LoadMiss);
                let installing = fill.or(request.filter(|it| it.kind.is_store()));
                self.blocks = sync || installing.is_none_or(|it| it.line != line);
                if self.blocks {
                    self.data.misses.add(self.index, line, sync);
                }
                self.entries().awaited_line = Some(line);
                return None;
            }
        }
        self.count(state, Event::LoadHit);
        let (own, contents) =
            (&self.data.threads[self.index], &state.memory.lines()[line as usize]);
        if own.queued == Some(RequestKind::Store) && own.store.line == line {
            self.data.forwarded = *contents;
            own.store.apply(&mut self.data.forwarded);
            return Some(&self.data.forwarded);
        }
        Some(contents)
    }

    #[inline(always)]
    fn store(&mut self, state: &mut State, store: &Store) -> Option<()> {
        let unsent = self.data.unsent_stores.contains(self.index);
        let own = self.entries();
        if unsent && own.queued == Some(RequestKind::Store) && own.store.line == store.line {
            own.store.combine(store);
        } else if self.entry_is_free() {
            self.enqueue(RequestKind::Store, store);
        } else {
            return self.wait_for_store_queue(state);
        }
        Some(())
    }

    fn store_sync(&mut self, state: &mut State, store: &Store) -> Option<bool> {
        if !self.entry_is_free() {
            return self.wait_for_store_queue(state);
        }
        self.enqueue(RequestKind::StoreSync, store);
        self.data.answer_pending |= 1 << self.index;
        self.wait_for_store_queue(state)
    }

    fn device(&mut self, _: &mut State, address: u32, value: Option<u32>) -> Option<u32> {
        self.entries().device = (address, value);
        self.data.unsent_device_accesses.add(self.index);
        self.data.answer_pending |= 1 << self.index;
        self.blocks = true;
        None
    }

    fn cache_control(&mut self, state: &mut State, control: CacheControl, line: u32) -> Option<()> {
        let kind = match control {
            CacheControl::Flush => RequestKind::Flush,
            CacheControl::InvalidateData => RequestKind::InvalidateData,
            CacheControl::InvalidateCode => RequestKind::InvalidateCode,
        };
        self.barrier(state)?;
        self.enqueue(kind, &Store { line, ..Store::default() });
        Some(())
    }

    fn barrier(&mut self, state: &mut State) -> Option<()> {
        if self.entry_is_free() { Some(()) } else { self.wait_for_store_queue(state) }
    }
}
