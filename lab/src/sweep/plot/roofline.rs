//! The best machine's roofline, with each kernel or program under it.

use trilane_sim::nyuzi::Counters;

use super::frame::{Frame, Scale, short};
use super::svg::{Canvas, Key, SERIES};
use super::{Marks, stem};
use crate::sweep::report::Report;

impl Report {
    pub(super) fn roofline(&self, canvas: &mut Canvas, marks: &mut Marks) -> Option<()> {
        let best = self.best()?;
        let machine = &self.rows_of(best).next()?.timed()?.config;
        let (gigahertz, mut parts) =
            (f64::from(machine.clock_mhz) / 1e3, Vec::<(String, u64, Option<&Counters>)>::new());
        for (program, run) in
            self.rows_of(best).filter_map(|it| Some((stem(&it.program), it.timed()?)))
        {
            match &run.kernels[..] {
                [] | [_] => parts.push((program.to_owned(), run.cycles, run.counters.as_ref())),
                all => parts.extend(all.iter().map(|it| {
                    (
                        format!("{program}: {}", it.name),
                        it.figures.cycles,
                        it.figures.counters.as_ref(),
                    )
                })),
            }
        }
        let count = parts.len();
        parts.sort_by_key(|it| std::cmp::Reverse(it.1));
        let points = Vec::from_iter(
            parts
                .into_iter()
                .filter_map(|(name, cycles, counters)| {
                    let (flops, bytes) =
                        (counters?.activity.flops as f64, counters?.activity.memory_bytes() as f64);
                    (flops > 0.0 && bytes > 0.0)
                        .then(|| (name, (flops / bytes, flops / cycles as f64 * gigahertz)))
                })
                .take(SERIES),
        );
        let peak = f64::from(machine.cores * machine.lanes * if machine.units.fma { 2 } else { 1 })
            * gigahertz;
        let bandwidth = machine.bytes_per_cycle() * gigahertz;
        let ridge = peak / bandwidth;
        let left = points.iter().map(|it| it.1.0).reduce(f64::min)?.min(ridge / 8.0) / 2.0;
        let right = points.iter().map(|it| it.1.0).fold(4.0 * ridge, f64::max) * 2.0;
        let floor = points.iter().map(|it| it.1.1).fold(left * bandwidth, f64::min) / 1.5;
        let ceiling = points.iter().map(|it| it.1.1).fold(peak, f64::max);
        let ceiling = ceiling * (ceiling / floor).powf(0.1);
        let scales = [
            (Scale::Log(left, right), "flops for each byte of SDRAM"),
            (Scale::Log(floor, ceiling), "GFLOP/s"),
        ];
        let frame = Frame::draw(canvas, (0.0, canvas.width), 130.0, scales);
        let roof = [(left, left * bandwidth), (ridge, peak), (right, peak)].map(|it| frame.at(it));
        canvas.stroke(&roof, "#000", 1.2, "none");
        canvas.text((frame.right, roof[2].1 - 5.0), "end", &format!("{} GFLOP/s", short(peak, 3)));
        let slope = (roof[1].1 - roof[0].1).atan2(roof[1].0 - roof[0].0);
        let middle = (
            (roof[0].0 + roof[1].0) / 2.0 + 6.0 * slope.sin(),
            (roof[0].1 + roof[1].1) / 2.0 - 6.0 * slope.cos(),
        );
        canvas.turned_text(
            middle,
            slope.to_degrees().round(),
            "middle",
            &format!("{} GB/s", short(bandwidth, 3)),
        );
        points.iter().enumerate().for_each(|(series, it)| canvas.marker(frame.at(it.1), series));
        canvas.legend(&Vec::from_iter(
            points.iter().enumerate().map(|(series, it)| (Key::Marker(series), it.0.clone())),
        ));
        let name = if self.axes.is_empty() {
            "as configured".to_owned()
        } else {
            self.label(&best.values, &[])
        };
        canvas.note(&format!("Machine: {name}{}.", marks.of_mean(best)));
        if points.len() < count {
            canvas.note(&format!(
                "Of {count}, the longest {} that have both flops and traffic.",
                points.len()
            ));
        }
        Some(())
    }
}
