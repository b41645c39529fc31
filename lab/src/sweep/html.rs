//! The results of a sweep as one page that needs no script and no other file.

use std::fmt::Write;

use trilane_sim::nyuzi::Cause;

use super::plot::Plot;
use super::report::{Report, Row};

const STYLE: &str = "body{font:15px system-ui,sans-serif;margin:2em auto;max-width:70em;padding:0 1em}
table{border-collapse:collapse}td,th{padding:.15em .7em;text-align:left;white-space:nowrap}
tr:nth-child(even){background:#f4f4f4}.bar{display:flex;width:40em;height:1.1em}
.key{display:inline-block;margin-right:1.2em}.key i{display:inline-block;width:.8em;height:.8em;margin-right:.3em}
svg{max-width:100%;height:auto}";

const COLOURS: [&str; 15] = [
    "#2e8b57", "#1f5fa8", "#6fa8dc", "#7b52ab", "#c5a3e0", "#8c8c8c", "#e6b422", "#f5e08c",
    "#a0522d", "#f4a261", "#d62828", "#e377c2", "#17becf", "#222222", "#d9d9d9",
];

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

impl Report {
    /// The `plots`, each program's stalls, and the table.
    pub(super) fn html(&self, plots: &[Plot]) -> String {
        let mut page = format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>trilane sweep</title>\n<style>{STYLE}</style>\n<h1>trilane sweep</h1>\n"
        );
        for Plot { title, svg, .. } in plots {
            _ = writeln!(page, r#"<div role="img" aria-label="{title}">{svg}</div>"#);
        }
        for rows in self.rows.chunk_by(|left, right| left.program == right.program) {
            let good: Vec<_> = rows.iter().filter(|row| row.speedup.is_some()).collect();
            _ = writeln!(page, "<h2>{}</h2>", escape(&rows[0].program));
            if !good.is_empty() {
                _ = writeln!(
                    page,
                    "<h3>Cycles of the average core, by cause</h3>\n{}",
                    self.stalls(&good)
                );
            }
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
        page += "</table>";
        if self.rows.iter().any(|row| row.cost().is_some()) {
            page += "<p>Energy and area, here and in the other files, are estimates for comparing machines.</p>";
        }
        page + "</html>\n"
    }

    /// A row's settings, but for that of the axis `without`.
    pub(super) fn label(&self, row: &Row, without: &str) -> String {
        let axes = self.axes.iter().filter(|&axis| axis != without);
        axes.map(|axis| format!("{axis}={}", row.values[axis])).collect::<Vec<_>>().join(" ")
    }

    fn stalls(&self, rows: &[&Row]) -> String {
        let longest = rows.iter().filter_map(|row| row.cycles()).fold(1, u64::max) as f64;
        let occurs = |(_, cause): &(usize, &Cause)| rows.iter().any(|row| row.stall(**cause) > 0);
        let occurring = Vec::from_iter(Cause::ALL.iter().enumerate().filter(occurs));
        let causes = || occurring.iter().copied();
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
                (escape(&self.label(row, "")), causes().map(part).collect::<String>());
            _ = writeln!(
                html,
                r#"<tr><td>{label}</td><td><div class="bar">{parts}</div></td><td>{}</td></tr>"#,
                row.cycles().unwrap_or(0)
            );
        }
        html + "</table>"
    }
}
