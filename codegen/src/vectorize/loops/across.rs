//! The vector code that looks across lanes: the markers within the loop, and the merging after it.

use rustc_hash::FxHashMap;
use trilane_ir::BinaryOp::{self, *};
use trilane_ir::{
    Build, Builder, Flags, FloatPredicate, IntPredicate, Local, Node, Op, Type, UnaryOp, Value,
};

use super::super::{Processor, Shape, Widener};
use super::carried::{Marker, Serial};
use super::patterns::Choice;

/// What the markers of one vector of iterations share.
pub(super) struct Across<'a> {
    /// By output, the value that the vector before has left.
    pub states: &'a FxHashMap<usize, Local>,
    /// The last active lane.
    pub last: Value,
    /// The states that this vector leaves, unless it takes an early exit.
    pub updates: Vec<(Local, Value)>,
    pub lanes_of: FxHashMap<usize, Value>,
}

impl Across<'_> {
    /// The carried value in every lane.
    pub fn lanes(&mut self, widener: &mut Widener<'_, '_>, value: Value, marker: &Marker) -> Value {
        let (processor, node) = (widener.processor, &widener.source[value]);
        let output = match *marker {
            Marker::Previous(output) | Marker::Scan(output) => output,
            Marker::Beside(output) => return self.lanes_of[&output],
            Marker::Serial(ref serial) => {
                self.one_after_another(widener, &node.args, serial);
                return self.lanes_of[&serial.members[0].0];
            }
        };
        let operand = widener.vector(node.args[0]);
        let (builder, state) = (&mut *widener.builder, self.states[&output]);
        let before = builder.get(state);
        let starts = processor.spread(builder, before, 0);
        if let Marker::Previous(_) = marker {
            self.updates.push((state, processor.lane(builder, operand, self.last, node.ty)));
            return shift_up(builder, starts, operand, 1);
        }
        let zeros = builder.number(builder.ty(operand), 0);
        let sums = (0..processor.lanes.ilog2()).fold(operand, |sums, round| {
            let earlier = shift_up(builder, zeros, sums, 1 << round);
            builder.add(sums, earlier)
        });
        let (total, steps) = (builder.lane(sums, self.last), builder.sub(sums, operand));
        self.updates.push((state, advanced(builder, before, total)));
        advanced(builder, starts, steps)
    }

    fn one_after_another(
        &mut self,
        widener: &mut Widener<'_, '_>,
        operands: &[Value],
        serial: &Serial,
    ) {
        let processor = widener.processor;
        let operands = Vec::from_iter(operands.iter().map(|&it| match widener.shape(it) {
            Shape::UNIFORM => (widener.scalar(it), None),
            _ => (widener.vector(it), Some(widener.source[it].ty)),
        }));
        let builder = &mut *widener.builder;
        let mut states =
            Vec::from_iter(serial.members.iter().map(|it| builder.get(self.states[&it.0])));
        let mut vectors =
            Vec::from_iter(states.iter().map(|&it| builder.undef(processor.wide(builder.ty(it)))));
        for lane in 0..processor.lanes {
            let (lane, mut values) = (builder.number(Type::I32, lane), FxHashMap::default());
            for ((member, &state), vector) in serial.members.iter().zip(&states).zip(&mut vectors) {
                let element = processor.as_lane(builder, state);
                *vector = builder.with_lane(*vector, element, lane);
                values.insert(member.1, state);
            }
            for (&input, &(operand, ty)) in serial.inputs.iter().zip(&operands) {
                values.insert(
                    input,
                    ty.map_or(operand, |ty| processor.lane(builder, operand, lane, ty)),
                );
            }
            for (value, node) in &serial.nodes {
                let args = node.args.iter().map(|it| values[it]).collect();
                values.insert(*value, builder.insert(Node { args, ..node.clone() }));
            }
            states = serial.members.iter().map(|it| values[&it.2]).collect();
        }
        for ((member, state), vector) in serial.members.iter().zip(states).zip(vectors) {
            self.updates.push((self.states[&member.0], state));
            self.lanes_of.insert(member.0, vector);
        }
    }
}

/// `vector` moved up by `count` lanes, with those of `filler` below.
fn shift_up(builder: &mut Builder<'_>, filler: Value, vector: Value, count: u32) -> Value {
    let lanes = builder.ty(vector).lanes();
    builder.shuffle(
        filler,
        vector,
        (0..lanes).map(|it| if it < count { it } else { lanes + it - count }),
    )
}

/// An integer or a pointer, plus `distance`.
pub(super) fn advanced(builder: &mut Builder<'_>, start: Value, distance: Value) -> Value {
    match builder.ty(start).int_bits() {
        Some(_) => builder.add(start, distance),
        None => builder.offset(start, distance, 1),
    }
}

/// The lanes that a reduction starts with.
pub(super) fn first_lanes(
    builder: &mut Builder<'_>,
    processor: Processor,
    op: BinaryOp,
    start: Value,
) -> Value {
    let ty = builder.ty(start);
    let neutral = match op {
        Add | Xor => builder.number(ty, 0),
        Mul => builder.number(ty, 1),
        FAdd => builder.number(ty, -0.0),
        FMul => builder.number(ty, 1.0),
        _ => start,
    };
    processor.spread(builder, neutral, 0)
}

pub(super) fn merge(builder: &mut Builder<'_>, op: BinaryOp, start: Value, lanes: Value) -> Value {
    let ty = builder.ty(start);
    let lanes = builder.bitcast(lanes, ty.with_lanes(builder.ty(lanes).lanes()));
    if let FAdd | FMul = op {
        return builder.insert(Node {
            flags: Flags::REASSOC,
            ..Node::new(Op::Reduce(op), ty, &[start, lanes], builder.origin)
        });
    }
    let merged = builder.emit(Op::Reduce(op), ty, &[lanes]);
    if let Add | Xor | Mul = op { builder.binary(op, start, merged) } else { merged }
}

/// The lane whose values the scalar loop would have ended with. `keys` has its type beside it.
pub(super) fn winner(
    builder: &mut Builder<'_>,
    processor: Processor,
    choice: &Choice,
    keys: Option<(Value, Type)>,
    mut trips: Value,
) -> Value {
    let (order, loser) = if choice.keeps_first { (SMin, i32::MAX) } else { (SMax, i32::MIN) };
    if let Some(((keys, ty), (_, better))) = keys.zip(choice.key) {
        let keys = builder.bitcast(keys, ty.with_lanes(processor.lanes));
        let best = builder.emit(Op::Reduce(better), ty, &[keys]);
        let best = builder.splat(best, processor.lanes);
        let differs = match ty.is_float() {
            true => builder.compare_floats(!FloatPredicate::EQUAL, keys, best),
            false => builder.compare(IntPredicate::Ne, keys, best),
        };
        trips = builder.select(differs, loser, trips);
    }
    let trip = builder.emit(Op::Reduce(order), Type::I32, &[trips]);
    let trip = builder.splat(trip, processor.lanes);
    let is_it = builder.compare(IntPredicate::Eq, trips, trip);
    let bits = processor.bits(builder, is_it);
    builder.unary(UnaryOp::Cttz, bits)
}
