//! Removes what cannot run and what nothing needs.
//!
//! Everything is dead until an instruction with an effect is found to depend on it, so cycles of
//! phis that feed only each other go too.

use cranelift_entity::{EntitySet, SecondaryMap};
use trilane_ir::{Block, ControlFlow, Function, Op, Value};

/// Removes unreachable blocks, phi operands whose edge is gone, and unused instructions.
pub fn remove_dead_code(function: &mut Function) {
    remove_unreachable_blocks(function);
    let mut pending: Vec<Value> =
        function.instructions().filter(|&value| function[value].op.has_effect()).collect();
    let mut live = EntitySet::with_capacity(function.value_count());
    live.extend(pending.iter().copied());
    while let Some(value) = pending.pop() {
        pending.extend(function[value].args.iter().filter(|&&operand| live.insert(operand)));
    }
    for &block in &function.layout {
        function.blocks[block].retain(|&value| live.contains(value));
    }
}

/// Removes unreachable blocks, and phi operands whose edge is gone.
pub(super) fn remove_unreachable_blocks(function: &mut Function) {
    let flow = ControlFlow::new(function);
    function.layout.retain(|&block| flow.position(block).is_some());
    let mut leads_to: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    for &block in flow.order() {
        for &predecessor in flow.predecessors(block) {
            leads_to[predecessor] = Some(block);
        }
        for index in 0..function.phis(block).len() {
            let phi = function.blocks[block][index];
            let node = &mut function[phi];
            let Op::Phi(sources) = &mut node.op else { continue };
            let mut kept = sources.iter().map(|&source| leads_to[source] == Some(block));
            node.args.retain(|_| kept.next() == Some(true));
            sources.retain(|&source| leads_to[source] == Some(block));
        }
    }
}
