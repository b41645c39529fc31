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
    reduce(function, context);
    if function.layout.len() > 1
        && flatten::flatten(function, context) | thread::thread(function, context)
    {
        settle(function, context);
    }
    let has_loops = has_cycle(function);
    if has_loops && unroll::unroll(function, context, unroll::Extent::Whole) {
        // An array that a counter indexed may now be a few variables.
        reduce(function, context);
    }
    align::align(function, context);
    if has_loops {
        hoist::hoist(function, context);
        if strength::reduce_strength(function, context) {
            settle(function, context);
        }
        if unroll::unroll(function, context, unroll::Extent::Any) {
            settle(function, context);
        }
        sink::sink(function, context, sink::Policy::WhenItHelps);
    }
    if context.tuning.in_order {
        balance::balance(function, context);
    }
}

/// Folds what another pass has built or copied.
fn settle(function: &mut Function, context: &mut Context<'_>) {
    rewrite(function, context, simplify::combine);
    remove_dead_code(function);
    shorten_branches(function);
}

/// Those of them that only take work away, whatever the machine.
pub(crate) fn reduce(function: &mut Function, context: &mut Context<'_>) {
    if promote(function, context) {
        // An address that was kept in a variable, or had a variable index, may be private now.
        rewrite(function, context, simplify::combine);
        remove_dead_code(function);
        promote(function, context);
    }
    gvn::number_values(function, context);
    rewrite(function, context, division::divide);
    remove_dead_code(function);
    shorten_branches(function);
}

/// Cleans up legal IR. It only folds, shares and removes, so the IR stays legal.
pub(crate) fn tidy(function: &mut Function, context: &mut Context<'_>) {
    rewrite(
        function,
        context,
        if context.tuning.masked { simplify::fold_masked } else { simplify::fold },
    );
    remove_dead_code(function);
    demand::narrow(function, context);
    shorten_branches(function);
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
