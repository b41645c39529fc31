//! Float literals. Until release 23, LLVM writes a `float` as the `double` of the same value.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use crate::{Constant, Scalar};

const DOUBLE_FRACTION: usize = 52;
/// Far more digits than any format can use.
const MAX_DIGITS: usize = 20_000;

/// The bits of a literal of type `scalar`.
pub(crate) fn parse(text: &str, scalar: Scalar) -> Option<Constant> {
    let bits = match (scalar, text.strip_prefix("0xH")) {
        (Scalar::Half, Some(digits)) => u16::from_str_radix(digits, 16).ok()?.into(),
        (Scalar::Half, None) => bits_of::<Half>(text)?,
        (Scalar::Float, _) => bits_of::<Single>(text)?,
        (Scalar::Double, _) => bits_of::<Double>(text)?,
        (Scalar::Extended, _) => {
            let hex = text.strip_prefix("0xK").map(|digits| u128::from_str_radix(digits, 16).ok());
            let bits = hex.unwrap_or_else(|| bits_of::<X87DoubleExtended>(text))?;
            return Some(Constant::from_words(80, |word| (bits >> (64 * word)) as u64));
        }
        (Scalar::Int(_) | Scalar::Pointer(_), _) => return None,
    };
    Some(Constant::Bits(bits as u64))
}

/// The bits of a literal of the type called `name`, which only memory may hold.
pub(crate) fn parse_foreign(text: &str, name: &str) -> Option<u128> {
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    match (name, text.split_at_checked(3)?) {
        ("bfloat", ("0xR", digits)) | ("ppc_fp128", ("f0x", digits)) => hex(digits),
        ("fp128", ("0xL", digits)) | ("ppc_fp128", ("0xM", digits)) => {
            Some(hex(digits)?.rotate_left(64))
        }
        ("bfloat", _) => bits_of::<BFloat>(text),
        ("fp128", _) => bits_of::<Quad>(text),

        _ => None,
    }
}

fn bits_of<F: Float>(text: &str) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) = text.strip_prefix("f0x") {
        return hex(digits).filter(|bits| bits >> (F::BITS - 1) <= 1);
    }
    let (infinity, quiet) = (F::INFINITY.to_bits(), 1 << (F::PRECISION - 2));
    let signed = |is_negative: bool, bits: u128| bits | u128::from(is_negative) << (F::BITS - 1);
    if let Some(bits) = text.strip_prefix("0x").and_then(hex).filter(|bits| bits >> 64 == 0) {
        let (double, fraction) = (Double::from_bits(bits), bits & ((1 << DOUBLE_FRACTION) - 1));
        // A conversion would make a signalling NaN quiet.
        let payload = fraction << 64 >> (64 + DOUBLE_FRACTION + 1 - F::PRECISION);
        return Some(match double.is_nan() {
            true => signed(double.is_negative(), infinity | payload.max(1)),
            false => double.convert(&mut false).value.to_bits(),
        });
    }
    let magnitude = text.trim_start_matches(['+', '-']);
    let fraction = match magnitude.strip_suffix(')').and_then(|it| it.split_once("(0x")) {
        Some(("nan", payload)) => quiet | hex(payload).filter(|&it| it < quiet)?,
        Some((_, payload)) => hex(payload).filter(|it| (1..quiet).contains(it))?,
        None if magnitude == "qnan" => quiet,
        None if magnitude == "inf" => 0,
        None if text.len() > MAX_DIGITS => return None,
        None => return text.parse().ok().map(F::to_bits),
    };
    Some(signed(text.starts_with('-'), infinity | fraction))
}

/// The literal for a float with these bits.
pub(crate) fn literal(bits: u64, scalar: Scalar) -> String {
    let single = f32::from_bits(bits as u32);
    let double = match scalar {
        Scalar::Half => return format!("0xH{bits:04X}"),
        Scalar::Float if single.is_nan() => {
            f64::from_bits(bits >> 31 << 63 | 0x7ff << DOUBLE_FRACTION | (bits & 0x7f_ffff) << 29)
        }
        Scalar::Float => single.into(),
        _ => f64::from_bits(bits),
    };
    let decimal = format!("{double:.6e}");
    match decimal.parse::<f64>() {
        Ok(back) if double.is_finite() && back == double => decimal,
        _ => format!("0x{:016X}", double.to_bits()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_keep_every_bit() {
        for bits in [0, 1, 0x8000_0000, 0x3dcc_cccd, 0x7f80_0000, 0x7f80_0001, 0xffc0_1234] {
            let text = literal(bits, Scalar::Float);
            assert_eq!(parse(&text, Scalar::Float), Some(Constant::Bits(bits)), "{text}");
        }
        for (text, bits) in [("1.0", 0x3c00), ("-2.5", 0xc100), ("65504.0", 0x7bff), ("0.0", 0)] {
            assert_eq!(parse(text, Scalar::Half), Some(Constant::Bits(bits)), "{text}");
        }
        assert_eq!(parse("0x3E70000000000000", Scalar::Half), Some(Constant::Bits(1)));
        assert_eq!(parse("0x7FF0000000000000", Scalar::Half), Some(Constant::Bits(0x7c00)));
    }

    /// The bits are those that LLVM 23 assembles.
    #[test]
    fn the_literals_of_llvm_23_are_read() {
        let cases = [
            (Scalar::Float, "+inf -qnan +nan(0x12)", [0x7f80_0000, 0xffc0_0000, 0x7fc0_0012]),
            (Scalar::Float, "-snan(0x5) f0x3F800001 0.3", [0xff80_0005, 0x3f80_0001, 0x3e99_999a]),
            (Scalar::Float, "0x1.8p+3 -0x1.8p-140 -0.0", [0x4140_0000, 0x8000_0300, 1 << 31]),
            (Scalar::Half, "0.1 1.000980e+00 +nan(0x1)", [0x2e66, 0x3c01, 0x7e01]),
            (Scalar::Double, "0x1.p-1074 4.940660e-324 -inf", [1, 1, 0xfff << 52]),
        ];
        for (scalar, texts, expected) in cases {
            for (text, bits) in texts.split(' ').zip(expected) {
                assert_eq!(parse(text, scalar), Some(Constant::Bits(bits)), "{text}");
            }
        }
        for text in ["f0x13F800000", "+snan(0x0)", "+nan(0x400000)", "0xH3C00"] {
            assert_eq!(parse(text, Scalar::Float), None, "{text}");
        }
    }

    #[test]
    fn foreign_formats_are_read() {
        for (text, words) in
            [("1.000000e-01", [0xcccc_cccc_cccc_cccd, 0x3ffb]), ("-inf", [1 << 63, 0xffff])]
        {
            assert_eq!(
                parse(text, Scalar::Extended),
                Some(Constant::from_words(80, |it| words[it as usize]))
            );
        }
        for (name, text, bits) in [
            ("fp128", "1.000000e-01", 0x3ffb_9999_9999_9999_9999_9999_9999_999a),
            ("fp128", "f0x3FFF0000000000000000000000000001", 0x3fff << 112 | 1),
            ("bfloat", "1.007810e+00", 0x3f81),
        ] {
            assert_eq!(parse_foreign(text, name), Some(bits), "{name} {text}");
        }
        assert_eq!(parse_foreign("1.5", "i16"), None);
    }

    #[test]
    fn rounding_agrees_with_the_standard_library() {
        for digits in ["1.0", "9.999999", "3.4028235", "3.4028236", "7.006492", "1.6777217"] {
            for exponent in -330..330 {
                let text = format!("{digits}e{exponent}");
                let (single, double) = (text.parse::<f32>().unwrap(), text.parse::<f64>().unwrap());
                assert_eq!(bits_of::<Single>(&text), Some(single.to_bits().into()), "{text}");
                assert_eq!(bits_of::<Double>(&text), Some(double.to_bits().into()), "{text}");
                assert_eq!(
                    bits_of::<Single>(&format!("0x{:016X}", double.to_bits())),
                    Some((double as f32).to_bits().into())
                );
            }
        }
    }
}
