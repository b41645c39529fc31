//! Loads and stores: one vector access where the lanes are consecutive, else a gather or scatter.

use trilane_ir::{
    Access, BinaryOp, Block, Build, CastOp, Flags, IntPredicate, Local, Node, Op, Ordering, Type,
    Value,
};

use super::super::grid::{SHARED, STATE};
use super::super::shape::Shape;
use super::Widener;

/// The bytes of a vector, where vector accesses are aligned blocks.
const BLOCK_BYTES: u32 = 64;
/// How many steps of an address's derivation are looked at.
const MAX_STEPS: usize = 16;

/// One load or store, which may be written out in several ways.
#[derive(Clone, Copy)]
struct Transfer {
    access: Access,
    /// The vector's type.
    ty: Type,
    /// The vector to store.
    data: Option<Value>,
    /// Where a load leaves its result.
    result: Local,
    done: Block,
}

impl Widener<'_> {
    fn element(&self, node: &Node) -> Type {
        node.args.get(1).map_or(node.ty, |&stored| self.source[stored].ty)
    }

    fn element_bytes(&self, node: &Node) -> Option<u32> {
        let Type::Scalar(lane) = self.element(node) else { return None };
        let bits = lane.bits(self.builder.module.pointer_bits);
        matches!(bits, 8 | 16 | 32 | 64).then_some(bits / 8)
    }

    pub(super) fn is_vector_access(&self, node: &Node, access: Access) -> bool {
        access.ordering == Ordering::NotAtomic && self.element_bytes(node).is_some()
    }

    pub(super) fn access(&mut self, node: &Node, access: Access) -> Option<Value> {
        let (pointer, ty) = (node.args[0], self.wide(self.element(node)));
        let data = node.args.get(1).map(|&stored| self.vector(stored));
        let (result, [done]) = (self.builder.local(ty), self.builder.new_blocks());
        let transfer = Transfer { access, ty, data, result, done };
        let bytes = self.element_bytes(node).map_or(0, i64::from);
        if matches!(self.shape(pointer), Shape::Linear { stride, .. } if stride == bytes) {
            let (guards, [otherwise]) = (self.guards(pointer), self.builder.new_blocks());
            guards.into_iter().for_each(|guard| self.builder.leave_unless(guard, otherwise));
            let first = self.scalar(pointer);
            match self.processor.aligned_blocks && bytes == 4 && access.align >= 4 {
                true => self.blocks(transfer, first, otherwise),
                false => self.consecutive(transfer, first, bytes),
            }
            (self.builder.block, self.is_cold) = (otherwise, true);
        } else {
            let what = if data.is_some() { "store is a scatter" } else { "load is a gather" };
            self.remark(format!("this {what}: its addresses are not known to be consecutive"));
        }
        let ((base, indices, scale), mask) = (self.scattered(pointer), self.mask());
        let rest = data.unwrap_or_else(|| self.builder.undef(ty));
        let loaded = match data {
            Some(_) => self.builder.emit(
                Op::Scatter(access, scale),
                Type::Void,
                &[base, indices, rest, mask],
            ),
            None => self.builder.emit(Op::Gather(access, scale), ty, &[base, indices, mask, rest]),
        };
        self.complete(transfer, loaded);
        (self.builder.block, self.is_cold) = (done, false);
        data.is_none().then(|| self.builder.get(result))
    }

    fn complete(&mut self, transfer: Transfer, loaded: Value) {
        if transfer.data.is_none() {
            self.builder.set(transfer.result, loaded);
        }
        self.builder.jump(transfer.done);
    }

    /// One access. A masked load takes the lanes that are off from `old`.
    fn move_vector(
        &mut self,
        transfer: Transfer,
        at: Value,
        mask: Option<Value>,
        old: Option<Value>,
    ) -> Value {
        let Transfer { access, ty, data, .. } = transfer;
        let old = old.unwrap_or_else(|| self.builder.undef(ty));
        match (data, mask) {
            (None, None) => self.builder.emit(Op::Load(access), ty, &[at]),
            (None, Some(mask)) => self.builder.emit(Op::MaskedLoad(access), ty, &[at, mask, old]),
            (Some(data), None) => self.builder.emit(Op::Store(access), Type::Void, &[at, data]),
            (Some(data), Some(mask)) => {
                self.builder.emit(Op::MaskedStore(access), Type::Void, &[at, data, mask])
            }
        }
    }

    fn consecutive(&mut self, transfer: Transfer, first: Value, bytes: i64) {
        let mask = (!self.is_full()).then(|| self.mask());
        // A masked store is slow on some processors, and narrow lanes have no masked access at all.
        if let Some(mask) = mask.filter(|_| transfer.data.is_some() || bytes < 4) {
            let (bits, [partial]) = (self.bits(mask), self.builder.new_blocks());
            let is_all =
                self.builder.compare(IntPredicate::Eq, bits, (1i64 << self.processor.lanes) - 1);
            self.builder.leave_unless(is_all, partial);
            let loaded = self.move_vector(transfer, first, None, None);
            self.complete(transfer, loaded);
            self.builder.block = partial;
        }
        let loaded = self.move_vector(transfer, first, mask, None);
        self.complete(transfer, loaded);
    }

    /// A block access if the address is aligned. If not, the lanes are rotated and lie in two.
    fn blocks(&mut self, mut transfer: Transfer, first: Value, otherwise: Block) {
        let (lanes, mask) = (self.processor.lanes, self.mask());
        let address = self.builder.cast(CastOp::PtrToInt, first, self.builder.module.index_type());
        let address = self.builder.zext(address, Type::I32);
        let excess = self.builder.and(address, BLOCK_BYTES - 1);
        let is_aligned = self.builder.compare(IntPredicate::Eq, excess, 0);
        let is_one_block = 4 * lanes == BLOCK_BYTES;
        let straddles = if is_one_block { self.builder.function.add_block() } else { otherwise };
        self.builder.leave_unless(is_aligned, straddles);
        transfer.access.align = BLOCK_BYTES;
        let loaded = self.move_vector(transfer, first, (!self.is_full()).then_some(mask), None);
        self.complete(transfer, loaded);
        if !is_one_block {
            return;
        }
        self.builder.block = straddles;
        let back = self.builder.sub_from(0, excess);
        let (start, skew) = (self.builder.offset(first, back, 1), self.builder.lshr(excess, 2));
        let (numbers, skews) =
            (self.builder.series(self.wide(Type::I32), i64::from), self.builder.splat(skew, lanes));
        let rotate = |this: &mut Self, vector, direction| {
            let indices = this.builder.binary(direction, numbers, skews);
            this.builder.emit(Op::Permute, transfer.ty, &[vector, indices])
        };
        let rotated =
            Transfer { data: transfer.data.map(|it| rotate(self, it, BinaryOp::Sub)), ..transfer };
        let bits = self.bits(mask);
        let (mut bits, mut merged) = (self.builder.shl(bits, skew), None);
        for offset in [0, BLOCK_BYTES] {
            let part = self.builder.trunc(bits, Type::int(lanes));
            let part = self.builder.bitcast(part, self.wide(Type::I1));
            let at = self.builder.field(start, offset.into());
            merged = Some(self.move_vector(rotated, at, Some(part), merged));
            bits = self.builder.lshr(bits, lanes);
        }
        let loaded =
            merged.filter(|_| transfer.data.is_none()).map(|it| rotate(self, it, BinaryOp::Add));
        self.complete(transfer, loaded.unwrap_or(back));
    }

    /// The addresses in `pointer` as a scalar base, a vector of indices and their scale. The
    /// indices have 32 bits wherever that is known to be enough.
    pub(super) fn scattered(&mut self, pointer: Value) -> (Value, Value, u8) {
        let (mut root, mut terms) = (pointer, Vec::new());
        for _ in 0..MAX_STEPS {
            let node = &self.source[root];
            match node.op {
                _ if self.shapes.leaves_loop(root, self.here) => break,
                Op::Offset { stride } => terms.push((node.args[1], stride)),
                Op::Cast(CastOp::AddressSpace { .. }) => {}
                _ => break,
            }
            root = node.args[0];
        }
        let is_near = [SHARED, STATE].iter().any(|&it| self.source.params[it] == root);
        let bits = if is_near {
            32
        } else {
            self.processor.address_bits.min(self.builder.module.pointer_bits)
        };
        let (mut base, mut sum) = match self.shape(root).exact_stride() {
            Some(0) => (self.scalar(root), None),
            Some(stride) => (
                self.scalar(root),
                Some(self.builder.series(self.wide(Type::int(bits)), |it| stride * i64::from(it))),
            ),
            None => {
                let (pointers, ty) =
                    (self.vector(root), self.wide(self.builder.module.index_type()));
                let addresses = self.builder.cast(CastOp::PtrToInt, pointers, ty);
                (
                    self.builder.number(Type::PTR, 0),
                    Some(self.builder.zext(addresses, Type::int(bits))),
                )
            }
        };
        // Only the whole offset into a block's own memory is known to be small.
        let joins_base = |it: &mut (Value, u64)| {
            self.shape(it.0) == Shape::UNIFORM
                && (!is_near || self.processor.address_bits == 32 || self.is_near_constant(it))
        };
        let uniform: Vec<_> = terms.extract_if(.., joins_base).collect();
        for (index, stride) in uniform.into_iter().rev() {
            let index = self.scalar(index);
            base = self.builder.offset(base, index, stride);
        }
        if let (None, &[(index, scale @ (1 | 2 | 4 | 8))]) = (sum, &terms[..]) {
            let narrow = self.as_signed_word(index).map(|it| (it, 32));
            let (index, bits) = narrow.unwrap_or((index, bits));
            let indices = self.vector(index);
            return (base, self.builder.sext(indices, Type::int(bits)), scale as u8);
        }
        for (index, stride) in terms {
            let index = self.as_signed_word(index).unwrap_or(index);
            let indices = self.vector(index);
            let indices = self.builder.sext(indices, Type::int(bits));
            let term = self.builder.mul(indices, stride as i64);
            sum = Some(sum.map_or(term, |sum| self.builder.add(sum, term)));
        }
        (base, sum.unwrap_or_else(|| self.builder.number(self.wide(Type::I32), 0)), 1)
    }

    fn is_near_constant(&self, &(index, stride): &(Value, u64)) -> bool {
        self.source.as_bits(index).is_some_and(|it| it.saturating_mul(stride) < 1 << 24)
    }

    /// The `i32` that `index` is the sign extension of.
    fn as_signed_word(&self, index: Value) -> Option<Value> {
        let node = &self.source[index];
        let narrow = *node.args.first().filter(|&&it| self.source[it].ty == Type::I32)?;
        let extends = match node.op {
            Op::Cast(CastOp::SExt) => true,
            Op::Cast(CastOp::ZExt) => {
                node.flags.contains(Flags::NNEG) || self.shapes.is_small(narrow)
            }
            _ => false,
        };
        (extends && !self.shapes.leaves_loop(index, self.here)).then_some(narrow)
    }
}
