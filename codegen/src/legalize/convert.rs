//! Conversions between floats, and between floats and integers of any width.

use trilane_ir::IntPredicate::{Ne, Sge, Slt};
use trilane_ir::{BinaryOp, Build, CastOp, FloatPredicate, Node, Scalar, Type, UnaryOp, Value};

use super::float::Format;
use super::layout::Layout;
use super::state::Legalizer;
use super::types::lane_bits;

const AT_LEAST: FloatPredicate = FloatPredicate::GREATER.union(FloatPredicate::EQUAL);

/// What compiler-rt calls a scalar type in the names of its functions.
fn mode(ty: Type) -> Option<&'static str> {
    let modes = [(Type::I32, "si"), (Type::I64, "di"), (Type::F32, "sf"), (Type::F64, "df")];
    modes.into_iter().find(|mode| mode.0 == ty).map(|mode| mode.1)
}

impl Legalizer<'_> {
    pub(super) fn lower_conversion(&self, node: &Node, op: CastOp) -> Value {
        let (value, to) = (node.args[0], node.ty);
        let from = self.ty(value);
        match op {
            CastOp::FpTrunc if to.lane() == Some(Scalar::Half) => self.to_half(value, to),
            _ if from.lane() == Some(Scalar::Half) => self.cast(op, self.half_to_float(value), to),
            // Whatever a `float` has to round is too large for a `half`.
            _ if to.lane() == Some(Scalar::Half) => {
                self.to_half(self.cast(op, value, to.with_lane(Scalar::Float)), to)
            }
            CastOp::FpToSiSat | CastOp::FpToUiSat => {
                self.saturate(value, to, op == CastOp::FpToSiSat)
            }
            _ if let Some(result) = self.convert_by_call(op, value, to) => result,
            CastOp::SiToFp | CastOp::UiToFp => self.integer_to_float(node, op == CastOp::SiToFp),
            CastOp::FpToSi | CastOp::FpToUi => self.float_to_integer(node, op == CastOp::FpToSi),
            _ => self.refuse(to, &format!("a conversion from {from} to {to}")),
        }
    }

    fn convert_by_call(&self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let (prefix, suffix) = match op {
            CastOp::FpExt => ("extend", "2"),
            CastOp::FpTrunc => ("trunc", "2"),
            CastOp::SiToFp => ("float", ""),
            CastOp::UiToFp => ("floatun", ""),
            CastOp::FpToSi => ("fix", ""),
            _ => ("fixuns", ""),
        };
        self.call_builtin(
            &format!("__{prefix}{}{}{suffix}", mode(self.ty(value))?, mode(to)?),
            to,
            &[value],
        )
    }

    fn integer_to_float(&self, node: &Node, signed: bool) -> Value {
        let (value, to) = (node.args[0], node.ty);
        let (from, convert) = (self.ty(value), |integer| self.cast(CastOp::SiToFp, integer, to));
        if self.padding(value) > 0 {
            convert(self.padded(value, signed))
        } else if self.layout(from) != Layout::Legal {
            self.wide_to_float(value, to, signed)
        } else if from == Type::I32 && self.word_bits() == 64 {
            convert(self.zext(value, Type::I64))
        } else if lane_bits(from) == 32 {
            // Both terms are exact, so only the sum rounds.
            self.fadd(
                self.fmul(convert(self.lshr(value, 16)), 65536.0),
                convert(self.and(value, 0xffff)),
            )
        } else if from.is_vector() {
            self.by_lanes(node)
        } else {
            // Halving keeps the lowest bit, which may break a tie.
            let is_large = self.compare(Slt, value, 0);
            let converted = convert(self.select(
                is_large,
                self.or(self.lshr(value, 1), self.and(value, 1)),
                value,
            ));
            self.select(is_large, self.fadd(converted, converted), converted)
        }
    }

    /// Converts the leading bits, with one more for whether any other is set, and scales them.
    fn wide_to_float(&self, value: Value, to: Type, signed: bool) -> Value {
        let (bits, kept, format) = (self.bits(value), lane_bits(to) - 1, Format::of(to));
        let integer = to.with_int(lane_bits(to));
        let magnitude = if signed { self.unary(UnaryOp::Abs, value) } else { value };
        let zeros = self.unary(UnaryOp::Ctlz, magnitude);
        let normal = self.shl(magnitude, zeros);
        let inexact = self.zext(self.compare(Ne, self.shl(normal, kept), 0), integer);
        let leading = self.or(self.trunc(self.lshr(normal, bits - kept), integer), inexact);
        let exponent =
            self.sub_from(format.bias + u64::from(bits - kept), self.trunc(zeros, Type::I32));
        let exponent = self.binary(BinaryOp::UMin, exponent, 2 * format.bias + 1);
        let mut scale = self.shl(self.zext(exponent, integer), format.fraction);
        if signed {
            scale = self.or(scale, self.and(self.trunc(self.signs(value), integer), format.sign));
        }
        self.fmul(self.cast(CastOp::SiToFp, leading, to), self.bitcast(scale, to))
    }

    fn float_to_integer(&self, node: &Node, signed: bool) -> Value {
        let (value, to) = (node.args[0], node.ty);
        let (bits, format) = (lane_bits(to), Format::of(self.ty(value)));
        let padded = bits.next_multiple_of(self.carrier_bits(bits));
        let convert = |float, bits| self.cast(CastOp::FpToSi, float, to.with_int(bits));
        let limit = 2f64.powi(bits as i32 - 1);
        if padded > bits {
            self.trunc(convert(value, padded), to)
        } else if self.layout(to) != Layout::Legal {
            self.float_to_wide(value, to, signed)
        } else if to == Type::I32 && self.word_bits() == 64 {
            self.trunc(convert(value, 64), to)
        } else if to.is_vector() && bits == 64 {
            self.by_lanes(node)
        } else if bits == self.bits(value) {
            // In the top half of the range, the result is the significand moved to the top.
            let float = self.to_bits(value);
            let large = self.or(self.shl(float, bits - 1 - format.fraction), format.sign);
            let least_large = (format.bias + u64::from(bits) - 1) << format.fraction;
            self.select(self.compare(Sge, float, least_large), large, convert(value, bits))
        } else {
            let large = self.xor(convert(self.fsub(value, limit), bits), self.sign_bit(to));
            self.select(self.compare_floats(AT_LEAST, value, limit), large, convert(value, bits))
        }
    }

    fn float_to_wide(&self, value: Value, to: Type, signed: bool) -> Value {
        let (format, magnitude) = (Format::of(self.ty(value)), self.magnitude(value));
        let significand =
            self.or(self.and(magnitude, format.leading_one() - 1), format.leading_one());
        let exponent = self.trunc(self.lshr(magnitude, format.fraction), Type::I32);
        let up = self.sub(exponent, format.bias + u64::from(format.fraction));
        let down = self.binary(BinaryOp::SMin, self.sub_from(0, up), format.fraction + 1);
        let [up, down] = [up, down].map(|amount| self.binary(BinaryOp::SMax, amount, 0));
        let whole = self.lshr(significand, self.zext(down, self.ty(significand)));
        let result = self.shl(self.zext(whole, to), self.zext(up, to));
        if signed {
            self.negate_where(result, self.sext(self.signs(self.to_bits(value)), to))
        } else {
            result
        }
    }

    fn saturate(&self, value: Value, to: Type, signed: bool) -> Value {
        let value_bits = lane_bits(to) - u32::from(signed);
        let limit = 2f64.powi(value_bits as i32);
        let plain = self.cast(if signed { CastOp::FpToSi } else { CastOp::FpToUi }, value, to);
        let largest = self.pattern(to, |bit| bit < value_bits);
        let capped = self.select(self.compare_floats(AT_LEAST, value, limit), largest, plain);
        if !signed {
            return self.select(
                self.compare_floats(!FloatPredicate::GREATER, value, 0.0),
                0,
                capped,
            );
        }
        let bounded = self.select(
            self.compare_floats(AT_LEAST.swapped(), value, -limit),
            self.sign_bit(to),
            capped,
        );
        self.select(self.compare_floats(FloatPredicate::UNORDERED, value, value), 0, bounded)
    }
}
