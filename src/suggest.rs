//! `trilane suggest`.

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_lab::Destination;
use trilane_lab::sweep::Experiment;
use trilane_runtime::{Error, Target};

use crate::machine::{Launches, Reach};
use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The most instructions to list; twice as many are measured
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=16))]
    count: u8,
    /// The C file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    build: options::Build,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    launches: Launches,
    #[command(flatten)]
    reach: Reach,
}

pub fn suggest(arguments: Arguments, registry: &Registry) -> Result<ExitCode, Error> {
    let build = &arguments.build;
    let mut experiment = Experiment::new(&build.files, registry)?;
    (experiment.source, experiment.build, experiment.run) =
        (build.source()?, build.options(registry)?, build.run_options(registry)?);
    if build.target != Target::Nyuzi || !experiment.build.optimize {
        return Err(Error::Request(
            "instructions are suggested for optimised code on nyuzi".to_owned(),
        ));
    }
    arguments.launches.apply(&mut experiment.run);
    arguments.reach.apply(&mut experiment.run);
    (experiment.run.arguments, experiment.allocator) =
        (arguments.arguments, Some(build.allocator_name().to_owned()));
    let (destination, stats) =
        (Destination::optional(arguments.output.as_deref())?, build.stats()?);
    let found =
        trilane_lab::suggest::suggest(&experiment, &build.program()?, arguments.count.into())?;
    output::save_json(stats, &found)?;
    let file = arguments
        .output
        .as_ref()
        .and_then(|it| it.to_str())
        .filter(|it| !it.contains(char::is_control));
    let text = found
        .to_string()
        .replace("--instruction FILE:", &format!("--instruction {}:", file.unwrap_or("FILE")));
    output::deliver(destination, text.as_bytes()).map(|()| ExitCode::SUCCESS)
}
