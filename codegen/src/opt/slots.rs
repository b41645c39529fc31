//! Finds the parts of stack objects that could live in registers.
//!
//! An alloca is *private* if its address only ever reaches loads, stores, copies and fills at
//! constant offsets within it. A *slot* of it is a range of bytes that every access either covers
//! exactly or misses. Other parts of the same object may well have to stay in memory.

use cranelift_entity::{EntitySet, SecondaryMap};
use trilane_ir::{Block, CastOp, Function, Op, Scalar, Type, Value};

use crate::analysis::bits::size_in_bits;

/// An access to a private alloca.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub alloca: Value,
    pub start: u64,
    pub end: u64,
    /// What is loaded or stored; `None` for a copy or fill.
    pub ty: Option<Type>,
    pub instruction: Value,
}

/// The cast that gives what a load of `to` would read after a store of `from`.
pub(super) fn reinterpretation(from: Type, to: Type, pointer_bits: u32) -> Option<CastOp> {
    if size_in_bits(from, pointer_bits)? != size_in_bits(to, pointer_bits)? {
        return None;
    }
    let same_shape = from.with_int(1) == to.with_int(1);
    match (from.lane()?, to.lane()?) {
        (Scalar::Pointer(_), Scalar::Int(_)) if same_shape => Some(CastOp::PtrToInt),
        (Scalar::Int(_), Scalar::Pointer(_)) if same_shape => Some(CastOp::IntToPtr),
        (Scalar::Pointer(_), _) | (_, Scalar::Pointer(_)) => None,
        _ => Some(CastOp::Bitcast),
    }
}

/// Every access to a private alloca, sorted by alloca and offset.
/// `order` holds all blocks, each after those that dominate it.
pub(super) fn private_uses(function: &Function, order: &[Block], pointer_bits: u32) -> Vec<Use> {
    let instructions = || order.iter().flat_map(|&block| function.blocks[block].iter().copied());
    // For each pointer into an alloca: that alloca, the offset, and the alloca's size.
    let mut places: SecondaryMap<Value, Option<(Value, u64, u64)>> = SecondaryMap::new();
    for value in instructions() {
        let args = &function[value].args;
        let place = match function[value].op {
            Op::Alloca { size, .. } => function
                .as_bits(args[0])
                .and_then(|count| Some((value, 0, size.checked_mul(count)?))),
            Op::Offset { stride } if !function[value].ty.is_vector() => places[args[0]]
                .zip(function.as_signed(args[1]))
                .map(|((alloca, start, size), n)| {
                    (alloca, start.wrapping_add(stride.wrapping_mul(n as u64)), size)
                }),
            _ => None,
        };
        if place.is_some() {
            places[value] = place;
        }
    }
    let (mut uses, mut escaped) = (Vec::new(), EntitySet::new());
    for instruction in instructions().filter(|&value| places[value].is_none()) {
        for (operand, &arg) in function[instruction].args.iter().enumerate() {
            let Some((alloca, start, size)) = places[arg] else { continue };
            // The size of an aggregate is not known here, so it is taken to reach the end.
            let rest = size.saturating_sub(start);
            match extent(function, instruction, operand, pointer_bits) {
                Some((ty, bytes)) if start < size && bytes.is_none_or(|bytes| bytes <= rest) => {
                    let end = start + bytes.unwrap_or(rest);
                    uses.push(Use { alloca, start, end, ty, instruction });
                }
                _ => _ = escaped.insert(alloca),
            }
        }
    }
    uses.retain(|access| !escaped.contains(access.alloca));
    uses.sort_by_key(|access| (access.alloca, access.start));
    uses
}

/// The type and bytes that `instruction` accesses through an operand, if that is all it does with it.
fn extent(
    function: &Function,
    instruction: Value,
    operand: usize,
    pointer_bits: u32,
) -> Option<(Option<Type>, Option<u64>)> {
    let node = &function[instruction];
    let typed = |ty| Some((Some(ty), size_in_bits(ty, pointer_bits).map(|bits| bits.div_ceil(8))));
    let untyped = || Some((None, Some(function.as_bits(node.args[2])?)));
    match (&node.op, operand) {
        (Op::Load(access), 0) if !access.volatile => typed(node.ty),
        (Op::Store(access), 0) if !access.volatile => typed(function[node.args[1]].ty),
        (Op::MemorySet(access), 0) if !access.volatile => untyped(),
        (Op::MemoryCopy { to, from, .. }, 0 | 1) if !to.volatile && !from.volatile => untyped(),
        _ => None,
    }
}

/// Divides sorted uses into runs that overlap no other run.
pub(super) fn overlapping_runs(uses: &[Use]) -> impl Iterator<Item = &[Use]> {
    let mut end = 0;
    uses.chunk_by(move |earlier, next| {
        end = earlier.end.max(end);
        let overlaps = earlier.alloca == next.alloca && next.start < end;
        if !overlaps {
            end = 0;
        }
        overlaps
    })
}

/// The type of the slot that a run of overlapping uses forms, if they form one.
pub(super) fn slot_type(run: &[Use], pointer_bits: u32) -> Option<Type> {
    let ty = run[0].ty?;
    let fits = |other| other == ty || reinterpretation(ty, other, pointer_bits).is_some();
    run.iter()
        .all(|access| access.start == run[0].start && access.ty.is_some_and(fits))
        .then_some(ty)
}
