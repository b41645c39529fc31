//! The files that this process reads for its user, and those that it is about to replace. No file
//! may be both, and none is replaced by two outputs.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

struct Ledger {
    inputs: BTreeSet<PathBuf>,
    outputs: BTreeSet<PathBuf>,
    in_place: BTreeSet<PathBuf>,
}

fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
        inputs: BTreeSet::new(),
        outputs: BTreeSet::new(),
        in_place: BTreeSet::new(),
    });
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

const BOTH: &str = "this is both an input and an output";

/// Notes that `path` is an input.
pub fn note(path: &Path) -> io::Result<()> {
    let (Ok(path), mut ledger) = (path.canonicalize(), ledger()) else { return Ok(()) };
    if ledger.outputs.contains(&path) && !ledger.in_place.contains(&path) {
        return Err(io::Error::other(BOTH));
    }
    ledger.inputs.insert(path);
    Ok(())
}

/// Reads an input.
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    note(path.as_ref()).and_then(|()| std::fs::read(path))
}

/// Reads an input that is text.
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    note(path.as_ref()).and_then(|()| std::fs::read_to_string(path))
}

/// The right to replace a file, for as long as this lasts.
#[derive(Debug)]
pub struct Claim(PathBuf);

impl Claim {
    /// Claims `path`, which may be an input only if the user has asked to change that `in_place`.
    pub fn new(path: &Path, in_place: bool) -> io::Result<Claim> {
        // A symbolic link keeps pointing at the file.
        let path = path.canonicalize().or_else(|_| {
            let path = std::path::absolute(path)?;
            io::Result::Ok(
                path.parent()
                    .unwrap_or(&path)
                    .canonicalize()?
                    .join(path.file_name().unwrap_or_default()),
            )
        })?;
        let mut ledger = ledger();
        if !in_place && ledger.inputs.contains(&path) {
            return Err(io::Error::other(BOTH));
        }
        if !ledger.outputs.insert(path.clone()) {
            return Err(io::Error::other("two outputs name this same file"));
        }
        ledger.in_place.extend(in_place.then(|| path.clone()));
        Ok(Claim(path))
    }

    /// The file, by its one true name.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut ledger = ledger();
        ledger.outputs.remove(&self.0);
        ledger.in_place.remove(&self.0);
    }
}
