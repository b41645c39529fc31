//! Arithmetic on integers of at most 64 bits, held zero-extended in one word.

use crate::{BinaryOp, IntPredicate, OverflowOp, UnaryOp};

/// The word whose low `bits` bits are set.
#[inline]
pub fn low_bits(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The signed value of the low `bits` bits (1 to 64) of `word`.
#[inline]
pub fn sign_extend(word: u64, bits: u32) -> i64 {
    (word << (64 - bits)) as i64 >> (64 - bits)
}

pub(super) fn unary(op: UnaryOp, bits: u32, x: u64) -> Option<u64> {
    let spare = 64 - bits;
    Some(match op {
        UnaryOp::Abs => sign_extend(x, bits).unsigned_abs(),
        UnaryOp::Ctlz => u64::from(x.leading_zeros() - spare),
        UnaryOp::Cttz => u64::from(x.trailing_zeros().min(bits)),
        UnaryOp::Ctpop => u64::from(x.count_ones()),
        UnaryOp::ByteSwap => x.swap_bytes() >> spare,
        UnaryOp::BitReverse => x.reverse_bits() >> spare,
        _ => return None,
    })
}

/// `None` for a division by zero or one that overflows.
#[inline(always)]
pub(crate) fn binary(op: BinaryOp, bits: u32, a: u64, b: u64) -> Option<u64> {
    use BinaryOp::*;
    let signed = |x: u64| sign_extend(x, bits);
    let ones = u64::MAX >> (64 - bits);
    let least = || -1 << (bits - 1);
    let saturate = |x: i64| x.clamp(least(), !least()) as u64;
    let amount = || if b < u64::from(bits) { b } else { b % u64::from(bits) };
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv | SRem if b == ones && signed(a) == least() => return None,
        SDiv => signed(a).checked_div(signed(b))? as u64,
        SRem => signed(a).checked_rem(signed(b))? as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << amount(),
        LShr => a >> amount(),
        AShr => (signed(a) >> amount()) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => signed(a).min(signed(b)) as u64,
        SMax => signed(a).max(signed(b)) as u64,
        UAddSat => a.saturating_add(b).min(ones),
        USubSat => a.saturating_sub(b),
        SAddSat => saturate(signed(a).saturating_add(signed(b))),
        SSubSat => saturate(signed(a).saturating_sub(signed(b))),
        UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        SMulHigh => ((i128::from(signed(a)) * i128::from(signed(b))) >> bits) as u64,
        _ => return None,
    };
    Some(result & ones)
}

pub(super) fn overflows(op: OverflowOp, bits: u32, a: u64, b: u64) -> bool {
    let unsigned = |exact: Option<u64>| exact.is_none_or(|exact| exact > low_bits(bits));
    let signed = |exact: Option<i64>| exact.is_none_or(|x| x != sign_extend(x as u64, bits));
    let (x, y) = (sign_extend(a, bits), sign_extend(b, bits));
    match op {
        OverflowOp::UAdd => unsigned(a.checked_add(b)),
        OverflowOp::USub => unsigned(a.checked_sub(b)),
        OverflowOp::UMul => unsigned(a.checked_mul(b)),
        OverflowOp::SAdd => signed(x.checked_add(y)),
        OverflowOp::SSub => signed(x.checked_sub(y)),
        OverflowOp::SMul => signed(x.checked_mul(y)),
    }
}

#[inline(always)]
pub(crate) fn compare(predicate: IntPredicate, bits: u32, a: u64, b: u64) -> bool {
    let bias = u64::from(is_signed(predicate)) << (bits - 1);
    holds(predicate, (a ^ bias).cmp(&(b ^ bias)))
}

#[inline(always)]
fn is_signed(predicate: IntPredicate) -> bool {
    use IntPredicate::*;
    matches!(predicate, Sgt | Sge | Slt | Sle)
}

#[inline(always)]
pub(super) fn holds(predicate: IntPredicate, order: std::cmp::Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(super) fn funnel(left: bool, bits: u32, high: u64, low: u64, amount: u64) -> u64 {
    let amount = (amount % u64::from(bits)) as u32;
    let joined = u128::from(high) << bits | u128::from(low);
    (joined >> if left { bits - amount } else { amount }) as u64 & low_bits(bits)
}
