//! Links what device code uses of the C library. PTX text is not linked any further, so the
//! library joins the program as IR, and only what is reached gets compiled.

use trilane_codegen::Compiled;

use trilane_ir::{Error, Linkage, Module, SHARED_SPACE};

use super::printf;
use crate::guest;

/// What the driver supplies, and the names that stand for single instructions.
const SUPPLIED: [&str; 6] = ["vprintf", "malloc", "free", "__assertfail", "exit", "globaltimer"];

/// Adds IR of ours. The program's own definitions win.
fn add(module: Module, name: &str, text: &str) -> Result<Module, Error> {
    let mut added = trilane_ir::parse(name, text, &module.data_layout)?;
    for global in added.globals.values_mut() {
        if global.is_defined() && global.linkage == Linkage::External {
            global.linkage = Linkage::LinkOnce;
        }
    }
    trilane_ir::link(vec![module, added])
}

/// Adds the library for one thread.
pub(super) fn link(module: Module) -> Result<Module, Error> {
    guest::link_portable(add(module, "system.ll", include_str!("system.ll"))?)
}

/// Adds the library for many threads, which print and allocate through the driver.
pub(super) fn link_for_kernels(module: Module) -> Result<Module, Error> {
    let mut module = add(module, "threads.ll", include_str!("threads.ll"))?;
    let undefined = |name| module.find(name).filter(|&it| !module.globals[it].is_defined());
    if let (Some(printf), Some(vprintf)) = (undefined("printf"), undefined("ptx.vprintf")) {
        printf::redirect(&mut module, printf, vprintf);
    }
    // NVVM's `vprintf` is the driver's, and not C's.
    let declared = module.find("vprintf").filter(|&it| !module.globals[it].is_defined());
    if let (Some(declared), Some(ours)) = (declared, module.find("ptx.vprintf")) {
        printf::rename(&mut module, declared, ours);
    }
    link(module)
}

/// Refuses device code that names what nothing will supply.
pub(super) fn check_undefined(module: &Module, compiled: &Compiled) -> Result<(), Error> {
    for &(symbol, origin) in &compiled.undefined {
        let global = &module.globals[symbol];
        let bare = global.name.strip_prefix("ptx.").unwrap_or(&global.name);
        let is_dynamic_shared = global.space == SHARED_SPACE;
        if !(SUPPLIED.contains(&bare) || global.linkage == Linkage::Weak || is_dynamic_shared) {
            let message = format!("undefined symbol `{}` in device code", global.name);
            return Err(Error::new(message, module.place(origin).cloned()));
        }
    }
    Ok(())
}
