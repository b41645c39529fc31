//! Optimistic global value numbering.
//!
//! [`numbering`] finds which values are equal and which edges can run, starting from the hope that
//! nothing runs and that nothing changes round a loop. Here, decided branches become jumps and
//! each value gives way to a constant, or to an equal value that dominates it.

mod expression;
mod memory;
mod numbering;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use trilane_ir::{Access, Block, Flags, Function, Graph, Op, Replacements, Value};

use self::expression::Number;
use self::numbering::Numbering;
use super::context::Context;
use super::ssa::dominator_order;

pub(super) fn number_values(function: &mut Function, context: &mut Context<'_>) {
    let mut graph = Graph::of(function);
    let numbering = Numbering::new(context.module, function, &graph);
    let mut is_cut = graph.flow.order().len() != function.layout.len();
    for &block in graph.flow.order() {
        let Some(&last) = function.blocks[block].last() else { continue };
        if let Some(target) = numbering.only_target(function, last) {
            context.remark(function[last].origin, || "this branch always goes one way".into());
            (function[last].op, is_cut) = (Op::Jump(target), true);
            function[last].args.clear();
        }
    }
    if is_cut {
        function.remove_unreachable_blocks();
        graph = Graph::of(function);
    }
    share_promises(function, &numbering);
    let dominators = graph.dominators();
    let mut leaders = SecondaryMap::<Number, Option<(Value, Block)>>::new();
    leaders.resize(numbering.count());
    let mut replacements = Replacements::default();
    for block in dominator_order(&graph.flow, dominators) {
        for &value in &function.blocks[block] {
            let Some(number) = numbering.of(value) else { continue };
            let earlier = leaders[number].filter(|leader| dominators.dominates(leader.1, block));
            let Some(leader) = numbering.everywhere(number).or(earlier.map(|it| it.0)) else {
                leaders[number] = Some((value, block));
                continue;
            };
            context.remark(function[value].origin, || match function.as_constant(leader) {
                Some(_) => format!("{} is a constant", super::context::name(function, value)),
                None => format!(
                    "{} equals {}",
                    super::context::name(function, value),
                    super::context::name(function, leader)
                ),
            });
            replacements.replace(value, leader);
        }
    }
    replacements.apply(function);
}

/// Through a merged phi, any computation may come to stand for an equal one, even where neither
/// dominates the other. So each keeps only the flags, and the alias tag, that all of them have.
fn share_promises(function: &mut Function, numbering: &Numbering) {
    let mut shared = SecondaryMap::<Number, Flags>::with_default(Flags::all());
    shared.resize(numbering.count());
    let numbered: Vec<(Value, Number)> =
        function.instructions().filter_map(|value| Some((value, numbering.of(value)?))).collect();
    let mut tags = FxHashMap::default();
    for &(value, number) in numbered.iter().filter(|entry| !numbering.is_copy(entry.0)) {
        shared[number] &= function[value].flags;
        if let Op::Load(Access { tag, .. }) = function[value].op {
            tags.entry(number).and_modify(|it| *it = tag.filter(|_| *it == tag)).or_insert(tag);
        }
    }
    for (value, number) in numbered {
        function[value].flags =
            if numbering.is_copy(value) { Flags::empty() } else { shared[number] };
        if let Op::Load(access) = &mut function[value].op
            && tags.get(&number) != Some(&access.tag)
        {
            access.tag = None;
        }
    }
}
