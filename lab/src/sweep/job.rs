//! One run of a program, in a form that can be hashed and sent to another host.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use trilane_codegen::regalloc::Allocator;
use trilane_runtime::leftovers::Temporary;
use trilane_runtime::{Executable, Measures, Reading, Registry, RunOptions, Simulation};
use trilane_sim::nyuzi::policy::Policies;
use trilane_sim::nyuzi::{Config, PauseReason, Stats, Stop};

use super::cache::naming;
use super::output::{Output, hash_bytes};
use crate::Runner;
use crate::allocation::{CodeMap, Collector, Counter, Usage};
use crate::trial::Ending;

/// The files through which a sweep talks to the process that runs a job for it.
const JOB: &str = "job";
const ENTRY: &str = "entry.json";
const OUTPUT: &str = "output";

pub fn hash(value: &impl Serialize) -> String {
    hash_bytes(&postcard::to_allocvec(value).unwrap_or_default())
}

/// What a point's output is compared with.
#[derive(Clone)]
pub enum Expectation {
    /// That of the file with this name.
    Output(String, Arc<Output>),
    /// The output of the first good point that names the same group.
    SameAs(String),
}

/// A program that is ready to run at any number of points.
#[derive(Clone)]
pub struct Workload {
    pub program: Arc<Program>,
    pub hash: String,
    pub expectation: Expectation,
}

impl Workload {
    pub fn new(mut program: Program, expectation: Expectation) -> Self {
        let Program::Simulated(simulated) = &mut program else {
            return Self { hash: hash(&program), program: Arc::new(program), expectation };
        };
        let options = &mut simulated.options;
        (options.machine, options.is_detached, options.is_isolated) =
            (Config::default(), true, true);
        // The files that a run reads count by their contents, and not by where the sweep is run.
        let hash = hash(simulated);
        simulated.options.folder = simulated.options.folder.take().or(std::env::current_dir().ok());
        Self { hash, program: Arc::new(program), expectation }
    }
}

/// All of a job but its machine.
#[derive(Serialize, Deserialize)]
pub enum Program {
    Simulated(Box<Simulated>),
    Native(Native),
}

impl Program {
    /// Where it runs.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Program::Simulated(it) => it.options.folder.as_deref(),
            Program::Native(it) => it.folder.as_deref(),
        }
    }
}

/// A program for x86, which `trilane run` builds each time.
#[derive(Serialize, Deserialize)]
pub struct Native {
    pub words: Vec<OsString>,
    pub folder: Option<PathBuf>,
    /// The file that counts as its output.
    pub checked: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Simulated {
    pub executable: Executable,
    pub options: RunOptions,
    /// With this, a run also counts the instructions that register allocation added.
    pub map: Option<CodeMap>,
    /// The allocator for the kernels that it compiles as it runs, if not the default.
    pub allocator: Option<String>,
    /// The file that counts as its output.
    pub checked: Option<PathBuf>,
}

pub struct Job {
    pub key: String,
    pub program: Arc<Program>,
    pub config: Config,
}

/// What a job leaves in the cache.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub error: Option<String>,
    /// The hash under which the cache has what it printed.
    pub output: String,
    pub stats: Option<Measured>,
    /// What a native run took.
    pub seconds: Option<f64>,
    /// It holds for as long as these files do not change.
    #[serde(default)]
    pub readings: Vec<Reading>,
}

/// What was measured at a point.
#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    #[serde(flatten)]
    pub run: Stats,
    /// What the instructions that allocation added took, if they were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Usage>,
}

impl Entry {
    fn failure(error: impl ToString) -> (Entry, Output) {
        let output = Output::default();
        (
            Entry {
                error: Some(error.to_string()),
                output: output.hash(),
                stats: None,
                seconds: None,
                readings: Vec::new(),
            },
            output,
        )
    }
}

impl Job {
    /// Gives what it printed too, or nothing if it was cancelled.
    pub fn run(
        &self,
        cancel: Option<Arc<AtomicBool>>,
        policies: &Policies,
    ) -> Option<(Entry, Output)> {
        let outcome = match &*self.program {
            Program::Simulated(program) if !program.executable.has_native_host() => {
                return program.run(self.config.clone(), cancel, None, policies);
            }
            Program::Simulated(program) => {
                self.runner(&cancel).and_then(|it| self.run_apart(program, &it))
            }
            Program::Native(program) => self.runner(&cancel).and_then(|it| program.run(&it)),
        };
        let is_cancelled = cancel.is_some_and(|it| it.load(Ordering::Relaxed));
        outcome.map_or_else(|error| (!is_cancelled).then(|| Entry::failure(error)), Some)
    }

    fn runner(&self, cancel: &Option<Arc<AtomicBool>>) -> io::Result<Runner> {
        let mut runner = Runner::new(std::env::current_exe()?);
        (runner.time_limit, runner.cancel) = (Duration::MAX, cancel.clone());
        runner.folder = self.program.folder().map(Path::to_owned);
        Ok(runner)
    }

    /// Native code has the streams and the C library of its process, and may crash it. If that
    /// fails, the entry holds for no later sweep, since what the program read is not known.
    fn run_apart(&self, program: &Simulated, runner: &Runner) -> io::Result<(Entry, Output)> {
        let (folder, job) = (Temporary::new()?, postcard::to_allocvec(&(program, &self.config)));
        std::fs::write(folder.path().join(JOB), job.map_err(io::Error::other)?)?;
        let mut command = Command::new(&runner.command);
        command.arg("sweep-job").arg(folder.path()).env("TMPDIR", folder.path());
        let (_, said) = runner.watch(command)?;
        let read = |name| {
            std::fs::read(folder.path().join(name)).map_err(|_| io::Error::other(said.clone()))
        };
        let mut entry: Entry = serde_json::from_slice(&read(ENTRY)?)?;
        entry
            .error
            .iter_mut()
            .filter(|_| !said.is_empty())
            .for_each(|it| *it += &format!(" ({said})"));
        Ok((entry, Output(read(OUTPUT)?)))
    }
}

impl Native {
    fn run(&self, runner: &Runner) -> io::Result<(Entry, Output)> {
        let trial = runner.run(&self.words)?;
        match trial.ending {
            Ending::Exited(0) => {}
            Ending::Exited(status) => {
                Err(io::Error::other(format!("the program ended with status {status}")))?
            }
            Ending::Failed(cause) => Err(io::Error::other(cause))?,
            Ending::TimedOut => Err(io::Error::other("it was cancelled"))?,
        }
        let seconds = match trial.statistics.map(|it| it.measures) {
            Some(Measures::X86 { seconds, .. }) => Some(seconds),
            _ => None,
        };
        let written = |name: &PathBuf| {
            std::fs::read(self.folder.clone().unwrap_or_default().join(name)).map_err(naming(name))
        };
        let output = Output::of(&self.checked.as_ref().map_or(Ok(trial.output), written)?);
        Ok((
            Entry {
                error: None,
                output: output.hash(),
                stats: None,
                seconds,
                readings: Vec::new(),
            },
            output,
        ))
    }
}

/// Runs the job in `folder`, for the sweep that has started this process.
pub fn run_job(folder: &Path, registry: &Registry) -> io::Result<()> {
    let (program, config): (Simulated, Config) =
        postcard::from_bytes(&std::fs::read(folder.join(JOB))?).map_err(io::Error::other)?;
    let allocator = program
        .allocator
        .as_ref()
        .map(|it| registry.select(it))
        .transpose()
        .map_err(io::Error::other)?;
    let Some((entry, output)) = program.run(config, None, allocator.as_deref(), &registry.policies)
    else {
        return Ok(());
    };
    std::fs::write(folder.join(OUTPUT), output.0)?;
    std::fs::write(folder.join(ENTRY), serde_json::to_vec(&entry)?)
}

impl Simulated {
    fn run(
        &self,
        machine: Config,
        cancel: Option<Arc<AtomicBool>>,
        allocator: Option<&dyn Allocator>,
        policies: &Policies,
    ) -> Option<(Entry, Output)> {
        let (mut options, mut console, loaded) =
            (self.options.clone(), Output::default(), Collector::default());
        (options.machine, options.cancel, options.policies) = (machine, cancel, policies.clone());
        let mut simulation = match Simulation::new(&self.executable, &options) {
            Ok(simulation) => simulation,
            Err(error) => return Some(Entry::failure(error)),
        };
        (simulation.build.allocator, simulation.build.inspector) =
            (allocator, self.map.as_ref().map(|_| &loaded as _));
        let errors = Shared::default();
        simulation.machine.devices_mut().set_error_stream(errors.clone());
        let mut counter = self.map.as_ref().map(|_| Counter::default());
        let error = match simulation.run(&mut console, &mut counter) {
            Ok(Stop::Exited(0)) => None,
            Ok(Stop::Exited(status)) => Some(format!("the program ended with status {status}")),
            Ok(Stop::Fault(fault)) => Some(fault.to_string()),
            Ok(Stop::Paused(pause)) if pause.reason == PauseReason::Cancelled => return None,
            Ok(Stop::Paused(pause)) => pause.to_string().lines().next().map(String::from),
            Err(error) => Some(error.to_string()),
        };
        let said =
            errors.0.lock().ok().and_then(|it| it.last_line()).or_else(|| console.last_line());
        let mut error = error.map(|error| {
            said.map_or(error.clone(), |said| format!("{error}, after printing {said:?}"))
        });
        match self.checked.as_ref().map(|name| simulation.written(name)) {
            Some(Ok(bytes)) => console = Output::of(&bytes),
            Some(Err(cause)) => _ = error.get_or_insert(cause.to_string()),
            None => {}
        }
        let late = self
            .executable
            .loads_code()
            .then(|| CodeMap::of_all(simulation.machine.image(), &loaded.take()));
        let executed = counter
            .zip(late.as_ref().or(self.map.as_ref()))
            .map(|(counter, map)| counter.usage(map));
        let (stats, readings) =
            (Some(Measured { run: simulation.stats(), executed }), simulation.readings());
        Some((Entry { error, output: console.hash(), stats, seconds: None, readings }, console))
    }
}

/// Standard error, which the machine owns while it runs.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Output>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().map_or(Ok(bytes.len()), |mut it| it.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
