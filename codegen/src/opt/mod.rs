//! The target-independent optimiser.

mod dead_code;

pub use dead_code::remove_dead_code;
use trilane_ir::Function;

/// Runs the passes of `-O2` that come before legalisation.
pub fn optimize(function: &mut Function, _pointer_bits: u32) {
    remove_dead_code(function);
}

/// Cleans up legal IR. It only folds, shares and removes, so the IR stays legal.
pub fn tidy(function: &mut Function, _pointer_bits: u32) {
    remove_dead_code(function);
}
