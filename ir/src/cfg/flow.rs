//! The blocks that a function can reach, in order, with their predecessors.

use cranelift_entity::SecondaryMap;

use crate::function::filled;
use crate::{Block, Function};

/// The blocks that the entry reaches, and the edges between them.
#[derive(Debug)]
pub struct ControlFlow {
    order: Vec<Block>,
    /// One more than each block's index in `order`; 0 if it is unreachable.
    position: SecondaryMap<Block, u32>,
    /// Each block's predecessors, as a range of `sources`.
    predecessors: SecondaryMap<Block, (u32, u32)>,
    sources: Vec<Block>,
    /// Blocks as the search met them, each with the index here of the block that led to it.
    pub(super) preorder: Vec<(Block, usize)>,
}

impl ControlFlow {
    /// Walks `function` from its entry.
    pub fn new(function: &Function) -> ControlFlow {
        let count = function.layout.len();
        let (mut position, mut predecessors) =
            (function.per_block::<u32>(), function.per_block::<(u32, u32)>());
        let (mut order, mut preorder) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut stack = Vec::with_capacity(2 * count);
        stack.push((function.entry(), Some(0)));
        while let Some((block, parent)) = stack.pop() {
            let Some(parent) = parent else {
                order.push(block);
                continue;
            };
            if std::mem::replace(&mut position[block], 1) == 0 {
                stack.push((block, None));
                // The last is visited first, so that the reversed order keeps the first one next.
                function.successors(block).for_each(|next| {
                    predecessors[next].1 += 1;
                    if position[next] == 0 {
                        stack.push((next, Some(preorder.len())));
                    }
                });
                preorder.push((block, parent));
            }
        }
        order.reverse();
        let mut edges = 0;
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32 + 1;
            edges += std::mem::replace(&mut predecessors[block], (edges, edges)).1;
        }
        let mut sources = vec![function.entry(); edges as usize];
        for &block in &order {
            function.successors(block).for_each(|next| {
                let (start, end) = &mut predecessors[next];
                if start == end || sources[*end as usize - 1] != block {
                    sources[*end as usize] = block;
                    *end += 1;
                }
            });
        }
        ControlFlow { order, position, predecessors, sources, preorder }
    }

    /// A side table with an entry for every block.
    pub fn per_block<V: Clone + Default>(&self) -> SecondaryMap<Block, V> {
        filled(self.position.values().len())
    }

    /// The reachable blocks in reverse postorder: each comes after all that dominate it.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The index of `block` in [`order`](Self::order), if it is reachable.
    #[inline]
    pub fn position(&self, block: Block) -> Option<u32> {
        self.position[block].checked_sub(1)
    }

    /// The reachable blocks with an edge to `block`, each once.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let (start, end) = self.predecessors[block];
        &self.sources[start as usize..end as usize]
    }
}
