//! Where results go. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};
use trilane_runtime::Error;

/// A path that could be written when the command began, so that long work does not end in vain.
#[derive(PartialEq, Eq)]
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe, which must be written to and not replaced.
    is_stream: bool,
}

/// A [`Destination`] that is being written.
pub(crate) struct Draft {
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
    /// Checks that `given` can be written, and is none of the `inputs`.
    pub fn new(given: &Path, inputs: &[PathBuf]) -> Result<Destination, Error> {
        let fail = |cause: io::Error| Error::at(given)(cause);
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
            return Err(Error::Request(format!(
                "{} is both an input and an output",
                given.display()
            )));
        }
        let destination = Destination { path, is_stream };
        destination.temporary().map_err(|error| fail(error.kind().into()))?;
        Ok(destination)
    }

    /// The same for a path that may not have been given.
    pub fn optional(
        given: Option<&Path>,
        inputs: &[PathBuf],
    ) -> Result<Option<Destination>, Error> {
        given.map(|path| Destination::new(path, inputs)).transpose()
    }

    /// Makes `bytes` the file's contents.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        let mut draft = self.open()?;
        self.close(draft.write_all(bytes).map(|()| draft))
    }

    /// For output that is too long to hold in memory. It counts only after [`close`](Self::close).
    pub(crate) fn open(&self) -> Result<Draft, Error> {
        let (file, temporary) = match self.is_stream {
            true => (File::create(&self.path).map_err(Error::at(&self.path))?, None),
            false => {
                let (file, path) = self.temporary().map_err(Error::at(&self.path))?.into_parts();
                (file, Some(path))
            }
        };
        Ok(Draft { file: BufWriter::new(file), temporary })
    }

    pub(crate) fn close(&self, written: io::Result<Draft>) -> Result<(), Error> {
        let keep = |mut draft: Draft| {
            draft.flush()?;
            draft.temporary.map_or(Ok(()), |path| path.persist(&self.path).map_err(|it| it.error))
        };
        written.and_then(keep).map_err(Error::at(&self.path))
    }

    /// Makes `value` the file's contents, as JSON.
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(value);
        let text = text.map_err(Error::at(&self.path))?;
        self.write((text + "\n").as_bytes())
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
    }
}
