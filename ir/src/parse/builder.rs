//! Appends instructions to the function being read.

use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;

use super::constant::{Expression, Form};
use crate::{Block, Constant, Emit, Flags, Function, Node, Op, Origin, Type, Value};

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

    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, Type::Void, args)
    }

    pub fn shuffle(&mut self, vectors: [Value; 2], lanes: impl Iterator<Item = u32>) -> Value {
        let lanes: Box<[_]> = lanes.map(Some).collect();
        let ty = self.ty(vectors[0]).with_lanes(lanes.len() as u32);
        self.emit(Op::Shuffle(lanes), ty, &vectors)
    }

    pub fn lane(&mut self, vector: Value, index: i64) -> Value {
        let index = self.int(Type::I32, index);
        self.emit(Op::ExtractLane, self.ty(vector).element(), &[vector, index])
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
                Type::Vector(..) => self.lane(arg, lane.into()),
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

impl Emit for Builder {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let node = Node { flags: self.flags, ..Node::new(op, ty, args, self.origin) };
        self.function.append(self.block, node)
    }
}
