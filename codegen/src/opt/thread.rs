//! Gives a predecessor its own copy of a small block that ends in a test, in two cases.
//!
//! - *Threading*: the outcome is known on that edge, so the copy needs no test.
//! - *Rotation*: the block heads a loop that tests at the top. The copy guards the entry, and the
//!   loop then tests at the bottom, with one branch a trip and not two.

use smallvec::SmallVec;
use trilane_ir::{Block, Function, Op, Value};

use super::context::Context;
use super::copies::Copies;
use super::cost::copy_weight;
use crate::analysis::Nest;

const MAX_THREADED: u32 = 5;
const MAX_ROTATED: u32 = 12;
const MAX_PREDECESSORS: usize = 8;

/// Gives whether it changed anything. The copies are left for `simplify` to fold.
pub(super) fn thread(function: &mut Function, context: &mut Context<'_>) -> bool {
    let nest = Nest::new(function);
    let Some(mut copies) = Copies::new(&nest) else { return false };
    for &block in nest.graph.flow.order() {
        let (sources, Some(&last)) =
            (nest.graph.flow.predecessors(block), function.blocks[block].last())
        else {
            continue;
        };
        if !(2..=MAX_PREDECESSORS).contains(&sources.len())
            || !matches!(function[last].op, Op::Branch(..))
        {
            continue;
        }
        let (chosen, limit, message): (SmallVec<[Block; 4]>, _, _) =
            match nest.graph.loops().innermost(block) {
                Some(header) if header == block => {
                    let entry =
                        nest.entry(header).filter(|_| tests_at_top(function, &nest, header));
                    (entry.into_iter().collect(), MAX_ROTATED, "the loop now tests at its end")
                }
                _ => {
                    let decides = |source: &Block| {
                        is_decided(function, &nest, block, function[last].args[0], *source)
                    };
                    (
                        sources.iter().copied().filter(decides).collect(),
                        MAX_THREADED,
                        "an edge skips this test",
                    )
                }
            };
        if chosen.is_empty()
            || copy_weight(function, &[block], false).is_none_or(|weight| weight > limit)
        {
            continue;
        }
        for source in chosen {
            context.remark(function[last].origin, || message.into());
            let copy = copies.copy(function, block, source);
            function.redirect(source, block, copy);
        }
    }
    copies.repair(function)
}

fn tests_at_top(function: &Function, nest: &Nest, header: Block) -> bool {
    // Blocks that have been copied in are not in the nest, and count as part of the loop.
    let leaves = |block| {
        let is_outside =
            |it| nest.graph.flow.position(it).is_some() && !nest.graph.loops().contains(header, it);
        function.successors(block).any(is_outside)
    };
    leaves(header) && !nest.latches(header).any(leaves)
}

/// Whether `condition` is a constant when `block` is entered from `source`.
fn is_decided(
    function: &Function,
    nest: &Nest,
    block: Block,
    condition: Value,
    source: Block,
) -> bool {
    let is_constant = |value: Value| match &function[value].op {
        Op::Phi(sources) if nest.homes[value].expand() == Some(block) => {
            let mut operands = sources.iter().zip(&function[value].args);
            operands.any(|(&from, &operand)| from == source && function.as_bits(operand).is_some())
        }
        _ => function.as_bits(value).is_some(),
    };
    match function[condition].op {
        Op::IntCompare(_) => function[condition].args.iter().all(|&operand| is_constant(operand)),
        _ => is_constant(condition),
    }
}
