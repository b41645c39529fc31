//! Runs kernels in the SIMT executor.

use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_isa::SourceLines;
use trilane_isa::ptx::{Module, symbol_name};
use trilane_sim::ptx::{Cause, Device, Fault, Launch, LaunchError, Program, Statistics};

use super::{Error, Limits, Machine};
use crate::RunOptions;
use crate::lines::Lines;

pub(super) struct Executor {
    device: Device,
    modules: Vec<Loaded>,
    counts: Statistics,
    limit: u64,
    /// How many of the device's stray reads have been looked at, and the places that were reported.
    warned: (usize, FxHashSet<String>),
}

struct Loaded {
    program: Program,
    limits: Limits,
    /// The source line from each of these lines of PTX on.
    lines: SourceLines,
}

impl Executor {
    pub fn new(options: &RunOptions) -> Self {
        let (mut device, limit) = (Device::default(), options.max_instructions.unwrap_or(u64::MAX));
        (device.instruction_budget, device.checks_races) = (limit, !options.allows_races);
        let (modules, counts, warned) = Default::default();
        Executor { device, modules, counts, limit, warned }
    }
}

impl Loaded {
    fn place_of(&self, fault: &Fault) -> String {
        let line = self.lines.range(..=fault.line).next_back().and_then(|it| it.1.as_ref());
        line.map_or_else(|| fault.function.clone(), ToString::to_string)
    }
}

impl Machine for Executor {
    fn load(&mut self, text: &Module, limits: Limits, lines: &Lines) -> Result<(), Error> {
        self.device.stack_bytes = limits.stack_bytes.unwrap_or(self.device.stack_bytes);
        match limits.is_whole {
            true => self.device.heap_bytes = u64::MAX,
            false => _ = self.device.strays.get_or_insert_default(),
        }
        let starts: FxHashMap<_, _> =
            text.functions().map(|it| (&it.name, it.position.line)).collect();
        let placed = lines
            .iter()
            .filter_map(|(name, marks)| Some((*starts.get(&symbol_name(name))?, marks)));
        let lines = placed.flat_map(|(start, marks)| {
            marks.iter().map(move |(offset, line)| (start + offset, line.clone()))
        });
        self.modules.push(Loaded {
            program: self.device.load(text)?,
            limits,
            lines: lines.collect(),
        });
        Ok(())
    }

    fn allocate(&mut self, bytes: u64) -> Option<u64> {
        // Whole words, as an atomic on a byte works on the word around it.
        self.device.memory.allocate(bytes.checked_next_multiple_of(4)?, 64)
    }

    fn release(&mut self, address: u64) -> Result<(), Error> {
        self.device.memory.free(address).map(drop).map_err(|_| Error::BadRelease(address))
    }

    fn address_of(&mut self, variable: &str) -> Result<u64, Error> {
        self.modules
            .last()
            .and_then(|it| it.program.address_of(variable))
            .ok_or_else(|| Error::NoVariable(variable.to_owned()))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.device.memory.write(address, bytes).expect("the caller allocated it");
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) {
        self.device.memory.read(address, bytes).expect("the caller allocated it");
    }

    fn launch(
        &mut self,
        module: usize,
        kernel: &str,
        shape: &Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let loaded = &self.modules[module];
        if loaded
            .limits
            .shared_bytes
            .get(kernel)
            .is_some_and(|&room| u64::from(shape.shared_bytes) > room)
        {
            return Err(LaunchError::Shape {
                launch: *shape,
                problem: "a GPU has not that much shared memory",
            }
            .into());
        }
        let mut output = std::io::stdout().lock();
        let outcome = self.device.launch(&loaded.program, kernel, shape, arguments, &mut output);
        let flushed = output.flush();
        for stray in self.device.strays.iter().flatten().skip(self.warned.0) {
            let place = loaded.place_of(stray);
            self.warned.0 += 1;
            if self.warned.1.insert(place.clone()) {
                _ = writeln!(std::io::stderr(), "warning: {place}: {stray}");
            }
        }
        self.counts += outcome.map_err(|error| match error {
            LaunchError::Fault(fault) if fault.cause == Cause::InstructionLimit => {
                Error::Limit { limit: self.limit, function: fault.function }
            }
            LaunchError::Fault(fault) if let Cause::Output(kind) = fault.cause => {
                Error::Output(kind.into())
            }
            LaunchError::Fault(fault) if !loaded.lines.is_empty() => {
                Error::At(loaded.place_of(&fault), fault)
            }
            other => other.into(),
        })?;
        flushed.map_err(Error::Output)
    }

    fn counts(&self) -> Option<Statistics> {
        Some(self.counts)
    }
}
