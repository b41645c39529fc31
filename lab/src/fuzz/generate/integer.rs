//! Integer arithmetic, with operands that keep it defined.

use rand::Rng;
use trilane_ir::BinaryOp::*;
use trilane_ir::UnaryOp::*;
use trilane_ir::{Build, IntPredicate, Op, OverflowOp, Type, Value};

use super::types::lane_bits;
use super::writer::Writer;

impl Writer {
    pub(super) fn integer_arithmetic(&mut self, ty: Type) -> Value {
        let (left, right) = (self.value(ty), self.value(ty));
        let (op, right) = match self.random.random_range(0..20) {
            0..3 => (self.pick(&[Shl, LShr, AShr]), self.shift_amount(right)),
            3..5 if lane_bits(ty) > 1 => {
                (self.pick(&[UDiv, SDiv, URem, SRem]), self.divisor(right))
            }
            5..7 => {
                (self.pick(&[SMin, SMax, UMin, UMax, SAddSat, UAddSat, SSubSat, USubSat]), right)
            }
            7 | 8 => {
                let choices = [ByteSwap, Abs, Ctlz, Cttz, Ctpop, BitReverse];
                let op = self.pick(&choices[usize::from(!lane_bits(ty).is_multiple_of(16))..]);
                return self.unary(op, left);
            }
            9 => {
                let op = if self.random.random() { Op::FunnelLeft } else { Op::FunnelRight };
                let (low, amount) = (self.pick(&[left, right]), self.value(ty));
                return self.emit(op, ty, &[left, low, amount]);
            }
            10 => return self.with_overflow(left, right),
            11 => return self.emit(Op::Freeze, ty, &[left]),
            _ => (self.pick(&[Add, Add, Sub, Sub, Mul, And, Or, Xor, Xor]), right),
        };
        self.binary(op, left, right)
    }

    fn shift_amount(&mut self, any: Value) -> Value {
        let (ty, bits) = (self.ty(any), lane_bits(self.ty(any)));
        let amounts = Vec::from_iter((0..ty.lanes()).map(|_| self.random.random_range(0..bits)));
        match self.random.random_range(0..3) {
            0 if ty.is_vector() => self.series(ty, |lane| amounts[lane as usize].into()),
            0 | 1 => self.number(ty, amounts[0]),
            _ => self.and(any, (1 << bits.ilog2()) - 1),
        }
    }

    /// Neither 0 nor -1, which could overflow.
    fn divisor(&mut self, any: Value) -> Value {
        if lane_bits(self.ty(any)) >= 8 && self.random.random() {
            let divisor = self.pick(&[1, 2, 3, 5, 7, 8, 10, 25, 64, 100, 127, -2, -3, -16, -128]);
            return self.number(self.ty(any), divisor);
        }
        let next = self.add(any, 1);
        let is_unsafe = self.compare(IntPredicate::Ule, next, 1);
        self.select(is_unsafe, 1, any)
    }

    fn with_overflow(&mut self, left: Value, right: Value) -> Value {
        use OverflowOp::*;
        let (test, op) = self.pick(&[
            (SAdd, Add),
            (UAdd, Add),
            (SSub, Sub),
            (USub, Sub),
            (SMul, Mul),
            (UMul, Mul),
        ]);
        let overflowed = self.emit(Op::Overflows(test), self.ty(left).with_int(1), &[left, right]);
        let (wrapped, marker) =
            (self.binary(op, left, right), self.zext(overflowed, self.ty(left)));
        self.xor(wrapped, marker)
    }
}
