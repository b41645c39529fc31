//! Operations that no target has an instruction for, worked out a bit at a time in every lane.

use super::expander::{Call, Expander};
use trilane_ir::{Build, CastOp, Value};

/// The polynomial of CRC-32C, with its bits reversed.
const CASTAGNOLI: i64 = 0x82f6_3b78;
/// The code grows with the square of the width.
const MAX_BITS: u32 = 128;

impl Expander<'_, '_> {
    pub(super) fn bit_serial(&mut self, call: &Call) -> Option<Value> {
        let &[left, right] = call.args else { return None };
        let bits = call.ty.int_bits().filter(|&bits| bits <= MAX_BITS)?;
        match call.name {
            "pdep" | "pext" => Some(self.move_bits(left, right, bits, call.name == "pdep")),
            "clmul" => Some(self.carryless_product(left, right, bits)),
            _ => None,
        }
    }

    /// Multiplies `left` by the low `bits` of `right`, adding with no carries.
    pub(super) fn carryless_product(&mut self, left: Value, right: Value, bits: u32) -> Value {
        let mut product = self.number(self.ty(left), 0);
        for index in 0..bits {
            let (row, bit) = (self.shl(left, index), self.bit(right, index));
            let row = self.times_bit(row, bit);
            product = self.xor(product, row);
        }
        product
    }

    pub(super) fn crc32(&mut self, sum: Value, data: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(sum), self.ty(data).int_bits().filter(|&bits| bits <= 64)?);
        let (sum, data) = (self.and(sum, u32::MAX), self.cast(CastOp::ZExt, data, ty));
        let (mut rest, polynomial) = (self.xor(sum, data), self.number(ty, CASTAGNOLI));
        for _ in 0..bits {
            let bit = self.and(rest, 1);
            let (shifted, taken) = (self.lshr(rest, 1), self.times_bit(polynomial, bit));
            rest = self.xor(shifted, taken);
        }
        Some(rest)
    }

    /// Spreads the low bits of `x` to the places of `mask`, or gathers them from there.
    fn move_bits(&mut self, x: Value, mask: Value, bits: u32, spreads: bool) -> Value {
        let zero = self.number(self.ty(x), 0);
        let (mut result, mut count) = (zero, zero);
        for index in 0..bits {
            let (is_chosen, place) = (self.bit(mask, index), self.number(self.ty(x), index));
            let (from, to) = if spreads { (count, place) } else { (place, count) };
            let source = self.lshr(x, from);
            let bit = self.and(source, is_chosen);
            let moved = self.shl(bit, to);
            (result, count) = (self.or(result, moved), self.add(count, is_chosen));
        }
        result
    }

    pub(super) fn bit(&mut self, x: Value, index: u32) -> Value {
        let shifted = self.lshr(x, index);
        self.and(shifted, 1)
    }

    /// `x` if `bit` is 1, and 0 if it is 0.
    fn times_bit(&mut self, x: Value, bit: Value) -> Value {
        let zero = self.number(self.ty(bit), 0);
        let mask = self.sub(zero, bit);
        self.and(x, mask)
    }
}
