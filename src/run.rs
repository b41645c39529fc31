//! `trilane run`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use trilane_runtime::ptx::{Engine, Runner};
use trilane_runtime::{BuildOptions, Measures, Outcome, Program, RunOptions, Target};
use trilane_sim::nyuzi::Limits;

use crate::failure::Failure;
use crate::simulate::{self, Simulation};
use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    #[command(flatten)]
    engines: Engines,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    simulation: Simulation,
}

/// The arguments that `run` and `launch` share.
#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Engines {
    /// Stop with an error after this many instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    /// What runs PTX: a GPU if there is one, only a GPU, or only the SIMT executor
    #[arg(long, default_value = "auto")]
    engine: EngineName,
    /// The CUDA driver's library [default: libcuda.so.1]
    #[arg(long, value_name = "FILE")]
    cuda_driver: Option<PathBuf>,
    /// Let threads race in shared memory, which the SIMT executor otherwise reports as an error
    #[arg(long)]
    allow_races: bool,
    /// Take the kernels from this PTX, which another compiler made of the same source
    #[arg(long, value_name = "FILE")]
    device_code: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    Auto,
    Gpu,
    Executor,
}

impl Engines {
    pub fn options(&self) -> Result<RunOptions, Failure> {
        let mut options = RunOptions::default();

        options.max_instructions = self.max_instructions;
        options.device.allows_races = self.allow_races;
        options.device.engine = match self.engine {
            EngineName::Auto => Engine::Automatic,
            EngineName::Gpu => Engine::Gpu,
            EngineName::Executor => Engine::Executor,
        };
        if let Some(driver) = &self.cuda_driver {
            options.device.driver.clone_from(driver);
        }
        if let Some(path) = &self.device_code {
            let text = std::fs::read_to_string(path)
                .map_err(|cause| Failure::File(path.clone(), cause))?;
            let malformed = |cause| Failure::Usage(format!("{}: {cause}", path.display()));
            options.device.device_code = Some(trilane_isa::ptx::parse(&text).map_err(malformed)?);
        }
        Ok(options)
    }
}

impl Arguments {
    fn options(&self) -> Result<RunOptions, Failure> {
        let mut options = self.engines.options()?;
        options.machine = self.simulation.hardware.description.config()?;
        options.arguments.clone_from(&self.arguments);
        Ok(options)
    }

    fn simulate(&self, program: Program, build: &BuildOptions<'_>) -> Result<Outcome, Failure> {
        let executable = program.executable(build)?;
        let argv = [std::slice::from_ref(&executable.name), &self.arguments].concat();
        let limits = Limits::instructions(self.engines.max_instructions);
        let (stop, stats) = self.simulation.run(&executable, &argv, limits, &self.build.files)?;
        Ok(Outcome::simulated(stop, stats, executable.statistics))
    }

    /// One command line may serve for every target, so what does not apply is only a warning.
    fn warn_of_unused(&self) {
        let target = self.build.target;
        for (unused, what) in [
            (
                target != Target::Nyuzi && self.simulation != Simulation::default(),
                "the Nyuzi simulator's flags",
            ),
            (
                target == Target::X86 && self.engines.max_instructions.is_some(),
                "--max-instructions",
            ),
        ] {
            if unused {
                output::note(&format!("warning: {target} ignores {what}"));
            }
        }
    }
}

pub fn run(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Failure> {
    let (build, options) = (arguments.build.options(allocators)?, arguments.options()?);
    let stats = arguments.build.stats()?;
    let program = arguments.build.program()?;
    let outcome = match program.target() {
        Target::Nyuzi => arguments.simulate(program, &build)?,
        _ => program.run(&build, &options, &mut output::Stdout)?,
    };
    if outcome.status.is_ok() {
        arguments.warn_of_unused();
    }
    report(outcome, arguments.build.target, stats)
}

/// Writes the statistics and the summary of a run, and gives its exit status.
pub fn report(
    outcome: Outcome,
    target: Target,
    stats: Option<output::Destination>,
) -> Result<ExitCode, Failure> {
    if let Some(stats) = stats {
        stats.write_json(&statistics(&outcome, target))?;
    }
    let status = outcome.status?;
    output::note(&summary(&outcome.measures));
    Ok(ExitCode::from(status as u8))
}

fn summary(measures: &Measures) -> String {
    match measures {
        Measures::Nyuzi(stats) => simulate::summary(stats),
        Measures::X86(time) => format!("x86: {time:.3?}"),
        Measures::Ptx(outcome) => outcome.to_string(),
        Measures::Interp(instructions) => format!("interp: {instructions} instructions"),
        _ => String::new(),
    }
}

/// Every run has `cycles` and `instructions`; they are null where the target cannot count them.
fn statistics(outcome: &Outcome, target: Target) -> Value {
    let measured = match &outcome.measures {
        Measures::Nyuzi(stats) => json!(stats),
        Measures::X86(time) => json!({ "seconds": time.as_secs_f64() }),
        Measures::Ptx(run) => {
            let engine = if matches!(run.runner, Runner::Gpu(_)) { "gpu" } else { "executor" };

            let instructions = run.counts.map(|counts| counts.thread_instructions);
            json!({
                "instructions": instructions,
                "launches": run.launches,
                "engine": engine,
                "executor": run.counts,
            })
        }
        Measures::Interp(instructions) => json!({ "instructions": instructions }),
        _ => json!({}),
    };
    let status = outcome.status.as_ref().ok();
    let common =
        json!({ "target": target.name(), "status": status, "cycles": null, "instructions": null });
    let parts = [common, json!(outcome.compilation), measured];
    Value::Object(
        parts
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}
