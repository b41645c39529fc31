//! The plots of a sweep, each an SVG that stands alone and fits a paper's column.

mod bars;
mod frame;
mod heat;
mod lines;
mod pareto;
mod roofline;
mod svg;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::svg::escape;
use self::svg::{COLUMN, Canvas};
use super::report::{Mean, Report, Row, Values};

/// The stems of all the files that plots can have.
pub(super) const NAMES: [&str; 10] = [
    "speedup", "programs", "stalls", "pareto", "area", "energy", "heatmap", "roofline", "cycles",
    "spills",
];

/// One figure of a sweep.
pub(super) struct Plot {
    /// A stem for its file's name.
    pub name: &'static str,
    /// What it shows.
    pub title: &'static str,
    /// The picture.
    pub svg: String,
}

/// What a figure's notes must explain.
#[derive(Clone, Copy, Default)]
struct Marks {
    beyond_the_rtl: bool,
    sampled: bool,
    error_bars: bool,
}

impl Marks {
    /// Gives the mark for the label of a machine that the RTL cannot be.
    fn note(&mut self, beyond_the_rtl: bool, sampled: bool) -> &'static str {
        (self.beyond_the_rtl, self.sampled) =
            (self.beyond_the_rtl | beyond_the_rtl, self.sampled | sampled);
        if beyond_the_rtl { " †" } else { "" }
    }

    fn of_mean(&mut self, mean: &Mean) -> &'static str {
        self.note(mean.beyond_the_rtl, mean.sampled)
    }

    fn of_row(&mut self, row: &Row) -> &'static str {
        self.note(row.is_beyond_the_rtl(), row.is_sampled())
    }
}

/// The different `items`, in the order in which they first come, and the index of each.
fn numbered<T: std::hash::Hash + Eq + Clone>(
    items: impl Iterator<Item = T>,
) -> (Vec<T>, FxHashMap<T, usize>) {
    let mut seen = FxHashSet::default();
    let distinct: Vec<T> = items.filter(|item| seen.insert(item.clone())).collect();
    let indices = distinct.iter().cloned().zip(0..).collect();
    (distinct, indices)
}

/// A program's name in a plot.
fn stem(program: &str) -> &str {
    program.rsplit('/').next().filter(|it| it.contains('.')).unwrap_or(program)
}

impl Report {
    /// Those for which it has the figures.
    pub(super) fn plots(&self) -> Vec<Plot> {
        type Draw = fn(&Report, &mut Canvas, &mut Marks) -> Option<()>;
        let all: [(_, Draw); NAMES.len()] = [
            ("Speed-up", Report::speedup_lines),
            ("Speed-up of each program", Report::program_bars),
            ("Cycles by cause", Report::stall_bars),
            ("Cycles against area, with the Pareto front", Report::cycles_by_area),
            ("Speed-up against area", Report::speedup_by_area),
            ("Cycles against energy, with the Pareto front", Report::cycles_by_energy),
            ("Speed-up over two axes", Report::heat_map),
            ("Roofline", Report::roofline),
            ("Cycles", Report::cycle_panels),
            ("Spills and reloads executed", Report::spill_panels),
        ];
        let plot = |(name, (title, draw)): (&'static str, (&'static str, Draw))| {
            let (mut canvas, mut marks) = (Canvas::new(name, COLUMN), Marks::default());
            draw(self, &mut canvas, &mut marks)?;
            let source = if self.seeds > 1 {
                format!("over {} runs", self.seeds)
            } else {
                "of the samples".to_owned()
            };
            for (is_needed, note) in [
                (marks.error_bars, &*format!("Error bars: 95% confidence {source}.")),
                (marks.sampled, "Sampled: cycles are estimated from parts of each run."),
                (marks.beyond_the_rtl, "† Beyond the RTL: no hardware vouches for this machine."),
            ] {
                is_needed.then(|| canvas.note(note));
            }
            Some(Plot { name, title, svg: canvas.finish(title) })
        };
        NAMES.into_iter().zip(all).filter_map(plot).collect()
    }

    /// The axes at which the good points differ.
    fn varied_axes(&self) -> Vec<&str> {
        let varies = |axis: &&String| {
            let mut values =
                self.rows.iter().filter(|it| it.has_run()).map(|it| it.values.get(*axis));
            values.next().is_some_and(|first| values.any(|it| it != first))
        };
        self.axes.iter().filter(varies).map(String::as_str).collect()
    }

    /// The settings of a machine at `axes`.
    fn name(values: &Values, axes: &[&str]) -> String {
        let brief = |axis: &str| {
            axis.strip_prefix("instructions.")
                .and_then(|it| it.strip_suffix(".enabled"))
                .unwrap_or(axis)
                .to_owned()
        };
        Vec::from_iter(axes.iter().map(|&axis| format!("{}={}", brief(axis), values[axis])))
            .join(" ")
    }

    /// Says what the figures are over.
    fn note_baseline(&self, canvas: &mut Canvas, marks: &mut Marks) {
        let baseline = self.means.iter().find(|it| self.is_baseline(&it.values));
        let mark = baseline.map_or("", |it| marks.of_mean(it));
        if !self.axes.is_empty() {
            canvas.note(&format!("Baseline: {}{mark}.", self.baseline_name()));
        }
    }

    fn note_programs(&self, canvas: &mut Canvas) {
        canvas.note(&match &self.programs[..] {
            [only] => format!("Program: {}.", stem(only)),
            all => format!("Geometric mean of {} programs.", all.len()),
        });
    }

    /// At most `count` machines, in their order: the baseline, then the best within the budgets.
    fn foremost(&self, count: usize) -> Vec<&Mean> {
        let rank =
            |it: &Mean| (!self.is_baseline(&it.values), it.over_budget, it.seconds.to_bits());
        let mut places = Vec::from_iter(0..self.means.len());
        places.sort_by_key(|&it| rank(&self.means[it]));
        places.truncate(count);
        places.sort();
        places.into_iter().map(|it| &self.means[it]).collect()
    }

    /// The rows that a mean is of.
    fn rows_of<'a>(&'a self, mean: &'a Mean) -> impl Iterator<Item = &'a Row> {
        self.rows.iter().filter(|it| it.values == mean.values && it.comparison.speedup.is_some())
    }
}
