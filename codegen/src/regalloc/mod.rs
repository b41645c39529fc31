//! Register allocation, for every target.
//!
//! ```text
//! Body --> Problem --an Allocator--> Assignment --resolve--> Allocation
//!          lifetimes, webs,          each value's home       operand registers, spill
//!          reserved registers        at each point           slots, ordered moves
//! ```
//!
//! An allocator answers one question: where is each value at each point of its life? Fixed and tied
//! operands, moves, spill slots, the placing of stores and rematerialisation follow from that in
//! shared code, which also hands out the registers of unbounded classes.

mod advisor;
mod allocators;
mod assignment;
mod choice;
mod cut;
mod flow;
mod frequency;
mod lifetime;
mod linear_scan;
mod moves;
mod observer;
mod operands;
#[cfg(not(target_family = "wasm"))]
mod optimal;
mod point;
mod problem;
mod profile;
mod regions;
mod residence;
mod resolve;
mod sets;
mod sharing;
mod table;
mod webs;

use std::sync::Arc;

#[cfg(feature = "regalloc2")]
pub use allocators::Regalloc2;
pub(crate) use allocators::{Classic, Coloring, External, Greedy, SpillAll, Ssa};
pub use assignment::{Assignment, Home};
pub use choice::Choice;
pub(crate) use cut::Cut;
pub use lifetime::{Hint, Lifetime, LiveRange, Need, Use};
pub use linear_scan::LinearScan;
pub(crate) use moves::{Location, Move};
pub use observer::{Decision, Observer, Scavenge};
pub(crate) use operands::shortage;
#[cfg(not(target_family = "wasm"))]
pub use optimal::{Bound, Optimal};
pub use point::Point;
pub(crate) use problem::Judge;
pub use problem::{Problem, Reservation};
pub use profile::Profile;
pub(crate) use resolve::{Allocation, Item, resolve};

use crate::frame::Cost;
use crate::machine::{PReg, VReg};
use crate::process::Process;

/// A register allocator.
pub trait Allocator: Send + Sync {
    /// Finds homes for the values of [`Problem::values`], by the rules of [`Assignment`].
    /// Each instruction is known to have enough registers for its own operands.
    fn allocate(&self, problem: &Problem, observer: &mut dyn Observer)
    -> Result<Assignment, Error>;

    /// What it wants of the shared code around it.
    fn settings(&self) -> Settings {
        Settings::default()
    }

    /// The allocator that `NAME:OPTIONS` names, or what is wrong with the options.
    fn with_options(&self, _options: &str) -> Result<Arc<dyn Allocator>, String> {
        Err("it takes no options but choice=rested|lowest|rotate".to_owned())
    }

    /// Hears how well it did, if its settings say that it learns.
    fn scored(&self, _score: Score) {}

    /// The user's program on which its answers depend, if any.
    fn process(&self) -> Option<&Process> {
        None
    }
}

/// How well an allocator did.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(untagged)]
pub enum Score<'a> {
    /// On the function that it has just allocated.
    Function {
        /// Its name.
        function: &'a str,
        /// [`Cost::total`].
        cost: f64,
        /// The parts of that.
        parts: Cost,
    },
    /// In a timed run of the program.
    Run {
        /// Of the whole run.
        cycles: u64,
    },
}

/// What the shared code does for an allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether values that a move connects are joined into webs.
    pub coalesce: bool,
    /// Whether constants and frame addresses are computed again instead of being stored.
    pub rematerialize: bool,
    /// Whether the checker proves each result right, even if the user does not ask for it.
    pub verify: bool,
    /// How to choose among free registers; [`Problem::choice`] repeats it.
    pub choice: Choice,
    /// Whether it gets the functions one at a time, in order, and a [`Score`] after each.
    pub learns: bool,
}

impl Settings {
    /// For the allocators that come with trilane.
    const TRUSTED: Settings = Settings {
        coalesce: true,
        rematerialize: true,
        verify: false,
        choice: Choice::Rested,
        learns: false,
    };
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { verify: true, ..Settings::TRUSTED }
    }
}

/// Why an allocator gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It left a value out of a register where an instruction needs it in one.
    #[error("the allocator gave {0} no register at {1}")]
    NoRegister(VReg, Point),
    /// It named a value that does not exist.
    #[error("the allocator placed {0}, which does not exist")]
    NoSuchValue(VReg),
    /// It named a register that is not on offer for the value's class.
    #[error("the allocator put {0} in {1:?}, which is not among the registers of its class")]
    NotOnOffer(VReg, PReg),
    /// A reason of its own.
    #[error("the allocator failed: {0}")]
    Failed(String),
}
