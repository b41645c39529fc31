//! The expressions in a function that one instruction could compute.

use rustc_hash::FxHashSet;
use trilane_ir::{BinaryOp, CastOp, Function, Op, Origin, Type, UnaryOp, Value};

use super::Formula;
use super::fuse::count_uses;

const MAX_OPERATIONS: usize = 24;
/// Up to this many for each root, all shapes are tried. Larger ones only grow by their first input.
const MAX_SHAPES: usize = 24;

/// Some operations of which only the last is used elsewhere.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expression {
    /// What they compute.
    pub formula: Formula,
    /// Where they came from, the last first.
    pub origins: Vec<Origin>,
}

/// Whether it works lane by lane on words, and C can say it.
fn is_arithmetic(function: &Function, value: Value) -> bool {
    use {BinaryOp::*, CastOp::*, UnaryOp::*};
    let node = &function[value];
    let is_word = |&it: &Value| {
        let is_plain = function.as_constant(it).is_none() || function.as_bits(it).is_some();
        is_plain
            && function[it].ty.lanes() == node.ty.lanes()
            && matches!(function[it].ty.element(), Type::I1 | Type::I32 | Type::F32)
    };
    node.args.iter().chain([&value]).all(is_word)
        && match node.op {
            Op::Binary(And | Or | Xor)
            | Op::Select
            | Op::FloatCompare(_)
            | Op::Cast(ZExt | SExt) => true,
            _ if node.args.first().is_some_and(|&it| function[it].ty.element() == Type::I1) => {
                false
            }
            Op::Binary(op) => !matches!(
                op,
                UMulHigh
                    | SMulHigh
                    | UAddSat
                    | SAddSat
                    | USubSat
                    | SSubSat
                    | FRem
                    | Minimum
                    | Maximum
            ),
            Op::Unary(op) => matches!(op, Abs | Ctpop | ByteSwap | BitReverse | FNeg | FAbs | Sqrt),
            Op::Cast(op) => {
                matches!(op, SiToFp | UiToFp | FpToSi | FpToUi) && node.ty.element() != Type::I1
            }
            Op::FunnelLeft | Op::FunnelRight => {
                function.as_bits(node.args[2]).is_some_and(|it| it % 32 != 0)
            }
            Op::IntCompare(_) | Op::FusedMultiplyAdd => true,
            _ => false,
        }
}

/// Those with one to three inputs, that are more than one of Nyuzi's own instructions.
pub fn expressions(function: &Function) -> Vec<Expression> {
    let (uses, mut found) = (count_uses(function), Vec::new());
    for block in &function.layout {
        let own = FxHashSet::from_iter(
            function.blocks[*block].iter().copied().filter(|&it| is_arithmetic(function, it)),
        );
        for &root in function.blocks[*block]
            .iter()
            .filter(|&it| own.contains(it) && function[*it].ty.element() != Type::I1)
        {
            let (mut cones, mut next) = (vec![vec![root]], 0);
            while let Some(cone) = cones.get(next).cloned() {
                next += 1;
                let operands =
                    Vec::from_iter(cone.iter().flat_map(|&it| function[it].args.clone()));
                let mut inputs = Vec::new();
                for &operand in operands
                    .iter()
                    .filter(|&it| !cone.contains(it) && function.as_constant(*it).is_none())
                {
                    inputs.extend((!inputs.contains(&operand)).then_some(operand));
                }
                let is_private = |input: &&Value| {
                    own.contains(input)
                        && operands.iter().filter(|it| it == input).count()
                            == uses[**input] as usize
                };
                let ways = if cones.len() < MAX_SHAPES {
                    usize::MAX
                } else {
                    usize::from(next + 2 >= cones.len())
                };
                for &input in inputs
                    .iter()
                    .filter(is_private)
                    .take(ways)
                    .filter(|_| cone.len() < MAX_OPERATIONS)
                {
                    let mut wider = [&cone[..], &[input]].concat();
                    wider[1..].sort_unstable();
                    if !cones.contains(&wider) {
                        cones.push(wider);
                    }
                }
                let is_several = cone.len() > 1 || !is_one_instruction(&function[root].op);
                if is_several
                    && (1..=3).contains(&inputs.len())
                    && inputs.iter().all(|&it| function[it].ty.element() != Type::I1)
                {
                    let origins = cone.iter().map(|&it| function[it].origin).collect();
                    found.extend(
                        Formula::cut(function, &inputs, root)
                            .ok()
                            .map(|formula| Expression { formula, origins }),
                    );
                }
            }
        }
    }
    found
}

fn is_one_instruction(op: &Op) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | FAdd | FSub | FMul)
            | Op::Cast(_)
            | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs)
    )
}
