//! The meaning of every pure operation, shared by the interpreter and by constant folding.
//!
//! A scalar or vector is a run of 64-bit words: each lane starts a new word, takes as many as its
//! width needs, lowest first, and has zeros above that width.
//!
//! Where LLVM gives poison, the result here is one fixed value: shift amounts and lane indices
//! wrap round, conversions to integers saturate, and flags are ignored. Only a division by zero,
//! or one that overflows, has no result.

pub(crate) mod float;
pub(crate) mod integer;
mod lanes;
mod packing;
mod straight;
mod wide;

pub use float::{from_f64, to_f64};
pub use integer::{low_bits, sign_extend};
pub(crate) use lanes::apply;
use smallvec::SmallVec;
pub use straight::Straight;

use crate::{Constant, Op, Scalar, Type};

/// A scalar or vector type, with the width of pointers resolved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub lane: Scalar,
    pub bits: u32,
    pub lanes: usize,
}

impl Shape {
    #[inline]
    pub fn of(ty: Type, pointer_bits: u32) -> Option<Shape> {
        let lane = ty.lane()?;
        Some(Shape { lane, bits: lane.bits(pointer_bits), lanes: ty.lanes() as usize })
    }

    #[inline]
    pub fn lane_words(self) -> usize {
        self.bits.div_ceil(64) as usize
    }

    #[inline]
    pub fn words(self) -> usize {
        self.lane_words() * self.lanes
    }
}

/// A value that an operation reads.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub shape: Shape,
    pub words: &'a [u64],
}

impl<'a> Operand<'a> {
    /// The words of one lane. A scalar is the same in every lane.
    #[inline(always)]
    pub fn lane(&self, index: usize) -> &'a [u64] {
        let size = self.shape.lane_words();
        if self.shape.lanes == 1 { self.words } else { &self.words[index * size..][..size] }
    }
}

/// The result, of type `ty`, of a pure operation on constant scalars or vectors.
///
/// Undefined operands are read as zero. There is no result for an operation that is not pure or
/// is undefined on these operands, for aggregates, or for the addresses of symbols.
///
/// ```
/// use trilane_ir::{BinaryOp, Constant, Op, Type, eval};
///
/// let operands = [(Type::I8, &Constant::Bits(200)), (Type::I8, &Constant::Bits(100))];
/// let sum = eval::fold(&Op::Binary(BinaryOp::Add), Type::I8, &operands, 64);
/// assert_eq!(sum, Some(Constant::Bits(44)));
/// ```
pub fn fold(op: &Op, ty: Type, args: &[(Type, &Constant)], pointer_bits: u32) -> Option<Constant> {
    let has_extended =
        args.iter().map(|it| it.0).chain([ty]).any(|it| it == Type::Scalar(Scalar::Extended));
    if !op.is_pure() || matches!(op, Op::Call(_) | Op::Intrinsic(_) | Op::Custom(_)) || has_extended
    {
        return None;
    }
    let shape = Shape::of(ty, pointer_bits)?;
    let mut encoded: SmallVec<[(Shape, SmallVec<[u64; 4]>); 3]> = SmallVec::new();
    for &(ty, constant) in args {
        let shape = Shape::of(ty, pointer_bits)?;
        let mut words = SmallVec::new();
        for lane in (0..shape.lanes).map(|index| constant.element(index)) {
            if matches!(lane, Constant::Address(..)) {
                return None;
            }
            words.extend((0..shape.lane_words()).map(|n| lane.word(n as u32)));
        }
        encoded.push((shape, words));
    }
    let operands: SmallVec<[Operand<'_>; 3]> =
        encoded.iter().map(|(shape, words)| Operand { shape: *shape, words }).collect();
    let mut out = vec![0; shape.words()];
    apply(op, shape, &operands, &mut out)?;
    let lane = |words: &[u64]| Constant::from_words(shape.bits, |n| words[n as usize]);
    Some(Constant::vector(out.chunks(shape.lane_words()).map(lane).collect()))
}

#[cfg(test)]
mod tests;
