//! Runs programs on many machines, and gathers the results.
//!
//! Each point of a [`Sweep`] is a job that needs nothing else: a linked image, a configuration and
//! limits. The simulator is deterministic, so a job's result is kept under the hash of the job, with
//! those of the files that it read. An
//! engine only fills that cache, and the reports are made from it alone. So they are the same
//! wherever the jobs ran, and however often the sweep was killed.

mod analysis;
mod axes;
mod budget;
mod cache;
mod experiment;
mod file;
mod html;
mod job;
mod output;
mod plot;
mod points;
mod report;
mod slurm;
mod subject;
mod table;
mod variant;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::queue::SegQueue;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_runtime::{Error, Target};
use trilane_sim::nyuzi::Mode;
use trilane_sim::nyuzi::policy::Policies;

pub use self::axes::Axis;
pub use self::budget::Budget;
use self::cache::Cache;
pub use self::experiment::Experiment;
pub use self::job::run_job;
use self::job::{Entry, Expectation, Job};
pub use self::output::Check;
use self::points::Work;
pub use self::report::Report;
use self::report::{Row, Values};
pub use self::slurm::{Slurm, run_slurm_task};
use crate::Destination;

/// Where jobs run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Engine {
    /// On this many threads of this process.
    Local(usize),
    /// As a job array.
    Slurm(Slurm),
}

/// The points of an experiment, and the cache of their results.
pub struct Sweep {
    /// All of a report but its results.
    blank: Report,
    points: Vec<Point>,
    cache: Cache,
    folder: PathBuf,
    policies: Policies,
    /// Why a job may have left no result.
    loss: String,
}

struct Point {
    program: String,
    values: Values,
    /// What its program says of its output.
    check: Option<Check>,
    /// A job for each seed.
    work: Work<(Vec<Job>, Expectation)>,
}

impl Point {
    fn jobs(&self) -> &[Job] {
        if let Work::Run((jobs, _)) = &self.work { jobs } else { &[] }
    }
}

const FILES: [&str; 4] = ["results.csv", "results.json", "report.html", "means.csv"];
/// The seeds that the baseline runs with, where the other points have one.
const BASELINE_SEEDS: u32 = 5;

impl Sweep {
    /// Builds the programs of a sweep whose report goes to `folder`. `notes` is given clang's warnings.
    ///
    /// Results are kept in the folder `cache`. They count only for this very executable, so that a
    /// change to the simulator leaves none stale.
    pub fn new(
        experiment: &Experiment<'_>,
        folder: &Path,
        cache: &Path,
        notes: &dyn Fn(&str),
    ) -> Result<Self, Error> {
        let (subjects, all) = experiment.plan()?;
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        FILES.iter().try_for_each(|name| Destination::new(&folder.join(name)).map(drop))?;
        let (cache, simulator) =
            (Cache::open(cache)?, output::hash_bytes(&std::fs::read(std::env::current_exe()?)?));
        let axes = Vec::from_iter(experiment.axes.iter().map(|axis| axis.key.clone()));
        let named =
            |values: &[String]| Values::from_iter(axes.iter().cloned().zip(values.iter().cloned()));
        let tries_seeds = all.len() > 1
            && experiment.seeds == 1
            && experiment.run.mode == Mode::Timed
            && !axes.contains(&"seed".into());
        let (baseline, mut points) = (experiment.named_baseline(), Vec::new());
        for subject in &subjects {
            let (mut is_wanted, mut unbuilt) = (tries_seeds, FxHashMap::<String, usize>::default());
            for (work, values) in experiment.work(subject, &all, notes).into_iter().zip(&all) {
                let work = match work {
                    Work::Run((workload, machine)) => {
                        let is_baseline = baseline.as_ref().is_none_or(|it| it == values)
                            && std::mem::take(&mut is_wanted);
                        let job = |index| {
                            let mut config = machine.clone();
                            config.seed = config.seed.wrapping_add(index);
                            Job {
                                key: job::hash(&(&simulator, &workload.hash, &config)),
                                program: workload.program.clone(),
                                config,
                            }
                        };
                        let jobs = (0..if is_baseline { BASELINE_SEEDS } else { experiment.seeds })
                            .map(job)
                            .collect();
                        Work::Run((jobs, workload.expectation))
                    }
                    // One row stands for all the points at which it fails in one way.
                    Work::Unbuilt(error) => {
                        match *unbuilt.entry(error.clone()).or_insert(points.len()) {
                            index if index == points.len() => Work::Unbuilt(error),
                            index => {
                                let (Point { values: shown, .. }, own) =
                                    (&mut points[index], named(values));
                                shown
                                    .iter_mut()
                                    .filter(|it| own[it.0] != *it.1)
                                    .for_each(|it| *it.1 = "*".into());
                                continue;
                            }
                        }
                    }
                    Work::Refused(error) => Work::Refused(error),
                    Work::OverBudget(area) => Work::OverBudget(area),
                };
                points.push(Point {
                    program: subject.name.clone(),
                    values: named(values),
                    check: subject.check,
                    work,
                });
            }
        }
        cache.refresh(points.iter().flat_map(Point::jobs));
        let blank = Report {
            format: report::FORMAT,
            command: experiment.command.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            machine: (experiment.target == Target::Nyuzi).then(|| experiment.run.machine.clone()),
            baseline: baseline.map(|it| named(&it)),
            budgets: experiment.budgets.clone(),
            seeds: experiment.seeds,
            axes,
            ..Report::default()
        };
        let (folder, policies) = (folder.to_owned(), experiment.run.policies.clone());
        Ok(Self {
            blank,
            points,
            cache,
            folder,
            policies,
            loss: "its job left no result".to_owned(),
        })
    }

    /// How many points it has.
    pub fn points(&self) -> usize {
        self.points.len()
    }

    /// Writes `results.csv`, `results.json`, `report.html`, `means.csv` and the plots.
    pub fn save(&self, report: &Report) -> Result<(), Error> {
        let file = |name: &str| Destination::new(&self.folder.join(name));
        let ([csv, json, html, means], plots) = (FILES.map(file), report.plots());
        // A plot that the page which is about to go shows is that sweep's, and not the user's own.
        let page = std::fs::read_to_string(self.folder.join(FILES[2])).unwrap_or_default();
        for path in plot::NAMES.map(|name| self.folder.join(format!("{name}.svg"))) {
            if std::fs::read_to_string(&path)
                .is_ok_and(|svg| page.contains(&format!(">{svg}</div>")))
            {
                std::fs::remove_file(&path).map_err(Error::at(&path))?;
            }
        }
        csv?.write(&table::csv(&report.columns(), &report.rows)?)?;
        means?.write(&table::csv(&report.mean_columns(), &report.means)?)?;
        json?.write_json(report)?;
        plots
            .iter()
            .try_for_each(|plot| file(&format!("{}.svg", plot.name))?.write(plot.svg.as_bytes()))?;
        html?.write(report.html(&plots).as_bytes())
    }

    /// How many different points lack a result, and how many runs that is, counting each seed.
    pub fn pending(&self) -> (usize, usize) {
        let missing = FxHashSet::from_iter(self.pending_jobs().into_iter().map(|it| &it.key));
        let lacking = self
            .points
            .iter()
            .map(Point::jobs)
            .filter(|all| all.iter().any(|it| missing.contains(&it.key)));
        (FxHashSet::from_iter(lacking.map(|all| &all[0].key)).len(), missing.len())
    }

    fn pending_jobs(&self) -> Vec<&Job> {
        let (mut seen, jobs) = (FxHashSet::default(), self.points.iter().flat_map(Point::jobs));
        jobs.filter(|job| seen.insert(&job.key) && self.cache.get(&job.key).is_none()).collect()
    }

    /// Runs the pending jobs, calling `done` after each, until all have run or `cancel` is set.
    pub fn run(
        &mut self,
        engine: &Engine,
        cancel: &Arc<AtomicBool>,
        done: &(dyn Fn() + Sync),
    ) -> io::Result<()> {
        let jobs = self.pending_jobs();
        let threads = match engine {
            _ if jobs.is_empty() => return Ok(()),
            Engine::Slurm(_) if self.blank.machine.is_none() => {
                return Err(io::Error::other(
                    "times on x86 are those of this host, so they cannot come from Slurm",
                ));
            }
            // Native runs would slow each other.
            _ if self.blank.machine.is_none() => 1,
            Engine::Slurm(slurm) => {
                let trouble = slurm.run(jobs, &self.cache, cancel, done)?;
                self.loss.extend(trouble.map(|it| format!(": {it}")));
                return Ok(());
            }
            Engine::Local(threads) => jobs.len().min(*threads).max(1),
        };
        let queue = SegQueue::new();
        jobs.into_iter().for_each(|job| queue.push(job));
        let work = || {
            while let Some(job) = queue.pop().filter(|_| !cancel.load(Ordering::Relaxed)) {
                if let Some(entry) = job.run(Some(cancel.clone()), &self.policies) {
                    self.cache
                        .put(&job.key, &entry)
                        .inspect_err(|_| cancel.store(true, Ordering::Relaxed))?;
                    done();
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|it| std::panic::resume_unwind(it))
            })
        })
    }

    /// A row for each point, in order. `check` holds over what each program says.
    pub fn report(&self, check: Option<Check>) -> Report {
        let mut references = FxHashMap::default();
        let row = |point: &Point| {
            let mut row = Row {
                program: point.program.clone(),
                values: point.values.clone(),
                ..Row::default()
            };
            let (jobs, expectation) = match &point.work {
                Work::Run(work) => work,
                Work::Refused(error) | Work::Unbuilt(error) => {
                    return Row { error: Some(error.clone()), ..row };
                }
                &Work::OverBudget(area) => return Row { skipped_area_mm2: Some(area), ..row },
            };
            let check = check.or(point.check).unwrap_or_default();
            let mut difference = |hash: &str| {
                let output = self.cache.output(hash).unwrap_or_default();
                match expectation {
                    Expectation::Output(name, expected) => output.difference(expected, name, check),
                    Expectation::SameAs(group) => {
                        let first =
                            references.entry(group.clone()).or_insert_with(|| output.clone());
                        output.difference(first, "that of the first point", check)
                    }
                }
            };
            for (index, job) in jobs.iter().enumerate() {
                let Some(Entry { error, output, stats, seconds, .. }) = self.cache.get(&job.key)
                else {
                    return Row { error: Some(self.loss.clone()), ..row };
                };
                // The baseline's further seeds only show its spread, and may print other timings.
                let is_asked = index < self.blank.seeds as usize;
                let error = error.or_else(|| is_asked.then(|| difference(&output)).flatten());
                let timed = stats.as_ref().filter(|it| it.run.mode == Mode::Timed);
                row.runs.extend(
                    timed.map(|it| it.run.cycles as f64).or(seconds).filter(|_| error.is_none()),
                );
                let with_seed = |it| {
                    if index == 0 { it } else { format!("with seed={}: {it}", job.config.seed) }
                };
                (row.stats, row.error) =
                    (row.stats.or(stats), row.error.or(error.filter(|_| is_asked).map(with_seed)));
            }
            row
        };
        let mut report =
            Report { rows: self.points.iter().map(row).collect(), ..self.blank.clone() };
        report.analyse();
        report
    }
}
