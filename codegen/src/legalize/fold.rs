//! Folds the constants and identities that general rules leave behind, such as the zero high word
//! of an extended integer, before they are lowered any further.

use trilane_ir::{BinaryOp, CastOp, Constant, IntPredicate, Node, Op, Value};

use super::rewrite::Rewriter;

fn signed(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)) as i64 >> (64 - bits)
}

impl Rewriter<'_> {
    pub(super) fn fold(&self, node: &Node) -> Option<Value> {
        let (ty, args) = (node.ty, &node.args[..]);
        match &node.op {
            Op::Binary(op) if !ty.is_float() => self.fold_binary(*op, args[0], args[1]),
            Op::IntCompare(predicate) => {
                Some(self.number(ty, u32::from(self.fold_compare(*predicate, args[0], args[1])?)))
            }
            Op::Cast(CastOp::Bitcast) => {
                let from = self.ty(args[0]);
                if from == ty {
                    return Some(args[0]);
                }
                let same_shape = from.lanes() == ty.lanes();
                let bits = self.as_bits(args[0]).filter(|&bits| same_shape || bits == 0)?;
                Some(self.constant(ty, Constant::Bits(bits)))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                let (number, bits) = (self.small(args[0])?, self.bits(args[0]));
                let extends_sign = *op == CastOp::SExt;
                Some(if extends_sign {
                    self.number(ty, signed(number, bits))
                } else {
                    self.number(ty, number)
                })
            }
            Op::MaskToBits => {
                let (mask, lanes) = (self.as_constant(args[0])?, self.ty(args[0]).lanes() as usize);
                Some(self.number(
                    ty,
                    (0..lanes).map(|lane| mask.element(lane).word(0) << lane).sum::<u64>(),
                ))
            }
            Op::Select if args[1] == args[2] => Some(args[1]),
            Op::Select => Some(args[if self.as_bits(args[0])? == 1 { 1 } else { 2 }]),
            Op::Splat => Some(self.constant(ty, self.as_bits(args[0]).map(Constant::Bits)?)),
            Op::ExtractLane => {
                let index = self.as_bits(args[1])? as usize;
                let lane = self.function.borrow().as_constant(args[0])?.element(index).clone();
                Some(self.constant(ty, lane))
            }
            Op::Shuffle(picks) => self.fold_shuffle(node, picks),
            _ => None,
        }
    }

    /// The number in every lane of a constant of at most 64 bits. An undefined one may as well be 0.
    fn small(&self, value: Value) -> Option<u64> {
        let function = self.function.borrow();
        match function.as_constant(value)? {
            _ if function[value].ty.int_bits()? > 64 => None,
            Constant::Bits(bits) => Some(*bits),
            Constant::Undef => Some(0),
            _ => None,
        }
    }

    fn fold_binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let (ty, bits) = (self.ty(left), self.bits(left));
        if let (Some(a), Some(b)) = (self.small(left), self.small(right)) {
            let amount = b.min(u64::from(bits - 1));
            let result = match op {
                Add => a.wrapping_add(b),
                Sub => a.wrapping_sub(b),
                Mul => a.wrapping_mul(b),
                UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
                URem => a.checked_rem(b)?,
                And => a & b,
                Or => a | b,
                Xor => a ^ b,
                Shl => a << amount,
                LShr => a >> amount,
                AShr => (signed(a, bits) >> amount) as u64,
                _ => return None,
            };
            return Some(self.number(ty, result));
        }
        let (left, right) = match self.as_bits(left) {
            Some(0) if matches!(op, Shl | LShr | AShr) => return Some(left),
            Some(_) if op.is_commutative() => (right, left),
            _ => (left, right),
        };
        let number = self.as_bits(right)?;
        let all_ones = number.count_ones() == bits;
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

    fn fold_compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        use IntPredicate::*;
        let order = match (self.small(left), self.small(right)) {
            _ if left == right => std::cmp::Ordering::Equal,
            (Some(a), Some(b)) if predicate.is_signed() => {
                signed(a, self.bits(left)).cmp(&signed(b, self.bits(left)))
            }
            (Some(a), Some(b)) => a.cmp(&b),
            (_, Some(0)) if matches!(predicate, Ult | Uge) => return Some(predicate == Uge),
            _ => return None,
        };
        Some(match predicate {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        })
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
