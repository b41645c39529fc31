//! The least that any allocation can spend on loads and stores, by integer programming.
//!
//! The model is Appel and George's, on SSA: it decides only *whether* each value is in a register,
//! since moves between registers are free in it. A value's *stops* are the points that need it in a
//! register. Between two stops of a block it either stays there throughout or is *dropped*, as
//! nothing is gained by anything in between. A dropped value must have been stored, and is loaded
//! for its next stop. At each point, enough values must be dropped to fit the registers that fixed
//! operands and clobbers leave.

use std::collections::BTreeMap;
use std::time::Duration;

use microlp::{ComparisonOp, OptimizationDirection, SolutionStatus, Variable};
use trilane_codegen::case::Case;
use trilane_codegen::frame;
use trilane_codegen::machine::{Class, Inst, Kind, Label, PReg, VReg};
use trilane_codegen::regalloc::{Lifetime, Need, Point, Problem};

/// A function is small if its instructions, times the most values of a class live at once, are no
/// more than this.
const LARGEST: usize = 100_000;

/// Why there is no bound.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NoBound {
    /// No allocation exists.
    #[error(transparent)]
    Impossible(#[from] frame::Error),
    /// The function is not small.
    #[error("instructions times pressure is {0}, and the limit is {LARGEST}")]
    TooLarge(usize),
    /// The solver proved no optimum in the time.
    #[error("the solver ran out of time")]
    OutOfTime,
    /// The solver failed.
    #[error("the solver failed: {0}")]
    Solver(String),
}

/// The optimum of [`Cost::memory`](trilane_codegen::case::Cost::memory) when moves, copies from
/// slot to slot and rematerialisation are free. No allocator can do better. The solver gets
/// `time_limit` for each class.
pub fn least_memory_cost(case: &Case, time_limit: Duration) -> Result<f64, NoBound> {
    let file = case.offered()?;
    let problem = Problem::new(&case.body, &file);
    problem.classes().map(|(class, registers)| solve(&problem, class, registers, time_limit)).sum()
}

fn solve(
    problem: &Problem,
    class: Class,
    registers: &[PReg],
    time_limit: Duration,
) -> Result<f64, NoBound> {
    let size = problem.body().instructions.len() * problem.peak_pressure(class) as usize;
    if size > LARGEST {
        return Err(NoBound::TooLarge(size));
    }
    let mut model = Model {
        problem,
        program: microlp::Problem::new(OptimizationDirection::Minimize),
        stays: BTreeMap::new(),
        occupants: BTreeMap::new(),
    };
    for life in problem.values(class) {
        problem.body().blocks.keys().for_each(|label| model.add_stay(life, label));
    }
    if !model.add_capacities(registers) {
        return Ok(0.0);
    }
    model.add_edges();
    model.program.set_time_limit(time_limit);
    let outcome = model.program.solve().map_err(|cause| NoBound::Solver(cause.to_string()))?;
    let solution = outcome.into_solution().ok().filter(|it| it.status() == SolutionStatus::Optimal);
    Ok(solution.ok_or(NoBound::OutOfTime)?.objective().max(0.0))
}

/// One value in one block. A missing variable is 0.
#[derive(Clone, Copy)]
struct Stay {
    /// Whether its slot holds it, and whether this block stores it there.
    saved: Variable,
    stored: Variable,
    /// Whether it is dropped on entry, if it is live there; and at the end.
    entry: Option<Variable>,
    exit: Option<Variable>,
}

struct Model<'a> {
    problem: &'a Problem<'a>,
    program: microlp::Problem,
    stays: BTreeMap<(Label, VReg), Stay>,
    /// The values that are live at each point, each with whether it is dropped there.
    occupants: BTreeMap<Point, Vec<(VReg, Option<Variable>)>>,
}

impl Model<'_> {
    fn start(&self, label: Label) -> Point {
        Point::before(Inst::from_u32(self.problem.body().blocks[label].instructions.start))
    }

    fn terminator(&self, label: Label) -> Inst {
        Inst::from_u32(self.problem.body().blocks[label].instructions.end - 1)
    }

    fn frequency(&self, label: Label) -> f64 {
        self.problem.frequency(self.start(label)).into()
    }

    /// A variable from 0 to 1. All come out whole if those of dropping are.
    fn fraction(&mut self, cost: f64) -> Variable {
        self.program.add_var(cost, (0.0, 1.0))
    }

    /// `left` is at most the sum of `right`.
    fn at_most(&mut self, left: Variable, right: impl IntoIterator<Item = Variable>) {
        let mut terms = BTreeMap::from([(left, 1.0)]);
        right.into_iter().for_each(|variable| *terms.entry(variable).or_default() -= 1.0);
        self.program.add_constraint(Vec::from_iter(terms), ComparisonOp::Le, 0.0);
    }

    fn add_stay(&mut self, life: Lifetime, label: Label) {
        let (value, first, last) =
            (life.ranges[0].value, self.start(label), self.terminator(label));
        let end = Point::writing(last).next();
        let Some(range) = life.ranges_from(first).first().filter(|it| it.start < end) else {
            return;
        };
        let (start, end) = (range.start.max(first), range.end.min(end));
        let uses = life.uses_around(start).1.iter().take_while(|it| it.point < end);
        // A block's argument is a use on the way out, and no stop.
        let is_stop = |point: Point, need: Need| {
            need.is_register() || need == Need::Source && !point.is_writing()
        };
        let mut stops: Vec<_> =
            uses.filter(|it| is_stop(it.point, it.need)).map(|it| it.point).collect();
        stops.dedup();
        stops
            .iter()
            .for_each(|&point| self.occupants.entry(point).or_default().push((value, None)));
        if self.problem.is_rematerializable(value) {
            return;
        }
        let frequency = self.frequency(label);
        let (saved, stored) = (self.fraction(0.0), self.fraction(frequency));
        let mut stay = Stay { saved, stored, entry: None, exit: None };
        if start > first {
            self.at_most(saved, [stored]);
        }
        // Before a branch or a jump that passes it on, one load can serve several ways out.
        let block = &self.problem.body().blocks[label];
        let fans_out = block.successors.len() > 1 || block.arguments.contains(&value);
        let turn = Some(Point::reading(last)).filter(|&turn| {
            fans_out && start < turn && turn < end && stops.last().is_none_or(|&it| it < turn)
        });
        let mut from = start;
        for (until, is_stop) in stops
            .iter()
            .map(|&it| (it, true))
            .chain(turn.map(|it| (it, false)))
            .chain([(end, false)])
        {
            if from < until || from == first {
                let dropped =
                    self.add_gap(value, from..until, if is_stop { frequency } else { 0.0 });
                self.at_most(dropped, [saved]);
                if let Some(before) = stay.exit.filter(|_| Some(from) == turn) {
                    let loaded = self.fraction(frequency);
                    self.at_most(before, [dropped, loaded]);
                }
                stay.entry = stay.entry.or((from == first).then_some(dropped));
                stay.exit = Some(dropped);
            }
            (from, stay.exit) = if is_stop { (until.next(), None) } else { (until, stay.exit) };
        }
        self.stays.insert((label, value), stay);
    }

    /// Whether `value` is dropped for these points.
    fn add_gap(&mut self, value: VReg, points: std::ops::Range<Point>, cost: f64) -> Variable {
        let dropped = self.program.add_binary_var(cost);
        let all = std::iter::successors(Some(points.start), |point| Some(point.next()));
        for point in all.take_while(|&point| point < points.end) {
            self.occupants.entry(point).or_default().push((value, Some(dropped)));
        }
        dropped
    }

    /// Says whether any point has more values than registers.
    fn add_capacities(&mut self, registers: &[PReg]) -> bool {
        let mut needs = BTreeMap::<Vec<Variable>, usize>::new();
        for (&point, occupants) in
            self.occupants.iter().filter(|(it, _)| **it != Point::before(it.inst()))
        {
            let reserved = |&register: &PReg| {
                let all = self.problem.reservations(register);
                all.get(all.partition_point(|it| it.point < point)).filter(|it| it.point == point)
            };
            // An owner sits in the register that is reserved for it.
            let owners: Vec<_> = registers.iter().filter_map(reserved).map(|it| it.owner).collect();
            let others = occupants.iter().filter(|(value, _)| !owners.contains(&Some(*value)));
            let excess = (others.clone().count() + owners.len()).saturating_sub(registers.len());
            if excess > 0 {
                let need =
                    needs.entry(others.filter_map(|&(_, dropped)| dropped).collect()).or_default();
                *need = excess.max(*need);
            }
        }
        for (dropped, &need) in &needs {
            let terms = Vec::from_iter(dropped.iter().map(|&variable| (variable, 1.0)));
            self.program.add_constraint(terms, ComparisonOp::Ge, need as f64);
        }
        !needs.is_empty()
    }

    fn add_edges(&mut self) {
        let body = self.problem.body();
        for ((label, value), stay) in self.stays.clone() {
            let (block, Some(entry)) = (&body.blocks[label], stay.entry) else { continue };
            let parameter = block.parameters.iter().position(|&it| it == value);
            for &from in &block.predecessors {
                let source = parameter.map_or(value, |index| body.blocks[from].arguments[index]);
                let jumps = body.instructions[self.terminator(from)].kind == Kind::Jump;
                let frequency = self.frequency(if jumps { from } else { label });
                // A rematerialisable argument has no stay; it is computed, and stored if need be.
                let earlier = self.stays.get(&(from, source)).copied();
                let saved = earlier.map_or_else(|| self.fraction(frequency), |it| it.saved);
                self.at_most(stay.saved, [saved, stay.stored]);
                if let Some(exit) = earlier.and_then(|it| it.exit) {
                    let loaded = self.fraction(frequency);
                    self.at_most(exit, [entry, loaded]);
                }
            }
        }
    }
}
