//! `trilane run`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use trilane_runtime::ptx::Engine;
use trilane_runtime::{Measures, Outcome, RunOptions, Target};
use trilane_sim::nyuzi::Mode;

use crate::failure::Failure;
use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    /// Simulate Nyuzi without counting cycles
    #[arg(long)]
    fast: bool,
    /// A TOML file that describes the Nyuzi machine
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Set one key of the Nyuzi machine, such as cores=4 or l2.sets=128
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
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
        if let Some(path) = &self.config {
            let text = std::fs::read_to_string(path).map_err(|e| Failure::File(path.clone(), e))?;
            options.machine.apply_toml(&path.to_string_lossy(), &text)?;
        }
        self.set.iter().try_for_each(|setting| options.machine.set(setting))?;
        options.machine.validate()?;
        options.mode = if self.fast { Mode::Fast } else { Mode::Timed };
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

    /// One command line may serve for every target, so what does not apply is only a warning.
    fn warn_of_unused(&self) {
        let target = self.build.target;
        let describes_machine = self.config.is_some() || !self.set.is_empty();
        for (unused, what) in [
            (target != Target::Nyuzi && describes_machine, "--config and --set"),
            (target == Target::X86 && self.max_instructions.is_some(), "--max-instructions"),
            (target == Target::Nyuzi && !self.arguments.is_empty(), "the program's arguments"),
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
    let outcome = program.run(&build, &options, &mut std::io::stdout())?;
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
        Measures::Nyuzi(stats) => {
            let threads =
                format!("{} of {} threads", stats.busy_threads(), stats.config.thread_count());
            let cycles = match stats.mode {
                Mode::Timed => format!("{} cycles, ", stats.cycles),
                Mode::Fast => String::new(),
            };
            format!("nyuzi: {cycles}{} instructions, {threads} busy", stats.instructions)
        }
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
        Measures::Ptx(run) => json!({ "instructions": run.instructions, "launches": run.launches }),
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
