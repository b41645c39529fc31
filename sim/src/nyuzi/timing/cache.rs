//! The tags of a cache.

use trilane_isa::nyuzi::config::Cache;

use super::trees::Trees;
use crate::nyuzi::policy::{Access, Policies, Replace, Way};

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
    policy: Option<Policy>,
    set_mask: u32,
    way_bits: u32,
}

struct Policy {
    replace: Box<dyn Replace>,
    /// By slot.
    ways: Vec<Way>,
    accesses: u64,
}

impl Tags {
    pub fn new(cache: &Cache, seed: u32, policies: &Policies) -> Self {
        let slots = (cache.sets * cache.ways) as usize;
        let policy = |replace| Policy { replace, ways: vec![Way::default(); slots], accesses: 0 };
        Self {
            lines: vec![NO_LINE; slots],
            settled: vec![(NO_LINE, 0); cache.sets as usize],
            trees: Trees::new(cache),
            policy: policies.replacement(cache, seed).map(policy),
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
    pub fn look_up(
        &mut self,
        line: u32,
        counts: bool,
        access: impl FnOnce() -> Access,
    ) -> Option<Slot> {
        match self.settled[self.set(line)] {
            (settled, slot) if settled == line => Some(slot as Slot),
            _ if !counts => self.find(line),
            _ if self.policy.is_some() => self.find_and_tell(access()),
            _ => self.find_and_touch(line),
        }
    }

    #[inline(never)]
    fn find_and_touch(&mut self, line: u32) -> Option<Slot> {
        let slot = self.find(line)?;
        let (set, way) = (self.set(line), slot & (self.ways() - 1));
        self.trees.touch(set, way);
        let is_settled = self.trees.is_settled(set, way);
        self.settled[set] = (if is_settled { line } else { NO_LINE }, slot as u32);
        Some(slot)
    }

    #[cold]
    fn find_and_tell(&mut self, access: Access) -> Option<Slot> {
        let slot = self.find(access.line)?;
        let (set, way, policy) = (self.set(access.line), slot % self.ways(), self.policy.as_mut()?);
        policy.accesses += 1;
        policy.ways[slot].used = policy.accesses;
        policy.replace.hit(set, way, access);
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

    /// The way that the tree of the set of `line` points to.
    pub fn victim_way(&self, line: u32) -> usize {
        self.trees.victim(self.set(line))
    }

    /// Chooses the victim for an access, which counts as a fill. The caller puts the line there.
    pub fn claim_victim(&mut self, access: Access) -> Slot {
        let (set, first, count) = (self.set(access.line), self.slot(access.line, 0), self.ways());
        self.settled[set].0 = NO_LINE;
        // The trees move on even for a line that is there already, which a policy sees as a hit.
        if let Some(slot) = self.policy.is_some().then(|| self.find_and_tell(access)).flatten() {
            return slot;
        }
        let Some(Policy { replace, ways, accesses }) = &mut self.policy else {
            let way = self.trees.victim(set);
            self.trees.touch(set, way);
            return first + way;
        };
        let ways = &mut ways[first..first + count];
        for (way, &line) in ways.iter_mut().zip(&self.lines[first..]) {
            way.line = (line != NO_LINE).then_some(line);
        }
        let way = replace.replace(set, ways, access);
        assert!(way < count, "the replacement policy chose way {way} of {count}");
        *accesses += 1;
        (ways[way].filled, ways[way].used) = (*accesses, *accesses);
        first + way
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
        let mut cache = crate::nyuzi::Config::default().l1d;
        (cache.sets, cache.ways, cache.replacement) = (1, ways, replacement);
        Tags::new(&cache, 1, &Policies::default())
    }

    fn load(line: u32) -> Access {
        Access { line, pc: 0, core: 0, purpose: crate::nyuzi::policy::Purpose::Load }
    }

    fn fills(tags: &mut Tags, count: usize) -> Vec<usize> {
        (0..count).map(|_| tags.claim_victim(load(0))).collect()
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
            assert_eq!(tags.look_up(7, true, || load(7)), Some(0));
            assert_eq!(fills(&mut tags, 4), expected);
        }
    }
}
