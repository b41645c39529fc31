//! Real IR, read in place from `../shared` when that is there.

use std::path::{Path, PathBuf};

fn files() -> Vec<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let folders = ["inputs", "cases", "programs"].map(|name| shared.join(name).read_dir());
    let entries = folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|e| e == "ll")).collect();
    if files.is_empty() {
        eprintln!("skipped: ../shared is not there");
    }
    files
}

#[test]
fn every_file_parses() {
    for path in files() {
        let text = std::fs::read_to_string(&path).unwrap();
        let module = trilane_ir::parse(&path.to_string_lossy(), &text, "e-i64:64").unwrap();
        trilane_ir::verify(&module).unwrap();
    }
}
