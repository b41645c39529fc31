//! Speed-ups, their uncertainty, means over programs, and Pareto fronts.
//!
//! Everything is done in logarithms, where a ratio is a difference and a geometric mean is a mean.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_sim::nyuzi::Cost;

use super::report::{Comparison, Mean, Report, Row, Values};

/// The logarithm of a time, and half of its 95% interval.
#[derive(Clone, Copy)]
struct Time {
    log: f64,
    margin: Option<f64>,
}

/// Student's t at 97.5%. From 5 degrees of freedom on, the formula is within 0.5%.
fn student(freedom: usize) -> f64 {
    let far = || 1.96 + 2.372 / freedom as f64 + 3.4 / (freedom * freedom) as f64;
    [12.706, 4.303, 3.182, 2.776].get(freedom - 1).copied().unwrap_or_else(far)
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The margin of a sum of independent figures, if any of them has one.
fn combined(margins: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    margins.into_iter().flatten().reduce(f64::hypot)
}

/// `noise` is the margin of a single run.
fn compare(own: Time, baseline: Time, is_baseline: bool, noise: Option<f64>) -> Comparison {
    let log = baseline.log - own.log;
    let margin = if is_baseline { own.margin } else { combined([own.margin, baseline.margin]) };
    Comparison {
        speedup: Some(log.exp()),
        speedup_interval: margin.map(|it| [(log - it).exp(), (log + it).exp()]),
        within_noise: !is_baseline
            && [margin, noise].into_iter().flatten().any(|it| log.abs() <= it + 1e-12),
    }
}

impl Report {
    /// The cycles, or seconds, of a good point: the mean over the seeds that were asked for, and its margin as a share.
    pub(super) fn figure(&self, row: &Row) -> Option<(f64, Option<f64>)> {
        let runs = row.runs.get(..self.seeds.max(1) as usize).filter(|_| row.error.is_none())?;
        let average = Some(mean(runs.iter().copied())).filter(|&it| it > 0.0)?;
        let by_seeds = (runs.len() > 1).then(|| {
            let variance = mean(runs.iter().map(|it| (it / average - 1.0).powi(2)));
            student(runs.len() - 1) * (variance / (runs.len() - 1) as f64).sqrt()
        });
        let by_samples =
            row.run().and_then(|it| Some(it.sampled?.cycles_high as f64 / it.cycles as f64 - 1.0));
        // The seeds draw the samples too, so the two are not independent.
        Some((average, by_seeds.into_iter().chain(by_samples).reduce(f64::max)))
    }

    fn time(&self, row: &Row) -> Option<Time> {
        let (figure, margin) = self.figure(row)?;
        let rate = row.run().map_or(1.0, |it| 1e6 * f64::from(it.config.clock_mhz));
        Some(Time { log: (figure / rate).ln(), margin })
    }

    /// The range of the runs of a baseline that had more seeds than the other points.
    fn noise(&self, row: &Row) -> Option<f64> {
        let [least, most] = [f64::min, f64::max].map(|pick| row.runs.iter().copied().reduce(pick));
        (row.runs.len() > self.seeds as usize).then_some((most? / least?).ln())
    }

    /// Fills in all that follows from the rows.
    pub(super) fn analyse(&mut self) {
        let mut groups = Vec::<Vec<usize>>::new();
        let mut group_of = FxHashMap::<&Values, usize>::default();
        let good = || self.rows.iter().enumerate().filter(|it| self.time(it.1).is_some());
        for (index, row) in good() {
            let group = *group_of.entry(&row.values).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(index);
        }
        let count = FxHashSet::from_iter(good().map(|it| &it.1.program)).len();
        let whole = groups.iter().find(|it| it.len() == count).map(|it| &self.rows[it[0]].values);
        let baseline = self.baseline.as_ref().or(whole).cloned();
        let mut baselines = FxHashMap::default();
        for (_, row) in
            good().filter(|it| baseline.as_ref().is_none_or(|values| *values == it.1.values))
        {
            baselines.entry(&row.program).or_insert(row);
        }
        let comparisons = Vec::from_iter(self.rows.iter().map(|row| {
            let (own, &first) = self.time(row).zip(baselines.get(&row.program))?;
            Some(compare(own, self.time(first)?, std::ptr::eq(row, first), self.noise(first)))
        }));

        // A machine has a mean if it ran every program that the baseline did.
        let rows_of = |group: &Vec<usize>| {
            Vec::from_iter(
                group
                    .iter()
                    .map(|&it| &self.rows[it])
                    .filter(|it| baselines.contains_key(&it.program)),
            )
        };
        let first = baseline
            .as_ref()
            .and_then(|it| group_of.get(it))
            .map_or(Vec::new(), |&it| rows_of(&groups[it]));
        let noise =
            combined(first.iter().map(|it| self.noise(it))).map(|it| it / first.len() as f64);
        let complete =
            groups.iter().map(rows_of).filter(|it| !first.is_empty() && it.len() == first.len());
        let means = complete.map(|rows| self.mean(&rows, &first, noise)).collect();
        self.programs = first.iter().map(|it| it.program.clone()).collect();
        (self.means, self.baseline, self.seed_spread) = (means, baseline, noise.map(f64::exp));
        for (row, comparison) in self.rows.iter_mut().zip(comparisons) {
            row.comparison = comparison.unwrap_or_default();
        }
        self.mark_front(|cost| cost.area_mm2, |mean| &mut mean.on_area_front);
        self.mark_front(|cost| cost.energy_joules, |mean| &mut mean.on_energy_front);
    }

    fn mean(&self, rows: &[&Row], baseline: &[&Row], noise: Option<f64>) -> Mean {
        let [own, first] = [rows, baseline].map(|rows| {
            let times = Vec::from_iter(rows.iter().filter_map(|it| self.time(it)));
            let margin =
                combined(times.iter().map(|it| it.margin)).map(|it| it / times.len() as f64);
            Time { log: mean(times.iter().map(|it| it.log)), margin }
        });
        let geometric = |of: &dyn Fn(&Row) -> Option<f64>| {
            let logs: Option<Vec<_>> = rows.iter().map(|it| of(it).map(f64::ln)).collect();
            Some(mean(logs?.into_iter()).exp())
        };
        let cost = geometric(&|it| Some(it.cost()?.energy_joules)).map(|energy_joules| {
            let areas = rows.iter().filter_map(|it| it.cost()).map(|it| it.area_mm2);
            Cost { energy_joules, area_mm2: areas.fold(0.0, f64::max) }
        });
        Mean {
            values: rows[0].values.clone(),
            cycles: geometric(&|it| Some(it.timed().and(self.figure(it))?.0)),
            seconds: own.log.exp(),
            comparison: compare(own, first, rows[0].values == baseline[0].values, noise),
            cost,
            over_budget: cost.is_some_and(|cost| !self.budgets.iter().all(|it| it.allows(cost))),
            beyond_the_rtl: rows.iter().any(|it| it.is_beyond_the_rtl()),
            sampled: rows.iter().any(|it| it.is_sampled()),
            ..Mean::default()
        }
    }

    fn mark_front(&mut self, price: fn(Cost) -> f64, flag: fn(&mut Mean) -> &mut bool) {
        let allowed = self.means.iter_mut().filter(|it| !it.over_budget);
        let mut priced = Vec::from_iter(allowed.filter_map(|it| Some((price(it.cost?), it))));
        priced.sort_by(|one, other| {
            one.0.total_cmp(&other.0).then(one.1.seconds.total_cmp(&other.1.seconds))
        });
        let mut quickest = f64::INFINITY;
        for (_, mean) in priced {
            *flag(mean) = mean.seconds < quickest;
            quickest = quickest.min(mean.seconds);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(seeds: u32, rows: &[(&str, &str, &[f64])]) -> Report {
        let row = |&(program, value, runs): &(&str, &str, &[f64])| Row {
            program: program.into(),
            values: [("x".into(), value.into())].into(),
            runs: runs.into(),
            ..Row::default()
        };
        let mut report =
            Report { seeds, rows: rows.iter().map(row).collect(), ..Report::default() };
        report.analyse();
        report
    }

    #[test]
    fn an_interval_is_students() {
        let report =
            report(5, &[("p", "1", &[100.0; 5]), ("p", "2", &[48.0, 49.0, 50.0, 51.0, 52.0])]);
        // The standard error is 0.7071, and 2.776 of those are 3.926% of 50.
        let [low, high] = report.rows[1].comparison.speedup_interval.unwrap();
        assert!(
            ((high / low).ln() / 2.0 - 0.03926).abs() < 1e-5 && (low * high - 4.0).abs() < 1e-9
        );
        assert!(
            [(5, 2.571), (9, 2.262), (30, 2.042)]
                .iter()
                .all(|it| (student(it.0) / it.1 - 1.0).abs() < 0.005)
        );
    }

    #[test]
    fn means_are_geometric_and_leave_out_a_machine_that_lacks_a_program() {
        let rows: [(_, _, &[f64]); 6] = [
            ("p", "1", &[100.0, 97.0, 102.0]),
            ("p", "2", &[25.0]),
            ("p", "3", &[96.0]),
            ("q", "1", &[10.0, 10.0, 10.0]),
            ("q", "2", &[10.0]),
            ("q", "3", &[]),
        ];
        let report = report(1, &rows);
        let speedups = Vec::from_iter(
            report.means.iter().map(|it| (1e6 * it.comparison.speedup.unwrap()).round()),
        );
        assert_eq!(speedups, [1e6, 2e6]);
        let marked = Vec::from_iter(report.rows.iter().map(|it| it.comparison.within_noise));
        assert_eq!(marked, [false, false, true, false, true, false]);
    }
}
