//! The contract of legal IR as a predicate. The legaliser keeps what passes it and lowers the rest.

use trilane_ir::{
    Access, BinaryOp, CastOp, Constant, Flags, Function, Node, Op, Ordering, Type, Value,
};

use super::types::is_legal_type;
use crate::description::{Head, Legality, Types};

/// Describes the first instruction or operand that breaks the contract.
pub(super) fn first_fault(function: &Function, legality: &Legality) -> Option<String> {
    let mut values = function.params.iter().copied().chain(function.instructions());
    let fault = values.find(|&value| {
        let node = &function[value];
        !is_legal(function, node, legality)
            || node.args.iter().any(|&arg| has_address_lanes(&function[arg]))
    })?;
    let operands: Vec<Type> = function[fault].args.iter().map(|&arg| function[arg].ty).collect();
    Some(format!("{:?} of {operands:?} is not legal for {}", function[fault], legality.name))
}

/// Whether this is a vector constant that holds a symbol's address.
pub(super) fn has_address_lanes(node: &Node) -> bool {
    let is_address = |lane: &Constant| matches!(lane, Constant::Address(..));
    match &node.op {
        Op::Const(Constant::Elements(lanes)) => node.ty.is_vector() && lanes.iter().any(is_address),
        Op::Const(constant) => node.ty.is_vector() && is_address(constant),
        _ => false,
    }
}

/// Whether the target lists `head` for any type at all.
pub(super) fn lists(legality: &Legality, head: Head) -> bool {
    legality.optional.iter().any(|&(listed, _)| listed == head)
}

pub(super) fn is_legal(function: &Function, node: &Node, legality: &Legality) -> bool {
    let type_of = |&value: &Value| function[value].ty;
    if !node.args.iter().map(type_of).chain([node.ty]).all(|ty| is_legal_type(ty, legality)) {
        return false;
    }
    let (ty, address) = (node.ty, legality.address_type());
    let arg = |index: usize| type_of(&node.args[index]);
    let listed = |ty: Type| legality.has(Head::of(&node.op), ty);
    let is_data = |ty: Type| ty.int_bits() != Some(1);
    let reaches = |access: &Access, align: u32| {
        arg(0) == address
            && matches!(access.ordering, Ordering::NotAtomic | Ordering::Monotonic)
            && (legality.misaligned || access.align >= align)
    };
    let lane_bytes = |ty: Type| ty.lane().map_or(0, |lane| lane.bits(0) / 8);
    let block_bytes = legality.vector_bits / 8;
    let moves = |access: &Access, ty: Type| {
        let align = if ty.is_vector() { legality.vector_align() } else { lane_bytes(ty) };
        is_data(ty)
            && reaches(access, align)
            && (!legality.misaligned || ty.lanes().is_power_of_two())
    };
    let moves_narrow = |access: &Access, ty: Type, bits: u8| {
        let bytes = ty.lanes() * u32::from(bits) / 8;
        let whole = listed(ty) && bytes >= 4 && bytes.is_power_of_two();
        reaches(access, bytes) && (ty == Type::I32 || whole)
            || reaches(access, 1) && bits == 8 && legality.extras.byte_vectors
    };
    let indexes = |access: &Access, ty: Type, scale: u8| {
        let scales: &[u8] = if address == Type::I64 { &[1, 2, 4, 8] } else { &[1] };
        listed(ty) && reaches(access, lane_bytes(ty)) && scales.contains(&scale) && is_data(arg(1))
    };
    match &node.op {
        Op::Const(_) | Op::Param | Op::Phi(_) | Op::CallResult(_) | Op::Fence | Op::Trap => true,
        Op::Jump(_) | Op::Branch(..) | Op::Unreachable | Op::MaskToBits | Op::BitsToMask => true,
        Op::Call(signature) => {
            let passed = node.args[1..].iter().map(type_of);
            arg(0) == address && passed.eq(signature.params.iter().map(|param| param.ty))
        }
        Op::Return => {
            let results = function.signature.results.iter().map(|result| result.ty);
            node.args.iter().map(type_of).eq(results)
        }
        Op::Binary(op) => match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => true,
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                is_data(ty)
            }
            BinaryOp::Mul | BinaryOp::UMulHigh | BinaryOp::SMulHigh => {
                (Types::INT | Types::VI32).has(ty) || listed(ty)
            }
            BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul => true,
            BinaryOp::FDiv
                if node.flags.intersects(Flags::ARCP | Flags::AFN)
                    && node.flags.contains(Flags::NINF) =>
            {
                listed(ty) || legality.has(Head::QuickDivide, ty)
            }
            _ => listed(ty),
        },
        Op::Unary(_) | Op::FusedMultiplyAdd | Op::FunnelLeft | Op::FunnelRight => listed(ty),
        Op::Packed(..) => listed(ty),
        // Lowering has asked the target.
        Op::Intrinsic(_) | Op::Custom(_) => true,
        Op::Overflows(_) => listed(arg(0)),
        Op::IntCompare(_) => is_data(arg(0)),
        Op::FloatCompare(predicate) => !predicate.is_empty() && !predicate.is_all(),
        Op::Cast(CastOp::AddressSpace { .. }) => {
            lists(legality, Head::AddressSpaceCast) && ty == address
        }
        Op::Cast(op) => is_core_cast(*op, arg(0), ty) || (listed(ty) && listed(arg(0))),
        Op::Select => is_data(ty) && arg(0).is_vector() == ty.is_vector(),
        Op::Splat | Op::Shuffle(_) => is_data(ty),
        Op::ExtractLane => is_data(ty) && arg(1) == Type::I32,
        Op::InsertLane => {
            let lane = function.as_bits(node.args[2]);
            is_data(ty) && arg(2) == Type::I32 && lane.is_some_and(|lane| lane < ty.lanes().into())
        }
        Op::Permute => listed(ty) && ty.lanes() * lane_bytes(ty) == block_bytes,
        Op::Alloca { size, .. } => {
            let counted = *size == 1 || function.as_bits(node.args[0]).is_some();
            ty == address && arg(0) == address && counted
        }
        Op::StackSave | Op::VariadicArea => ty == address,
        Op::StackRestore => arg(0) == address,
        Op::Load(access) => moves(access, ty),
        Op::Store(access) => moves(access, arg(1)),
        Op::LoadNarrow(access, bits, _) => moves_narrow(access, ty, *bits),
        Op::StoreNarrow(access, bits) => moves_narrow(access, arg(1), *bits),
        Op::MaskedLoad(access) => listed(ty) && reaches(access, legality.vector_align()),
        Op::MaskedStore(access) => listed(arg(1)) && reaches(access, legality.vector_align()),
        Op::Gather(access, scale) => indexes(access, ty, *scale),
        Op::Scatter(access, scale) => indexes(access, arg(2), *scale),
        Op::Atomic(_, access) => listed(ty) && reaches(access, lane_bytes(ty)),
        Op::CompareExchange(access) => Types::INT.has(ty) && reaches(access, lane_bytes(ty)),
        Op::Grid(..)
        | Op::Barrier
        | Op::Warp(_)
        | Op::ReadControl(_)
        | Op::WriteControl(_)
        | Op::JumpTable(_) => lists(legality, Head::of(&node.op)),
        _ => false,
    }
}

fn is_core_cast(op: CastOp, from: Type, to: Type) -> bool {
    let converts = |integer: Type| (Types::INT | Types::VI32).has(integer);
    let size = |ty: Type| ty.lane().map(|lane| lane.bits(0) * ty.lanes());
    match op {
        CastOp::FpExt | CastOp::FpTrunc => true,
        CastOp::SiToFp => converts(from),
        CastOp::FpToSi => converts(to),
        CastOp::Trunc => to.int_bits() == Some(32),
        CastOp::ZExt | CastOp::SExt => from.int_bits() == Some(32) || to.int_bits() == Some(32),
        CastOp::Bitcast => {
            let data = from.int_bits() != Some(1) && to.int_bits() != Some(1);
            data && from != to && from.is_vector() == to.is_vector() && size(from) == size(to)
        }
        _ => false,
    }
}
