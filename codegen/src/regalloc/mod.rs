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

mod assignment;
mod flow;
mod lifetime;
mod linear_scan;
mod moves;
mod operands;
mod point;
mod problem;
mod resolve;
mod sharing;
mod table;
mod webs;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use assignment::{Assignment, Home};
pub use lifetime::{Hint, Lifetime, LiveRange, Need, Use};
pub use linear_scan::LinearScan;
pub(crate) use moves::{Location, Move};
pub(crate) use operands::shortage;
pub use point::Point;
pub use problem::{Problem, Reservation};
pub(crate) use resolve::{Allocation, Item, resolve};

use crate::machine::{PReg, VReg};

/// A register allocator.
pub trait Allocator: Send + Sync {
    /// Finds homes for the values of [`Problem::values`], by the rules of [`Assignment`].
    /// Each instruction is known to have enough registers for its own operands.
    fn allocate(&self, problem: &Problem, observer: &mut dyn Observer)
    -> Result<Assignment, Error>;
}

/// Why an allocator gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It left a value out of a register where an instruction needs it in one.
    #[error("the allocator gave {0} no register at {1}")]
    NoRegister(VReg, Point),
    /// A reason of its own.
    #[error("the allocator failed: {0}")]
    Failed(String),
}

/// A choice that an allocator made. A later one may revise it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// The value takes this register.
    Assign(PReg),
    /// The value leaves its register to this other value.
    EvictFor(VReg),
    /// The value's register is needed from here on, so it must find another home.
    Split,
    /// The value goes without a register.
    Spill,
}

/// Hears an allocator's decisions. `()` ignores them.
pub trait Observer {
    /// The allocator decided this for `value`, from `point` on.
    fn decided(&mut self, value: VReg, point: Point, decision: Decision);
}

impl Observer for () {
    fn decided(&mut self, _: VReg, _: Point, _: Decision) {}
}

/// Allocators by name. The default has those that come with trilane.
#[derive(Clone)]
pub struct Registry(BTreeMap<String, Arc<dyn Allocator>>);

impl Registry {
    /// The name of the allocator to use when none is asked for.
    pub const DEFAULT: &str = "linear-scan";

    /// Adds an allocator, in place of any with that name.
    pub fn add(&mut self, name: &str, allocator: impl Allocator + 'static) {
        self.0.insert(name.to_owned(), Arc::new(allocator));
    }

    /// The allocator with this name.
    pub fn get(&self, name: &str) -> Option<&dyn Allocator> {
        self.0.get(name).map(|allocator| &**allocator)
    }

    /// All names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry(BTreeMap::new());
        registry.add(Registry::DEFAULT, LinearScan::default());
        registry
    }
}
