//! Intrinsics as generic IR.
//!
//! An expansion gives `None` for a name or an operand list that it does not know. It need not check
//! types: the verifier sees all that it emits.

mod bit_serial;
mod device;
mod expander;
mod generic;
mod maths;
mod vector;
mod x86;
mod x86_packed;
mod x86_scalar;

pub(super) use expander::{Call, Expander, Library};
