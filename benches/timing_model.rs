//! The timing model beside the RTL under Verilator: its error, and its speed in cycles a second.
//!
//! ```sh
//! NYUZI_RTL_MODELS=path/to/model:path/to/other cargo bench --bench timing_model
//! ```
//!
//! Each model says how it is configured, and the simulator is set to match. Speeds are of whole
//! processes, by processor time, less their start-up. `TRILANE` may name another build of the command.

use std::error::Error;
use std::io::sink;
use std::path::Path;
use std::process::{Command, Stdio};

use criterion::{Criterion, Throughput};
use trilane_runtime::{BuildOptions, Input, Program, Target};
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EMPTY: &str = "sim/tests/nyuzi/timing/startup_t1.hex";
/// One thread of scalar code, one of vector code, and three programs on all threads.
const PROGRAMS: [&str; 5] = [
    "benches/programs/sort.c -DSCALE=2",
    "benches/programs/sgemm.c -DSCALE=4",
    "examples/nyuzi/blur.c",
    "examples/mandelbrot.ll",
    "examples/kernels/matmul.cu",
];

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

/// What a command printed, and its mean processor seconds over a second or more.
struct Measured {
    text: String,
    seconds: f64,
}

impl Measured {
    fn of(command: &mut Command) -> Result<Self> {
        let (mut text, mut seconds, mut runs) = (String::new(), 0.0, 0.0);
        while seconds < 1.0 {
            let log = tempfile::NamedTempFile::new()?;
            command
                .stdin(Stdio::null())
                .stdout(log.as_file().try_clone()?)
                .stderr(log.as_file().try_clone()?);
            let usage = command.spawn()?.wait4()?.rusage;
            text = std::fs::read_to_string(log.path())?;
            (seconds, runs) = (seconds + (usage.utime + usage.stime).as_secs_f64(), runs + 1.0);
        }
        Ok(Self { text, seconds: seconds / runs })
    }

    fn cycles(&self) -> Result<f64> {
        let before = self.text.split_once(" cycles").map(|(before, _)| before);
        let count = before.and_then(|it| it.rsplit(' ').next()?.parse().ok());
        Ok(count.ok_or_else(|| format!("no count of cycles in: {}", self.text))?)
    }
}

/// The settings for a model whose first line is `cores 1|threads per core 4|l1i$ 16k 4 ways|...`.
fn settings(banner: &str) -> Result<Vec<String>> {
    let words = banner.split([' ', '|']).map(|word| word.trim_end_matches('k'));
    let numbers: Vec<u32> = words.filter_map(|word| word.parse().ok()).take(8).collect();
    let [cores, threads, ref caches @ ..] = numbers[..] else {
        return Err(format!("no configuration in: {banner}").into());
    };
    let mut settings = vec![format!("cores={cores}"), format!("threads={threads}")];
    for (name, [kibibytes, ways]) in ["l1i", "l1d", "l2"].iter().zip(caches.as_chunks().0) {
        settings.push(format!("{name}.sets={}", kibibytes * 1024 / 64 / ways));
        settings.push(format!("{name}.ways={ways}"));
    }
    Ok(settings)
}

fn beside_the_rtl(model: &Path) -> Result<()> {
    let trilane = std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into());
    let rtl =
        |image: &Path| Measured::of(Command::new(model).arg(format!("+bin={}", image.display())));
    let (empty, folder) = (rtl(Path::new(EMPTY))?, tempfile::tempdir()?);
    let (settings, image) = (settings(&empty.text)?, folder.path().join("image.hex"));
    println!("{}", settings.join(" "));
    let (mut product, mut errors) = (1.0_f64, 0.0);
    for program in PROGRAMS {
        let mut compile = Command::new(&trilane);
        compile.arg("compile").args(program.split(' ')).arg("-o").arg(&image);
        compile.status()?.success().then_some(()).ok_or("a program did not compile")?;
        let mut run = Command::new(&trilane);
        run.arg("run").arg(&image).args(["--set=extensions=false", "--set=float=rtl"]);
        run.args(settings.iter().map(|setting| format!("--set={setting}")));
        let (theirs, ours) = (rtl(&image)?, Measured::of(&mut run)?);
        let loading = Measured::of(run.arg("--max-cycles=1"))?;
        let (cycles, error) = (ours.cycles()?, 100.0 * (ours.cycles()? / theirs.cycles()? - 1.0));
        let speed = cycles / (ours.seconds - loading.seconds);
        let reference = (theirs.cycles()? - empty.cycles()?) / (theirs.seconds - empty.seconds);
        let ratio = speed / reference;
        println!(
            "  {program:36}{cycles:9} cycles, {error:+.3}%; {speed:9.0} a second against {reference:6.0}, {ratio:.0}x"
        );
        (product, errors) = (product * ratio, errors + error.abs());
    }
    let count = PROGRAMS.len() as f64;
    println!(
        "  mean error {:.3}%; {:.0}x the RTL, geometric mean",
        errors / count,
        product.powf(count.recip())
    );
    Ok(())
}

fn main() -> Result<()> {
    match std::env::var_os("NYUZI_RTL_MODELS") {
        Some(models) => {
            std::env::split_paths(&models).try_for_each(|model| beside_the_rtl(&model))?
        }
        None => println!("comparison skipped: NYUZI_RTL_MODELS names no Verilator model"),
    }
    in_process(&mut Criterion::default().configure_from_args())
}
