//! Other projects' IR and executables. They are not ours to ship, so they are read from a folder
//! `shared` beside the repository, if there is one.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Skipped, Verdict, need_x86, peer, project, targets, trial, trials};

const PROGRAMS: [&str; 11] = [
    "bfs", "chase", "fir", "hashtab", "interp", "mandel", "queens", "sgemm", "sha256", "sort",
    "stencil",
];
const BLUR_CHECKSUM: &str = "checksum 7abb8350\n";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        the_blur_agrees_on_every_target,
        the_blur_keeps_sixteen_threads_busy,
        the_climate_kernel_runs,
        the_scavenging_bug_report_compiles,
    ];
    for name in PROGRAMS {
        trials.push(trial(format!("real_inputs::{name}"), move |folder| simulate(folder, name)));
        trials.push(trial(format!("real_inputs::{name}::emulator"), move |folder| {
            emulate(folder, name)
        }));
    }
    trials
}

/// Copies some files in, and gives their names as part of a command line.
fn fetch(folder: &Folder, paths: &[&str]) -> Result<String, Skipped> {
    let shared = project("../shared");
    if !shared.join("inputs").exists() {
        return Err(Skipped("there is no ../shared/inputs".to_owned()));
    }
    Ok(paths.iter().map(|path| folder.copy(&shared.join(path))).collect::<Vec<_>>().join(" "))
}

fn fetch_program(folder: &Folder, name: &str) -> Result<String, Skipped> {
    for extension in ["ll", "elf", "out"] {
        fetch(folder, &[&format!("programs/{name}.{extension}")])?;
    }
    Ok(String::from_utf8(folder.read(&format!("{name}.out"))).unwrap())
}

fn simulate(folder: &Folder, name: &str) -> Verdict {
    let expected = fetch_program(folder, name)?;
    for flags in
        ["elf", "ll --verify", "ll --verify -O0", "ll --verify --regs 6", "ll --target interp"]
    {
        folder.trilane(&format!("run --fast {name}.{flags}")).prints(&expected);
    }
    Ok(())
}

fn emulate(folder: &Folder, name: &str) -> Verdict {
    let (emulator, expected) = (peer("NYUZI_EMULATOR")?, fetch_program(folder, name)?);
    folder.trilane(&format!("compile {name}.ll -o image.hex")).succeeds();
    let output = folder.run(Command::new(emulator).arg("image.hex"), "").succeeds().stdout;
    assert_eq!(output.split("thread enable mask is now zero").next(), Some(&*expected));
    Ok(())
}

fn the_blur_agrees_on_every_target(folder: &Folder) -> Verdict {
    let files = fetch(folder, &["inputs/blur-short.ll", "inputs/blur-main.ll"])?;
    for target in targets() {
        let run =
            folder.trilane(&format!("run {files} --fast --verify --target {target}")).succeeds();
        assert!(run.stdout.ends_with(BLUR_CHECKSUM), "{run:?}");
    }
    Ok(())
}

fn the_blur_keeps_sixteen_threads_busy(folder: &Folder) -> Verdict {
    let files = fetch(folder, &["inputs/blur-short.ll", "inputs/blur-main.ll"])?;
    let run = folder.trilane(&format!("run {files} --set cores=4 --stats s.json")).succeeds();
    assert!(run.stdout.ends_with(BLUR_CHECKSUM), "{run:?}");
    let threads = folder.json("s.json")["threads"].take();
    let counts: Vec<u64> =
        threads.as_array().unwrap().iter().filter_map(|it| it["instructions"].as_u64()).collect();
    // Starting and stopping takes an idle thread far less.
    assert_eq!(counts.iter().filter(|&&count| count > 10_000).count(), 16, "{counts:?}");
    Ok(())
}

fn the_climate_kernel_runs(folder: &Folder) -> Verdict {
    need_x86()?;
    let files = fetch(folder, &["inputs/clima.ll", "inputs/clima-main.ll"])?;
    for target in ["interp", "ptx", "x86", "nyuzi --fast"] {
        folder
            .trilane(&format!("run {files} --verify --target {target}"))
            .prints("checksum 85fa9406\n");
    }
    Ok(())
}

fn the_scavenging_bug_report_compiles(folder: &Folder) -> Verdict {
    let file = fetch(folder, &["inputs/scavenge.ll"])?;
    for target in ["nyuzi", "x86", "ptx"] {
        folder.trilane(&format!("compile {file} --target {target} --verify -o out")).succeeds();
        // The optimiser finds most of it dead, so only -O0 puts the allocator under its pressure.
        folder
            .trilane(&format!(
                "compile {file} --target {target} --verify -O0 --regs 6 -o out --stats s.json"
            ))
            .succeeds();
        assert!(folder.json("s.json")["spills"].as_u64() > Some(0));
    }
    Ok(())
}
