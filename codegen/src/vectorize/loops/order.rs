//! Reorders an iteration so that each marker follows its operands and each dependence runs forwards.
//!
//! What moves is a *unit*: an instruction that every iteration runs, or all the blocks between two
//! such places. Early exits come before anything that could do harm.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use trilane_ir::{BinaryOp, Block, Function, Graph, Op, Value};

use super::super::plan::spine;

enum Unit {
    Instruction(Value),
    /// The branch that ends `fork`, and all up to the phis of `join`.
    Region {
        branch: Value,
        fork: Block,
        join: Block,
    },
}

pub(super) struct Units {
    units: Vec<Unit>,
    unit_of: SecondaryMap<Value, Option<usize>>,
    /// For each unit, those that must come before it.
    earlier: Vec<BTreeSet<usize>>,
    /// Whether each may fault, write or never end.
    is_harmful: Vec<bool>,
}

impl Units {
    pub fn new(function: &Function) -> Units {
        use BinaryOp::*;
        let (spine, graph) = (spine(function), Graph::of(function));
        let (mut units, mut unit_of, mut is_harmful) =
            (Vec::new(), SecondaryMap::new(), Vec::new());
        for &block in graph.loops().order() {
            let place = spine.iter().position(|&it| it == block);
            for &value in &function.blocks[block] {
                let op = &function[value].op;
                match place.filter(|_| !matches!(op, Op::Phi(_))).map(|it| spine.get(it + 1)) {
                    Some(Some(&join)) if op.is_terminator() => {
                        units.push(Unit::Region { branch: value, fork: block, join })
                    }
                    Some(_) => units.push(Unit::Instruction(value)),
                    None => {}
                }
                is_harmful.resize(units.len(), false);
                unit_of[value] = Some(units.len() - 1);
                is_harmful[units.len() - 1] |= graph.loops().depth(block) > 0
                    || matches!(
                        op,
                        Op::Load(_)
                            | Op::Store(_)
                            | Op::Call(_)
                            | Op::Binary(UDiv | SDiv | URem | SRem)
                    );
            }
        }
        let mut this =
            Units { earlier: vec![BTreeSet::new(); units.len()], units, unit_of, is_harmful };
        for value in function.instructions() {
            function[value].args.iter().for_each(|&arg| this.keep(arg, value));
        }
        this
    }

    /// Keeps `first` before `second`, unless they move as one.
    pub fn keep(&mut self, first: Value, second: Value) {
        if let (Some(first), Some(second)) = (self.unit_of[first], self.unit_of[second])
            && first != second
        {
            self.earlier[second].insert(first);
        }
    }

    /// Puts the markers in `exits` as early as they can be. Gives the loads that they need, which
    /// may thus run for iterations that the loop never gets to; `None` if they need more than loads.
    pub fn leave_early(&mut self, function: &Function, exits: &[Value]) -> Option<Vec<Value>> {
        let exits = Vec::from_iter(exits.iter().filter_map(|&it| self.unit_of[it]));
        let (mut needed, mut work) = (BTreeSet::new(), exits.clone());
        while let Some(unit) = work.pop() {
            work.extend(self.earlier[unit].iter().filter(|&&it| needed.insert(it)));
        }
        let mut loads = Vec::new();
        for unit in (0..self.units.len()).filter(|&it| self.is_harmful[it]) {
            if needed.contains(&unit) {
                let Unit::Instruction(value) = self.units[unit] else { return None };
                loads.push(matches!(function[value].op, Op::Load(_)).then_some(value)?);
            }
            self.earlier[unit]
                .extend(exits.iter().filter(|&&exit| exit < unit || !needed.contains(&unit)));
        }
        Some(loads)
    }

    /// Rewrites the function in the first order that keeps all that; gives false if there is none.
    pub fn arrange(mut self, function: &mut Function) -> bool {
        let (last, mut order, mut later) =
            (self.units.len() - 1, Vec::new(), vec![Vec::new(); self.units.len()]);
        self.earlier[last].extend(0..last);
        for (unit, earlier) in self.earlier.iter().enumerate() {
            earlier.iter().for_each(|&it| later[it].push(unit));
        }
        let mut ready = BTreeSet::from_iter((0..=last).filter(|&it| self.earlier[it].is_empty()));
        while let Some(unit) = ready.pop_first() {
            order.push(unit);
            ready.extend(
                later[unit]
                    .iter()
                    .filter(|&&it| self.earlier[it].remove(&unit) && self.earlier[it].is_empty()),
            );
        }
        if order.len() <= last {
            return false;
        }
        for block in spine(function) {
            let phis = function.phis(block).len();
            function.blocks[block].truncate(phis);
        }
        let mut block = function.entry();
        for unit in order {
            match self.units[unit] {
                Unit::Instruction(value) => function.blocks[block].push(value),
                Unit::Region { branch, fork, join } => {
                    function.blocks[block].push(branch);
                    for target in Vec::from_iter(function.successors(block)) {
                        function.rename_source(target, fork, block);
                    }
                    block = join;
                }
            }
        }
        true
    }
}
