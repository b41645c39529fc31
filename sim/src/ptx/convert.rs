//! What `cvt` means. A conversion is a few steps: the value is widened exactly to 64 bits, and
//! then rounded once to its new type.

use std::cmp::Ordering;

use trilane_isa::ptx::Type;

use super::operation::Compute;

/// A function of the value, and its constant second input.
type Step = (Compute, u64);

/// The rounding modes, in the order in which steps number them.
const MODES: [&str; 4] = ["rn", "rz", "rm", "rp"];

fn extension(ty: Type) -> Step {
    let function: Compute = match ty.is_signed() {
        true => |a, unused, _| ((a << unused) as i64 >> unused) as u64,
        false => |a, unused, _| a << unused >> unused,
    };
    (function, (64 - 8 * ty.bytes()).into())
}

/// Clamps to an integer type, given as its bits, negated if it is signed.
fn clamp(value: i128, ty: u64) -> u64 {
    let bits = (ty as i64).unsigned_abs();
    let low = if (ty as i64) < 0 { -1 << (bits - 1) } else { 0 };
    value.clamp(low, low + (1 << bits) - 1) as u64
}

fn round_to_integer(bits: u64, mode: u64, _: u64) -> u64 {
    let rounders = [f64::round_ties_even, f64::trunc, f64::floor, f64::ceil];
    rounders[mode as usize](f64::from_bits(bits)).to_bits()
}

/// Rounds in a mode, given the nearest value and how it compares with the exact one.
macro_rules! directed {
    ($nearest:expr, $error:expr, $mode:expr) => {
        u64::from(
            match (MODES[$mode as usize], $error, $nearest.is_sign_negative()) {
                ("rm", Ordering::Greater, _) | ("rz", Ordering::Greater, false) => {
                    $nearest.next_down()
                }
                ("rp", Ordering::Less, _) | ("rz", Ordering::Less, true) => $nearest.next_up(),
                _ => $nearest,
            }
            .to_bits(),
        )
    };
}

macro_rules! from_integer {
    ($integer:ty, $float:ty) => {
        |a, mode, _| {
            let nearest = a as $integer as $float;
            if mode == 0 {
                return nearest.to_bits().into();
            }
            directed!(nearest, (nearest as i128).cmp(&(a as $integer).into()), mode)
        }
    };
}

fn narrow(bits: u64, mode: u64, _: u64) -> u64 {
    let exact = f64::from_bits(bits);
    let nearest = exact as f32;
    directed!(nearest, f64::from(nearest).partial_cmp(&exact).unwrap_or(Ordering::Equal), mode)
}

/// The steps of a conversion; `None` if the rounding modifier does not suit the types.
pub(super) fn steps(to: Type, from: Type, rounding: &str, saturates: bool) -> Option<Vec<Step>> {
    let mode = |name: &str| MODES.iter().position(|mode| *mode == name).map(|mode| mode as u64);
    let bits = u64::from(8 * to.bytes());
    let range = if to.is_signed() { bits.wrapping_neg() } else { bits };
    if !from.is_float() {
        let last: Step = match (to, from.is_signed(), rounding) {
            (Type::F32, true, _) => (from_integer!(i64, f32), mode(rounding)?),
            (Type::F32, false, _) => (from_integer!(u64, f32), mode(rounding)?),
            (Type::F64, true, _) => (from_integer!(i64, f64), mode(rounding)?),
            (Type::F64, false, _) => (from_integer!(u64, f64), mode(rounding)?),
            (_, true, "") if saturates => (|a, ty, _| clamp((a as i64).into(), ty), range),
            (_, false, "") if saturates => (|a, ty, _| clamp(a.into(), ty), range),
            (_, _, "") if to.bytes() <= from.bytes() => return Some(vec![extension(to)]),
            (_, _, "") if to.bytes() == 8 || to.is_signed() || !from.is_signed() => {
                return Some(vec![extension(from)]);
            }
            (_, _, "") => extension(to),
            _ => return None,
        };
        return Some(vec![extension(from), last]);
    }
    let mut steps: Vec<Step> = Vec::new();
    if from == Type::F32 {
        steps.push((|a, _, _| f64::from(f32::from_bits(a as u32)).to_bits(), 0));
    }
    let integral = rounding.strip_suffix('i');
    if let Some(name) = integral {
        steps.push((round_to_integer, mode(name)?));
    }
    let exact = integral.is_some() && to == from || rounding.is_empty();
    steps.push(match to {
        Type::F32 if from == Type::F64 => (narrow, mode(rounding)?),
        Type::F32 if exact => (narrow, 0),
        Type::F64 if exact => (|a, _, _| a, 0),
        // A NaN gives zero, unless either type has 64 bits: then only the top bit is set.
        _ if !to.is_float() && integral.is_some() && from.bytes().max(to.bytes()) == 8 => {
            let convert: Compute = |a, ty, _| match f64::from_bits(a) {
                nan if nan.is_nan() => 1 << ((ty as i64).unsigned_abs() - 1),
                number => clamp(number as i128, ty),
            };
            (convert, range)
        }
        _ if !to.is_float() && integral.is_some() => {
            (|a, ty, _| clamp(f64::from_bits(a) as i128, ty), range)
        }
        _ => return None,
    });
    Some(steps)
}
