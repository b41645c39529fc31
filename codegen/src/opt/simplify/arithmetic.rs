//! Binary operations. A constant operand is on the right, where the operation allows that.

use trilane_ir::BinaryOp::{self, *};
use trilane_ir::eval::{self, low_bits};
use trilane_ir::{Build, CastOp, Constant, Op, Scalar, Type, Value};

use crate::opt::rewrite::Rewriter;

pub(super) fn fold(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let ty = r.ty(x);
    if ty.is_float() {
        return fold_float(r, op, x, y);
    }
    let (left, right) = (r.function.as_bits(x), r.function.as_bits(y));
    let all_ones = r.function.as_signed(y) == Some(-1);
    match (op, left, right) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, _, Some(0))
        | (UAddSat | SAddSat | USubSat | SSubSat, _, Some(0))
        | (Mul | UDiv | SDiv, _, Some(1))
        | (Shl | LShr | AShr, Some(0), _) => Some(x),
        (And | Mul | UMin | UMulHigh | SMulHigh, _, Some(0)) => Some(y),
        (URem | SRem | UMulHigh, _, Some(1)) => Some(r.number(ty, 0)),
        (And | UMin, ..) if all_ones => Some(x),
        (Or | UMax, ..) if all_ones => Some(y),
        (And | Or | UMin | UMax | SMin | SMax, ..) if x == y => Some(x),
        (Sub | Xor, ..) if x == y => Some(r.number(ty, 0)),
        (_, _, Some(constant)) => with_constant(r, op, x, constant),
        _ => cancel(r, op, x, y),
    }
}

/// Only what is exact for every operand but a signalling NaN.
fn fold_float(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let (ty, lane) = (r.ty(x), r.ty(x).lane()?);
    let constant = eval::to_f64(lane, r.function.as_bits(y)?);
    let is_power_of_two = |value: f64| value.is_normal() && value.to_bits() & low_bits(52) == 0;
    match op {
        FMul | FDiv if constant == 1.0 => Some(x),
        FAdd if constant == 0.0 && constant.is_sign_negative() => Some(x),
        FSub if constant == 0.0 && constant.is_sign_positive() => Some(x),
        FDiv if is_power_of_two(constant) && constant.abs().log2().abs() <= exponent_range(ty) => {
            let bits = eval::from_f64(lane, constant.recip());
            let reciprocal = r.function.constant(ty, Constant::Bits(bits));
            Some(r.fmul(x, reciprocal))
        }
        _ => None,
    }
}

/// The largest `n` for which both `2^n` and `2^-n` are normal.
fn exponent_range(ty: Type) -> f64 {
    match ty.lane() {
        Some(Scalar::Half) => 14.0,
        Some(Scalar::Float) => 126.0,
        _ => 1022.0,
    }
}

fn with_constant(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, constant: u64) -> Option<Value> {
    let width = r.width(x)?;
    if matches!(op, Add | Mul | And | Or | Xor)
        && let Some((inner, first)) = r.with_constant(x, op)
    {
        let joined = match op {
            Add => first.wrapping_add(constant),
            Mul => first.wrapping_mul(constant),
            And => first & constant,
            Or => first | constant,
            _ => first ^ constant,
        };
        return Some(r.binary(op, inner, joined as i64));
    }
    match op {
        Sub => Some(r.add(x, constant.wrapping_neg() as i64)),
        Mul if constant.is_power_of_two() => Some(r.shl(x, constant.ilog2())),
        Mul if constant == low_bits(width) => {
            let zero = r.number(r.ty(x), 0);
            Some(r.sub(zero, x))
        }
        And => mask(r, x, constant),
        Xor if width == 1 => negate_compare(r, x),
        Shl | LShr | AShr if constant < width.into() => shift(r, op, x, constant as u32, width),
        _ => None,
    }
}

fn mask(r: &mut Rewriter<'_>, x: Value, constant: u64) -> Option<Value> {
    let possible = r.possible_bits(x);
    if possible & !constant == 0 {
        return Some(x);
    }
    if possible & constant == 0 {
        return Some(r.number(r.ty(x), 0));
    }
    // A sign extension whose new bits are masked off again.
    let (raised, amount) = r.with_constant(x, AShr)?;
    let (inner, _) = r.with_constant(raised, Shl).filter(|shift| shift.1 == amount)?;
    let kept = u64::from(r.width(x)?).checked_sub(amount)? as u32;
    (constant & !low_bits(kept) == 0).then(|| r.and(inner, constant as i64))
}

fn negate_compare(r: &mut Rewriter<'_>, x: Value) -> Option<Value> {
    let node = &r.function[x];
    let Op::IntCompare(predicate) = node.op else { return None };
    let (ty, args) = (node.ty, [node.args[0], node.args[1]]);
    Some(r.emit(Op::IntCompare(predicate.negated()), ty, &args))
}

fn shift(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, amount: u32, width: u32) -> Option<Value> {
    let in_range = |shift: &(Value, u64)| shift.1 < width.into();
    if let Some((inner, first)) = r.with_constant(x, op).filter(in_range) {
        let total = first as u32 + amount;
        return Some(match total < width || op == AShr {
            true => r.binary(op, inner, total.min(width - 1)),
            false => r.number(r.ty(x), 0),
        });
    }
    if op == Shl {
        return None;
    }
    let possible = r.possible_bits(x);
    if possible >> amount == 0 {
        return Some(r.number(r.ty(x), 0));
    }
    if op == AShr && r.sign_bits(x) == width {
        return Some(x);
    }
    // Up and down again: an extension in place, which may have nothing to change.
    let (inner, _) = r.with_constant(x, Shl).filter(|shift| shift.1 == u64::from(amount))?;
    let extended = match op {
        AShr => r.sign_bits(inner) > amount,
        _ => r.possible_bits(inner) >> (width - amount) == 0,
    };
    extended.then_some(inner)
}

/// An operation that undoes the one that made its operand.
fn cancel(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let other = |[a, b]: [Value; 2], known| (a == known).then_some(b).or((b == known).then_some(a));
    let made_by = |value, op| r.operands::<2>(value, &Op::Binary(op));
    let either_way =
        |find: &dyn Fn(Value, Value) -> Option<Value>| find(x, y).or_else(|| find(y, x));
    match op {
        Sub => other(made_by(x, Add)?, y),
        Add => either_way(&|x, y| made_by(x, Sub).and_then(|[a, b]| (b == y).then_some(a))),
        Xor => either_way(&|x, y| other(made_by(x, Xor)?, y)),
        And | Or => either_way(&|x, y| other(made_by(x, op)?, y).map(|_| x)),
        _ => None,
    }
}

pub(super) fn combine(r: &mut Rewriter<'_>, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    // Logic on widened masks is logic on the masks.
    if !matches!(op, And | Or | Xor) || !r.ty(x).is_vector() {
        return None;
    }
    let widened = |value| {
        let [mask] = r.operands(value, &Op::Cast(CastOp::SExt))?;
        (r.width(mask) == Some(1)).then_some(mask)
    };
    let (left, right) = (widened(x)?, widened(y));
    let right = match (right, r.function.as_signed(y)) {
        (Some(right), _) => right,
        (None, Some(-1)) => r.number(r.ty(left), -1),
        _ => return None,
    };
    let mask = r.binary(op, left, right);
    Some(r.cast(CastOp::SExt, mask, r.ty(x)))
}
