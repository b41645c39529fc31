//! Machines by what they cost and what they give, with the front of those that none beats at both.

use trilane_sim::nyuzi::Cost;

use super::Marks;
use super::frame::{Frame, Scale, short};
use super::svg::{Canvas, Key, SERIES};
use crate::sweep::Budget;
use crate::sweep::report::{Mean, Report};

/// The markers of a machine that the RTL can be, of one that it cannot, and of the baseline.
const WITHIN: usize = 0;
const BEYOND: usize = 6;
const BASELINE: usize = 1;

struct Price {
    of: fn(Cost) -> f64,
    is_on_front: fn(&Mean) -> bool,
    name: &'static str,
    limit: fn(Budget) -> Option<f64>,
}

const AREA: Price = Price {
    of: |it| it.area_mm2,
    is_on_front: |it| it.on_area_front,
    name: "estimated area (mm²)",
    limit: |it| if let Budget::Area(most) = it { Some(most) } else { None },
};

const ENERGY: Price = Price {
    of: |it| 1e3 * it.energy_joules,
    is_on_front: |it| it.on_energy_front,
    name: "estimated energy (mJ)",
    limit: |it| if let Budget::Energy(most) = it { Some(1e3 * most) } else { None },
};

impl Report {
    pub(super) fn cycles_by_area(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        self.time_against(&AREA, canvas, marks)
    }

    pub(super) fn cycles_by_energy(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        self.time_against(&ENERGY, canvas, marks)
    }

    pub(super) fn speedup_by_area(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        self.front(&AREA, ("speed-up over the baseline", |it| it.comparison.speedup), canvas, marks)
    }

    /// Cycles of different clocks cannot be compared.
    fn time_against(&self, price: &Price, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let mut clocks = self.rows.iter().filter_map(|it| Some(it.run()?.config.clock_mhz));
        match clocks.next().is_some_and(|first| clocks.all(|it| it == first)) {
            true => self.front(price, ("cycles", |it| it.cycles), canvas, marks),
            false => self.front(price, ("time (ms)", |it| Some(1e3 * it.seconds)), canvas, marks),
        }
    }

    fn front(
        &self,
        price: &Price,
        (label, height): (&str, fn(&Mean) -> Option<f64>),
        canvas: &mut Canvas,
        marks: &mut Marks,
    ) -> Option<()> {
        self.varies(price.of).then_some(())?;
        let mut points = Vec::from_iter(
            self.means.iter().filter_map(|it| Some((((price.of)(it.cost?), height(it)?), it))),
        );
        points.sort_by(|one, other| one.0.0.total_cmp(&other.0.0));
        let limit = self.budgets.iter().filter_map(|&it| (price.limit)(it)).reduce(f64::min);
        // A budget far beyond every machine would only squeeze them.
        let limit = limit.filter(|&it| points.last().is_some_and(|last| it < 2.0 * last.0.0));
        let factor =
            |mean: &Mean| mean.comparison.speedup_interval.map(|[low, high]| (high / low).sqrt());
        let heights = points
            .iter()
            .flat_map(|it| [-1, 1].map(|power| it.0.1 * factor(it.1).unwrap_or(1.0).powi(power)));
        let scales = [
            (Scale::around(points.iter().map(|it| it.0.0).chain(limit)), price.name),
            (Scale::around(heights), label),
        ];
        canvas.y += 5.0;
        let frame = Frame::draw(canvas, (0.0, canvas.width), 135.0, scales);
        if let Some(x) = limit.map(|it| frame.x(it)) {
            canvas.stroke(&[(x, frame.top), (x, frame.bottom)], "#000", 0.6, "3 2");
            canvas.text((x.min(canvas.width - 15.0), frame.top - 4.0), "middle", "budget");
        }
        let front = Vec::from_iter(points.iter().filter(|it| (price.is_on_front)(it.1)));
        let corners = Vec::from_iter(front.iter().map(|it| frame.at(it.0)));
        let steps = corners.windows(2).flat_map(|it| [it[0], (it[1].0, it[0].1), it[1]]);
        canvas.stroke(&Vec::from_iter(steps), "#555", 0.8, "none");
        let mut used = [false; 3];
        for &(point, mean) in &points {
            let kind = if self.is_baseline(&mean.values) {
                2
            } else {
                usize::from(!marks.of_mean(mean).is_empty())
            };
            if let Some(factor) = factor(mean) {
                canvas.whisker(
                    frame.at((point.0, point.1 / factor)),
                    frame.at((point.0, point.1 * factor)),
                );
                marks.error_bars = true;
            }
            canvas.marker(frame.at(point), [WITHIN, BEYOND, BASELINE][kind]);
            used[kind] = true;
        }
        // From the best down, and only where a number has room. It goes on the side where no machine can be.
        let (mut named, side) = (
            Vec::<((f64, f64), &Mean)>::new(),
            if label.starts_with("speed") { -5.5 } else { 6.0 },
        );
        for (&(x, y), &&(_, mean)) in corners.iter().zip(&front).rev() {
            if named.len() < SERIES
                && named.iter().all(|(other, _)| (other.0 - x).hypot(other.1 - y) > 9.0)
            {
                named.push(((x, y), mean));
            }
        }
        let keys = [(WITHIN, "as the RTL"), (BEYOND, "beyond the RTL †"), (BASELINE, "baseline")]
            .into_iter()
            .zip(used)
            .filter(|it| it.1);
        canvas.legend(&Vec::from_iter(
            keys.map(|((marker, name), _)| (Key::Marker(marker), name.to_owned())),
        ));
        canvas.note("On the Pareto front, with their speed-ups:");
        let axes = self.varied_axes();
        for (index, ((x, y), mean)) in named.into_iter().rev().enumerate() {
            let (number, name) = ((index + 1).to_string(), Report::name(&mean.values, &axes));
            canvas.text_with((x - 3.5, y + side), "end", &number, r#"font-weight="bold""#);
            canvas.item(
                &number,
                &format!("{name}{} ({}×)", marks.of_mean(mean), short(mean.comparison.speedup?, 3)),
            );
        }
        self.note_baseline(canvas, marks);
        self.note_programs(canvas);
        canvas.note("Area and energy are estimates for comparing machines.");
        Some(())
    }
}
