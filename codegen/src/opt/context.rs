//! What a pass knows of the module and the target, and how it explains itself.

use trilane_ir::{Module, Origin};

use crate::analysis::Registers;
use crate::target::Target;

pub(crate) struct Context<'a> {
    pub(super) module: &'a Module,
    pub(super) registers: Registers,
    /// What passes have said, if anyone is listening.
    pub(super) remarks: Option<Vec<(Origin, String)>>,
}

impl<'a> Context<'a> {
    /// `limit` is the most registers of each class that the allocator may use.
    pub(crate) fn new<T: Target>(module: &'a Module, limit: Option<u32>) -> Self {
        Context { module, registers: Registers::of::<T>(limit, module.pointer_bits), remarks: None }
    }

    /// For passes that ask nothing of the target. Registers are unbounded, as they are on PTX.
    pub(crate) fn portable(module: &'a Module) -> Self {
        Context::new::<crate::target::ptx::Ptx>(module, None)
    }

    pub(super) fn remark(&mut self, origin: Origin, message: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push((origin, message()));
        }
    }
}
