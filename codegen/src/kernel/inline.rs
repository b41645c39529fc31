//! Inlines a kernel's callees: those that wait for other threads, because a barrier must be in the
//! kernel itself, and small ones, because a call runs one lane at a time.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use trilane_ir::{Block, Build, Builder, Function, FunctionFlags, Module, Node, Op, Symbol, Value};

use super::bind::{Bound, agrees};
use crate::vectorize::{editing, finish};

use super::private::is_only_read;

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
    let mut builder = Builder::new(module, kernel.clone());
    // For each call that was itself inlined, the functions that it is within.
    let mut ancestry = FxHashMap::<Value, Vec<Symbol>>::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        builder.try_rewrite(|builder, call| {
            let Op::Call(signature) = &builder.function[call].op else {
                return Ok(true);
            };
            let callee = builder.function.callee(call);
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
            builder.inline(call, callee);
            let added = (size..builder.function.value_count()).map(Value::new);
            for inner in added.filter(|&it| matches!(builder.function[it].op, Op::Call(_))) {
                ancestry.insert(inner, within.clone());
                changed = true;
            }
            Ok(false)
        })?;
    }
    Ok(copy_written_objects(module, finish(builder)))
}

fn is_worthwhile(module: &Module, bound: &Bound, symbol: Symbol, callee: &Function) -> bool {
    let moves_stack = |block: Block, node: &Node| {
        matches!(node.op, Op::Alloca { .. })
            && (block != callee.entry() || callee.as_bits(node.args[0]).is_none())
    };
    let mut blocks = callee.layout.iter();
    (bound.copies.contains(&symbol)
        || !callee.signature.has(FunctionFlags::NOINLINE)
            && callee.instructions().nth(SMALL_CALLEE).is_none())
        && !module.globals[symbol].linkage.is_interposable()
        && !blocks
            .any(|&block| callee.blocks[block].iter().any(|&it| moves_stack(block, &callee[it])))
}

/// All threads get the same pointer for a `byval` argument, so one that may write takes a copy.
fn copy_written_objects(module: &Module, function: Function) -> Function {
    let objects = function.params.iter().zip(&function.signature.params).enumerate();
    let written: Vec<_> = objects
        .filter_map(|(index, (&value, parameter))| {
            Some((index, parameter.by_value.filter(|_| !is_only_read(&function, value))?))
        })
        .collect();
    let (mut builder, start) = editing(module, function);
    for (index, object) in written {
        let old = builder.function.params[index];
        let given = builder.renew_parameter(index);
        let copy = builder.copy_object(given, object);
        builder.replace(old, copy);
    }
    builder.jump(start);
    finish(builder)
}
