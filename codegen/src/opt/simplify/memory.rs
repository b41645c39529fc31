//! Addresses, memory accesses and the members of aggregates.

use trilane_ir::eval::sign_extend;
use trilane_ir::{
    Access, BinaryOp, Build, CastOp, Constant, Definition, Flags, Node, Op, Type, Value,
};

use crate::opt::rewrite::Rewriter;

/// How many insertions to look through for a member.
const MAX_STEPS: usize = 64;

/// Gathers the constant parts of an address into one last step of bytes, which an access can
/// take as its displacement, so that neighbouring accesses share the rest.
pub(super) fn offset(r: &mut Rewriter<'_>, node: &Node, stride: u64) -> Option<Value> {
    let (base, index) = (node.args[0], node.args[1]);
    if r.ty(base) == node.ty && (stride == 0 || r.function.as_bits(index) == Some(0)) {
        return Some(base);
    }
    if node.ty.is_vector() {
        return None;
    }
    let index_type = Type::int(r.pointer_bits);
    let inner = r.operands(base, &Op::Offset { stride: 1 });
    let inner = inner.and_then(|[root, bytes]| Some((root, r.function.as_signed(bytes)?)));
    let (root, start) = inner.unwrap_or((base, 0));
    let (rest, steps) = match r.function.as_signed(index) {
        Some(steps) => (None, steps),
        None => split_index(r, index).map_or((Some(index), 0), |(rest, steps)| (Some(rest), steps)),
    };
    let bytes = steps.wrapping_mul(stride as i64).wrapping_add(start);
    let root = match (rest, r.function.as_constant(root)) {
        (Some(rest), _) if rest == index && root == base => return None,
        (Some(rest), _) => r.emit(node.op.clone(), node.ty, &[root, rest]),
        (None, Some(&Constant::Address(symbol, addend))) => {
            let addend = sign_extend(addend.wrapping_add(bytes) as u64, r.pointer_bits);
            // Relocations hold 32 bits.
            i32::try_from(addend).ok()?;
            return Some(r.function.constant(node.ty, Constant::Address(symbol, addend)));
        }
        (None, _) if root == base && stride == 1 && r.ty(index) == index_type => return None,
        (None, _) => root,
    };
    let bytes = r.number(index_type, bytes);
    Some(r.emit(Op::Offset { stride: 1 }, node.ty, &[root, bytes]))
}

/// An index as a variable part plus a constant.
fn split_index(r: &mut Rewriter<'_>, index: Value) -> Option<(Value, i64)> {
    let extended = r.operands(index, &Op::Cast(CastOp::SExt));
    let sum = extended.map_or(index, |[sum]| sum);
    let Node { op, args, flags, .. } = &r.function[sum];
    let wraps_with_address = r.width(sum)? >= r.pointer_bits;
    let splits = match op {
        Op::Binary(BinaryOp::Add) => wraps_with_address || flags.contains(Flags::NSW),
        Op::Binary(BinaryOp::Or) => flags.contains(Flags::DISJOINT),
        _ => false,
    };
    let (rest, steps) = splits.then(|| Some((args[0], r.function.as_signed(args[1])?)))??;
    Some((r.cast(CastOp::SExt, rest, r.ty(index)), steps))
}

/// A load from a known place in a constant variable.
pub(super) fn load_constant(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let &Constant::Address(symbol, offset) = r.function.as_constant(node.args[0])? else {
        return None;
    };
    let global = &r.module.globals[symbol];
    let Definition::Variable(Some(variable)) = &global.definition else { return None };
    let bits = node.ty.lane()?.bits(r.pointer_bits);
    let (start, bytes) = (u64::try_from(offset).ok()?, u64::from(bits / 8));
    let end = start + bytes * u64::from(node.ty.lanes());
    if !variable.constant || global.linkage.is_interposable() || end > variable.size {
        return None;
    }
    let pointer_bytes = u64::from(r.pointer_bits / 8);
    let first = variable.pointers.partition_point(|field| field.offset + pointer_bytes <= start);
    let constant = match variable.pointers.get(first).filter(|field| field.offset < end) {
        Some(field) if field.offset == start && node.ty == Type::PTR => {
            Constant::Address(field.target, field.addend)
        }
        None if matches!(bits, 8 | 16 | 32 | 64) => {
            let byte = |at: u64| u64::from(variable.bytes.get(at as usize).copied().unwrap_or(0));
            let lane = |at| Constant::Bits((0..bytes).map(|n| byte(at + n) << (8 * n)).sum());
            Constant::vector((start..end).step_by(bytes as usize).map(lane).collect())
        }
        _ => return None,
    };
    Some(r.function.constant(node.ty, constant))
}

/// A gather from consecutive places, as a masked load.
pub(super) fn gather_run(
    r: &mut Rewriter<'_>,
    node: &Node,
    access: Access,
    scale: u8,
) -> Option<Value> {
    let [base, indices, mask, old] = node.args[..].try_into().ok()?;
    let [same, steps] = r.operands(indices, &Op::Binary(BinaryOp::Add))?;
    let ([first], steps) = (r.operands(same, &Op::Splat)?, r.function.as_constant(steps)?);
    let counts =
        (0..node.ty.lanes()).all(|it| *steps.element(it as usize) == Constant::Bits(it.into()));
    let is_dense = node.ty.lane()?.bits(r.pointer_bits) == 8 * u32::from(scale);
    let cannot_wrap =
        r.function[indices].flags.contains(Flags::NSW) || r.width(first)? >= r.pointer_bits;
    if !(counts && is_dense && cannot_wrap && access.align <= scale.into()) {
        return None;
    }
    let address = r.emit(Op::Offset { stride: scale.into() }, r.ty(base), &[base, first]);
    Some(r.emit(Op::MaskedLoad(access), node.ty, &[address, mask, old]))
}

/// An access with every lane off.
pub(super) fn fold_masked(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let reads = node.op.read_access().is_some();
    let last = node.args.len() - 1;
    if r.function.as_bits(node.args[last - usize::from(reads)]) != Some(0) {
        return None;
    }
    Some(if reads { node.args[last] } else { r.nothing() })
}

/// An access with every lane on, or of no bytes.
pub(super) fn combine_access(r: &mut Rewriter<'_>, node: &Node) -> Option<Value> {
    let bits = |n: usize| r.function.as_bits(node.args[n]);
    // Lanes that are not whole bytes lie differently in the two kinds of access.
    let whole = |ty: Type| ty.int_bits().is_none_or(|bits| bits % 8 == 0);
    match node.op {
        Op::MaskedLoad(access) if bits(1) == Some(1) && whole(node.ty) => {
            Some(r.emit(Op::Load(access), node.ty, &node.args[..1]))
        }
        Op::MaskedStore(access) if bits(2) == Some(1) && whole(r.ty(node.args[1])) => {
            Some(r.emit(Op::Store(access), Type::Void, &node.args[..2]))
        }
        Op::MemoryCopy { .. } | Op::MemorySet(_) if bits(2) == Some(0) => Some(r.nothing()),
        _ => None,
    }
}

pub(super) fn extract_member(r: &mut Rewriter<'_>, node: &Node, mut path: &[u32]) -> Option<Value> {
    let mut aggregate = node.args[0];
    for _ in 0..MAX_STEPS {
        let Node { op, args, .. } = &r.function[aggregate];
        match op {
            _ if path.is_empty() => return Some(aggregate),
            Op::Const(constant) => {
                let member = path.iter().fold(constant, |outer, &n| outer.element(n as usize));
                return Some(r.function.constant(node.ty, member.clone()));
            }
            Op::InsertMember(at) if path.starts_with(at) => {
                (aggregate, path) = (args[1], &path[at.len()..])
            }
            Op::InsertMember(at) if !at.starts_with(path) => aggregate = args[0],
            _ => break,
        }
    }
    (aggregate != node.args[0])
        .then(|| r.emit(Op::ExtractMember(path.into()), node.ty, &[aggregate]))
}
