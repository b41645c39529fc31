//! Atomic accesses of every size and ordering.
//!
//! Orderings become fences. An update that the target lacks is a compare-exchange loop, on the
//! word round it if it is narrow. What no word holds is done under one lock for the whole program.

use trilane_ir::IntPredicate::{Eq, Ne};
use trilane_ir::{Access, AtomicOp, Build, Node, Op, Ordering, Type, Value};

use super::builtins::ATOMIC_LOCK;
use super::state::Legalizer;
use super::types::lane_bits;

fn relaxed(access: Access) -> Access {
    Access { ordering: Ordering::Monotonic, ..access }
}

/// For use under the lock.
fn unordered(access: Access) -> Access {
    Access { ordering: Ordering::NotAtomic, volatile: true, ..access }
}

impl Legalizer<'_> {
    fn fits_a_word(&self, ty: Type, access: Access) -> bool {
        let bytes = self.size(ty);
        let is_whole = !ty.is_vector() && bytes.is_power_of_two();
        is_whole && bytes <= u64::from(access.align.min(self.word_bits() / 8))
    }

    /// Whether an atomic load or store is just the one instruction that a plain one would be.
    pub(super) fn is_simple_atomic(&self, ty: Type, access: Access) -> bool {
        access.ordering == Ordering::Monotonic && self.fits_a_word(ty, access)
    }

    fn fence_if(&self, needed: bool) {
        if needed {
            self.emit(Op::Fence, Type::Void, &[]);
        }
    }

    fn weak_fence_if(&self, needed: bool) {
        self.fence_if(needed && !self.legality.total_store_order);
    }

    pub(super) fn atomic_load(&self, ty: Type, address: Value, access: Access) -> Value {
        if !self.fits_a_word(ty, access) {
            return self.locked(ty, || self.load(ty, address, unordered(access)));
        }
        let loaded = self.load(ty, address, relaxed(access));
        self.weak_fence_if(true);
        loaded
    }

    pub(super) fn atomic_store(&self, address: Value, value: Value, access: Access) -> Value {
        if !self.fits_a_word(self.ty(value), access) {
            return self.locked(Type::Void, || self.store(address, value, unordered(access)));
        }
        self.weak_fence_if(true);
        self.store(address, value, relaxed(access));
        self.fence_if(access.ordering == Ordering::SeqCst);
        self.nothing()
    }

    /// Lowers `Atomic` and `CompareExchange`.
    pub(super) fn lower_atomic(&self, node: &Node, access: Access) -> Value {
        use Ordering::*;
        let (ty, address, operand) = (node.ty, self.address(node.args[0]), node.args[1]);
        let update = |old: Value| match node.op {
            Op::Atomic(AtomicOp::Exchange, _) => operand,
            Op::Atomic(AtomicOp::Nand, _) => self.not(self.and(old, operand)),
            Op::Atomic(AtomicOp::Binary(op), _) => self.binary(op, old, operand),
            _ => self.select(self.compare(Eq, old, operand), node.args[2], old),
        };
        if !self.fits_a_word(ty, access) {
            return self.locked(ty, || {
                let old = self.load(ty, address, unordered(access));
                self.store(address, update(old), unordered(access));
                old
            });
        }
        self.weak_fence_if(matches!(access.ordering, Release | AcqRel | SeqCst));
        let op = match node.op {
            Op::Atomic(op, _) => Op::Atomic(op, relaxed(access)),
            _ => Op::CompareExchange(relaxed(access)),
        };
        let old = self.push_if_legal(op, ty, &[&[address], &node.args[1..]].concat());
        let old = old.unwrap_or_else(|| self.update_word(ty, address, relaxed(access), update));
        self.weak_fence_if(matches!(access.ordering, Acquire | AcqRel | SeqCst));
        old
    }

    fn update_word(
        &self,
        ty: Type,
        mut address: Value,
        access: Access,
        update: impl Fn(Value) -> Value,
    ) -> Value {
        let (bits, integer) = (lane_bits(ty), ty.with_int(lane_bits(ty)));
        let word = Type::int(bits.max(32));
        let mut shift = self.number(word, 0);
        if access.align < 4 {
            shift = self.shl(self.and(self.trunc(address, word), 3), 3);
            address = self.and(address, -4);
        }
        let access = Access { align: access.align.max(4), ..access };
        let others = self.not(self.shl(self.pattern(word, |bit| bit < bits), shift));
        let field = |contents| self.bitcast(self.trunc(self.lshr(contents, shift), integer), ty);
        let [old] = self.repeat([self.load(word, address, access)], |[expected]| {
            let new = self.shl(self.zext(self.to_bits(update(field(expected))), word), shift);
            let args = [address, expected, self.or(self.and(expected, others), new)];
            let seen = self.emit(Op::CompareExchange(access), word, &args);
            ([seen], self.compare(Ne, seen, expected))
        });
        field(old)
    }

    /// The lock is released inside the loop that takes it, so threads in lockstep cannot deadlock.
    fn locked(&self, ty: Type, body: impl FnOnce() -> Value) -> Value {
        let Some(lock) = self.builtin(ATOMIC_LOCK) else {
            return self.refuse(ty, "a wide atomic access");
        };
        let (access, [free, taken]) =
            (relaxed(Access::aligned(4)), [0, 1].map(|it| self.number(Type::I32, it)));
        let mut result = self.undef(ty);
        self.repeat([], |[]| {
            let state = self.emit(Op::CompareExchange(access), Type::I32, &[lock, free, taken]);
            result = self.when(self.compare(Eq, state, 0), result, || {
                self.weak_fence_if(true);
                let result = body();
                self.weak_fence_if(true);
                self.store(lock, free, access);
                result
            });
            ([], self.compare(Ne, state, 0))
        });
        self.fence_if(true);
        result
    }
}
