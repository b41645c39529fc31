//! Inlines small functions.
//!
//! A callee is copied as the module has it, so functions can be optimised in any order and at once.
//! One that is no larger than its call always goes in. A larger one goes in only where it is called
//! in a loop, and while the caller's allowance for growth lasts.

use cranelift_entity::SecondaryMap;
use trilane_ir::{Builder, Flags, Function, FunctionFlags, Graph, Module, Node, Op, Value};

use super::context::Context;

use super::cost::weight;

use crate::returns_twice::returns_twice;

/// How deeply calls within inlined code are inlined in turn.
const ROUNDS: usize = 3;
/// What a call costs beyond its own instructions, in saved and shuffled registers.
const CALL_OVERHEAD: u32 = 8;
/// A callee with more values is not even weighed.
const MAX_VALUES: usize = 400;
/// A callee's variables join the caller's frame for good, so they must be small.
const MAX_FRAME_BYTES: u64 = 256;

pub(crate) fn inline(function: &mut Function, context: &mut Context<'_>) {
    for _ in 0..ROUNDS {
        if !round(function, context) {
            break;
        }
    }
}

fn round(function: &mut Function, context: &mut Context<'_>) -> bool {
    let (module, mut graph) = (context.module, None);
    let mut chosen = SecondaryMap::<Value, Option<&Function>>::new();
    for &block in &function.layout {
        for &call in &function.blocks[block] {
            let Some((name, callee)) = callee(module, function, call) else { continue };
            let Some((size, calls)) = weigh(module, callee, &function[call]) else { continue };
            let growth = size.saturating_sub(weight(function, call));
            let is_free = growth <= CALL_OVERHEAD && !calls;
            let mut is_in_loop =
                || graph.get_or_insert_with(|| Graph::of(function)).loops().depth(block) > 0;
            let fits = growth <= context.allowance && size <= context.tuning.inlined_size;
            if is_free || fits && (growth <= CALL_OVERHEAD || is_in_loop()) {
                context.allowance -= if is_free { 0 } else { growth };
                context.remark(function[call].origin, || {
                    format!("inlined @{name}, of about {size} instructions")
                });
                chosen[call] = Some(callee);
            }
        }
    }
    if chosen.values().all(Option::is_none) {
        return false;
    }
    let mut builder = Builder::new(module, function);
    builder
        .rewrite(|builder, call| chosen[call].map(|callee| builder.inline(call, callee)).is_none());
    builder.finish();
    true
}

/// The function that an instruction calls, if it may be inlined there.
fn callee<'m>(
    module: &'m Module,
    function: &Function,
    call: Value,
) -> Option<(&'m str, &'m Function)> {
    let Op::Call(signature) = &function[call].op else { return None };
    let global = &module.globals[function.callee(call)?];
    let callee = global.body().filter(|it| it.value_count() <= MAX_VALUES)?;
    let is_forbidden =
        [&**signature, &callee.signature].iter().any(|it| it.has(FunctionFlags::NOINLINE));
    let is_final = !global.linkage.is_interposable() && !global.kernel;
    (signature.matches(&callee.signature) && is_final && !is_forbidden)
        .then_some((&global.name, callee))
}

/// The size of a callee and whether it makes calls, if it can live in another function's frame.
fn weigh(module: &Module, callee: &Function, call: &Node) -> Option<(u32, bool)> {
    let objects = callee.signature.params.iter().filter_map(|it| it.by_value);
    let (mut size, mut calls, mut frame) =
        (0, false, objects.map(|it| u64::from(it.0)).sum::<u64>());
    for &block in &callee.layout {
        for &value in &callee.blocks[block] {
            let node = &callee[value];
            match node.op {
                Op::Alloca { size, .. } if block == callee.entry() => {
                    frame = frame.checked_add(size.checked_mul(callee.as_bits(node.args[0])?)?)?;
                }
                Op::Alloca { .. }
                | Op::StackSave
                | Op::StackRestore
                | Op::Invoke(..)
                | Op::Resume => return None,
                // A chain of tail calls must not start to grow the stack.
                Op::Call(_) if (node.flags & call.flags).contains(Flags::TAIL) => return None,
                Op::Call(_) if returns_twice(module, callee, value) => return None,
                Op::Call(_) => (size, calls) = (size + weight(callee, value), true),
                // These will be promoted.
                Op::Load(_) | Op::Store(_)
                    if matches!(callee[node.args[0]].op, Op::Alloca { .. }) => {}
                _ => size += weight(callee, value),
            }
        }
    }
    (frame <= MAX_FRAME_BYTES).then_some((size, calls))
}
