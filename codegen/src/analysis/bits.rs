//! What can be seen of an integer's bits from the few instructions that make it. For a vector the
//! answers hold in every lane. Nothing is known of integers wider than 64 bits.

use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::{
    BinaryOp, CastOp, Constant, Extension, Flags, Function, Op, Type, UnaryOp, Value,
};

/// How many instructions back to look.
const DEPTH: u32 = 5;

/// The bits in a scalar or vector.
pub(crate) fn size_in_bits(ty: Type, pointer_bits: u32) -> Option<u64> {
    Some(u64::from(ty.lane()?.bits(pointer_bits)) * u64::from(ty.lanes()))
}

/// The width of an integer or of its lanes, if that is at most 64.
pub(crate) fn width(function: &Function, value: Value) -> Option<u32> {
    function[value].ty.int_bits().filter(|&bits| bits <= 64)
}

/// The bits that may be set.
pub(crate) fn possible(function: &Function, value: Value) -> u64 {
    possible_within(function, value, DEPTH)
}

/// How many of the top bits are known to be equal; at least 1.
pub(crate) fn signs(function: &Function, value: Value) -> u32 {
    signs_within(function, value, DEPTH)
}

/// The amount of a shift, if it is a constant in range.
pub(crate) fn amount(function: &Function, shift: Value) -> Option<u32> {
    let amount = function.as_bits(function[shift].args[1])?;
    (amount < width(function, shift)?.into()).then_some(amount as u32)
}

/// Whether the operands of an `or` share no set bit, so that it adds them.
pub(crate) fn is_disjoint(function: &Function, or: Value) -> bool {
    let node = &function[or];
    node.flags.contains(Flags::DISJOINT)
        || possible(function, node.args[0]) & possible(function, node.args[1]) == 0
}

/// The bits of each lane of a constant, or `None` for a lane that is not a number.
fn lanes(constant: &Constant) -> impl Iterator<Item = Option<u64>> {
    let lanes = match constant {
        Constant::Elements(lanes) => lanes,
        _ => std::slice::from_ref(constant),
    };
    lanes.iter().map(|lane| if let Constant::Bits(bits) = *lane { Some(bits) } else { None })
}

fn possible_within(function: &Function, value: Value, depth: u32) -> u64 {
    use BinaryOp::*;
    let Some(width) = width(function, value) else { return u64::MAX };
    let (node, ones) = (&function[value], low_bits(width));
    let of = |n: usize| possible_within(function, node.args[n], depth - 1);
    let length = |bits: u64| 64 - bits.leading_zeros();
    let between = |low: u32, high: u32| low_bits(high) & !low_bits(low);
    ones & match node.op {
        Op::Const(ref constant) => lanes(constant).fold(0, |all, lane| all | lane.unwrap_or(ones)),
        _ if depth == 0 => ones,
        Op::Binary(And) => of(0) & of(1),
        Op::Binary(Or | Xor | UMax | UMin) => of(0) | of(1),
        Op::Binary(Shl) => amount(function, value).map_or(ones, |amount| of(0) << amount),
        Op::Binary(LShr) => amount(function, value).map_or(ones, |amount| of(0) >> amount),
        Op::Binary(Add) => {
            let (a, b) = (of(0), of(1));
            if a & b == 0 { a | b } else { between((a | b).trailing_zeros(), length(a | b) + 1) }
        }
        // A counter keeps the low zeros that its start and its step share.
        Op::Phi(_) if node.args.len() == 2 => {
            let part = |&arg: &Value| match &function[arg] {
                next if next.op == Op::Binary(Add) && next.args[0] == value => next.args[1],
                _ => arg,
            };
            let parts = node.args.iter().map(|arg| function.as_bits(part(arg)).unwrap_or(1));
            !low_bits(parts.map(u64::trailing_zeros).min().unwrap_or(0))
        }
        Op::Binary(Mul) => {
            let (a, b) = (of(0), of(1));
            between(a.trailing_zeros() + b.trailing_zeros(), length(a) + length(b))
        }
        Op::Binary(UDiv) => low_bits(length(of(0))),
        Op::Binary(URem) => low_bits(length(of(1))),
        Op::Unary(UnaryOp::Ctlz | UnaryOp::Cttz | UnaryOp::Ctpop) => low_bits(length(width.into())),
        Op::Cast(CastOp::ZExt | CastOp::Trunc) | Op::Splat => of(0),
        Op::Select => of(1) | of(2),
        Op::LoadNarrow(_, bits, Extension::Zero) => low_bits(bits.into()),
        Op::MaskToBits => low_bits(function[node.args[0]].ty.lanes()),
        _ => ones,
    }
}

fn signs_within(function: &Function, value: Value, depth: u32) -> u32 {
    use BinaryOp::*;
    let Some(width) = width(function, value) else { return 1 };
    let node = &function[value];
    let of = |n: usize| signs_within(function, node.args[n], depth - 1);
    let of_number = |bits: u64| {
        let value = sign_extend(bits, width);
        (value ^ value >> 63).leading_zeros() - (64 - width)
    };
    let zeros = || possible_within(function, value, depth).leading_zeros() - (64 - width);
    let source_width = || function[node.args[0]].ty.int_bits().unwrap_or(0);
    let count = match node.op {
        Op::Const(ref constant) => {
            lanes(constant).map(|lane| lane.map_or(1, of_number)).min().unwrap_or(1)
        }
        _ if depth == 0 => 1,
        Op::Binary(And) => of(0).min(of(1)).max(zeros()),
        Op::Binary(Or | Xor | SMin | SMax) => of(0).min(of(1)),
        Op::Binary(LShr | URem | Mul) => zeros(),
        Op::Binary(AShr) => amount(function, value).map_or(1, |amount| of(0) + amount),
        Op::Binary(Shl) => amount(function, value).map_or(1, |n| of(0).saturating_sub(n)),
        Op::Binary(Add | Sub) => of(0).min(of(1)) - 1,
        Op::Cast(CastOp::SExt) => of(0) + width - source_width(),
        Op::Cast(CastOp::ZExt) => width - source_width(),
        Op::Splat => of(0),
        Op::Select => of(1).min(of(2)),
        Op::LoadNarrow(_, bits, Extension::Sign) => width + 1 - u32::from(bits),
        Op::LoadNarrow(_, bits, Extension::Zero) => width - u32::from(bits),
        _ => 1,
    };
    count.clamp(1, width)
}
