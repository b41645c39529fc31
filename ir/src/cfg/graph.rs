//! The control-flow graph, dominators and loops of a function, remembered between passes.
//!
//! Most passes leave the edges alone, and comparing edges is far cheaper than analysing them. So
//! each thread keeps its last analysis with the edges that it came from, and no pass has to say
//! what it has changed.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::{Block, Function, Op};

use super::{ControlFlow, Dominators, Loops};

/// The reachable blocks of a function and their edges, as they were when it was made.
pub struct Graph {
    /// Its blocks and their predecessors.
    pub flow: ControlFlow,
    /// The successors of the blocks in the flow's order, and where those of each block end.
    targets: Vec<Block>,
    ends: Vec<u32>,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
}

thread_local! {
    static LAST: RefCell<Option<Rc<Graph>>> = const { RefCell::new(None) };
}

impl Graph {
    /// The graph of `function` as it is now.
    pub fn of(function: &Function) -> Rc<Graph> {
        LAST.with_borrow_mut(|last| match last {
            Some(graph) if graph.describes(function) => graph.clone(),
            _ => last.insert(Rc::new(Graph::new(function))).clone(),
        })
    }

    /// Its dominator tree.
    #[inline]
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.flow))
    }

    /// Its loops.
    #[inline]
    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.flow, self.dominators()))
    }

    fn new(function: &Function) -> Graph {
        let flow = ControlFlow::new(function);
        let mut targets = Vec::with_capacity(2 * flow.order().len());
        let end = |&block: &Block| {
            function.successors(block).for_each(|target| targets.push(target));
            targets.len() as u32
        };
        let ends = flow.order().iter().map(end).collect();
        Graph { flow, targets, ends, dominators: OnceCell::new(), loops: OnceCell::new() }
    }

    fn describes(&self, function: &Function) -> bool {
        let mut start = 0;
        // In this order a block is met only after an edge to it was found, so the function has it.
        self.flow.order()[0] == function.entry()
            && self.flow.order().iter().zip(&self.ends).all(|(&block, &end)| {
                let range = std::mem::replace(&mut start, end as usize)..end as usize;
                let last = function.blocks[block].last().map(|&last| &function[last].op);
                match (last, &self.targets[range]) {
                    (Some(Op::Jump(target)), known) => known == [*target],
                    (Some(Op::Branch(targets, _)), known) => known == targets,
                    (_, known) => function.successors(block).eq(known.iter().copied()),
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Node, Origin, Type};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn an_analysis_is_kept_only_while_the_edges_are_the_same() {
        let mut random = SmallRng::seed_from_u64(0);
        for _ in 0..2000 {
            let (mut function, count) = (Function::default(), random.random_range(2..5));
            let blocks: Vec<_> = (0..count).map(|_| function.add_block()).collect();
            for &block in &blocks {
                let targets = [0; 2].map(|_| blocks[random.random_range(1..count)]);
                let ops = [Op::Return, Op::Jump(targets[0]), Op::Branch(targets, None)];
                let op = ops[random.random_range(0..3)].clone();
                function.append(block, Node::new(op, Type::Void, &[], Origin::UNKNOWN));
            }
            let (graph, fresh) = (Graph::of(&function), ControlFlow::new(&function));
            assert_eq!(graph.flow.order(), fresh.order());
            for &block in &blocks {
                assert_eq!(graph.flow.predecessors(block), fresh.predecessors(block));
            }
            assert!(Rc::ptr_eq(&graph, &Graph::of(&function)));
        }
    }
}
