//! What the vectoriser needs to know of a processor: its vectors, and its ways to memory.

use trilane_ir::{Access, Build, Builder, CastOp, Function, Module, Node, Op, Type, Value};

use super::forms;
use super::shape::Shape;
use crate::description::{Extras, Legality};

/// With a longer stride, in words or elements, it is quicker to visit each lane.
const MAX_STEP: i64 = 5;

#[derive(Clone, Copy)]
pub(crate) struct Processor {
    /// How many lanes to fill. With 1, code keeps its scalar form.
    pub lanes: u32,
    /// The bits of an address that count.
    pub(super) address_bits: u32,
    /// Whether a vector access must be a whole, aligned block, and takes a mask for free.
    pub(super) aligned_blocks: bool,
    /// The bytes of a vector register, and so of such a block.
    pub(super) block_bytes: u32,
    pub(super) extras: Extras,
    /// The lanes of the library's vector forms; 0 if there are none.
    pub(super) form_lanes: u32,
    /// Whether an access may read the bytes between and beside its lanes. A kernel's may not, since
    /// overruns are looked for there.
    pub(super) reads_gaps: bool,
}

/// How the lanes of a load or store get to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// One scalar store.
    LastLane,
    /// One vector access.
    Consecutive,
    /// A few loads, with their lanes picked out.
    Shuffled,
    /// Neighbouring words in one aligned block or two.
    Rotated,
    /// Neighbouring bytes or halves, stored as words.
    Packed,
    /// Each aligned block that the lanes span.
    Blocks,
    /// A scalar store for each lane, whether it is on or off.
    Diverted,
    /// A scalar store for each lane, at evenly spaced addresses.
    Stepped,
    /// A gather or a scatter.
    Scattered,
}

impl Processor {
    pub fn new(module: &Module, legality: &Legality) -> Processor {
        let lanes = legality.vector_bits / 32;
        Processor {
            lanes,
            address_bits: legality.address_type().int_bits().unwrap_or(32),
            aligned_blocks: !legality.misaligned,
            block_bytes: legality.vector_bits / 8,
            extras: legality.extras,
            form_lanes: if forms::are_declared(module) { lanes } else { 0 },
            reads_gaps: false,
        }
    }

    /// Whether library functions have vector forms. A vector of doubles is then one of their bits.
    pub(super) fn has_forms(self) -> bool {
        self.lanes == self.form_lanes
    }

    /// Whether `node` does more than move a double that is only bits here.
    pub(super) fn computes_on_soft(self, function: &Function, node: &Node) -> bool {
        let mut types = node.args.iter().map(|&it| function[it].ty).chain([node.ty]);
        self.has_forms()
            && types.any(|it| it == Type::F64)
            && !matches!(node.op, Op::Select | Op::Freeze | Op::Phi(_) | Op::Load(_) | Op::Store(_))
    }

    fn lane_type(self, ty: Type) -> Type {
        if ty == Type::F64 && self.has_forms() { Type::I64 } else { ty }
    }

    /// The vector that has a `ty` in each lane.
    pub(super) fn wide(self, ty: Type) -> Type {
        self.lane_type(ty).with_lanes(self.lanes)
    }

    /// The vector whose lanes start at `first` and are `stride` apart.
    pub(super) fn spread(self, builder: &mut Builder<'_>, first: Value, stride: i64) -> Value {
        let ty = builder.ty(first);
        if stride != 0 && ty.int_bits().is_none() {
            let steps =
                builder.series(self.wide(builder.module.index_type()), |it| stride * i64::from(it));
            return builder.offset(first, steps, 1);
        }
        let first = self.as_lane(builder, first);
        let all = builder.splat(first, self.lanes);
        if stride == 0 {
            return all;
        }
        let steps = builder.series(self.wide(ty), |it| stride * i64::from(it));
        builder.add(all, steps)
    }

    /// A scalar as a vector holds it.
    pub(super) fn as_lane(self, builder: &mut Builder<'_>, scalar: Value) -> Value {
        builder.cast(CastOp::Bitcast, scalar, self.lane_type(builder.ty(scalar)))
    }

    /// The `ty` in one lane of a vector.
    pub(super) fn lane(
        self,
        builder: &mut Builder<'_>,
        vector: Value,
        lane: Value,
        ty: Type,
    ) -> Value {
        let element = builder.lane(vector, lane);
        builder.bitcast(element, ty)
    }

    /// A mask as an `i32` with a bit for each lane.
    pub(super) fn bits(self, builder: &mut Builder<'_>, mask: Value) -> Value {
        let packed = builder.bitcast(mask, Type::int(self.lanes));
        builder.zext(packed, Type::I32)
    }

    /// Whether consecutive lanes of this size are one access at any address, with a free mask.
    pub(super) fn has_unit_for(self, bytes: i64) -> bool {
        bytes == 1 && self.extras.byte_vectors || bytes == 4 && self.extras.unaligned_vectors
    }

    /// The best way for lanes of `bytes` at addresses of this shape.
    pub(super) fn way(
        self,
        address: Shape,
        bytes: i64,
        access: Access,
        writes: bool,
        is_full: bool,
    ) -> Way {
        let has_scatter = self.aligned_blocks && bytes >= 4;
        let by_lane = if writes && !is_full && !has_scatter && self.reads_gaps {
            Way::Diverted
        } else {
            Way::Scattered
        };
        let Shape::Linear { stride, .. } = address else { return by_lane };
        let by_lane = if writes && is_full && !has_scatter && self.reads_gaps {
            Way::Stepped
        } else {
            by_lane
        };
        let is_aligned = i64::from(access.align) >= bytes.min(4);
        let is_regular =
            self.reads_gaps && is_aligned && stride.abs() >= bytes && stride % bytes.min(4) == 0;
        let spans_few = is_regular && stride.abs() <= 4 * MAX_STEP;
        match () {
            () if stride == 0 && writes && self.reads_gaps => Way::LastLane,
            () if stride == 1 && bytes == 1 && self.extras.byte_vectors => Way::Consecutive,
            () if by_lane == Way::Diverted && bytes < 4 => by_lane,
            () if !self.aligned_blocks => match stride / bytes {
                1 if stride == bytes => Way::Consecutive,
                _ if !is_regular || stride % bytes != 0 => by_lane,
                -1 => Way::Consecutive,
                2..MAX_STEP if is_full && !writes => Way::Shuffled,
                _ => by_lane,
            },
            () if stride == 4 && bytes == 4 && is_aligned => Way::Rotated,
            () if spans_few && (if writes { bytes >= 4 } else { is_full }) => Way::Blocks,
            () if is_regular && stride == bytes && writes && is_full => Way::Packed,
            () if stride == bytes => Way::Consecutive,
            () => by_lane,
        }
    }
}
