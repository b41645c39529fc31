//! A program on the simulated Nyuzi, for those who watch it or step it.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use trilane_codegen::Statistics;
use trilane_isa::Segment;
use trilane_sim::nyuzi::{
    Config, Host, Machine, Mode, Observer, PauseReason, Plan, Regions, Sampling, Stats, Stop,
};

use crate::device::{Accelerator, Board, Code, Device};
use crate::host::{HostCode, Hosting};
use crate::machine::Evaluators;
use crate::system::{Shared, System, lock};
use crate::{BuildOptions, Error, Executable, Measures, Outcome, Reading, RunOptions, native};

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
pub struct Simulation<'a> {
    /// The machine.
    pub machine: Machine,
    /// Which part of the run is measured, and when it gives up.
    pub plan: Plan,
    /// How to compile the code that the program loads as it runs. At first it is as the executable
    /// was built, but with the default allocator and with nobody watching.
    pub build: BuildOptions<'a>,
    compilation: Option<Statistics>,
    name: String,
    options: RunOptions,
    system: Shared,
    has_kernels: bool,
    /// Native host code, the device code that came with it, and the state of its device.
    host: Option<(HostCode, Code, Board)>,
}

/// The machine of `options`, with room for `executable` and its stacks if its memory is to fit.
fn fitted(executable: &Executable, options: &RunOptions) -> Config {
    let mut config = options.machine.clone();
    config.memory_grows &= options.shared_memory.is_none();
    let end = executable.image.segments.last().map_or(0, Segment::end);
    let stacks =
        executable.choices.stack_bytes.map(|it| u64::from(it) * u64::from(config.thread_count()));
    // Stacks of the usual size take up to 5/16 of memory.
    let needed = stacks.map_or(end * 16 / 11, |stacks| end + stacks);
    if config.memory_grows && needed > config.memory.into() {
        config.memory = needed.next_multiple_of(16 << 20).min(1 << 31) as u32;
    }
    config
}

impl Simulation<'_> {
    /// Loads `executable`.
    pub fn new(executable: &Executable, options: &RunOptions) -> Result<Self, Error> {
        let counts_each_cycle = options.interval.is_some() || options.max_cycles.is_some();
        if options.is_sampled && (counts_each_cycle || options.mode != Mode::Timed) {
            let message = "sampling cannot be used with --fast, --interval or --max-cycles";
            return Err(Error::Request(message.to_owned()));
        }
        let config = fitted(executable, options);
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
                Machine::with_shared_memory(&config, image, &file.map_err(Error::at(path))?)?
            }
            None => Machine::new(&config, image)?,
        };
        machine.set_policies(&options.policies).map_err(Error::Request)?;
        machine.set_built_for(&executable.built_for);
        machine.set_custom_instructions(Arc::new(Evaluators::new(&config)?));
        let mut system = System::new(options)?;
        system.arena.grows = config.memory_grows;
        let (system, devices) = (Shared(Arc::new(Mutex::new(system))), machine.devices_mut());
        devices.set_service(system.clone());
        devices.set_arguments(&options.argv(&executable.name));
        devices.send_scan_codes(&options.scan_codes);
        if options.is_detached {
            devices.send_to_console(&options.input);
        } else {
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
        let skips = plan.fast_forward.is_some() || options.launches.is_some();
        machine.keep_caches_warm(skips && plan.mode == Mode::Timed && !options.is_cold);
        if options.is_sampled {
            machine.sample(options.sampling.unwrap_or(Sampling::for_machine(&config)));
        }
        options.interval.into_iter().for_each(|cycles| machine.record_intervals(cycles));
        let mut host = None;
        if let Some(own) = &executable.host {
            if options.restore.is_some()
                || plan.fast_forward.is_some()
                || plan.regions != Regions::Ignored
            {
                return Err(Error::Request("checkpoints, --fast-forward and --region need --host nyuzi; see --kernel and --launch".to_owned()));
            }
            let mut board = Board::start(&mut machine, &system, plan.mode)?;
            let code = board.bind(&machine, image, own.code.clone());
            if !executable.loads_code() {
                board.check_names(options)?;
            }
            host = Some((own.clone(), code, board));
        } else if !options.kernels.is_empty() || options.launches.is_some() {
            return Err(Error::Request(
                "--kernel and --launch need a native host, and all of this program runs on nyuzi"
                    .to_owned(),
            ));
        }
        let Executable { name, statistics: compilation, has_kernels, choices, .. } = executable;
        let (name, options, build) = (name.clone(), options.clone(), choices.options());
        Ok(Simulation {
            machine,
            plan,
            build,
            compilation: *compilation,
            name,
            options,
            system,
            has_kernels: *has_kernels,
            host,
        })
    }

    /// Lets `work` have the machine as a device, if its host is native.
    pub(crate) fn as_device<T>(
        &mut self,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
        work: impl FnOnce(&mut dyn Device, &HostCode, &Code) -> T,
    ) -> Option<T> {
        let Simulation { machine, plan, build, options, system, host, .. } = self;
        let (host, code, board) = host.as_mut()?;
        Some(work(
            &mut Accelerator { machine, board, system, plan, build, options, console, observer },
            host,
            code,
        ))
    }

    fn run_host(
        &mut self,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> Result<Stop, Error> {
        let (name, options, overlay) =
            (&self.name.clone(), &self.options.clone(), lock(&self.system.0).overlay.clone());
        let ran = self.as_device(console, observer, |device, host, code| {
            host.run(device, code, Hosting { name, options, overlay })
        });
        match ran.unwrap_or(Ok(None)) {
            Ok(Some(0)) => self
                .host
                .iter()
                .try_for_each(|it| it.2.check_launches(options))
                .map(|()| Stop::Exited(0)),
            Ok(Some(status)) => Ok(Stop::Exited(status)),
            Ok(None) => Ok(self.machine.paused(PauseReason::Cancelled)),
            Err(Error::Fault(fault)) => Ok(Stop::Fault(fault)),
            Err(Error::Limit(pause)) => Ok(Stop::Paused(pause)),
            Err(other) => Err(other),
        }
    }

    /// The statistics so far.
    pub fn stats(&self) -> Stats {
        let mut stats = match &self.host {
            Some((.., board)) => board.stats(&self.machine),
            None => self.machine.stats(),
        };
        stats.host = stats.host.or(self.has_kernels.then_some(Host::Nyuzi));
        if stats.mode == Mode::Timed {
            stats.estimate = Some(self.options.costs.clone().unwrap_or_default().estimate(&stats));
        }
        stats
    }

    /// Of a run that [is isolated](RunOptions::is_isolated), the files that it has read.
    pub fn readings(&self) -> Vec<Reading> {
        lock(&self.system.0).overlay.as_ref().map(|it| lock(it).readings()).unwrap_or_default()
    }

    /// Of such a run, a file that it has written.
    pub fn written(&self, name: &Path) -> Result<Vec<u8>, Error> {
        let overlay = lock(&self.system.0).overlay.clone();
        overlay
            .map_or_else(|| std::fs::read(name), |it| lock(&it).written(name))
            .map_err(Error::at(name))
    }

    /// Runs until the program ends or reaches a limit. `observer` sees the part that is measured.
    pub fn run(
        &mut self,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> Result<Stop, Error> {
        match (&self.host, self.options.is_detached) {
            (None, _) => Ok(self.plan.run(&mut self.machine, console, observer)?),
            (Some(_), false) => self.run_host(console, observer),
            (Some(_), true) => {
                let mut output = tempfile::tempfile()?;
                let stop = native::Capture::start(&output)
                    .map(|_capture| self.run_host(&mut output, observer))?;
                output.rewind()?;
                io::copy(&mut output, console)?;
                stop
            }
        }
    }

    /// The outcome of a run that has come to `stop`.
    pub fn outcome(&self, stop: Stop) -> Outcome {
        let status = match stop {
            Stop::Exited(status) => Ok(status),
            Stop::Fault(fault) => Err(fault.into()),
            Stop::Paused(pause) => Err(pause.into()),
        };
        let has_misread = self.machine.has_misread_time()
            || self.host.as_ref().is_some_and(|it| it.2.has_misread_time);
        let warning = "warning: the program read the device's time, which is wrong where no cycles are counted, as under --fast or --sample";
        let (measures, warnings) = (
            Measures::Nyuzi(Box::new(self.stats())),
            Vec::from_iter(has_misread.then(|| warning.to_owned())),
        );
        Outcome { status, measures, compilation: self.compilation, warnings }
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
