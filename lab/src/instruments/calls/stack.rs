//! Which bytes of memory have been stored to since they were last free stack.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::thread::Unset;

const LINE_BYTES: u32 = 64;

#[derive(Default)]
pub(super) struct Stack {
    /// A bit for each byte of a line.
    stored: FxHashMap<u32, u64>,
    /// The words that hold a saved register which was not set.
    saved: FxHashMap<u32, Unset>,
}

/// Each line that `bytes` touch, with their bits in it.
fn lines(bytes: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
    let end = if bytes.is_empty() { 0 } else { bytes.end.div_ceil(LINE_BYTES) };
    (bytes.start / LINE_BYTES..end).map(move |line| {
        let below = |address: u32| {
            let count = address.saturating_sub(line * LINE_BYTES);
            1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
        };
        (line, below(bytes.end) & !below(bytes.start))
    })
}

impl Stack {
    pub fn fill(&mut self, bytes: Range<u32>) {
        lines(bytes).for_each(|(line, bits)| *self.stored.entry(line).or_default() |= bits);
    }

    pub fn store(&mut self, address: u32, size: u32, state: Option<Unset>) {
        let end = address.saturating_add(size);
        self.fill(address..end);
        for word in (address & !3..end).step_by(4) {
            match state.filter(|_| size >= 4) {
                Some(unset) => self.saved.insert(word, unset),
                None => self.saved.remove(&word),
            };
        }
    }

    pub fn free(&mut self, bytes: Range<u32>) {
        for (line, bits) in lines(bytes) {
            self.stored.entry(line).and_modify(|it| *it &= !bits);
        }
    }

    /// Whether none of these bytes has been stored to.
    pub fn is_unset(&self, address: u32, size: u32) -> bool {
        lines(address..address.saturating_add(size))
            .all(|(line, bits)| self.stored.get(&line).is_none_or(|it| it & bits == 0))
    }

    /// What was saved in these bytes, if all of them hold the same unset value.
    pub fn saved(&self, address: u32, size: u32) -> Option<Unset> {
        let first = *self.saved.get(&(address & !3)).filter(|_| !self.is_unset(address, size))?;
        let mut words = (address & !3..address.saturating_add(size)).step_by(4);
        words.all(|it| self.saved.get(&it).is_some_and(|it| it.why == first.why)).then_some(first)
    }
}
