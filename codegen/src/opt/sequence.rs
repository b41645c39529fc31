//! The order of the passes at `-O2`.

use trilane_ir::{Function, Graph};

use super::branches::{shorten_branches, skip_empty_latches};
use super::context::Context;
use super::promote::promote;
use super::rewrite::rewrite;
use super::{
    align, balance, demand, division, flatten, gvn, hoist, predict, simplify, sink, strength,
    thread, unroll,
};

/// Runs the passes of `-O2` that come between inlining and legalisation. `vectorize` has its turn
/// while loops are still plain, and says whether it has changed any.
pub(crate) fn optimize(
    function: &mut Function,
    context: &mut Context<'_>,
    vectorize: &mut dyn FnMut(&mut Function, &mut Context<'_>) -> bool,
) {
    let unroll = |extent| move |f: &mut Function, c: &mut Context<'_>| unroll::unroll(f, c, extent);
    reduce(function, context);
    if function.layout.len() > 1
        && context.run("flatten", function, flatten::flatten)
            | context.run("thread", function, thread::thread)
    {
        settle(function, context);
    }
    let has_loops = has_cycle(function);
    // Each round takes the innermost loops, so three take the nests over a small cube.
    // Where branches are predicted, the later unrolling is enough.
    let rounds =
        if context.tuning.dissolved_size == 0 { u32::from(!context.tuning.predicts) } else { 3 };
    context.allowance += context.tuning.dissolved_size;
    for _ in 0..rounds {
        if !(has_loops && context.run("unroll", function, unroll(unroll::Extent::Whole))) {
            break;
        }
        // Once its indices are folded, an array that a counter indexed may be a few variables.
        settle(function, context);
        reduce(function, context);
    }
    context.run("align", function, align::align);
    if has_loops {
        context.run("hoist", function, hoist::hoist);
        if vectorize(function, context) {
            settle(function, context);
            number(function, context);
            context.run("branches", function, |f, _| skip_empty_latches(f));
            context.run("hoist", function, hoist::hoist);
        }

        if context.run("strength", function, strength::reduce_strength) {
            settle(function, context);
        }
        if context.run("unroll", function, unroll(unroll::Extent::Any)) {
            settle(function, context);
        }
        context.run("sink", function, |f, c| sink::sink(f, c, sink::Policy::WhenItHelps));
        if context.tuning.predicts {
            context.run("predict", function, predict::predict);
        }
    }
    if context.tuning.in_order {
        context.run("balance", function, balance::balance);
    }
}

/// Folds what another pass has built or copied.
fn settle(function: &mut Function, context: &mut Context<'_>) {
    context.run("simplify", function, |f, c| rewrite(f, c, simplify::combine));
    sweep(function, context);
    context.run("branches", function, |f, _| shorten_branches(f));
}

/// Those of them that only take work away, whatever the machine.
pub(crate) fn reduce(function: &mut Function, context: &mut Context<'_>) {
    reduce_variables(function, context);
    number(function, context);
}

pub(crate) fn reduce_variables(function: &mut Function, context: &mut Context<'_>) {
    if context.run("promote", function, promote) {
        // An address that was kept in a variable, or had a variable index, may be private now.
        context.run("simplify", function, |f, c| rewrite(f, c, simplify::combine));
        sweep(function, context);
        context.run("promote", function, promote);
    }
}

fn number(function: &mut Function, context: &mut Context<'_>) {
    context.run("gvn", function, gvn::number_values);
    context.run("divide", function, |f, c| rewrite(f, c, division::divide));
    sweep(function, context);
    context.run("branches", function, |f, _| shorten_branches(f));
}

/// Cleans up legal IR. It only folds, shares and removes, so the IR stays legal.
pub(crate) fn tidy(function: &mut Function, context: &mut Context<'_>) {
    let fold = if context.tuning.masked { simplify::fold_masked } else { simplify::fold };
    context.run("fold", function, |f, c| rewrite(f, c, fold));
    sweep(function, context);
    context.run("narrow", function, demand::narrow);
    context.run("branches", function, |f, _| shorten_branches(f));
}

pub(crate) fn sweep(function: &mut Function, context: &mut Context<'_>) {
    context.run("dce", function, |f, _| f.remove_dead_code());
}

fn has_cycle(function: &Function) -> bool {
    let flow = &Graph::of(function).flow;
    let goes_back =
        |&block| function.successors(block).any(|it| flow.position(it) <= flow.position(block));
    flow.order().iter().any(goes_back)
}
