//! Float operations that the target lacks. Each gives the IEEE result.

use trilane_ir::IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ult};
use trilane_ir::{
    BinaryOp, Build, CastOp, Flags, FloatPredicate, Node, Op, Scalar, Type, UnaryOp, Value,
};

use super::layout::{Layout, Values};
use super::state::Legalizer;
use super::types::lane_bits;

/// The fields of an IEEE type.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub fraction: u32,
    pub bias: u64,
    pub sign: u64,
}

impl Format {
    pub(super) fn of(ty: Type) -> Format {
        let (fraction, bias) = match ty.lane() {
            Some(Scalar::Half) => (10, 15),
            Some(Scalar::Float) => (23, 127),
            _ => (52, 1023),
        };
        Format { fraction, bias, sign: 1 << (lane_bits(ty) - 1) }
    }

    /// The bit that a normal number leaves out.
    pub(super) fn leading_one(self) -> u64 {
        1 << self.fraction
    }

    pub(super) fn infinity(self) -> u64 {
        self.sign - self.leading_one()
    }
}

impl Legalizer<'_> {
    /// The bits of a float, without its sign.
    pub(super) fn magnitude(&self, value: Value) -> Value {
        self.and(self.to_bits(value), Format::of(self.ty(value)).sign - 1)
    }

    /// The sign bit of a float, in its place.
    pub(super) fn sign_of(&self, value: Value) -> Value {
        self.and(self.to_bits(value), Format::of(self.ty(value)).sign)
    }

    pub(super) fn lower_float(&self, node: &Node) -> Value {
        use BinaryOp::*;
        let (first, last) = (node.args[0], node.args[node.args.len() - 1]);
        let ty = self.ty(first);
        let is_soft = self.layout(ty) == Layout::Soft;
        match node.op {
            Op::FloatCompare(holds) if holds.is_empty() || holds.is_all() => {
                self.number(node.ty, u32::from(holds.is_all()))
            }
            Op::Unary(UnaryOp::FNeg) => {
                self.bitcast(self.xor(self.to_bits(first), Format::of(ty).sign), ty)
            }
            Op::Unary(UnaryOp::FAbs) => self.bitcast(self.magnitude(first), ty),
            Op::Binary(CopySign) => {
                self.bitcast(self.or(self.magnitude(first), self.sign_of(last)), ty)
            }
            _ if ty.lane() == Some(Scalar::Half) => self.promote_half(node),
            Op::FloatCompare(holds) => self.compare_doubles(holds, first, last),
            Op::Binary(op @ (MinNum | MaxNum | Minimum | Maximum)) => {
                self.extreme(op, first, last, node.flags)
            }
            Op::Unary(op) if op != UnaryOp::Sqrt && !is_soft => self.round(op, first),
            Op::Binary(FDiv) if let Some(inverse) = self.exact_inverse(last) => {
                self.fmul(first, inverse)
            }
            Op::Binary(FDiv) if self.vectorises(ty) => self.divide_floats(first, last),
            Op::Unary(UnaryOp::Sqrt) if self.vectorises(ty) => self.square_roots(first),
            _ if ty.is_vector() => self.by_lanes(node),
            Op::Binary(FRem) if !self.legality.has_library => self.remainder(first, last),
            _ => library_name(&node.op, ty, is_soft)
                .and_then(|name| self.call_builtin(&name, ty, &node.args))
                .unwrap_or_else(|| self.refuse(ty, &format!("{:?} on {ty}", node.op))),
        }
    }

    /// A type with over twice the precision rounds to the same `half` as the exact result does.
    fn promote_half(&self, node: &Node) -> Value {
        let is_fused = node.op == Op::FusedMultiplyAdd;
        let wide = node.ty.with_lane(if is_fused { Scalar::Double } else { Scalar::Float });
        let args: Values =
            node.args.iter().map(|&arg| self.cast(CastOp::FpExt, arg, wide)).collect();
        let result = match node.op {
            Op::FloatCompare(_) => return self.emit_like(node, node.ty, &args),
            _ if is_fused => self.fadd(self.fmul(args[0], args[1]), args[2]),
            _ => self.emit_like(node, wide, &args),
        };
        self.cast(CastOp::FpTrunc, result, node.ty)
    }

    /// The reciprocal of a constant power of two, if both are normal.
    fn exact_inverse(&self, divisor: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(divisor), self.as_bits(divisor)?);
        let format = Format::of(ty);
        let exponent = (bits & !format.sign) >> format.fraction;
        let inverse =
            (2 * format.bias).wrapping_sub(exponent) << format.fraction | bits & format.sign;
        let is_exact =
            bits.is_multiple_of(format.leading_one()) && (1..2 * format.bias).contains(&exponent);
        is_exact.then(|| self.constant(ty, trilane_ir::Constant::Bits(inverse)))
    }

    fn compare_doubles(&self, holds: FloatPredicate, left: Value, right: Value) -> Value {
        if holds.contains(FloatPredicate::UNORDERED) {
            return self.not(self.compare_doubles(!holds, left, right));
        }
        // One instruction does every test but for order, if `>` has its operands swapped.
        let is_greater =
            holds.contains(FloatPredicate::GREATER) && !holds.contains(FloatPredicate::LESS);
        if is_greater && self.legality.extras.routine("__ltdf2").is_some() {
            return self.compare_doubles(holds.swapped(), right, left);
        }
        let test = |name, predicate| match self.call_builtin(name, Type::I32, &[left, right]) {
            Some(order) => self.compare(predicate, order, 0),
            None => self.refuse(Type::I1, "a comparison of doubles"),
        };
        let outcomes = [FloatPredicate::LESS, FloatPredicate::EQUAL, FloatPredicate::GREATER];
        match outcomes.map(|outcome| holds.contains(outcome)) {
            [true, false, false] => test("__ltdf2", Slt),
            [true, true, false] => test("__ledf2", Sle),
            [false, false, true] => test("__gtdf2", Sgt),
            [false, true, true] => test("__gedf2", Sge),
            [false, _, false] => test("__eqdf2", Eq),
            [true, true, true] => test("__unorddf2", Eq),
            [true, false, true] => self.or(test("__ltdf2", Slt), test("__gtdf2", Sgt)),
        }
    }

    fn extreme(&self, op: BinaryOp, left: Value, right: Value, flags: Flags) -> Value {
        let (wins, merge) = match op {
            BinaryOp::MinNum | BinaryOp::Minimum => (FloatPredicate::LESS, BinaryOp::Or),
            _ => (FloatPredicate::GREATER, BinaryOp::And),
        };
        let mut result = self.select(self.compare_floats(wins, left, right), left, right);
        let may_be_zero = |value| {
            self.as_bits(value).is_none_or(|bits| bits & !Format::of(self.ty(left)).sign == 0)
        };
        if !flags.contains(Flags::NSZ) && may_be_zero(left) && may_be_zero(right) {
            let merged = self.bitcast(
                self.binary(merge, self.to_bits(left), self.to_bits(right)),
                self.ty(left),
            );
            result = self.select(
                self.compare_floats(FloatPredicate::EQUAL, left, right),
                merged,
                result,
            );
        }
        if flags.contains(Flags::NNAN) {
            return result;
        }
        // So far a NaN on either side has chosen the right one.
        let tested = if matches!(op, BinaryOp::MinNum | BinaryOp::MaxNum) { right } else { left };
        self.select(
            self.compare(Ugt, self.magnitude(tested), Format::of(self.ty(left)).infinity()),
            left,
            result,
        )
    }

    /// Rounds to a whole number by adding to the bits and clearing those below the point.
    fn round(&self, op: UnaryOp, value: Value) -> Value {
        let (format, bits, magnitude) =
            (Format::of(self.ty(value)), self.to_bits(value), self.magnitude(value));
        let (zero, one) = (self.number(self.ty(bits), 0), format.bias << format.fraction);
        let exponent = self.sub(self.lshr(magnitude, format.fraction), format.bias);
        let all = self.number(self.ty(bits), format.leading_one() - 1);
        let below = self.lshr(all, self.binary(BinaryOp::UMin, exponent, format.fraction));
        let half = one - format.leading_one();
        let (increment, reaches_one) = match op {
            UnaryOp::Floor => {
                (self.and(below, self.signs(bits)), self.compare(Ugt, bits, format.sign))
            }
            UnaryOp::Ceil => {
                (self.and(below, self.not(self.signs(bits))), self.compare(Sgt, bits, 0))
            }
            UnaryOp::Round => {
                (self.lshr(self.add(below, 1), 1), self.compare(Uge, magnitude, half))
            }
            UnaryOp::RoundEven => {
                let odd = self
                    .zext(self.compare(Ne, self.and(bits, self.add(below, 1)), 0), self.ty(bits));
                (
                    self.and(self.add(self.lshr(below, 1), odd), below),
                    self.compare(Ugt, magnitude, half),
                )
            }
            _ => (zero, self.number(self.ty(bits).with_int(1), 0)),
        };
        let large = self.and(self.add(bits, increment), self.not(below));
        let sign = self.sign_of(value);
        let small = self.select(reaches_one, self.or(sign, one), sign);
        self.bitcast(self.select(self.compare(Slt, exponent, 0), small, large), self.ty(value))
    }

    /// `fmod` of scalars, by long division of the significands.
    fn remainder(&self, dividend: Value, divisor: Value) -> Value {
        let (ty, format) = (self.ty(dividend), Format::of(self.ty(dividend)));
        let (above, below) = (self.magnitude(dividend), self.magnitude(divisor));
        let unpack = |magnitude| {
            let exponent = self.binary(BinaryOp::UMax, self.lshr(magnitude, format.fraction), 1);
            (exponent, self.sub(magnitude, self.shl(self.sub(exponent, 1), format.fraction)))
        };
        let bad_divisor = self.compare(Uge, self.sub(below, 1), format.infinity());
        let invalid = self.or(bad_divisor, self.compare(Uge, above, format.infinity()));
        let divides = self.not(self.or(invalid, self.compare(Ult, above, below)));
        self.when(divides, self.select(invalid, f64::NAN, dividend), || {
            let ((high, rest), (low, modulus)) = (unpack(above), unpack(below));
            let [rest, _] = self.repeat([rest, self.sub(high, low)], |[rest, distance]| {
                let step =
                    self.binary(BinaryOp::UMin, distance, lane_bits(ty) - format.fraction - 1);
                let next = [
                    self.binary(BinaryOp::URem, self.shl(rest, step), modulus),
                    self.sub(distance, step),
                ];
                (next, self.compare(Ne, next[1], 0))
            });
            let fraction =
                self.fmul(self.cast(CastOp::SiToFp, rest, ty), 1.0 / format.leading_one() as f64);
            let scale = self.or(self.shl(low, format.fraction), self.sign_of(dividend));
            self.fmul(fraction, self.bitcast(scale, ty))
        })
    }
}

fn library_name(op: &Op, ty: Type, is_soft: bool) -> Option<String> {
    let mode = if ty == Type::F32 { "sf" } else { "df" };
    let function = match op {
        Op::Binary(BinaryOp::FAdd) => return Some(format!("__add{mode}3")),
        Op::Binary(BinaryOp::FSub) => return Some(format!("__sub{mode}3")),
        Op::Binary(BinaryOp::FMul) => return Some(format!("__mul{mode}3")),
        Op::Binary(BinaryOp::FDiv) => return Some(format!("__div{mode}3")),
        Op::Binary(BinaryOp::FRem) => "fmod",
        Op::FusedMultiplyAdd => "fma",
        Op::Unary(UnaryOp::Sqrt) => "sqrt",
        Op::Unary(UnaryOp::Floor) => "floor",
        Op::Unary(UnaryOp::Ceil) => "ceil",
        Op::Unary(UnaryOp::Trunc) => "trunc",
        Op::Unary(UnaryOp::Round) => "round",
        Op::Unary(UnaryOp::RoundEven) => "rint",
        _ => return None,
    };
    Some(match ty {
        // Under upstream's ABI, C's `sqrt` and the like take a 32-bit `double`.
        _ if is_soft => format!("__trilane_{function}_f64"),
        Type::F32 => format!("{function}f"),
        _ => function.to_owned(),
    })
}
