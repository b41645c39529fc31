//! Turns a kernel's `printf` into the driver's `vprintf`, which prints each call in one piece
//! however many threads run. It takes the values in a buffer, each at its natural alignment.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use trilane_ir::{
    Access, Constant, Definition, Function, Module, Node, Op, Signature, Symbol, Type, Value,
};

/// Redirects the calls of `printf` to `vprintf`.
pub(super) fn redirect(module: &mut Module, printf: Symbol, vprintf: Symbol) {
    for global in module.globals.values_mut() {
        let Definition::Function(_, Some(body)) = &mut global.definition else { continue };
        let is_printf = |&call: &Value| match (&body[call].op, &body[call].args[..]) {
            (Op::Call(_), &[callee, _, ..]) => {
                body.as_constant(callee) == Some(&Constant::Address(printf, 0))
            }
            _ => false,
        };
        let found: FxHashSet<_> = body.instructions().filter(is_printf).collect();
        if found.is_empty() {
            continue;
        }
        let mut buffers = Vec::new();
        for block in body.layout.clone() {
            for value in std::mem::take(&mut body.blocks[block]) {
                if found.contains(&value) {
                    let (buffer, stores) = pack(body, value, vprintf);
                    buffers.push(buffer);
                    body.blocks[block].extend(stores);
                }
                body.blocks[block].push(value);
            }
        }
        let entry = body.entry();
        body.blocks[entry].splice(..0, buffers);
    }
}

/// Makes code that names `old` name `new`.
pub(super) fn rename(module: &mut Module, old: Symbol, new: Symbol) {
    for global in module.globals.values_mut() {
        let Definition::Function(_, Some(body)) = &mut global.definition else { continue };
        body.rewrite_nodes(|node| {
            if node.op == Op::Const(Constant::Address(old, 0)) {
                node.op = Op::Const(Constant::Address(new, 0));
            }
        });
    }
}

/// Rewrites one call. Returns its buffer, and the instructions that fill it.
fn pack(body: &mut Function, call: Value, vprintf: Symbol) -> (Value, Vec<Value>) {
    let Node { args, origin, ty, .. } = body[call].clone();
    let one = body.constant(Type::I64, Constant::Bits(1));
    let buffer = body.add(Node::new(Op::Alloca { size: 0, align: 8 }, Type::PTR, &[one], origin));
    let (mut stores, mut size) = (Vec::new(), 0_u64);
    for &value in &args[2..] {
        let ty = body[value].ty;
        // No conversion reads an aggregate.
        let Some(lane) = ty.lane() else { continue };
        let bytes = u64::from(lane.bits(64) * ty.lanes()).div_ceil(8).next_power_of_two().max(4);
        let align = bytes.min(8);
        let offset = size.next_multiple_of(align);
        let index = body.constant(Type::I64, Constant::Bits(offset));
        let at = body.add(Node::new(Op::Offset { stride: 1 }, Type::PTR, &[buffer, index], origin));
        let store = Op::Store(Access::aligned(align as u32));
        stores.extend([at, body.add(Node::new(store, Type::Void, &[at, value], origin))]);
        size = offset + bytes;
    }
    body[buffer].op = Op::Alloca { size, align: 8 };
    let callee = body.constant(Type::PTR, Constant::Address(vprintf, 0));
    let signature = Signature::new([body[args[1]].ty, Type::PTR], ty);
    body[call] = Node::new(Op::Call(Arc::new(signature)), ty, &[callee, args[1], buffer], origin);
    (buffer, stores)
}
