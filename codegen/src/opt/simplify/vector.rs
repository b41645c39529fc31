//! Lanes, shuffles, and masks as bits.

use trilane_ir::eval::low_bits;
use trilane_ir::{BinaryOp, Build, CastOp, Constant, IntPredicate, Node, Op, Type, Value};

use crate::opt::rewrite::Rewriter;

/// How many insertions and shuffles to look through for a lane.
const MAX_STEPS: usize = 64;

pub(super) fn fold(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let first = *node.args.first()?;
    match node.op {
        Op::ExtractLane => match r.operands(first, &Op::Splat) {
            Some([scalar]) => Some(scalar),
            None => find_lane(r, first, r.function.as_bits(node.args[1])?),
        },
        Op::InsertLane => {
            let put_back =
                r.operands(node.args[1], &Op::ExtractLane) == Some([first, node.args[2]]);
            (put_back || r.is_undefined(node.args[1])).then_some(first)
        }
        Op::Shuffle(ref picks) => {
            let starts = [(first, 0), (node.args[1], r.ty(first).lanes())];
            let in_order =
                |start| (start..).zip(picks).all(|(n, pick)| pick.is_none_or(|p| p == n));
            let same = starts.iter().find(|&&(x, start)| r.ty(x) == node.ty && in_order(start));
            same.map(|same| same.0)
        }
        Op::MaskToBits => {
            let [bits] = r.operands(first, &Op::BitsToMask)?;
            Some(r.and(bits, low_bits(r.ty(first).lanes()) as i64))
        }
        Op::BitsToMask => {
            let needed = low_bits(node.ty.lanes());
            match r.with_constant(first, BinaryOp::And) {
                Some((bits, kept)) if kept & needed == needed => {
                    Some(r.emit(Op::BitsToMask, node.ty, &[bits]))
                }
                _ => {
                    r.operands(first, &Op::MaskToBits).map(|[m]| m).filter(|&m| r.ty(m) == node.ty)
                }
            }
        }
        _ => None,
    }
}

/// The scalar that is known to be in a lane.
fn find_lane(r: &mut Rewriter<'_>, mut vector: Value, mut lane: u64) -> Option<Value> {
    for _ in 0..MAX_STEPS {
        let Node { op, ty, args, .. } = &r.function[vector];
        match op {
            _ if lane >= ty.lanes().into() => return None,
            Op::Const(constant) => {
                let (ty, element) = (ty.element(), constant.element(lane as usize).clone());
                return Some(r.function.constant(ty, element));
            }
            Op::Splat => return Some(args[0]),
            Op::InsertLane if r.function.as_bits(args[2])? == lane => return Some(args[1]),
            Op::InsertLane => vector = args[0],
            Op::Shuffle(picks) => {
                let (pick, length) = (picks[lane as usize]?, r.ty(args[0]).lanes());
                (vector, lane) = match pick.checked_sub(length) {
                    Some(lane) => (args[1], lane.into()),
                    None => (args[0], pick.into()),
                };
            }
            _ => return None,
        }
    }
    None
}

pub(super) fn combine(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    match node.op {
        Op::Shuffle(ref picks) => splat(r, node, picks),
        Op::Reduce(op) => test_mask(r, op, node.args[0]),
        Op::FloatCompare(predicate) if predicate.is_empty() || predicate.is_all() => {
            Some(r.function.constant(node.ty, Constant::Bits(predicate.is_all().into())))
        }
        _ => None,
    }
}

/// A shuffle that repeats one lane whose scalar is at hand.
fn splat(r: &mut Rewriter<'_>, node: &Node, picks: &[Option<u32>]) -> Option<Value> {
    let mut defined = picks.iter().flatten();
    let (pick, mut vector) = (*defined.next()?, node.args[0]);
    if !defined.all(|&other| other == pick) {
        return None;
    }
    if let Some([source]) = r.operands(vector, &Op::Cast(CastOp::Bitcast))
        && r.ty(source).is_vector()
        && r.ty(source).lanes() == r.ty(vector).lanes()
    {
        vector = source;
    }
    let scalar = find_lane(r, vector, pick.into())?;
    let scalar = r.bitcast(scalar, node.ty.element());
    Some(r.emit(Op::Splat, node.ty, &[scalar]))
}

/// Whether any or all lanes of a mask are set, as a comparison of its bits.
fn test_mask(r: &mut Rewriter<'_>, op: BinaryOp, mask: Value) -> Option<Value> {
    use BinaryOp::*;
    let (predicate, constant) = match op {
        _ if r.width(mask) != Some(1) => return None,
        Or | UMax | SMin => (IntPredicate::Ne, 0),
        And | UMin | SMax | Mul => (IntPredicate::Eq, -1),
        _ => return None,
    };
    let bits = r.bitcast(mask, Type::int(r.ty(mask).lanes()));
    Some(r.compare(predicate, bits, constant))
}
