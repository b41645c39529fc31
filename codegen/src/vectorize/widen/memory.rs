//! Loads and stores: one vector access where the lanes are consecutive, else a gather or scatter.

use trilane_ir::{
    Access, Block, Build, CastOp, Flags, IntPredicate, Local, Node, Op, Ordering, Type, UnaryOp,
    Value,
};

use super::super::processor::Way;
use super::super::shape::Shape;
use super::Widener;

/// How many steps of an address's derivation are looked at.
const MAX_STEPS: usize = 16;
/// The weights of a guard, which fails only at the edge of an array or of a type.
const NEARLY_ALWAYS: [u32; 2] = [30, 1];

/// One load or store, which may be written out in several ways.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub access: Access,
    /// The vector's type.
    pub ty: Type,
    /// The bytes of a lane.
    pub bytes: i64,
    /// The vector to store.
    pub data: Option<Value>,
    /// Lane 0's place in its aligned block, if that is known beforehand.
    pub phase: Option<Value>,
    /// Where a load leaves its result.
    pub result: Local,
    pub done: Block,
}

impl Widener<'_, '_> {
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

    pub(super) fn access(&mut self, value: Value, access: Access) -> Option<Value> {
        // Only an address that is known in the lanes that are off can be used there.
        let is_stepped = self.shape(self.source[value].args[0]).exact_stride().is_some();
        self.ignores_branches = is_stepped && self.run.harmless.contains(&value);
        let loaded = self.masked_access(value, access);
        self.ignores_branches = false;
        loaded
    }

    fn masked_access(&mut self, value: Value, access: Access) -> Option<Value> {
        let node = &self.source[value];
        let (pointer, ty) = (node.args[0], self.wide(self.element(node)));
        let data = node.args.get(1).map(|&stored| self.vector(stored));
        let (result, [done]) = (self.builder.local(ty), self.builder.new_blocks());
        let bytes = self.element_bytes(node).map_or(0, i64::from);
        let phase = self.run.phases.and_then(|it| it.get(&value).copied());
        let transfer = Transfer { access, ty, bytes, data, phase, result, done };
        let way =
            self.processor.way(self.shape(pointer), bytes, access, data.is_some(), self.is_full());
        if let (Way::Diverted, Some(data)) = (way, data) {
            self.diverted(pointer, data, access);
            self.builder.enter(done);
            return None;
        }
        if let (Shape::Linear { stride, .. }, false) = (self.shape(pointer), way == Way::Scattered)
        {
            let (guards, [otherwise]) = (self.guards(pointer), self.builder.new_blocks());
            for guard in guards {
                let [rest] = self.builder.new_blocks();
                self.builder.effect(Op::Branch([rest, otherwise], Some(NEARLY_ALWAYS)), &[guard]);
                self.builder.block = rest;
            }
            let first = self.scalar(pointer);
            match way {
                Way::Stepped => self.stepped(transfer, first, stride),
                Way::LastLane => self.last_lane(transfer, first, self.element(node)),
                Way::Consecutive => self.consecutive(transfer, first, stride),
                Way::Shuffled => self.shuffled(transfer, first, stride / bytes),
                // With no phase to share, the legaliser's way to the address is shorter.
                Way::Rotated if phase.is_none() && self.run.phases.is_some() && self.is_full() => {
                    self.consecutive(transfer, first, stride)
                }
                Way::Rotated if self.processor.has_unit_for(4) && !self.starts_block(phase) => {
                    self.consecutive(transfer, first, stride)
                }
                Way::Rotated => self.rotated(transfer, first, otherwise),
                Way::Packed => self.packed(transfer, first),
                _ => self.through_blocks(transfer, first, stride),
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

    fn starts_block(&self, phase: Option<Value>) -> bool {
        let known = phase.and_then(|it| self.builder.function.as_bits(it));
        known.is_some_and(|it| it.is_multiple_of(self.processor.block_bytes.into()))
    }

    pub(super) fn complete(&mut self, transfer: Transfer, loaded: Value) {
        if transfer.data.is_none() {
            self.builder.set(transfer.result, loaded);
        }
        self.builder.jump(transfer.done);
    }

    /// One access. A masked load takes the lanes that are off from `old`.
    pub(super) fn move_vector(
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

    /// Stores each lane by itself, with no branch: those that are off go to a place that nothing reads.
    fn diverted(&mut self, pointer: Value, data: Value, access: Access) {
        let (addresses, nowhere) = (self.vector(pointer), self.builder.alloca(8, 8));
        let nowhere = self.builder.splat(nowhere, self.processor.lanes);
        let addresses = self.builder.select(self.mask(), addresses, nowhere);
        for lane in 0..self.processor.lanes {
            let (at, element) = (self.builder.lane(addresses, lane), self.builder.lane(data, lane));
            self.builder.store(
                at,
                element,
                Access { tag: None, align: access.align.min(8), ..access },
            );
        }
    }

    /// A scalar store for each lane, at a fixed distance from the first.
    fn stepped(&mut self, transfer: Transfer, first: Value, stride: i64) {
        for lane in 0..self.processor.lanes {
            let offset = (stride * i64::from(lane)) as u64;
            let (at, data) = (
                self.builder.field(first, offset),
                transfer.data.map(|it| self.builder.lane(it, lane)),
            );
            self.move_vector(Transfer { data, ..transfer }, at, None, None);
        }
        self.complete(transfer, first);
    }

    /// All lanes write to one place, so only the last counts.
    fn last_lane(&mut self, transfer: Transfer, at: Value, ty: Type) {
        let bits = self.bits(self.mask());
        let zeros = self.builder.unary(UnaryOp::Ctlz, bits);
        let lane = self.builder.xor(zeros, 31);
        let data = transfer.data.map(|it| self.processor.lane(self.builder, it, lane, ty));
        let stored = self.move_vector(Transfer { data, ..transfer }, at, None, None);
        self.complete(transfer, stored);
    }

    /// Neighbouring lanes, upwards or downwards.
    fn consecutive(&mut self, mut transfer: Transfer, mut first: Value, stride: i64) {
        let lanes = self.processor.lanes;
        let turn = |this: &mut Self, it| match stride < 0 {
            true => this.builder.shuffle(it, it, (0..lanes).rev()),
            false => it,
        };
        if stride < 0 {
            first = self.builder.field(first, (stride * i64::from(lanes - 1)) as u64);
        }
        transfer.data = transfer.data.map(|it| turn(self, it));
        let finish = |this: &mut Self, mask: Option<Value>| {
            let mask = mask.map(|it| turn(this, it));
            let moved = this.move_vector(transfer, first, mask, None);
            let loaded = if transfer.data.is_none() { turn(this, moved) } else { moved };
            this.complete(transfer, loaded);
        };
        let mask = (!self.is_full()).then(|| self.mask());
        // A masked store is slow on some processors, and narrow lanes have no masked access at all.
        let is_dear = (transfer.data.is_some() || transfer.bytes < 4)
            && !self.processor.has_unit_for(transfer.bytes);
        if let Some(mask) = mask.filter(|_| is_dear) {
            let (bits, [partial]) = (self.bits(mask), self.builder.new_blocks());
            let is_all = self.builder.compare(IntPredicate::Eq, bits, (1i64 << lanes) - 1);
            self.builder.leave_unless(is_all, partial);
            finish(self, None);
            self.builder.block = partial;
        }
        finish(self, mask);
    }

    /// Reads every `step`th element with whole loads, the last of which ends at the last lane.
    fn shuffled(&mut self, transfer: Transfer, first: Value, step: i64) {
        let lanes = i64::from(self.processor.lanes);
        let mut merged = self.builder.undef(transfer.ty);
        for part in 0..step {
            let start = (part * lanes).min((step - 1) * (lanes - 1));
            let at = self.builder.field(first, (start * transfer.bytes) as u64);
            let access = transfer.access.at((start * transfer.bytes) as u64);
            let loaded = self.move_vector(Transfer { access, ..transfer }, at, None, None);
            let pick = |lane: i64| match (lane * step / lanes).cmp(&part) {
                std::cmp::Ordering::Less => Some(lane as u32),
                std::cmp::Ordering::Equal => Some((lanes + lane * step - start) as u32),
                std::cmp::Ordering::Greater => None,
            };
            merged = self.builder.shuffle(merged, loaded, (0..lanes).map(pick));
        }
        self.complete(transfer, merged);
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
        let is_near = self.shapes.small_parameters.contains(&root);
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
