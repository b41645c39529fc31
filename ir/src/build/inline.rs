//! Puts a function's body in the place of a call.

use std::borrow::BorrowMut;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::ReservedValue;

use super::{Build, Builder};
use crate::{Block, Flags, Function, Node, Op, Parameter, Type, Value};

impl<F: BorrowMut<Function>> Builder<'_, F> {
    /// Emits `callee` for `call`, which [`rewrite`](Self::rewrite) has offered and must not keep.
    /// The callee has the call's types and no landing pads. Its fixed allocas join the caller's frame.
    pub fn inline(&mut self, call: Value, callee: &Function) {
        let Node { ty, args, .. } = self.body()[call].clone();
        let pass = |(parameter, &given): (&Parameter, _)| {
            parameter.by_value.map_or(given, |object| self.copy_object(given, object))
        };
        let arguments: Vec<_> = callee.signature.params.iter().zip(&args[1..]).map(pass).collect();
        let (function, mut values) =
            (self.body(), SecondaryMap::with_default(Value::reserved_value()));
        let mut blocks = SecondaryMap::with_default(Block::reserved_value());
        callee.params.iter().zip(arguments).for_each(|(&own, given)| values[own] = given);
        callee.layout.iter().for_each(|&own| blocks[own] = function.add_block());
        callee.instructions().for_each(|own| values[own] = function.add(callee[own].clone()));
        self.jump(blocks[callee.entry()]);

        let ([after], mut exits, mut results) = (self.new_blocks(), Vec::new(), Vec::new());
        let function = self.function.borrow_mut();
        for &block in &callee.layout {
            for &own in &callee.blocks[block] {
                let translate = |&arg: &Value| match callee.as_constant(arg) {
                    Some(constant) => function.constant(callee[arg].ty, constant.clone()),
                    None => values[arg],
                };
                let args = callee[own].args.iter().map(translate).collect();
                let node = &mut function[values[own]];
                node.args = args;
                node.flags.remove(Flags::TAIL | Flags::MUST_TAIL);
                node.op.successors_mut().for_each(|target| *target = blocks[*target]);
                match &mut node.op {
                    Op::Phi(sources) => sources.iter_mut().for_each(|it| *it = blocks[*it]),
                    Op::Return => {
                        exits.push(blocks[block]);
                        results.extend(node.args.drain(..));
                        node.op = Op::Jump(after);
                    }
                    _ => {}
                }
                match callee.alloca_bytes(own).filter(|_| block == callee.entry()) {
                    Some(_) => self.prologue.push(values[own]),
                    None => function.blocks[blocks[block]].push(values[own]),
                }
            }
        }
        self.block = after;
        if ty != Type::Void {
            let result = if exits.is_empty() {
                self.undef(ty)
            } else {
                self.emit(Op::Phi(exits), ty, &results)
            };
            self.replace(call, result);
        }
    }
}
