//! Runs a [`Program`] on its target. Every tool that runs a program comes through here, or through
//! [`Simulation`] if it wants to watch.

use std::io::Write;
use std::time::Instant;

use crate::RunOptions;
use crate::outcome::{Outcome, Variables};
use crate::{BuildOptions, Error, Measures, Program, Simulation, Target, interp, native, ptx};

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
