//! Pseudo-LRU replacement, as the hardware has it.

use trilane_isa::nyuzi::config::{Cache, Replacement};

/// A binary tree for each set, whose bits point away from the way used last. Node 1 is the root,
/// and node n has the children 2n and 2n + 1.
pub struct Trees {
    trees: Vec<u32>,
    /// For each way, the nodes on its path and the values that a touch gives them.
    paths: [(u32, u32); 32],
    ways: u32,
    /// The RTL's two faults. With two ways it has the bit inverted, and evicts the way used last.
    /// With eight, a touch of way 0 or 1 copies node 2 over node 5, so a stream never uses way 3.
    inverted: bool,
    miswired_ways: usize,
}

impl Trees {
    pub fn new(cache: &Cache) -> Self {
        let (ways, rtl) = (cache.ways, cache.replacement == Replacement::Rtl);
        let path = |way: usize| {
            let leaf = ways + way as u32 % ways;
            (0..ways.ilog2()).map(|level| leaf >> level).fold((0, 0), |(nodes, values), child| {
                (nodes | 1 << (child / 2), values | (!child & 1) << (child / 2))
            })
        };
        Self {
            trees: vec![0; cache.sets as usize],
            paths: std::array::from_fn(path),
            ways,
            inverted: rtl && ways == 2,
            miswired_ways: if rtl && ways == 8 { 2 } else { 0 },
        }
    }

    /// Whether touching `way` would change nothing.
    #[inline(always)]
    pub fn is_settled(&self, set: usize, way: usize) -> bool {
        self.touched(self.trees[set], way) == self.trees[set]
    }

    #[inline(always)]
    fn touched(&self, mut tree: u32, way: usize) -> u32 {
        if way < self.miswired_ways {
            tree = tree & !(1 << 5) | (tree >> 2 & 1) << 5;
        }
        let (nodes, values) = self.paths[way % 32];
        tree & !nodes | values
    }

    pub fn victim(&self, set: usize) -> usize {
        let leaf =
            (0..self.ways.ilog2()).fold(1, |node, _| 2 * node + (self.trees[set] >> node & 1));
        (leaf - self.ways) as usize ^ usize::from(self.inverted)
    }

    #[inline(always)]
    pub fn touch(&mut self, set: usize, way: usize) {
        self.trees[set] = self.touched(self.trees[set], way);
    }
}
