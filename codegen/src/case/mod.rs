//! One function's allocation problem, complete in itself.
//!
//! A [`Case`] comes from the compiler through an [`Inspector`](crate::Inspector), from JSON, or
//! from a seed. It can be solved by any allocator, and is scored by one cost model.

mod generate;
mod listing;
mod validate;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Statistics;
use crate::frame::{self, Options};
use crate::machine::{Body, Class, Code, FrameRules, Inst, RegisterFile, Role};
use crate::regalloc::{Allocator, Observer, Point, Problem};
use crate::stored::Version;

/// A function on virtual registers, with all that allocation must know of its machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub(crate) version: Version<1>,
    /// The function's name.
    pub name: String,
    /// How many registers of each class may be chosen among.
    pub limit: Option<u32>,
    /// The machine's registers.
    pub file: RegisterFile,
    /// The machine's frames.
    pub rules: FrameRules,
    /// The function.
    pub body: Body,
}

/// Text that is no case, or a case that breaks an invariant of the machine IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

/// What an allocation adds to one call: each step counts as often as its block runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Loads and stores of spill slots and emergency slots.
    pub memory: f64,
    /// Copies between registers.
    pub moves: f64,
    /// Values computed again.
    pub rematerializations: f64,
    /// Stores and loads of callee-saved registers, in the prologue and the epilogue.
    pub saves: f64,
}

impl Cost {
    /// What a move or a rematerialisation costs, beside a load or a store.
    pub const REGISTER_STEP: f64 = 0.5;

    /// All in one number.
    pub fn total(&self) -> f64 {
        self.memory + self.saves + Cost::REGISTER_STEP * (self.moves + self.rematerializations)
    }
}

/// A case, allocated and measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Solution {
    /// The result.
    #[serde(skip)]
    pub code: Code,
    /// Its static counts, without the size of machine code.
    #[serde(flatten)]
    pub statistics: Statistics,
    /// Its weighted counts.
    pub cost: Cost,
    /// For each class, the most values that are live at once.
    pub pressure: Vec<u32>,
    /// The time of the analyses, the allocator and the placing of moves.
    #[serde(rename = "seconds", serialize_with = "seconds")]
    pub time: Duration,
}

fn seconds<S: serde::Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

impl Case {
    /// A case with no limit on registers.
    pub fn new(name: &str, body: Body, file: RegisterFile, rules: FrameRules) -> Case {
        Case { version: Version, name: name.to_owned(), limit: None, file, rules, body }
    }

    /// Reads what [`to_json`](Self::to_json) wrote, and validates it.
    pub fn from_json(text: &str) -> Result<Case, Invalid> {
        let case = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let mut case: Case = case.map_err(|cause| Invalid(cause.to_string()))?;
        case.body.find_predecessors();
        case.validate().map(|()| case)
    }

    /// The case as JSON, with a line for each block and instruction.
    pub fn to_json(&self) -> String {
        let text = serde_json::to_string(self).expect("a case has only plain data");
        // These cannot occur inside a string, where a quote would be escaped.
        let starts = [
            "{\"kind\":",
            "{\"instructions\":",
            "\"file\":",
            "\"rules\":",
            "\"body\":",
            "\"vregs\":",
        ];
        starts.iter().fold(text, |text, start| text.replace(start, &format!("\n{start}"))) + "\n"
    }

    /// The registers that an allocator is offered, for [`Problem::new`].
    pub fn offered(&self) -> Result<RegisterFile, frame::Error> {
        frame::offered(&self.body, &self.file, &self.rules, self.limit)
    }

    /// Allocates, lays out the frame, and proves the result right.
    pub fn allocate(&self, allocator: &dyn Allocator) -> Result<Code, frame::Error> {
        self.allocate_observed(allocator, &mut ())
    }

    /// Like [`allocate`](Self::allocate), and tells `observer` each decision.
    pub fn allocate_observed(
        &self,
        allocator: &dyn Allocator,
        observer: &mut dyn Observer,
    ) -> Result<Code, frame::Error> {
        let options = Options { allocator, limit: self.limit, verify: true };
        frame::finish_observed(&self.body, &self.file, &self.rules, &options, observer)
    }

    /// Like [`allocate`](Self::allocate), and measures the result.
    pub fn solve(&self, allocator: &dyn Allocator) -> Result<Solution, frame::Error> {
        let options = Options { allocator, limit: self.limit, verify: true };
        let (code, time) =
            frame::finish_timed(&self.body, &self.file, &self.rules, &options, &mut ())?;
        let (problem, mut cost) = (Problem::new(&self.body, &self.file), Cost::default());
        for (label, steps) in &code.blocks {
            let start = Inst::from_u32(self.body.blocks[label].instructions.start);
            let frequency = f64::from(problem.frequency(Point::before(start)));
            for step in steps {
                match step.role {
                    Role::Spill | Role::Reload | Role::EmergencySave | Role::EmergencyRestore => {
                        cost.memory += frequency;
                    }
                    Role::Move => cost.moves += frequency,
                    Role::Rematerialize => cost.rematerializations += frequency,
                    Role::Selected(_) | Role::FarAddress => {}
                }
            }
        }
        let saved = code.frame.saves.iter().filter(|it| self.file.callee_saved.contains(it.0));
        cost.saves = 2.0 * saved.count() as f64;
        let classes = (0..self.file.classes.len() as u8).map(Class);
        let pressure = classes.map(|class| problem.peak_pressure(class)).collect();
        Ok(Solution { statistics: Statistics::of(&code), code, cost, pressure, time })
    }
}
