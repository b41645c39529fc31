//! Our Nyuzi code beside that of upstream's `llc -O2`, both in the timing model.
//!
//! `cargo bench --bench nyuzi [-- NAME...]` prints the table. `PROGRAMS` names a folder that has,
//! for each row of its `baseline.tsv`, `NAME.ll`, upstream's `NAME.elf` and the output `NAME.out`.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs a file, which must print `expected`, and gives its statistics.
fn measure(file: &Path, expected: &[u8]) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    let stats = folder.path().join("stats.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    let output = command.arg("run").arg(file).arg("--stats").arg(&stats).output().unwrap();
    assert!(output.stdout == expected, "{} went wrong: {output:?}", file.display());
    serde_json::from_slice(&std::fs::read(stats).unwrap()).unwrap()
}

fn main() {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let folder = std::env::var_os("PROGRAMS").map_or(default, PathBuf::from);
    let baseline =
        std::fs::read_to_string(folder.join("baseline.tsv")).expect("PROGRAMS has a baseline.tsv");
    let names: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let mut rows = baseline.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let text_column = rows.next().unwrap().iter().position(|&it| it == "text_bytes").unwrap();
    println!(
        "| Program | Cycles | llc's | Ratio | Text | llc's | Ratio |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut logarithms = Vec::new();
    for row in rows.filter(|row| names.is_empty() || names.iter().any(|it| it == row[0])) {
        let file = |extension| folder.join(row[0]).with_extension(extension);
        let expected = std::fs::read(file("out")).unwrap();
        let [ours, theirs] = ["ll", "elf"].map(|extension| measure(&file(extension), &expected));
        let [cycles, peer_cycles, text] = [&ours["cycles"], &theirs["cycles"], &ours["text_bytes"]]
            .map(|it| it.as_f64().unwrap());
        let peer_text: f64 = row[text_column].parse().unwrap();
        let (time, size) = (cycles / peer_cycles, text / peer_text);
        println!(
            "| {} | {cycles} | {peer_cycles} | {time:.2} | {text} | {peer_text} | {size:.2} |",
            row[0]
        );
        logarithms.push([time.ln(), size.ln()]);
    }
    let [time, size] = [0, 1].map(|at| {
        (logarithms.iter().map(|it| it[at]).sum::<f64>() / logarithms.len() as f64).exp()
    });
    println!("| geometric mean | | | {time:.2} | | | {size:.2} |");
}
