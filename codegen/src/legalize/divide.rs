//! Integer division where there is no instruction for it.

use trilane_ir::{BinaryOp, Build, CastOp, IntPredicate, Op, Scalar, Type, UnaryOp, Value};

use super::state::Legalizer;
use crate::description::Head;

impl Legalizer<'_> {
    pub(super) fn lower_division(&self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let (ty, bits, signed) = (self.ty(left), self.bits(left), matches!(op, SDiv | SRem));
        if self.padding(left) > 0 {
            return self.widened(op, left, right, signed);
        }
        let has = |op, ty| self.legality.has(Head::Binary(op), ty);
        let quotient_op = if signed { SDiv } else { UDiv };
        if !ty.is_vector() && bits <= 64 && !has(quotient_op, ty) {
            let sign = if signed { "" } else { "u" };
            let what = if op == quotient_op { "div" } else { "mod" };
            let name = format!("__{sign}{what}{}i3", if bits == 32 { "s" } else { "d" });
            if let Some(result) = self.call_builtin(&name, ty, &[left, right]) {
                return result;
            }
        }
        let doubles = ty.with_lane(Scalar::Double);
        if op != quotient_op {
            self.sub(left, self.mul(self.binary(quotient_op, left, right), right))
        } else if ty.is_vector() && bits == 32 && has(FDiv, doubles) {
            // A double has so many spare bits that rounding never carries a quotient to a whole number.
            let (there, back) = if signed {
                (CastOp::SiToFp, CastOp::FpToSi)
            } else {
                (CastOp::UiToFp, CastOp::FpToUi)
            };
            let [left, right] = [left, right].map(|value| self.cast(there, value, doubles));
            self.cast(back, self.binary(FDiv, left, right), ty)
        } else if ty.is_vector() && has(op, Type::int(bits)) {
            self.by_lanes(&self.node(Op::Binary(op), ty, &[left, right]))
        } else if signed {
            let [a, b] = [left, right].map(|value| self.unary(UnaryOp::Abs, value));
            self.negate_where(self.binary(UDiv, a, b), self.signs(self.xor(left, right)))
        } else if bits == 32 {
            self.divide_by_reciprocal(left, right)
        } else {
            self.long_division(left, right)
        }
    }

    /// Newton's method in integers, after Rodeheffer's "Software Integer Division". Five steps bring
    /// `inverse` within 2 below 2^32 / divisor for every divisor, so the quotient is at most 2 short.
    fn divide_by_reciprocal(&self, dividend: Value, divisor: Value) -> Value {
        let high_product = |left, right| self.binary(BinaryOp::UMulHigh, left, right);
        let first = self.shl(self.number(self.ty(divisor), 1), self.unary(UnaryOp::Ctlz, divisor));
        let negated = self.sub_from(0, divisor);
        let inverse = (0..5).fold(first, |inverse, _| {
            self.add(inverse, high_product(inverse, self.mul(inverse, negated)))
        });
        let mut quotient = high_product(dividend, inverse);
        let mut remainder = self.sub(dividend, self.mul(quotient, divisor));
        for _ in 0..2 {
            let is_short = self.compare(IntPredicate::Uge, remainder, divisor);
            quotient = self.select(is_short, self.add(quotient, 1), quotient);
            remainder = self.select(is_short, self.sub(remainder, divisor), remainder);
        }
        quotient
    }

    /// Shifts and subtracts, once for each bit of the longest quotient among the lanes.
    fn long_division(&self, dividend: Value, divisor: Value) -> Value {
        let ty = self.ty(dividend);
        let zeros = |value| self.unary(UnaryOp::Ctlz, self.or(value, 1));
        let lead = self.binary(BinaryOp::SMax, self.sub(zeros(divisor), zeros(dividend)), 0);
        let start = [
            self.number(ty, 0),
            dividend,
            self.shl(divisor, lead),
            self.shl(self.number(ty, 1), lead),
        ];
        // A lane that has finished goes on spoiling its remainder, but adds only zeros to its quotient.
        let [quotient, ..] = self.repeat(start, |[quotient, remainder, step, bit]| {
            let fits = self.compare(IntPredicate::Uge, remainder, step);
            let quotient = self.select(fits, self.or(quotient, bit), quotient);
            let remainder = self.select(fits, self.sub(remainder, step), remainder);
            let (step, bit) = (self.lshr(step, 1), self.lshr(bit, 1));
            ([quotient, remainder, step, bit], self.any(self.compare(IntPredicate::Ne, bit, 0)))
        });
        quotient
    }
}
