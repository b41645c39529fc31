//! Runs kernels in the SIMT executor.

use std::io::Write;

use trilane_isa::ptx::Module;
use trilane_sim::ptx::{Cause, Device, Launch, LaunchError, Program, Statistics};

use super::{Error, Machine, RunOptions};

pub(super) struct Executor {
    device: Device,
    program: Program,
    counts: Statistics,
    limit: u64,
}

impl Executor {
    pub fn load(module: &Module, options: &RunOptions, stack_bytes: u64) -> Result<Self, Error> {
        let mut device = Device::default();
        device.instruction_budget = options.max_instructions.unwrap_or(u64::MAX);
        (device.stack_bytes, device.checks_races) = (stack_bytes, !options.allows_races);
        let program = device.load(module)?;
        Ok(Executor {
            limit: device.instruction_budget,
            device,
            program,
            counts: Statistics::default(),
        })
    }
}

impl Machine for Executor {
    fn allocate(&mut self, bytes: u64) -> Option<u64> {
        // Whole words, as an atomic on a byte works on the word around it.
        self.device.memory.allocate(bytes.checked_next_multiple_of(4)?, 64)
    }

    fn release(&mut self, address: u64) -> Result<(), Error> {
        self.device.memory.free(address).map_err(|_| Error::BadRelease(address))
    }

    fn address_of(&mut self, variable: &str) -> Result<u64, Error> {
        self.program.address_of(variable).ok_or_else(|| Error::NoVariable(variable.to_owned()))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.device.memory.write(address, bytes).expect("the caller allocated it");
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) {
        self.device.memory.read(address, bytes).expect("the caller allocated it");
    }

    fn memory(&mut self) -> Option<&mut trilane_sim::ptx::Memory> {
        Some(&mut self.device.memory)
    }

    fn launch(&mut self, kernel: &str, shape: &Launch, arguments: &[&[u8]]) -> Result<(), Error> {
        let mut output = std::io::stdout().lock();
        let outcome = self.device.launch(&self.program, kernel, shape, arguments, &mut output);
        let flushed = output.flush();
        self.counts += outcome.map_err(|error| match error {
            LaunchError::Fault(fault) if fault.cause == Cause::InstructionLimit => {
                Error::Limit { limit: self.limit, function: fault.function }
            }
            LaunchError::Fault(fault) if let Cause::Output(kind) = fault.cause => {
                Error::Output(kind.into())
            }
            other => other.into(),
        })?;
        flushed.map_err(Error::Output)
    }

    fn counts(&self) -> Option<Statistics> {
        Some(self.counts)
    }
}
