//! Where results go. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use trilane_runtime::Error;
use trilane_runtime::files::Claim;
use trilane_runtime::leftovers::Temporary;

const DRAFT: &str = "draft";

/// A path that could be written when the command began, so that long work does not end in vain.
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe has none, as it must be written to and not replaced.
    claim: Option<Claim>,
}

/// A [`Destination`] that is being written.
pub(crate) struct Draft {
    file: BufWriter<File>,
    temporary: Option<Temporary>,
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
    /// Checks that `given` can be written, and is neither an input nor another output.
    pub fn new(given: &Path) -> Result<Destination, Error> {
        Destination::claim(given, false)
    }

    pub(crate) fn claim(given: &Path, in_place: bool) -> Result<Destination, Error> {
        let fail = |cause: io::Error| Error::at(given)(cause);
        let is_stream = match given.metadata() {
            Ok(metadata) if metadata.is_dir() => {
                return Err(fail(io::ErrorKind::IsADirectory.into()));
            }
            Ok(metadata) => !metadata.is_file(),
            Err(_) => false,
        };
        let claim = (!is_stream).then(|| Claim::new(given, in_place)).transpose().map_err(fail)?;
        let destination = Destination { path: given.to_owned(), claim };
        destination.temporary().map_err(|error| fail(error.kind().into()))?;
        Ok(destination)
    }

    /// The same for a path that may not have been given.
    pub fn optional(given: Option<&Path>) -> Result<Option<Destination>, Error> {
        given.map(Destination::new).transpose()
    }

    /// Makes `bytes` the file's contents.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        let mut draft = self.open()?;
        self.close(draft.write_all(bytes).map(|()| draft))
    }

    /// The same for a file that can be run.
    pub fn write_executable(&self, bytes: &[u8]) -> Result<(), Error> {
        let mut draft = self.open()?;
        let written = draft.write_all(bytes);
        #[cfg(unix)]
        let written = written.and_then(|()| {
            use std::os::unix::fs::PermissionsExt;
            // Whoever may read it may run it.
            let (file, mode) =
                (draft.file.get_ref(), draft.file.get_ref().metadata()?.permissions().mode());
            self.claim.iter().try_for_each(|_| {
                file.set_permissions(PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
            })
        });
        self.close(written.map(|()| draft))
    }

    /// For output that is too long to hold in memory. It counts only after [`close`](Self::close).
    pub(crate) fn open(&self) -> Result<Draft, Error> {
        let temporary = self.temporary().map_err(Error::at(&self.path))?;
        let file =
            File::create(temporary.as_ref().map_or(self.path.clone(), |it| it.path().join(DRAFT)));
        Ok(Draft { file: BufWriter::new(file.map_err(Error::at(&self.path))?), temporary })
    }

    pub(crate) fn close(&self, written: io::Result<Draft>) -> Result<(), Error> {
        let keep = |mut draft: Draft| {
            draft.flush()?;
            draft
                .temporary
                .zip(self.claim.as_ref())
                .map_or(Ok(()), |(from, to)| std::fs::rename(from.path().join(DRAFT), to.path()))
        };
        written.and_then(keep).map_err(Error::at(&self.path))
    }

    /// Makes `value` the file's contents, as JSON.
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(value);
        let text = text.map_err(Error::at(&self.path))?;
        self.write((text + "\n").as_bytes())
    }

    fn temporary(&self) -> io::Result<Option<Temporary>> {
        self.claim.as_ref().and_then(|it| it.path().parent()).map(Temporary::within).transpose()
    }
}
