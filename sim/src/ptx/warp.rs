//! Runs the threads of one warp in lockstep.
//!
//! Lanes that are at the same operation, at the same depth of calls, form a strand. A branch may
//! split a strand, and strands that meet join. The deepest strand runs first, and among those the
//! one that is furthest behind, which makes the others wait where the paths converge. A strand
//! that may be spinning on memory gives way after a while, so that locks within a warp work.
//!
//! Invariant: each live lane is in exactly one strand.

use super::operation::Slot;
use super::{Cause, WARP_SIZE};

/// Slots that one warp may use for all its frames.
const SLOT_LIMIT: usize = 1 << 25;

/// The lanes of a mask, in order.
pub(super) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    AtBarrier,
    AtCollective,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Strand {
    pub mask: u32,
    /// The operation that it runs next, or waits at.
    pub next: u32,
    /// Its function's first slot.
    pub base: u32,
    pub state: State,
}

impl Strand {
    pub fn first_lane(&self) -> usize {
        self.mask.trailing_zeros() as usize
    }
}

/// The module's constants, then the slots of each active function with a column for each lane.
pub(super) struct Registers {
    values: Vec<u64>,
    constants: usize,
    width: usize,
}

impl Registers {
    #[inline(always)]
    fn index(&self, base: u32, slot: Slot, lane: usize) -> usize {
        let register = self.constants + (base as usize + slot.0 as usize) * self.width + lane;
        let constant = (slot.0 & !Slot::CONSTANT) as usize;
        std::hint::select_unpredictable(slot.0 >= Slot::CONSTANT, constant, register)
    }

    #[inline(always)]
    pub fn get(&self, base: u32, slot: Slot, lane: usize) -> u64 {
        self.values[self.index(base, slot, lane)]
    }

    #[inline(always)]
    pub fn set(&mut self, base: u32, slot: Slot, lane: usize, value: u64) {
        self.values[self.constants + (base + slot.0) as usize * self.width + lane] = value;
    }

    pub fn reserve(&mut self, slots: u32) -> Result<(), Cause> {
        let needed = slots as usize * self.width;
        if needed > SLOT_LIMIT {
            return Err(Cause::StackOverflow);
        }
        if self.values.len() < self.constants + needed {
            self.values.resize(self.constants + needed, 0);
        }
        Ok(())
    }
}

pub(super) struct Warp {
    /// The number of its first thread in the block.
    pub first_thread: usize,
    pub registers: Registers,
    /// Each lane's local memory.
    pub locals: Vec<Vec<u8>>,
    pub strands: Vec<Strand>,
    /// Whether it made a volatile or atomic access in this turn.
    pub polled: bool,
    /// How often it has given way, which decides whom it favours next.
    pub yields: usize,
}

impl Warp {
    pub fn new(first_thread: usize, width: usize, constants: &[u64]) -> Self {
        let registers = Registers { values: constants.to_vec(), constants: constants.len(), width };
        let (locals, strands) = (vec![Vec::new(); width], Vec::new());
        Self { first_thread, registers, locals, strands, polled: false, yields: 0 }
    }

    pub fn all_lanes(&self) -> u32 {
        u32::MAX >> (WARP_SIZE - self.locals.len())
    }

    pub fn live_lanes(&self) -> u32 {
        self.strands.iter().fold(0, |mask, strand| mask | strand.mask)
    }

    /// Adds a strand, which joins any that is at the same place.
    pub fn push(&mut self, strand: Strand) {
        let place = |strand: &Strand| (strand.next, strand.base, strand.state);
        match self.strands.iter_mut().find(|other| place(other) == place(&strand)) {
            Some(other) => other.mask |= strand.mask,
            None if strand.mask != 0 => self.strands.push(strand),
            None => {}
        }
    }
}
