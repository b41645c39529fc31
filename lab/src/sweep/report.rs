//! The results of a sweep as text, CSV and JSON.

use std::io;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use trilane_sim::nyuzi::Cause;

use crate::allocation::Purpose;

/// The keys of the statistics that get a column.
const MEASURES: [&str; 8] = [
    "cycles",
    "instructions",
    "ipc",
    "lane_use",
    "l1i_hit_rate",
    "l1d_hit_rate",
    "l2_hit_rate",
    "bus_use",
];

#[derive(Default)]
pub(super) struct Row {
    pub program: String,
    pub values: Vec<String>,
    pub stats: Value,
    pub error: Option<String>,
    /// Against the program's first good point.
    pub speedup: Option<f64>,
}

impl Row {
    pub fn stall(&self, cause: Cause) -> u64 {
        self.stats["stalls"][cause.name()].as_u64().unwrap_or(0)
    }

    pub fn executed(&self, purpose: Purpose) -> &Value {
        &self.stats["executed"][purpose.name()]
    }

    fn beyond_the_rtl(&self) -> String {
        let settings = self.stats["beyond_the_rtl"].as_array().into_iter().flatten();
        settings.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    }
}

/// A row for each point of a sweep.
pub struct Report {
    pub(super) axes: Vec<String>,
    pub(super) rows: Vec<Row>,
}

fn cell(value: &Value) -> String {
    match value.as_f64() {
        Some(fraction) if value.is_f64() => format!("{fraction:.4}"),
        Some(_) => value.to_string(),
        None => String::new(),
    }
}

/// A spreadsheet would take some texts for formulas.
fn inert(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    format!("{}{text}", if is_formula { "'" } else { "" })
}

impl Report {
    pub(super) fn new(axes: Vec<String>, mut rows: Vec<Row>) -> Self {
        let mut baselines = FxHashMap::default();
        for row in rows.iter_mut().filter(|row| row.error.is_none()) {
            let cycles = row.stats["cycles"].as_f64().filter(|&cycles| cycles > 0.0);
            row.speedup = cycles
                .map(|cycles| *baselines.entry(row.program.clone()).or_insert(cycles) / cycles);
        }
        Self { axes, rows }
    }

    /// The number of points that have an error.
    pub fn failures(&self) -> usize {
        self.rows.iter().filter(|row| row.error.is_some()).count()
    }

    /// Those of `purposes` whose instructions were counted: all or none.
    fn counted<'a>(&self, purposes: &'a [Purpose]) -> &'a [Purpose] {
        if self.rows.iter().any(|row| row.stats["executed"].is_object()) { purposes } else { &[] }
    }

    /// The header, then each point's main figures.
    pub(super) fn brief(&self) -> Vec<Vec<String>> {
        let counted = self.counted(&[Purpose::Spill, Purpose::Reload]);
        let row = |row: &Row| {
            let stalls =
                Cause::ALL.iter().filter(|&&cause| cause != Cause::Useful && row.stall(cause) > 0);
            let share =
                |cause| 100 * row.stall(cause) / row.stats["cycles"].as_u64().unwrap_or(0).max(1);
            let worst = stalls
                .max_by_key(|&&cause| row.stall(cause))
                .map(|&cause| format!("{} {}%", cause.name(), share(cause)));
            let short = |number: Option<f64>| {
                number.map_or_else(String::new, |number| format!("{number:.2}"))
            };
            let remark = match &row.error {
                Some(error) => format!("error: {}", error.lines().next().unwrap_or_default()),
                None if row.beyond_the_rtl().is_empty() => String::new(),
                None => "beyond the RTL".into(),
            };
            let [ipc, bus] = ["ipc", "bus_use"].map(|key| short(row.stats[key].as_f64()));
            let figures = [
                cell(&row.stats["cycles"]),
                short(row.speedup),
                ipc,
                bus,
                worst.unwrap_or_default(),
                remark,
            ];
            let counts: Vec<_> =
                counted.iter().map(|&it| cell(&row.executed(it)["instructions"])).collect();
            [std::slice::from_ref(&row.program), &row.values, &counts, &figures].concat()
        };
        let figures = ["cycles", "speedup", "ipc", "bus", "main stall", ""].map(String::from);
        let header = self.header(counted.iter().map(|it| format!("{}s", it.name())).chain(figures));
        [header].into_iter().chain(self.rows.iter().map(row)).collect()
    }

    fn header(&self, rest: impl IntoIterator<Item = String>) -> Vec<String> {
        ["program".to_owned()].into_iter().chain(self.axes.iter().cloned()).chain(rest).collect()
    }

    /// The main figures, aligned for a terminal.
    pub fn text(&self) -> String {
        let rows = self.brief();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells: String =
                row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
            format!("{}\n", cells.trim_end())
        };
        rows.iter().map(line).collect()
    }

    /// A line for each point, with its rates and the stalls of its average core.
    pub fn csv(&self) -> io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let stalls = Cause::ALL.iter().map(|cause| format!("stalls.{}", cause.name()));
        let measures = MEASURES.into_iter().chain(["speedup"]).map(String::from).chain(stalls);
        let counted = self
            .counted(Purpose::ADDED)
            .iter()
            .flat_map(|&it| [(it, "instructions"), (it, "cycles")]);
        let measures = measures
            .chain(counted.clone().map(|(it, key)| format!("executed.{}.{key}", it.name())));
        writer.write_record(
            self.header(measures.chain(["beyond_the_rtl", "error"].map(String::from))),
        )?;
        for row in &self.rows {
            let labels = [&row.program].into_iter().chain(&row.values).map(|text| inert(text));
            let measures =
                MEASURES.iter().map(|key| cell(&row.stats[key])).chain([cell(&json!(row.speedup))]);
            let stalls = Cause::ALL.iter().map(|cause| cell(&row.stats["stalls"][cause.name()]));
            let remarks = [row.beyond_the_rtl(), inert(row.error.as_deref().unwrap_or_default())];
            let counts = counted.clone().map(|(it, key)| cell(&row.executed(it)[key]));
            writer
                .write_record(labels.chain(measures).chain(stalls).chain(counts).chain(remarks))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    /// Every point with all its statistics.
    pub fn json(&self) -> Value {
        let point = |row: &Row| {
            let values: serde_json::Map<_, _> =
                self.axes.iter().cloned().zip(row.values.iter().map(|it| json!(it))).collect();
            json!({ "program": row.program, "values": values, "speedup": row.speedup, "error": row.error, "stats": row.stats })
        };
        json!({ "format": 1, "axes": self.axes, "points": self.rows.iter().map(point).collect::<Vec<_>>() })
    }
}
