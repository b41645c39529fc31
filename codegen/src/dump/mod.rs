//! Everything that happened to one function on its way through the compiler, for people to read.
//!
//! An [`Inspector`](crate::Inspector) that asks for a function gets its [`FunctionDump`]. For any other
//! function the pipeline has no dumper, and does none of this work.
//!
//! Two things tie the stages together. Each line has the *places* in the source that it serves, and
//! each value keeps one name from the input to its register.

mod allocation;
mod assembly;
mod dumper;
mod frame;
mod graphviz;
mod ir;
mod machine;
mod model;
mod naming;
mod rejection;
mod text;

use serde::Serialize;

pub(crate) use self::allocation::AllocationLog;
pub(crate) use self::dumper::Dumper;
pub use self::graphviz::Graph;
pub(crate) use self::machine::{OperandNames, View};
use self::model::{Allocation, Line, Position, Region, Rejection, Stage};
pub use self::text::StageName;
use crate::Statistics;

/// The stages of one function. Its serialised form is the explain page's, and changes with it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FunctionDump {
    name: String,
    /// Its name in the source, and the same with the types of its parameters.
    title: String,
    signature: String,
    files: Vec<String>,
    /// The first is the function's own.
    places: Vec<Position>,
    /// Each distinct line of any stage.
    lines: Vec<Line>,
    stages: Vec<Stage>,
    allocation: Allocation,
    /// From the highest address down.
    frame: Vec<Region>,
    statistics: Statistics,
    rejection: Option<Rejection>,
}

impl FunctionDump {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its allocator failed, or gave an answer that is wrong. Its stages then end there.
    pub fn is_rejected(&self) -> bool {
        self.rejection.is_some()
    }

    /// The source files that its places are in.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }
}
