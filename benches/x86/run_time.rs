//! Both compilers get the same IR, and `trilane run` loads both objects with the same runtime.

use std::path::Path;
use std::process::Command;

use crate::Setting;
use crate::process::{Usage, best_of, compilers, measure, trilane};

const ROUNDS: usize = 3;

/// Each program, and the `SCALE` at which it runs for about a fifth of a second.
const PROGRAMS: [(&str, u32); 11] = [
    ("bfs", 14_000),
    ("chase", 10_000),
    ("fir", 60_000),
    ("hashtab", 10_000),
    ("interp", 40_000),
    ("mandel", 10_000),
    ("queens", 20_000),
    ("sgemm", 8_000),
    ("sha256", 20_000),
    ("sort", 10_000),
    ("stencil", 16_000),
];

pub fn print(setting: &Setting) {
    let mut ratios = Vec::new();
    let mut row = |name: &str, [ours, theirs]: [f64; 2]| {
        if ratios.is_empty() {
            println!("{:<20}{:>12}{:>12}{:>8}", "run time (ms)", "trilane", "llc-19 -O2", "ratio");
        }
        println!("{name:<20}{ours:>12.3}{theirs:>12.3}{:>8.2}", ours / theirs);
        ratios.push(ours / theirs);
    };
    for (name, scale) in PROGRAMS.into_iter().filter(|it| setting.wants("run", it.0)) {
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/programs/{name}.c"));
        let (mut clang, ir) = (Command::new("clang-19"), setting.path("program.ll"));
        clang.args(["-O2", "-mavx2", "-S", "-emit-llvm", &format!("-DSCALE={scale}")]);
        measure(clang.arg(source).arg("-o").arg(&ir));
        row(name, race(setting, &ir, None, |usage| usage.seconds * 1e3));
    }
    if let Some(folder) = setting.blur.as_ref().filter(|_| setting.wants("run", "blur")) {
        let [blur, main] = ["blur.ll", "blur-main.ll"].map(|name| folder.join(name));
        row("blur, median pass", race(setting, &blur, Some(&main), median_pass));
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::max) {
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        println!("{:<44}{mean:>8.2}\n{:<44}{worst:>8.2}\n", "geometric mean", "worst");
    }
}

fn race(setting: &Setting, ir: &Path, main: Option<&Path>, cost: fn(&Usage) -> f64) -> [f64; 2] {
    let objects = ["ours.o", "theirs.o"].map(|name| setting.path(name));
    for mut compiler in compilers("-O2", ir, [&objects[0], &objects[1]]) {
        measure(&mut compiler);
    }
    let mut runs = objects.map(|object| {
        let mut run = trilane("run");
        run.arg(object).args(main);
        run
    });
    // The blur repeats itself.
    let best = best_of(if main.is_some() { 1 } else { ROUNDS }, &mut runs, cost);
    let [ours, theirs] = best.each_ref().map(|usage| {
        usage.output.lines().filter(|line| !line.ends_with(" ms")).collect::<Vec<_>>()
    });
    assert_eq!(ours, theirs, "{}", ir.display());
    best.each_ref().map(cost)
}

/// The blur times itself, and prints `Timing: MEDIAN | ...`.
fn median_pass(usage: &Usage) -> f64 {
    let mut words = usage.output.split_whitespace().skip_while(|&word| word != "Timing:");
    words.nth(1).and_then(|word| word.parse().ok()).expect("the blur prints its median")
}
