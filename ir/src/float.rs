//! Float literals. LLVM writes a `float` as the `double` of the same value.

use crate::{Constant, Scalar};

const DOUBLE_FRACTION: u32 = 52;

/// The bits of a literal of type `scalar`.
pub(crate) fn parse(text: &str, scalar: Scalar) -> Option<Constant> {
    if let Some(digits) = text.strip_prefix("0xH") {
        let bits = u16::from_str_radix(digits, 16).ok().filter(|_| scalar == Scalar::Half)?;
        return Some(Constant::Bits(bits.into()));
    }
    let value = match text.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    let bits = value.to_bits();
    let fraction = |width: u32| bits << 12 >> (12 + DOUBLE_FRACTION - width);
    Some(Constant::Bits(match scalar {
        Scalar::Double => bits,
        // A cast would be free to change the payload.
        Scalar::Float if value.is_nan() => bits >> 63 << 31 | 0x7f80_0000 | fraction(23).max(1),
        Scalar::Float => (value as f32).to_bits().into(),
        Scalar::Half if value.is_nan() => bits >> 63 << 15 | 0x7c00 | fraction(10).max(1),
        Scalar::Half => bits >> 63 << 15 | half_magnitude(value.abs()),
        Scalar::Int(_) | Scalar::Pointer(_) => return None,
    }))
}

fn half_magnitude(value: f64) -> u64 {
    let exponent = ((value.to_bits() >> DOUBLE_FRACTION) as i32 - 1023).clamp(-14, 16);
    let steps = (value * 2f64.powi(10 - exponent)).round_ties_even().min(2048.0) as u64;
    ((((exponent + 14) as u64) << 10) + steps).min(0x7c00)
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
}
