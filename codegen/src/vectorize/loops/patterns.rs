//! Recognises the cycles that need not run one lane after another.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::BinaryOp::{self, *};
use trilane_ir::{Build, Builder, Flags, FloatPredicate, Function, IntPredicate, Node, Op, Value};

use super::carried::Uses;
use super::iteration::Iteration;

/// The operation that merges the lanes, if the cycle only gathers terms and nothing else reads it.
pub(super) fn reduction(
    iteration: &Iteration,
    uses: &Uses,
    cycle: &FxHashSet<Value>,
    [parameter, next]: [Value; 2],
    reorders: bool,
) -> Option<BinaryOp> {
    let (function, mut merges) = (&iteration.function, None);
    for &value in cycle {
        let node = &function[value];
        let outside = uses.users[value].iter().filter(|it| !cycle.contains(it)).count();
        (outside == usize::from(value == next)).then_some(())?;
        let within = Vec::from_iter(node.args.iter().map(|it| cycle.contains(it)));
        let op = match (&node.op, &within[..]) {
            (Op::Param, _) if value == parameter => continue,
            (Op::Select, [false, true, true]) => continue,
            (Op::Phi(_), all) if !all.contains(&false) => continue,
            (Op::Binary(Sub), [true, false]) => Add,
            (Op::Binary(FSub), [true, false]) => FAdd,
            (&Op::Binary(op), [true, false] | [false, true]) => op,
            _ => return None,
        };
        let commutes = match op {
            FAdd | FMul => reorders || node.flags.contains(Flags::REASSOC),
            Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | MinNum | MaxNum | Minimum
            | Maximum => true,
            _ => false,
        };
        (commutes && *merges.get_or_insert(op) == op).then_some(())?;
    }
    merges
}

/// Values that are replaced together: a maximum and its index, or the last that passed a test.
pub(super) struct Choice {
    pub condition: Value,
    pub replaces_if: bool,
    /// Their outputs.
    pub members: Vec<usize>,
    /// The member that the condition compares with, and the operation that keeps the better of two.
    pub key: Option<(usize, BinaryOp)>,
    /// Whether, of equal keys, the earliest stays.
    pub keeps_first: bool,
    /// The output that holds the trip on which each lane last replaced them.
    pub when: usize,
}

/// The choices among the carried values whose outputs are `open`.
pub(super) fn choices(
    iteration: &Iteration,
    uses: &Uses,
    open: impl Fn(usize) -> bool,
) -> Vec<Choice> {
    let (function, results) = (&iteration.function, iteration.results());
    let carried = Vec::from_iter(
        iteration.carried().filter(|it| open(it.1) && uses.users[results[it.1]].len() == 1),
    );
    let mut found = Vec::<Choice>::new();
    for &(parameter, output) in &carried {
        let Node { op: Op::Select, args, .. } = &function[results[output]] else { continue };
        let (condition, replaces_if) = (args[0], args[2] == parameter);
        let is_read =
            uses.users[parameter].iter().any(|&it| it != results[output] && it != condition);
        if is_read || (args[1] == parameter) == replaces_if || condition == parameter {
            continue;
        }
        match found.iter_mut().find(|it| (it.condition, it.replaces_if) == (condition, replaces_if))
        {
            Some(choice) => choice.members.push(output),
            None => found.push(Choice {
                condition,
                replaces_if,
                members: vec![output],
                key: None,
                keeps_first: false,
                when: 0,
            }),
        }
    }
    found.retain_mut(|choice| {
        let compared = &function[choice.condition].args;
        let mut keys = carried.iter().filter(|it| compared.contains(&it.0));
        match (keys.next(), keys.next()) {
            (None, _) => true,
            (Some(&(parameter, output)), None) => {
                find_key(iteration, uses, choice, parameter, output).is_some()
            }
            _ => false,
        }
    });
    found
}

fn find_key(
    iteration: &Iteration,
    uses: &Uses,
    choice: &mut Choice,
    key: Value,
    output: usize,
) -> Option<()> {
    let (function, results) = (&iteration.function, iteration.results());
    let (compare, next) = (&function[choice.condition], &function[results[output]]);
    let &[left, right] = &compare.args[..] else { return None };
    let (offered, is_swapped) = if right == key { (left, false) } else { (right, true) };
    // In these terms the offered value is on the left, and wins if the relation holds.
    let (better, is_strict) = match compare.op {
        Op::IntCompare(holds) => {
            let holds = if is_swapped { holds.swapped() } else { holds };
            let wins = if choice.replaces_if { holds } else { holds.negated() };
            let better = match (wins.unsigned(), wins.is_signed()) {
                (IntPredicate::Ugt | IntPredicate::Uge, signed) => {
                    if signed {
                        SMax
                    } else {
                        UMax
                    }
                }
                (IntPredicate::Ult | IntPredicate::Ule, signed) => {
                    if signed {
                        SMin
                    } else {
                        UMin
                    }
                }
                _ => return None,
            };
            function[key].ty.int_bits()?;
            (better, matches!(wins.unsigned(), IntPredicate::Ugt | IntPredicate::Ult))
        }
        Op::FloatCompare(holds) => {
            let holds = if is_swapped { holds.swapped() } else { holds };
            let mut wins = if choice.replaces_if { holds } else { !holds };
            // A NaN that won would let the next value win, whatever that is.
            wins.set(
                FloatPredicate::UNORDERED,
                wins.contains(FloatPredicate::UNORDERED) && !compare.flags.contains(Flags::NNAN),
            );
            let better = match wins - FloatPredicate::EQUAL {
                FloatPredicate::GREATER => MaxNum,
                FloatPredicate::LESS => MinNum,
                _ => return None,
            };
            (better, !wins.contains(FloatPredicate::EQUAL))
        }
        _ => return None,
    };
    let takes_offer = match next.op {
        Op::Select => {
            choice.members.contains(&output)
                && next.args[1 + usize::from(!choice.replaces_if)] == offered
        }
        _ => {
            next.op == Op::Binary(better)
                && !next.ty.is_float()
                && next.args.contains(&key)
                && next.args.contains(&offered)
        }
    };
    if !choice.members.contains(&output) {
        choice.members.push(output);
    }
    let is_own = |it: &Value| choice.members.iter().any(|&member| results[member] == *it);
    let is_private = uses.users[choice.condition].iter().all(is_own)
        && uses.users[key].iter().all(|&it| it == results[output] || it == choice.condition)
        && choice
            .members
            .iter()
            .all(|&it| !function[results[it]].args[1..].contains(&choice.condition));
    (choice.key, choice.keeps_first) = (Some((output, better)), is_strict);
    (takes_offer && is_private && offered != key).then_some(())
}

/// What one trip adds to an integer or a pointer, if the cycle only adds.
pub(super) fn step(
    builder: &mut Builder<'_, &mut Function>,
    cycle: &FxHashSet<Value>,
    parameter: Value,
    next: Value,
) -> Option<Value> {
    let ty = builder.ty(parameter);
    let ty = ty.int_bits().map_or(builder.module.index_type(), |_| ty);
    let mut steps = FxHashMap::from_iter([(parameter, builder.number(ty, 0))]);
    let mut waiting =
        Vec::from_iter(builder.function.instructions().filter(|it| cycle.contains(it)));
    (!builder.ty(parameter).is_float()).then_some(())?;
    while let Some(index) = waiting.iter().position(|&it| {
        builder.function[it].args.iter().all(|it| steps.contains_key(it) || !cycle.contains(it))
    }) {
        let value = waiting.remove(index);
        let Node { op, args, .. } = builder.function[value].clone();
        let step = match (op, &Vec::from_iter(args.iter().map(|it| steps.get(it).copied()))[..]) {
            (Op::Binary(op @ (Add | Sub)), &[Some(step), None]) => {
                builder.binary(op, step, args[1])
            }
            (Op::Binary(Add), &[None, Some(step)]) => builder.add(step, args[0]),
            (Op::Offset { stride }, &[Some(step), None]) => {
                let index = builder.sext(args[1], ty);
                let bytes = builder.mul(index, stride);
                builder.add(step, bytes)
            }
            (Op::Select, &[None, Some(yes), Some(no)]) => builder.select(args[0], yes, no),
            _ => return None,
        };
        steps.insert(value, step);
    }
    steps.get(&next).copied()
}

/// Turns `c ? sum + x : sum` into `sum + (c ? x : -0.0)`, whose select is done in all lanes at once.
pub(super) fn add_conditionally(
    builder: &mut Builder<'_, &mut Function>,
    cycle: &FxHashSet<Value>,
    nodes: &mut Vec<(Value, Node)>,
    members: &[(usize, Value, Value)],
) {
    for (_, select) in nodes.iter_mut() {
        let (Op::Select, &[condition, yes, no]) = (&select.op, &select.args[..]) else {
            continue;
        };
        for (sum, plain) in [(yes, no), (no, yes)] {
            let node = builder.function[sum].clone();
            if let (Op::Binary(FAdd), &[left, right]) = (&node.op, &node.args[..])
                && let Some(term) =
                    [(left, right), (right, left)].iter().find(|it| it.0 == plain).map(|it| it.1)
                && !cycle.contains(&term)
                && !cycle.contains(&condition)
            {
                let nothing = builder.number(node.ty, -0.0);
                let term = if sum == yes {
                    builder.select(condition, term, nothing)
                } else {
                    builder.select(condition, nothing, term)
                };
                *select = Node::new(Op::Binary(FAdd), node.ty, &[plain, term], node.origin);
            }
        }
    }
    let used = FxHashSet::from_iter(
        nodes.iter().flat_map(|it| it.1.args.iter().copied()).chain(members.iter().map(|it| it.2)),
    );
    nodes.retain(|it| used.contains(&it.0));
}
