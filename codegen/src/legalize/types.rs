//! Questions about types.

use trilane_ir::{Module, Scalar, Type};

use crate::description::Legality;

pub(super) fn is_legal_type(ty: Type, legality: &Legality) -> bool {
    match ty {
        Type::Vector(lane, lanes) => {
            let bits = lane.bits(0).max(32) * u32::from(lanes);
            legality.types.has(ty) && bits <= legality.vector_bits
        }
        _ => ty == Type::Void || legality.types.has(ty),
    }
}

/// The width of a scalar, or of a vector's lane.
pub(super) fn lane_bits(ty: Type) -> u32 {
    ty.lane().map_or(0, |lane| lane.bits(0))
}

/// The vector of `i32` with as many bits as `ty`, if there is one.
pub(super) fn as_words(ty: Type) -> Option<Type> {
    let bits = lane_bits(ty) * ty.lanes();
    let words = u16::try_from(bits / 32).ok().filter(|_| bits.is_multiple_of(32))?;
    Some(Type::Vector(Scalar::Int(32), words))
}

/// `ty` with integers in place of pointers. Members of aggregates are left to whoever opens them.
pub(super) fn without_pointers(ty: Type, module: &Module) -> Type {
    match ty.lane() {
        Some(Scalar::Pointer(_)) => ty.with_int(module.pointer_bits),
        _ => ty,
    }
}
