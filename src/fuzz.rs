//! `trilane fuzz`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::ProgressBar;
use trilane_lab::fuzz::{Campaign, Finding, PERIOD, generate};
use trilane_runtime::{Error, Target};

use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The seed of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, value_name = "N", default_value_t = 100)]
    count: u64,
    /// Count only the programs with loops over arrays, and skip the seeds between them
    #[arg(long)]
    loops: bool,
    /// The share of the programs that run on a random Nyuzi machine, with random instructions
    #[arg(long, value_name = "PERCENT", default_value_t = 75, value_parser = clap::value_parser!(u8).range(..=100))]
    machines: u8,
    /// The targets to compare with the interpreter [default: all]
    #[arg(long, value_delimiter = ',', value_parser = options::target())]
    target: Vec<Target>,
    /// The register allocator
    #[arg(long, value_name = "NAME", default_value = Registry::DEFAULT)]
    allocator: String,
    /// How many programs to try at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Where to keep the programs that fail
    #[arg(long, short, value_name = "FOLDER", default_value = "fuzz-failures")]
    output: PathBuf,
    /// Only print the first program
    #[arg(long)]
    print: bool,
}

pub fn fuzz(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    if arguments.print {
        return output::print(generate(arguments.seed).as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    options::allocator(allocators, &arguments.allocator)?;
    let spacing = if arguments.loops { PERIOD } else { 1 };
    let seeds =
        arguments.seed..arguments.seed.saturating_add(arguments.count.saturating_mul(spacing));
    let count = (seeds.end - seeds.start) / spacing;
    let mut campaign = Campaign::new(options::runner()?, seeds);
    campaign.allocator = Some(arguments.allocator.clone()).filter(|it| it != Registry::DEFAULT);
    (campaign.only_loops, campaign.random_machines) =
        (arguments.loops, f64::from(arguments.machines) / 100.0);
    campaign.jobs = arguments.jobs.map_or(campaign.jobs, usize::from);
    if !arguments.target.is_empty() {
        campaign.targets.clone_from(&arguments.target);
    }
    let (progress, failed) = (output::progress(ProgressBar::new(count)), AtomicU64::new(0));
    let report = |seed, findings: &[Finding]| {
        progress.inc(1);
        if findings.is_empty() {
            return Ok(());
        }
        failed.fetch_add(1, Ordering::Relaxed);
        let path = arguments.output.join(format!("seed-{seed}.ll"));
        let saved = std::fs::create_dir_all(&arguments.output)
            .and_then(|()| std::fs::write(&path, generate(seed)));
        saved.map_err(|cause| std::io::Error::other(Error::at(&path)(cause)))?;
        for Finding { options, machine, symptom, .. } in findings {
            let (mut options, config) = (options.clone(), path.with_extension("toml"));
            if let Some(machine) = machine {
                std::fs::write(&config, machine)?;
                options.push(format!("--config {}", config.display()));
            }
            let line = format!("{} {}: {symptom}", path.display(), options.join(" "));
            progress.suspend(|| output::note(&line));
        }
        Ok(())
    };
    let outcome = campaign.run(report);
    progress.finish_and_clear();
    outcome?;
    let targets = campaign.targets.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ");
    match failed.into_inner() {
        0 => output::summary(&format!("{count} programs agree with the interpreter on {targets}")),
        failed => {
            let advice = "`trilane reduce`, with a file and its options, shrinks one";
            return Err(Error::Request(format!("{failed} of {count} programs fail; {advice}")));
        }
    }
    Ok(ExitCode::SUCCESS)
}
