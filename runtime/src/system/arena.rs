//! The part of Nyuzi's memory that the host gives out.

use std::collections::BTreeMap;

use trilane_sim::nyuzi::Memory;

const PAGE_BYTES: u32 = 4096;

#[derive(Default)]
pub(crate) struct Arena {
    /// Whether RAM may grow.
    pub grows: bool,
    /// Whether a store to what is free is a fault.
    pub is_guarded: bool,
    /// The end of each free stretch, by its start. No two touch.
    free: BTreeMap<u32, u32>,
}

impl Arena {
    /// Makes a stretch free.
    pub fn give(&mut self, memory: &mut Memory, mut start: u32, mut end: u32) {
        if self.is_guarded {
            memory.guard(start, end - start, true);
        }
        if let Some((&before, _)) = self.free.range(..start).next_back().filter(|it| *it.1 == start)
        {
            start = before;
        }
        end = self.free.remove(&end).unwrap_or(end);
        self.free.insert(start, end);
    }

    /// Takes the first stretch that has room for `bytes`, and after them for a `margin` that keeps
    /// its guard. Both are whole words.
    pub fn take(
        &mut self,
        memory: &mut Memory,
        bytes: u32,
        margin: u32,
        alignment: u32,
    ) -> Option<u32> {
        let span = bytes.checked_add(margin)?;
        let place = |(&start, &end): (&u32, &u32)| {
            let aligned = start.next_multiple_of(alignment);
            (end.checked_sub(aligned)? >= span).then_some((start, aligned, end))
        };
        if self.grows && !self.free.iter().any(|it| place(it).is_some()) {
            // Each step makes the translator start afresh, so they are large.
            let (size, needed) = (memory.size(), span.checked_next_multiple_of(PAGE_BYTES)?);
            let steps = [needed.max((size / 4).next_multiple_of(PAGE_BYTES)), needed];
            steps.into_iter().find_map(|step| memory.grow(size.checked_add(step)?))?;
            self.give(memory, size, memory.size());
        }
        let (start, aligned, end) = self.free.iter().find_map(place)?;
        self.free.remove(&start);
        self.free
            .extend([(start, aligned), (aligned + span, end)].into_iter().filter(|it| it.0 < it.1));
        if self.is_guarded {
            memory.guard(aligned, bytes, false);
        }
        Some(aligned)
    }
}
