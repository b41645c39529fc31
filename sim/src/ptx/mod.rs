//! A functional SIMT executor of PTX, for machines with no GPU.
//!
//! A module is decoded once into small operations. Blocks then run one after another, and the
//! warps of a block take turns, so a launch is deterministic. Unlike a GPU, the executor checks
//! every access and every barrier, and names the thread and instruction at fault.
//!
//! ```
//! use trilane_sim::ptx::{Device, Launch};
//!
//! let module = trilane_isa::ptx::parse(
//!     ".version 7.3\n.target sm_70\n.address_size 64
//!     .entry count(.param .u64 total) {
//!         .reg .b64 %address;
//!         ld.param.u64 %address, [total];
//!         red.global.add.u32 [%address], 1;
//!     }",
//! )?;
//! let mut device = Device::default();
//! let program = device.load(&module)?;
//! let total = device.memory.allocate(4, 4).unwrap();
//! let launch = Launch::new([3, 1, 1], [40, 1, 1]);
//! device.launch(&program, "count", &launch, &[&total.to_le_bytes()], &mut std::io::stdout())?;
//! assert_eq!(device.memory.load(total, 4)?, 120);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod arithmetic;
mod block;
mod call;
mod collective;
mod convert;
mod decode;
mod error;
mod load;
mod lower;
mod lower_arithmetic;
mod memory;
mod operation;
mod printf;
mod program;
mod race;
mod scope;
mod step;
mod warp;
mod watch;

use std::io::Write;

use trilane_isa::ptx::Module;

pub use error::{Cause, Fault, LaunchError, LoadError};
pub use memory::Memory;
pub use program::Program;

/// Threads in a warp.
const WARP_SIZE: usize = 32;

/// A GPU: its memory and its limits.
#[derive(Debug)]
#[non_exhaustive]
pub struct Device {
    /// Global memory.
    pub memory: Memory,
    /// The local memory that one thread may use.
    pub stack_bytes: u64,
    /// How many more instructions may run, counted for each thread. Launches use it up.
    pub instruction_budget: u64,
    /// Whether a race in shared memory is a fault, as it is by default.
    pub checks_races: bool,
    /// How many more bytes `malloc` may give out.
    pub heap_bytes: u64,
    /// If there is a list, a load that just misses its buffer gives 0, and is noted here once for each
    /// instruction. If not, it is a fault.
    pub strays: Option<Vec<Fault>>,
}

impl Default for Device {
    fn default() -> Self {
        Self {
            memory: Memory::default(),
            stack_bytes: 512 << 10,
            instruction_budget: u64::MAX,
            checks_races: true,
            heap_bytes: 8 << 20,
            strays: None,
        }
    }
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// The size of the module's `.extern .shared` array.
    pub shared_bytes: u32,
}

impl Launch {
    /// A launch with no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, shared_bytes: 0 }
    }

    /// Refuses the shapes that a GPU refuses.
    pub fn check(&self) -> Result<(), LaunchError> {
        let within = |sizes: [u32; 3], limits: [u32; 3]| {
            sizes.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size))
        };
        let problem = if !within(self.grid, [i32::MAX as u32, 65535, 65535]) {
            "a grid has from 1 to [2147483647, 65535, 65535] blocks"
        } else if !within(self.block, [1024, 1024, 64]) || self.threads_per_block() > 1024 {
            "a block has from 1 to 1024 threads, and at most 64 along z"
        } else if u64::from(self.shared_bytes) > program::SHARED_LIMIT {
            "there is not that much shared memory"
        } else {
            return Ok(());
        };
        Err(LaunchError::Shape { launch: *self, problem })
    }

    fn threads_per_block(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    /// The coordinates of a thread from its number in the block.
    fn thread_index(&self, number: usize) -> [u32; 3] {
        let (number, [width, height, _]) = (number as u32, self.block);
        [number % width, number / width % height, number / (width * height)]
    }
}

/// What a launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Instructions, counted once for each thread that ran them.
    pub thread_instructions: u64,
    /// Instructions, counted once for each group of a warp's threads that ran them together.
    pub warp_instructions: u64,
    /// Branches at which the threads of a warp went different ways.
    pub divergent_branches: u64,
    /// Barriers that a block passed.
    pub barriers: u64,
    /// Accesses of a warp to global memory. Blocks of one thread are not counted.
    pub global_requests: u64,
    /// The 32-byte sectors that those touched.
    pub global_sectors: u64,
    /// The sectors that they would have touched if all had coalesced.
    pub fewest_sectors: u64,
}

impl std::ops::AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.thread_instructions += other.thread_instructions;
        self.warp_instructions += other.warp_instructions;
        self.divergent_branches += other.divergent_branches;
        self.barriers += other.barriers;
        self.global_requests += other.global_requests;
        self.global_sectors += other.global_sectors;
        self.fewest_sectors += other.fewest_sectors;
    }
}

impl Device {
    /// Decodes a module, and gives its variables memory and their initial values.
    pub fn load(&mut self, module: &Module) -> Result<Program, LoadError> {
        Program::load(module, &mut self.memory)
    }

    /// Runs a kernel of a program that this device loaded. Each argument is the bytes of one
    /// parameter, and `output` receives what the kernel prints.
    pub fn launch(
        &mut self,
        program: &Program,
        kernel: &str,
        launch: &Launch,
        arguments: &[&[u8]],
        output: &mut dyn Write,
    ) -> Result<Statistics, LaunchError> {
        launch.check()?;
        let kernel = program.kernel(kernel).ok_or_else(|| LaunchError::NoKernel(kernel.into()))?;
        if kernel.most_threads.is_some_and(|most| launch.threads_per_block() as u64 > most) {
            return Err(LaunchError::Shape {
                launch: *launch,
                problem: "that is beyond the kernel's launch bounds",
            });
        }
        let expected: Vec<_> = kernel.parameters.iter().map(|field| field.bytes).collect();
        let given: Vec<_> = arguments.iter().map(|bytes| bytes.len()).collect();
        if expected != given {
            return Err(LaunchError::Arguments { kernel: kernel.name.clone(), expected, given });
        }
        Ok(block::run_grid(self, program, kernel, launch, arguments, output)?)
    }
}

#[cfg(test)]
mod tests;
