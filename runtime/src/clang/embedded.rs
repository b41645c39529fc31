//! In WebAssembly there are no processes or files, so the embedder runs clang for us.

use std::cell::{Cell, RefCell};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Output;

/// Given clang's arguments, and the text of the file that the last one names, gives its output and
/// its warnings, or else its errors.
type Runner = fn(&[String], &str) -> Result<(String, String), String>;

thread_local! {
    static CLANG: Cell<Option<(u32, Runner)>> = const { Cell::new(None) };
    /// The file that was written last, which is the one that each step reads.
    static INPUT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Has `run` stand for a clang of this major `version`. It must find
/// [our headers](crate::clang_headers) under `/trilane`.
pub fn embed_clang(version: u32, run: Runner) {
    CLANG.set(Some((version, run)));
}

fn clang() -> Result<(u32, Runner), String> {
    CLANG.get().ok_or_else(|| "this needs clang, and there is none here".to_owned())
}

pub(super) struct Folder;

impl Folder {
    pub fn path(&self) -> &Path {
        Path::new("/trilane")
    }
}

pub(super) fn locate(_given: Option<&Path>) -> Result<(PathBuf, u32), String> {
    Ok(("clang".into(), clang()?.0))
}

pub(super) fn write_headers() -> io::Result<Folder> {
    Ok(Folder)
}

pub(super) fn write(_path: &Path, bytes: &[u8]) -> io::Result<()> {
    INPUT.set(String::from_utf8_lossy(bytes).into_owned());
    Ok(())
}

pub(super) fn run(command: &mut Command) -> Result<Output, String> {
    let arguments = Vec::from_iter(command.get_args().map(|it| it.to_string_lossy().into_owned()));
    let (text, warnings) = INPUT.with_borrow(|input| clang()?.1(&arguments, input))?;
    Ok(Output { bytes: text.into_bytes(), warnings })
}

pub(super) fn both<T>(first: impl FnOnce() -> T, second: impl FnOnce() -> T) -> (T, T) {
    (first(), second())
}
