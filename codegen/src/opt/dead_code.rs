//! Removes what cannot run and what nothing needs.
//!
//! Everything is dead until an instruction with an effect is found to depend on it, so cycles of
//! phis that feed only each other go too.

use crate::analysis::Graph;
use cranelift_entity::EntityRef;
use trilane_ir::{Block, Function, Op, Value};

const LIVE: u8 = 1;
/// The sweep has been at this instruction.
const PASSED: u8 = 2;

/// Removes unreachable blocks, phi operands whose edge is gone, and unused instructions.
pub fn remove_dead_code(function: &mut Function) {
    remove_unreachable_blocks(function);
    let (mut marks, mut pending) = (vec![0; function.value_count()], Vec::new());
    let want = |operands: &[Value], marks: &mut [u8], pending: &mut Vec<Value>| {
        for &operand in operands {
            if marks[operand.index()] == PASSED {
                pending.push(operand);
            }
            marks[operand.index()] |= LIVE;
        }
    };
    // Going backwards, most users are met before their operands, and little is left pending.
    for &block in function.layout.iter().rev() {
        for &value in function.blocks[block].iter().rev() {
            marks[value.index()] |= PASSED | (u8::from(function[value].op.has_effect()) * LIVE);
            if marks[value.index()] & LIVE != 0 {
                want(&function[value].args, &mut marks, &mut pending);
            }
        }
    }
    while let Some(value) = pending.pop() {
        want(&function[value].args, &mut marks, &mut pending);
    }
    for &block in &function.layout {
        function.blocks[block].retain(|&value| marks[value.index()] & LIVE != 0);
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
