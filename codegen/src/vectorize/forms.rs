//! Vector forms of the library's arithmetic, for a processor that does it in software.
//!
//! `expf.lanes` takes a vector and a mask. It is `expf`, widened, so the two give the same bits.
//! A program only declares the forms; the library's builder defines those that it uses.

use trilane_ir::{
    Attributes, BinaryOp, Build, Builder, CastOp, Definition, Function, Linkage, Module, Node, Op,
    Origin, Signature, Symbol, Type, UnaryOp,
};

use super::plan::spine;
use super::{Processor, Run, Seed, Shape, Shapes, canonicalize, editing, finish, widen};
use crate::description::{Description, Legality, Types};
use crate::{Options, opt};

const SUFFIX: &str = ".lanes";
/// How deeply a function's own helpers become part of its form.
const INLINED_DEPTH: usize = 3;

/// The functions that have forms, with their result and parameters. `l` is an `i64`, or a double's bits.
const FORMS: &[(&str, &str)] = &[
    ("__adddf3 __subdf3 __muldf3 __divdf3 __udivdi3 __divdi3 __umoddi3 __moddi3", "lll"),
    ("__trilane_sqrt_f64 __trilane_floor_f64 __trilane_ceil_f64", "ll"),
    ("__trilane_trunc_f64 __trilane_round_f64 __trilane_rint_f64", "ll"),
    ("__fixdfdi __fixunsdfdi __floatdidf __floatundidf", "ll"),
    ("__ltdf2", "ill"),
    ("__fixdfsi __fixunsdfsi", "il"),
    ("__floatsidf __floatunsidf", "li"),
    ("__extendsfdf2", "lf"),
    ("__truncdfsf2", "fl"),
    ("expf exp2f logf log2f log10f sinf cosf", "ff"),
    ("powf", "fff"),
];

fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    FORMS.iter().flat_map(|&(names, shape)| names.split(' ').map(move |name| (name, shape)))
}

/// The signature of a scalar function, or with `lanes` that of its form.
fn signature(shape: &str, lanes: Option<u32>) -> Signature {
    let mut types = shape.chars().map(|letter| match letter {
        'i' => Type::I32,
        'l' => Type::I64,
        _ => Type::F32,
    });
    let wide = |ty: Type| lanes.map_or(ty, |lanes| ty.with_lanes(lanes));
    let result = types.next().map_or(Type::Void, wide);
    let mut signature = Signature::new(types.chain(lanes.map(|_| Type::I1)).map(wide), result);
    signature.attributes = Attributes::pure();
    signature
}

/// Lets the module's vector code call the forms, if the target has vectors and no doubles.
pub(crate) fn declare_forms(module: &mut Module, legality: &Legality) {
    if legality.vector_bits > 0 && !legality.types.contains(Types::F64) {
        for (name, shape) in all() {
            let signature = signature(shape, Some(legality.vector_bits / 32));
            module.declare(&format!("{name}{SUFFIX}"), &signature, Origin::UNKNOWN);
        }
    }
}

pub(super) fn are_declared(module: &Module) -> bool {
    find(module, "__adddf3").is_some()
}

pub(super) fn find<'m>(module: &'m Module, name: &str) -> Option<(Symbol, &'m Signature)> {
    let symbol = module.find(&format!("{name}{SUFFIX}"))?;
    let Definition::Function(signature, _) = &module.globals[symbol].definition else {
        return None;
    };
    Some((symbol, signature))
}

/// The function that does the work of `node`, if that has a form.
pub(super) fn name_for(module: &Module, function: &Function, node: &Node) -> Option<&'static str> {
    use {BinaryOp::*, CastOp::*};
    let from = function[*node.args.first()?].ty;
    Some(match (&node.op, from, node.ty) {
        (Op::Call(call), ..) => {
            let callee = &module.globals[function.as_symbol(node.args[0])?];
            let (name, shape) = all().find(|it| it.0 == callee.name)?;
            // The program's own function of that name is not the library's.
            let is_ours = !callee.is_defined();
            return (is_ours && call.matches(&signature(shape, None))).then_some(name);
        }
        (Op::Binary(op), Type::F64, _) => match op {
            FAdd => "__adddf3",
            FSub => "__subdf3",
            FMul => "__muldf3",
            FDiv => "__divdf3",
            _ => return None,
        },
        (Op::Binary(op), Type::I64, _) if function.as_constant(node.args[1]).is_none() => {
            match op {
                UDiv => "__udivdi3",
                SDiv => "__divdi3",
                URem => "__umoddi3",
                SRem => "__moddi3",
                _ => return None,
            }
        }
        (Op::Unary(op), Type::F64, _) => match op {
            UnaryOp::Sqrt => "__trilane_sqrt_f64",
            UnaryOp::Floor => "__trilane_floor_f64",
            UnaryOp::Ceil => "__trilane_ceil_f64",
            UnaryOp::Trunc => "__trilane_trunc_f64",
            UnaryOp::Round => "__trilane_round_f64",
            UnaryOp::RoundEven => "__trilane_rint_f64",
            _ => return None,
        },
        (Op::Cast(FpExt), Type::F32, Type::F64) => "__extendsfdf2",
        (Op::Cast(FpTrunc), Type::F64, Type::F32) => "__truncdfsf2",
        (Op::Cast(FpToSi), Type::F64, Type::I32) => "__fixdfsi",
        (Op::Cast(FpToUi), Type::F64, Type::I32) => "__fixunsdfsi",
        (Op::Cast(FpToSi), Type::F64, Type::I64) => "__fixdfdi",
        (Op::Cast(FpToUi), Type::F64, Type::I64) => "__fixunsdfdi",
        (Op::Cast(SiToFp), Type::I32, Type::F64) => "__floatsidf",
        (Op::Cast(UiToFp), Type::I32, Type::F64) => "__floatunsidf",
        (Op::Cast(SiToFp), Type::I64, Type::F64) => "__floatdidf",
        (Op::Cast(UiToFp), Type::I64, Type::F64) => "__floatundidf",
        _ => return None,
    })
}

/// The name of the scalar function, if `name` is that of a vector form.
pub fn scalar_name(name: &str) -> Option<&str> {
    name.strip_suffix(SUFFIX).filter(|&scalar| all().any(|it| it.0 == scalar))
}

/// Defines the vector form called `name`, from the scalar function in the same module. If that is
/// only declared there, the form calls it for each lane. Gives `None` if no form has this name.
pub fn define_vector_form(
    module: &mut Module,
    name: &str,
    options: &Options<'_>,
) -> Option<Symbol> {
    let (scalar, shape) = all().find(|it| Some(it.0) == scalar_name(name))?;
    let target = options.target();
    let processor = Processor::new(module, &target.legality);
    let callee = module.declare(scalar, &signature(shape, None), Origin::UNKNOWN);
    let own = signature(shape, Some(processor.lanes));
    let symbol = module.declare(name, &own, Origin::UNKNOWN);
    let one_lane = flattened(module, &target, callee, signature(shape, None))?;
    let seeds = std::iter::repeat(Seed { shape: Shape::Varying, is_small: false });
    let shapes = Shapes::new(&one_lane, seeds, module.pointer_bits, processor.lanes);

    let mut builder = Builder::new(module, Function::new(own.clone(), Origin::UNKNOWN));
    let (parameters, result) = (builder.function.params.clone(), builder.local(own.result()));
    let (&mask, arguments) = parameters.split_last()?;
    let run = Run { arguments, mask: Some(mask), phases: None, harmless: &[] };
    widen(&mut builder, &shapes, processor, run, &mut |widener, value| {
        if let Node { op: Op::Return, args, .. } = &one_lane[value]
            && let [returned] = args[..]
        {
            let lanes = widener.vector(returned);
            widener.builder.set(result, lanes);
        }
        false
    });
    let result = builder.get(result);
    builder.effect(Op::Return, &[result]);
    let body = finish(builder);
    (module.globals[symbol].definition, module.globals[symbol].linkage) =
        (body.into(), Linkage::Weak);
    Some(symbol)
}

/// A call of `callee` as one function with one return. A helper that only some paths call is for
/// rare operands, and stays a call.
fn flattened(
    module: &Module,
    target: &Description,
    callee: Symbol,
    signature: Signature,
) -> Option<Function> {
    let mut builder = Builder::new(module, Function::new(signature.clone(), Origin::UNKNOWN));
    let (address, arguments) = (builder.symbol(callee), builder.function.params.clone());
    let result = builder.call(signature, address, &arguments);
    builder.effect(Op::Return, &[result]);
    let mut function = builder.finish();
    for _ in 0..INLINED_DEPTH {
        let certain =
            Vec::from_iter(spine(&function).into_iter().flat_map(|it| function.blocks[it].clone()));
        let (mut builder, start) = editing(module, function);
        builder.rewrite(|builder, call| {
            let callee = builder.function.callee(call).filter(|_| certain.contains(&call));
            callee
                .and_then(|it| module.globals[it].body())
                .map(|body| builder.inline(call, body))
                .is_none()
        });
        builder.jump(start);
        function = finish(builder);
    }
    opt::reduce(&mut function, &mut opt::Context::new(module, target, Default::default()));
    canonicalize(module, function).ok()
}
