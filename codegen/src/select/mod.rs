//! Instruction selection: covers legal IR with the cheapest rules of a target's table.
//!
//! A rule is a tree [`Pattern`], a cost, and a closure that emits machine instructions:
//!
//! ```text
//! rules.add("add immediate", 1, binary(Add, Types::I32, register(), integer(-8192..=8191)), |s, m| {
//!     let (left, right) = (s.register(m[0]), s.signed(m[1]));
//!     s.compute(Op::AddImmediate(right), &[left])
//! });
//! ```
//!
//! [`cover`] finds each value's cheapest rule, operands first, and then marks the values that the
//! chosen rules read from registers. [`Selector`] runs the closures of those, in program order.
//! The engine itself handles phis, jumps, `CallResult` and the allocas of the entry block.

mod address;
mod blocks;
mod call;
mod cover;
#[cfg(test)]
mod coverage;
mod facts;

mod pattern;
mod rule;
mod selector;
mod sieve;

pub(crate) use address::{Address, AddressMode, Base};
pub(crate) use blocks::Source;
pub(crate) use call::{Convention, Location};
pub(crate) use pattern::{
    Match, Pattern, address, any_operands, binary, cast, constant, integer, node, register, unary,
    undefined,
};
pub(crate) use rule::{InstructionSet, Rules};
pub(crate) use selector::{Selected, Selector, select};
