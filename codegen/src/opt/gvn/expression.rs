//! Value numbers, and the algebra on them.
//!
//! A number names an expression over other numbers for good: the table is never revised, so a
//! number that was reached under a hope since given up is merely no longer anyone's.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trilane_ir::{
    BinaryOp, Block, CastOp, Constant, Function, IntPredicate, Op, Type, Value, eval,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Number(u32);
entity_impl!(Number);

/// The operands of a phi on the edges that can run, by predecessor.
pub(super) type Arrivals = SmallVec<[(Block, Number); 2]>;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Expression {
    Operation(Op, Type, SmallVec<[Number; 4]>),
    /// A type, an address, and the state of memory.
    Load(Type, Number, u32),
    Merge(Block, Arrivals),
}

/// What an operation comes to.
pub(super) enum Simpler {
    Operand(Number),
    Constant(Constant),
}

pub(super) struct Table {
    /// For the number of a constant or a parameter, that value.
    pub everywhere: PrimaryMap<Number, Option<Value>>,
    known: FxHashMap<Expression, Number>,
}

impl Table {
    pub fn new(values: usize) -> Table {
        let known = FxHashMap::with_capacity_and_hasher(values / 2, Default::default());
        Table { everywhere: PrimaryMap::with_capacity(values), known }
    }

    pub fn intern(&mut self, mut expression: Expression) -> Number {
        if let Expression::Operation(op, _, operands) = &mut expression
            && matches!(operands[..], [left, right] if left > right)
        {
            match op {
                Op::Binary(op) if op.is_commutative() => operands.swap(0, 1),
                Op::IntCompare(predicate) => {
                    *predicate = predicate.swapped();
                    operands.swap(0, 1);
                }
                _ => {}
            }
        }
        *self.known.entry(expression).or_insert_with(|| self.everywhere.push(None))
    }

    /// The constant that a number stands for. An undefined value is none.
    pub fn constant<'f>(&self, function: &'f Function, number: Number) -> Option<&'f Constant> {
        function.as_constant(self.everywhere[number]?).filter(|it| **it != Constant::Undef)
    }

    /// Simplifies the pure instruction `value`, whose operands have these numbers.
    pub fn simplify(
        &self,
        function: &Function,
        value: Value,
        operands: &[Number],
        pointer_bits: u32,
    ) -> Option<Simpler> {
        let node = &function[value];
        let constants = node
            .args
            .iter()
            .zip(operands)
            .map(|(&arg, &number)| Some((function[arg].ty, self.constant(function, number)?)));
        if !matches!(node.op, Op::Cast(CastOp::AddressSpace { .. }) | Op::Grid(..))
            && operands.iter().all(|&number| self.everywhere[number].is_some())
            && let Some(constants) = constants.collect::<Option<SmallVec<[_; 3]>>>()
            && let Some(constant) = eval::fold(&node.op, node.ty, &constants, pointer_bits)
        {
            return Some(Simpler::Constant(constant));
        }
        let signed = |number: Number| function.as_signed(self.everywhere[number]?);
        let keeps_type = || function[node.args[0]].ty == node.ty;
        let operand = match (&node.op, operands) {
            (&Op::Binary(op), &[x, y]) if !node.ty.is_float() => {
                let swapped = || identity(op, y, x, signed(x)).filter(|_| op.is_commutative());
                return identity(op, x, y, signed(y)).or_else(swapped);
            }
            (Op::IntCompare(predicate), &[x, y]) if x == y => {
                use IntPredicate::*;
                let holds = matches!(predicate, Eq | Uge | Ule | Sge | Sle);
                return Some(Simpler::Constant(Constant::Bits(holds.into())));
            }
            (&Op::Offset { stride }, &[base, index]) if keeps_type() => {
                (stride == 0 || signed(index) == Some(0)).then_some(base)?
            }
            (Op::Cast(CastOp::Bitcast), &[x]) if keeps_type() => x,
            (Op::Select, &[_, yes, no]) if yes == no => yes,
            (Op::Select, &[condition, yes, no]) => [yes, no][usize::from(signed(condition)? == 0)],
            _ => return None,
        };
        Some(Simpler::Operand(operand))
    }
}

/// `x op y` on integers, where `y` may be this constant.
fn identity(op: BinaryOp, x: Number, y: Number, constant: Option<i64>) -> Option<Simpler> {
    use BinaryOp::*;
    Some(match (op, constant) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) => Simpler::Operand(x),
        (Mul | UDiv | SDiv, Some(1)) | (And, Some(-1)) => Simpler::Operand(x),
        (And | Mul, Some(0)) | (Or, Some(-1)) => Simpler::Operand(y),
        (And | Or | UMin | UMax | SMin | SMax, _) if x == y => Simpler::Operand(x),
        (Sub | Xor, _) if x == y => Simpler::Constant(Constant::Bits(0)),
        _ => return None,
    })
}
