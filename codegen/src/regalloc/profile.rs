//! Measured block frequencies, which take the place of the estimates.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::machine::Body;
use crate::stored::Version;

/// A block that never ran counts as this share of a call, so that its spills still cost something.
const LEAST_FREQUENCY: f32 = 1.0 / 256.0;

/// How often each machine block of each function ran. It fits a build that differs from the
/// measured one only in its allocator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    version: Version<1>,
    functions: BTreeMap<String, Vec<u64>>,
}

impl Profile {
    /// Records a count for each block of `function`, in layout order.
    pub fn insert(&mut self, function: &str, counts: Vec<u64>) {
        self.functions.insert(function.to_owned(), counts);
    }

    /// Gives the blocks of `body` their frequencies, if the function ran.
    pub(crate) fn apply(&self, function: &str, body: &mut Body) -> Result<(), String> {
        let Some(counts) = self.functions.get(function) else { return Ok(()) };
        if counts.len() != body.blocks.len() {
            let (found, expected) = (counts.len(), body.blocks.len());
            return Err(format!(
                "the profile is of another build: it has {found} blocks here, not {expected}"
            ));
        }
        for (block, &count) in body.blocks.values_mut().zip(counts).filter(|_| counts[0] > 0) {
            block.frequency = Some((count as f32 / counts[0] as f32).max(LEAST_FREQUENCY));
        }
        Ok(())
    }
}
