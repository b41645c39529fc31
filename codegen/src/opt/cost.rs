//! Roughly what instructions cost on any target, and which may run where they did not before.

use trilane_ir::{BinaryOp, Block, CastOp, Function, FunctionFlags, Op, UnaryOp, Value};

/// About how many simple instructions it stands for.
pub(super) fn weight(function: &Function, value: Value) -> u32 {
    use BinaryOp::*;
    let node = &function[value];
    match node.op {
        Op::Phi(_) | Op::Jump(_) | Op::Freeze | Op::Alloca { .. } => 0,
        Op::ExtractMember(_) | Op::InsertMember(_) => 0,
        Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc) => 0,
        // An access takes a constant offset with it.
        Op::Offset { .. } if function.as_constant(node.args[1]).is_some() => 0,
        Op::Offset { stride: 2.. } | Op::Select | Op::Shuffle(_) => 2,
        Op::Binary(Mul | UMulHigh | SMulHigh) => 2,
        Op::Binary(UDiv | SDiv | URem | SRem | FDiv | FRem) | Op::Unary(UnaryOp::Sqrt) => 10,
        Op::Reduce(_) | Op::Gather(..) | Op::Scatter(..) => 8,
        Op::MemoryCopy { .. } | Op::MemorySet(_) => 6,
        Op::Call(_) => 1 + node.args.len() as u32,
        Op::Switch(ref switch) => 4 + switch.cases.len() as u32 / 2,
        _ => 1,
    }
}

/// Whether it is pure and has a result whatever its operands are.
pub(super) fn is_harmless(function: &Function, value: Value) -> bool {
    use BinaryOp::*;
    let node = &function[value];
    match node.op {
        Op::Binary(UDiv | SDiv | URem | SRem) => {
            function.as_signed(node.args[1]).is_some_and(|divisor| !matches!(divisor, 0 | -1))
        }
        Op::Call(ref signature) => node.op.is_pure() && signature.has(FunctionFlags::SPECULATABLE),
        ref op => op.is_pure(),
    }
}

/// The weight of some blocks, if they are few enough to be worth copying and may be copied.
/// `in_step` says that all threads of a GPU will go through the copies in the same order.
pub(super) fn copy_weight(function: &Function, blocks: &[Block], in_step: bool) -> Option<u32> {
    const MAX_INSTRUCTIONS: usize = 256;
    let instructions = blocks.iter().flat_map(|&block| &function.blocks[block]);
    instructions.enumerate().try_fold(0, |sum, (index, &value)| {
        // Threads must meet at the same barrier, and inline assembly may define labels.
        let is_unique = match function[value].op {
            Op::Call(_) | Op::Invoke(..) | Op::InvokeResult | Op::Alloca { .. } => true,
            Op::Barrier | Op::Warp(_) => !in_step,
            _ => false,
        };
        (index < MAX_INSTRUCTIONS && !is_unique).then(|| sum + weight(function, value))
    })
}
