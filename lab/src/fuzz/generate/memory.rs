//! Accesses to windows of memory, at any alignment that their addresses really have.

use rand::Rng;
use trilane_ir::{Scalar, Type};

use super::types::{lane_bits, suffix};
use super::writer::{Operand, Writer};

/// The bytes of a window. No value is larger than half of it.
pub(super) const WINDOW: u32 = 512;

impl Writer {
    /// Makes a function's frame, and the windows into it.
    pub(super) fn allocate_windows(&mut self) {
        self.windows = vec!["@heap".into()];
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let (size, align) =
                (self.pick(&[WINDOW, WINDOW, 3008, 40_000]), self.pick(&[64, 64, 64, 256]));
            let mut count = Operand::int(Type::I32, size.into());
            if self.random.random_bool(0.25) {
                let any = self.value(Type::I32);
                let extra = self.binary("and", &any, &Operand::int(Type::I32, 255));
                count = self.binary("add", &extra, &count);
            }
            let start = self.assign(Type::PTR, format_args!("alloca i8, {count}, align {align}"));
            let offset = self.random.random_range(..=(size - WINDOW) / 64) * 64;
            let window =
                self.assign(Type::PTR, format_args!("getelementptr i8, {start}, i32 {offset}"));
            let byte = self.value(Type::I8);
            self.transfer("memset.p0.i32", &window, &byte, &Operand::int(Type::I32, WINDOW.into()));
            self.windows.push(window.name);
        }
    }

    pub(super) fn absorb_windows(&mut self) {
        for window in self.windows.split_off(1) {
            self.line(format_args!("call void @absorb(ptr {window}, i32 {})", WINDOW / 4));
        }
    }

    /// Reads or writes a value of type `ty`, and returns one.
    pub(super) fn access_memory(&mut self, ty: Type) -> Operand {
        let value = self.value(ty);
        let value = self.without_nan(&value);
        let (pointer, align) = self.pointer();
        let has_plain_lanes = [8, 16, 32, 64].contains(&lane_bits(ty));
        match self.random.random_range(0..10) {
            0 => self.copy_or_fill(&pointer),
            1 | 2 if has_plain_lanes && ty.is_vector() => {
                return self.masked(&pointer, align, &value);
            }
            3 | 4 if has_plain_lanes && ty.is_vector() => return self.by_lane(&value),
            1 if has_plain_lanes && !ty.is_float() && align * 8 >= lane_bits(ty) => {
                return self.atomic(&pointer, &value);
            }
            _ if !(lane_bits(ty) * ty.lanes()).is_multiple_of(8) => {
                return self.round_trip(&pointer, align, &value);
            }
            ..7 => self.line(format_args!("store {value}, {pointer}, align {align}")),
            _ => return self.assign(ty, format_args!("load {ty}, {pointer}, align {align}")),
        }
        value
    }

    fn window(&mut self) -> String {
        self.windows[self.random.random_range(..self.windows.len())].clone()
    }

    /// A pointer into the first half of a window, and its alignment.
    fn pointer(&mut self) -> (Operand, u32) {
        let (window, align) = (self.window(), self.pick(&[1, 2, 4, 4, 4, 8, 16, 32, 64, 64]));
        let steps = WINDOW / 2 / align;
        let index = if self.random.random() {
            Operand::int(Type::I32, self.random.random_range(..steps).into())
        } else {
            let ty = self.pick(&[Type::I32, Type::I64]);
            let any = self.value(ty);
            self.binary("and", &any, &Operand::int(ty, (steps - 1).into()))
        };
        (
            self.assign(
                Type::PTR,
                format_args!("getelementptr [{align} x i8], ptr {window}, {index}"),
            ),
            align,
        )
    }

    /// The bits that pad a value to whole bytes are undefined, so they are wiped afterwards.
    fn round_trip(&mut self, pointer: &Operand, align: u32, value: &Operand) -> Operand {
        let (ty, bits) = (value.ty, lane_bits(value.ty) * value.ty.lanes());
        self.line(format_args!("store {value}, {pointer}, align {align}"));
        let loaded = self.assign(ty, format_args!("load {ty}, {pointer}, align {align}"));
        let last =
            self.assign(Type::PTR, format_args!("getelementptr i8, {pointer}, i32 {}", bits / 8));
        self.line(format_args!("store i8 0, {last}"));
        loaded
    }

    fn transfer(&mut self, name: &str, to: &Operand, from: &Operand, bytes: &Operand) {
        let call =
            self.intrinsic_call("void", name, &[to, from, bytes, &Operand::int(Type::I1, 0)]);
        self.line(call);
    }

    fn copy_or_fill(&mut self, to: &Operand) {
        let any = self.value(Type::I32);
        let bytes = match self.random.random() {
            true => Operand::int(Type::I32, self.pick(&[0, 1, 3, 4, 8, 13, 16, 32, 64, 100, 256])),
            false => self.binary("and", &any, &Operand::int(Type::I32, 127)),
        };
        let (name, from) = match self.random.random() {
            true => ("memmove.p0.p0.i32", self.pointer().0),
            false => ("memset.p0.i32", self.value(Type::I8)),
        };
        self.transfer(name, to, &from, &bytes);
    }

    fn masked(&mut self, pointer: &Operand, align: u32, value: &Operand) -> Operand {
        self.under_mask(["load", "store"], "p0", pointer, align, value)
    }

    fn by_lane(&mut self, value: &Operand) -> Operand {
        let (ty, window) = (value.ty, self.window());
        let (bytes, index_type) = (lane_bits(ty) / 8, ty.with_int(self.pick(&[32, 32, 64])));
        let any = self.value(index_type);
        let indices =
            self.binary("and", &any, &Operand::int(index_type, (WINDOW / bytes - 1).into()));
        let instruction = format!("getelementptr {}, ptr {window}, {indices}", ty.element());
        let pointers = self.assign(ty.with_lane(Scalar::Pointer(0)), instruction);
        self.under_mask(
            ["gather", "scatter"],
            &format!("v{}p0", ty.lanes()),
            &pointers,
            bytes,
            value,
        )
    }

    fn under_mask(
        &mut self,
        [read, write]: [&str; 2],
        pointer_suffix: &str,
        at: &Operand,
        align: u32,
        value: &Operand,
    ) -> Operand {
        let (ty, align) = (value.ty, Operand::int(Type::I32, align.into()));
        let mask = if self.random.random_bool(0.8) {
            self.condition(ty)
        } else {
            Operand::int(ty.with_int(1), -1)
        };
        let name = |verb| format!("masked.{verb}.{}.{pointer_suffix}", suffix(ty));
        if self.random.random() {
            let call = self.intrinsic_call(ty, &name(read), &[at, &align, &mask, value]);
            return self.assign(ty, call);
        }
        let call = self.intrinsic_call("void", &name(write), &[value, at, &align, &mask]);
        self.line(call);
        mask
    }

    fn atomic(&mut self, pointer: &Operand, value: &Operand) -> Operand {
        let (ty, ordering) = (value.ty, self.word_of("monotonic acquire release acq_rel seq_cst"));
        if self.random.random_bool(0.7) {
            let op = self.word_of("xchg add sub and nand or xor max min umax umin");
            return self.assign(ty, format_args!("atomicrmw {op} {pointer}, {value} {ordering}"));
        }
        let load = format!("load atomic {ty}, {pointer} acquire, align {}", lane_bits(ty) / 8);
        let expected = if self.random.random() { self.assign(ty, load) } else { self.value(ty) };
        let exchange = format!("cmpxchg {pointer}, {expected}, {value} {ordering} monotonic");
        let (both, member) =
            (self.assign(Type::Void, exchange).name, self.random.random_range(0..2));
        self.assign(
            [ty, Type::I1][member],
            format_args!("extractvalue {{{ty}, i1}} {both}, {member}"),
        )
    }
}
