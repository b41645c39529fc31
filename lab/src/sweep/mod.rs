//! Runs programs on many machines, and gathers the results.
//!
//! Each point of a [`Sweep`] is a job that needs nothing else: a linked image, a configuration and
//! limits. The simulator is deterministic, so a job's result is kept under the hash of the job, with
//! those of the files that it read. An
//! engine only fills that cache, and the reports are made from it alone. So they are the same
//! wherever the jobs ran, and however often the sweep was killed.

mod axes;
mod cache;
mod experiment;
mod html;
mod job;
mod output;
mod plot;
mod report;
mod slurm;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::queue::SegQueue;
use rustc_hash::FxHashSet;
use trilane_runtime::Error;

pub use self::axes::Axis;
use self::cache::Cache;
pub use self::experiment::Experiment;
pub use self::job::run_job;
use self::job::{Expectation, Job};
pub use self::output::Check;
pub use self::report::Report;
use self::report::Row;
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
    axes: Vec<String>,
    points: Vec<Point>,
    cache: Cache,
    folder: PathBuf,
    /// Why a job may have left no result.
    loss: String,
}

struct Point {
    program: String,
    values: Vec<String>,
    job: Result<(Job, Expectation), String>,
}

const FILES: [&str; 3] = ["results.csv", "results.json", "report.html"];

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
        let programs = experiment.programs()?;
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        FILES.iter().try_for_each(|name| Destination::new(&folder.join(name)).map(drop))?;
        let (cache, simulator) =
            (Cache::open(cache)?, output::hash_bytes(&std::fs::read(std::env::current_exe()?)?));
        let point = |experiment::Point { program, values, work }| {
            let job = work.map(|(workload, config)| {
                let key = job::hash(&(&simulator, &workload.hash, &config));
                (Job { key, program: workload.program, config }, workload.expectation)
            });
            Point { program, values, job }
        };
        let points: Vec<Point> =
            programs.iter().flat_map(|files| experiment.points(files, notes)).map(point).collect();
        cache.refresh(points.iter().flat_map(|it| &it.job).map(|it| &it.0.key))?;
        let axes = experiment.axes.iter().map(|axis| axis.key.clone()).collect();
        Ok(Self {
            axes,
            points,
            cache,
            folder: folder.to_owned(),
            loss: "its job left no result".to_owned(),
        })
    }

    /// How many points it has.
    pub fn points(&self) -> usize {
        self.points.len()
    }

    /// Writes `results.csv`, `results.json`, `report.html` and the plots.
    pub fn save(&self, report: &Report) -> Result<(), Error> {
        let file = |name: &str| Destination::new(&self.folder.join(name));
        let ([csv, json, html], plots) = (FILES.map(file), report.plots()?);
        // A plot that the page which is about to go shows is that sweep's, and not the user's own.
        let page = std::fs::read_to_string(self.folder.join(FILES[2])).unwrap_or_default();
        for path in plot::NAMES.map(|name| self.folder.join(format!("{name}.svg"))) {
            if std::fs::read_to_string(&path)
                .is_ok_and(|svg| page.contains(&format!(">{svg}</div>")))
            {
                std::fs::remove_file(&path).map_err(Error::at(&path))?;
            }
        }
        csv?.write(&report.csv()?)?;
        json?.write_json(report)?;
        plots
            .iter()
            .try_for_each(|plot| file(&format!("{}.svg", plot.name))?.write(plot.svg.as_bytes()))?;
        html?.write(report.html(&plots).as_bytes())
    }

    /// How many different jobs have no result yet.
    pub fn pending(&self) -> usize {
        self.pending_jobs().len()
    }

    fn pending_jobs(&self) -> Vec<&Job> {
        let (mut seen, jobs) =
            (FxHashSet::default(), self.points.iter().flat_map(|point| &point.job));
        jobs.map(|(job, _)| job)
            .filter(|job| seen.insert(&job.key) && self.cache.get(&job.key).is_none())
            .collect()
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
                if let Some(entry) = job.run(Some(cancel.clone())) {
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

    /// A row for each point, in order.
    pub fn report(&self, check: Check) -> Report {
        let mut references = rustc_hash::FxHashMap::default();
        let row = |point: &Point| {
            let mut row = Row {
                program: point.program.clone(),
                values: self.axes.iter().cloned().zip(point.values.iter().cloned()).collect(),
                ..Row::default()
            };
            let entry = point.job.as_ref().map_err(String::clone).and_then(|(job, expectation)| {
                Ok((self.cache.get(&job.key).ok_or(&*self.loss)?, expectation))
            });
            row.error = entry.map_or_else(Some, |(entry, expectation)| {
                row.stats = entry.stats;
                entry.error.or_else(|| {
                    let output = self.cache.output(&entry.output).unwrap_or_default();
                    match expectation {
                        Expectation::Output(name, expected) => {
                            output.difference(expected, name, check)
                        }
                        Expectation::SameAs(group) => {
                            let first =
                                references.entry(group.clone()).or_insert_with(|| output.clone());
                            output.difference(first, "that of the first point", check)
                        }
                    }
                })
            });
            row
        };
        Report::new(self.axes.clone(), self.points.iter().map(row).collect())
    }
}
