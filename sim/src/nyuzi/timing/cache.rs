//! The tags and replacement bits of a cache.
//!
//! Replacement is a binary tree for each set, whose bits point away from the way used last. Node 1
//! is the root, and node n has the children 2n and 2n + 1. The RTL departs from the textbook with 2
//! and with 8 ways, and so does this. Invalid ways get no preference.

use crate::nyuzi::Geometry;

/// No line has this number.
pub const NO_LINE: u32 = u32::MAX;

/// A place in a cache: set times ways, plus way.
pub type Slot = usize;

pub struct Tags {
    lines: Vec<u32>,
    trees: Vec<u32>,
    /// For each way, the nodes on its path and the values that a touch gives them.
    paths: [(u32, u32); 32],
    set_mask: u32,
    way_bits: u32,
}

impl Tags {
    pub fn new(geometry: Geometry) -> Self {
        let way_bits = geometry.ways.ilog2();
        let path = |way: usize| {
            let leaf = geometry.ways + way as u32 % geometry.ways;
            (0..way_bits).map(|level| leaf >> level).fold((0, 0), |(nodes, values), child| {
                (nodes | 1 << (child / 2), values | (!child & 1) << (child / 2))
            })
        };
        Self {
            lines: vec![NO_LINE; (geometry.sets * geometry.ways) as usize],
            trees: vec![0; geometry.sets as usize],
            paths: std::array::from_fn(path),
            set_mask: geometry.sets - 1,
            way_bits,
        }
    }

    pub fn slots(&self) -> usize {
        self.lines.len()
    }

    pub fn ways(&self) -> usize {
        1 << self.way_bits
    }

    /// The slot of `way` in the set of `line`.
    #[inline(always)]
    pub fn slot(&self, line: u32, way: usize) -> Slot {
        ((line & self.set_mask) << self.way_bits) as usize + way
    }

    #[inline(always)]
    pub fn find(&self, line: u32) -> Option<Slot> {
        let first = self.slot(line, 0);
        let way = self.lines[first..first + self.ways()].iter().position(|&held| held == line)?;
        Some(first + way)
    }

    #[inline(always)]
    pub fn line_in(&self, slot: Slot) -> u32 {
        self.lines[slot]
    }

    pub fn put(&mut self, slot: Slot, line: u32) {
        self.lines[slot] = line;
    }

    /// The way that the next fill of the set of `line` takes.
    pub fn victim_way(&self, line: u32) -> usize {
        let tree = self.trees[(line & self.set_mask) as usize];
        let leaf = (0..self.way_bits).fold(1, |node, _| 2 * node + (tree >> node & 1));
        // With two ways the RTL has the bit inverted, and evicts the way used last.
        (leaf as usize - self.ways()) ^ usize::from(self.way_bits == 1)
    }

    /// Chooses the victim for `line` and touches it. The caller puts the line there.
    pub fn claim_victim(&mut self, line: u32) -> Slot {
        let slot = self.slot(line, self.victim_way(line));
        self.touch(slot);
        slot
    }

    #[inline(always)]
    pub fn touch(&mut self, slot: Slot) {
        let way = slot & (self.ways() - 1);
        let tree = &mut self.trees[slot >> self.way_bits];
        if self.way_bits == 3 && way < 2 {
            // The RTL copies node 2 over node 5, which keeps way 3 out of use in a stream.
            *tree = *tree & !(1 << 5) | (*tree >> 2 & 1) << 5;
        }
        let (nodes, values) = self.paths[way % 32];
        *tree = *tree & !nodes | values;
    }

    pub fn clear_set(&mut self, line: u32) {
        let (first, ways) = (self.slot(line, 0), self.ways());
        self.lines[first..first + ways].fill(NO_LINE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_take_ways_in_the_hardwares_order() {
        let order = |ways, count| {
            let mut tags = Tags::new(Geometry { sets: 1, ways });
            (0..count).map(|_| tags.claim_victim(0)).collect::<Vec<_>>()
        };
        assert_eq!(order(1, 2), [0, 0]);
        assert_eq!(order(2, 3), [1, 1, 1]);
        assert_eq!(order(4, 5), [0, 2, 1, 3, 0]);
        assert_eq!(order(8, 10), [0, 4, 2, 6, 1, 5, 2, 7, 0, 4]);
        let mut all = order(32, 32);
        all.sort();
        assert_eq!(all, (0..32).collect::<Vec<_>>());
    }
}
