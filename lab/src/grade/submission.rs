//! The command that runs a student's program within its limits.

use std::path::Path;

use trilane_codegen::process::Process;
use trilane_runtime::{Error, files};

use super::Assignment;

/// What runs a file with each extension. An upload loses its permission to run by itself.
const INTERPRETERS: [(&str, &str); 3] =
    [("py", if cfg!(windows) { "python" } else { "python3" }), ("js", "node"), ("mjs", "node")];

/// Only Linux counts all of a process's private memory against `ulimit -d`. Unlike `-v`, that lets
/// runtimes such as Node's reserve addresses which they never use.
pub(super) const LIMITS_MEMORY: bool = cfg!(target_os = "linux");

/// What follows `--pass` or `--allocator` for `submission`, which is a file or a command.
pub(super) fn argument(submission: &str, assignment: &Assignment) -> Result<String, Error> {
    let path = Path::new(submission);
    let interpreter = INTERPRETERS.iter().find(|it| path.extension() == Some(it.0.as_ref()));
    let quote = |word| shlex::try_quote(word).map_err(Error::at(submission));
    let command = match interpreter.filter(|_| path.is_file()) {
        Some((_, interpreter)) => format!("{interpreter} {}", quote(submission)?),
        None => submission.to_owned(),
    };
    let process = Process::named(&command).map_err(Error::Request)?;
    process.files().try_for_each(|it| files::note(it).map_err(Error::at(it)))?;
    let limit = format!("ulimit -d {} && exec \"$@\"", u64::from(assignment.megabytes()) << 10);
    let program = process.path().to_string_lossy();
    let words = ["sh", "-c", &limit, "sh"].into_iter().filter(|_| LIMITS_MEMORY);
    let words = words.chain([&*program]).chain(process.arguments().iter().map(String::as_str));
    let command = shlex::try_join(words).map_err(Error::at(submission))?;
    Ok(format!("exec:timeout={}:{command}", assignment.seconds()))
}
