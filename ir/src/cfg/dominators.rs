//! Which blocks lie on every path to which.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::ControlFlow;
use crate::Block;

/// The dominator tree of the reachable blocks, by Lengauer and Tarjan's method.
#[derive(Debug)]
pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// The preorder numbers that each block's subtree covers: the first, and how many.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    /// Builds the tree.
    pub fn new(flow: &ControlFlow) -> Dominators {
        let block_at = |number: usize| flow.preorder[number].0;
        let immediate = immediate_dominators(flow);
        let count = immediate.len();
        let mut size = vec![1; count];
        for number in (1..count).rev() {
            size[immediate[number]] += size[number];
        }
        let mut tree = Dominators { parent: flow.per_block(), subtree: flow.per_block() };
        tree.subtree[block_at(0)] = (0, size[0]);
        let mut next_free = vec![1; count];
        for number in 1..count {
            let first = next_free[immediate[number]];
            next_free[immediate[number]] += size[number];
            next_free[number] = first + 1;
            tree.parent[block_at(number)] = Some(block_at(immediate[number]));
            tree.subtree[block_at(number)] = (first, size[number]);
        }
        tree
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to the reachable block `below` passes `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, count) = self.subtree[above];
        (first..first + count).contains(&self.subtree[below].0)
    }

    /// For each block, the joins that it leads to and does not strictly dominate.
    pub fn frontiers(&self, flow: &ControlFlow) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
        let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 4]>> = SecondaryMap::new();
        for &join in flow.order() {
            for &predecessor in flow.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != self.parent(join)
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    runner = self.parent(block);
                }
            }
        }
        frontiers
    }

    /// The index of `block` in a preorder walk of the tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.subtree[block].0
    }
}

/// Each block's immediate dominator, both as indices into the search's preorder.
fn immediate_dominators(flow: &ControlFlow) -> Vec<usize> {
    let count = flow.preorder.len();
    let mut number = flow.per_block::<usize>();
    for (index, &(block, _)) in flow.preorder.iter().enumerate() {
        number[block] = index;
    }
    let mut forest = Forest {
        ancestor: vec![None; count],
        best: (0..count).collect(),
        semi: (0..count).collect(),
        path: Vec::new(),
    };
    let mut immediate = vec![0; count];
    // The nodes that wait for each semidominator, as linked lists. The root waits in none.
    let (mut first, mut next) = (vec![0; count], vec![0; count]);
    for (index, &(block, parent)) in flow.preorder.iter().enumerate().skip(1).rev() {
        for &predecessor in flow.predecessors(block) {
            let lowest = forest.lowest(number[predecessor]);
            forest.semi[index] = forest.semi[index].min(forest.semi[lowest]);
        }
        next[index] = std::mem::replace(&mut first[forest.semi[index]], index);
        forest.ancestor[index] = Some(parent);
        let mut waiting = std::mem::take(&mut first[parent]);
        while waiting != 0 {
            let lowest = forest.lowest(waiting);
            let exact = forest.semi[lowest] >= forest.semi[waiting];
            immediate[waiting] = if exact { parent } else { lowest };
            waiting = next[waiting];
        }
    }
    for index in 1..count {
        if immediate[index] != forest.semi[index] {
            immediate[index] = immediate[immediate[index]];
        }
    }
    immediate
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    ancestor: Vec<Option<usize>>,
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator between `node` and its root.
    fn lowest(&mut self, node: usize) -> usize {
        let mut below = node;
        while let Some(above) = self.ancestor[below].filter(|&up| self.ancestor[up].is_some()) {
            self.path.push((below, above));
            below = above;
        }
        while let Some((below, above)) = self.path.pop() {
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::{Function, Node, Op, Origin, Type};

    fn reaches(function: &Function, goal: Block, avoided: Block) -> bool {
        let mut seen = vec![avoided];
        let mut work = vec![function.entry()];
        while let Some(block) = work.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                work.extend(function.successors(block));
            }
        }
        seen[1..].contains(&goal)
    }

    #[test]
    fn a_block_dominates_what_is_cut_off_without_it() {
        for seed in 0..300 {
            let mut random = SmallRng::seed_from_u64(seed);
            let mut function = Function::default();
            let blocks: Vec<_> = (0..12).map(|_| function.add_block()).collect();
            for &block in &blocks {
                let op = Op::Branch([0; 2].map(|_| blocks[random.random_range(1..12)]), None);
                function.append(block, Node::new(op, Type::Void, &[], Origin::UNKNOWN));
            }
            let flow = ControlFlow::new(&function);
            let tree = Dominators::new(&flow);
            for &above in flow.order() {
                for &below in flow.order() {
                    let expected = !reaches(&function, below, above);
                    assert_eq!(tree.dominates(above, below), expected, "seed {seed}");
                }
            }
        }
    }
}
