//! What is particular to Nyuzi's code: assembly inside IR, far branches, and the schedule.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        inline_assembly_takes_every_kind_of_operand,
        module_assembly_and_ir_name_each_other,
        bad_assembly_is_refused_at_its_place,
        a_branch_crosses_more_than_its_field_reaches,
        independent_chains_overlap,
        stores_are_kept_apart,
    ]
}

/// A program whose exit status is the `%status` that `body` computes.
fn program(folder: &Folder, before: &str, body: &str) {
    folder
        .write("p.ll", format!("{before}\ndefine i32 @main() {{\n{body}\n  ret i32 %status\n}}\n"));
}

fn exits(folder: &Folder, status: i32) {
    for flags in ["-O0", "-O2", "--regs 6"] {
        folder.trilane(&format!("run p.ll --fast --verify {flags}")).exits(status);
    }
    folder.trilane("compile p.ll -o p.s").succeeds();
    folder.trilane("run p.s --fast").exits(status);
}

fn inline_assembly_takes_every_kind_of_operand(folder: &Folder) -> Verdict {
    let statements = [
        (r#"%status = call i32 asm "add_i $0, $1, $2", "=s,r,i"(i32 40, i32 2)"#, 42),
        (r#"%status = call i32 asm "shl ${0}, $0, 1", "=r,0"(i32 21)"#, 42),
        (
            r#"%status = call i32 asm "load_32 $0, $1", "=r,*m"(ptr elementtype(i32) getelementptr (i32, ptr @words, i32 1))"#,
            6,
        ),
        (r#"%status = call i32 asm "move $0, 1\0Aadd_i $0, $0, $1", "=&r,r"(i32 8)"#, 9),
        (r#"%status = call i32 asm "add_i s2, s5, 1", "={s2},{s5}"(i32 8)"#, 9),
        (
            r#"%status = call i32 asm "move s24, $1\0Amove ra, s24\0Amove $0, ra", "=r,r,~{s24},~{ra}"(i32 3)"#,
            3,
        ),
        (r#"%status = call i32 asm "lea $0, words\0Aload_32 $0, ($0)", "=r"()"#, 5),
        (
            r#"%status = call i32 asm "x${:uid}: sub_i $0, $0, 1\0Abnz $0, x${:uid}", "=r,0"(i32 4)"#,
            0,
        ),
        (
            r#"%lanes = call <16 x i32> asm "add_i $0, $1, $2", "=v,v,s"(<16 x i32> splat (i32 7), i32 4)
               %status = extractelement <16 x i32> %lanes, i32 13"#,
            11,
        ),
        (
            r#"%pair = call {i32, i32} asm "move $0, 9\0Amove $1, 2", "=r,=r"()
               %first = extractvalue {i32, i32} %pair, 0
               %second = extractvalue {i32, i32} %pair, 1
               %status = sub i32 %first, %second"#,
            7,
        ),
        (
            r#"call void asm sideeffect "store_32 $1, $0", "=*m,r"(ptr elementtype(i32) @words, i32 77)
               %status = load i32, ptr @words"#,
            77,
        ),
    ];
    for (statement, status) in statements {
        program(folder, "@words = internal global [2 x i32] [i32 5, i32 6]", statement);
        exits(folder, status);
    }
    Ok(())
}

fn module_assembly_and_ir_name_each_other(folder: &Folder) -> Verdict {
    let before = r#"module asm ".text"
        module asm "outer: add_i s0, s0, 1"
        module asm "b inner"
        declare i32 @outer(i32)
        define internal i32 @inner(i32 %x) {
          %twice = shl i32 %x, 1
          ret i32 %twice
        }"#;
    program(folder, before, "%status = call i32 @outer(i32 20)");
    exits(folder, 42);
    Ok(())
}

fn bad_assembly_is_refused_at_its_place(folder: &Folder) -> Verdict {
    for (statement, cause) in [
        (r#""leap $0", "=r"()"#, "unknown instruction `leap`"),
        (r#""move $0, $1", "=r"()"#, "`$1` names no operand"),
        (r#""move $0, 1", "=v"()"#, "`v` cannot take a value of type i32"),
        (r#""move $0, 1", "=r,r"()"#, "each constraint needs one operand"),
        (r#""move $0, 1", "=r,~{eax}"()"#, "no register `eax`"),
        (r#""move $0, 1", "={s1},~{s1}"()"#, "s1 is named twice"),
    ] {
        program(folder, "", &format!("%status = call i32 asm {statement}"));
        folder.trilane("run p.ll").fails(&["p.ll:3:", cause]);
    }
    program(folder, "", r#"%status = call i32 asm "move $0, 1", "=r"()"#);
    for target in ["x86", "ptx"] {
        folder
            .trilane(&format!("compile p.ll --target {target}"))
            .fails(&["p.ll:3:", "only on Nyuzi"]);
    }
    Ok(())
}

fn a_branch_crosses_more_than_its_field_reaches(folder: &Folder) -> Verdict {
    let body = r#"%flag = load volatile i32, ptr @flag
          %skips = icmp ne i32 %flag, 0
          br i1 %skips, label %far, label %long
        long:
          call void asm sideeffect ".zero 0x300000", ""()
          br label %far
        far:
          %status = add i32 %flag, 4"#;
    program(folder, "@flag = global i32 1", body);
    folder.trilane("run p.ll --fast").exits(5);
    Ok(())
}

/// The cycles that one more of the `count` copies of `step` takes, in a loop.
fn cycles_of(folder: &Folder, start: &str, step: impl Fn(usize) -> String) -> u64 {
    const ROUNDS: u64 = 400;
    let cycles = [8, 16].map(|count| {
        let steps: String = (0..count).map(&step).collect();
        let ending = format!("%next = add i32 %round, 1\n%more = icmp ult i32 %next, {ROUNDS}\nbr i1 %more, label %loop, label %done");
        let body = format!("entry:\nbr label %loop\nloop:\n%round = phi i32 [ 0, %entry ], [ %next, %loop ]\n{start}\n{steps}{ending}\ndone:\n%status = add i32 0, 0");
        program(folder, "@words = global [64 x i32] zeroinitializer", &body);
        folder.trilane("run p.ll --stats s.json").succeeds();
        folder.json("s.json")["cycles"].as_u64().unwrap()
    });
    (cycles[1] - cycles[0]) / ROUNDS / 8
}

/// In the source's order, each chain would take 6 + 9 + 5 + 1 cycles.
fn independent_chains_overlap(folder: &Folder) -> Verdict {
    let chain = |i| {
        format!(
            "%at{i} = getelementptr i32, ptr @words, i32 {i}\n%a{i} = load i32, ptr %at{i}
             %b{i} = mul i32 %a{i}, %a{i}\n%c{i} = xor i32 %b{i}, %round\nstore i32 %c{i}, ptr %at{i}\n"
        )
    };
    assert!(cycles_of(folder, "", chain) < 10);
    Ok(())
}

/// A store that is rolled back would take 10.
fn stores_are_kept_apart(folder: &Folder) -> Verdict {
    let store = |i| {
        format!("%at{i} = getelementptr i32, ptr %row, i32 {i}\nstore i32 %round, ptr %at{i}\n")
    };
    let start = "%index = and i32 %round, 31\n%row = getelementptr i32, ptr @words, i32 %index";
    assert!(cycles_of(folder, start, store) < 8);
    Ok(())
}
