//! `trilane regalloc report`.

use std::path::PathBuf;

use trilane_runtime::Error;

use super::Scoring;
use crate::machine::{Hardware, Launches, Reach};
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
    #[command(flatten)]
    launches: Launches,
    #[command(flatten)]
    reach: Reach,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

pub fn report(arguments: Arguments, registry: &Registry) -> Result<(), Error> {
    let (build, mut report) = (&arguments.build, arguments.scoring.report());
    let (stats, profile) =
        (build.stats()?, trilane_lab::Destination::optional(arguments.save_profile.as_deref())?);
    let mut run = arguments.hardware.options(build, registry)?;
    (run.max_instructions, run.arguments) =
        (arguments.max_instructions, arguments.arguments.clone());
    arguments.launches.apply(&mut run);
    arguments.reach.apply(&mut run);
    let run = (arguments.run || profile.is_some()).then_some(&run);
    let options = build.options(registry)?;
    report.add_program(build.program()?, &options, run, &mut std::io::stderr())?;
    output::save_json(profile, &report.profile)?;
    super::print(&report, stats)
}
