//! Natural loops. A loop is named by its header; a cycle with two entries is no loop here.

use cranelift_entity::SecondaryMap;

use super::{ControlFlow, Dominators};
use crate::Block;

/// The loop forest of the reachable blocks.
#[derive(Debug)]
pub struct Loops {
    innermost: SecondaryMap<Block, Option<Block>>,
    parent: SecondaryMap<Block, Option<Block>>,
    depth: SecondaryMap<Block, u32>,
    order: Vec<Block>,
    position: SecondaryMap<Block, u32>,
    /// For a header, the position just past its loop.
    end: SecondaryMap<Block, u32>,
}

impl Loops {
    /// Finds the loops. [`Graph`](crate::Graph) keeps them while the edges stay the same.
    pub fn new(flow: &ControlFlow, dominators: &Dominators) -> Loops {
        let mut loops = Loops {
            innermost: flow.per_block(),
            parent: flow.per_block(),
            depth: flow.per_block(),
            order: flow.order().to_vec(),
            position: flow.per_block(),
            end: flow.per_block(),
        };
        loops.find(flow, dominators);
        loops.arrange(flow);
        loops
    }

    /// The header of the innermost loop that contains `block`; a header's is itself.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    /// The header of the loop around that of `header`.
    #[inline]
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parent[header]
    }

    /// How many loops contain `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.depth[block]
    }

    /// The reachable blocks, each after its dominators, with every loop's blocks adjacent.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The blocks of the loop of `header`, in that order.
    #[inline]
    pub fn blocks(&self, header: Block) -> &[Block] {
        &self.order[self.position[header] as usize..self.end[header] as usize]
    }

    /// The index of a reachable block in [`order`](Self::order).
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// Whether the loop of `header` contains the reachable `block`.
    #[inline]
    pub fn contains(&self, header: Block, block: Block) -> bool {
        (self.position[header]..self.end[header]).contains(&self.position[block])
    }

    /// Walks back from each latch, inner loops first, stepping over a finished loop at once.
    fn find(&mut self, flow: &ControlFlow, dominators: &Dominators) {
        let mut merged_into = flow.per_block::<Option<Block>>();
        let mut work = Vec::new();
        for &header in flow.order().iter().rev() {
            let is_latch = |block: &&Block| dominators.dominates(header, **block);
            work.extend(flow.predecessors(header).iter().filter(is_latch));
            if !work.is_empty() {
                self.innermost[header] = Some(header);
            }
            while let Some(mut block) = work.pop() {
                while let Some(outer) = merged_into[block] {
                    merged_into[block] = merged_into[outer].or(Some(outer));
                    block = outer;
                }
                if block != header {
                    merged_into[block] = Some(header);
                    match self.innermost[block] {
                        Some(_) => self.parent[block] = Some(header),
                        None => self.innermost[block] = Some(header),
                    }
                    work.extend(flow.predecessors(block));
                }
            }
        }
    }

    fn arrange(&mut self, flow: &ControlFlow) {
        let around = |loops: &Loops, block| match loops.innermost[block] {
            Some(header) if header == block => loops.parent[block],
            other => other,
        };
        let mut size = SecondaryMap::<Block, u32>::with_default(1);
        for &block in flow.order().iter().rev() {
            if let Some(header) = around(self, block) {
                size[header] += size[block];
            }
        }
        let mut next_outside = 0;
        for &block in flow.order() {
            // A header's `end` is the next free position in its loop until that is full.
            let header = around(self, block);
            let next = header.map_or(&mut next_outside, |header| &mut self.end[header]);
            let position = std::mem::replace(next, *next + size[block]);
            self.order[position as usize] = block;
            self.position[block] = position;
            self.end[block] = position + 1;
            let is_header = self.innermost[block] == Some(block);
            self.depth[block] = header.map_or(0, |it| self.depth[it]) + u32::from(is_header);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Function, Node, Op, Origin, Type};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    /// The textbook definition: the header, and what reaches a latch without passing it.
    fn members(flow: &ControlFlow, dominators: &Dominators, header: Block) -> Vec<Block> {
        let mut work = flow.predecessors(header).to_vec();
        work.retain(|&latch| dominators.dominates(header, latch));
        let mut found = if work.is_empty() { Vec::new() } else { vec![header] };
        while let Some(block) = work.pop() {
            if !found.contains(&block) {
                found.push(block);
                work.extend(flow.predecessors(block));
            }
        }
        found
    }

    #[test]
    fn loops_match_their_definition() {
        for seed in 0..500 {
            let mut random = SmallRng::seed_from_u64(seed);
            let mut function = Function::default();
            let blocks: Vec<_> = (0..10).map(|_| function.add_block()).collect();
            for (index, &block) in blocks.iter().enumerate() {
                let op = Op::Branch(
                    [blocks[9.min(index + 1)], blocks[random.random_range(1..10)]],
                    None,
                );
                function.append(block, Node::new(op, Type::Void, &[], Origin::UNKNOWN));
            }
            let flow = ControlFlow::new(&function);
            let dominators = Dominators::new(&flow);
            let loops = Loops::new(&flow, &dominators);
            let all: Vec<_> = blocks.iter().map(|&it| members(&flow, &dominators, it)).collect();
            for &block in &blocks {
                let depth = all.iter().filter(|it| it.contains(&block)).count();
                assert_eq!(loops.depth(block) as usize, depth, "seed {seed}");
                for members in all.iter().filter(|it| !it.is_empty()) {
                    assert_eq!(loops.contains(members[0], block), members.contains(&block));
                }
                let above = dominators.parent(block);
                assert!(above.is_none_or(|it| loops.position(it) < loops.position(block)));
            }
        }
    }
}
