//! The passes here keep values in variables, so they cut and join control flow as they like, and
//! never repair SSA form by hand.

use trilane_ir::{Block, Builder, Function, Module};

use crate::opt;

/// Turns the phis into variables, and starts in a new entry block. Gives the former one too.
pub(crate) fn editing(module: &Module, function: Function) -> (Builder<'_>, Block) {
    let mut builder = Builder::new(module, function);
    let former = builder.new_entry();
    builder.demote_phis();
    (builder, former)
}

/// The function, in SSA form again.
pub(crate) fn finish(builder: Builder<'_>) -> Function {
    let (module, mut function) = (builder.module, builder.finish());
    opt::promote_silently(&mut function, module);
    function.remove_dead_code();
    function
}
