//! One function's allocation problem, complete in itself.
//!
//! A [`Case`] comes from the compiler through an [`Inspector`](crate::Inspector), from JSON, or
//! from a seed. It can be solved by any allocator, and is scored by one cost model.

mod generate;
mod listing;
mod validate;

use serde::{Deserialize, Serialize};

use crate::frame::{self, Options};
pub use crate::frame::{Cost, Solution};
use crate::machine::{Body, Code, FrameRules, Limit, RegisterFile};
use crate::regalloc::{Allocator, Observer};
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
    /// How many of those are callee-saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub callee_saved: Option<u32>,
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

impl Case {
    /// A case with no limit on registers.
    pub fn new(name: &str, body: Body, file: RegisterFile, rules: FrameRules) -> Case {
        Case {
            version: Version,
            name: name.to_owned(),
            limit: None,
            callee_saved: None,
            file,
            rules,
            body,
        }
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

    fn limits(&self) -> Limit {
        Limit { registers: self.limit, callee_saved: self.callee_saved }
    }

    /// The registers that an allocator is offered, for [`Problem::new`](crate::regalloc::Problem::new).
    pub fn offered(&self) -> Result<RegisterFile, frame::Error> {
        frame::offered(&self.body, &self.file, &self.rules, self.limits())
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
        let options = Options { name: &self.name, allocator, limit: self.limits(), verify: true };
        frame::finish_observed(&self.body, &self.file, &self.rules, &options, observer)
    }

    /// Like [`allocate`](Self::allocate), and measures the result.
    pub fn solve(&self, allocator: &dyn Allocator) -> Result<Solution, frame::Error> {
        let options = Options { name: &self.name, allocator, limit: self.limits(), verify: true };
        frame::finish_measured(&self.body, &self.file, &self.rules, &options, &mut ())
    }
}
