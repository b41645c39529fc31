//! The table of what allocation cost each function.

use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use trilane_codegen::case::{Case, Solution};
use trilane_lab::allocation::{Usage, least_memory_cost};

use crate::output;

#[derive(clap::Args)]
pub struct Scoring {
    /// Also find the least possible memory cost, giving the solver this long for each function and
    /// class
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "10")]
    bound: Option<u32>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub solution: Solution,
    bound: Option<f64>,
    pub executed: Option<Usage>,
}

#[derive(Default, Serialize)]
pub struct Rows {
    pub functions: Vec<Row>,
}

impl Rows {
    pub fn add(&mut self, case: &Case, solution: Solution, scoring: &Scoring) {
        let name = case.name.clone();
        let bound = scoring.bound.and_then(|seconds| {
            let warn = |cause| output::note(&format!("warning: no bound for {name:?}: {cause}"));
            least_memory_cost(case, Duration::from_secs(seconds.into())).map_err(warn).ok()
        });
        self.functions.push(Row { name, solution, bound, executed: None });
    }

    pub fn text(&self) -> String {
        let mut header = vec![
            "function",
            "pressure",
            "spills",
            "reloads",
            "moves",
            "remats",
            "scavenges",
            "emergency",
            "frame",
            "time/us",
            "cost",
            "memory",
        ];
        let has_bounds = self.functions.iter().any(|row| row.bound.is_some());
        header.extend(has_bounds.then_some("bound"));
        let line = |Row { name, solution, bound, .. }: &Row| {
            let it = solution.statistics;
            let pressure = Vec::from_iter(solution.pressure.iter().map(u32::to_string)).join("/");
            let counts = [
                it.spills,
                it.reloads,
                it.moves,
                it.rematerializations,
                it.scavenges,
                it.emergency_saves,
                it.frame_bytes,
                solution.time.as_micros() as u64,
            ];
            let costs = [Some(solution.cost.total()), Some(solution.cost.memory), *bound];
            let costs = costs.map(|cost| cost.map_or("-".to_owned(), |it| format!("{it:.1}")));
            let cells = [name.escape_debug().to_string(), pressure].into_iter();
            cells.chain(counts.map(|it| it.to_string())).chain(costs).take(header.len()).collect()
        };
        aligned(&header, self.functions.iter().map(line))
    }
}

/// Names on the left, and figures to the right of them.
pub fn aligned(header: &[&str], lines: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(lines);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((u16::from(index > 0) * 2, 0));
        column.set_cell_alignment(if index > 0 {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt() + "\n"
}
