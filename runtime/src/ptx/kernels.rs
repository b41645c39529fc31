//! Takes a program's host code apart from that of its kernels.

use rustc_hash::FxHashSet;
use trilane_codegen::Kernels;
use trilane_ir::{Linkage, Module, SHARED_SPACE, Symbol};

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
    let mut common = device.reachable(kernels.all().iter().copied());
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
