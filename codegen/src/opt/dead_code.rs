//! Removes what cannot run and what nothing needs.
//!
//! Everything is dead until an instruction with an effect is found to depend on it, so cycles of
//! phis that feed only each other go too.

use crate::analysis::Graph;
use cranelift_entity::EntityRef;
use trilane_ir::{Block, Function, Op, Value};

/// Removes unreachable blocks, phi operands whose edge is gone, and unused instructions.
pub fn remove_dead_code(function: &mut Function) {
    remove_unreachable_blocks(function);
    let (mut live, mut pending) = (vec![false; function.value_count()], Vec::new());
    for &block in &function.layout {
        pending.extend(function.blocks[block].iter().filter(|&&it| function[it].op.has_effect()));
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut live[Value::index(value)], true) {
                pending.extend_from_slice(&function[value].args);
            }
        }
    }
    for &block in &function.layout {
        function.blocks[block].retain(|&value| live[value.index()]);
    }
}

/// Removes unreachable blocks, and phi operands whose edge is gone.
pub(super) fn remove_unreachable_blocks(function: &mut Function) {
    let flow = &Graph::of(function).flow;
    function.layout.retain(|&block| flow.position(block).is_some());
    let mut leads_to = function.per_block::<Option<Block>>();
    for &block in flow.order() {
        let phis = function.phis(block).len();
        for &predecessor in flow.predecessors(block).iter().filter(|_| phis > 0) {
            leads_to[predecessor] = Some(block);
        }
        for index in 0..phis {
            let phi = function.blocks[block][index];
            let node = &mut function[phi];
            let Op::Phi(sources) = &mut node.op else { continue };
            if sources.iter().all(|&source| leads_to[source] == Some(block)) {
                continue;
            }
            let mut kept = sources.iter().map(|&source| leads_to[source] == Some(block));
            node.args.retain(|_| kept.next() == Some(true));
            sources.retain(|&source| leads_to[source] == Some(block));
        }
    }
}
