//! What `llvm-stress` writes compiles for every target under `--verify`, and `ptxas` accepts the PTX.
//!
//! The seed also decides the size, the optimisation level and which installed `llvm-stress` writes
//! the program. `PTXAS` names `ptxas`.

use std::env::var_os;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{TARGETS, programs, run, trilane};

const SIZES: [u32; 5] = [100, 300, 500, 1000, 2000];

fn generators() -> Vec<&'static str> {
    let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    ["llvm-stress-14", "llvm-stress-19"].into_iter().filter(is_installed).collect()
}

fn failures(generator: &str, seed: u64, ptxas: &OsString, folder: &Path) -> Vec<String> {
    let (source, output) = (folder.join("stress.ll"), folder.join("stress.s"));
    let (size, level) = (SIZES[seed as usize % SIZES.len()], ["-O0", "-O2"][seed as usize / 2 % 2]);
    let arguments = [format!("-seed={seed}"), format!("-size={size}")];
    assert_eq!(run(Command::new(generator).args(&arguments).arg("-o").arg(&source)).1, None);
    let compile = |target: &str| {
        let mut command = trilane();
        command
            .args(["compile", "--verify", level, "--target", target])
            .arg(&source)
            .arg("-o")
            .arg(&output);
        let complaint = run(&mut command).1.or_else(|| {
            let mut command = Command::new((target == "ptx").then_some(ptxas)?);
            run(command
                .args(["-O0", "-c", "-arch=sm_75", "-o"])
                .arg(folder.join("stress.o"))
                .arg(&output))
            .1
        })?;
        Some(format!("{generator} {}, {target} {level}: {complaint}", arguments.join(" ")))
    };
    TARGETS.into_iter().filter_map(compile).collect()
}

#[test]
#[ignore = "needs llvm-stress and PTXAS"]
fn llvm_stress_programs_compile() {
    let (generators, ptxas) = (generators(), var_os("PTXAS").expect("PTXAS is set"));
    assert!(!generators.is_empty(), "neither llvm-stress-14 nor llvm-stress-19 is installed");
    let (folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    for seed in programs::seeds(8) {
        let generator = generators[seed as usize % generators.len()];
        for failure in failures(generator, seed, &ptxas, folder.path()) {
            eprintln!("{failure}");
            count += 1;
        }
    }
    assert_eq!(count, 0, "compilations failed");
}
