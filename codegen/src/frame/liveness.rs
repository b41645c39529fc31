//! Which of the registers that the scavenger may take hold something that is still needed.
//!
//! It is worked out from the allocation alone, and only once something needs a register.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::plan::{MOST_SLOTS_A_CLASS, Plan};
use super::wrap::Wrapping;
use crate::machine::{Body, Class, Label, PReg, RegisterSet, Timing};
use crate::regalloc::{Allocation, Item, Location, Move};

/// A set of candidates: bit `32 * class + n` is candidate `n` of that class.
pub(super) type Candidates = u128;

/// Every register that the function writes, or that its calls do.
pub(super) fn written_registers(body: &Body, allocation: &Allocation) -> BTreeSet<PReg> {
    let (mut low, mut high) = (RegisterSet::default(), Vec::new());
    let mut note = |register: PReg| match register.index() {
        ..64 => low.insert(register),
        _ => high.push(register),
    };
    let mut clobbered = RegisterSet::default();
    for &item in body.blocks.keys().flat_map(|label| allocation.items(label)) {
        match item {
            Item::Instruction(inst) => {
                let instruction = &body.instructions[inst];
                let operands = instruction.operands.iter().zip(allocation.registers(inst));
                operands.filter(|it| it.0.timing != Timing::Use).for_each(|it| note(*it.1));
                clobbered = instruction.clobbers.map_or(clobbered, |set| clobbered.union(set));
            }
            Item::Move(Move { to: Location::Register(register), .. }, _) => note(register),
            Item::Move(..) => {}
        }
    }
    low.union(&clobbered).iter().chain(high).collect()
}

fn touch(body: &Body, allocation: &Allocation, item: Item, mut visit: impl FnMut(PReg, Timing)) {
    match item {
        Item::Instruction(inst) => {
            let instruction = &body.instructions[inst];
            for (operand, &register) in instruction.operands.iter().zip(allocation.registers(inst))
            {
                visit(register, operand.timing);
            }
            if let Some(clobbers) = instruction.clobbers {
                clobbers.iter().for_each(|register| visit(register, Timing::Def));
            }
        }
        Item::Move(it, _) => {
            for (location, timing) in [(it.from, Timing::Use), (it.to, Timing::Def)] {
                if let Location::Register(register) = location {
                    visit(register, timing);
                }
            }
        }
    }
}

/// What an item does to the candidates.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub read: Candidates,
    pub written: Candidates,
    pub written_early: Candidates,
    pub live_before: Candidates,
}

pub(super) struct Liveness<'a> {
    plan: &'a Plan<'a>,
    allocation: &'a Allocation,
    written: &'a BTreeSet<PReg>,
    wrapping: &'a Wrapping,
    candidates: OnceCell<[Vec<PReg>; 4]>,
    live_out: OnceCell<SecondaryMap<Label, Candidates>>,
}

impl<'a> Liveness<'a> {
    pub fn new(
        plan: &'a Plan,
        allocation: &'a Allocation,
        written: &'a BTreeSet<PReg>,
        wrapping: &'a Wrapping,
    ) -> Self {
        let (candidates, live_out) = Default::default();
        Liveness { plan, allocation, written, wrapping, candidates, live_out }
    }

    /// The registers of `class` that the scavenger may take, each with its bit.
    pub fn candidates(&self, class: Class) -> impl Iterator<Item = (PReg, Candidates)> {
        let all = self.candidates.get_or_init(|| [0, 1, 2, 3].map(|it| self.choose(Class(it))));
        let bits = (32 * u32::from(class.0)..).map(|bit| 1_u128.wrapping_shl(bit));
        all[usize::from(class.0)].iter().copied().zip(bits)
    }

    fn choose(&self, class: Class) -> Vec<PReg> {
        let Some(description) = self.plan.file.classes.get(usize::from(class.0)) else {
            return Vec::new();
        };
        match &description.allocatable {
            Some(registers) => {
                let is_ours = |it: &PReg| {
                    !self.plan.file.callee_saved.contains(*it) || self.written.contains(it)
                };
                registers.iter().copied().filter(is_ours).take(32).collect()
            }
            None => {
                let fresh = self.plan.numbered(class).filter(|it| !self.written.contains(it));
                fresh.take(MOST_SLOTS_A_CLASS as usize).collect()
            }
        }
    }

    /// The traffic of each item of a block.
    pub fn of_block(&self, label: Label) -> Vec<Traffic> {
        let mut live = self.live_out.get_or_init(|| self.solve())[label];
        let mut traffic: Vec<_> = self.traffic(label).collect();
        // Outside its region a register is the caller's, and not even to be borrowed.
        let callers = self.wrapping.registers.without(&self.wrapping.within[label]);
        let callers = callers.iter().fold(0, |set, register| set | self.bit(register));
        for item in traffic.iter_mut().rev() {
            live = live & !item.written | item.read;
            (item.live_before, item.read) = (live | callers, item.read | callers);
        }
        traffic
    }

    fn bit(&self, register: PReg) -> Candidates {
        self.candidates(register.class()).find(|it| it.0 == register).map_or(0, |(_, bit)| bit)
    }

    fn traffic(&self, label: Label) -> impl Iterator<Item = Traffic> {
        self.allocation.items(label).iter().map(|&item| {
            let mut traffic = Traffic::default();
            touch(self.plan.body, self.allocation, item, |register, timing| {
                let bit = self.bit(register);
                match timing {
                    Timing::Use => traffic.read |= bit,
                    Timing::Def => traffic.written |= bit,
                    Timing::EarlyDef => traffic.written_early |= bit,
                }
            });
            Traffic { written: traffic.written | traffic.written_early, ..traffic }
        })
    }

    fn solve(&self) -> SecondaryMap<Label, Candidates> {
        let blocks = &self.plan.body.blocks;
        let mut summary = SecondaryMap::<Label, Traffic>::new();
        for label in blocks.keys() {
            for item in self.traffic(label) {
                summary[label].read |= item.read & !summary[label].written;
                summary[label].written |= item.written;
            }
        }
        let mut live_out = SecondaryMap::<Label, Candidates>::new();
        let mut work: Vec<_> = blocks.keys().collect();
        while let Some(label) = work.pop() {
            let live_in = live_out[label] & !summary[label].written | summary[label].read;
            for &from in &blocks[label].predecessors {
                if live_in & !live_out[from] != 0 {
                    live_out[from] |= live_in;
                    work.push(from);
                }
            }
        }
        live_out
    }
}
