//! Shortens the flow of control: edges skip empty blocks, and chains of blocks become one.

use trilane_ir::{Block, Function, Op};

use super::dead_code::remove_unreachable_blocks;
use super::replace::Replacements;
use crate::analysis::Graph;

pub(super) fn shorten_branches(function: &mut Function) {
    if function.layout.len() > 1 {
        skip_empty_blocks(function);
        remove_unreachable_blocks(function);
        merge_chains(function);
    }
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
            switch.cases.retain(|case| case.1 != switch.default);
        }
        let first = node.op.successors().next();
        if let Some(only) = first.filter(|&only| node.op.successors().all(|other| other == only)) {
            node.op = Op::Jump(only);
            node.args.clear();
        }
    }
}

fn merge_chains(function: &mut Function) {
    let flow = &Graph::of(function).flow;
    let mut merged_into = function.per_block::<Option<Block>>();
    let mut replacements = Replacements::default();
    for &head in flow.order() {
        while let Some(next) = jump_target(function, head)
            && flow.predecessors(next).len() == 1
        {
            let phis = function.phis(next).len();
            let instructions = std::mem::take(&mut function.blocks[next]);
            for &phi in &instructions[..phis] {
                replacements.replace(phi, function[phi].args[0]);
            }
            function.blocks[head].pop();
            function.blocks[head].extend(&instructions[phis..]);
            merged_into[next] = Some(head);
        }
    }
    function.layout.retain(|&block| merged_into[block].is_none());
    let phis: Vec<_> =
        function.layout.iter().flat_map(|&block| function.phis(block)).copied().collect();
    for phi in phis {
        if let Op::Phi(sources) = &mut function[phi].op {
            sources.iter_mut().for_each(|source| *source = merged_into[*source].unwrap_or(*source));
        }
    }
    replacements.apply(function);
}
