//! The benchmarks as upstream's toolchain builds them: its IR, and its executables.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, peer, project, trial};

const PROGRAMS: [&str; 11] = [
    "bfs", "chase", "fir", "hashtab", "interp", "mandel", "queens", "sgemm", "sha256", "sort",
    "stencil",
];

pub fn trials() -> Vec<Trial> {
    let both = |name| {
        [
            trial(format!("programs::{name}"), move |folder| simulate(folder, name)),
            trial(format!("programs::{name}::upstreams_emulator"), move |folder| {
                emulate(folder, name)
            }),
        ]
    };
    PROGRAMS.into_iter().flat_map(both).collect()
}

/// Copies a program's files in, and gives its output.
fn fetch_program(folder: &Folder, name: &str) -> String {
    for extension in ["ll", "elf", "out"] {
        folder.copy(&project(&format!("tests/programs/{name}.{extension}")));
    }
    String::from_utf8(folder.read(&format!("{name}.out"))).unwrap()
}

fn simulate(folder: &Folder, name: &str) -> Verdict {
    let expected = fetch_program(folder, name);
    for flags in
        ["elf", "ll --verify", "ll --verify -O0", "ll --verify --regs 6", "ll --target interp"]
    {
        folder.trilane(&format!("run --fast {name}.{flags}")).prints(&expected);
    }
    Ok(())
}

fn emulate(folder: &Folder, name: &str) -> Verdict {
    let (emulator, expected) = (peer("NYUZI_EMULATOR")?, fetch_program(folder, name));
    folder.trilane(&format!("compile {name}.ll -o image.hex")).succeeds();
    let output = folder.run(Command::new(emulator).arg("image.hex"), "").succeeds().stdout;
    assert_eq!(output.split("thread enable mask is now zero").next(), Some(&*expected));
    Ok(())
}
