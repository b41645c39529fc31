//! What is done in place before rewriting, while each instruction can still see how its operands
//! were made: pointers become integers, idioms get their own operation, and sizes are checked.

use trilane_ir::{AggregateLayout, CastOp, Constant, Function, Module, Op, Scalar, Type, Value};

use crate::refusal::Refusal;

/// The most members, counted at every depth, of an aggregate that is used as a value.
const MOST_MEMBERS: u64 = 1 << 16;

/// `ty` with integers in place of pointers. Members of aggregates are left to whoever opens them.
pub(super) fn without_pointers(ty: Type, module: &Module) -> Type {
    match ty.lane() {
        Some(Scalar::Pointer(_)) => ty.with_int(module.pointer_bits),
        _ => ty,
    }
}

pub(super) fn prepare(function: &mut Function, module: &Module) -> Result<(), Refusal> {
    function.rewrite_nodes(|node| node.ty = without_pointers(node.ty, module));
    hoist_fixed_allocas(function);
    let instructions: Vec<Value> = function.instructions().collect();
    for &value in &instructions {
        match function[value].op {
            Op::Shuffle(_) => recognise_splat(function, value),
            Op::Store(_) => recognise_clearing(function, value, module),
            _ => {}
        }
    }
    for value in instructions.into_iter().chain(function.params.clone()) {
        if matches!(function[value].op, Op::Gather(..) | Op::Scatter(..)) {
            recognise_indexing(function, value);
        }
        let node = &function[value];
        let mut types = node.args.iter().map(|&arg| function[arg].ty).chain([node.ty]);
        if types.any(|ty| is_too_large(ty, module)) {
            let message = format!("an aggregate value has more than {MOST_MEMBERS} members");
            return Err(Refusal::new(node.origin, message));
        }
    }
    Ok(())
}

/// Lowering may split the entry block, and only an alloca that stays in it is part of the frame.
fn hoist_fixed_allocas(function: &mut Function) {
    let entry = function.entry();
    let mut instructions = std::mem::take(&mut function.blocks[entry]);
    instructions.sort_by_key(|&value| {
        let node = &function[value];
        !matches!(node.op, Op::Alloca { .. } if function.as_bits(node.args[0]).is_some())
    });
    function.blocks[entry] = instructions;
}

/// A shuffle that repeats a lane which was just inserted is a splat.
fn recognise_splat(function: &mut Function, shuffle: Value) {
    let Op::Shuffle(picks) = &function[shuffle].op else { return };
    let source = &function[function[shuffle].args[0]];
    if source.op != Op::InsertLane {
        return;
    }
    let (element, lane) = (source.args[1], function.as_bits(source.args[2]));
    let in_range = lane.is_some_and(|lane| lane < u64::from(source.ty.lanes()));
    if in_range && picks.iter().flatten().all(|&pick| Some(u64::from(pick)) == lane) {
        function[shuffle].op = Op::Splat;
        function[shuffle].args = [element].into_iter().collect();
    }
}

/// Storing a zeroed aggregate sets memory, however many members there are.
fn recognise_clearing(function: &mut Function, store: Value, module: &Module) {
    let (Op::Store(access), &[pointer, value]) = (&function[store].op, &function[store].args[..])
    else {
        return;
    };
    let (access, Type::Aggregate(aggregate)) = (*access, function[value].ty) else { return };
    let size = match module.aggregates[aggregate] {
        AggregateLayout::Struct { size, .. } => size,
        AggregateLayout::Array { length, stride, .. } => length * stride,
    };
    if size > 32 && function.as_bits(value) == Some(0) {
        let byte = function.constant(Type::I8, Constant::Bits(0));
        let size = function.constant(Type::I64, Constant::Bits(size));
        function[store].op = Op::MemorySet(access);
        function[store].args = [pointer, byte, size].into_iter().collect();
    }
}

/// Gives a gather or scatter through `base + indices * stride` that base and those indices.
fn recognise_indexing(function: &mut Function, access: Value) {
    let node = &function[access];
    let (Op::Gather(_, 1) | Op::Scatter(_, 1), Some(0)) =
        (&node.op, function.as_bits(node.args[0]))
    else {
        return;
    };
    let addresses = &function[node.args[1]];
    let Op::Offset { stride: stride @ (1 | 2 | 4 | 8) } = addresses.op else { return };
    let (mut base, mut indices) = (addresses.args[0], addresses.args[1]);
    if function[base].op == Op::Splat {
        base = function[base].args[0];
    }
    if function[indices].op == Op::Cast(CastOp::SExt) {
        indices = function[indices].args[0];
    }
    if !function[base].ty.is_vector() && function[indices].ty.is_vector() {
        let node = &mut function[access];
        node.args[..2].copy_from_slice(&[base, indices]);
        if let Op::Gather(_, scale) | Op::Scatter(_, scale) = &mut node.op {
            *scale = stride as u8;
        }
    }
}

fn is_too_large(ty: Type, module: &Module) -> bool {
    let Type::Aggregate(outermost) = ty else { return false };
    let (mut pending, mut count) = (vec![outermost], 0u64);
    while let Some(aggregate) = pending.pop() {
        let layout = &module.aggregates[aggregate];
        count = count.saturating_add(layout.member_count());
        if count > MOST_MEMBERS {
            return true;
        }
        for index in 0..layout.member_count() {
            if let Some((Type::Aggregate(inner), _)) = layout.member(index) {
                pending.push(inner);
            }
        }
    }
    false
}
