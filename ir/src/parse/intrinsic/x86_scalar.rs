//! The x86 intrinsics that work on one number: BMI, carries, checksums, and a vector's first lane.

use super::Call;
use crate::parse::builder::Builder;
use crate::{BinaryOp, CastOp, Constant, Emit, FloatPredicate, IntPredicate, Op, Type};
use crate::{UnaryOp, Value};
use BinaryOp::{Add, And, LShr, Sub, UMin, Xor};

impl Builder {
    pub(super) fn x86_scalar(&mut self, call: &Call) -> Option<Value> {
        let ty = call.ty;
        let parts: Vec<&str> = call.name.split('.').collect();
        let bits = ty.int_bits().filter(|&bits| bits <= 64);
        Some(match (&parts[..], call.args) {
            (["bmi", "bzhi", _], &[x, index]) => {
                let count = self.binary_with(And, index, 0xff);
                self.low_bits(x, count, bits?)
            }
            (["bmi", "bextr", _], &[x, control]) => {
                let start = self.binary_with(And, control, 0xff);
                let shifted = self.shift("psrl", x, start);
                let count = self.binary_with(LShr, control, 8);
                let count = self.binary_with(And, count, 0xff);
                self.low_bits(shifted, count, bits?)
            }
            (["bmi", name, _], _) => self.bit_serial(&Call { name, ..*call })?,
            (["sse42", "crc32", ..], &[sum, data]) => self.crc32(sum, data)?,
            ([name @ ("addcarry" | "subborrow"), _], &[carry, left, right]) => {
                let given = self.ty(left);
                let bits = given.int_bits().filter(|&bits| bits <= 64)?;
                let carry = self.compare_with(IntPredicate::Ne, carry, 0);
                let [carry, left, right] =
                    [carry, left, right].map(|x| self.cast(CastOp::ZExt, x, Type::int(2 * bits)));
                let op = if *name == "addcarry" { Add } else { Sub };
                let partial = self.binary(op, left, right);
                let total = self.binary(op, partial, carry);
                let carry = self.bit(total, bits);
                let carry = self.cast(CastOp::Trunc, carry, Type::I8);
                let total = self.cast(CastOp::Trunc, total, given);
                self.pair(ty, carry, total)
            }
            (["pclmulqdq"], &[left, right, choice]) => {
                let choice = self.function.as_bits(choice)? as i64;
                let (left, right) =
                    (self.lane(left, choice & 1), self.lane(right, choice >> 4 & 1));
                let [left, right] =
                    [left, right].map(|x| self.cast(CastOp::ZExt, x, Type::int(128)));
                let product = self.carryless_product(left, right, 64);
                self.cast(CastOp::Bitcast, product, ty)
            }
            ([_, name], &[vector]) if name.contains("2si") => {
                let mut x = self.lane(vector, 0);
                if !name.starts_with("cvtt") {
                    x = self.emit(Op::Unary(UnaryOp::RoundEven), self.ty(x), &[x]);
                }
                self.truncate(x, ty)?
            }
            ([extension, name @ ("min" | "max" | "cmp" | "rcp" | "rsqrt"), "ss" | "sd"], _) => {
                let name = &format!("{extension}.{name}.ps");
                let all = self.x86(&Call { name, ..*call })?;
                self.first_lane_over(all, *call.args.first()?)
            }
            (["sse41", "round", "ss" | "sd"], &[others, x, mode]) => {
                let all = self.x86(&Call { name: "sse41.round.ps", args: &[x, mode], ..*call })?;
                self.first_lane_over(all, others)
            }
            _ => return None,
        })
    }

    fn first_lane_over(&mut self, first: Value, others: Value) -> Value {
        let lanes = self.ty(first).lanes();
        self.shuffle([first, others], (0..lanes).map(|lane| lane + lanes * lane.min(1)))
    }

    fn low_bits(&mut self, x: Value, count: Value, bits: u32) -> Value {
        let (ones, count) = (self.int(self.ty(x), -1), self.binary_with(UMin, count, bits.into()));
        let dropped = self.shift("psll", ones, count);
        let kept = self.binary(Xor, dropped, ones);
        self.binary(And, x, kept)
    }

    /// Converts floats to signed integers. What does not fit becomes the least integer.
    pub(super) fn truncate(&mut self, x: Value, ty: Type) -> Option<Value> {
        let bits = ty.int_bits().filter(|&bits| bits <= 64)?;
        let limit = 2f64.powi(bits as i32 - 1);
        let is_single = self.ty(x).element() == Type::F32;
        let limit = if is_single { (limit as f32).to_bits().into() } else { limit.to_bits() };
        let limit = self.function.constant(self.ty(x), Constant::Bits(limit));
        let fits = self.emit(Op::FloatCompare(FloatPredicate::LESS), ty.with_int(1), &[x, limit]);
        let converted = self.emit(Op::Cast(CastOp::FpToSiSat), ty, &[x]);
        let least = self.int(ty, i64::MIN >> (64 - bits));
        Some(self.select(fits, converted, least))
    }
}
