//! Arithmetic on vectors. Each *bank* of 16 lanes is a pair of `ymm` registers; a short vector leaves
//! the second unused.
//!
//! Every result is written to the thread at once, so an exit has nothing to save. The pairs only
//! remember recent values, to keep memory out of chains of dependent instructions.

use std::ops::Range;

use trilane_isa::nyuzi::{Opcode, Properties};
use trilane_isa::x86::Mnemonic::{self, *};
use trilane_isa::x86::Size::{self, *};
use trilane_isa::x86::{Condition, Memory, Operand, Vector};

use super::scalar::{result_register, second_operand};
use super::{RAX, RCX, RDX, Stub, Translator};
use crate::nyuzi::exec::{ESTIMATE, Kind, Op};
use crate::nyuzi::family::family;
use crate::nyuzi::jit::convention::{SPARE_LANES, scalar, vector, x86};
use crate::nyuzi::state::ALL_LANES;

/// Lanes 0 to 7, and 8 to 15.
pub type Pair = [Vector; 2];

/// One instruction uses at most five: two sources, a mask, and the old and the new result.
const PAIRS: usize = 6;
pub const TEMPORARY: [Vector; 2] = [Vector::new(12), Vector::new(13)];
/// Holds a scalar operand in every lane.
pub const BROADCAST: Vector = Vector::new(14);

/// The predicate of `vcmpps` that holds if either operand is a NaN.
const UNORDERED: i64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// A bank of a vector register.
    Register(u8, usize),
    /// The bits for a bank of this scalar slot, each in the sign of its lane.
    Mask(u8, usize),
}

/// What each pair holds, and when it was last used.
#[derive(Default)]
pub struct Pairs {
    contents: [Option<Content>; PAIRS],
    used: [u32; PAIRS],
    clock: u32,
}

impl Pairs {
    fn touch(&mut self, index: usize) -> Pair {
        self.clock += 1;
        self.used[index] = self.clock;
        [0, 1].map(|half| Vector::new(2 * index as u8 + half))
    }

    fn find(&mut self, content: Content) -> Option<Pair> {
        self.contents.iter().position(|&it| it == Some(content)).map(|index| self.touch(index))
    }

    /// Empties the pair that has been unused for longest.
    pub fn fresh(&mut self) -> Pair {
        let index = (0..PAIRS).min_by_key(|&index| self.used[index]).unwrap_or_default();
        self.contents[index] = None;
        self.touch(index)
    }

    fn remember(&mut self, pair: Pair, content: Content) {
        self.forget(content);
        self.contents[usize::from(pair[0].number() / 2)] = Some(content);
    }

    fn forget(&mut self, content: Content) {
        if let Some(index) = self.contents.iter().position(|&it| it == Some(content)) {
            (self.contents[index], self.used[index]) = (None, 0);
        }
    }

    pub fn forget_mask(&mut self, slot: u8) {
        (0..2).for_each(|bank| self.forget(Content::Mask(slot, bank)));
    }
}

/// `bytes` further on.
pub fn beyond(place: Memory, bytes: usize) -> Memory {
    Memory { displacement: place.displacement + bytes as i32, ..place }
}

impl Translator {
    pub(super) fn banks(&self) -> Range<usize> {
        0..usize::from(self.context.lanes).div_ceil(16)
    }

    /// Those of a pair that are in use.
    pub(super) fn halves(&self) -> Range<usize> {
        0..usize::from(self.context.lanes).div_ceil(8).min(2)
    }

    /// The size of a move of one half to or from memory.
    pub(super) fn half_size(&self) -> Size {
        if self.context.lanes == 4 { Xmm } else { Ymm }
    }

    pub(super) fn vector_arithmetic(&mut self, op: &Op) {
        match op.opcode {
            Opcode::GetLane => self.get_lane(op),
            Opcode::Shuffle if self.banks().len() > 1 => self.wide_shuffle(op),
            _ => self.banks().for_each(|bank| self.bank_arithmetic(op, bank)),
        }
    }

    fn bank_arithmetic(&mut self, op: &Op, bank: usize) {
        let b = self.second_source(op, bank);
        let a = if op.opcode.is(Properties::UNARY) { b } else { self.read_vector(op.first, bank) };
        let result = self.pairs.fresh();
        let mut may_be_nan = false;
        for half in self.halves() {
            let (result, left, right) = (result[half], a[half], b[half]);
            match op.opcode {
                Opcode::Shuffle => self.shuffle(result, a, right),
                opcode @ family!(float) => {
                    may_be_nan = self.float_lanes(opcode, self.half_size(), result, left, right);
                }
                opcode @ family!(compare) => {
                    self.compare_lanes(opcode, result, left, right);
                }
                opcode @ family!(integer) => self.integer_lanes(opcode, result, left, right),
                Opcode::GetLane | family!(not_arithmetic) => unreachable!(),
            }
        }
        if may_be_nan {
            let (back, last) = (self.code.new_label(), result[self.halves().end - 1]);
            let repair = self.stub(Stub::CanonicalNans(result, back));
            self.emit(x86!(Vcmpps Ymm, TEMPORARY[0], result[0], last, UNORDERED));
            self.emit(x86!(Vmovmskps Ymm, RAX, TEMPORARY[0]));
            self.emit(x86!(Test Dword, RAX, RAX));
            self.emit(x86!(J Qword, Condition::NotEqual, repair));
            self.code.bind(back);
        }
        if op.opcode.is(Properties::COMPARE) {
            self.write_mask(op.data, bank, result);
        } else {
            self.write_vector(op.data, bank, op.mask, result);
        }
    }

    fn second_source(&mut self, op: &Op, bank: usize) -> Pair {
        match op.kind {
            Kind::VectorVector => self.read_vector(op.second, bank),
            _ if bank > 0 => [BROADCAST; 2],
            _ => [self.broadcast(BROADCAST, second_operand(op)); 2],
        }
    }

    fn integer_lanes(&mut self, opcode: Opcode, result: Vector, a: Vector, b: Vector) {
        let [first, second] = TEMPORARY;
        match opcode {
            Opcode::Or => self.emit(x86!(Vpor Ymm, result, a, b)),
            Opcode::And => self.emit(x86!(Vpand Ymm, result, a, b)),
            Opcode::Xor => self.emit(x86!(Vpxor Ymm, result, a, b)),
            Opcode::AddI => self.emit(x86!(Vpaddd Ymm, result, a, b)),
            Opcode::SubI => self.emit(x86!(Vpsubd Ymm, result, a, b)),
            Opcode::MullI => self.emit(x86!(Vpmulld Ymm, result, a, b)),
            Opcode::Shl => self.shift_lanes(Vpsllvd, result, a, b),
            Opcode::Shr => self.shift_lanes(Vpsrlvd, result, a, b),
            Opcode::Ashr => self.shift_lanes(Vpsravd, result, a, b),
            Opcode::Sext8 | Opcode::Sext16 => {
                let spare = if opcode == Opcode::Sext8 { 24 } else { 16 };
                self.emit(x86!(Vpslld Ymm, result, b, spare));
                self.emit(x86!(Vpsrad Ymm, result, result, spare));
            }
            Opcode::MulhU | Opcode::MulhI => {
                // The host multiplies even lanes only, so the odd ones take a second turn.
                let multiply = if opcode == Opcode::MulhU { Vpmuludq } else { Vpmuldq };
                self.emit(x86!(Vpsrlq Ymm, first, a, 32));
                self.emit(x86!(Vpsrlq Ymm, second, b, 32));
                self.emit(x86!(multiply Ymm, first, first, second));
                self.emit(x86!(multiply Ymm, result, a, b));
                self.emit(x86!(Vpsrlq Ymm, result, result, 32));
                self.emit(x86!(Vpblendd Ymm, result, result, first, 0b1010_1010));
            }
            Opcode::Move | Opcode::MoveHi => self.emit(x86!(Vmovdqa Ymm, result, b)),
            Opcode::Clz | Opcode::Ctz => unreachable!("they are interpreted"),
            family!(compare | float | across_lanes | not_arithmetic) => unreachable!(),
        }
    }

    /// The host's vector shifts do not wrap their counts.
    fn shift_lanes(&mut self, shift: Mnemonic, result: Vector, a: Vector, b: Vector) {
        let low_bits = self.lanes_constant([31; 8]);
        self.emit(x86!(Vpand Ymm, result, b, low_bits));
        self.emit(x86!(shift Ymm, result, a, result));
    }

    fn compare_lanes(&mut self, opcode: Opcode, result: Vector, a: Vector, b: Vector) {
        use Opcode::*;
        match opcode {
            CmpEqI | CmpNeI => self.emit(x86!(Vpcmpeqd Ymm, result, a, b)),
            CmpGtI | CmpLeI => self.emit(x86!(Vpcmpgtd Ymm, result, a, b)),
            CmpLtI | CmpGeI => self.emit(x86!(Vpcmpgtd Ymm, result, b, a)),
            family!(integer | float | across_lanes | not_arithmetic) => unreachable!(),
            CmpGtU | CmpGeU | CmpLtU | CmpLeU => {
                let extreme = if matches!(opcode, CmpGeU | CmpLtU) { Vpmaxud } else { Vpminud };
                self.emit(x86!(extreme Ymm, result, a, b));
                self.emit(x86!(Vpcmpeqd Ymm, result, result, a));
            }
        }
        if matches!(opcode, CmpNeI | CmpLeI | CmpGeI | CmpLtU | CmpGtU) {
            let ones = self.lanes_constant([u32::MAX; 8]);
            self.emit(x86!(Vpxor Ymm, result, result, ones));
        }
    }

    /// IEEE arithmetic. Says whether the result may hold NaNs, which then have the host's patterns.
    pub(super) fn float_lanes(
        &mut self,
        opcode: Opcode,
        size: Size,
        result: Vector,
        a: Vector,
        b: Vector,
    ) -> bool {
        let compare = |predicate: i64| x86!(Vcmpps size, result, a, b, predicate);
        let (last, may_be_nan) = match opcode {
            Opcode::AddF => (x86!(Vaddps size, result, a, b), true),
            Opcode::SubF => (x86!(Vsubps size, result, a, b), true),
            Opcode::MulF => (x86!(Vmulps size, result, a, b), true),
            Opcode::Reciprocal => {
                let estimate = self.lanes_constant([ESTIMATE; 8]);
                let one = self.lanes_constant([1_f32.to_bits(); 8]);
                self.emit(x86!(Vpand size, result, b, estimate));
                self.emit(x86!(Vmovdqu size, TEMPORARY[0], one));
                self.emit(x86!(Vdivps size, result, TEMPORARY[0], result));
                (x86!(Vpand size, result, result, estimate), true)
            }
            Opcode::ItoF => (x86!(Vcvtdq2ps size, result, b), false),
            Opcode::FtoI => (x86!(Vcvttps2dq size, result, b), false),
            Opcode::CmpEqF => (compare(0), false),
            Opcode::CmpLtF => (compare(1), false),
            Opcode::CmpLeF => (compare(2), false),
            Opcode::CmpNeF => (compare(4), false),
            Opcode::CmpGeF => (compare(13), false),
            Opcode::CmpGtF => (compare(14), false),
            family!(integer | compare | across_lanes | not_arithmetic) => unreachable!(),
        };
        self.emit(last);
        may_be_nan
    }

    /// Turns each NaN into all ones but the sign.
    pub(super) fn canonical_nans(&mut self, size: Size, lanes: Vector) {
        let [is_nan, pattern] = TEMPORARY;
        self.emit(x86!(Vcmpps size, is_nan, lanes, lanes, UNORDERED));
        self.emit(x86!(Vpsrld size, pattern, is_nan, 1));
        self.emit(x86!(Vblendvps size, lanes, lanes, pattern, is_nan));
    }

    fn shuffle(&mut self, result: Vector, source: Pair, indices: Vector) {
        let [upper, from_upper] = TEMPORARY;
        if self.context.lanes == 4 {
            let low_bits = self.lanes_constant([3; 8]);
            self.emit(x86!(Vpand Ymm, upper, indices, low_bits));
            return self.emit(x86!(Vpermd Ymm, result, upper, source[0]));
        }
        self.emit(x86!(Vpermd Ymm, result, indices, source[0]));
        if self.context.lanes == 8 {
            return;
        }
        self.emit(x86!(Vpermd Ymm, upper, indices, source[1]));
        self.emit(x86!(Vpslld Ymm, from_upper, indices, 28));
        self.emit(x86!(Vblendvps Ymm, result, result, upper, from_upper));
    }

    /// Each bank of the result needs both of the source, so neither is written until both are known.
    fn wide_shuffle(&mut self, op: &Op) {
        for bank in self.banks() {
            let (indices, result) = (self.second_source(op, bank), self.pairs.fresh());
            let (sources, high) =
                ([0, 1].map(|it| self.read_vector(op.first, it)), self.pairs.fresh());
            for half in self.halves() {
                self.shuffle(result[half], sources[0], indices[half]);
                self.shuffle(high[half], sources[1], indices[half]);
                self.emit(x86!(Vpslld Ymm, TEMPORARY[0], indices[half], 27));
                self.emit(
                    x86!(Vblendvps Ymm, result[half], result[half], high[half], TEMPORARY[0]),
                );
            }
            self.store_pair(beyond(SPARE_LANES, 64 * bank), result);
        }
        self.write_spare_lanes(op.data, op.mask);
    }

    pub(super) fn write_spare_lanes(&mut self, number: u8, mask: u8) {
        for bank in self.banks() {
            let values = self.load_pair(beyond(SPARE_LANES, 64 * bank));
            self.write_vector(number, bank, mask, values);
        }
    }

    fn get_lane(&mut self, op: &Op) {
        let last = i64::from(self.context.lanes) - 1;
        let lane_of = |number, lane: i64| beyond(vector(number), 4 * (lane & last) as usize);
        let index = match op.kind {
            Kind::VectorVector => lane_of(op.second, last).into(),
            _ => second_operand(op),
        };
        let lane = if let Operand::Immediate(index) = index {
            lane_of(op.first, index)
        } else {
            self.copy(RCX, index);
            self.emit(x86!(And Dword, RCX, last));
            vector(op.first).indexed(RCX, 4)
        };
        self.write_scalar(op.data, lane);
    }

    pub(super) fn lanes_constant(&mut self, lanes: [u32; 8]) -> Memory {
        self.constant(lanes.map(u32::to_le_bytes).as_flattened())
    }

    fn broadcast(&mut self, to: Vector, value: Operand) -> Vector {
        let source = match value {
            Operand::Immediate(value) => self.constant(&(value as u32).to_le_bytes()).into(),
            Operand::Gpr(_) => {
                self.emit(x86!(Vmovd Dword, to, value));
                to.into()
            }
            _ => value,
        };
        self.emit(x86!(Vpbroadcastd Ymm, to, source));
        to
    }

    pub(super) fn load_pair(&mut self, from: Memory) -> Pair {
        let (pair, size) = (self.pairs.fresh(), self.half_size());
        for half in self.halves() {
            self.emit(x86!(Vmovdqu size, pair[half], beyond(from, 32 * half)));
        }
        pair
    }

    pub(super) fn store_pair(&mut self, to: Memory, pair: Pair) {
        let size = self.half_size();
        for half in self.halves() {
            self.emit(x86!(Vmovdqu size, beyond(to, 32 * half), pair[half]));
        }
    }

    pub(super) fn read_vector(&mut self, number: u8, bank: usize) -> Pair {
        let content = Content::Register(number % 32, bank);
        self.pairs.find(content).unwrap_or_else(|| {
            let pair = self.load_pair(beyond(vector(number), 64 * bank));
            self.pairs.remember(pair, content);
            pair
        })
    }

    fn read_mask(&mut self, slot: u8, bank: usize) -> Pair {
        self.pairs.find(Content::Mask(slot, bank)).unwrap_or_else(|| {
            let (pair, bits) = (self.pairs.fresh(), self.broadcast(TEMPORARY[0], scalar(slot)));
            for half in self.halves() {
                let highest = 31 - 16 * bank - 8 * half;
                let counts =
                    self.lanes_constant(std::array::from_fn(|lane| (highest - lane) as u32));
                self.emit(x86!(Vpsllvd Ymm, pair[half], bits, counts));
            }
            self.pairs.remember(pair, Content::Mask(slot, bank));
            pair
        })
    }

    /// Sets `result` to `new` in the lanes of the mask in `slot`, and to `old` in the others.
    pub(super) fn blend(&mut self, [result, old, new]: [Pair; 3], slot: u8, bank: usize) {
        let mask = self.read_mask(slot, bank);
        for half in self.halves() {
            self.emit(x86!(Vblendvps Ymm, result[half], old[half], new[half], mask[half]));
        }
    }

    /// Writes the lanes of the mask in `slot` from `values`, a fresh pair.
    pub(super) fn write_vector(&mut self, number: u8, bank: usize, slot: u8, values: Pair) {
        if slot != ALL_LANES {
            let old = self.read_vector(number, bank);
            self.blend([values, old, values], slot, bank);
        }
        self.store_pair(beyond(vector(number), 64 * bank), values);
        self.pairs.remember(values, Content::Register(number % 32, bank));
    }

    /// The bits of the first of two banks wait in `edx`.
    fn write_mask(&mut self, slot: u8, bank: usize, truths: Pair) {
        let (is_last, size) = (bank + 1 == self.banks().end, self.half_size());
        let result = if is_last { result_register(slot) } else { RDX };
        self.emit(x86!(Vmovmskps size, result, truths[0]));
        if self.halves().len() > 1 {
            self.emit(x86!(Vmovmskps Ymm, RCX, truths[1]));
            self.emit(x86!(Shl Dword, RCX, 8));
            self.emit(x86!(Or Dword, result, RCX));
        }
        if bank > 0 {
            self.emit(x86!(Shl Dword, result, 16));
            self.emit(x86!(Or Dword, result, RDX));
        }
        if is_last {
            self.write_scalar(slot, result);
            self.pairs.remember(truths, Content::Mask(slot, bank));
        }
    }
}
