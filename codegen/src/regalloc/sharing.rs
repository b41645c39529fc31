//! Shares out things of which there are as many as needed: spill slots and unbounded registers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Lifetime, Point};

/// Numbered things, each lent for the whole span of a lifetime.
#[derive(Default)]
pub(super) struct Pool(BinaryHeap<Reverse<(Point, u32)>>);

impl Pool {
    /// A number for `life`, from `fresh` if all are in use. Lifetimes must come earliest first.
    pub fn lend(&mut self, life: Lifetime, fresh: impl FnOnce() -> u32) -> u32 {
        let number = match self.0.peek() {
            Some(&Reverse((free_from, number))) if free_from <= life.ranges[0].start => {
                self.0.pop();
                number
            }
            _ => fresh(),
        };
        self.0.push(Reverse((life.ranges[life.ranges.len() - 1].end, number)));
        number
    }
}
