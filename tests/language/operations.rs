//! Every operation, on random types, gives on each target what it gives on the interpreter.

use crate::{programs, run, trilane};

fn agrees(layout: &str, arguments: &[&str]) {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    for seed in programs::seeds(1) {
        let program = programs::program(seed);
        std::fs::write(&file, format!("target datalayout = \"{layout}\"\n{}", program.text))
            .unwrap();
        let output =
            |arguments: &[&str]| run(trilane().arg("run").arg(file.path()).args(arguments));
        let (expected, complaint) = output(&["--target", "interp"]);
        assert_eq!(complaint, None, "seed {seed}");
        let level = if seed % 2 == 0 { "-O2" } else { "-O0" };
        let (found, complaint) = output(&[arguments, &[level, "--verify"]].concat());
        let wrong = program.differences(&expected, &found);
        assert!(
            wrong.is_empty(),
            "seed {seed}, {level}: {complaint:?} {:#?}",
            &wrong[..wrong.len().min(12)]
        );
    }
}

#[test]
fn nyuzi() {
    agrees("e-p:32:32", &["--fast"]);
}

#[test]
fn nyuzi_with_wide_pointers() {
    agrees("e-i64:64", &["--fast"]);
}

#[test]
#[cfg_attr(
    not(all(feature = "native", target_arch = "x86_64", target_os = "linux")),
    ignore = "needs x86-64 Linux"
)]
fn x86() {
    agrees("e-i64:64", &["--target", "x86"]);
}

#[test]
fn ptx() {
    agrees("e-i64:64", &["--target", "ptx"]);
}
