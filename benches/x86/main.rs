//! The x86 target beside LLVM 19: how fast the code runs, and how fast it is made.
//!
//! `cargo bench --bench x86 [-- NAME...]` prints both tables, or the rows with those names.
//! `BLUR` names a folder with `blur.ll` and `blur-main.ll`, and `LARGE_IR` a large file of IR.
//! `TRILANE` names another build of the command to measure.

mod compile_time;
mod process;
mod run_time;

use std::path::{Path, PathBuf};
use std::process::Command;

/// What to measure, and where to put the files.
struct Setting {
    names: Vec<String>,
    blur: Option<PathBuf>,
    large: Option<PathBuf>,
    folder: tempfile::TempDir,
}

impl Setting {
    fn wants(&self, table: &str, row: &str) -> bool {
        let (tables, rows): (Vec<_>, Vec<_>) =
            self.names.iter().partition(|name| matches!(name.as_str(), "run" | "compile"));
        let selects =
            |names: &[&String], name| names.is_empty() || names.iter().any(|it| *it == name);
        selects(&tables, table) && selects(&rows, row)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn input(variable: &str, default: &str) -> Option<PathBuf> {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join(default);
    let path = std::env::var_os(variable).map_or(default, PathBuf::from);
    if !path.exists() {
        println!("skipped: {} is not there; set {variable}", path.display());
    }
    path.exists().then_some(path)
}

fn main() {
    if let Err(why) = trilane_runtime::Target::X86.check_host() {
        return println!("skipped: {why}");
    }
    for tool in ["clang-19", "llc-19", "taskset"] {
        if Command::new(tool).arg("--version").output().is_err() {
            return println!("skipped: {tool} is not installed");
        }
    }
    let setting = Setting {
        names: std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect(),
        blur: input("BLUR", "../shared/inputs"),
        large: input("LARGE_IR", "target/sqlite3.ll"),
        folder: tempfile::tempdir().unwrap(),
    };
    run_time::print(&setting);
    compile_time::print(&setting);
}
