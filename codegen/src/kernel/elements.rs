//! Takes a thread's own short vectors, such as OpenCL's `float4`, apart into their elements, since
//! the lanes are for threads.
//!
//! An operation extracts the elements of its operands and inserts those of its result, and the
//! optimiser then cancels the two. What is not known here keeps its vector.

use trilane_ir::{Access, Build, Builder, CastOp, Function, Module, Node, Op, Type, Value};

use crate::description::Description;
use crate::opt;
use crate::vectorize::{editing, finish};

/// OpenCL's longest vector.
const MAX_ELEMENTS: u32 = 16;

pub(super) fn split_vectors(module: &Module, target: &Description, function: Function) -> Function {
    let has_vector = |value: Value| {
        function[value].args.iter().chain([&value]).any(|&it| function[it].ty.is_vector())
    };
    if !function.instructions().any(has_vector) {
        return function;
    }
    // Phis become loads and stores, and are split as those are.
    let (mut builder, start) = editing(module, function);
    builder.rewrite(|builder, value| {
        let node = builder.function[value].clone();
        let Some(result) = split(builder, &node) else { return true };
        result.into_iter().for_each(|result| builder.replace(value, result));
        false
    });
    builder.jump(start);
    let mut function = finish(builder);
    opt::reduce(&mut function, &mut opt::Context::new(module, target, Default::default()));
    function
}

/// Emits what stands for `node` and gives its result, or does nothing and gives `None`.
fn split(builder: &mut Builder<'_>, node: &Node) -> Option<Option<Value>> {
    let types: Vec<_> = node.args.iter().map(|&it| builder.ty(it)).chain([node.ty]).collect();
    let vectors = || types.iter().filter(|ty| ty.is_vector());
    let count = vectors().map(|ty| ty.lanes()).max().filter(|&it| it <= MAX_ELEMENTS)?;
    let is_addressable = |ty: &Type| {
        matches!(ty.lane().map(|it| it.bits(builder.module.pointer_bits)), Some(8 | 16 | 32 | 64))
    };
    let (in_memory, element_type) = (vectors().all(is_addressable), node.ty.element());
    let (ty, args) = (node.ty, &node.args);
    Some(Some(match &node.op {
        &Op::Load(access) if in_memory && access.is_plain() => load(builder, ty, args[0], access),
        &Op::Store(access) if in_memory && access.is_plain() => {
            store(builder, args[0], args[1], access);
            return Some(None);
        }
        Op::Cast(CastOp::Bitcast)
            if types[0].is_vector() != ty.is_vector() || types[0].lanes() != ty.lanes() =>
        {
            let bytes = in_memory.then(|| builder.module.size_of(ty))?;
            let (place, access) = (builder.alloca(bytes, 8), Access::aligned(8));
            store(builder, place, args[0], access);
            load(builder, ty, place, access)
        }
        Op::Shuffle(picks) => {
            builder.vector_with(ty, |builder, index| match picks[index as usize] {
                Some(pick) if pick < types[0].lanes() => builder.element(args[0], pick),
                Some(pick) => builder.element(args[1], pick - types[0].lanes()),
                None => builder.undef(element_type),
            })
        }
        Op::Splat => builder.vector_with(ty, |_, _| args[0]),
        Op::ExtractLane if builder.function.as_bits(args[1]).is_none() => {
            (1..count).fold(builder.element(args[0], 0), |chosen, index| {
                let (is_it, other) =
                    (is_index(builder, args[1], index), builder.element(args[0], index));
                builder.select(is_it, other, chosen)
            })
        }
        Op::InsertLane if builder.function.as_bits(args[2]).is_none() => {
            builder.vector_with(ty, |builder, index| {
                let (is_it, old) =
                    (is_index(builder, args[2], index), builder.element(args[0], index));
                builder.select(is_it, args[1], old)
            })
        }
        Op::Unary(_)
        | Op::Binary(_)
        | Op::FusedMultiplyAdd
        | Op::Custom(_)
        | Op::FunnelLeft
        | Op::FunnelRight
        | Op::IntCompare(_)
        | Op::FloatCompare(_)
        | Op::Cast(_)
        | Op::Select
        | Op::Freeze
        | Op::Offset { .. } => builder.vector_with(ty, |builder, index| {
            let args = args.iter().map(|&it| builder.element(it, index)).collect();
            builder.insert(Node { ty: element_type, args, ..node.clone() })
        }),
        _ => return None,
    }))
}

fn is_index(builder: &mut Builder<'_>, value: Value, index: u32) -> Value {
    let wide = builder.zext(value, Type::I32);
    builder.compare(trilane_ir::IntPredicate::Eq, wide, index)
}

/// The address of an element of the `ty` at `pointer`, and an access to it.
fn locate(
    builder: &mut Builder<'_>,
    ty: Type,
    pointer: Value,
    mut access: Access,
    index: u32,
) -> (Value, Access) {
    let bytes = builder.module.size_of(ty.element());
    access.align = access.align.min(bytes as u32);
    (builder.field(pointer, bytes * u64::from(index)), access)
}

fn load(builder: &mut Builder<'_>, ty: Type, pointer: Value, access: Access) -> Value {
    builder.vector_with(ty, |builder, index| {
        let (at, access) = locate(builder, ty, pointer, access, index);
        builder.emit(Op::Load(access), ty.element(), &[at])
    })
}

fn store(builder: &mut Builder<'_>, pointer: Value, value: Value, access: Access) {
    let ty = builder.ty(value);
    for index in 0..ty.lanes() {
        let ((at, access), element) =
            (locate(builder, ty, pointer, access, index), builder.element(value, index));
        builder.effect(Op::Store(access), &[at, element]);
    }
}
