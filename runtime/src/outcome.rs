//! What a run gives back.

use crate::{Error, Measures, RunStatistics};
use trilane_codegen::Statistics;

/// A run that has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The exit status, or why the simulator stopped the program.
    pub status: Result<i32, Error>,
    /// What the target measured.
    pub measures: Measures,
    /// The counts from compiling the program's own IR, if any was compiled.
    pub compilation: Option<Statistics>,
    /// What its user should know of the run, a line each.
    pub warnings: Vec<String>,
}

impl Outcome {
    /// What `--stats` writes.
    pub fn statistics(&self) -> RunStatistics {
        RunStatistics {
            status: self.status.as_ref().ok().copied(),
            compilation: self.compilation,
            measures: self.measures.clone(),
        }
    }
}

/// Variables by name, each with room for what it holds when the program has ended.
pub(crate) type Variables<'a> = [(String, &'a mut [u8])];

/// On Nyuzi, the bytes on each side of such a variable that the simulator guards.
pub(crate) const MARGIN: u32 = 256;
