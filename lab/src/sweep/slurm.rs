//! Runs jobs as a Slurm job array. The nodes must see the cache and this executable at the same paths.
//!
//! The pending jobs go into one file in the cache, and task i of n takes every n-th from the i-th.
//! A task skips what has a result, so the tasks of a killed sweep only help the next one.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trilane_sim::nyuzi::Config;
use trilane_sim::nyuzi::policy::Policies;

use super::cache::{Cache, naming};
use super::job::{Job, Program};
use super::output::hash_bytes;

const POLL: Duration = Duration::from_millis(500);
/// Paths reach the task as arguments, so no shell ever reads them.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID\"\n";

/// How to submit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slurm {
    /// A command that passes two more arguments on to [`run_slurm_task`].
    pub worker: Vec<std::ffi::OsString>,
    /// The most tasks in the array. Slurm's own default limit is 1001.
    pub tasks: usize,
    /// More arguments for `sbatch`: a partition, an account, a time limit.
    pub arguments: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Batch {
    tasks: usize,
    programs: Vec<Arc<Program>>,
    /// The key, the index of the program, and the machine.
    jobs: Vec<(String, usize, Config)>,
}

impl Slurm {
    /// Up to 1000 tasks that each run `worker`.
    pub fn new(worker: Vec<std::ffi::OsString>) -> Self {
        Self { worker, tasks: 1000, arguments: Vec::new() }
    }

    /// Gives what went wrong with the array, if `sbatch` says that something did.
    pub(super) fn run(
        &self,
        mut jobs: Vec<&Job>,
        cache: &Cache,
        cancel: &AtomicBool,
        done: &dyn Fn(),
    ) -> io::Result<Option<String>> {
        let mut batch = Batch {
            tasks: jobs.len().min(self.tasks).max(1),
            programs: Vec::new(),
            jobs: Vec::new(),
        };
        for job in &jobs {
            let known = batch.programs.iter().rposition(|it| Arc::ptr_eq(it, &job.program));
            batch.jobs.push((
                job.key.clone(),
                known.unwrap_or(batch.programs.len()),
                job.config.clone(),
            ));
            batch.programs.extend(known.is_none().then(|| job.program.clone()));
        }
        let bytes = postcard::to_allocvec(&batch).map_err(io::Error::other)?;
        let file = cache.write(&format!("{}.batch", hash_bytes(&bytes)), &bytes)?;
        let mut sbatch = Command::new("sbatch")
            .args([
                "--parsable",
                "--wait",
                "--job-name=trilane",
                "--output=slurm-%A.log",
                "--open-mode=append",
            ])
            .arg(format!("--array=0-{}", batch.tasks - 1))
            .arg("--chdir")
            .arg(&cache.folder)
            .args(&self.arguments)
            .arg(cache.write("task.sh", SCRIPT.as_bytes())?)
            .args(&self.worker)
            .arg(file)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(naming("sbatch"))?;
        let mut line = String::new();
        sbatch
            .stdout
            .as_mut()
            .map(|output| BufReader::new(output).read_line(&mut line))
            .transpose()?;
        // A job's number means nothing without its cluster, which follows if it is not the local one.
        let mut parts = line.trim().split(';');
        let (Some(Ok(array)), cluster) = (parts.next().map(str::parse::<u64>), parts.next()) else {
            return Err(io::Error::other(format!(
                "sbatch did not accept the job array ({})",
                sbatch.wait()?
            )));
        };
        loop {
            let ended = sbatch.try_wait()?;
            jobs.retain(|job| cache.get(&job.key).inspect(|_| done()).is_none());
            let cancelled = cancel.load(Ordering::Relaxed);
            // If only the waiting has failed, the array is still there.
            let failure = ended.filter(|status| !status.success() && !jobs.is_empty());
            if cancelled || failure.is_some() {
                let mut scancel = Command::new("scancel");
                scancel.arg("--quiet").args(cluster.map(|it| format!("--clusters={it}")));
                let status = scancel.arg(array.to_string()).status().map_err(naming("scancel"))?;
                if cancelled && !status.success() {
                    _ = sbatch.kill();
                    return Err(io::Error::other(format!(
                        "scancel did not end the job array {array} ({status})"
                    )));
                }
            }
            if cancelled || ended.is_some() || jobs.is_empty() {
                _ = sbatch.kill();
                sbatch.wait()?;
                let log = cache.folder.join(format!("slurm-{array}.log"));
                return Ok(failure
                    .map(|status| format!("sbatch ended with {status}; see {}", log.display())));
            }
            std::thread::sleep(POLL);
        }
    }
}

/// Does one task's share of the jobs in `batch`, a file that [`Engine::Slurm`](super::Engine::Slurm) made.
pub fn run_slurm_task(batch: &Path, task: usize, policies: &Policies) -> io::Result<()> {
    let damaged = || naming(batch)(io::Error::other("this is not a batch of jobs"));
    let cache = Cache::open(batch.parent().ok_or_else(damaged)?)?;
    let bytes = std::fs::read(batch).map_err(naming(batch))?;
    let Batch { tasks, programs, jobs } = postcard::from_bytes(&bytes).map_err(|_| damaged())?;
    for (key, program, config) in jobs.into_iter().skip(task).step_by(tasks.max(1)) {
        let job = Job { key, program: programs.get(program).ok_or_else(damaged)?.clone(), config };
        if let Some(entry) =
            cache.get(&job.key).is_none().then(|| job.run(None, policies)).flatten()
        {
            cache.put(&job.key, &entry)?;
        }
    }
    Ok(())
}
