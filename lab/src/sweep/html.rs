//! The results of a sweep as one page that needs no script and no other file.

use std::fmt::Write;

use trilane_sim::nyuzi::Cause;

use super::report::{Report, Row};

const STYLE: &str = "body{font:15px system-ui,sans-serif;margin:2em auto;max-width:70em;padding:0 1em}
table{border-collapse:collapse}td,th{padding:.15em .7em;text-align:left;white-space:nowrap}
tr:nth-child(even){background:#f4f4f4}.bar{display:flex;width:40em;height:1.1em}
.key{display:inline-block;margin-right:1.2em}.key i{display:inline-block;width:.8em;height:.8em;margin-right:.3em}
svg text{font-size:13px}";

const COLOURS: [&str; 15] = [
    "#2e8b57", "#1f5fa8", "#6fa8dc", "#7b52ab", "#c5a3e0", "#8c8c8c", "#e6b422", "#f5e08c",
    "#a0522d", "#f4a261", "#d62828", "#e377c2", "#17becf", "#222222", "#d9d9d9",
];

/// The left edge, width, top edge and height of a plot's frame.
const FRAME: (f64, f64, f64, f64) = (60.0, 600.0, 15.0, 260.0);

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

fn key(index: usize, name: &str) -> String {
    format!(
        r#"<span class="key"><i style="background:{}"></i>{}</span>"#,
        colour(index),
        escape(name)
    )
}

/// The different `items`, in the order in which they first come.
fn distinct<T: std::hash::Hash + Eq + Copy>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.filter(|&item| seen.insert(item)).collect()
}

impl Report {
    /// For each program, plots of speed-up and of stalls; then the table.
    pub fn html(&self) -> String {
        let mut page = format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>trilane sweep</title>\n<style>{STYLE}</style>\n<h1>trilane sweep</h1>\n"
        );
        for rows in self.rows.chunk_by(|left, right| left.program == right.program) {
            let good: Vec<_> = rows.iter().filter(|row| row.speedup.is_some()).collect();
            _ = writeln!(page, "<h2>{}</h2>", escape(&rows[0].program));
            if !self.axes.is_empty() && !good.is_empty() {
                _ = writeln!(
                    page,
                    "<h3>Speed-up over the first point</h3>\n{}",
                    self.speedups(&good)
                );
            }
            _ = writeln!(
                page,
                "<h3>Cycles of the average core, by cause</h3>\n{}",
                self.stalls(&good)
            );
        }
        page += "<h2>All points</h2>\n<table>\n";
        for (index, row) in self.brief().iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            _ = writeln!(
                page,
                "<tr>{}</tr>",
                row.iter()
                    .map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)))
                    .collect::<String>()
            );
        }
        page + "</table></html>\n"
    }

    /// Names the values of the last axes.
    fn label(&self, values: &[String]) -> String {
        let axes = &self.axes[self.axes.len() - values.len()..];
        axes.iter()
            .zip(values)
            .map(|(axis, value)| format!("{axis}={value}"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The first axis runs across, with a line for each setting of the others.
    fn speedups(&self, rows: &[&Row]) -> String {
        let (left, width, top, height) = FRAME;
        let across = distinct(rows.iter().map(|row| &row.values[0]));
        let highest = rows.iter().filter_map(|row| row.speedup).fold(1.0, f64::max);
        let step = (highest / 5.0).log2().ceil().exp2();
        let steps = (highest / step).ceil();
        let x = |column: usize| left + width * (column as f64 + 0.5) / across.len() as f64;
        let y = |speedup: f64| top + height * (1.0 - speedup / (steps * step));
        let (mut svg, mut keys) = (
            r#"<svg role="img" aria-label="speed-up" width="680" height="325">"#.to_owned(),
            String::new(),
        );
        let text = |x: f64, y: f64, anchor: &str, text: &str| {
            format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(text))
        };
        for value in (0..=steps as u32).map(|index| f64::from(index) * step) {
            _ = write!(svg, r#"<path d="M{left} {:.1}h{width}" stroke="lightgrey"/>"#, y(value));
            svg += &text(left - 8.0, y(value) + 4.0, "end", &format!("{value}×"));
        }
        for (column, value) in across.iter().enumerate().step_by(across.len().div_ceil(12)) {
            svg += &text(x(column), top + height + 18.0, "middle", value);
        }
        svg += &text(left + width / 2.0, top + height + 40.0, "middle", &self.axes[0]);
        for (index, series) in
            distinct(rows.iter().map(|row| &row.values[1..])).into_iter().enumerate()
        {
            let (mut points, colour) = (String::new(), colour(index));
            for row in rows.iter().filter(|row| row.values[1..] == *series) {
                let speedup = row.speedup.unwrap_or(0.0);
                let (x, y) = (
                    x(across.iter().position(|it| **it == row.values[0]).unwrap_or(0)),
                    y(speedup),
                );
                _ = write!(points, "{x:.1},{y:.1} ");
                _ = write!(
                    svg,
                    r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"><title>{}: {speedup:.2}×</title></circle>"#,
                    escape(&self.label(&row.values))
                );
            }
            _ = writeln!(
                svg,
                r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>"#
            );
            keys.extend((!series.is_empty()).then(|| key(index, &self.label(series))));
        }
        format!("{svg}</svg>\n<p>{keys}</p>")
    }

    fn stalls(&self, rows: &[&Row]) -> String {
        let longest =
            rows.iter().filter_map(|row| row.stats["cycles"].as_f64()).fold(1.0, f64::max);
        let causes = || {
            Cause::ALL
                .iter()
                .enumerate()
                .filter(|&(_, &cause)| rows.iter().any(|row| row.stall(cause) > 0))
        };
        let mut html = format!(
            "<p>{}</p>\n<table>\n",
            causes().map(|(index, cause)| key(index, cause.name())).collect::<String>()
        );
        for row in rows {
            let part = |(index, &cause): (usize, &Cause)| {
                let (cycles, share) = (row.stall(cause), 100.0 * row.stall(cause) as f64 / longest);
                format!(
                    r#"<span style="width:{share:.2}%;background:{}" title="{cycles} {}"></span>"#,
                    colour(index),
                    cause.meaning()
                )
            };
            let (label, parts) =
                (escape(&self.label(&row.values)), causes().map(part).collect::<String>());
            _ = writeln!(
                html,
                r#"<tr><td>{label}</td><td><div class="bar">{parts}</div></td><td>{}</td></tr>"#,
                row.stats["cycles"]
            );
        }
        html + "</table>"
    }
}
