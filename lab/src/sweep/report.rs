//! The results of a sweep.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trilane_sim::nyuzi::{Config, Cost, Mode, Stats};

use super::Budget;
use super::job::Measured;
use crate::allocation::{Purpose, Spent};

pub(super) const FORMAT: u32 = 1;

/// By axis.
pub(super) type Values = BTreeMap<String, String>;

fn is_false(flag: &bool) -> bool {
    !flag
}

/// How a point, or the mean of a machine's, stands to the baseline.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Comparison {
    /// The baseline's time over its own.
    pub speedup: Option<f64>,
    /// A 95% confidence interval of that, if it has several seeds or is sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speedup_interval: Option<[f64; 2]>,
    /// Whether chance alone could make that difference.
    #[serde(skip_serializing_if = "is_false")]
    pub within_noise: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Row {
    pub program: String,
    pub values: Values,
    /// Those of its first seed.
    pub stats: Option<Measured>,
    pub error: Option<String>,
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The cycles with each seed; or on x86, the seconds of each run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<f64>,
    /// The area for which it was not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_area_mm2: Option<f64>,
}

impl Row {
    pub fn run(&self) -> Option<&Stats> {
        self.stats.as_ref().map(|it| &it.run)
    }

    /// Whether it ran, and printed what it should.
    pub fn has_run(&self) -> bool {
        self.error.is_none() && self.skipped_area_mm2.is_none()
    }

    pub fn timed(&self) -> Option<&Stats> {
        self.run().filter(|run| run.mode == Mode::Timed)
    }

    pub fn executed(&self, purpose: Purpose) -> Option<&Spent> {
        self.stats.as_ref()?.executed.as_ref()?.get(&purpose)
    }

    pub fn cost(&self) -> Option<Cost> {
        Some(self.run()?.estimate.as_ref()?.total)
    }

    pub fn is_sampled(&self) -> bool {
        self.run().is_some_and(|it| it.sampled.is_some())
    }

    pub fn is_beyond_the_rtl(&self) -> bool {
        self.run().is_some_and(|it| !it.beyond_the_rtl.is_empty())
    }
}

/// One setting of the axes, over the programs. Its figures are geometric means.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mean {
    pub values: Values,
    pub cycles: Option<f64>,
    pub seconds: f64,
    #[serde(flatten)]
    pub comparison: Comparison,
    #[serde(flatten)]
    pub cost: Option<Cost>,
    pub over_budget: bool,
    /// Whether no machine within the budgets is both quicker and smaller; and both quicker and more frugal.
    pub on_area_front: bool,
    pub on_energy_front: bool,
    pub beyond_the_rtl: bool,
    pub sampled: bool,
}

/// A row for each point of a sweep. As JSON it is `results.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub(super) format: u32,
    pub(super) command: String,
    pub(super) version: String,
    /// The machine before any axis is set, unless the target is x86.
    pub(super) machine: Option<Config>,
    pub(super) axes: Vec<String>,
    pub(super) baseline: Option<Values>,
    pub(super) budgets: Vec<Budget>,
    pub(super) seeds: u32,
    /// With one seed, the largest time over the smallest among a few seeds of the baseline.
    pub(super) seed_spread: Option<f64>,
    /// The programs that the means are over.
    pub(super) programs: Vec<String>,
    pub(super) means: Vec<Mean>,
    #[serde(rename = "points")]
    pub(super) rows: Vec<Row>,
}

impl Report {
    /// The number of points that have an error.
    pub fn failures(&self) -> usize {
        self.rows.iter().filter(|row| row.error.is_some()).count()
    }

    /// The settings of a point, but for those of the axes `without`.
    pub(super) fn label(&self, values: &Values, without: &[&str]) -> String {
        let axes = self.axes.iter().filter(|it| !without.contains(&it.as_str()));
        Vec::from_iter(axes.filter_map(|axis| Some(format!("{axis}={}", values.get(axis)?))))
            .join(" ")
    }

    /// The quickest machine within the budgets.
    pub(super) fn best(&self) -> Option<&Mean> {
        self.means
            .iter()
            .filter(|it| !it.over_budget)
            .min_by(|one, other| one.seconds.total_cmp(&other.seconds))
    }

    pub(super) fn is_baseline(&self, values: &Values) -> bool {
        self.baseline.as_ref() == Some(values)
    }

    /// What the speed-ups are over, in words.
    pub(super) fn baseline_name(&self) -> String {
        self.baseline
            .as_ref()
            .map_or("each program's first good point".to_owned(), |it| self.label(it, &[]))
    }
}
