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
    /// Stop with an error after this many instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    /// What runs PTX: a GPU if there is one, only a GPU, or only the SIMT executor
    #[arg(long, default_value = "auto")]
    engine: EngineName,
    /// The CUDA driver's library [default: libcuda.so.1]
    #[arg(long, value_name = "FILE")]
    cuda_driver: Option<PathBuf>,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    simulation: Simulation,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    Auto,
    Gpu,
    Executor,
}

impl Arguments {
    fn options(&self) -> Result<RunOptions, Failure> {
        let mut options = RunOptions::default();
        options.machine = self.simulation.hardware.description.config()?;
        options.max_instructions = self.max_instructions;
        options.arguments.clone_from(&self.arguments);
        options.device.engine = match self.engine {
            EngineName::Auto => Engine::Automatic,
            EngineName::Gpu => Engine::Gpu,
            EngineName::Executor => Engine::Executor,
        };
        if let Some(driver) = &self.cuda_driver {
            options.device.driver.clone_from(driver);
        }
        Ok(options)
    }

    fn simulate(&self, program: Program, build: &BuildOptions<'_>) -> Result<Outcome, Failure> {
        let executable = program.executable(build)?;
        let argv = [std::slice::from_ref(&executable.name), &self.arguments].concat();
        let limits = Limits::instructions(self.max_instructions);
        let (stop, stats) =
            self.simulation.run(&executable.image, &argv, limits, &self.build.files)?;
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
            (target == Target::X86 && self.max_instructions.is_some(), "--max-instructions"),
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
        _ => program.run(&build, &options, &mut std::io::stdout())?,
    };
    if let Some(stats) = stats {
        stats.write_json(&statistics(&outcome, arguments.build.target))?;
    }
    let status = outcome.status?;
    arguments.warn_of_unused();
    output::note(&summary(&outcome.measures));
    Ok(ExitCode::from(status as u8))
}

fn summary(measures: &Measures) -> String {
    match measures {
        Measures::Nyuzi(stats) => simulate::summary(stats),
        Measures::X86(time) => format!("x86: {time:.3?}"),
        Measures::Ptx(outcome) => outcome.to_string(),
        Measures::Interp(instructions) => format!("interp: {instructions} instructions"),
    }
}

/// Every run has `cycles` and `instructions`; they are null where the target cannot count them.
fn statistics(outcome: &Outcome, target: Target) -> Value {
    let measured = match &outcome.measures {
        Measures::Nyuzi(stats) => json!(stats),
        Measures::X86(time) => json!({ "seconds": time.as_secs_f64() }),
        Measures::Ptx(run) => {
            let engine = if matches!(run.runner, Runner::Gpu(_)) { "gpu" } else { "executor" };
            json!({ "instructions": run.instructions, "launches": run.launches, "engine": engine })
        }
        Measures::Interp(instructions) => json!({ "instructions": instructions }),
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
