//! Line plots: one axis runs across, with a line for each setting of the others.

use super::frame::{Frame, Scale};
use super::svg::{COLUMN, Canvas, Key, LINE, SERIES, fitted};
use super::{Marks, numbered, stem};
use crate::allocation::Purpose;
use crate::sweep::report::{Comparison, Report, Row};

/// The panels in a row, across both columns of a page.
const PANELS: usize = 3;

struct Dot<'a> {
    panel: &'a str,
    series: String,
    column: &'a str,
    height: f64,
    interval: Option<[f64; 2]>,
    is_beyond: bool,
}

impl Report {
    /// Along the first axis that varies. The lines are the programs, if no other axis does.
    pub(super) fn speedup_lines(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let varied = self.varied_axes();
        let axis = varied.first().copied().or(self.axes.first().map(String::as_str))?;
        let others = varied.get(1..).unwrap_or_default();
        let dot = |series, column, it: Comparison, is_beyond| {
            Some(Dot {
                panel: "",
                series,
                column,
                height: it.speedup?,
                interval: it.speedup_interval,
                is_beyond,
            })
        };
        let by_program = self.means.is_empty()
            || others.is_empty() && (2..SERIES).contains(&self.programs.len());
        let mut dots = Vec::from_iter(self.means.iter().filter_map(|mean| {
            marks.of_mean(mean);
            let series = if by_program {
                "geometric mean".to_owned()
            } else {
                Report::name(&mean.values, others)
            };
            dot(series, &*mean.values[axis], mean.comparison, mean.beyond_the_rtl)
        }));
        dots.extend(
            self.rows.iter().filter(|it| by_program && it.comparison.speedup.is_some()).filter_map(
                |row| {
                    marks.of_row(row);
                    let series =
                        format!("{} {}", stem(&row.program), Report::name(&row.values, others));
                    dot(
                        series.trim_end().to_owned(),
                        &*row.values[axis],
                        row.comparison,
                        row.is_beyond_the_rtl(),
                    )
                },
            ),
        );
        draw(
            canvas,
            marks,
            &dots,
            [axis, "speed-up over the baseline"],
            Some(self.seed_spread.unwrap_or(1.0)),
        )?;
        self.note_baseline(canvas, marks);
        if !by_program {
            self.note_programs(canvas);
        }
        if let Some(spread) = self.seed_spread.filter(|&it| it >= 1.0005) {
            canvas.note(&format!(
                "Grey band: the baseline's own runs differ by {:.1}%.",
                100.0 * (spread - 1.0)
            ));
        }
        Some(())
    }

    pub(super) fn cycle_panels(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        self.panels(
            canvas,
            marks,
            if self.machine.is_some() { "cycles" } else { "seconds" },
            |row| self.figure(row),
        )
    }

    pub(super) fn spill_panels(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        self.panels(canvas, marks, "spills and reloads run", |row| {
            let count = |purpose| row.executed(purpose).map(|it| it.instructions as f64);
            Some((count(Purpose::Spill)? + count(Purpose::Reload)?, None))
        })
    }

    /// A panel for each program, if the allocator or its registers vary. `measure` gives a figure and its margin.
    fn panels(
        &self,
        canvas: &mut Canvas,
        marks: &mut Marks,
        label: &str,
        measure: impl Fn(&Row) -> Option<(f64, Option<f64>)>,
    ) -> Option<()> {
        let axis =
            ["regs", "allocator"].into_iter().find(|key| self.axes.iter().any(|it| it == key))?;
        let others = Vec::from_iter(self.varied_axes().into_iter().filter(|&it| it != axis));
        let dots =
            Vec::from_iter(self.rows.iter().filter(|it| it.error.is_none()).filter_map(|row| {
                let ((height, margin), series) =
                    (measure(row)?, Report::name(&row.values, &others));
                let interval = margin.map(|it| [height * (1.0 - it), height * (1.0 + it)]);
                let is_beyond = !marks.of_row(row).is_empty();
                Some(Dot {
                    panel: &row.program,
                    series,
                    column: &row.values[axis],
                    height,
                    interval,
                    is_beyond,
                })
            }));
        draw(canvas, marks, &dots, [axis, label], None)
    }
}

/// With a `spread`, the heights are ratios, and a band of that width lies around 1.
fn draw(
    canvas: &mut Canvas,
    marks: &mut Marks,
    dots: &[Dot<'_>],
    [x_label, y_label]: [&str; 2],
    spread: Option<f64>,
) -> Option<()> {
    let ((mut columns, _), (panels, _)) =
        (numbered(dots.iter().map(|it| it.column)), numbered(dots.iter().map(|it| it.panel)));
    if columns.iter().all(|it| it.parse::<f64>().is_ok()) {
        columns.sort_by(|one, other| {
            one.parse().unwrap_or(0.0f64).total_cmp(&other.parse().unwrap_or(0.0))
        });
    }
    let (columns, column_of) = numbered(columns.into_iter());
    let (all, series_of) = numbered(dots.iter().map(|it| &*it.series));
    // For each series, its highest point and whether the RTL can be none of its machines; the same by column.
    let (mut peaks, mut is_beyond) = (vec![(0.0, true); all.len()], vec![true; columns.len()]);
    for dot in dots {
        let peak = &mut peaks[series_of[&*dot.series]];
        *peak = (dot.height.max(peak.0), peak.1 && dot.is_beyond);
        is_beyond[column_of[dot.column]] &= dot.is_beyond;
    }
    let mut shown = Vec::from_iter(0..all.len());
    shown.get_mut(1..)?.sort_by(|&one, &other| peaks[other].0.total_cmp(&peaks[one].0));
    shown.truncate(SERIES);
    shown.sort();
    let marked =
        |name: &str, is_beyond: bool| format!("{name}{}", if is_beyond { " †" } else { "" });
    let is_all_beyond = is_beyond.iter().all(|&it| it);
    let names = Vec::from_iter(
        columns
            .iter()
            .zip(&is_beyond)
            .map(|(name, &it)| marked(name, it && (!is_all_beyond || all.len() == 1))),
    );

    let across = panels.len().min(PANELS);
    canvas.width = if across > 1 { 2.0 * COLUMN } else { COLUMN };
    for row in panels.chunks(across) {
        let top = canvas.y;
        for (place, &panel) in row.iter().enumerate() {
            let span = [place, place + 1].map(|it| it as f64 * canvas.width / across as f64);
            canvas.y = top;
            if !panel.is_empty() {
                canvas.text(
                    ((span[0] + span[1]) / 2.0 + 10.0, top + LINE / 2.0),
                    "middle",
                    &fitted(stem(panel), 130.0),
                );
                canvas.y += LINE;
            }
            let own = || {
                dots.iter()
                    .filter(|it| it.panel == panel && shown.contains(&series_of[&*it.series]))
            };
            let heights = own()
                .flat_map(|it| it.interval.unwrap_or([it.height; 2]))
                .chain(spread.into_iter().flat_map(|it| [1.0 / it, it]));
            let scale =
                if spread.is_some() { Scale::around(heights) } else { Scale::from_zero(heights) };
            let frame = Frame::draw(
                canvas,
                (span[0], span[1]),
                if across > 1 { 85.0 } else { 120.0 + 7.0 * shown.len() as f64 },
                [(Scale::Names(names.clone()), x_label), (scale, y_label)],
            );
            if let Some(spread) = spread {
                let (high, low) = (frame.y(spread), frame.y(1.0 / spread));
                canvas.rectangle(
                    (frame.left + 0.3, high),
                    (frame.right - frame.left, low - high),
                    "#ddd",
                    "none",
                );
                canvas.stroke(
                    &[(frame.left, frame.y(1.0)), (frame.right, frame.y(1.0))],
                    "#777",
                    0.5,
                    "none",
                );
            }
            for (style, &series) in shown.iter().enumerate() {
                let mut line = Vec::from_iter(
                    own()
                        .filter(|it| it.series == all[series])
                        .map(|it| (column_of[it.column], it)),
                );
                line.sort_by_key(|it| it.0);
                let points =
                    Vec::from_iter(line.iter().map(|it| frame.at((it.0 as f64, it.1.height))));
                canvas.line(&points, style);
                for (&(column, dot), &(x, y)) in line.iter().zip(&points) {
                    if let Some([low, high]) = dot.interval {
                        canvas.whisker((x, frame.y(low)), (x, frame.y(high)));
                        marks.error_bars = true;
                    }
                    canvas.marker((x, y), style);
                    if dot.is_beyond && !peaks[series].1 && !is_beyond[column] {
                        canvas.text((x + 3.5, y - 4.0), "start", "†");
                    }
                }
            }
        }
    }
    let entries = shown.iter().enumerate().filter(|it| !all[*it.1].is_empty());
    canvas.legend(&Vec::from_iter(
        entries.map(|(style, &it)| (Key::Line(style), marked(all[it], peaks[it].1))),
    ));
    if shown.len() < all.len() {
        canvas.note(&format!(
            "Of {} series, the first and the {} that reach highest.",
            all.len(),
            shown.len() - 1
        ));
    }
    Some(())
}
