//! Generic intrinsics that rearrange lanes, as shuffles, gathers and scatters.

use super::expander::{Call, Expander};
use trilane_ir::{Access, BinaryOp, Build, CastOp, IntPredicate, Op, Type, UnaryOp, Value};

impl Expander<'_, '_> {
    pub(super) fn vector_intrinsic(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        let name = name.strip_prefix("experimental.").unwrap_or(name);
        let lanes = 0..ty.lanes();
        let position = |value| self.as_bits(value).map(|bits| bits as u32);
        Some(match (name, args) {
            ("vector.reverse", &[vector]) => self.shuffle(vector, vector, lanes.rev()),
            ("vector.extract", &[vector, first]) => {
                let first = position(first)?;
                self.shuffle(vector, vector, lanes.map(|lane| lane.saturating_add(first)))
            }
            ("vector.insert", &[vector, part, first]) => {
                let first = position(first)?;
                let place = first..first.checked_add(self.ty(part).lanes())?;
                let wide = self.with_length(part, ty.lanes());
                let source =
                    |lane| if place.contains(&lane) { lane - first + ty.lanes() } else { lane };
                self.shuffle(vector, wide, lanes.map(source))
            }
            ("vector.splice", &[left, right, distance]) => {
                let first = (position(distance)? as i32).rem_euclid(ty.lanes() as i32) as u32;
                self.shuffle(left, right, lanes.map(|lane| first + lane))
            }
            ("vector.splice.left" | "vector.splice.right", &[left, right, distance]) => {
                let distance = position(distance).filter(|&it| it <= ty.lanes())?;
                let first = if name.ends_with("left") { distance } else { ty.lanes() - distance };
                self.shuffle(left, right, lanes.map(|lane| first + lane))
            }
            ("vector.extract.last.active", &[vector, mask, mut found]) => {
                for lane in 0..self.ty(vector).lanes() {
                    let [value, is_active] = [vector, mask].map(|it| self.lane(it, lane));
                    found = self.select(is_active, value, found);
                }
                found
            }
            (
                "masked.sdiv" | "masked.udiv" | "masked.srem" | "masked.urem",
                &[left, right, mask],
            ) => {
                let one = self.number(ty, 1);
                let right = self.select(mask, right, one);
                let op = match name {
                    "masked.sdiv" => BinaryOp::SDiv,
                    "masked.udiv" => BinaryOp::UDiv,
                    "masked.srem" => BinaryOp::SRem,
                    _ => BinaryOp::URem,
                };
                self.binary(op, left, right)
            }
            ("vector.interleave2", &[even, odd]) => {
                self.shuffle(even, odd, lanes.map(|lane| lane / 2 + lane % 2 * (ty.lanes() / 2)))
            }
            ("vector.deinterleave2", &[vector]) => {
                let half = Some(self.ty(vector).lanes() / 2).filter(|&half| half > 0)?;
                let [even, odd] = [0, 1].map(|parity| {
                    self.shuffle(vector, vector, (0..half).map(|lane| 2 * lane + parity))
                });
                self.pair(ty, even, odd)
            }
            ("stepvector", []) => self.lane_numbers(ty, |lane| lane)?,
            ("get.active.lane.mask", &[first, end]) => {
                let [first, end] = [first, end].map(|scalar| self.splat(scalar, ty.lanes()));
                let steps = self.lane_numbers(self.ty(first), |lane| lane)?;
                let indices = self.binary(BinaryOp::UAddSat, first, steps);
                self.compare(IntPredicate::Ult, indices, end)
            }
            ("cttz.elts", &[vector, _]) => {
                let mask = self.compare(IntPredicate::Ne, vector, 0);
                let bits = self.mask_bits(mask);
                let count = self.unary(UnaryOp::Cttz, bits);
                self.zext(count, ty)
            }
            ("masked.gather", &[pointers, align, mask, old]) => {
                let (access, [base, indices]) = self.split_pointers(pointers, align)?;
                self.emit(Op::Gather(access, 1), ty, &[base, indices, mask, old])
            }
            ("masked.scatter", &[value, pointers, align, mask]) => {
                let (access, [base, indices]) = self.split_pointers(pointers, align)?;
                self.effect(Op::Scatter(access, 1), &[base, indices, value, mask])
            }
            ("masked.expandload", &[pointer, mask, old]) => {
                let (access, offsets) = self.packed_lanes(pointer, call.align(0), mask, ty);
                self.emit(Op::Gather(access, 1), ty, &[pointer, offsets, mask, old])
            }
            ("masked.compressstore", &[value, pointer, mask]) => {
                let (access, offsets) =
                    self.packed_lanes(pointer, call.align(1), mask, self.ty(value));
                self.effect(Op::Scatter(access, 1), &[pointer, offsets, value, mask])
            }
            _ => return None,
        })
    }

    /// A vector of pointers as a null base and indices.
    fn split_pointers(&mut self, pointers: Value, align: Value) -> Option<(Access, [Value; 2])> {
        let align =
            u32::try_from(self.as_bits(align)?.max(1)).ok().filter(|it| it.is_power_of_two())?;
        let ty = self.ty(pointers);
        let indices =
            self.emit(Op::Cast(CastOp::PtrToInt), ty.with_int(self.pointer_bits()), &[pointers]);
        Some((self.access(pointers, align), [self.number(ty.element(), 0), indices]))
    }

    /// The byte offset of each lane of a `ty` when only those in `mask` take room.
    fn packed_lanes(
        &mut self,
        pointer: Value,
        align: u32,
        mask: Value,
        ty: Type,
    ) -> (Access, Value) {
        let size = self.lane_bits(ty).div_ceil(8);
        let access = self.access(pointer, align).at(size.into());
        let words = self.ty(mask).with_int(32);
        let [taken, zero] = [size, 0].map(|bytes| self.number(words, bytes));
        let own = self.select(mask, taken, zero);
        // A running sum, in doubling steps.
        let (mut sums, lanes) = (own, words.lanes());
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < lanes) {
            let earlier = self.shuffle(zero, sums, (0..lanes).map(|lane| lanes + lane - step));
            sums = self.add(sums, earlier);
        }
        (access, self.sub(sums, own))
    }
}
