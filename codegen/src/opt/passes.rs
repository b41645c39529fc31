//! The passes by name, for running them one at a time.

use trilane_ir::json::Question;
use trilane_ir::{Error, Function, Module};

use super::branches::shorten_branches;
use super::context::Context;
use super::inline::inline;
use super::promote::promote;
use super::rewrite::rewrite;
use super::sequence::{optimize, tidy};
use super::sink::{Policy, sink};
use super::{
    align, balance, demand, division, flatten, gvn, hoist, predict, simplify, strength, thread,
    unroll,
};
use crate::process::Process;

/// A transformation of one function.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// What the command line calls it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    body: Body,
}

#[derive(Clone, Copy, Debug)]
enum Body {
    Own(fn(&mut Function, &mut Context<'_>)),
    User(fn(&mut Function, &Module)),
    Json(&'static dyn JsonPass),
}

/// A pass in another language, which sees one function at a time [as JSON](trilane_ir::json).
pub trait JsonPass: Sync + std::fmt::Debug {
    /// The changed function, or why there is none.
    fn answer(&self, function: &str) -> Result<String, String>;

    /// The program behind it, if it is one.
    fn process(&self) -> Option<&Process> {
        None
    }
}

impl Pass {
    /// A pass of your own, for [`Registry::add_pass`](crate::Registry::add_pass) or [`run`](super::run). It edits
    /// one function of the module, and must leave it well formed.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Function, &Module),
    ) -> Pass {
        Pass { name, summary, body: Body::User(run) }
    }

    /// The same for a pass in another language. Each of its answers is verified.
    pub const fn json(name: &'static str, pass: &'static dyn JsonPass) -> Pass {
        Pass { name, summary: "a pass in another language", body: Body::Json(pass) }
    }

    /// The program behind it, if it is one.
    pub fn process(&self) -> Option<&'static Process> {
        let Body::Json(pass) = self.body else { return None };
        pass.process()
    }

    /// Whether it is one of those that come with trilane.
    pub fn is_built_in(&self) -> bool {
        matches!(self.body, Body::Own(_))
    }

    /// Changes `function`, which is called `name`.
    pub(crate) fn apply(
        self,
        name: &str,
        function: &mut Function,
        context: &mut Context<'_>,
    ) -> Result<(), String> {
        let faulty = |error: Error| format!("after the pass `{}`: {}", self.name, error.message());
        match self.body {
            Body::Own(run) => run(function, context),
            Body::User(run) => {
                run(function, context.module);
                trilane_ir::verify_function(context.module, function).map_err(faulty)?;
            }
            Body::Json(pass) => {
                let question = Question::new(context.module, name, function);
                let answer = pass
                    .answer(question.text())
                    .map_err(|cause| format!("the pass `{}` failed: {cause}", self.name))?;
                *function = question.read_answer(&answer).map_err(faulty)?;
            }
        }
        Ok(())
    }

    /// The member of [`PASSES`] with this name.
    pub fn named(name: &str) -> Option<Pass> {
        PASSES.iter().find(|pass| pass.name == name).copied()
    }
}

const fn pass(
    name: &'static str,
    summary: &'static str,
    run: fn(&mut Function, &mut Context<'_>),
) -> Pass {
    Pass { name, summary, body: Body::Own(run) }
}

/// Every pass.
#[rustfmt::skip]
pub const PASSES: &[Pass] = &[
    pass("default", "all that -O2 runs before legalisation, but the vectoriser", |function, context| {
        inline(function, context);
        optimize(function, context, &mut |_, _| false);
    }),
    pass("inline", "inlines tiny functions, and small ones in loops", inline),
    pass("promote", "keeps local variables and the members of small structs in registers",
        |function, context| _ = promote(function, context)),
    pass("cse", "shares equal computations and loads",
        |function, context| rewrite(function, context, |_, _| None)),
    pass("fold", "cse, with the constant folding and algebra that keep legal IR legal",
        |function, context| rewrite(function, context, simplify::fold)),
    pass("simplify", "fold, with the rules for addresses, casts, masks and splats",
        |function, context| rewrite(function, context, simplify::combine)),
    pass("divide", "simplify, and multiplies in place of dividing by a constant",
        |function, context| rewrite(function, context, division::divide)),
    pass("gvn", "optimistic value numbering of computations, phis, loads and branches",
        gvn::number_values),
    pass("hoist", "moves invariant values out of loops, while registers last", hoist::hoist),
    pass("sink", "moves invariant values into loops whose registers overflow",
        |function, context| sink(function, context, Policy::WhenItHelps)),
    pass("sink-force", "tries to sink all that may move, and undoes it if pressure rises",
        |function, context| sink(function, context, Policy::Always)),
    pass("flatten", "turns branches with little in their arms into selects",
        |function, context| _ = flatten::flatten(function, context)),
    pass("thread", "rotates loops, and lets an edge skip a test whose outcome it knows",
        |function, context| _ = thread::thread(function, context)),
    pass("strength", "steps pointers in place of indexing, and counts down to zero",
        |function, context| _ = strength::reduce_strength(function, context)),
    pass("unroll", "unrolls small counted loops",
        |function, context| _ = unroll::unroll(function, context, unroll::Extent::Any)),
    pass("predict", "turns a select into a branch where the next load's address waits for it",
        predict::predict),
    pass("align", "raises the alignment of accesses to what their addresses have", align::align),
    pass("balance", "regroups sums and the like to shorten chains of waiting", balance::balance),
    pass("narrow", "removes masks and extensions of bits that nothing reads", demand::narrow),
    pass("branches", "skips empty blocks and merges chains of blocks",
        |function, _| shorten_branches(function)),
    pass("dce", "removes unreachable blocks and unused values",
        |function, _| function.remove_dead_code()),
    pass("tidy", "all that -O2 runs after legalisation", tidy),
];
