//! Rewrites what a module says and no later stage has to know. This is where the target is first
//! asked: an intrinsic that it has stays one instruction, and any other becomes generic IR, so that
//! every target still runs those of the others.
//!
//! | In the module | After lowering |
//! |---|---|
//! | `invoke`, landing pads | A call and a jump, since no target unwinds |
//! | A call of an intrinsic | Operations, calls of the C library, or nothing |
//! | Assembly that does nothing | Nothing, or a fence |
//! | `cmpxchg` | The exchange, a comparison, and a struct of the two |
//! | A thread-local variable | A control block for `__emutls_get_address` |
//! | Destructors | A constructor that hands them to `atexit` |
//!
//! Lowering a second time changes nothing.

mod assembly;
mod calls;
mod destructors;
mod expect;
mod intrinsic;
mod thread_local;
mod unwind;

pub(crate) use calls::expand_calls;
pub use calls::expand_newer_intrinsics;
use trilane_ir::{Error, Module};

use crate::description::Description;

/// With no target, every intrinsic is expanded.
pub(crate) fn lower(module: &mut Module, target: Option<&Description>) -> Result<(), Error> {
    module.globals.values_mut().filter_map(|it| it.body_mut()).for_each(unwind::remove_unwinding);
    expand_calls(module, target)?;
    assembly::drop_idle_lines(module);
    thread_local::emulate(module)?;
    destructors::register_at_start(module);
    Ok(())
}
