//! Conversions to and from `half`, in integer arithmetic on any shape.

use trilane_ir::IntPredicate::{Uge, Ugt, Ult};
use trilane_ir::{BinaryOp, Build, CastOp, Scalar, Type, Value};

use super::float::Format;
use super::state::Legalizer;

const QUIET_NAN: u32 = 0x7e00;

impl Legalizer<'_> {
    pub(super) fn half_to_float(&self, value: Value) -> Value {
        let ty = self.ty(value).with_lane(Scalar::Float);
        let (half, single) = (Format::of(self.ty(value)), Format::of(ty));
        let magnitude = self.zext(self.magnitude(value), Type::I32);
        let moved = self.shl(magnitude, single.fraction - half.fraction);
        let normal = self.add(moved, (single.bias - half.bias) << single.fraction);
        let tiny =
            self.to_bits(self.fmul(self.cast(CastOp::SiToFp, magnitude, ty), 2f64.powi(-24)));
        let finite = self.select(self.compare(Ult, magnitude, half.leading_one()), tiny, normal);
        let bits = self.select(
            self.compare(Uge, magnitude, half.infinity()),
            self.or(moved, single.infinity()),
            finite,
        );
        self.bitcast(self.or(bits, self.shl(self.zext(self.sign_of(value), Type::I32), 16)), ty)
    }

    /// Rounds a `float` or a `double` to nearest, and ties to even.
    pub(super) fn to_half(&self, value: Value, ty: Type) -> Value {
        let (from, half) = (Format::of(self.ty(value)), Format::of(ty));
        let (magnitude, dropped) = (self.magnitude(value), from.fraction - half.fraction);
        // Below the least normal exponent, the significand loses one more bit for each step.
        let least_normal = from.bias - half.bias + 1;
        let exponent =
            self.binary(BinaryOp::UMin, self.lshr(magnitude, from.fraction), least_normal);
        let rebased = self.sub(magnitude, self.shl(self.sub(exponent, 1), from.fraction));
        let shift = self.sub_from(least_normal + u64::from(dropped), exponent);
        let shift = self.binary(BinaryOp::UMin, shift, from.fraction + 2);
        let under_half = self.sub(self.shl(self.number(self.ty(shift), 1), self.sub(shift, 1)), 1);
        let odd = self.and(self.lshr(rebased, shift), 1);
        let rounded =
            self.trunc(self.lshr(self.add(self.add(rebased, under_half), odd), shift), Type::I32);
        let finite = self.trunc(self.binary(BinaryOp::UMin, rounded, half.infinity()), Type::I16);
        let nan = self.or(
            self.and(self.trunc(self.lshr(magnitude, dropped), Type::I16), half.leading_one() - 1),
            QUIET_NAN,
        );
        let bits = self.select(self.compare(Ugt, magnitude, from.infinity()), nan, finite);
        let sign = self.trunc(self.lshr(self.sign_of(value), self.bits(value) - 16), Type::I16);
        self.bitcast(self.or(bits, sign), ty)
    }
}
