//! Arithmetic on integers of any width: compute the exact result, then wrap it.

use num_bigint::{BigInt, BigUint, Sign};

use super::integer::{self, low_bits};
use crate::{BinaryOp, IntPredicate, OverflowOp, UnaryOp};

pub(super) fn unsigned(words: &[u64]) -> BigInt {
    BigUint::new(words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect()).into()
}

pub(super) fn read(words: &[u64], bits: u32, signed: bool) -> BigInt {
    let value = unsigned(words);
    if signed && value.bit(u64::from(bits - 1)) { value - power_of_two(bits) } else { value }
}

/// Stores the low `bits` bits of the two's complement of `value`.
pub(super) fn write(value: &BigInt, bits: u32, out: &mut [u64]) {
    let negative = value.sign() == Sign::Minus;
    let (mut digits, mut carry) = (value.magnitude().iter_u64_digits(), true);
    for (index, word) in out.iter_mut().enumerate() {
        *word = digits.next().unwrap_or(0);
        if negative {
            (*word, carry) = (!*word).overflowing_add(u64::from(carry));
        }
        *word &= low_bits(bits - 64 * index as u32);
    }
}

fn power_of_two(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

pub(super) fn saturate(value: BigInt, bits: u32, signed: bool) -> BigInt {
    let limit = power_of_two(bits - u32::from(signed));
    value.clamp(if signed { -&limit } else { BigInt::ZERO }, limit - 1)
}

fn shift_amount(amount: &[u64], bits: u32) -> u32 {
    (unsigned(amount) % bits).iter_u32_digits().next().unwrap_or(0)
}

pub(super) fn unary(op: UnaryOp, bits: u32, words: &[u64]) -> Option<BigInt> {
    let (x, width) = (unsigned(words), u64::from(bits));
    let mirrored = |unit: u64| {
        let mut result = BigInt::ZERO;
        for bit in (0..width).filter(|&bit| x.bit(bit)) {
            result.set_bit((width / unit - bit / unit).saturating_sub(1) * unit + bit % unit, true);
        }
        result
    };
    Some(match op {
        UnaryOp::Abs => read(words, bits, true).into_parts().1.into(),
        UnaryOp::Ctlz => (width - x.bits()).into(),
        UnaryOp::Cttz => x.trailing_zeros().unwrap_or(width).into(),
        UnaryOp::Ctpop => x.magnitude().count_ones().into(),
        UnaryOp::ByteSwap => mirrored(8),
        UnaryOp::BitReverse => mirrored(1),
        _ => return None,
    })
}

/// `None` for a division by zero or one that overflows.
pub(super) fn binary(op: BinaryOp, bits: u32, left: &[u64], right: &[u64]) -> Option<BigInt> {
    use BinaryOp::*;
    let signed = matches!(op, SDiv | SRem | AShr | SMin | SMax | SAddSat | SSubSat | SMulHigh);
    let (a, b) = (read(left, bits, signed), read(right, bits, signed));
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        UDiv | SDiv | URem | SRem if b == BigInt::ZERO => return None,
        SDiv | SRem if b == BigInt::from(-1) && a == -power_of_two(bits - 1) => return None,
        UDiv | SDiv => a / b,
        URem | SRem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << shift_amount(right, bits),
        LShr | AShr => a >> shift_amount(right, bits),
        UMin | SMin => a.min(b),
        UMax | SMax => a.max(b),
        UAddSat | SAddSat => saturate(a + b, bits, signed),
        USubSat | SSubSat => saturate(a - b, bits, signed),
        UMulHigh | SMulHigh => (a * b) >> bits,
        _ => return None,
    })
}

pub(super) fn overflows(op: OverflowOp, bits: u32, left: &[u64], right: &[u64]) -> bool {
    use OverflowOp::*;
    let signed = matches!(op, SAdd | SSub | SMul);
    let (a, b) = (read(left, bits, signed), read(right, bits, signed));
    let exact = match op {
        UAdd | SAdd => a + b,
        USub | SSub => a - b,
        UMul | SMul => a * b,
    };
    saturate(exact.clone(), bits, signed) != exact
}

pub(super) fn compare(predicate: IntPredicate, bits: u32, left: &[u64], right: &[u64]) -> bool {
    let signed = predicate.is_signed();
    integer::holds(predicate, read(left, bits, signed).cmp(&read(right, bits, signed)))
}

pub(super) fn funnel(left: bool, bits: u32, high: &[u64], low: &[u64], amount: &[u64]) -> BigInt {
    let amount = shift_amount(amount, bits);
    (unsigned(high) << bits | unsigned(low)) >> if left { bits - amount } else { amount }
}
