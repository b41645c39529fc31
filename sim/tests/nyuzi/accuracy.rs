//! The simulator against measurements of the RTL. `--nocapture` prints the comparison.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use trilane_isa::{elf, hex};
use trilane_sim::nyuzi::{Mode, Stop};

use crate::support::{MODES, local, run, table};

/// The settings for a row of `configs.tsv`.
fn settings(row: &HashMap<String, String>) -> String {
    let mut settings = format!("cores={} threads={}", row["NUM_CORES"], row["THREADS_PER_CORE"]);
    for key in ["l1i.sets", "l1i.ways", "l1d.sets", "l1d.ways", "l2.sets", "l2.ways"] {
        settings += &format!(" {key}={}", row[&key.replace('.', "_").to_uppercase()]);
    }
    settings
}

/// The distance of `cycles` from a range, in percent.
fn error(cycles: u64, least: u64, most: u64) -> f64 {
    100.0 * cycles.abs_diff(cycles.clamp(least, most)) as f64 / least as f64
}

fn hold(errors: &[f64], worst_allowed: f64) {
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    let worst = errors.iter().copied().fold(0.0, f64::max);
    println!("{} runs: mean error {mean:.4}%, worst {worst:.3}%", errors.len());
    assert!(mean <= 0.2 && worst <= worst_allowed);
}

/// Rows that the RTL's seed does not move must match in every column. The others must come within
/// 0.5% of the RTL's range. A dash is a count that was not measured.
fn check_corpus(folder: &Path, rows: &str) {
    let configs = table(&folder.join("configs.tsv"));
    let (mut failures, mut errors) = (Vec::new(), Vec::new());
    for row in table(&folder.join(rows)) {
        let (program, config) = (&row["program"], &row["config"]);
        let text = fs::read_to_string(folder.join(format!("{program}.hex"))).unwrap();
        let settings = settings(configs.iter().find(|it| it["config"] == *config).unwrap());
        let [fast, timed] = MODES.map(|mode| run(&hex::read(&text).unwrap(), &settings, mode));
        for run in [&fast, &timed] {
            assert_eq!(run.stop, Stop::Exited(0), "{program} {config}");
            assert_eq!(run.output.trim_end(), row["output"], "{program} {config}");
        }
        let stats = timed.machine.stats();
        if program.ends_with("_t1") {
            assert_eq!(fast.machine.stats().instructions, stats.instructions, "{program}");
        }
        let rtl = |column: &str| row[column].parse::<u64>().unwrap();
        let (least, most) = (rtl("cycles_min"), rtl("cycles_max"));
        println!("{program:20}{config:10}{:8} against {least} to {most}", stats.cycles);
        let counts = [
            ("cycles", stats.cycles),
            ("instructions_retired", stats.instructions),
            ("issued", stats.events.issued),
            ("l1i_misses", stats.events.l1i_misses),
            ("l1d_misses", stats.events.l1d_misses),
            ("store_rollbacks", stats.events.store_rollbacks),
            ("l2_fills", stats.l2.l2_fills),
            ("l2_writebacks", stats.l2.l2_writebacks),
        ];
        errors.push(error(stats.cycles, least, most));
        for (column, ours) in counts {
            if row[column] != "-" && ours != rtl(column) && least == most {
                failures.push(format!("{program} {config} {column}: {ours}, not {}", rtl(column)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    hold(&errors, 0.5);
}

#[test]
fn the_timing_programs_match_the_rtl() {
    check_corpus(&local("timing"), "rtl.tsv");
}

/// Interrupts, devices, cache control, and caches of other shapes.
#[test]
fn rarer_programs_and_machines_match_the_rtl() {
    check_corpus(&local("timing"), "rare.tsv");
}

#[test]
fn upstream_built_programs_match_the_rtl() {
    let folder = local("../../../tests/programs");
    let mut errors = Vec::new();
    for row in table(&folder.join("baseline.tsv")) {
        let path = folder.join(&row["program"]);
        let file = elf::read(&fs::read(path.with_extension("elf")).unwrap()).unwrap();
        let elf::File::Executable(image) = file else { panic!("{path:?} is not an executable") };
        for mode in MODES {
            let run = run(&image, "", mode);
            let stats = run.machine.stats();
            assert_eq!(run.stop, Stop::Exited(0), "{path:?}");
            assert_eq!(run.output, fs::read_to_string(path.with_extension("out")).unwrap());
            assert_eq!(stats.instructions.to_string(), row["instructions"], "{path:?}");
            if mode == Mode::Timed {
                let rtl: u64 = row["rtl_cycles"].parse().unwrap();
                println!("{:20}{:8} against {rtl}", row["program"], stats.cycles);
                errors.push(error(stats.cycles, rtl, rtl));
            }
        }
    }
    hold(&errors, 1.0);
}
