//! Choosing the line that makes room. Ours give empty ways no preference, as the hardware's does not.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use trilane_isa::nyuzi::config::Replacement;

use super::{Cache, Policies};

/// Why a cache is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// For an instruction.
    Fetch,
    /// For a load.
    Load,
    /// For a store.
    Store,
    /// For the prefetcher.
    Prefetch,
}

/// A use of a cache.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Access {
    /// A physical address over 64.
    pub line: u32,
    /// The instruction that caused it.
    pub pc: u32,
    /// The core that runs that.
    pub core: usize,
    /// What it is for.
    pub purpose: Purpose,
}

/// One way of a set. Times count the accesses of the cache, so the smallest is the oldest.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Way {
    /// What it holds, if anything.
    pub line: Option<u32>,
    /// When that came in.
    pub filled: u64,
    /// When it was last used, or else came in.
    pub used: u64,
}

/// A replacement policy.
pub trait Replace: Send {
    /// Told that `access` has found its line. In L1, the access that missed is tried again, and hits.
    fn hit(&mut self, _set: usize, _way: usize, _access: Access) {}
    /// Which of the `ways` of `set` the line of `access` takes.
    fn replace(&mut self, set: usize, ways: &[Way], access: Access) -> usize;
}

impl Policies {
    /// `None` for the trees, which the cache holds itself.
    pub(crate) fn replacement(&self, cache: &Cache, seed: u32) -> Option<Box<dyn Replace>> {
        Some(match &cache.replacement {
            Replacement::Rtl | Replacement::Plru => return None,
            Replacement::Lru => Box::new(Oldest(|way| way.used)),
            Replacement::Fifo => Box::new(Oldest(|way| way.filled)),
            Replacement::Random => Box::new(Random(Xoshiro256PlusPlus::seed_from_u64(seed.into()))),
            Replacement::Other(name) => self.replacements[name](cache),
        })
    }
}

struct Oldest(fn(&Way) -> u64);

impl Replace for Oldest {
    fn replace(&mut self, _: usize, ways: &[Way], _: Access) -> usize {
        (0..ways.len()).min_by_key(|&way| self.0(&ways[way])).unwrap_or(0)
    }
}

struct Random(Xoshiro256PlusPlus);

impl Replace for Random {
    fn replace(&mut self, _: usize, ways: &[Way], _: Access) -> usize {
        self.0.random::<u32>() as usize % ways.len()
    }
}
