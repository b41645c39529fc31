//! One run of the simulator, in a form that can be hashed and sent to another host.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use trilane_isa::object::SymbolKind;
use trilane_isa::{Image, ImageSymbol, Segment};
use trilane_sim::nyuzi::{Config, Machine, Mode, PauseReason, Plan, Regions, Stop};

use super::Check;
use crate::allocation::{CodeMap, Counter};

fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hash_bytes(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub fn hash(value: &impl Serialize) -> String {
    hash_bytes(&postcard::to_allocvec(value).unwrap_or_default())
}

/// All of a job but its machine.
#[derive(Serialize, Deserialize)]
pub struct Program {
    entry: u32,
    /// The address, the bytes, the zeros after them, and whether it is code.
    segments: Vec<(u32, Vec<u8>, u32, bool)>,
    /// The name, the address and the size, for the messages of faults.
    symbols: Vec<(String, u32, u32)>,
    argv: Vec<String>,
    mode: Mode,
    regions: Regions,
    fast_forward: Option<u32>,
    max_instructions: Option<u64>,
    max_cycles: Option<u64>,
    map: Option<CodeMap>,
}

impl Program {
    pub fn new(image: &Image, argv: &[String], plan: &Plan, map: Option<CodeMap>) -> Self {
        Self {
            entry: image.entry,
            segments: image
                .segments
                .iter()
                .map(|it| (it.address, it.bytes.clone(), it.zeroed_size, it.executable))
                .collect(),
            symbols: image
                .symbols
                .iter()
                .map(|it| (it.name.clone(), it.address, it.size))
                .collect(),
            argv: argv.to_vec(),
            mode: plan.mode,
            regions: plan.regions,
            fast_forward: plan.fast_forward,
            max_instructions: plan.limits.instructions,
            max_cycles: plan.limits.cycles,
            map,
        }
    }

    fn image(&self) -> Image {
        let segment = |(address, bytes, zeroed_size, executable)| Segment {
            address,
            bytes,
            zeroed_size,
            executable,
            writable: true,
        };
        let symbol =
            |(name, address, size)| ImageSymbol { name, address, size, kind: SymbolKind::Label };
        Image {
            entry: self.entry,
            segments: self.segments.iter().cloned().map(segment).collect(),
            symbols: self.symbols.iter().cloned().map(symbol).collect(),
            ..Image::default()
        }
    }
}

pub struct Job {
    pub key: String,
    pub program: Arc<Program>,
    pub config: Config,
}

/// What a job leaves in the cache.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub error: Option<String>,
    pub output: Output,
    pub stats: Value,
}

impl Job {
    /// Gives nothing if it was cancelled.
    pub fn run(&self, cancel: Option<Arc<AtomicBool>>) -> Option<Record> {
        let (program, mut plan, mut console) = (&self.program, Plan::default(), Console::default());
        (plan.mode, plan.regions, plan.fast_forward) =
            (program.mode, program.regions, program.fast_forward);
        (plan.limits.instructions, plan.limits.cycles) =
            (program.max_instructions, program.max_cycles);
        plan.limits.cancel = cancel;
        let mut machine = match Machine::new(&self.config, &program.image()) {
            Ok(machine) => machine,
            Err(error) => {
                return Some(Record {
                    error: Some(error.to_string()),
                    output: console.finish(),
                    stats: Value::Null,
                });
            }
        };
        machine.devices_mut().set_arguments(&program.argv);
        machine.devices_mut().set_error_stream(io::sink());
        let mut counter = Counter::default();
        let stop = match program.map {
            None => plan.run(&mut machine, &mut console),
            Some(_) => plan.prepare(&mut machine, &mut console).and_then(|early| {
                early.map_or_else(|| plan.measure(&mut machine, &mut console, &mut counter), Ok)
            }),
        };
        let error = match stop {
            Ok(Stop::Exited(0)) => None,
            Ok(Stop::Exited(status)) => Some(format!("the program ended with status {status}")),
            Ok(Stop::Fault(fault)) => Some(fault.to_string()),
            Ok(Stop::Paused(pause)) if pause.reason == PauseReason::Cancelled => return None,
            Ok(Stop::Paused(pause)) => pause.to_string().lines().next().map(String::from),
            Err(error) => Some(error.to_string()),
        };
        let mut stats = json!(machine.stats());
        if let Some(map) = &program.map {
            stats["executed"] = json!(counter.usage(map));
        }
        Some(Record { error, output: console.finish(), stats })
    }
}

/// The hashes of what a program printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    all: String,
    last_line: String,
}

impl Output {
    pub fn of(bytes: &[u8]) -> Self {
        let mut console = Console::default();
        console.take(bytes);
        console.finish()
    }

    pub fn agrees_with(&self, other: &Self, check: Check) -> bool {
        match check {
            Check::All => self.all == other.all,
            Check::LastLine => self.last_line == other.last_line,
            Check::Nothing => true,
        }
    }
}

#[derive(Default)]
struct Console {
    all: Sha256,
    last_line: Sha256,
    line_ended: bool,
}

impl Console {
    fn take(&mut self, bytes: &[u8]) {
        self.all.update(bytes);
        for &byte in bytes {
            let ends_line = matches!(byte, b'\n' | b'\r');
            if std::mem::replace(&mut self.line_ended, ends_line) && !ends_line {
                self.last_line.reset();
            }
            if !ends_line {
                self.last_line.update([byte]);
            }
        }
    }

    fn finish(self) -> Output {
        Output { all: hexadecimal(self.all), last_line: hexadecimal(self.last_line) }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
