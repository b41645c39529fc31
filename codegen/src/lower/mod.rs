//! Rewrites what a module says and no later stage has to know. This is where the target is first
//! asked: an intrinsic that it has stays one instruction, and any other becomes generic IR, so that
//! every target still runs those of the others.
//!
//! | In the module | After lowering |
//! |---|---|
//! | `invoke`, landing pads | A call and a branch on whether it threw; or a jump, where nothing unwinds |
//! | `x86_fp80` | An `i80`, and calls that the target expands |
//! | A call that does not match its callee | One that does |
//! | A body that is `available_externally` | A declaration |
//! | Several arrays of dynamic shared memory | One |
//! | A call of an intrinsic | Operations, calls of the C library, or nothing |
//! | Assembly that does nothing | Nothing, or a fence |
//! | `cmpxchg` | The exchange, a comparison, and a struct of the two |
//! | A thread-local variable | A call of `__tls_get_addr`, or a control block for `__emutls_get_address` |
//! | Destructors | A constructor that hands them to `atexit`, unless the loader runs them |
//!
//! Lowering a second time changes nothing.

mod assembly;
mod calls;
mod constructors;
mod contracts;
mod dynamic_shared;
mod expect;
mod extended;
mod intrinsic;
mod prototypes;
mod thread_local;
mod unwind;

pub(crate) use calls::expand_calls;
pub use calls::expand_newer_intrinsics;
use trilane_ir::{Error, Linkage, Module};

use crate::description::{Description, Facilities};

/// With no target, every intrinsic is expanded.
pub(crate) fn lower(
    module: &mut Module,
    target: Option<&Description>,
    is_whole_program: bool,
) -> Result<(), Error> {
    let facilities = target.map(|it| it.facilities).unwrap_or_default();
    for global in module.globals.values_mut() {
        if global.linkage == Linkage::AvailableExternally {
            global.undefine();
        }
        global.placement.dso_local |= is_whole_program && global.is_defined();
    }
    if !facilities.contains(Facilities::LINKER) {
        module.replace_aliases(|_| true)?;
    }
    if !facilities.contains(Facilities::UNWINDING) {
        module
            .globals
            .values_mut()
            .filter_map(|it| it.body_mut())
            .for_each(unwind::remove_unwinding);
    }
    dynamic_shared::merge(module)?;
    contracts::check(module, facilities, is_whole_program)?;
    prototypes::match_calls(module)?;
    expand_calls(module, target)?;
    extended::lower(module, facilities)?;
    unwind::lower_landing_pads(module)?;
    assembly::drop_idle_lines(module);
    thread_local::lower(module, facilities.contains(Facilities::THREAD_LOCALS))?;
    constructors::gather_arrays(module);
    if !facilities.contains(Facilities::DESTRUCTORS) {
        constructors::register_destructors(module);
    }
    target.into_iter().for_each(|target| crate::stack_protector::declare(module, target));
    Ok(())
}
