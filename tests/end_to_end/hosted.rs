//! Whole programs with files and threads.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_tool, need_x86, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        files_work_as_with_gcc,
        posixs_names_are_free_for_standard_c,
        pthreads_work_as_with_gcc,
        openmp_works_as_with_gcc,
        a_program_reaches_only_the_files_it_is_given,
        memory_fits_the_program_unless_it_is_set,
    ]
}

const MACHINES: [&str; 4] = [
    "",
    "--fast --set schedule=random --set cores=2",
    "--abi lp64 --set threads=1",
    "--target x86",
];

fn prints_as_with_gcc(folder: &Folder, flags: &str, words: &str, machines: &[&str]) -> Verdict {
    need_clang().and(need_x86()).and(need_tool("gcc"))?;
    folder.copy(&project("tests/hosted").join(flags.split(' ').next().unwrap()));
    folder.run(Command::new("gcc").args(flags.split(' ')), "").succeeds();
    let mut native = Command::new(folder.path("a.out"));
    let expected = folder.run(native.args(words.split_whitespace()), "").succeeds().stdout;
    for machine in machines {
        folder.trilane(&format!("run {flags} {machine} -- {words}")).prints(&expected);
    }
    Ok(())
}

fn files_work_as_with_gcc(folder: &Folder) -> Verdict {
    let machines = ["--fast", "--fast --abi lp64", "--target interp"];
    prints_as_with_gcc(folder, "files.c", "-v scratch -n 3", &machines)
}

fn posixs_names_are_free_for_standard_c(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "own.c",
        r#"#include <stdio.h>
           int open, close, read, write, lseek;
           int main(void) {
               FILE *file = fopen("scratch", "w+");
               fputs("7", file), rewind(file), fscanf(file, "%d", &read);
               return fclose(file) + read;
           }"#,
    );
    folder.trilane("run own.c").exits(7);
    Ok(())
}

fn pthreads_work_as_with_gcc(folder: &Folder) -> Verdict {
    prints_as_with_gcc(folder, "threads.c -pthread", "", &MACHINES)
}

fn openmp_works_as_with_gcc(folder: &Folder) -> Verdict {
    prints_as_with_gcc(folder, "openmp.c -fopenmp", "", &MACHINES)
}

fn a_program_reaches_only_the_files_it_is_given(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "open.c",
        r#"#include <stdio.h>
           int main(void) {
               for (char name[99]; scanf("%98s", name) == 1;) printf("%d", fopen(name, "r") != 0);
           }"#,
    );
    std::fs::create_dir(folder.path("work")).unwrap();
    ["work/inside", "outside", "other"].iter().for_each(|it| folder.write(it, ""));
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside", folder.path("work/link")).unwrap();
    let run = |flags: &str| {
        let line = format!("cd work && exec \"$0\" run ../open.c {flags}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_trilane")]);
        folder.run(&mut shell, "inside ../work/inside ../outside link ../other")
    };
    let refused = run("").prints("11000");
    assert!(refused.stderr.contains("--dir"), "{}", refused.stderr);
    run("-- ../outside").prints("11110");
    run("--dir ..").prints("11111");
    Ok(())
}

fn memory_fits_the_program_unless_it_is_set(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "large.c",
        "#include <stdlib.h>\nchar *volatile p;\n\
         int main(void) { return (p = malloc(100 << 20)) ? p[99 << 20] = 7 : 9; }",
    );
    folder.trilane("run large.c").exits(7);
    folder.trilane("run large.c --set memory=16M").exits(9);
    Ok(())
}
