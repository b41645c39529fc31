//! Constant expressions that no relocation can express, as instructions. They go first in the entry
//! block, so as to dominate phis too.

use super::Parser;
use super::constant::{Expression, Form};
use crate::{Build, Constant, Node, Op, Type, Value};

impl Parser<'_> {
    /// The value of a constant expression.
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Value {
        let ty = expression.ty;
        match (expression.to_constant(), &expression.form) {
            (None, Form::Computed(op, operands)) => {
                let args: Vec<Value> = operands.iter().map(|arg| self.evaluate(arg)).collect();
                self.compute_once((**op).clone(), ty, &args)
            }
            (None, Form::Members(members)) => {
                (0u32..).zip(members).fold(self.builder().undef(ty), |whole, (index, member)| {
                    let member = self.evaluate(member);
                    if ty.is_vector() {
                        let index = self.builder().number(Type::I32, index);
                        self.compute_once(Op::InsertLane, ty, &[whole, member, index])
                    } else {
                        self.compute_once(Op::InsertMember([index].into()), ty, &[whole, member])
                    }
                })
            }
            (constant, _) => self.body.function.constant(ty, constant.unwrap_or(Constant::Undef)),
        }
    }

    fn compute_once(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let body = &mut self.body;
        *body.computed.entry((op.clone(), ty, args.to_vec())).or_insert_with(|| {
            *body.prologue.push_mut(body.function.add(Node::new(op, ty, args, body.origin)))
        })
    }
}
