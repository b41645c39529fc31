//! What must be known of a program's kernels before they are loaded.

use rustc_hash::FxHashMap;
use trilane_codegen::{Compiled, Kernels};
use trilane_ir::{Module, Op, Symbol};

/// Finds the kernels, and marks each in the module.
pub(super) fn mark(module: &mut Module) -> Kernels {
    let kernels = Kernels::find(module);
    kernels.all().iter().for_each(|&symbol| module.globals[symbol].kernel = true);
    kernels
}

/// Whether the device code's stack has no bound that the driver could work out.
pub(super) fn has_dynamic_stack(module: &Module, compiled: &Compiled) -> bool {
    let (mut callers, mut calls) =
        (FxHashMap::<Symbol, Vec<Symbol>>::default(), FxHashMap::default());
    for (symbol, body) in compiled
        .functions
        .iter()
        .filter_map(|it| Some((it.symbol, module.globals[it.symbol].body()?)))
    {
        calls.insert(symbol, 0);
        for value in body.instructions() {
            match (&body[value].op, body.callee(value)) {
                (Op::Alloca { .. }, _) if body.as_bits(body[value].args[0]).is_none() => {
                    return true;
                }
                (Op::Call(_), None) => return true,
                (_, Some(callee)) if module.globals[callee].body().is_some() => {
                    callers.entry(callee).or_default().push(symbol);
                    *calls.entry(symbol).or_default() += 1;
                }
                _ => {}
            }
        }
    }
    // Taking away the functions that call none leaves those that recurse.
    let mut leaves = Vec::from_iter(calls.iter().filter(|it| *it.1 == 0).map(|it| *it.0));
    while let Some(leaf) = leaves.pop() {
        for caller in callers.remove(&leaf).unwrap_or_default() {
            let left = calls.entry(caller).or_default();
            *left -= 1;
            leaves.extend((*left == 0).then_some(caller));
        }
    }
    calls.values().any(|&left| left > 0)
}
