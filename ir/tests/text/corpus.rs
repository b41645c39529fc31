//! Whole files: `features.ll`, and the real IR in `../shared` when that is there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::parse;

const FEATURES: &str = include_str!("features.ll");

fn shared(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(folder);
    let Ok(entries) = folder.read_dir() else {
        eprintln!("skipped: {} is not there", folder.display());
        return Vec::new();
    };
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect()
}

fn printed(path: &Path) -> String {
    let module = parse(&std::fs::read_to_string(path).unwrap());
    module.unwrap_or_else(|error| panic!("{}: {error}", path.display())).to_string()
}

fn llvm(tool: &str, input: &str) -> Option<Output> {
    let mut command = Command::new(tool);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let Ok(mut child) = command.spawn() else {
        eprintln!("skipped: {tool} is not installed");
        return None;
    };
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    Some(output)
}

#[test]
fn printed_modules_read_back() {
    for path in ["inputs", "cases", "programs"].into_iter().flat_map(shared) {
        let text = printed(&path);
        let again = parse(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        trilane_ir::verify(&again).unwrap();
        // An operation that takes LLVM two instructions comes back as two.
        if !text.contains("%step.") {
            assert!(again.to_string() == text, "{} changes", path.display());
        }
        llvm("llvm-as-19", &text);
    }
}

#[test]
fn printed_modules_compute_the_same_under_llvm() {
    for path in shared("cases") {
        let Some(output) = llvm("lli-19", &printed(&path)) else { return };
        let expected = std::fs::read(path.with_extension("out")).unwrap();
        assert!(output.stdout == expected, "{} prints something else", path.display());
    }
}

#[test]
fn lowered_intrinsics_and_constants_compute_what_llvm_does() {
    let lowered = parse(FEATURES).unwrap().to_string();
    assert!(!lowered.contains("llvm.x86.avx."), "{lowered}");
    let twice = parse(&lowered).unwrap().to_string();
    for text in [lowered, twice] {
        let Some(output) = llvm("lli-19", &text) else { return };
        assert_eq!(String::from_utf8_lossy(&output.stdout), include_str!("features.out"));
    }
}

#[test]
fn damaged_text_gives_a_place_and_no_panic() {
    let words: Vec<&str> = FEATURES.split_inclusive([' ', '\n', '(', ')', ',']).collect();
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..3000 {
        let mut damaged = words.clone();
        let [at, other] = [(); 2].map(|()| random.random_range(0..words.len()));
        match random.random_range(0..8) {
            0 => damaged.truncate(at),
            1 | 2 => damaged[at] = "",
            _ => damaged[at] = words[other],
        }
        match parse(&damaged.concat()) {
            Ok(module) => drop(module.to_string()),
            Err(error) => assert!(error.place().is_some(), "{error}"),
        }
    }
}
