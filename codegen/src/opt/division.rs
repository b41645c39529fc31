//! Division and remainder by constants, as multiplication by a fixed-point reciprocal.
//!
//! The method is Granlund and Montgomery's ("Division by invariant integers using multiplication",
//! 1994). One divisor gets the shortest sequence that is exact for it; a vector of different
//! divisors gets the general sequence, with constants that differ by lane.

use trilane_ir::BinaryOp::{self, *};
use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::{Build, CastOp, Constant, Flags, IntPredicate, Node, Op, Value};

use super::rewrite::Rewriter;
use super::simplify;

/// The rule of this pass.
pub(super) fn divide(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    simplify::combine(r, node).or_else(|| by_constant(r, node))
}

fn by_constant(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let Op::Binary(op @ (UDiv | SDiv | URem | SRem)) = node.op else { return None };
    let (x, divisor, width) = (node.args[0], node.args[1], r.width(node.args[0])?);
    let constant = r.function.as_constant(divisor)?;
    let divisors: Vec<u64> =
        (0..node.ty.lanes()).map(|n| constant.element(n as usize).word(0)).collect();
    if divisors.contains(&0) || width == 1 {
        return None;
    }
    let (uniform, sign) = (r.function.as_bits(divisor), 1 << (width - 1));
    let all_bits = divisors.iter().fold(r.possible_bits(x), |all, divisor| all | divisor);
    let signed = matches!(op, SDiv | SRem) && all_bits & sign != 0;
    let quotient = match (op, uniform) {
        (URem | SRem, Some(d)) if !signed && d.is_power_of_two() => {
            return Some(r.and(x, (d - 1) as i64));
        }
        (UDiv | SDiv, Some(d)) if node.flags.contains(Flags::EXACT) => exact(r, x, d, signed),
        (_, Some(d)) if signed => signed_quotient(r, x, sign_extend(d, width), width),
        (_, Some(d)) => unsigned_quotient(r, x, d, width),
        (_, None) if signed => signed_by_lane(r, x, &divisors, width),
        (_, None) => unsigned_by_lane(r, x, &divisors, width),
    };
    if matches!(op, UDiv | SDiv) {
        return Some(quotient);
    }
    let product = r.mul(quotient, divisor);
    Some(r.sub(x, product))
}

fn ceil_log2(divisor: u64) -> u32 {
    64 - (divisor - 1).leading_zeros()
}

/// The least `shift`, with its multiplier, for which `x * multiplier >> (width + shift)` is
/// `x / divisor` for every `x` up to `2^precision`, exclusive unless signed. The multiplier may
/// need `width + 1` bits. The divisor is below `2^63` and is no power of two.
fn reciprocal(divisor: u64, width: u32, precision: u32) -> (u128, u32) {
    let multiplier = |shift: u32| (1u128 << (width + shift)).div_ceil(divisor.into());
    let is_exact = |&shift: &u32| {
        let excess = multiplier(shift) * u128::from(divisor) - (1 << (width + shift));
        excess <= 1 << (width + shift - precision)
    };
    let shift = (0..ceil_log2(divisor)).find(is_exact).unwrap_or(ceil_log2(divisor));
    (multiplier(shift), shift)
}

fn unsigned_quotient(r: &mut Rewriter<'_>, x: Value, divisor: u64, width: u32) -> Value {
    if divisor.is_power_of_two() {
        return r.lshr(x, divisor.ilog2());
    }
    if divisor >> (width - 1) == 1 {
        let reaches = r.compare(IntPredicate::Uge, x, divisor as i64);
        return r.cast(CastOp::ZExt, reaches, r.ty(x));
    }
    let precision = 64 - r.possible_bits(x).leading_zeros();
    let (mut x, (mut multiplier, mut shift)) = (x, reciprocal(divisor, width, precision));
    if multiplier >> width != 0 && divisor.is_multiple_of(2) {
        // Fewer bits in the dividend need fewer in the multiplier.
        let zeros = divisor.trailing_zeros();
        x = r.lshr(x, zeros);
        (multiplier, shift) = reciprocal(divisor >> zeros, width, width - zeros);
    }
    let mut high = r.binary(UMulHigh, x, multiplier as i64);
    if multiplier >> width != 0 {
        let one = r.number(r.ty(x), 1);
        (high, shift) = (add_without_overflow(r, x, high, one), shift - 1);
    }
    r.lshr(high, shift)
}

/// `high + ((x - high) >> halve)`, which is `(x + high) / 2` where `halve` is 1.
fn add_without_overflow(r: &mut Rewriter<'_>, x: Value, high: Value, halve: Value) -> Value {
    let difference = r.sub(x, high);
    let half = r.lshr(difference, halve);
    r.add(half, high)
}

fn signed_quotient(r: &mut Rewriter<'_>, x: Value, divisor: i64, width: u32) -> Value {
    let (magnitude, top) = (divisor.unsigned_abs(), i64::from(width - 1));
    let quotient = if magnitude == 1 {
        x
    } else if magnitude.is_power_of_two() {
        // A negative dividend is raised by `magnitude - 1`, so that the shift rounds towards zero.
        let shift = i64::from(magnitude.ilog2());
        let sign = if shift == 1 { x } else { r.ashr(x, top) };
        let bias = r.lshr(sign, i64::from(width) - shift);
        let raised = r.add(x, bias);
        r.ashr(raised, shift)
    } else {
        let (multiplier, shift) = reciprocal(magnitude, width, width - 1);
        let mut high = r.binary(SMulHigh, x, multiplier as i64);
        if multiplier >> (width - 1) != 0 {
            high = r.add(high, x);
        }
        let (floor, negative) = (r.ashr(high, shift), r.lshr(x, top));
        r.add(floor, negative)
    };
    if divisor < 0 { r.mul(quotient, -1) } else { quotient }
}

/// With no remainder, dividing by an odd number is multiplying by its inverse modulo `2^width`.
fn exact(r: &mut Rewriter<'_>, x: Value, divisor: u64, signed: bool) -> Value {
    let (zeros, width) = (divisor.trailing_zeros(), r.width(x).unwrap_or(64));
    let odd = if signed { (sign_extend(divisor, width) >> zeros) as u64 } else { divisor >> zeros };
    // Each step of Newton's method doubles the three bits that `odd` itself has right.
    let step = |inverse: u64| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    let inverse = (0..5).fold(odd, |inverse, _| step(inverse));
    let shifted = r.binary(if signed { AShr } else { LShr }, x, zeros);
    r.mul(shifted, inverse as i64)
}

/// `x op constant`, where each lane of the constant comes from that lane's divisor.
fn by_lane(
    r: &mut Rewriter<'_>,
    op: BinaryOp,
    x: Value,
    divisors: &[u64],
    lane: impl Fn(u64) -> u64,
) -> Value {
    let constant = lanes(r, x, divisors, lane);
    r.binary(op, x, constant)
}

fn lanes(r: &mut Rewriter<'_>, like: Value, divisors: &[u64], lane: impl Fn(u64) -> u64) -> Value {
    let ones = low_bits(r.width(like).unwrap_or(64));
    let lanes = divisors.iter().map(|&divisor| Constant::Bits(lane(divisor) & ones)).collect();
    r.function.constant(r.ty(like), Constant::vector(lanes))
}

fn unsigned_by_lane(r: &mut Rewriter<'_>, x: Value, divisors: &[u64], width: u32) -> Value {
    let high = by_lane(r, UMulHigh, x, divisors, |divisor| {
        let excess = (1u128 << ceil_log2(divisor)) - u128::from(divisor);
        ((excess << width) / u128::from(divisor) + 1) as u64
    });
    let halve = lanes(r, x, divisors, |divisor| ceil_log2(divisor).min(1).into());
    let sum = add_without_overflow(r, x, high, halve);
    by_lane(r, LShr, sum, divisors, |divisor| ceil_log2(divisor).saturating_sub(1).into())
}

fn signed_by_lane(r: &mut Rewriter<'_>, x: Value, divisors: &[u64], width: u32) -> Value {
    let magnitude = |divisor| sign_extend(divisor, width).unsigned_abs();
    let shift = |divisor| ceil_log2(magnitude(divisor)).saturating_sub(1);
    let sign = |divisor| (sign_extend(divisor, width) >> 63) as u64;
    let high = by_lane(r, SMulHigh, x, divisors, |divisor| {
        ((1u128 << (width + shift(divisor))) / u128::from(magnitude(divisor)) + 1) as u64
    });
    let sum = r.add(high, x);
    let floor = by_lane(r, AShr, sum, divisors, |divisor| shift(divisor).into());
    let negative = r.lshr(x, width - 1);
    let quotient = r.add(floor, negative);
    let flipped = by_lane(r, Xor, quotient, divisors, sign);
    by_lane(r, Sub, flipped, divisors, sign)
}
