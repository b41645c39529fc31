//! The statistics of a machine that serves a host as an accelerator: by kernel, and of copies.

use serde::{Deserialize, Serialize};

use super::report::Totals;
use super::{Config, Events, L2Events, Mode, Rates, Stalls};

/// Where the code that launches a program's kernels runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// On this processor, with its own headers and libraries, and at no cost in cycles.
    Native,
    /// On the simulated machine, like the kernels.
    Nyuzi,
}

/// What the measured launches of one kernel took together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelStats {
    /// Its name in the source.
    pub name: String,
    /// How many there were.
    pub launches: u64,
    /// Clock cycles. Fast mode counts none.
    pub cycles: u64,
    /// Instructions completed by all threads.
    pub instructions: u64,
    /// What follows from the counts.
    #[serde(flatten)]
    pub rates: Rates,
    /// The events of all cores together.
    #[serde(flatten)]
    pub events: Events,
    /// The events of the shared cache.
    #[serde(flatten)]
    pub l2: L2Events,
    /// The cycles of the average core.
    pub stalls: Stalls,
}

/// Copies in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// How many there were.
    pub count: u64,
    /// Their bytes together.
    pub bytes: u64,
}

/// What the host has moved. It takes no simulated time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Copies {
    /// From the host's memory.
    pub to_device: Traffic,
    /// To the host's memory.
    pub to_host: Traffic,
    /// From one buffer to another, or filling one.
    pub on_device: Traffic,
}

/// The counts of some launches; see [`Machine::measure`](super::Machine::measure).
#[derive(Clone, Default)]
pub struct Tally {
    launches: u64,
    totals: Option<Totals>,
}

impl Tally {
    pub(super) fn add(&mut self, launch: Totals) {
        self.launches += 1;
        self.totals = Some(self.totals.take().into_iter().fold(launch, Totals::plus));
    }

    /// Its figures under this `name`, if it has counted any launch.
    pub fn stats(&self, name: &str, mode: Mode, config: &Config) -> Option<KernelStats> {
        let super::Stats { cycles, instructions, rates, events, l2, stalls, .. } =
            self.totals.clone()?.into_stats(mode, config, String::new());
        let (name, launches) = (name.to_owned(), self.launches);
        Some(KernelStats { name, launches, cycles, instructions, rates, events, l2, stalls })
    }
}
