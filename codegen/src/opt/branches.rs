//! Shortens the flow of control: edges skip empty blocks, and chains of blocks become one.

use trilane_ir::{Block, Function, Graph, Op, SwitchCases};

pub(super) fn shorten_branches(function: &mut Function) {
    if function.layout.len() > 1 {
        skip_empty_blocks(function);
        function.remove_unreachable_blocks();
        function.merge_blocks();
    }
}

/// Lets a branch go round its loop itself, where it went through an empty block.
pub(super) fn skip_empty_latches(function: &mut Function) {
    let graph = Graph::of(function);
    for &latch in graph.flow.order() {
        if let (Some(header), &[source], 1) = (
            jump_target(function, latch),
            graph.flow.predecessors(latch),
            function.blocks[latch].len(),
        ) && graph.loops().innermost(latch) == Some(header)
            && function.blocks[source].len() > 1
            && function.successors(source).all(|it| it != header)
        {
            function.redirect(source, latch, header);
            function.rename_source(header, latch, source);
        }
    }
    function.remove_unreachable_blocks();
}

fn jump_target(function: &Function, block: Block) -> Option<Block> {
    match function[*function.blocks[block].last()?].op {
        Op::Jump(target) => Some(target),
        _ => None,
    }
}

/// An empty block before phis stays: it is where their moves will go.
fn skip_empty_blocks(function: &mut Function) {
    let flow = &Graph::of(function).flow;
    let mut leads_to = function.per_block::<Option<Block>>();
    for &block in flow.order().iter().rev() {
        leads_to[block] = jump_target(function, block)
            .filter(|&target| function.blocks[block].len() == 1 && function.phis(target).is_empty())
            .map(|target| leads_to[target].unwrap_or(target));
    }
    for &block in flow.order() {
        let Some(&last) = function.blocks[block].last() else { continue };
        let node = &mut function[last];
        node.op.successors_mut().for_each(|target| *target = leads_to[*target].unwrap_or(*target));
        if let Op::Switch(switch) = &mut node.op {
            drop_default_cases(switch);
        }
        let first = node.op.successors().next();
        if let Some(only) = first.filter(|&only| node.op.successors().all(|other| other == only)) {
            node.op = Op::Jump(only);
            node.args.clear();
        }
    }
}

fn drop_default_cases(SwitchCases { default, cases, weights }: &mut SwitchCases) {
    if let Some((&own, others)) = weights.split_first() {
        let (dropped, kept): (Vec<_>, Vec<_>) =
            cases.iter().zip(others).partition(|it| it.0.1 == *default);
        let sum = dropped.iter().fold(own, |sum, it| sum.saturating_add(*it.1));
        *weights = [sum].into_iter().chain(kept.iter().map(|it| *it.1)).collect();
    }
    cases.retain(|case| case.1 != *default);
}
