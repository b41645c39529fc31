//! Turns selects back into a branch where each trip of a loop would wait for a load before it could
//! address the next, as in a binary search. A processor that predicts the branch starts that early.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Block, Build, Builder, Function, Op, Value};

use super::context::Context;
use crate::analysis::Nest;

/// How many instructions are looked at on the way round the loop.
const MAX_CHAIN: usize = 48;

pub(super) fn predict(function: &mut Function, context: &mut Context<'_>) {
    let is_choice = |it: Value| {
        function[it].op == Op::Select && !function[it].ty.is_vector() && !function[it].ty.is_float()
    };
    if !function.instructions().any(is_choice) {
        return;
    }
    let (nest, mut groups) = (Nest::new(function), FxHashMap::<Value, Vec<Value>>::default());
    for &block in nest.graph.flow.order() {
        let Some(header) = nest.graph.loops().innermost(block) else { continue };
        let (list, mut seen) = (&function.blocks[block], FxHashSet::default());
        for (index, &first) in list.iter().enumerate().filter(|it| is_choice(*it.1)) {
            let (condition, later) =
                (function[first].args[0], &list[index..list.len().min(index + MAX_CHAIN)]);
            let group = Vec::from_iter(
                later
                    .iter()
                    .copied()
                    .filter(|&it| is_choice(it) && function[it].args[0] == condition),
            );
            let is_ready =
                group.iter().all(|&it| function[it].args.iter().all(|arg| !later.contains(arg)));
            if seen.insert(condition)
                && is_ready
                && waits_for_itself(function, &nest, header, condition, &group)
            {
                context.remark(function[first].origin, || {
                    "a branch takes the place of this select, to start the next load early".into()
                });
                groups.insert(first, group);
            }
        }
    }
    if groups.is_empty() {
        return;
    }
    let mut builder = Builder::new(context.module, function);
    builder.rewrite(|builder, first| {
        if let Some(group) = groups.get(&first) {
            let [yes, no, join] = builder.new_blocks();
            builder.branch(builder.function[first].args[0], yes, no);
            for arm in [yes, no] {
                builder.block = arm;
                builder.enter(join);
            }
            for &select in group {
                let arms = builder.function[select].args[1..].to_vec();
                let phi = builder.emit(Op::Phi(vec![yes, no]), builder.ty(select), &arms);
                builder.replace(select, phi);
            }
        }
        true
    });
    builder.finish();
}

/// Whether `condition` needs a load whose address comes from what `selects` chose on the trip before.
fn waits_for_itself(
    function: &Function,
    nest: &Nest,
    header: Block,
    condition: Value,
    selects: &[Value],
) -> bool {
    let (mut work, mut seen) = (vec![(condition, false)], FxHashSet::default());
    while let Some((value, is_past_load)) = work.pop().filter(|_| seen.len() < MAX_CHAIN) {
        if is_past_load && selects.contains(&value) {
            return true;
        }
        if nest.defines(header, value) && seen.insert((value, is_past_load)) {
            let is_past_load = is_past_load || matches!(function[value].op, Op::Load(_));
            work.extend(function[value].args.iter().map(|&it| (it, is_past_load)));
        }
    }
    false
}
