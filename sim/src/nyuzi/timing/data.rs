//! A core's data side: the L1D's tags, its miss queue, the store queue and the I/O queue.
//!
//! The L1D is written through and updated by every store's response, so whatever it holds equals
//! the memory image, and it needs no data of its own. Each thread has one entry in each queue.
//! A deeper store queue keeps a backlog behind that entry, so stores still reach L2 in order.
//!
//! `store_sync` and device accesses take two passes: the first sends the request and is refused,
//! and the second collects the answer.

use super::queues::retry_limit;
use std::collections::VecDeque;

use super::arbiter::Unsent;
use super::cache::{NO_LINE, Slot, Tags};
use super::history::History;
use super::l2::{Request, RequestKind, Response};
use super::queues::{MissQueue, Prefetches, Streak};
use crate::nyuzi::counters::Activity;
use crate::nyuzi::exec::{CacheControl, Port};
use crate::nyuzi::memory::{Line, Store};
use crate::nyuzi::policy::{Access, Load, Policies, Prefetch, Purpose};
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::{Cause, Config};

#[derive(Clone, Default)]
pub struct Entries {
    /// What the store queue's entry holds, if anything.
    queued: Option<RequestKind>,
    pub store: Store,
    /// The instruction that made that store.
    pub store_pc: u32,
    backlog: VecDeque<(Store, u32)>,
    pub hits: u64,
    pub misses: u64,
    /// The device access that waits for the bus: its address, and the value if it writes.
    pub device: (u32, Option<u32>),
    /// The result of a first pass.
    pub answer: Option<u32>,
    streak: Streak,
}

pub struct DataSide {
    pub threads: Vec<Entries>,
    pub tags: Tags,
    pub misses: MissQueue,
    pub prefetches: Prefetches,
    prefetcher: Option<Box<dyn Prefetch>>,
    wanted: Vec<u32>,
    /// By slot, whether a prefetch brought its line and no load has used it.
    unused: Vec<bool>,
    history: History,
    pub activity: Activity,
    longest_backlog: usize,
    pub unsent_stores: Unsent,
    pub unsent_device_accesses: Unsent,
    /// The threads that the store queue has blocked.
    store_waiters: u32,
    /// The threads whose next `load_sync` is a second pass.
    load_sync_pending: u32,
    /// The threads between the passes of a `store_sync` or device access.
    pub answer_pending: u32,
    /// Its request whose response the core acts on at the end of this cycle.
    pub arriving: Option<Request>,
    retry_limit: u32,
    /// A line with a thread's own queued bytes in it.
    forwarded: Line,
}

impl DataSide {
    pub fn new(config: &Config, policies: &Policies) -> Self {
        let tags = Tags::new(&config.l1d, config.seed, policies);
        Self {
            threads: vec![Entries::default(); config.threads as usize],
            prefetches: Prefetches::new(config.queue.prefetch),
            prefetcher: policies.prefetcher(config),
            wanted: Vec::new(),
            unused: vec![false; tags.slots()],
            history: History::new(tags.slots()),
            activity: Activity::default(),
            tags,
            longest_backlog: config.queue.store as usize - 1,
            misses: MissQueue::new(config.threads as usize),
            unsent_stores: Unsent::default(),
            unsent_device_accesses: Unsent::default(),
            store_waiters: 0,
            load_sync_pending: 0,
            answer_pending: 0,
            arriving: None,
            retry_limit: retry_limit(config, &config.l1d),
            forwarded: [0; _],
        }
    }

    /// Takes over the lines of an `earlier` one, and what its prefetcher has learnt.
    pub fn inherit(&mut self, earlier: DataSide) {
        (self.tags, self.prefetcher) = (earlier.tags, earlier.prefetcher);
        (self.unused, self.history) = (earlier.unused, earlier.history);
    }

    /// Says whether it had the line. If not, that goes into the way which `stray` may give, modulo their number.
    #[inline(always)]
    pub fn warm(&mut self, access: Access, stray: impl FnOnce() -> Option<u32>) -> bool {
        let is_hit =
            self.tags.look_up(access.line, access.purpose == Purpose::Load, || access).is_some();
        if !is_hit {
            let slot =
                stray().map(|it| self.tags.slot(access.line, it as usize & (self.tags.ways() - 1)));
            let slot = slot.unwrap_or_else(|| self.tags.claim_victim(access));
            self.install(slot, access);
        }
        is_hit
    }

    /// The threads in the middle of an instruction of two passes.
    #[inline(always)]
    pub fn uninterruptible(&self) -> u32 {
        self.load_sync_pending | self.answer_pending
    }

    /// Whether a store has yet to reach memory.
    pub fn has_stores(&self) -> bool {
        self.threads.iter().any(|it| it.queued.is_some() || !it.backlog.is_empty())
    }

    /// The entries that wait for L2, of all queues together.
    #[inline(always)]
    pub fn unsent_to_l2(&self) -> u32 {
        self.misses.unsent.entries | self.unsent_stores.entries | self.prefetches.unsent
    }

    /// Whether anything waits for L2 or for the I/O bus.
    #[inline(always)]
    pub fn has_request(&self) -> bool {
        self.unsent_to_l2() | self.unsent_device_accesses.entries != 0
    }

    /// The request in the store queue's `entry`.
    pub fn queued_request(&self, entry: usize) -> Option<(RequestKind, u32)> {
        let Entries { queued, store, .. } = &self.threads[entry];
        let whole = *queued == Some(RequestKind::Store) && store.bytes == u64::MAX;
        Some((if whole { RequestKind::StoreLine } else { (*queued)? }, store.line))
    }

    /// Acts on the response to a load, and gives the threads that it wakes.
    pub fn fill(&mut self, request: Request, now: u64) -> u32 {
        let (line, is_prefetch) = (request.line, request.kind == RequestKind::Prefetch);
        let woken = match is_prefetch {
            true => self.prefetches.finish(request.entry.into()),
            false => self.misses.finish(request.entry.into()),
        };
        let (is_new, victim) =
            (self.tags.find(line).is_none(), self.tags.claim_victim(request.access()));
        if is_new {
            self.install(victim, request.access());
            self.unused[victim] = is_prefetch && woken == 0;
        }
        if let Some(prefetcher) = &mut self.prefetcher {
            prefetcher.filled(line, is_prefetch, now);
            let is_late = is_prefetch && woken != 0;
            self.activity.prefetches += u64::from(is_prefetch);
            self.activity.useful_prefetches += u64::from(is_late);
            self.activity.late_prefetches += u64::from(is_late);
        }
        woken
    }

    fn install(&mut self, slot: Slot, access: Access) {
        self.tags.put(slot, access.line);
        self.unused[slot] = false;
        let Activity { l1d_compulsory_misses, l1d_capacity_misses, l1d_conflict_misses, .. } =
            &mut self.activity;
        match access.purpose {
            Purpose::Load => self.history.fill(
                access.line,
                [l1d_compulsory_misses, l1d_capacity_misses, l1d_conflict_misses],
            ),
            _ => self.history.fill(access.line, [0; 3].each_mut()),
        }
    }

    /// Acts on the response to the store queue, and gives the threads that it wakes. A store's line
    /// goes into `way` if it is absent, or with none given into the set's victim.
    pub fn acknowledge(&mut self, response: &Response, way: Option<usize>) -> u32 {
        let (request, index) = (response.request, usize::from(response.request.entry));
        if request.kind.is_store() && self.tags.find(request.line).is_none() {
            let slot = way.map(|way| self.tags.slot(request.line, way));
            let slot = slot.unwrap_or_else(|| self.tags.claim_victim(request.access()));
            self.install(slot, request.access());
        }
        if self.unsent_stores.contains(index) {
            // The entry was taken afresh in this very cycle.
            return 0;
        }
        let own = &mut self.threads[index];
        own.queued = None;
        if let Some((next, pc)) = own.backlog.pop_front() {
            (own.queued, own.store, own.store_pc) = (Some(RequestKind::Store), next, pc);
            self.unsent_stores.add(index);
        }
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
    data: &'a mut DataSide,
    core: usize,
    index: usize,
    pc: u32,
    /// Set when a refused thread must also wait to be woken.
    pub blocks: bool,
    /// What a rollback is charged to.
    pub refusal: Cause,
}

impl<'a> TimedPort<'a> {
    #[inline(always)]
    pub fn new(data: &'a mut DataSide, core: usize, index: usize, pc: u32) -> Self {
        Self { data, core, index, pc, blocks: false, refusal: Cause::Branch }
    }

    #[inline(never)]
    fn prefetch(&mut self, state: &State, line: u32) {
        let (thread, pc, data) = (self.index, self.pc, &mut *self.data);
        let (Some(prefetcher), 0) = (&mut data.prefetcher, data.threads[thread].streak.of(line))
        else {
            return;
        };
        let slot = data.tags.find(line);
        let was_prefetched = slot.is_some_and(|it| std::mem::take(&mut data.unused[it]));
        data.activity.useful_prefetches += u64::from(was_prefetched);
        let load =
            Load { thread, pc, line, is_hit: slot.is_some(), was_prefetched, now: state.clock };
        prefetcher.observe(load, &mut data.wanted);
        for line in data.wanted.drain(..).filter(|&it| (it as usize) < state.memory.lines().len()) {
            if data.tags.find(line).is_none() && !data.misses.has(line) {
                data.prefetches.add(line, pc);
            }
        }
    }

    fn entries(&mut self) -> &mut Entries {
        &mut self.data.threads[self.index]
    }

    fn count(&self, state: &mut State, event: Event) {
        state.cores[self.core].counters.add(event, 1);
    }

    /// Whether the store queue's entry is free, or its response arrives in this cycle and no other line
    /// of the same vector has taken it.
    fn entry_is_free(&self) -> bool {
        let own = &self.data.threads[self.index];
        own.queued.is_none()
            || own.backlog.is_empty()
                && !self.data.unsent_stores.contains(self.index)
                && self.data.arriving.is_some_and(|request| {
                    usize::from(request.entry) == self.index && !request.kind.is_load()
                })
    }

    fn enqueue(&mut self, kind: RequestKind, store: &Store) {
        let (pc, entries) = (self.pc, self.entries());
        (entries.queued, entries.store, entries.store_pc) = (Some(kind), *store, pc);
        self.data.unsent_stores.add(self.index);
    }

    fn wait_for_store_queue<T>(&mut self, state: &mut State) -> Option<T> {
        self.count(state, Event::StoreRollback);
        self.data.store_waiters |= 1 << self.index;
        (self.blocks, self.refusal) = (true, Cause::StoreQueue);
        None
    }
}

impl Port for TimedPort<'_> {
    #[inline(always)]
    fn answer(&mut self) -> Option<u32> {
        if self.data.answer_pending >> self.index & 1 == 0 {
            return None;
        }
        let answer = self.entries().answer.take()?;
        self.data.answer_pending &= !(1 << self.index);
        Some(answer)
    }

    #[inline(always)]
    fn load<'a>(&'a mut self, state: &'a mut State, line: u32, sync: bool) -> Option<&'a Line> {
        let thread = u32::from(sync) << self.index;
        let first_pass = thread & !self.data.load_sync_pending != 0;
        self.data.load_sync_pending ^= thread;
        let is_filling = matches!(&self.data.arriving, Some(it) if it.kind.is_load());
        if self.data.prefetcher.is_some() && !sync {
            self.prefetch(state, line);
        }
        let access = Access { line, pc: self.pc, core: self.core, purpose: Purpose::Load };
        // A fill has the replacement bits to itself.
        if first_pass
            || self.data.tags.look_up(line, !is_filling, || access).is_none()
                && self.entries().streak.of(line) < self.data.retry_limit
        {
            self.count(state, Event::LoadMiss);
            let installing = self.data.arriving.filter(|it| is_filling || it.kind.is_store());
            self.blocks = sync || installing.is_none_or(|it| it.line != line);
            self.refusal = if sync { Cause::Sync } else { Cause::LoadMiss };
            self.entries().misses += 1;
            if self.blocks && (sync || !self.data.prefetches.join(self.index, line)) {
                self.data.misses.add(self.index, line, sync, self.pc);
            }
            self.entries().streak.add(line);
            return None;
        }
        self.count(state, Event::LoadHit);
        self.entries().hits += 1;
        self.entries().streak = Streak::default();
        let (own, contents) =
            (&self.data.threads[self.index], &state.memory.lines()[line as usize]);
        let queued = (own.queued == Some(RequestKind::Store)).then_some(&own.store);
        if queued.is_some_and(|store| store.line == line) || !own.backlog.is_empty() {
            self.data.forwarded = *contents;
            let stores = queued
                .into_iter()
                .chain(own.backlog.iter().map(|it| &it.0))
                .filter(|store| store.line == line);
            stores.for_each(|store| store.apply(&mut self.data.forwarded));
            return Some(&self.data.forwarded);
        }
        Some(contents)
    }

    #[inline(always)]
    fn store(&mut self, state: &mut State, store: &Store) -> Option<()> {
        let unsent = self.data.unsent_stores.contains(self.index);
        let own = self.entries();
        let open = (unsent && own.queued == Some(RequestKind::Store)).then_some(&mut own.store);
        if let Some(last) = own
            .backlog
            .back_mut()
            .map(|it| &mut it.0)
            .or(open)
            .filter(|last| last.line == store.line)
        {
            last.combine(store);
        } else if self.entry_is_free() {
            self.enqueue(RequestKind::Store, store);
        } else if self.entries().backlog.len() < self.data.longest_backlog {
            self.data.threads[self.index].backlog.push_back((*store, self.pc));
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
        self.wait_for_store_queue::<()>(state);
        self.refusal = Cause::Sync;
        None
    }

    fn device(&mut self, _: &mut State, address: u32, value: Option<u32>) -> Option<u32> {
        self.entries().device = (address, value);
        self.data.unsent_device_accesses.add(self.index);
        self.data.answer_pending |= 1 << self.index;
        (self.blocks, self.refusal) = (true, Cause::Device);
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
