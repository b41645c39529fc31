//! Copying blocks, with SSA form repaired afterwards in one go.
//!
//! A copy goes on naming the original values and blocks, so a pass has only to aim the terminators.
//! [`Copies::repair`] then lets each operand mean whichever version of its value ran last.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use trilane_ir::{Block, ControlFlow, Function, Node, Op, Type, Value};

use super::phis::remove_trivial_phis;
use super::ssa::{Variable, Variables};
use crate::analysis::Nest;

/// Repair takes time with the square of a function's depth of loops.
const MAX_LOOP_DEPTH: u32 = 64;

#[derive(Default)]
pub(super) struct Copies {
    originals: SecondaryMap<Value, PackedOption<Value>>,
    copies: SecondaryMap<Block, Vec<Block>>,
    /// The new blocks that go after each old one.
    followers: SecondaryMap<Block, Vec<Block>>,
    any: bool,
}

impl Copies {
    /// Gives nothing for a function that should be left alone.
    pub fn new(nest: &Nest) -> Option<Copies> {
        nest.graph
            .flow
            .order()
            .iter()
            .all(|&it| nest.graph.loops().depth(it) <= MAX_LOOP_DEPTH)
            .then(Copies::default)
    }

    /// Copies a block that is no copy itself, to stand after `place` in the layout.
    pub fn copy(&mut self, function: &mut Function, block: Block, place: Block) -> Block {
        let copy = function.blocks.push(Vec::new());
        for value in function.blocks[block].clone() {
            let version = function.append(copy, function[value].clone());
            (self.originals[value], self.originals[version]) = (value.into(), value.into());
        }
        self.copies[block].push(copy);
        self.followers[place].push(copy);
        self.any = true;
        copy
    }

    /// Asks for repair even if nothing is copied, because an edge has gone.
    pub fn note_change(&mut self) {
        self.any = true;
    }

    /// Gives whether anything has changed.
    pub fn repair(self, function: &mut Function) -> bool {
        if !self.any {
            return false;
        }
        let with_followers =
            |&block| std::iter::once(block).chain(self.followers[block].iter().copied());
        function.layout = function.layout.iter().flat_map(with_followers).collect();
        // Every phi is offered each copy of its sources, and keeps those that lead to it.
        for phi in function.all_phis() {
            let Node { op: Op::Phi(sources), args, .. } = &mut function[phi] else { continue };
            for index in 0..sources.len() {
                let copies = &self.copies[sources[index]];
                sources.extend(copies);
                args.extend(std::iter::repeat_n(args[index], copies.len()));
            }
        }
        function.remove_unreachable_blocks();
        self.rename(function);
        function.remove_dead_code();
        remove_trivial_phis(function);
        true
    }

    fn rename(&self, function: &mut Function) {
        let (flow, mut variables) = (ControlFlow::new(function), Variables::default());
        variables.are_always_assigned = true;
        let mut declared = SecondaryMap::<Value, Option<Variable>>::new();
        for value in function.instructions().collect::<Vec<_>>() {
            let Node { ty, origin, .. } = function[value];
            if let Some(original) = self.originals[value].expand().filter(|_| ty != Type::Void) {
                declared[original].get_or_insert_with(|| variables.declare(function, ty, origin));
            }
        }
        let assigned = |value: Value| declared[self.originals[value].expand()?];
        // The operands of phis, which are read at the end of the block that they come from.
        let mut outgoing = SecondaryMap::<Block, Vec<(Value, usize, Variable)>>::new();
        for phi in function.all_phis() {
            let Node { op: Op::Phi(sources), args, .. } = &function[phi] else { continue };
            for (index, (&source, &arg)) in sources.iter().zip(args).enumerate() {
                outgoing[source].extend(declared[arg].map(|variable| (phi, index, variable)));
            }
        }
        for &block in flow.order() {
            for &value in &function.blocks[block] {
                let args = function[value]
                    .args
                    .iter()
                    .filter(|_| !matches!(function[value].op, Op::Phi(_)));
                args.filter_map(|&arg| declared[arg])
                    .for_each(|it| variables.expect(it, block, false));
                assigned(value).into_iter().for_each(|it| variables.expect(it, block, true));
            }
            outgoing[block].iter().for_each(|read| variables.expect(read.2, block, false));
        }
        variables.rename(function, &flow, |variables, function, block| {
            for index in 0..function.blocks[block].len() {
                let value = function.blocks[block][index];
                if !matches!(function[value].op, Op::Phi(_)) {
                    for arg in &mut function[value].args {
                        *arg = declared[*arg].map_or(*arg, |variable| variables.read(variable));
                    }
                }
                assigned(value).into_iter().for_each(|variable| variables.assign(variable, value));
            }
            for &(phi, index, variable) in &outgoing[block] {
                function[phi].args[index] = variables.read(variable);
            }
        });
    }
}
