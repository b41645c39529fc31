//! Integer operations that the target lacks, in terms of simpler ones at any width and shape.

use trilane_ir::IntPredicate::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use trilane_ir::{BinaryOp, Build, Node, Op, OverflowOp, Type, UnaryOp, Value};

use super::layout::Values;
use super::state::Legalizer;
use crate::description::Head;

impl Legalizer<'_> {
    pub(super) fn expand_integer(&self, node: &Node) -> Value {
        match (&node.op, &node.args[..]) {
            (Op::Unary(op), &[value]) => self.expand_unary(*op, value),
            (Op::Binary(op), &[left, right]) => self.expand_binary(*op, left, right),
            (Op::Overflows(op), &[left, right]) => self.overflows(*op, left, right),
            (Op::FunnelLeft, &[high, low, amount]) => self.funnel(high, low, amount, true),
            (Op::FunnelRight, &[high, low, amount]) => self.funnel(high, low, amount, false),
            (Op::IntCompare(Ne), &[left, right]) => self.xor(left, right),
            (Op::IntCompare(Eq), &[left, right]) => self.not(self.xor(left, right)),
            (Op::IntCompare(predicate), &[left, right]) => {
                let [left, right] =
                    [left, right].map(|bit| self.padded(bit, predicate.is_signed()));
                self.compare(*predicate, left, right)
            }
            (op, _) => self.refuse(node.ty, &format!("{op:?} on {}", node.ty)),
        }
    }

    /// `value`, extended to a whole number of words.
    pub(super) fn padded(&self, value: Value, signed: bool) -> Value {
        let bits = self.bits(value);
        self.resize(value, Type::int(bits.next_multiple_of(self.carrier_bits(bits))), signed)
    }

    /// How many bits `value` is short of a whole number of words.
    pub(super) fn padding(&self, value: Value) -> u32 {
        let bits = self.bits(value);
        bits.next_multiple_of(self.carrier_bits(bits)) - bits
    }

    /// Does `op` on a whole number of words.
    pub(super) fn widened(&self, op: BinaryOp, left: Value, right: Value, signed: bool) -> Value {
        let wide = self.binary(op, self.padded(left, signed), self.padded(right, signed));
        self.trunc(wide, self.ty(left))
    }

    fn expand_unary(&self, op: UnaryOp, value: Value) -> Value {
        let (ty, bits, padding) = (self.ty(value), self.bits(value), self.padding(value));
        if padding > 0 {
            let wide = self.padded(value, op == UnaryOp::Abs);
            let result = match op {
                UnaryOp::Ctlz => self.sub(self.unary(op, wide), padding),
                UnaryOp::Cttz => {
                    self.unary(op, self.or(wide, self.pattern(self.ty(wide), |bit| bit == bits)))
                }
                UnaryOp::ByteSwap if bits == 16 => self.or(self.shl(wide, 8), self.lshr(wide, 8)),
                UnaryOp::ByteSwap | UnaryOp::BitReverse => self.lshr(self.unary(op, wide), padding),
                _ => self.unary(op, wide),
            };
            return self.trunc(result, ty);
        }
        match op {
            UnaryOp::Abs => self.negate_where(value, self.signs(value)),
            _ if self.part_count(ty) > 1 => self.unary_by_words(op, value),
            UnaryOp::Ctlz => {
                let steps = (0..bits.ilog2()).map(|power| 1u32 << power);
                let smeared =
                    steps.fold(value, |so_far, by| self.or(so_far, self.lshr(so_far, by)));
                self.unary(UnaryOp::Ctpop, self.not(smeared))
            }
            UnaryOp::Cttz => {
                let below = self.and(self.not(value), self.add(value, -1));
                if self.legality.has(Head::Unary(UnaryOp::Ctlz), ty) {
                    return self.sub_from(bits, self.unary(UnaryOp::Ctlz, below));
                }
                self.unary(UnaryOp::Ctpop, below)
            }
            UnaryOp::Ctpop => self.count_ones(value),
            UnaryOp::ByteSwap => {
                (3..bits.ilog2()).fold(value, |so_far, power| self.swap_groups(so_far, 1 << power))
            }
            _ => {
                let within_bytes = [1, 2, 4]
                    .into_iter()
                    .fold(value, |so_far, group| self.swap_groups(so_far, group));
                self.unary(UnaryOp::ByteSwap, within_bytes)
            }
        }
    }

    fn unary_by_words(&self, op: UnaryOp, value: Value) -> Value {
        let mut words = self.parts(value);
        if op != UnaryOp::Ctlz {
            words.reverse();
        }
        let results: Values = words.iter().map(|&word| self.unary(op, word)).collect();
        if matches!(op, UnaryOp::ByteSwap | UnaryOp::BitReverse) {
            return self.bundle(self.ty(value), &results);
        }
        let count = (1..words.len()).fold(results[0], |further, index| match op {
            UnaryOp::Ctpop => self.add(further, results[index]),
            _ => {
                let past = self.add(further, self.bits(further));
                self.select(self.compare(Eq, words[index], 0), past, results[index])
            }
        });
        self.zext(count, self.ty(value))
    }

    /// Ones in the lower group of each pair of groups of bits.
    fn lower_groups(&self, value: Value, group: u32) -> Value {
        self.pattern(self.ty(value), |bit| bit & group == 0)
    }

    fn swap_groups(&self, value: Value, group: u32) -> Value {
        if group * 2 == self.bits(value) {
            return self.or(self.shl(value, group), self.lshr(value, group));
        }
        let lower = self.lower_groups(value, group);
        self.or(self.shl(self.and(value, lower), group), self.and(self.lshr(value, group), lower))
    }

    fn count_ones(&self, value: Value) -> Value {
        let [ones, twos, fours] = [1, 2, 4].map(|group| self.lower_groups(value, group));
        let pairs = self.sub(value, self.and(self.lshr(value, 1), ones));
        let nibbles = self.add(self.and(pairs, twos), self.and(self.lshr(pairs, 2), twos));
        let bytes = self.and(self.add(nibbles, self.lshr(nibbles, 4)), fours);
        let steps = (3..self.bits(value).ilog2()).map(|power| 1u32 << power);
        self.and(steps.fold(bytes, |sum, by| self.add(sum, self.lshr(sum, by))), 127)
    }

    fn expand_binary(&self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let (ty, bits) = (self.ty(left), self.bits(left));
        let choose = |predicate| self.select(self.compare(predicate, left, right), left, right);
        match op {
            UDiv | SDiv | URem | SRem => self.lower_division(op, left, right),
            UMulHigh | SMulHigh => self.multiply_high(left, right, op == SMulHigh),
            Add | Sub if bits == 1 => self.xor(left, right),
            Mul if bits == 1 => self.and(left, right),
            Shl | LShr | AShr if bits == 1 => left,
            Mul => self.multiply_by_halves(left, right),
            UMin | UMax | SMin | SMax if bits < 32 => {
                self.widened(op, left, right, matches!(op, SMin | SMax))
            }
            UMin => choose(Ult),
            UMax => choose(Ugt),
            SMin => choose(Slt),
            SMax => choose(Sgt),
            UAddSat => self.add(self.binary(UMin, left, self.not(right)), right),
            USubSat => self.sub(self.binary(UMax, left, right), right),
            SAddSat | SSubSat if bits < 32 => {
                let plain = if op == SAddSat { Add } else { Sub };
                let exact = self.binary(plain, self.padded(left, true), self.padded(right, true));
                let limit = 1i64 << (bits - 1);
                self.trunc(self.binary(SMax, self.binary(SMin, exact, limit - 1), -limit), ty)
            }
            SAddSat | SSubSat => {
                let (plain, test) =
                    if op == SAddSat { (Add, OverflowOp::SAdd) } else { (Sub, OverflowOp::SSub) };
                let wrapped = self.binary(plain, left, right);
                let limit = self.xor(self.signs(wrapped), self.sign_bit(ty));
                self.select(
                    self.emit(Op::Overflows(test), ty.with_int(1), &[left, right]),
                    limit,
                    wrapped,
                )
            }
            _ => self.refuse(ty, &format!("{op:?} on {ty}")),
        }
    }

    /// The low and high halves of 64-bit lanes, as 32-bit lanes.
    fn halves(&self, value: Value) -> (Value, Value) {
        (self.trunc(value, Type::I32), self.trunc(self.lshr(value, 32), Type::I32))
    }

    /// Multiplies 64-bit lanes with a 32-bit multiplier.
    fn multiply_by_halves(&self, left: Value, right: Value) -> Value {
        let ((a, above_a), (b, above_b)) = (self.halves(left), self.halves(right));
        let crossed = self.add(self.mul(a, above_b), self.mul(above_a, b));
        let high = self.add(self.binary(BinaryOp::UMulHigh, a, b), crossed);
        self.or(self.shl(self.zext(high, Type::I64), 32), self.zext(self.mul(a, b), Type::I64))
    }

    fn multiply_high(&self, left: Value, right: Value, signed: bool) -> Value {
        let (ty, bits) = (self.ty(left), self.bits(left));
        if signed && bits >= 64 {
            let excess =
                self.add(self.and(self.signs(left), right), self.and(self.signs(right), left));
            return self.sub(self.binary(BinaryOp::UMulHigh, left, right), excess);
        }
        if bits != self.word_bits() {
            let [a, b] = [left, right].map(|value| self.resize(value, Type::int(2 * bits), signed));
            return self.trunc(self.lshr(self.mul(a, b), bits), ty);
        }
        let (low, high) = (|value| self.and(value, u32::MAX), |value| self.lshr(value, 32));
        let first =
            self.add(self.mul(high(left), low(right)), high(self.mul(low(left), low(right))));
        let second = self.add(self.mul(low(left), high(right)), low(first));
        self.add(self.add(self.mul(high(left), high(right)), high(first)), high(second))
    }

    fn overflows(&self, op: OverflowOp, left: Value, right: Value) -> Value {
        let both_negative = |a, b| self.compare(Slt, self.and(a, b), 0);
        match op {
            OverflowOp::UAdd => self.compare(Ult, self.add(left, right), left),
            OverflowOp::USub => self.compare(Ult, left, right),
            OverflowOp::SAdd => {
                let sum = self.add(left, right);
                both_negative(self.xor(sum, left), self.xor(sum, right))
            }
            OverflowOp::SSub => {
                both_negative(self.xor(left, right), self.xor(self.sub(left, right), left))
            }
            OverflowOp::UMul => self.compare(Ne, self.binary(BinaryOp::UMulHigh, left, right), 0),
            OverflowOp::SMul => {
                let high = self.binary(BinaryOp::SMulHigh, left, right);
                self.compare(Ne, high, self.signs(self.mul(left, right)))
            }
        }
    }

    fn funnel(&self, high: Value, low: Value, amount: Value, leftward: bool) -> Value {
        let bits = self.bits(high);
        let unshifted = if leftward { high } else { low };
        if bits == 1 {
            return unshifted;
        }
        let amount = self.binary(BinaryOp::URem, amount, bits);
        let (up, down) = match self.as_bits(amount) {
            Some(0) => return unshifted,
            Some(by) => {
                let by = if leftward { by as u32 } else { bits - by as u32 };
                (self.shl(high, by), self.lshr(low, bits - by))
            }
            // The other operand moves in two steps, so that neither is by the whole width.
            None if leftward => (
                self.shl(high, amount),
                self.lshr(self.lshr(low, 1), self.sub_from(bits - 1, amount)),
            ),
            None => (
                self.shl(self.shl(high, 1), self.sub_from(bits - 1, amount)),
                self.lshr(low, amount),
            ),
        };
        self.or(up, down)
    }
}
