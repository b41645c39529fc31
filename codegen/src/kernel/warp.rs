//! Shuffles and votes, for a group that is exactly one warp.

use trilane_ir::{Build, Op, Type, Value, WarpOp};

use super::grid::shuffle_sources;
use crate::vectorize::{Shape, Widener};

/// Writes `value` if it is an operation of the warp.
pub(super) fn widen(widener: &mut Widener<'_, '_>, value: Value) -> bool {
    let Op::Warp(op) = widener.source[value].op else { return false };
    result(widener, op, value).into_iter().for_each(|it| widener.define(value, it));
    true
}

fn result(widener: &mut Widener<'_, '_>, op: WarpOp, value: Value) -> Option<Value> {
    let (args, is_uniform) = (&widener.source[value].args, widener.shape(value) == Shape::UNIFORM);
    Some(match op {
        // Lanes are always in step.
        WarpOp::Sync => return None,
        WarpOp::Active => widener.bits(widener.mask()),
        WarpOp::Ballot => {
            let votes = widener.vector(args[1]);
            let votes = widener.builder.and(votes, widener.mask());
            let ayes = widener.bits(votes);
            let (ayes, members) = match is_uniform {
                true => (ayes, widener.scalar(args[0])),
                false => {
                    (widener.builder.splat(ayes, widener.processor.lanes), widener.vector(args[0]))
                }
            };
            widener.builder.and(ayes, members)
        }
        _ if is_uniform => widener.scalar(args[1]),
        _ => {
            let [offered, operand, bounds] = [1, 2, 3].map(|index| widener.vector(args[index]));
            let lanes = widener.builder.series(widener.wide(Type::I32), i64::from);
            let sources = shuffle_sources(widener.builder, op, lanes, operand, bounds);
            widener.builder.emit(Op::Permute, widener.wide(Type::I32), &[offered, sources])
        }
    })
}
