//! Float intrinsics that have no operation of their own: most become calls of the C library.

use std::sync::Arc;

use super::{Call, Parser};
use crate::{
    BinaryOp, CastOp, Emit, FloatPredicate, IntPredicate, Op, Scalar, Signature, Type, UnaryOp,
    Value,
};

/// Those whose C function has the same name.
const LIBRARY: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "ldexp",
];

/// The bits of a float, and of its fraction.
fn format(ty: Type) -> Option<(u32, u32)> {
    match ty.lane()? {
        Scalar::Half => Some((16, 10)),
        Scalar::Float => Some((32, 23)),
        Scalar::Double => Some((64, 52)),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn maths(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        let body = &mut self.body;
        match (name, args) {
            ("lround" | "llround" | "lrint" | "llrint", &[x]) => {
                let op = if name.ends_with("round") { UnaryOp::Round } else { UnaryOp::RoundEven };
                let whole = body.emit(Op::Unary(op), body.ty(x), args);
                Some(body.emit(Op::Cast(CastOp::FpToSi), ty, &[whole]))
            }
            ("frexp", &[x]) => self.split_exponent(x, ty),
            ("modf", &[x]) => {
                let float = body.ty(x);
                let whole = body.emit(Op::Unary(UnaryOp::Trunc), float, args);
                // An infinity has no fraction, though its difference from itself is a NaN.
                let is_whole = body.emit(
                    Op::FloatCompare(FloatPredicate::EQUAL),
                    float.with_int(1),
                    &[x, whole],
                );
                let (zero, rest) = (body.int(float, 0), body.binary(BinaryOp::FSub, x, whole));
                let rest = body.select(is_whole, zero, rest);
                let fraction = body.binary(BinaryOp::CopySign, rest, x);
                Some(body.pair(ty, fraction, whole))
            }
            ("sincos", &[x]) => {
                let float = body.ty(x);
                let [sine, cosine] =
                    ["sin", "cos"].map(|name| self.library_call(name, float, args));
                Some(self.body.pair(ty, sine?, cosine?))
            }
            ("convert.to.fp16", &[x]) => {
                let half = body.cast(CastOp::FpTrunc, x, Type::Scalar(Scalar::Half));
                Some(body.cast(CastOp::Bitcast, half, ty))
            }
            ("convert.from.fp16", &[bits]) => {
                let half = body.cast(CastOp::Bitcast, bits, Type::Scalar(Scalar::Half));
                Some(body.cast(CastOp::FpExt, half, ty))
            }
            ("canonicalize", &[x]) => Some(x),
            ("is.fpclass", &[x, classes]) => {
                let classes = body.function.as_bits(classes)?;
                self.classify(x, classes)
            }
            ("powi", &[base, power]) => {
                let float = body.ty(power).with_lane(ty.lane()?);
                let power = body.emit(Op::Cast(CastOp::SiToFp), float, &[power]);
                self.library_call("pow", ty, &[base, power])
            }
            _ if LIBRARY.contains(&name) => self.library_call(name, ty, args),
            _ => None,
        }
    }

    /// Calls `name`, or its `float` form, for each lane. `half` is computed as `float`.
    fn library_call(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let (name, float) = match ty.lane()? {
            Scalar::Double => (name.to_owned(), Type::F64),
            Scalar::Float | Scalar::Half => (format!("{name}f"), Type::F32),
            _ => return None,
        };
        let passed = |ty: Type| if ty.is_float() { float } else { ty.element() };
        let signature = Signature::new(args.iter().map(|&arg| passed(self.body.ty(arg))), float);
        let callee = self.library_function(&name, &signature);
        let callee = self.body.function.constant(Type::PTR, callee);
        let signature = Arc::new(signature);
        Some(self.body.lanewise(ty, args, |body, lanes| {
            let mut args = vec![callee];
            args.extend(lanes.iter().map(|&x| body.cast(CastOp::FpExt, x, passed(body.ty(x)))));
            let result = body.emit(Op::Call(signature.clone()), float, &args);
            body.cast(CastOp::FpTrunc, result, ty.element())
        }))
    }

    /// `frexp`, whose result is the struct `ty`.
    fn split_exponent(&mut self, x: Value, ty: Type) -> Option<Value> {
        use BinaryOp::{And, LShr, Or, Shl, Sub, USubSat, Xor};
        let (float, (exponent_ty, _)) = (self.body.ty(x), self.member(ty, 1)?);
        let (width, fraction) = format(float)?;
        let exponent_bits = width - 1 - fraction;
        let (all_but_sign, unit) = (i64::MAX >> (64 - width), 1 << fraction);
        let exponent_of_half = (1 << (exponent_bits - 1)) - 2;
        let (body, integer) = (&mut self.body, float.with_int(width));
        let bits = body.cast(CastOp::Bitcast, x, integer);
        let magnitude = body.binary_with(And, bits, all_but_sign);
        // A subnormal moves up until it is the least kind of normal number.
        let zeros = body.emit(Op::Unary(UnaryOp::Ctlz), integer, &[magnitude]);
        let shift = body.binary_with(USubSat, zeros, exponent_bits.into());
        let normal = body.binary(Shl, magnitude, shift);
        let field = body.binary_with(LShr, normal, fraction.into());
        let biased = body.binary(Sub, field, shift);
        let exponent = body.binary_with(Sub, biased, exponent_of_half);
        let (sign, digits) =
            (body.binary(Xor, bits, magnitude), body.binary_with(And, normal, unit - 1));
        let signed = body.binary(Or, sign, digits);
        let scaled = body.binary_with(Or, signed, exponent_of_half * unit);
        // Zero wraps round to join the infinities and NaNs, which all stay as they are.
        let below = body.binary_with(Sub, magnitude, 1);
        let is_ordinary = body.compare_with(IntPredicate::Ult, below, all_but_sign - unit);
        let zero = body.int(integer, 0);
        let (scaled, exponent) =
            (body.select(is_ordinary, scaled, bits), body.select(is_ordinary, exponent, zero));
        let (scaled, exponent) = (
            body.cast(CastOp::Bitcast, scaled, float),
            body.convert(CastOp::SExt, exponent, exponent_ty),
        );
        Some(body.pair(ty, scaled, exponent))
    }

    /// Each of the ten classes is a range of bit patterns, once NaNs have lost their sign.
    fn classify(&mut self, x: Value, classes: u64) -> Option<Value> {
        let (width, fraction) = format(self.body.ty(x))?;
        let sign = 1u64 << (width - 1);
        let (normal, infinity) = (1 << fraction, sign - (1 << fraction));
        let quiet = infinity + normal / 2;
        let numbers = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let body = &mut self.body;
        let ty = body.ty(x).with_int(width);
        let bits = body.cast(CastOp::Bitcast, x, ty);
        let all_but_sign = body.int(ty, (sign - 1) as i64);
        let magnitude = body.binary(BinaryOp::And, bits, all_but_sign);
        let nans = [infinity + 1..quiet, quiet..sign].map(|range| (magnitude, range));
        let negative =
            numbers.iter().rev().map(|range| (bits, range.start + sign..range.end + sign));
        let positive = numbers.iter().map(|range| (bits, range.clone()));
        let mut result = body.int(ty.with_int(1), 0);
        for (class, (value, range)) in nans.into_iter().chain(negative).chain(positive).enumerate()
        {
            if classes >> class & 1 == 1 {
                let start = body.int(ty, range.start as i64);
                let distance = body.binary(BinaryOp::Sub, value, start);
                let length = (range.end - range.start) as i64;
                let within = body.compare_with(IntPredicate::Ult, distance, length);
                result = body.binary(BinaryOp::Or, result, within);
            }
        }
        Some(result)
    }
}
