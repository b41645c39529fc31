//! The formatting of `vprintf`: C's conversions, with `l` meaning 64 bits.

use super::Cause;

/// Widths and precisions above this are cut to it.
const FIELD_LIMIT: usize = 1 << 15;

/// Where the values come from.
pub(super) trait Values {
    fn next(&mut self, bytes: u8) -> Result<u64, Cause>;
    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Cause>;
}

struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    bits: u32,
    letter: u8,
}

fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| set.contains(byte)).count());
    taken
}

fn number(rest: &mut &[u8], values: &mut impl Values) -> Result<i64, Cause> {
    let limit = FIELD_LIMIT as i64;
    if let Some(after) = rest.strip_prefix(b"*") {
        *rest = after;
        return Ok(i64::from(values.next(4)? as i32).clamp(-limit, limit));
    }
    let digits = take(rest, b"0123456789").iter();
    Ok(digits.fold(0, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(limit)))
}

pub(super) fn format(mut rest: &[u8], values: &mut impl Values) -> Result<Vec<u8>, Cause> {
    let mut text = Vec::new();
    while let Some(percent) = rest.iter().position(|byte| *byte == b'%') {
        text.extend(&rest[..percent]);
        let written = &rest[percent..];
        rest = &written[1..];
        let mut flags = take(&mut rest, b"-+ #0").to_vec();
        let width = number(&mut rest, values)?;
        flags.extend((width < 0).then_some(b'-'));
        let mut precision = None;
        if !take(&mut rest, b".").is_empty() {
            precision = usize::try_from(number(&mut rest, values)?).ok();
        }
        let bits = match take(&mut rest, b"hlzjt") {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let letter = rest.split_off_first().copied().unwrap_or(0);
        let width = width.unsigned_abs() as usize;
        let conversion = Conversion { flags, width, precision, bits, letter };
        match letter {
            b'%' => text.push(b'%'),
            b'c' => conversion.pad(&mut text, "", &[values.next(4)? as u8], false),
            b's' => {
                let string = match values.next(8)? {
                    0 => b"(null)".to_vec(),
                    address => values.string(address, precision.unwrap_or(usize::MAX))?,
                };
                conversion.pad(&mut text, "", &string, false);
            }
            b'p' => {
                conversion.pad(&mut text, "", format!("{:#x}", values.next(8)?).as_bytes(), false)
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                conversion.integer(&mut text, values.next(if bits == 64 { 8 } else { 4 })?);
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                conversion.float(&mut text, f64::from_bits(values.next(8)?));
            }
            _ => text.extend(&written[..written.len() - rest.len()]),
        }
    }
    text.extend(rest);
    Ok(text)
}

/// The digits and the decimal exponent.
fn scientific(value: f64, precision: usize) -> (String, i64) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

/// The hexadecimal digits and the binary exponent.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, i64) {
    let field = (value.to_bits() >> 52) as i64;
    let mut mantissa = value.to_bits() & ((1 << 52) - 1) | u64::from(field != 0) << 52;
    if let Some(kept @ ..13) = precision {
        let dropped = 52 - 4 * kept;
        mantissa += (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    let fraction = format!("{:013x}", mantissa & ((1 << 52) - 1));
    let length = precision.unwrap_or(fraction.trim_end_matches('0').len());
    let digits = format!("{:x}.{fraction:0<length$.length$}", mantissa >> 52);
    (digits.trim_end_matches('.').to_owned(), if value == 0.0 { 0 } else { field.max(1) - 1023 })
}

impl Conversion {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        let shown = [(negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        shown.into_iter().find(|(applies, _)| *applies).map_or("", |(_, sign)| sign)
    }

    fn pad(&self, text: &mut Vec<u8>, prefix: &str, body: &[u8], allows_zeros: bool) {
        let (start, fill) = (text.len(), self.width.saturating_sub(prefix.len() + body.len()));
        let [before, zeros, after] = match (self.has(b'-'), self.has(b'0') && allows_zeros) {
            (true, _) => [0, 0, fill],
            (false, true) => [0, fill, 0],
            (false, false) => [fill, 0, 0],
        };
        text.extend(std::iter::repeat_n(b' ', before).chain(prefix.bytes()));
        text.extend(std::iter::repeat_n(b'0', zeros).chain(body.iter().copied()));
        text.extend(std::iter::repeat_n(b' ', after));
        if self.letter.is_ascii_uppercase() {
            text[start..].make_ascii_uppercase();
        }
    }

    fn integer(&self, text: &mut Vec<u8>, value: u64) {
        let unused = 64 - self.bits;
        let (signed, value) = ((value << unused) as i64 >> unused, value << unused >> unused);
        let (prefix, mut digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{value:o}")),
            _ => (if self.has(b'#') && value != 0 { "0x" } else { "" }, format!("{value:x}")),
        };
        if value == 0 {
            digits.clear();
        }
        let octal_mark = usize::from(self.letter == b'o' && self.has(b'#'));
        let length = self.precision.unwrap_or(1).max(digits.len() + octal_mark);
        self.pad(text, prefix, format!("{digits:0>length$}").as_bytes(), self.precision.is_none());
    }

    fn float(&self, text: &mut Vec<u8>, value: f64) {
        let (sign, value) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return self.pad(text, sign, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let (precision, letter) = (self.precision.unwrap_or(6), self.letter.to_ascii_lowercase());
        let decimal = |(digits, exponent): (String, i64)| (digits, format!("e{exponent:+03}"));
        let (mut digits, suffix) = match letter {
            b'f' => (format!("{value:.precision$}"), String::new()),
            b'e' => decimal(scientific(value, precision)),
            b'a' => {
                let (digits, exponent) = hexadecimal(value, self.precision);
                (digits, format!("p{exponent:+}"))
            }
            _ => {
                let last = precision.max(1) - 1;
                match scientific(value, last) {
                    (_, exponent) if (-4..=last as i64).contains(&exponent) => {
                        (format!("{value:.*}", (last as i64 - exponent) as usize), String::new())
                    }
                    far => decimal(far),
                }
            }
        };
        match (self.has(b'#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if letter == b'g' => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        let prefix = format!("{sign}{}", if letter == b'a' { "0x" } else { "" });
        self.pad(text, &prefix, (digits + &suffix).as_bytes(), true);
    }
}
