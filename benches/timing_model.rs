//! The simulator's speed in cycles a second, and that of the RTL under Verilator beside it.
//!
//! ```sh
//! NYUZI_RTL=path/to/model NYUZI_RTL_4_CORES=path/to/other cargo bench --bench timing_model
//! ```
//!
//! The ratios are of whole processes, by processor time, less that of a program that does nothing.
//! `TRILANE` may name another build of the command for them.

use std::error::Error;
use std::ffi::OsString;
use std::io::sink;
use std::path::Path;
use std::process::{Command, Stdio};

use criterion::{Criterion, Throughput};
use trilane_runtime::{BuildOptions, Input, Program, Target};
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EMPTY: &str = "sim/tests/nyuzi/timing/startup_t1.hex";
/// One thread of scalar code, one of vector code, and all threads.
const PROGRAMS: [&str; 3] =
    ["benches/programs/sort.c", "benches/programs/sgemm.c", "examples/mandelbrot.ll"];

fn in_process(criterion: &mut Criterion) -> Result<()> {
    let program = Program::new(vec![Input::read("examples/mandelbrot.ll")?], Target::Nyuzi)?;
    let image = program.executable(&BuildOptions::default())?.image;
    let mut group = criterion.benchmark_group("simulator");
    for (mode, cores) in [(Mode::Timed, 1), (Mode::Timed, 4), (Mode::Timed, 16), (Mode::Fast, 1)] {
        let mut config = Config::default();
        config.cores = cores;
        let run = || -> Result<u64> {
            let mut machine = Machine::new(&config, &image)?;
            machine.run(mode, &Limits::default(), &mut sink())?;
            Ok(machine.clock())
        };
        group.throughput(Throughput::Elements(run()?));
        group.bench_function(format!("{mode:?}, {cores} cores"), |bencher| bencher.iter(run));
    }
    group.finish();
    Ok(())
}

/// The cycles that `command` reports, and its mean processor seconds over half a second or more.
fn measure(mut command: Command) -> Result<(f64, f64)> {
    let (mut cycles, mut seconds, mut runs) = (0.0, 0.0, 0.0);
    while seconds < 0.5 {
        let log = tempfile::NamedTempFile::new()?;
        command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?);
        let usage = command.spawn()?.wait4()?.rusage;
        let text = std::fs::read_to_string(log.path())?;
        let count = text
            .split_once(" cycles")
            .and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
        cycles = count.ok_or_else(|| format!("{command:?} gave no cycles: {text}"))?;
        (seconds, runs) = (seconds + (usage.utime + usage.stime).as_secs_f64(), runs + 1.0);
    }
    Ok((cycles, seconds / runs))
}

fn beside_the_rtl(cores: u32, model: &OsString) -> Result<()> {
    let trilane = std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into());
    let both = |image: &Path| -> Result<[(f64, f64); 2]> {
        let (mut ours, mut theirs) = (Command::new(&trilane), Command::new(model));
        ours.arg("run").arg(image).arg(format!("--set=cores={cores}"));
        theirs.arg(format!("+bin={}", image.display()));
        Ok([measure(ours)?, measure(theirs)?])
    };
    let (empty, folder, mut product) = (both(Path::new(EMPTY))?, tempfile::tempdir()?, 1.0_f64);
    for program in PROGRAMS {
        let image = folder.path().join("image.hex");
        let compiled =
            Command::new(&trilane).args(["compile", program, "-o"]).arg(&image).status()?;
        compiled.success().then_some(()).ok_or("a program did not compile")?;
        let runs = both(&image)?;
        let [ours, theirs] =
            [0, 1].map(|side| (runs[side].0 - empty[side].0) / (runs[side].1 - empty[side].1));
        println!(
            "{cores} cores, {program}: {ours:.0} cycles a second against {theirs:.0}, {:.0}x",
            ours / theirs
        );
        product *= ours / theirs;
    }
    println!(
        "{cores} cores: {:.0}x the RTL, geometric mean",
        product.powf(1.0 / PROGRAMS.len() as f64)
    );
    Ok(())
}

fn main() -> Result<()> {
    for (cores, variable) in [(1, "NYUZI_RTL"), (4, "NYUZI_RTL_4_CORES")] {
        match std::env::var_os(variable) {
            Some(model) => beside_the_rtl(cores, &model)?,
            None => println!("ratio skipped: {variable} does not name a Verilator model"),
        }
    }
    in_process(&mut Criterion::default().configure_from_args())
}
