//! Nyuzi's machine operations. Each lists its register operands; `?` marks one that may be absent.

use trilane_ir::{Symbol, Value};
use trilane_isa::nyuzi::Opcode;

use crate::emit::Referent;
use crate::machine::Label;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// `[data, mask?, sources.., old?]`: arithmetic, `getcr` or `setcr`. An immediate is the last
    /// source. Under a mask, the lanes that are off keep those of `old`, which is tied to `data`.
    Compute { opcode: Opcode, masked: bool, immediate: Option<i32> },
    /// `[data, mask?, pointer?, old?]`. A frame operand takes the place of pointer and offset.
    /// `source` is the access in the IR; a read of the constant pool has none.
    Access { opcode: Opcode, masked: bool, offset: Offset, source: Option<Value> },
    /// `[]`.
    Bare(Opcode),
    /// `[result]`: any word in a scalar register, or one of 14 bits in a vector.
    Constant(i32),
    /// `[result]`.
    Address(Referent, i64),
    /// `[result]`: a symbol's address without its low bits, which an access adds as its offset.
    High(Symbol),
    /// `[result, condition, value?, old]`: a branch over a move. `old` is tied to `result`.
    MoveIf { zero: bool, immediate: Option<i32> },
    /// `[old, temporary, pointer, operand]`: a `load_sync` loop that stores `old opcode operand`.
    /// It is one operation because a spill inside the loop could cancel its reservation for ever.
    Atomic(Opcode),
    /// `[old, temporary, pointer, expected, replacement]`, likewise.
    CompareExchange,
    /// `[result, temporary, bytes]`.
    Allocate { align: u32 },
    /// `[result]`.
    ReadStackPointer,
    /// `[value]`.
    WriteStackPointer,
    /// `[callee?, arguments and results..]`.
    Call(Option<Symbol>),
    /// `[callee?, arguments..]`: the epilogue, and a jump to the callee.
    TailCall(Option<Symbol>),
    /// `[outputs.., inputs.., clobbers..]`: the inline assembly that this call stands for.
    Assembly(Value),
    /// `[condition]`.
    Branch { nonzero: Label, zero: Label },
    /// `[address]`.
    JumpToRegister,
}

/// What an access adds to its pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Offset {
    Bytes(i32),
    /// What [`Op::High`] leaves out.
    Low(Symbol),
}

impl Op {
    /// Unmasked arithmetic on registers.
    pub(super) const fn plain(opcode: Opcode) -> Op {
        Op::Compute { opcode, masked: false, immediate: None }
    }

    /// Unmasked arithmetic whose last source is a constant.
    pub(super) const fn immediate(opcode: Opcode, immediate: i32) -> Op {
        Op::Compute { opcode, masked: false, immediate: Some(immediate) }
    }
}
