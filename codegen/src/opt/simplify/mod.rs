//! Constant folding and algebraic simplification, as rules for the [`Rewriter`].
//!
//! The rules come in two sets. [`fold`] gives only what exists, constants, and core operations on
//! types that are already there, so it keeps legal IR legal. [`combine`] may build anything.
//! Poison is taken to be some fixed value, as it is on every target.

mod arithmetic;
mod cast;
mod choice;
mod compare;
mod masked;
mod memory;
mod vector;

use smallvec::SmallVec;
use trilane_ir::{Build, CastOp, Constant, Node, Op, Value, eval};

use super::rewrite::Rewriter;

/// The rules that keep legal IR legal.
pub(super) fn fold(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    evaluate(r, node).or_else(|| match node.op {
        Op::Binary(op) => arithmetic::fold(r, op, node.args[0], node.args[1]),
        Op::IntCompare(predicate) => compare::fold(r, predicate, node),
        Op::Cast(op) => cast::fold(r, op, node.args[0], node.ty),
        Op::Select => choice::fold_select(r, node),
        Op::Branch(..) | Op::Switch(_) | Op::JumpTable(_) => choice::fold_branch(r, node),
        Op::ExtractMember(ref path) => memory::extract_member(r, node, path),
        Op::MaskedLoad(_) | Op::MaskedStore(_) | Op::Gather(..) | Op::Scatter(..) => {
            memory::fold_masked(r, node)
        }
        _ => vector::fold(r, node),
    })
}

/// The same, for a target whose vector operations take a mask.
pub(super) fn fold_masked(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    fold(r, node).or_else(|| masked::merge(r, node))
}

/// All the rules.
pub(super) fn combine(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    fold(r, node).or_else(|| match node.op {
        Op::Binary(op) => arithmetic::combine(r, op, node.args[0], node.args[1]),
        Op::IntCompare(predicate) => compare::combine(r, predicate, node),
        Op::Cast(op) => cast::combine(r, op, node.args[0], node.ty),
        Op::Select => choice::combine_select(r, node),
        Op::Load(access) if access.is_plain() => memory::load_constant(r, node),
        Op::Gather(access, scale) => memory::gather_run(r, node, access, scale),
        Op::Offset { stride } => memory::offset(r, node, stride),
        Op::MaskedLoad(_) | Op::MaskedStore(_) | Op::MemoryCopy { .. } | Op::MemorySet(_) => {
            memory::combine_access(r, node)
        }
        _ => vector::combine(r, node),
    })
}

fn evaluate(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let mut operands: SmallVec<[_; 3]> = SmallVec::new();
    for &arg in &node.args {
        operands.push((r.ty(arg), r.function.as_constant(arg)?));
    }
    let only_moves_bits = matches!(node.op, Op::Splat | Op::Shuffle(_) | Op::ExtractLane)
        || matches!(node.op, Op::Cast(CastOp::Bitcast | CastOp::Trunc));
    let constant = match node.op {
        // The same bits may name different places in two spaces.
        Op::Cast(CastOp::AddressSpace { .. }) => return None,
        Op::ExtractLane if *operands[0].1 == Constant::Undef => Constant::Undef,
        _ if only_moves_bits && operands.iter().all(|operand| *operand.1 == Constant::Undef) => {
            Constant::Undef
        }
        _ => eval::fold(&node.op, node.ty, &operands, r.pointer_bits)?,
    };
    drop(operands);
    Some(r.function.constant(node.ty, constant))
}
