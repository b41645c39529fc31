//! What is done in place before rewriting, while each instruction can still see how its operands
//! were made: pointers become integers, and idioms get their own operation.

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::smallvec;
use trilane_ir::{CastOp, Constant, Function, Module, Node, Op, Type, Value};

use super::types::{as_words, lane_bits, without_pointers};
use crate::description::Legality;

/// An aggregate of more bytes is cleared or copied as memory.
const SMALL_AGGREGATE: u64 = 32;

pub(super) fn prepare(function: &mut Function, module: &Module, legality: &Legality) {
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
    recognise_copies(function, module, legality);
    for value in instructions {
        if matches!(function[value].op, Op::Gather(..) | Op::Scatter(..)) {
            recognise_indexing(function, value);
        }
    }
}

fn use_counts(function: &Function) -> SecondaryMap<Value, u32> {
    let mut counts = function.per_value();
    for value in function.instructions() {
        function[value].args.iter().for_each(|&arg| counts[arg] += 1);
    }
    counts
}

/// The insertions into aggregates that alone use the insertion before them.
pub(super) fn chained_insertions(function: &Function) -> FxHashSet<Value> {
    let is_insertion = |value: Value| matches!(function[value].op, Op::InsertMember(_));
    let uses = LazyCell::new(|| use_counts(function));
    let follows = |&value: &Value| {
        is_insertion(value)
            && is_insertion(function[value].args[0])
            && uses[function[value].args[0]] == 1
    };
    function.instructions().filter(follows).collect()
}

/// What is loaded only to be stored need not be taken apart: a vector moves as words, and an
/// aggregate as memory if nothing is written in between.
fn recognise_copies(function: &mut Function, module: &Module, legality: &Legality) {
    let uses = use_counts(function);
    for block in function.layout.clone() {
        let (mut fresh, mut merged) = (Vec::new(), FxHashSet::default());
        for index in 0..function.blocks[block].len() {
            let value = function.blocks[block][index];
            if let (&Op::Store(to), &[pointer, load]) =
                (&function[value].op, &function[value].args[..])
                && let Node { op: Op::Load(from), ty, .. } = function[load]
                && uses[load] == 1
                && to.is_plain()
                && from.is_plain()
            {
                let gains =
                    lane_bits(ty) < 32 || legality.vector_bits > 0 && !legality.types.has(ty);
                let has_unit = lane_bits(ty) == 8
                    && from.align.min(to.align) < 4
                    && legality.extras.byte_vectors;
                if ty.is_vector()
                    && gains
                    && !has_unit
                    && let Some(words) = as_words(ty)
                {
                    function[load].ty = words;
                } else if ty.lane().is_none()
                    && module.size_of(ty) > SMALL_AGGREGATE
                    && fresh.contains(&load)
                {
                    let bytes = function.constant(Type::I64, Constant::Bits(module.size_of(ty)));
                    function[value].args = smallvec![pointer, function[load].args[0], bytes];
                    function[value].op = Op::MemoryCopy { to, from, overlapping: true };
                    merged.insert(load);
                }
            }
            match &function[value] {
                node if node.op.has_effect() => fresh.clear(),
                Node { op: Op::Load(_), ty: Type::Aggregate(_), .. } => fresh.push(value),
                _ => {}
            }
        }
        function.blocks[block].retain(|value| !merged.contains(value));
    }
}

/// Lowering may split the entry block, and only an alloca that stays in it is part of the frame.
fn hoist_fixed_allocas(function: &mut Function) {
    let entry = function.entry();
    let mut instructions = std::mem::take(&mut function.blocks[entry]);
    instructions.sort_by_key(|&value| function.alloca_bytes(value).is_none());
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
    let (access, ty) = (*access, function[value].ty);
    let size = module.size_of(ty);
    if ty.lane().is_none() && size > SMALL_AGGREGATE && function.as_bits(value) == Some(0) {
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
