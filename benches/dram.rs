//! Gives our SDRAM and DRAMsim3 the same requests, and compares bandwidth and mean read latency.
//!
//! ```sh
//! DRAMSIM3=path/to/built/DRAMsim3 cargo bench --bench dram -- [KEY=VALUE...]
//! ```
//!
//! Each side has one channel. Bandwidth is that of a stream which never waits. Latency is taken at shares
//! of the peer's bandwidth, since at full load it says only how long each side's queues are.

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_isa::nyuzi::config::Mapping;
use trilane_sim::nyuzi::{Config, Dram};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CYCLES: u64 = 400_000;
const LOADS: [f64; 3] = [0.1, 0.4, 0.7];
const MOST_ERROR: f64 = 0.1;
/// Our machine, and the peer's file for the same parts.
const PARTS: [(&str, &str); 2] = [("ddr4", "DDR4_8Gb_x8_3200.ini"), ("hbm", "HBM2_8Gb_x128.ini")];
const STREAMS: [&str; 4] =
    ["sequential", "random", "two read, one written", "random, a third writes"];
/// In 1 GiB.
const LINES: u32 = 1 << 24;

struct Request {
    due: u64,
    line: u32,
    is_write: bool,
}

/// With random gaps, at `rate` requests for each cycle.
fn requests(stream: usize, rate: f64) -> Vec<Request> {
    let mut random = SmallRng::seed_from_u64(1);
    let (mut all, starts) = (Vec::new(), [(); 3].map(|()| random.random_range(0..LINES / 2)));
    for due in 0..CYCLES {
        let (index, anywhere) = (all.len(), random.random_range(0..LINES));
        let (line, is_write) = match stream {
            0 => (index as u32, false),
            1 => (anywhere, false),
            2 => (starts[index % 3] + index as u32 / 3, index % 3 == 2),
            _ => (anywhere, random.random_ratio(1, 3)),
        };
        all.extend(random.random_bool(rate).then_some(Request { due, line, is_write }));
    }
    all
}

/// Requests for each cycle, and the mean cycles of a read.
fn ours(machine: &Config, requests: &[Request]) -> (f64, f64) {
    let (mut dram, mut left, mut sent) =
        (Dram::new(machine, 0), requests.iter().peekable(), HashMap::new());
    let (mut arrived, mut writes, mut reads, mut waited) = (Vec::new(), 0, 0, 0);
    for now in 0..CYCLES {
        dram.tick(now, &mut arrived);
        for since in arrived.drain(..).filter_map(|line| sent.remove(&line)) {
            (reads, waited) = (reads + 1, waited + now - since);
        }
        match left.next_if(|it| it.due <= now && dram.offer(now, it.line, it.is_write)) {
            Some(Request { is_write: true, .. }) => writes += 1,
            Some(Request { line, .. }) => _ = sent.insert(*line, now),
            None => {}
        }
    }
    (f64::from(reads + writes) / CYCLES as f64, waited as f64 / f64::from(reads))
}

fn theirs(peer: &Path, settings: &str, requests: &[Request]) -> Result<(f64, f64)> {
    let (folder, mut trace) = (tempfile::tempdir()?, String::new());
    for Request { due, line, is_write } in requests {
        writeln!(trace, "{:#x} {} {due}", 64 * line, if *is_write { "WRITE" } else { "READ" })?;
    }
    std::fs::write(folder.path().join("trace"), trace)?;
    std::fs::write(folder.path().join("memory.ini"), settings)?;
    let mut command = Command::new(std::path::absolute(peer.join("dramsim3main.out"))?);
    command
        .current_dir(folder.path())
        .args(["memory.ini", "-t", "trace", "-c", &CYCLES.to_string()])
        .output()?;
    let stats: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("dramsim3.json"))?)?;
    let figure = |key: &str| stats["0"][key].as_f64().ok_or(format!("DRAMsim3 gave no {key}"));
    Ok((
        (figure("num_reads_done")? + figure("num_writes_done")?) / CYCLES as f64,
        figure("average_read_latency")?,
    ))
}

fn main() -> Result<ExitCode> {
    let Some(peer) = std::env::var_os("DRAMSIM3").map(std::path::PathBuf::from) else {
        println!("skipped: DRAMSIM3 is not set");
        return Ok(ExitCode::SUCCESS);
    };
    println!("{:29}GB/s, ours and theirs; then cycles of a read at {LOADS:?} of that", "");
    let mut worst = [0.0f64; 2];
    for (name, file) in PARTS {
        let mut machine = Config::default();
        machine.apply_toml(
            name,
            Config::named().find(|it| it.0 == name).ok_or("no such machine")?.1,
        )?;
        // The peer has no hashing.
        machine.sdram.hashed = false;
        std::env::args().filter(|it| it.contains('=')).try_for_each(|it| machine.set(&it))?;
        (machine.clock_mhz, machine.sdram.channels) = (machine.sdram.clock_mhz, 1);
        let fields =
            if machine.sdram.mapping == Mapping::Row { "rorababgchco" } else { "rorabacobgch" };
        let change = |line: &str| match line.split_whitespace().next() {
            Some("channels") => "channels = 1\n".to_owned(),
            Some("address_mapping") => format!("address_mapping = {fields}\n"),
            _ => format!("{line}\n"),
        };
        let settings = String::from_iter(
            std::fs::read_to_string(peer.join("configs").join(file))?.lines().map(change),
        );
        for (stream, title) in STREAMS.into_iter().enumerate() {
            let flood = requests(stream, 1.0);
            let (own, most) = (ours(&machine, &flood).0, theirs(&peer, &settings, &flood)?.0);
            let gigabytes = 0.064 * f64::from(machine.clock_mhz);
            print!(
                "{name:5}{title:23}{:5.1}{:5.1} {:4.2}",
                own * gigabytes,
                most * gigabytes,
                own / most
            );
            worst[0] = worst[0].max((own / most - 1.0).abs());
            for load in LOADS {
                let some = requests(stream, load * most);
                let (own, other) = (ours(&machine, &some).1, theirs(&peer, &settings, &some)?.1);
                print!(" |{own:5.0}{other:5.0} {:4.2}", own / other);
                worst[1] = worst[1].max((own / other - 1.0).abs());
            }
            println!();
        }
    }
    println!(
        "worst error: {:.1}% in bandwidth, {:.1}% in latency",
        100.0 * worst[0],
        100.0 * worst[1]
    );
    Ok(if worst.iter().all(|&it| it <= MOST_ERROR) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
