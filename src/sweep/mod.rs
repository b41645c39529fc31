//! `trilane sweep`.

mod axes;

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use indicatif::{ProgressBar, ProgressStyle};
use trilane_lab::allocation::{CodeMap, Collector};
use trilane_lab::sweep::{Check, Engine, Expectation, Slurm, Sweep, Workload, run_slurm_task};
use trilane_runtime::Target;
use trilane_sim::nyuzi::{Config, Limits};

use self::axes::{Axis, MOST_POINTS, combinations};
use crate::Registry;
use crate::failure::Failure;
use crate::options::{self, Build};
use crate::output::{self, Destination};
use crate::simulate::{Extent, machine::Description, on_interrupt};

/// Each FILE that has `main` or `_start` is a program, and the others are linked into every one. A
/// .toml FILE adds `files`, `[set]` and `[vary]`.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: Build,
    /// An axis: a machine key, or O, regs, allocator, stack-size or D.MACRO
    #[arg(long, value_name = "KEY=VALUE,...")]
    vary: Vec<Axis>,
    /// Where results.csv, results.json, report.html and the plots go
    #[arg(short, long, value_name = "FOLDER", default_value = "sweep")]
    output: PathBuf,
    /// Where results are kept between sweeps [default: cache, in the output folder]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// What every run must print [default: NAME.out beside the program, else as its first point]
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// How much of the output to check
    #[arg(long, default_value = "all")]
    check: CheckName,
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
    extent: Extent,
    #[command(flatten)]
    machine: Description,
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

pub fn task(task: &Task) -> Result<ExitCode, Failure> {
    run_slurm_task(&task.batch, task.index).map(|()| ExitCode::SUCCESS).map_err(Failure::Simulation)
}

pub fn sweep(mut arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Failure> {
    let base = arguments.resolve(allocators)?;
    let programs = arguments.programs()?;
    let count = arguments
        .vary
        .iter()
        .fold(programs.len(), |count, axis| count.saturating_mul(axis.values.len()));
    if count > MOST_POINTS {
        return Err(Failure::Usage(format!("a sweep has at most {MOST_POINTS} points")));
    }
    let folder = &arguments.output;
    std::fs::create_dir_all(folder).map_err(Failure::at(folder))?;
    let file = |name: &str| Destination::new(&folder.join(name), &arguments.build.files);
    let (csv, json, html, stats) = (
        file("results.csv")?,
        file("results.json")?,
        file("report.html")?,
        arguments.build.stats()?,
    );
    let cache = arguments.cache.clone().unwrap_or_else(|| folder.join("cache"));
    let keys = arguments.vary.iter().map(|axis| axis.key.clone()).collect();
    let mut sweep = Sweep::new(keys, &cache).map_err(Failure::Simulation)?;
    for files in &programs {
        arguments.add_points(&mut sweep, files, &base, allocators)?;
    }

    let (pending, cancel) = (sweep.pending(), on_interrupt()?);
    output::note(&format!("sweep: {count} points, {pending} to run"));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(pending as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let ran = sweep.run(&arguments.engine()?, &cancel, &|| bar.inc(1));
    bar.finish_and_clear();
    ran.map_err(Failure::Simulation)?;
    if cancel.load(Ordering::Relaxed) {
        return Err(Failure::Usage(format!(
            "interrupted with {} to run; the same command goes on",
            sweep.pending()
        )));
    }

    let report = sweep.report(match arguments.check {
        CheckName::All => Check::All,
        CheckName::LastLine => Check::LastLine,
        CheckName::None => Check::Nothing,
    });
    csv.write(&report.csv().map_err(Failure::Simulation)?)?;
    [json].iter().chain(&stats).try_for_each(|file| file.write_json(&report.json()))?;
    let plots = report.plots().map_err(Failure::Simulation)?;
    for plot in &plots {
        file(&format!("{}.svg", plot.name))?.write(plot.svg.as_bytes())?;
    }
    html.write(report.html(&plots).as_bytes())?;
    output::print(report.text().as_bytes())?;
    output::note(&format!(
        "sweep: wrote results.csv, results.json and report.html in {}",
        folder.display()
    ));
    match report.failures() {
        0 => Ok(ExitCode::SUCCESS),
        failures => Err(Failure::Usage(format!("{failures} of {count} points failed"))),
    }
}

impl Arguments {
    /// Takes in the TOML files, refuses an axis that can never work, and gives the base machine.
    fn resolve(&mut self, allocators: &Registry) -> Result<Config, Failure> {
        if self.build.target != Target::Nyuzi {
            return Err(Failure::Usage(format!(
                "a sweep runs on nyuzi, not {}",
                self.build.target
            )));
        }
        let (mut base, mut axes) = (Config::default(), Vec::new());
        for path in std::mem::take(&mut self.build.files) {
            if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("toml")) {
                self.build.files.push(path);
                continue;
            }
            let file = axes::File::read(&path)?;
            let in_file = |error| Failure::Usage(format!("{}: {error}", path.display()));
            file.settings().try_for_each(|setting| base.set(&setting)).map_err(in_file)?;
            axes.extend(file.axes());
            self.build.files.extend(file.files);
        }
        self.vary.splice(0..0, axes);
        self.machine.apply(&mut base)?;
        self.build.options(allocators)?;
        let mut seen = HashSet::new();
        for Axis { key, values } in &self.vary {
            if !seen.insert(key) || values.is_empty() {
                return Err(Failure::Usage(format!(
                    "the axis `{key}` must come once, with at least one value"
                )));
            }
            // A value out of range fails its own points; a key that takes none of its values is a slip.
            let tried = values
                .iter()
                .map(|value| apply(key, value, &mut self.build.clone(), &mut base.clone()));
            tried.reduce(|best, next| best.or_else(|first| next.map_err(|_| first))).transpose()?;
        }
        Ok(base)
    }

    /// The files of each program, the one with its entry first. One that cannot be read counts as a
    /// program, so that it fails its own points only.
    fn programs(&self) -> Result<Vec<Vec<PathBuf>>, Failure> {
        let mut build = self.build.clone();
        let (mains, shared): (Vec<_>, Vec<_>) =
            self.build.files.iter().cloned().partition(|file| {
                build.files = vec![file.clone()];
                self.build.files.len() == 1
                    || build.program().map_or(true, |program| program.has_entry())
            });
        if mains.is_empty() {
            return Err(Failure::Usage("no FILE defines `main` or `_start`".into()));
        }
        Ok(mains.into_iter().map(|main| [vec![main], shared.clone()].concat()).collect())
    }

    fn add_points(
        &self,
        sweep: &mut Sweep,
        files: &[PathBuf],
        base: &Config,
        allocators: &Registry,
    ) -> Result<(), Failure> {
        let (name, mut built) = (files[0].display().to_string(), HashMap::new());
        let expected = self
            .expect
            .as_ref()
            .map(|path| std::fs::read(path).map_err(Failure::at(path)))
            .transpose()?;
        for values in combinations(&self.vary) {
            let (mut build, mut config, mut compile_settings) =
                (self.build.clone(), base.clone(), Vec::new());
            build.files = files.to_vec();
            let applied =
                self.vary.iter().zip(&values).try_for_each(|(Axis { key, .. }, value)| {
                    compile_settings
                        .extend(apply(key, value, &mut build, &mut config)?.then(|| value.clone()));
                    Ok::<_, Failure>(())
                });
            let job = applied
                .and_then(|()| Ok(config.validate()?))
                .map_err(|it| it.to_string())
                .and_then(|()| {
                    let compile = || {
                        self.workload(&build, expected.clone(), allocators)
                            .map_err(|it| it.to_string())
                    };
                    built
                        .entry(compile_settings)
                        .or_insert_with(compile)
                        .as_ref()
                        .map_err(String::clone)
                });
            sweep.add(&name, values, job.map(|workload| (workload, config)));
        }
        Ok(())
    }

    fn workload(
        &self,
        build: &Build,
        expected: Option<Vec<u8>>,
        allocators: &Registry,
    ) -> Result<Workload, Failure> {
        let (collector, mut options) = (Collector::default(), build.options(allocators)?);
        // Counting slows the simulator, so only a study of allocation pays for it.
        let counts = self.vary.iter().any(|axis| matches!(&*axis.key, "regs" | "allocator"));
        if counts {
            options.inspector = Some(&collector);
        }
        let executable = build.program()?.executable(&options)?;
        let map = counts.then(|| CodeMap::of_all(&executable.image, &collector.take()));
        let plan =
            self.extent.plan(&executable.image, Limits::instructions(self.max_instructions))?;
        // Macros and arguments may change what a program prints.
        let as_shipped = build.macros().is_empty() && self.arguments.is_empty();
        let beside =
            || std::fs::read(build.files[0].with_extension("out")).ok().filter(|_| as_shipped);
        let expectation = match expected.or_else(beside) {
            Some(bytes) => Expectation::Output(bytes.into()),
            None => Expectation::SameAs(format!("{:?}", (&executable.name, build.macros()))),
        };
        let argv = [std::slice::from_ref(&executable.name), &self.arguments].concat();
        Ok(Workload::new(&executable.image, &argv, &plan, map, expectation))
    }

    fn engine(&self) -> Result<Engine, Failure> {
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

/// Sets an axis's value, and says whether it is one of the compiler's.
fn apply(key: &str, value: &str, build: &mut Build, config: &mut Config) -> Result<bool, Failure> {
    let compiles = build.vary(key, value)?;
    if !compiles {
        config.set(&format!("{key}={value}"))?;
    }
    Ok(compiles)
}
