//! Runs a [`Program`] on its target. Every tool that runs a program comes through here, or through
//! [`Simulation`] if it wants to watch.

use std::io::Write;
use std::time::Instant;

use crate::RunOptions;
use crate::device::{Cores, Device};
use crate::host::Hosting;
use crate::outcome::{MARGIN, Outcome, Variables};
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

    /// The same, and reads those of `variables` that a simulated program has. On Nyuzi they lie
    /// between margins.
    pub(crate) fn run_and_read(
        self,
        build: &BuildOptions<'_>,
        options: &RunOptions,
        console: &mut dyn Write,
        variables: &mut Variables<'_>,
    ) -> Result<Outcome, Error> {
        self.check_entry()?;
        if matches!(self.target, Target::X86 | Target::Ptx) {
            crate::leftovers::leave_signals_alone();
        }
        let (arguments, abi) = (options.argv(&self.name), self.abi);
        match self.target {
            Target::Nyuzi => {
                let machine = options.machine_to_build_for()?;
                let build = BuildOptions { machine: build.machine.or(Some(&machine)), ..*build };
                let mut simulation = Simulation::new(&self.executable(&build)?, options)?;
                simulation.build = build;
                let machine = &mut simulation.machine;
                let places = Vec::from_iter(variables.iter().map(|(name, bytes)| {
                    machine
                        .image()
                        .symbol(name)
                        .filter(|it| it.size as usize > bytes.len().max(1))
                        .map(|it| (it.address, it.size))
                }));
                for &(address, size) in places.iter().flatten() {
                    [address, address + size - MARGIN]
                        .into_iter()
                        .for_each(|it| machine.memory_mut().guard(it, MARGIN, true));
                }
                let stop = simulation.run(console, &mut ())?;
                for ((_, bytes), place) in variables.iter_mut().zip(places) {
                    let found = place.and_then(|it| {
                        simulation.machine.memory().read(it.0 + MARGIN, bytes.len() as u32)
                    });
                    found.into_iter().for_each(|found| bytes.copy_from_slice(&found));
                }
                Ok(simulation.outcome(stop))
            }
            Target::X86 if self.is_split => {
                let (name, mut device) = (self.name.clone(), Cores::new(*build));
                let (host, code) = self.split(build)?;
                let code = device.load(code)?;
                let status =
                    host.run(&mut device, &code, Hosting { name: &name, options, overlay: None })?;
                Ok(Outcome {
                    status: Ok(status.unwrap_or(1)),
                    measures: device.measures(),
                    compilation: None,
                    warnings: Vec::new(),
                })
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
                Ok(Outcome {
                    status,
                    measures,
                    compilation: has_ir.then_some(statistics),
                    warnings: Vec::new(),
                })
            }
            Target::Ptx => ptx::run(self, build, options),
            Target::Interp => {
                interp::run(self.into_module()?, abi, &arguments, options, console, variables)
            }
        }
    }
}
