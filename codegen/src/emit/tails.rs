//! Tail duplication: where a block ends in a jump, a copy of the code that it goes to can save a
//! taken branch. Registers are allocated by now, so any block can be repeated as it is.

use super::{Emission, Layout};
use crate::machine::{Body, Code, Label};
use crate::select::InstructionSet;

/// The steps that one jump may be replaced by: at least, and at most.
const ALLOWANCE: (usize, usize) = (4, 32);

pub(crate) struct Tails<'a> {
    body: &'a Body,
    code: &'a Code,
    layout: &'a Layout,
    /// For a jump in a loop; one outside gets the least. Together they add about half to the code.
    allowance: usize,
}

impl<'a> Tails<'a> {
    pub(crate) fn new<T: InstructionSet>(emission: &'a Emission<'a, T>) -> Tails<'a> {
        let (body, code, layout) = (emission.body, emission.code, &emission.layout);
        let mut tails = Tails { body, code, layout, allowance: 0 };
        if emission.optimize {
            let steps: usize = layout.blocks().iter().map(|&it| code.blocks[it].len()).sum();
            let jumps = layout
                .blocks()
                .iter()
                .filter(|&&it| body.blocks[it].loop_depth > 0 && tails.jump(it).is_some());
            tails.allowance = (steps / 2 / jumps.count().max(1)).clamp(ALLOWANCE.0, ALLOWANCE.1);
        }
        tails
    }

    /// The blocks to repeat after `block`, each going on to the next.
    pub(crate) fn after(&self, block: Label) -> Vec<Label> {
        let in_loop = self.body.blocks[block].loop_depth > 0;
        let mut left = if in_loop { self.allowance } else { self.allowance.min(ALLOWANCE.0) };
        let (mut copies, mut worthwhile, mut next) = (Vec::new(), 0, self.jump(block));
        while let Some(label) = next.filter(|it| *it != block && !copies.contains(it)) {
            let Some(rest) = left.checked_sub(self.code.blocks[label].len()) else { break };
            left = rest;
            copies.push(label);
            let mut successors =
                self.body.blocks[label].successors.iter().map(|&it| self.layout.destination(it));
            let onward = successors.clone().find(|&it| self.layout.falls_through(label, it));
            // A copy pays only if it ends in a branch that would have been taken anyway.
            if onward.is_none() || successors.any(|it| it <= label) {
                worthwhile = copies.len();
                next = self.jump(label);
            } else {
                next = onward;
            }
        }
        copies.truncate(worthwhile);
        copies
    }

    /// Where `block` goes, if it has one way on and that takes a jump.
    fn jump(&self, block: Label) -> Option<Label> {
        let &[only] = &self.body.blocks[block].successors[..] else { return None };
        (!self.layout.falls_through(block, only)).then(|| self.layout.destination(only))
    }
}
