//! The target-independent optimiser.
//!
//! Every pass takes well-formed IR to well-formed IR, keeps origins, and takes about linear time,
//! so passes may run alone or in any order. [`PASSES`] names them.

mod branches;
mod dead_code;
mod division;
mod phis;
mod promote;
mod replace;
mod rewrite;
mod simplify;
mod slots;
mod split;

use branches::shorten_branches;
pub use dead_code::remove_dead_code;
pub(crate) use promote::promote;
use rewrite::rewrite;
use trilane_ir::Function;

/// A transformation of one function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pass {
    /// What the command line calls it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Runs it on a function whose pointers have this many bits.
    pub run: fn(&mut Function, u32),
}

/// Every pass.
pub const PASSES: &[Pass] = &[
    Pass {
        name: "promote",
        summary: "keeps local variables and the members of small structs in registers",
        run: |function, pointer_bits| _ = promote(function, pointer_bits),
    },
    Pass {
        name: "cse",
        summary: "shares equal computations and loads",
        run: |function, pointer_bits| rewrite(function, pointer_bits, |_, _| None),
    },
    Pass {
        name: "fold",
        summary: "cse, with the constant folding and algebra that keep legal IR legal",
        run: |function, pointer_bits| rewrite(function, pointer_bits, simplify::fold),
    },
    Pass {
        name: "simplify",
        summary: "fold, with the rules for addresses, casts, masks and splats",
        run: |function, pointer_bits| rewrite(function, pointer_bits, simplify::combine),
    },
    Pass {
        name: "divide",
        summary: "simplify, and multiplies in place of dividing by a constant",
        run: |function, pointer_bits| rewrite(function, pointer_bits, division::divide),
    },
    Pass {
        name: "branches",
        summary: "skips empty blocks and merges chains of blocks",
        run: |function, _| shorten_branches(function),
    },
    Pass {
        name: "dce",
        summary: "removes unreachable blocks and unused values",
        run: |function, _| remove_dead_code(function),
    },
];

/// Runs the passes of `-O2` that come before legalisation.
pub fn optimize(function: &mut Function, pointer_bits: u32) {
    if promote(function, pointer_bits) {
        // An address that was kept in a variable, or had a variable index, may be private now.
        rewrite(function, pointer_bits, simplify::combine);
        remove_dead_code(function);
        promote(function, pointer_bits);
    }
    rewrite(function, pointer_bits, division::divide);
    remove_dead_code(function);
    shorten_branches(function);
}

/// Cleans up legal IR. It only folds, shares and removes, so the IR stays legal.
pub fn tidy(function: &mut Function, pointer_bits: u32) {
    rewrite(function, pointer_bits, simplify::fold);
    remove_dead_code(function);
    shorten_branches(function);
}
