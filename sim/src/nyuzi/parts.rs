//! The statistics of parts of a run: named regions, and intervals of time.

use serde::{Deserialize, Serialize};

use super::totals::Totals;
use super::{Config, Counters, Events, L2Events, Mode, Rates, Stalls};

/// The most names of regions, and the most intervals.
const MOST_REGIONS: usize = 1024;
const MOST_INTERVALS: usize = 100_000;

/// What a part of a run took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figures {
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
    /// More counts of a timed run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counters: Option<Counters>,
}

/// What the whole machine did while some thread was in a region of one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RegionStats {
    /// The name that the program gave it.
    pub name: String,
    /// How often it began.
    pub entries: u64,
    /// What it took.
    #[serde(flatten)]
    pub figures: Figures,
}

/// A stretch of the measured time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IntervalStats {
    /// The measured cycles before it.
    pub start: u64,
    /// What happened in it.
    #[serde(flatten)]
    pub figures: Figures,
}

struct Region {
    name: String,
    entries: u64,
    /// How many more beginnings there have been than ends, and the totals at the outermost.
    open: Option<(u64, Totals)>,
    spent: Totals,
}

/// Regions may nest and overlap.
#[derive(Default)]
pub(super) struct NamedRegions(Vec<Region>);

impl NamedRegions {
    /// Notes a beginning or an end, at which the measured totals are `now`.
    pub fn mark(&mut self, name: String, begins: bool, now: Totals) -> Result<(), String> {
        let index = self.0.iter().position(|it| it.name == name).unwrap_or(self.0.len());
        match (self.0.get_mut(index), begins) {
            (None, true) if index == MOST_REGIONS => {
                return Err(format!("a program names at most {MOST_REGIONS} regions"));
            }
            (None, true) => {
                let spent = now.clone().minus(now.clone());
                self.0.push(Region { name, entries: 1, open: Some((1, now)), spent });
            }
            (Some(region), true) => {
                region.entries += 1;
                region.open.get_or_insert((0, now)).0 += 1;
            }
            (Some(region), false) => {
                region.open.iter_mut().for_each(|it| it.0 -= 1);
                if let Some((_, start)) = region.open.take_if(|it| it.0 == 0) {
                    region.spent = now.minus(start).plus(region.spent.clone());
                }
            }
            // It may have begun before a checkpoint.
            (None, false) => {}
        }
        Ok(())
    }

    pub fn is_any_open(&self) -> bool {
        self.0.iter().any(|it| it.open.is_some())
    }

    pub fn stats(&self, now: &Totals, mode: Mode, config: &Config) -> Vec<RegionStats> {
        let one = |Region { name, entries, open, spent }: &Region| {
            let unfinished = open.iter().map(|it| now.clone().minus(it.1.clone()));
            let figures = unfinished.fold(spent.clone(), Totals::plus).into_figures(mode, config);
            RegionStats { name: name.clone(), entries: *entries, figures }
        };
        self.0.iter().map(one).collect()
    }
}

pub(super) struct Series {
    length: u64,
    /// The cycles that the current interval has yet to run, and the totals at its start.
    pub left: u64,
    start: Totals,
    done: Vec<IntervalStats>,
}

impl Series {
    pub fn new(length: u64, start: Totals) -> Self {
        Self { length, left: length, start, done: Vec::new() }
    }

    fn current(&self, now: Totals, config: &Config) -> IntervalStats {
        let figures = now.minus(self.start.clone()).into_figures(Mode::Timed, config);
        IntervalStats { start: self.start.cycles, figures }
    }

    pub fn cut(&mut self, now: Totals, config: &Config) -> Result<(), String> {
        if self.done.len() == MOST_INTERVALS {
            return Err(format!("a run has at most {MOST_INTERVALS} intervals; make them longer"));
        }
        self.done.push(self.current(now.clone(), config));
        (self.start, self.left) = (now, self.length);
        Ok(())
    }

    pub fn stats(&self, now: Totals, config: &Config) -> Vec<IntervalStats> {
        let last = Some(self.current(now, config)).filter(|it| it.figures.cycles > 0);
        self.done.iter().cloned().chain(last).collect()
    }
}
