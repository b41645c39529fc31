//! One core: its stages in order, and its side of the way to L2.

mod choice;
mod execute;

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;
use trilane_isa::nyuzi::Opcode;

use self::choice::Scheduler;
use super::arbiter::bits;
use super::cache::NO_LINE;
use super::data::DataSide;
use super::decode::Decoded;
use super::fetch::FrontEnd;
use super::issue::{EXECUTE, Entry, Issue};
use super::l2::{Request, RequestKind, Response};
use super::ledger::{Executed, Ledger};
use super::queues::Miss;
use crate::nyuzi::exec::{DecodeCache, Op, lane_address, scalar_address};
use crate::nyuzi::family::family;
use crate::nyuzi::memory::line_of;
use crate::nyuzi::policy::{Policies, ThreadView};
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::stop::Break;
use crate::nyuzi::{Cause, Config, Observer, Site, Stage, Thread};
use trilane_isa::nyuzi::config::Replacement;

/// Room for the instructions between issue and execution, and for the one that has just executed.
const SLOTS: usize = EXECUTE as usize + 1;

/// The slot of the instruction that executes in cycle `now`.
#[inline(always)]
fn executing(now: u64) -> usize {
    now.wrapping_sub(EXECUTE) as usize % SLOTS
}

/// What the cores share.
pub struct Shared {
    pub decoded: DecodeCache<Decoded>,
    pub random: Xoshiro256PlusPlus,
    pub executed: Executed,
    /// Why the run must stop after this cycle.
    pub stop: Option<Break>,
}

/// How a core stands after its last cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Busy,
    /// It has no work until it is woken.
    Asleep,
    /// It may have done something that reaches beyond it: a request, a fault or a control register.
    Outgoing,
}

pub struct Pipeline {
    pub front: FrontEnd,
    pub data: DataSide,
    pub ledger: Ledger,
    issue: Issue,
    scheduler: Option<Box<Scheduler>>,
    /// Whether the choice of thread needs neither that nor a look at the units.
    takes_turns: bool,
    /// For each thread, the instruction whose second pass is to come.
    unanswered: Vec<Op>,
    /// Masks of threads.
    enabled: u32,
    blocked: u32,
    /// The thread that the memory pipeline rolls back in the coming cycle, and the same if that
    /// also blocks it.
    rollback: u32,
    rollback_blocks: u32,
    /// Whether the instruction that raises that rollback did not complete.
    refused: bool,
    /// Whether some thread has interrupts that it does not mask.
    takes_interrupts: bool,
    /// The threads that have changed how code is fetched. Programs count on the next taken branch
    /// to refetch, so it does even if it was predicted.
    refetching: u32,
    /// By the cycle of issue, modulo the length: the thread as a mask, or 0, and its instruction.
    issuers: [u32; SLOTS],
    issued: [Entry; SLOTS],
    /// The fetch hits and issues that the core's counters have.
    published: [u64; 2],
    /// See [`Standing::Outgoing`].
    outgoing: bool,
    /// The cycle by which everything issued has left no trace.
    drained: u64,
    /// Whether a store's line goes into the way that the hardware happens to pick.
    pub stray_store_way: bool,
    core: usize,
    first_thread: usize,
}

fn takes_interrupts(threads: &[Thread]) -> bool {
    threads.iter().any(|thread| thread.interrupt_enable != 0)
}

impl Pipeline {
    pub fn new(config: &Config, state: &State, core: usize, policies: &Policies) -> Self {
        let first_thread = core * state.threads_per_core;
        let threads = &state.threads[first_thread..][..state.threads_per_core];
        let (issue, views) =
            (Issue::new(config, threads), vec![ThreadView::default(); threads.len()]);
        let scheduler =
            policies.scheduler(config, core).map(|policy| Box::new(Scheduler { policy, views }));
        Self {
            front: FrontEnd::new(config, threads, core, policies),
            data: DataSide::new(config, policies),
            ledger: Ledger::new(threads.len(), state.clock),
            takes_turns: scheduler.is_none() && !issue.has_intervals(),
            issue,
            scheduler,
            unanswered: vec![Op::decode(0); threads.len()],
            enabled: 0,
            blocked: 0,
            rollback: 0,
            rollback_blocks: 0,
            refused: false,
            takes_interrupts: takes_interrupts(threads),
            refetching: 0,
            issuers: [0; _],
            issued: [Entry::default(); _],
            published: [0; _],
            outgoing: false,
            drained: 0,
            stray_store_way: config.l1d.replacement == Replacement::Rtl,
            core,
            first_thread,
        }
    }

    /// Takes over the caches and policies of an `earlier` one.
    pub fn inherit(&mut self, earlier: Pipeline, state: &State) {
        self.front.inherit(earlier.front, &state.memory);
        self.data.inherit(earlier.data);
        self.scheduler = earlier.scheduler;
    }

    /// Lets `threads` issue again after cycle `now`.
    pub fn wake(&mut self, threads: u32, now: u64) {
        self.blocked &= !threads;
        self.rollback_blocks &= !threads;
        for index in bits(threads) {
            let account = &mut self.ledger.threads[index];
            account.resumes = account.resumes.max(now + 1 + EXECUTE);
        }
    }

    /// Takes the threads that run from now on, and says whether they differ.
    pub fn enable(&mut self, enabled: u32, state: &State, observer: &mut impl Observer) -> bool {
        let changed = enabled ^ self.enabled;
        if changed != 0 {
            self.ledger = self.settled(changed, state, observer);
            self.enabled = enabled;
        }
        for index in bits(changed & enabled & !self.blocked) {
            let account = &mut self.ledger.threads[index];
            (account.rollback, account.resumes) = (Cause::Fetch, state.clock + EXECUTE);
            account.rollback_pc = state.threads[self.first_thread + index].pc;
        }
        changed != 0
    }

    /// What, but for its operands, keeps thread `index` from executing before cycle `end`.
    fn hold_up(&self, index: usize, end: u64) -> Cause {
        match &self.ledger.threads[index] {
            _ if self.enabled >> index & 1 == 0 => Cause::Suspended,
            account if self.blocked >> index & 1 != 0 || account.resumes >= end => account.rollback,
            _ if self.front.waiting >> index & 1 != 0 => Cause::FetchMiss,
            _ => Cause::Fetch,
        }
    }

    /// The ledger with the open cycles of the core and of `threads` charged to what holds them now.
    pub fn settled(&self, threads: u32, state: &State, observer: &mut impl Observer) -> Ledger {
        let cause = |index: usize| self.hold_up(index, state.clock);
        let mut ledger = self.ledger.clone();
        for index in bits(threads).take_while(|&index| index < state.threads_per_core) {
            ledger.settle_thread(index, self.site(state, index, 0), cause(index), observer);
        }
        ledger.settle_core(state.clock, bits(self.enabled).next().map_or(Cause::Suspended, cause));
        ledger
    }

    #[inline(always)]
    fn site(&self, state: &State, index: usize, word: u32) -> Site {
        let thread = self.first_thread + index;
        Site { thread, pc: state.threads[thread].pc, word, clock: state.clock }
    }

    /// Runs the cycles from the clock up to `end`, or fewer if it does not stay busy. Leaves the
    /// clock at the last of them.
    #[inline(never)]
    pub fn run(
        &mut self,
        state: &mut State,
        shared: &mut Shared,
        end: u64,
        observer: &mut impl Observer,
    ) -> Standing {
        let mut now = state.clock;
        loop {
            self.tick(now, state, shared, observer);
            if self.outgoing | (self.front.misses.unsent.entries != 0) {
                self.outgoing = false;
                return Standing::Outgoing;
            }
            if now >= self.drained
                && self.front.stages() | self.front.requests(self.enabled) == 0
                && self.issue.is_idle(now, self.enabled & !self.blocked)
            {
                return Standing::Asleep;
            }
            now += 1;
            if now >= end {
                return Standing::Busy;
            }
            state.clock = now;
        }
    }

    #[inline(always)]
    fn tick<O: Observer>(
        &mut self,
        now: u64,
        state: &mut State,
        shared: &mut Shared,
        observer: &mut O,
    ) {
        // These look at the start of the cycle, before a rollback.
        let mut fetch_requests = self.front.requests(self.enabled);
        if self.takes_interrupts {
            self.interrupt(state, shared);
        }

        let mut restarted = self.rollback;
        if restarted != 0 {
            self.roll_back_late(state, observer);
        }
        let thread = std::mem::take(&mut self.issuers[executing(now)]);
        if thread != 0 && self.execute(now, state, shared, thread, observer) {
            // With other latencies than the hardware's, both pipelines can roll back at once.
            restarted |= thread;
            self.restart(state, thread, observer);
        }
        let next = executing(now + 1);
        if self.issued[next].decoded.uses_itlb && self.issuers[next] != 0 {
            fetch_requests = 0;
        }
        let chosen = match self.issue.ready(now, self.enabled & !self.blocked) {
            0 => None,
            ready if self.takes_turns => self.issue.next_in_turn(ready),
            ready => self.choose(state, ready),
        };
        if let Some(index) = chosen {
            let (slot, id) = (now as usize % SLOTS, self.first_thread + index);
            (self.issuers[slot], self.drained) = (1 << index, now + EXECUTE + 1);
            let (entry, cache, thread) =
                (&mut self.issued[slot], &mut shared.decoded, || &state.threads[id]);
            let lanes_remain = self.issue.issue(index, entry, &mut self.front, cache, thread);
            observer.stage(id, now, Stage::Issued { lanes_remain });
        }
        self.front.advance(
            state,
            &mut shared.decoded,
            fetch_requests,
            restarted,
            observer,
            |index, head, cache| self.issue.take_head(now, index, head, cache),
        );
    }

    #[cold]
    fn interrupt(&mut self, state: &State, shared: &mut Shared) {
        let threads = state.cores[self.core].interrupted & !self.data.uninterruptible();
        if let Some((index, head)) = self.front.interrupt(threads) {
            self.issue.withdraw(index);
            self.issue.take_head(state.clock, index, head, &mut shared.decoded);
        }
    }

    /// Brings the two busiest of the core's counters up to date.
    pub fn publish(&mut self, state: &mut State) {
        let totals = [self.front.fifos.iter().map(|fifo| fifo.hits).sum(), self.issue.count];
        let earlier = std::mem::replace(&mut self.published, totals);
        let counters = &mut state.cores[self.core].counters;
        counters.add(Event::FetchHit, totals[0] - earlier[0]);
        counters.add(Event::Issued, totals[1] - earlier[1]);
    }

    /// Shows the core the `response` that it acts on at the end of the coming cycle. For a store,
    /// gives the way that the hardware picks.
    pub fn expect(
        &mut self,
        state: &State,
        response: &Response,
        random: &mut Xoshiro256PlusPlus,
    ) -> Option<usize> {
        let Request { kind, line, .. } = response.request;
        match kind {
            RequestKind::Fetch => self.front.filling = line,
            _ => self.data.arriving = Some(response.request),
        }
        (kind.is_store() && self.stray_store_way).then(|| self.store_way(state, random))
    }

    /// The L1D way that a store's response takes for an absent line. The hardware does not read the
    /// replacement bits for it, and gets those that the instruction now executing read, or junk.
    fn store_way(&self, state: &State, random: &mut Xoshiro256PlusPlus) -> usize {
        let slot = executing(state.clock);
        let address = bits(self.issuers[slot]).next().and_then(|index| {
            let thread = &state.threads[self.first_thread + index];
            let Entry { decoded: Decoded { op, .. }, lane, .. } = &self.issued[slot];
            match op.opcode {
                family!(arithmetic | extension | branch | trap) | Opcode::Eret => None,
                Opcode::LoadGath | Opcode::StoreScat => Some(lane_address(thread, op, *lane)),
                Opcode::Membar | Opcode::TlbInvalAll => None,
                Opcode::GetCr | Opcode::SetCr => Some(thread.scalars[op.immediate as usize % 32]),
                family!(load | store | block)
                | Opcode::DFlush
                | Opcode::DInvalidate
                | Opcode::IInvalidate
                | Opcode::DTlbInsert
                | Opcode::ITlbInsert
                | Opcode::TlbInval => Some(scalar_address(thread, op)),
            }
        });
        match address {
            Some(address) => self.data.tags.victim_way(line_of(address)),
            None => random.random::<u32>() as usize % self.data.tags.ways(),
        }
    }

    pub fn act_on(&mut self, state: &State, response: &Response, store_way: Option<usize>) {
        let request @ Request { kind, bytes, sent, .. } = response.request;
        (self.front.filling, self.data.arriving) = (NO_LINE, None);
        self.data.activity.l2_bytes += u64::from(request.bytes_back()) + u64::from(bytes);
        let waited = u64::from((state.clock as u32).wrapping_sub(sent));
        let woken = match kind {
            RequestKind::Fetch => return self.front.fill(request, &state.memory),
            _ if kind.is_load() => {
                self.data.activity.load_queue_cycles += waited;
                self.data.fill(request, state.clock)
            }
            _ => {
                self.data.activity.store_queue_cycles += waited;
                self.data.acknowledge(response, store_way)
            }
        };
        if response.missed && matches!(kind, RequestKind::Load | RequestKind::Prefetch) {
            bits(woken).for_each(|index| self.ledger.threads[index].rollback = Cause::Memory);
        }
        self.wake(woken, state.clock);
    }

    #[inline(always)]
    pub fn has_request(&self) -> bool {
        self.front.misses.unsent.entries | self.data.unsent_to_l2() != 0
    }

    /// Moves the arbiters of the three queues on, and if L2 `accepts`, hands it one request: a load
    /// before a fetch, a fetch before a store, and a store before a prefetch.
    pub fn offer_request(&mut self, state: &mut State, accepts: bool) -> Option<Request> {
        let (front, data) = (&mut self.front, &mut self.data);
        let offers =
            (data.misses.unsent.offer(), front.misses.unsent.offer(), data.unsent_stores.offer());
        let mut bytes = 0;
        let (entry, kind, line, pc) = match offers {
            _ if !accepts => return None,
            (Some(entry), _, _) => {
                data.misses.unsent.remove(entry);
                let Miss { line, sync, pc, .. } = data.misses.entries[entry];
                (entry, if sync { RequestKind::LoadSync } else { RequestKind::Load }, line, pc)
            }
            (_, Some(entry), _) => {
                front.misses.unsent.remove(entry);
                let Miss { line, pc, .. } = front.misses.entries[entry];
                (entry, RequestKind::Fetch, line, pc)
            }
            (_, _, Some(entry)) => {
                data.unsent_stores.remove(entry);
                let (kind, line) = data.queued_request(entry)?;
                bytes = data.threads[entry].store.bytes.count_ones() as u8;
                (entry, kind, line, data.threads[entry].store_pc)
            }
            _ => {
                let (entry, Miss { line, pc, .. }) = data.prefetches.send()?;
                (entry, RequestKind::Prefetch, line, pc)
            }
        };
        let plain_store = matches!(kind, RequestKind::Store | RequestKind::StoreLine);
        state.cores[self.core].counters.add(Event::Store, plain_store.into());
        let (core, entry, sent) = (self.core as u8, entry as u8, state.clock as u32);
        Some(Request { kind, line, core, entry, bytes, pc, sent })
    }
}
