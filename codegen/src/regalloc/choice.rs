//! Which register to take of several that would do: the same rule for every allocator.
//!
//! It changes no count of spills, yet moves cycles. On a machine with a scoreboard, a register that
//! is taken again at once makes an instruction wait, or keeps the scheduler from moving a reload.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Allocator, Assignment, Error, Observer, Point, Problem, Score, Settings};
use crate::machine::PReg;
use crate::process::Process;

/// A rule for choosing among free registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// The first, in the target's order, that has no write in flight.
    Rested,
    /// The first in that order.
    Lowest,
    /// That whose last write is furthest away.
    Rotate,
}

impl Choice {
    const NAMES: [(&str, Choice); 3] =
        [("rested", Choice::Rested), ("lowest", Choice::Lowest), ("rotate", Choice::Rotate)];
    /// No drawback is greater.
    pub const WORST: u32 = 1 << 16;

    /// What speaks against a register whose nearest write is so many points away. The first with
    /// the least is to be taken.
    pub fn drawback(self, problem: &Problem, register: PReg, distance: u32) -> u32 {
        match self {
            Choice::Rested | Choice::Rotate if problem.is_last_resort(register) => Choice::WORST,
            Choice::Rested => u32::from(distance < problem.write_shadow()),
            Choice::Lowest => 0,
            Choice::Rotate => Choice::WORST.saturating_sub(distance),
        }
    }

    /// `allocator` with `options`, of which this takes `choice=NAME`.
    pub(crate) fn configure(
        allocator: &Arc<dyn Allocator>,
        options: &str,
    ) -> Result<Arc<dyn Allocator>, String> {
        // A command takes all the rest.
        let own = options.find("advisor=").unwrap_or(options.len());
        let mut words: Vec<_> = options[..own].split_terminator(':').collect();
        let names: Vec<_> = words.extract_if(.., |it| it.starts_with("choice=")).collect();
        let Some(name) = names.last().and_then(|it| it.strip_prefix("choice=")) else {
            return allocator.with_options(options);
        };
        let known = Choice::NAMES.iter().find(|it| it.0 == name);
        let choice = known.ok_or(format!("`choice={name}` is not choice=rested|lowest|rotate"))?.1;
        words.extend(options.get(own..).filter(|it| !it.is_empty()));
        let allocator = if words.is_empty() {
            allocator.clone()
        } else {
            allocator.with_options(&words.join(":"))?
        };
        Ok(Arc::new(Choosing(allocator, choice)))
    }
}

/// Applies a problem's [`Choice`] for an allocator that decides in any order.
pub(super) struct Palette<'a> {
    problem: &'a Problem<'a>,
    registers: &'a [PReg],
    /// Where each register is taken.
    starts: Vec<BTreeSet<Point>>,
}

impl<'a> Palette<'a> {
    pub fn new(problem: &'a Problem, registers: &'a [PReg]) -> Palette<'a> {
        Palette { problem, registers, starts: vec![BTreeSet::new(); registers.len()] }
    }

    /// Of the registers that are free, by their indices, the one to take at `point`: first those that
    /// cost no save, and of them first the `hints`.
    pub fn pick(
        &self,
        point: Point,
        hints: &[usize],
        is_free: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let drawback = |register: usize| {
            let starts = &self.starts[register];
            let near =
                starts.range(..point).next_back().into_iter().chain(starts.range(point..).next());
            let distance =
                near.map(|it| it.index().abs_diff(point.index())).fold(u32::MAX, u32::min);
            self.problem.choice().drawback(self.problem, self.registers[register], distance)
        };
        let mut order = Vec::from_iter(hints.iter().map(|&it| (it, 0)));
        order.extend((0..self.registers.len()).map(|it| (it, drawback(it))));
        let costs_a_save = |it: usize| {
            self.starts[it].is_empty() && self.problem.is_callee_saved(self.registers[it])
        };
        order.sort_by_key(|&(register, drawback)| (costs_a_save(register), drawback));
        order.into_iter().map(|it| it.0).find(|&it| is_free(it))
    }

    pub fn note(&mut self, register: usize, point: Point) {
        self.starts[register].insert(point);
    }
}

struct Choosing(Arc<dyn Allocator>, Choice);

impl Allocator for Choosing {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        self.0.allocate(problem, observer)
    }

    fn settings(&self) -> Settings {
        Settings { choice: self.1, ..self.0.settings() }
    }

    fn scored(&self, score: Score) {
        self.0.scored(score)
    }

    fn process(&self) -> Option<&Process> {
        self.0.process()
    }
}
