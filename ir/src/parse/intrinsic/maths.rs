//! Float intrinsics that have no operation of their own: most become calls of the C library.

use std::sync::Arc;

use super::{Call, Parser};
use crate::{BinaryOp, CastOp, IntPredicate, Op, Scalar, Signature, Type, UnaryOp, Value};

/// Those whose C function has the same name.
const LIBRARY: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "ldexp",
];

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

    /// Each of the ten classes is a range of bit patterns, once NaNs have lost their sign.
    fn classify(&mut self, x: Value, classes: u64) -> Option<Value> {
        let (width, fraction) = match self.body.ty(x).lane()? {
            Scalar::Half => (16, 10),
            Scalar::Float => (32, 23),
            Scalar::Double => (64, 52),
            _ => return None,
        };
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
