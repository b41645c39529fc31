//! Runs the iterations of a loop in the lanes of vectors.
//!
//! One iteration is copied out as a function, which the engine widens like any other. The files here
//! add what is a loop's own.
//!
//! ```text
//! candidate   the loop is counted, and holds nothing that lanes cannot do
//! affine      each address is a sum of invariants and trip numbers
//! iteration   the body, as a function
//! dependence  which accesses must stay in order, and what must be tested at run time
//! carried     how each value that passes from one iteration to the next does so in vectors
//! order       the body, reordered so that all of that holds
//! cost        whether it pays, and which loop of a nest pays most
//! emit        the tests, the vector loop and its tail
//! ```
//!
//! The scalar loop stays. It runs if a test fails, and it takes over before an early exit.

mod across;
mod affine;
mod candidate;
mod carried;
mod cost;
mod dependence;
mod emit;
mod entry;
mod guards;
mod hints;
mod iteration;
mod model;
mod order;
mod patterns;
mod plan;
mod reload;
mod straighten;
mod sum;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use trilane_ir::{Block, Builder, Definition, Function, Module, Origin};

use crate::analysis::Nest;
use crate::description::{Description, Legality};
use crate::opt::{self, Context};
use plan::{Plan, Surroundings};

/// A function with this attribute has been through the vectoriser already.
pub(crate) const NO_LOOPS: &str = "trilane.vectorized";

/// Starts each array of a few vectors on a block, where only aligned blocks can be moved.
pub(crate) fn align_arrays(module: &mut Module, legality: &Legality) {
    for global in
        module.globals.values_mut().filter(|_| !legality.misaligned && legality.vector_bits > 0)
    {
        if let Definition::Variable(Some(variable)) = &mut global.definition
            && variable.size >= u64::from(legality.vector_bits / 2)
            && global.placement.section.is_none()
            && global.space == 0
            && global.placement.thread_local.is_none()
        {
            variable.align = variable.align.max(legality.vector_bits / 8);
        }
    }
}

/// Adds a remark for each loop, and gives whether it has vectorised any.
pub(crate) fn vectorize_loops(
    function: &mut Function,
    context: &mut Context<'_>,
    target: &Description,
    remarks: &mut Vec<(Origin, String)>,
) -> bool {
    let Some(costs) =
        target.tuning.costs.filter(|_| function.signature.attributes.string(NO_LOOPS).is_none())
    else {
        return false;
    };
    let (module, nest) = (context.module, opt::loops_with_preheaders(function));
    let aliases = OnceCell::new();
    let around = Surroundings {
        module,
        function,
        nest: &nest,
        aliases: &aliases,
        legality: &target.legality,
        costs,
    };
    let (plans, said) = choose(around);
    said.iter().for_each(|(origin, message)| context.remark(*origin, || message.clone()));
    remarks.extend(said);
    if plans.is_empty() {
        return false;
    }
    let mut builder = Builder::new(module, std::mem::take(function));
    emit::emit(&mut builder, &nest, &plans);
    *function = super::finish(builder);
    context.allowance += target.tuning.unrolled_size * plans.len() as u32;
    true
}

/// The loops to vectorise, of which none is within another, and a remark for every loop.
fn choose(around: Surroundings<'_>) -> (Vec<Plan>, Vec<(Origin, String)>) {
    let (function, nest, loops) = (around.function, around.nest, around.nest.graph.loops());
    let headers =
        Vec::from_iter(loops.order().iter().copied().filter(|&it| loops.innermost(it) == Some(it)));
    let mut plans = FxHashMap::<Block, Result<Plan, String>>::default();
    // The cycles that the loops inside each one can save on one of its trips.
    let mut inner_gains = FxHashMap::<Block, f32>::default();
    for &header in headers.iter().rev() {
        let inner =
            inner_gains.get(&header).map_or(0.0, |it| it * cost::expected_trips(around, header));
        let plan = Plan::new(around, header).and_then(|plan| match plan.estimate.gain > inner {
            true => Ok(plan),
            false => Err("a loop inside it gains more".to_owned()),
        });
        if let Some(parent) = loops.parent(header) {
            *inner_gains.entry(parent).or_default() +=
                plan.as_ref().map_or(inner, |it| it.estimate.gain);
        }
        plans.insert(header, plan);
    }
    let (mut chosen, mut remarks) = (Vec::<Plan>::new(), Vec::new());
    for header in headers {
        let is_inside = chosen.last().is_some_and(|it| loops.contains(it.candidate.header, header));
        let message = match plans.remove(&header).expect("each loop has been tried") {
            _ if is_inside => "loop not vectorized: the loop around it fills the lanes".to_owned(),
            Ok(plan) => format!("loop vectorized: {}", chosen.push_mut(plan).describe()),
            Err(reason) => format!("loop not vectorized: {reason}"),
        };
        remarks.push((origin_of(around.module, function, nest, header), message));
    }
    (chosen, remarks)
}

/// Front ends give a loop's own line to the branch that goes round it.
fn origin_of(module: &Module, function: &Function, nest: &Nest, header: Block) -> Origin {
    let ends = nest.latches(header).map(|it| function.terminator(it));
    let mut origins = ends.chain(nest.instructions(function, header)).map(|it| function[it].origin);
    let first = function[function.terminator(nest.bottleneck(header))].origin;
    origins.find(|&it| module.place(it).is_some_and(|it| it.debug.is_some())).unwrap_or(first)
}
