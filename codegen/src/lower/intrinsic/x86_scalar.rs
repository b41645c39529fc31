//! The x86 intrinsics that work on one number: BMI, carries, checksums, and a vector's first lane.

use super::expander::{Call, Expander};
use BinaryOp::{Add, Sub, UMin};
use trilane_ir::{BinaryOp, Build, CastOp, FloatPredicate, IntPredicate, Op, Type};
use trilane_ir::{UnaryOp, Value};

impl Expander<'_, '_> {
    pub(super) fn x86_scalar(&mut self, call: &Call) -> Option<Value> {
        let ty = call.ty;
        let parts: Vec<&str> = call.name.split('.').collect();
        let bits = ty.int_bits().filter(|&bits| bits <= 64);
        Some(match (&parts[..], call.args) {
            (["bmi", "bzhi", _], &[x, index]) => {
                let count = self.and(index, 0xff);
                self.low_bits(x, count, bits?)
            }
            (["bmi", "bextr", _], &[x, control]) => {
                let start = self.and(control, 0xff);
                let shifted = self.shift("psrl", x, start);
                let count = self.lshr(control, 8);
                let count = self.and(count, 0xff);
                self.low_bits(shifted, count, bits?)
            }
            (["bmi", name, _], _) => self.bit_serial(&Call { name, ..*call })?,
            (["sse42", "crc32", ..], &[sum, data]) => self.crc32(sum, data)?,
            ([name @ ("addcarry" | "subborrow"), _], &[carry, left, right]) => {
                let given = self.ty(left);
                let bits = given.int_bits().filter(|&bits| bits <= 64)?;
                let carry = self.compare(IntPredicate::Ne, carry, 0);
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
                let choice = self.as_bits(choice)? as i64;
                let (left, right) =
                    (self.lane(left, choice & 1), self.lane(right, choice >> 4 & 1));
                let [left, right] =
                    [left, right].map(|x| self.cast(CastOp::ZExt, x, Type::int(128)));
                let product = self.carryless_product(left, right, 64);
                self.bitcast(product, ty)
            }
            ([_, name], &[vector]) if name.contains("2si") => {
                let mut x = self.lane(vector, 0);
                if !name.starts_with("cvtt") {
                    x = self.unary(UnaryOp::RoundEven, x);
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
        self.shuffle(first, others, (0..lanes).map(|lane| lane + lanes * lane.min(1)))
    }

    fn low_bits(&mut self, x: Value, count: Value, bits: u32) -> Value {
        let (ones, count) = (self.number(self.ty(x), -1), self.binary(UMin, count, bits));
        let dropped = self.shift("psll", ones, count);
        let kept = self.xor(dropped, ones);
        self.and(x, kept)
    }

    /// Converts floats to signed integers. What does not fit becomes the least integer.
    pub(super) fn truncate(&mut self, x: Value, ty: Type) -> Option<Value> {
        let bits = ty.int_bits().filter(|&bits| bits <= 64)?;
        let fits = self.compare_floats(FloatPredicate::LESS, x, 2f64.powi(bits as i32 - 1));
        let converted = self.emit(Op::Cast(CastOp::FpToSiSat), ty, &[x]);
        let least = self.number(ty, i64::MIN >> (64 - bits));
        Some(self.select(fits, converted, least))
    }
}
