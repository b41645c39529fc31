//! Shuffles and votes, for a group that is exactly one warp.

use trilane_ir::{Build, Op, Type, Value, WarpOp};

use super::super::grid::shuffle_sources;
use super::super::shape::Shape;
use super::Widener;

impl Widener<'_> {
    pub(super) fn warp(&mut self, op: WarpOp, value: Value) -> Option<Value> {
        let (args, is_uniform) = (&self.source[value].args, self.shape(value) == Shape::UNIFORM);
        Some(match op {
            // Lanes are always in step.
            WarpOp::Sync => return None,
            WarpOp::Active => self.bits(self.mask()),
            WarpOp::Ballot => {
                let votes = self.vector(args[1]);
                let votes = self.builder.and(votes, self.mask());
                let ayes = self.bits(votes);
                let (ayes, members) = match is_uniform {
                    true => (ayes, self.scalar(args[0])),
                    false => (self.builder.splat(ayes, self.processor.lanes), self.vector(args[0])),
                };
                self.builder.and(ayes, members)
            }
            _ if is_uniform => self.scalar(args[1]),
            _ => {
                let [offered, operand, bounds] = [1, 2, 3].map(|index| self.vector(args[index]));
                let lanes = self.builder.series(self.wide(Type::I32), i64::from);
                let sources = shuffle_sources(&mut self.builder, op, lanes, operand, bounds);
                self.builder.emit(Op::Permute, self.wide(Type::I32), &[offered, sources])
            }
        })
    }
}
