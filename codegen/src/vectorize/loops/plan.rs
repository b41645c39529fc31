//! Takes one loop through the analyses, to all that is needed to write its vector form.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use trilane_ir::{Block, Function, Module, Op, Value};

use super::super::plan::Order;
use super::super::processor::Processor;
use super::super::shape::Shapes;
use super::affine::Affine;
use super::candidate::Candidate;
use super::carried::{Carried, Kind, Marker};
use super::cost::{self, Estimate};
use super::dependence::{Meetings, Tester, Touch};
use super::guards::{Guard, Guards};
use super::hints;
use super::iteration::{Iteration, Output};
use super::order::Units;
use super::reload::{self, Reload};
use super::sum::{Atom, Sum};
use crate::analysis::{Aliases, Nest};
use crate::description::{Costs, Legality};

const MAX_GUARDS: usize = 24;
/// Memory is never mapped in smaller pieces.
pub(super) const PAGE_BYTES: i64 = 4096;

/// The function that the loops are in, and the target.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub nest: &'a Nest,
    /// Most loops are refused before these are needed.
    pub aliases: &'a OnceCell<Aliases<'a>>,
    pub legality: &'a Legality,
    pub costs: Costs,
}

impl<'a> Surroundings<'a> {
    pub fn aliases(&self) -> &'a Aliases<'a> {
        self.aliases
            .get_or_init(|| Aliases::new(self.module, self.function, self.nest.graph.flow.order()))
    }

    /// The first value and the next of a phi at the head of a loop with one way in and one way round.
    pub fn ends(&self, header: Block, phi: Value) -> Option<(Value, Value)> {
        let (Op::Phi(sources), &[first, second]) =
            (&self.function[phi].op, &self.function[phi].args[..])
        else {
            return None;
        };
        Some(if self.nest.graph.loops().contains(header, sources[0]) {
            (second, first)
        } else {
            (first, second)
        })
    }

    /// An access as a remark names it.
    fn name(&self, touch: &Touch) -> String {
        let place = self.module.place(self.function[touch.access].origin);
        let what = if touch.writes { "store" } else { "load" };
        match place.map(|it| (it.line, &it.debug)) {
            Some((_, Some(at))) => format!("the {what} at {}:{}", at.line, at.column),
            Some((line @ 1.., None)) => format!("the {what} on line {line}"),
            _ => format!("a {what}"),
        }
    }
}

/// What to assume of a loop, and what one try has shown to be worth assuming in the next.
#[derive(Default)]
struct Attempt {
    /// Whether arrays must not overlap at all. A test of their distance lets a loop work in place,
    /// but pins the order of their accesses.
    keeps_apart: bool,
    is_pinned: bool,
    /// An invariant that is tested for being 1.
    unit: Option<Value>,
    unknown_stride: Option<Value>,
}

pub(super) struct Plan {
    pub candidate: Candidate,
    pub processor: Processor,
    pub iteration: Iteration,
    pub carried: Carried,
    pub reload: Option<Reload>,
    pub guards: Vec<Guard>,
    /// The most trips that the vector loop may take on.
    pub most_trips: i64,
    /// Each value that is used after the loop, with the phi that it is the next value of, if any.
    pub escaping: Vec<(Value, Option<Value>)>,
    /// The accesses that always start at the same place in a block, each with a sum that is there too.
    pub phases: Vec<(Value, Sum)>,
    /// The loads that may ignore the mask of their branch.
    pub harmless: Vec<Value>,
    /// The start and the stride of each load that must not run on into a page which the loop may not reach.
    pub speculated: Vec<(Sum, i64)>,
    pub estimate: Estimate,
}

impl Plan {
    pub fn new(around: Surroundings<'_>, header: Block) -> Result<Plan, String> {
        let (candidate, mut attempt) = (Candidate::new(around, header)?, Attempt::default());
        let mut outcome = Plan::attempt(around, candidate.clone(), &mut attempt);
        if outcome.is_err() && attempt.is_pinned {
            attempt.keeps_apart = true;
            outcome = Plan::attempt(around, candidate.clone(), &mut attempt);
        }
        if let (Err(reason), Some(unit)) = (&outcome, attempt.unknown_stride) {
            attempt = Attempt { unit: Some(unit), ..Attempt::default() };
            outcome = Plan::attempt(around, candidate, &mut attempt).map_err(|_| reason.clone());
        }
        outcome
    }

    fn attempt(
        around: Surroundings<'_>,
        candidate: Candidate,
        attempt: &mut Attempt,
    ) -> Result<Plan, String> {
        let (Surroundings { module, function, .. }, header) = (around, candidate.header);
        let trips = candidate
            .test
            .trips(function, module.pointer_bits)
            .and_then(|it| i64::try_from(it).ok());
        let mut affine = Affine::new(
            around,
            header,
            trips.map_or(Atom::Last.into(), |it| (it - 1).into()),
            attempt.unit,
        );
        let touches = Touch::all(around, &mut affine, header);
        attempt.unknown_stride =
            touches.iter().find_map(|it| it.unknown_stride(around, &candidate));
        let lanes = cost::lanes(around, &candidate);
        let processor =
            Processor { lanes, reads_gaps: true, ..Processor::new(module, around.legality) };

        let escaping = if candidate.runs_whole() { escaping(around, header) } else { Vec::new() };
        let others = Vec::from_iter(escaping.iter().filter(|it| it.1.is_none()).map(|it| it.0));
        let reload = reload::find(around, &mut affine, header, &touches);
        let mut iteration = Iteration::new(around, &candidate, &touches, &others, reload.as_ref())?;
        let mut guards = Guards::new(module.pointer_bits);
        guards.all.extend(attempt.unit.map(Guard::IsOne));
        let reach = trips.unwrap_or(i64::MAX).min(lanes.into()) - 1;
        let mut tester = Tester {
            around,
            affine: &mut affine,
            guards: &mut guards,
            header,
            lanes: lanes.into(),
            reach,
            tests_distances: !attempt.keeps_apart,
        };
        let meetings = meetings(&mut tester, &candidate, &iteration, &touches)?;
        let carried =
            Carried::new(module, &mut iteration, hints::insists(function, candidate.latch))?;
        let early = arrange(around, &mut iteration, &meetings)
            .inspect_err(|_| attempt.is_pinned = !guards.all.is_empty())?;

        let (mut phases, mut speculated, mut harmless) = (Vec::new(), Vec::new(), Vec::new());
        for touch in &touches {
            let copy = iteration.copies[&touch.access];
            let is_harmless = !touch.writes && is_in_bounds(around, &mut affine, touch);
            // What every trip touches anyway can be read on every trip.
            let is_certain = |it: &Touch| {
                it.inner.is_none()
                    && around
                        .nest
                        .graph
                        .dominators()
                        .dominates(around.nest.homes[it.access].unwrap(), candidate.latch)
            };
            let is_like = |it: &Touch| {
                it.address == touch.address && it.bytes >= touch.bytes && is_certain(it)
            };
            harmless.extend(
                (is_harmless
                    || !touch.writes && candidate.exits.is_empty() && touches.iter().any(is_like))
                .then_some(copy)
                .filter(|_| touch.inner.is_none()),
            );
            if early.contains(&copy) && !is_harmless {
                let (stride, start) = touch.address.split(Atom::Trip(header));
                let stride = stride
                    .as_constant()
                    .filter(|&it| !start.varies() && (it == 0 || it == touch.bytes));
                let stride = stride.ok_or_else(|| {
                    format!(
                        "{} decides an early exit, and reading ahead there could fault",
                        around.name(touch)
                    )
                })?;
                speculated.extend((stride != 0).then_some((start, stride)));
            }
            phases.extend(phase(around, header, lanes, &touch.address).map(|it| (copy, it)));
        }
        // A page's end cuts a vector short, and moves all the later ones.
        phases.retain(|_| speculated.is_empty());
        // Trips are told apart by 32 bits.
        let most_trips = if carried.choices.is_empty() { guards.limit } else { 1 << 28 };
        let (guards, estimate) = (guards.all, Estimate::default());
        let mut plan = Plan {
            candidate,
            processor,
            iteration,
            carried,
            reload,
            guards,
            most_trips,
            escaping,
            phases,
            harmless,
            speculated,
            estimate,
        };
        plan.estimate = cost::estimate(
            around,
            &plan,
            touches.iter().filter_map(|it| it.room(around, header)).min(),
        )?;
        Ok(plan)
    }

    pub fn shapes(&self, module: &Module) -> Shapes<'_> {
        Shapes::new(
            &self.iteration.function,
            self.iteration.seeds(),
            module.pointer_bits,
            self.processor.lanes,
        )
    }

    /// Whether part of it runs one lane after another.
    pub fn is_partly_serial(&self) -> bool {
        self.carried.markers.values().any(|it| matches!(it, Marker::Serial(_)))
    }

    pub fn describe(&self) -> String {
        let has = |wanted: fn(&Kind) -> bool| self.carried.kinds.values().any(wanted);
        let features = [
            (has(|it| matches!(it, Kind::Reduction(_) | Kind::Chosen(_))), "with a reduction"),
            (self.is_partly_serial(), "with a recurrence that keeps its order"),
            (!self.candidate.exits.is_empty(), "with an early exit"),
            (
                self.guards.iter().any(|it| matches!(it, Guard::IsOne(_))),
                "if its step turns out to be 1",
            ),
            (
                self.guards.iter().any(|it| matches!(it, Guard::Outside { .. })),
                "if a test finds no overlap",
            ),
        ];
        let features =
            String::from_iter(features.iter().filter(|it| it.0).map(|it| format!(", {}", it.1)));
        format!(
            "{} lanes, about {:.1} times as fast{features}",
            self.processor.lanes, self.estimate.speedup
        )
    }
}

fn escaping(around: Surroundings<'_>, header: Block) -> Vec<(Value, Option<Value>)> {
    let Surroundings { function, nest, .. } = around;
    let mut inside = FxHashMap::<Value, u32>::default();
    for value in nest.instructions(function, header) {
        function[value].args.iter().for_each(|&arg| *inside.entry(arg).or_default() += 1);
    }
    let escapes = |it: &Value| nest.uses[*it] > inside.get(it).copied().unwrap_or(0);
    let phi_of = |value| {
        function
            .phis(header)
            .iter()
            .copied()
            .find(|&phi| around.ends(header, phi).is_some_and(|it| it.1 == value))
    };
    nest.instructions(function, header).filter(escapes).map(|it| (it, phi_of(it))).collect()
}

/// The place of each instruction in the vector code.
fn positions(function: &Function) -> SecondaryMap<Value, usize> {
    let (order, mut positions) = (Order::new(function), SecondaryMap::new());
    order
        .blocks
        .iter()
        .flat_map(|&it| &function.blocks[it])
        .zip(1..)
        .for_each(|(&value, place)| positions[value] = place);
    positions
}

type Meeting<'t> = ([&'t Touch; 2], Meetings);

fn meetings<'t>(
    tester: &mut Tester<'_, '_>,
    candidate: &Candidate,
    iteration: &Iteration,
    touches: &'t [Touch],
) -> Result<Vec<Meeting<'t>>, String> {
    let (around, positions, mut found) =
        (tester.around, positions(&iteration.function), Vec::new());
    let position = |it: &Touch| positions[iteration.copies[&it.access]];
    let mut touches = Vec::from_iter(touches.iter().filter(|it| position(it) > 0));
    touches.sort_by_key(|it| position(it));
    for (index, &first) in touches.iter().enumerate() {
        for &second in touches[index..].iter().filter(|it| first.writes || it.writes) {
            let accesses = [first.access, second.access];
            if !around.aliases().may_ever_meet(around.function, accesses) {
                continue;
            }
            // The promise does not cover an iteration's private variables, which are on the stack.
            let is_promised = hints::are_independent(around.function, candidate.latch, accesses)
                && !accesses.iter().any(|&it| around.aliases().is_on_stack(around.function, it));
            let guards = is_promised.then(|| tester.guards.all.clone());
            let mut meetings = tester.test(first, second);
            if let Some(guards) = guards.filter(|it| meetings.is_none() || *it != tester.guards.all)
            {
                // Such a loop may still count on the order of its statements.
                (tester.guards.all, meetings) =
                    (guards, Some(Meetings { within: true, forward: false, backward: false }));
            }
            let meetings = meetings.ok_or_else(|| match first.access == second.access {
                true => format!("{} may write the same place in different iterations", around.name(first)),
                false => format!(
                    "{} and {} may touch the same place in different iterations; if they never do, say so with `restrict` or `#pragma omp simd`",
                    around.name(first),
                    around.name(second)
                ),
            })?;
            found.push(([first, second], meetings));
            if tester.guards.all.len() > MAX_GUARDS {
                return Err(
                    "too many of its arrays may overlap to test them all; declare them `restrict`"
                        .to_owned(),
                );
            }
        }
    }
    Ok(found)
}

/// Reorders the iteration. Gives the loads that now come before an exit.
fn arrange(
    around: Surroundings<'_>,
    iteration: &mut Iteration,
    meetings: &[Meeting<'_>],
) -> Result<Vec<Value>, String> {
    let mut units = Units::new(&iteration.function);
    let copies = |touches: [&Touch; 2]| touches.map(|it| iteration.copies[&it.access]);
    for &(touches, meets) in meetings {
        let [first, second] = copies(touches);
        (meets.within || meets.forward).then(|| units.keep(first, second));
        meets.backward.then(|| units.keep(second, first));
    }
    let exits = iteration
        .outputs
        .iter()
        .zip(iteration.results())
        .filter(|it| *it.0 == Output::Exit)
        .map(|it| *it.1);
    let early = units.leave_early(&iteration.function, &Vec::from_iter(exits));
    let early = early
        .ok_or("its early exit depends on a store, a division or a branch of the same iteration")?;
    let is_arranged = units.arrange(&mut iteration.function);
    let positions = if is_arranged { positions(&iteration.function) } else { SecondaryMap::new() };
    let is_broken = |&&(touches, meets): &&Meeting<'_>| {
        let [first, second] = copies(touches).map(|it| positions[it]);
        meets.backward && second >= first || meets.forward && first > second && second > 0
    };
    match meetings.iter().find(is_broken) {
        Some(([first, second], _)) => Err(format!(
            "{} depends on {} of an earlier iteration",
            around.name(first),
            around.name(second)
        )),
        None if is_arranged => Ok(early),
        None => Err("each iteration needs the result of the one before".to_owned()),
    }
}

/// Whether an access stays inside one object on every trip that the count allows.
fn is_in_bounds(around: Surroundings<'_>, affine: &mut Affine<'_>, touch: &Touch) -> bool {
    let mut within = || {
        let Some(Atom::Symbol(symbol)) = touch.address.atoms().find(|it| !it.varies()) else {
            return None;
        };
        let global = &around.module.globals[symbol];
        let size = global.variable().filter(|_| !global.linkage.is_interposable())?.size;
        let (extent, mut guards) = (
            affine.extent(&(touch.address.clone() - Atom::Symbol(symbol)))?,
            Guards::new(around.module.pointer_bits),
        );
        (guards.bounded(&extent) && guards.all.is_empty()).then_some(())?;
        Some(
            extent.low.as_constant()? >= 0
                && (extent.high.as_constant()? + touch.bytes) as u64 <= size,
        )
    };
    within() == Some(true)
}

/// An invariant that is as far into its block as lane 0 of every vector of these addresses.
fn phase(around: Surroundings<'_>, header: Block, lanes: u32, address: &Sum) -> Option<Sum> {
    let is_aligned = |atom: &Atom| match *atom {
        Atom::Symbol(it) => {
            around.module.globals[it]
                .variable()
                .is_some_and(|it| it.align >= around.legality.vector_bits / 8)
                && !around.module.globals[it].linkage.is_interposable()
        }
        Atom::Fixed(it, _) => {
            around.aliases().alignment(around.function, it)
                >= (around.legality.vector_bits / 8).into()
        }
        _ => false,
    };
    let (stride, start) = address.split(Atom::Trip(header));
    let all = (stride * i64::from(lanes) * Atom::Trip(header) + start)
        .map(|it| it.rem_euclid((around.legality.vector_bits / 8).into()));
    let rest = Sum::from_iter(
        all.terms().filter(|it| !it.0.iter().any(is_aligned)).map(|it| (it.0.clone(), it.1)),
    );
    (!rest.varies()).then_some(rest)
}
