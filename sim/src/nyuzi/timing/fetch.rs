//! A core's front end: the instruction cache and each thread's FIFO.
//!
//! ```text
//! F  thread chosen     F+1  hit or miss     F+2  decode     F+3  enters     F+4  can issue
//! ```
//!
//! An instruction is put in its thread's ring as soon as it hits, and stays there until it has
//! executed. The stages after that only decide when it starts to count as part of the FIFO.

use super::arbiter::{Arbiter, bits};
use super::cache::{NO_LINE, Slot, Tags};
use super::decode::Decoded;
use super::queues::MissQueue;
use crate::nyuzi::exec::{DecodeCache, Op, locate_instruction};
use crate::nyuzi::memory::{Memory, line_of, word_in_line};
use crate::nyuzi::state::State;
use crate::nyuzi::stats::Event;
use crate::nyuzi::{Config, Lanes, TrapKind};

/// A thread fetches while its FIFO holds no more than this.
const FETCH_THRESHOLD: u8 = 4;
/// Room for a full FIFO of 8, and for the instructions between issue and execution.
const RING: usize = 16;

pub struct Fifo {
    ring: [Decoded; RING],
    /// The next to issue, the first that has not entered, and the first free place. They wrap.
    head: u8,
    entered: u8,
    tail: u8,
    pc: u32,
    /// The slot of the latest hit, where the next is likely to be.
    recent: Slot,
    /// See [`Config::may_starve`].
    awaited_line: u32,
}

impl Fifo {
    #[inline(always)]
    pub fn head(&self) -> u8 {
        self.head
    }

    #[inline(always)]
    pub fn get(&self, place: u8) -> &Decoded {
        &self.ring[usize::from(place) % RING]
    }
}

pub struct FrontEnd {
    pub fifos: Vec<Fifo>,
    pub misses: MissQueue,
    /// Masks of threads.
    pub nonempty: u32,
    full: u32,
    waiting: u32,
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
    core: usize,
    first_thread: usize,
}

impl FrontEnd {
    pub fn new(config: &Config, state: &State, core: usize) -> Self {
        let (tags, threads) = (Tags::new(config.l1i), state.threads_per_core);
        let fifo = |index: usize| Fifo {
            ring: [Decoded::inert(Op::decode(0)); RING],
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
            may_starve: config.may_starve(config.l1i),
            core,
            first_thread: core * threads,
        }
    }

    /// The threads among `enabled` that ask to fetch.
    #[inline(always)]
    pub fn requests(&self, enabled: u32) -> u32 {
        enabled & !(self.waiting | self.full)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.looking_up | self.decoding | self.entering == 0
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
        self.full &= !(u32::from(length <= FETCH_THRESHOLD) << index);
    }

    /// Makes the instruction at F+2 raise an interrupt, if its thread is among `threads`.
    #[inline(always)]
    pub fn interrupt(&mut self, threads: u32) {
        for index in bits(self.decoding & threads) {
            let fifo = &mut self.fifos[index];
            fifo.ring[usize::from(fifo.tail.wrapping_sub(1)) % RING] =
                Decoded::inert(Op::trap(TrapKind::Interrupt));
        }
    }

    /// Moves every stage on, and starts a fetch for one of `requests`. The thread in `restarted` is
    /// being rolled back, and the line `filling` is being installed.
    #[inline(always)]
    pub fn advance(
        &mut self,
        state: &mut State,
        decoded: &mut DecodeCache<Decoded>,
        requests: u32,
        restarted: u32,
        filling: Option<u32>,
    ) {
        if self.entering != 0 {
            let fifo = &mut self.fifos[self.entering.trailing_zeros() as usize];
            fifo.entered = fifo.entered.wrapping_add(1);
            self.nonempty |= self.entering;
            if fifo.entered.wrapping_sub(fifo.head) > FETCH_THRESHOLD {
                self.full |= self.entering;
            }
        }
        self.entering = std::mem::take(&mut self.decoding);
        let mut wasted = restarted;
        if self.looking_up != 0 {
            let thread = std::mem::take(&mut self.looking_up);
            if self.look_up(state, decoded, thread, thread == restarted, filling) {
                self.decoding = thread;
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
        let place = &mut fifo.ring[usize::from(fifo.tail) % RING];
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
                    fifo.awaited_line = line;
                    return false;
                };
                counters.add(Event::FetchHit, 1);
                *place = *decoded.get(address, word);
            }
        }
        if !squashed {
            fifo.tail = fifo.tail.wrapping_add(1);
            fifo.pc = fifo.pc.wrapping_add(4);
        }
        !squashed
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
