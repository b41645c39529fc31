//! Generic intrinsics that rearrange lanes, as shuffles, gathers and scatters.

use super::{Call, Parser};
use crate::parse::builder::Builder;
use crate::spelling::{BINARY, find};
use crate::{Access, BinaryOp, CastOp, Constant, Emit, IntPredicate, Op, Type, UnaryOp, Value};

impl Parser<'_> {
    pub(super) fn vector_intrinsic(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, aligns } = call;
        let name = name.strip_prefix("experimental.").unwrap_or(name);
        let (body, lanes) = (&mut self.body, 0..ty.lanes());
        let position = |value| body.function.as_bits(value).map(|bits| bits as u32);
        Some(match (name, args) {
            ("vector.reverse", &[vector]) => body.shuffle([vector; 2], lanes.rev()),
            ("vector.extract", &[vector, first]) => {
                let first = position(first)?;
                body.shuffle([vector; 2], lanes.map(|lane| lane.saturating_add(first)))
            }
            ("vector.insert", &[vector, part, first]) => {
                let first = position(first)?;
                let place = first..first.checked_add(body.ty(part).lanes())?;
                let wide = body.resize(part, ty.lanes());
                let source =
                    |lane| if place.contains(&lane) { lane - first + ty.lanes() } else { lane };
                body.shuffle([vector, wide], lanes.map(source))
            }
            ("vector.splice", &[left, right, distance]) => {
                let first = (position(distance)? as i32).rem_euclid(ty.lanes() as i32) as u32;
                body.shuffle([left, right], lanes.map(|lane| first + lane))
            }
            ("vector.splice.left" | "vector.splice.right", &[left, right, distance]) => {
                let distance = position(distance).filter(|&it| it <= ty.lanes())?;
                let first = if name.ends_with("left") { distance } else { ty.lanes() - distance };
                body.shuffle([left, right], lanes.map(|lane| first + lane))
            }
            ("vector.extract.last.active", &[vector, mask, mut found]) => {
                for lane in 0..body.ty(vector).lanes() {
                    let [value, is_active] = [vector, mask].map(|it| body.lane(it, lane.into()));
                    found = body.select(is_active, value, found);
                }
                found
            }
            (
                "masked.sdiv" | "masked.udiv" | "masked.srem" | "masked.urem",
                &[left, right, mask],
            ) => {
                let one = body.int(ty, 1);
                let right = body.select(mask, right, one);
                body.binary(find(BINARY, &name["masked.".len()..])?, left, right)
            }
            ("vector.interleave2", &[even, odd]) => {
                body.shuffle([even, odd], lanes.map(|lane| lane / 2 + lane % 2 * (ty.lanes() / 2)))
            }
            ("vector.deinterleave2", &[vector]) => {
                let half = Some(body.ty(vector).lanes() / 2).filter(|&half| half > 0)?;
                let [even, odd] = [0, 1].map(|parity| {
                    body.shuffle([vector; 2], (0..half).map(|lane| 2 * lane + parity))
                });
                body.pair(ty, even, odd)
            }
            ("stepvector", []) => body.lane_numbers(ty, |lane| lane)?,
            ("get.active.lane.mask", &[first, end]) => {
                let [first, end] = [first, end].map(|scalar| body.splat(scalar, ty.lanes()));
                let steps = body.lane_numbers(body.ty(first), |lane| lane)?;
                let indices = body.binary(BinaryOp::UAddSat, first, steps);
                body.compare(IntPredicate::Ult, indices, end)
            }
            ("cttz.elts", &[vector, _]) => {
                let mask = body.compare_with(IntPredicate::Ne, vector, 0);
                let bits = body.mask_bits(mask);
                let count = body.emit(Op::Unary(UnaryOp::Cttz), body.ty(bits), &[bits]);
                body.convert(CastOp::ZExt, count, ty)
            }
            ("masked.expandload", &[pointer, mask, old]) => {
                let (access, offsets) = self.packed_lanes(pointer, aligns[0], mask, ty);
                self.body.emit(Op::Gather(access, 1), ty, &[pointer, offsets, mask, old])
            }
            ("masked.compressstore", &[value, pointer, mask]) => {
                let (access, offsets) =
                    self.packed_lanes(pointer, aligns[1], mask, self.body.ty(value));
                self.body.effect(Op::Scatter(access, 1), &[pointer, offsets, value, mask])
            }
            _ => return None,
        })
    }

    /// The byte offset of each lane of a `ty` when only those in `mask` take room.
    fn packed_lanes(
        &mut self,
        pointer: Value,
        align: u32,
        mask: Value,
        ty: Type,
    ) -> (Access, Value) {
        let size = self.layout.bits(ty.element()).div_ceil(8);
        let (access, body) = (self.access(pointer, align).at(size.into()), &mut self.body);
        let words = body.ty(mask).with_int(32);
        let [taken, zero] = [size.into(), 0].map(|bytes| body.int(words, bytes));
        let own = body.select(mask, taken, zero);
        // A running sum, in doubling steps.
        let (mut sums, lanes) = (own, words.lanes());
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < lanes) {
            let earlier = body.shuffle([zero, sums], (0..lanes).map(|lane| lanes + lane - step));
            sums = body.binary(BinaryOp::Add, sums, earlier);
        }
        (access, body.binary(BinaryOp::Sub, sums, own))
    }
}

impl Builder {
    /// The first `lanes` lanes, with zeros for those that `vector` lacks.
    pub(super) fn resize(&mut self, vector: Value, lanes: u32) -> Value {
        let ty = self.ty(vector);
        if ty.lanes() == lanes {
            return vector;
        }
        let zero = self.int(ty, 0);
        self.shuffle([vector, zero], (0..lanes).map(|lane| lane.min(ty.lanes())))
    }

    pub(super) fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        let args = [self.undef(ty), scalar, self.int(Type::I32, 0)];
        let first = self.emit(Op::InsertLane, ty, &args);
        self.shuffle([first; 2], (0..lanes).map(|_| 0))
    }

    pub(super) fn mask_bits(&mut self, mask: Value) -> Value {
        self.cast(CastOp::Bitcast, mask, Type::int(self.ty(mask).lanes()))
    }

    /// The constant vector of integers with `number(lane)` in each lane.
    pub(super) fn lane_numbers(&mut self, ty: Type, number: impl Fn(u32) -> u32) -> Option<Value> {
        let bits = ty.int_bits().filter(|_| ty.is_vector())?;
        let lanes = (0..ty.lanes()).map(|lane| Constant::int(bits, number(lane).into()));
        Some(self.function.constant(ty, Constant::vector(lanes.collect::<Vec<_>>())))
    }

    /// Truncates integers to `ty`, or widens them by `extension`.
    pub(super) fn convert(&mut self, extension: CastOp, value: Value, ty: Type) -> Value {
        let narrows = ty.int_bits() < self.ty(value).int_bits();
        self.cast(if narrows { CastOp::Trunc } else { extension }, value, ty)
    }
}
