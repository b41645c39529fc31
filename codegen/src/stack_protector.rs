//! Stack protectors: a secret word above a function's variables, which is checked as it returns.

use trilane_ir::{
    Access, Build, Builder, Definition, Flags, Function, FunctionFlags, Global, IntPredicate,
    Module, Op, Origin, Signature, Symbol, Type,
};

use crate::description::{Description, Facilities};

const PROTECTED: FunctionFlags =
    FunctionFlags::SSP.union(FunctionFlags::SSPSTRONG).union(FunctionFlags::SSPREQ);
const FAIL: &str = "__stack_chk_fail";

/// The function that reads the secret, or else the variable that holds it.
fn secret(target: &Description) -> (&'static str, Definition) {
    match target.facilities.contains(Facilities::SYSTEM_REGISTERS) {
        true => ("trilane.stack_guard", Definition::Function(Signature::new([], Type::PTR), None)),
        false => ("__stack_chk_guard", Definition::Variable(None)),
    }
}

/// Declares what [`protect`] will name.
pub(crate) fn declare(module: &mut Module, target: &Description) {
    if target.facilities.contains(Facilities::FRAMES)
        && module.bodies().any(|it| it.1.signature.has(PROTECTED))
    {
        module.declare(FAIL, &Signature::default(), Origin::UNKNOWN);
        let (name, definition) = secret(target);
        module
            .find(name)
            .unwrap_or_else(|| module.add(Global::new(name, definition, Origin::UNKNOWN)));
    }
}

/// Guards a function that asks for it, unless it may do without and keeps no variable in memory.
pub(crate) fn protect(function: &mut Function, module: &Module, target: &Description) {
    let has_variables =
        || function.instructions().any(|it| matches!(function[it].op, Op::Alloca { .. }));
    let signature = &function.signature;
    if signature.has(PROTECTED)
        && (signature.has(FunctionFlags::SSPREQ) || has_variables())
        && let Some((secret, fail)) = module.find(secret(target).0).zip(module.find(FAIL))
    {
        guard(Builder::new(module, function), secret, fail);
    }
}

fn guard(mut builder: Builder<'_, &mut Function>, secret: Symbol, fail: Symbol) {
    let access = Access { volatile: true, ..Access::aligned(builder.module.pointer_bits / 8) };
    let read_secret = |builder: &mut Builder<'_, &mut Function>| {
        let address = builder.symbol(secret);
        match &builder.module.globals[secret].definition {
            Definition::Function(signature, _) => builder.call(signature.clone(), address, &[]),
            _ => builder.load(Type::PTR, address, access),
        }
    };
    // Frame layout may put slots in any order, so the variables and the word become one.
    let (entry, mut end, mut most) = (builder.function.entry(), 0u64, access.align);
    let mut offsets = Vec::new();
    // Buffers lie next to the word, so that an overrun comes to it before any scalar.
    let mut variables = builder.function.blocks[entry].clone();
    variables.sort_by_key(|&it| match builder.function[it].op {
        Op::Alloca { size, align } => (size > align.into(), size),
        _ => (false, 0),
    });
    for value in variables {
        if let (Op::Alloca { align, .. }, Some(bytes), Type::PTR) =
            (&builder.function[value].op, builder.function.alloca_bytes(value), builder.ty(value))
        {
            let start = end.checked_next_multiple_of((*align).into()).unwrap_or(end);
            offsets.push((value, start));
            (end, most) = (start.saturating_add(bytes).min(1 << 62), most.max(*align));
        }
    }
    let end = end.next_multiple_of(access.align.into());
    let body = std::mem::take(&mut builder.function.blocks[entry]);
    let one = builder.number(Type::I32, 1);
    let all = builder.emit(
        Op::Alloca { size: end + u64::from(access.align), align: most },
        Type::PTR,
        &[one],
    );
    for (variable, offset) in offsets {
        let address = builder.field(all, offset);
        builder.replace(variable, address);
    }
    let (word, value) = (builder.field(all, end), read_secret(&mut builder));
    builder.store(word, value, access);
    builder.function.blocks[entry].extend(body);

    let mut is_checked = false;
    builder.rewrite(|builder, value| {
        let node = &builder.function[value];
        let (returns, must_jump) = (node.op == Op::Return, node.flags.contains(Flags::MUST_TAIL));
        if must_jump || returns && !is_checked {
            let (found, wanted) = (builder.load(Type::PTR, word, access), read_secret(builder));
            let is_intact = builder.compare(IntPredicate::Eq, found, wanted);
            let [intact, smashed] = builder.new_blocks();
            builder.effect(Op::Branch([intact, smashed], Some([1 << 20, 1])), &[is_intact]);
            builder.block = smashed;
            let fail = builder.symbol(fail);
            builder.call(Signature::default(), fail, &[]);
            builder.effect(Op::Unreachable, &[]);
            builder.block = intact;
        }
        is_checked = must_jump;
        true
    });
    builder.finish();
}
