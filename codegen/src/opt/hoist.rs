//! Moves invariant computations and loads out of loops, as far as there are registers for them.
//!
//! A hoisted value holds a register for the whole loop, and may free those of its operands. It
//! moves if that adds nothing to the loop's [pressure](crate::analysis::LoopPressure), or if
//! computing it costs more than reloading it would.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Block, Function, Op, Value};

use super::context::Context;
use super::cost::{is_harmless, weight};
use super::preheader::loops_with_preheaders;
use crate::analysis::{Aliases, LoopPressure, Nest, Write};

/// A computation of this weight is worth hoisting even if it is then spilled.
const WORTH_A_SPILL: u32 = 4;
/// In a loop of more blocks, what only some trips compute stays where it is.
const SMALL_LOOP: usize = 6;
/// No load moves past more writes than this.
pub(super) const MAX_WRITES: usize = 64;

pub(super) fn hoist(function: &mut Function, context: &mut Context<'_>) {
    let mut nest = loops_with_preheaders(function);
    let aliases = Aliases::new(context.module, function, nest.graph.flow.order());
    for header in nest.headers.clone().into_iter().rev() {
        let Some(preheader) = nest.entry(header) else { continue };
        let invariants = find_invariants(function, &nest, &aliases, header);
        if invariants.is_empty() {
            continue;
        }
        let chosen = choose(function, &nest, header, &invariants, context);
        chosen.iter().for_each(|&value| nest.homes[value] = preheader.into());
        for &block in nest.graph.loops().blocks(header) {
            function.blocks[block].retain(|&value| nest.homes[value].expand() == Some(block));
        }
        let end = function.blocks[preheader].len() - 1;
        function.blocks[preheader].splice(end..end, chosen);
    }
}

/// What a loop writes; `Anything` if that is too much to list.
pub(super) fn writes(
    function: &Function,
    nest: &Nest,
    aliases: &Aliases<'_>,
    header: Block,
) -> Vec<Write> {
    let all = nest.instructions(function, header).filter_map(|it| aliases.write(function, it));
    let writes: Vec<Write> = all.take(MAX_WRITES + 1).collect();
    if writes.len() > MAX_WRITES { vec![Write::Anything] } else { writes }
}

/// The instructions that could run before the loop, each after its operands.
fn find_invariants(
    function: &Function,
    nest: &Nest,
    aliases: &Aliases<'_>,
    header: Block,
) -> Vec<Value> {
    let (blocks, bottleneck) = (nest.graph.loops().blocks(header), nest.bottleneck(header));
    let writes = writes(function, nest, aliases, header);
    let (mut found, mut known) = (Vec::new(), FxHashSet::default());
    for &block in
        blocks.iter().filter(|&&block| nest.graph.loops().innermost(block) == Some(header))
    {
        if blocks.len() > SMALL_LOOP && !nest.graph.dominators().dominates(block, bottleneck) {
            continue;
        }
        // Whether entering the loop is sure to lead here.
        let mut is_certain = block == header;
        for &value in &function.blocks[block] {
            let node = &function[value];
            is_certain &=
                !node.op.has_effect() || matches!(node.op, Op::Store(it) if it.is_plain());
            if node.args.iter().any(|arg| nest.defines(header, *arg) && !known.contains(arg)) {
                continue;
            }
            let may_move = match aliases.read(function, value) {
                Some(read) => {
                    !writes.iter().any(|write| aliases.may_change(write, &read))
                        && (is_certain || aliases.cannot_fault(function, value))
                }
                None => is_harmless(function, value) || is_certain && node.op.is_pure(),
            };
            if may_move {
                known.insert(value);
                found.push(value);
            }
        }
    }
    found
}

fn choose(
    function: &Function,
    nest: &Nest,
    header: Block,
    invariants: &[Value],
    context: &mut Context<'_>,
) -> Vec<Value> {
    // The weight of each with its invariant operands, and then of the heaviest that needs it.
    let mut weights = FxHashMap::<Value, u32>::default();
    for &value in invariants {
        let operands = function[value].args.iter().filter_map(|arg| weights.get(arg));
        // A call is worth far more than the instructions that make it.
        let own = if matches!(function[value].op, Op::Call(_)) {
            WORTH_A_SPILL
        } else {
            weight(function, value)
        };
        weights.insert(value, operands.fold(own, |a, &b| a.saturating_add(b)));
    }
    for &value in invariants.iter().rev() {
        let needed_for = weights[&value];
        for arg in &function[value].args {
            weights.entry(*arg).and_modify(|weight| *weight = needed_for.max(*weight));
        }
    }
    let mut pressure = LoopPressure::measure(function, nest, header, &context.registers);
    let (room, mut chosen) = (pressure.room(&context.registers), Vec::new());
    for &value in invariants.iter().filter(|value| weights[value] > 0) {
        let args = &function[value].args;
        if !args.iter().all(|arg| pressure.inputs.contains_key(arg)) {
            continue;
        }
        let mut after = pressure.total + context.registers.for_value(function, value);
        for (index, arg) in args.iter().enumerate() {
            if pressure.inputs[arg] as usize == args[index..].iter().filter(|it| *it == arg).count()
            {
                after = after - context.registers.for_value(function, *arg);
            }
        }
        let (origin, name) = (function[value].origin, || super::context::name(function, value));
        if after.beyond(room) > pressure.total.beyond(room) && weights[&value] < WORTH_A_SPILL {
            context.remark(origin, || format!("{} stays in its loop: no register is free", name()));
            continue;
        }
        context.remark(origin, || format!("hoisted {} out of its loop", name()));
        args.iter().for_each(|arg| _ = pressure.inputs.entry(*arg).and_modify(|uses| *uses -= 1));
        pressure.inputs.insert(value, nest.uses[value]);
        pressure.total = after;
        chosen.push(value);
    }
    chosen
}
