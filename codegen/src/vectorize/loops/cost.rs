//! How wide a vector loop should be, and whether it pays.

use rustc_hash::FxHashSet;
use trilane_ir::{Block, CastOp, Op};

use super::candidate::Candidate;
use super::carried::Kind;
use super::hints;
use super::model::{Model, USUAL_TRIPS, trips_in};
use super::plan::{Plan, Surroundings};

/// The trips of a loop that may leave early.
const SEARCH_TRIPS: f32 = 48.0;
/// A smaller gain may be an error of the model, and is not worth the code.
const LEAST_SPEEDUP: f32 = 1.35;
/// A body of at most this many instructions takes two registers at a time, where that is free.
const SHORT_BODY: usize = 24;

#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    /// The cycles saved each time that the loop is entered.
    pub gain: f32,
    pub speedup: f32,
    /// With fewer trips, the scalar loop is faster.
    pub least_trips: u32,
    /// Whether the last trips run under a mask. If not, they are scalar.
    pub masks_tail: bool,
}

pub(super) fn expected_trips(around: Surroundings<'_>, header: Block) -> f32 {
    trips_in(around.function, around.nest, header, around.module.pointer_bits)
}

/// How many iterations to run at once.
pub(super) fn lanes(around: Surroundings<'_>, candidate: &Candidate) -> u32 {
    let Surroundings { module, function, nest, legality, .. } = around;
    if !legality.misaligned {
        return legality.vector_bits / 32;
    }
    let (mut widest, mut size) = (8, 0);
    let mut data = FxHashSet::default();
    for value in nest.instructions(function, candidate.header) {
        let node = &function[value];
        let ty = if matches!(node.op, Op::Store(_)) { function[node.args[1]].ty } else { node.ty };
        if matches!(node.op, Op::Load(_) | Op::Store(_))
            || ty.is_float()
            || node.args.iter().any(|it| data.contains(it))
        {
            data.insert(value);
            // An index is widened only to be an address.
            let is_index =
                matches!(node.op, Op::Offset { .. } | Op::Cast(CastOp::SExt | CastOp::ZExt));
            widest = widest
                .max(ty.lane().filter(|_| !is_index).map_or(0, |it| it.bits(module.pointer_bits)));
        }
        size += 1;
    }
    let widest = if data.is_empty() { 32 } else { widest };
    let is_short = size <= SHORT_BODY && nest.graph.loops().blocks(candidate.header).len() == 1;
    let is_outer = nest
        .graph
        .loops()
        .blocks(candidate.header)
        .iter()
        .any(|&it| nest.graph.loops().innermost(it) != Some(candidate.header));
    let lanes = legality.vector_bits / widest
        * if is_short || is_outer && size <= 2 * SHORT_BODY { 2 } else { 1 };
    let trips = expected_trips(around, candidate.header) as u32;
    lanes.min(32).min(1 << trips.max(4).ilog2())
}

/// `room` is the most trips that the loop's arrays have room for.
pub(super) fn estimate(
    around: Surroundings<'_>,
    plan: &Plan,
    room: Option<u64>,
) -> Result<Estimate, String> {
    let costs = around.costs;
    let model = Model::new(around, plan);
    let (lanes, header) = (plan.processor.lanes as f32, plan.candidate.header);
    let round = costs.branch / if around.legality.misaligned { 1.0 } else { 3.0 };
    let mut worst = (0.0, "");
    let scalar = model.scalar_loop() + round;
    let [full, masked] =
        [true, false].map(|is_full| model.vector_loop(is_full, &mut worst) + round);
    let merges = plan.carried.kinds.values().map(|kind| match kind {
        Kind::Reduction(_) | Kind::When => 5.0 * costs.float_latency + 5.0 * costs.simple,
        _ => 2.0 * costs.simple,
    });
    let tests =
        (3 + 4 * plan.guards.len() + plan.phases.len()) as f32 * costs.simple + costs.branch;
    let setup = tests + merges.sum::<f32>();

    let is_search = !plan.candidate.exits.is_empty();
    let known = plan.candidate.test.trips(around.function, around.module.pointer_bits);
    let usual = if is_search { SEARCH_TRIPS } else { USUAL_TRIPS };
    let trips = known.map_or(room.map_or(usual, |it| usual.min(it as f32 / 2.0)), |_| {
        expected_trips(around, header)
    });
    let rest = if known.is_some() { trips % lanes } else { trips.min(lanes / 2.0) };
    // A recurrence that keeps its order runs through every lane, so it has a mask only if that is never used.
    let masks_tail = match plan.is_partly_serial() {
        true => {
            plan.candidate.runs_whole()
                && known.is_some_and(|it| it % u64::from(plan.processor.lanes) == 0)
        }
        false => rest == 0.0 || !plan.speculated.is_empty() || masked < rest * scalar,
    };
    let tail = if masks_tail && rest > 0.0 { masked } else { rest * scalar }
        + if is_search { full + scalar * lanes / 2.0 } else { 0.0 };
    let time = setup + (trips - rest) / lanes * full + tail;
    let speedup = trips * scalar / time;
    if plan.is_partly_serial() && !plan.speculated.is_empty() {
        return Err("it has both an early exit and a recurrence".to_owned());
    }
    if hints::insists(around.function, plan.candidate.latch) {
        let gain = trips * scalar;
        return Ok(Estimate {
            gain,
            speedup,
            least_trips: 1,
            masks_tail: !plan.is_partly_serial(),
        });
    }
    // Where a short loop is passed over, the test alone is a loss.
    if speedup < LEAST_SPEEDUP || known.is_none() && trips < lanes {
        let cause = match worst.1 {
            _ if speedup >= LEAST_SPEEDUP => {
                return Err("its arrays are so small that it probably has few trips".to_owned());
            }
            _ if lanes * scalar > full * LEAST_SPEEDUP * 1.5 => "it has too few trips",
            "" => "it does too little that lanes can share",
            cause => cause,
        };
        return Err(format!("it would be only {speedup:.1} times as fast, since {cause}"));
    }
    let least = match masks_tail {
        true => (setup + masked) / scalar,
        false => (setup / (scalar - full / lanes)).max(lanes),
    };
    Ok(Estimate {
        gain: trips * scalar - time,
        speedup,
        least_trips: least.ceil() as u32,
        masks_tail,
    })
}
