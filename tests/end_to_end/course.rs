//! Passes in other languages, and `trilane grade`. The passes here are `cat` and `sed`; `.ci/course`
//! tries the assignments, which need Python.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_tool, project, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        a_pass_that_changes_nothing_changes_no_code,
        a_pass_reaches_every_target_and_inlined_code,
        a_wrong_pass_gets_a_reduced_case,
        a_faulty_pass_is_named,
        a_pass_is_a_stage_of_the_explanation,
        grades_are_scored_and_explained,
        a_faulty_assignment_is_refused,
        quiet_leaves_out_only_the_summary,
    ]
}

/// It exits with 17; with 12 if each `mul` is taken for an `add`.
const PROGRAM: &str = "define i32 @product(i32 %a, i32 %b) {
  %p = mul i32 %a, %b
  ret i32 %p
}
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = sdiv i32 %i, 1
  %more = icmp slt i32 %i, 0
  br i1 %more, label %loop, label %done
done:
  %x = call i32 @product(i32 3, i32 4)
  %y = xor i32 %x, 16
  %z = sub i32 %y, 11
  ret i32 %z
}
";

/// Writes the program, and a script for each pass.
fn prepare(folder: &Folder) -> Verdict {
    need_tool("sed")?;
    folder.write("a.ll", PROGRAM);
    for (name, script) in [
        ("same", "cat"),
        ("wrong", r#"echo "my own note" >&2; sed 's/"mul"/"add"/'"#),
        ("better", r#"sed 's/"sdiv"/"mul"/'"#),
        ("broken", r#"sed 's/"dest":"%p"/"dest":"%q"/'"#),
        ("chatty", "echo hello; cat"),
        ("crash", "echo 'it went wrong' >&2; exit 3"),
        ("slow", "exec sleep 30"),
        ("greedy", "x=$(head -c 80000000 /dev/zero | tr '\\0' x) && cat"),
    ] {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        folder.run(std::process::Command::new("chmod").args(["+x", name]), "").succeeds();
    }
    Ok(())
}

fn a_pass_that_changes_nothing_changes_no_code(folder: &Folder) -> Verdict {
    need_tool("cat")?;
    let cases = ["odd_vectors", "switch_dense_sparse", "rare_intrinsics", "byte_atomics"];
    let cases = cases.map(|name| format!("tests/cases/{name}.ll"));
    for path in cases.iter().map(String::as_str).chain(["examples/saxpy.ll"]) {
        let file = folder.copy(&project(path));
        let plain = folder.trilane(&format!("compile {file}")).succeeds();
        folder.trilane(&format!("compile {file} --pass exec:cat")).prints(&plain.stdout);
    }
    Ok(())
}

fn a_pass_reaches_every_target_and_inlined_code(folder: &Folder) -> Verdict {
    prepare(folder)?;
    for target in &targets()[1..] {
        folder.trilane(&format!("run a.ll --target {target}")).exits(17);
        let line = format!("run a.ll --target {target} --pass exec:wrong --no-pass-check");
        let ran = folder.trilane(&line).exits(12);
        assert!(ran.stderr.contains("my own note") && !ran.stderr.contains("warning"));
    }
    assert!(folder.trilane("opt a.ll --pass exec:wrong").stdout.contains("%p = add i32 %a, %b"));
    let json = folder.trilane("opt a.ll --passes none --json").succeeds().stdout;
    assert!(json.starts_with(r#"{"version":1,"name":"product""#) && json.lines().count() == 2);
    Ok(())
}

fn a_wrong_pass_gets_a_reduced_case(folder: &Folder) -> Verdict {
    prepare(folder)?;
    assert_eq!(folder.trilane("run a.ll -q --pass exec:better").exits(17).stderr, "");
    let said = folder.trilane("run a.ll --pass exec:better --pass exec:wrong").exits(12).stderr;
    assert!(said.starts_with("warning: the pass `exec:wrong` changes"), "{said}");
    assert!(said.contains("its exit status is 12, and was 17"), "{said}");
    assert_eq!(said.matches("my own note").count(), 2, "{said}");
    let case = said.lines().skip(2).take_while(|it| it.starts_with("    "));
    let case = Vec::from_iter(case).join("\n");
    assert!(case.contains("mul") && !case.contains("phi") && !case.contains("xor"), "{case}");
    folder.write("case.ll", case);
    let status = |more: &str| folder.trilane(&format!("run case.ll {more}")).status;
    assert_ne!(status(""), status("--pass exec:wrong --no-pass-check"));
    Ok(())
}

fn a_faulty_pass_is_named(folder: &Folder) -> Verdict {
    prepare(folder)?;
    for (pass, cause) in [
        ("broken", "in @product: after the pass `exec:broken`: `ret`, instruction 1 of the block"),
        ("broken", "it uses `%p`, which no instruction defines"),
        ("chatty", "its answer is not JSON"),
        ("timeout=1:slow", "time limit of 1 s"),
        ("absent", "there is no file or program `absent`"),
        ("a.ll", "chmod +x"),
    ] {
        folder.trilane(&format!("compile a.ll -o a.s --pass exec:{pass}")).fails(&[cause]);
    }
    let said = folder.trilane("run a.ll --pass exec:crash").exits(1).stderr;
    assert!(said.starts_with("it went wrong\n") && said.contains("exit status: 3"), "{said}");
    folder.trilane("compile a.ll --pass exec:same -o same").fails(&["same"]);
    Ok(())
}

fn a_pass_is_a_stage_of_the_explanation(folder: &Folder) -> Verdict {
    prepare(folder)?;
    let line = "explain a.ll --function main --pass exec:better";
    let text = folder.trilane(&format!("{line} --print-after all --diff")).succeeds().stdout;
    let stage = text.split("exec:better").nth(1).unwrap();
    let changed = Vec::from_iter(stage.lines().filter(|it| it.starts_with(['+', '-'])).take(2));
    assert!(
        changed[0].contains("sdiv i32 %i, 1") && changed[1].contains("mul i32 %i, 1"),
        "{text}"
    );
    folder.trilane(&format!("{line} -o a.html")).succeeds();
    assert!(String::from_utf8_lossy(&folder.read("a.html")).contains("exec:better"));
    Ok(())
}

const ASSIGNMENT: &str = "\u{feff}format = 1\r
title = 'Division'
kind = 'pass'
options = ['-O0']
seconds = 4
megabytes = 40
[[test]]
file = 'a.ll'
points = 2
cycles = { goal = 0.98, points = 3 }
hint = 'Divide less.'
visibility = 'after_due_date'
";

fn grades_are_scored_and_explained(folder: &Folder) -> Verdict {
    prepare(folder)?;
    folder.write("assignment.toml", ASSIGNMENT);
    let memory = cfg!(target_os = "linux").then_some(("greedy", 0.0, "could not be compiled"));
    let cases = [
        ("better", 5.0, "which meets the goal"),
        ("same", 2.0, "Hint: Divide less."),
        ("wrong", 0.0, "The exit status is 12, and should be 17.\nwarning: the pass `wrong`"),
        ("wrong", 0.0, "A reduced case"),
        ("broken", 0.0, "no instruction defines"),
        ("crash", 0.0, "it went wrong"),
        ("slow", 0.0, "more than its 4 s"),
        ("absent", 0.0, "It cannot be run"),
    ];
    for (submission, score, explanation) in cases.into_iter().chain(memory) {
        folder.trilane(&format!("grade . {submission} -o results.json")).succeeds();
        let results = folder.json("results.json");
        let test = &results["tests"][0];
        assert_eq!(
            [&results["score"], &test["score"], &test["max_score"]],
            [score, score, 5.0],
            "{test}"
        );
        assert_eq!(test["status"], if score == 5.0 { "passed" } else { "failed" });
        assert_eq!([&test["name"], &test["visibility"]], ["a", "after_due_date"]);
        assert!(test["output"].as_str().unwrap().contains(explanation), "{test}");
    }
    assert!(folder.trilane("grade . better").succeeds().stdout.ends_with("Score: 5 of 5\n"));
    folder.trilane("grade . same").exits(1);
    folder.trilane("grade . same -o same").fails(&["same"]);
    Ok(())
}

fn a_faulty_assignment_is_refused(folder: &Folder) -> Verdict {
    prepare(folder)?;
    for (old, new, cause) in [
        ("format = 1", "format = 2", "reads format 1, not 2"),
        ("hint", "hnit", "unknown field `hnit`"),
        ("0.98", "98", "the test `a`: a `goal` is a fraction"),
        ("points = 2", "points = -2", "`points` must be"),
        ("a.ll", "gone.ll", "gone.ll"),
        ("-O0", "--fast", "a.ll: it fails without a submission"),
    ] {
        folder.write("a.toml", ASSIGNMENT.replace(old, new));
        folder.trilane("grade a.toml same -o results.json").fails(&[cause]);
        assert!(!folder.path("results.json").exists());
    }
    Ok(())
}

fn quiet_leaves_out_only_the_summary(folder: &Folder) -> Verdict {
    let file = folder.copy(&project("examples/mandelbrot.ll"));
    let loud = folder.trilane(&format!("run {file}")).succeeds();
    assert!(loud.stderr.contains("cycles"));
    for line in [format!("run {file} --quiet"), format!("-q run {file}")] {
        assert_eq!(folder.trilane(&line).prints(&loud.stdout).stderr, "");
    }
    assert_eq!(folder.trilane(&format!("explain {file} -q -o a.html")).succeeds().stderr, "");
    folder.trilane("run absent.ll --quiet").fails(&["absent.ll"]);
    Ok(())
}
