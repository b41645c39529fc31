//! C, C++ and preprocessed assembly in one step.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_tool, need_x86, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        flags_reach_clang,
        arguments_input_and_status_work,
        the_abi_follows_the_option_or_the_other_inputs,
        an_object_remembers_its_abi,
        nyuzi_constraints_and_clobbers_pass_through_clang,
        masks_work_with_old_and_new_clang,
        assembly_is_preprocessed,
        x86_assembly_is_assembled,
        errors_point_into_the_source,
        without_clang_the_error_says_how_to_get_it,
        a_stack_overflow_names_its_function,
        a_throw_ends_the_program_with_a_message,
    ]
}

fn flags_reach_clang(folder: &Folder) -> Verdict {
    need_clang()?;
    std::fs::create_dir(folder.path("my headers")).unwrap();
    folder.write("my headers/far.h", "#define FAR 4");
    folder.write("my headers/near.h", "#define NEAR 8");
    folder.write(
        "my headers/b.c",
        "#include \"near.h\"\nint near(void) { int unused; return NEAR; }",
    );
    let sum = "FAR + GIVEN + near() + (__STDC_VERSION__ == 199901) + 2 * ((char)-1 > 0)";
    folder.write(
        "-a.c",
        format!("#include <far.h>\nint near(void);\nint main(void) {{ return {sum}; }}"),
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    command.args(["run", "./-a.c", "my headers/b.c", "-I", "my headers", "-DGIVEN=16", "-std=c99"]);
    let run = folder
        .run(command.args(["-funsigned-char", "--cflag", "-Wall", "-O1", "-g", "-lm"]), "")
        .exits(31);
    assert!(run.stderr.contains("b.c:2:22: warning: unused variable"), "{run:?}");
    Ok(())
}

fn arguments_input_and_status_work(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = r#"#include <stdio.h>
        int main(int argc, char **argv) {
            for (int i = 0; argv[i]; i++) puts(argv[i]);
        #ifdef READS
            for (int c; (c = getchar()) != EOF;) putchar(c ^ 32);
            fputs("done\n", stderr);
        #endif
            return argc;
        }"#;
    folder.write("a.c", program);
    for &target in targets() {
        // A GPU thread has no standard input.
        let (flag, echo) = if target == "ptx" { ("", "") } else { ("-DREADS", "INPUT") };
        let run = folder
            .trilane_with_input(&format!("run a.c {flag} --target {target} -- one --two"), "input");
        assert_eq!(run.exits(3).stdout, format!("a.c\none\n--two\n{echo}"), "{target}");
    }
    Ok(())
}

const SIZES: &str = "#include <stdio.h>\nint main(void) { printf(\"%zu %zu %g\", sizeof(long), sizeof(double), 1.5); }";

fn the_abi_follows_the_option_or_the_other_inputs(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", SIZES);
    folder.write("wide.ll", "target datalayout = \"e-i64:64\"");
    folder.write(
        "upstream.ll",
        "target triple = \"nyuzi-none-none\"\ntarget datalayout = \"e-p:32:32\"",
    );
    for (rest, sizes) in [
        ("", "4 8"),
        ("--abi lp64", "8 8"),
        ("--abi upstream", "4 4"),
        ("wide.ll", "8 8"),
        ("upstream.ll", "4 4"),
        ("--target interp", "8 8"),
        ("--target interp --abi ilp32", "4 8"),
    ] {
        folder.trilane(&format!("run a.c {rest}")).prints(&format!("{sizes} 1.5"));
    }
    folder.trilane("run a.c wide.ll --abi ilp32").fails(&["wide.ll", "64-bit", "ilp32"]);
    folder.trilane("run a.c --abi ilp32 --target x86").fails(&["a.c", "64-bit"]);
    Ok(())
}

fn an_object_remembers_its_abi(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", SIZES);
    for (abi, sizes) in [("lp64", "8 8"), ("upstream", "4 4"), ("ilp32", "4 8")] {
        for output in ["a.o", "a.s"] {
            folder.trilane(&format!("compile a.c --abi {abi} -o {output}")).succeeds();
            folder.trilane(&format!("run {output}")).prints(&format!("{sizes} 1.5"));
        }
    }
    folder.trilane("run a.o --abi lp64").fails(&["a.o", "32-bit"]);
    Ok(())
}

fn nyuzi_constraints_and_clobbers_pass_through_clang(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = r#"#include <nyuzi.h>
        #define CLASS "s"
        int main(int argc, char **argv) {
            veci16_t spread;
            int kept = argc * 5, lane;
            __asm__("move %0, %1" : "=v"(spread) : CLASS(argc + 6));
            __asm__ volatile("move s0, 0\n move s24, 0\n move v0, 0" ::: "s0", "s24", "v0");
            __asm__("getlane %0, %1, %2" : "=s"(lane) : "v"(spread * spread), "i"(9));
            return lane + kept;
        }"#;
    folder.write("a.c", program);
    for level in ["-O0", "-O2"] {
        folder.trilane(&format!("run a.c --verify {level}")).exits(54);
    }
    Ok(())
}

fn masks_work_with_old_and_new_clang(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = r#"#include <nyuzi.h>
        #include <stdio.h>
        volatile veci16_t given = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        veci16_t stored;
        int main(void) {
            veci16_t lanes = given;
            vmask_t high = __builtin_nyuzi_mask_cmpi_sgt(lanes, (veci16_t)12);
            __builtin_nyuzi_block_storei_masked(&stored, __builtin_nyuzi_vector_mixi(high, lanes, -lanes), 0x5002);
            veci16_t found = __builtin_nyuzi_gather_loadi_masked((int)&stored + (15 - lanes) * 4, high | 2);
            printf("%x %d %d %d %d %d", high, stored[12], stored[13], stored[14], found[1], found[14]);
        }"#;
    folder.write("a.c", program);
    let expected = "e000 -12 0 14 14 -1";
    folder.trilane("run a.c --fast").prints(expected);
    need_tool("clang-14")?;
    folder.trilane("run a.c --fast --clang clang-14").prints(expected);
    Ok(())
}

fn assembly_is_preprocessed(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "a.S",
        "#ifdef __NYUZI__\n# a comment\n.globl main\nmain: move s0, STATUS\n ret\n#endif\n",
    );
    folder.trilane("run a.S -DSTATUS=5").exits(5);
    folder.trilane("run a.S -DSTATUS=v1").fails(&["a.S:4:"]);
    folder.trilane("run a.S --target ptx").fails(&["a.S", "nyuzi or x86"]);
    Ok(())
}

fn x86_assembly_is_assembled(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    folder.write("a.S", ".globl main\nmain: mov $STATUS, %eax\n ret\n");
    folder.trilane("run a.S --target x86 -D STATUS=5").exits(5);
    folder.write("a.c", SIZES);
    folder.trilane("compile a.c --target x86 -o a.s").succeeds();
    folder.trilane("run a.s --target x86").prints("8 8 1.5");
    Ok(())
}

fn errors_point_into_the_source(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("syntax.c", "int main(void) {\n  return x;\n}");
    folder.trilane("compile syntax.c -o out").fails(&["syntax.c:2:10", "undeclared"]);
    folder.trilane("compare syntax.c --target interp,nyuzi").fails(&["syntax.c", "undeclared"]);
    folder.write("link.c", "int absent(void);\nint main(void) {\n  return 1 + absent();\n}");
    for target in targets() {
        folder.trilane(&format!("run link.c --target {target}")).fails(&["link.c:3:14", "absent"]);
    }
    folder.write("wide.c", "volatile __float128 x;\nint main(void) {\n  return x;\n}");
    folder.trilane("compile wide.c --target x86 -o out").fails(&[
        "wide.c:3:10",
        "fp128",
        "return x;",
    ]);
    assert_eq!(folder.names(), ["link.c", "syntax.c", "wide.c"]);
    Ok(())
}

fn without_clang_the_error_says_how_to_get_it(folder: &Folder) -> Verdict {
    folder.write("a.c", "int main(void) {}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    folder
        .run(command.args(["run", "a.c"]).env("PATH", folder.path("")), "")
        .fails(&["a.c", "install clang"]);
    folder.trilane("run a.c --clang ./absent").fails(&["a.c", "./absent"]);
    Ok(())
}

fn a_stack_overflow_names_its_function(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = "__attribute__((noinline)) int descend(int n) { volatile int pad[50]; pad[0] = n; return n ? descend(n - 1) + pad[0] : 0; }
        int main(void) { return descend(DEPTH) < 0; }";
    folder.write("a.c", program);
    for target in targets() {
        folder
            .trilane(&format!("run a.c -DDEPTH=-1 --fast --target {target}"))
            .fails(&["stack overflow", "descend"]);
    }
    folder.trilane("run a.c -DDEPTH=30000 --fast").fails(&["stack overflow", "descend"]);
    folder.trilane("run a.c -DDEPTH=30000 --fast --stack-size 4000000").succeeds();
    folder
        .trilane("run a.c -DDEPTH=100 --fast --stack-size 4096")
        .fails(&["stack overflow", "descend"]);
    Ok(())
}

fn a_throw_ends_the_program_with_a_message(folder: &Folder) -> Verdict {
    need_clang()?;
    let program = "#include <stdio.h>
        __attribute__((noinline)) void risk(int n) { if (n > 1) throw n; puts(\"safe\"); }
        int main(int argc, char **) { try { risk(argc); risk(argc + 1); } catch (int) { return 0; } }";
    folder.write("a.cpp", program);
    folder.trilane("run a.cpp").fails(&["exceptions disabled"]);
    for target in targets().iter().filter(|&&it| it != "x86") {
        let run = folder.trilane(&format!("run a.cpp -fexceptions --target {target}"));
        let said = format!("{}{}", run.stdout, run.stderr);
        assert!(
            run.status != Some(0) && said.starts_with("safe\n") && said.contains("threw"),
            "{run:?}"
        );
    }
    Ok(())
}
