//! No figure is made up, no file is lost, and nothing is left behind.

use std::process::Command;
use std::time::Duration;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_tool, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        fast_mode_has_no_cycles,
        a_path_changes_neither_bytes_nor_cycles,
        no_output_replaces_an_input_or_an_output,
        a_checkpoint_knows_its_arguments,
        a_sweep_explains_itself_and_tidies_up,
        a_signal_ends_children_and_temporaries,
        slurm_is_told_the_cluster_and_believed
    ]
}

const ECHO: &str = "#include <stdio.h>\n#include \"status.h\"\nint main(int n, char **w) { printf(\"one\\n%s\\n\", w[n - 1]); if (STATUS) fputs(\"no luck\\n\", stderr); return STATUS; }";

fn write_echo(folder: &Folder) -> Verdict {
    folder.write("a.c", ECHO);
    folder.write("status.h", "#ifndef STATUS\n#define STATUS 0\n#endif");
    need_clang()
}

fn write_script(folder: &Folder, name: &str, text: &str) -> Verdict {
    need_tool("chmod")?;
    folder.write(name, format!("#!/bin/sh\n{text}\n"));
    folder.run(Command::new("chmod").args(["+x", name]), "").succeeds();
    Ok(())
}

fn fast_mode_has_no_cycles(folder: &Folder) -> Verdict {
    folder.copy(&project("examples/mandelbrot.ll"));
    folder.trilane("sweep mandelbrot.ll --fast --vary regs=8,20").succeeds();
    let point = &folder.json("sweep/results.json")["points"][1];
    let stats = &point["stats"];
    for figure in [
        &point["speedup"],
        &stats["cycles"],
        &stats["l1d_misses"],
        &stats["threads"][0]["l1i_hits"],
        &stats["stalls"]["useful"],
    ] {
        assert!(figure.is_null(), "{point}");
    }
    assert!(stats["instructions"].as_u64() > Some(0) && !folder.path("sweep/cycles.svg").exists());
    folder.trilane("run mandelbrot.ll --fast --profile").fails(&["--fast", "--profile"]);
    Ok(())
}

fn a_path_changes_neither_bytes_nor_cycles(folder: &Folder) -> Verdict {
    need_clang()?;
    std::fs::create_dir(folder.path("further")).unwrap();
    let [near, far] = ["a.cu", "further/a.cu"].map(|path| {
        folder.write(path, "static __global__ void k(int n) { assert(n); }\nint main(int n, char **w) { k<<<1, 1>>>(n); puts(*w); }");
        let path = if path == "a.cu" { path.into() } else { folder.path(path) };
        folder.trilane(&format!("compile {} -o a.elf", path.display())).succeeds();
        folder.trilane(&format!("run {} --stats a.json", path.display())).prints("a.cu\n");
        (folder.read("a.elf"), folder.json("a.json")["cycles"].clone())
    });
    assert!(near == far);
    Ok(())
}

fn no_output_replaces_an_input_or_an_output(folder: &Folder) -> Verdict {
    write_echo(folder)?;
    for (line, name) in [
        ("run a.c --stats status.h", "status.h"),
        ("run a.c --config kept --trace kept", "kept"),
        ("run a.c --scan-codes kept --dump kept,0,4", "kept"),
        ("run a.c --stats kept --folded ./kept", "kept"),
        ("compare a.c --config kept --stats kept", "kept"),
        ("sweep a.c --expect kept --stats kept", "kept"),
    ] {
        folder.write("kept", "cores = 1");
        let before = folder.read(name);
        folder.trilane(line).fails(&[name, "output"]);
        assert_eq!(folder.read(name), before, "{line}");
    }
    Ok(())
}

fn a_checkpoint_knows_its_arguments(folder: &Folder) -> Verdict {
    write_echo(folder)?;
    folder.trilane("run a.c --fast-forward main --checkpoint saved -- two").succeeds();
    folder.trilane("run a.c --restore saved").prints("one\ntwo\n");
    folder.trilane("run a.c --restore saved -- two").prints("one\ntwo\n");
    folder.trilane("run a.c --restore saved -- six").fails(&["saved", "arguments", "two"]);
    Ok(())
}

fn a_sweep_explains_itself_and_tidies_up(folder: &Folder) -> Verdict {
    write_echo(folder)?;
    folder.write("right", "\u{feff}one\r\ntwo");
    folder.trilane("sweep a.c --vary regs=8,9 --expect right -- two").succeeds();
    folder.write("sweep/spills.svg", "<svg>mine</svg>");
    let table =
        folder.trilane("sweep a.c --vary D.STATUS=0,3 --expect right -- six").exits(1).stdout;
    for part in [
        "differs from right in line 2: \"six\" for \"two\"",
        "status 3, after printing \"no luck\"",
    ] {
        assert!(table.contains(part), "{table}");
    }
    assert_eq!(
        ["cycles", "spills"].map(|it| folder.path(&format!("sweep/{it}.svg")).exists()),
        [false, true]
    );
    Ok(())
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    assert!(
        (0..3000).any(|_| holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }),
        "never: {what}"
    );
}

fn a_signal_ends_children_and_temporaries(folder: &Folder) -> Verdict {
    crate::support::need_x86()?;
    write_script(
        folder,
        "clang",
        "[ $1 = --version ] && exec echo clang version 19.1.0\nsleep 600 & echo $! >id; mv id sleeper; wait",
    )?;
    folder.write("a.c", ECHO);
    std::fs::create_dir(folder.path("tmp")).unwrap();
    for command in ["run", "compare", "sweep"] {
        let mut trilane = Command::new(env!("CARGO_BIN_EXE_trilane"));
        trilane
            .args([command, "a.c", "--clang", "./clang"])
            .current_dir(folder.path(""))
            .env("TMPDIR", folder.path("tmp"));
        let mut child = trilane.spawn().unwrap();
        wait_until("clang runs", || folder.path("sleeper").exists());
        folder.run(Command::new("sh").args(["-c", &format!("kill {}", child.id())]), "").succeeds();
        assert_eq!(child.wait().unwrap().code(), None);
        let stat = std::fs::read_to_string(format!(
            "/proc/{}/stat",
            String::from_utf8_lossy(&folder.read("sleeper")).trim()
        ));
        assert!(stat.ok().is_none_or(|it| it.contains(") Z")), "{command}");
        assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0, "{command}");
        std::fs::remove_file(folder.path("sleeper")).unwrap();
    }
    Ok(())
}

fn slurm_is_told_the_cluster_and_believed(folder: &Folder) -> Verdict {
    write_script(folder, "sbatch", "echo '77;far'; exit 5")?;
    write_script(folder, "scancel", "echo \"$@\" >cancelled")?;
    folder.copy(&project("examples/mandelbrot.ll"));
    let mut trilane = Command::new(env!("CARGO_BIN_EXE_trilane"));
    let table = folder
        .run(
            trilane
                .args(["sweep", "mandelbrot.ll", "--engine", "slurm"])
                .env("PATH", folder.path("")),
            "",
        )
        .exits(1)
        .stdout;
    assert!(
        table.contains("sbatch ended with exit status: 5") && table.contains("slurm-77.log"),
        "{table}"
    );
    assert_eq!(folder.read("cancelled"), b"--quiet --clusters=far 77\n");
    Ok(())
}
