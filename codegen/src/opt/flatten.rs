//! If-conversion: where the arms of a branch do little and can do no harm, both run, and selects
//! choose the results.

use smallvec::SmallVec;
use trilane_ir::{BinaryOp, Block, Build, Builder, ControlFlow, Function, Graph, Node, Op, Value};

use super::context::Context;
use super::cost::{is_harmless, weight};

const MAX_PREDECESSORS: usize = 8;

/// Gives whether it changed anything.
pub(super) fn flatten(function: &mut Function, context: &mut Context<'_>) -> bool {
    let flow = &Graph::of(function).flow;
    let mut has_changed = false;
    for &block in flow.order().iter().rev() {
        has_changed |= convert(function, flow, block, context).is_some();
    }
    if has_changed {
        function.remove_unreachable_blocks();
    }
    has_changed
}

fn convert(
    function: &mut Function,
    flow: &ControlFlow,
    block: Block,
    context: &mut Context<'_>,
) -> Option<()> {
    let Node { op: Op::Branch(targets, _), ref args, origin, .. } =
        function[*function.blocks[block].last()?]
    else {
        return None;
    };
    // For each side, the block that it comes from and the block that it comes to.
    let side = |target: Block| {
        let (&last, rest) = function.blocks[target].split_last()?;
        let Op::Jump(join) = function[last].op else { return None };
        let is_arm = flow.predecessors(target) == [block]
            && rest
                .iter()
                .all(|&it| is_harmless(function, it) && !matches!(function[it].op, Op::Call(_)));
        is_arm.then_some((target, join))
    };
    let (condition, [(yes, join), (no, other)]) =
        (args[0], targets.map(|it| side(it).unwrap_or((block, it))));
    if join != other
        || yes == no
        || join == block
        || flow.predecessors(join).len() > MAX_PREDECESSORS
    {
        return None;
    }
    let arms = [yes, no].into_iter().filter(|&arm| arm != block);
    let moved: Vec<Value> =
        arms.flat_map(|arm| function.blocks[arm].iter().rev().skip(1).rev()).copied().collect();
    let mut choices = SmallVec::<[(Value, [Value; 2]); 4]>::new();
    for &phi in function.phis(join) {
        let Op::Phi(sources) = &function[phi].op else { return None };
        let operand = |arm| Some(function[phi].args[sources.iter().position(|&it| it == arm)?]);
        choices.push((phi, [operand(yes)?, operand(no)?]));
    }
    let selects = || choices.iter().filter(|it| it.1[0] != it.1[1]);
    let is_word = |phi: Value| {
        function[phi].ty.lane().is_some_and(|it| it.bits(0) <= context.word_bits && !it.is_float())
    };
    let fits = selects().count() <= context.tuning.selects
        && selects().all(|it| is_word(it.0) && !function[it.0].ty.is_vector());
    let work = |&value: &Value| match function[value].op {
        Op::Binary(BinaryOp::Mul | BinaryOp::UMulHigh | BinaryOp::SMulHigh) => {
            context.tuning.multiply_weight
        }
        _ => weight(function, value),
    };
    if !fits || moved.iter().map(work).sum::<u32>() > context.tuning.speculated {
        return None;
    }
    context.remark(origin, || "selects take the place of this branch".into());
    for arm in [yes, no].into_iter().filter(|&arm| arm != block) {
        let jump = function.blocks[arm].len() - 1;
        function.blocks[arm].drain(..jump);
    }
    let end = function.blocks[block].len() - 1;
    function.blocks[block].splice(end..end, moved);
    let mut code = Builder::at(context.module, function, block, origin);
    for (phi, [first, second]) in choices {
        let chosen = if first == second { first } else { code.select(condition, first, second) };
        let Node { op: Op::Phi(sources), args, .. } = &mut code.function[phi] else { continue };
        let index = sources
            .iter()
            .position(|&it| it == block)
            .or(sources.iter().position(|&it| it == yes))?;
        (sources[index], args[index]) = (block, chosen);
    }
    code.jump(join);
    Some(())
}
