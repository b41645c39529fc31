//! Arithmetic. [`lane`] defines each operation once; the vector forms are copies of it, one for
//! each opcode, which the compiler can vectorise.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use trilane_isa::nyuzi::{MAX_LANES, Opcode, Properties};

use super::extension;
use super::float::{self, ESTIMATE, NAN, SIGN};
use super::op::{Kind, Op};
use crate::nyuzi::family::family;
use crate::nyuzi::memory::{Lanes, blend};
use crate::nyuzi::state::{ALL_LANES, Thread};
use trilane_isa::nyuzi::config::Float;

/// A true scalar comparison: the mask of 16 lanes, on any machine.
pub const TRUE: u32 = 0xffff;

/// One lane of arithmetic. An operation of one operand reads `b`.
#[inline(always)]
pub fn lane(opcode: Opcode, a: u32, b: u32, float: Float) -> u32 {
    let truth = |condition: bool| if condition { TRUE } else { 0 };
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    let bits = |value: f32| if value.is_nan() { NAN } else { value.to_bits() };
    let rtl = float == Float::Rtl;
    let ordered =
        |accept: [Ordering; 2]| float::compare(a, b).is_some_and(|it| accept.contains(&it));
    match opcode {
        Opcode::Or => a | b,
        Opcode::And => a & b,
        Opcode::Xor => a ^ b,
        Opcode::AddI => a.wrapping_add(b),
        Opcode::SubI => a.wrapping_sub(b),
        Opcode::MullI => a.wrapping_mul(b),
        Opcode::MulhU => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Opcode::MulhI => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        Opcode::Ashr => (a as i32).wrapping_shr(b) as u32,
        Opcode::Shr => a.wrapping_shr(b),
        Opcode::Shl => a.wrapping_shl(b),
        Opcode::Clz => b.leading_zeros(),
        Opcode::Ctz => b.trailing_zeros(),
        Opcode::Sext8 => b as i8 as u32,
        Opcode::Sext16 => b as i16 as u32,
        Opcode::Move | Opcode::MoveHi => b,
        Opcode::CmpEqI => truth(a == b),
        Opcode::CmpNeI => truth(a != b),
        Opcode::CmpGtI => truth(a as i32 > b as i32),
        Opcode::CmpGeI => truth(a as i32 >= b as i32),
        Opcode::CmpLtI => truth((a as i32) < b as i32),
        Opcode::CmpLeI => truth(a as i32 <= b as i32),
        Opcode::CmpGtU => truth(a > b),
        Opcode::CmpGeU => truth(a >= b),
        Opcode::CmpLtU => truth(a < b),
        Opcode::CmpLeU => truth(a <= b),
        Opcode::AddF if rtl => float::add(a, b),
        Opcode::SubF if rtl => float::add(a, b ^ SIGN),
        Opcode::MulF if rtl => float::multiply(a, b),
        Opcode::ItoF if rtl => float::from_integer(b),
        Opcode::FtoI if rtl => float::to_integer(b),
        Opcode::Reciprocal if rtl => float::reciprocal(b),
        Opcode::AddF => bits(x + y),
        Opcode::SubF => bits(x - y),
        Opcode::MulF => bits(x * y),
        Opcode::ItoF => (b as i32 as f32).to_bits(),
        Opcode::FtoI if y.abs() < SIGN as f32 => y as i32 as u32,
        Opcode::FtoI => SIGN,
        Opcode::Reciprocal => {
            let quotient = f32::from_bits(b & ESTIMATE).recip();
            if quotient.is_nan() { NAN } else { quotient.to_bits() & ESTIMATE }
        }
        Opcode::CmpGtF => truth(if rtl { ordered([Greater; 2]) } else { x > y }),
        Opcode::CmpGeF => truth(if rtl { ordered([Greater, Equal]) } else { x >= y }),
        Opcode::CmpLtF => truth(if rtl { ordered([Less; 2]) } else { x < y }),
        Opcode::CmpLeF => truth(if rtl { ordered([Less, Equal]) } else { x <= y }),
        Opcode::CmpEqF => truth(if rtl { ordered([Equal; 2]) } else { x == y }),
        Opcode::CmpNeF => truth(if rtl { !ordered([Equal; 2]) } else { x != y }),
        // All of a scalar's lanes are alike.
        Opcode::Shuffle | Opcode::GetLane => a,
        family!(not_arithmetic) => unreachable!(),
    }
}

/// The second operand of an instruction whose second operand is not a vector.
#[inline(always)]
fn scalar_operand(thread: &Thread, op: &Op) -> u32 {
    thread.scalars[usize::from(op.second)].wrapping_add(op.immediate)
}

/// The result of a [`Kind::Scalar`] instruction.
#[inline(always)]
pub fn scalar(thread: &Thread, op: &Op, float: Float) -> u32 {
    lane(op.opcode, thread.scalars[usize::from(op.first)], scalar_operand(thread, op), float)
}

/// Carries out arithmetic of any kind, with no regard to the stack's limit or a divisor of 0.
#[inline(never)]
pub fn arithmetic(thread: &mut Thread, op: &Op, float: Float) {
    let data = usize::from(op.data);
    match op.kind {
        Kind::Scalar => thread.scalars[data] = scalar(thread, op, float),
        Kind::ScalarExtension => thread.scalars[data] = extension::results(thread, op)[0],
        Kind::VectorExtension => {
            write_vector(thread, op.data, &extension::results(thread, op), thread.mask(op.mask))
        }
        _ if thread.lanes > 16 => vector_in_place::<MAX_LANES>(thread, op, float),
        _ => vector_in_place::<16>(thread, op, float),
    }
}

#[inline(always)]
fn vector_in_place<const N: usize>(thread: &mut Thread, op: &Op, float: Float) {
    let data = usize::from(op.data);
    match vector::<N>(thread, op, float) {
        Value::Scalar(value) => thread.scalars[data] = value,
        Value::Vector(values) => {
            let beyond = !thread.scalars[usize::from(ALL_LANES)];
            blend(
                &mut thread.vectors[data % 32],
                &values,
                thread.scalars[usize::from(op.mask)] | beyond,
            );
        }
    }
}

/// Writes the lanes in `mask` of vector register `number`.
#[inline(always)]
pub fn write_vector(thread: &mut Thread, number: u8, values: &Lanes, mask: u32) {
    let register = &mut thread.vectors[usize::from(number) % 32];
    if thread.lanes > 16 {
        blend(register, values, mask)
    } else {
        blend(register, &values[..16], mask)
    }
}

/// The result of vector arithmetic.
pub enum Value<const N: usize> {
    Scalar(u32),
    Vector([u32; N]),
}

/// The result of a [`Kind::VectorScalar`] or [`Kind::VectorVector`] instruction, in `N` lanes, which
/// are no fewer than the machine's.
#[inline(always)]
pub fn vector<const N: usize>(thread: &Thread, op: &Op, float: Float) -> Value<N> {
    let read = |number: u8| &thread.vectors[usize::from(number) % 32].as_chunks::<N>().0[0];
    let a = read(op.first);
    let b = &match op.kind {
        Kind::VectorVector => *read(op.second),
        _ => [scalar_operand(thread, op); N],
    };
    let (all, last) = (thread.scalars[usize::from(ALL_LANES)], (usize::from(thread.lanes) - 1) % N);
    macro_rules! specialise {
        ([$($arithmetic:ident)*] [$($shift:ident)*] [$($compare:ident)*]) => {
            match op.opcode {
                $(Opcode::$shift if op.kind == Kind::VectorScalar => {
                    Value::Vector(lanes(|i| lane(Opcode::$shift, a[i], b[0], Float::Ieee)))
                })*
                $(Opcode::$arithmetic => {
                    Value::Vector(lanes(|i| lane(Opcode::$arithmetic, a[i], b[i], Float::Ieee)))
                })*
                $(Opcode::$compare => {
                    Value::Scalar(all & mask::<N>(|i| lane(Opcode::$compare, a[i], b[i], Float::Ieee)))
                })*
                Opcode::Shuffle => Value::Vector(lanes(|i| a[b[i] as usize & last])),
                Opcode::GetLane => Value::Scalar(a[b[last] as usize & last]),
                Opcode::Clz | Opcode::Ctz | Opcode::MoveHi => any_vector(op.opcode, [a, b], all, float),
                family!(not_arithmetic) => unreachable!(),
            }
        };
    }
    if float == Float::Rtl && op.opcode.is(Properties::FLOAT) {
        return any_vector(op.opcode, [a, b], all, float);
    }
    specialise!(
        [Or And Xor AddI SubI MullI MulhU MulhI Ashr Shr Shl Sext8 Sext16 Move AddF SubF MulF ItoF
            FtoI Reciprocal]
        [Ashr Shr Shl]
        [CmpEqI CmpNeI CmpGtI CmpGeI CmpLtI CmpLeI CmpGtU CmpGeU CmpLtU CmpLeU CmpGtF CmpGeF CmpLtF
            CmpLeF CmpEqF CmpNeF]
    )
}

/// Unlike `array::from_fn`, this is always inlined.
#[inline(always)]
fn lanes<const N: usize>(value: impl Fn(usize) -> u32) -> [u32; N] {
    let mut lanes = [0; N];
    for (index, lane) in lanes.iter_mut().enumerate() {
        *lane = value(index);
    }
    lanes
}

#[inline(always)]
fn mask<const N: usize>(truth: impl Fn(usize) -> u32) -> u32 {
    (0..N).fold(0, |mask, lane| mask | u32::from(truth(lane) != 0).wrapping_neg() & 1 << lane)
}

/// The general case, for operations that gain nothing from a copy of their own.
#[inline(never)]
fn any_vector<const N: usize>(
    opcode: Opcode,
    [a, b]: [&[u32; N]; 2],
    all: u32,
    float: Float,
) -> Value<N> {
    let results = lanes(|i| lane(opcode, a[i], b[i], float));
    if opcode.is(Properties::COMPARE) {
        Value::Scalar(all & mask::<N>(|i| results[i]))
    } else {
        Value::Vector(results)
    }
}
