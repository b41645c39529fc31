//! A folder of results, a file for each. A file appears whole or not at all, so any number of
//! processes may share the folder, and any of them may be killed.

use std::io;
use std::path::{Path, PathBuf};

use super::job::Entry;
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
        serde_json::from_slice(&std::fs::read(self.folder.join(format!("{key}.json"))).ok()?).ok()
    }

    pub fn put(&self, key: &str, entry: &Entry) -> io::Result<()> {
        self.write(&format!("{key}.json"), &serde_json::to_vec(entry)?).map(drop)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        Destination::new(&path, &[])
            .and_then(|file| file.write(bytes))
            .map_err(io::Error::other)?;
        Ok(path)
    }
}

pub fn naming(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.as_ref().display()))
}
