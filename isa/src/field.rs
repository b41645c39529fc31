//! The parts of an encoded instruction, for people to read.

/// A run of bits with one meaning. An instruction's fields follow each other without gaps: from
/// the top bit of a Nyuzi word, and byte by byte, each from its top bit, on x86.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// What the architecture calls it.
    pub name: &'static str,
    /// Its bits, as `0` and `1`.
    pub bits: String,
    /// What they say; empty if the name says it all.
    pub meaning: String,
}

impl Field {
    /// The field of the low `width` bits of `value`.
    pub fn new(name: &'static str, value: u32, width: u32, meaning: impl ToString) -> Field {
        let bits = (0..width).rev().map(|bit| if value >> bit & 1 == 1 { '1' } else { '0' });
        Field { name, bits: bits.collect(), meaning: meaning.to_string() }
    }
}
