//! Correctly rounded division and square root of float vectors, where the target has only estimates.
//!
//! Float arithmetic gives an estimate, and integer arithmetic on the exact remainder settles the
//! last bit, so a float unit that is a few units out changes nothing. The rare lanes whose
//! operands or results are not normal are then done again as scalars.

use trilane_ir::IntPredicate::{Eq, Ne, Sgt, Ugt, Ult};
use trilane_ir::{BinaryOp, Build, CastOp, Flags, Node, Op, Scalar, Type, UnaryOp, Value};

use super::layout::Values;
use super::state::Legalizer;
use crate::description::Head;

const FRACTION: u32 = 23;
const LEADING_ONE: u32 = 1 << FRACTION;
const ONE: u32 = 127 << FRACTION;
/// The largest exponent field of a finite number.
const LARGEST: u32 = 254;

impl Legalizer<'_> {
    /// Whether these sequences beat a call for each lane.
    pub(super) fn vectorises(&self, ty: Type) -> bool {
        ty.lanes() > 1 && self.legality.has(Head::QuickDivide, ty)
    }

    pub(super) fn divide_floats(&self, dividend: Value, divisor: Value) -> Value {
        let ty = self.ty(dividend);
        let [top, bottom] = [dividend, divisor].map(|value| self.magnitude(value));
        let [above, below] =
            [top, bottom].map(|bits| self.or(self.and(bits, LEADING_ONE - 1), LEADING_ONE));
        let doubled = self.compare(Ult, above, below);
        let above = self.select(doubled, self.shl(above, 1), above);

        // About 2^53 / below.
        let args = [self.number(ty, 2f64.powi(30)), self.bitcast(self.or(below, ONE), ty)];
        let quick = Node {
            flags: Flags::ARCP | Flags::NINF,
            ..self.node(Op::Binary(BinaryOp::FDiv), ty, &args)
        };
        let inverse = self.cast(CastOp::FpToSi, self.emit_node(quick), self.ty(top));
        // The quotient in halves of its last place: within 64, then within 1.
        let rest = |halves| self.sub(self.shl(above, 24), self.mul(halves, below));
        let rough = self.lshr(self.binary(BinaryOp::UMulHigh, self.shl(above, 7), inverse), 4);
        let close =
            self.add(rough, self.ashr(self.binary(BinaryOp::SMulHigh, rest(rough), inverse), 21));
        let rounded = self.round_halves(close, rest);

        let [high, low] = [top, bottom].map(|bits| self.lshr(bits, FRACTION));
        let field = self.add(self.sub(high, low), 126);
        let field = self.select(doubled, self.sub(field, 1), field);
        let is_zero = self.compare(Eq, top, 0);
        let bits = self.select(is_zero, top, self.add(rounded, self.shl(field, FRACTION)));
        let sign = self.and(self.xor(self.to_bits(dividend), self.to_bits(divisor)), i32::MIN);
        let out_of_range = self.or(self.is_abnormal(high), self.compare(Ugt, field, LARGEST - 1));
        let rare = self.or(self.is_abnormal(low), self.and(out_of_range, self.not(is_zero)));
        self.redo_lanes(Op::Binary(BinaryOp::FDiv), &[dividend, divisor], self.or(bits, sign), rare)
    }

    pub(super) fn square_roots(&self, operand: Value) -> Value {
        let (ty, bits) = (self.ty(operand), self.to_bits(operand));
        // The operand is `scaled`, from 1 up to 4, times a power of four.
        let reduced = self.add(self.and(self.add(bits, LEADING_ONE), 2 * LEADING_ONE - 1), ONE);
        let scaled = self.bitcast(reduced, ty);
        let guess = self.bitcast(self.sub_from(0x5f37_5a86, self.lshr(reduced, 1)), ty);
        let half = self.fmul(scaled, 0.5);
        let improve = |guess| {
            let error = self.fmul(self.fmul(half, guess), guess);
            self.fmul(guess, self.fsub(self.number(ty, 1.5), error))
        };
        let inverse_root = improve(improve(guess));
        let integer = |value, scale: i32| {
            self.cast(CastOp::FpToSi, self.fmul(value, 2f64.powi(scale)), self.ty(bits))
        };
        let (square, inverse) = (integer(scaled, 23), integer(inverse_root, 30));

        // The root in halves of its last place: within 256, then within 1. The first remainder is
        // taken at a sixteenth of that precision, so that it fits.
        let rough = self.lshr(self.binary(BinaryOp::UMulHigh, self.shl(square, 7), inverse), 8);
        let rough_rest = self.sub(self.shl(square, 17), self.mul(rough, rough));
        let correction = self.ashr(self.binary(BinaryOp::SMulHigh, rough_rest, inverse), 15);
        let close = self.add(self.shl(rough, 4), correction);
        let rounded = self
            .round_halves(close, |halves| self.sub(self.shl(square, 25), self.mul(halves, halves)));

        let exponent = self.lshr(bits, FRACTION);
        let field = self.lshr(self.add(exponent, 125), 1);
        let is_zero = self.compare(Eq, self.shl(bits, 1), 0);
        let roots = self.select(is_zero, bits, self.add(rounded, self.shl(field, FRACTION)));
        let rare = self.and(self.is_abnormal(exponent), self.not(is_zero));
        self.redo_lanes(Op::Unary(UnaryOp::Sqrt), &[operand], roots, rare)
    }

    /// Rounds a result that is about `halves` / 2, by the sign of the remainder at the midpoint
    /// nearby. Neither a quotient nor a root can lie on a midpoint.
    fn round_halves(&self, halves: Value, rest: impl Fn(Value) -> Value) -> Value {
        let lower = self.lshr(halves, 1);
        self.select(self.compare(Sgt, rest(self.or(halves, 1)), 0), self.add(lower, 1), lower)
    }

    fn is_abnormal(&self, exponent: Value) -> Value {
        self.compare(Ugt, self.sub(exponent, 1), LARGEST - 1)
    }

    /// The floats with these `bits`, but with `op` done on scalars in the `rare` lanes.
    fn redo_lanes(&self, op: Op, args: &[Value], bits: Value, rare: Value) -> Value {
        let ty = self.ty(bits).with_lane(Scalar::Float);
        let (results, pending) = (self.bitcast(bits, ty), self.mask_bits(rare));
        self.when(self.compare(Ne, pending, 0), results, || {
            self.repeat([results, pending], |[results, pending]| {
                let lane = self.unary(UnaryOp::Cttz, pending);
                let scalars: Values = args
                    .iter()
                    .map(|&arg| self.emit(Op::ExtractLane, Type::F32, &[arg, lane]))
                    .collect();
                let exact = self.spread(self.emit(op, Type::F32, &scalars), ty);
                let lowest = self.shl(self.number(Type::I32, 1), lane);
                let chosen = self.emit(Op::BitsToMask, ty.with_int(1), &[lowest]);
                let left = self.xor(pending, lowest);
                ([self.select(chosen, exact, results), left], self.compare(Ne, left, 0))
            })[0]
        })
    }
}
