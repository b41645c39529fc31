//! The results of a sweep as text, CSV and JSON.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use trilane_sim::nyuzi::{Cause, Cost, Mode, Rates, Stats};

use super::job::Measured;
use crate::allocation::{Purpose, Spent};

const FORMAT: u32 = 1;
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

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Row {
    pub program: String,
    /// By axis.
    pub values: BTreeMap<String, String>,
    pub stats: Option<Measured>,
    pub error: Option<String>,
    /// Against the program's first good point.
    pub speedup: Option<f64>,
}

impl Row {
    fn run(&self) -> Option<&Stats> {
        self.stats.as_ref().map(|it| &it.run)
    }

    pub fn cycles(&self) -> Option<u64> {
        self.timed().map(|run| run.cycles)
    }

    fn timed(&self) -> Option<&Stats> {
        self.run().filter(|run| run.mode == Mode::Timed)
    }

    pub fn stall(&self, cause: Cause) -> u64 {
        self.run().map_or(0, |run| run.stalls[cause])
    }

    pub fn executed(&self, purpose: Purpose) -> Option<&Spent> {
        self.stats.as_ref()?.executed.as_ref()?.get(&purpose)
    }

    fn rates(&self) -> Rates {
        self.run().map(|run| run.rates).unwrap_or_default()
    }

    pub fn cost(&self) -> Option<Cost> {
        Some(self.run()?.estimate.as_ref()?.total)
    }

    pub fn beyond_the_rtl(&self) -> String {
        self.run().map(|run| run.beyond_the_rtl.join(" ")).unwrap_or_default()
    }
}

/// A row for each point of a sweep. As JSON it is `results.json`.
#[derive(Serialize, Deserialize)]
pub struct Report {
    format: u32,
    pub(super) axes: Vec<String>,
    #[serde(rename = "points")]
    pub(super) rows: Vec<Row>,
}

fn count(value: Option<u64>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn decimal(value: Option<f64>, places: usize) -> String {
    value.map_or_else(String::new, |value| format!("{value:.places$}"))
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
            let cycles = row.cycles().filter(|&cycles| cycles > 0).map(|cycles| cycles as f64);
            row.speedup = cycles
                .map(|cycles| *baselines.entry(row.program.clone()).or_insert(cycles) / cycles);
        }
        Self { format: FORMAT, axes, rows }
    }

    /// The number of points that have an error.
    pub fn failures(&self) -> usize {
        self.rows.iter().filter(|row| row.error.is_some()).count()
    }

    /// Those of `purposes` whose instructions were counted: all or none.
    fn counted<'a>(&self, purposes: &'a [Purpose]) -> &'a [Purpose] {
        if self.rows.iter().any(|row| row.executed(Purpose::Spill).is_some()) {
            purposes
        } else {
            &[]
        }
    }

    /// The header, then each point's main figures.
    pub(super) fn brief(&self) -> Vec<Vec<String>> {
        let counted = self.counted(&[Purpose::Spill, Purpose::Reload]);
        let row = |row: &Row| {
            let stalls =
                Cause::ALL.iter().filter(|&&cause| cause != Cause::Useful && row.stall(cause) > 0);
            let share = |cause| 100 * row.stall(cause) / row.cycles().unwrap_or(0).max(1);
            let worst = stalls
                .max_by_key(|&&cause| row.stall(cause))
                .map(|&cause| format!("{} {}%", cause.name(), share(cause)));

            let remark = match &row.error {
                Some(error) => format!("error: {}", error.lines().next().unwrap_or_default()),
                None if row.beyond_the_rtl().is_empty() => String::new(),
                None => "beyond the RTL".into(),
            };
            let [speedup, ipc, bus] =
                [row.speedup, row.rates().ipc, row.rates().bus_use].map(|it| decimal(it, 2));
            let figures =
                [count(row.cycles()), speedup, ipc, bus, worst.unwrap_or_default(), remark];
            let counts: Vec<_> = counted
                .iter()
                .map(|&it| count(row.executed(it).map(|spent| spent.instructions)))
                .collect();
            self.labels(row).cloned().chain(counts).chain(figures).collect()
        };
        let figures = ["cycles", "speedup", "ipc", "bus", "main stall", ""].map(String::from);
        let header = self.header(counted.iter().map(|it| format!("{}s", it.name())).chain(figures));
        [header].into_iter().chain(self.rows.iter().map(row)).collect()
    }

    /// A row's program, and its value of each axis.
    fn labels<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a String> {
        [&row.program].into_iter().chain(self.axes.iter().filter_map(|axis| row.values.get(axis)))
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
    pub(super) fn csv(&self) -> io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let stalls = Cause::ALL.iter().map(|cause| format!("stalls.{}", cause.name()));
        let measures = MEASURES.into_iter().chain(["speedup"]).map(String::from).chain(stalls);
        let counted = self
            .counted(Purpose::ADDED)
            .iter()
            .flat_map(|&it| [(it, "instructions"), (it, "cycles")]);
        let measures =
            measures.chain(counted.map(|(it, key)| format!("executed.{}.{key}", it.name())));
        writer.write_record(
            self.header(
                measures.chain(
                    ["energy_joules", "area_mm2", "beyond_the_rtl", "error"].map(String::from),
                ),
            ),
        )?;
        for row in &self.rows {
            let labels = self.labels(row).map(|text| inert(text));
            let Rates { ipc, lane_use, l1i_hit_rate, l1d_hit_rate, l2_hit_rate, bus_use, .. } =
                row.rates();
            let rates =
                [ipc, lane_use, l1i_hit_rate, l1d_hit_rate, l2_hit_rate, bus_use, row.speedup];
            let measures = [row.cycles(), row.run().map(|run| run.instructions)]
                .map(count)
                .into_iter()
                .chain(rates.map(|it| decimal(it, 4)));
            let stalls =
                Cause::ALL.iter().map(|&cause| count(row.timed().map(|run| run.stalls[cause])));
            let energy =
                row.cost().map(|it| format!("{:.4e}", it.energy_joules)).unwrap_or_default();
            let remarks = [
                energy,
                decimal(row.cost().map(|it| it.area_mm2), 4),
                row.beyond_the_rtl(),
                inert(row.error.as_deref().unwrap_or_default()),
            ];
            let spent = self.counted(Purpose::ADDED).iter().map(|&it| row.executed(it));
            let counts = spent
                .flat_map(|spent| {
                    [spent.map(|it| it.instructions), row.timed().and(spent).map(|it| it.cycles)]
                })
                .map(count);
            writer
                .write_record(labels.chain(measures).chain(stalls).chain(counts).chain(remarks))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
