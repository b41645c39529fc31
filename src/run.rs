//! `trilane run`.

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_lab::{Destination, Instruments, check_passes};
use trilane_runtime::{Engine, Error, Outcome, RunOptions, Simulation, Target};

use crate::machine::{Extent, Hardware, Reach, needs_whole_program};
use crate::{Registry, options, output};

// The optimiser would remove the very reads that --check-calls looks for.
#[derive(clap::Args)]
#[command(mut_arg("level", |level| level.default_value_if("check_calls", "true", "0")))]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    /// Do not check first, in the interpreter, that passes of your own leave the output as it was
    #[arg(long)]
    no_pass_check: bool,
    #[command(flatten)]
    engines: Engines,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    simulator: Simulator,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi simulator")]
struct Simulator {
    #[command(flatten)]
    extent: Extent,
    /// Go on from a checkpoint of the same program, with the code that was saved
    #[arg(long, value_name = "FILE")]
    restore: Option<PathBuf>,
    #[command(flatten)]
    instruments: Instruments,
    #[command(flatten)]
    hardware: Hardware,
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
    pub fn apply(&self, options: &mut RunOptions) {
        (options.max_instructions, options.allows_races) =
            (self.max_instructions, self.allow_races);
        options.engine = match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Gpu => Engine::Gpu,
            EngineName::Executor => Engine::Executor,
        };
        (options.cuda_driver, options.device_code) =
            (self.cuda_driver.clone(), self.device_code.clone());
    }
}

pub fn run(arguments: Arguments, registry: &Registry) -> Result<ExitCode, Error> {
    let Arguments { mut build, no_pass_check, engines, arguments, reach, simulator } = arguments;
    if simulator.restore.is_some() {
        let mut saved = RunOptions::default();
        saved.restore.clone_from(&simulator.restore);
        build.keep_code_for(saved.machine_to_build_for()?);
    }
    let mut options = simulator.hardware.options(&build, registry)?;
    reach.apply(&mut options);
    engines.apply(&mut options);
    simulator.extent.apply(&mut options);
    (options.arguments, options.restore) = (arguments, simulator.restore.clone());
    if needs_whole_program(&options) || simulator.instruments.need_whole_program() {
        build.prefer_whole_program();
    }
    let compiler = build.options(registry)?;
    let (stats, program, target) = (build.stats()?, build.program()?, build.target);
    if target == Target::Interp && !compiler.passes.is_empty() {
        output::note("warning: interp ignores --pass; `trilane opt` writes the IR after a pass");
    } else if !no_pass_check
        && let Err(cause) = check_passes(&program, compiler.passes, &options, &output::note)
    {
        output::summary(&format!("note: skipped the check of the passes, since {cause}"));
    }
    let outcome = if target == Target::Nyuzi {
        let (executable, instruments) = (program.executable(&compiler)?, &simulator.instruments);
        options.cancel = (!instruments.serves_gdb()).then(trilane_runtime::leftovers::interruption);
        let mut simulation = Simulation::new(&executable, &options)?;
        simulation.build = compiler;
        instruments.run(simulation, &mut output::Stdout, &output::note)?
    } else {
        program.run(&compiler, &options, &mut output::Stdout)?
    };

    // One command line may serve for every target, so what does not apply is only a warning.
    for (unused, what) in [
        (
            target != Target::Nyuzi
                && (simulator != Simulator::default() || build.description.has_settings()),
            "the Nyuzi simulator's flags",
        ),
        (target == Target::X86 && engines.max_instructions.is_some(), "--max-instructions"),
    ] {
        if unused && outcome.status.is_ok() {
            output::note(&format!("warning: {target} ignores {what}"));
        }
    }
    report(outcome, stats)
}

/// Writes the statistics and the summary of a run, and gives its exit status.
pub fn report(outcome: Outcome, stats: Option<Destination>) -> Result<ExitCode, Error> {
    output::save_json(stats, &outcome.statistics())?;
    outcome.warnings.iter().for_each(|it| output::note(it));
    let status = outcome.status?;
    output::summary(&outcome.measures.to_string());
    Ok(ExitCode::from(status as u8))
}
