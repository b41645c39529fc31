//! `compile --emit llvm` on every test program: trilane and LLVM 19 both read the text back, and it
//! still prints what the program does.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_tool, need_x86, project, trial};

const FOLDERS: [&str; 11] = [
    "benches/programs",
    "examples",
    "examples/kernels",
    "examples/lessons",
    "examples/nyuzi",
    "ir/tests/text",
    "tests/cases",
    "tests/end_to_end/ptx",
    "tests/language",
    "tests/libc",
    "tests/programs",
];

pub fn trials() -> Vec<Trial> {
    let files = FOLDERS.iter().flat_map(|folder| project(folder).read_dir().unwrap());
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|it| ["ll", "c", "cpp", "cu", "cl"].iter().any(|kind| it == *kind))
    });
    paths.sort();
    let name =
        |path: &Path| format!("round_trip::{}", path.strip_prefix(project("")).unwrap().display());
    paths.into_iter().map(|path| trial(name(&path), move |folder| check(folder, &path))).collect()
}

pub fn check(folder: &Folder, path: &Path) -> Verdict {
    let (is_ir, text) =
        (path.extension().is_some_and(|it| it == "ll"), std::fs::read_to_string(path).unwrap());
    if !is_ir {
        need_clang()?;
    }
    let own =
        text.lines().next().and_then(|line| line.strip_prefix("// flags:")).unwrap_or_default();
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    command
        .args(["compile", "-w", "--emit", "llvm", "-o", "once.ll"])
        .arg(path)
        .args(own.split_whitespace());
    // These are for Nyuzi alone.
    let is_portable = !text.contains("nyuzi") && !text.contains("p:32:32-");
    folder.run(command.args(is_portable.then_some("--target=interp")), "").succeeds();
    let twice = folder.trilane("compile once.ll --emit llvm").succeeds().stdout;
    // An operation that takes LLVM two instructions comes back as two.
    let once = String::from_utf8(folder.read("once.ll")).unwrap();
    if !once.contains("%step.") {
        assert_eq!(once.lines().zip(twice.lines()).find(|(once, twice)| once != twice), None);
        assert_eq!(once.len(), twice.len());
    }
    let expected = std::fs::read_to_string(path.with_extension("out")).ok();
    if let Some(expected) = &expected {
        folder.trilane("run once.ll --target interp").prints(expected);
    }

    need_tool("llvm-as-19")?;
    folder.run(Command::new("llvm-as-19").args(["--disable-output", "once.ll"]), "").succeeds();
    let needs_ours = ["anydsl_", "trilane_", "nvvm"].iter().any(|name| once.contains(name));
    if let Some(expected) = expected.filter(|_| is_portable && is_ir && !needs_ours) {
        need_x86()?;
        // `lli` runs no destructors, and its code generator fails on some intrinsics.
        let lli = |path: &Path| folder.run(Command::new("lli-19").arg(path), "");
        if lli(path).stdout == expected {
            lli(Path::new("once.ll")).prints(&expected);
        }
    }
    Ok(())
}
