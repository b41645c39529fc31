//! The least that any allocation can spend on loads and stores, and code that spends it.
//!
//! ```text
//! Stays --model--> Program --search--> which gaps are dropped, and a bound --colour--> Assignment
//! ```
//!
//! Work is counted in steps, never in seconds, so the answer is the same on any host.

mod branching;
mod relaxation;
mod search;

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::residence::{Model, Stays, colour};
use super::{Allocator, Assignment, Error, LinearScan, Observer, Problem};
use crate::frame::Cost;

/// A cost within this share of the bound counts as optimal, as is usual in integer programming.
const TOLERANCE: f64 = 1e-4;
/// The steps in a unit of budget: about a second's worth.
const STEPS: u64 = 250_000_000;

/// The allocator with the least [`Cost::memory`] that its budget finds. It costs no more than the
/// default, by that measure or by [`Cost::total`].
#[derive(Clone, Copy, Debug)]
pub struct Optimal {
    budget: u32,
}

/// What is known of a function's least [`Cost::memory`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// No allocation has less.
    pub least: f64,
    /// This much is enough, if moves need no memory.
    pub enough: f64,
}

impl Bound {
    /// The share of `memory` that is not proved necessary; 0 if it is optimal.
    pub fn gap(&self, memory: f64) -> f64 {
        Some(1.0 - self.least / memory).filter(|&gap| gap > TOLERANCE).unwrap_or(0.0)
    }
}

impl Optimal {
    /// The budget if none is given.
    pub const BUDGET: u32 = 30;

    /// With so many units of work for each function and class; each takes about a second.
    pub fn new(budget: u32) -> Optimal {
        Optimal { budget }
    }

    /// Bounds the cost of `problem`.
    pub fn bound(&self, problem: &Problem) -> Bound {
        let mut bound = Bound::default();
        for (class, registers) in problem.classes() {
            let stays = Stays::new(problem, problem.values(class), registers);
            let solved = stays
                .map(|it| search::solve(&model(&it, 0.0).program, u64::from(self.budget) * STEPS));
            let (least, enough) =
                solved.map_or((0.0, f64::INFINITY), |it| (it.bound.min(it.cost), it.cost));
            bound = Bound { least: bound.least + least, enough: bound.enough + enough };
        }
        bound
    }

    /// What the solver makes of a class if rematerialising costs so much.
    fn spill<'a>(&self, stays: &'a Stays, recomputing: f64) -> (Model<'a>, Vec<u32>) {
        let (budget, priced) = (u64::from(self.budget) * STEPS, model(stays, Cost::REGISTER_STEP));
        if recomputing > 0.0 {
            let values = search::solve(&priced.program, budget / 2).values;
            return (priced, values);
        }
        let mut values = search::solve(&model(stays, 0.0).program, budget).values;
        // That has dropped every constant. They get the room that the other values leave.
        let (mut rest, mut is_open) = (priced.program.clone(), vec![false; values.len()]);
        for (piece, &node) in stays.pieces.iter().zip(&priced.dropped) {
            is_open[node as usize] |= stays.problem.is_rematerializable(piece.range.value);
        }
        for cover in &mut rest.covers {
            let settled: u32 = cover
                .nodes
                .extract_if(.., |it| !is_open[*it as usize])
                .map(|it| values[it as usize])
                .sum();
            cover.least = cover.least.saturating_sub(settled);
        }
        rest.covers.retain(|cover| cover.least > 0);
        for (node, value) in search::solve(&rest, budget / 8)
            .values
            .into_iter()
            .enumerate()
            .filter(|it| is_open[it.0])
        {
            values[node] = value;
        }
        (priced, values)
    }
}

fn model<'a>(stays: &'a Stays, recomputing: f64) -> Model<'a> {
    Model::new(stays, recomputing, &|label| stays.crowds(label))
}

fn realize(solved: &[(Model, Vec<u32>)], observer: &mut dyn Observer) -> Result<Assignment, Error> {
    let mut assignment = Assignment::with_stores();
    for (model, values) in solved {
        let dropped = model.read(values, &mut assignment);
        let saved = |label: crate::machine::Label| values[model.saved[label.index()] as usize];
        model.stays.tell(&dropped, "the integer program leaves it in memory here", observer);
        colour(model.stays, &dropped, &saved, &mut assignment, observer)?;
    }
    Ok(assignment)
}

impl Allocator for Optimal {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let default = LinearScan::default();
        let stays: Option<Vec<_>> =
            problem.classes().map(|it| Stays::new(problem, problem.values(it.0), it.1)).collect();
        if let Some((stays, rival)) = stays.zip(problem.cost(default.allocate(problem, &mut ())?)) {
            // The fewest loads and stores can take more rematerialisations than they are worth.
            for recomputing in [0.0, Cost::REGISTER_STEP] {
                let solved: Vec<_> = stays.iter().map(|it| self.spill(it, recomputing)).collect();
                let cost = problem.cost(realize(&solved, &mut ())?);
                if cost.is_some_and(|it| it.memory <= rival.memory && it.total() <= rival.total()) {
                    return realize(&solved, observer);
                }
            }
        }
        default.allocate(problem, observer)
    }

    fn with_options(&self, options: &str) -> Result<Arc<dyn Allocator>, String> {
        let budget = options.strip_prefix("budget=").and_then(|it| it.parse().ok());
        Ok(Arc::new(Optimal::new(budget.ok_or(format!("`{options}` is not budget=NUMBER"))?)))
    }
}
