//! Folds the constants and identities that general rules leave behind, such as the zero high word
//! of an extended integer, before they are lowered any further.

use smallvec::SmallVec;
use trilane_ir::{BinaryOp, Build, CastOp, Constant, IntPredicate, Node, Op, Value, eval};

use super::state::Legalizer;

impl Legalizer<'_> {
    pub(super) fn fold(&self, node: &Node) -> Option<Value> {
        let (ty, args) = (node.ty, &node.args[..]);
        match &node.op {
            Op::Cast(CastOp::AddressSpace { .. }) => None,
            Op::Cast(CastOp::Bitcast) if self.ty(args[0]) == ty => Some(args[0]),
            Op::Select if args[1] == args[2] => Some(args[1]),
            Op::Select => Some(args[if self.as_bits(args[0])? == 1 { 1 } else { 2 }]),
            Op::ExtractLane => {
                let index = self.as_bits(args[1])? as usize;
                let lane = self.function.borrow().as_constant(args[0])?.element(index).clone();
                Some(self.constant(ty, lane))
            }
            // Each would make a new constant as long as the vector.
            Op::InsertLane => None,
            Op::Shuffle(picks) => self.fold_shuffle(node, picks),
            _ if let Some(constant) = self.evaluate(node) => Some(self.constant(ty, constant)),
            Op::Binary(op) if !ty.is_float() => self.fold_binary(*op, args[0], args[1]),
            Op::IntCompare(predicate @ (IntPredicate::Ult | IntPredicate::Uge)) => {
                let never_below = args[0] == args[1] || self.as_bits(args[1]) == Some(0);
                never_below.then(|| self.number(ty, u32::from(*predicate == IntPredicate::Uge)))
            }
            _ => None,
        }
    }

    fn evaluate(&self, node: &Node) -> Option<Constant> {
        let function = self.function.borrow();
        function.as_constant(*node.args.first()?)?;
        let operand = |&arg: &Value| Some((function[arg].ty, function.as_constant(arg)?));
        let operands: SmallVec<[_; 3]> = node.args.iter().map(operand).collect::<Option<_>>()?;
        eval::fold(&node.op, node.ty, &operands, self.module.pointer_bits)
    }

    fn fold_binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let (left, right) = match self.as_bits(left) {
            Some(0) if matches!(op, Shl | LShr | AShr) => return Some(left),
            Some(_) if op.is_commutative() => (right, left),
            _ => (left, right),
        };
        let number = self.as_bits(right)?;
        let all_ones = number.count_ones() == self.bits(left);
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if number == 0 => Some(left),
            And | Mul | UMulHigh | SMulHigh if number == 0 => Some(right),
            And if all_ones => Some(left),
            Or if all_ones => Some(right),
            Mul if number.is_power_of_two() => Some(self.shl(left, number.ilog2())),
            UDiv if number.is_power_of_two() => Some(self.lshr(left, number.ilog2())),
            URem if number.is_power_of_two() => Some(self.and(left, number - 1)),
            _ => None,
        }
    }

    fn fold_shuffle(&self, node: &Node, picks: &[Option<u32>]) -> Option<Value> {
        let (first, second) = (node.args[0], node.args[1]);
        let in_place = picks.iter().zip(0..).all(|(pick, index)| pick.is_none_or(|at| at == index));
        if in_place && self.ty(first) == node.ty {
            return Some(first);
        }
        let (function, split) = (self.function.borrow(), self.ty(first).lanes());
        let lane = |pick: &Option<u32>| match *pick {
            None => Some(Constant::Undef),
            Some(at) if at < split => {
                Some(function.as_constant(first)?.element(at as usize).clone())
            }
            Some(at) => Some(function.as_constant(second)?.element((at - split) as usize).clone()),
        };
        let lanes = picks.iter().map(lane).collect::<Option<_>>()?;
        drop(function);
        Some(self.constant(node.ty, Constant::vector(lanes)))
    }
}
