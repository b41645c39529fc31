//! Integer comparisons, among them those that read a mask back out of wider lanes.

use trilane_ir::IntPredicate::{self, *};
use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::{BinaryOp, Build, CastOp, Constant, Node, Op, Type, Value, eval};

use crate::opt::rewrite::Rewriter;

/// Whether `left predicate right` holds for numbers of `width` bits.
fn holds(predicate: IntPredicate, width: u32, left: u64, right: u64) -> bool {
    let (ty, left, right) = (Type::int(width), Constant::Bits(left), Constant::Bits(right));
    let op = Op::IntCompare(predicate);
    eval::fold(&op, Type::I1, &[(ty, &left), (ty, &right)], 64) == Some(Constant::Bits(1))
}

pub(super) fn fold(r: &mut Rewriter<'_>, predicate: IntPredicate, node: &Node) -> Option<Value> {
    let (x, y) = (node.args[0], node.args[1]);
    if x == y {
        return Some(r.number(node.ty, u32::from(matches!(predicate, Eq | Uge | Ule | Sge | Sle))));
    }
    let (constant, width) = (r.function.as_bits(y)?, r.width(x)?);
    let test = |x| holds(predicate, width, x, constant);
    if let Some((flag, set)) = widened_flag(r, x, width) {
        return Some(match (test(0), test(set)) {
            (false, true) => flag,
            (true, false) => r.not(flag),
            (always, _) => r.number(node.ty, u32::from(always)),
        });
    }
    let (possible, sign) = (r.possible_bits(x), 1 << (width - 1));
    let (least, greatest) = match predicate.is_signed() {
        true => (possible & sign, possible & !sign),
        false => (0, possible),
    };
    let decided = match predicate {
        Eq | Ne => constant & !possible != 0,
        _ => test(least) == test(greatest),
    };
    if decided {
        return Some(r.number(node.ty, u32::from(test(least))));
    }
    let difference = [BinaryOp::Sub, BinaryOp::Xor].map(|op| r.operands::<2>(x, &Op::Binary(op)));
    match (predicate, constant, difference[0].or(difference[1])) {
        (Ugt, 0, _) | (Uge, 1, _) => Some(r.compare(Ne, x, 0)),
        (Ule, 0, _) | (Ult, 1, _) => Some(r.compare(Eq, x, 0)),
        (Eq | Ne, 0, Some(operands)) if is_constant(r, operands[1]) => {
            Some(r.emit(node.op.clone(), node.ty, &operands))
        }
        _ => None,
    }
}

fn is_constant(r: &Rewriter<'_>, value: Value) -> bool {
    r.function.as_constant(value).is_some()
}

/// The `i1` that `x` is or extends, and the value of `x` when that is set.
fn widened_flag(r: &Rewriter<'_>, x: Value, width: u32) -> Option<(Value, u64)> {
    let node = &r.function[x];
    let (flag, set) = match node.op {
        _ if width == 1 => (x, 1),
        Op::Cast(CastOp::ZExt) => (node.args[0], 1),
        Op::Cast(CastOp::SExt) => (node.args[0], low_bits(width)),
        _ => return None,
    };
    (r.width(flag) == Some(1)).then_some((flag, set))
}

pub(super) fn combine(r: &mut Rewriter<'_>, predicate: IntPredicate, node: &Node) -> Option<Value> {
    let (x, y) = (node.args[0], node.args[1]);
    let width = r.width(x)?;
    narrow(r, predicate, node, width).or_else(|| {
        let constant = r.function.as_bits(y).filter(|_| node.ty.is_vector())?;
        let test = |x| holds(predicate, width, x, constant);
        let is_mask = r.sign_bits(x) == width;
        let negative = match (predicate, sign_extend(constant, width)) {
            (Slt, 0) if !is_mask => return sign_of_shift(r, x),
            _ if !is_mask => return None,
            _ if test(0) == test(low_bits(width)) => {
                return Some(r.number(node.ty, u32::from(test(0))));
            }
            (Slt, 0) => return sign_of_mask(r, x),
            _ if sign_of_mask_is_simpler(r, x) => r.compare(Slt, x, 0),
            _ => return None,
        };
        Some(if test(0) { r.not(negative) } else { negative })
    })
}

/// Compares extended integers at the width that they had, if targets have that width.
fn narrow(r: &mut Rewriter<'_>, predicate: IntPredicate, node: &Node, width: u32) -> Option<Value> {
    let (x, y) = (node.args[0], node.args[1]);
    let Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) = r.function[x].op else { return None };
    let left = r.function[x].args[0];
    let (ty, narrow_width) = (r.ty(left), r.width(left).filter(|&bits| bits == 32)?);
    let right = match (r.operands(y, &Op::Cast(cast)), r.function.as_bits(y)) {
        (Some([right]), _) if r.ty(right) == ty => right,
        (_, Some(constant)) => {
            let fits = match cast {
                CastOp::ZExt => constant <= low_bits(narrow_width),
                _ => sign_extend(constant, narrow_width) == sign_extend(constant, width),
            };
            fits.then(|| r.number(ty, constant as i64))?
        }
        _ => return None,
    };
    let predicate = if cast == CastOp::ZExt { predicate.unsigned() } else { predicate };
    Some(r.emit(Op::IntCompare(predicate), node.ty, &[left, right]))
}

fn sign_of_mask_is_simpler(r: &Rewriter<'_>, x: Value) -> bool {
    use BinaryOp::*;
    matches!(r.function[x].op, Op::Binary(And | Or | Xor | AShr) | Op::Select | Op::Splat)
}

/// An arithmetic shift keeps the sign.
fn sign_of_shift(r: &mut Rewriter<'_>, x: Value) -> Option<Value> {
    let (inner, _) = r.with_constant(x, BinaryOp::AShr)?;
    Some(r.compare(Slt, inner, 0))
}

/// `x < 0`, where each lane of `x` is all zeros or all ones, as logic on masks.
fn sign_of_mask(r: &mut Rewriter<'_>, x: Value) -> Option<Value> {
    use BinaryOp::*;
    let Node { op, ty, args, .. } = r.function[x].clone();
    match op {
        Op::Binary(op @ (And | Or | Xor)) => {
            let [left, right] = [args[0], args[1]].map(|operand| r.compare(Slt, operand, 0));
            Some(r.binary(op, left, right))
        }
        Op::Select => {
            let [yes, no] = [args[1], args[2]].map(|operand| r.compare(Slt, operand, 0));
            Some(r.emit(Op::Select, ty.with_int(1), &[args[0], yes, no]))
        }
        _ => sign_of_shift(r, x),
    }
}
