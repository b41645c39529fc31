//! The optimiser.
//!
//! Every pass takes well-formed IR to well-formed IR, keeps origins, and takes about linear time,
//! so passes may run alone or in any order. [`PASSES`] names them, and [`run`] runs them.

mod align;
mod balance;
mod branches;
mod context;
mod copies;
mod cost;
mod dead_code;
mod demand;
mod division;
mod flatten;
mod gvn;
mod hoist;
mod inline;
mod insert;
mod passes;
mod phis;
mod preheader;
mod promote;
mod replace;
mod rewrite;
mod simplify;
mod sink;
mod slots;
mod split;
mod ssa;
mod strength;
mod thread;
mod unroll;

use crate::analysis::Graph;
use branches::shorten_branches;
pub(crate) use context::Context;
pub use dead_code::remove_dead_code;
pub(crate) use inline::inline;
pub use passes::{PASSES, Pass, Remark, run};
pub(crate) use promote::promote;
use rewrite::rewrite;
use trilane_ir::{Function, Value};

/// Runs the passes of `-O2` that come between inlining and legalisation.
pub(crate) fn optimize(function: &mut Function, context: &mut Context<'_>) {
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
    let rounds = if context.tuning.dissolved_size == 0 { 1 } else { 3 };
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
        if context.run("strength", function, strength::reduce_strength) {
            settle(function, context);
        }
        if context.run("unroll", function, unroll(unroll::Extent::Any)) {
            settle(function, context);
        }
        context.run("sink", function, |f, c| sink::sink(f, c, sink::Policy::WhenItHelps));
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
    if context.run("promote", function, promote) {
        // An address that was kept in a variable, or had a variable index, may be private now.
        context.run("simplify", function, |f, c| rewrite(f, c, simplify::combine));
        sweep(function, context);
        context.run("promote", function, promote);
    }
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
    context.run("dce", function, |f, _| remove_dead_code(f));
}

fn has_cycle(function: &Function) -> bool {
    let flow = &Graph::of(function).flow;
    let goes_back =
        |&block| function.successors(block).any(|it| flow.position(it) <= flow.position(block));
    flow.order().iter().any(goes_back)
}

/// What a remark calls a value.
fn name(function: &Function, value: Value) -> String {
    function.value_names[value].as_ref().map_or("a value".to_owned(), |name| format!("%{name}"))
}
