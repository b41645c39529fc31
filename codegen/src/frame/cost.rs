//! The one cost model by which allocations are compared.

use std::time::Duration;

use serde::Serialize;

use crate::Statistics;
use crate::machine::{Code, Label, PReg, Role};
use crate::regalloc::Problem;

/// What an allocation adds to one call: each step counts as often as its block runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Loads and stores: of spill slots, emergency slots and callee-saved registers.
    pub memory: f64,
    /// Copies between registers.
    pub moves: f64,
    /// Values computed again.
    pub rematerializations: f64,
    /// The part of `memory` that saves and restores callee-saved registers.
    pub saves: f64,
}

impl Cost {
    /// What a move or a rematerialisation costs, beside a load or a store.
    pub const REGISTER_STEP: f64 = 0.5;

    /// All in one number.
    pub fn total(&self) -> f64 {
        self.memory + Cost::REGISTER_STEP * (self.moves + self.rematerializations)
    }

    /// The return address and the frame's own pointers are not the allocator's doing, and do not count.
    pub(super) fn of(problem: &Problem, code: &Code) -> Cost {
        let offered = || problem.classes().flat_map(|class| class.1);
        let counts = |register: PReg| offered().any(|&it| it == register);
        let in_prologue = code.frame.saves.iter().filter(|it| counts(it.0)).count() as f64;
        let mut cost = Cost { saves: in_prologue, ..Cost::default() };
        let runs = |label: Label| f64::from(problem.runs(label));
        for (label, block) in &problem.body().blocks {
            if block.successors.is_empty() && !block.is_dead_end {
                cost.saves += in_prologue * runs(label);
            }
            for step in &code.blocks[label] {
                *match step.role {
                    Role::Spill | Role::Reload | Role::EmergencySave | Role::EmergencyRestore => {
                        &mut cost.memory
                    }
                    Role::Save | Role::Restore if step.saved_register().is_some_and(counts) => {
                        &mut cost.saves
                    }
                    Role::Move => &mut cost.moves,
                    Role::Rematerialize => &mut cost.rematerializations,
                    _ => continue,
                } += runs(label);
            }
        }
        Cost { memory: cost.memory + cost.saves, ..cost }
    }
}

/// A function, allocated and measured.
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
