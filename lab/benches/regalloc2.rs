//! Linear scan beside the regalloc2 crate, on the same problems and under one cost model.
//!
//! ```sh
//! trilane regalloc dump PROGRAM.ll --target x86 -o cases
//! cargo bench -p trilane-lab --features regalloc2 --bench regalloc2 -- "$PWD"/cases/*.json
//! ```
//!
//! Each time is the least of several runs, from the function to the list of moves.

use std::time::Duration;

use trilane_codegen::case::Case;
use trilane_codegen::regalloc::{LinearScan, Problem, Regalloc2};

/// The command's own.
#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 5;

fn ours(case: &Case) -> (Duration, f64) {
    let solutions = [(); RUNS].map(|()| case.solve(&LinearScan::default()).unwrap());
    (solutions.iter().map(|it| it.time).min().unwrap(), solutions[0].cost.total())
}

/// Nothing if it refuses the case.
fn theirs(case: &Case) -> Option<(Duration, f64)> {
    let time = Regalloc2::time(&Problem::new(&case.body, &case.offered().ok()?), RUNS).ok()?;
    Some((time, case.solve(&Regalloc2).ok()?.cost.total()))
}

fn compare(title: &str, cases: &[Case]) {
    // Taking turns on each function, both meet the same load on the machine.
    let all = Vec::from_iter(cases.iter().filter_map(|it| Some((it, [theirs(it)?, ours(it)]))));
    let instructions: usize = all.iter().map(|it| it.0.body.instructions.len()).sum();
    let times = [0, 1].map(|side| all.iter().map(|it| it.1[side].0).sum::<Duration>());
    let costs = [0, 1].map(|side| all.iter().map(|it| it.1[side].1).sum::<f64>());
    let each = times.map(|time| time.as_nanos() / instructions.max(1) as u128);
    let logarithms: f64 = all.iter().map(|(_, it)| ((1.0 + it[1].1) / (1.0 + it[0].1)).ln()).sum();
    println!("{title}: {} of {} functions, {instructions} instructions", all.len(), cases.len());
    println!("  regalloc2 takes {} ns an instruction, and linear scan {}", each[0], each[1]);
    println!("  it is {:.2}x as fast", times[0].div_duration_f64(times[1]));
    let mean = (logarithms / all.len() as f64).exp();
    println!("  its cost is {:.2}x in sum, {mean:.2}x in geometric mean", costs[1] / costs[0]);
}

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let read = |path| Case::from_json(&std::fs::read_to_string(path).unwrap()).unwrap();
    if !paths.is_empty() {
        return compare("the files", &Vec::from_iter(paths.iter().map(read)));
    }
    compare("generated", &Vec::from_iter((0..200).map(|seed| Case::random(seed, 4))));
    println!("growth of linear scan:");
    for case in [26, 260, 2700].map(|regions| Case::random(1, regions)) {
        let (time, instructions) = (ours(&case).0, case.body.instructions.len());
        println!(
            "  {instructions:7} instructions: {} ns each",
            time.as_nanos() / instructions as u128
        );
    }
}
