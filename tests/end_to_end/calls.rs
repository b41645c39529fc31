//! `--check-calls`.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        each_fault_is_reported_at_its_line,
        code_that_keeps_the_rules_passes,
        compiled_code_is_at_fault_only_where_it_matters,
        our_own_code_keeps_the_rules,
    ]
}

/// A `main` whose body starts at line 3, with a line for each of the statements between `;`.
fn assembly(body: &str) -> String {
    format!(".globl main\nmain:\n{}\n", body.replace(';', "\n"))
}

const ENTER: &str = "sub_i sp, sp, 64; store_32 ra, (sp)";
const LEAVE: &str = "load_32 ra, (sp); add_i sp, sp, 64; move s0, 0; ret";

fn each_fault_is_reported_at_its_line(folder: &Folder) -> Verdict {
    let swapped = "store_32 s24, -4(sp); store_32 s25, -8(sp); load_32 s24, -8(sp); ret";
    for (body, message) in [
        ("move s24, 0; ret", "a.s:3: `main` clobbers the callee-saved register `s24`"),
        ("move v26, 0; ret", "a.s:3: `main` clobbers the callee-saved register `v26`"),
        ("move gp, 4; ret", "a.s:3: `main` clobbers the callee-saved register `gp`"),
        (swapped, "a.s:5: `main` clobbers the callee-saved register `s24`"),
        (&format!("{ENTER}; call f; {LEAVE}; f: move fp, sp; ret"), "a.s:10: `f` clobbers"),
        (
            "sub_i sp, sp, 64; ret",
            "a.s:4: `main` returns with an unbalanced stack: `sp` is 64 bytes below",
        ),
        ("add_i s1, s9, 1; ret", "a.s:3: `s9` is read, but was never set"),
        ("add_i s1, s25, 1; ret", "a.s:3: `s25` is read, but this function never set it"),
        ("move s0, s25; ret", "a.s:3: `s25` is read"),
        (&format!("{ENTER}; load_32 s1, 8(sp); {LEAVE}"), "a.s:5: the stack slot at 8(sp) is read"),
        (
            &format!(
                "{ENTER}; store_32 s0, 8(sp); add_i sp, sp, 64; {ENTER}; load_32 s1, 8(sp); {LEAVE}"
            ),
            "a.s:9: the stack slot at 8(sp)",
        ),
        (
            &format!("{ENTER}; move s9, 1; call f; move s1, s9; {LEAVE}; f: ret"),
            "a.s:7: `s9` is read, but was never set after the call at a.s:6",
        ),
        ("call f; ret; f: ret", "a.s:4: `main` does not return to its caller"),
        ("move s0, 0", "a.s:3: the code runs on past its end"),
    ] {
        folder.write("a.s", assembly(body));
        for mode in ["", "--fast"] {
            folder
                .trilane(&format!("run a.s --check-calls {mode}"))
                .fails(&[message, "found 1 fault"]);
        }
    }
    folder.trilane("compile a.s -o a.hex").succeeds();
    folder.trilane("run a.hex --check-calls").fails(&["needs source lines"]);
    Ok(())
}

fn code_that_keeps_the_rules_passes(folder: &Folder) -> Verdict {
    for body in [
        "store_32 s24, 4(sp); move s24, 65; move s0, s24; call putchar; load_32 s24, 4(sp)",
        "move s8, s24; move s24, 1; move s24, s8",
        "store_32 s9, 4(sp); call f; load_32 s9, 4(sp)",
        "xor s9, s9, s9; move s1, s9",
        "move s0, 1; move s1, 2; call f; add_i s0, s0, s1",
        "move s1, 0xff; move_mask v8, s1, 3; getlane s2, v8, 0",
    ] {
        folder.write("a.s", assembly(&format!("{ENTER}; {body}; {LEAVE}; f: ret")));
        assert_eq!(folder.trilane("run a.s --check-calls --quiet").succeeds().stderr, "");
    }
    Ok(())
}

fn compiled_code_is_at_fault_only_where_it_matters(folder: &Folder) -> Verdict {
    let program = |ending: &str| {
        format!(
            "define i32 @main() {{\n%p = alloca i32\n%q = alloca i32\n%x = load i32, ptr %p\n{ending}\n}}"
        )
    };
    folder.write("a.ll", program("%y = add i32 %x, 1\nret i32 %y"));
    folder.trilane("run a.ll --check-calls").fails(&["a.ll:4: the stack slot"]);
    folder.write("a.ll", program("store i32 %x, ptr %q\nret i32 0"));
    folder.trilane("run a.ll --check-calls").succeeds();
    need_clang()?;
    folder.write("a.c", "#include <stdio.h>\nint main(void) {\nint x;\nprintf(\"%d\", x);\n}");
    folder.trilane("run a.c --check-calls -w").fails(&["a.c:4: the stack slot"]);
    Ok(())
}

fn our_own_code_keeps_the_rules(folder: &Folder) -> Verdict {
    for name in ["many_arguments", "aligned_dynamic_alloca", "mask_vectors"] {
        let file = folder.copy(&project(&format!("tests/cases/{name}.ll")));
        for options in ["-O0", "-O2 --regs 6"] {
            folder.trilane(&format!("run {file} --check-calls --fast {options}")).succeeds();
            folder.trilane(&format!("compile {file} -o a.s {options}")).succeeds();
            folder.trilane("run a.s --check-calls --fast").succeeds();
        }
    }
    need_clang()?;
    let file = folder.copy(&project("tests/libc/jumps.c"));
    folder.trilane(&format!("run {file} --check-calls --fast")).succeeds();
    Ok(())
}
