//! Runs a [`Program`] on its target. Every tool that runs a program comes through here, or through
//! [`Simulation`] if it wants to watch.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use trilane_codegen::Statistics;
use trilane_sim::nyuzi::{Config, Mode, Regions};

use crate::{
    BuildOptions, Engine, Error, Measures, Program, RunStatistics, Simulation, Target, interp,
    native, ptx,
};

/// How to run. A target passes over what is meant for another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunOptions {
    /// The program's arguments, after its name.
    pub arguments: Vec<String>,
    /// How many instructions it may run. Native code is not counted, and nor is a GPU's, so with a
    /// limit [`Engine::Auto`] means the executor.
    pub max_instructions: Option<u64>,
    /// On Nyuzi and in the interpreter: it has no standard input, and its standard error goes to the
    /// console. Otherwise both are this process's.
    pub is_detached: bool,

    /// The simulated Nyuzi machine.
    pub machine: Config,
    /// Whether the simulator counts cycles.
    pub mode: Mode,
    /// How many it may take.
    pub max_cycles: Option<u64>,
    /// The symbol or address from which it measures.
    pub fast_forward: Option<String>,
    /// Whether it measures only the regions that the program marks.
    pub regions: Regions,
    /// It stops soon after this is set.
    #[serde(skip)]
    pub cancel: Option<Arc<AtomicBool>>,
    /// A checkpoint to go on from.
    pub restore: Option<PathBuf>,
    /// The SD card's contents, which the program may change.
    pub card: Option<PathBuf>,
    /// What the PS/2 keyboard sends.
    pub scan_codes: Vec<u8>,
    /// A file that RAM is a shared mapping of.
    pub shared_memory: Option<PathBuf>,

    /// What runs PTX.
    pub engine: Engine,
    /// The CUDA driver's library, if not the usual one.
    pub cuda_driver: Option<PathBuf>,
    /// Whether the executor lets threads race in shared memory.
    pub allows_races: bool,
    /// PTX from another compiler, to run in place of what ours makes of the kernels.
    pub device_code: Option<PathBuf>,
}

impl RunOptions {
    pub(crate) fn argv(&self, name: &str) -> Vec<String> {
        [&[name.to_owned()], &self.arguments[..]].concat()
    }
}

/// A run that has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The exit status, or why the simulator stopped the program.
    pub status: Result<i32, Error>,
    /// What the target measured.
    pub measures: Measures,
    /// The counts from compiling the program's own IR, if any was compiled.
    pub compilation: Option<Statistics>,
}

impl Outcome {
    /// What `--stats` writes.
    pub fn statistics(&self) -> RunStatistics {
        RunStatistics {
            status: self.status.as_ref().ok().copied(),
            compilation: self.compilation,
            measures: self.measures.clone(),
        }
    }
}

/// Variables by name, each with room for what it holds when the program has ended.
pub(crate) type Variables<'a> = [(String, &'a mut [u8])];

impl Program {
    /// Builds it and runs it to its end.
    ///
    /// On Nyuzi and in the interpreter it prints to `console`. On x86 and PTX it runs in this
    /// process, and prints to the process's standard output.
    pub fn run(
        self,
        build: &BuildOptions<'_>,
        options: &RunOptions,
        console: &mut dyn Write,
    ) -> Result<Outcome, Error> {
        self.run_and_read(build, options, console, &mut [])
    }

    /// The same, and reads those of `variables` that a simulated program has.
    pub(crate) fn run_and_read(
        self,
        build: &BuildOptions<'_>,
        options: &RunOptions,
        console: &mut dyn Write,
        variables: &mut Variables<'_>,
    ) -> Result<Outcome, Error> {
        self.check_entry()?;
        let (arguments, abi) = (options.argv(&self.name), self.abi);
        match self.target {
            Target::Nyuzi => {
                let mut simulation = Simulation::new(&self.executable(build)?, options)?;
                let stop = simulation.run(console, &mut ())?;
                let machine = &simulation.machine;
                for (name, bytes) in variables {
                    let symbol = machine.image().symbol(name);
                    let found =
                        symbol.and_then(|it| machine.memory().read(it.address, bytes.len() as u32));
                    found.into_iter().for_each(|found| bytes.copy_from_slice(&found));
                }
                Ok(simulation.outcome(stop))
            }
            Target::X86 => {
                let has_ir = self.module.is_some();
                let (program, statistics) = self.load_x86(build)?;
                let stack = build
                    .stack_bytes
                    .map_or(native::Program::DEFAULT_STACK_BYTES, |it| it as usize);
                let start = Instant::now();
                let status = Ok(program.run(&arguments, stack)?);
                let measures = Measures::X86 {
                    seconds: start.elapsed().as_secs_f64(),
                    instructions: (),
                    cycles: (),
                };
                Ok(Outcome { status, measures, compilation: has_ir.then_some(statistics) })
            }
            Target::Ptx => Ok(ptx::run(self.into_module()?, build, options, &arguments)?),
            Target::Interp => {
                interp::run(self.into_module()?, abi, &arguments, options, console, variables)
            }
        }
    }
}
