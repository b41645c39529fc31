//! Times `trilane run --fast`, translated and interpreted, beside upstream's emulator.
//!
//! ```sh
//! NYUZI_EMULATOR=path/to/nyuzi_emulator cargo bench --bench fast_mode -- PROGRAM.elf...
//! ```
//!
//! Each figure is for a whole process. Speeds use processor time, so other load matters little.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A command is repeated until it has used this many seconds.
const MEASURED_SECONDS: f64 = 2.0;

const HELLO: &str = r#"
@text = constant [13 x i8] c"hello, world\00"
declare i32 @puts(ptr)
define i32 @main() {
  call i32 @puts(ptr @text)
  ret i32 0
}"#;

fn trilane(subcommand: &str, file: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    command.arg(subcommand).arg(file);
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(output.stdout)
}

/// The mean processor seconds of a run of `command`, whose output must start with `expected`.
fn seconds(command: &mut Command, expected: &[u8]) -> Result<f64> {
    let (mut total, mut runs) = (0.0, 0.0);
    while total < MEASURED_SECONDS {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let printed = std::io::read_to_string(child.stdout.take().ok_or("no pipe")?)?;
        let usage = child.wait4()?.rusage;
        if !printed.as_bytes().starts_with(expected) {
            return Err(format!("{command:?} printed something else").into());
        }
        (total, runs) = (total + (usage.utime + usage.stime).as_secs_f64(), runs + 1.0);
    }
    Ok(total / runs)
}

fn compare(program: &Path, emulator: Option<&Path>, folder: &Path) -> Result<()> {
    let (stats, hex) = (folder.join("stats.json"), folder.join("image.hex"));
    let expected = output(trilane("run", program).args(["--fast", "--stats"]).arg(&stats))?;
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(stats)?)?;
    let millions = stats["instructions"].as_f64().ok_or("no instruction count")? / 1e6;
    println!("{}: {millions:.0} million instructions", program.display());
    let mut upstream = None;
    if let Some(emulator) = emulator {
        output(trilane("compile", program).args(["--emit", "hex", "-o"]).arg(&hex))?;
        let time = *upstream.insert(seconds(Command::new(emulator).arg(&hex), &expected)?);
        println!("  upstream    {:6.0} million a second", millions / time);
    }
    for (name, setting) in [("interpreted", "jit=never"), ("translated", "jit=hot")] {
        let time = seconds(trilane("run", program).args(["--fast", "--set", setting]), &expected)?;
        let ratio = upstream.map(|upstream| format!(" {:6.1}x", upstream / time));
        println!(
            "  {name:11} {:6.0} million a second{}",
            millions / time,
            ratio.unwrap_or_default()
        );
    }
    Ok(())
}

fn hello_world(folder: &Path) -> Result<()> {
    let (source, executable) = (folder.join("hello.ll"), folder.join("hello.elf"));
    std::fs::write(&source, HELLO)?;
    output(trilane("compile", &source).args(["--emit", "exe", "-o"]).arg(&executable))?;
    for (name, file) in [("executable", executable), ("IR", source)] {
        let run = |_| {
            let start = Instant::now();
            output(trilane("run", &file).arg("--fast")).map(|_| start.elapsed())
        };
        let mut times = (0..101).map(run).collect::<Result<Vec<_>>>()?;
        times.sort();
        println!("hello world from {name}: {:.1?} elapsed, median", times[times.len() / 2]);
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    hello_world(folder.path())?;
    let arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let mut programs: Vec<_> = arguments.map(PathBuf::from).collect();
    if programs.is_empty() {
        let usual = ["sort", "mandel"].map(|name| format!("../shared/programs/{name}-long.elf"));
        programs.extend(usual.map(PathBuf::from).into_iter().filter(|path| path.exists()));
    }
    let emulator = std::env::var_os("NYUZI_EMULATOR").map(PathBuf::from);
    if programs.is_empty() {
        println!("speeds skipped: name a Nyuzi executable that runs for a second or more");
    } else if emulator.is_none() {
        println!("ratios skipped: NYUZI_EMULATOR does not name upstream's emulator");
    }
    programs.iter().try_for_each(|program| compare(program, emulator.as_deref(), folder.path()))
}
