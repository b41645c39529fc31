//! The conversions of `printf`, with glibc's choices where C leaves one. The driver's `vprintf`
//! prints with them.

use super::Cause;
/// The largest width or precision.
const MAX_FIELD: usize = 1 << 24;
/// No `double` has a digit other than zero this far from the point.
const EXACT_DIGITS: usize = 1100;
const POINTER_BITS: u32 = 64;
const FRACTION: u64 = (1 << 52) - 1;

/// Where the arguments come from.
pub trait Arguments {
    /// The next one, which has 32 or 64 bits.
    fn integer(&mut self, bits: u32) -> Result<u64, Cause>;
    /// At most `limit` bytes of the string at an address.
    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Cause>;
}

/// What stands between a `%` and its conversion letter.
#[derive(Default)]
struct Field {
    left: bool,
    zeros: bool,
    alternate: bool,
    /// What goes before a number that is not negative.
    positive: &'static str,
    width: usize,
    precision: Option<usize>,
    /// The width of an integer argument.
    bits: u32,
}

/// What `printf` prints for a format.
pub fn format<A: Arguments>(mut rest: &[u8], source: &mut A) -> Result<Vec<u8>, Cause> {
    let mut out = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        let mut field = Field::parse(&mut rest, source)?;
        let letter = rest.split_off_first().copied();
        let letter =
            letter.ok_or_else(|| Cause::Format("the format ends inside a conversion".into()))?;
        match letter {
            b'%' => out.push(b'%'),
            b'c' => field.text(&[source.integer(32)? as u8], &mut out),
            b's' => {
                let limit = field.precision.unwrap_or(usize::MAX);
                match source.integer(POINTER_BITS)? {
                    0 => field.text(if limit < 6 { b"" } else { b"(null)" }, &mut out),
                    address => field.text(&source.string(address, limit)?, &mut out),
                }
            }
            b'p' => {
                (field.alternate, field.bits) = (true, POINTER_BITS);
                match source.integer(POINTER_BITS)? {
                    0 => field.text(b"(nil)", &mut out),
                    address => field.integer(b'x', address, &mut out),
                }
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' => {
                field.integer(letter, source.integer(field.bits.max(32))?, &mut out);
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A' => {
                field.float(letter, f64::from_bits(source.integer(64)?), &mut out);
            }
            _ => {
                let letter = letter.escape_ascii();
                return Err(Cause::Format(format!("there is no conversion `%{letter}`")));
            }
        }
    }
    Ok(out)
}

impl Field {
    fn parse<A: Arguments>(rest: &mut &[u8], source: &mut A) -> Result<Field, Cause> {
        let mut field = Field::default();
        loop {
            match rest.first() {
                Some(b'-') => field.left = true,
                Some(b'0') => field.zeros = true,
                Some(b'#') => field.alternate = true,
                Some(b'+') => field.positive = "+",
                Some(b' ') if field.positive.is_empty() => field.positive = " ",
                Some(b' ' | b'\'') => {}
                _ => break,
            }
            *rest = &rest[1..];
        }
        let mut number = |rest: &mut &[u8]| {
            if skip(rest, "*") {
                return source.integer(32).map(|bits| i64::from(bits as i32));
            }
            let mut value = 0i64;
            while let Some((digit @ b'0'..=b'9', after)) = rest.split_first() {
                (value, *rest) = (value.min(1 << 40) * 10 + i64::from(digit - b'0'), after);
            }
            Ok(value)
        };
        let width = number(rest)?;
        field.left |= width < 0;
        field.width = width.unsigned_abs() as usize;
        if skip(rest, ".") {
            field.precision = number(rest)?.try_into().ok();
        }
        if field.width.max(field.precision.unwrap_or(0)) > MAX_FIELD {
            return Err(Cause::Format(format!("a width or precision is over {MAX_FIELD}")));
        }
        let long = POINTER_BITS;
        let lengths =
            [("hh", 8), ("h", 16), ("ll", 64), ("j", 64), ("l", long), ("z", long), ("t", long)];
        field.bits =
            lengths.iter().find(|length| skip(rest, length.0)).map_or(32, |length| length.1);
        Ok(field)
    }

    fn text(&self, text: &[u8], out: &mut Vec<u8>) {
        self.pad("", text, false, out);
    }

    fn pad(&self, prefix: &str, body: &[u8], zeros: bool, out: &mut Vec<u8>) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, zeros) {
            (true, _) => (0, 0, gap),
            (false, true) => (0, gap, 0),
            (false, false) => (gap, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix.bytes());
        out.resize(out.len() + between, b'0');
        out.extend(body);
        out.resize(out.len() + after, b' ');
    }

    fn integer(&self, letter: u8, word: u64, out: &mut Vec<u8>) {
        let unused = 64 - self.bits;
        let (value, signed) = (word << unused >> unused, (word << unused) as i64 >> unused);
        let marked = |prefix| if self.alternate && value != 0 { prefix } else { "" };
        let (prefix, digits) = match letter {
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{value:o}")),
            b'x' => (marked("0x"), format!("{value:x}")),
            b'X' => (marked("0X"), format!("{value:X}")),
            b'b' => (marked("0b"), format!("{value:b}")),
            _ => (if signed < 0 { "-" } else { self.positive }, signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let zeros = self.precision.unwrap_or(1).saturating_sub(digits.len());
        let body = "0".repeat(zeros.max(usize::from(letter == b'o' && self.alternate))) + digits;
        self.pad(prefix, body.as_bytes(), self.zeros && self.precision.is_none(), out);
    }

    fn float(&self, letter: u8, value: f64, out: &mut Vec<u8>) {
        let mut prefix = if value.is_sign_negative() { "-" } else { self.positive }.to_owned();
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (mut digits, exponent) = match letter.to_ascii_lowercase() {
            _ if value.is_nan() => ("nan".to_owned(), String::new()),
            _ if value.is_infinite() => ("inf".to_owned(), String::new()),
            b'f' => (fixed(magnitude, precision), String::new()),
            b'e' => with_exponent(scientific(magnitude, precision)),
            b'g' => self.shortest(magnitude, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision)
            }
        };
        if self.alternate && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        digits += &exponent;
        if letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), self.zeros && value.is_finite(), out);
    }

    fn shortest(&self, magnitude: f64, significant: usize) -> (String, String) {
        let (digits, power) = scientific(magnitude, significant - 1);
        let (mut digits, exponent) = if (-4..significant as i64).contains(&power) {
            (fixed(magnitude, (significant as i64 - 1 - power) as usize), String::new())
        } else {
            with_exponent((digits, power))
        };
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, exponent)
    }
}

fn skip(rest: &mut &[u8], prefix: &str) -> bool {
    rest.strip_prefix(prefix.as_bytes()).map(|after| *rest = after).is_some()
}

fn fixed(magnitude: f64, precision: usize) -> String {
    let exact = precision.min(EXACT_DIGITS);
    format!("{magnitude:.exact$}") + &"0".repeat(precision - exact)
}

fn scientific(magnitude: f64, precision: usize) -> (String, i64) {
    let exact = precision.min(EXACT_DIGITS);
    let text = format!("{magnitude:.exact$e}");
    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned() + &"0".repeat(precision - exact), power.parse().unwrap_or(0))
}

fn with_exponent((digits, power): (String, i64)) -> (String, String) {
    (digits, format!("e{power:+03}"))
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    let biased = (magnitude.to_bits() >> 52) as i64;
    let mut significand = magnitude.to_bits() & FRACTION | u64::from(biased != 0) << 52;
    let needed = 13 - (significand.trailing_zeros() as usize / 4).min(13);
    let places = precision.unwrap_or(needed);
    if places < 13 {
        let dropped = 52 - 4 * places;
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let fraction = format!("{:013x}", significand & FRACTION);
    let fraction: String = fraction.chars().chain(std::iter::repeat('0')).take(places).collect();
    let point = if places == 0 { "" } else { "." };
    let power = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
    (format!("{}{point}{fraction}", significand >> 52), format!("p{power:+}"))
}
