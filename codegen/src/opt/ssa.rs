//! Builds SSA form for variables that are assigned in several places.
//!
//! Phis go at the iterated dominance frontier of a variable's assignments (Cytron and others,
//! 1991), unless every read follows an assignment in its own block. One walk down the dominator
//! tree then knows the latest value at each point. Unused phis are left for dead-code removal.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use trilane_ir::{
    Block, Constant, ControlFlow, Dominators, Function, Node, Op, Origin, Type, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Variable(u32);
entity_impl!(Variable);

struct Details {
    origin: Origin,
    /// The blocks that assign to it.
    assignments: Vec<Block>,
    /// The blocks that read it before they assign to it.
    readers: Vec<Block>,
    /// Its value at the point that the walk has reached.
    current: Value,
}

/// A phi with more operands than this is worth the cost of finding out whether it is needed.
const WIDE_JOIN: usize = 16;

impl Details {
    /// The blocks at whose start it is live.
    fn live_blocks(&self, flow: &ControlFlow) -> FxHashSet<Block> {
        let (assigning, mut live, mut work) =
            (FxHashSet::from_iter(&self.assignments), FxHashSet::default(), self.readers.clone());
        while let Some(block) = work.pop() {
            if live.insert(block) {
                work.extend(flow.predecessors(block).iter().filter(|it| !assigning.contains(it)));
            }
        }
        live
    }
}

#[derive(Default)]
pub(super) struct Variables {
    details: PrimaryMap<Variable, Details>,
    /// The values that variables had before the blocks on the path from the entry changed them.
    earlier: Vec<(Variable, Value)>,
    /// Whether every path to a read passes an assignment, which spares many phis.
    pub are_always_assigned: bool,
}

/// The reachable blocks in a preorder of the dominator tree in which only loop edges go backwards.
pub(super) fn dominator_order(flow: &ControlFlow, dominators: &Dominators) -> Vec<Block> {
    // Children as linked lists, the last in the flow's order first.
    let (mut last_child, mut previous) = (flow.per_block(), flow.per_block());
    for &block in flow.order() {
        if let Some(parent) = dominators.parent(block) {
            previous[block] = Option::replace(&mut last_child[parent], block);
        }
    }
    let (mut order, mut pending) = (Vec::with_capacity(flow.order().len()), vec![flow.order()[0]]);
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.extend(std::iter::successors(last_child[block], |&child| previous[child]));
    }
    order
}

impl Variables {
    pub fn declare(&mut self, function: &mut Function, ty: Type, origin: Origin) -> Variable {
        let current = function.constant(ty, Constant::Undef);
        self.details.push(Details { origin, assignments: Vec::new(), readers: Vec::new(), current })
    }

    pub fn is_empty(&self) -> bool {
        self.details.is_empty()
    }

    /// Announces an access. Those of one block must come together and in order.
    pub fn expect(&mut self, variable: Variable, block: Block, assigns: bool) {
        let details = &mut self.details[variable];
        match assigns {
            _ if details.assignments.last() == Some(&block) => {}
            true => details.assignments.push(block),
            false => details.readers.push(block),
        }
    }

    pub fn read(&self, variable: Variable) -> Value {
        self.details[variable].current
    }

    pub fn assign(&mut self, variable: Variable, value: Value) {
        let old = std::mem::replace(&mut self.details[variable].current, value);
        self.earlier.push((variable, old));
    }

    /// Lets `visit` read and assign its way through each block, and then adds the phis.
    pub fn rename(
        mut self,
        function: &mut Function,
        flow: &ControlFlow,
        mut visit: impl FnMut(&mut Variables, &mut Function, Block),
    ) {
        let dominators = Dominators::new(flow);
        let phis = self.place_phis(function, flow, &dominators);
        let mut path: Vec<(Block, usize)> = Vec::new();
        for block in dominator_order(flow, &dominators) {
            while let Some((_, length)) = path.pop_if(|it| !dominators.dominates(it.0, block)) {
                for (variable, value) in self.earlier.drain(length..).rev() {
                    self.details[variable].current = value;
                }
            }
            path.push((block, self.earlier.len()));
            phis[block].iter().for_each(|&(variable, phi)| self.assign(variable, phi));
            visit(&mut self, function, block);
            function.blocks[block].splice(0..0, phis[block].iter().map(|phi| phi.1));
            for target in function.successors(block).collect::<SmallVec<[Block; 4]>>() {
                for &(variable, phi) in &phis[target] {
                    if let Node { op: Op::Phi(sources), args, .. } = &mut function[phi]
                        && sources.last() != Some(&block)
                    {
                        sources.push(block);
                        args.push(self.read(variable));
                    }
                }
            }
        }
    }

    fn place_phis(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        dominators: &Dominators,
    ) -> SecondaryMap<Block, Vec<(Variable, Value)>> {
        let (frontiers, mut phis) = (dominators.frontiers(flow), SecondaryMap::<_, Vec<_>>::new());
        for (variable, details) in self.details.iter().filter(|entry| !entry.1.readers.is_empty()) {
            // A block that a path can reach without nearing an assignment cannot lead to a read.
            let mut scope =
                details.assignments.first().copied().filter(|_| self.are_always_assigned);
            for &block in &details.assignments {
                while let Some(above) = scope.filter(|&above| !dominators.dominates(above, block)) {
                    scope = dominators.parent(above);
                }
            }
            let in_scope =
                |join| scope.is_none_or(|it| it != join && dominators.dominates(it, join));
            let (mut work, mut live) = (details.assignments.clone(), None);
            while let Some(block) = work.pop() {
                for &join in frontiers[block].iter().filter(|&&join| in_scope(join)) {
                    if flow.predecessors(join).len() > WIDE_JOIN
                        && !live.get_or_insert_with(|| details.live_blocks(flow)).contains(&join)
                    {
                        continue;
                    }
                    if phis[join].last().is_none_or(|phi: &(Variable, Value)| phi.0 != variable) {
                        let ty = function[details.current].ty;
                        let phi = Node::new(Op::Phi(Vec::new()), ty, &[], details.origin);
                        phis[join].push((variable, function.add(phi)));
                        work.push(join);
                    }
                }
            }
        }
        phis
    }
}
