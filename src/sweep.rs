//! `trilane sweep`.

use std::mem::discriminant;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use indicatif::{ProgressBar, ProgressStyle};
use trilane_lab::sweep::{
    Axis, Budget, Check, Engine, Experiment, Slurm, Sweep, run_job, run_slurm_task,
};
use trilane_runtime::{Error, Host};

use crate::machine::{Extent, Reach, needs_whole_program};
use crate::options::{self, Build};
use crate::{Registry, output};

/// Each FILE that has `main` or `_start` is a program, and the others are linked into every one. A
/// .toml FILE may list programs, and say what most of these options do.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: Build,
    /// An axis: a machine key, or config, O, regs, callee-saved, allocator, vectorize, stack-size or D.MACRO
    #[arg(long, value_name = "KEY=VALUE,...")]
    vary: Vec<Axis>,
    /// The point that speed-ups are over; the axes that it does not name have their first value
    #[arg(long, value_name = "KEY=VALUE,...", value_delimiter = ',')]
    baseline: Vec<Axis>,
    /// Run each point with this many seeds, and give confidence intervals [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// What a machine may cost, as in 'area_mm2<=4' or 'energy_joules<=0.001'
    #[arg(long, value_name = "KEY<=NUMBER")]
    budget: Vec<Budget>,
    /// Run only the programs with these names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Build once, for the machine of --config and --set, and not for each point
    #[arg(long)]
    one_binary: bool,
    /// Where the tables, report.html and the plots go
    #[arg(short, long, value_name = "FOLDER", default_value = "sweep")]
    output: PathBuf,
    /// Where results are kept between sweeps [default: cache, in the output folder]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// What every run must print [default: NAME.out beside the program, else as its first point]
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Check this file, which every run writes, in place of what it prints
    #[arg(long, value_name = "FILE")]
    check_file: Option<PathBuf>,
    /// How much of the output to check [default: all]
    #[arg(long)]
    check: Option<CheckName>,
    /// Where points run
    #[arg(long, default_value = "local")]
    engine: EngineName,
    /// The most threads, or tasks of the job array [default: the host's cores, or 1000]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Pass an argument to sbatch
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Fail a point after this many instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    /// Arguments for the programs
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    extent: Extent,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckName {
    All,
    LastLine,
    None,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    Local,
    Slurm,
}

/// One task of a job array.
#[derive(clap::Args)]
pub struct Task {
    batch: PathBuf,
    index: usize,
}

pub fn task(task: &Task, registry: &Registry) -> Result<ExitCode, Error> {
    run_slurm_task(&task.batch, task.index, &registry.policies)
        .map(|()| ExitCode::SUCCESS)
        .map_err(Error::Output)
}

/// One point whose host is native.
#[derive(clap::Args)]
pub struct Job {
    folder: PathBuf,
}

pub fn job(job: &Job, allocators: &Registry) -> Result<ExitCode, Error> {
    run_job(&job.folder, allocators).map(|()| ExitCode::SUCCESS).map_err(Error::Output)
}

pub fn sweep(mut arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    let experiment = Experiment::new(&arguments.build.files, allocators)?;
    arguments.build.start_from(experiment.run.machine.clone());
    let (experiment, folder) = (arguments.complete(experiment, allocators)?, &arguments.output);
    let cache = arguments.cache.clone().unwrap_or_else(|| folder.join("cache"));
    let stats = arguments.build.stats()?;
    let mut sweep = Sweep::new(&experiment, folder, &cache, &output::note)?;
    let count = sweep.points();
    let ((pending, runs), cancel) = (sweep.pending(), trilane_runtime::leftovers::interruption());
    output::summary(&format!("sweep: {count} points, {pending} to run"));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    let bar = output::progress(ProgressBar::new(runs as u64))
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let ran = sweep.run(&arguments.engine()?, &cancel, &|| bar.inc(1));
    bar.finish_and_clear();
    ran?;
    if cancel.load(Ordering::Relaxed) {
        return Err(Error::Request(format!(
            "interrupted with {} to run; the same command goes on",
            sweep.pending().0
        )));
    }

    drop(cancel);
    let report = sweep.report(arguments.check.map(|name| match name {
        CheckName::All => Check::All,
        CheckName::LastLine => Check::LastLine,
        CheckName::None => Check::Nothing,
    }));
    sweep.save(&report)?;
    output::save_json(stats, &report)?;
    output::print(report.text().as_bytes())?;
    report.remarks().iter().for_each(|it| output::note(it));
    output::summary(&format!(
        "sweep: wrote results.csv, means.csv, results.json and report.html in {}",
        folder.display()
    ));
    match report.failures() {
        0 => Ok(ExitCode::SUCCESS),
        failures => Err(Error::Request(format!("{failures} of {count} points failed"))),
    }
}

/// As a shell would need it.
fn command_line() -> String {
    let words =
        Vec::from_iter(std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
    format!("trilane {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}

impl Arguments {
    fn complete<'a>(
        &'a self,
        mut experiment: Experiment<'a>,
        registry: &'a Registry,
    ) -> Result<Experiment<'a>, Error> {
        let build = &self.build;
        (experiment.target, experiment.only) = (build.target, self.only.clone());
        experiment.seeds = self.seeds.unwrap_or(experiment.seeds);
        experiment.baseline.extend_from_slice(&self.baseline);
        // A budget on the command line takes the place of a file's.
        experiment
            .budgets
            .retain(|old| self.budget.iter().all(|new| discriminant(old) != discriminant(new)));
        experiment.budgets.extend_from_slice(&self.budget);
        experiment.settings.extend_from_slice(build.description.settings());
        experiment.command = command_line();
        experiment.keeps_binary = self.one_binary;
        experiment.axes.extend_from_slice(&self.vary);
        (experiment.source, experiment.build) = (build.source()?, build.options(registry)?);
        let run = &mut experiment.run;
        (run.machine, run.costs) = (build.machine()?.clone(), build.description.costs()?);
        let is_sampled = run.is_sampled;
        self.extent.apply(run);
        run.is_sampled |= is_sampled;
        self.reach.apply(run);
        if needs_whole_program(run) {
            experiment.source.host.get_or_insert(Host::Nyuzi);
        }
        (run.arguments, run.max_instructions) = (self.arguments.clone(), self.max_instructions);
        self.expect.iter().try_for_each(|path| {
            trilane_runtime::files::read(path).map(drop).map_err(Error::at(path))
        })?;
        (experiment.expected, experiment.checked) = (self.expect.clone(), self.check_file.clone());
        experiment.allocator = Some(build.allocator_name().to_owned());
        Ok(experiment)
    }

    fn engine(&self) -> Result<Engine, Error> {
        Ok(match self.engine {
            EngineName::Local => Engine::Local(
                self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from),
            ),
            EngineName::Slurm => {
                let mut slurm =
                    Slurm::new(vec![options::runner()?.command.into(), "sweep-task".into()]);
                slurm.tasks = self.jobs.map_or(slurm.tasks, usize::from);
                slurm.arguments.clone_from(&self.sbatch);
                Engine::Slurm(slurm)
            }
        })
    }
}
