//! Writes the addresses of a loop as sums, and bounds them.
//!
//! At the width of an address, arithmetic wraps as a sum does. A narrower value is looked into only
//! where it promises not to wrap.

use rustc_hash::FxHashMap;
use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::{BinaryOp, Block, CastOp, Constant, Flags, IntPredicate, Op, Value};

use super::plan::Surroundings;
use super::sum::{Atom, Sum};
use crate::analysis::{Counter, Test, bits};

/// How many instructions back to look, and the largest sum worth keeping.
const DEPTH: u32 = 16;
const MAX_TERMS: usize = 8;
const MAX_DEGREE: usize = 3;
/// An index with more possible values is as good as unbounded.
const MAX_INDEX: u64 = 1 << 20;

pub(super) struct Affine<'a> {
    around: Surroundings<'a>,
    header: Block,
    /// The number of the last trip.
    last: Sum,
    known: FxHashMap<(Value, bool), Sum>,
    /// The most that an atom can be, of those that are never negative.
    ceilings: FxHashMap<Atom, Sum>,
}

/// The least and the most that a sum can be, if each pair of `factors` is small and not negative.
pub(super) struct Extent {
    pub low: Sum,
    pub high: Sum,
    pub factors: Vec<[Sum; 2]>,
}

impl<'a> Affine<'a> {
    /// `unit` is an invariant to take for 1.
    pub fn new(
        around: Surroundings<'a>,
        header: Block,
        last: Sum,
        unit: Option<Value>,
    ) -> Affine<'a> {
        let known = unit
            .into_iter()
            .flat_map(|it| [true, false].map(|signed| ((it, signed), 1.into())))
            .collect();
        Affine { around, header, last, known, ceilings: FxHashMap::default() }
    }

    /// The same sum, with coefficients that fit an address.
    pub fn wrapped(&self, sum: &Sum) -> Sum {
        let bits = self.around.module.pointer_bits;
        sum.map(|it| sign_extend(it as u64 & low_bits(bits), bits))
    }

    pub fn address(&mut self, pointer: Value) -> Sum {
        self.of(pointer, true, DEPTH)
    }

    pub fn index(&mut self, value: Value, signed: bool) -> Sum {
        self.of(value, signed, DEPTH)
    }

    fn is_narrow(&self, value: Value) -> bool {
        self.around.function[value]
            .ty
            .int_bits()
            .is_some_and(|it| it < self.around.module.pointer_bits)
    }

    /// `value` at the width of an address, to which a narrow one is extended with its sign or with zeros.
    fn of(&mut self, value: Value, signed: bool, depth: u32) -> Sum {
        let (function, signed) = (self.around.function, signed || !self.is_narrow(value));
        if let Some(known) = self.known.get(&(value, signed)) {
            return known.clone();
        }
        let is_simple = |sum: &Sum| {
            let is_linear = |atoms: &[Atom]| atoms.iter().filter(|it| it.varies()).count() <= 1;
            sum.terms().count() <= MAX_TERMS
                && sum.terms().all(|it| it.0.len() <= MAX_DEGREE && is_linear(it.0))
        };
        let sum = match self.derive(value, signed, depth).filter(is_simple) {
            Some(sum) => self.wrapped(&sum),
            None if !self.around.nest.defines(self.header, value) => {
                Atom::Fixed(value, signed).into()
            }
            None => {
                let (atom, most) = (Atom::Varying(value, signed), bits::possible(function, value));
                let is_positive =
                    !signed || bits::width(function, value).is_some_and(|it| most >> (it - 1) == 0);
                self.ceilings.extend(
                    (most < MAX_INDEX && is_positive).then(|| (atom, Sum::from(most as i64))),
                );
                atom.into()
            }
        };
        self.known.insert((value, signed), sum.clone());
        sum
    }

    /// Whether an addition or the like gives the same at the width of an address.
    fn is_exact(&self, value: Value, signed: bool) -> bool {
        let promise = if signed { Flags::NSW } else { Flags::NUW };
        !self.is_narrow(value) || self.around.function[value].flags.contains(promise)
    }

    fn derive(&mut self, value: Value, signed: bool, depth: u32) -> Option<Sum> {
        use BinaryOp::*;
        let (function, is_exact) = (self.around.function, self.is_exact(value, signed));
        let node = &function[value];
        match node.op {
            Op::Const(Constant::Address(symbol, addend)) => {
                return Some(Sum::from(Atom::Symbol(symbol)) + addend);
            }
            Op::Const(Constant::Bits(bits)) => {
                return Some(
                    function.as_signed(value).filter(|_| signed).unwrap_or(bits as i64).into(),
                );
            }
            _ if node.ty.is_vector() || node.ty.int_bits() > Some(64) => return None,
            Op::Phi(_) => return self.recurrence(value, signed, depth.checked_sub(1)?),
            _ => {}
        }
        let depth = depth.checked_sub(1)?;
        let mut operand = |index: usize, signed| self.of(node.args[index], signed, depth);
        Some(match node.op {
            Op::Binary(Add) if is_exact => operand(0, signed) + operand(1, signed),
            Op::Binary(Or) if bits::is_disjoint(function, value) => {
                operand(0, signed) + operand(1, signed)
            }
            Op::Binary(Sub) if is_exact => operand(0, signed) - operand(1, signed),
            Op::Binary(Mul) if is_exact => operand(0, signed) * operand(1, signed),
            Op::Binary(Shl) if is_exact => {
                operand(0, signed) * (1i64 << bits::amount(function, value)?)
            }
            Op::Binary(Xor) if signed && function.as_signed(node.args[1]) == Some(-1) => {
                Sum::from(-1) - operand(0, true)
            }
            Op::Offset { stride } => operand(0, true) + operand(1, true) * stride as i64,
            Op::Cast(CastOp::SExt) if signed => operand(0, true),
            Op::Cast(CastOp::ZExt) => operand(0, node.flags.contains(Flags::NNEG)),
            Op::Cast(CastOp::Trunc) if is_exact => operand(0, signed),
            _ => return None,
        })
    }

    /// A phi at the head of this loop or of one inside it.
    fn recurrence(&mut self, phi: Value, signed: bool, depth: u32) -> Option<Sum> {
        let Surroundings { function, nest, .. } = self.around;
        let header =
            nest.homes[phi].expand().filter(|&it| nest.graph.loops().innermost(it) == Some(it))?;
        nest.defines(self.header, phi).then_some(())?;
        if let Some(Counter { start, next, step, factor, .. }) =
            Counter::of_any(function, nest, header, phi)
        {
            // Without a sign, a constant step down is a very long one up.
            (self.is_exact(next, signed) && (signed || step > 0 || factor.is_some()))
                .then_some(())?;
            let factor = factor.map_or(1.into(), |it| self.of(it, signed, depth));
            return Some(self.of(start, signed, depth) + factor * step * Atom::Trip(header));
        }
        let (start, next) = self.around.ends(header, phi).filter(|_| header == self.header)?;
        let (most, atom) = (self.advance(phi, next, signed, 8)?, Atom::Varying(phi, !signed));
        self.ceilings.insert(atom, self.last.clone() * most);
        Some(self.of(start, signed, depth) + atom)
    }

    /// The most that `value` is past `phi`, if it is never before it: an index that only some trips step.
    fn advance(&self, phi: Value, value: Value, signed: bool, depth: u32) -> Option<i64> {
        let (function, depth) = (self.around.function, depth.checked_sub(1)?);
        let node = &function[value];
        let step = |from: Value, by: Value, scale: u64| {
            let most = function.as_bits(by).unwrap_or(bits::possible(function, by));
            let is_positive = bits::width(function, by).is_some_and(|it| most >> (it - 1) == 0);
            let most = most.checked_mul(scale).filter(|&it| it < MAX_INDEX && is_positive)?;
            Some(self.advance(phi, from, signed, depth)? + most as i64)
        };
        let most = |all: &[Value]| {
            all.iter()
                .try_fold(0, |most: i64, &it| Some(most.max(self.advance(phi, it, signed, depth)?)))
        };
        match (&node.op, &node.args[..]) {
            _ if value == phi => Some(0),
            (Op::Binary(BinaryOp::Add), &[left, right]) if self.is_exact(value, signed) => {
                step(left, right, 1).or_else(|| step(right, left, 1))
            }
            (&Op::Offset { stride }, &[base, index]) => step(base, index, stride),
            (Op::Select, [_, arms @ ..]) | (Op::Phi(_), arms) if arms.len() <= 4 => most(arms),
            _ => None,
        }
    }

    fn ceiling(&mut self, atom: Atom) -> Option<Sum> {
        use IntPredicate::*;
        let Atom::Trip(header) = atom else { return self.ceilings.get(&atom).cloned() };
        if header == self.header {
            return Some(self.last.clone());
        }
        let Surroundings { module, function, nest, .. } = self.around;
        let test = Test::of(function, nest, header)?;
        if let Some(trips) = test.trips(function, module.pointer_bits) {
            return Some(i64::try_from(trips - 1).ok()?.into());
        }
        let signed = test.relation.is_signed()
            || test.relation == Ne && self.is_exact(test.counter.next, true);
        (self.is_exact(test.counter.next, signed) && [0, test.counter.step].contains(&test.lead))
            .then_some(())?;
        let [start, bound] = [test.counter.start, test.bound].map(|it| self.of(it, signed, DEPTH));
        // With a longer step than 1, there are fewer trips than this.
        let distance = (bound - start - test.lead) * test.counter.step.signum();
        let distance = distance + i64::from(matches!(test.relation.unsigned(), Ule | Uge));
        let step = test.counter.step.abs();
        let divides = test.relation == Ne && distance.terms().all(|it| it.1 % step == 0);
        Some(if divides { distance.map(|it| it / step) } else { distance })
    }

    /// The bounds of a sum over all trips, if its atoms have any.
    pub fn extent(&mut self, sum: &Sum) -> Option<Extent> {
        let Some(atom) = sum.atoms().find(|it| it.varies()) else {
            return Some(Extent { low: sum.clone(), high: sum.clone(), factors: Vec::new() });
        };
        let ((factor, rest), ceiling) = (sum.split(atom), self.ceiling(atom)?);
        let (most, mut extent) = (self.extent(&ceiling)?, self.extent(&rest)?);
        let reach = factor.clone() * &most.high;
        let is_down = factor.terms().all(|it| it.1 < 0);
        extent.factors.extend(most.factors);
        extent.factors.push([factor * if is_down { -1 } else { 1 }, most.high]);
        let end = if is_down { &mut extent.low } else { &mut extent.high };
        *end = reach + &*end;
        Some(extent)
    }
}
