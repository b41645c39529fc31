//! Choosing the thread that issues. Each core has a scheduler.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;

use crate::nyuzi::Config;
use crate::nyuzi::timing::arbiter::bits;
use trilane_isa::nyuzi::config::Schedule;

pub trait Choose: Send {
    /// One of the threads whose bits are set in `ready`, which is not 0.
    fn choose(&mut self, ready: u32) -> usize;
}

pub fn build(config: &Config, core: usize) -> Option<Box<dyn Choose>> {
    let by_age = |greedy| Box::new(ByAge { greedy, order: (0..config.threads as usize).collect() });
    Some(match config.schedule {
        Schedule::RoundRobin => return None,
        Schedule::Random => {
            Box::new(SmallRng::seed_from_u64(u64::from(config.seed) << 8 | core as u64))
        }
        Schedule::Greedy => by_age(true),
        Schedule::Oldest => by_age(false),
    })
}

impl Choose for SmallRng {
    fn choose(&mut self, ready: u32) -> usize {
        bits(ready).choose(self).unwrap_or(0)
    }
}

struct ByAge {
    greedy: bool,
    /// The thread that issued longest ago first.
    order: Vec<usize>,
}

impl Choose for ByAge {
    fn choose(&mut self, ready: u32) -> usize {
        let (is_ready, last) = (|&thread: &usize| ready >> thread & 1 != 0, self.order.len() - 1);
        if !(self.greedy && is_ready(&self.order[last])) {
            let place = self.order.iter().position(is_ready).unwrap_or(last);
            self.order[place..].rotate_left(1);
        }
        self.order[last]
    }
}
