//! `trilane regalloc`, outside allocators, and sweeps over allocators.

use serde_json::Value;

use crate::support::Folder;

/// Ten values live around a loop of 100 trips. Only its first trip takes the branch to `rare`.
fn crowded() -> Folder {
    let each = |line: &dyn Fn(usize) -> String| (0..10).map(line).collect::<Vec<_>>().join("\n");
    let loads = each(&|it| format!("%a{it} = load volatile i32, ptr @cell"));
    let stores = |range: std::ops::Range<usize>| {
        range.map(|it| format!("store volatile i32 %a{it}, ptr @cell\n")).collect::<String>()
    };
    let (common, rare) = (stores(0..3), stores(3..10).repeat(3));
    let text = format!(
        "@cell = global i32 100
         define i32 @main() {{
         entry:
           {loads}
           br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %latch ]
           %first = icmp eq i32 %i, 0
           br i1 %first, label %rare, label %latch
         rare:
           {rare}
           br label %latch
         latch:
           {common}
           %next = add i32 %i, 1
           %done = icmp eq i32 %next, %a0
           br i1 %done, label %exit, label %loop
         exit:
           ret i32 0
         }}"
    );
    let folder = Folder::with_program("halt");
    folder.write("p.ll", text);
    folder
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn a_replay_costs_what_the_compiler_reported() {
    let folder = crowded();
    for target in ["nyuzi", "x86", "ptx"] {
        let build = format!("p.ll --target {target} --regs 6 --allocator greedy");
        folder.run(&format!("regalloc report {build} --stats report.json"));
        folder.run(&format!("regalloc dump {build} --function main -o cases"));
        let replay = "regalloc replay cases/main.json --allocator greedy --bound --print --stats replay.json";
        assert!(folder.run(replay).output.contains("Reload: "));
        let [report, replay] = ["report.json", "replay.json"].map(|name| {
            let all = folder.json(name)["functions"].as_array().unwrap().clone();
            all.into_iter().find(|it| it["name"] == "main").unwrap()
        });
        for key in ["spills", "reloads", "moves", "frame_bytes", "cost", "pressure"] {
            assert_eq!(report[key], replay[key], "{target}: {key}");
        }
        let bound = replay["bound"].as_f64().unwrap();
        assert!(0.0 < bound && bound <= replay["cost"]["memory"].as_f64().unwrap() + 1e-6);
    }
    folder.refuse("regalloc replay cases/main.json --regs 1", "the minimum is");
    folder.write("cut.json", &folder.bytes("cases/main.json")[..300]);
    folder.refuse("regalloc replay cut.json", "cut.json: EOF while parsing");
}

#[test]
fn added_instructions_account_for_the_longer_run() {
    let folder = crowded();
    let [roomy, tight] = ["", "--regs 6"].map(|limit| {
        folder.run(&format!("regalloc report p.ll -O0 --run {limit} --stats s.json"));
        folder.json("s.json")
    });
    assert_eq!(roomy["executed"]["reload"]["instructions"], 0);
    let reloads = &tight["executed"]["reload"];
    assert!(count(&reloads["instructions"]) >= 100);
    assert!(count(&reloads["cycles"]) > count(&reloads["instructions"]), "waits are charged");
    let spent: u64 =
        tight["executed"].as_object().unwrap().values().map(|it| count(&it["cycles"])).sum();
    assert!(spent <= count(&tight["cycles"]) && count(&tight["cycles"]) > count(&roomy["cycles"]));
}

#[test]
fn a_profile_moves_spills_off_the_common_path() {
    let folder = crowded();
    let reloads = |flags: &str| {
        folder.run(&format!(
            "regalloc report p.ll -O0 --regs 8 --allocator coloring --run {flags} --stats s.json"
        ));
        count(&folder.json("s.json")["executed"]["reload"]["instructions"])
    };
    let (guessed, measured) = (reloads("--save-profile p.json"), reloads("--spill-profile p.json"));
    assert!(measured < guessed / 2, "{measured} against {guessed}");
    folder.write("other.json", r#"{"version": 1, "functions": {"main": [1]}}"#);
    folder.refuse("run p.ll --spill-profile other.json", "the profile is of another build");
}

#[test]
fn a_sweep_plots_cycles_and_spills_against_registers() {
    let folder = crowded();
    folder.run("sweep p.ll -O0 --vary allocator=linear-scan,spill-all,linear-scan:hints=off --vary regs=6,24");
    let points = &folder.json("sweep/results.json")["points"];
    let reloads =
        |index: usize| count(&points[index]["stats"]["executed"]["reload"]["instructions"]);
    assert!(reloads(1) == 0 && reloads(0) > 0 && reloads(2) > reloads(0));
    assert!(folder.text("sweep/results.csv").contains("executed.reload.cycles"));
    for name in ["cycles", "spills"] {
        let plot = folder.text(&format!("sweep/{name}.svg"));
        assert!(plot.contains("allocator=spill-all") && plot.contains("regs"));
        assert!(folder.text("sweep/report.html").contains(&plot));
    }
    folder.refuse("sweep p.ll --vary regs=1,6", "1 of 2 points failed");
    assert!(folder.text("sweep/results.csv").contains("the minimum is"));
}

#[cfg(unix)]
fn write_script(folder: &Folder, name: &str, text: &str) {
    use std::os::unix::fs::PermissionsExt;
    folder.write(name, text);
    std::fs::set_permissions(folder.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
#[cfg(unix)]
#[ignore = "needs python3"]
fn an_outside_allocator_is_used_and_a_wrong_one_is_explained_and_shrunk() {
    let (folder, source) = (crowded(), include_str!("../../examples/allocator.py"));
    write_script(&folder, "good.py", source);
    folder.run("run p.ll --regs 6 --allocator exec:good.py");
    folder.run("regalloc fuzz --count 3 --allocator exec:good.py");
    write_script(&folder, "wrong.py", &source.replace("if all(holder", "if True or all(holder"));
    folder.write(
        "small.ll",
        "define i32 @main(i32 %a, ptr %b) {\n%c = load i32, ptr %b\n%d = mul i32 %a, %c\n%e = xor i32 %d, %a\nret i32 %e\n}",
    );
    folder.refuse("regalloc dump small.ll --allocator exec:wrong.py -o cases", " expects %");
    folder.run("regalloc shrink cases/main.json --allocator exec:wrong.py -o small.json");
    assert!(folder.json("small.json")["body"]["instructions"].as_array().unwrap().len() <= 4);
    folder.refuse("regalloc replay small.json --allocator exec:wrong.py", " holds ");
}

#[test]
#[cfg(unix)]
fn a_bad_answer_is_an_error() {
    let folder = crowded();
    let range = |value, register| {
        format!(
            r#"echo '{{"version":1,"ranges":[{{"value":{value},"start":0,"end":9,"register":"{register}"}}]}}'"#
        )
    };
    for (index, (script, message)) in [
        ("exit 3".to_owned(), "exit status: 3"),
        ("echo nonsense".to_owned(), "its answer is not an assignment"),
        ("yes".to_owned(), "its answer is not an assignment"),
        (r#"echo '{"version":2}'"#.to_owned(), "this is version 2"),
        (r#"echo '{"version":1,"ranges":[]}'"#.to_owned(), "no register at"),
        (range(9999, "r0.0"), "does not exist"),
        (range(0, "r3.70"), "not among the registers"),
    ]
    .into_iter()
    .enumerate()
    {
        write_script(&folder, &format!("{index}.sh"), &format!("#!/bin/sh\n{script}\n"));
        folder.refuse(&format!("run p.ll --allocator exec:{index}.sh"), message);
    }
    folder.refuse("run p.ll --allocator exec:absent", "allocator `exec:absent`");
}
