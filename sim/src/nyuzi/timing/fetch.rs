//! A core's front end: the instruction cache and each thread's FIFO.
//!
//! ```text
//! F  thread chosen     F+1  hit or miss     F+2  decode     F+3  enters     F+4  can issue
//! ```
//!
//! A word is put in its thread's FIFO as soon as it hits, with the cycle from which it can issue.
//! The stages after that only decide when it starts to take up room.

use super::queues::retry_limit;
use crate::nyuzi::family::family;
use trilane_isa::nyuzi::{Opcode, Properties};

use super::arbiter::Arbiter;
use super::cache::{NO_LINE, Tags};
use super::decode::Decoded;
use super::l2::Request;
use super::queues::{MissQueue, Streak};
use crate::nyuzi::exec::{DecodeCache, Kind, Op, locate_instruction};
use crate::nyuzi::memory::{Line, Memory, line_of, word_in_line};
use crate::nyuzi::policy::{Access, Branch, Policies, Predict, Purpose};
use crate::nyuzi::state::{State, Thread};
use crate::nyuzi::stats::Event;
use crate::nyuzi::trap::Flags;
use crate::nyuzi::{Config, Observer, Stage, TrapKind};

/// The cycles from a fetch to its issue, at the least. A thread stops fetching while its FIFO has
/// less room than this, since the instructions on their way are not counted.
const STAGES: u32 = 4;
/// Room for the deepest FIFO.
const RING: usize = 32;
/// The most threads in a core.
const THREADS: usize = u32::BITS as usize;
/// Stands for the address of a fetch that failed. Its line is in no cache.
const NOWHERE: u32 = u32::MAX;

/// What the front end says of an instruction, besides its word.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub struct Remarks {
    /// What runs in its place. If the fetch itself failed, the word is the immediate of that.
    failure: Option<Kind>,
    /// Whether its thread has just waited for L1I.
    pub missed: bool,
    /// Whether fetching went on at its target.
    pub predicted: bool,
    /// What the predictor wants back when it executes.
    pub note: u32,
    /// With no padding, this is cleared and copied as one host word.
    _filler: u8,
}

#[derive(Clone, Copy, Default)]
pub struct Fetched {
    word: u32,
    address: u32,
    /// The first cycle in which the front end lets it issue.
    pub available: u64,
    pub remarks: Remarks,
}

impl Fetched {
    #[inline(always)]
    pub fn decode_into(&self, decoded: &mut Decoded, cache: &mut DecodeCache<Decoded>) {
        match self.remarks.failure {
            None => *decoded = *cache.get(self.address, self.word),
            Some(kind) => fail(decoded, kind, self.word),
        }
    }
}

#[cold]
fn fail(decoded: &mut Decoded, kind: Kind, word: u32) {
    *decoded = match kind {
        // A gather or scatter keeps issuing lanes until its interrupt is taken.
        Kind::Trap(TrapKind::Interrupt) => Decoded {
            per_lane: Op::decode(word).opcode.is(Properties::PER_LANE),
            ..Decoded::inert(Op::failed(kind, 0))
        },
        _ => Decoded::inert(Op::failed(kind, word)),
    };
}

#[derive(Clone)]
pub struct Fifo {
    ring: [Fetched; RING],
    /// The next to issue, and the first free place. They wrap.
    head: u32,
    tail: u32,
    /// For the next instruction that hits.
    remarks: Remarks,
    pub hits: u64,
    pub misses: u64,
    /// It counts only while the remarks say that the thread has missed.
    streak: Streak,
}

pub struct FrontEnd {
    pub fifos: Vec<Fifo>,
    pub misses: MissQueue,
    /// The line that is installed at the end of this cycle, or [`NO_LINE`].
    pub filling: u32,
    /// For each thread, where it fetches next, and how many more may enter before it stops.
    pcs: [u32; THREADS],
    room: [i8; THREADS],
    empty_room: i8,
    /// Masks of threads.
    full: u32,
    pub waiting: u32,
    /// The threads whose pc may not be the physical address of a word.
    translating: u32,
    /// The thread in each of the stages F+1, F+2 and F+3, as a mask.
    looking_up: u32,
    decoding: u32,
    entering: u32,
    /// The physical address of the fetch at F+1, or [`NOWHERE`] and what runs in its place.
    address: u32,
    failure: Option<Op>,
    arbiter: Arbiter,
    tags: Tags,
    /// The cache has its own copy of the code, since stores do not update it.
    lines: Vec<Line>,
    retry_limit: u32,
    pub predictor: Option<Box<dyn Predict>>,
    /// The cycles from a fetch to its issue.
    pub latency: u64,
    core: usize,
    first_thread: usize,
}

/// The thread in a mask of one.
#[inline(always)]
pub fn index_of(thread: u32) -> usize {
    thread.trailing_zeros() as usize % THREADS
}

impl FrontEnd {
    pub fn new(config: &Config, threads: &[Thread], core: usize, policies: &Policies) -> Self {
        let tags = Tags::new(&config.l1i, config.seed, policies);
        let fifo = Fifo {
            ring: [Fetched::default(); _],
            head: 0,
            tail: 0,
            remarks: Remarks::default(),
            hits: 0,
            misses: 0,
            streak: Streak::default(),
        };
        let mut front = Self {
            fifos: vec![fifo; threads.len()],
            misses: MissQueue::new(threads.len()),
            filling: NO_LINE,
            pcs: [0; _],
            room: [0; _],
            empty_room: (config.queue.fetch - STAGES) as i8,
            full: 0,
            waiting: 0,
            translating: 0,
            looking_up: 0,
            decoding: 0,
            entering: 0,
            address: 0,
            failure: None,
            arbiter: Arbiter::default(),
            lines: vec![[0; _]; tags.slots()],
            tags,
            retry_limit: retry_limit(config, &config.l1i),
            predictor: policies.predictor(config),
            latency: config.l1i.latency.into(),
            core,
            first_thread: core * threads.len(),
        };
        threads.iter().enumerate().for_each(|(index, thread)| front.restart(index, thread));
        front
    }

    /// Takes over the lines of an `earlier` one, with the code that they hold now, and its predictor.
    pub fn inherit(&mut self, earlier: FrontEnd, memory: &Memory) {
        (self.tags, self.predictor) = (earlier.tags, earlier.predictor);
        for (slot, copy) in self.lines.iter_mut().enumerate() {
            *copy = *memory.lines().get(self.tags.line_in(slot) as usize).unwrap_or(copy);
        }
    }

    /// Says whether it had the line. [`inherit`](Self::inherit) then fetches the code.
    pub fn warm(&mut self, access: Access) -> bool {
        let is_hit = self.tags.look_up(access.line, true, || access).is_some();
        if !is_hit {
            let slot = self.tags.claim_victim(access);
            self.tags.put(slot, access.line);
        }
        is_hit
    }

    /// The physical address of the head of thread `index`, if it has one.
    pub fn head_address(&self, index: usize) -> Option<u32> {
        let fifo = &self.fifos[index];
        (fifo.head != fifo.tail).then(|| fifo.ring[fifo.head as usize % RING].address)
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

    /// Empties the FIFO and the stages of thread `index`, which then fetches from its pc.
    #[inline(always)]
    pub fn restart(&mut self, index: usize, thread: &Thread) {
        let fifo = &mut self.fifos[index];
        fifo.tail = fifo.head;
        (self.pcs[index % THREADS], self.room[index % THREADS]) = (thread.pc, self.empty_room);
        for mask in [&mut self.full, &mut self.decoding, &mut self.entering, &mut self.translating]
        {
            *mask &= !(1 << index);
        }
        if thread.flags().contains(Flags::MMU) || !thread.pc.is_multiple_of(4) {
            self.translate_from_now(index);
        }
    }

    /// Must be called when thread `index` may have turned its MMU on.
    pub fn translate_from_now(&mut self, index: usize) {
        self.translating |= 1 << index;
    }

    /// Takes the head off the FIFO of thread `index`, and gives the next.
    #[inline(always)]
    pub fn pop(&mut self, index: usize) -> Option<&Fetched> {
        let (fifo, room) = (&mut self.fifos[index], &mut self.room[index % THREADS]);
        *room += 1;
        self.full &= !(u32::from(*room >= 0) << index);
        fifo.head = fifo.head.wrapping_add(1);
        (fifo.head != fifo.tail).then(|| &fifo.ring[fifo.head as usize % RING])
    }

    /// Makes the instruction at F+2 raise an interrupt, if its thread is among `threads`. Gives
    /// thread and instruction if that is a head.
    pub fn interrupt(&mut self, threads: u32) -> Option<(usize, &Fetched)> {
        let index = (self.decoding & threads != 0).then(|| index_of(self.decoding))?;
        let fifo = &mut self.fifos[index];
        let place = fifo.tail.wrapping_sub(1);
        let fetched = &mut fifo.ring[place as usize % RING];
        fetched.remarks.failure = Some(Kind::Trap(TrapKind::Interrupt));
        fetched.remarks.predicted = false;
        (place == fifo.head).then_some((index, fetched))
    }

    /// Moves every stage on, and starts a fetch for one of `requests`. The threads in `restarted` are
    /// being rolled back. An instruction that finds its FIFO empty is shown to `new_head`.
    #[inline(always)]
    pub fn advance(
        &mut self,
        state: &mut State,
        cache: &mut DecodeCache<Decoded>,
        requests: u32,
        restarted: u32,
        observer: &mut impl Observer,
        new_head: impl FnOnce(usize, &Fetched, &mut DecodeCache<Decoded>),
    ) {
        if self.entering != 0 {
            let room = &mut self.room[index_of(self.entering)];
            *room -= 1;
            self.full |= self.entering * u32::from(*room < 0);
        }
        let (thread, mut wasted) = (self.looking_up, restarted);
        (self.entering, self.decoding) = (self.decoding, 0);
        if thread != 0 {
            let (index, squashed) = (index_of(thread), thread & restarted != 0);
            match self.look_up(state, index, squashed) {
                Some(word) if !squashed => {
                    self.decoding = thread;
                    // A predicted target comes too late for a fetch in this cycle.
                    if self.keep(index, word, state.clock, cache, observer, new_head) {
                        wasted |= thread;
                    }
                }
                _ => wasted |= thread,
            }
        }
        self.looking_up = 0;
        if requests != 0 {
            let index = self.arbiter.grant(requests) % THREADS;
            (self.looking_up, self.address) = (1 << index & !wasted, self.pcs[index]);
            if self.looking_up & self.translating != 0 {
                self.translate(state, index);
            }
        }
    }

    #[cold]
    fn translate(&mut self, state: &mut State, index: usize) {
        match locate_instruction(state, self.first_thread + index, self.address) {
            Ok(address) => self.address = address,
            Err(failure) => (self.address, self.failure) = (NOWHERE, Some(failure)),
        }
    }

    /// Stage F+1. Gives the word that goes on to be decoded.
    #[inline(always)]
    fn look_up(&mut self, state: &mut State, index: usize, squashed: bool) -> Option<u32> {
        let line = line_of(self.address);
        // A fill has the replacement bits to itself.
        let access = || Access { line, pc: self.address, core: self.core, purpose: Purpose::Fetch };
        let hit = self.tags.look_up(line, self.filling == NO_LINE, access);
        let Some(slot) = hit else { return self.miss(state, index, squashed) };
        self.fifos[index].hits += 1;
        Some(self.lines[slot][word_in_line(self.address)])
    }

    /// Has thread `index` wait for its line, unless its fetch has failed or it has missed too often.
    #[cold]
    fn miss(&mut self, state: &mut State, index: usize, squashed: bool) -> Option<u32> {
        let (fifo, line) = (&mut self.fifos[index], line_of(self.address));
        let is_outside = self.address >= state.memory.size();
        let outside = is_outside.then_some(Op::failed(Kind::Unfetchable, self.address));
        let failure = self.failure.take().or(outside);
        if squashed {
            return None;
        }
        if let Some(failure) = failure {
            fifo.remarks.failure = Some(failure.kind);
            return Some(failure.immediate);
        }
        if !std::mem::replace(&mut fifo.remarks.missed, true) {
            fifo.streak = Streak::default();
        }
        if fifo.streak.of(line) >= self.retry_limit {
            fifo.hits += 1;
            return state.memory.word(self.address);
        }
        state.cores[self.core].counters.add(Event::FetchMiss, 1);
        if self.filling != line {
            self.misses.add(index, line, false, self.address);
            self.waiting |= 1 << index;
        }
        fifo.streak.add(line);
        fifo.misses += 1;
        None
    }

    /// Keeps the word that has just hit, and chooses the next address. Says whether that is a
    /// predicted target.
    #[inline(always)]
    fn keep<O: Observer>(
        &mut self,
        index: usize,
        word: u32,
        now: u64,
        cache: &mut DecodeCache<Decoded>,
        observer: &mut O,
        new_head: impl FnOnce(usize, &Fetched, &mut DecodeCache<Decoded>),
    ) -> bool {
        let (fifo, next_pc) = (&mut self.fifos[index], &mut self.pcs[index]);
        let (place, pc) = (fifo.tail, *next_pc);
        (fifo.tail, *next_pc) = (place.wrapping_add(1), pc.wrapping_add(4));
        let (available, remarks) = (now - 1 + self.latency, std::mem::take(&mut fifo.remarks));
        let fetched = &mut fifo.ring[place as usize % RING];
        *fetched = Fetched { word, address: self.address, available, remarks };
        if observer.is_active() {
            let word = if remarks.failure.is_none() { word } else { 0 };
            observer.stage(self.first_thread + index, now, Stage::Fetched { pc, word });
        }
        let predicted = self.predictor.as_deref_mut().is_some_and(|predictor| {
            predict(predictor, index, pc, fetched, cache).map(|target| *next_pc = target).is_some()
        });
        if place == fifo.head {
            new_head(index, fetched, cache);
        }
        predicted
    }

    /// Installs the line that `request` asked for, and wakes the threads that wait for it.
    pub fn fill(&mut self, request: Request, memory: &Memory) {
        let (slot, line) = (self.tags.claim_victim(request.access()), request.line);
        self.tags.put(slot, line);
        self.lines[slot] = memory.lines()[line as usize];
        self.waiting &= !self.misses.finish(request.entry.into());
    }

    pub fn invalidate_set(&mut self, line: u32) {
        self.tags.clear_set(line);
    }
}

/// The target of `fetched`, if it is a branch that is guessed to be taken.
#[inline(never)]
fn predict(
    predictor: &mut dyn Predict,
    index: usize,
    pc: u32,
    fetched: &mut Fetched,
    cache: &mut DecodeCache<Decoded>,
) -> Option<u32> {
    let remarks = &mut fetched.remarks;
    let op = remarks.failure.is_none().then(|| cache.get(fetched.address, fetched.word).op)?;
    let target = pc.wrapping_add(op.immediate);
    (remarks.predicted, remarks.note) = match op.opcode {
        Opcode::Bz | Opcode::Bnz => predictor.predict(Branch { thread: index, pc, target }),
        Opcode::B | Opcode::Call => (true, 0),
        Opcode::BRegister | Opcode::CallRegister => (false, 0),
        family!(arithmetic | extension | access | control | trap) => (false, 0),
    };
    remarks.predicted.then_some(target)
}
