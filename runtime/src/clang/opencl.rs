//! What OpenCL C has and our kernels lack, rewritten in clang's IR.

use std::sync::Arc;

use trilane_ir::{
    BinaryOp, Build, Builder, CastOp, Constant, Definition, Function, Global, IntPredicate,
    Linkage, Module, Op, Origin, Parameter, SHARED_SPACE, Scalar, Symbol, Type, Value, Variable,
};

/// The variable that holds the number of a launch's dimensions, or 0 if they are to be inferred.
pub(crate) const WORK_DIMENSIONS: &str = "__trilane_work_dim";

/// The variable that holds a launch's three offsets, in a program that is compiled for them.
pub(crate) const GLOBAL_OFFSET: &str = "__trilane_global_offset";

pub(crate) fn adapt(module: &mut Module) {
    module.globals.keys().for_each(|it| _ = module.edit_body(it, guard_divisions));
    copy_called_kernels(module);
    place_local_arguments(module);
    for (name, size) in [(WORK_DIMENSIONS, 4), (GLOBAL_OFFSET, 24)] {
        let Some(symbol) = module.find(name) else { continue };
        let word = Variable { size, align: size.min(8) as u32, ..Variable::default() };
        (module.globals[symbol].linkage, module.globals[symbol].definition) =
            (Linkage::Weak, Definition::Variable(Some(word)));
    }
    if let Some(printf) = module.find("printf") {
        module.globals.keys().for_each(|it| {
            _ = module.edit_body(it, |module, body| print_lanes(module, body, printf))
        });
    }
}

/// A division by zero, or one that overflows, gives some value and no fault.
fn guard_divisions(module: &mut Module, body: &mut Function) {
    let mut builder = Builder::new(module, body);
    builder.rewrite(|builder, value| {
        let (Op::Binary(op), &[dividend, divisor]) =
            (&builder.function[value].op, &builder.function[value].args[..])
        else {
            return true;
        };
        let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        if (is_signed || matches!(op, BinaryOp::UDiv | BinaryOp::URem))
            && builder.function.as_constant(divisor).is_none()
        {
            let mut faults = builder.compare(IntPredicate::Eq, divisor, 0);
            if is_signed {
                let least = -1_i64 << (builder.lane_bits(builder.ty(divisor)).min(64) - 1);
                let [is_least, negates] = [(dividend, least), (divisor, -1)]
                    .map(|(it, number)| builder.compare(IntPredicate::Eq, it, number));
                let overflows = builder.and(is_least, negates);
                faults = builder.or(faults, overflows);
            }
            builder.function[value].args[1] = builder.select(faults, 1, divisor);
        }
        true
    });
    builder.finish();
}

/// A kernel that another calls is an ordinary function there.
fn copy_called_kernels(module: &mut Module) {
    let callees =
        module.bodies().flat_map(|(_, body)| body.instructions().filter_map(|it| body.callee(it)));
    let called =
        std::collections::BTreeSet::from_iter(callees.filter(|&it| module.globals[it].kernel));
    for kernel in called {
        let Global { name, origin, .. } = &module.globals[kernel];
        let Some(mut body) = module.globals[kernel].body().cloned() else { continue };
        body.signature.convention = 0;
        let copy = module.add_internal(&format!("{name}.called"), body.into(), *origin);
        for body in module.globals.values_mut().filter_map(Global::body_mut) {
            for call in
                Vec::from_iter(body.instructions().filter(|&it| body.callee(it) == Some(kernel)))
            {
                body[call].args[0] = body.constant(Type::PTR, Constant::Address(copy, 0));
                if let Op::Call(signature) = &mut body[call].op {
                    Arc::make_mut(signature).convention = 0;
                }
            }
        }
    }
}

/// A host cannot point into a block's memory, so the argument for a `__local` pointer is an offset
/// in bytes into the launch's dynamic shared memory.
fn place_local_arguments(module: &mut Module) {
    const NAME: &str = "__trilane_local_memory";
    const LOCAL: Type = Type::Scalar(Scalar::Pointer(SHARED_SPACE));
    let memory = module.find(NAME).unwrap_or_else(|| {
        let global = Global::new(NAME, Definition::Variable(None), Origin::UNKNOWN);
        module.add(Global { space: SHARED_SPACE, ..global })
    });
    for symbol in module.globals.keys() {
        let Global { kernel: true, origin, .. } = module.globals[symbol] else { continue };
        module.edit_body(symbol, |module, body| {
            let mut builder = Builder::new(module, body);
            builder.origin = origin;
            for (index, pointer) in builder.function.params.clone().into_iter().enumerate() {
                if builder.ty(pointer) != LOCAL {
                    continue;
                }
                let given = builder.renew_parameter(index);
                let offset =
                    builder.emit_in_prologue(Op::Cast(CastOp::PtrToInt), Type::I64, &[given]);
                let start = builder.constant(LOCAL, Constant::Address(memory, 0));
                let placed =
                    builder.emit_in_prologue(Op::Offset { stride: 1 }, LOCAL, &[start, offset]);
                builder.replace(pointer, placed);
            }
            builder.finish();
        });
    }
}

/// The format that prints each lane of a `%vN` as a value of its own, with commas between.
fn format_for_lanes(format: &str) -> String {
    let mut parts = format.split("%%").map(|part| {
        let mut conversions = part.split('%');
        let start = conversions.next().unwrap_or_default().to_owned();
        conversions.fold(start, |done, conversion| {
            let split = || {
                let (field, rest) = conversion.split_at(conversion.find(char::is_alphabetic)?);
                let rest = rest.strip_prefix('v')?;
                let (lanes, rest) = rest.split_at(rest.find(char::is_alphabetic)?);
                let rest = rest.strip_prefix("hl").unwrap_or(rest);
                let (kind, after) =
                    rest.split_at_checked(rest.find(|it| !"hl".contains(it))? + 1)?;
                Some(
                    vec![format!("%{field}{kind}"); lanes.parse::<usize>().ok()?.min(16)].join(",")
                        + after,
                )
            };
            done + &split().unwrap_or_else(|| format!("%{conversion}"))
        })
    });
    let first = parts.next().unwrap_or_default();
    parts.fold(first, |done, part| done + "%%" + &part)
}

fn print_lanes(module: &mut Module, body: &mut Function, printf: Symbol) {
    let has_vector = |call: Value| body[call].args.iter().any(|&it| body[it].ty.is_vector());
    let mut calls = Vec::from_iter(
        body.instructions().filter(|&it| body.callee(it) == Some(printf) && has_vector(it)),
    );
    calls.retain(|&call| {
        let Some(old) = body.as_symbol(body[call].args[1]) else { return false };
        let Global { space, origin, .. } = module.globals[old];
        let Some(text) = module.globals[old].variable() else { return false };
        let bytes = format_for_lanes(&String::from_utf8_lossy(&text.bytes)).into_bytes();
        let text = Variable { size: bytes.len() as u64 + 1, bytes, ..text.clone() };
        let new = module.add_internal("format", Definition::Variable(Some(text)), origin);
        module.globals[new].space = space;
        body[call].args[1] = body.constant(body[body[call].args[1]].ty, Constant::Address(new, 0));
        true
    });
    calls.sort_unstable();
    let mut builder = Builder::new(module, body);
    builder.rewrite(|builder, call| {
        if calls.binary_search(&call).is_ok() {
            let given = Vec::from_iter(builder.function[call].args.drain(2..));
            for argument in given {
                for index in 0..builder.ty(argument).lanes() {
                    let lane = builder.element(argument, index);
                    let promoted = match builder.ty(lane) {
                        ty if ty.is_float() => builder.cast(CastOp::FpExt, lane, Type::F64),
                        Type::I8 | Type::I16 => builder.sext(lane, Type::I32),
                        _ => lane,
                    };
                    builder.function[call].args.push(promoted);
                }
            }
            let params = Vec::from_iter(
                builder.function[call].args[1..].iter().map(|&it| Parameter::new(builder.ty(it))),
            );
            if let Op::Call(signature) = &mut builder.function[call].op {
                Arc::make_mut(signature).params = params;
            }
        }
        if builder.function.callee(call) != Some(printf) || builder.ty(call) != Type::I32 {
            return true;
        }
        // OpenCL's gives 0 or -1, where C's gives a count.
        let count = builder.insert(builder.function[call].clone());
        let status = builder.ashr(count, 31);
        builder.replace(call, status);
        false
    });
    builder.finish();
}
