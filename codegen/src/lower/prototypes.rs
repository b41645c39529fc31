//! Calls that do not match their callee's definition, as old C has them.
//!
//! Machines differ in which mismatches happen to work, so each such call is made to match: it is
//! variadic if the callee is, integers change their width, a missing argument is undefined and a
//! spare one is dropped. A value of another kind than the callee takes is refused.

use trilane_ir::{
    Build, Builder, CastOp, Error, Flags, Function, Module, Op, Parameter, Scalar, Signature,
    Symbol, Type, Value,
};

/// The variadic functions of the C library, by the number of their named parameters.
const VARIADIC: [&[&str]; 3] = [
    &["printf", "scanf"],
    &["asprintf", "dprintf", "fprintf", "fscanf", "sprintf", "sscanf"],
    &["snprintf"],
];

pub(super) fn match_calls(module: &mut Module) -> Result<(), Error> {
    let has_mismatch =
        |body: &Function| body.instructions().any(|it| wanted(module, body, it).is_some());
    for symbol in Vec::from_iter(module.bodies().filter(|it| has_mismatch(it.1)).map(|it| it.0)) {
        let mut body = module.globals[symbol].body().cloned().unwrap_or_default();
        let mut builder = Builder::new(module, &mut body);
        builder.try_rewrite(|builder, call| {
            match wanted(builder.module, builder.function, call) {
                Some((callee, signature)) => {
                    adapt(builder, call, callee, signature).map(|()| false)
                }
                None => Ok(true),
            }
        })?;
        builder.finish();
        module.globals[symbol].definition = body.into();
    }
    Ok(())
}

/// The callee, and the signature that the call should have, if it has another.
fn wanted(module: &Module, body: &Function, call: Value) -> Option<(Symbol, Signature)> {
    let (Op::Call(given), Some(callee)) = (&body[call].op, body.callee(call)) else { return None };
    let global = &module.globals[callee];
    let Some(Function { signature: own, .. }) =
        global.body().filter(|_| !global.linkage.is_interposable())
    else {
        let named = VARIADIC.iter().position(|names| names.contains(&&*global.name))? + 1;
        let variadic = Some(named as u32);
        return (!global.is_defined() && given.variadic != variadic && given.params.len() >= named)
            .then(|| (callee, Signature { variadic, ..given.as_ref().clone() }));
    };
    let same = |(own, given): (&Parameter, &Parameter)| {
        (own.ty, own.by_value.is_some()) == (given.ty, given.by_value.is_some())
    };
    let matches = own.variadic == given.variadic
        && own.result() == given.result()
        && (own.variadic.is_some() || own.params.len() == given.params.len())
        && own.params.iter().zip(&given.params).all(same);
    // A call that is lowered already has a result of its own.
    if matches || given.landing.is_some() {
        return None;
    }
    let unnamed = given.params.iter().skip(own.params.len()).filter(|_| own.variadic.is_some());
    let params = own.params.iter().chain(unnamed).map(|it| it.passing()).collect();
    let results = own.results.iter().map(|it| it.passing()).collect();
    Some((
        callee,
        Signature {
            params,
            results,
            variadic: own.variadic,
            convention: own.convention,
            ..Signature::default()
        },
    ))
}

fn adapt(
    builder: &mut Builder<'_, &mut Function>,
    call: Value,
    callee: Symbol,
    signature: Signature,
) -> Result<(), Error> {
    let (module, node) = (builder.module, builder.function[call].clone());
    let refusal = |what: &str, given: Type, wanted: Type| {
        let [given, wanted] = [given, wanted].map(|ty| module.aggregates.describe(ty));
        let name = &module.globals[callee].name;
        let message = format!(
            "this call does not match the definition of `{name}`: {what} is `{given}` here, and `{wanted}` there"
        );
        Error::new(message, module.place(node.origin).cloned())
    };
    let mut args = Vec::new();
    for (index, parameter) in signature.params.iter().enumerate() {
        args.push(match node.args.get(index + 1) {
            Some(&given) => convert(builder, given, parameter.ty).ok_or_else(|| {
                refusal(&format!("argument {}", index + 1), builder.ty(given), parameter.ty)
            })?,
            None => builder.undef(parameter.ty),
        });
    }
    let result = builder.call(signature, node.args[0], &args);
    builder.function[result].flags = node.flags & Flags::TAIL;
    if node.ty != Type::Void {
        let converted = match builder.ty(result) {
            Type::Void => builder.undef(node.ty),
            own => convert(builder, result, node.ty)
                .ok_or_else(|| refusal("the result", node.ty, own))?,
        };
        builder.replace(call, converted);
    }
    Ok(())
}

/// `value` as another type that travels in the same register.
fn convert(builder: &mut Builder<'_, &mut Function>, value: Value, to: Type) -> Option<Value> {
    use Scalar::{Int, Pointer};
    let (from, address) = (builder.ty(value), builder.module.index_type());
    Some(match (from, to) {
        _ if from == to => value,
        (Type::Scalar(Int(_)), Type::Scalar(Int(_))) => builder.sext(value, to),
        (Type::Scalar(Pointer(_)), Type::Scalar(Int(_))) => {
            builder.cast(CastOp::PtrToInt, value, to)
        }
        (Type::Scalar(Int(_)), Type::Scalar(Pointer(_))) => {
            let bits = builder.sext(value, address);
            builder.cast(CastOp::IntToPtr, bits, to)
        }
        (Type::Scalar(Pointer(from)), Type::Scalar(Pointer(space))) => {
            builder.cast(CastOp::AddressSpace { from, to: space }, value, to)
        }
        (Type::Vector(..), Type::Vector(..))
            if builder.module.size_of(from) == builder.module.size_of(to) =>
        {
            builder.bitcast(value, to)
        }
        _ => return None,
    })
}
