//! Appends instructions to the function being read.

use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;

use super::constant::{Expression, Form};
use crate::{
    BinaryOp, Block, CastOp, Constant, Flags, Function, IntPredicate, Node, Op, Origin, Type, Value,
};

pub(super) struct Builder {
    pub function: Function,
    pub block: Block,
    /// The source instruction being read, and its flags.
    pub origin: Origin,
    pub flags: Flags,
    /// What computes constant expressions. It goes first in the entry, so as to dominate phis too.
    prologue: Vec<Value>,
    computed: FxHashMap<(Op, Type, Vec<Value>), Value>,
}

impl Builder {
    /// A builder with no current block.
    pub fn new(function: Function, origin: Origin) -> Builder {
        let block = Block::reserved_value();
        Builder {
            function,
            block,
            origin,
            flags: Flags::empty(),
            prologue: Vec::new(),
            computed: FxHashMap::default(),
        }
    }

    pub fn finish(&mut self) -> Function {
        let entry = self.function.entry();
        self.function.blocks[entry].splice(0..0, self.prologue.drain(..));
        std::mem::take(&mut self.function)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let node = Node { flags: self.flags, ..Node::new(op, ty, args, self.origin) };
        self.function.append(self.block, node)
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, Type::Void, args)
    }

    /// The integer `value` in every lane of `ty`.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, Constant::int(ty.int_bits().unwrap_or(64), value))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.function.constant(ty, Constant::Undef)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub fn with_number(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::IntCompare(predicate), self.ty(left).with_int(1), &[left, right])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        self.emit(Op::Select, self.ty(chosen), &[condition, chosen, other])
    }

    /// Converts `value`, unless it has the type already.
    pub fn cast(&mut self, cast: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(cast), ty, &[value]) }
    }

    pub fn shuffle(&mut self, vectors: [Value; 2], lanes: impl Iterator<Item = u32>) -> Value {
        let lanes: Box<[_]> = lanes.map(Some).collect();
        let ty = self.ty(vectors[0]).with_lanes(lanes.len() as u32);
        self.emit(Op::Shuffle(lanes), ty, &vectors)
    }

    /// The struct of type `ty` with these two members.
    pub fn pair(&mut self, ty: Type, first: Value, second: Value) -> Value {
        let empty = self.undef(ty);
        let half = self.emit(Op::InsertMember([0].into()), ty, &[empty, first]);
        self.emit(Op::InsertMember([1].into()), ty, &[half, second])
    }

    /// Applies `scalar` to each lane of the vectors among `args`, or once if `ty` is no vector.
    pub fn lanewise(
        &mut self,
        ty: Type,
        args: &[Value],
        mut scalar: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        if !ty.is_vector() {
            return scalar(self, args);
        }
        (0..ty.lanes()).fold(self.undef(ty), |vector, lane| {
            let index = self.int(Type::I32, lane.into());
            let lane_of = |&arg: &Value| match self.ty(arg) {
                ty @ Type::Vector(..) => self.emit(Op::ExtractLane, ty.element(), &[arg, index]),
                _ => arg,
            };
            let lanes: Vec<Value> = args.iter().map(lane_of).collect();
            let result = scalar(self, &lanes);
            self.emit(Op::InsertLane, ty, &[vector, result, index])
        })
    }

    /// The value of a constant expression.
    pub fn evaluate(&mut self, expression: &Expression) -> Value {
        let ty = expression.ty;
        match (expression.to_constant(), &expression.form) {
            (None, Form::Computed(op, operands)) => {
                let args: Vec<Value> = operands.iter().map(|arg| self.evaluate(arg)).collect();
                self.emit_early((**op).clone(), ty, &args)
            }
            (None, Form::Members(members)) => {
                (0u32..).zip(members).fold(self.undef(ty), |whole, (index, member)| {
                    let member = self.evaluate(member);
                    if ty.is_vector() {
                        let index = self.int(Type::I32, index.into());
                        self.emit_early(Op::InsertLane, ty, &[whole, member, index])
                    } else {
                        self.emit_early(Op::InsertMember([index].into()), ty, &[whole, member])
                    }
                })
            }
            (constant, _) => self.function.constant(ty, constant.unwrap_or(Constant::Undef)),
        }
    }

    fn emit_early(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        *self.computed.entry((op.clone(), ty, args.to_vec())).or_insert_with(|| {
            let value = self.function.add(Node::new(op, ty, args, self.origin));
            self.prologue.push(value);
            value
        })
    }
}
