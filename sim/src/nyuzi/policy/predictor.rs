//! Guessing conditional branches. Each core has a predictor, which its threads share.

use trilane_isa::nyuzi::config::Predictor;

use super::{Config, Policies};

/// A conditional branch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Branch {
    /// The index of its thread in the core.
    pub thread: usize,
    /// Its address.
    pub pc: u32,
    /// Where it goes if it is taken.
    pub target: u32,
}

/// A branch predictor.
pub trait Predict: Send {
    /// Whether `branch` will be taken, and a note for [`learn`](Self::learn). Asked at fetch, on
    /// wrong paths too.
    fn predict(&mut self, branch: Branch) -> (bool, u32);
    /// Told when the branch executes.
    fn learn(&mut self, _branch: Branch, _note: u32, _taken: bool) {}
}

impl Policies {
    pub(crate) fn predictor(&self, config: &Config) -> Option<Box<dyn Predict>> {
        Some(match &config.predictor {
            Predictor::None => return None,
            Predictor::Static => Box::new(Backward),
            Predictor::Bimodal => Box::new(Counters::new(config, 0)),
            Predictor::Gshare => Box::new(Counters::new(config, 8)),
            Predictor::Other(name) => self.predictors[name](config),
        })
    }
}

struct Backward;

impl Predict for Backward {
    fn predict(&mut self, Branch { pc, target, .. }: Branch) -> (bool, u32) {
        (target <= pc, 0)
    }
}

const COUNTERS: usize = 4096;

/// Saturating counters from 0 to 3, chosen by the address and some bits of history.
struct Counters {
    counters: Vec<u8>,
    histories: Vec<usize>,
    history_bits: u32,
}

impl Counters {
    fn new(config: &Config, history_bits: u32) -> Self {
        Self {
            counters: vec![1; COUNTERS],
            histories: vec![0; config.threads as usize],
            history_bits,
        }
    }
}

impl Predict for Counters {
    fn predict(&mut self, Branch { thread, pc, .. }: Branch) -> (bool, u32) {
        let index = ((pc as usize / 4) ^ self.histories[thread]) % COUNTERS;
        (self.counters[index] >= 2, index as u32)
    }

    fn learn(&mut self, Branch { thread, .. }: Branch, note: u32, taken: bool) {
        let index = note as usize;
        self.counters[index] =
            self.counters[index].saturating_add_signed(if taken { 1 } else { -1 }).min(3);
        self.histories[thread] =
            (2 * self.histories[thread] + usize::from(taken)) % (1 << self.history_bits);
    }
}
