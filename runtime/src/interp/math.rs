//! `<math.h>`. Each function computes in `double`, and rounds to the type of its first argument.

use trilane_ir::Scalar;
use trilane_ir::eval::{from_f64, to_f64};
use trilane_ir::interp::{Argument, Fault};

use super::{Call, Library, Reply};

fn lane(argument: Argument) -> Scalar {
    match argument.width {
        16 => Scalar::Half,
        32 => Scalar::Float,
        _ => Scalar::Double,
    }
}

/// The value of an argument that is a float of its own width.
pub(super) fn float(argument: Argument) -> f64 {
    to_f64(lane(argument), argument.bits)
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "acos" => f64::acos,
        "acosh" => f64::acosh,
        "asin" => f64::asin,
        "asinh" => f64::asinh,
        "atan" => f64::atan,
        "atanh" => f64::atanh,
        "cbrt" => f64::cbrt,
        "ceil" => f64::ceil,
        "cos" => f64::cos,
        "cosh" => f64::cosh,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "exp10" => |x| 10f64.powf(x),
        "expm1" => f64::exp_m1,
        "fabs" => f64::abs,
        "floor" => f64::floor,
        "log" => f64::ln,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "log2" => f64::log2,
        "nearbyint" | "rint" | "roundeven" => f64::round_ties_even,
        "round" => f64::round,
        "sin" => f64::sin,
        "sinh" => f64::sinh,
        "sqrt" => f64::sqrt,
        "tan" => f64::tan,
        "tanh" => f64::tanh,
        "trunc" => f64::trunc,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "atan2" => f64::atan2,
        "copysign" => f64::copysign,
        "fdim" => |x, y| if x <= y { 0.0 } else { x - y },
        "fmax" => f64::max,
        "fmin" => f64::min,
        "fmod" => |x, y| x % y,
        "hypot" => f64::hypot,
        "pow" => f64::powf,
        _ => return None,
    })
}

/// Splits `x` into a fraction of magnitude in `[0.5, 1)` and a power of two.
fn split_exponent(x: f64) -> (f64, i64) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let (normal, lifted) = if x.is_normal() { (x, 0) } else { (x * 2f64.powi(64), 64) };
    let biased = (normal.to_bits() >> 52 & 0x7ff) as i64;
    (f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52), biased - 1022 - lifted)
}

/// `x * 2^power`. The first product is exact, so only the second rounds.
fn scale(x: f64, power: i64) -> f64 {
    let (fraction, exponent) = split_exponent(x);
    let total = exponent.saturating_add(power).clamp(-1100, 1100) as i32;
    fraction * 2f64.powi(total / 2) * 2f64.powi(total - total / 2)
}

fn evaluate(call: &mut Call<'_, '_>, name: &str) -> Result<Option<u64>, Fault> {
    let Ok(first) = call.argument(0) else { return Ok(None) };
    let (x, lane) = (float(first), lane(first));
    let (y, z) = (call.argument(1).map(float), call.argument(2).map(float));
    let mut give = |index, size: u32, bits| {
        let address = call.word(index)?;
        call.machine.memory().store(address, size.into(), bits)
    };
    let result = match (name, unary(name), binary(name)) {
        (_, Some(function), _) => function(x),
        (_, _, Some(function)) => function(x, y?),
        ("lround" | "llround", ..) => return Ok(Some(x.round() as i64 as u64)),
        ("lrint" | "llrint", ..) => return Ok(Some(x.round_ties_even() as i64 as u64)),
        ("fma", ..) if lane == Scalar::Float => (x as f32).mul_add(y? as f32, z? as f32).into(),
        ("fma", ..) => x.mul_add(y?, z?),
        ("ldexp" | "scalbn", ..) => scale(x, call.signed(1)?),
        ("frexp", ..) => {
            let (fraction, exponent) = split_exponent(x);
            give(1, 4, exponent as u64)?;
            fraction
        }
        ("modf", ..) => {
            give(1, first.width / 8, from_f64(lane, x.trunc()))?;
            if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)
        }
        ("sincos", ..) => {
            give(1, first.width / 8, from_f64(lane, x.sin()))?;
            give(2, first.width / 8, from_f64(lane, x.cos()))?;
            0.0
        }
        _ => return Ok(None),
    };
    Ok(Some(from_f64(lane, result)))
}

impl Library<'_> {
    pub(super) fn math(&mut self, call: &mut Call<'_, '_>) -> Reply {
        match (evaluate(call, call.name)?, call.name.strip_suffix('f')) {
            (None, Some(stem)) => Ok(evaluate(call, stem)?),
            (result, _) => Ok(result),
        }
    }
}
