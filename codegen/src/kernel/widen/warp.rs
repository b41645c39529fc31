//! Shuffles and votes, for a group that is exactly one warp.

use trilane_ir::{BinaryOp, Emit, IntPredicate, Op, Type, Value, WarpOp};

use super::super::builder::Builder;
use super::{Shape, Widener};

impl Widener<'_> {
    pub(super) fn warp(&mut self, op: WarpOp, value: Value) -> Option<Value> {
        let (args, is_uniform) = (&self.source[value].args, self.shape(value) == Shape::UNIFORM);
        Some(match op {
            // Lanes are always in step.
            WarpOp::Sync => return None,
            WarpOp::Active => self.bits(self.mask()),
            WarpOp::Ballot => {
                let votes = self.vector(args[1]);
                let votes = self.builder.binary(BinaryOp::And, votes, self.mask());
                let ayes = self.bits(votes);
                let (ayes, members) = match is_uniform {
                    true => (ayes, self.scalar(args[0])),
                    false => (self.builder.splat(ayes, self.processor.lanes), self.vector(args[0])),
                };
                self.builder.binary(BinaryOp::And, ayes, members)
            }
            _ if is_uniform => self.scalar(args[1]),
            _ => {
                let [offered, operand, bounds] = [1, 2, 3].map(|index| self.vector(args[index]));
                let lanes = self.builder.ramp(self.wide(Type::I32), 1);
                let sources = shuffle_sources(&mut self.builder, op, lanes, operand, bounds);
                self.builder.emit(Op::Permute, self.wide(Type::I32), &[offered, sources])
            }
        })
    }
}

/// The lane that `lane` reads, as [`WarpOp::source_lane`] defines it; for scalars and vectors.
pub(in crate::kernel) fn shuffle_sources(
    builder: &mut Builder<'_>,
    op: WarpOp,
    lane: Value,
    operand: Value,
    bounds: Value,
) -> Value {
    use BinaryOp::*;
    let operand = builder.binary_with(And, operand, 31);
    let segment = builder.binary_with(LShr, bounds, 8);
    let segment = builder.binary_with(And, segment, 31);
    let (within, start) =
        (builder.binary_with(Xor, segment, 31), builder.binary(And, lane, segment));
    let [limit, indexed] = [bounds, operand].map(|it| {
        let place = builder.binary(And, it, within);
        builder.binary(Or, start, place)
    });
    let (source, relation) = match op {
        WarpOp::ShuffleUp => (builder.binary(Sub, lane, operand), IntPredicate::Sge),
        WarpOp::ShuffleDown => (builder.binary(Add, lane, operand), IntPredicate::Sle),
        WarpOp::ShuffleButterfly => (builder.binary(Xor, lane, operand), IntPredicate::Sle),
        _ => (indexed, IntPredicate::Sle),
    };
    let is_within = builder.compare(relation, source, limit);
    builder.select(is_within, source, lane)
}
