//! Float arithmetic that IEEE 754 pins down.

use rand::Rng;
use trilane_ir::BinaryOp::*;
use trilane_ir::CastOp::{FpToSi, FpToSiSat, FpToUi, FpToUiSat};
use trilane_ir::UnaryOp::*;
use trilane_ir::{Build, FloatPredicate, Op, Type, Value};

use super::types::lane_bits;
use super::writer::Writer;

impl Writer {
    pub(super) fn float_arithmetic(&mut self, ty: Type) -> Value {
        let (left, right) = (self.value(ty), self.value(ty));
        let (op, [left, right]) = match self.random.random_range(0..16) {
            0..4 => {
                let op = self.pick(&[FNeg, FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven, Round]);
                return self.unary(op, left);
            }
            4 => {
                // Which zero wins is open, and so is what a signalling NaN does.
                let operands = [left, right].map(|it| self.fadd(it, 0.0));
                (self.pick(&[MinNum, MaxNum]), operands.map(|it| self.without_nan(it)))
            }
            5 => (self.pick(&[Minimum, Maximum]), [left, right]),
            6 => (CopySign, [left, self.without_nan(right)]),
            7 if lane_bits(ty) > 16 => {
                let addend = self.value(ty);
                return self.emit(Op::FusedMultiplyAdd, ty, &[left, right, addend]);
            }
            _ => (
                self.pick(&[FAdd, FAdd, FAdd, FSub, FSub, FMul, FMul, FMul, FDiv, FDiv, FRem]),
                [left, right],
            ),
        };
        self.binary(op, left, right)
    }

    /// `value` with zero for each NaN, whose bits differ between machines.
    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        if !self.ty(value).is_float() {
            return value;
        }
        let is_nan = self.compare_floats(FloatPredicate::UNORDERED, value, value);
        self.select(is_nan, 0.0, value)
    }

    pub(super) fn float_to_integer(&mut self, value: Value, to: Type, signed: bool) -> Value {
        if lane_bits(self.ty(value)) == 16 || self.random.random() {
            return self.cast(if signed { FpToSiSat } else { FpToUiSat }, value, to);
        }
        let (size, bits) = (self.unary(FAbs, value), lane_bits(to).min(100) - u32::from(signed));
        let is_too_large = self.compare_floats(!FloatPredicate::LESS, size, 2f64.powi(bits as i32));
        let safe = self.select(is_too_large, 0.0, if signed { value } else { size });
        self.cast(if signed { FpToSi } else { FpToUi }, safe, to)
    }
}
