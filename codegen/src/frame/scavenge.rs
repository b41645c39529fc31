//! Finds a register for a moment's use: a free one, or else one whose value waits in an emergency
//! slot.

use std::ops::Range;

use super::liveness::{Candidates, Liveness, Traffic};
use crate::machine::{Class, Label, PReg};

/// How many emergency slots of each class.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand([u32; 4]);

impl Demand {
    pub fn total(self) -> u32 {
        self.0.iter().sum()
    }

    /// The class of each slot.
    pub fn slots(self) -> impl Iterator<Item = Class> {
        (0..).zip(self.0).flat_map(|(class, count)| (0..count).map(move |_| Class(class)))
    }

    /// Makes room for `other`, and says whether that took more slots.
    pub fn grow_to(&mut self, other: Demand) -> bool {
        let before = self.total();
        self.0 = std::array::from_fn(|class| self.0[class].max(other.0[class]));
        self.total() > before
    }
}

/// A register on loan.
#[derive(Clone, Copy)]
pub(super) struct Loan {
    pub register: PReg,
    /// The emergency slot that must hold its value meanwhile, if it has one.
    pub slot: Option<u32>,
    bit: Candidates,
}

/// Loans end in the opposite order to that in which they began.
pub(super) struct Scavenger<'a> {
    liveness: &'a Liveness<'a>,
    block: Option<(Label, Vec<Traffic>)>,
    lent: Candidates,
    in_use: Demand,
    pub peak: Demand,
}

impl<'a> Scavenger<'a> {
    pub fn new(liveness: &'a Liveness) -> Scavenger<'a> {
        let (in_use, peak) = Default::default();
        Scavenger { liveness, block: None, lent: 0, in_use, peak }
    }

    fn traffic(&mut self, label: Label) -> &[Traffic] {
        self.block.take_if(|(known, _)| *known != label);
        &self.block.get_or_insert_with(|| (label, self.liveness.of_block(label))).1
    }

    /// A register that keeps its value until the last of `items` has read its operands, if one is free.
    pub fn borrow_free(&mut self, class: Class, label: Label, items: Range<usize>) -> Option<Loan> {
        let traffic = &self.traffic(label)[items];
        let (last, others) = traffic.split_last()?;
        let busy = others.iter().fold(0, |busy, it| busy | it.live_before | it.written);
        let busy = busy | last.live_before | last.written_early | self.lent;
        let (register, bit) = self.liveness.candidates(class).find(|&(_, bit)| busy & bit == 0)?;
        self.lent |= bit;
        Some(Loan { register, slot: None, bit })
    }

    /// A register for the time of one item.
    pub fn borrow(&mut self, class: Class, label: Label, item: usize) -> Option<Loan> {
        if let Some(loan) = self.borrow_free(class, label, item..item + 1) {
            return Some(loan);
        }
        let traffic = self.traffic(label)[item];
        let busy = traffic.read | traffic.written | self.lent;
        let (register, bit) = self.liveness.candidates(class).find(|&(_, bit)| busy & bit == 0)?;
        self.lent |= bit;
        Some(Loan { register, slot: Some(self.take_slot(class)), bit })
    }

    pub fn repay(&mut self, loan: Loan) {
        self.lent &= !loan.bit;
        if loan.slot.is_some() {
            self.return_slot(loan.register.class());
        }
    }

    pub fn take_slot(&mut self, class: Class) -> u32 {
        self.in_use.0[usize::from(class.0)] += 1;
        self.peak.grow_to(self.in_use);
        self.in_use.0[usize::from(class.0)] - 1
    }

    pub fn return_slot(&mut self, class: Class) {
        self.in_use.0[usize::from(class.0)] -= 1;
    }
}
