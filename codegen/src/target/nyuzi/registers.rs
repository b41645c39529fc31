//! Nyuzi's registers, as the allocator and frame layout see them.

use std::sync::LazyLock;
use trilane_isa::nyuzi::{Pipeline, config::Config};

use trilane_ir::Type;
use trilane_isa::nyuzi::{ImmediateField, Register, Scalar, Vector};

use super::VECTORS;
use crate::machine::{Class, FrameRules, PReg, RegisterClass, RegisterFile, RegisterSet, VRegInfo};

pub(super) const SCALAR: Class = Class(0);
pub(super) const VECTOR: Class = Class(1);

/// The size of a vector register, and the alignment of the stack.
pub(super) const VECTOR_BYTES: u32 = 64;

/// Holds no argument or result, and need not be preserved, so a prologue or epilogue may use it.
pub(super) const FREE_AT_BOUNDARY: Scalar = Scalar::new(23);
/// Likewise free, for the address that a tail call goes to.
pub(super) const TAIL_CALLEE: PReg = PReg::new(SCALAR, 22);
pub(super) const BASE_POINTER: Scalar = Scalar::new(27);

const fn scalar(register: Scalar) -> PReg {
    PReg::new(SCALAR, register.number() as u32)
}

fn numbered(class: Class, numbers: impl IntoIterator<Item = u32>) -> impl Iterator<Item = PReg> {
    numbers.into_iter().map(move |number| PReg::new(class, number))
}

pub(super) fn file(machine: &Config) -> RegisterFile {
    let saved_scalars = || (24..28).chain([Scalar::FP.number().into()]);
    // The scoreboard takes an unused field for register 0, so a write to it stalls the most.
    let scalars = numbered(SCALAR, (8..24).chain((0..8).rev()).chain(saved_scalars()));
    // It also takes a vector's number for a scalar's, so the two start from opposite ends.
    let vectors = numbered(VECTOR, (8..26).rev().chain((0..8).rev()).chain(26..32));
    RegisterFile {
        classes: vec![
            RegisterClass { name: "scalar", bytes: 4, allocatable: Some(scalars.collect()) },
            RegisterClass {
                name: "vector",
                bytes: VECTOR_BYTES,
                allocatable: Some(vectors.collect()),
            },
        ],
        write_shadow: machine.latency_of(Pipeline::Integer) - 1,
        callee_saved: numbered(SCALAR, saved_scalars()).chain(numbered(VECTOR, 26..32)).collect(),
    }
}

pub(super) static CALLER_SAVED: LazyLock<RegisterSet> =
    LazyLock::new(|| numbered(SCALAR, 0..24).chain(numbered(VECTOR, 0..26)).collect());

pub(super) static WITH_ALL_VECTORS: LazyLock<RegisterSet> =
    LazyLock::new(|| numbered(SCALAR, 0..24).chain(numbered(VECTOR, 0..32)).collect());

pub(super) static FRAME_RULES: FrameRules = FrameRules {
    stack_align: VECTOR_BYTES,
    return_address_bytes: 0,
    link_register: Some(scalar(Scalar::RA)),
    stack_pointer: scalar(Scalar::SP),
    frame_pointer: scalar(Scalar::FP),
    frame_pointer_drop: 0,
    base_pointer: scalar(BASE_POINTER),
    saves_pointers: true,
    spill_reach: ImmediateField::OFFSET.range(),
};

pub(super) fn register_for(ty: Type) -> VRegInfo {
    match VECTORS.has(ty) {
        true => VRegInfo { class: VECTOR, bytes: VECTOR_BYTES },
        false => VRegInfo { class: SCALAR, bytes: 4 },
    }
}

pub(super) fn as_scalar(register: PReg) -> Scalar {
    debug_assert_eq!(register.class(), SCALAR);
    Scalar::new(register.index() as u8)
}

pub(super) fn as_register(register: PReg) -> Register {
    match register.class() {
        SCALAR => as_scalar(register).into(),
        _ => Vector::new(register.index() as u8).into(),
    }
}
