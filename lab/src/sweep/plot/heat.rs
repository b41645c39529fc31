//! Speed-up over the first two axes that vary, with the others as on the best machine.

use super::frame::{Frame, Scale, short};
use super::svg::{Canvas, FONT, width};
use super::{Marks, numbered};
use crate::sweep::report::{Report, Values};

/// From light to dark, so that it reads in grey too.
fn shade(share: f64) -> String {
    let [red, green, blue] = [(247.0, 8.0), (251.0, 60.0), (255.0, 120.0)]
        .map(|(from, to)| (from + (to - from) * share) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Report {
    pub(super) fn heat_map(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let (varied, best) = (self.varied_axes(), self.best()?);
        let (&[across, down], others) = varied.split_first_chunk()?;
        let is_shown = |values: &Values| others.iter().all(|&it| values[it] == best.values[it]);
        let points = || self.rows.iter().filter(|it| it.has_run() && is_shown(&it.values));
        let [(columns, column_of), (rows, row_of)] =
            [across, down].map(|axis| numbered(points().map(|it| it.values[axis].clone())));
        let cells = Vec::from_iter(self.means.iter().filter(|it| is_shown(&it.values)));
        let [least, most] = [f64::min, f64::max]
            .map(|pick| cells.iter().filter_map(|it| it.comparison.speedup).reduce(pick));
        let (least, most, counts) = (least?, most?, (columns.len() as f64, rows.len() as f64));
        let scales = [(Scale::Names(columns), across), (Scale::Names(rows), down)];
        let frame = Frame::draw(
            canvas,
            (0.0, canvas.width),
            (20.0 * counts.1).clamp(width(down) + 4.0, 240.0f64.max(width(down) + 4.0)),
            scales,
        );
        let size = ((frame.right - frame.left) / counts.0, (frame.bottom - frame.top) / counts.1);
        for mean in &cells {
            let (x, y) = frame
                .at((column_of[&mean.values[across]] as f64, row_of[&mean.values[down]] as f64));
            let speedup = mean.comparison.speedup?;
            let share =
                if most > least { (speedup / least).ln() / (most / least).ln() } else { 0.0 };
            canvas.rectangle((x - size.0 / 2.0, y - size.1 / 2.0), size, &shade(share), "#888");
            let mark = marks.of_mean(mean).trim_start();
            let plain = format!(
                "{}{speedup:.2}{mark}",
                if mean.comparison.within_noise { "~" } else { "" }
            );
            let margin = mean
                .comparison
                .speedup_interval
                .map(|[low, high]| format!("{plain} ±{:.2}", (high - low) / 2.0));
            let fitting = margin
                .into_iter()
                .chain([plain, short(speedup, 2) + mark, mark.to_owned()])
                .find(|it| width(it) < size.0);
            if let Some(text) = fitting.filter(|_| size.1 >= FONT) {
                canvas.text_with(
                    (x, y),
                    "middle",
                    &text,
                    if share > 0.5 { r##"fill="#fff""## } else { "" },
                );
            }
        }
        let (start, length) = (frame.left + 20.0, frame.right - frame.left - 40.0);
        for step in 0..20 {
            let step = f64::from(step);
            canvas.rectangle(
                (start + length * step / 20.0, canvas.y),
                (length / 20.0 + 0.2, 6.0),
                &shade(step / 19.0),
                "none",
            );
        }
        canvas.rectangle((start, canvas.y), (length + 0.2, 6.0), "none", "#000");
        canvas.text((start - 2.0, canvas.y + 3.0), "end", &format!("{least:.2}"));
        canvas.text((start + length + 2.0, canvas.y + 3.0), "start", &format!("{most:.2}"));
        canvas.text(
            (start + length / 2.0, canvas.y + 12.0),
            "middle",
            "speed-up over the baseline",
        );
        canvas.y += 19.0;
        (!others.is_empty())
            .then(|| canvas.note(&format!("With {}.", Report::name(&best.values, others))));
        self.note_baseline(canvas, marks);
        self.note_programs(canvas);
        ((cells.len() as f64) < counts.0 * counts.1)
            .then(|| canvas.note("An empty cell is over the budget, or failed."));
        cells
            .iter()
            .any(|it| it.comparison.within_noise)
            .then(|| canvas.note("~ Within the noise."));
        Some(())
    }
}
