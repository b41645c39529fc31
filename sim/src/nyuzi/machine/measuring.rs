//! Which parts of a run count, and towards what.

use std::io::{self, Write};

use super::Machine;
use crate::nyuzi::parts::{NamedRegions, Series};
use crate::nyuzi::sampling::Sampler;
use crate::nyuzi::totals::Totals;
use crate::nyuzi::{
    Config, Limits, Mode, Observer, Pause, PauseReason, Sampling, Stats, Stop, Tally,
};

const NAME_BYTES: u32 = 200;

pub(super) struct Books {
    /// The counts of the timing models that have been left.
    earlier: Totals,
    /// The counts of the parts that were not measured.
    excluded: Totals,
    /// While nothing is measured, the totals and the mode at the time when measuring stopped.
    suspended: Option<(Totals, Mode)>,
    regions: NamedRegions,
    series: Option<Series>,
    sampler: Option<Sampler>,
}

impl Books {
    pub fn new(config: &Config) -> Self {
        let (earlier, excluded, regions) =
            (Totals::new(config), Totals::new(config), NamedRegions::default());
        Self { earlier, excluded, suspended: None, regions, series: None, sampler: None }
    }

    pub fn is_sampled(&self) -> bool {
        self.sampler.is_some()
    }

    /// Takes the counts of a timing model that is being left.
    pub fn keep(&mut self, counts: Totals) {
        self.earlier = counts.plus(self.earlier.clone());
    }
}

impl Machine {
    /// From now on, [`Mode::Timed`] times only samples, and the statistics are estimates. They have no regions.
    pub fn sample(&mut self, lengths: Sampling) {
        self.books.sampler = Some(Sampler::new(lengths, &self.config));
        self.state.devices.is_sampled = true;
        self.keep_caches_warm(true);
    }

    /// From now on, the statistics have figures for each interval of so many measured cycles.
    pub fn record_intervals(&mut self, cycles: u64) {
        self.books.series = Some(Series::new(cycles.max(1), self.measured()));
    }

    /// The statistics so far.
    pub fn stats(&self) -> Stats {
        let (Books { suspended, regions, series, sampler, .. }, totals) =
            (&self.books, self.measured());
        let mode = suspended.as_ref().map_or(self.mode, |it| it.1);
        let sampled = sampler.as_ref().and_then(|it| it.verdict(&totals));
        Stats {
            // A region may lie wholly between two samples.
            regions: if sampled.is_some() {
                Vec::new()
            } else {
                regions.stats(&totals, mode, &self.config)
            },
            intervals: series
                .iter()
                .flat_map(|it| it.stats(totals.clone(), &self.config))
                .collect(),
            sampled,
            ..totals.into_stats(mode, &self.config, self.input_hash())
        }
    }

    /// Measures only what `run` does, and adds that to `tally` as well as to the statistics.
    pub fn measure<T>(&mut self, tally: &mut Tally, run: impl FnOnce(&mut Self) -> T) -> T {
        let mut swap = |it: &mut Self| {
            it.books
                .sampler
                .iter_mut()
                .for_each(|it| std::mem::swap(&mut it.progress, &mut tally.progress))
        };
        self.set_measuring(true);
        let before = self.totals();
        swap(self);
        let result = run(self);
        swap(self);
        self.set_measuring(false);
        tally.add(self.totals().minus(before));
        result
    }

    /// Sets whether what runs from now on counts in the statistics. At first it does.
    pub fn set_measuring(&mut self, measuring: bool) {
        if measuring == self.books.suspended.is_none() {
            return;
        }
        self.settle();
        match self.books.suspended.take() {
            Some((before, _)) => {
                self.books.excluded = self.totals().minus(before).plus(self.books.excluded.clone())
            }
            None => self.books.suspended = Some((self.totals(), self.mode)),
        }
    }

    /// Charges the cycles so far for good, so that the totals before and after can be subtracted.
    fn settle(&mut self) {
        self.timing.iter_mut().for_each(|it| it.settle(&self.state, &mut ()));
    }

    /// What the engines have counted.
    fn counted(&self) -> Totals {
        let current = self.timing.as_ref().map(|timing| timing.totals(&self.config, &self.state));
        let mut totals = current.into_iter().fold(self.books.earlier.clone(), Totals::plus);
        totals.read(&self.state);
        totals
    }

    /// The same, with estimates in the place of the stretches between samples.
    fn totals(&self) -> Totals {
        let sampler = self.books.sampler.iter();
        sampler.fold(self.counted(), |all, it| {
            all.plus(it.estimated.clone()).minus(it.discarded.clone())
        })
    }

    /// The same, less what was not measured.
    fn measured(&self) -> Totals {
        let totals = self.books.suspended.as_ref().map_or_else(|| self.totals(), |it| it.0.clone());
        totals.minus(self.books.excluded.clone())
    }

    pub(super) fn run_sampled(
        &mut self,
        limits: &Limits,
        console: &mut dyn Write,
        observer: &mut dyn Observer,
    ) -> io::Result<Stop> {
        if self.books.suspended.is_some() {
            return self.run_in(Mode::Fast, limits, console, observer);
        }
        let mut before = self.counted();
        loop {
            let is_warm = self.timing.is_some();
            let (mode, length) = self.sampler().next(is_warm);
            let end = self
                .state
                .retired
                .saturating_add(length)
                .min(limits.instructions.unwrap_or(u64::MAX));
            let stop = self.run_in(
                mode,
                &Limits { instructions: Some(end), ..limits.clone() },
                console,
                observer,
            )?;
            self.settle();
            let after = self.counted();
            self.sampler().add(after.clone().minus(std::mem::replace(&mut before, after)));
            match (stop, self.reached(limits)) {
                (Stop::Paused(it), None) if it.reason == PauseReason::InstructionLimit(end) => {}
                (Stop::Paused(it), Some(reason))
                    if it.reason == PauseReason::InstructionLimit(end) =>
                {
                    return Ok(Stop::Paused(Pause { reason, ..it }));
                }
                (stop, _) => return Ok(stop),
            }
        }
    }

    fn sampler(&mut self) -> &mut Sampler {
        self.books.sampler.as_mut().expect("the run is sampled")
    }

    /// The cycle in which the current interval ends, if time is counted towards one.
    pub(super) fn interval_end(&self) -> Option<u64> {
        let counts = self.mode == Mode::Timed && self.books.suspended.is_none();
        Some(self.state.clock.saturating_add(self.books.series.as_ref().filter(|_| counts)?.left))
    }

    pub(super) fn pass_in_series(&mut self, cycles: u64) -> Result<(), String> {
        let Some(mut series) = self.books.series.take() else { return Ok(()) };
        series.left = series.left.saturating_sub(cycles);
        if series.left == 0 {
            self.settle();
            series.cut(self.measured(), &self.config)?;
        }
        self.books.series = Some(series);
        Ok(())
    }

    /// Notes the beginning or end of the region whose name is at `address`. Says so if that begins or
    /// ends the region of interest.
    pub(super) fn mark_region(
        &mut self,
        begins: bool,
        address: u32,
    ) -> Result<Option<bool>, String> {
        let byte = |offset| {
            self.state.memory.read(address.checked_add(offset)?, 1)?.pop().filter(|&it| it != 0)
        };
        let name = Vec::from_iter((0..=NAME_BYTES).map_while(byte));
        if name.len() > NAME_BYTES as usize {
            return Err(format!("the name of a region has at most {NAME_BYTES} bytes"));
        }
        let name = String::from_utf8_lossy(&name).replace(char::is_control, " ");
        self.settle();
        let now = self.measured();
        self.books.regions.mark(name, begins, now)?;
        let is_inside = self.books.regions.is_any_open();
        Ok((std::mem::replace(&mut self.state.devices.registers.in_region, is_inside) != is_inside)
            .then_some(is_inside))
    }
}
