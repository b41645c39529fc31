//! A thread's place in the grid, as the parameters that come before a kernel's own.

use trilane_ir::{Axis, Build, Builder, Function, GridQuery, IntPredicate, Value, WarpOp};

pub(super) const WARP_SIZE: u32 = 32;

/// The parameter that answers a question about the grid.
pub(super) const fn grid_parameter(query: GridQuery, axis: Axis) -> usize {
    3 * query as usize + axis as usize
}
/// The parameter that points to the block's shared memory.
pub(super) const SHARED: usize = 12;
/// The one that points to the memory of the thread's group.
pub(super) const STATE: usize = 13;
/// The thread's number within its group.
pub(super) const LANE: usize = 14;
/// The distance from the memory of one group to that of the next.
pub(super) const STATE_BYTES: usize = 15;
/// How many parameters come before the function's own.
pub(super) const CONTEXT: usize = 16;

pub(super) const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

pub(super) fn grid(function: &Function, query: GridQuery) -> [Value; 3] {
    AXES.map(|axis| function.params[grid_parameter(query, axis)])
}

pub(super) fn product(builder: &mut Builder<'_>, [x, y, z]: [Value; 3]) -> Value {
    let area = builder.mul(x, y);
    builder.mul(area, z)
}

/// The lane that `lane` reads, as [`WarpOp::source_lane`] defines it; for scalars and vectors.
pub(super) fn shuffle_sources(
    builder: &mut Builder<'_>,
    op: WarpOp,
    lane: Value,
    operand: Value,
    bounds: Value,
) -> Value {
    let operand = builder.and(operand, 31);
    let segment = builder.lshr(bounds, 8);
    let segment = builder.and(segment, 31);
    let (within, start) = (builder.xor(segment, 31), builder.and(lane, segment));
    let [limit, indexed] = [bounds, operand].map(|it| {
        let place = builder.and(it, within);
        builder.or(start, place)
    });
    let (source, relation) = match op {
        WarpOp::ShuffleUp => (builder.sub(lane, operand), IntPredicate::Sge),
        WarpOp::ShuffleDown => (builder.add(lane, operand), IntPredicate::Sle),
        WarpOp::ShuffleButterfly => (builder.xor(lane, operand), IntPredicate::Sle),
        _ => (indexed, IntPredicate::Sle),
    };
    let is_within = builder.compare(relation, source, limit);
    builder.select(is_within, source, lane)
}
