//! The kernels whose threads must not share lanes.

use trilane_ir::{AtomicOp, Node, Op, Type, Value, WarpOp};

use crate::refusal::Refusal;
use crate::vectorize::{Shape, Shapes};

/// For each block, whether a path from it comes to a goal through blocks that are open.
fn leading_to(
    shapes: &Shapes<'_>,
    is_goal: impl Fn(usize) -> bool,
    is_open: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut leads: Vec<_> = (0..shapes.order.blocks.len()).map(is_goal).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in (0..leads.len()).rev() {
            if !leads[block]
                && shapes.order.successors[block].iter().any(|&it| leads[it])
                && is_open(block)
            {
                (leads[block], changed) = (true, true);
            }
        }
    }
    leads
}

/// Refuses what the vector form cannot do, or might do wrongly.
pub(super) fn check(shapes: &Shapes<'_>) -> Result<(), Refusal> {
    let nodes = |block: usize| {
        shapes.function.blocks[shapes.order.blocks[block]].iter().map(|&it| &shapes.function[it])
    };
    let has_barrier = |block: usize| nodes(block).any(|node| node.op == Op::Barrier);
    let leads_to_barrier = leading_to(shapes, has_barrier, |_| true);
    // Lanes meet at any operation that names the same members, unless those are just the active ones.
    let meets = |node: &Node| {
        matches!(node.op, Op::Warp(_))
            && node
                .args
                .first()
                .is_some_and(|&it| shapes.function[it].op != Op::Warp(WarpOp::Active))
    };
    let leads_to_meeting = leading_to(
        shapes,
        |block| nodes(block).take_while(|it| it.op != Op::Barrier).any(meets),
        |block| !has_barrier(block),
    );
    for value in shapes.function.instructions() {
        let (node, block) = (&shapes.function[value], shapes.home[value]);
        let is_compound =
            |it: Value| !matches!(shapes.function[it].ty, Type::Void | Type::Scalar(_));
        let varies = |it: Value| is_compound(it) && shapes.at(it, block) != Shape::UNIFORM;
        let in_divided_loop = || shapes.is_staggered(value, 0);
        let polls = match node.op {
            Op::CompareExchange(_) | Op::Atomic(AtomicOp::Exchange, _) => true,
            Op::Load(access) => !access.is_plain(),
            _ => false,
        };
        let varies_later =
            || shapes.escaping.contains(&value) && is_compound(value) && in_divided_loop();
        let reason = match node.op {
            Op::Alloca { .. } | Op::StackSave | Op::StackRestore => "it has a dynamic alloca",
            _ if varies(value) || varies_later() => "a vector or aggregate differs between threads",
            Op::Barrier if shapes.plan.waiting[block].iter().any(|&it| leads_to_barrier[it]) => {
                "threads may come to this barrier by different ways"
            }
            _ if meets(node)
                && shapes.plan.waiting[block].iter().any(|&it| leads_to_meeting[it]) =>
            {
                "threads may meet here with those in another branch"
            }
            _ if polls && in_divided_loop() => "threads may wait for each other in this loop",
            _ => continue,
        };
        return Err(Refusal::new(node.origin, reason));
    }
    Ok(())
}
