//! Bitcasts that change the number of lanes, or involve a type that has no register of its own.
//!
//! Narrow lanes ride in wide ones, so such a cast really moves bits. Lane 0 is the lowest.

use std::ops::Range;

use trilane_ir::{Build, Op, Type, Value};

use super::layout::{Layout, Values};
use super::state::Legalizer;
use super::types::lane_bits;

/// The widest integer that a cast may pass through.
pub(super) const MOST_BITS: u32 = u16::MAX as u32 - 63;

impl Legalizer<'_> {
    pub(super) fn lower_bitcast(&self, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        if from.lanes() == to.lanes() && from.is_vector() == to.is_vector() {
            let node = self.node(Op::Cast(trilane_ir::CastOp::Bitcast), to, &[value]);
            return self.divide_vectors(&node).unwrap_or_else(|| match self.layout(from) {
                Layout::Soft => self.part(value, 0),
                _ => self.bundle(to, &[value]),
            });
        }
        let in_registers =
            |ty: Type| ty.is_vector() && lane_bits(ty) > 1 && self.legality.types.has(ty);
        if in_registers(from) && in_registers(to) {
            return self.bundle_with(to, |index, part| self.bitcast(self.part(value, index), part));
        }
        self.bitcast(self.regroup(self.to_bits(value), to.with_int(lane_bits(to))), to)
    }

    fn regroup(&self, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        let (from_bits, to_bits) = (lane_bits(from), lane_bits(to));
        let total = from_bits * from.lanes();
        let (narrow, wide) = (from_bits.min(to_bits), from_bits.max(to_bits));
        let has_vectors = self.legality.vector_bits > 0;
        if has_vectors
            && narrow > 1
            && narrow < 32
            && wide > 32
            && 32 % narrow == 0
            && wide % 32 == 0
        {
            return self.bitcast(self.bitcast(value, Type::I32.with_lanes(total / 32)), to);
        }
        if !from.is_vector() {
            self.unpack(value, to)
        } else if !to.is_vector() {
            self.pack(value, to)
        } else if wide % narrow != 0 || (narrow == 1 && has_vectors && total <= MOST_BITS) {
            if total > MOST_BITS {
                return self.refuse(to, &format!("a bitcast from {from} to {to}"));
            }
            self.unpack(self.pack(value, Type::int(total)), to)
        } else if from_bits < to_bits {
            let group = to_bits / from_bits;
            (0..group).fold(self.number(to, 0), |merged, place| {
                let lanes = self.rearrange(value, to.lanes(), |index| index * group + place);
                self.or(merged, self.shl(self.zext(lanes, to), place * from_bits))
            })
        } else if from_bits <= 32 {
            let group = from_bits / to_bits;
            let repeated =
                self.rearrange(self.zext(value, Type::I32), to.lanes(), |index| index / group);
            self.trunc(
                self.lshr(repeated, self.indices(to.lanes(), |index| index % group * to_bits)),
                to,
            )
        } else {
            self.interleave(value, to)
        }
    }

    /// Cuts each lane into several.
    fn interleave(&self, value: Value, to: Type) -> Value {
        let (lanes, bits) = (self.ty(value).lanes(), lane_bits(to));
        let group = to.lanes() / lanes;
        let field = |place: u32| self.trunc(self.lshr(value, place * bits), to);
        let earlier =
            (1..group - 1).fold(field(0), |all, place| self.concatenate(all, field(place)));
        let picks = (0..to.lanes()).map(|index| Some(index % group * lanes + index / group));
        self.shuffle(earlier, field(group - 1), picks)
    }

    /// The words of a long integer that hold `bits` from `start`, and an integer type of just those.
    fn window(&self, whole: Type, start: u32, bits: u32) -> (Range<usize>, Type) {
        let word = self.carrier_bits(lane_bits(whole));
        let words = start / word..(start + bits).min(lane_bits(whole)).div_ceil(word);
        (words.start as usize..words.end as usize, Type::int(words.len() as u32 * word))
    }

    /// The lanes of `vector` side by side in one integer.
    fn pack(&self, vector: Value, to: Type) -> Value {
        let from = self.ty(vector);
        let (fields, bits): (Values, u32) =
            if lane_bits(from) == 1 && self.layout(from) != Layout::Lanes {
                (
                    self.parts(vector).into_iter().map(|mask| self.mask_bits(mask)).collect(),
                    self.register_lanes(from),
                )
            } else {
                ((0..from.lanes()).map(|index| self.lane(vector, index)).collect(), lane_bits(from))
            };
        let zero = self.padded(self.number(to, 0), false);
        let mut words = self.parts(zero);
        for (field, start) in fields.into_iter().zip((0..).step_by(bits as usize)) {
            let (range, ty) = self.window(to, start, bits);
            let placed = self.shl(self.zext(field, ty), start % self.bits(words[0]));
            for (word, part) in words[range].iter_mut().zip(self.parts(placed)) {
                *word = self.or(*word, part);
            }
        }
        self.trunc(self.bundle(self.ty(zero), &words), to)
    }

    fn unpack(&self, integer: Value, to: Type) -> Value {
        let whole = self.ty(integer);
        let words =
            self.parts(if whole == Type::I1 { self.padded(integer, false) } else { integer });
        let from = |start: u32, bits: u32| {
            let (range, ty) = self.window(whole, start, bits);
            self.lshr(self.bundle(ty, &words[range]), start % self.bits(words[0]))
        };
        let (bits, run) = (lane_bits(to), self.register_lanes(to));
        if bits == 1 && run > 0 {
            return self.bundle_with(to, |index, mask| {
                self.emit(
                    Op::BitsToMask,
                    mask,
                    &[self.trunc(from(index as u32 * run, run), Type::I32)],
                )
            });
        }
        self.vector_with(to, &mut |index| self.trunc(from(index * bits, bits), to))
    }
}
