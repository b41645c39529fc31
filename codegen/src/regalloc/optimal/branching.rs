//! A small part of the program, solved exactly by the `microlp` crate's branch and bound.

use microlp::{ComparisonOp, OptimizationDirection, SolveOptions, Variable};
use rustc_hash::FxHashMap;

use crate::regalloc::residence::program::{Arc, Cover, Program};

/// How many relaxations one search may solve.
const MOST_BRANCHES: u64 = 300;

/// Some nodes, and the arcs and covers that bear on them.
pub struct Part<'a> {
    /// Each with a cost for a unit of it.
    pub nodes: Vec<(u32, f64)>,
    pub arcs: Vec<Arc>,
    pub covers: Vec<&'a Cover>,
}

pub struct Outcome {
    pub bound: Option<f64>,
    /// Of the part's nodes.
    pub values: Option<Vec<u32>>,
    pub work: u64,
}

/// The nodes outside the part have the `given` values.
pub fn solve(program: &Program, part: &Part, given: &[u32]) -> Outcome {
    // The solver's tolerances are absolute.
    let unit =
        part.nodes.iter().map(|it| program.nodes[it.0 as usize].scale).fold(0.0, f64::max) / 256.0;
    let mut problem = microlp::Problem::new(OptimizationDirection::Minimize);
    let mut add = |&(node, cost): &(u32, f64)| {
        (
            node,
            problem.add_integer_var(cost / unit, (0.0, program.nodes[node as usize].most.into())),
        )
    };
    let variables: FxHashMap<u32, Variable> = part.nodes.iter().map(&mut add).collect();
    let mut at_least = |terms: &mut dyn Iterator<Item = (u32, f64)>, mut least: f64, cost: f64| {
        let mut row = Vec::new();
        for (node, sign) in terms {
            match variables.get(&node) {
                Some(&variable) => row.push((variable, sign)),
                None => least -= sign * f64::from(given[node as usize]),
            }
        }
        row.extend(
            cost.is_finite().then(|| (problem.add_var(cost / unit, (0.0, f64::INFINITY)), 1.0)),
        );
        problem.add_constraint(row, ComparisonOp::Ge, least);
    };
    for arc in &part.arcs {
        at_least(&mut [(arc.to, 1.0), (arc.from, -1.0)].into_iter(), 0.0, arc.cost);
    }
    for cover in &part.covers {
        at_least(&mut cover.nodes.iter().map(|&it| (it, 1.0)), cover.least.into(), f64::INFINITY);
    }
    let mut options = SolveOptions::default();
    (options.node_limit, options.mip_gap) = (Some(MOST_BRANCHES), 1e-6);
    let size = (part.nodes.len() + part.arcs.len() + part.covers.len()) as u64;
    let Ok(outcome) = problem.solve_with(options) else {
        return Outcome { bound: None, values: None, work: size * size };
    };
    let (stats, solution) = (outcome.stats(), outcome.solution());
    let value = |it: &microlp::Solution, node| it.var_value(variables[&node]).round() as u32;
    Outcome {
        bound: stats.best_bound.map(|it| it * unit),
        values: solution
            .map(|solution| part.nodes.iter().map(|it| value(solution, it.0)).collect()),
        work: 8 * size * (stats.lp_iterations + stats.nodes_solved + 32),
    }
}
