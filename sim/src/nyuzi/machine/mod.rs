//! A loaded machine, and the loop that runs it in slices.

mod measuring;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use trilane_isa::nyuzi::Needs;
use trilane_isa::{Image, Segment};

use self::measuring::Books;
use super::exec::{CustomInstructions, Customs, Op};
use super::fast::{Fast, next_instruction, step_directly};
use super::mapping::Words;
use super::policy::Policies;
use super::state::State;
use super::stop::{Bound, Break};
use super::timing::Timing;
use super::trail::Trail;
use super::{
    Config, Devices, Fault, FaultCause, Limits, Memory, Observer, Pause, PauseReason, Position,
    Stop, Thread, TrapKind,
};
use super::{Mode, diagnose};
use trilane_isa::nyuzi::config::{ConfigError, Translate};

/// The ticks between looks at the console and at [`Limits::cancel`].
const SLICE: u64 = 1 << 17;

/// Why a [`Machine`] could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The configuration is impossible.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The host refused the machine its RAM.
    #[error("cannot map the machine's memory: {0}")]
    Mapping(String),
    /// The program needs lanes or instructions that the machine lacks.
    #[error("the program {0}")]
    Unfit(String),
    /// The program does not fit in RAM.
    #[error(
        "the program ends at {end:#x}, beyond the machine's {memory} bytes; the key `memory` \
         sets their number"
    )]
    TooLarge {
        /// The address just past the program.
        end: u64,
        /// The bytes of RAM.
        memory: u32,
    },
}

/// A Nyuzi system with a program in its memory.
pub struct Machine {
    config: Config,
    /// The machine that the program was compiled for, which a checkpoint records.
    pub(super) built_for: Config,
    image: Image,
    state: State,
    mode: Mode,
    fast: Option<Fast>,
    timing: Option<Box<Timing>>,
    /// The timing model that has been left, while its caches follow fast mode.
    dormant: Option<Box<Timing>>,
    policies: Policies,
    books: Books,
    fault: Option<Fault>,
    screen: Option<Screen>,
    /// Whether a deadlock is an error: trilane built the program, and only it can write its memory.
    is_closed: bool,
    /// The places of the stray reads that have been reported.
    warned: BTreeSet<String>,
}

struct Screen {
    width: u32,
    height: u32,
    show: Box<dyn FnMut(Vec<u8>) -> io::Result<()> + Send>,
}

impl Machine {
    /// A machine just out of reset, with only thread 0 running.
    pub fn new(config: &Config, image: &Image) -> Result<Self, LoadError> {
        config.validate()?;
        Self::with_ram(config, image, Words::zeroed(config.memory))
    }

    /// Like [`new`](Self::new), but RAM is `file`, which gets its size. Other processes can map
    /// it too, and so share memory with the program.
    pub fn with_shared_memory(
        config: &Config,
        image: &Image,
        file: &File,
    ) -> Result<Self, LoadError> {
        config.validate()?;
        // Another process can change code without a word to the translator.
        let mut config = config.clone();
        config.jit = Translate::Never;
        Self::with_ram(&config, image, Words::shared(file, config.memory))
            .map(|it| Self { is_closed: false, ..it })
    }

    fn with_ram(config: &Config, image: &Image, ram: io::Result<Words>) -> Result<Self, LoadError> {
        Needs::of_image(image).check(config).map_err(LoadError::Unfit)?;
        // Hardware starts at 0, where an executable has its ELF header until that is replaced by a
        // branch. Doing the same gives the same cycles.
        let starts_with_header = |it: &Segment| it.address == 0 && it.bytes.starts_with(b"\x7fELF");
        let booting = image
            .segments
            .first()
            .filter(|it| starts_with_header(it))
            .and_then(|_| image.booting_at(0).ok());
        let image = booting.unwrap_or_else(|| image.clone());
        let mut memory = Memory::new(ram.map_err(|error| LoadError::Mapping(error.to_string()))?);
        for segment in &image.segments {
            let too_large = LoadError::TooLarge { end: segment.end(), memory: config.memory };
            let fits = segment.end() <= config.memory.into();
            memory.write(segment.address, &segment.bytes).filter(|()| fits).ok_or(too_large)?;
        }
        let is_closed = diagnose::is_ours(&image);
        memory.null_bytes = if is_closed { diagnose::null_bytes(&image) } else { 0 };
        Ok(Self {
            is_closed,
            warned: BTreeSet::new(),
            config: config.clone(),
            built_for: config.for_compiler(),
            state: State {
                arithmetic: image.arithmetic(),
                ..State::new(config, memory, image.entry)
            },
            image,
            mode: Mode::default(),
            fast: None,
            timing: None,
            dormant: None,
            policies: Policies::default(),
            books: Books::new(config),
            fault: None,
            screen: None,
        })
    }

    /// Gives the configuration's own instructions their meaning. Until then they trap.
    pub fn set_custom_instructions(&mut self, customs: Arc<dyn CustomInstructions>) {
        let units = self.config.unit_set();
        let state = self.state_mut();
        state.threads.iter_mut().for_each(|it| it.customs = Customs(Some(customs.clone())));
        (state.units, self.fast) = (units, None);
    }

    /// Gives it the policies that its keys may name, or says which one is missing.
    pub fn set_policies(&mut self, policies: &Policies) -> Result<(), String> {
        self.policies = policies.clone();
        policies.check(&self.config)
    }

    /// Sets whether the caches follow what runs in fast mode, which then takes about twice as long.
    /// If not, as at first, the timing model starts with empty ones each time.
    pub fn keep_caches_warm(&mut self, is_on: bool) {
        if is_on != self.state.memory.trail.is_some() {
            (self.state.memory.trail, self.dormant) = (is_on.then(Trail::new), None);
        }
    }

    /// As much of the machine that the program was compiled for as the compiler reads.
    pub fn built_for(&self) -> &Config {
        &self.built_for
    }

    /// Says that the program was compiled for another machine than this.
    pub fn set_built_for(&mut self, machine: &Config) {
        self.built_for = machine.for_compiler();
    }

    /// Runs until the program ends or a limit is reached, printing to `console`. After
    /// [`Stop::Paused`] it can be called again, in either mode. Errors come only from the host's
    /// files and streams.
    pub fn run(
        &mut self,
        mode: Mode,
        limits: &Limits,
        console: &mut dyn Write,
    ) -> io::Result<Stop> {
        self.run_observed(mode, limits, console, &mut ())
    }

    /// Like [`run`](Self::run), and tells `observer` what each instruction does.
    pub fn run_observed(
        &mut self,
        mode: Mode,
        limits: &Limits,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> io::Result<Stop> {
        if let Some(fault) = &self.fault {
            return Ok(Stop::Fault(fault.clone()));
        }
        if self.timing.is_none()
            && self.dormant.is_none()
            && (mode == Mode::Timed || self.state.memory.trail.is_some())
        {
            self.policies.check(&self.config).map_err(io::Error::other)?;
        }
        let stop = match mode {
            Mode::Timed if self.books.is_sampled() => self.run_sampled(limits, console, observer),
            _ => self.run_in(mode, limits, console, observer),
        };
        self.mode = mode;
        Ok(self.located(stop?))
    }

    /// Leaves it to the caller to say where the threads stand in a pause.
    fn run_in(
        &mut self,
        mode: Mode,
        limits: &Limits,
        console: &mut dyn Write,
        mut observer: &mut dyn Observer,
    ) -> io::Result<Stop> {
        (self.mode, self.state.devices.mode) = (mode, mode);
        loop {
            let (start, interval_end) = (self.state.clock, self.interval_end());
            let frame_end =
                self.state.devices.registers.next_frame.filter(|&end| end > self.state.clock);
            let ends = [limits.cycles, frame_end, interval_end].into_iter().flatten();
            let bound = Bound {
                clock: ends.fold(self.state.clock + SLICE, u64::min),
                retired: limits.instructions.unwrap_or(u64::MAX),
            };
            self.state.devices.poll_input();
            let outcome = match observer.is_active() {
                true => self.run_slice(bound, &mut observer),
                false => self.run_slice(bound, &mut ()),
            };
            if interval_end.is_some() {
                self.pass_in_series(self.state.clock - start).map_err(io::Error::other)?;
            }
            if frame_end.is_some_and(|end| self.state.clock >= end) {
                self.show_frame()?;
            }
            let outcome = outcome.and_then(|()| self.check_progress());
            if let Some(stop) = self.conclude(outcome, limits, console)? {
                return Ok(stop);
            }
        }
    }

    /// Runs one instruction of `thread`, or one lane of it, as [`Mode::Fast`] would. A suspended
    /// thread stays where it is. Gives the end of the program, if it has come.
    pub fn step(
        &mut self,
        thread: usize,
        console: &mut dyn Write,
        mut observer: &mut dyn Observer,
    ) -> io::Result<Option<Stop>> {
        if let Some(fault) = &self.fault {
            return Ok(Some(Stop::Fault(fault.clone())));
        }
        (self.mode, self.state.devices.mode) = (Mode::Fast, Mode::Fast);
        let state = self.state_mut();
        let mut step = || {
            state.devices.attend()?;
            if state.enabled.contains(thread) {
                state.devices.poll_input();
                state.poll_devices();
                let op = match state.is_interrupted(thread) {
                    true => Op::trap(TrapKind::Interrupt),
                    false => next_instruction(state, thread),
                };
                step_directly(state, thread, &op, &mut observer)?;
                state.clock += 1;
            }
            if state.enabled.is_empty() { Err(Break::Halted) } else { state.devices.attend() }
        };
        let outcome = step();
        Ok(self.conclude(outcome, &Limits::default(), console)?.map(|it| self.located(it)))
    }

    fn located(&self, stop: Stop) -> Stop {
        if let Stop::Paused(pause) = stop { self.paused(pause.reason) } else { stop }
    }

    fn check_progress(&mut self) -> Result<(), Break> {
        let is_settled = self.is_closed && !self.timing.as_ref().is_some_and(|it| it.has_stores());
        let stuck = is_settled.then(|| diagnose::spinning_thread(&mut self.state)).flatten();
        stuck.map_or(Ok(()), |id| Err(Break::Fault(id, FaultCause::Deadlock)))
    }

    /// Does the host's part after an engine hands back, and says whether the run stops there.
    fn conclude(
        &mut self,
        outcome: Result<(), Break>,
        limits: &Limits,
        console: &mut dyn Write,
    ) -> io::Result<Option<Stop>> {
        self.state.devices.flush(console)?;
        let reason = match outcome {
            Ok(()) => self.reached(limits),
            Err(Break::Input) => {
                self.state.devices.wait_for_input()?;
                self.reached(limits)
            }
            Err(Break::NamedRegion(begins, name)) => {
                let change = self.mark_region(begins, name).map_err(io::Error::other)?;
                return self.conclude(
                    change.map_or(Ok(()), |it| Err(Break::Region(it))),
                    limits,
                    console,
                );
            }
            Err(Break::Region(_)) if !limits.region_marks => self.reached(limits),
            Err(Break::Region(true)) => Some(PauseReason::RegionBegan),
            Err(Break::Region(false)) => Some(PauseReason::RegionEnded),
            Err(Break::Observer) => Some(PauseReason::Observer),
            Err(Break::Stray(id, pc, address)) => {
                let line =
                    diagnose::line_of(&self.image, &self.state.memory, &self.state.threads[id], pc);
                let place = line.map_or_else(|| format!("{pc:#010x}"), |line| line.to_string());
                let text = format!(
                    "warning: {place}: load from {address:#010x}, which is out of the bounds of a buffer\n"
                );
                self.state
                    .devices
                    .output
                    .extend(self.warned.insert(place).then(|| (true, text.into_bytes())));
                self.state.devices.flush(console)?;
                self.reached(limits)
            }
            Err(Break::Halted)
                if self.is_closed
                    && !self.state.is_halted
                    && self.state.devices.exit_status().is_none() =>
            {
                return self.conclude(Err(Break::Fault(0, FaultCause::Deadlock)), limits, console);
            }
            Err(Break::Halted) => {
                return Ok(Some(Stop::Exited(self.state.devices.exit_status().unwrap_or(0))));
            }
            Err(Break::Fault(id, cause)) => {
                let position = self.position(id);
                let fault = Fault {
                    cause: diagnose::refine(cause, position.symbol.as_ref().map_or("", |it| &it.0)),
                    position,
                };
                return Ok(Some(Stop::Fault(self.fault.insert(fault).clone())));
            }
        };
        Ok(reason.map(|reason| Stop::Paused(Pause { reason, threads: Vec::new() })))
    }

    /// A stop for this reason, with where each thread stands.
    pub fn paused(&self, reason: PauseReason) -> Stop {
        let started = |&id: &usize| self.is_running(id) || self.threads()[id].retired > 0;
        // Marks come often, and nobody asks where.
        let is_mark = matches!(reason, PauseReason::RegionBegan | PauseReason::RegionEnded);
        let threads = (0..if is_mark { 0 } else { self.threads().len() })
            .filter(started)
            .map(|id| self.position(id));
        Stop::Paused(Pause { reason, threads: threads.collect() })
    }

    fn show_frame(&mut self) -> io::Result<()> {
        let pixels =
            self.screen.as_ref().and_then(|screen| self.frame(screen.width, screen.height));
        self.screen.as_mut().zip(pixels).map_or(Ok(()), |(screen, pixels)| (screen.show)(pixels))
    }

    fn run_slice(&mut self, bound: Bound, observer: &mut impl Observer) -> Result<(), Break> {
        if self.mode == Mode::Fast {
            self.leave_timing_model(observer);
            let fast = self.fast.get_or_insert_with(|| Fast::new(&self.config, self.state.units));
            if self.state.memory.trail.is_some() && self.dormant.is_none() {
                self.dormant = Some(Timing::new(&self.config, &self.state, &self.policies, None));
            }
            // In a sampled run the timing model warms L1I itself.
            let (lines, has_code) =
                (self.state.memory.lines().len() as u32, !self.books.is_sampled());
            let follow = |core, steps: &[_]| {
                self.dormant.iter_mut().for_each(|it| it.warm(core, steps, lines, has_code))
            };
            return fast.run(&mut self.state, bound, observer, follow);
        }
        let timing = self.timing.get_or_insert_with(|| {
            Timing::new(&self.config, &self.state, &self.policies, self.dormant.take())
        });
        let outcome = timing.run(&mut self.state, bound, observer);
        if matches!(outcome, Err(Break::Halted | Break::Fault(..))) {
            self.leave_timing_model(observer);
        }
        outcome
    }

    fn leave_timing_model(&mut self, observer: &mut impl Observer) {
        if let Some(mut timing) = self.timing.take() {
            timing.settle(&self.state, observer);
            self.books.keep(timing.totals(&self.config, &self.state));
            timing.drain(&mut self.state, observer);
            self.dormant = self.state.memory.trail.is_some().then_some(timing);
        }
    }

    pub(super) fn reached(&self, limits: &Limits) -> Option<PauseReason> {
        let instructions = limits.instructions.filter(|&limit| self.state.retired >= limit);
        let cycles = limits.cycles.filter(|&limit| self.state.clock >= limit);
        (instructions.map(PauseReason::InstructionLimit))
            .or(cycles.map(PauseReason::CycleLimit))
            .or(limits.is_cancelled().then_some(PauseReason::Cancelled))
    }

    /// Whether `thread` runs, rather than being suspended or not yet started.
    pub fn is_running(&self, thread: usize) -> bool {
        self.state.enabled.contains(thread)
    }

    /// The cycles since reset. Fast mode counts one for each instruction or lane.
    pub fn clock(&self) -> u64 {
        self.state.clock
    }

    /// The configuration.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The program as it was loaded.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// What `getcr` would give `thread`.
    pub fn control_register(&self, thread: usize, number: u32) -> u32 {
        self.state.control_register(thread, number)
    }

    /// Where thread `id` stands.
    pub fn position(&self, id: usize) -> Position {
        let pc = self.state.threads[id].pc;
        let symbol = self.image.symbol_at(pc).map(|it| (it.name.clone(), pc - it.address));
        // A suspended thread is past the instruction that stopped it.
        let latest = if self.is_running(id) { pc } else { pc.wrapping_sub(4) };
        let line =
            diagnose::line_of(&self.image, &self.state.memory, &self.state.threads[id], latest);
        Position { thread: id, pc, symbol, line, running: self.state.enabled.contains(id) }
    }

    /// The state, with nothing left in flight in the timing model.
    pub(super) fn state_mut(&mut self) -> &mut State {
        self.leave_timing_model(&mut ());
        &mut self.state
    }

    /// Whether the program has read the time or the cycle counter while no cycles were counted.
    pub fn has_misread_time(&self) -> bool {
        self.state.devices.has_misread_time
    }

    /// Loads more code beside the program. Gives `None` unless it fits in RAM.
    pub fn add_image(&mut self, more: &Image) -> Option<()> {
        for Segment { address, bytes, zeroed_size, .. } in &more.segments {
            let zeros = vec![0; *zeroed_size as usize];
            self.state.memory.write(*address, &[&bytes[..], &zeros].concat())?;
        }
        let Image { segments, symbols, lines, .. } = &mut self.image;
        segments.extend_from_slice(&more.segments);
        segments.sort_by_key(|it| it.address);
        symbols.extend_from_slice(&more.symbols);
        symbols.sort_by_key(|it| it.address);
        lines.extend(more.lines.clone());
        Some(())
    }

    /// The SHA-256, in hexadecimal, of the program's entry point and of the bytes that it loads.
    pub fn input_hash(&self) -> String {
        let mut hash = Sha256::new_with_prefix(self.image.entry.to_le_bytes());
        for segment in &self.image.segments {
            hash.update(
                [segment.address, segment.bytes.len() as u32].map(u32::to_le_bytes).concat(),
            );
            hash.update(&segment.bytes);
        }
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// How many of the cycles so far were run by translated code; see [`Config::jit`].
    pub fn translated_cycles(&self) -> u64 {
        self.fast.as_ref().map_or(0, Fast::translated_ticks)
    }

    /// The registers of every thread.
    pub fn threads(&self) -> &[Thread] {
        &self.state.threads
    }

    /// The registers of every thread, to change.
    pub fn threads_mut(&mut self) -> &mut [Thread] {
        &mut self.state.threads
    }

    /// The RAM. In a paused timed run, each thread may have one store that has not reached it.
    pub fn memory(&self) -> &Memory {
        &self.state.memory
    }

    /// The RAM, to change.
    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.state.memory
    }

    /// The pixels on a display of this size, as R, G, B and A bytes, top row first. `None` unless
    /// the program has named a framebuffer that fits in RAM.
    pub fn frame(&self, width: u32, height: u32) -> Option<Vec<u8>> {
        let bytes = width.checked_mul(height)?.checked_mul(4)?;
        self.state.memory.read(self.state.devices.registers.framebuffer?, bytes)
    }

    /// Gives `show` each [`frame`](Self::frame) while the program has the display on: 60 in a
    /// simulated second. An error ends the run.
    pub fn on_frame(
        &mut self,
        width: u32,
        height: u32,
        show: impl FnMut(Vec<u8>) -> io::Result<()> + Send + 'static,
    ) {
        self.screen = Some(Screen { width, height, show: Box::new(show) });
    }

    /// The devices, to give them input.
    pub fn devices_mut(&mut self) -> &mut Devices {
        &mut self.state.devices
    }
}
