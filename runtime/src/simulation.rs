//! A program on the simulated Nyuzi, for those who watch it or step it.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use trilane_codegen::Statistics;
use trilane_sim::nyuzi::{Machine, Observer, Plan, Stop};

use crate::{Error, Executable, Measures, Outcome, RunOptions};

/// A machine that has been set up as [`RunOptions`] say, and is about to run.
///
/// ```
/// use trilane_runtime::{BuildOptions, Input, Program, RunOptions, Simulation, Target};
///
/// let input = Input::new("seven.ll", "define i32 @main() { ret i32 7 }")?;
/// let executable = Program::new(vec![input], Target::Nyuzi)?.executable(&BuildOptions::default())?;
/// let mut simulation = Simulation::new(&executable, &RunOptions::default())?;
/// let stop = simulation.run(&mut Vec::new(), &mut ())?;
/// assert!(simulation.machine.stats().cycles > 0);
/// assert_eq!(simulation.outcome(stop).status?, 7);
/// # Ok::<(), trilane_runtime::Error>(())
/// ```
pub struct Simulation {
    /// The machine.
    pub machine: Machine,
    /// Which part of the run is measured, and when it gives up.
    pub plan: Plan,
    compilation: Option<Statistics>,
}

impl Simulation {
    /// Loads `executable`.
    pub fn new(executable: &Executable, options: &RunOptions) -> Result<Simulation, Error> {
        let (image, mut plan) = (&executable.image, Plan::default());
        (plan.mode, plan.regions) = (options.mode, options.regions);
        (plan.limits.instructions, plan.limits.cycles) =
            (options.max_instructions, options.max_cycles);
        plan.limits.cancel.clone_from(&options.cancel);
        let goal = options.fast_forward.as_ref().map(|goal| image.address_of(goal));
        plan.fast_forward = goal.transpose().map_err(Error::Request)?;

        for path in [&options.card, &options.shared_memory].into_iter().flatten() {
            crate::files::note(path).map_err(Error::at(path))?;
        }
        let mut machine = match &options.shared_memory {
            Some(path) => {
                let file =
                    File::options().read(true).write(true).create(true).truncate(false).open(path);
                Machine::with_shared_memory(
                    &options.machine,
                    image,
                    &file.map_err(Error::at(path))?,
                )?
            }
            None => Machine::new(&options.machine, image)?,
        };
        let devices = machine.devices_mut();
        devices.set_arguments(&options.argv(&executable.name));
        devices.send_scan_codes(&options.scan_codes);
        if !options.is_detached {
            devices.set_input(io::stdin());
            devices.set_error_stream(io::stderr());
        }
        if let Some(path) = &options.card {
            devices.insert_card(open_card(path).map_err(Error::at(path))?);
        }
        if let Some(path) = &options.restore {
            machine
                .restore(&crate::files::read(path).map_err(Error::at(path))?)
                .map_err(Error::at(path))?;
        }
        Ok(Simulation { machine, plan, compilation: executable.statistics })
    }

    /// Runs until the program ends or reaches a limit. `observer` sees the part that is measured.
    pub fn run(
        &mut self,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> Result<Stop, Error> {
        Ok(self.plan.run(&mut self.machine, console, observer)?)
    }

    /// The outcome of a run that has come to `stop`.
    pub fn outcome(&self, stop: Stop) -> Outcome {
        let status = match stop {
            Stop::Exited(status) => Ok(status),
            Stop::Fault(fault) => Err(fault.into()),
            Stop::Paused(pause) => Err(pause.into()),
        };
        Outcome {
            status,
            measures: Measures::Nyuzi(Box::new(self.machine.stats())),
            compilation: self.compilation,
        }
    }
}

/// A file that cannot be written still serves a program that only reads.
fn open_card(path: &Path) -> io::Result<File> {
    match File::options().read(true).write(true).open(path) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) =>
        {
            File::open(path)
        }
        opened => opened,
    }
}
