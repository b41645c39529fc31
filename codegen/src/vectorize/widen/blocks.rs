//! Loads and stores on a processor that moves only aligned blocks of words.
//!
//! A shuffle lines the lanes up with the words of each block that they touch. Its indices and the
//! masks depend only on the first lane's place in its block, so in most loops they are made once.

use trilane_ir::{Access, BinaryOp, Block, Build, CastOp, IntPredicate, Op, Type, Value};

use super::Widener;
use super::memory::Transfer;

impl Widener<'_, '_> {
    /// The start of the block that holds `first + shift`, and how far that address is past it.
    fn block_of(&mut self, transfer: Transfer, first: Value, shift: i64) -> (Value, Value) {
        let block_bytes = self.processor.block_bytes;
        let whole = transfer.phase.unwrap_or_else(|| {
            self.builder.cast(CastOp::PtrToInt, first, self.builder.module.index_type())
        });
        let address = self.builder.zext(whole, Type::I32);
        let excess = match self.builder.function.as_signed(address) {
            Some(known) => {
                self.builder.number(Type::I32, (known + shift).rem_euclid(block_bytes.into()))
            }
            None => {
                let lowest = self.builder.add(address, shift);
                self.builder.and(lowest, block_bytes - 1)
            }
        };
        if transfer.phase.is_none() && self.run.phases.is_some() {
            // Every step on the way to an address delays the access.
            let lowest = self.builder.add(whole, shift);
            let start = self.builder.and(lowest, -i64::from(block_bytes));
            return (self.builder.cast(CastOp::IntToPtr, start, Type::PTR), excess);
        }
        let back = self.builder.sub_from(shift, excess);
        (self.builder.offset(first, back, 1), excess)
    }

    fn permute(&mut self, vector: Value, indices: Value) -> Value {
        self.builder.emit(Op::Permute, self.builder.ty(vector), &[vector, indices])
    }

    /// The bits of a mask that a shift by `skew` has pushed into the second block.
    fn second_mask(&mut self, [all, shifted]: [Value; 2], skew: Value) -> Value {
        if self.processor.lanes < 32 {
            return self.builder.lshr(shifted, self.processor.lanes);
        }
        let (halved, rest) = (self.builder.lshr(all, 1), self.builder.xor(skew, 31));
        self.builder.lshr(halved, rest)
    }

    /// Consecutive words: one block if they are aligned, and else two.
    pub(super) fn rotated(&mut self, mut transfer: Transfer, first: Value, otherwise: Block) {
        let block_bytes = self.processor.block_bytes;
        let block_words = self.processor.block_bytes / 4;
        let (lanes, mask) = (self.processor.lanes, self.mask());
        let excess = self.block_of(transfer, first, 0).1;
        transfer.access.align = block_bytes;
        // In a loop, a branch would keep the other accesses from overlapping with this one.
        if self.run.phases.is_none() || self.builder.function.as_bits(excess) == Some(0) {
            let is_aligned = self.builder.compare(IntPredicate::Eq, excess, 0);
            let straddles =
                if lanes == block_words { self.builder.function.add_block() } else { otherwise };
            self.builder.leave_unless(is_aligned, straddles);
            let loaded = self.move_vector(transfer, first, (!self.is_full()).then_some(mask), None);
            self.complete(transfer, loaded);
            if lanes != block_words {
                return;
            }
            self.builder.block = straddles;
        }
        // Only this path needs the start.
        let start = self.block_of(transfer, first, 0).0;
        let skew = self.builder.lshr(excess, 2);
        let (numbers, skews) =
            (self.builder.series(self.wide(Type::I32), i64::from), self.builder.splat(skew, lanes));
        let rotate = |this: &mut Self, vector, direction| {
            let indices = this.builder.binary(direction, numbers, skews);
            this.permute(vector, indices)
        };
        let rotated =
            Transfer { data: transfer.data.map(|it| rotate(self, it, BinaryOp::Sub)), ..transfer };
        let all = self.bits(mask);
        let (mut bits, mut merged) = (self.builder.shl(all, skew), None);
        for offset in [0, block_bytes] {
            let part = self.builder.trunc(bits, Type::int(lanes));
            let part = self.builder.bitcast(part, self.wide(Type::I1));
            let at = self.builder.field(start, offset.into());
            merged = Some(self.move_vector(rotated, at, Some(part), merged));
            bits = self.second_mask([all, bits], skew);
        }
        let loaded =
            merged.filter(|_| transfer.data.is_none()).map(|it| rotate(self, it, BinaryOp::Add));
        self.complete(transfer, loaded.unwrap_or(skew));
    }

    /// Lanes of any size that are a few words apart, upwards or downwards.
    pub(super) fn through_blocks(&mut self, transfer: Transfer, first: Value, stride: i64) {
        let block_bytes = self.processor.block_bytes;
        let block_words = self.processor.block_bytes / 4;
        let reach = stride * i64::from(block_words - 1);
        let (start, excess) = self.block_of(transfer, first, reach.min(0));
        let most_excess = self.builder.function.as_signed(excess);
        let most_excess = most_excess.unwrap_or(i64::from(block_bytes) - transfer.bytes.min(4));
        let last = reach.abs() + transfer.bytes - 1;
        let blocks = (most_excess + last) as u32 / block_bytes + 1;
        let access = Access { align: block_bytes, tag: None, ..transfer.access };
        let words = Transfer { access, ty: self.wide(Type::I32), ..transfer };
        let excesses = self.builder.splat(excess, block_words);
        if let Some(data) = transfer.data {
            let data = self.words_of(data);
            for block in 0..blocks {
                let places =
                    self.builder.series(words.ty, |it| (block * block_bytes + 4 * it).into());
                let places = self.builder.sub(places, excesses);
                let (data, mask) = self.line_up(&data, places, stride);
                let at = self.builder.field(start, (block * block_bytes).into());
                self.move_vector(Transfer { data: Some(data), ..words }, at, Some(mask), None);
            }
            return self.complete(transfer, excess);
        }
        let places = self.builder.series(words.ty, |it| stride * i64::from(it) - reach.min(0));
        let places = self.builder.add(places, excesses);
        // The last block is the one before it again, unless a lane is there.
        let end = self.builder.add(excess, last);
        let end = self.builder.and(end, -i64::from(block_bytes));
        let contents = Vec::from_iter((0..blocks).map(|block| {
            let offset = if block + 1 < blocks {
                self.builder.number(Type::I32, block * block_bytes)
            } else {
                end
            };
            let at = self.builder.offset(start, offset, 1);
            self.move_vector(words, at, None, None)
        }));
        let mut pick = |word: i64| {
            let indices = self.builder.lshr(places, 2);
            let indices = self.builder.add(indices, word);
            (1..blocks).fold(self.permute(contents[0], indices), |earlier, block| {
                let is_here = self.builder.compare(IntPredicate::Uge, indices, block * block_words);
                let here = self.permute(contents[block as usize], indices);
                self.builder.select(is_here, here, earlier)
            })
        };
        let (low, high) = (pick(0), pick(1));
        let integers = transfer.ty.with_int(8 * transfer.bytes as u32);
        let loaded = match transfer.bytes {
            4 => low,
            8 => {
                let [low, high] = [low, high].map(|it| self.builder.zext(it, integers));
                let high = self.builder.shl(high, 32);
                self.builder.or(high, low)
            }
            _ => {
                let byte = self.builder.and(places, 3);
                let shift = self.builder.shl(byte, 3);
                let shifted = self.builder.lshr(low, shift);
                self.builder.trunc(shifted, integers)
            }
        };
        let is_plain = transfer.ty.is_float() || transfer.ty == integers;
        let cast = if is_plain { CastOp::Bitcast } else { CastOp::IntToPtr };
        let loaded = self.builder.cast(cast, loaded, transfer.ty);
        self.complete(transfer, loaded);
    }

    /// The low word of each lane, and the high word if there is one.
    fn words_of(&mut self, data: Value) -> Vec<Value> {
        let (ty, bits) = (self.builder.ty(data), self.builder.lane_bits(self.builder.ty(data)));
        let cast = if ty.is_float() { CastOp::Bitcast } else { CastOp::PtrToInt };
        let integers = self.builder.cast(cast, data, ty.with_int(bits));
        Vec::from_iter((0..bits).step_by(32).map(|shift| {
            let shifted = self.builder.lshr(integers, shift);
            self.builder.trunc(shifted, Type::I32)
        }))
    }

    /// The block to store, and its mask. `places` has each word's distance from the lowest lane.
    fn line_up(&mut self, words: &[Value], places: Value, stride: i64) -> (Value, Value) {
        let block_words = self.processor.block_bytes / 4;
        let ranks = self.builder.binary(BinaryOp::UDiv, places, stride.abs());
        let starts = self.builder.mul(ranks, stride.abs());
        let within = self.builder.sub(places, starts);
        let lanes = if stride < 0 { self.builder.sub_from(block_words - 1, ranks) } else { ranks };
        let is_lane = self.builder.compare(IntPredicate::Ult, ranks, block_words);
        let is_part = self.builder.compare(IntPredicate::Ult, within, 4 * words.len() as u32);
        let mut mask = self.builder.and(is_lane, is_part);
        if !self.is_full() {
            let active = self.builder.sext(self.mask(), Type::I32);
            let active = self.permute(active, lanes);
            let is_active = self.builder.compare(IntPredicate::Ne, active, 0);
            mask = self.builder.and(mask, is_active);
        }
        let low = self.permute(words[0], lanes);
        let Some(&high) = words.get(1) else { return (low, mask) };
        let (is_high, high) =
            (self.builder.compare(IntPredicate::Ne, within, 0), self.permute(high, lanes));
        (self.builder.select(is_high, high, low), mask)
    }

    /// Stores consecutive bytes or halves as whole words. Those that share a word with another
    /// object go one by one, since another thread may be writing that.
    pub(super) fn packed(&mut self, transfer: Transfer, first: Value) {
        let block_bytes = self.processor.block_bytes;
        let block_words = self.processor.block_bytes / 4;
        let Some(data) = transfer.data else { return };
        let (bytes, ty) = (transfer.bytes as u32, self.wide(Type::I32));
        let (per_word, words) = (4 / bytes, block_words * bytes / 4);
        let (start, excess) = self.block_of(transfer, first, 3);
        // The lanes before the first whole word.
        let head = self.builder.and(excess, 3);
        let head = self.builder.sub_from(3, head);
        let head = self.builder.lshr(head, bytes - 1);
        let skew = self.builder.lshr(excess, 2);
        let [skews, heads] = [skew, head].map(|it| self.builder.splat(it, block_words));
        let numbers = self.builder.series(ty, i64::from);
        let ranks = self.builder.sub(numbers, skews);
        let firsts = self.builder.mul(ranks, per_word);
        let (firsts, wide) = (self.builder.add(firsts, heads), self.builder.zext(data, Type::I32));
        let mut parts = Vec::from_iter((0..per_word).map(|part| {
            let lanes = self.builder.add(firsts, part);
            let picked = self.permute(wide, lanes);
            self.builder.shl(picked, 8 * bytes * part)
        }));
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| self.builder.or(pair[0], pair[1])).collect();
        }
        let is_aligned = self.builder.compare(IntPredicate::Eq, head, 0);
        let fewer = self.builder.number(Type::I32, (1 << (words - 1)) - 1);
        let all = self.builder.select(is_aligned, (1 << words) - 1, fewer);
        let mut bits = self.builder.shl(all, skew);
        let access = Access { align: block_bytes, tag: None, ..transfer.access };
        let [done] = self.builder.new_blocks();
        for offset in [0, block_bytes] {
            let mask = self.builder.trunc(bits, Type::int(block_words));
            let mask = self.builder.bitcast(mask, self.wide(Type::I1));
            let at = self.builder.field(start, offset.into());
            self.builder.effect(Op::MaskedStore(access), &[at, parts[0], mask]);
            bits = self.second_mask([all, bits], skew);
            let rest = if offset == 0 { self.builder.or(bits, head) } else { head };
            let is_done = self.builder.compare(IntPredicate::Eq, rest, 0);
            self.builder.leave_if(is_done, done);
        }
        for lane in (0..per_word - 1).chain(block_words + 1 - per_word..block_words) {
            let offset = u64::from(lane * bytes);
            let (at, element) = (self.builder.field(first, offset), self.builder.lane(data, lane));
            self.builder.store(at, element, transfer.access.at(offset));
        }
        self.builder.enter(done);
        self.complete(transfer, bits);
    }
}
