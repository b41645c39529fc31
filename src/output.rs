//! Where results go. A file appears whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::Failure;

/// A path that could be written when the command began, so that long work does not end in vain.
#[derive(PartialEq, Eq)]
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe, which must be written to and not replaced.
    is_stream: bool,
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
        let write = || {
            if self.is_stream {
                return std::fs::write(&self.path, bytes);
            }
            let mut file = self.temporary()?;
            file.write_all(bytes)?;
            file.persist(&self.path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| Failure::File(self.path.clone(), cause))
    }

    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(value);
        let text = text.map_err(|cause| Failure::File(self.path.clone(), cause.into()))?;
        self.write((text + "\n").as_bytes())
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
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
