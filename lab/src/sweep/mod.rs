//! Runs programs on many machines, and gathers the results.
//!
//! Each point of a [`Sweep`] is a job that needs nothing else: a linked image, a configuration and
//! limits. The simulator is deterministic, so a job's result is kept under the hash of the job. An
//! engine only fills that cache, and the reports are made from it alone. So they are the same
//! wherever the jobs ran, and however often the sweep was killed.

mod cache;
mod html;
mod job;
mod plot;
mod report;
mod slurm;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::queue::SegQueue;
use rustc_hash::FxHashSet;
use trilane_isa::Image;
use trilane_sim::nyuzi::{Config, Plan};

use self::cache::Cache;
use self::job::{Job, Output, Program};
pub use self::plot::Plot;
pub use self::report::Report;
use self::report::Row;
pub use self::slurm::{Slurm, run_slurm_task};
use crate::allocation::CodeMap;

/// How much of a program's output must be as expected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// All of it.
    #[default]
    All,
    /// Its last line, for a program that prints its own timings before.
    LastLine,
    /// None of it.
    Nothing,
}

/// What a point's output is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// These bytes.
    Output(Arc<[u8]>),
    /// The output of the first good point that names the same group.
    SameAs(String),
}

/// A program that is ready to run at any number of points.
#[derive(Clone)]
pub struct Workload {
    program: Arc<Program>,
    hash: String,
    expectation: Expectation,
}

impl Workload {
    /// `image`, to be run with `argv` by `plan`. With a `map`, the run also counts the instructions
    /// that register allocation added.
    pub fn new(
        image: &Image,
        argv: &[String],
        plan: &Plan,
        map: Option<CodeMap>,
        expectation: Expectation,
    ) -> Self {
        let program = Program::new(image, argv, plan, map);
        Self { hash: job::hash(&program), program: Arc::new(program), expectation }
    }
}

struct Point {
    program: String,
    values: Vec<String>,
    job: Result<(Job, Expectation), String>,
}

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
    simulator: String,
}

impl Sweep {
    /// A sweep with no points yet, which keeps results in the folder `cache`. They count only for
    /// this very executable, so that a change to the simulator leaves none stale.
    pub fn new(axes: Vec<String>, cache: &Path) -> io::Result<Self> {
        let simulator = job::hash_bytes(&std::fs::read(std::env::current_exe()?)?);
        Ok(Self { axes, points: Vec::new(), cache: Cache::open(cache)?, simulator })
    }

    /// Adds a point with a value for each axis: what to run there, or why nothing can be.
    pub fn add(
        &mut self,
        program: &str,
        values: Vec<String>,
        job: Result<(&Workload, Config), String>,
    ) {
        let job = job.map(|(workload, config)| {
            let key = job::hash(&(&self.simulator, &workload.hash, &config));
            (Job { key, program: workload.program.clone(), config }, workload.expectation.clone())
        });
        self.points.push(Point { program: program.to_owned(), values, job });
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
        &self,
        engine: &Engine,
        cancel: &Arc<AtomicBool>,
        done: &(dyn Fn() + Sync),
    ) -> io::Result<()> {
        let jobs = self.pending_jobs();
        let threads = match engine {
            _ if jobs.is_empty() => return Ok(()),
            Engine::Slurm(slurm) => return slurm.run(jobs, &self.cache, cancel, done),
            Engine::Local(threads) => jobs.len().min(*threads).max(1),
        };
        let queue = SegQueue::new();
        jobs.into_iter().for_each(|job| queue.push(job));
        let work = || {
            while let Some(job) = queue.pop().filter(|_| !cancel.load(Ordering::Relaxed)) {
                if let Some(record) = job.run(Some(cancel.clone())) {
                    self.cache
                        .put(&job.key, &record)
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
                values: point.values.clone(),
                ..Row::default()
            };
            let record =
                point.job.as_ref().map_err(String::clone).and_then(|(job, expectation)| {
                    Ok((self.cache.get(&job.key).ok_or("its job left no result")?, expectation))
                });
            row.error = record.map_or_else(Some, |(record, expectation)| {
                row.stats = record.stats;
                record.error.or_else(|| {
                    let (expected, whose) = match expectation {
                        Expectation::Output(bytes) => (Output::of(bytes), "the expected one"),
                        Expectation::SameAs(group) => {
                            let first = references
                                .entry(group.clone())
                                .or_insert_with(|| record.output.clone());
                            (first.clone(), "that of the first point")
                        }
                    };
                    (!record.output.agrees_with(&expected, check))
                        .then(|| format!("the output differs from {whose}"))
                })
            });
            row
        };
        Report::new(self.axes.clone(), self.points.iter().map(row).collect())
    }
}
