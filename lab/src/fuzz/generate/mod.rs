//! Writes seeded LLVM IR programs that end, and whose every result is defined.
//!
//! A function is a random graph of blocks that pass a set of variables along through phis. Each
//! block burns fuel and a backward edge needs some left, so even irreducible loops end. Operands
//! that could give poison are masked first, and no NaN's bits or zero's sign is ever observed
//! where LLVM leaves it open. The program prints a hash of all that each call computed.

mod float;
mod flow;
mod integer;
mod kernel;
mod loops;
mod memory;
mod types;
mod vector;
mod writer;

use rand::{Rng, SeedableRng, rngs::SmallRng};

pub(super) use self::writer::Writer;

const X86_64: &str = "target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-\
                      f80:128-n8:16:32:64-S128\"\ntarget triple = \"x86_64-unknown-linux-gnu\"\n";

/// Of each run of this many seeds, the last launches a GPU kernel, and one other has loops over arrays.
pub const PERIOD: u64 = 8;

pub(super) fn has_loops(seed: u64) -> bool {
    seed % PERIOD == 3
}

/// The text of the program with this seed. Half of them have x86-64's data layout, and the others
/// none, so that they take the target's.
pub fn generate(seed: u64) -> String {
    let (mut random, is_kernel) = (SmallRng::seed_from_u64(seed), seed % PERIOD == PERIOD - 1);
    let header = if random.random() { X86_64 } else { "" };
    let support = match () {
        () if is_kernel => include_str!("kernel.ll"),
        () if has_loops(seed) => concat!(include_str!("support.ll"), include_str!("loops.ll")),
        () => include_str!("support.ll"),
    };
    // Neither the support code nor what is added to it depends on the layout.
    let module = trilane_ir::parse("support.ll", support, "").expect("the support code is tested");
    let (mut writer, mut launch) = (Writer::new(random, module), String::new());
    if is_kernel {
        launch = kernel::generate(&mut writer);
    } else if has_loops(seed) {
        loops::generate(&mut writer);
    } else {
        (0..writer.random.random_range(1..=3)).for_each(|_| writer.function());
        writer.main();
    }
    format!("; trilane fuzz, seed {seed}\n{header}{}{launch}", writer.module)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_are_valid_and_depend_only_on_their_seed() {
        for seed in 0..200 {
            let text = generate(seed);
            assert_eq!(text, generate(seed));
            if let Err(error) = trilane_ir::parse("fuzz.ll", &text, "e-m:e-p:32:32") {
                panic!("seed {seed}: {error}");
            }
        }
    }
}
