//! Casts of casts.

use trilane_ir::CastOp::{self, *};
use trilane_ir::{BinaryOp, Build, Constant, Op, Type, Value};

use crate::opt::rewrite::Rewriter;

/// The cast that made `x`, and its operand.
fn inner_cast(r: &Rewriter<'_>, x: Value) -> Option<(CastOp, Value)> {
    let Op::Cast(op) = r.function[x].op else { return None };
    Some((op, r.function[x].args[0]))
}

pub(super) fn fold(r: &mut Rewriter<'_>, op: CastOp, x: Value, ty: Type) -> Option<Value> {
    if op == Bitcast && r.ty(x) == ty {
        return Some(x);
    }
    let (first, source) = inner_cast(r, x)?;
    let holds_pointer = |ty: Type| ty.int_bits().is_some_and(|bits| bits >= r.pointer_bits);
    let undone = match (first, op) {
        (Bitcast, Bitcast) => return Some(r.cast(Bitcast, source, ty)),
        _ if r.ty(source) != ty => false,
        (ZExt | SExt, Trunc) => true,
        (PtrToInt, IntToPtr) => holds_pointer(r.ty(x)),
        (IntToPtr, PtrToInt) => ty.int_bits()? <= r.pointer_bits,
        (Trunc, ZExt) => r.width(source).is_some() && r.possible_bits(source) >> r.width(x)? == 0,
        (Trunc, SExt) => r.sign_bits(source) > r.width(source)? - r.width(x)?,
        _ => false,
    };
    undone.then_some(source)
}

pub(super) fn combine(r: &mut Rewriter<'_>, op: CastOp, x: Value, ty: Type) -> Option<Value> {
    if let (IntToPtr | PtrToInt, Some(address @ Constant::Address(..))) =
        (op, r.function.as_constant(x))
        && [ty, r.ty(x)].iter().any(|ty| ty.int_bits() == Some(r.pointer_bits))
    {
        return Some(r.function.constant(ty, address.clone()));
    }
    if op == Bitcast {
        return logic_between_bitcasts(r, x, ty);
    }
    let (first, source) = inner_cast(r, x)?;
    let joined = match (first, op) {
        (ZExt, ZExt | SExt) | (SExt, SExt) | (Trunc, Trunc) | (FpExt, FpExt) => first,
        (ZExt | SExt, Trunc) if r.ty(source).int_bits() < ty.int_bits() => first,
        (ZExt | SExt, Trunc) => Trunc,
        // Narrower integers would only be widened again.
        (ZExt, UiToFp | SiToFp) if r.width(source) == Some(32) => UiToFp,
        (SExt, SiToFp) if r.width(source) == Some(32) => SiToFp,
        _ => return None,
    };
    Some(r.cast(joined, source, ty))
}

/// Bitwise logic does not care where lanes end, so it can be done in the type that its operands
/// came from and that its result goes back to.
fn logic_between_bitcasts(r: &mut Rewriter<'_>, x: Value, ty: Type) -> Option<Value> {
    use BinaryOp::{And, Or, Xor};
    let Op::Binary(op @ (And | Or | Xor)) = r.function[x].op else { return None };
    let operands: [Value; 2] = r.operands(x, &Op::Binary(op))?;
    let is_free = |&operand: &Value| {
        r.function.as_constant(operand).is_some()
            || r.operands(operand, &Op::Cast(Bitcast)).is_some_and(|[source]| r.ty(source) == ty)
    };
    if !(ty.is_vector() && ty.int_bits().is_some() && operands.iter().all(is_free)) {
        return None;
    }
    let [left, right] = operands.map(|operand| r.cast(Bitcast, operand, ty));
    Some(r.binary(op, left, right))
}
