//! Applies an operation to whole scalars and vectors, choosing the arithmetic by lane type.

use smallvec::{SmallVec, smallvec};

use super::{Operand, Shape, float, integer, low_bits, sign_extend, wide};
use crate::{BinaryOp, CastOp, Op};

/// Computes the pure operation `op` into `out`, which has the words of `shape`.
/// Gives `None` if the operation is undefined on these operands, or is not arithmetic.
pub(crate) fn apply(op: &Op, shape: Shape, args: &[Operand<'_>], out: &mut [u64]) -> Option<()> {
    let first = *args.first()?;
    let (source, size) = (first.shape, shape.lane_words());
    match *op {
        Op::Freeze => out.copy_from_slice(first.words),
        Op::Splat => fill(out, size, |_| first.words),
        Op::Select => fill(out, size, |n| args[2 - (first.lane(n)[0] & 1) as usize].lane(n)),
        Op::ExtractLane => {
            out.copy_from_slice(first.lane(args[1].words[0] as usize % source.lanes))
        }
        Op::InsertLane => {
            let index = args[2].words[0] as usize % shape.lanes;
            out.copy_from_slice(first.words);
            out[index * size..][..size].copy_from_slice(args[1].words);
        }
        Op::Shuffle(ref picks) => fill(out, size, |n| {
            let pick = picks[n].unwrap_or(0) as usize;
            pick.checked_sub(source.lanes).map_or_else(|| first.lane(pick), |n| args[1].lane(n))
        }),
        Op::Permute => fill(out, size, |n| first.lane(args[1].words[n] as usize % source.lanes)),
        Op::MaskToBits => out[0] = first.words.iter().rev().fold(0, |bits, lane| bits << 1 | lane),
        Op::BitsToMask => each(out, |n| first.words[0].checked_shr(n as u32).unwrap_or(0) & 1),
        Op::Reduce(op) => {
            let vector = args[args.len() - 1];
            let mut total: SmallVec<[u64; 2]> = first.lane(0).into();
            out.copy_from_slice(&total);
            for lane in vector.words.chunks(size).skip(2 - args.len()) {
                binary(op, shape, &total, lane, out)?;
                total.copy_from_slice(out);
            }
        }
        Op::Offset { stride } => each(out, |n| {
            let index = sign_extend(args[1].lane(n)[0], args[1].shape.bits.min(64)) as u64;
            first.lane(n)[0].wrapping_add(index.wrapping_mul(stride)) & low_bits(shape.bits)
        }),
        Op::Binary(op) => binary(op, shape, first.words, args[1].words, out)?,
        Op::Cast(op) => cast(op, first, shape, out),
        _ if source.bits > 64 => apply_wide(op, shape, args, out)?,
        _ => apply_narrow(op, args, out)?,
    }
    Some(())
}

#[inline(always)]
fn each(out: &mut [u64], word: impl Fn(usize) -> u64) {
    for (index, result) in out.iter_mut().enumerate() {
        *result = word(index);
    }
}

#[inline(always)]
fn fill<'a>(out: &mut [u64], size: usize, lane: impl Fn(usize) -> &'a [u64]) {
    if size == 1 {
        return each(out, |index| lane(index)[0]);
    }
    for (index, result) in out.chunks_mut(size).enumerate() {
        result.copy_from_slice(lane(index));
    }
}

fn binary(op: BinaryOp, shape: Shape, left: &[u64], right: &[u64], out: &mut [u64]) -> Option<()> {
    let size = shape.lane_words();
    if size > 1 {
        for (result, (a, b)) in out.chunks_mut(size).zip(left.chunks(size).zip(right.chunks(size)))
        {
            wide::write(&wide::binary(op, shape.bits, a, b)?, shape.bits, result);
        }
        return Some(());
    }
    for index in 0..out.len() {
        out[index] = if shape.lane.is_float() {
            float::binary(op, shape.lane, left[index], right[index])?
        } else {
            integer::binary(op, shape.bits, left[index], right[index])?
        };
    }
    Some(())
}

fn apply_narrow(op: &Op, args: &[Operand<'_>], out: &mut [u64]) -> Option<()> {
    let Shape { lane, bits, .. } = args[0].shape;
    for (index, result) in out.iter_mut().enumerate() {
        let arg = |n: usize| args[n].words[index];
        *result = match *op {
            Op::Unary(op) if lane.is_float() => float::unary(op, lane, arg(0))?,
            Op::Unary(op) => integer::unary(op, bits, arg(0))?,
            Op::Overflows(op) => integer::overflows(op, bits, arg(0), arg(1)).into(),
            Op::IntCompare(predicate) => integer::compare(predicate, bits, arg(0), arg(1)).into(),
            Op::FloatCompare(predicate) => float::compare(predicate, lane, arg(0), arg(1)).into(),
            Op::FusedMultiplyAdd => float::fused_multiply_add(lane, [arg(0), arg(1), arg(2)]),
            Op::FunnelLeft => integer::funnel(true, bits, arg(0), arg(1), arg(2)),
            Op::FunnelRight => integer::funnel(false, bits, arg(0), arg(1), arg(2)),
            _ => return None,
        };
    }
    Some(())
}

fn apply_wide(op: &Op, shape: Shape, args: &[Operand<'_>], out: &mut [u64]) -> Option<()> {
    let bits = args[0].shape.bits;
    for (index, result) in out.chunks_mut(shape.lane_words()).enumerate() {
        let arg = |n: usize| args[n].lane(index);
        let exact = match *op {
            Op::Unary(op) => wide::unary(op, bits, arg(0))?,
            Op::Overflows(op) => wide::overflows(op, bits, arg(0), arg(1)).into(),
            Op::IntCompare(predicate) => wide::compare(predicate, bits, arg(0), arg(1)).into(),
            Op::FunnelLeft => wide::funnel(true, bits, arg(0), arg(1), arg(2)),
            Op::FunnelRight => wide::funnel(false, bits, arg(0), arg(1), arg(2)),
            _ => return None,
        };
        wide::write(&exact, shape.bits, result);
    }
    Some(())
}

fn cast(op: CastOp, operand: Operand<'_>, to: Shape, out: &mut [u64]) {
    use CastOp::*;
    let from = operand.shape;
    if op == Bitcast {
        if from.lanes == to.lanes {
            return out.copy_from_slice(operand.words);
        }
        let mut bytes: SmallVec<[u8; 64]> = smallvec![0; from.bytes()];
        from.pack(operand.words, &mut bytes);
        return to.unpack(&bytes, out);
    }
    let signed = matches!(op, SExt | FpToSi | FpToSiSat | SiToFp);
    if from.bits <= 64 && to.bits <= 64 {
        return each(out, |index| cast_narrow(signed, from, to, operand.words[index]));
    }
    for (index, result) in out.chunks_mut(to.lane_words()).enumerate() {
        let words = operand.lane(index);
        let exact = if from.lane.is_float() {
            float::to_wide(float::to_f64(from.lane, words[0]), to.bits, signed)
        } else {
            wide::read(words, from.bits, signed)
        };
        if to.lane.is_float() {
            result[0] = float::from_wide(to.lane, &exact);
        } else {
            wide::write(&exact, to.bits, result);
        }
    }
}

#[inline(always)]
fn cast_narrow(signed: bool, from: Shape, to: Shape, word: u64) -> u64 {
    let ones = low_bits(to.bits);
    if from.lane.is_float() {
        let (value, greatest) = (float::to_f64(from.lane, word), (ones >> 1) as i64);
        return match (to.lane.is_float(), signed) {
            (true, _) => float::from_f64(to.lane, value),
            (false, true) => (value as i64).clamp(!greatest, greatest) as u64 & ones,
            (false, false) => (value as u64).min(ones),
        };
    }
    let value = sign_extend(word, from.bits);
    match (to.lane.is_float(), signed) {
        (true, true) => float::from_magnitude(to.lane, value < 0, value.unsigned_abs(), 0),
        (true, false) => float::from_magnitude(to.lane, false, word, 0),
        (false, true) => value as u64 & ones,
        (false, false) => word & ones,
    }
}
