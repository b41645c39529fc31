//! Inlines a kernel's callees: those that wait for other threads, because a barrier must be in the
//! kernel itself, and small ones, because a call runs one lane at a time.

use rustc_hash::FxHashMap;
use trilane_ir::{Block, Function, Module, Node, Op, Parameter, Symbol, Type, Value};

use super::bind::{Bound, agrees};
use super::builder::Builder;
use super::find::symbol_of;
use super::private::is_only_read;
use crate::body_copy::BodyCopy;
use crate::refusal::Refusal;

/// A callee of at most this many instructions is worth inlining...
const SMALL_CALLEE: usize = 300;
/// ...until the kernel has this many values.
const LARGE_KERNEL: usize = 20_000;
/// Limits on what has to be inlined.
const MAX_KERNEL: usize = 1_000_000;
const MAX_DEPTH: usize = 64;

/// The kernel as one function, with no `byval` parameter that it writes to.
pub(super) fn flatten(module: &Module, bound: &Bound) -> Result<Function, Refusal> {
    let kernel = module.globals[bound.kernel].body().expect("a kernel has a body");
    let (mut builder, start) = Builder::editing(module, kernel.clone());
    // For each call that was itself inlined, the functions that it is within.
    let mut ancestry = FxHashMap::<Value, Vec<Symbol>>::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        builder.rewrite(|builder, call| {
            let Node { op: Op::Call(signature), args, .. } = &builder.function[call] else {
                return Ok(true);
            };
            let callee = symbol_of(&builder.function, args[0]);
            let Some((symbol, callee)) =
                callee.and_then(|it| Some((it, module.globals[it].body()?)))
            else {
                return Ok(true);
            };
            let mut within = ancestry.get(&call).cloned().unwrap_or_else(|| vec![bound.kernel]);
            let size = builder.function.value_count();
            let obstacle = match () {
                () if within.contains(&symbol) => Some("it is recursive"),
                () if within.len() > MAX_DEPTH || size > MAX_KERNEL => {
                    Some("the kernel would be too large")
                }
                () if callee.signature.variadic.is_some() => Some("it is variadic"),
                () if !agrees(signature, &callee.signature) => Some("the call has another type"),
                () => None,
            };
            match (bound.waiting.contains(&symbol), obstacle) {
                (true, Some(obstacle)) => {
                    let message = "a function that waits for other threads must be inlined, but";
                    return Err(Refusal::new(builder.origin, format!("{message} {obstacle}")));
                }
                (true, None) => {}
                (false, None)
                    if size < LARGE_KERNEL && is_worthwhile(module, bound, symbol, callee) => {}
                (false, _) => return Ok(true),
            }
            within.push(symbol);
            for inner in inline(builder, call, callee) {
                ancestry.insert(inner, within.clone());
                changed = true;
            }
            Ok(false)
        })?;
    }
    builder.jump(start);
    Ok(copy_written_objects(module, builder.finish()))
}

fn is_worthwhile(module: &Module, bound: &Bound, symbol: Symbol, callee: &Function) -> bool {
    let moves_stack = |block: Block, node: &Node| {
        matches!(node.op, Op::Alloca { .. })
            && (block != callee.entry() || callee.as_bits(node.args[0]).is_none())
    };
    let mut blocks = callee.layout.iter();
    (bound.copies.contains(&symbol)
        || !callee.no_inline && callee.instructions().nth(SMALL_CALLEE).is_none())
        && module.globals[symbol].linkage != trilane_ir::Linkage::Weak
        && !blocks
            .any(|&block| callee.blocks[block].iter().any(|&it| moves_stack(block, &callee[it])))
}

/// Emits `callee` in place of `call`, and gives the calls among the new instructions.
fn inline(builder: &mut Builder<'_>, call: Value, callee: &Function) -> Vec<Value> {
    let Node { ty, args, .. } = builder.function[call].clone();
    let (mut source, start) = Builder::editing(builder.module, callee.clone());
    source.jump(start);
    let (fixed, callee) = (source.allocas, source.function);
    let pass = |(parameter, &given): (&Parameter, _)| {
        parameter.by_value.map_or(given, |object| builder.copy_object(given, object))
    };
    let arguments: Vec<_> = callee.signature.params.iter().zip(&args[1..]).map(pass).collect();
    let instructions: Vec<_> = fixed.iter().copied().chain(callee.instructions()).collect();
    let BodyCopy { values, blocks } =
        BodyCopy::new(&mut builder.function, &callee, &instructions, &arguments);
    builder.allocas.extend(fixed.iter().map(|&it| values[it]));
    builder.jump(blocks[callee.entry()]);
    let ([after], result) =
        (builder.new_blocks(), (ty != Type::Void).then(|| builder.variable(ty)));
    let mut calls = Vec::new();
    for &block in &callee.layout {
        builder.block = blocks[block];
        for value in callee.blocks[block].iter().map(|&it| values[it]) {
            match builder.function[value].op {
                Op::Return => {
                    result
                        .into_iter()
                        .for_each(|it| builder.set(it, builder.function[value].args[0]));
                    builder.jump(after);
                    continue;
                }
                Op::Call(_) => calls.push(value),
                _ => {}
            }
            builder.function.blocks[builder.block].push(value);
        }
    }
    builder.block = after;
    if let Some(result) = result {
        let value = builder.get(result);
        builder.replace(call, value);
    }
    calls
}

/// All threads get the same pointer for a `byval` argument, so one that may write takes a copy.
fn copy_written_objects(module: &Module, function: Function) -> Function {
    let objects = function.params.iter().zip(&function.signature.params).enumerate();
    let written: Vec<_> = objects
        .filter_map(|(index, (&value, parameter))| {
            Some((index, parameter.by_value.filter(|_| !is_only_read(&function, value))?))
        })
        .collect();
    let (mut builder, start) = Builder::editing(module, function);
    for (index, object) in written {
        let old = builder.function.params[index];
        let given = builder.function.add(builder.function[old].clone());
        builder.function.params[index] = given;
        let copy = builder.copy_object(given, object);
        builder.replace(old, copy);
    }
    builder.jump(start);
    builder.finish()
}
