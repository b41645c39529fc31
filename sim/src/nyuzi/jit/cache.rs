//! The traces that exist: when to make one, how they find each other, and when they go.
//!
//! They all go at once, when memory for them runs out or a word that one was made from is
//! written. So no link ever needs undoing.

use rustc_hash::FxHashMap;

use super::convention::{
    self, Exit, Frame, JumpEntry, JumpTable, LOOKUP_FAILED, ROUTINES, Resume, Tally,
};
use super::host::{self, CODE_BYTES, CodeMemory};
use super::shortcut::View;
use super::translate::{self, Context, Trace};
use crate::nyuzi::exec::{Kind, Op};
use crate::nyuzi::memory::TRANSLATED;
use crate::nyuzi::tlb::OFFSET_MASK;
use crate::nyuzi::{Config, Memory, Thread};
use trilane_isa::nyuzi::UnitSet;
use trilane_isa::nyuzi::config::{Float, Translate};

/// The arrivals after which a place is translated.
const HOT: u32 = 64;
/// The most instructions in a trace.
const LONGEST_TRACE: usize = 128;
/// The most places whose arrivals are counted.
const MOST_PLACES: usize = 1 << 19;
/// A word whose change has thrown all traces away this often is interpreted from then on.
const MOST_OVERWRITES: u32 = 3;

const NO_JUMP: JumpEntry = JumpEntry { key: u64::MAX, code: 0 };

/// Where a trace starts. Its code depends on all three parts.
#[derive(Clone, Copy)]
pub struct Place {
    pub pc: u32,
    pub physical: u32,
    /// Whether the MMU is on.
    pub paged: bool,
}

impl Place {
    /// The address alone, or under the MMU with the physical address plus one above it.
    pub fn key(self) -> u64 {
        u64::from(self.pc) | if self.paged { u64::from(self.physical + 1) << 32 } else { 0 }
    }

    fn after(self, instructions: usize) -> Self {
        let bytes = 4 * instructions as u32;
        Self { pc: self.pc.wrapping_add(bytes), physical: self.physical + bytes, ..self }
    }
}

#[derive(Clone, Copy)]
enum Status {
    Arrivals(u32),
    /// The address of its host code.
    Translated(usize),
}

pub struct Cache {
    code: CodeMemory,
    routines: [usize; ROUTINES],
    /// Where traces begin in `code`, and where the next one goes.
    start: usize,
    end: usize,
    places: FxHashMap<u64, Status>,
    jumps: Box<JumpTable>,
    exits: Vec<Exit>,
    /// Each trace's physical address and instructions. Host code points into these.
    sources: Vec<(u32, Vec<Op>)>,
    overwrites: FxHashMap<u32, u32>,
    hot: u32,
    ram_bytes: u32,
    has_guards: bool,
    has_trail: bool,
    float: Float,
    lanes: u8,
    units: UnitSet,
}

impl Cache {
    pub fn new(config: &Config, units: UnitSet) -> Option<Self> {
        let mut code = host::is_supported().then(CodeMemory::new)??;
        let (bytes, routines) = convention::routines(config.float).expect("valid instructions");
        code.write(0, &bytes);
        Some(Self {
            code,
            routines,
            start: bytes.len(),
            end: bytes.len(),
            places: FxHashMap::default(),
            jumps: Box::new([NO_JUMP; _]),
            exits: Vec::new(),
            sources: Vec::new(),
            overwrites: FxHashMap::default(),
            hot: if config.jit == Translate::Always { 0 } else { HOT },
            ram_bytes: config.memory,
            has_guards: false,
            has_trail: false,
            float: config.float,
            lanes: config.lanes as u8,
            units,
        })
    }

    /// The host code for `place`, if it has or now deserves some. A direct branch that led here is
    /// pointed at it.
    pub fn find(&mut self, place: Place, arrival: Resume, memory: &mut Memory) -> Option<usize> {
        if let Some(address) = memory.overwritten_code.take() {
            *self.overwrites.entry(address).or_default() += 1;
            self.clear(memory);
            return None;
        }
        let present = (memory.has_guards, memory.trail.is_some(), memory.size());
        if (self.has_guards, self.has_trail, self.ram_bytes) != present {
            (self.has_guards, self.has_trail, self.ram_bytes) = present;
            self.clear(memory);
            return None;
        }
        let (key, slot) = (place.key(), place.pc as usize / 4 % self.jumps.len());
        if self.jumps[slot].key != key {
            if arrival == Resume::Anywhere && self.hot > 0 {
                return None;
            }
            self.jumps[slot] = JumpEntry { key, code: self.arrive(place, memory)? };
        }
        let code = self.jumps[slot].code;
        if let Resume::Branch(field) = arrival {
            let distance = code.wrapping_sub(self.code.address(field as usize + 4));
            self.code.write(field as usize, &(distance as u32).to_le_bytes());
        }
        Some(code)
    }

    /// Runs from `code`, which [`find`](Self::find) has just given. The result's `unspent` and
    /// `tally` are those of the whole run.
    pub fn enter(
        &self,
        code: usize,
        thread: &mut Thread,
        memory: &mut Memory,
        view: Option<&View>,
        budget: u32,
    ) -> Exit {
        assert_eq!(self.has_trail, memory.trail.is_some());
        let ram = (&mut *memory, self.ram_bytes);
        let mut frame = Frame::new(code, thread, ram, view, &self.jumps, budget);
        let number = self.code.call(&mut frame);
        let (budget, tally, steps) = (frame.budget, frame.tally, frame.steps());
        memory.trail.iter_mut().for_each(|it| it.extend(steps));
        let exit = match number {
            LOOKUP_FAILED => {
                Exit { pc: thread.pc, unspent: 0, tally: Tally::default(), resume: Resume::Block }
            }
            _ => self.exits[number as usize],
        };
        Exit { unspent: budget.wrapping_add(exit.unspent), tally: tally.plus(exit.tally), ..exit }
    }

    fn arrive(&mut self, place: Place, memory: &mut Memory) -> Option<usize> {
        match self.places.entry(place.key()).or_insert(Status::Arrivals(0)) {
            Status::Translated(code) => return Some(*code),
            Status::Arrivals(arrivals) if *arrivals < self.hot => *arrivals += 1,
            Status::Arrivals(_) => return self.add_trace(place, memory),
        }
        if self.places.len() > MOST_PLACES {
            self.clear(memory);
        }
        None
    }

    #[cold]
    fn add_trace(&mut self, place: Place, memory: &mut Memory) -> Option<usize> {
        let (ops, blocked) = self.read_trace(place, memory);
        let offset = self.end.next_multiple_of(32);
        let context = Context {
            paged: place.paged,
            float: self.float,
            lanes: self.lanes,
            ram_bytes: self.ram_bytes,
            null_bytes: memory.null_bytes,
            has_guards: self.has_guards,
            has_trail: self.has_trail,
            offset,
            routines: self.routines,
            first_exit: self.exits.len(),
        };
        let Trace { bytes, exits } = translate::trace(context, place.pc, &ops, blocked);
        if offset + bytes.len() > CODE_BYTES {
            self.clear(memory);
            return None;
        }
        self.code.write(offset, &bytes);
        self.end = offset + bytes.len();
        self.exits.extend(exits);

        marks(memory, place.physical, &ops).for_each(|mark| *mark |= TRANSLATED);
        self.sources.push((place.physical, ops));
        let code = self.code.address(offset);
        self.places.insert(place.key(), Status::Translated(code));
        Some(code)
    }

    /// The straight path from `start` within its page, and whether it ends before an instruction
    /// that is not for translating.
    fn read_trace(&self, start: Place, memory: &Memory) -> (Vec<Op>, bool) {
        let mut ops = Vec::new();
        loop {
            let address = start.after(ops.len()).physical;
            let op = Op::decode(memory.word(address).expect("RAM is whole pages")).on(self.units);
            let changes = self.overwrites.get(&address).is_some_and(|&it| it >= MOST_OVERWRITES);
            if changes || !translate::accepts(&op) {
                return (ops, true);
            }
            ops.push(op);
            let next = start.after(ops.len());
            // What follows a branch and has never run may not even be code.
            let has_run = || self.hot == 0 || self.places.contains_key(&next.key());
            let goes_on = op.kind != Kind::Branch || translate::is_conditional(&op) && has_run();
            if !goes_on || ops.len() == LONGEST_TRACE || next.pc & OFFSET_MASK == 0 {
                return (ops, false);
            }
        }
    }

    #[cold]
    fn clear(&mut self, memory: &mut Memory) {
        for (address, ops) in self.sources.drain(..) {
            marks(memory, address, &ops).for_each(|mark| *mark &= !TRANSLATED);
        }
        self.end = self.start;
        self.places = FxHashMap::default();
        self.jumps.fill(NO_JUMP);
        self.exits.clear();
    }
}

fn marks<'a>(memory: &'a mut Memory, address: u32, ops: &[Op]) -> std::slice::IterMut<'a, u8> {
    memory.marks_mut()[address as usize / 4..][..ops.len()].iter_mut()
}
