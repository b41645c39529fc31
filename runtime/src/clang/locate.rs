//! Finds the user's clang.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::{command_for, is_zig};

/// Before this release there are no vectors of `bool`, and Nyuzi's masks cost many instructions.
const FIRST_WITH_MASKS: u32 = 15;

const NOT_FOUND: &str = "this needs clang, and there is none on PATH. Install it \
    (`apt install clang`, `dnf install clang`, `brew install llvm` or `pip install ziglang`), \
    or name it with --clang";

/// The program and its major version: the one given, or else the Zig that `trilane[clang]` installs
/// beside this program, or else `clang`, or else the newest `clang-N`, or else any Python's Zig.
/// A `clang` too old for masks gives way to a newer `clang-N`.
pub(crate) fn locate(given: Option<&Path>) -> Result<(PathBuf, u32), String> {
    if let Some(path) = given {
        return probe(path).map_err(|cause| format!("cannot run {}: {cause}", path.display()));
    }
    let launcher = PathBuf::from(format!("python-zig{EXE_SUFFIX}"));
    let own = std::env::current_exe().and_then(std::fs::canonicalize).ok();
    let beside = own.map(|it| it.with_file_name(&launcher)).filter(|it| it.is_file());
    let on_path = || match probe(Path::new("clang")).ok() {
        Some(plain) if plain.1 >= FIRST_WITH_MASKS => Some(plain),
        plain => versioned().chain(plain).max_by_key(|found| found.1),
    };
    let found = beside.and_then(|it| probe(&it).ok()).or_else(on_path);
    found.or_else(|| probe(&launcher).ok()).ok_or_else(|| NOT_FOUND.to_owned())
}

fn probe(program: &Path) -> Result<(PathBuf, u32), String> {
    let output = command_for(program).arg("--version").output().map_err(|e| e.to_string())?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next());
    let version = major.and_then(|major| major.parse().ok()).ok_or("it is not clang")?;
    // Zig's headers lie beside the program itself.
    let folder = text.lines().find_map(|line| line.strip_prefix("InstalledDir: "));
    let zig =
        folder.filter(|_| is_zig(program)).map(|it| Path::new(it).join(format!("zig{EXE_SUFFIX}")));
    Ok((zig.unwrap_or_else(|| program.to_owned()), version))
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
