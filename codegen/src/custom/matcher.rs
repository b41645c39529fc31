//! Finds a formula in a function, in any order of commutative operands and any grouping of
//! associative ones. A vector matches lane by lane.

use rustc_hash::FxHashMap;
use trilane_ir::{BinaryOp, Function, Op, Value};

/// The most terms of a sum, or the like, that are regrouped.
const MAX_TERMS: usize = 6;
/// The search backtracks, so each try at one root has this many steps.
const STEPS: u32 = 2000;

/// Where a formula lies.
#[derive(Clone, Default)]
pub(super) struct Found {
    /// What stands for each of the formula's values that matters.
    pub bound: FxHashMap<Value, Value>,
    /// The function's operations that it covers.
    pub covered: Vec<Value>,
    /// If the root is a sum or the like: its terms that are no part of the formula.
    pub rest: Vec<Value>,
}

pub(super) struct Matcher<'a> {
    pub formula: &'a Function,
    pub function: &'a Function,
    pub steps: u32,
}

/// Values of the formula, each with the function's value that it has yet to match.
type Goals = Vec<(Value, Value)>;

fn is_associative(op: &Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Binary(Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax))
}

/// The ways to write `root` as terms of its own operation, each with the operations above the terms.
fn groupings(function: &Function, root: Value) -> Vec<(Vec<Value>, Vec<Value>)> {
    // Terms before the index are final, so each grouping comes once.
    let (mut work, mut all) = (vec![(function[root].args.to_vec(), Vec::new(), 0)], Vec::new());
    while let Some((terms, inner, next)) = work.pop() {
        for index in (next..terms.len())
            .filter(|&it| terms.len() < MAX_TERMS && function[terms[it]].op == function[root].op)
        {
            let wider =
                [&terms[..index], &function[terms[index]].args, &terms[index + 1..]].concat();
            work.push((wider, [&inner[..], &[terms[index]]].concat(), index));
        }
        all.push((terms, inner));
    }
    all.sort_by_key(|it| it.0.len());
    all
}

impl Matcher<'_> {
    pub fn find(&mut self, result: Value, root: Value) -> Option<Found> {
        self.steps = STEPS;
        self.solve(vec![(result, root)], Found::default())
    }

    fn solve(&mut self, mut goals: Goals, mut found: Found) -> Option<Found> {
        let Some((wanted, mut value)) = goals.pop() else { return Some(found) };
        self.steps = self.steps.checked_sub(1)?;
        let (formula, function, is_root) = (self.formula, self.function, found.bound.is_empty());
        if function[value].op == Op::Splat && !is_root {
            value = function[value].args[0];
        }
        let (model, node) = (&formula[wanted], &function[value]);
        if model.ty != node.ty.element() {
            return None;
        } else if let Op::Const(_) = model.op {
            return formula
                .as_bits(wanted)
                .filter(|&it| function.as_bits(value) == Some(it))
                .and_then(|_| self.solve(goals, found));
        } else if let Some(earlier) = found.bound.insert(wanted, value) {
            return (earlier == value).then(|| self.solve(goals, found))?;
        } else if model.op == Op::Param {
            return self.solve(goals, found);
        }
        found.covered.push(value);
        let (is_same, mirrors) = match (&model.op, &node.op) {
            (Op::IntCompare(own), Op::IntCompare(other)) => (own == other, own.swapped() == *other),
            (Op::FloatCompare(own), Op::FloatCompare(other)) => {
                (own == other, own.swapped() == *other)
            }
            (Op::Binary(own), Op::Binary(other)) => {
                (own == other, own == other && own.is_commutative())
            }
            (own, other) => (own == other, false),
        };
        // A cast of a whole vector, or a choice between two, does not go lane by lane.
        if node.args.iter().any(|&it| function[it].ty.lanes() != node.ty.lanes())
            && node.op != Op::Select
        {
            return None;
        }
        let mut with = |operands: &mut dyn Iterator<Item = &Value>| {
            let pairs = model.args.iter().copied().zip(operands.copied());
            self.solve(goals.iter().copied().chain(pairs).collect(), found.clone())
        };
        let direct = is_same.then(|| with(&mut node.args.iter())).flatten();
        let direct =
            direct.or_else(|| mirrors.then(|| with(&mut node.args.iter().rev())).flatten());
        if direct.is_some() || !is_same || !is_associative(&node.op) {
            return direct;
        }
        let (mut wanted, _) = groupings(formula, wanted).pop()?;
        // Parameters match anything, so they choose last.
        wanted.sort_by_key(|&it| formula[it].op != Op::Param);
        let fits =
            |terms: usize| terms > 2 && (terms == wanted.len() || is_root && terms > wanted.len());
        groupings(function, value).into_iter().filter(|it| fits(it.0.len())).find_map(
            |(terms, inner)| {
                let covered = [&found.covered[..], &inner].concat();
                self.deal(&wanted, terms, &goals, Found { covered, ..found.clone() })
            },
        )
    }

    /// Gives each of the `wanted` one of the `terms`.
    fn deal(
        &mut self,
        wanted: &[Value],
        terms: Vec<Value>,
        goals: &Goals,
        mut found: Found,
    ) -> Option<Found> {
        let Some((&next, others)) = wanted.split_last() else {
            found.rest.extend(terms);
            return self.solve(goals.clone(), found);
        };
        (0..terms.len()).find_map(|index| {
            let mut left = terms.clone();
            let goal = (next, left.remove(index));
            // A term that cannot match by itself is turned down before the others are dealt.
            self.solve(vec![goal], found.clone())?;
            self.deal(others, left, &[&goals[..], &[goal]].concat(), found.clone())
        })
    }
}
