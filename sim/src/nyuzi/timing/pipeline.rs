//! One core: issue, the scoreboard, execution and rollback.
//!
//! Whatever its pipeline, an instruction issued in cycle I takes effect in I+3, so instructions
//! execute in the order of issue and need no operands kept for them. What differs is when the
//! destination is free again, and when a rollback comes: at once for the integer pipeline, and a
//! cycle later for the memory pipeline. A squashed instruction never executes.

use rand::Rng;
use rand::rngs::SmallRng;
use trilane_isa::nyuzi::{LANES, Opcode};

use super::arbiter::Arbiter;
use super::data::{DataSide, TimedPort};
use super::decode::{Decoded, LONG_LATENCY, MEMORY_LATENCY, Registers};
use super::fetch::FrontEnd;
use super::l2::{Request, RequestKind, Response};
use crate::nyuzi::exec::{DecodeCache, Flow, Op, execute, lane_address, scalar_address};
use crate::nyuzi::memory::line_of;
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::stop::Break;
use crate::nyuzi::{Config, Observer, Schedule};

/// The cycles from issue to execution.
const EXECUTE: u64 = 3;
/// The cycles from writeback until an instruction that waits for the register can issue.
const RELEASE: u64 = 2;

/// An instruction between issue and execution.
#[derive(Clone, Copy, Default)]
struct Issued {
    /// Its thread as a mask, or 0 for a bubble.
    thread: u32,
    /// Its place in that thread's ring.
    place: u8,
    lane: u8,
    /// Whether it keeps the front end from the ITLB in the cycle before it executes.
    uses_itlb: bool,
}

#[derive(Clone, Copy)]
struct Scoreboard {
    pending: Registers,
    /// The next lane to issue of a gather or scatter.
    lane: u8,
    /// The instruction whose second pass is to come.
    unanswered: Op,
}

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
    scoreboards: Vec<Scoreboard>,
    /// Masks of threads.
    pub enabled: u32,
    blocked: u32,
    /// The thread that the memory pipeline rolls back in the coming cycle, and the same if that
    /// also blocks it.
    rollback: u32,
    rollback_blocks: u32,
    /// By the cycle of issue, modulo the length.
    issued: [Issued; 4],
    /// The thread and register that become free, by cycle, modulo the length.
    releases: [(usize, Registers); 16],
    /// Bit n is set if the writeback port is taken n cycles from now.
    writebacks: u32,
    /// The cycle by which everything issued has left no trace.
    drained: u64,
    arbiter: Arbiter,
    random_schedule: bool,
    core: usize,
    first_thread: usize,
}

impl Pipeline {
    pub fn new(config: &Config, state: &State, core: usize) -> Self {
        let first_thread = core * state.threads_per_core;
        let threads = &state.threads[first_thread..][..state.threads_per_core];
        let unanswered = Op::decode(0);
        Self {
            front: FrontEnd::new(config, state, core),
            data: DataSide::new(config),
            scoreboards: threads
                .iter()
                .map(|it| Scoreboard { pending: 0, lane: it.lane, unanswered })
                .collect(),
            enabled: 0,
            blocked: 0,
            rollback: 0,
            rollback_blocks: 0,
            issued: [Issued::default(); _],
            releases: [(0, 0); _],
            writebacks: 0,
            drained: 0,
            arbiter: Arbiter::default(),
            random_schedule: config.schedule == Schedule::Random,
            core,
            first_thread,
        }
    }

    /// Whether nothing will happen after cycle `now` until a thread is woken or enabled.
    #[inline(always)]
    pub fn is_idle(&self, now: u64) -> bool {
        now >= self.drained
            && self.front.is_empty()
            && self.front.requests(self.enabled) | self.issue_candidates() == 0
    }

    pub fn wake(&mut self, threads: u32) {
        self.blocked &= !threads;
    }

    #[inline(always)]
    fn issue_candidates(&self) -> u32 {
        self.enabled & self.front.nonempty & !self.blocked
    }

    /// One cycle, at the end of which the core acts on `response`.
    #[inline(always)]
    pub fn tick(
        &mut self,
        state: &mut State,
        shared: &mut Shared,
        response: Option<&Response>,
        observer: &mut impl Observer,
    ) {
        let now = state.clock;
        let (index, freed) = std::mem::take(&mut self.releases[now as usize % 16]);
        self.scoreboards[index].pending &= !freed;
        self.writebacks >>= 1;

        // These look at the start of the cycle, before a rollback.
        let mut fetch_requests = self.front.requests(self.enabled);
        let due = (now.wrapping_sub(EXECUTE) % 4) as usize;
        let store_way = match response {
            Some(response) if response.request.kind.is_store() => {
                self.store_way(state, self.issued[due], &mut shared.random)
            }
            _ => 0,
        };
        let interrupted = state.cores[self.core].interrupted;
        if interrupted != 0 {
            self.front.interrupt(interrupted & !self.data.uninterruptible());
        }

        let mut restarted = std::mem::take(&mut self.rollback);
        if restarted != 0 {
            self.blocked |= self.rollback_blocks;
            self.restart(state, restarted);
        }
        let issued = std::mem::take(&mut self.issued[due]);
        if issued.thread != 0 && self.execute(state, shared, issued, response, observer) {
            restarted = issued.thread;
            self.restart(state, restarted);
        }
        if self.issued[(due + 1) % 4].uses_itlb {
            fetch_requests = 0;
        }
        self.issue(state, &mut shared.random);

        let fetched = response.map(|it| it.request).filter(|it| it.kind == RequestKind::Fetch);
        let filling = fetched.map(|request| request.line);
        self.front.advance(state, &mut shared.decoded, fetch_requests, restarted, filling);
        if let Some(response) = response {
            self.act_on(state, response, store_way);
        }
    }

    #[inline(always)]
    fn issue(&mut self, state: &mut State, random: &mut SmallRng) {
        let mut candidates = self.issue_candidates();
        if self.random_schedule {
            self.arbiter.point_at(random.random_range(0..self.scoreboards.len() as u32));
        }
        while candidates != 0 {
            let index = self.arbiter.peek(candidates);
            let (fifo, scoreboard) = (&self.front.fifos[index], &mut self.scoreboards[index]);
            let (place, lane) = (fifo.head(), scoreboard.lane);
            let head = fifo.get(place);
            let waits = head.waits_for & scoreboard.pending != 0 && !(head.per_lane && lane != 0);
            if waits || self.writebacks >> head.latency & 1 != 0 {
                candidates &= !(1 << index);
                continue;
            }
            let now = state.clock;
            self.arbiter.point_at(index as u32 + 1);
            let uses_itlb = matches!(
                head.op.opcode,
                Opcode::ITlbInsert | Opcode::TlbInval | Opcode::TlbInvalAll
            );
            self.issued[now as usize % 4] = Issued { thread: 1 << index, place, lane, uses_itlb };
            self.writebacks |= 1 << head.latency;
            self.drained = now + u64::from(LONG_LATENCY) + RELEASE;
            scoreboard.pending |= head.destination();
            state.cores[self.core].counters.add(Event::Issued, 1);
            if head.per_lane {
                scoreboard.lane = (lane + 1) % LANES as u8;
                if scoreboard.lane != 0 {
                    return;
                }
            }
            return self.front.pop(index);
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
        let (id, scoreboard) = (self.first_thread + index, &mut self.scoreboards[index]);
        let decoded = self.front.fifos[index].get(issued.place);
        // A second pass must complete, even if its page has meanwhile left the ITLB.
        let second_pass = self.data.answer_pending & issued.thread != 0;
        let op = if second_pass { &scoreboard.unanswered } else { &decoded.op };
        let mut port =
            TimedPort { data: &mut self.data, core: self.core, index, response, blocks: false };
        // The endless loop that follows a thread's suspending itself is not counted as work.
        let parked = op.opcode == Opcode::B && op.immediate == 0 && !state.enabled.contains(id);
        let mut flow =
            if parked { Flow::Replay } else { execute(state, id, op, &mut port, observer) };
        if second_pass && decoded.op.word != op.word {
            flow = Flow::Jump;
        }
        if flow != Flow::NextLane {
            let free = state.clock + u64::from(decoded.latency) + RELEASE - EXECUTE;
            self.releases[free as usize % 16] = (index, decoded.destination());
        }
        match flow {
            Flow::Next | Flow::NextLane => return false,
            Flow::Jump => {}
            Flow::Replay => scoreboard.unanswered = decoded.op,
            // What runs after the last thread has stopped is no part of the program.
            Flow::Fault(_) if state.enabled.is_empty() => {}
            Flow::Fault(cause) => _ = shared.stop.get_or_insert(Break::Fault(id, cause)),
        }
        if decoded.latency == MEMORY_LATENCY {
            self.rollback = issued.thread;
            self.rollback_blocks = if port.blocks { issued.thread } else { 0 };
        }
        decoded.latency != MEMORY_LATENCY
    }

    /// Squashes whatever `thread` has in the pipelines, and sends it to its architectural pc.
    #[inline(always)]
    fn restart(&mut self, state: &State, thread: u32) {
        let index = thread.trailing_zeros() as usize;
        let (scoreboard, fifo) = (&mut self.scoreboards[index], &self.front.fifos[index]);
        for issued in &mut self.issued {
            if issued.thread == thread {
                scoreboard.pending &= !fifo.get(issued.place).destination();
                *issued = Issued::default();
            }
        }
        let architectural = &state.threads[self.first_thread + index];
        scoreboard.lane = architectural.lane;
        self.front.restart(index, architectural.pc);
    }

    /// The L1D way that a store's response takes for an absent line. The hardware does not read the
    /// replacement bits for it, and gets those that the instruction now executing read, or junk.
    fn store_way(&self, state: &State, issued: Issued, random: &mut SmallRng) -> usize {
        let address = (issued.thread != 0).then_some(()).and_then(|()| {
            let index = issued.thread.trailing_zeros() as usize;
            let thread = &state.threads[self.first_thread + index];
            let Decoded { op, latency, per_lane, .. } = self.front.fifos[index].get(issued.place);
            match op.opcode {
                _ if *latency != MEMORY_LATENCY => None,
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

    pub fn act_on(&mut self, state: &State, response: &Response, store_way: usize) {
        let Request { kind, line, entry, .. } = response.request;
        let woken = match kind {
            RequestKind::Fetch => return self.front.fill(entry.into(), line, &state.memory),
            RequestKind::Load | RequestKind::LoadSync => self.data.fill(entry.into(), line),
            _ => self.data.acknowledge(response, store_way),
        };
        self.wake(woken);
    }

    #[inline(always)]
    pub fn has_request(&self) -> bool {
        let (front, data) = (&self.front, &self.data);
        data.misses.unsent.entries | front.misses.unsent.entries | data.unsent_stores.entries != 0
    }

    /// Moves the arbiters of the three queues on, and if L2 `accepts`, hands it one request: a load
    /// before a fetch, and a fetch before a store.
    pub fn offer_request(&mut self, state: &mut State, accepts: bool) -> Option<Request> {
        let (front, data) = (&mut self.front, &mut self.data);
        let offers =
            (data.misses.unsent.offer(), front.misses.unsent.offer(), data.unsent_stores.offer());
        let (entry, (kind, line)) = match offers {
            _ if !accepts => return None,
            (Some(entry), _, _) => {
                data.misses.unsent.remove(entry);
                let miss = data.misses.entries[entry];
                (
                    entry,
                    (if miss.sync { RequestKind::LoadSync } else { RequestKind::Load }, miss.line),
                )
            }
            (_, Some(entry), _) => {
                front.misses.unsent.remove(entry);
                (entry, (RequestKind::Fetch, front.misses.entries[entry].line))
            }
            (_, _, entry) => {
                data.unsent_stores.remove(entry?);
                (entry?, data.queued_request(entry?)?)
            }
        };
        let plain_store = matches!(kind, RequestKind::Store | RequestKind::StoreLine);
        state.cores[self.core].counters.add(Event::Store, plain_store.into());
        Some(Request { kind, line, core: self.core as u8, entry: entry as u8 })
    }

    /// Completes the instructions that have had their effect and only wait for a second pass.
    pub fn complete_second_passes(&mut self, state: &mut State, observer: &mut impl Observer) {
        for index in super::arbiter::bits(self.data.answer_pending) {
            if self.data.threads[index].answer.is_some() {
                let (data, core, op) =
                    (&mut self.data, self.core, &self.scoreboards[index].unanswered);
                let mut port = TimedPort { data, core, index, response: None, blocks: false };
                execute(state, self.first_thread + index, op, &mut port, observer);
            }
        }
    }
}
