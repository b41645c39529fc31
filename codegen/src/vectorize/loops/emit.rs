//! Writes a vector loop on the edge into the scalar one.
//!
//! ```text
//! preheader   the trips and the guards; if they fail, on to `resume`
//! vectors     while a whole vector of trips is left
//! tail        the rest, under a mask
//! merge       the lanes of each reduction; if no trip is left, on to `leave`
//! resume      the scalar loop, from where the vectors stopped
//! leave       what follows, with the loop's results from either
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::IntPredicate::{Eq, Ne, Uge, Ult};
use trilane_ir::{BinaryOp, Block, Build, Builder, Local, Op, Type, Value};

use super::super::shape::ACROSS;
use super::super::{Run, Shapes, widen};
use super::across::{self, Across, advanced};
use super::carried::Kind;
use super::entry;
use super::iteration::{Input, Output, is_linear};
use super::plan::{PAGE_BYTES, Plan};
use super::reload::Reload;
use crate::analysis::{Counter, Nest};

/// Writes the loops, of which none is within another.
pub(super) fn emit(builder: &mut Builder<'_>, nest: &Nest, plans: &[Plan]) {
    // For each value that is used after its loop: the loop, and the phi that stands for it there.
    let mut results = FxHashMap::<Value, (Block, Value)>::default();
    for plan in plans {
        let merged = emit_loop(builder, plan);
        results.extend(
            plan.escaping.iter().zip(merged).map(|(it, phi)| (it.0, (plan.candidate.header, phi))),
        );
    }
    let merges = FxHashSet::from_iter(results.values().map(|it| it.1));
    for block in builder.function.layout.clone().into_iter().filter(|_| !results.is_empty()) {
        for value in builder.function.blocks[block].clone() {
            // A merging phi still takes the scalar loop's own value.
            let keeps_first = merges.contains(&value);
            for arg in builder.function[value].args.iter_mut().skip(usize::from(keeps_first)) {
                if let Some(&(header, phi)) = results.get(arg)
                    && !nest.graph.loops().contains(header, block)
                {
                    *arg = phi;
                }
            }
        }
    }
}

/// Gives a phi for each escaping value.
fn emit_loop(builder: &mut Builder<'_>, plan: &Plan) -> Vec<Value> {
    let (candidate, [resume]) = (&plan.candidate, builder.new_blocks());
    let origin = builder.function[builder.function.terminator(candidate.latch)].origin;
    (builder.block, builder.origin) = (candidate.preheader, origin);
    builder.function.blocks[candidate.preheader].pop();
    builder.function.rename_source(candidate.header, candidate.preheader, resume);
    // Each phi of the scalar loop, and the place of its first value among its operands.
    let phis = Vec::from_iter(builder.function.phis(candidate.header).iter().map(|&phi| {
        (
            phi,
            usize::from(
                matches!(&builder.function[phi].op, Op::Phi(sources) if sources[1] == resume),
            ),
        )
    }));
    let starts = FxHashMap::from_iter(
        phis.iter().map(|&(phi, index)| (phi, builder.function[phi].args[index])),
    );
    let resumed = Vec::from_iter(phis.iter().map(|it| builder.local_with(starts[&it.0])));
    let last = entry::last_trip(builder, plan, resume);
    entry::check_guards(builder, plan, last, resume);

    let shapes = plan.shapes(builder.module);
    let vectors = Vectors::new(builder, plan, &shapes, &starts, last);
    vectors.run(builder);
    builder.origin = origin;
    let finals = vectors.merge(builder, &starts);
    phis.iter().zip(&resumed).for_each(|(it, &variable)| builder.set(variable, finals[&it.0]));
    let mut merged = Vec::new();
    if candidate.runs_whole() {
        if !plan.estimate.masks_tail {
            let done = builder.get(vectors.done);
            let is_all = builder.compare(Eq, done, vectors.trips);
            builder.leave_unless(is_all, resume);
        }
        let results = Vec::from_iter(plan.escaping.iter().map(|&(value, phi)| {
            phi.map_or_else(|| vectors.last_of(builder, value), |it| finals[&it])
        }));
        let (finished, [leave]) = (builder.block, builder.new_blocks());
        builder.function.redirect(candidate.latch, candidate.test.exit, leave);
        builder.function.rename_source(candidate.test.exit, candidate.latch, leave);
        builder.enter(leave);
        for (&(value, _), result) in plan.escaping.iter().zip(results) {
            merged.push(builder.emit(
                Op::Phi(vec![candidate.latch, finished]),
                builder.ty(value),
                &[value, result],
            ));
        }
        builder.jump(candidate.test.exit);
    } else {
        builder.jump(resume);
    }
    builder.block = resume;
    for ((phi, index), variable) in phis.into_iter().zip(resumed) {
        builder.function[phi].args[index] = builder.get(variable);
    }
    builder.jump(candidate.header);
    merged
}

/// The state of a vector loop.
struct Vectors<'a> {
    plan: &'a Plan,
    shapes: &'a Shapes<'a>,
    /// The trips to do in vectors, and those that are done.
    trips: Value,
    done: Local,
    /// For each input that never changes, its value; for a counter, its lanes or the first of them.
    fixed: FxHashMap<usize, Value>,
    counters: FxHashMap<usize, Local>,
    /// By output: a scalar where a marker gives the lanes, and else a vector.
    states: FxHashMap<usize, Local>,
    phases: FxHashMap<Value, Value>,
    /// Where each speculated load starts, and its stride.
    speculated: Vec<(Value, i64)>,
}

impl<'a> Vectors<'a> {
    fn new(
        builder: &mut Builder<'_>,
        plan: &'a Plan,
        shapes: &'a Shapes<'a>,
        starts: &FxHashMap<Value, Value>,
        last: Value,
    ) -> Vectors<'a> {
        let (processor, iteration) = (plan.processor, &plan.iteration);
        let zero = builder.number(builder.module.index_type(), 0);
        let mut this = Vectors {
            plan,
            shapes,
            trips: builder.add(last, u32::from(plan.candidate.runs_whole())),
            done: builder.local_with(zero),
            fixed: FxHashMap::default(),
            counters: FxHashMap::default(),
            states: FxHashMap::default(),
            phases: FxHashMap::default(),
            speculated: plan
                .speculated
                .iter()
                .map(|it| (entry::integer(builder, &it.0, last), it.1))
                .collect(),
        };
        for (access, sum) in plan.phases.iter().filter(|_| processor.aligned_blocks) {
            let known = sum.as_constant().map(|it| builder.number(Type::I32, it));
            this.phases
                .insert(*access, known.unwrap_or_else(|| entry::integer(builder, sum, last)));
        }
        for (index, input) in iteration.inputs.iter().enumerate() {
            match input {
                Input::Outer(value) => _ = this.fixed.insert(index, *value),
                Input::Base(sum) => {
                    _ = this.fixed.insert(index, entry::pointer(builder, sum, last))
                }
                Input::Counter(counter) => {
                    let mut first = counter.start;
                    if !is_linear(counter, builder.ty(first)) {
                        let numbers =
                            builder.series(processor.wide(builder.module.index_type()), i64::from);
                        first = processor.spread(builder, first, 0);
                        first = stepped(builder, counter, first, numbers);
                    }
                    this.counters.insert(index, builder.local_with(first));
                }
                Input::Trip | Input::Carried(_) => {}
            }
        }
        for (index, output) in iteration.outputs.iter().enumerate() {
            let start = match (*output, &plan.reload) {
                (Output::Next(phi), _) => starts[&phi],
                (Output::Escaping(value), _) => builder.undef(builder.ty(value)),
                (Output::When, _) => builder.number(Type::I32, -1),
                (Output::Reloaded, Some(Reload { first: (address, ty, access), .. })) => {
                    let address = entry::pointer(builder, address, last);
                    builder.load(*ty, address, *access)
                }
                _ => continue,
            };
            let first = match plan.carried.kinds.get(&index) {
                Some(Kind::Cut) => start,
                Some(&Kind::Reduction(op)) => across::first_lanes(builder, processor, op, start),
                _ => processor.spread(builder, start, 0),
            };
            this.states.insert(index, builder.local_with(first));
        }
        this
    }

    fn run(&self, builder: &mut Builder<'_>) {
        let (lanes, [again, tail, end]) = (self.plan.processor.lanes, builder.new_blocks());
        if !self.speculated.is_empty() {
            return self.run_by_pages(builder, [again, tail, end]);
        }
        let whole = builder.and(self.trips, -i64::from(lanes));
        let any = builder.compare(Ne, whole, 0);
        builder.branch(any, again, tail);
        builder.block = again;
        let done = self.one_vector(builder, None, end);
        let is_more = builder.compare(Ne, done, whole);
        builder.branch(is_more, again, tail);
        builder.block = tail;
        if self.plan.estimate.masks_tail {
            let rest = builder.and(self.trips, lanes - 1);
            let any = builder.compare(Ne, rest, 0);
            builder.leave_unless(any, end);
            self.one_vector(builder, Some(rest), end);
        }
        builder.enter(end);
    }

    /// The same, with each vector cut short where a load that runs ahead would enter another page.
    fn run_by_pages(&self, builder: &mut Builder<'_>, [again, short, end]: [Block; 3]) {
        builder.enter(again);
        let done = builder.get(self.done);
        let count = self.speculated.iter().fold(
            builder.sub(self.trips, done),
            |count, &(start, stride)| {
                let past = builder.mul(done, stride);
                let address = builder.add(start, past);
                let used = builder.and(address, PAGE_BYTES - 1);
                let room = builder.sub_from(PAGE_BYTES, used);
                let room = builder.binary(BinaryOp::UDiv, room, stride);
                builder.binary(BinaryOp::UMin, count, room)
            },
        );
        let is_whole = builder.compare(Uge, count, self.plan.processor.lanes);
        builder.leave_unless(is_whole, short);
        self.one_vector(builder, None, end);
        builder.jump(again);
        builder.block = short;
        let any = builder.compare(Ne, count, 0);
        builder.leave_unless(any, end);
        self.one_vector(builder, Some(count), end);
        builder.jump(again);
        builder.block = end;
    }

    /// Does a vector of trips, or the first `count`, and gives how many are then done. If one of
    /// them would leave the loop, it goes to `end` with nothing changed.
    fn one_vector(&self, builder: &mut Builder<'_>, count: Option<Value>, end: Block) -> Value {
        let (processor, iteration, carried) =
            (self.plan.processor, &self.plan.iteration, &self.plan.carried);
        let is_cut = |output: usize| matches!(carried.kinds.get(&output), Some(Kind::Cut));
        let (done, origin) = (builder.get(self.done), builder.origin);
        let inputs = iteration.inputs.iter().zip(&iteration.function.params).enumerate();
        let arguments = Vec::from_iter(inputs.map(|(index, (input, &parameter))| match *input {
            Input::Outer(_) | Input::Base(_) => self.fixed[&index],
            Input::Trip => done,
            Input::Counter(_) => builder.get(self.counters[&index]),
            Input::Carried(output) if is_cut(output) => {
                builder.undef(processor.wide(iteration.function[parameter].ty))
            }
            Input::Carried(output) => builder.get(self.states[&output]),
        }));
        let mask = count.map(|count| {
            let (count, numbers) = (
                builder.trunc(count, Type::I32),
                builder.series(processor.wide(Type::I32), i64::from),
            );
            let counts = builder.splat(count, processor.lanes);
            builder.compare(Ult, numbers, counts)
        });
        let count = count.unwrap_or(builder.number(builder.module.index_type(), processor.lanes));
        let last = builder.trunc(count, Type::I32);
        let mut across = Across {
            states: &self.states,
            last: builder.add(last, -1),
            updates: Vec::new(),
            lanes_of: FxHashMap::default(),
        };
        let run = Run {
            arguments: &arguments,
            mask,
            phases: Some(&self.phases),
            harmless: &self.plan.harmless,
        };
        widen(builder, self.shapes, processor, run, &mut |widener, value| {
            let node = &iteration.function[value];
            if let Some(marker) = carried.markers.get(&value) {
                let lanes = across.lanes(widener, value, marker);
                widener.define(value, lanes);
            } else if node.op == ACROSS {
                let leaves = widener.vector(node.args[0]);
                let leaves = mask.map_or(leaves, |mask| widener.builder.and(leaves, mask));
                let bits = widener.bits(leaves);
                let any = widener.builder.compare(Ne, bits, 0);
                widener.builder.leave_if(any, end);
            } else if node.op == Op::Return {
                for (output, &result) in node.args.iter().enumerate().filter(|it| !is_cut(it.0)) {
                    let Some(&state) = self.states.get(&output) else { continue };
                    let (new, old) = (widener.vector(result), widener.builder.get(state));
                    across.updates.push((
                        state,
                        mask.map_or(new, |mask| widener.builder.select(mask, new, old)),
                    ));
                }
            }
            node.op == ACROSS
        });
        builder.origin = origin;
        across.updates.into_iter().for_each(|(state, value)| builder.set(state, value));
        for (index, input) in iteration.inputs.iter().enumerate() {
            if let Input::Counter(counter) = input {
                let next = stepped(builder, counter, arguments[index], count);
                builder.set(self.counters[&index], next);
            }
        }
        let done = builder.add(done, count);
        builder.set(self.done, done);
        done
    }

    /// What each phi of the scalar loop would be after the trips that are done.
    fn merge(
        &self,
        builder: &mut Builder<'_>,
        starts: &FxHashMap<Value, Value>,
    ) -> FxHashMap<Value, Value> {
        let (processor, iteration, carried) =
            (self.plan.processor, &self.plan.iteration, &self.plan.carried);
        let (done, mut finals) = (builder.get(self.done), FxHashMap::default());
        for input in &iteration.inputs {
            if let Input::Counter(counter) = input {
                finals.insert(counter.phi, stepped(builder, counter, counter.start, done));
            }
        }
        let winners = Vec::from_iter(carried.choices.iter().map(|choice| {
            let keys = choice.key.map(|it| {
                (builder.get(self.states[&it.0]), iteration.function[iteration.results()[it.0]].ty)
            });
            let trips = builder.get(self.states[&choice.when]);
            across::winner(builder, processor, choice, keys, trips)
        }));
        for (index, output) in iteration.outputs.iter().enumerate() {
            let Output::Next(phi) = *output else { continue };
            let state = builder.get(self.states[&index]);
            finals.insert(
                phi,
                match carried.kinds[&index] {
                    Kind::Reduction(op) => across::merge(builder, op, starts[&phi], state),
                    Kind::Chosen(choice) => {
                        processor.lane(builder, state, winners[choice], builder.ty(phi))
                    }
                    Kind::When | Kind::Cut => state,
                },
            );
        }
        finals
    }

    /// An escaping value, as the last trip left it.
    fn last_of(&self, builder: &mut Builder<'_>, value: Value) -> Value {
        let output =
            self.plan.iteration.outputs.iter().position(|&it| it == Output::Escaping(value));
        let (lanes, last) = (
            builder.get(self.states[&output.expect("it is an output")]),
            builder.add(self.trips, -1),
        );
        let last = builder.trunc(last, Type::I32);
        let lane = builder.and(last, self.plan.processor.lanes - 1);
        self.plan.processor.lane(builder, lanes, lane, builder.ty(value))
    }
}

/// A counter's value, or its lanes, `trips` later.
fn stepped(builder: &mut Builder<'_>, counter: &Counter, from: Value, trips: Value) -> Value {
    let ty = builder.ty(from);
    let integer = ty.int_bits().map_or(builder.module.index_type(), Type::int);
    let both = [builder.zext(trips, integer), entry::step_of(builder, counter, integer)];
    let [trips, step] = both.map(|it| {
        if ty.is_vector() && !builder.ty(it).is_vector() {
            builder.splat(it, ty.lanes())
        } else {
            it
        }
    });
    let distance = builder.mul(trips, step);
    advanced(builder, from, distance)
}
