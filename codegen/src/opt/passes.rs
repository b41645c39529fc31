//! The passes by name, for running them one at a time.

use trilane_ir::{Function, Module};

use super::branches::shorten_branches;
use super::context::Context;
use super::inline::inline;
use super::promote::promote;
use super::rewrite::rewrite;
use super::sequence::{optimize, tidy};
use super::sink::{Policy, sink};
use super::{
    align, balance, demand, division, flatten, gvn, hoist, simplify, strength, thread, unroll,
};

use crate::lower::expand_calls;
use crate::{Options, Remark, parallel};

/// A transformation of one function.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// What the command line calls it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    run: fn(&mut Function, &mut Context<'_>),
}

impl Pass {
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
    Pass { name, summary, run }
}

/// Every pass.
#[rustfmt::skip]
pub const PASSES: &[Pass] = &[
    pass("default", "all that -O2 runs before legalisation", |function, context| {
        inline(function, context);
        optimize(function, context);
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
    pass("align", "raises the alignment of accesses to what their addresses have", align::align),
    pass("balance", "regroups sums and the like to shorten chains of waiting", balance::balance),
    pass("narrow", "removes masks and extensions of bits that nothing reads", demand::narrow),
    pass("branches", "skips empty blocks and merges chains of blocks",
        |function, _| shorten_branches(function)),
    pass("dce", "removes unreachable blocks and unused values",
        |function, _| function.remove_dead_code()),
    pass("tidy", "all that -O2 runs after legalisation", tidy),
];

/// Runs `passes` in order on every function of a verified module, for the machine and the register
/// limit in `options`, and gives their remarks.
///
/// ```
/// use trilane_codegen::{Architecture, Options, opt};
///
/// let text = "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}";
/// let mut module = trilane_ir::parse("f.ll", text, "e-p:32:32")?;
/// let gvn = opt::Pass::named("gvn").unwrap();
/// let remarks = opt::run(&mut module, &[gvn], &Options::new(Architecture::Nyuzi));
/// assert_eq!(remarks[0].message, "%y equals %x");
/// assert!(module.to_string().contains("ret i32 %x"));
/// # Ok::<(), trilane_ir::Error>(())
/// ```
pub fn run(module: &mut Module, passes: &[Pass], options: &Options<'_>) -> Vec<Remark> {
    let target = options.target(); // Passes cannot see through intrinsics. A module with an unknown one keeps them all as calls.
    let mut expanded = module.clone();
    if expand_calls(&mut expanded, Some(&target)).is_ok() {
        *module = expanded;
    }
    let bodies: Vec<_> = module.bodies().collect();
    let outcomes = parallel::map(&bodies, |&(symbol, body)| {
        let mut context = Context::new(module, &target, options.registers);
        let (mut function, mut remarks) = (body.clone(), Vec::new());
        context.allow_growth(body);
        for pass in passes {
            let size =
                |function: &Function| (function.instructions().count(), function.layout.len());
            let before = size(&function);
            context.remarks = Some(Vec::new());
            (pass.run)(&mut function, &mut context);
            let after = size(&function);
            context.remark(module.globals[symbol].origin, || {
                format!(
                    "instructions {} -> {}, blocks {} -> {}",
                    before.0, after.0, before.1, after.1
                )
            });
            let said = context.remarks.take().into_iter().flatten();
            remarks.extend(said.map(|(origin, message)| Remark {
                pass: pass.name,
                function: symbol,
                origin,
                message,
            }));
        }
        (symbol, function, remarks)
    });
    let mut all = Vec::new();
    for (symbol, function, remarks) in outcomes {
        module.globals[symbol].definition = function.into();
        all.extend(remarks);
    }
    all
}
