//! Runs kernels in the SIMT executor.

use std::io::Write;

use trilane_isa::ptx::Module;
use trilane_sim::ptx::{Device, Launch, Program};

use super::{Error, Machine, RunOptions};

pub(super) struct Executor {
    device: Device,
    program: Program,
    instructions: u64,
}

impl Executor {
    pub fn load(module: &Module, options: &RunOptions, stack_bytes: u64) -> Result<Self, Error> {
        let mut device = Device::default();
        device.instruction_budget = options.max_instructions.unwrap_or(u64::MAX);
        device.stack_bytes = stack_bytes;
        let program = device.load(module)?;
        Ok(Executor { device, program, instructions: 0 })
    }
}

impl Machine for Executor {
    fn allocate(&mut self, bytes: u64) -> Option<u64> {
        self.device.memory.allocate(bytes, 64)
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
        self.instructions += outcome?.thread_instructions;
        flushed.map_err(Error::Output)
    }

    fn instructions(&self) -> Option<u64> {
        Some(self.instructions)
    }
}
