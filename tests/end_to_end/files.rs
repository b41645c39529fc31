//! File tests: a program with a file `NAME.out` beside it must print exactly that, in the
//! interpreter and on every target, however it is compiled. A first line of
//! `// flags: ...` adds options.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, project, targets, trial};

const FOLDERS: [&str; 2] = ["examples", "tests/cases"];
const BUILDS: [(&str, &str); 3] = [("O0", "-O0"), ("O2", "-O2"), ("regs6", "--regs 6")];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for path in FOLDERS.iter().flat_map(|folder| programs(&project(folder))) {
        for &target in targets() {
            let builds = if target == "interp" { &BUILDS[..1] } else { &BUILDS };
            for &(build, flags) in builds {
                let name =
                    format!("files::{}::{target}::{build}", path.file_name().unwrap().display());
                let path = path.clone();
                trials.push(trial(name, move |folder| check(folder, &path, target, flags)));
            }
        }
    }
    trials
}

fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| *path != path.with_extension("out") && path.with_extension("out").exists());
    paths.sort();
    paths
}

fn check(folder: &Folder, path: &Path, target: &str, flags: &str) -> Verdict {
    let expected = std::fs::read_to_string(path.with_extension("out")).unwrap();
    if path.extension().is_some_and(|extension| extension != "ll") {
        need_clang()?;
    }
    let (name, text) = (folder.copy(path), std::fs::read_to_string(path).unwrap());
    let own =
        text.lines().next().and_then(|line| line.strip_prefix("// flags:")).unwrap_or_default();
    folder
        .trilane(&format!("run {name} --target {target} {flags} {own} --verify --fast"))
        .prints(&expected);
    Ok(())
}
