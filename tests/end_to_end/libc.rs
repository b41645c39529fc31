//! The guest library. The programs in `tests/libc` must print on Nyuzi what they print when clang
//! builds them with the host's C library.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Skipped, Verdict, need_clang, peer, project, trial, trials};

const PROGRAMS: [&str; 7] =
    ["arithmetic.c", "classes.cpp", "formats.c", "jumps.c", "maths.c", "program.c", "strings.c"];
const INPUT: &str = " 42 rest of line\nsecond line\nlast";

pub fn trials() -> Vec<Trial> {
    let against_host = PROGRAMS
        .map(|name| trial(format!("libc::{name}"), move |folder| matches_host(folder, name)));
    let others = trials![
        every_thread_shares_the_heap,
        threads_answer_a_roll_call_on_upstreams_emulator,
        started_threads_enter_main,
        upstreams_double_is_a_float,
        failures_say_what_happened,
    ];
    against_host.into_iter().chain(others).collect()
}

fn matches_host(folder: &Folder, name: &str) -> Verdict {
    need_clang()?;
    if !cfg!(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")) {
        return Err(Skipped("the reference is the GNU C library on x86-64".to_owned()));
    }
    for file in [name, "random.h"] {
        folder.copy(&project("tests/libc").join(file));
    }
    let host = |flags: &[&str]| {
        let works = |name: &&str| Command::new(name).arg("--version").output().is_ok();
        let clang = ["clang-19", "clang"].into_iter().find(works);
        let mut clang = Command::new(clang.ok_or(Skipped("there is no clang-19".to_owned()))?);
        folder.run(clang.args(["-w", "-ffp-contract=off", name]).args(flags), "").succeeds();
        Ok(())
    };
    host(&["-o", "host", "-lm", "-lstdc++"])?;
    let expected = folder.run(Command::new(folder.path("host")).arg("word"), INPUT).succeeds();
    let check = |arguments: &str| {
        let line = format!("run {arguments} --fast --verify -- word");
        folder.trilane_with_input(&line, INPUT).prints(&expected.stdout);
    };
    check(&format!("{name} -w -fno-builtin"));
    // IR made with the host's headers has 64-bit pointers, and other names for some functions.
    host(&["-O2", "-S", "-emit-llvm", "-o", "host.ll"])?;
    check("host.ll");
    Ok(())
}

fn every_thread_shares_the_heap(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.copy(&project("tests/libc/threads.c"));
    folder.trilane("run threads.c --set memory=16M --set cores=2").prints("8 of 8 threads\n");
    folder
        .trilane("run threads.c --abi lp64 --fast --set memory=16M --set cores=10")
        .prints("40 of 40 threads\n");
    Ok(())
}

fn threads_answer_a_roll_call_on_upstreams_emulator(folder: &Folder) -> Verdict {
    need_clang()?;
    let mut emulator = Command::new(peer("NYUZI_EMULATOR")?);
    folder.copy(&project("tests/libc/threads.c"));
    folder.trilane("compile threads.c -o threads.hex").succeeds();
    let output = folder.run(emulator.args(["-t", "6", "threads.hex"]), "").succeeds().stdout;
    assert!(output.starts_with("6 of 6 threads\n"), "{output}");
    Ok(())
}

fn started_threads_enter_main(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = "#include <nyuzi.h>
        volatile int present;
        int main(void) {
            if (get_current_thread_id() == 0) start_all_threads();
            __sync_fetch_and_or(&present, 1 << get_current_thread_id());
            while (get_current_thread_id() != 2 || present != 15) {}
            return present;
        }";
    folder.write("all.c", program);
    folder.trilane("run all.c --max-instructions 100000").exits(15);
    Ok(())
}

fn upstreams_double_is_a_float(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = r#"#include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        struct { char tag; double values[2]; long double last; } record = {0, {2, 10}};
        int main(void) {
            sscanf("0.1", "%lf", &record.values[0]);
            double power = pow(record.values[1], atof("3"));
            printf("%d %.10f %g %d\n", (int)sizeof record, record.values[0], power, 7);
        }"#;
    folder.write("short.c", program);
    folder.trilane("run short.c --abi upstream --fast").prints("16 0.1000000015 1000 7\n");
    Ok(())
}

fn failures_say_what_happened(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = "#include <assert.h>
        #include <stdlib.h>
        int main(int count, char **arguments) {
            void *volatile block = malloc(1);
            assert(count == 1);
            free(block);
            free(block);
        }";
    folder.write("bad.c", program);
    let cases =
        [("", "the block is not allocated"), ("-- a", "bad.c:5: main: assertion `count == 1`")];
    for (arguments, message) in cases {
        let finished = folder.trilane(&format!("run bad.c --fast {arguments}"));
        assert!(finished.status != Some(0) && finished.stdout.is_empty(), "{finished:?}");
        assert!(
            finished.stderr.contains(message) && finished.stderr.contains("abort"),
            "{finished:?}"
        );
    }
    Ok(())
}
