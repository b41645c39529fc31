//! Accesses to windows of memory, at any alignment that their addresses really have.

use rand::Rng;
use trilane_ir::{Access, AtomicOp, BinaryOp, Build, Op, Ordering, Type, Value};

use super::types::lane_bits;
use super::writer::Writer;

/// The bytes of a window. No value is larger than half of it.
const WINDOW: u32 = 512;

impl Writer {
    /// Makes a function's frame, and the windows into it.
    pub(super) fn allocate_windows(&mut self) {
        self.windows = vec![self.global("heap")];
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let (size, align) =
                (self.pick(&[WINDOW, WINDOW, 3008, 40_000]), self.pick(&[64, 64, 64, 256]));
            let mut count = self.number(Type::I32, size);
            if self.random.random_bool(0.25) {
                let extra = self.below(Type::I32, 256);
                count = self.add(extra, count);
            }
            let start = self.emit(Op::Alloca { size: 1, align }, Type::PTR, &[count]);
            let steps = self.random.random_range(..=(size - WINDOW) / 64);
            let [steps, bytes] = [steps, WINDOW].map(|it| self.number(Type::I32, it));
            let (window, byte) = (self.offset(start, steps, 64), self.value(Type::I8));
            self.effect(Op::MemorySet(Access::aligned(1)), &[window, byte, bytes]);
            self.windows.push(window);
        }
    }

    /// Mixes a window into the program's hash.
    pub(super) fn absorb(&mut self, window: Value) {
        let words = self.number(Type::I32, WINDOW / 4);
        self.call_named("absorb", &[window, words]);
    }

    /// Any integers below `bound`, a power of two.
    pub(super) fn below(&mut self, ty: Type, bound: u32) -> Value {
        let any = self.value(ty);
        self.and(any, bound - 1)
    }

    /// Reads or writes a value of type `ty`, and returns one.
    pub(super) fn access_memory(&mut self, ty: Type) -> Value {
        let value = self.value(ty);
        let (value, (pointer, access)) = (self.without_nan(value), self.pointer());
        let (has_plain_lanes, bits) =
            ([8, 16, 32, 64].contains(&lane_bits(ty)), lane_bits(ty) * ty.lanes());
        match self.random.random_range(0..10) {
            0 => self.copy_or_fill(pointer),
            1 | 2 if has_plain_lanes && ty.is_vector() => {
                return self.under_mask(
                    [Op::MaskedLoad(access), Op::MaskedStore(access)],
                    &[pointer],
                    value,
                );
            }
            3 | 4 if has_plain_lanes && ty.is_vector() => return self.by_lane(value),
            1 if has_plain_lanes && !ty.is_float() && access.align * 8 >= bits => {
                return self.atomic(pointer, value);
            }
            // The bits that pad a value to whole bytes are undefined, so they are wiped afterwards.
            _ if !bits.is_multiple_of(8) => {
                self.store(pointer, value, access);
                let (loaded, last) =
                    (self.load(ty, pointer, access), self.number(Type::I32, bits / 8));
                let (last, zero) = (self.offset(pointer, last, 1), self.number(Type::I8, 0));
                self.store(last, zero, Access::aligned(1));
                return loaded;
            }
            ..7 => _ = self.store(pointer, value, access),
            _ => return self.load(ty, pointer, access),
        }
        value
    }

    fn window(&mut self) -> Value {
        self.windows[self.random.random_range(..self.windows.len())]
    }

    /// A pointer into the first half of a window, and its alignment.
    fn pointer(&mut self) -> (Value, Access) {
        let (window, align) = (self.window(), self.pick(&[1, 2, 4, 4, 4, 8, 16, 32, 64, 64]));
        let (steps, ty) = (WINDOW / 2 / align, self.pick(&[Type::I32, Type::I64]));
        let fixed = self.random.random_range(..steps);
        let index =
            if self.random.random() { self.number(ty, fixed) } else { self.below(ty, steps) };
        (self.offset(window, index, align.into()), Access::aligned(align))
    }

    fn copy_or_fill(&mut self, to: Value) {
        let (fixed, access) =
            (self.pick(&[0, 1, 3, 4, 8, 13, 16, 32, 64, 100, 256]), Access::aligned(1));
        let bytes = if self.random.random() {
            self.number(Type::I32, fixed)
        } else {
            self.below(Type::I32, 128)
        };
        let (op, from) = match self.random.random() {
            true => {
                (Op::MemoryCopy { to: access, from: access, overlapping: true }, self.pointer().0)
            }
            false => (Op::MemorySet(access), self.value(Type::I8)),
        };
        self.effect(op, &[to, from, bytes]);
    }

    fn by_lane(&mut self, value: Value) -> Value {
        let (ty, window) = (self.ty(value), self.window());
        let (bytes, index_type) = (lane_bits(ty) / 8, ty.with_int(self.pick(&[32, 32, 64])));
        let (indices, access) = (self.below(index_type, WINDOW / bytes), Access::aligned(bytes));
        self.under_mask(
            [Op::Gather(access, bytes as u8), Op::Scatter(access, bytes as u8)],
            &[window, indices],
            value,
        )
    }

    fn under_mask(&mut self, [read, write]: [Op; 2], address: &[Value], value: Value) -> Value {
        let ty = self.ty(value);
        let mask = if self.random.random_bool(0.8) {
            self.condition(ty)
        } else {
            self.number(ty.with_int(1), -1)
        };
        if self.random.random() {
            return self.emit(read, ty, &[address, &[mask, value]].concat());
        }
        self.effect(write, &[address, &[value, mask]].concat());
        mask
    }

    fn atomic(&mut self, pointer: Value, value: Value) -> Value {
        use {BinaryOp::*, Ordering::*};
        let (ty, ordering) =
            (self.ty(value), self.pick(&[Monotonic, Acquire, Release, AcqRel, SeqCst]));
        let access = Access { ordering, ..Access::aligned(lane_bits(ty) / 8) };
        if self.random.random_bool(0.7) {
            let updates = [Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin].map(AtomicOp::Binary);
            let op = self.pick(&[&updates[..], &[AtomicOp::Exchange, AtomicOp::Nand]].concat());
            return self.emit(Op::Atomic(op, access), ty, &[pointer, value]);
        }
        let expected = if self.random.random() {
            self.load(ty, pointer, Access { ordering: Acquire, ..access })
        } else {
            self.value(ty)
        };
        self.emit(Op::CompareExchange(access), ty, &[pointer, expected, value])
    }
}
