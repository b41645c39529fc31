//! Choosing the thread that issues. Each core has a scheduler.

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use trilane_isa::nyuzi::Opcode;
use trilane_isa::nyuzi::config::Schedule;

use super::{Cause, Config, Policies};

/// A thread of the core, as the issue stage sees it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ThreadView {
    /// What holds it up; `None` if it can issue.
    pub waits_for: Option<Cause>,
    /// The physical address and the opcode of its next instruction, once that has been fetched.
    pub next: Option<(u32, Opcode)>,
    /// The cycle of its latest issue; 0 before the first.
    pub last_issue: u64,
    /// The instructions that it has completed.
    pub instructions: u64,
}

/// A scheduler of threads.
pub trait Choose: Send {
    /// The index of one of `threads` that waits for nothing. It is asked only if there is one.
    fn choose(&mut self, now: u64, threads: &[ThreadView]) -> usize;
}

impl Policies {
    pub(crate) fn scheduler(&self, config: &Config, core: usize) -> Option<Box<dyn Choose>> {
        Some(match &config.schedule {
            Schedule::RoundRobin => return None,
            Schedule::Random => Box::new(Random(Xoshiro256PlusPlus::seed_from_u64(
                u64::from(config.seed) << 8 | core as u64,
            ))),
            Schedule::Greedy => Box::new(ByAge { is_greedy: true }),
            Schedule::Oldest => Box::new(ByAge { is_greedy: false }),
            Schedule::Other(name) => self.schedulers[name](config),
        })
    }
}

fn ready(threads: &[ThreadView]) -> impl Iterator<Item = usize> {
    (0..threads.len()).filter(|&it| threads[it].waits_for.is_none())
}

struct Random(Xoshiro256PlusPlus);

impl Choose for Random {
    fn choose(&mut self, _: u64, threads: &[ThreadView]) -> usize {
        ready(threads).choose(&mut self.0).unwrap_or(0)
    }
}

struct ByAge {
    is_greedy: bool,
}

impl Choose for ByAge {
    fn choose(&mut self, _: u64, threads: &[ThreadView]) -> usize {
        let age = |&index: &usize| threads[index].last_issue;
        let latest = (0..threads.len()).max_by_key(age);
        let again = latest.filter(|&it| self.is_greedy && threads[it].waits_for.is_none());
        again.or_else(|| ready(threads).min_by_key(age)).unwrap_or(0)
    }
}
