//! The enable mask, widened beyond the hardware's 32 threads.

use trilane_isa::nyuzi::config::MAX_THREADS;

const GROUP: usize = 32;

/// The threads that run.
#[derive(Clone, Debug)]
pub(super) struct ThreadSet {
    groups: [u32; MAX_THREADS as usize / GROUP],
    threads: usize,
    len: u32,
    changes: u32,
}

impl ThreadSet {
    /// None of a machine's `threads`.
    pub fn new(threads: usize) -> Self {
        Self { groups: [0; _], threads, len: 0, changes: 0 }
    }

    #[inline(always)]
    pub fn contains(&self, id: usize) -> bool {
        self.groups[id / GROUP % self.groups.len()] >> (id % GROUP) & 1 != 0
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A number that differs after every change.
    #[inline(always)]
    pub fn changes(&self) -> u32 {
        self.changes
    }

    /// The first member at or after `id`, going round. The set must not be empty.
    pub fn next_from(&self, id: usize) -> usize {
        let id = if id < self.threads { id } else { 0 };
        match self.groups[id / GROUP] >> (id % GROUP) {
            0 => {
                let used = self.threads.div_ceil(GROUP);
                let mut later = (id / GROUP + 1..used).chain(0..used);
                let group = later.find(|&group| self.groups[group] != 0).unwrap_or(0);
                group * GROUP + self.groups[group].trailing_zeros() as usize
            }
            rest => id + rest.trailing_zeros() as usize,
        }
    }

    /// The member that has `skipped` members before it.
    pub fn nth(&self, skipped: u32) -> usize {
        (0..skipped).fold(self.next_from(0), |id, _| self.next_from(id + 1))
    }

    pub fn set(&mut self, id: usize, running: bool) {
        self.write(id, 1 << (id % GROUP), running);
    }

    /// A write of `mask` to the resume or suspend register by thread `writer`. All ones reach every
    /// thread, and any other mask the writer's own group of 32.
    pub fn write(&mut self, writer: usize, mask: u32, running: bool) {
        for (index, group) in self.groups.iter_mut().enumerate().take(self.threads.div_ceil(GROUP))
        {
            if mask == u32::MAX || index == writer / GROUP {
                let existing = u32::MAX >> (GROUP - (self.threads - index * GROUP).min(GROUP));
                let new = if running { *group | mask & existing } else { *group & !mask };
                self.len = self.len - group.count_ones() + new.count_ones();
                self.changes = self.changes.wrapping_add((new != *group).into());
                *group = new;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_reaches_the_writers_group_unless_it_is_all_ones() {
        let mut set = ThreadSet::new(70);
        set.write(40, 0b101, true);
        assert_eq!(
            [set.nth(0), set.nth(1), set.next_from(35), set.next_from(70)],
            [32, 34, 32, 32]
        );
        set.write(40, u32::MAX, true);
        set.write(69, 1 << 5, false);
        assert_eq!((set.len(), set.contains(69), set.next_from(69)), (69, false, 0));
    }
}
