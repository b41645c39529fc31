//! Float literals. Until release 23, LLVM writes a `float` as the `double` of the same value.

use num_bigint::BigUint;

use crate::{Constant, Scalar};

const DOUBLE_FRACTION: u32 = 52;
/// Far more digits, and a far larger exponent, than any format can use.
const MAX_DIGITS: usize = 20_000;

/// The widths of the fields of an IEEE format.
#[derive(Clone, Copy)]
struct Format {
    exponent: u32,
    fraction: u32,
}

const HALF: Format = Format { exponent: 5, fraction: 10 };
const SINGLE: Format = Format { exponent: 8, fraction: 23 };
const DOUBLE: Format = Format { exponent: 11, fraction: DOUBLE_FRACTION };

/// The bits of a literal of type `scalar`.
pub(crate) fn parse(text: &str, scalar: Scalar) -> Option<Constant> {
    let is_decimal = text.contains('.') && !text.contains('x');
    let bits = match scalar {
        Scalar::Half => match text.strip_prefix("0xH") {
            Some(digits) => u16::from_str_radix(digits, 16).ok()?.into(),
            None => HALF.parse(text)?,
        },
        Scalar::Float if is_decimal => text.parse::<f32>().ok()?.to_bits().into(),
        Scalar::Double if is_decimal => text.parse::<f64>().ok()?.to_bits().into(),
        // The commonest form needs no big numbers. A cast would be free to change a NaN's payload.
        Scalar::Float if let Some(value) = hex_double(text).filter(|it| !it.is_nan()) => {
            (value as f32).to_bits().into()
        }
        Scalar::Float => SINGLE.parse(text)?,
        Scalar::Double => DOUBLE.parse(text)?,
        Scalar::Int(_) | Scalar::Pointer(_) => return None,
    };
    Some(Constant::Bits(bits as u64))
}

fn hex_double(text: &str) -> Option<f64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(f64::from_bits)
}

/// The bits of a literal of the type called `name`, which only memory may hold.
pub(crate) fn parse_foreign(text: &str, name: &str) -> Option<u128> {
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    match (name, text.split_at_checked(3)?) {
        ("x86_fp80", ("0xK" | "f0x", digits)) | ("bfloat", ("0xR", digits)) => hex(digits),
        ("fp128", ("0xL", digits)) | ("ppc_fp128", ("0xM", digits)) => {
            Some(hex(digits)?.rotate_left(64))
        }
        ("ppc_fp128", ("f0x", digits)) => hex(digits),
        ("bfloat", _) => Format { exponent: 8, fraction: 7 }.parse(text),
        ("fp128", _) => Format { exponent: 15, fraction: 112 }.parse(text),
        ("x86_fp80", _) => {
            // This format stores the leading bit that the others imply.
            let bits = Format { exponent: 15, fraction: 63 }.parse(text)?;
            let is_normal = bits >> 63 & 0x7fff != 0;
            Some(bits >> 63 << 64 | u128::from(is_normal) << 63 | bits & ((1 << 63) - 1))
        }
        _ => None,
    }
}

impl Format {
    fn infinity(self) -> u128 {
        ((1 << self.exponent) - 1) << self.fraction
    }

    fn parse(self, text: &str) -> Option<u128> {
        let sign = self.exponent + self.fraction;
        if let Some(digits) = text.strip_prefix("f0x") {
            return u128::from_str_radix(digits, 16).ok().filter(|bits| bits >> sign <= 1);
        }
        if let Some(double) = hex_double(text).map(f64::to_bits) {
            return Some(u128::from(double >> 63) << sign | self.convert(double << 1 >> 1));
        }
        let magnitude = self.magnitude(text.trim_start_matches(['+', '-']))?;
        Some(u128::from(text.starts_with('-')) << sign | magnitude)
    }

    fn magnitude(self, text: &str) -> Option<u128> {
        let quiet = 1 << (self.fraction - 1);
        if let Some((kind, payload)) = text.strip_suffix(')').and_then(|it| it.split_once("(0x")) {
            let payload = u128::from_str_radix(payload, 16).ok().filter(|&it| it < quiet)?;
            let fraction = if kind == "nan" { quiet | payload } else { payload };
            return (fraction != 0).then_some(self.infinity() | fraction);
        }
        let (text, radix, marks) = match text {
            "inf" => return Some(self.infinity()),
            "qnan" => return Some(self.infinity() | quiet),
            _ if text.len() > MAX_DIGITS => return None,
            _ => text.strip_prefix("0x").map_or((text, 10, ['e', 'E']), |it| (it, 16, ['p', 'P'])),
        };
        let (digits, exponent) = text.split_once(marks).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.')?;
        let number = BigUint::parse_bytes(format!("{whole}{fraction}").as_bytes(), radix)?;
        let exponent = exponent.parse::<i16>().ok()?;
        let (exponent, places) = (i32::from(exponent), fraction.len() as i32);
        Some(match radix {
            16 => self.round(number, 2, exponent - 4 * places),
            _ => self.round(number, 10, exponent - places),
        })
    }

    /// The same value as a positive double. A NaN keeps the top of its payload.
    fn convert(self, double: u64) -> u128 {
        let fraction = double & ((1 << DOUBLE_FRACTION) - 1);
        let payload = u128::from(fraction) << 64 >> (64 + DOUBLE_FRACTION - self.fraction);
        match (double >> DOUBLE_FRACTION) as i32 {
            _ if self.fraction == DOUBLE_FRACTION => double.into(),
            0x7ff => self.infinity() | payload.max((fraction != 0).into()),
            0 => self.round(fraction.into(), 2, -1074),
            exponent => self.round((fraction | 1 << DOUBLE_FRACTION).into(), 2, exponent - 1075),
        }
    }

    /// The float nearest to `number * base ^ power`, with ties to even.
    fn round(self, number: BigUint, base: u32, power: i32) -> u128 {
        if number == BigUint::ZERO {
            return 0;
        }
        let factor = |power: i32| BigUint::from(base).pow(power.max(0) as u32);
        let (above, below) = (number * factor(power), factor(-power));
        let scaled = |shift: i64| (&above << shift.max(0), &below << (-shift).max(0));
        let guess = above.bits() as i64 - below.bits() as i64;
        let (left, right) = scaled(-guess);
        let least = 2 - (1 << (self.exponent - 1));
        let exponent = (guess - i64::from(left < right)).max(least);
        if exponent > 1 - least {
            return self.infinity();
        }
        let (above, below) = scaled(i64::from(self.fraction) - exponent);
        let steps = u128::try_from(&above / &below).expect("the quotient has a fraction's bits");
        let rounds_up = ((above % &below) << 1u8) + steps % 2 > below;
        // A carry out of the fraction raises the exponent, as it should.
        (((exponent - least) as u128) << self.fraction) + steps + u128::from(rounds_up)
    }
}

/// The literal for a float with these bits.
pub(crate) fn spell(bits: u64, scalar: Scalar) -> String {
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
            let text = spell(bits, Scalar::Float);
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
    fn the_spellings_of_llvm_23_are_read() {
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
        for text in ["f0x13F800000", "+snan(0x0)", "+nan(0x400000)", "0xH3C00", "0x1.p99999"] {
            assert_eq!(parse(text, Scalar::Float), None, "{text}");
        }
    }

    #[test]
    fn foreign_formats_are_read() {
        for (name, text, bits) in [
            ("x86_fp80", "1.000000e-01", 0x3ffb_cccc_cccc_cccc_cccd),
            ("x86_fp80", "-inf", 0xffff_8000_0000_0000_0000),
            ("x86_fp80", "0.000000e+00", 0),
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
                assert_eq!(SINGLE.parse(&text), Some(single.to_bits().into()), "{text}");
                assert_eq!(DOUBLE.parse(&text), Some(double.to_bits().into()), "{text}");
                assert_eq!(SINGLE.convert(double.to_bits()), (double as f32).to_bits().into());
            }
        }
    }
}
