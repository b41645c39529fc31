//! Other projects' IR. It is not ours to ship, so it is read from the folder that `TRILANE_INPUTS` names.

use libtest_mimic::Trial;

use crate::support::{Folder, Skipped, Verdict, need_x86, peer, targets, trials};

const BLUR_CHECKSUM: &str = "checksum 7abb8350\n";

pub fn trials() -> Vec<Trial> {
    trials![
        llvm_reads_them_back,
        the_blur_agrees_on_every_target,
        the_blur_keeps_sixteen_threads_busy,
        the_climate_kernel_runs,
        the_scavenging_bug_report_compiles,
    ]
}

/// Copies some files in, and gives their names as part of a command line.
fn fetch(folder: &Folder, paths: &[&str]) -> Result<String, Skipped> {
    let shared = peer("TRILANE_INPUTS")?;
    Ok(paths.iter().map(|path| folder.copy(&shared.join(path))).collect::<Vec<_>>().join(" "))
}

fn the_blur_agrees_on_every_target(folder: &Folder) -> Verdict {
    let files = fetch(folder, &["blur-short.ll", "blur-main.ll"])?;
    for target in targets() {
        let run =
            folder.trilane(&format!("run {files} --fast --verify --target {target}")).succeeds();
        assert!(run.stdout.ends_with(BLUR_CHECKSUM), "{run:?}");
    }
    Ok(())
}

fn the_blur_keeps_sixteen_threads_busy(folder: &Folder) -> Verdict {
    let files = fetch(folder, &["blur-short.ll", "blur-main.ll"])?;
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
    let files = fetch(folder, &["clima.ll", "clima-main.ll"])?;
    for target in ["interp", "ptx", "x86", "nyuzi --fast"] {
        folder
            .trilane(&format!("run {files} --verify --target {target}"))
            .prints("checksum 85fa9406\n");
    }
    Ok(())
}

fn the_scavenging_bug_report_compiles(folder: &Folder) -> Verdict {
    let file = fetch(folder, &["scavenge.ll"])?;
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

fn llvm_reads_them_back(folder: &Folder) -> Verdict {
    for name in
        ["blur.ll", "blur-main.ll", "clima.ll", "gvn-loops.ll", "loop-sink.ll", "scavenge.ll"]
    {
        crate::round_trip::check(folder, &peer("TRILANE_INPUTS")?.join(name))?;
    }
    Ok(())
}
