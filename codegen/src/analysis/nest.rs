//! A function's loops, with the views of them that the loop passes share.

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use trilane_ir::{Block, Function, Graph, Op, Value};

/// A loop with more levels of loops in it is left alone, so no block is seen more often than this.
const MAX_HEIGHT: u32 = 6;

pub(crate) struct Nest {
    pub graph: Rc<Graph>,
    /// Each instruction's block. A pass that moves or adds one keeps this true.
    pub homes: SecondaryMap<Value, PackedOption<Block>>,
    /// How many operands name each value.
    pub uses: SecondaryMap<Value, u32>,
    /// The headers of the loops worth working on, each before those inside it.
    pub headers: Vec<Block>,
    /// Scratch for measuring pressure: each value's index in the last loop that had it.
    pub(super) indices: RefCell<SecondaryMap<Value, u32>>,
}

impl Nest {
    pub(crate) fn new(function: &Function) -> Nest {
        let graph = Graph::of(function);
        let loops = graph.loops();
        let (mut homes, mut uses) = (function.per_value(), function.per_value());
        let (mut heights, mut headers) = (SecondaryMap::<Block, u32>::new(), Vec::new());
        for &block in loops.order().iter().rev() {
            for &value in &function.blocks[block] {
                homes[value] = block.into();
                function[value].args.iter().for_each(|&arg| uses[arg] += 1);
            }
            if loops.innermost(block) == Some(block) {
                if let Some(parent) = loops.parent(block) {
                    heights[parent] = heights[parent].max(heights[block] + 1);
                }
                // Nothing may stand between an `invoke` and its landing pad.
                let first = function.blocks[block][function.phis(block).len()];
                if heights[block] < MAX_HEIGHT && !matches!(function[first].op, Op::LandingPad(_)) {
                    headers.push(block);
                }
            }
        }
        headers.reverse();
        Nest { graph, homes, uses, headers, indices: RefCell::default() }
    }

    /// The instructions of a loop, each after those that dominate it.
    pub(crate) fn instructions<'a>(
        &'a self,
        function: &'a Function,
        header: Block,
    ) -> impl Iterator<Item = Value> + 'a {
        self.graph
            .loops()
            .blocks(header)
            .iter()
            .flat_map(|&block| function.blocks[block].iter().copied())
    }

    /// Whether `value` is an instruction of the loop.
    pub(crate) fn defines(&self, header: Block, value: Value) -> bool {
        self.homes[value].expand().is_some_and(|home| self.graph.loops().contains(header, home))
    }

    /// The blocks of the loop that go to its header.
    pub(crate) fn latches(&self, header: Block) -> impl Iterator<Item = Block> + '_ {
        let sources = self.graph.flow.predecessors(header).iter().copied();
        sources.filter(move |&source| self.graph.loops().contains(header, source))
    }

    /// The one block outside the loop that goes to its header.
    pub(crate) fn entry(&self, header: Block) -> Option<Block> {
        let sources = self.graph.flow.predecessors(header).iter().copied();
        only(sources.filter(|&source| !self.graph.loops().contains(header, source)))
    }

    /// The last block that every trip round the loop passes.
    pub(crate) fn bottleneck(&self, header: Block) -> Block {
        self.latches(header).reduce(|a, b| self.common_dominator(a, b)).unwrap_or(header)
    }

    /// The deepest block that dominates both. It climbs from `first`.
    pub(crate) fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.graph.dominators().dominates(first, second)
            && let Some(parent) = self.graph.dominators().parent(first)
        {
            first = parent;
        }
        first
    }

    /// Takes each moved instruction out of the block that it has left.
    pub(crate) fn sweep(&self, function: &mut Function) {
        for &block in self.graph.flow.order() {
            function.blocks[block].retain(|&value| self.homes[value].expand() == Some(block));
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
