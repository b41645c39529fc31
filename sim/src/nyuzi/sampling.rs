//! Estimating a long run from samples.
//!
//! ```text
//! | timed | fast ................ | warming | timed | fast ......... | warming | timed |
//! ```
//!
//! The caches follow a fast stretch, and the timing model then fills its pipelines and queues, unmeasured.
//! Both stretches are charged at the rates of the timed one before them. Fast stretches have random
//! lengths, so that they cannot fall in step with a loop, and grow with the run, so that a short run
//! is timed whole.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::totals::Totals;
use super::{Config, Mode};

/// A fast stretch is at most the instructions so far over this.
const GROWTH: u64 = 40;
/// What the interval allows for the bias of warming and of fast mode's order of threads, as a share of
/// the estimated cycles. Samples do not show it.
const BIAS: f64 = 0.01;

/// The instructions in each stretch of a sampled run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    /// In a fast one, on average.
    pub fast: u64,
    /// In a warming one.
    pub warming: u64,
    /// In a timed one.
    pub timed: u64,
}

impl Sampling {
    /// Lengths that suit `machine`.
    pub fn for_machine(machine: &Config) -> Self {
        let timed = (500 * u64::from(machine.thread_count())).max(2000);
        Self { fast: 160 * timed, warming: timed, timed }
    }
}

/// How far a sampled run's figures can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampled {
    /// The ends of a 95% confidence interval of the cycles.
    pub cycles_low: u64,
    /// The upper one.
    pub cycles_high: u64,
    /// The timed stretches that others were estimated from.
    pub samples: u64,
    /// The share of the instructions that were timed.
    pub timed_share: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stretch {
    #[default]
    Timed,
    Fast,
    Warming,
}

/// Where the sampling of a run, or of one kernel, stands.
#[derive(Clone, Default)]
pub(super) struct Progress {
    stretch: Stretch,
    /// The instructions that it has run, and that it is to.
    done: u64,
    length: u64,
    /// Those of all stretches.
    seen: u64,
    /// The latest timed stretch, so far.
    sample: Option<Totals>,
    /// The cycles for each instruction of the one before.
    earlier_rate: Option<f64>,
    /// The instructions that have been charged at the latest rate, and the variance of such a rate.
    charged: u64,
    spread: f64,
}

pub(super) struct Sampler {
    lengths: Sampling,
    random: Xoshiro256PlusPlus,
    pub progress: Progress,
    /// What the engines counted in the stretches that were not timed, and what stands for that.
    pub discarded: Totals,
    pub estimated: Totals,
    variance: f64,
    samples: u64,
}

impl Sampler {
    pub fn new(lengths: Sampling, config: &Config) -> Self {
        Self {
            lengths,
            random: Xoshiro256PlusPlus::seed_from_u64(config.seed.into()),
            progress: Progress::default(),
            discarded: Totals::new(config),
            estimated: Totals::new(config),
            variance: 0.0,
            samples: 0,
        }
    }

    /// The mode to go on in, and the most instructions to run. `is_warm` says that the timing model ran last.
    pub fn next(&mut self, is_warm: bool) -> (Mode, u64) {
        let (it, lengths) = (&mut self.progress, self.lengths);
        while it.done >= it.length {
            let gap = lengths.fast.min(it.seen / GROWTH);
            if it.stretch == Stretch::Timed
                && let Some(sample) = &it.sample
            {
                // Neighbours differ by less than any two samples do, as a program has phases.
                let rate = sample.cycles as f64 / sample.instructions().max(1) as f64;
                it.spread =
                    it.earlier_rate.replace(rate).map_or(0.0, |it| (rate - it).powi(2) / 2.0);
                it.charged = 0;
            }
            (it.stretch, it.length) = match it.stretch {
                Stretch::Timed if gap >= lengths.fast.min(lengths.warming).max(1) => {
                    self.samples += 1;
                    (Stretch::Fast, self.random.random_range(gap / 2..=gap + gap / 2))
                }
                Stretch::Fast => (Stretch::Warming, lengths.warming),
                Stretch::Timed | Stretch::Warming => {
                    it.sample = None;
                    (Stretch::Timed, lengths.timed.max(1))
                }
            };
            it.done = 0;
        }
        // Another kernel's fast stretch, or one that is not measured, has come in between.
        if !is_warm && it.stretch == Stretch::Warming {
            it.done = 0;
        }
        (if it.stretch == Stretch::Fast { Mode::Fast } else { Mode::Timed }, it.length - it.done)
    }

    /// Takes what was counted in the latest run.
    pub fn add(&mut self, counted: Totals) {
        let (it, instructions) = (&mut self.progress, counted.instructions());
        (it.done, it.seen) = (it.done + instructions, it.seen + instructions);
        match &it.sample {
            Some(sample) if it.stretch != Stretch::Timed => {
                let before = it.charged;
                it.charged += instructions;
                self.variance +=
                    it.spread * ((it.charged as f64).powi(2) - (before as f64).powi(2));
                self.estimated = sample.clone().extrapolated(&counted).plus(self.estimated.clone());
                self.discarded = counted.plus(self.discarded.clone());
            }
            _ => it.sample = Some(it.sample.take().into_iter().fold(counted, Totals::plus)),
        }
    }

    /// For a run with these `totals`, if any of it is estimated.
    pub fn verdict(&self, totals: &Totals) -> Option<Sampled> {
        let skipped = Some(self.estimated.instructions()).filter(|&it| it > 0)?;
        let margin =
            (1.96 * self.variance.sqrt() + BIAS * self.estimated.cycles as f64).ceil() as u64;
        Some(Sampled {
            cycles_low: totals.cycles.saturating_sub(margin),
            cycles_high: totals.cycles + margin,
            samples: self.samples,
            timed_share: 1.0 - skipped as f64 / totals.instructions() as f64,
        })
    }
}
