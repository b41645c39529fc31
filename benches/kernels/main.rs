//! What the vectoriser gains on the example kernels, and its x86 code beside PoCL's.
//!
//! `cargo bench --bench kernels [-- gain | pocl]` prints both tables, or one. PoCL needs Debian's
//! `pocl-opencl-icd` and `ocl-icd-opencl-dev`. `TRILANE` names another build of the command.
//!
//! Nyuzi's times are simulated. The others are the quickest of many runs on one core.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Processes take turns this often, so that a busy moment of the host spoils neither side.
const ROUNDS: usize = 3;

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|cause| format!("{command:?}: {cause}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn on_one_core(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", "0"]).arg(program.as_ref());
    command
}

fn trilane_run() -> Command {
    let mut command =
        on_one_core(std::env::var_os("TRILANE").unwrap_or(env!("CARGO_BIN_EXE_trilane").into()));
    command.arg("run");
    command
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

/// The time of an example's scalar form over that of its vector form. `arguments` are its own.
fn gain(source: &Path, target: &str, arguments: [&str; 2], rounds: usize) -> Result<f64> {
    let (mut best, mut checksums) = ([f64::INFINITY; 2], Vec::new());
    for _ in 0..rounds {
        for (best, flag) in best.iter_mut().zip([Some("--no-vectorize"), None]) {
            let mut command = trilane_run();
            let text = output(
                command.arg(source).args(["--target", target]).args(flag).arg("--").args(arguments),
            )?;
            let ["microseconds", time, "checksum", checksum] =
                text.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return Err(format!("{command:?} printed {text}").into());
            };
            *best = best.min(time.parse()?);
            checksums.push(checksum.to_owned());
        }
    }
    checksums.dedup();
    assert_eq!(checksums.len(), 1, "the forms of {} disagree", source.display());
    Ok(best[0] / best[1])
}

fn print_gains() -> Result<()> {
    let mut sources: Vec<_> =
        Path::new("examples/kernels").read_dir()?.flatten().map(|it| it.path()).collect();
    sources.retain(|path| path.extension().is_some_and(|it| it == "cu"));
    sources.sort();
    println!("{:16}{:>8}{:>8}", "scalar / vector", "Nyuzi", "x86");
    let (mut on_nyuzi, mut on_x86) = (Vec::new(), Vec::new());
    for source in sources {
        let nyuzi = *on_nyuzi.push_mut(gain(&source, "nyuzi", ["8", "2"], 1)?);
        let x86 = *on_x86.push_mut(gain(&source, "x86", ["64", "50"], ROUNDS)?);
        println!("{:16}{nyuzi:8.1}{x86:8.1}", source.file_stem().unwrap_or_default().display());
    }
    println!(
        "{:16}{:8.1}{:8.1}\n",
        "geometric mean",
        geometric_mean(&on_nyuzi),
        geometric_mean(&on_x86)
    );
    Ok(())
}

/// A line that `host.c` prints.
struct Row {
    name: String,
    microseconds: f64,
    checksum: String,
}

/// Runs a build of `host.c`, and keeps in `best` the quickest row so far of each kernel.
fn improve(best: &mut Vec<Row>, command: &mut Command) -> Result<()> {
    for (index, line) in output(command)?.lines().enumerate() {
        let [name, time, checksum] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err(format!("{command:?} printed {line}").into());
        };
        let row = Row { name: name.into(), microseconds: time.parse()?, checksum: checksum.into() };
        match best.get_mut(index) {
            Some(known) => known.microseconds = known.microseconds.min(row.microseconds),
            None => best.push(row),
        }
    }
    Ok(())
}

fn print_pocl() -> Result<()> {
    let ([host, kernels], folder) =
        (["benches/kernels/host.c", "benches/kernels/kernels.cl"], tempfile::tempdir()?);
    let (peer, icd) = (folder.path().join("host"), "/etc/OpenCL/vendors/pocl.icd");
    let built =
        output(Command::new("cc").args(["-O2", "-DOPENCL", host, "-lOpenCL", "-o"]).arg(&peer));
    if built.is_err() || !Path::new(icd).exists() {
        println!("PoCL skipped: it needs cc, pocl-opencl-icd and ocl-icd-opencl-dev");
        return Ok(());
    }
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        improve(&mut ours, trilane_run().args([host, kernels, "--target", "x86"]))?;
        let mut pocl = on_one_core(&peer);
        pocl.env("OCL_ICD_VENDORS", icd)
            .env("POCL_MAX_PTHREAD_COUNT", "1")
            .env("POCL_CACHE_DIR", folder.path());
        improve(&mut theirs, pocl.stdin(File::open(kernels)?))?;
    }
    println!("{:16}{:>10}{:>10}{:>8}", "microseconds", "trilane", "PoCL", "ratio");
    let mut ratios = Vec::new();
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours.checksum, theirs.checksum, "{} disagrees with PoCL", ours.name);
        let ratio = *ratios.push_mut(ours.microseconds / theirs.microseconds);
        println!(
            "{:16}{:10.0}{:10.0}{ratio:8.2}",
            ours.name, ours.microseconds, theirs.microseconds
        );
    }
    println!("{:36}{:8.2}", "geometric mean", geometric_mean(&ratios));
    Ok(())
}

fn main() -> Result<()> {
    if let Err(why) = trilane_runtime::Target::X86.check_host() {
        println!("skipped: {why}");
        return Ok(());
    }
    let names: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_wanted = |table: &str| names.is_empty() || names.iter().any(|it| it == table);
    if is_wanted("gain") {
        print_gains()?;
    }
    if is_wanted("pocl") {
        print_pocl()?;
    }
    Ok(())
}
