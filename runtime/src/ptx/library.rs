//! Links what device code uses of the C library. PTX text is not linked any further, so the
//! library joins the program as IR, and only what is reached gets compiled.

use trilane_codegen::Compiled;
use trilane_ir::{Error, Linkage, Module};

use super::printf;

/// What the driver supplies, and the names that stand for single instructions.
const SUPPLIED: [&str; 6] = ["vprintf", "malloc", "free", "__assertfail", "exit", "globaltimer"];

/// Adds the library. The program's own definitions win.
pub(super) fn link(module: Module) -> Result<Module, Error> {
    let mut system =
        trilane_ir::parse("system.ll", include_str!("system.ll"), &module.data_layout)?;
    for global in system.globals.values_mut() {
        if global.is_defined() && global.linkage == Linkage::External {
            global.linkage = Linkage::Discardable;
        }
    }
    let mut module = trilane_ir::link(vec![module, system])?;
    let undefined = |name| module.find(name).filter(|&it| !module.globals[it].is_defined());
    if let (Some(printf), Some(vprintf)) = (undefined("printf"), undefined("ptx.vprintf")) {
        printf::redirect(&mut module, printf, vprintf);
    }
    Ok(module)
}

/// Refuses device code that names what nothing will supply.
pub(super) fn check_undefined(module: &Module, compiled: &Compiled) -> Result<(), Error> {
    for &(symbol, origin) in &compiled.undefined {
        let global = &module.globals[symbol];
        let bare = global.name.strip_prefix("ptx.").unwrap_or(&global.name);
        let is_dynamic_shared = global.space == super::kernels::BLOCK_SPACE;
        if !(SUPPLIED.contains(&bare) || global.linkage == Linkage::Weak || is_dynamic_shared) {
            let message = format!("undefined symbol `{}` in device code", global.name);
            return Err(Error::new(message, module.place(origin).cloned()));
        }
    }
    Ok(())
}
