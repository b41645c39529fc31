//! Regroups chains of one associative operation, so that the operands that are ready first are
//! combined first. On a processor that waits for each result, `a + b + c + d` then takes two steps
//! and not three, and a late operand takes only one.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};
use trilane_ir::{BinaryOp, Block, Flags, Function, Op, Value};

use super::context::Context;
use super::cost::weight;

/// A longer chain is regrouped in parts, which also keeps few partial results alive.
const MAX_OPERANDS: u32 = 8;
/// A phi counts as this late, so that an accumulator is touched once on a trip, at the end.
const PHI_DELAY: u32 = 3;

/// When a value of the current block is ready, and its place there. Others are ready from the start.
#[derive(Clone, Copy, Default)]
struct Timing {
    block: Option<Block>,
    ready: u32,
    place: usize,
    /// The operands of the chain that ends in it.
    operands: u32,
    /// Whether it is inside a chain that ends later.
    is_inner: bool,
}

pub(super) fn balance(function: &mut Function, context: &mut Context<'_>) {
    let mut uses = function.per_value::<u32>();
    function.instructions().flat_map(|value| &function[value].args).for_each(|&arg| uses[arg] += 1);
    let mut timings = function.per_value::<Timing>();
    for block in function.layout.clone() {
        let mut list = std::mem::take(&mut function.blocks[block]);
        for (place, &value) in list.iter().enumerate() {
            timings[value] = Timing { block: Some(block), place, operands: 2, ..Timing::default() };
            for &arg in function[value].args.iter().filter(|_| is_associative(function, value)) {
                let operands = timings[value].operands + timings[arg].operands - 1;
                let joins = uses[arg] == 1
                    && function[arg].op == function[value].op
                    && is_associative(function, arg);
                if joins && timings[arg].block == Some(block) && operands <= MAX_OPERANDS {
                    (timings[arg].is_inner, timings[value].operands) = (true, operands);
                }
            }
        }
        let mut has_changed = false;
        for &value in &list {
            let args = function[value].args.iter().map(|&arg| timings[arg]);
            timings[value].ready = match function[value].op {
                Op::Phi(_) => PHI_DELAY,
                _ => {
                    args.filter(|it| it.block == Some(block)).map(|it| it.ready).max().unwrap_or(0)
                        + weight(function, value)
                }
            };
            if !timings[value].is_inner
                && timings[value].operands > 2
                && regroup(function, &mut timings, value)
            {
                context.remark(function[value].origin, || {
                    format!("regrouped {} operands", timings[value].operands)
                });
                has_changed = true;
            }
        }
        if has_changed {
            // What shares a place goes in order of readiness, and so after its operands.
            list.sort_by_key(|&it| (timings[it].place, timings[it].is_inner, timings[it].ready));
        }
        function.blocks[block] = list;
    }
}

fn is_associative(function: &Function, value: Value) -> bool {
    use BinaryOp::*;
    match function[value].op {
        Op::Binary(Add | Mul | And | Or | Xor) => true,
        Op::Binary(FAdd | FMul) => function[value].flags.contains(Flags::REASSOC | Flags::NSZ),
        _ => false,
    }
}

/// Rebuilds the chain that ends in `root` from its own nodes, if that makes the result earlier.
fn regroup(
    function: &mut Function,
    timings: &mut SecondaryMap<Value, Timing>,
    root: Value,
) -> bool {
    let mut nodes: SmallVec<[Value; 8]> = smallvec![root];
    // The operands yet to be combined: when each is ready, its place, and itself.
    let mut pending = SmallVec::<[(u32, usize, Value); 8]>::new();
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        for &arg in &function[node].args {
            let timing =
                Some(timings[arg]).filter(|it| it.block == timings[root].block).unwrap_or_default();
            if timing.is_inner {
                nodes.push(arg)
            } else {
                pending.push((timing.ready, timing.place, arg))
            }
        }
        next += 1;
    }
    let start = nodes.iter().map(|&node| timings[node].place).min().unwrap_or(0);
    let mut plan = SmallVec::<[_; 8]>::new();
    for &node in nodes.iter().rev() {
        pending.sort_unstable();
        let (first, second) = (pending.remove(0), pending.remove(0));
        pending.push((second.0 + weight(function, root), first.1.max(second.1).max(start), node));
        plan.push((pending[pending.len() - 1], [first.2, second.2]));
    }
    if pending[0].0 >= timings[root].ready {
        return false;
    }
    let kept = nodes
        .iter()
        .fold(Flags::all() - (Flags::NSW | Flags::NUW | Flags::INBOUNDS), |all, &it| {
            all & function[it].flags
        });
    for ((ready, place, node), args) in plan {
        (function[node].args, function[node].flags) = (args[..].into(), kept);
        timings[node].ready = ready;
        if node != root {
            timings[node].place = place;
        }
    }
    true
}
