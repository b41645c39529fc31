//! What users stored with a release still opens. `tests/stored/N` has a file of each format at
//! version N, written by the release that brought it in. Those files never change.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use trilane_lab::sweep::Report;
use trilane_runtime::RunStatistics;

use crate::support::{Folder, Skipped, Verdict, need_tool, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        objects_and_images_run,
        the_drivers_objects_and_programs_run,
        a_machine_file_gives_its_machine,
        a_sweep_file_runs,
        an_assignment_is_graded,
        results_and_statistics_are_read_whole,
        a_checkpoint_restores_with_its_executable,
        a_problem_takes_its_answer,
        a_profile_is_used_or_refused_by_name
    ]
}

fn fetch(folder: &Folder) {
    project("tests/stored/1")
        .read_dir()
        .unwrap()
        .for_each(|entry| _ = folder.copy(&entry.unwrap().path()));
}

fn objects_and_images_run(folder: &Folder) -> Verdict {
    fetch(folder);
    for name in ["sum.o", "sum.elf", "sum.hex"] {
        folder.trilane(&format!("run {name}")).prints("B");
        assert!(folder.trilane(&format!("disasm {name}")).succeeds().stdout.contains("add_i"));
    }
    Ok(())
}

fn the_drivers_objects_and_programs_run(folder: &Folder) -> Verdict {
    fetch(folder);
    for name in ["linked.o", "linked"] {
        folder.trilane(&format!("run {name}")).exits(42);
    }
    Ok(())
}

fn a_machine_file_gives_its_machine(folder: &Folder) -> Verdict {
    fetch(folder);
    let same = folder
        .trilane("config --set memory=16M --set cores=2 --set l2.sets=64 --set predictor=gshare")
        .succeeds();
    folder.trilane("config --config machine.toml").prints(&same.stdout);
    Ok(())
}

fn an_assignment_is_graded(folder: &Folder) -> Verdict {
    need_tool("cat")?;
    fetch(folder);
    folder.trilane("grade assignment.toml cat -o marks.json").succeeds();
    let mark = json!({ "name": "the sum", "score": 1.5, "max_score": 7.5, "visibility": "hidden" });
    assert!(keeps(&folder.json("marks.json")["tests"][0], &mark));
    Ok(())
}

fn a_sweep_file_runs(folder: &Folder) -> Verdict {
    fetch(folder);
    folder.trilane("sweep sweep.toml").succeeds();
    let point = &folder.json("sweep/results.json")["points"][1];
    assert_eq!(point["values"], json!({ "cores": "2", "l2.sets": "128" }));
    assert_eq!(point["stats"]["config"]["forwarding"], true);
    Ok(())
}

/// Whether `new` has every key of `old`, with the same value .
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

fn results_and_statistics_are_read_whole(folder: &Folder) -> Verdict {
    fetch(folder);
    let old = folder.json("results.json");
    let report: Report = serde_json::from_value(old.clone()).unwrap();
    assert!(keeps(&json!(report), &old) && report.failures() == 1);
    for target in ["nyuzi", "x86", "ptx", "interp"] {
        let old = folder.json(&format!("statistics-{target}.json"));
        let statistics: RunStatistics = serde_json::from_value(old.clone()).unwrap();
        assert!(keeps(&json!(statistics), &old), "{target}");
    }
    Ok(())
}

fn a_checkpoint_restores_with_its_executable(folder: &Folder) -> Verdict {
    fetch(folder);
    folder.trilane("run sum.elf --restore sum.checkpoint --set l2.sets=64").prints("B");
    folder
        .trilane("run sum.ll -O0 --restore sum.checkpoint")
        .fails(&["sum.checkpoint", "another program"]);
    Ok(())
}

fn a_problem_takes_its_answer(folder: &Folder) -> Verdict {
    fetch(folder);
    assert!(folder.trilane("regalloc replay problem.json").succeeds().stdout.contains("sum"));
    folder.write("answer.sh", "#!/bin/sh\ncat >/dev/null\ncat answer.json\n");
    let made = std::process::Command::new("chmod").arg("+x").arg(folder.path("answer.sh")).status();
    made.map_err(|_| Skipped("there are no Unix commands".to_owned()))?;
    folder.trilane("regalloc replay problem.json --allocator exec:./answer.sh").succeeds();
    Ok(())
}

fn a_profile_is_used_or_refused_by_name(folder: &Folder) -> Verdict {
    fetch(folder);
    folder.trilane("run sum.ll -O0 --spill-profile profile.json").prints("B");
    folder.write("other.ll", "define i32 @sum(i32 %count) { ret i32 %count }");
    folder
        .trilane("compile other.ll -O0 --spill-profile profile.json")
        .fails(&["@sum", "profile is of another build"]);
    Ok(())
}
