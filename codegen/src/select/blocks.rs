//! Lays out machine blocks, giving an edge a block of its own wherever code may have to go on it.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use trilane_ir::{Block, ControlFlow, Dominators, Function, Loops, Op};

use crate::machine::Label;

/// What a machine block stands for.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Block(Block),
    Edge(Block, Block),
}

#[derive(Default)]
pub(super) struct BlockPlan {
    pub sources: PrimaryMap<Label, Source>,
    /// For each label, the nearest dominator outside every loop: where its constants are made.
    pub homes: Vec<Label>,
    pub dominators: SecondaryMap<Label, Option<Label>>,
    labels: SecondaryMap<Block, Option<Label>>,
    edges: FxHashMap<(Block, Block), Label>,
}

impl BlockPlan {
    pub(super) fn new(
        function: &Function,
        flow: &ControlFlow,
        dominators: &Dominators,
        loops: &Loops,
    ) -> BlockPlan {
        let is_split = |from: Block, to: Block| {
            let last = function.blocks[from].last();
            !last.is_some_and(|&last| matches!(function[last].op, Op::Jump(_)))
                && (flow.predecessors(to).len() > 1 || !function.phis(to).is_empty())
        };
        let mut plan = BlockPlan { labels: function.per_block(), ..BlockPlan::default() };
        let (blocks, mut sources) = (loops.order().len(), Vec::new());
        plan.dominators.resize(2 * blocks);
        plan.edges.reserve(blocks);
        for &block in loops.order() {
            let is_earlier = |other: Block| loops.position(other) < loops.position(block);
            // The nearest source comes first, so that it can fall through.
            sources.extend_from_slice(flow.predecessors(block));
            sources.retain(|&from| is_earlier(from) && is_split(from, block));
            sources.sort_unstable_by_key(|&from| std::cmp::Reverse(loops.position(from)));
            sources.drain(..).for_each(|from| plan.add_edge(from, block));

            let label = plan.sources.push(Source::Block(block));
            plan.labels[block] = Some(label);
            plan.dominators[label] = dominators.parent(block).map(|it| plan.label(it));
            let above = dominators.parent(block).filter(|_| loops.depth(block) > 0);
            plan.homes.push(above.map_or(label, |it| plan.homes[plan.label(it).as_u32() as usize]));

            for to in function.successors(block) {
                if (to == block || is_earlier(to)) && is_split(block, to) {
                    plan.add_edge(block, to);
                }
            }
        }
        plan
    }

    fn add_edge(&mut self, from: Block, to: Block) {
        self.edges.entry((from, to)).or_insert_with(|| {
            let label = self.sources.push(Source::Edge(from, to));
            self.homes.push(label);
            label
        });
    }

    pub(super) fn label(&self, block: Block) -> Label {
        self.labels[block].expect("every reachable block has a label")
    }

    /// Where the terminator of `from` goes in order to reach `to`.
    pub(super) fn successor(&self, from: Block, to: Block) -> Label {
        self.edges.get(&(from, to)).copied().unwrap_or_else(|| self.label(to))
    }
}
