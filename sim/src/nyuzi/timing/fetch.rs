//! A core's front end: the instruction cache and each thread's FIFO.
//!
//! ```text
//! F  thread chosen     F+1  hit or miss     F+2  decode     F+3  enters     F+4  can issue
//! ```
//!
//! An instruction is put in its thread's ring as soon as it hits, and stays there until it has
//! executed. The stages after that only decide when it starts to count as part of the FIFO.

use trilane_isa::nyuzi::Opcode;

use super::arbiter::{Arbiter, bits};
use super::cache::{NO_LINE, Slot, Tags};
use super::decode::Decoded;
use super::issue::Readiness;
use super::policy::predictor::{self, Predict};
use super::queues::MissQueue;
use crate::nyuzi::exec::{DecodeCache, Op, locate_instruction};
use crate::nyuzi::memory::{Memory, line_of, word_in_line};
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::{Config, Lanes, Observer, Stage, TrapKind};

/// The cycles from a fetch to its issue, at the least. A thread stops fetching while its FIFO has
/// less room than this, since the instructions on their way are not counted.
const STAGES: u32 = 4;
/// Room for the deepest FIFO, and for the instructions between issue and execution.
const RING: usize = 32;

/// An instruction from its fetch to its execution.
#[derive(Clone, Copy)]
pub struct Entry {
    pub decoded: Decoded,
    /// The first cycle in which the front end lets it issue.
    pub available: u64,
    /// The first in which its registers do; known once it is the head.
    pub operands: Readiness,
    /// Whether its thread has just waited for L1I.
    pub missed: bool,
    /// Whether fetching went on at its target.
    pub predicted: bool,
    /// What the predictor wants back when it executes.
    pub note: u32,
}

pub struct Fifo {
    ring: [Entry; RING],
    /// The next to issue, the first that has not entered, and the first free place. They wrap.
    head: u8,
    entered: u8,
    tail: u8,
    pc: u32,
    /// The slot of the latest hit, where the next is likely to be.
    recent: Slot,
    /// See [`Config::may_starve`].
    awaited_line: u32,
    missed: bool,
}

impl Fifo {
    #[inline(always)]
    pub fn head(&self) -> u8 {
        self.head
    }

    #[inline(always)]
    pub fn get(&self, place: u8) -> &Entry {
        &self.ring[usize::from(place) % RING]
    }

    #[inline(always)]
    pub fn head_mut(&mut self) -> &mut Entry {
        &mut self.ring[usize::from(self.head) % RING]
    }
}

pub struct FrontEnd {
    pub fifos: Vec<Fifo>,
    pub misses: MissQueue,
    /// Each thread's hits and misses.
    pub counts: [(u64, u64); 32],
    /// Masks of threads.
    pub nonempty: u32,
    full: u32,
    pub waiting: u32,
    /// The thread in each of the stages F+1, F+2 and F+3, as a mask.
    looking_up: u32,
    decoding: u32,
    entering: u32,
    /// The physical address of the fetch at F+1.
    address: Result<u32, Op>,
    arbiter: Arbiter,
    tags: Tags,
    /// The cache has its own copy of the code, since stores do not update it.
    lines: Vec<Lanes>,
    may_starve: bool,
    pub predictor: Option<Box<dyn Predict>>,
    /// The cycles from a fetch to its issue.
    pub latency: u64,
    /// A thread fetches while its FIFO holds no more than this.
    threshold: u8,
    core: usize,
    first_thread: usize,
}

impl FrontEnd {
    pub fn new(config: &Config, state: &State, core: usize) -> Self {
        let (tags, threads) = (Tags::new(&config.l1i, config.seed), state.threads_per_core);
        let nothing = Entry {
            decoded: Decoded::inert(Op::decode(0)),
            available: 0,
            operands: Readiness::default(),
            missed: false,
            predicted: false,
            note: 0,
        };
        let fifo = |index: usize| Fifo {
            ring: [nothing; RING],
            missed: false,
            head: 0,
            entered: 0,
            tail: 0,
            pc: state.threads[core * threads + index].pc(),
            recent: 0,
            awaited_line: NO_LINE,
        };
        Self {
            fifos: (0..threads).map(fifo).collect(),
            misses: MissQueue::new(threads),
            counts: [(0, 0); _],
            nonempty: 0,
            full: 0,
            waiting: 0,
            looking_up: 0,
            decoding: 0,
            entering: 0,
            address: Ok(0),
            arbiter: Arbiter::default(),
            lines: vec![[0; _]; tags.slots()],
            tags,
            may_starve: config.may_starve(&config.l1i),
            predictor: predictor::build(config),
            latency: config.l1i.latency.into(),
            threshold: (config.queue.fetch - STAGES) as u8,
            core,
            first_thread: core * threads,
        }
    }

    /// The threads among `enabled` that ask to fetch.
    #[inline(always)]
    pub fn requests(&self, enabled: u32) -> u32 {
        enabled & !(self.waiting | self.full)
    }

    /// The threads that have a fetch under way.
    #[inline(always)]
    pub fn stages(&self) -> u32 {
        self.looking_up | self.decoding | self.entering
    }

    /// Empties the FIFO and the stages of thread `index`, which then fetches from `pc`.
    #[inline(always)]
    pub fn restart(&mut self, index: usize, pc: u32) {
        let fifo = &mut self.fifos[index];
        (fifo.entered, fifo.tail, fifo.pc) = (fifo.head, fifo.head, pc);
        for mask in [&mut self.nonempty, &mut self.full, &mut self.decoding, &mut self.entering] {
            *mask &= !(1 << index);
        }
    }

    /// Takes the head off the FIFO of thread `index`.
    #[inline(always)]
    pub fn pop(&mut self, index: usize) {
        let fifo = &mut self.fifos[index];
        fifo.head = fifo.head.wrapping_add(1);
        let length = fifo.entered.wrapping_sub(fifo.head);
        self.nonempty &= !(u32::from(length == 0) << index);
        self.full &= !(u32::from(length <= self.threshold) << index);
    }

    /// Makes the instruction at F+2 raise an interrupt, if its thread is among `threads`.
    #[inline(always)]
    pub fn interrupt(&mut self, threads: u32) {
        for index in bits(self.decoding & threads) {
            let fifo = &mut self.fifos[index];
            let entry = &mut fifo.ring[usize::from(fifo.tail.wrapping_sub(1)) % RING];
            (entry.decoded, entry.predicted) =
                (Decoded::inert(Op::trap(TrapKind::Interrupt)), false);
        }
    }

    /// Moves every stage on, and starts a fetch for one of `requests`. The threads in `restarted` are
    /// being rolled back, and the line `filling` is being installed.
    #[inline(always)]
    pub fn advance(
        &mut self,
        state: &mut State,
        decoded: &mut DecodeCache<Decoded>,
        requests: u32,
        restarted: u32,
        filling: Option<u32>,
        observer: &mut impl Observer,
    ) {
        if self.entering != 0 {
            let fifo = &mut self.fifos[self.entering.trailing_zeros() as usize];
            fifo.entered = fifo.entered.wrapping_add(1);
            self.nonempty |= self.entering;
            self.full |=
                self.entering * u32::from(fifo.entered.wrapping_sub(fifo.head) > self.threshold);
        }
        self.entering = std::mem::take(&mut self.decoding);
        let mut wasted = restarted;
        if self.looking_up != 0 {
            let thread = std::mem::take(&mut self.looking_up);
            if self.look_up(state, decoded, thread, thread & restarted != 0, filling) {
                self.decoding = thread;
                wasted |= self.pass_on(thread, state.clock, observer);
            } else {
                wasted |= thread;
            }
        }
        if requests != 0 {
            let index = self.arbiter.grant(requests);
            self.looking_up = 1 << index & !wasted;
            if self.looking_up != 0 {
                let pc = self.fifos[index].pc;
                self.address = locate_instruction(state, self.first_thread + index, pc);
            }
        }
    }

    /// Stage F+1. Says whether an instruction goes on to be decoded.
    #[inline(always)]
    fn look_up(
        &mut self,
        state: &mut State,
        decoded: &mut DecodeCache<Decoded>,
        thread: u32,
        squashed: bool,
        filling: Option<u32>,
    ) -> bool {
        let index = thread.trailing_zeros() as usize;
        let (fifo, counters) = (&mut self.fifos[index], &mut state.cores[self.core].counters);
        let place = &mut fifo.ring[usize::from(fifo.tail) % RING].decoded;
        match self.address {
            Err(failed) => *place = Decoded::inert(failed),
            Ok(address) => {
                let line = line_of(address);
                let recent = Some(fifo.recent).filter(|&slot| self.tags.line_in(slot) == line);
                let word = if let Some(slot) = recent.or_else(|| self.tags.find(line)) {
                    if filling.is_none() {
                        self.tags.touch(slot);
                    }
                    fifo.recent = slot;
                    self.lines[slot][word_in_line(address)]
                } else if squashed {
                    return false;
                } else if self.may_starve && fifo.awaited_line == line {
                    state.memory.word(address).unwrap_or_default()
                } else {
                    counters.add(Event::FetchMiss, 1);
                    if filling != Some(line) {
                        self.misses.add(index, line, false);
                        self.waiting |= thread;
                    }
                    (fifo.awaited_line, fifo.missed) = (line, true);
                    self.counts[index].1 += 1;
                    return false;
                };
                counters.add(Event::FetchHit, 1);
                self.counts[index].0 += 1;
                *place = *decoded.get(address, word);
            }
        }
        !squashed
    }

    /// Keeps the instruction that has just hit, and chooses the next address. Gives `thread` back if
    /// that is a predicted target, which comes too late for a fetch in this cycle.
    #[inline(always)]
    fn pass_on(&mut self, thread: u32, now: u64, observer: &mut impl Observer) -> u32 {
        let index = thread.trailing_zeros() as usize;
        let fifo = &mut self.fifos[index];
        let (entry, pc) = (&mut fifo.ring[usize::from(fifo.tail) % RING], fifo.pc);
        let (op, target) = (&entry.decoded.op, pc.wrapping_add(entry.decoded.op.immediate));
        observer.stage(self.first_thread + index, now, Stage::Fetched { pc, word: op.word });
        (entry.predicted, entry.note) =
            self.predictor.as_ref().map_or((false, 0), |predictor| match op.opcode {
                Opcode::Bz | Opcode::Bnz => predictor.predict(index, pc, target),
                opcode => (matches!(opcode, Opcode::B | Opcode::Call), 0),
            });
        (entry.available, entry.missed) =
            (now - 1 + self.latency, std::mem::take(&mut fifo.missed));
        fifo.tail = fifo.tail.wrapping_add(1);
        fifo.pc = if entry.predicted { target } else { pc.wrapping_add(4) };
        thread * u32::from(entry.predicted)
    }

    /// Installs the line that miss `entry` asked for, and wakes the threads that wait for it.
    pub fn fill(&mut self, entry: usize, line: u32, memory: &Memory) {
        let slot = self.tags.claim_victim(line);
        self.tags.put(slot, line);
        self.lines[slot] = memory.lines()[line as usize];
        self.waiting &= !self.misses.finish(entry);
    }

    pub fn invalidate_set(&mut self, line: u32) {
        self.tags.clear_set(line);
    }
}
