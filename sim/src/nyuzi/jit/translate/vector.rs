//! Arithmetic on vectors, each a pair of `ymm` registers.
//!
//! Every result is written to the thread at once, so an exit has nothing to save. The pairs only
//! remember recent values, to keep memory out of chains of dependent instructions.

use trilane_isa::nyuzi::{LANES, Opcode, Properties};
use trilane_isa::x86::Mnemonic::{self, *};
use trilane_isa::x86::Size::{self, *};
use trilane_isa::x86::{Condition, Memory, Operand, Vector};

use super::scalar::{result_register, second_operand};
use super::{RAX, RCX, Stub, Translator};
use crate::nyuzi::exec::{ESTIMATE, Kind, Op};
use crate::nyuzi::family::family;
use crate::nyuzi::jit::convention::{scalar, vector, x86};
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
    Register(u8),
    /// The bits of this scalar slot, each in the sign of its lane.
    Mask(u8),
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
        self.forget(Content::Mask(slot));
    }
}

fn halves(whole: Memory) -> [Memory; 2] {
    [whole, Memory { displacement: whole.displacement + 32, ..whole }]
}

impl Translator {
    pub(super) fn vector_arithmetic(&mut self, op: &Op) {
        if op.opcode == Opcode::GetLane {
            return self.get_lane(op);
        }
        let b = match op.kind {
            Kind::VectorVector => self.read_vector(op.second),
            _ => [self.broadcast(BROADCAST, second_operand(op)); 2],
        };
        let a = if op.opcode.is(Properties::UNARY) { b } else { self.read_vector(op.first) };
        let result = self.pairs.fresh();
        let mut may_be_nan = false;
        for half in 0..2 {
            let (result, left, right) = (result[half], a[half], b[half]);
            match op.opcode {
                Opcode::Shuffle => self.shuffle(result, a, right),
                opcode @ family!(float) => {
                    may_be_nan = self.float_lanes(opcode, Ymm, result, left, right);
                }
                opcode @ family!(compare) => {
                    self.compare_lanes(opcode, result, left, right);
                }
                opcode @ family!(integer) => self.integer_lanes(opcode, result, left, right),
                Opcode::GetLane | family!(not_arithmetic) => unreachable!(),
            }
        }
        if may_be_nan {
            let back = self.code.new_label();
            let repair = self.stub(Stub::CanonicalNans(result, back));
            self.emit(x86!(Vcmpps Ymm, TEMPORARY[0], result[0], result[1], UNORDERED));
            self.emit(x86!(Vmovmskps Ymm, RAX, TEMPORARY[0]));
            self.emit(x86!(Test Dword, RAX, RAX));
            self.emit(x86!(J Qword, Condition::NotEqual, repair));
            self.code.bind(back);
        }
        if op.opcode.is(Properties::COMPARE) {
            self.write_mask(op.data, result);
        } else {
            self.write_vector(op.data, op.mask, result);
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
        self.emit(x86!(Vpermd Ymm, result, indices, source[0]));
        self.emit(x86!(Vpermd Ymm, upper, indices, source[1]));
        self.emit(x86!(Vpslld Ymm, from_upper, indices, 28));
        self.emit(x86!(Vblendvps Ymm, result, result, upper, from_upper));
    }

    fn get_lane(&mut self, op: &Op) {
        let lane_of = |number, lane: i64| {
            let home = vector(number);
            Memory { displacement: home.displacement + 4 * (lane as i32 & 15), ..home }
        };
        let index = match op.kind {
            Kind::VectorVector => lane_of(op.second, LANES as i64 - 1).into(),
            _ => second_operand(op),
        };
        let lane = if let Operand::Immediate(index) = index {
            lane_of(op.first, index)
        } else {
            self.copy(RCX, index);
            self.emit(x86!(And Dword, RCX, LANES as i64 - 1));
            vector(op.first).indexed(RCX, 4)
        };
        self.write_scalar(op.data, lane);
    }

    fn lanes_constant(&mut self, lanes: [u32; 8]) -> Memory {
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
        let pair = self.pairs.fresh();
        for (half, from) in pair.into_iter().zip(halves(from)) {
            self.emit(x86!(Vmovdqu Ymm, half, from));
        }
        pair
    }

    pub(super) fn store_pair(&mut self, to: Memory, pair: Pair) {
        for (half, to) in pair.into_iter().zip(halves(to)) {
            self.emit(x86!(Vmovdqu Ymm, to, half));
        }
    }

    pub(super) fn read_vector(&mut self, number: u8) -> Pair {
        let content = Content::Register(number % 32);
        self.pairs.find(content).unwrap_or_else(|| {
            let pair = self.load_pair(vector(number));
            self.pairs.remember(pair, content);
            pair
        })
    }

    fn read_mask(&mut self, slot: u8) -> Pair {
        self.pairs.find(Content::Mask(slot)).unwrap_or_else(|| {
            let (pair, bits) = (self.pairs.fresh(), self.broadcast(TEMPORARY[0], scalar(slot)));
            for (half, highest) in pair.into_iter().zip([31, 23]) {
                let counts = self.lanes_constant(std::array::from_fn(|lane| highest - lane as u32));
                self.emit(x86!(Vpsllvd Ymm, half, bits, counts));
            }
            self.pairs.remember(pair, Content::Mask(slot));
            pair
        })
    }

    /// Sets `result` to `new` in the lanes of the mask in `slot`, and to `old` in the others.
    pub(super) fn blend(&mut self, result: Pair, old: Pair, new: Pair, slot: u8) {
        let mask = self.read_mask(slot);
        for half in 0..2 {
            self.emit(x86!(Vblendvps Ymm, result[half], old[half], new[half], mask[half]));
        }
    }

    /// Writes the lanes of the mask in `slot` from `values`, a fresh pair.
    pub(super) fn write_vector(&mut self, number: u8, slot: u8, values: Pair) {
        if slot != ALL_LANES {
            let old = self.read_vector(number);
            self.blend(values, old, values, slot);
        }
        self.store_pair(vector(number), values);
        self.pairs.remember(values, Content::Register(number % 32));
    }

    fn write_mask(&mut self, slot: u8, truths: Pair) {
        let result = result_register(slot);
        self.emit(x86!(Vmovmskps Ymm, result, truths[0]));
        self.emit(x86!(Vmovmskps Ymm, RCX, truths[1]));
        self.emit(x86!(Shl Dword, RCX, 8));
        self.emit(x86!(Or Dword, result, RCX));
        self.write_scalar(slot, result);
        self.pairs.remember(truths, Content::Mask(slot));
    }
}
