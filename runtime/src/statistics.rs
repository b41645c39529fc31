//! What a run measured: as the JSON of `--stats`, and as a summary.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trilane_codegen::Statistics;
use trilane_sim::{nyuzi, ptx};

use crate::Engine;

/// The statistics of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunStatistics {
    /// The exit status, unless the simulator stopped the program.
    pub status: Option<i32>,
    /// The counts from compiling the program's own IR, if any was compiled.
    #[serde(flatten)]
    pub compilation: Option<Statistics>,
    /// What the target measured.
    #[serde(flatten)]
    pub measures: Measures,
}

/// What a target tells of a run. It displays as the run's summary.
///
/// In JSON every run has `cycles` and `instructions`; a `()` is the null of a target that cannot
/// count them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "target", rename_all = "lowercase")]
#[allow(missing_docs, reason = "each field is the key of that name")]
#[non_exhaustive]
pub enum Measures {
    /// The simulator's statistics.
    Nyuzi(Box<nyuzi::Stats>),
    /// The wall-clock time of native code.
    #[non_exhaustive]
    X86 { seconds: f64, instructions: (), cycles: () },
    /// What ran the device code, and how much.
    #[non_exhaustive]
    Ptx {
        engine: Engine,
        launches: u64,
        executor: Option<ptx::Statistics>,
        instructions: Option<u64>,
        cycles: (),
        /// Whether the whole program ran on the device, as one thread.
        #[serde(skip)]
        is_whole: bool,
        /// The name of the GPU; or why there is none, if one was looked for.
        #[serde(skip)]
        gpu: Option<String>,
    },
    /// The number of IR instructions, with the C library's.
    #[non_exhaustive]
    Interp { instructions: u64, cycles: () },
}

impl Measures {
    /// How many instructions ran, if the target counts them.
    pub fn instructions(&self) -> Option<u64> {
        match *self {
            Measures::Nyuzi(ref stats) => Some(stats.instructions),
            Measures::X86 { .. } => None,
            Measures::Ptx { instructions, .. } => instructions,
            Measures::Interp { instructions, .. } => Some(instructions),
        }
    }

    /// The cycles of a timed run on Nyuzi.
    pub fn cycles(&self) -> Option<u64> {
        let Measures::Nyuzi(stats) = self else { return None };
        (stats.mode == nyuzi::Mode::Timed).then_some(stats.cycles)
    }
}

impl fmt::Display for Measures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Measures::Nyuzi(stats) => write!(f, "nyuzi: {stats}"),
            Measures::X86 { seconds, .. } => {
                write!(f, "x86: {:.3?}", Duration::try_from_secs_f64(*seconds).unwrap_or_default())
            }
            Measures::Interp { instructions, .. } => {
                write!(f, "interp: {instructions} instructions")
            }
            Measures::Ptx { launches, executor, is_whole, gpu, .. } => {
                match (is_whole, launches) {
                    (true, _) => write!(f, "ptx: the whole program ran as one thread")?,
                    (false, 1) => write!(f, "ptx: 1 launch ran")?,
                    (false, _) => write!(f, "ptx: {launches} launches ran")?,
                }
                let Some(counts) = executor else {
                    return write!(f, " on the GPU ({})", gpu.as_deref().unwrap_or("unnamed"));
                };
                write!(f, " in the SIMT executor, {} instructions", counts.thread_instructions)?;
                if let Some(percent) =
                    (100 * counts.fewest_sectors).checked_div(counts.global_sectors)
                {
                    write!(
                        f,
                        ", {} divergent branches, {percent}% coalesced",
                        counts.divergent_branches
                    )?;
                }
                gpu.iter().try_for_each(|reason| write!(f, " (no GPU: {reason})"))
            }
        }
    }
}
