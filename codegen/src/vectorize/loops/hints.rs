//! What pragmas say of a loop, which the IR keeps as flags on the branch that goes round it.

use trilane_ir::{Block, Flags, Function, Value};

fn has(function: &Function, latch: Block, flag: Flags) -> bool {
    function[function.terminator(latch)].flags.contains(flag)
}

pub(super) fn forbids(function: &Function, latch: Block) -> bool {
    has(function, latch, Flags::SCALAR)
}

/// Whether the program asks for vectors at any price, and so lets floats be summed in any order.
pub(super) fn insists(function: &Function, latch: Block) -> bool {
    has(function, latch, Flags::REASSOC)
}

/// Whether the program promises that two accesses do not depend on each other across iterations.
/// Without a wish for vectors that speaks of threads, each of which may reuse memory of its own.
pub(super) fn are_independent(function: &Function, latch: Block, accesses: [Value; 2]) -> bool {
    has(function, latch, Flags::PARALLEL | Flags::REASSOC)
        && accesses.iter().all(|&it| function[it].flags.contains(Flags::PARALLEL))
}
