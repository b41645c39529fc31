//! Selects and branches.

use trilane_ir::{BinaryOp, Build, CastOp, Constant, Node, Op, Type, Value};

use crate::opt::rewrite::Rewriter;

pub(super) fn fold_select(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let [condition, yes, no] = node.args[..].try_into().ok()?;
    if let Some(bits) = r.function.as_bits(condition) {
        return Some(if bits == 1 { yes } else { no });
    }
    if yes == no || r.is_undefined(no) || r.is_undefined(condition) {
        return Some(yes);
    }
    if r.is_undefined(yes) {
        return Some(no);
    }
    let decided = |value, side: usize| {
        let inner: [Value; 3] = r.operands(value, &Op::Select)?;
        (inner[0] == condition).then_some(inner[side])
    };
    let args = match (r.complemented(condition), decided(yes, 1), decided(no, 2)) {
        (Some(condition), ..) => [condition, no, yes],
        (_, None, None) => return None,
        (_, inner_yes, inner_no) => [condition, inner_yes.unwrap_or(yes), inner_no.unwrap_or(no)],
    };
    Some(r.emit(Op::Select, node.ty, &args))
}

pub(super) fn combine_select(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let [condition, yes, no] = node.args[..].try_into().ok()?;
    if r.ty(condition).is_vector() != node.ty.is_vector() {
        return None;
    }
    let is_flag = r.width(yes)? == 1;
    let extension = |set| if set == 1 { CastOp::ZExt } else { CastOp::SExt };
    let (inverse, op, other) = match (r.function.as_signed(yes), r.function.as_signed(no)) {
        (Some(set @ (1 | -1)), Some(0)) => return Some(r.cast(extension(set), condition, node.ty)),
        (Some(0), Some(set @ (1 | -1))) => {
            let inverse = r.not(condition);
            return Some(r.cast(extension(set), inverse, node.ty));
        }
        _ if !is_flag => return None,
        (Some(-1), _) => (false, BinaryOp::Or, no),
        (_, Some(0)) => (false, BinaryOp::And, yes),
        (Some(0), _) => (true, BinaryOp::And, no),
        (_, Some(-1)) => (true, BinaryOp::Or, yes),
        _ => return None,
    };
    let flag = if inverse { r.not(condition) } else { condition };
    Some(r.binary(op, flag, other))
}

pub(super) fn fold_branch(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let (key, first) = (node.args[0], node.op.successors().next()?);
    let target = match (&node.op, r.function.as_constant(key)) {
        _ if node.op.successors().all(|target| target == first) => first,
        (_, Some(Constant::Undef)) => first,
        (&Op::Branch([yes, no], weights), None) => {
            let condition = r.complemented(key)?;
            return Some(
                r.effect(Op::Branch([no, yes], weights.map(|[yes, no]| [no, yes])), &[condition]),
            );
        }
        (Op::Branch(targets, _), Some(&Constant::Bits(bits))) => targets[usize::from(bits == 0)],
        (Op::JumpTable(targets), Some(&Constant::Bits(index))) => *targets.get(index as usize)?,
        (Op::Switch(switch), Some(key @ (Constant::Bits(_) | Constant::Wide(_)))) => {
            switch.target(key)
        }
        _ => return None,
    };
    Some(r.emit(Op::Jump(target), Type::Void, &[]))
}
