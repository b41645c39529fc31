//! The user's own instructions, and those of the unit for doubles.
//!
//! ```text
//! function --flatten--> Formula --+--bind--> where the program calls the function
//!                                 +--fuse--> where it computes the same expression
//! ```
//!
//! Both give an [`Op::Custom`], which the rest of the compiler treats as any pure operation.
//! [`expressions`] goes the other way, from a program to formulas that it could use.

mod bind;
mod cones;
mod flatten;
mod formula;
mod fuse;
mod matcher;
mod normal;

pub(crate) use bind::bind;
pub use bind::define_instructions;
pub use cones::{Expression, expressions};
pub use formula::Formula;
pub(crate) use fuse::{Pattern, fuse, patterns};
use trilane_ir::{Build, CastOp, Op, Type, Value};

/// The operation `numbers[i]` for each word of a `result`, on the words of `arguments`. All may be
/// vectors, of one length.
pub(crate) fn routine(
    mut code: impl Build,
    numbers: &[u8],
    result: Type,
    arguments: &[Value],
) -> Value {
    let (word, mut words) = (result.with_int(32), Vec::new());
    for &argument in arguments {
        let bits = code.again().to_bits(argument);
        for shift in (0..code.lane_bits(code.ty(bits))).step_by(32) {
            let shifted = if shift == 0 { bits } else { code.again().lshr(bits, shift) };
            words.push(code.again().zext(shifted, word));
        }
    }
    let whole = result.with_int(code.lane_bits(result));
    let mut joined = None;
    for (&number, shift) in numbers.iter().zip([0, 32]) {
        let part = code.again().emit(Op::Custom(number), word, &words);
        let part = code.again().zext(part, whole);
        joined = Some(match joined {
            None => part,
            Some(low) => {
                let high = code.again().shl(part, shift);
                code.again().or(high, low)
            }
        });
    }
    code.cast(CastOp::Bitcast, joined.expect("a result has a word"), result)
}
