//! Loop strength reduction.
//!
//! An address that is a linear function of a loop's counters gets a pointer of its own, which steps
//! on each trip; addresses that differ by a constant share one. A counter that is then left with
//! only the loop's test to serve counts down to zero, which needs no comparison and no bound.

use std::collections::BTreeMap;

use trilane_ir::{
    BinaryOp, Block, Build, Builder, CastOp, Flags, Function, IntPredicate, Op, Type, Value,
};

use super::context::Context;
use super::preheader::loops_with_preheaders;
use crate::analysis::{Counter, LoopPressure, Nest, Test, bits};

/// How many instructions back an address is followed.
const DEPTH: u32 = 6;
/// Addresses that share a pointer lie within this many bytes, so an access can hold the difference.
const WINDOW: i64 = 8192;
/// In a loop of more blocks, an address that only some trips need is not stepped on every trip.
const SMALL_LOOP: usize = 4;

/// How an integer comes to the width of a pointer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resize {
    Wrap,
    Sign,
    Zero,
}

type Leaf = (Value, Resize);

/// A counter or an invariant, perhaps times another invariant, each with its multiplier.
type Terms = BTreeMap<(Leaf, Option<Leaf>), i64>;

/// Gives whether it changed anything. What it builds is left for `simplify` to fold.
pub(super) fn reduce_strength(function: &mut Function, context: &mut Context<'_>) -> bool {
    let mut nest = loops_with_preheaders(function);
    let mut has_changed = false;
    for header in nest.headers.clone() {
        has_changed |= step_pointers(function, &mut nest, header, context);
    }
    if has_changed {
        function.remove_dead_code();
        nest = Nest::new(function);
    }
    for &header in &nest.headers {
        has_changed |= count_down(function, &nest, header, context).is_some();
    }
    has_changed
}

/// An address, taken apart.
struct Linear<'a> {
    function: &'a Function,
    nest: &'a Nest,
    header: Block,
    pointer_bits: u32,
    terms: Terms,
    constant: i64,
}

impl Linear<'_> {
    /// Gives the invariant pointer that the address starts from.
    fn address(&mut self, mut address: Value) -> Option<Value> {
        for _ in 0..DEPTH {
            if !self.nest.defines(self.header, address) {
                return Some(address);
            }
            let node = &self.function[address];
            let Op::Offset { stride } = node.op else { return None };
            self.add(self.leaf(node.args[1], Resize::Sign)?, None, stride as i64, DEPTH)?;
            address = node.args[0];
        }
        None
    }

    fn leaf(&self, value: Value, if_narrow: Resize) -> Option<Leaf> {
        let is_narrow = bits::width(self.function, value)? < self.pointer_bits;
        Some((value, if is_narrow { if_narrow } else { Resize::Wrap }))
    }

    fn number(&self, (value, resize): Leaf) -> Option<i64> {
        match resize {
            Resize::Zero => self.function.as_bits(value).map(|bits| bits as i64),
            _ => self.function.as_signed(value),
        }
    }

    /// Adds `leaf * factor * scale`. Arithmetic below an extension must promise not to wrap.
    fn add(&mut self, leaf: Leaf, factor: Option<Leaf>, scale: i64, depth: u32) -> Option<()> {
        use BinaryOp::*;
        let ((value, resize), function) = (leaf, self.function);
        let promise = if resize == Resize::Sign { Flags::NSW } else { Flags::NUW };
        let is_invariant = |value| !self.nest.defines(self.header, value);
        let counts = Counter::of(function, self.nest, self.header, value).is_some_and(|it| {
            resize == Resize::Wrap
                || it.promises(function, promise) && (it.step > 0 || resize == Resize::Sign)
        });
        if let (Some(number), None) = (self.number(leaf), factor) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(scale));
            return Some(());
        }
        if counts || is_invariant(value) {
            let multiplier = self.terms.entry((leaf, factor)).or_default();
            *multiplier = multiplier.wrapping_add(scale);
            return Some(());
        }
        let (node, depth) = (&function[value], depth.checked_sub(1)?);
        let operand = |index: usize| (node.args[index], resize);
        let is_exact = resize == Resize::Wrap || node.flags.contains(promise);
        let (inner, factor, scale) = match node.op {
            Op::Binary(op @ (Add | Sub | Or))
                if if op == Or { bits::is_disjoint(function, value) } else { is_exact } =>
            {
                self.add(
                    operand(1),
                    factor,
                    if op == Sub { scale.wrapping_neg() } else { scale },
                    depth,
                )?;
                (operand(0), factor, scale)
            }
            Op::Binary(Shl) if is_exact => {
                (operand(0), factor, scale << bits::amount(function, value)?)
            }
            Op::Binary(Mul) if is_exact => {
                let fixed = usize::from(is_invariant(node.args[1]));
                match self.number(operand(fixed)) {
                    Some(number) => (operand(1 - fixed), factor, scale.wrapping_mul(number)),
                    None if factor.is_none() && is_invariant(node.args[fixed]) => {
                        (operand(1 - fixed), Some(operand(fixed)), scale)
                    }
                    None => return None,
                }
            }
            Op::Cast(CastOp::SExt) if resize != Resize::Zero => {
                (self.leaf(node.args[0], Resize::Sign)?, factor, scale)
            }
            Op::Cast(CastOp::ZExt) => {
                let resize =
                    if node.flags.contains(Flags::NNEG) { Resize::Sign } else { Resize::Zero };
                (self.leaf(node.args[0], resize)?, factor, scale)
            }
            Op::Cast(CastOp::Trunc) if resize == Resize::Wrap => {
                (self.leaf(node.args[0], resize)?, factor, scale)
            }
            _ => return None,
        };
        self.add(inner, factor, scale, depth)
    }
}

fn step_pointers(
    function: &mut Function,
    nest: &mut Nest,
    header: Block,
    context: &mut Context<'_>,
) -> bool {
    let (&[_, _], Some(preheader)) = (nest.graph.flow.predecessors(header), nest.entry(header))
    else {
        return false;
    };
    let (blocks, latch) = (nest.graph.loops().blocks(header), nest.bottleneck(header));
    let pointer_bits = context.module.pointer_bits;
    let is_usual = |block: Block| {
        nest.graph.loops().innermost(block) == Some(header)
            && (blocks.len() <= SMALL_LOOP || nest.graph.dominators().dominates(block, latch))
    };
    let mut groups = BTreeMap::<(Value, Terms, i64), Vec<(Value, i64)>>::new();
    for access in nest.instructions(function, header).map(|value| &function[value]) {
        let (Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_)) = access.op
        else {
            continue;
        };
        let address = access.args[0];
        let mut linear =
            Linear { function, nest, header, pointer_bits, terms: Terms::new(), constant: 0 };
        let is_here = nest.homes[address].expand().is_some_and(is_usual);
        let Some(base) = is_here.then(|| linear.address(address)).flatten() else { continue };
        let is_worth_it = |(&((value, resize), factor), scale): (&(Leaf, Option<Leaf>), &i64)| {
            let is_free =
                resize == Resize::Wrap && factor.is_none() && matches!(scale, 1 | 2 | 4 | 8);
            nest.defines(header, value) && !(is_free && context.tuning.indexed)
        };
        if linear.terms.iter().any(is_worth_it) {
            let anchor = linear.constant.wrapping_add(WINDOW / 2) & -WINDOW;
            let members = groups.entry((base, linear.terms, anchor)).or_default();
            members.push((address, linear.constant.wrapping_sub(anchor)));
        }
    }
    if groups.is_empty() {
        return false;
    }
    let mut pressure = LoopPressure::measure(function, nest, header, &context.registers);
    let room = pressure.room(&context.registers);
    for ((base, terms, anchor), members) in groups {
        let (ty, origin) = (function[base].ty, function[members[0].0].origin);
        let after = pressure.total + context.registers.for_type(ty);
        // The pointer may well take the place of its base.
        if pressure.inputs.remove(&base).is_none()
            || context.registers.for_value(function, base).is_nothing()
        {
            if after.beyond(room) > pressure.total.beyond(room) {
                context.remark(origin, || "no register is free for a pointer to step here".into());
                continue;
            }
            pressure.total = after;
        }
        context.remark(origin, || format!("{} accesses share a pointer that steps", members.len()));
        let known = function.value_count();
        let mut code = Builder::at(context.module, &mut *function, preheader, origin);
        let (first, step) = first_and_step(&mut code, nest, header, &terms, anchor, pointer_bits);
        let start = code.emit(Op::Offset { stride: 1 }, ty, &[base, first]);
        let advance = |code: &mut Builder<'_, &mut Function>, phi| {
            code.emit(Op::Offset { stride: 1 }, ty, &[phi, step])
        };
        let (pointer, next) = code.recurrence([header, latch], start, advance);
        for (address, offset) in members {
            let offset = code.number(Type::int(pointer_bits), offset);
            let node = &mut code.function[address];
            (node.op, node.args, node.flags) =
                (Op::Offset { stride: 1 }, [pointer, offset][..].into(), Flags::empty());
        }
        let added = function.blocks[preheader]
            .iter()
            .rev()
            .skip(1)
            .take_while(|it| it.as_u32() as usize >= known);
        added.for_each(|&value| nest.homes[value] = preheader.into());
        (nest.homes[pointer], nest.homes[next]) = (header.into(), latch.into());
    }
    true
}

/// The sum of the terms on the first trip, and what it gains on each.
fn first_and_step(
    code: &mut Builder<'_, &mut Function>,
    nest: &Nest,
    header: Block,
    terms: &Terms,
    constant: i64,
    pointer_bits: u32,
) -> (Value, Value) {
    let ty = Type::int(pointer_bits);
    let resized = |code: &mut Builder<'_, &mut Function>, (value, resize): Leaf| {
        code.cast([CastOp::Trunc, CastOp::SExt, CastOp::ZExt][resize as usize], value, ty)
    };
    let (mut first, mut step) = (code.number(ty, constant), code.number(ty, 0));
    for (&((value, resize), factor), &scale) in terms {
        let counter = Counter::of(code.function, nest, header, value);
        let mut unit = code.number(ty, scale);
        if let Some(factor) = factor.map(|factor| resized(code, factor)) {
            unit = code.mul(factor, unit);
        }
        let start = resized(code, (counter.map_or(value, |it| it.start), resize));
        let part = code.mul(start, unit);
        first = code.add(first, part);
        let gain = code.mul(unit, counter.map_or(0, |it| it.step));
        step = code.add(step, gain);
    }
    (first, step)
}

/// Also does so where the counter has other uses, if that narrows it to the machine's word.
fn count_down(
    function: &mut Function,
    nest: &Nest,
    header: Block,
    context: &mut Context<'_>,
) -> Option<()> {
    let (test, pointer_bits) = (Test::of(function, nest, header)?, context.module.pointer_bits);
    let (Counter { phi, next, step, .. }, trips) =
        (test.counter, test.trips(function, pointer_bits));
    let trips = trips.filter(|&trips| trips < 1 << 31);
    let narrows = test.width(function, pointer_bits) > context.word_bits
        && (trips.is_some() || fits_word(function, nest, header, &test));
    let serves_only_test = nest.uses[phi] + nest.uses[next] == 3 && [0, step].contains(&test.lead);
    let is_done = test.relation == IntPredicate::Ne && function.as_bits(test.bound) == Some(0);
    let is_exact = trips.is_some() || test.relation == IntPredicate::Ne;
    if !(is_exact && (narrows || serves_only_test && !is_done && !context.tuning.indexed)) {
        return None;
    }
    let origin = function[next].origin;
    let mut code = Builder::at(context.module, function, nest.entry(header)?, origin);
    context.remark(code.origin, || "the loop counts down to zero".into());
    let (start, step) = match trips {
        Some(trips) => (code.number(Type::I32, trips as i64), 1),
        None => {
            let (_, distance) = test.first(&mut code);
            let start = code.add(distance, step.abs());
            (if narrows { code.cast(CastOp::Trunc, start, Type::I32) } else { start }, step.abs())
        }
    };
    let advance = |code: &mut Builder<'_, &mut Function>, left| code.add(left, -step);
    let (_, left) = code.recurrence([header, test.latch], start, advance);
    let goes_on = code.compare(IntPredicate::Ne, left, 0);
    code.branch(goes_on, header, test.exit);
    Some(())
}

/// Whether a counter from zero must meet a 32-bit bound: missing it would make the counter wrap,
/// which it promises not to do, and nothing else can end the loop first.
fn fits_word(function: &Function, nest: &Nest, header: Block, test: &Test) -> bool {
    let is_quiet = |value: Value| match function[value].op {
        Op::Store(access) | Op::MaskedStore(access) => access.is_plain(),
        ref op if op.is_terminator() => {
            nest.homes[value].expand() == Some(test.latch)
                || op.successors().all(|it| {
                    nest.graph.flow.position(it).is_some()
                        && nest.graph.loops().contains(header, it)
                })
        }
        ref op => !op.has_effect(),
    };
    function.as_bits(test.counter.start) == Some(0)
        && test.counter.step > 0
        && test.lead == test.counter.step
        && test.counter.promises(function, Flags::NUW | Flags::NSW)
        && bits::possible(function, test.bound) >> 32 == 0
        && nest.instructions(function, header).all(is_quiet)
}
