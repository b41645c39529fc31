//! Finds the instructions that stand for several, and has each expanded.

use trilane_ir::{
    Build, Builder, Error, Flags, Function, Global, IntPredicate, Module, Node, Op, Type, Value,
    verify_function,
};

use super::expect;
use super::intrinsic::{Call, Expander, Library};
use crate::description::{Description, Facilities};

/// Expands calls of intrinsics, idle assembly and `cmpxchg`.
pub(crate) fn expand_calls(module: &mut Module, target: Option<&Description>) -> Result<(), Error> {
    expand_chosen(module, target, true, |it| {
        it.intrinsic().is_some() || it.inline_assembly().is_some()
    })
}

/// Expands the calls of those intrinsics that LLVM 19 lacks, so that it reads the module's text.
pub fn expand_newer_intrinsics(module: &mut Module) -> Result<(), Error> {
    #[rustfmt::skip]
const NEWER: &[&str] = &[
    "atan2", "clmul", "experimental.vector.extract.last.active", "masked.sdiv", "masked.srem",
    "masked.udiv", "masked.urem", "modf", "nvvm.barrier.cta.sync.aligned.all", "sincos",
    "stepvector", "vector.extract.last.active", "vector.splice.left", "vector.splice.right",
];
    expand_chosen(module, None, false, |it| it.intrinsic().is_some_and(|it| NEWER.contains(&it)))
}

/// Expands the calls of what `is_chosen`; and if this `is_lowering`, `cmpxchg` and hints too.
fn expand_chosen(
    module: &mut Module,
    target: Option<&Description>,
    is_lowering: bool,
    is_chosen: fn(&Global) -> bool,
) -> Result<(), Error> {
    let is_special = Vec::from_iter(module.globals.values().map(is_chosen));
    let is_compound = |function: &Function, value: Value| match function[value].op {
        Op::CompareExchange(_) => is_lowering && function[value].ty.lane().is_none(),
        Op::Call(_) => function
            .callee(value)
            .is_some_and(|it| is_special.get(it.as_u32() as usize) == Some(&true)),
        _ => false,
    };
    let expects =
        is_lowering && module.globals.values().any(|it| it.name.starts_with("llvm.expect."));
    let bodies =
        module.bodies().filter(|(_, body)| body.instructions().any(|it| is_compound(body, it)));
    for symbol in Vec::from_iter(bodies.map(|it| it.0)) {
        let outcome = module.edit_body(symbol, |module, function| {
            if expects {
                expect::weigh_branches(module, function);
            }
            let (mut library, mut has_grown) = (Library::default(), false);
            let mut builder = Builder::new(module, &mut *function);
            builder.try_rewrite(|builder, value| {
                if !is_compound(builder.function, value) {
                    return Ok(true);
                }
                let before = builder.function.blocks[builder.block].len();
                let result =
                    expand(&mut Expander { builder, library: &mut library }, value, target)?;
                has_grown |= builder.function.blocks[builder.block].len() != before;
                Ok(result.map(|result| builder.replace(value, result)).is_none())
            })?;
            builder.finish();
            library.declare_in(module);
            // An expansion does not check the types that it is given.
            if has_grown { verify_function(module, function) } else { Ok(()) }
        });
        outcome.transpose()?;
    }
    Ok(())
}

/// What stands for `value`, unless it is to stay.
fn expand(
    expander: &mut Expander<'_, '_>,
    value: Value,
    target: Option<&Description>,
) -> Result<Option<Value>, Error> {
    let (module, Node { op, ty, args, flags, origin }) =
        (expander.builder.module, expander.builder.function[value].clone());
    expander.builder.flags = flags - Flags::TAIL - Flags::MUST_TAIL;
    let (Op::Call(signature), Some(callee)) = (&op, expander.builder.function.callee(value)) else {
        let old = expander.emit(op, expander.ty(args[1]), &args);
        let success = expander.compare(IntPredicate::Eq, old, args[1]);
        return Ok(Some(expander.pair(ty, old, success)));
    };
    let (callee, args) = (&module.globals[callee], &args[1..]);
    let Some(name) = callee.intrinsic() else {
        return Ok(callee.inline_assembly().and_then(|it| expander.statement(&it, ty, args)));
    };
    let facilities = target.map(|it| it.facilities).unwrap_or_default();
    if name == "eh.typeid.for" && facilities.contains(Facilities::UNWINDING) {
        return Ok(None);
    }
    if let Some(answer) = target.and_then(|target| {
        expander.ask_machine(&Call { name, ty, args, params: &signature.params }, target)
    }) {
        return Ok(Some(answer));
    }
    // Vectors keep their bits, and narrow integers are extended.
    let fits = |given: Type, own: Type| match own.is_vector() {
        true => {
            given.is_vector()
                && given.lane().is_some_and(|it| {
                    u64::from(it.bits(0) * given.lanes()) == 8 * module.size_of(own)
                })
        }
        false => {
            !given.is_vector() && given.int_bits().is_some_and(|it| Some(it) <= own.int_bits())
        }
    };
    let kept = target.and_then(|it| (it.intrinsics)(name)).filter(|&(_, own)| {
        args.len() == 2
            && args.iter().map(|&it| expander.ty(it)).chain([ty]).all(|it| fits(it, own))
    });
    let convert = |expander: &mut Expander<'_, '_>, value, to: Type| match to.is_vector() {
        true => expander.bitcast(value, to),
        false => expander.zext(value, to),
    };
    let result = match kept {
        Some((name, own)) => {
            let operands = [0, 1].map(|it| convert(expander, args[it], own));
            let result = expander.emit(Op::Intrinsic(name), own, &operands);
            Some(convert(expander, result, ty))
        }
        None => expander.intrinsic(&Call { name, ty, args, params: &signature.params }),
    };
    match result.filter(|&result| expander.ty(result) == ty) {
        Some(result) => Ok(Some(result)),
        None => {
            let message = format!(
                "the intrinsic `@{}` is not supported, or not with these types",
                callee.name.escape_debug()
            );
            Err(Error::new(message, module.place(origin).cloned()))
        }
    }
}
