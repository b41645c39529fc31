//! What the optional units compute, and the way to the user's own instructions.
//!
//! A unit gives the bits of the library routine that it stands for, NaNs included.

use std::fmt;
use std::sync::Arc;

use trilane_isa::nyuzi::{Extension, Opcode, Unit};

use super::op::{Kind, Op};
use crate::nyuzi::memory::Lanes;
use crate::nyuzi::state::Thread;

/// Computes the instructions of [`Config::instructions`](crate::nyuzi::Config::instructions).
pub trait CustomInstructions: Send + Sync {
    /// Fills each lane of `results` from that lane of as many `sources` as the instruction at
    /// `slot` has.
    fn evaluate(&self, slot: u8, sources: [&[u32]; 3], results: &mut [u32]);
}

/// A thread's link to them, which is no part of its state.
#[derive(Clone, Default)]
pub struct Customs(pub Option<Arc<dyn CustomInstructions>>);

impl PartialEq for Customs {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Customs {}

impl fmt::Debug for Customs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}

/// Whether it faults on a divisor of 0, as the library does. A vector's idle lanes may hold one.
#[inline(always)]
pub fn checks_divisor(op: &Op) -> bool {
    op.kind == Kind::ScalarExtension && op.opcode.unit() == Some(Unit::Divide)
}

/// The result in each lane; a scalar's is in the first.
#[inline(never)]
pub fn results(thread: &Thread, op: &Op) -> Lanes {
    let Opcode::Extension(extension) = op.opcode else { unreachable!("the kind says so") };
    let is_vector = op.kind == Kind::VectorExtension;
    let read = |slot: u8| match is_vector {
        true => &thread.vectors[usize::from(slot) % 32][..thread.lanes.into()],
        false => std::slice::from_ref(&thread.scalars[usize::from(slot)]),
    };
    let [a, b, c, d] = match extension.sources() {
        1 => [op.second; 4],
        4 => [op.data, op.extra, op.first, op.second],
        _ => [op.first, op.second, op.data, op.data],
    }
    .map(read);
    let mut all = [0; _];
    let results = &mut all[..a.len()];
    match (extension.unit(), &thread.customs.0) {
        (Unit::Custom(slot), Some(customs)) => customs.evaluate(slot, [a, b, c], results),
        _ => (0..a.len()).for_each(|i| results[i] = lane(extension, [a[i], b[i], c[i], d[i]])),
    }
    all
}

/// A result that is a NaN becomes the first NaN among the operands, made quiet, or else a plain one.
macro_rules! ieee {
    ($float:ident, $result:expr, $($operand:expr),*) => {{
        let (result, quiet) = ($result, 1 << ($float::MANTISSA_DIGITS - 2));
        let cause = || [$($operand),*].into_iter().find(|it| it.is_nan()).unwrap_or($float::INFINITY);
        if result.is_nan() { cause().to_bits() | quiet } else { result.to_bits() }
    }};
}

fn lane(extension: Extension, [a, b, c, d]: [u32; 4]) -> u32 {
    use Extension as E;
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    let double = |low: u32, high: u32| f64::from_bits(u64::from(high) << 32 | u64::from(low));
    let (left, right) = (double(a, b), double(c, d));
    // The instruction for a high half follows that for its low half.
    let half =
        |low: Extension, bits: u64| (bits >> (32 * (extension.number() - low.number()))) as u32;
    match extension {
        // An invalid product comes before a NaN in the addend.
        E::FMA_F if (x * y).is_nan() => ieee!(f32, x * y, x, y),
        E::FMA_F => ieee!(f32, x.mul_add(y, z), z),
        E::DIV_I | E::DIV_U | E::REM_I | E::REM_U if b == 0 => 0,
        E::DIV_I => (a as i32).wrapping_div(b as i32) as u32,
        E::DIV_U => a / b,
        E::REM_I => (a as i32).wrapping_rem(b as i32) as u32,
        E::REM_U => a % b,
        E::DIV_F => ieee!(f32, x / y, x, y),
        E::SQRT_F => ieee!(f32, x.sqrt(), x),
        E::ADD_D_LO | E::ADD_D_HI => half(E::ADD_D_LO, ieee!(f64, left + right, left, right)),
        E::SUB_D_LO | E::SUB_D_HI => half(E::SUB_D_LO, ieee!(f64, left - right, left, -right)),
        E::MUL_D_LO | E::MUL_D_HI => half(E::MUL_D_LO, ieee!(f64, left * right, left, right)),
        E::DIV_D_LO | E::DIV_D_HI => half(E::DIV_D_LO, ieee!(f64, left / right, left, right)),
        E::SQRT_D_LO | E::SQRT_D_HI => half(E::SQRT_D_LO, ieee!(f64, left.sqrt(), left)),
        E::CMP_D => left.partial_cmp(&right).map_or(1, |order| order as i32 as u32),
        E::DTOF if left.is_nan() => b & 1 << 31 | 0x7fc0_0000 | (left.to_bits() << 12 >> 41) as u32,
        E::DTOF => (left as f32).to_bits(),
        // Signed and unsigned results that fit have the same low word.
        E::DTOI => left as i64 as u32,
        E::FTOD_LO | E::FTOD_HI if x.is_nan() => {
            half(E::FTOD_LO, u64::from(a >> 31) << 63 | 0x7ff8 << 48 | u64::from(a << 9) << 20)
        }
        E::FTOD_LO | E::FTOD_HI => half(E::FTOD_LO, f64::from(x).to_bits()),
        E::ITOD_LO | E::ITOD_HI => half(E::ITOD_LO, f64::from(a as i32).to_bits()),
        E::UTOD_LO | E::UTOD_HI => half(E::UTOD_LO, f64::from(a).to_bits()),
        _ => unreachable!("a user's instruction traps until it can be computed"),
    }
}
