//! For a target whose vector operations take a mask: arithmetic on a widened mask, as a select of
//! the operation, which is then one masked instruction.

use trilane_ir::BinaryOp::*;
use trilane_ir::{Build, CastOp, Node, Op, Value};

use crate::opt::rewrite::Rewriter;

pub(super) fn merge(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let Op::Binary(op @ (Add | Sub | And | Or | Xor)) = node.op else { return None };
    if !node.ty.is_vector() || r.width(node.args[0])? == 1 {
        return None;
    }
    let (left, right) = (node.args[0], node.args[1]);
    let (x, (mask, chosen)) = match zero_where_off(r, right) {
        Some(found) => (left, found),
        None => (right, zero_where_off(r, left).filter(|_| op != Sub)?),
    };
    let (on, off) = (r.binary(op, x, chosen), if op == And { r.number(node.ty, 0) } else { x });
    Some(r.emit(Op::Select, node.ty, &[mask, on, off]))
}

/// The mask outside which `value` is zero, and what it is inside.
fn zero_where_off(r: &mut Rewriter<'_>, value: Value) -> Option<(Value, Value)> {
    let Node { ref op, ty, ref args, .. } = r.function[value];
    let mask = *args.first().filter(|&&it| r.ty(it) == ty.with_int(1))?;
    match op {
        Op::Cast(CastOp::SExt) => Some((mask, r.number(ty, -1))),
        Op::Cast(CastOp::ZExt) => Some((mask, r.number(ty, 1))),
        Op::Select if r.function.as_bits(args[2]) == Some(0) => Some((mask, args[1])),
        _ => None,
    }
}
