//! Turns the slots of private allocas into SSA values.
//!
//! Phis go at the iterated dominance frontier of a slot's stores (Cytron and others, 1991), unless
//! every load of it follows a store in its own block. One walk down the dominator tree then gives
//! each load the latest value of its slot. Unused phis and allocas are left for dead-code removal.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use trilane_ir::{
    Block, Constant, ControlFlow, Dominators, Function, Node, Op, Origin, Type, Value,
};

use super::dead_code::{remove_dead_code, remove_unreachable_blocks};
use super::phis::remove_trivial_phis;
use super::replace::Replacements;
use super::rewrite::dominator_order;
use super::slots::{overlapping_runs, private_uses, reinterpretation, slot_type};
use super::split::split_copies;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(u32);
entity_impl!(Slot);

struct Variable {
    ty: Type,
    origin: Origin,
    /// The blocks that store to it.
    stores: Vec<Block>,
    /// Whether some block loads it before storing to it.
    crosses_blocks: bool,
    /// Its value at the point that the walk has reached.
    current: Value,
}

struct Promoter<'a> {
    function: &'a mut Function,
    pointer_bits: u32,
    variables: PrimaryMap<Slot, Variable>,
    /// The slot of each load and store that is to go.
    slots: SecondaryMap<Value, Option<Slot>>,
    phis: SecondaryMap<Block, Vec<(Slot, Value)>>,
    /// The values that slots had before the blocks on the path from the entry changed them.
    earlier: Vec<(Slot, Value)>,
    replacements: Replacements,
}

/// Promotes every slot, and gives whether there were any.
pub(crate) fn promote(function: &mut Function, pointer_bits: u32) -> bool {
    if !function.instructions().any(|value| matches!(function[value].op, Op::Alloca { .. })) {
        return false;
    }
    remove_unreachable_blocks(function);
    let flow = ControlFlow::new(function);
    split_copies(function, &flow, pointer_bits);
    let mut promoter = Promoter {
        function,
        pointer_bits,
        variables: PrimaryMap::new(),
        slots: SecondaryMap::new(),
        phis: SecondaryMap::new(),
        earlier: Vec::new(),
        replacements: Replacements::default(),
    };
    promoter.find_variables(&flow);
    if promoter.variables.is_empty() {
        return false;
    }
    let dominators = Dominators::new(&flow);
    promoter.place_phis(&flow, &dominators);
    promoter.rename(&flow, &dominators);
    promoter.replacements.apply(function);
    remove_dead_code(function);
    remove_trivial_phis(function);
    true
}

fn dominance_frontiers(
    flow: &ControlFlow,
    dominators: &Dominators,
) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &join in flow.order() {
        for &predecessor in flow.predecessors(join) {
            let mut runner = Some(predecessor);
            while let Some(block) = runner
                && runner != dominators.parent(join)
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

impl Promoter<'_> {
    fn find_variables(&mut self, flow: &ControlFlow) {
        let uses = private_uses(self.function, flow.order(), self.pointer_bits);
        for run in overlapping_runs(&uses) {
            let Some(ty) = slot_type(run, self.pointer_bits) else { continue };
            let (origin, current) =
                (self.function[run[0].alloca].origin, self.function.constant(ty, Constant::Undef));
            let variable =
                Variable { ty, origin, stores: Vec::new(), crosses_blocks: false, current };
            let slot = self.variables.push(variable);
            run.iter().for_each(|access| self.slots[access.instruction] = Some(slot));
        }
        for &block in flow.order() {
            for &value in &self.function.blocks[block] {
                let Some(slot) = self.slots[value] else { continue };
                let variable = &mut self.variables[slot];
                match self.function[value].op {
                    _ if variable.stores.last() == Some(&block) => {}
                    Op::Store(_) => variable.stores.push(block),
                    _ => variable.crosses_blocks = true,
                }
            }
        }
    }

    fn place_phis(&mut self, flow: &ControlFlow, dominators: &Dominators) {
        let frontiers = dominance_frontiers(flow, dominators);
        for (slot, variable) in self.variables.iter_mut().filter(|entry| entry.1.crosses_blocks) {
            while let Some(block) = variable.stores.pop() {
                for &join in &frontiers[block] {
                    if self.phis[join].last().is_none_or(|phi| phi.0 != slot) {
                        let phi = Node::new(Op::Phi(Vec::new()), variable.ty, &[], variable.origin);
                        self.phis[join].push((slot, self.function.add(phi)));
                        variable.stores.push(join);
                    }
                }
            }
        }
    }

    fn rename(&mut self, flow: &ControlFlow, dominators: &Dominators) {
        let mut path: Vec<(Block, usize)> = Vec::new();
        for block in dominator_order(flow, dominators) {
            while let Some((_, length)) = path.pop_if(|above| !dominators.dominates(above.0, block))
            {
                for (slot, value) in self.earlier.drain(length..).rev() {
                    self.variables[slot].current = value;
                }
            }
            path.push((block, self.earlier.len()));
            self.rename_block(block);
            for target in self.function.successors(block).collect::<Vec<_>>() {
                for &(slot, phi) in &self.phis[target] {
                    if let Node { op: Op::Phi(sources), args, .. } = &mut self.function[phi]
                        && sources.last() != Some(&block)
                    {
                        sources.push(block);
                        args.push(self.variables[slot].current);
                    }
                }
            }
        }
    }

    fn rename_block(&mut self, block: Block) {
        let instructions = std::mem::take(&mut self.function.blocks[block]);
        for (slot, phi) in self.phis[block].clone() {
            self.function.blocks[block].push(phi);
            self.assign(slot, phi);
        }
        for value in instructions {
            let Some(slot) = self.slots[value] else {
                self.function.blocks[block].push(value);
                continue;
            };
            let Node { ref op, ty, ref args, origin, .. } = self.function[value];
            if let Op::Store(_) = op {
                let stored = self.convert(block, args[1], self.variables[slot].ty, origin);
                self.assign(slot, stored);
            } else {
                let loaded = self.convert(block, self.variables[slot].current, ty, origin);
                self.replacements.replace(value, loaded);
            }
        }
    }

    fn assign(&mut self, slot: Slot, value: Value) {
        self.earlier.push((slot, std::mem::replace(&mut self.variables[slot].current, value)));
    }

    fn convert(&mut self, block: Block, value: Value, ty: Type, origin: Origin) -> Value {
        match reinterpretation(self.function[value].ty, ty, self.pointer_bits) {
            Some(cast) if self.function[value].ty != ty => {
                self.function.append(block, Node::new(Op::Cast(cast), ty, &[value], origin))
            }
            _ => value,
        }
    }
}
