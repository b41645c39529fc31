//! Finds the user's clang.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Before this release there are no vectors of `bool`, and Nyuzi's masks cost many instructions.
const FIRST_WITH_MASKS: u32 = 15;

const NOT_FOUND: &str = "this needs clang, and there is none on PATH. Install it \
    (`apt install clang`, `dnf install clang` or `brew install llvm`), or name it with --clang";

/// The program and its major version: the one given, or else `clang`, or else the newest `clang-N`.
/// A `clang` too old for masks gives way to a newer `clang-N`.
pub(crate) fn locate(given: Option<&Path>) -> Result<(PathBuf, u32), String> {
    if let Some(path) = given {
        return probe(path).map_err(|cause| format!("cannot run {}: {cause}", path.display()));
    }
    match probe(Path::new("clang")).ok() {
        Some(plain) if plain.1 >= FIRST_WITH_MASKS => Ok(plain),
        plain => versioned().chain(plain).max_by_key(|found| found.1).ok_or(NOT_FOUND.to_owned()),
    }
}

fn probe(program: &Path) -> Result<(PathBuf, u32), String> {
    let output = Command::new(program).arg("--version").output().map_err(|e| e.to_string())?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next());
    let version = major.and_then(|major| major.parse().ok()).ok_or("it is not clang")?;
    Ok((program.to_owned(), version))
}

fn versioned() -> impl Iterator<Item = (PathBuf, u32)> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let entries = folders.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    entries.filter_map(|entry| {
        let name = entry.file_name();
        let version = name.to_str()?.strip_prefix("clang-")?.parse().ok()?;
        entry.path().is_file().then(|| (name.into(), version))
    })
}
