//! A folder of results, a file for each. A file appears whole or not at all, so any number of
//! processes may share the folder, and any of them may be killed.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::job::{Entry, Job};
use super::output::Output;
use crate::Destination;

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let folder = std::fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .map_err(naming(folder))?;
        Ok(Self { folder })
    }

    /// A file that cannot be read is no result, and is made again.
    pub fn get(&self, key: &str) -> Option<Entry> {
        let entry: Entry =
            serde_json::from_slice(&std::fs::read(self.folder.join(format!("{key}.json"))).ok()?)
                .ok()?;
        self.folder.join(format!("{}.out", entry.output)).exists().then_some(entry)
    }

    /// Forgets each of these results that may not hold any more: one whose files have changed, and one
    /// that has no record of them, as a native run has not.
    pub fn refresh<'a>(&self, jobs: impl Iterator<Item = &'a Job>) {
        let mut verdicts = BTreeMap::new();
        for Job { key, program, .. } in jobs {
            let folder = program.folder().unwrap_or(Path::new("."));
            let Some(Entry { stats, readings, .. }) = self.get(key) else { continue };
            let mut readings = readings.into_iter();
            if stats.is_none()
                || !readings.all(|it| {
                    *verdicts.entry((it, folder)).or_insert_with_key(|it| it.0.is_current(folder))
                })
            {
                _ = std::fs::remove_file(self.folder.join(format!("{key}.json")));
            }
        }
    }

    pub fn output(&self, hash: &str) -> Option<Output> {
        std::fs::read(self.folder.join(format!("{hash}.out"))).ok().map(Output)
    }

    pub fn put(&self, key: &str, (entry, output): &(Entry, Output)) -> io::Result<()> {
        self.write(&format!("{}.out", entry.output), &output.0)?;
        self.write(&format!("{key}.json"), &serde_json::to_vec(entry)?).map(drop)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        // Threads may come with the same file at once, and only one may claim it.
        static TURN: Mutex<()> = Mutex::new(());
        let (path, _turn) = (self.folder.join(name), TURN.lock());
        Destination::new(&path).and_then(|file| file.write(bytes)).map_err(io::Error::other)?;
        Ok(path)
    }
}

pub fn naming(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.as_ref().display()))
}
