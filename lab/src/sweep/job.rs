//! One run of the simulator, in a form that can be hashed and sent to another host.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use trilane_runtime::{Executable, RunOptions, Simulation};
use trilane_sim::nyuzi::{Config, PauseReason, Stats, Stop};

use super::output::{Output, hash_bytes};
use crate::allocation::{CodeMap, Counter, Usage};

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
    /// With a `map`, a run also counts the instructions that register allocation added.
    pub fn new(
        executable: Executable,
        options: &RunOptions,
        map: Option<CodeMap>,
        expectation: Expectation,
    ) -> Self {
        let mut program = Program { executable, options: options.clone(), map };
        (program.options.machine, program.options.is_detached) = (Config::default(), true);
        Self { hash: hash(&program), program: Arc::new(program), expectation }
    }
}

/// All of a job but its machine.
#[derive(Serialize, Deserialize)]
pub struct Program {
    executable: Executable,
    options: RunOptions,
    map: Option<CodeMap>,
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
}

/// What was measured at a point.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    #[serde(flatten)]
    pub run: Stats,
    /// What the instructions that allocation added took, if they were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Usage>,
}

impl Job {
    /// Gives what it printed too, or nothing if it was cancelled.
    pub fn run(&self, cancel: Option<Arc<AtomicBool>>) -> Option<(Entry, Output)> {
        let (Program { executable, options, map }, mut console) =
            (&*self.program, Output::default());
        let mut options = options.clone();
        (options.machine, options.cancel) = (self.config.clone(), cancel);
        let mut simulation = match Simulation::new(executable, &options) {
            Ok(simulation) => simulation,
            Err(error) => {
                return Some((
                    Entry { error: Some(error.to_string()), output: console.hash(), stats: None },
                    console,
                ));
            }
        };
        let errors = Shared::default();
        simulation.machine.devices_mut().set_error_stream(errors.clone());
        let mut counter = map.as_ref().map(|_| Counter::default());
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
        let error = error.map(|error| {
            said.map_or(error.clone(), |said| format!("{error}, after printing {said:?}"))
        });
        let executed = counter.zip(map.as_ref()).map(|(counter, map)| counter.usage(map));
        Some((
            Entry {
                error,
                output: console.hash(),
                stats: Some(Measured { run: simulation.machine.stats(), executed }),
            },
            console,
        ))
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
