//! The left-hand sides of rules.

use std::ops::{Index, RangeInclusive};

use smallvec::SmallVec;
use trilane_ir::{BinaryOp, CastOp, Constant, Function, UnaryOp, Value};

use super::{Address, AddressMode};
use crate::description::{Head, Types};

type Guard = Box<dyn Fn(&Function, Value) -> bool + Send + Sync>;

/// A tree of operations with leaves for what a rule reads.
pub(crate) struct Pattern {
    pub(super) shape: Shape,
    pub(super) types: Types,
    pub(super) guards: Vec<Guard>,
    pub(super) folding: Folding,
}

pub(super) enum Shape {
    Register,
    Constant,
    Address(AddressMode),
    Node(Head, Vec<Pattern>),
    AnyOperands(Head),
}

/// Which nodes an inner part of a pattern may absorb.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Folding {
    /// One in the root's block that nothing else uses; a load only if no effect lies between them.
    Alone,
    Shared,
    Anywhere,
}

/// What a pattern asks of the top of a value: enough to turn most rules down at a glance.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub head: Option<Head>,
    pub types: Types,
}

impl Pattern {
    /// What it asks of the operand at `index`.
    pub(super) fn outline(&self, index: usize) -> Outline {
        let operand =
            if let Shape::Node(_, operands) = &self.shape { operands.get(index) } else { None };
        let head = operand.and_then(|operand| match operand.shape {
            Shape::Register | Shape::Address(_) => None,
            Shape::Constant => Some(Head::Const),
            Shape::Node(head, _) | Shape::AnyOperands(head) => Some(head),
        });
        Outline { head, types: operand.map_or(Types::all(), |operand| operand.types) }
    }

    fn new(shape: Shape) -> Pattern {
        Pattern { shape, types: Types::all(), guards: Vec::new(), folding: Folding::Alone }
    }

    /// Only for a value of one of these types.
    pub(crate) fn of(self, types: Types) -> Pattern {
        Pattern { types, ..self }
    }

    /// Only for a value that passes `guard`.
    pub(crate) fn when(
        mut self,
        guard: impl Fn(&Function, Value) -> bool + Send + Sync + 'static,
    ) -> Pattern {
        self.guards.push(Box::new(guard));
        self
    }

    /// Also absorbs a pure node of the same block that has other users, by computing it again.
    pub(crate) fn shared(self) -> Pattern {
        Pattern { folding: Folding::Shared, ..self }
    }

    /// The same, from any block.
    pub(crate) fn anywhere(self) -> Pattern {
        Pattern { folding: Folding::Anywhere, ..self }
    }
}

/// A leaf: any value, which the rule reads with `Selector::register`.
pub(crate) fn register() -> Pattern {
    Pattern::new(Shape::Register)
}

/// A leaf: any constant, which the rule encodes itself.
pub(crate) fn constant() -> Pattern {
    Pattern::new(Shape::Constant)
}

/// A leaf: an integer constant in this signed range, or a vector with it in every lane. True is -1.
pub(crate) fn integer(range: RangeInclusive<i64>) -> Pattern {
    constant().when(move |f, value| f.as_signed(value).is_some_and(|it| range.contains(&it)))
}

/// A leaf: `undef`.
pub(crate) fn undefined() -> Pattern {
    constant().when(|f, value| f.as_constant(value) == Some(&Constant::Undef))
}

/// A leaf: any address, taken apart as far as `mode` allows into [`Match::address`].
/// A pattern has at most one.
pub(crate) fn address(mode: AddressMode) -> Pattern {
    Pattern::new(Shape::Address(mode))
}

/// An operation whose result has one of `types`. A commutative one matches in either order.
pub(crate) fn node<const N: usize>(head: Head, types: Types, operands: [Pattern; N]) -> Pattern {
    Pattern::new(Shape::Node(head, operands.into())).of(types)
}

/// An operation, such as a call, with a register leaf for each of its operands.
pub(crate) fn any_operands(head: Head) -> Pattern {
    Pattern::new(Shape::AnyOperands(head))
}

pub(crate) fn unary(op: UnaryOp, types: Types, operand: Pattern) -> Pattern {
    node(Head::Unary(op), types, [operand])
}

pub(crate) fn binary(op: BinaryOp, types: Types, left: Pattern, right: Pattern) -> Pattern {
    node(Head::Binary(op), types, [left, right])
}

pub(crate) fn cast(op: CastOp, to: Types, operand: Pattern) -> Pattern {
    node(Head::Cast(op), to, [operand])
}

/// The values that a pattern met. Indexing gives the leaves, in the pattern's order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Match {
    /// The operations in the pattern's order, the root first.
    pub nodes: SmallVec<[Value; 4]>,
    pub leaves: SmallVec<[Value; 4]>,
    /// The parts of the address leaf.
    pub address: Address,
    /// The values that must be in registers.
    pub(super) reads: SmallVec<[Value; 4]>,
}

impl Match {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.leaves.clear();
        self.reads.clear();
        self.address = Address::default();
    }

    pub(crate) fn root(&self) -> Value {
        self.nodes[0]
    }
}

impl Index<usize> for Match {
    type Output = Value;

    fn index(&self, leaf: usize) -> &Value {
        &self.leaves[leaf]
    }
}
