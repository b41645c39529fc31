//! Measuring only a part of a long program.

use std::io::{self, Write};

use trilane_isa::nyuzi::{Instruction, Opcode};

use super::{Limits, Machine, Mode, Observer, PauseReason, Stop};

/// How a run treats the regions of interest that the program marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Regions {
    /// Measures the whole run.
    #[default]
    Ignored,
    /// Runs in fast mode outside them, so that each starts with empty caches.
    Cold,
    /// Keeps the timing model running outside them, though unmeasured, so that each finds the caches as it would.
    Warm,
}

/// What to run, and how. Only the part that is measured counts in the statistics and is observed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The mode of the part that is measured.
    pub mode: Mode,
    /// When to give up.
    pub limits: Limits,
    /// Runs in fast mode until a thread is about to run the instruction at this address.
    pub fast_forward: Option<u32>,
    /// Whether to measure only regions of interest.
    pub regions: Regions,
}

impl Plan {
    /// Runs up to the first instruction that is to be measured. Gives the stop that came before
    /// that, if it was a fault or a limit; a program that ends before it is an error.
    pub fn prepare(
        &self,
        machine: &mut Machine,
        console: &mut dyn Write,
    ) -> io::Result<Option<Stop>> {
        let ended = |goal: &str| Err(io::Error::other(format!("the program ended before {goal}")));
        if let Some(address) = self.fast_forward {
            match machine.fast_forward(address, &self.limits, console)? {
                Stop::Paused(pause) if pause.reason == PauseReason::Observer => {}
                Stop::Exited(_) => return ended(&format!("it reached {address:#x}")),
                stop => return Ok(Some(stop)),
            }
        }
        match self.skip_to_region(machine, console)? {
            Some(Stop::Exited(_)) => ended("it began a region of interest"),
            stop => Ok(stop),
        }
    }

    /// Runs the rest of the program, after [`prepare`](Self::prepare).
    pub fn measure(
        &self,
        machine: &mut Machine,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> io::Result<Stop> {
        let limits =
            Limits { region_marks: self.regions != Regions::Ignored, ..self.limits.clone() };
        loop {
            machine.set_measuring(true);
            let stop = machine.run_observed(self.mode, &limits, console, observer)?;
            if !is_mark(&stop) {
                return Ok(stop);
            }
            if let Some(stop) = self.skip_to_region(machine, console)? {
                return Ok(stop);
            }
        }
    }

    /// [`prepare`](Self::prepare), then [`measure`](Self::measure).
    pub fn run(
        &self,
        machine: &mut Machine,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> io::Result<Stop> {
        self.prepare(machine, console)?.map_or_else(|| self.measure(machine, console, observer), Ok)
    }

    fn skip_to_region(
        &self,
        machine: &mut Machine,
        console: &mut dyn Write,
    ) -> io::Result<Option<Stop>> {
        let mode = if self.regions == Regions::Warm { self.mode } else { Mode::Fast };
        let limits = Limits { region_marks: true, ..self.limits.clone() };
        while self.regions != Regions::Ignored && !machine.devices_mut().in_region() {
            machine.set_measuring(false);
            let stop = machine.run(mode, &limits, console)?;
            if !is_mark(&stop) {
                return Ok(Some(stop));
            }
        }
        Ok(None)
    }
}

fn is_mark(stop: &Stop) -> bool {
    matches!(stop, Stop::Paused(it) if matches!(it.reason, PauseReason::RegionBegan | PauseReason::RegionEnded))
}

impl Machine {
    /// Watching each instruction would rule out the translator, so a `break` stands in for the one
    /// at `address` meanwhile, and the machine stops short of running it.
    fn fast_forward(
        &mut self,
        address: u32,
        limits: &Limits,
        console: &mut dyn Write,
    ) -> io::Result<Stop> {
        let segments = &self.image().segments;
        let is_code = segments
            .iter()
            .any(|it| it.executable && (u64::from(it.address)..it.end()).contains(&address.into()));
        let original = self.memory().word(address).filter(|_| is_code && address.is_multiple_of(4));
        let original = original
            .ok_or_else(|| io::Error::other(format!("there is no instruction at {address:#x}")))?;
        let marker = Instruction::bare(Opcode::Break).encode().map_err(io::Error::other)?;
        self.set_measuring(false);
        self.state_mut().memory.set(address, 4, marker);
        self.state_mut().goal = Some(address);
        let stop = self.run(Mode::Fast, limits, console);
        self.state_mut().goal = None;
        if self.memory().word(address) == Some(marker) {
            self.memory_mut().set(address, 4, original);
        }
        stop
    }
}
