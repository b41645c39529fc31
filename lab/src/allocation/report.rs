//! What allocation cost each function, in its code and in a run.

use std::io::Write;
use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use trilane_codegen::case::{Case, Solution};
use trilane_codegen::regalloc::{LinearScan, Profile};
use trilane_runtime::{BuildOptions, Error, Program, RunOptions, Simulation};

use super::usage::{CodeMap, Counter, Purpose, Spent, Usage};
use super::{Collector, least_memory_cost};

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    solution: Solution,
    bound: Option<f64>,
    executed: Option<Usage>,
}

/// A row for each function. As JSON it is what `--stats` writes.
#[derive(Default, Serialize)]
pub struct Report {
    cycles: Option<u64>,
    executed: Option<Usage>,
    functions: Vec<Row>,
    #[serde(skip)]
    instructions: u64,
    #[serde(skip)]
    solver_time: Option<Duration>,
    /// Why some functions have no bound.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// How often each block ran, if the program was run.
    #[serde(skip)]
    pub profile: Option<Profile>,
}

impl Report {
    /// An empty report. With a `solver_time` for each function and class, rows get a bound.
    pub fn new(solver_time: Option<Duration>) -> Report {
        Report { solver_time, ..Report::default() }
    }

    /// Adds the functions of a program. With `run` it is simulated too, and prints to `console`.
    pub fn add_program(
        &mut self,
        program: Program,
        build: &BuildOptions<'_>,
        run: Option<&RunOptions>,
        console: &mut dyn Write,
    ) -> Result<(), Error> {
        let (collector, mut build, form) = (Collector::default(), *build, program.natural_form());
        build.inspector = Some(&collector);
        let ran = match run {
            Some(options) => {
                let (executable, mut options) = (program.executable(&build)?, options.clone());
                // Native code would print among the tables.
                options.is_detached |= executable.has_native_host();
                let (mut simulation, mut counter) =
                    (Simulation::new(&executable, &options)?, Counter::default());
                simulation.build = build;
                let stop = simulation.run(console, &mut counter)?;
                simulation.outcome(stop).status?;
                Some((simulation.stats(), simulation.machine.image().clone(), counter))
            }
            None if program.loads_code() => {
                return Err(Error::Request(
                    "an OpenCL program compiles its kernels as it runs: pass --run".to_owned(),
                ));
            }
            None => program.compile(form, &build).map(|_| None)?,
        };
        let (functions, first) = (collector.take(), self.functions.len());
        for (name, case) in &functions.cases {
            let solution = case.solve(build.allocator.unwrap_or(&LinearScan::default()));
            let mut solution =
                solution.map_err(|cause| Error::Request(format!("in @{name}: {cause}")))?;
            solution.statistics =
                functions.compiled.get(name).map_or(solution.statistics, |it| it.statistics);
            self.add(case, solution);
        }
        let Some((stats, image, counter)) = &ran else { return Ok(()) };
        (self.cycles, self.instructions) = (Some(stats.cycles), stats.instructions);
        let maps = CodeMap::of_each(image, &functions);
        for row in &mut self.functions[first..] {
            row.executed = maps.get(&row.name).map(|map| counter.usage(map));
        }
        self.executed = Some(counter.usage(&CodeMap::of_all(image, &functions)));
        self.profile = Some(counter.profile(image, &functions));
        Ok(())
    }

    /// Adds one function.
    pub fn add(&mut self, case: &Case, solution: Solution) {
        let name = case.name.clone();
        let warn = |cause| self.warnings.push(format!("warning: no bound for {name:?}: {cause}"));
        let bound =
            self.solver_time.and_then(|time| least_memory_cost(case, time).map_err(warn).ok());
        self.functions.push(Row { name, solution, bound, executed: None });
    }

    /// The tables, for a terminal.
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
            let cells =
                [trilane_isa::source_name(name).escape_debug().to_string(), pressure].into_iter();
            cells.chain(counts.map(|it| it.to_string())).chain(costs).take(header.len()).collect()
        };
        let text = aligned(&header, self.functions.iter().map(line));
        let Some((executed, cycles)) = self.executed.as_ref().zip(self.cycles) else { return text };
        let line = |name: &str, instructions: u64, cycles: u64| {
            vec![name.to_owned(), instructions.to_string(), cycles.to_string()]
        };
        let part = |(purpose, spent): (&Purpose, &Spent)| {
            line(purpose.name(), spent.instructions, spent.cycles)
        };
        let lines = executed.iter().map(part).chain([line("whole run", self.instructions, cycles)]);
        text + "\n" + &aligned(&["executed", "instructions", "cycles"], lines)
    }
}

/// Names on the left, and figures to the right of them.
fn aligned(header: &[&str], lines: impl Iterator<Item = Vec<String>>) -> String {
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
