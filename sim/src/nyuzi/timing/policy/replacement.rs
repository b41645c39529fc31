//! Choosing the line that makes room. Invalid ways get no preference.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use trilane_isa::nyuzi::config::{Cache, Replacement};

pub trait Replace: Send {
    /// The way that the next fill of `set` takes.
    fn victim(&self, set: usize) -> usize;
    /// A hit.
    fn touch(&mut self, set: usize, way: usize);
    /// A new line.
    fn fill(&mut self, set: usize, way: usize) {
        self.touch(set, way);
    }
}

/// `None` for the trees, which the cache holds itself.
pub fn build(cache: &Cache, seed: u32) -> Option<Box<dyn Replace>> {
    let ways = cache.ways as usize;
    let stamps = |counts_hits| {
        Box::new(Stamps { stamps: vec![0; cache.sets as usize * ways], ways, now: 0, counts_hits })
    };
    Some(match cache.replacement {
        Replacement::Rtl | Replacement::Plru => return None,
        Replacement::Lru => stamps(true),
        Replacement::Fifo => stamps(false),
        Replacement::Random => {
            Box::new(Random { random: SmallRng::seed_from_u64(seed.into()), ways, next: 0 })
        }
    })
}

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
}

impl Replace for Trees {
    fn victim(&self, set: usize) -> usize {
        let leaf =
            (0..self.ways.ilog2()).fold(1, |node, _| 2 * node + (self.trees[set] >> node & 1));
        (leaf - self.ways) as usize ^ usize::from(self.inverted)
    }

    #[inline(always)]
    fn touch(&mut self, set: usize, way: usize) {
        self.trees[set] = self.touched(self.trees[set], way);
    }
}

/// The time at which each line was installed, or last used.
struct Stamps {
    stamps: Vec<u64>,
    ways: usize,
    now: u64,
    counts_hits: bool,
}

impl Replace for Stamps {
    fn victim(&self, set: usize) -> usize {
        (0..self.ways).min_by_key(|way| self.stamps[set * self.ways + way]).unwrap_or(0)
    }

    fn touch(&mut self, set: usize, way: usize) {
        if self.counts_hits {
            self.fill(set, way);
        }
    }

    fn fill(&mut self, set: usize, way: usize) {
        self.now += 1;
        self.stamps[set * self.ways + way] = self.now;
    }
}

struct Random {
    random: SmallRng,
    ways: usize,
    next: usize,
}

impl Replace for Random {
    fn victim(&self, _: usize) -> usize {
        self.next
    }

    fn touch(&mut self, _: usize, _: usize) {}

    fn fill(&mut self, _: usize, _: usize) {
        self.next = self.random.random::<u32>() as usize % self.ways;
    }
}
