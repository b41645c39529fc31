//! Vectors of words at any word's address, where the target moves only aligned blocks.
//!
//! Such a vector overlaps one block or two, and a rotation lines its lanes up with theirs. That
//! takes fewer cycles than a gather or a scatter, which visit each lane in turn.

use trilane_ir::{Access, Build, IntPredicate, Op, Type, Value};

use super::state::Legalizer;

/// Where a vector lies among the blocks.
struct Overlap {
    first: Value,
    /// The block of its last lane, unless its alignment proves that to be the first.
    last: Option<Value>,
    /// The lane of the first block at which it starts.
    start: Value,
    lanes: u32,
    access: Access,
}

impl Legalizer<'_> {
    fn overlap(&self, ty: Type, address: Value, access: Access) -> Overlap {
        let (block_bytes, bytes) = (self.legality.vector_bits / 8, self.size(ty));
        let block_of = |address| self.and(address, -i64::from(block_bytes));
        Overlap {
            first: block_of(address),
            last: (bytes > access.align.into()).then(|| block_of(self.add(address, bytes - 4))),
            start: self.and(self.lshr(address, 2), block_bytes / 4 - 1),
            lanes: block_bytes / 4,
            access: Access { align: block_bytes, ..access },
        }
    }

    pub(super) fn load_from_blocks(&self, ty: Type, address: Value, access: Access) -> Value {
        let Overlap { first, last, start, lanes, access } = self.overlap(ty, address, access);
        let whole = ty.with_lanes(lanes);
        let places = self.add(self.indices(lanes, |lane| lane), self.spread(start, whole));
        let rotated =
            |block| self.emit(Op::Permute, whole, &[self.load(whole, block, access), places]);
        let mut loaded = rotated(first);
        if let Some(last) = last {
            loaded =
                self.select(self.compare(IntPredicate::Uge, places, lanes), rotated(last), loaded);
        }
        self.slice(loaded, 0, ty.lanes())
    }

    pub(super) fn store_to_blocks(
        &self,
        address: Value,
        value: Value,
        mask: Value,
        access: Access,
    ) {
        let ty = self.ty(value);
        let Overlap { first, last, start, lanes, access } = self.overlap(ty, address, access);
        let whole = ty.with_lanes(lanes);
        let sources = self.sub(self.indices(lanes, |lane| lane), self.spread(start, whole));
        let rotated = self.emit(Op::Permute, whole, &[self.slice(value, 0, lanes), sources]);
        let bits = self.mask_bits(mask);
        let written = self.shl(bits, start);
        let store = |block, bits| {
            let mask = self.emit(Op::BitsToMask, whole.with_int(1), &[bits]);
            self.emit(Op::MaskedStore(access), Type::Void, &[block, rotated, mask]);
        };
        store(first, written);
        if let Some(last) = last {
            // With 32 lanes, the bits for the second block have left the word.
            let rest = match lanes {
                32 => self.lshr(self.lshr(bits, 1), self.xor(start, 31)),
                _ => self.lshr(written, lanes),
            };
            store(last, rest);
        }
    }
}
