//! Puts instructions where optimised code computes their expressions, and that pays.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use trilane_ir::{
    BinaryOp, Build, Builder, CastOp, Error, Flags, Function, Module, Op, Type, UnaryOp, Value,
};
use trilane_isa::nyuzi::config::{Config, Float};
use trilane_isa::nyuzi::{Extension, Opcode};

use super::matcher::{Found, Matcher};
use super::normal::normalise;
use super::{Formula, bind, routine};
use crate::description::{Costs, Description, Head};
use crate::opt::{self, Context};

/// A longer formula is used only where it is called.
const MAX_OPERATIONS: usize = 200;

/// A formula as a program may have it.
pub(crate) struct Pattern {
    formula: Formula,
    number: u8,
    cost: f32,
}

/// The patterns of the machine's instructions, longest first: each as it is written, and as the
/// optimiser leaves it.
pub(crate) fn patterns(
    machine: &Config,
    module: &Module,
    target: &Description,
) -> Result<Vec<Pattern>, Error> {
    let mut patterns = Vec::new();
    for (custom, slot) in machine.instructions.iter().zip(0..).filter(|it| it.0.enabled) {
        let (written, extension) =
            (bind::formula(custom)?, Extension::custom(slot, custom.sources));
        // The RTL's own floats are not IEEE's, which a formula has.
        let differs = machine.float == Float::Rtl
            && written.function.instructions().any(|it| {
                written.function[it]
                    .args
                    .iter()
                    .chain([&it])
                    .any(|&it| written.function[it].ty.is_float())
            });
        if differs || !(1..=MAX_OPERATIONS).contains(&written.operations().count()) {
            continue;
        }
        let mut optimised = written.clone();
        opt::optimize(
            &mut optimised.function,
            &mut Context::new(module, target, Default::default()),
            &mut |_, _| false,
        );
        let (number, cost) =
            (extension.number(), Costs::of(machine.timing(Opcode::Extension(extension))));
        patterns.extend([written, optimised].map(|mut formula| {
            normalise(module, &mut formula.function);
            Pattern { formula, number, cost }
        }));
    }
    patterns
        .retain(|it| it.formula.operations().count() > 0 && it.formula.function.layout.len() == 1);
    patterns.sort_by_key(|it| std::cmp::Reverse(it.formula.operations().count()));
    Ok(patterns)
}

pub(super) fn count_uses(function: &Function) -> SecondaryMap<Value, u32> {
    let mut uses = function.per_value();
    function.instructions().flat_map(|it| &function[it].args).for_each(|&it| uses[it] += 1);
    uses
}

/// About the cycles that an operation adds to a loop.
pub(super) fn cost(function: &Function, value: Value, costs: &Costs) -> f32 {
    use {BinaryOp::*, UnaryOp::*};
    let node = &function[value];
    let widest = node
        .args
        .iter()
        .map(|&it| function[it].ty)
        .chain([node.ty])
        .filter_map(Type::lane)
        .max_by_key(|it| it.bits(32));
    let (is_float, is_wide) = widest.map_or((false, false), |it| (it.is_float(), it.bits(32) > 32));
    let own = match node.op {
        ref op if let Some(cost) = costs.by_unit(op, node.ty) => return cost,
        Op::Cast(CastOp::Bitcast | CastOp::Trunc) | Op::Freeze => 0.0,
        Op::Binary(UDiv | SDiv | URem | SRem | FDiv | FRem) | Op::Unary(Sqrt) => costs.divide[0],
        Op::Binary(Mul | UMulHigh | SMulHigh) => costs.multiply,
        Op::Binary(Add | Sub | And | Or | Xor | Shl | LShr | AShr)
        | Op::IntCompare(_)
        | Op::Unary(Ctlz | Cttz | FNeg | FAbs) => costs.simple,
        Op::Binary(FAdd | FSub | FMul) | Op::FloatCompare(_) => costs.float,
        Op::Cast(CastOp::ZExt | CastOp::SExt) => costs.simple,
        Op::Cast(_) => costs.float,
        Op::Unary(Abs) | Op::Binary(_) | Op::Select | Op::FunnelLeft | Op::FunnelRight => {
            3.0 * costs.simple
        }
        _ => 12.0 * costs.simple,
    };
    own * if !is_wide {
        1.0
    } else if is_float {
        20.0
    } else {
        3.0
    }
}

/// Also contracts products and sums of floats, where their flags and the target allow.
pub(crate) fn fuse(
    function: &mut Function,
    context: &mut Context<'_>,
    patterns: &[Pattern],
    target: &Description,
) {
    let Some(costs) = &target.tuning.costs else { return };
    match patterns {
        [] => function.remove_dead_code(),
        _ => normalise(context.module, function),
    }
    let (mut uses, mut chosen) = (count_uses(function), FxHashMap::default());
    for block in &function.layout {
        let own = rustc_hash::FxHashSet::from_iter(function.blocks[*block].iter().copied());
        for &root in function.blocks[*block].iter().rev() {
            let choice = patterns.iter().filter(|_| uses[root] > 0).find_map(|pattern| {
                let formula = &pattern.formula.function;
                let found =
                    Matcher { formula, function, steps: 0 }.find(pattern.formula.result(), root)?;
                let inputs = Vec::from_iter(
                    formula.params.iter().filter_map(|it| found.bound.get(it)).chain(&found.rest),
                );
                // What is used elsewhere too, or has left the loop, is no saving.
                let (mut dying, mut lost, mut next) =
                    (vec![root], FxHashMap::<Value, u32>::default(), 0);
                while let Some(&value) = dying.get(next) {
                    next += 1;
                    for operand in &function[value].args {
                        let lost = lost.entry(*operand).and_modify(|it| *it += 1).or_insert(1);
                        let is_inner =
                            found.covered.contains(operand) && !inputs.contains(&operand);
                        dying.extend(
                            (*lost == uses[*operand] && is_inner && own.contains(operand))
                                .then_some(*operand),
                        );
                    }
                }
                let saved: f32 = dying.iter().map(|&it| cost(function, it, costs)).sum();
                let spent = pattern.cost + found.rest.len() as f32 * cost(function, root, costs);
                (saved >= spent).then_some((pattern, found, dying))
            });
            if let Some((pattern, found, dying)) = choice {
                let inputs =
                    pattern.formula.function.params.iter().filter_map(|it| found.bound.get(it));
                inputs.chain(&found.rest).for_each(|&it| uses[it] += 1);
                dying.iter().flat_map(|&it| &function[it].args).for_each(|&it| uses[it] -= 1);
                chosen.insert(root, (pattern, found));
            }
        }
    }
    let mut code = Builder::new(context.module, &mut *function);
    code.rewrite(|code, value| {
        let new = match chosen.get(&value) {
            Some((pattern, found)) => Some(instruction(code, value, pattern, found)),
            None => contracted(code, value, &uses, target),
        };
        new.map(|new| code.replace(value, new)).is_none()
    });
    code.finish().remove_dead_code();
}

fn instruction(
    code: &mut Builder<'_, &mut Function>,
    root: Value,
    pattern: &Pattern,
    found: &Found,
) -> Value {
    let (ty, op, formula) =
        (code.ty(root), code.function[root].op.clone(), &pattern.formula.function);
    let arguments = Vec::from_iter(formula.params.iter().map(|param| {
        let value =
            found.bound.get(param).copied().unwrap_or_else(|| code.number(formula[*param].ty, 0));
        if ty.is_vector() && !code.ty(value).is_vector() {
            code.splat(value, ty.lanes())
        } else {
            value
        }
    }));
    let result = routine(&mut *code, &[pattern.number], ty, &arguments);
    found.rest.iter().fold(result, |so_far, &term| code.emit(op.clone(), ty, &[so_far, term]))
}

fn contracted(
    code: &mut Builder<'_, &mut Function>,
    sum: Value,
    uses: &SecondaryMap<Value, u32>,
    target: &Description,
) -> Option<Value> {
    let (function, ty) = (&*code.function, code.ty(sum));
    let may_be = |value: Value, op| {
        function[value].op == Op::Binary(op) && function[value].flags.contains(Flags::CONTRACT)
    };
    let subtracts = may_be(sum, BinaryOp::FSub);
    let is_wanted = (subtracts || may_be(sum, BinaryOp::FAdd))
        && target.legality.has(Head::FusedMultiplyAdd, ty);
    let side = function[sum]
        .args
        .iter()
        .position(|&it| is_wanted && may_be(it, BinaryOp::FMul) && uses.get(it) == Some(&1))?;
    let factors = &function[function[sum].args[side]].args;
    let mut operands = [factors[0], factors[1], function[sum].args[1 - side]];
    if subtracts {
        let negated = &mut operands[2 - 2 * side];
        *negated = code.unary(UnaryOp::FNeg, *negated);
    }
    Some(code.emit(Op::FusedMultiplyAdd, ty, &operands))
}
