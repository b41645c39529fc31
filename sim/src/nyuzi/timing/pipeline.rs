//! One core: its stages in order, execution and rollback.
//!
//! Whatever its pipeline, an instruction issued in cycle I takes effect in I+3, so instructions
//! execute in the order of issue and need no operands kept for them. What differs is when the
//! destination is free again, and when a rollback comes: at once for the integer pipeline, and a
//! cycle later for the memory pipeline. A squashed instruction never executes.

use rand::Rng;
use rand::rngs::SmallRng;
use trilane_isa::nyuzi::Opcode;

use super::arbiter::bits;
use super::data::{DataSide, TimedPort};
use super::decode::{Decoded, Unit};
use super::fetch::FrontEnd;
use super::issue::{EXECUTE, Issue, Issued};
use super::l2::{Request, RequestKind, Response};
use super::ledger::Ledger;
use crate::nyuzi::exec::{DecodeCache, Flow, Kind, Op, execute, lane_address, scalar_address};
use crate::nyuzi::memory::line_of;
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::stop::Break;
use crate::nyuzi::{Cause, Config, Observer, Replacement, Site, Stage};

/// What the cores share.
pub struct Shared {
    pub decoded: DecodeCache<Decoded>,
    pub random: SmallRng,
    /// Why the run must stop after this cycle.
    pub stop: Option<Break>,
}

pub struct Pipeline {
    pub front: FrontEnd,
    pub data: DataSide,
    pub ledger: Ledger,
    issue: Issue,
    /// For each thread, the instruction whose second pass is to come.
    unanswered: Vec<Op>,
    /// Masks of threads.
    enabled: u32,
    blocked: u32,
    /// The thread that the memory pipeline rolls back in the coming cycle, and the same if that
    /// also blocks it.
    rollback: u32,
    rollback_blocks: u32,
    /// The place in its ring of the instruction that raises that rollback, unless it completed.
    refused: Option<u8>,
    /// The threads that have changed how code is fetched. Programs count on the next taken branch
    /// to refetch, so it does even if it was predicted.
    refetching: u32,
    /// By the cycle of issue, modulo the length.
    issued: [Issued; 4],
    /// The cycle by which everything issued has left no trace.
    drained: u64,
    /// Whether a store's line goes into the way that the hardware happens to pick.
    stray_store_way: bool,
    core: usize,
    first_thread: usize,
}

impl Pipeline {
    pub fn new(config: &Config, state: &State, core: usize) -> Self {
        let first_thread = core * state.threads_per_core;
        let threads = &state.threads[first_thread..][..state.threads_per_core];
        Self {
            front: FrontEnd::new(config, state, core),
            data: DataSide::new(config),
            ledger: Ledger::new(threads.len(), state.clock),
            issue: Issue::new(config, threads, core),
            unanswered: vec![Op::decode(0); threads.len()],
            enabled: 0,
            blocked: 0,
            rollback: 0,
            rollback_blocks: 0,
            refused: None,
            refetching: 0,
            issued: [Issued::default(); _],
            drained: 0,
            stray_store_way: config.l1d.replacement == Replacement::Rtl,
            core,
            first_thread,
        }
    }

    /// The next cycle after `now` in which the core may have work, unless it is woken before.
    #[inline(always)]
    pub fn next_event(&self, now: u64) -> u64 {
        if (now < self.drained) | (self.front.stages() | self.front.requests(self.enabled) != 0) {
            return 0;
        }
        self.issue.earliest(self.issue_candidates())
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

    /// The ledger with the open cycles of the core and of `threads` charged to what holds them now.
    pub fn settled(&self, threads: u32, state: &State, observer: &mut impl Observer) -> Ledger {
        let cause = |index: usize| match &self.ledger.threads[index] {
            _ if self.enabled >> index & 1 == 0 => Cause::Suspended,
            account if self.blocked >> index & 1 != 0 || account.resumes >= state.clock => {
                account.rollback
            }
            _ if self.front.waiting >> index & 1 != 0 => Cause::FetchMiss,
            _ => Cause::Fetch,
        };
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

    #[inline(always)]
    fn issue_candidates(&self) -> u32 {
        self.enabled & self.front.nonempty & !self.blocked
    }

    /// One cycle, at the end of which the core acts on `response`.
    #[inline(always)]
    pub fn tick<O: Observer>(
        &mut self,
        state: &mut State,
        shared: &mut Shared,
        response: Option<&Response>,
        observer: &mut O,
    ) {
        // These look at the start of the cycle, before a rollback.
        let now = state.clock;
        let mut fetch_requests = self.front.requests(self.enabled);
        let due = (now.wrapping_sub(EXECUTE) % 4) as usize;
        let store_way = match response {
            Some(response) if response.request.kind.is_store() && self.stray_store_way => {
                Some(self.store_way(state, self.issued[due], &mut shared.random))
            }
            _ => None,
        };
        let interrupted = state.cores[self.core].interrupted;
        if interrupted != 0 {
            self.front.interrupt(interrupted & !self.data.uninterruptible());
        }

        let mut restarted = std::mem::take(&mut self.rollback);
        if restarted != 0 {
            self.blocked |= self.rollback_blocks;
            if let Some(place) = self.refused {
                let index = restarted.trailing_zeros() as usize;
                self.issue.squash(index, &self.front.fifos[index].get(place).decoded);
            }
            self.restart(state, restarted, observer);
        }
        let issued = std::mem::take(&mut self.issued[due]);
        if issued.thread != 0 && self.execute(state, shared, issued, response, observer) {
            // With other latencies than the hardware's, both pipelines can roll back at once.
            restarted |= issued.thread;
            self.restart(state, issued.thread, observer);
        }
        if self.issued[(due + 1) % 4].uses_itlb {
            fetch_requests = 0;
        }
        let candidates = self.issue_candidates();
        if candidates != 0
            && let Some(issued) = self.issue.tick(
                now,
                candidates,
                &mut self.front,
                &state.threads[self.first_thread..],
            )
        {
            self.issued[now as usize % 4] = issued;
            self.drained = now + EXECUTE + 1;
            state.cores[self.core].counters.add(Event::Issued, 1);
            if O::ACTIVE {
                let index = issued.thread.trailing_zeros() as usize;
                let lanes_remain = self.front.fifos[index].head() == issued.place;
                observer.stage(self.first_thread + index, now, Stage::Issued { lanes_remain });
            }
        }

        let fetched = response.map(|it| it.request).filter(|it| it.kind == RequestKind::Fetch);
        let filling = fetched.map(|request| request.line);
        self.front.advance(
            state,
            &mut shared.decoded,
            fetch_requests,
            restarted,
            filling,
            observer,
        );
        if let Some(response) = response {
            self.act_on(state, response, store_way);
        }
    }

    /// Carries out an instruction, and says whether its thread is rolled back in this same cycle.
    #[inline(always)]
    fn execute(
        &mut self,
        state: &mut State,
        shared: &mut Shared,
        issued: Issued,
        response: Option<&Response>,
        observer: &mut impl Observer,
    ) -> bool {
        let index = issued.thread.trailing_zeros() as usize;
        let entry = self.front.fifos[index].get(issued.place);
        let (decoded, site) = (&entry.decoded, self.site(state, index, entry.decoded.op.word));
        let front =
            (if entry.missed { Cause::FetchMiss } else { Cause::Fetch }, entry.available + EXECUTE);
        self.ledger.wait(
            index,
            site,
            front,
            (entry.operands.cause(), entry.operands.cycle() + EXECUTE),
            observer,
        );

        // A second pass must complete, even if its page has meanwhile left the ITLB.
        let second_pass = self.data.answer_pending & issued.thread != 0;
        let (id, op) =
            (site.thread, if second_pass { &self.unanswered[index] } else { &decoded.op });
        let mut port = TimedPort::new(&mut self.data, self.core, index, response);
        let (mask, retired) = (state.threads[id].scalars[usize::from(op.mask)], state.retired);
        // The endless loop that follows a thread's suspending itself is not counted as work.
        let parked = op.opcode == Opcode::B && op.immediate == 0 && !state.enabled.contains(id);
        let (mut flow, mut more_lanes) = (Flow::Replay, issued.more_lanes);
        if !parked {
            loop {
                flow = execute(state, id, op, &mut port, observer);
                if flow != Flow::NextLane || more_lanes == 0 {
                    break;
                }
                more_lanes -= 1;
            }
        }
        let (cause, blocks, completed) = (port.refusal, port.blocks, state.retired != retired);
        if completed || flow == Flow::NextLane {
            self.ledger.complete(index, site, observer);
            let writeback =
                site.clock + u64::from(self.issue.cycles_to_writeback(decoded.unit)) - EXECUTE;
            observer.stage(
                id,
                site.clock,
                Stage::Executed { writeback: completed.then_some(writeback) },
            );
        }
        if decoded.is_vector & completed {
            let stats = &mut self.ledger.threads[index].stats;
            stats.vector_instructions += 1;
            stats.active_lanes += u64::from((mask as u16).count_ones());
        }

        let mut in_order = matches!(flow, Flow::Next | Flow::NextLane);
        if let Some(predictor) = &mut self.front.predictor {
            if matches!(op.opcode, Opcode::Bz | Opcode::Bnz) {
                predictor.learn(index, entry.note, flow == Flow::Jump);
            }
            if entry.predicted {
                in_order = flow == Flow::Jump && self.refetching & issued.thread == 0;
            } else if op.kind == Kind::Control && op.opcode != Opcode::GetCr {
                self.refetching |= issued.thread;
            }
        }
        if in_order && op.word == decoded.op.word {
            return false;
        }
        match flow {
            Flow::Replay => self.unanswered[index] = decoded.op,
            // What runs after the last thread has stopped is no part of the program.
            Flow::Fault(cause) if !state.enabled.is_empty() => {
                _ = shared.stop.get_or_insert(Break::Fault(id, cause))
            }
            _ => {}
        }
        let late = decoded.unit == Unit::Memory;
        if late {
            (self.rollback, self.refused) = (issued.thread, (!completed).then_some(issued.place));
            self.rollback_blocks = if blocks { issued.thread } else { 0 };
        }
        let account = &mut self.ledger.threads[index];
        (account.rollback, account.rollback_pc) = (cause, site.pc);
        account.resumes = site.clock + u64::from(late) + 1 + self.front.latency + EXECUTE;
        !late
    }

    /// Squashes whatever `thread` has in the pipelines, and sends it to its architectural pc.
    #[inline(always)]
    fn restart(&mut self, state: &State, thread: u32, observer: &mut impl Observer) {
        let index = thread.trailing_zeros() as usize;
        for issued in &mut self.issued {
            if issued.thread == thread {
                self.issue.squash(index, &self.front.fifos[index].get(issued.place).decoded);
                *issued = Issued::default();
            }
        }
        let architectural = &state.threads[self.first_thread + index];
        self.issue.restart(index, architectural.lane);
        self.front.restart(index, architectural.pc);
        self.refetching &= !thread;
        observer.stage(self.first_thread + index, state.clock, Stage::RolledBack);
    }

    /// The L1D way that a store's response takes for an absent line. The hardware does not read the
    /// replacement bits for it, and gets those that the instruction now executing read, or junk.
    fn store_way(&self, state: &State, issued: Issued, random: &mut SmallRng) -> usize {
        let address = bits(issued.thread).next().and_then(|index| {
            let thread = &state.threads[self.first_thread + index];
            let Decoded { op, unit, per_lane, .. } =
                &self.front.fifos[index].get(issued.place).decoded;
            match op.opcode {
                _ if *unit != Unit::Memory => None,
                _ if *per_lane => Some(lane_address(thread, op, issued.lane)),
                Opcode::Membar | Opcode::TlbInvalAll => None,
                Opcode::GetCr | Opcode::SetCr => Some(thread.scalars[op.immediate as usize % 32]),
                _ => Some(scalar_address(thread, op)),
            }
        });
        match address {
            Some(address) => self.data.tags.victim_way(line_of(address)),
            None => random.random::<u32>() as usize % self.data.tags.ways(),
        }
    }

    pub fn act_on(&mut self, state: &State, response: &Response, store_way: Option<usize>) {
        let Request { kind, line, entry, .. } = response.request;
        let woken = match kind {
            RequestKind::Fetch => return self.front.fill(entry.into(), line, &state.memory),
            _ if kind.is_load() => self.data.fill(response.request),
            _ => self.data.acknowledge(response, store_way),
        };
        if response.missed && matches!(kind, RequestKind::Load | RequestKind::Prefetch) {
            bits(woken).for_each(|index| self.ledger.threads[index].rollback = Cause::Memory);
        }
        self.wake(woken, state.clock);
    }

    #[inline(always)]
    pub fn has_request(&self) -> bool {
        let (front, data) = (&self.front, &self.data);
        let queues =
            data.misses.unsent.entries | front.misses.unsent.entries | data.unsent_stores.entries;
        queues | data.prefetches.unsent != 0
    }

    /// Moves the arbiters of the three queues on, and if L2 `accepts`, hands it one request: a load
    /// before a fetch, a fetch before a store, and a store before a prefetch.
    pub fn offer_request(&mut self, state: &mut State, accepts: bool) -> Option<Request> {
        let (front, data) = (&mut self.front, &mut self.data);
        let offers =
            (data.misses.unsent.offer(), front.misses.unsent.offer(), data.unsent_stores.offer());
        let (entry, kind, line) = match offers {
            _ if !accepts => return None,
            (Some(entry), _, _) => {
                data.misses.unsent.remove(entry);
                let miss = data.misses.entries[entry];
                (
                    entry,
                    if miss.sync { RequestKind::LoadSync } else { RequestKind::Load },
                    miss.line,
                )
            }
            (_, Some(entry), _) => {
                front.misses.unsent.remove(entry);
                (entry, RequestKind::Fetch, front.misses.entries[entry].line)
            }
            (_, _, Some(entry)) => {
                data.unsent_stores.remove(entry);
                let (kind, line) = data.queued_request(entry)?;
                (entry, kind, line)
            }
            _ => {
                let (entry, line) = data.prefetches.send()?;
                (entry, RequestKind::Prefetch, line)
            }
        };
        let plain_store = matches!(kind, RequestKind::Store | RequestKind::StoreLine);
        state.cores[self.core].counters.add(Event::Store, plain_store.into());
        Some(Request { kind, line, core: self.core as u8, entry: entry as u8 })
    }

    /// Completes the instructions that have had their effect and only wait for a second pass.
    pub fn complete_second_passes(&mut self, state: &mut State, observer: &mut impl Observer) {
        for index in bits(self.data.answer_pending) {
            if self.data.threads[index].answer.is_some() {
                let mut port = TimedPort::new(&mut self.data, self.core, index, None);
                execute(
                    state,
                    self.first_thread + index,
                    &self.unanswered[index],
                    &mut port,
                    observer,
                );
            }
        }
    }
}
