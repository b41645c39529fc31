//! The standard streams.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use trilane_lab::Destination;
use trilane_runtime::Error;

/// Standard output, for a running program. It remembers if its reader has gone.
#[derive(Clone, Copy)]
pub struct Stdout;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

impl Stdout {
    pub fn is_closed() -> bool {
        IS_CLOSED.load(Ordering::Relaxed)
    }

    fn notice(error: &io::Error) {
        IS_CLOSED.fetch_or(error.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write(bytes).inspect_err(Stdout::notice)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().inspect_err(Stdout::notice)
    }
}

/// Writes to standard output. A reader that has seen enough is no failure.
pub fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::at("standard output")(cause))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that can be written.
pub fn note(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

/// The same for a line that nobody asked for and that warns of nothing, which `--quiet` leaves out.
pub fn summary(line: &str) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        note(line);
    }
}

/// `bar`, unless `--quiet` hides it.
pub fn progress(bar: ProgressBar) -> ProgressBar {
    if IS_QUIET.load(Ordering::Relaxed) { ProgressBar::hidden() } else { bar }
}

/// Writes to a file if one is named, and else to standard output.
pub fn deliver(destination: Option<Destination>, bytes: &[u8]) -> Result<(), Error> {
    destination.map_or_else(|| print(bytes), |file| file.write(bytes))
}

/// Writes `--stats`, if it was asked for.
pub fn save_json(
    destination: Option<Destination>,
    value: &impl serde::Serialize,
) -> Result<(), Error> {
    destination.map_or(Ok(()), |file| file.write_json(value))
}
