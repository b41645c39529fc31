//! Where results go. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::{NamedTempFile, TempPath};

use crate::failure::Failure;

/// A path that could be written when the command began, so that long work does not end in vain.
#[derive(PartialEq, Eq)]
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe, which must be written to and not replaced.
    is_stream: bool,
}

/// A [`Destination`] that is being written.
pub struct Draft {
    file: BufWriter<File>,
    temporary: Option<TempPath>,
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Destination {
    pub fn new(given: &Path, inputs: &[PathBuf]) -> Result<Destination, Failure> {
        let fail = |cause| Failure::File(given.to_owned(), cause);
        let is_stream = match given.metadata() {
            Ok(metadata) if metadata.is_dir() => {
                return Err(fail(io::ErrorKind::IsADirectory.into()));
            }
            Ok(metadata) => !metadata.is_file(),
            Err(_) => false,
        };
        if is_stream {
            return Ok(Destination { path: given.to_owned(), is_stream });
        }
        // A symbolic link keeps pointing at the file.
        let path = given.canonicalize().or_else(|_| std::path::absolute(given)).map_err(fail)?;
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path)) {
            return Err(Failure::Usage(format!(
                "{} is both an input and an output",
                given.display()
            )));
        }
        let destination = Destination { path, is_stream };
        destination.temporary().map_err(|error| fail(error.kind().into()))?;
        Ok(destination)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        let mut draft = self.open()?;
        self.close(draft.write_all(bytes).map(|()| draft))
    }

    /// For output that is too long to hold in memory. It counts only after [`close`](Self::close).
    pub fn open(&self) -> Result<Draft, Failure> {
        let (file, temporary) = match self.is_stream {
            true => (File::create(&self.path).map_err(Failure::at(&self.path))?, None),
            false => {
                let (file, path) = self.temporary().map_err(Failure::at(&self.path))?.into_parts();
                (file, Some(path))
            }
        };
        Ok(Draft { file: BufWriter::new(file), temporary })
    }

    pub fn close(&self, written: io::Result<Draft>) -> Result<(), Failure> {
        let keep = |mut draft: Draft| {
            draft.flush()?;
            draft.temporary.map_or(Ok(()), |path| path.persist(&self.path).map_err(|it| it.error))
        };
        written.and_then(keep).map_err(Failure::at(&self.path))
    }

    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(value);
        let text = text.map_err(|cause| Failure::File(self.path.clone(), cause.into()))?;
        self.write((text + "\n").as_bytes())
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
    }
}

/// Standard output, for a running program. It remembers if its reader has gone.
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
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::File("standard output".into(), cause))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that can be written.
pub fn note(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}
