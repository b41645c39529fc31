//! Float intrinsics that have no operation of their own: most become calls of the C library.

use super::expander::{Call, Expander};
use trilane_ir::{
    Attributes, BinaryOp, Build, CastOp, FloatPredicate, IntPredicate, Op, Scalar, Signature, Type,
    UnaryOp, Value,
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

impl Expander<'_, '_> {
    pub(super) fn maths(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        match (name, args) {
            ("lround" | "llround" | "lrint" | "llrint", &[x]) => {
                let op = if name.ends_with("round") { UnaryOp::Round } else { UnaryOp::RoundEven };
                let whole = self.emit(Op::Unary(op), self.ty(x), args);
                Some(self.emit(Op::Cast(CastOp::FpToSi), ty, &[whole]))
            }
            ("frexp", &[x]) if self.ty(x).lane() == Some(Scalar::Extended) => {
                let (float, slot) = (self.ty(x), self.builder.alloca(4, 4));
                let fraction = self.call_library(
                    "frexpl",
                    Signature::new([float, Type::PTR], float),
                    &[x, slot],
                );
                let exponent = self.load(Type::I32, slot, self.access(slot, 4));
                Some(self.pair(ty, fraction, exponent))
            }
            ("frexp", &[x]) => self.split_exponent(x, ty),
            ("modf", &[x]) => {
                let float = self.ty(x);
                let whole = self.emit(Op::Unary(UnaryOp::Trunc), float, args);
                // An infinity has no fraction, though its difference from itself is a NaN.
                let is_whole = self.emit(
                    Op::FloatCompare(FloatPredicate::EQUAL),
                    float.with_int(1),
                    &[x, whole],
                );
                let (zero, rest) = (self.number(float, 0), self.fsub(x, whole));
                let rest = self.select(is_whole, zero, rest);
                let fraction = self.binary(BinaryOp::CopySign, rest, x);
                Some(self.pair(ty, fraction, whole))
            }
            ("sincos", &[x]) => {
                let float = self.ty(x);
                let [sine, cosine] =
                    ["sin", "cos"].map(|name| self.library_call(name, float, args));
                Some(self.pair(ty, sine?, cosine?))
            }
            ("convert.to.fp16", &[x]) => {
                let half = self.cast(CastOp::FpTrunc, x, Type::Scalar(Scalar::Half));
                Some(self.bitcast(half, ty))
            }
            ("convert.from.fp16", &[bits]) => {
                let half = self.bitcast(bits, Type::Scalar(Scalar::Half));
                Some(self.cast(CastOp::FpExt, half, ty))
            }
            ("canonicalize", &[x]) => Some(x),
            ("is.fpclass", &[x, classes]) => {
                let classes = self.as_bits(classes)?;
                let x = if self.ty(x).lane() == Some(Scalar::Extended) {
                    self.of_same_class(x)
                } else {
                    x
                };
                self.classify(x, classes)
            }
            ("powi", &[base, power]) => {
                let float = self.ty(power).with_lane(ty.lane()?);
                let power = self.emit(Op::Cast(CastOp::SiToFp), float, &[power]);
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
            Scalar::Extended => (format!("{name}l"), ty),
            Scalar::Float | Scalar::Half => (format!("{name}f"), Type::F32),
            _ => return None,
        };
        let passed = |ty: Type| if ty.is_float() { float } else { ty.element() };
        let mut signature = Signature::new(args.iter().map(|&arg| passed(self.ty(arg))), float);
        // The intrinsic promises that nobody reads `errno`.
        signature.attributes = Attributes::pure();
        let mut whole = self.undef(ty);
        for lane in 0..ty.lanes() {
            let argument = |&arg: &Value| {
                let own = self.builder.element(arg, lane);
                self.cast(CastOp::FpExt, own, passed(self.ty(own)))
            };
            let args: Vec<_> = args.iter().map(argument).collect();
            let result = self.call_library(&name, signature.clone(), &args);
            let result = self.cast(CastOp::FpTrunc, result, ty.element());
            whole = if ty.is_vector() { self.with_lane(whole, result, lane) } else { result };
        }
        Some(whole)
    }

    /// `frexp`, whose result is the struct `ty`.
    fn split_exponent(&mut self, x: Value, ty: Type) -> Option<Value> {
        use BinaryOp::USubSat;
        let Type::Aggregate(pair) = ty else { return None };
        let (float, (exponent_ty, _)) =
            (self.ty(x), self.builder.module.aggregates[pair].member(1)?);
        let (width, fraction) = format(float)?;
        let exponent_bits = width - 1 - fraction;
        let (all_but_sign, unit) = (i64::MAX >> (64 - width), 1i64 << fraction);
        let exponent_of_half = (1i64 << (exponent_bits - 1)) - 2;
        let integer = float.with_int(width);
        let bits = self.bitcast(x, integer);
        let magnitude = self.and(bits, all_but_sign);
        // A subnormal moves up until it is the least kind of normal number.
        let zeros = self.unary(UnaryOp::Ctlz, magnitude);
        let shift = self.binary(USubSat, zeros, exponent_bits);
        let normal = self.shl(magnitude, shift);
        let field = self.lshr(normal, fraction);
        let biased = self.sub(field, shift);
        let exponent = self.sub(biased, exponent_of_half);
        let (sign, digits) = (self.xor(bits, magnitude), self.and(normal, unit - 1));
        let signed = self.or(sign, digits);
        let scaled = self.or(signed, exponent_of_half * unit);
        // Zero wraps round to join the infinities and NaNs, which all stay as they are.
        let below = self.sub(magnitude, 1);
        let is_ordinary = self.compare(IntPredicate::Ult, below, all_but_sign - unit);
        let zero = self.number(integer, 0);
        let (scaled, exponent) =
            (self.select(is_ordinary, scaled, bits), self.select(is_ordinary, exponent, zero));
        let (scaled, exponent) = (self.bitcast(scaled, float), self.sext(exponent, exponent_ty));
        Some(self.pair(ty, scaled, exponent))
    }

    /// A `double` in the same class as an `x86_fp80`.
    fn of_same_class(&mut self, x: Value) -> Value {
        let bits = self.to_bits(x);
        let top = self.lshr(bits, 64);
        let (top, digits) = (self.trunc(top, Type::I64), self.trunc(bits, Type::I64));
        let (sign, exponent) = (self.lshr(top, 15), self.and(top, 0x7fff));
        let is_special = self.compare(IntPredicate::Eq, exponent, 0x7fff);
        let ordinary = self.binary(BinaryOp::UMin, exponent, 1);
        let exponent = self.select(is_special, 0x7ff, ordinary);
        // Below the whole part's bit is the one that makes a NaN quiet.
        let (quiet, rest) = (self.lshr(digits, 62), self.shl(digits, 2));
        let (quiet, rest) = (self.and(quiet, 1), self.binary(BinaryOp::UMin, rest, 1));
        let all = [(sign, 63), (exponent, 52), (quiet, 51)].into_iter().fold(
            rest,
            |all, (field, place)| {
                let placed = self.shl(field, place);
                self.or(all, placed)
            },
        );
        self.bitcast(all, Type::F64)
    }

    /// Each of the ten classes is a range of bit patterns, once NaNs have lost their sign.
    fn classify(&mut self, x: Value, classes: u64) -> Option<Value> {
        let (width, fraction) = format(self.ty(x))?;
        let sign = 1u64 << (width - 1);
        let (normal, infinity) = (1 << fraction, sign - (1 << fraction));
        let quiet = infinity + normal / 2;
        let numbers = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let ty = self.ty(x).with_int(width);
        let bits = self.bitcast(x, ty);
        let magnitude = self.and(bits, sign - 1);
        let nans = [infinity + 1..quiet, quiet..sign].map(|range| (magnitude, range));
        let negative =
            numbers.iter().rev().map(|range| (bits, range.start + sign..range.end + sign));
        let positive = numbers.iter().map(|range| (bits, range.clone()));
        let mut result = self.number(ty.with_int(1), 0);
        for (class, (value, range)) in nans.into_iter().chain(negative).chain(positive).enumerate()
        {
            if classes >> class & 1 == 1 {
                let distance = self.sub(value, range.start);
                let within = self.compare(IntPredicate::Ult, distance, range.end - range.start);
                result = self.or(result, within);
            }
        }
        Some(result)
    }
}
