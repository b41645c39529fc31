//! The hardware's floating point, which is not IEEE: it rounds before adding, loses carries, and
//! takes a denormal's exponent as 0. Operands and results are bit patterns.

use std::cmp::Ordering;

/// The only NaN that arithmetic produces.
pub const NAN: u32 = 0x7fff_ffff;
pub const SIGN: u32 = 1 << 31;
/// The bits of a float that `reciprocal` reads and writes.
pub const ESTIMATE: u32 = !0 << 17;
const INFINITY: u32 = 0xff << 23;
const FRACTION: u32 = (1 << 23) - 1;

fn exponent(value: u32) -> u32 {
    value >> 23 & 0xff
}

fn significand(value: u32) -> u32 {
    value & FRACTION | u32::from(exponent(value) != 0) << 23
}

fn is_nan(value: u32) -> bool {
    value & !SIGN > INFINITY
}

fn is_infinite(value: u32) -> bool {
    value & !SIGN == INFINITY
}

/// Whether dropping the low `bits` of `value` rounds up, where a tie does so if `odd`.
fn rounds_up(value: u64, bits: u32, odd: bool) -> bool {
    let twice_dropped = (value & ((1 << bits) - 1)) << 1;
    twice_dropped > 1 << bits || twice_dropped == 1 << bits && odd
}

/// Normalises the adder's result.
fn pack(sign: u32, exponent: u32, magnitude: u32, subtracted: bool) -> u32 {
    if exponent == 0 || magnitude == 0 {
        return if magnitude & FRACTION == 0 { 0 } else { sign | magnitude & FRACTION };
    }
    let shift = magnitude.leading_zeros();
    let normal = magnitude << shift;
    let exponent = (exponent + 8).wrapping_sub(shift) & 0xff;
    let fraction = (normal >> 8) + u32::from(!subtracted && normal >> 7 & 3 == 3);
    sign | exponent << 23 | if exponent == 0xff { 0 } else { fraction & FRACTION }
}

pub fn add(a: u32, b: u32) -> u32 {
    let (large, small) = if a & !SIGN >= b & !SIGN { (a, b) } else { (b, a) };
    let subtracted = (a ^ b) & SIGN != 0;
    if is_nan(large) || is_infinite(small) && subtracted {
        return NAN;
    }
    if is_infinite(large) {
        return large;
    }
    let distance = (exponent(large) - exponent(small)).min(27);
    let mut aligned = significand(small) >> distance;
    let odd = (significand(large) ^ aligned) & 1 != 0;
    aligned += u32::from(rounds_up(significand(small).into(), distance, odd));
    let sum = if subtracted { significand(large) - aligned } else { significand(large) + aligned };
    pack(large & SIGN, exponent(large), sum, subtracted)
}

pub fn multiply(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    let Some(sum) = (exponent(a) + exponent(b)).checked_sub(127) else { return 0 };
    if is_nan(a) || is_nan(b) || is_infinite(a) && b == 0 || is_infinite(b) && a == 0 {
        return NAN;
    }
    if is_infinite(a) || is_infinite(b) || sum > 0xff {
        return sign | INFINITY;
    }
    let product = u64::from(significand(a)) * u64::from(significand(b));
    let dropped = if product >> 47 != 0 { 24 } else { 23 };
    let kept = (product >> dropped) as u32 & FRACTION;
    let rounded = kept + u32::from(rounds_up(product, dropped, kept & 1 != 0));
    let carried = u32::from(dropped == 24 || rounded > FRACTION);
    let exponent = if product >> 46 == 0 { 0 } else { (sum + carried) & 0xff };
    sign | exponent << 23 | rounded & FRACTION
}

pub fn from_integer(value: u32) -> u32 {
    pack(value & SIGN, 150, (value as i32).unsigned_abs(), value & SIGN != 0)
}

pub fn to_integer(value: u32) -> u32 {
    if exponent(value) >= 159 { SIGN } else { f32::from_bits(value) as i64 as u32 }
}

pub fn reciprocal(value: u32) -> u32 {
    let index = value >> 17 & 63;
    match exponent(value) {
        0 => value & SIGN | INFINITY,
        0xff if is_nan(value) => NAN,
        0xff => value & SIGN,
        exponent => {
            let exponent = (253 + u32::from(index == 0)).wrapping_sub(exponent) & 0xff;
            value & SIGN | exponent << 23 | (8192 / (64 + index) % 64) << 17
        }
    }
}

/// Orders by sign and magnitude, so -0 is less than +0.
pub fn compare(a: u32, b: u32) -> Option<Ordering> {
    (!is_nan(a) && !is_nan(b)).then(|| f32::from_bits(a).total_cmp(&f32::from_bits(b)))
}
