//! Takes a program's host code apart from that of its kernels.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_codegen::{Compiled, Kernels};
use trilane_ir::{Linkage, Module, Op, SHARED_SPACE, Symbol};

/// Finds the kernels, and marks each in the module.
pub(super) fn mark(module: &mut Module) -> Kernels {
    let kernels = Kernels::find(module);
    kernels.all().iter().for_each(|&symbol| module.globals[symbol].kernel = true);
    kernels
}

/// The module for the host, and the variables that it must find in the device's memory. Those
/// become external in `device`.
pub(super) fn split_off_host(
    device: &mut Module,
    kernels: &Kernels,
    main: Symbol,
) -> (Module, Vec<Symbol>) {
    let mut host = device.clone();
    kernels.remove_device_code(&mut host);
    let roots = host.constructors.iter().map(|constructor| constructor.1).chain([main]);
    let on_host: FxHashSet<_> = host.reachable(roots).into_iter().collect();
    // The host may hand a kernel the address of a device variable that no kernel names.
    let on_device =
        device.globals.keys().filter(|&it| device.globals[it].space != 0 && on_host.contains(&it));
    let mut common = device.reachable(kernels.all().iter().copied().chain(on_device));
    common.retain(|symbol| on_host.contains(symbol) && is_held_in_common(device, *symbol));
    for &symbol in &common {
        device.globals[symbol].linkage = Linkage::External;
        host.globals[symbol].undefine();
    }
    (host, common)
}

/// Each side keeps its own copy of a constant that holds addresses, such as a table of functions.
fn is_held_in_common(module: &Module, symbol: Symbol) -> bool {
    let global = &module.globals[symbol];
    let Some(variable) = global.variable() else { return false };
    global.space != SHARED_SPACE && (!variable.constant || variable.pointers.is_empty())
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
