//! Checks that ten times the input costs at most 15 times the time and memory, from text to object.
//!
//! `cargo bench --bench growth [-- FILTER...]`; `TRILANE` names another build of the command. Time
//! is CPU time, so a busy machine matters little, and the cost of a tiny input is taken off.

use std::fmt::Write;
use std::process::{Command, ExitCode};

use wait4::Wait4;

const SMALL: usize = 4000;
const LIMIT: f64 = 15.0;

type Shape = fn(usize) -> String;
const SHAPES: [(&str, Shape); 7] = [
    ("blocks", blocks),
    ("loops", loops),
    ("phis", phis),
    ("phi-operands", |count| switch(count, 1, true)),
    ("dense-cases", |count| switch(count, 1, false)),
    ("sparse-cases", |count| switch(count, 1009, false)),
    ("arguments", arguments),
];
const TARGETS: [&str; 3] = ["nyuzi", "x86", "ptx"];

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

/// Conditional calls, one after another.
fn blocks(count: usize) -> String {
    let step = |n| {
        let next = n + 1;
        format!(
            "b{n}:\n%c{n} = icmp ult i32 %v{n}, %x\nbr i1 %c{n}, label %t{n}, label %j{n}\n\
             t{n}:\n%r{n} = call i32 @g(i32 %v{n})\nbr label %j{n}\n\
             j{n}:\n%v{next} = phi i32 [ %v{n}, %b{n} ], [ %r{n}, %t{n} ]\nbr label %b{next}\n"
        )
    };
    let steps = each(count, step);
    format!(
        "declare i32 @g(i32)\ndefine i32 @f(i32 %v0, i32 %x) {{\n{steps}b{count}:\nret i32 %v{count}\n}}"
    )
}

/// Small loops, one after another.
fn loops(count: usize) -> String {
    let step = |n| {
        let next = n + 1;
        format!(
            "b{next}:\n%i{n} = phi i32 [ 0, %b{n} ], [ %j{n}, %b{next} ]\nstore volatile i32 %i{n}, ptr %p\n\
             %j{n} = add i32 %i{n}, 1\n%c{n} = icmp ult i32 %j{n}, %x\nbr i1 %c{n}, label %b{next}, label %b{}\n",
            next + 1
        )
    };
    let steps = each(count, step);
    format!(
        "define void @f(ptr %p, i32 %x) {{\nb0:\nbr label %b1\n{steps}b{}:\nret void\n}}",
        count + 1
    )
}

/// One loop, round which every value is live.
fn phis(count: usize) -> String {
    let phis = each(count, |n| {
        format!("%v{n} = phi i32 [ {n}, %entry ], [ %w{}, %loop ]\n", (n + 1) % count)
    });
    let sums = each(count, |n| format!("%w{n} = add i32 %v{n}, %x\n"));
    format!(
        "define i32 @f(i32 %x) {{\nentry:\nbr label %loop\nloop:\n{phis}{sums}%c = icmp ult i32 %w0, %x\n\
         br i1 %c, label %loop, label %done\ndone:\nret i32 %w1\n}}"
    )
}

/// A switch whose cases meet again, in one phi or with a store each.
fn switch(count: usize, spacing: usize, has_phi: bool) -> String {
    let mut text =
        "define i32 @f(i32 %x, ptr %p) {\nentry:\nswitch i32 %x, label %done [\n".to_owned();
    text += &each(count, |n| format!("i32 {}, label %b{n}\n", n * spacing));
    text += "]\n";
    text += &each(count, |n| {
        format!("b{n}:\n%v{n} = add i32 %x, {n}\nstore i32 %v{n}, ptr %p\nbr label %done\n")
    });
    let sources = list(count, |n| format!("[ %v{n}, %b{n} ]"));
    let result = if has_phi {
        format!("phi i32 [ 0, %entry ], {sources}")
    } else {
        "add i32 %x, 1".to_owned()
    };
    _ = write!(text, "done:\n%r = {result}\nret i32 %r\n}}");
    text
}

/// A function that passes its arguments on in the opposite order.
fn arguments(count: usize) -> String {
    let (forward, backward) = (
        list(count, |n| format!("i32 %a{n}")),
        list(count, |n| format!("i32 %a{}", count - 1 - n)),
    );
    format!(
        "declare i32 @g({forward})\ndefine i32 @f({forward}) {{\n%r = call i32 @g({backward})\nret i32 %r\n}}"
    )
}

/// The least seconds and bytes of a few compilations.
fn measure(text: &str, target: &str) -> [f64; 2] {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let source = folder.path().join("growth.ll");
    std::fs::write(&source, text).expect("the source can be written");
    let output = folder.path().join(if target == "ptx" { "growth.ptx" } else { "growth.o" });
    (0..3).fold([f64::MAX; 2], |[time, memory], _| {
        let mut command = Command::new(
            std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into()),
        );
        command.args(["compile", "--target", target]).arg(&source).arg("-o").arg(&output);
        let ended = command.spawn().and_then(Wait4::wait4).expect("the command runs");
        assert!(ended.status.success(), "{}", ended.status);
        let usage = ended.rusage;
        [time.min((usage.utime + usage.stime).as_secs_f64()), memory.min(usage.maxrss as f64)]
    })
}

fn main() -> ExitCode {
    let (flags, filters): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with('-'));
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut worst = 0f64;
    println!("{:<20}{:>20}{:>26}", format!("{SMALL} to {}", 10 * SMALL), "time", "memory");
    for ((shape, write), target) in
        SHAPES.into_iter().flat_map(|shape| TARGETS.map(|target| (shape, target)))
    {
        let name = format!("{shape} {target}");
        if filters.iter().all(|filter| name.contains(filter)) {
            let [tiny, small, large] =
                [2, SMALL, 10 * SMALL].map(|count| measure(&write(count), target));
            let [time, memory] =
                [0, 1].map(|index| (large[index] - tiny[index]) / (small[index] - tiny[index]));
            println!(
                "{name:<20}{:>8.0} ms{time:>8.1}x{:>14.0} MB{memory:>8.1}x",
                large[0] * 1e3,
                large[1] / 1e6
            );
            worst = worst.max(time).max(memory);
        }
    }
    if worst > LIMIT { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
