//! Checks that ten times the input costs at most 15 times the time and memory.
//!
//! `cargo bench --bench growth [-- FILTER...]`; `TRILANE` names another build of the command. Time
//! is CPU time, so a busy machine matters little, and the cost of a tiny input is taken off.

use std::fmt::Write;
use std::process::{Command, ExitCode, Stdio};

use wait4::Wait4;

const SMALL: usize = 4000;
const LIMIT: f64 = 15.0;

type Shape = fn(usize) -> String;
/// Inputs that cost too much to start at [`SMALL`]: the first size, and the command.
const OTHERS: [(&str, Shape, usize, &str); 4] = [
    ("verify", live_values, 25, "compile --verify -o growth.o"),
    ("barriers", barriers, 100, "compile -o growth.elf"),
    ("accesses", accesses, 800, "compile -o growth.o"),
    ("sweep-report", sweep, 300, "sweep growth.s"),
];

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

/// Values that all live across as many branches.
fn live_values(count: usize) -> String {
    let loads = each(count, |n| format!("%v{n} = load volatile i32, ptr %p\n"));
    let branches = each(count, |n| {
        format!(
            "b{n}:\n%c{n} = icmp ult i32 %v{n}, %x\nbr i1 %c{n}, label %t{n}, label %b{0}\nt{n}:\ncall void @g()\nbr label %b{0}\n",
            n + 1
        )
    });
    let stores = each(count, |n| format!("store volatile i32 %v{n}, ptr %p\n"));
    format!(
        "declare void @g()\ndefine void @f(ptr %p, i32 %x) {{\n{loads}br label %b0\n{branches}b{count}:\n{stores}ret void\n}}"
    )
}

/// A kernel that hands a value round its block, with a barrier at each step.
fn barriers(count: usize) -> String {
    let steps = each(count, |n| {
        format!(
            "store i32 %v{n}, ptr %own\ncall void @llvm.nvvm.barrier0()\n%w{n} = load i32, ptr %p\n%v{} = add i32 %v{n}, %w{n}\n",
            n + 1
        )
    });
    format!(
        "declare void @llvm.nvvm.barrier0()\ndeclare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\ndeclare void @trilane_launch(ptr, ptr, ptr)\n\
         define void @k(ptr %p) {{\n%v0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n%own = getelementptr i32, ptr %p, i32 %v0\n{steps}ret void\n}}\n\
         define void @main(i32 %n, ptr %p) {{\ncall void @trilane_launch(ptr @k, ptr %p, ptr %p)\nret void\n}}"
    )
}

/// One block of loads and stores through two pointers.
fn accesses(count: usize) -> String {
    let steps = each(count / 2, |n| {
        format!(
            "%a{n} = getelementptr i32, ptr %p, i32 {n}\n%v{n} = load i32, ptr %a{n}\n%b{n} = getelementptr i32, ptr %q, i32 {n}\nstore i32 %v{n}, ptr %b{n}\n"
        )
    });
    format!("define void @f(ptr %p, ptr %q) {{\n{steps}ret void\n}}")
}

/// A sweep's description. The runs after the first find every result in the cache.
fn sweep(count: usize) -> String {
    format!("[set]\nmemory = 65536\n[vary]\nseed = [{}]", list(count, |n| n.to_string()))
}

/// The least seconds and bytes of a few runs of the command.
fn measure(text: &str, arguments: &str) -> [f64; 2] {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let source = folder.path().join(if arguments.starts_with("sweep") {
        "growth.toml"
    } else {
        "growth.ll"
    });
    std::fs::write(
        folder.path().join("growth.s"),
        ".globl _start\n_start: move s0, -1\nsetcr s0, 20",
    )
    .expect("it can be written");
    std::fs::write(&source, text).expect("the source can be written");

    (0..3).fold([f64::MAX; 2], |[time, memory], _| {
        let mut command = Command::new(
            std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into()),
        );
        command
            .args(arguments.split(' '))
            .arg(&source)
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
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
    println!("{:<20}{:>20}{:>26}", "ten times the size", "time", "memory");
    let on = |(shape, write): (&str, Shape)| {
        TARGETS.map(|target| {
            (
                format!("{shape} {target}"),
                write,
                SMALL,
                format!("compile --target {target} -o growth.out"),
            )
        })
    };
    let others = OTHERS
        .map(|(name, write, small, command)| (name.to_owned(), write, small, command.to_owned()));
    for (name, write, small, command) in SHAPES.into_iter().flat_map(on).chain(others) {
        if filters.iter().all(|filter| name.contains(filter)) {
            let [tiny, small, large] =
                [2, small, 10 * small].map(|count| measure(&write(count), &command));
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
