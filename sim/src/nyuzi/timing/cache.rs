//! The tags of a cache.

use super::policy::replacement::{self, Replace, Trees};
use trilane_isa::nyuzi::config::Cache;

/// No line has this number.
pub const NO_LINE: u32 = u32::MAX;

/// A place in a cache: set times ways, plus way.
pub type Slot = usize;

pub struct Tags {
    lines: Vec<u32>,
    /// For each set, a line that another hit would not move in the order of replacement, and its slot.
    settled: Vec<(u32, u32)>,
    trees: Trees,
    /// What takes the place of the trees, if anything.
    policy: Option<Box<dyn Replace>>,
    set_mask: u32,
    way_bits: u32,
}

impl Tags {
    pub fn new(cache: &Cache, seed: u32) -> Self {
        Self {
            lines: vec![NO_LINE; (cache.sets * cache.ways) as usize],
            settled: vec![(NO_LINE, 0); cache.sets as usize],
            trees: Trees::new(cache),
            policy: replacement::build(cache, seed),
            set_mask: cache.sets - 1,
            way_bits: cache.ways.ilog2(),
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

    /// Finds `line`, and tells the replacement policy if that `counts` as a use.
    #[inline(always)]
    pub fn look_up(&mut self, line: u32, counts: bool) -> Option<Slot> {
        match self.settled[self.set(line)] {
            (settled, slot) if settled == line => Some(slot as Slot),
            _ if counts => self.find_and_touch(line),
            _ => self.find(line),
        }
    }

    #[inline(never)]
    fn find_and_touch(&mut self, line: u32) -> Option<Slot> {
        let slot = self.find(line)?;
        let (set, way) = (self.set(line), slot & (self.ways() - 1));
        match &mut self.policy {
            None => {
                self.trees.touch(set, way);
                let is_settled = self.trees.is_settled(set, way);
                self.settled[set] = (if is_settled { line } else { NO_LINE }, slot as u32);
            }
            Some(policy) => policy.touch(set, way),
        }
        Some(slot)
    }

    #[inline(always)]
    fn set(&self, line: u32) -> usize {
        (line & self.set_mask) as usize
    }

    #[inline(always)]
    pub fn line_in(&self, slot: Slot) -> u32 {
        self.lines[slot]
    }

    pub fn put(&mut self, slot: Slot, line: u32) {
        self.lines[slot] = line;
        self.settled[slot >> self.way_bits].0 = NO_LINE;
    }

    /// The way that the next fill of the set of `line` takes.
    pub fn victim_way(&self, line: u32) -> usize {
        self.policy.as_deref().unwrap_or(&self.trees).victim(self.set(line))
    }

    /// Chooses the victim for `line`, which counts as a fill. The caller puts the line there.
    pub fn claim_victim(&mut self, line: u32) -> Slot {
        let (set, way) = (self.set(line), self.victim_way(line));
        self.settled[set].0 = NO_LINE;
        self.policy.as_deref_mut().unwrap_or(&mut self.trees).fill(set, way);
        self.slot(line, way)
    }

    pub fn clear_set(&mut self, line: u32) {
        (0..self.ways()).for_each(|way| self.put(self.slot(line, way), NO_LINE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use trilane_isa::nyuzi::config::Replacement::{self, Fifo, Lru, Plru, Random, Rtl};

    fn one_set(replacement: Replacement, ways: u32) -> Tags {
        let mut cache = crate::nyuzi::Config::default().l2;
        (cache.sets, cache.ways, cache.replacement) = (1, ways, replacement);
        Tags::new(&cache, 1)
    }

    fn fills(tags: &mut Tags, count: usize) -> Vec<usize> {
        (0..count).map(|_| tags.claim_victim(0)).collect()
    }

    #[test]
    fn fills_take_ways_in_the_hardwares_order() {
        assert_eq!(fills(&mut one_set(Rtl, 1), 2), [0, 0]);
        assert_eq!(fills(&mut one_set(Rtl, 2), 3), [1, 1, 1]);
        assert_eq!(fills(&mut one_set(Rtl, 4), 5), [0, 2, 1, 3, 0]);
        assert_eq!(fills(&mut one_set(Rtl, 8), 10), [0, 4, 2, 6, 1, 5, 2, 7, 0, 4]);
    }

    #[test]
    fn the_other_policies_use_every_way() {
        assert_eq!(fills(&mut one_set(Plru, 2), 3), [0, 1, 0]);
        assert_eq!(fills(&mut one_set(Plru, 8), 9), [0, 4, 2, 6, 1, 5, 3, 7, 0]);
        let drawn = fills(&mut one_set(Random, 4), 40);
        assert!((0..4).all(|way| drawn.contains(&way)));
        for (policy, expected) in [(Lru, [1, 2, 3, 0]), (Fifo, [0, 1, 2, 3])] {
            let mut tags = one_set(policy, 4);
            fills(&mut tags, 4);
            tags.put(0, 7);
            assert_eq!(tags.look_up(7, true), Some(0));
            assert_eq!(fills(&mut tags, 4), expected);
        }
    }
}
