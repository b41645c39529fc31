//! Turns a kernel's `printf` into the driver's `vprintf`, which prints each call in one piece
//! however many threads run. It takes the values in a buffer, each at its natural alignment.

use trilane_ir::{
    Access, Build, Builder, Constant, Function, Module, Op, Signature, Symbol, Type, Value,
};

/// Redirects the calls of `printf` to `vprintf`.
pub(super) fn redirect(module: &mut Module, printf: Symbol, vprintf: Symbol) {
    for symbol in module.globals.keys() {
        module.edit_body(symbol, |module, body| {
            let mut builder = Builder::new(module, body);
            builder.rewrite(|builder, call| {
                let is_printf = builder.function.callee(call) == Some(printf)
                    && builder.function[call].args.len() > 1;
                if is_printf {
                    let packed = pack(builder, call, vprintf);
                    builder.replace(call, packed);
                }
                !is_printf
            });
            builder.finish();
        });
    }
}

/// Makes code that names `old` name `new`.
pub(super) fn rename(module: &mut Module, old: Symbol, new: Symbol) {
    for body in module.globals.values_mut().filter_map(|it| it.body_mut()) {
        body.rewrite_nodes(|node| {
            if node.op == Op::Const(Constant::Address(old, 0)) {
                node.op = Op::Const(Constant::Address(new, 0));
            }
        });
    }
}

/// Emits what stands for one call.
fn pack(builder: &mut Builder<'_, &mut Function>, call: Value, vprintf: Symbol) -> Value {
    let (args, mut size) = (builder.function[call].args.clone(), 0_u64);
    let buffer = builder.alloca(0, 8);
    for &value in &args[2..] {
        let ty = builder.ty(value);
        // No conversion reads an aggregate.
        if ty.lane().is_none() {
            continue;
        }
        let bytes = builder.module.size_of(ty).next_power_of_two().max(4);
        let offset = size.next_multiple_of(bytes.min(8));
        let at = builder.field(buffer, offset);
        builder.store(at, value, Access::aligned(bytes.min(8) as u32));
        size = offset + bytes;
    }
    builder.function[buffer].op = Op::Alloca { size, align: 8 };
    let signature = Signature::new([builder.ty(args[1]), Type::PTR], builder.ty(call));
    let callee = builder.symbol(vprintf);
    builder.call(signature, callee, &[args[1], buffer])
}
