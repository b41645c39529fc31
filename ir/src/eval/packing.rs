//! Moves between lanes and bytes. In memory and in a bitcast, lanes lie end to end with no
//! padding, lowest first, even when their width is no multiple of eight.

use super::Shape;

impl Shape {
    /// The bytes that a load or store touches.
    pub(crate) fn bytes(self) -> usize {
        (self.bits as usize * self.lanes).div_ceil(8)
    }

    /// Writes `words` to `bytes`, which has the length [`Shape::bytes`].
    pub(crate) fn pack(self, words: &[u64], bytes: &mut [u8]) {
        if self.bits == 32 {
            for (lane, &word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
                *lane = (word as u32).to_le_bytes();
            }
            return;
        }
        let (mut pending, mut count, mut next) = (0u128, 0, 0);
        for (&word, bits) in words.iter().zip(self.word_widths()) {
            pending |= u128::from(word) << count;
            count += bits;
            while count >= 8 {
                bytes[next] = pending as u8;
                (pending, count, next) = (pending >> 8, count - 8, next + 1);
            }
        }
        if count > 0 {
            bytes[next] = pending as u8;
        }
    }

    /// The reverse of [`Shape::pack`].
    pub(crate) fn unpack(self, bytes: &[u8], words: &mut [u64]) {
        if self.bits == 32 {
            for (&lane, word) in bytes.as_chunks().0.iter().zip(words) {
                *word = u64::from(u32::from_le_bytes(lane));
            }
            return;
        }
        let (mut pending, mut count, mut next) = (0u128, 0, 0);
        for (word, bits) in words.iter_mut().zip(self.word_widths()) {
            while count < bits {
                pending |= u128::from(bytes[next]) << count;
                (count, next) = (count + 8, next + 1);
            }
            *word = pending as u64 & super::low_bits(bits);
            (pending, count) = (pending >> bits, count - bits);
        }
    }

    /// How many bits are in use in each word, without end.
    pub(crate) fn word_widths(self) -> impl Iterator<Item = u32> {
        let mut left = 0;
        std::iter::repeat_with(move || {
            if left == 0 {
                left = self.bits;
            }
            let width = left.min(64);
            left -= width;
            width
        })
    }
}
