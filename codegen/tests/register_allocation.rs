//! Generated functions, judged by the checker.

mod machine_model;

use machine_model::*;
use trilane_codegen::frame::Error;

/// `TRILANE_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("TRILANE_SEEDS").map_or(400, |count| count.parse().unwrap())
}

#[test]
fn scarce_registers_still_give_correct_code() {
    for seed in 0..seeds() {
        let (machine, body) = random::problem(seed, 1 + seed as u32 % 4);
        let Err(Error::TooFewRegisters { minimum, .. }) = machine.finish(&body, Some(0)) else {
            panic!("seed {seed}: no registers were enough");
        };
        let below = machine.finish(&body, Some(minimum - 1));
        assert!(matches!(below, Err(Error::TooFewRegisters { .. })), "seed {seed}");
        for limit in [Some(minimum), Some(minimum + 1), Some(minimum + 3), None] {
            if let Err(error) = machine.finish(&body, limit) {
                panic!("seed {seed}, limit {limit:?}: {error}");
            }
        }
    }
}
