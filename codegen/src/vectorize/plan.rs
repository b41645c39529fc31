//! Decides how a group of lanes goes through a function whose branches may divide it.
//!
//! Blocks have a fixed order, and the group always runs the first block at which any of its lanes
//! waits. What may be waiting while a block runs is known beforehand, as in Moll and Hack's partial
//! linearisation (2018). So a uniform branch stays a branch, and a mask is tested only where it may
//! be empty. No block ever runs with an empty mask.
//!
//! Blocks are named here by their place in that order. In it the blocks of a loop are adjacent, and
//! so are those that a block dominates within its loop; therefore a value that is used in its own
//! loop still dominates its uses afterwards.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use trilane_ir::{Block, ControlFlow, Dominators, Function, Graph, Loops, Op};

/// The blocks that every run of a function with one return passes exactly once, in order.
pub(super) fn spine(function: &Function) -> Vec<Block> {
    let graph = Graph::of(function);
    let last = graph
        .flow
        .order()
        .iter()
        .copied()
        .find(|&it| function[function.terminator(it)].op == Op::Return);
    let above = std::iter::successors(last, |&it| graph.dominators().parent(it));
    let mut blocks = Vec::from_iter(above.filter(|&it| graph.loops().depth(it) == 0));
    blocks.reverse();
    blocks
}

/// The order of the blocks of a canonical function.
pub(crate) struct Order {
    pub blocks: Vec<Block>,
    pub place: SecondaryMap<Block, usize>,
    pub successors: Vec<SmallVec<[usize; 2]>>,
    /// The nearest dominator that is not in a loop which the block is outside.
    parent: Vec<usize>,
    pub loops: Loops,
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let flow = ControlFlow::new(function);
        let dominators = Dominators::new(&flow);
        let loops = Loops::new(&flow, &dominators);
        let mut children = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in loops.order() {
            let mut above = dominators.parent(block);
            while let Some(header) = above.and_then(|it| loops.innermost(it))
                && !loops.contains(header, block)
            {
                above = dominators.parent(header);
            }
            above.into_iter().for_each(|above| children[above].push(block));
        }
        let (mut blocks, mut parent, mut place) = (Vec::new(), Vec::new(), SecondaryMap::new());
        let mut work = vec![(function.entry(), 0)];
        while let Some((block, above)) = work.pop() {
            place[block] = blocks.len();
            work.extend(children[block].iter().rev().map(|&child| (child, blocks.len())));
            blocks.push(block);
            parent.push(above);
        }
        let successors = |&block: &Block| function.successors(block).map(|it| place[it]).collect();
        Order { successors: blocks.iter().map(successors).collect(), blocks, place, parent, loops }
    }

    /// The header that `block` goes back to, if it is a latch.
    pub fn back_edge(&self, block: usize) -> Option<usize> {
        self.successors[block].first().copied().filter(|&target| target <= block)
    }

    /// The headers of the loops that are left on the way from one block to another.
    pub fn loops_left(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        let around = self.loops.innermost(self.blocks[from]);
        std::iter::successors(around, |&header| self.loops.parent(header))
            .take_while(move |&header| !self.loops.contains(header, self.blocks[to]))
            .map(|header| self.place[header])
    }
}

pub(crate) struct Plan {
    /// For each block, the later ones at which lanes may be waiting while it runs.
    pub waiting: Vec<BTreeSet<usize>>,
    /// For each block, an earlier one that always has the same lanes, or else itself.
    like: Vec<usize>,
}

impl Plan {
    /// `divides` says for each block whether lanes may leave it in different ways.
    pub fn new(order: &Order, divides: &[bool]) -> Plan {
        let count = order.blocks.len();
        let mut plan = Plan { waiting: vec![BTreeSet::new(); count], like: (0..count).collect() };
        while plan.spread_waiting(order, divides) {}
        for block in 1..count {
            let is_header = order.loops.innermost(order.blocks[block]) == Some(order.blocks[block]);
            if !is_header && plan.keeps_together(order, divides, block) {
                plan.like[block] = plan.mask_owner(order.parent[block]);
            }
            if let Some(header) = order.back_edge(block).filter(|&it| plan.mask_owner(block) == it)
            {
                plan.like[header] = plan.mask_owner(order.parent[header]);
            }
        }
        plan
    }

    /// The first block that has the lanes of `block`. Block 0 has all. A loop that lanes leave at
    /// different times has a header that is its own owner.
    pub fn mask_owner(&self, mut block: usize) -> usize {
        while self.like[block] != block {
            block = self.like[block];
        }
        block
    }

    /// Whether the lanes of the block's parent come to it all together, if any does.
    fn keeps_together(&self, order: &Order, divides: &[bool], block: usize) -> bool {
        let owner = self.mask_owner(order.parent[block]);
        (order.parent[block]..block).all(|between| {
            let targets = &order.successors[between];
            let bypasses = targets.is_empty() || targets.iter().any(|&target| target > block);
            !bypasses || !divides[between] && self.mask_owner(between) == owner
        })
    }

    /// One pass over the blocks. Says whether a loop's header has learnt something.
    fn spread_waiting(&mut self, order: &Order, divides: &[bool]) -> bool {
        let mut again = false;
        for (block, targets) in order.successors.iter().enumerate() {
            let waiting = self.waiting[block].clone();
            let mut go_on = |more: &[usize]| {
                let mut all = waiting.clone();
                all.extend(more);
                all.pop_first().into_iter().for_each(|next| self.waiting[next].extend(&all));
            };
            // The block may be skipped, or return.
            go_on(&[]);
            match order.back_edge(block) {
                Some(header) => {
                    waiting.iter().for_each(|&it| again |= self.waiting[header].insert(it))
                }
                None if divides[block] => go_on(targets),
                None => targets.chunks(1).for_each(go_on),
            }
        }
        again
    }
}
