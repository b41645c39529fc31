//! RAM, and the reservations of `load_sync`.
//!
//! There is one image of memory in both modes. The timing model's caches hold tags, and a store
//! reaches this image in the cycle in which other threads can first see it.

use trilane_isa::nyuzi::MAX_LANES;

use super::mapping::{MOST_BYTES, Words};
use super::trail::Trail;

/// A vector register. What lies beyond the machine's lanes means nothing.
pub(super) type Lanes = [u32; MAX_LANES];

/// The words of a cache line.
pub(super) type Line = [u32; LINE_WORDS];
pub(super) const LINE_WORDS: usize = LINE_BYTES as usize / 4;

/// The bytes in a cache line.
pub(super) const LINE_BYTES: u32 = 64;

/// The number of the line that holds `address`.
pub(super) const fn line_of(address: u32) -> u32 {
    address / LINE_BYTES
}

/// The position within its line of the word that holds `address`.
pub(super) const fn word_in_line(address: u32) -> usize {
    (address % LINE_BYTES / 4) as usize
}

/// The mask with the low `lanes` on.
#[inline(always)]
pub(super) const fn low_lanes(lanes: u32) -> u32 {
    ((1u64 << lanes) - 1) as u32
}

/// `old` with the lanes in `mask` taken from `new`.
#[inline(always)]
pub(super) fn blend(old: &mut [u32], new: &[u32], mask: u32) {
    let old = &mut old[..new.len()];
    if !mask & low_lanes(new.len() as u32) == 0 {
        return old.copy_from_slice(new);
    }
    for (lane, (old, new)) in old.iter_mut().zip(new).enumerate() {
        let taken = u32::from(mask & 1 << lane != 0).wrapping_neg();
        *old = new & taken | *old & !taken;
    }
}

/// Some bytes of one line, on their way to memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Store {
    pub line: u32,
    /// Bit i stands for byte i of the line.
    pub bytes: u64,
    pub data: Line,
}

impl Store {
    /// The low `size` bytes of `value`, at an address aligned to `size`.
    pub fn scalar(address: u32, size: u32, value: u32) -> Self {
        let bytes = ((1 << size) - 1) << (address % LINE_BYTES);
        Self { line: line_of(address), bytes, data: [value << (address % 4 * 8); LINE_WORDS] }
    }

    /// The `values` in `mask`, each of `size` bytes, 1 or 4. They end within the line of `address`.
    #[inline(always)]
    pub fn block(address: u32, size: u32, mask: u32, values: &[u32]) -> Self {
        let (mut bytes, mut data) = (0, [0; LINE_WORDS]);
        for (lane, &value) in (0..).zip(values) {
            let at = address % LINE_BYTES + lane * size;
            bytes |= (u64::from(mask >> lane & 1) * ((1 << size) - 1)) << at;
            data[word_in_line(at)] |=
                if size == 4 { value } else { (value & 0xff) << (at % 4 * 8) };
        }
        Self { line: line_of(address), bytes, data }
    }

    pub fn apply(&self, line: &mut Line) {
        let mut left = self.bytes;
        while left != 0 {
            let word = left.trailing_zeros() as usize / 4;
            // Spreads four bits to the bottom of four bytes, then fills those bytes.
            let bits = ((((left >> (4 * word)) as u32 & 15) * 0x0020_4081) & 0x0101_0101) * 0xff;
            line[word] = self.data[word] & bits | line[word] & !bits;
            left &= !(15 << (4 * word));
        }
    }

    /// Absorbs a later store to the same line.
    pub fn combine(&mut self, later: &Self) {
        later.apply(&mut self.data);
        self.bytes |= later.bytes;
    }
}

/// The machine's RAM, by physical address.
pub struct Memory {
    words: Words,
    /// A byte for each word, which tells translated code not to store there. It is empty until
    /// something is translated or guarded.
    pub(super) marks: Vec<u8>,
    /// The address of the first word marked [`TRANSLATED`] that has been written since.
    pub(super) overwritten_code: Option<u32>,
    /// An access below this address is one through a null pointer. It is a whole number of lines.
    pub(super) null_bytes: u32,
    /// Whether any word has been marked [`GUARDED`].
    pub(super) has_guards: bool,
    /// Where fast mode notes its accesses, if caches are to follow them.
    pub(super) trail: Option<Trail>,
}

/// Marks a word from which host code was made.
pub(super) const TRANSLATED: u8 = 1;
/// Marks the words of a line that a thread has reserved.
pub(super) const RESERVED: u8 = 2;
/// Marks a word just outside a device's buffer.
pub(super) const GUARDED: u8 = 4;

impl Memory {
    pub(super) fn new(words: Words) -> Self {
        Self {
            words,
            marks: Vec::new(),
            overwritten_code: None,
            null_bytes: 0,
            has_guards: false,
            trail: None,
        }
    }

    /// Adds zeroed RAM up to `size`, a whole number of pages. Gives `None` beyond 2 GiB, or if the
    /// host refuses.
    pub fn grow(&mut self, size: u32) -> Option<()> {
        (size <= MOST_BYTES && size.is_multiple_of(4096)).then(|| self.words.grow(size))?.ok()?;
        if !self.marks.is_empty() {
            self.marks.resize(self.words.len(), 0);
        }
        Some(())
    }

    /// Fixes RAM in the host's memory, and gives its address there, whose low 32 bits are 0. So a
    /// 64-bit pointer into it serves native code and Nyuzi's alike.
    pub fn share(&mut self) -> std::io::Result<u64> {
        self.words.pin().map(|()| self.words.as_mut_ptr().expose_provenance() as u64)
    }

    #[inline(always)]
    pub(super) fn note_access(&mut self, address: u32, pc: u32, stores: bool) {
        if let Some(trail) = &mut self.trail {
            trail.add(address, pc, stores);
        }
    }

    /// The marks of all words.
    pub(super) fn marks_mut(&mut self) -> &mut [u8] {
        if self.marks.is_empty() {
            self.marks = vec![0; self.words.len()];
        }
        &mut self.marks
    }

    /// Makes it an error for the program to write these words, and worth a warning to read them; or
    /// lifts that.
    pub fn guard(&mut self, address: u32, bytes: u32, is_on: bool) {
        self.has_guards |= is_on;
        for mark in self.marks_mut().iter_mut().skip(address as usize / 4).take(bytes as usize / 4)
        {
            *mark = if is_on { *mark | GUARDED } else { *mark & !GUARDED };
        }
    }

    #[inline(always)]
    pub(super) fn is_guarded(&self, address: u32) -> bool {
        self.has_guards
            && self.marks.get(address as usize / 4).is_some_and(|mark| mark & GUARDED != 0)
    }

    /// Whether the quick engines must leave an access of `bytes` at `address` to the general one.
    #[inline(always)]
    pub(super) fn is_suspect(&self, address: u32, bytes: u32) -> bool {
        address < self.null_bytes
            || self.has_guards
                && (0..bytes + address % 4)
                    .step_by(4)
                    .any(|it| self.is_guarded((address & !3).wrapping_add(it)))
    }

    /// The size in bytes.
    pub fn size(&self) -> u32 {
        self.words.len() as u32 * 4
    }

    /// The aligned word that holds `address`, if that is in RAM.
    #[inline(always)]
    pub fn word(&self, address: u32) -> Option<u32> {
        self.words.get(address as usize / 4).copied()
    }

    /// The `length` bytes from `address`, if they are all in RAM.
    pub fn read(&self, address: u32, length: u32) -> Option<Vec<u8>> {
        let end = address.checked_add(length).filter(|&end| end <= self.size())?;
        Some((address..end).map(|at| (self.words[at as usize / 4] >> (at % 4 * 8)) as u8).collect())
    }

    /// Copies `bytes` to `address`. Changes nothing and gives `None` unless they all fit in RAM.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        let end = address.checked_add(bytes.len().try_into().ok()?)?;
        (end <= self.size()).then_some(())?;
        (address..end).zip(bytes).try_for_each(|(at, &byte)| self.set(at, 1, byte.into()))
    }

    /// Writes the low `size` bytes of `value` at an address aligned to `size`.
    #[inline(always)]
    pub(super) fn set(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        let word = self.words.get_mut(address as usize / 4)?;
        let (shift, bits) = (address % 4 * 8, u32::MAX >> (32 - 8 * size));
        *word = if size == 4 { value } else { *word & !(bits << shift) | (value & bits) << shift };
        if self.marks.get(address as usize / 4).is_some_and(|mark| mark & TRANSLATED != 0) {
            self.overwritten_code.get_or_insert(address & !3);
        }
        Some(())
    }

    #[inline(always)]
    pub(super) fn lines(&self) -> &[Line] {
        self.words.as_chunks().0
    }

    /// A line in RAM, all of which counts as written.
    #[inline(always)]
    pub(super) fn line_mut(&mut self, line: u32) -> &mut Line {
        if let Some(&marks) = self.marks.as_chunks().0.get(line as usize) {
            let code = u128::from_le_bytes(marks) & u128::from_le_bytes([TRANSLATED; LINE_WORDS]);
            if code != 0 {
                let address = line * LINE_BYTES + code.trailing_zeros() / 8 * 4;
                self.overwritten_code.get_or_insert(address);
            }
        }
        &mut self.words.as_chunks_mut().0[line as usize]
    }

    /// The words and their marks, for translated code, which writes no marked word.
    pub(super) fn words_and_marks(&mut self) -> (&mut [u32], &[u8]) {
        (&mut self.words, &self.marks)
    }

    pub(super) fn commit(&mut self, store: &Store) {
        store.apply(self.line_mut(store.line));
    }
}

/// The line that each thread has reserved.
pub(super) struct Reservations {
    lines: Vec<Option<u32>>,
    /// Has bit `line % 64` for every reserved line, so that most stores need not search.
    filter: u64,
    /// Set by every change, and cleared by the translator.
    pub changed: bool,
}

impl Reservations {
    pub fn new(threads: usize) -> Self {
        Self { lines: vec![None; threads], filter: 0, changed: false }
    }

    pub fn lines(&self) -> impl Iterator<Item = u32> {
        self.lines.iter().flatten().copied()
    }

    pub fn take(&mut self, thread: usize, line: u32) {
        self.changed |= self.lines[thread].replace(line) != Some(line);
        self.filter |= 1 << (line % 64);
    }

    pub fn line(&self, thread: usize) -> Option<u32> {
        self.lines[thread]
    }

    pub fn holds(&self, thread: usize, line: u32) -> bool {
        self.lines[thread] == Some(line)
    }

    /// Cancels every reservation of `line`, as any store to it does.
    #[inline(always)]
    pub fn cancel(&mut self, line: u32) {
        if self.filter & 1 << (line % 64) != 0 {
            self.search_and_cancel(line);
        }
    }

    #[cold]
    fn search_and_cancel(&mut self, line: u32) {
        (self.filter, self.changed) = (0, true);
        for reserved in &mut self.lines {
            *reserved = reserved.filter(|&other| other != line);
            self.filter |= reserved.map_or(0, |other| 1 << (other % 64));
        }
    }
}
