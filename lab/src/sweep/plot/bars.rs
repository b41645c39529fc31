//! Bar charts. Their bars lie on their sides, so that names can be read and a chart grows only downward.

use trilane_sim::nyuzi::Cause;

use super::frame::{Frame, Scale};
use super::svg::{Canvas, Key, LINE, SERIES, fitted};
use super::{Marks, stem};
use crate::sweep::report::{Mean, Report, Row};

/// The most bars of speed-ups, and of stalls.
const MOST_BARS: usize = 72;
const MOST_STACKS: usize = 16;
const THICKNESS: f64 = 6.0;
/// A cause with less than this share of every bar is among the others.
const LEAST_SHARE: f64 = 0.015;

impl Report {
    pub(super) fn program_bars(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let (groups, axes) = (self.programs.len() + 1, self.varied_axes());
        let mut machines = self.foremost((MOST_BARS / groups).clamp(2, SERIES) + 1);
        machines.retain(|it| !self.is_baseline(&it.values));
        (groups > 2 && !machines.is_empty()).then_some(())?;
        let bars = Vec::from_iter(machines.iter().map(|mean| {
            Vec::from_iter(self.rows_of(mean).map(|it| it.comparison).chain([mean.comparison]))
        }));
        let ends = bars
            .iter()
            .flatten()
            .filter_map(|it| it.speedup_interval.map(|it| it[1]).or(it.speedup));
        let names = self
            .programs
            .iter()
            .map(|it| stem(it).to_owned())
            .chain(["geo. mean".to_owned()])
            .collect();
        let height = groups as f64 * (machines.len() as f64 * THICKNESS + 5.0);
        let scales = [
            (Scale::from_zero(ends.chain([1.0]).map(|it| 1.03 * it)), "speed-up over the baseline"),
            (Scale::Names(names), "program"),
        ];
        let frame = Frame::draw(canvas, (0.0, canvas.width), height.max(40.0), scales);
        for (series, bars) in bars.iter().enumerate() {
            for (group, bar) in bars.iter().enumerate() {
                let top = frame.y(group as f64)
                    + (series as f64 - machines.len() as f64 / 2.0) * THICKNESS;
                let (end, middle) = (frame.x(bar.speedup?), top + THICKNESS / 2.0);
                canvas.bar((frame.left, top), (end - frame.left, THICKNESS), series);
                let ends = bar.speedup_interval.map(|it| it.map(|it| (frame.x(it), middle)));
                ends.into_iter().for_each(|[low, high]| canvas.whisker(low, high));
                marks.error_bars |= ends.is_some();
                bar.within_noise.then(|| {
                    canvas.text((ends.map_or(end, |it| it[1].0) + 2.0, middle), "start", "~")
                });
            }
        }
        canvas.stroke(
            &[(frame.x(1.0), frame.top), (frame.x(1.0), frame.bottom)],
            "#000",
            0.6,
            "2 1.5",
        );
        let entry = |(series, mean): (usize, &&Mean)| {
            (Key::Fill(series), Report::name(&mean.values, &axes) + marks.of_mean(mean))
        };
        canvas.legend(&Vec::from_iter(machines.iter().enumerate().map(entry)));
        self.note_baseline(canvas, marks);
        self.note_choice(canvas, machines.len() + 1);
        bars.iter().flatten().any(|it| it.within_noise).then(|| canvas.note("~ Within the noise."));
        Some(())
    }

    fn note_choice(&self, canvas: &mut Canvas, shown: usize) {
        if shown < self.means.len() {
            canvas.note(&format!(
                "The quickest {} of {} other machines.",
                shown - 1,
                self.means.len() - 1
            ));
        }
    }

    /// A bar for each point; or, if those are too many, for the foremost machines.
    pub(super) fn stall_bars(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let parts = |row: &Row, speedup: f64| {
            let run = row.timed()?;
            Some(Vec::from_iter(
                Cause::ALL.iter().map(|&it| run.stalls[it] as f64 / run.cycles as f64 / speedup),
            ))
        };
        let (axes, points) =
            (self.varied_axes(), self.rows.iter().filter(|it| it.comparison.speedup.is_some()));
        let is_by_point = points.clone().count() <= MOST_STACKS
            || self.means.len() == 1 && self.programs.len() <= MOST_BARS;
        let mut bars = Vec::new();
        if is_by_point {
            for row in points {
                let program = if self.programs.len() == 1 && !axes.is_empty() {
                    ""
                } else {
                    stem(&row.program)
                };
                let label =
                    format!("{program} {}{}", Report::name(&row.values, &axes), marks.of_row(row));
                bars.push((
                    label.trim().to_owned(),
                    parts(row, row.comparison.speedup?)?,
                    row.comparison,
                ));
            }
        } else {
            for mean in self.foremost(SERIES) {
                let all = self
                    .rows_of(mean)
                    .map(|it| parts(it, mean.comparison.speedup? * self.programs.len() as f64));
                let sum = all.reduce(|sum, own| {
                    Some(sum?.iter().zip(own?).map(|(sum, own)| sum + own).collect())
                })??;
                bars.push((
                    Report::name(&mean.values, &axes) + marks.of_mean(mean),
                    sum,
                    mean.comparison,
                ));
            }
        }
        let peak = |cause: usize| {
            bars.iter().map(|it| it.1[cause] / it.1.iter().sum::<f64>()).fold(0.0, f64::max)
        };
        let mut causes =
            Vec::from_iter((0..Cause::ALL.len()).filter(|&it| peak(it) >= LEAST_SHARE));
        causes.sort_by(|&one, &other| peak(other).total_cmp(&peak(one)));
        causes.truncate(SERIES - 1);
        causes.sort();
        let ends = bars
            .iter()
            .filter_map(|it| Some(1.0 / it.2.speedup_interval.map(|it| it[0]).or(it.2.speedup)?));
        let names = Scale::Names(vec![String::new(); Some(bars.len()).filter(|&it| it > 0)?]);
        let scales = [
            (Scale::from_zero(ends), "time of the average core, over the baseline's"),
            (names, ""),
        ];
        let frame = Frame::draw(
            canvas,
            (0.0, canvas.width),
            bars.len() as f64 * (2.0 * LINE + 1.0),
            scales,
        );
        for (index, (label, parts, comparison)) in bars.iter().enumerate() {
            let (middle, mut start) = (frame.y(index as f64), 0.0);
            canvas.text(
                (frame.left + 2.0, middle - LINE / 2.0),
                "start",
                &fitted(label, frame.right - frame.left),
            );
            let rest = parts.iter().sum::<f64>() - causes.iter().map(|&it| parts[it]).sum::<f64>();
            for (series, part) in causes
                .iter()
                .map(|&it| parts[it])
                .chain([rest])
                .enumerate()
                .filter(|it| it.1 > 1e-9)
            {
                canvas.bar(
                    (frame.x(start), middle),
                    (frame.x(start + part) - frame.x(start), 8.0),
                    series,
                );
                start += part;
            }
            if let Some([low, high]) = comparison.speedup_interval {
                canvas.whisker(
                    (frame.x(1.0 / high), middle + 4.0),
                    (frame.x(1.0 / low), middle + 4.0),
                );
                marks.error_bars = true;
            }
        }
        let names = causes.iter().map(|&it| Cause::ALL[it].name()).chain(["other"]);
        canvas.legend(&Vec::from_iter(
            names.enumerate().map(|(series, name)| (Key::Fill(series), name.to_owned())),
        ));
        self.note_baseline(canvas, marks);
        if !is_by_point || self.programs.len() == 1 {
            self.note_programs(canvas);
            self.note_choice(canvas, bars.len());
        }
        Some(())
    }
}
