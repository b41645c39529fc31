//! Brings a function into the form that the vectoriser takes.
//!
//! Every block ends in a jump, a two-way branch or a return. A loop's header has exactly two
//! predecessors, a preheader and a latch, which only jump to it. Every widening of an index is an
//! explicit `sext` or `zext`, since that is where consecutive lanes may stop being consecutive.

use trilane_ir::{
    BinaryOp, Build, Builder, ControlFlow, Dominators, Function, IntPredicate, Module, Node, Op,
    Type, Value,
};

use super::edit::{editing, finish};
use crate::refusal::Refusal;

/// Planning takes quadratic time at worst, so a larger function stays scalar.
const MAX_BLOCKS: usize = 2000;
const MAX_INSTRUCTIONS: usize = 50_000;

pub(crate) fn canonicalize(module: &Module, function: Function) -> Result<Function, Refusal> {
    let (mut builder, start) = editing(module, function);
    builder.rewrite(|builder, value| {
        let Node { op, args, .. } = builder.function[value].clone();
        match op {
            Op::Switch(switch) => {
                for (key, target) in switch.cases {
                    let key = builder.function.constant(builder.ty(args[0]), key);
                    let is_it = builder.compare(IntPredicate::Eq, args[0], key);
                    builder.leave_if(is_it, target);
                }
                builder.jump(switch.default);
            }
            Op::Branch([taken, other], _) if taken == other => builder.jump(taken),
            Op::Unreachable => _ = builder.effect(Op::Return, &[]),
            Op::Offset { .. } => {
                builder.function[value].args[1] =
                    builder.sext(args[1], Type::int(module.pointer_bits));
                return true;
            }
            _ => {
                let Some(plain) = as_extension(builder, value) else { return true };
                builder.replace(value, plain);
            }
        }
        false
    });
    builder.jump(start);
    let function = &builder.function;
    if function.layout.len() > MAX_BLOCKS || function.instructions().nth(MAX_INSTRUCTIONS).is_some()
    {
        let limits = format!("it has over {MAX_BLOCKS} blocks or {MAX_INSTRUCTIONS} instructions");
        return Err(Refusal::new(builder.origin, limits));
    }
    isolate_loops(&mut builder)?;
    Ok(finish(builder))
}

/// LLVM writes the widening of the low half of an `i64` as a mask, or as a pair of shifts.
fn as_extension(builder: &mut Builder<'_>, value: Value) -> Option<Value> {
    let function = &builder.function;
    let with_constant = |value: Value, op| {
        let node = &function[value];
        (node.op == Op::Binary(op) && node.ty == Type::I64).then_some(())?;
        Some((node.args[0], function.as_bits(node.args[1])?))
    };
    if let Some((wide, 0xffff_ffff)) = with_constant(value, BinaryOp::And) {
        let low = builder.trunc(wide, Type::I32);
        return Some(builder.zext(low, Type::I64));
    }
    let (shifted, back) = with_constant(value, BinaryOp::AShr).filter(|it| it.1 <= 32)?;
    let sum = with_constant(shifted, BinaryOp::Add).filter(|it| it.1 as u32 == 0);
    let (shifted, addend) = sum.unwrap_or((shifted, 0));
    let (wide, up) = with_constant(shifted, BinaryOp::Shl).filter(|it| (32..64).contains(&it.1))?;
    let low = builder.trunc(wide, Type::I32);
    let low = builder.shl(low, up as i64 - 32);
    let low = builder.add(low, addend as i64 >> 32);
    let extended = builder.sext(low, Type::I64);
    Some(builder.shl(extended, 32 - back as i64))
}

fn isolate_loops(builder: &mut Builder<'_>) -> Result<(), Refusal> {
    let flow = ControlFlow::new(&builder.function);
    let dominators = Dominators::new(&flow);
    for &header in flow.order() {
        let goes_back = |from| flow.position(from) >= flow.position(header);
        if !flow.predecessors(header).iter().any(|&from| goes_back(from)) {
            continue;
        }
        let [preheader, latch] = builder.new_blocks();
        for &from in flow.predecessors(header) {
            let last = builder.function.terminator(from);
            builder.origin = builder.function[last].origin;
            if goes_back(from) && !dominators.dominates(header, from) {
                return Err(Refusal::new(builder.origin, "a loop has more than one entry"));
            }
            for target in builder.function[last].op.successors_mut().filter(|it| **it == header) {
                *target = if goes_back(from) { latch } else { preheader };
            }
        }
        for block in [preheader, latch] {
            builder.block = block;
            builder.jump(header);
        }
    }
    Ok(())
}
