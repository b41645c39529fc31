//! Which of the host's files a simulated program may reach.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::{Error, RunOptions};

/// Linux gives up on a path after as many.
const MOST_LINKS: u32 = 40;
const ALWAYS: [&str; 2] = ["/dev/null", "/dev/zero"];

pub(super) struct Sandbox {
    /// The working folder at the start, and each `--dir`.
    folders: Vec<PathBuf>,
    /// What the program's arguments name.
    files: Vec<PathBuf>,
}

/// Where `path` leads from `base`, with no `..` and no link left in it, whether or not anything is
/// there. A link at its very end stays unless it `follows`.
pub(super) fn resolve(base: &Path, path: &Path, follows: bool) -> io::Result<PathBuf> {
    let parts = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
    let (mut found, mut rest, mut links) = (base.to_owned(), parts(path), 0);
    while let Some(part) = rest.pop() {
        match Path::new(&part).components().next() {
            Some(Component::ParentDir) => _ = found.pop(),
            Some(Component::CurDir) | None => {}
            Some(_) => found.push(part),
        }
        // The link to a pipe or a device may name no path.
        let is_last = rest.is_empty();
        let is_stream =
            || is_last && found.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        if let Some(target) =
            found.read_link().ok().filter(|_| (follows || !is_last) && !is_stream())
        {
            links += 1;
            if links > MOST_LINKS {
                return Err(io::Error::other("too many links"));
            }
            found.pop();
            rest.extend(parts(&target));
        }
    }
    Ok(found)
}

impl Sandbox {
    pub fn new(folder: &Path, options: &RunOptions) -> Result<Sandbox, Error> {
        let mut folders = vec![folder.to_owned()];
        for given in &options.folders {
            let found = folder.join(given).canonicalize().map_err(Error::at(given))?;
            found.read_dir().map_err(Error::at(given))?;
            folders.push(found);
        }
        let values = options.arguments.iter().filter_map(|it| Some(it.split_once('=')?.1));
        let names = options.arguments.iter().map(String::as_str).chain(values).chain(ALWAYS);
        let files = names.filter_map(|name| resolve(folder, name.as_ref(), true).ok());
        Ok(Sandbox { files: files.filter(|it| !it.is_dir()).collect(), folders })
    }

    /// Whether a path that [`resolve`] gave is within reach.
    pub fn allows(&self, path: &Path) -> bool {
        self.folders.iter().any(|it| path.starts_with(it)) || self.files.iter().any(|it| it == path)
    }
}
