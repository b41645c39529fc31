//! `trilane regalloc report`.

use std::path::PathBuf;

use serde_json::json;
use trilane_lab::allocation::{CodeMap, Collector, Counter, Purpose, Spent, Usage};
use trilane_runtime::{Executable, Outcome};
use trilane_sim::nyuzi::{Limits, Mode, Stats};

use super::table::{Rows, Scoring, aligned};
use crate::failure::Failure;
use crate::simulate::machine::Hardware;
use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Run it on Nyuzi, and count each kind of added instruction and its cycles
    #[arg(long)]
    run: bool,
    /// Run it, and save how often each block ran, for --spill-profile
    #[arg(long, value_name = "FILE")]
    save_profile: Option<PathBuf>,
    /// Stop the run with an error after this many instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    build: options::Build,
    #[command(flatten)]
    hardware: Hardware,
}

impl Arguments {
    /// Runs the program, whose output goes to standard error.
    fn simulate(&self, executable: &Executable, counter: &mut Counter) -> Result<Stats, Failure> {
        let mut machine =
            self.hardware.machine(&executable.image, std::slice::from_ref(&executable.name))?;
        machine.devices_mut().set_input(std::io::stdin());
        let limits = Limits::instructions(self.max_instructions);
        let stop = machine.run_observed(Mode::Timed, &limits, &mut std::io::stderr(), counter);
        Outcome::simulated(stop.map_err(Failure::Simulation)?, machine.stats(), None).status?;
        Ok(machine.stats())
    }
}

pub fn report(arguments: Arguments, allocators: &Registry) -> Result<(), Failure> {
    let (build, collector) = (&arguments.build, Collector::default());
    let (stats, profile) = (build.stats()?, build.destination(arguments.save_profile.as_ref())?);
    let (mut options, program) = (build.options(allocators)?, build.program()?);
    options.inspector = Some(&collector);
    let form = program.natural_form();
    let executable = match arguments.run || profile.is_some() {
        true => Some(program.executable(&options)?),
        false => program.compile(form, &options).map(|_| None)?,
    };
    let (functions, mut rows) = (collector.take(), Rows::default());
    for (name, case) in &functions.cases {
        let solution = case.solve(build.allocator(allocators)?);
        let mut solution =
            solution.map_err(|cause| Failure::Usage(format!("in @{name}: {cause}")))?;
        solution.statistics =
            functions.compiled.get(name).map_or(solution.statistics, |it| it.statistics);
        rows.add(case, solution, &arguments.scoring);
    }
    let (mut text, mut cycles, mut executed) = (rows.text(), None, Usage::new());
    if let Some(executable) = executable {
        let mut counter = Counter::default();
        let run = arguments.simulate(&executable, &mut counter)?;
        cycles = Some(run.cycles);
        let maps = CodeMap::of_each(&executable.image, &functions);
        for row in &mut rows.functions {
            row.executed = maps.get(&row.name).map(|map| counter.usage(map));
        }
        executed = counter.usage(&CodeMap::of_all(&executable.image, &functions));
        let line = |(purpose, spent): (&Purpose, &Spent)| {
            [purpose.name().to_owned(), spent.instructions.to_string(), spent.cycles.to_string()]
        };
        let whole = ["whole run".to_owned(), run.instructions.to_string(), run.cycles.to_string()];
        let lines = executed.iter().map(line).chain([whole]).map(Vec::from);
        text = text + "\n" + &aligned(&["executed", "instructions", "cycles"], lines);
        profile.map_or(Ok(()), |file| {
            file.write_json(&counter.profile(&executable.image, &functions))
        })?;
    }
    let all = json!({ "cycles": cycles, "executed": cycles.map(|_| executed), "functions": rows.functions });
    stats.map_or(Ok(()), |stats| stats.write_json(&all))?;
    output::print(text.as_bytes())
}
