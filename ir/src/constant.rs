//! Constants. They carry no type: the value that holds one does.
//!
//! Each constant has one spelling, so that equal constants compare equal.

use crate::Symbol;

/// A compile-time value. With a vector type, anything but `Elements` fills every lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// `undef` or `poison`.
    Undef,
    /// The bits of an integer, float or pointer, zero-extended. `Bits(0)` is also a zeroed aggregate.
    Bits(u64),
    /// An integer too large for `Bits`: its zero-extended words, lowest first, the last not zero.
    Wide(Box<[u64]>),
    /// A symbol's address plus a byte offset, as a pointer or an integer of pointer width.
    Address(Symbol, i64),
    /// The members of an aggregate, or the lanes of a vector when they are not all the same.
    Elements(Box<[Constant]>),
}

impl Constant {
    /// The `bits`-wide integer whose word `n` (lowest first) is `word(n)`.
    pub fn from_words(bits: u32, word: impl Fn(u32) -> u64) -> Constant {
        let masked = |n: u32| word(n) & low_bits(bits - n * 64);
        if bits <= 64 {
            return Constant::Bits(masked(0));
        }
        let mut words: Vec<u64> = (0..bits.div_ceil(64)).map(masked).collect();
        while words.len() > 1 && words.last() == Some(&0) {
            words.pop();
        }
        match words[..] {
            [only] => Constant::Bits(only),
            _ => Constant::Wide(words.into()),
        }
    }

    /// `value`, sign-extended or truncated to `bits`.
    pub fn int(bits: u32, value: i64) -> Constant {
        Constant::from_words(bits, |n| if n == 0 { value as u64 } else { (value >> 63) as u64 })
    }

    /// The vector with these lanes.
    pub fn vector(mut lanes: Vec<Constant>) -> Constant {
        if lanes.windows(2).all(|pair| pair[0] == pair[1]) {
            lanes.pop().unwrap_or(Constant::Undef)
        } else {
            Constant::Elements(lanes.into())
        }
    }

    /// A lane of a vector or a member of an aggregate.
    pub fn element(&self, index: usize) -> &Constant {
        match self {
            Constant::Elements(elements) => elements.get(index).unwrap_or(&Constant::Undef),
            same_everywhere => same_everywhere,
        }
    }

    /// Word `n` of an integer; zero past its end and for anything that is not a number.
    pub fn word(&self, n: u32) -> u64 {
        match self {
            Constant::Bits(bits) if n == 0 => *bits,
            Constant::Wide(words) => words.get(n as usize).copied().unwrap_or(0),
            _ => 0,
        }
    }
}

fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_numbers_have_one_spelling() {
        assert_eq!(Constant::int(7, -1), Constant::Bits(127));
        assert_eq!(Constant::int(128, 5), Constant::Bits(5));
        assert_eq!(Constant::int(65, -1), Constant::Wide([u64::MAX, 1].into()));
        assert_eq!(Constant::vector(vec![Constant::Bits(3); 4]), Constant::Bits(3));
    }
}
