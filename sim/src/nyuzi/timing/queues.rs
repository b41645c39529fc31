//! The queues of an L1 cache's misses and prefetches.

use super::arbiter::Unsent;
use trilane_isa::nyuzi::config::{Cache, Config, Prefetcher, Replacement};

#[derive(Clone, Copy, Default)]
pub struct Miss {
    pub line: u32,
    pub sync: bool,
    pub pc: u32,
    /// The threads that it will wake; 0 while the entry is free.
    waiters: u32,
}

/// The line that a thread has missed last, and how often in a row; see [`retry_limit`].
#[derive(Clone, Copy, Default)]
pub struct Streak {
    line: u32,
    misses: u32,
}

impl Streak {
    /// The misses of `line` so far.
    pub fn of(self, line: u32) -> u32 {
        if self.line == line { self.misses } else { 0 }
    }

    pub fn add(&mut self, line: u32) {
        *self = Self { line, misses: self.of(line).saturating_add(1) };
    }
}

/// One entry for each thread.
pub struct MissQueue {
    pub entries: Vec<Miss>,
    pub unsent: Unsent,
}

impl MissQueue {
    pub fn new(threads: usize) -> Self {
        Self { entries: vec![Miss::default(); threads], unsent: Unsent::default() }
    }

    /// Queues thread `index`'s miss, or joins another for the line. A `load_sync` never shares.
    pub fn add(&mut self, index: usize, line: u32, sync: bool, pc: u32) {
        let joinable = |it: &&mut Miss| it.waiters != 0 && it.line == line && !it.sync && !sync;
        if let Some(earlier) = self.entries.iter_mut().find(joinable) {
            earlier.waiters |= 1 << index;
        } else {
            self.entries[index] = Miss { line, sync, pc, waiters: 1 << index };
            self.unsent.add(index);
        }
    }

    /// Whether a thread waits for `line`.
    pub fn has(&self, line: u32) -> bool {
        self.entries.iter().any(|it| it.waiters != 0 && it.line == line)
    }

    /// Frees `entry`, and gives the threads that it wakes.
    pub fn finish(&mut self, entry: usize) -> u32 {
        std::mem::take(&mut self.entries[entry].waiters)
    }
}

/// The lines that a prefetcher has asked for.
pub struct Prefetches {
    /// The waiters are the threads whose loads have caught up with it.
    entries: Vec<Option<Miss>>,
    /// A mask of entries.
    pub unsent: u32,
}

impl Prefetches {
    pub fn new(entries: u32) -> Self {
        Self { entries: vec![None; entries as usize], unsent: 0 }
    }

    fn find(&self, line: u32) -> Option<usize> {
        self.entries.iter().position(|entry| entry.is_some_and(|it| it.line == line))
    }

    /// Does nothing if the queue is full, or has `line`.
    pub fn add(&mut self, line: u32, pc: u32) {
        if let (None, Some(free)) = (self.find(line), self.entries.iter().position(Option::is_none))
        {
            self.entries[free] = Some(Miss { line, pc, ..Miss::default() });
            self.unsent |= 1 << free;
        }
    }

    /// An entry for L2.
    pub fn send(&mut self) -> Option<(usize, Miss)> {
        let entry = self.unsent.trailing_zeros() as usize;
        self.unsent &= self.unsent.wrapping_sub(1);
        Some((entry, (*self.entries.get(entry)?)?))
    }

    /// Has thread `index` wait for `line`, if that is on its way. An unsent prefetch is dropped
    /// instead, since a load has the higher priority.
    pub fn join(&mut self, index: usize, line: u32) -> bool {
        let Some(entry) = self.find(line) else { return false };
        let sent = self.unsent >> entry & 1 == 0;
        let joined = |it: Miss| Miss { waiters: it.waiters | 1 << index, ..it };
        self.entries[entry] = self.entries[entry].filter(|_| sent).map(joined);
        self.unsent &= !(1 << entry);
        sent
    }

    /// Frees `entry`, and gives the threads that it wakes.
    pub fn finish(&mut self, entry: usize) -> u32 {
        self.entries[entry].take().map_or(0, |it| it.waiters)
    }
}

/// How often in a row a thread may miss one line of `cache`. After that it gets its word anyway,
/// since threads could evict each other's lines for ever, each before it is used.
pub fn retry_limit(config: &Config, cache: &Cache) -> u32 {
    // The RTL rules such caches out. With its own it mostly gets the line in the end.
    let is_likely = cache.ways < config.threads
        || cache.replacement != Replacement::Rtl
        || config.prefetcher != Prefetcher::None;
    if is_likely { 1 } else { 64 }
}
