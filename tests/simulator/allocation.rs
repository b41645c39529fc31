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

/// Fourteen values change on each of 4,000 trips, of which four make a call.
fn rare_call(weights: &str) -> Folder {
    let each = |line: &dyn Fn(usize) -> String| (0..14).map(line).collect::<Vec<_>>().join("\n");
    let phis = each(&|it| format!("%v{it} = phi i32 [ {it}, %entry ], [ %w{it}, %latch ]"));
    let mixes = each(&|it| format!("%w{it} = add i32 %v{it}, %v{}", (it + 1) % 14));
    let stores = each(&|it| format!("store volatile i32 %w{it}, ptr @cell"));
    let text = format!(
        "@cell = global i32 0
         define void @note(i32 %i) noinline {{
           store volatile i32 %i, ptr @cell
           ret void
         }}
         define i32 @main() {{
         entry:
           br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %latch ]
           {phis}
           %low = and i32 %i, 1023
           %is_due = icmp eq i32 %low, 0
           br i1 %is_due, label %rare, label %latch{weights}
         rare:
           call void @note(i32 %i)
           br label %latch
         latch:
           {mixes}
           %next = add i32 %i, 1
           %done = icmp eq i32 %next, 4000
           br i1 %done, label %exit, label %loop
         exit:
           {stores}
           ret i32 0
         }}
         !0 = !{{!\"branch_weights\", i32 1, i32 2000}}"
    );
    let folder = Folder::with_program("halt");
    folder.write("p.ll", text);
    folder
}

#[test]
fn a_loop_touches_memory_only_around_its_rare_call() {
    let traffic = |folder: &Folder, flags: &str| {
        folder.run(&format!("regalloc report p.ll --verify --run {flags} --stats s.json"));
        let executed = &folder.json("s.json")["executed"];
        ["spill", "reload"].map(|it| count(&executed[it]["instructions"])).iter().sum::<u64>()
    };
    for allocator in ["linear-scan", "optimal"] {
        let found = traffic(&rare_call(", !prof !0"), &format!("--allocator {allocator}"));
        assert!((1..=4 * 2 * 15).contains(&found), "{allocator}: {found}");
    }
    let unweighted = rare_call("");
    traffic(&unweighted, "--save-profile p.json");
    assert!(traffic(&unweighted, "--spill-profile p.json") <= 4 * 2 * 15);
}

#[test]
fn a_path_without_calls_saves_no_register() {
    let folder = Folder::with_program("halt");
    let text = "declare i32 @slow(i32)
        define i32 @f(i32 %a, i32 %b) {
          %is_rare = icmp eq i32 %a, 0
          br i1 %is_rare, label %rare, label %quick, !prof !0
        rare:
          %x = call i32 @slow(i32 %b)
          %y = call i32 @slow(i32 %b)
          %z = call i32 @slow(i32 %b)
          %sum = add i32 %z, %b
          ret i32 %sum
        quick:
          ret i32 %b
        }
        !0 = !{!\"branch_weights\", i32 1, i32 99}";
    folder.write("f.ll", text);
    for target in ["nyuzi", "x86"] {
        folder.run(&format!("regalloc report f.ll --target {target} --bound --stats s.json"));
        let row = &folder.json("s.json")["functions"][0];
        for figure in [&row["cost"]["saves"], &row["cost"]["memory"], &row["bound"]] {
            assert!((figure.as_f64().unwrap() - 0.02).abs() < 1e-4, "{target}: {row}");
        }
    }
}

#[test]
fn a_small_machine_keeps_its_argument_registers() {
    let folder = Folder::with_program("halt");
    folder.write("f.ll", "define i32 @f(i32 %a, i32 %b) {\n%c = mul i32 %a, %b\nret i32 %c\n}");
    folder.run("regalloc report f.ll --regs 6 --stats s.json");
    assert_eq!(folder.json("s.json")["functions"][0]["moves"], 0);
    let crowded = rare_call("");
    for (saved, expected) in [(0, 0.0), (4, 8.0)] {
        crowded.run(&format!(
            "regalloc report p.ll --regs 8 --callee-saved {saved} --run --stats s.json"
        ));
        assert_eq!(crowded.json("s.json")["functions"][0]["cost"]["saves"], expected);
    }
    crowded.refuse("run p.ll --regs 4 --callee-saved 5", "5 registers cannot be callee-saved");
}

#[test]
fn decisions_are_logged_with_their_rewards() {
    let folder = crowded();
    for allocator in ["linear-scan", "greedy"] {
        let report = |options: &str| {
            folder.run(&format!("regalloc report p.ll --regs 6 --run --allocator {allocator}{options} --stats s.json"));
            folder.json("s.json")
        };
        let (plain, logged) = (report(""), report(&format!(":log={allocator}.jsonl")));
        let log = folder.text(&format!("{allocator}.jsonl"));
        let lines =
            Vec::from_iter(log.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
        let [first, .., cost, cycles] = &lines[..] else { panic!("{log}") };
        assert!(
            first["candidates"][1]["distance"].is_number() && first["choice"] == first["default"]
        );
        assert_eq!(cost["parts"], logged["functions"][0]["cost"]);
        assert_eq!([&cycles["cycles"], &logged["cycles"]], [&plain["cycles"]; 2]);
    }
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
    write_script(&folder, "wrong.py", &source.replace("if not points", "if True or not points"));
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

#[test]
#[cfg(unix)]
fn a_slow_program_is_stopped_and_heard() {
    let folder = crowded();
    write_script(&folder, "slow.sh", "#!/bin/sh\necho thinking >&2\nexec sleep 100\n");
    for message in ["time limit of 1 s", "thinking"] {
        folder.refuse("run p.ll --allocator exec:timeout=1:slow.sh", message);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs python3"]
fn one_process_serves_many_functions_and_the_first_version_still_works() {
    let (folder, source) = (crowded(), include_str!("../../examples/allocator.py"));
    let counted = source.replace("    gc.disable()", "    print('started', file=sys.stderr)");
    let once = counted.replace("in sys.stdin:", "in [sys.stdin.read()]:").replace("True", "False");
    for (script, starts) in [(counted, 2), (once, 5)] {
        write_script(&folder, "a.py", &script);
        let errors = folder.run("regalloc fuzz --count 5 --allocator exec:a.py").errors;
        assert_eq!(errors.matches("started").count(), starts);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs python3"]
fn no_advice_can_make_an_allocation_wrong() {
    let folder = crowded();
    let script = "#!/usr/bin/env python3
import json, random, sys
random.seed(1)
for line in sys.stdin:
    if candidates := json.loads(line).get('candidates'):
        print(json.dumps({'choice': random.randrange(len(candidates))}), flush=True)
";
    write_script(&folder, "dice.py", script);
    write_script(&folder, "wild.py", &script.replace("random.randrange", ""));
    for allocator in ["linear-scan", "greedy"] {
        folder.run(&format!("regalloc fuzz --count 150 --allocator {allocator}:advisor=dice.py"));
        let wild = format!("run p.ll --regs 6 --allocator {allocator}:advisor=wild.py");
        folder.refuse(&wild, "candidates, which count from 0");
    }
}
