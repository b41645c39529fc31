//! Axes.

use super::svg::{Canvas, FONT, LINE, MARGIN, fitted, width};

pub enum Scale {
    Linear(f64, f64),
    Log(f64, f64),
    /// Place i is in the middle of the ith share.
    Names(Vec<String>),
}

fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(least, most), it| (least.min(it), most.max(it)))
}

/// With at most so many significant digits, and a prefix for thousands.
pub fn short(number: f64, digits: usize) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e4, "k")];
    let (scale, prefix) = prefixes.into_iter().find(|it| number >= it.0).unwrap_or((1.0, ""));
    let scaled = number / if prefix == "k" { 1e3 } else { scale };
    format!("{}{prefix}", format!("{scaled:.*e}", digits - 1).parse::<f64>().unwrap_or(scaled))
}

impl Scale {
    pub fn from_zero(values: impl IntoIterator<Item = f64>) -> Scale {
        Scale::Linear(0.0, Some(1.06 * extent(values).1).filter(|&it| it > 0.0).unwrap_or(1.0))
    }

    /// With a little room at both ends. It is logarithmic if the values differ tenfold.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Scale {
        let (least, most) = extent(values);
        let room = (0.08 * (most - least)).max(0.002 * most);
        match least > 0.0 && most > 10.0 * least {
            true => Scale::Log(least / 1.4, most * 1.4),
            false => Scale::Linear((least - room).max(0.0), most + room),
        }
    }

    /// How far along `value` is, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        match self {
            Scale::Linear(from, to) => (value - from) / (to - from),
            Scale::Log(from, to) => (value / from).ln() / (to / from).ln(),
            Scale::Names(names) => (value + 0.5) / names.len() as f64,
        }
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let rounds = |from: f64, to: f64, steps: &'static [f64]| {
            (from.log10().floor() as i32..=to.log10().ceil() as i32)
                .flat_map(|power| steps.iter().map(move |it| it * 10f64.powi(power)))
        };
        let values = match *self {
            Scale::Names(ref names) => {
                let all = names
                    .iter()
                    .enumerate()
                    .map(|(place, name)| (place as f64, fitted(name, 70.0)));
                return all.step_by(names.len().div_ceil(20).max(1)).collect();
            }
            Scale::Log(from, to) => {
                let steps: &[f64] = if to / from < 200.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
                Vec::from_iter(rounds(from, to, steps).filter(|it| (from..=to).contains(it)))
            }
            Scale::Linear(from, to) => {
                let least = (to - from) / 6.0;
                let step = rounds(least, least, &[1.0, 2.0, 5.0, 10.0])
                    .find(|&it| it >= least)
                    .unwrap_or(least);
                Vec::from_iter(
                    ((from / step).ceil() as i64..=(to / step).floor() as i64)
                        .map(|it| it as f64 * step),
                )
            }
        };
        values.into_iter().map(|it| (it, short(it, 6))).collect()
    }
}

/// A pair of axes on a canvas.
pub struct Frame {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    scales: [Scale; 2],
}

impl Frame {
    /// Draws them, each with its label, across `span` and from where the canvas has got to, which then moves below them.
    pub fn draw(
        canvas: &mut Canvas,
        span: (f64, f64),
        height: f64,
        [(x, x_label), (y, y_label)]: [(Scale, &str); 2],
    ) -> Frame {
        let (across, up) = (x.ticks(), y.ticks());
        let widest =
            |ticks: &[(f64, String)]| ticks.iter().map(|it| width(&it.1)).fold(0.0, f64::max);
        let left =
            span.0 + MARGIN + if y_label.is_empty() { 0.0 } else { LINE + 2.0 } + widest(&up) + 3.0;
        let top = canvas.y + FONT / 2.0;
        let frame = Frame { left, right: span.1 - 9.0, top, bottom: top + height, scales: [x, y] };
        let Frame { right, bottom, .. } = frame;
        let has_grid = frame.scales.each_ref().map(|it| !matches!(it, Scale::Names(_)));
        for (value, label) in &up {
            let y = frame.y(*value);
            if has_grid[1] {
                canvas.stroke(&[(left, y), (right, y)], "#ccc", 0.3, "none");
            }
            canvas.text((left - 3.0, y), "end", label);
        }
        let is_turned = widest(&across) + 3.0 > (right - left) / across.len().max(1) as f64;
        for (value, label) in &across {
            let x = frame.x(*value);
            canvas.stroke(
                &[(x, bottom), (x, if has_grid[0] { top } else { bottom + 2.0 })],
                if has_grid[0] { "#ccc" } else { "#000" },
                0.3,
                "none",
            );
            match is_turned {
                true => canvas.turned_text((x, bottom + 5.0), -45.0, "end", label),
                false => canvas.text((x, bottom + 6.5), "middle", label),
            }
        }
        canvas.stroke(&[(left, top), (left, bottom), (right, bottom)], "#000", 0.6, "none");
        canvas.turned_text(
            (span.0 + MARGIN + FONT / 2.0, (top + bottom) / 2.0),
            -90.0,
            "middle",
            y_label,
        );
        canvas.y = bottom + if is_turned { 0.71 * widest(&across) + 8.0 } else { 12.0 };
        canvas.text(
            ((left + right) / 2.0, canvas.y + LINE / 2.0),
            "middle",
            &fitted(x_label, right - left),
        );
        canvas.y += LINE + 3.0;
        frame
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + (self.right - self.left) * self.scales[0].share(value).clamp(0.0, 1.0)
    }

    /// Names run down, and numbers up.
    pub fn y(&self, value: f64) -> f64 {
        let share = self.scales[1].share(value).clamp(0.0, 1.0);
        let share = if matches!(self.scales[1], Scale::Names(_)) { share } else { 1.0 - share };
        self.top + (self.bottom - self.top) * share
    }

    pub fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x(x), self.y(y))
    }
}
