//! One run of the simulator, in a form that can be hashed and sent to another host.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use sha2::{Digest, Sha256};
use trilane_runtime::{Executable, RunOptions, Simulation};
use trilane_sim::nyuzi::{Config, PauseReason, Stats, Stop};

use super::Check;
use crate::allocation::{CodeMap, Counter, Usage};

fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hash_bytes(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub fn hash(value: &impl Serialize) -> String {
    hash_bytes(&postcard::to_allocvec(value).unwrap_or_default())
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
    pub output: Output,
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
    /// Gives nothing if it was cancelled.
    pub fn run(&self, cancel: Option<Arc<AtomicBool>>) -> Option<Entry> {
        let (Program { executable, options, map }, mut console) =
            (&*self.program, Console::default());
        let mut options = options.clone();
        (options.machine, options.cancel) = (self.config.clone(), cancel);
        let mut simulation = match Simulation::new(executable, &options) {
            Ok(simulation) => simulation,
            Err(error) => {
                return Some(Entry {
                    error: Some(error.to_string()),
                    output: console.finish(),
                    stats: None,
                });
            }
        };
        simulation.machine.devices_mut().set_error_stream(io::sink());
        let mut counter = map.as_ref().map(|_| Counter::default());
        let error = match simulation.run(&mut console, &mut counter) {
            Ok(Stop::Exited(0)) => None,
            Ok(Stop::Exited(status)) => Some(format!("the program ended with status {status}")),
            Ok(Stop::Fault(fault)) => Some(fault.to_string()),
            Ok(Stop::Paused(pause)) if pause.reason == PauseReason::Cancelled => return None,
            Ok(Stop::Paused(pause)) => pause.to_string().lines().next().map(String::from),
            Err(error) => Some(error.to_string()),
        };
        let executed = counter.zip(map.as_ref()).map(|(counter, map)| counter.usage(map));
        Some(Entry {
            error,
            output: console.finish(),
            stats: Some(Measured { run: simulation.machine.stats(), executed }),
        })
    }
}

/// The hashes of what a program printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    all: String,
    last_line: String,
}

impl Output {
    pub fn of(bytes: &[u8]) -> Self {
        let mut console = Console::default();
        console.take(bytes);
        console.finish()
    }

    pub fn agrees_with(&self, other: &Self, check: Check) -> bool {
        match check {
            Check::All => self.all == other.all,
            Check::LastLine => self.last_line == other.last_line,
            Check::Nothing => true,
        }
    }
}

#[derive(Default)]
struct Console {
    all: Sha256,
    last_line: Sha256,
    line_ended: bool,
}

impl Console {
    fn take(&mut self, bytes: &[u8]) {
        self.all.update(bytes);
        for &byte in bytes {
            let ends_line = matches!(byte, b'\n' | b'\r');
            if std::mem::replace(&mut self.line_ended, ends_line) && !ends_line {
                self.last_line.reset();
            }
            if !ends_line {
                self.last_line.update([byte]);
            }
        }
    }

    fn finish(self) -> Output {
        Output { all: hexadecimal(self.all), last_line: hexadecimal(self.last_line) }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
