//! Keeps a run's files to itself. What it writes goes to a temporary folder that mirrors the host's
//! tree, and what it reads of the host's own files is noted, so that a change to them can be seen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::sandbox::resolve;
use crate::leftovers::Temporary;

/// What is about to be done with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    /// Writing that depends on what is there, renaming or removing.
    Change,
    /// Writing from scratch.
    Replace,
}

impl Intent {
    /// That of `open` with Linux's flags.
    pub fn of_flags(flags: u64) -> Intent {
        use super::flags::{ACCESS, CREATE, EXCLUSIVE, TRUNCATE};
        match flags & (CREATE | TRUNCATE | EXCLUSIVE) {
            both if both == CREATE | TRUNCATE => Intent::Replace,
            0 if flags & ACCESS == 0 => Intent::Read,
            _ => Intent::Change,
        }
    }
}

/// A file that a run has read, or has looked for in vain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reading {
    /// As the program named it, from the folder in which it started.
    path: PathBuf,
    fingerprint: Option<String>,
}

impl Reading {
    /// Whether a run that starts in `folder` would find the same.
    pub fn is_current(&self, folder: &Path) -> bool {
        fingerprint(&folder.join(&self.path)) == self.fingerprint
    }
}

/// The hash of a file's contents, or of the names in a folder.
fn fingerprint(path: &Path) -> Option<String> {
    let (mut hash, metadata) = (Sha256::new(), path.metadata().ok()?);
    if metadata.is_dir() {
        let names = BTreeSet::from_iter(path.read_dir().ok()?.flatten().map(|it| it.file_name()));
        hash.update(format!("{names:?}"));
    } else if metadata.is_file() {
        let mut file = io::BufReader::with_capacity(1 << 16, fs::File::open(path).ok()?);
        while let Ok(bytes @ [_, ..]) = io::BufRead::fill_buf(&mut file) {
            let count = bytes.len();
            hash.update(bytes);
            io::BufRead::consume(&mut file, count);
        }
    }
    Some(format!("{:x}", hash.finalize()))
}

pub(crate) struct Overlay {
    start: PathBuf,
    mirror: Temporary,
    /// The host's paths for which the mirror answers, even if the program has removed them there.
    shadowed: BTreeSet<PathBuf>,
    readings: BTreeMap<PathBuf, Option<String>>,
}

impl Overlay {
    pub fn new(start: &Path) -> io::Result<Overlay> {
        let (shadowed, readings) = Default::default();
        Ok(Overlay { start: start.to_owned(), mirror: Temporary::new()?, shadowed, readings })
    }

    /// The path to use in place of `named`, for a program whose working folder is `folder`.
    pub fn redirect(&mut self, folder: &Path, named: &Path, intent: Intent) -> io::Result<PathBuf> {
        let real = resolve(folder, named, true)?;
        let mut mirrored = self.mirror.path().to_owned();
        mirrored.extend(real.components().filter(|it| matches!(it, Component::Normal(_))));
        if real.ancestors().any(|it| self.shadowed.contains(it)) {
            return Ok(mirrored);
        }
        if intent != Intent::Replace {
            let path = folder.strip_prefix(&self.start).unwrap_or(folder).join(named);
            self.readings.entry(path).or_insert_with(|| fingerprint(&real));
        }
        if intent == Intent::Read || real.exists() && !real.is_file() && !real.is_dir() {
            return Ok(real);
        }
        if let Some(parent) = mirrored.parent().filter(|_| real.parent().is_some_and(Path::is_dir))
        {
            fs::create_dir_all(parent)?;
        }
        if real.is_dir() {
            // The host's files in it must stay in sight.
            return fs::create_dir_all(&mirrored).map(|()| mirrored);
        }
        if intent == Intent::Change && real.is_file() {
            fs::copy(&real, &mirrored)?;
        }
        self.shadowed.insert(real);
        Ok(mirrored)
    }

    pub fn readings(&self) -> Vec<Reading> {
        let all = self.readings.clone().into_iter();
        all.map(|(path, fingerprint)| Reading { path, fingerprint }).collect()
    }

    /// What the program has written under `name`.
    pub fn written(&mut self, name: &Path) -> io::Result<Vec<u8>> {
        let path = self.redirect(&self.start.clone(), name, Intent::Read)?;
        match path.starts_with(self.mirror.path()) && path.exists() {
            true => fs::read(path),
            false => Err(io::Error::other("the program has not written this file")),
        }
    }
}
