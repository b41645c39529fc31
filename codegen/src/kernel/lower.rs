//! Takes each kernel through the stages.

use trilane_ir::{
    Axis, Build, Builder, Error, Function, GridQuery, Module, Op, Origin, Symbol, Type,
};

use super::find::{self, Kernels};
use super::grid::{CONTEXT, LANE, SHARED, STATE, WARP_SIZE, grid_parameter};
use super::launch::{self, Entry};
use super::schedule::{self, Group, Walk};
use super::{bind, check, elements, inline, private, turns, warp};
use crate::description::Description;
use crate::opt;
use crate::refusal::Refusal;
use crate::remark::Remark;
use crate::vectorize::{self, Processor, Run, Seed, Shape, Shapes};

/// Makes the kernels of `module` launchable on `target`, and defines `trilane_launch`.
/// A module that has no kernel and launches none is left alone.
pub(crate) fn lower(
    module: &mut Module,
    target: &Description,
    vectorizes: bool,
) -> Result<Vec<Remark>, Error> {
    let kernels = Kernels::find(module);
    if kernels.all().is_empty() && !launch::is_wanted(module) {
        return Ok(Vec::new());
    }
    let (mut entries, mut remarks) = (Vec::new(), Vec::new());
    let indirect = find::address_taken(module);
    for &kernel in kernels.all() {
        let mut notes = Vec::new();
        let entry = lower_kernel(module, kernel, &indirect, target, vectorizes, &mut notes);
        remarks.extend(notes.into_iter().map(|(origin, message)| Remark {
            pass: "vectorize",
            function: kernel,
            origin,
            message,
        }));
        entries.push(entry.map_err(|Refusal { origin, message }| {
            let global = &module.globals[kernel];
            let place = module.place(origin).or(module.place(global.origin));
            Error::new(format!("in @{}: {message}", global.name), place.cloned())
        })?);
    }
    kernels.remove_device_code(module);
    launch::define(module, &entries)?;
    Ok(remarks)
}

fn lower_kernel(
    module: &mut Module,
    kernel: Symbol,
    indirect: &[Symbol],
    target: &Description,
    vectorizes: bool,
    remarks: &mut Vec<(Origin, String)>,
) -> Result<Entry, Refusal> {
    let mut processor = Processor::new(module, &target.legality);
    if !vectorizes {
        processor.lanes = 1;
    }
    let bound = bind::bind(module, kernel, indirect)?;
    let mut thread = inline::flatten(module, &bound)?;
    opt::reduce(&mut thread, &mut opt::Context::new(module, target, Default::default()));
    private::mark_shared_atomics(&mut thread);
    let has = |wanted: fn(&Op) -> bool| thread.instructions().any(|it| wanted(&thread[it].op));
    let (uses_warps, mut waits) =
        (has(|op| matches!(op, Op::Warp(_))), has(|op| *op == Op::Barrier));
    if uses_warps && processor.lanes > 1 {
        // Shuffles and votes are vector operations when a group is exactly a warp.
        processor.lanes = WARP_SIZE;
    }
    let (name, origin) = (module.globals[kernel].name.clone(), module.globals[kernel].origin);
    let mut notes = Vec::new();
    let ragged = if uses_warps { Walk::Flat } else { Walk::Rows };
    let vectorized = match processor.lanes {
        1 => Err(Refusal::new(origin, "the vectoriser is off")),
        _ => {
            let thread = elements::split_vectors(module, target, thread.clone());
            [Walk::WholeRows, ragged]
                .into_iter()
                .map(|walk| vectorize(module, target, thread.clone(), walk, processor, &mut notes))
                .collect::<Result<Vec<_>, _>>()
        }
    };
    let (groups, lanes) = match vectorized {
        Ok(groups) => {
            notes.sort();
            notes.dedup();
            let lanes = processor.lanes;
            remarks.push((origin, format!("@{name} is vectorised, {lanes} threads wide")));
            remarks.extend(notes);
            (groups, lanes)
        }
        Err(Refusal { origin, message }) => {
            remarks.push((origin, format!("@{name} stays scalar: {message}")));
            let (mut function, mut state) = private::place(module, thread, 1)?;
            if uses_warps {
                (function, waits) = (turns::take_turns(module, function, &mut state)?, true);
            }
            (vec![Group { function, state, walk: Walk::WholeRows }], 1)
        }
    };
    let (mut bodies, mut state_bytes) = (Vec::new(), 0);
    for group in groups {
        let suffix = if group.walk == Walk::WholeRows { "block" } else { "ragged_block" };
        let (mut body, bytes) = schedule::schedule(module, group, lanes, origin)?;
        body.signature.attributes.add_string(vectorize::NO_LOOPS, "");
        state_bytes = bytes.max(state_bytes);
        bodies.push(module.add_internal(&format!("{name}.{suffix}"), body.into(), origin));
    }
    let bodies = [bodies[0], bodies[bodies.len() - 1]];
    Ok(Entry { kernel, bodies, lanes, shared_bytes: bound.shared_bytes, state_bytes, waits })
}

/// The vector form, or why there is none.
fn vectorize(
    module: &Module,
    target: &Description,
    thread: Function,
    walk: Walk,
    processor: Processor,
    remarks: &mut Vec<(Origin, String)>,
) -> Result<Group, Refusal> {
    let (thread, state) = private::place(module, thread, processor.lanes)?;
    let thread = vectorize::canonicalize(module, schedule::skip_spare_lanes(module, thread, walk))?;
    let shapes = Shapes::new(&thread, (0..CONTEXT).map(seed), module.pointer_bits, processor.lanes);
    check::check(&shapes)?;
    let origin = shapes.terminator(0).origin;
    let mut builder = Builder::new(module, Function::new(thread.signature.clone(), origin));
    builder.origin = origin;
    let mut arguments = builder.function.params.clone();
    arguments[LANE] = builder.number(Type::I32, 0);
    let run = Run { arguments: &arguments, mask: None, phases: None, harmless: &[] };
    remarks.extend(vectorize::widen(&mut builder, &shapes, processor, run, &mut warp::widen));
    builder.effect(Op::Return, &[]);
    let mut function = vectorize::finish(builder);
    opt::reduce(&mut function, &mut opt::Context::new(module, target, Default::default()));
    Ok(Group { function, state, walk })
}

/// What is known of a parameter that tells a thread its place.
fn seed(index: usize) -> Seed {
    let steps = [grid_parameter(GridQuery::ThreadIndex, Axis::X), LANE].contains(&index);
    let is_within_block = index < grid_parameter(GridQuery::BlockIndex, Axis::X);
    Seed {
        shape: Shape::exact(steps.into()),
        is_small: is_within_block || [SHARED, STATE, LANE].contains(&index),
    }
}
