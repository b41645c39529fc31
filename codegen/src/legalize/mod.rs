//! Rewrites a function until it has only types and operations that the target's [`Legality`] lists.
//!
//! # Legal IR
//!
//! Types: those in [`Legality::types`]. No pointer, aggregate, half or narrow integer remains. A
//! vector has from 1 lane to as many as fit a register; it rides in the low lanes, and the others
//! hold anything. How `i1` and masks look in a register is the target's own business.
//!
//! Constants are `Undef`, `Bits`, `Address` (scalar, of the address type), or `Elements` of `Bits`
//! and `Undef`. Every target has these core operations:
//!
//! | operations | on |
//! |---|---|
//! | `Phi`, `Call`, `CallResult`, `Return` | every type |
//! | `And`, `Or`, `Xor` | integers, `i1`, and vectors of both |
//! | `Add`, `Sub`, `Shl`, `LShr`, `AShr`; every `IntCompare` | integers and their vectors. A shift by the width or more gives any value |
//! | `Mul`, `UMulHigh`, `SMulHigh` | integers; vectors of `i32` |
//! | `FAdd`, `FSub`, `FMul`; every `FloatCompare` but never and always | floats and their vectors |
//! | `Select` | all but `i1` and masks. A vector's condition is a mask |
//! | `SiToFp`, `FpToSi` | any integer with any float; vectors of `i32` with either float |
//! | `FpExt`, `FpTrunc`; `Trunc`, `ZExt`, `SExt` between `i32` and `i64` | scalars and vectors |
//! | `ZExt`, `SExt` from `i1` to `i32` | scalars and vectors |
//! | `Bitcast` | types of equal size, both scalars or both vectors, neither of `i1` |
//! | `Splat`, `ExtractLane` (any `i32` index), `InsertLane` (constant index), `Shuffle` | vectors but masks |
//! | `MaskToBits`, `BitsToMask` | masks |
//! | `Load`, `Store` | all but `i1` and masks, aligned as [`Legality::misaligned`] asks. Where vectors need a register's alignment, a short one may be loaded whole but stores only its lanes; elsewhere its bytes are a power of two |
//! | `LoadNarrow`, `StoreNarrow`, whose number is the bits of a lane | `i32` |
//! | `CompareExchange`, `Fence` | integers. Orderings have become fences, so other accesses are at most monotonic |
//! | `Alloca` (a constant count, or a size of 1), `StackSave`, `StackRestore`, `VariadicArea` | addresses |
//! | `Jump`, `Branch`, `Unreachable`, `Trap` | |
//!
//! Any other operation stays only if [`Legality::optional`] lists it; else it is expanded, becomes
//! a call to a builtin, or is refused by name (`Grid`, `Barrier`, control registers).
//! - An `FDiv` also stays if `QuickDivide` is listed, and it has `ninf` with `arcp` or `afn`.
//! - `Offset`, `Freeze`, `Switch`, `Reduce`, `Va*`, `Memory*` and the member operations never stay.
//! - `Gather` and `Scatter` have `i32` indices and aligned lanes. Where addresses are `i32` the
//!   scale is 1. Where they are `i64`, the scale is 1, 2, 4 or 8 and indices may be `i64` too.
//! - The masked operations touch no memory for a lane that is off, or beyond the vector's length.
//! - Vector `LoadNarrow` and `StoreNarrow` touch a power of two of bytes, at least 4, but see
//!   [`Extras`](crate::description::Extras).
//! - `AddressSpaceCast` and [`Access::space`](trilane_ir::Access) mean nothing unless the cast is listed.
//!
//! A [`Signature`](trilane_ir::Signature) has one parameter or result for each legal piece, lowest
//! first; narrow ones that ask for it are already extended to `i32`, and `i1` travels as an `i32`
//! whose bit 0 counts. Masks travel as masks.

mod atomic;
mod bitcast;
mod blocks;
mod build;
mod builtins;
mod bulk;
mod calls;
mod check;
mod convert;
mod divide;
mod float;
mod fold;
mod half;
mod integer;
mod lanes;
mod layout;
mod masked;
mod memory;
mod prepare;
mod refine;
mod rewrite;
mod split;
mod state;
mod switch;
#[cfg(test)]
mod tests;
mod types;
mod variadic;
mod words;

pub(crate) use builtins::Builtins;
use trilane_ir::{Function, Module};

use crate::description::Legality;
use crate::refusal::Refusal;

/// Rewrites `function`, a member of `module`, into legal IR. It leaves dead code behind.
pub(crate) fn legalize(
    function: &mut Function,
    kernel: bool,
    module: &Module,
    builtins: &Builtins,
    legality: &Legality,
) -> Result<(), Refusal> {
    prepare::prepare(function, module, legality);
    state::Legalizer::new(function, module, builtins, legality).run(kernel)?;
    debug_assert_eq!(check::first_fault(function, legality), None);
    Ok(())
}
