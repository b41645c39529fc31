//! IEEE arithmetic on the bits of `half`, `float` and `double`.
//!
//! The narrower two compute in `double` and round again. For the basic operations that gives the
//! correctly rounded result, because `double` has more than twice their precision.

use num_bigint::{BigInt, Sign};
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::wide;
use crate::{BinaryOp, FloatPredicate, Scalar, UnaryOp};

/// The value of the float of type `lane` that has these bits.
#[inline]
pub fn to_f64(lane: Scalar, bits: u64) -> f64 {
    match lane {
        Scalar::Half => f64::from_bits(convert::<Half, Double>(bits)),
        Scalar::Float => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float of type `lane` that is nearest to `value`.
#[inline]
pub fn from_f64(lane: Scalar, value: f64) -> u64 {
    match lane {
        Scalar::Half => convert::<Double, Half>(value.to_bits()),
        Scalar::Float => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    }
}

/// 2 to a power, or infinity if that is too large.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent.min(1024) + 1023) as u64) << 52)
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

fn sign_bit(lane: Scalar) -> u64 {
    1 << (lane.bits(64) - 1)
}

pub(super) fn unary(op: UnaryOp, lane: Scalar, bits: u64) -> Option<u64> {
    let x = to_f64(lane, bits);
    let result = match op {
        UnaryOp::FNeg => return Some(bits ^ sign_bit(lane)),
        UnaryOp::FAbs => return Some(bits & !sign_bit(lane)),
        UnaryOp::Sqrt => x.sqrt(),
        UnaryOp::Floor => x.floor(),
        UnaryOp::Ceil => x.ceil(),
        UnaryOp::Trunc => x.trunc(),
        UnaryOp::RoundEven => x.round_ties_even(),
        UnaryOp::Round => x.round(),
        _ => return None,
    };
    Some(from_f64(lane, result))
}

#[inline(always)]
pub(crate) fn binary(op: BinaryOp, lane: Scalar, left: u64, right: u64) -> Option<u64> {
    use BinaryOp::*;
    let (a, b) = (to_f64(lane, left), to_f64(lane, right));
    let result = match op {
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => a / b,
        FRem => a % b,
        MinNum | MaxNum if a.is_nan() => b,
        MinNum | MaxNum if b.is_nan() => a,
        Minimum | Maximum if a.is_nan() || b.is_nan() => a + b,
        MinNum | Minimum => std::cmp::min_by(a, b, f64::total_cmp),
        MaxNum | Maximum => std::cmp::max_by(a, b, f64::total_cmp),
        CopySign => return Some(left & !sign_bit(lane) | right & sign_bit(lane)),
        _ => return None,
    };
    Some(from_f64(lane, result))
}

pub(super) fn fused_multiply_add(lane: Scalar, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands.map(|bits| to_f64(lane, bits));
    match lane {
        Scalar::Float => u64::from((a as f32).mul_add(b as f32, c as f32).to_bits()),
        _ => from_f64(lane, a.mul_add(b, c)),
    }
}

pub(super) fn compare(predicate: FloatPredicate, lane: Scalar, left: u64, right: u64) -> bool {
    predicate.contains(match to_f64(lane, left).partial_cmp(&to_f64(lane, right)) {
        Some(std::cmp::Ordering::Less) => FloatPredicate::LESS,
        Some(std::cmp::Ordering::Equal) => FloatPredicate::EQUAL,
        Some(std::cmp::Ordering::Greater) => FloatPredicate::GREATER,
        None => FloatPredicate::UNORDERED,
    })
}

/// The float nearest to `magnitude * 2^exponent`, rounded once.
pub(super) fn from_magnitude(lane: Scalar, negative: bool, magnitude: u64, exponent: u64) -> u64 {
    // What is too large for `double` to hold exactly is infinite as a `half`.
    let rounded =
        if lane == Scalar::Float { f64::from(magnitude as f32) } else { magnitude as f64 };
    let scaled = rounded * power_of_two(exponent as i64);
    from_f64(lane, if negative { -scaled } else { scaled })
}

pub(super) fn from_wide(lane: Scalar, value: &BigInt) -> u64 {
    let dropped = value.bits().saturating_sub(64);
    let top = (value.magnitude() >> dropped).iter_u64_digits().next().unwrap_or(0);
    let sticky = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    from_magnitude(lane, value.sign() == Sign::Minus, top | u64::from(sticky), dropped)
}

/// Rounds towards zero and saturates; a NaN gives zero.
pub(super) fn to_wide(value: f64, bits: u32, signed: bool) -> BigInt {
    let exact = if value.is_infinite() {
        BigInt::from(value.signum() as i64) << bits
    } else {
        let exponent = ((value.abs().to_bits() >> 52) as i64 - 1075).max(0);
        BigInt::from((value / power_of_two(exponent)) as i64) << exponent
    };
    wide::saturate(exact, bits, signed)
}
