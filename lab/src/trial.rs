//! Runs a command in a process of its own, with a time limit.
//!
//! Native code prints to the process's output and may crash it, and a compiler under test may
//! panic or hang, so whatever judges them must stand outside.

use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use trilane_runtime::RunStatistics;
use trilane_runtime::leftovers::{Temporary, end_descendants};
use wait_timeout::ChildExt;

/// No more than this is kept of what a process prints.
const MAX_OUTPUT_BYTES: u64 = 1 << 28;

const CANCEL_POLL: Duration = Duration::from_millis(200);

/// Starts the `trilane` command, or a program that embeds it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Runner {
    /// The executable.
    pub command: PathBuf,
    /// How long one process may take.
    pub time_limit: Duration,
    /// Once this is set, a process has reached its limit.
    pub(crate) cancel: Option<Arc<AtomicBool>>,
    /// Where processes run, if not in this one's folder.
    pub(crate) folder: Option<PathBuf>,
}

/// How a trial ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The program ran to its end, with this status.
    Exited(i32),
    /// It could not be built, or it faulted, or trilane crashed: the message.
    Failed(String),
    /// It reached the time limit.
    TimedOut,
}

/// What one process did.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub output: Vec<u8>,
    /// Its standard error.
    pub errors: String,
    /// What `--stats` wrote, if anything.
    pub statistics: Option<RunStatistics>,
    /// How long it took.
    pub time: Duration,
}

impl Trial {
    /// Whether both printed the same and ended alike.
    pub fn agrees_with(&self, other: &Trial) -> bool {
        self.ending == other.ending && self.output == other.output
    }
}

impl Runner {
    /// A runner of `command` with a limit of a minute.
    pub fn new(command: impl Into<PathBuf>) -> Runner {
        Runner {
            command: command.into(),
            time_limit: Duration::from_secs(60),
            cancel: None,
            folder: None,
        }
    }

    /// `trilane run` with these arguments.
    pub(crate) fn run(&self, arguments: &[impl AsRef<OsStr>]) -> io::Result<Trial> {
        let folder = Temporary::new()?;
        let stats = folder.path().join("stats.json");
        let mut command = Command::new(&self.command);
        command.args(["run", "--stats"]).arg(&stats).args(arguments);
        let (mut trial, complaint) = self.watch(command)?;
        trial.statistics = serde_json::from_slice(&std::fs::read(&stats).unwrap_or_default()).ok();
        // Only the statistics tell the program's own status from that of a failure.
        if let Ending::Exited(1..) = trial.ending
            && trial.statistics.as_ref().is_none_or(|it| it.status.is_none())
        {
            trial.ending = Ending::Failed(complaint);
        }
        Ok(trial)
    }

    /// `trilane compile` with these arguments, to assembly and to an object where there is one.
    pub(crate) fn compile(&self, arguments: &[impl AsRef<OsStr>]) -> io::Result<Trial> {
        let mut command = Command::new(&self.command);
        command.args(["compile", "--emit", "asm"]).args(arguments);
        let (mut trial, complaint) = self.watch(command)?;
        if let Ending::Exited(1..) = trial.ending {
            trial.ending = Ending::Failed(complaint);
        }
        Ok(trial)
    }

    /// Runs any command, and also gives the line of its standard error that says most.
    pub(crate) fn watch(&self, mut command: Command) -> io::Result<(Trial, String)> {
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        self.folder.iter().for_each(|it| _ = command.current_dir(it));
        let start = Instant::now();
        let mut child = command.spawn().map_err(|cause| {
            io::Error::new(cause.kind(), format!("{}: {cause}", command.get_program().display()))
        })?;
        let status = loop {
            let left = self.time_limit.saturating_sub(start.elapsed());
            let status = child.wait_timeout(left.min(CANCEL_POLL))?;
            if status.is_some()
                || left.is_zero()
                || self.cancel.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
            {
                break status;
            }
        };
        if status.is_none() {
            end_descendants(child.id());
            child.kill()?;
            child.wait()?;
        }
        let time = start.elapsed();
        let errors = String::from_utf8_lossy(&contents(&mut errors)?).into_owned();
        let complaint = complaint(&errors);
        let ending = match status {
            None => Ending::TimedOut,
            Some(status) => status
                .code()
                .map_or_else(|| Ending::Failed(format!("{status} {complaint}")), Ending::Exited),
        };
        let (output, statistics) = (contents(&mut output)?, None);
        Ok((Trial { ending, output, errors, statistics, time }, complaint))
    }
}

fn contents(file: &mut std::fs::File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn complaint(errors: &str) -> String {
    if let Some(start) = errors.find("panicked at") {
        return errors[start..].lines().take(2).collect::<Vec<_>>().join(" ");
    }
    let line = errors.lines().rev().find_map(|line| line.strip_prefix("error: "));
    line.or(errors.lines().last()).unwrap_or_default().to_owned()
}
