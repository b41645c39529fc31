//! A whole file, damaged at random.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::parse;

const FEATURES: &str = include_str!("features.ll");

#[test]
fn damaged_text_gives_a_place_and_no_panic() {
    let words: Vec<&str> = FEATURES.split_inclusive([' ', '\n', '(', ')', ',']).collect();
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..3000 {
        let mut damaged = words.clone();
        let [at, other] = [(); 2].map(|()| random.random_range(0..words.len()));
        match random.random_range(0..8) {
            0 => damaged.truncate(at),
            1 | 2 => damaged[at] = "",
            _ => damaged[at] = words[other],
        }
        match parse(&damaged.concat()) {
            Ok(module) => drop(module.to_string()),
            Err(error) => assert!(error.place().is_some(), "{error}"),
        }
    }
}
