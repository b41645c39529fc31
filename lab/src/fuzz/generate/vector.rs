//! Operations across lanes.

use rand::Rng;
use trilane_ir::BinaryOp::*;
use trilane_ir::{Build, Op, Type, Value};

use super::types::lane_bits;
use super::writer::Writer;

impl Writer {
    pub(super) fn move_lanes(&mut self, ty: Type) -> Value {
        let vector = self.value(ty);
        match self.random.random_range(0..6) {
            0 => self.extract(vector),
            1 => {
                let (element, index) = (self.value(ty.element()), self.lane_index(ty));
                self.with_lane(vector, element, index)
            }
            2 if ty.is_float() => {
                let (op, start) = (self.pick(&[FAdd, FMul]), self.value(ty.element()));
                self.emit(Op::Reduce(op), ty.element(), &[start, vector])
            }
            2 => {
                let op = self.pick(&[Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]);
                self.emit(Op::Reduce(op), ty.element(), &[vector])
            }
            3 => self.regroup(vector),
            _ => self.any_shuffle(vector, ty.lanes()),
        }
    }

    /// `value` with the length of `shape`, and its own lane type.
    pub(super) fn reshape(&mut self, mut value: Value, shape: Type) -> Value {
        let ty = self.ty(value);
        if lane_bits(ty) > 64 && ty.lanes() < shape.lanes() {
            value = self.trunc(value, Type::I64);
        }
        match (ty.is_vector(), shape.is_vector()) {
            (true, false) => self.extract(value),
            (true, true) if ty.lanes() != shape.lanes() => self.any_shuffle(value, shape.lanes()),
            (false, true) => self.splat(value, shape.lanes()),
            _ => value,
        }
    }

    fn extract(&mut self, vector: Value) -> Value {
        let index = self.lane_index(self.ty(vector));
        self.lane(vector, index)
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        let fixed = self.random.random_range(..ty.lanes());
        match self.available.iter().copied().rfind(|&it| self.ty(it) == Type::I32) {
            Some(any) if self.random.random_bool(0.3) => self.binary(URem, any, ty.lanes()),
            _ => self.number(Type::I32, fixed),
        }
    }

    fn any_shuffle(&mut self, first: Value, lanes: u32) -> Value {
        let (ty, length) = (self.ty(first), self.ty(first).lanes());
        let partner = self.available.iter().copied().find(|&it| self.ty(it) == ty);
        let second = partner.unwrap_or_else(|| self.any_constant(ty));
        let (style, start) = (self.random.random_range(0..6), self.random.random_range(..length));
        let index = |lane: u32| match style {
            0 => lane + length * self.random.random_range(0..2),
            1 => start + lane,
            2 => lane / 2 + lane % 2 * length,
            3 => start,
            4 => self.random.random_range(..length),
            _ => self.random.random_range(..2 * length),
        };
        let picks = Vec::from_iter((0..lanes).map(index));
        self.shuffle(first, second, picks.into_iter().map(|index| index % (2 * length)))
    }

    /// The same bits in lanes of another width, or in one integer, changed a little and put back.
    fn regroup(&mut self, vector: Value) -> Value {
        let (ty, width) = (self.ty(vector), self.pick(&[1, 8, 16, 32, 64]));
        let total = lane_bits(ty) * ty.lanes();
        let other = match total / width {
            lanes @ 1..=64 if total.is_multiple_of(width) => Type::int(width).with_lanes(lanes),
            _ if total <= 256 => Type::int(total),
            _ => return vector,
        };
        let vector = self.without_nan(vector);
        let (bits, change) = (self.bitcast(vector, other), self.any_constant(other));
        let changed = self.add(bits, change);
        self.bitcast(changed, ty)
    }
}
