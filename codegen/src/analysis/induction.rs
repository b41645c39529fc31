//! Counters that step by a constant on each trip round a loop, and the tests that end such loops.

use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::{BinaryOp, Block, Constant, Flags, Function, IntPredicate, Op, Value};
use trilane_ir::{Build, Builder, CastOp, Type};

use super::Nest;

/// A phi of a loop with one way in and one way round, which gains `step` on each trip.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    /// An invariant that multiplies the step. Only `of_any` finds such counters.
    pub factor: Option<Value>,
}

/// `value` as another value plus a constant.
fn shifted(function: &Function, value: Value) -> (Value, i64) {
    let node = &function[value];
    let distance = match node.op {
        _ if node.ty.is_vector() => None,
        Op::Binary(BinaryOp::Add) => function.as_signed(node.args[1]),
        Op::Offset { stride } => {
            function.as_signed(node.args[1]).map(|it| it.wrapping_mul(stride as i64))
        }
        _ => None,
    };
    distance.map_or((value, 0), |distance| (node.args[0], distance))
}

impl Counter {
    pub(crate) fn of(
        function: &Function,
        nest: &Nest,
        header: Block,
        phi: Value,
    ) -> Option<Counter> {
        Counter::of_any(function, nest, header, phi).filter(|it| it.factor.is_none())
    }

    pub(crate) fn of_any(
        function: &Function,
        nest: &Nest,
        header: Block,
        phi: Value,
    ) -> Option<Counter> {
        let (Op::Phi(sources), &[first, second]) = (&function[phi].op, &function[phi].args[..])
        else {
            return None;
        };
        let enters_first = !nest.graph.loops().contains(header, sources[0]);
        let (start, next) = if enters_first { (first, second) } else { (second, first) };
        let is_fixed = |it: Value| !nest.defines(header, it) && function.as_constant(it).is_none();
        let ((from, step), factor) = match (&function[next].op, &function[next].args[..]) {
            (Op::Binary(BinaryOp::Add), &[by, from] | &[from, by]) if is_fixed(by) => {
                ((from, 1), Some(by))
            }
            (Op::Binary(BinaryOp::Sub), &[from, by]) if is_fixed(by) => ((from, -1), Some(by)),
            (&Op::Offset { stride }, &[from, by]) if is_fixed(by) => {
                ((from, stride as i64), Some(by))
            }
            _ => (shifted(function, next), None),
        };
        let is_counter = nest.homes[phi].expand() == Some(header)
            && from == phi
            && (1..1 << 24).contains(&step.unsigned_abs())
            && function[phi].ty.int_bits().is_none_or(|bits| bits <= 64);
        is_counter.then_some(Counter { phi, start, next, step, factor })
    }

    /// Whether its step promises one of these kinds of wrap never to happen.
    pub(crate) fn promises(&self, function: &Function, flags: Flags) -> bool {
        function[self.next].flags.intersects(flags)
    }
}

/// A latch that goes round again while `counter + lead` stands in `relation` to an invariant.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub counter: Counter,
    /// Like the step, it is multiplied by the counter's factor.
    pub lead: i64,
    /// Either `Ne`, or an order that the counter steps towards the end of.
    pub relation: IntPredicate,
    pub bound: Value,
    /// The block with the test.
    pub latch: Block,
    pub exit: Block,
}

impl Test {
    /// The two sides of the first test, as integers, and how far the counter has yet to go.
    pub(crate) fn first(&self, code: &mut Builder<'_, &mut Function>) -> ([Value; 2], Value) {
        let ty = Type::int(self.width(code.function, code.module.pointer_bits));
        let [start, bound] =
            [self.counter.start, self.bound].map(|it| code.cast(CastOp::PtrToInt, it, ty));
        let first = code.add(start, self.lead);
        let (from, to) = if self.counter.step > 0 { (first, bound) } else { (bound, first) };
        ([first, bound], code.sub(to, from))
    }

    pub(crate) fn of(function: &Function, nest: &Nest, header: Block) -> Option<Test> {
        let latch = nest.latches(header).next()?;
        let condition = *function[*function.blocks[latch].last()?].args.first()?;
        Test::of_any(function, nest, header, latch, condition).filter(|it| {
            it.counter.factor.is_none() && function[it.counter.phi].ty == function[it.bound].ty
        })
    }

    /// The test that `condition` makes, where it decides whether the branch of `latch` leaves. Its
    /// bound may be narrower than its counter, whose low bits it then compares.
    pub(crate) fn of_any(
        function: &Function,
        nest: &Nest,
        header: Block,
        latch: Block,
        condition: Value,
    ) -> Option<Test> {
        use IntPredicate::*;
        let Op::Branch([yes, no], _) = function[*function.blocks[latch].last()?].op else {
            return None;
        };
        let compare = &function[condition];
        let Op::IntCompare(holds) = compare.op else { return None };
        let stays = nest.graph.loops().contains(header, yes);
        let (relation, exit) = if stays { (holds, no) } else { (holds.negated(), yes) };
        let (tested, relation, bound) = match nest.defines(header, compare.args[1]) {
            true => (compare.args[1], relation.swapped(), compare.args[0]),
            false => (compare.args[0], relation, compare.args[1]),
        };
        // LLVM widens a counter, and may still test its low half.
        let tested = if function[tested].op == Op::Cast(CastOp::Trunc) {
            function[tested].args[0]
        } else {
            tested
        };
        let counter = |&phi: &Value| Counter::of_any(function, nest, header, phi);
        let (counter, lead) =
            match function[tested].args.iter().filter_map(counter).find(|it| it.next == tested) {
                Some(counter) => (counter, counter.step),
                None => {
                    let (phi, lead) = shifted(function, tested);
                    (counter(&phi).filter(|it| it.factor.is_none() || lead == 0)?, lead)
                }
            };
        let nears_end = match relation.unsigned() {
            // Which way it steps is only known at run time.
            Eq | Ne if counter.factor.is_some() => false,
            _ if counter.factor.is_some() => true,
            Ult | Ule => counter.step > 0,
            Ugt | Uge => counter.step < 0,
            other => other == Ne,
        };
        let is_defined =
            [counter.start, bound].map(|it| function.as_constant(it) != Some(&Constant::Undef));
        let is_test =
            nears_end && !nest.defines(header, bound) && !nest.graph.loops().contains(header, exit);
        (is_test && is_defined == [true; 2]).then_some(Test {
            counter,
            lead,
            relation,
            bound,
            latch,
            exit,
        })
    }

    pub(crate) fn width(&self, function: &Function, pointer_bits: u32) -> u32 {
        function[self.bound].ty.int_bits().unwrap_or(pointer_bits)
    }

    /// How often the test runs if nothing else ends the loop, where that is a constant.
    pub(crate) fn trips(&self, function: &Function, pointer_bits: u32) -> Option<u64> {
        use IntPredicate::*;
        let (width, step) = (self.width(function, pointer_bits), self.counter.step);
        let parts = |value| match function.as_constant(value) {
            Some(&Constant::Bits(bits)) => ((None, None), bits as i64),
            Some(&Constant::Address(symbol, addend)) => ((Some(symbol), None), addend),
            _ => ((None, Some(shifted(function, value).0)), shifted(function, value).1),
        };
        let ((base, start), (other_base, bound)) = (parts(self.counter.start), parts(self.bound));
        let (first, ones) = (start.wrapping_add(self.lead), low_bits(width));
        if base != other_base || self.counter.factor.is_some() {
            return None;
        }
        if self.relation == Ne {
            let distance = bound.wrapping_sub(first).wrapping_mul(step.signum()) as u64 & ones;
            let steps = distance
                .is_multiple_of(step.unsigned_abs())
                .then(|| distance / step.unsigned_abs());
            return steps?.checked_add(1);
        }
        let number = |bits: i128| match self.relation.is_signed() {
            true => i128::from(sign_extend(bits as u64 & ones, width)),
            false => i128::from(bits as u64 & ones),
        };
        let (first, inclusive) =
            (number(first.into()), matches!(self.relation.unsigned(), Ule | Uge));
        let distance =
            (number(bound.into()) - first) * i128::from(step.signum()) + i128::from(inclusive);
        let steps = (distance.max(0) as u128).div_ceil(step.unsigned_abs().into()) as i128;
        let last = first + steps * i128::from(step);
        u64::try_from(steps + 1).ok().filter(|_| base == (None, None) && number(last) == last)
    }
}
