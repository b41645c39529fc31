//! Tells which instruction each [`Stage`](crate::nyuzi::Stage) of a thread belongs to.

use std::collections::VecDeque;

/// What an observer keeps of a thread's instructions that have not completed, oldest first.
pub(super) struct InFlight<T> {
    entries: VecDeque<T>,
    issued: usize,
}

impl<T> InFlight<T> {
    /// That of `thread`, which is added to `threads` if need be.
    pub fn of(threads: &mut Vec<Self>, thread: usize) -> &mut Self {
        let empty = || InFlight { entries: VecDeque::new(), issued: 0 };
        threads.resize_with(threads.len().max(thread + 1), empty);
        &mut threads[thread]
    }

    pub fn fetch(&mut self, entry: T) {
        self.entries.push_back(entry);
    }

    pub fn issue(&mut self, lanes_remain: bool) -> Option<&mut T> {
        let entry = self.entries.get_mut(self.issued)?;
        self.issued += usize::from(!lanes_remain);
        Some(entry)
    }

    pub fn complete(&mut self) -> Option<T> {
        self.issued = self.issued.saturating_sub(1);
        self.entries.pop_front()
    }

    pub fn roll_back(&mut self) -> impl Iterator<Item = T> {
        self.issued = 0;
        self.entries.drain(..)
    }
}
