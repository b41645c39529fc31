//! Clang as a child process, with its files in a temporary folder.

use std::io;
use std::process::{Command, Stdio};

pub(super) use std::fs::write;

use super::Output;
pub(super) use super::locate::locate;
pub(super) use crate::leftovers::Temporary as Folder;

pub(super) fn write_headers() -> io::Result<Folder> {
    let folder = Folder::new()?;
    for (name, text) in super::headers() {
        let path = folder.path().join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        write(path, text)?;
    }
    Ok(folder)
}

pub(super) fn run(command: &mut Command) -> Result<Output, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| cause.to_string())?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.success() {
        true => Ok(Output { bytes: output.stdout, warnings: messages }),
        false if messages.is_empty() => Err(output.status.to_string()),
        false => Err(messages),
    }
}

/// Does two things at once.
pub(super) fn both<T: Send>(
    first: impl FnOnce() -> T + Send,
    second: impl FnOnce() -> T,
) -> (T, T) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
