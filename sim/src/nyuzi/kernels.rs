//! The statistics of a machine that serves a host as an accelerator: by kernel, and of copies.

use serde::{Deserialize, Serialize};

use super::sampling::Progress;
use super::totals::Totals;
use super::{Config, Figures, Mode};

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
    /// What they took.
    #[serde(flatten)]
    pub figures: Figures,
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
    /// Each kernel is sampled by itself, so that none is estimated at another's rate.
    pub(super) progress: Progress,
}

impl Tally {
    pub(super) fn add(&mut self, launch: Totals) {
        self.launches += 1;
        self.totals = Some(self.totals.take().into_iter().fold(launch, Totals::plus));
    }

    /// Its figures under this `name`, if it has counted any launch.
    pub fn stats(&self, name: &str, mode: Mode, config: &Config) -> Option<KernelStats> {
        let figures = self.totals.clone()?.into_figures(mode, config);
        Some(KernelStats { name: name.to_owned(), launches: self.launches, figures })
    }
}
