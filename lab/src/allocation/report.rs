//! What allocation cost each function, in its code and in a run.

use std::io::Write;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use trilane_codegen::case::{Case, Solution};
use trilane_codegen::regalloc::{Optimal, Problem, Profile, Score};
use trilane_runtime::{BuildOptions, Error, Program, RunOptions, Simulation};

use super::Collector;
use super::usage::{CodeMap, Counter, Purpose, Spent, Usage};

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    solution: Solution,
    bound: Option<f64>,
    /// How far the bound may be below the optimum, as a share of that.
    gap: Option<f64>,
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
    solver: Option<Optimal>,
    /// How often each block ran, if the program was run.
    #[serde(skip)]
    pub profile: Option<Profile>,
}

impl Report {
    /// An empty report. With a `solver`, rows get a bound.
    pub fn new(solver: Option<Optimal>) -> Report {
        Report { solver, ..Report::default() }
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
        for ((name, case), solution) in functions.cases.iter().zip(functions.solutions.values()) {
            let mut solution = solution.clone();
            solution.statistics =
                functions.compiled.get(name).map_or(solution.statistics, |it| it.statistics);
            self.add(case, solution);
        }
        let Some((stats, image, counter)) = &ran else { return Ok(()) };
        (self.cycles, self.instructions) = (Some(stats.cycles), stats.instructions);
        build.allocator.iter().for_each(|it| it.scored(Score::Run { cycles: stats.cycles }));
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
        let bound = self
            .solver
            .zip(case.offered().ok())
            .map(|(solver, file)| solver.bound(&Problem::new(&case.body, &file)));
        let (bound, gap) =
            bound.map(|it| (it.least, it.gap(it.enough.min(solution.cost.memory)))).unzip();
        self.functions.push(Row { name: case.name.clone(), solution, bound, gap, executed: None });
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
        header.extend(["bound", "gap"].into_iter().filter(|_| has_bounds));
        let line = |Row { name, solution, bound, gap, .. }: &Row| {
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
            cells
                .chain(counts.map(|it| it.to_string()))
                .chain(costs)
                .chain(gap.map(|it| format!("{:.2}%", 100.0 * it)))
                .take(header.len())
                .collect()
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
