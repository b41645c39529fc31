//! Runs a [`Program`] on its target.

use std::io::Write;

use trilane_codegen::{Architecture, Statistics};
use trilane_sim::nyuzi::{Config, Limits, Machine, Mode, Stats, Stop};

use crate::{BuildOptions, Error, Program, Target, interp, native, ptx};

/// How to run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The program's arguments, after its name.
    pub arguments: Vec<String>,
    /// How many instructions it may run. Native code is not counted.
    pub max_instructions: Option<u64>,
    /// The simulated Nyuzi machine.
    pub machine: Config,
    /// Whether the simulator counts cycles.
    pub mode: Mode,
    /// What runs PTX. Its arguments and limits are taken from the other options.
    pub device: ptx::RunOptions,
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
    /// The outcome of a run in the Nyuzi simulator.
    pub fn simulated(stop: Stop, stats: Stats, compilation: Option<Statistics>) -> Outcome {
        let status = match stop {
            Stop::Exited(status) => Ok(status),
            Stop::Fault(fault) => Err(fault.into()),
            Stop::Paused(pause) => Err(pause.into()),
        };
        Outcome { status, measures: Measures::Nyuzi(Box::new(stats)), compilation }
    }
}

/// What a target tells of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Measures {
    /// The simulator's statistics.
    Nyuzi(Box<Stats>),
    /// The wall-clock time of native code.
    X86(std::time::Duration),
    /// What ran the kernels, and how much.
    Ptx(ptx::Outcome),
    /// The number of IR instructions.
    Interp(u64),
}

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
        self.check_entry()?;
        let mut arguments = vec![self.name.clone()];
        arguments.extend_from_slice(&options.arguments);
        let has_ir = self.module.is_some();
        let (status, measures, compilation) = match self.target {
            Target::Nyuzi => {
                let (image, compilation) = self.link_nyuzi(build)?;
                let mut machine = Machine::new(&options.machine, &image)?;
                machine.devices_mut().set_arguments(&arguments);
                let limits = Limits::instructions(options.max_instructions);
                let stop = machine.run(options.mode, &limits, &mut &mut *console);
                let statistics = has_ir.then_some(compilation.statistics);
                return Ok(Outcome::simulated(
                    stop.map_err(Error::Output)?,
                    machine.stats(),
                    statistics,
                ));
            }
            Target::X86 => {
                let (program, statistics) = self.load_x86(build)?;
                let stack = build
                    .stack_bytes
                    .map_or(native::Program::DEFAULT_STACK_BYTES, |bytes| bytes as usize);
                let start = std::time::Instant::now();
                let status = program.run(&arguments, stack)?;
                (Ok(status), Measures::X86(start.elapsed()), Some(statistics))
            }
            Target::Ptx => {
                let mut device = options.device.clone();
                device.arguments = arguments;
                device.max_instructions = options.max_instructions;
                device.stack_bytes = build.stack_bytes.map(u64::from);
                let compile = build.for_architecture(Architecture::Ptx);
                let outcome = ptx::run(self.into_module()?, &compile, &device)?;
                let (status, statistics) = (outcome.status, outcome.statistics);
                (Ok(status), Measures::Ptx(outcome), Some(statistics))
            }
            Target::Interp => {
                let mut settings = interp::Settings { arguments, ..Default::default() };
                settings.options.max_instructions = options.max_instructions.unwrap_or(u64::MAX);
                let abi = self.abi;
                let module =
                    crate::guest::link_for_interpreter(self.into_module()?, abi, interp::supplies)?;
                let outcome = interp::run(&module, &settings, console)?;
                (Ok(outcome.status), Measures::Interp(outcome.instructions), None)
            }
        };
        Ok(Outcome { status, measures, compilation: compilation.filter(|_| has_ir) })
    }
}
