//! The queue of an L1 cache's misses.

use super::arbiter::Unsent;

#[derive(Clone, Copy, Default)]
pub struct Miss {
    pub line: u32,
    pub sync: bool,
    /// The threads that it will wake; 0 while the entry is free.
    waiters: u32,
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
    pub fn add(&mut self, index: usize, line: u32, sync: bool) {
        let joinable = |it: &&mut Miss| it.waiters != 0 && it.line == line && !it.sync && !sync;
        if let Some(earlier) = self.entries.iter_mut().find(joinable) {
            earlier.waiters |= 1 << index;
        } else {
            self.entries[index] = Miss { line, sync, waiters: 1 << index };
            self.unsent.add(index);
        }
    }

    /// Frees `entry`, and gives the threads that it wakes.
    pub fn finish(&mut self, entry: usize) -> u32 {
        std::mem::take(&mut self.entries[entry].waiters)
    }
}
