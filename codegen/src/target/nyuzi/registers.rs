//! Nyuzi's registers, as the allocator and frame layout see them.

use std::sync::LazyLock;
use trilane_isa::nyuzi::{Opcode, config::Config};

use trilane_ir::Type;
use trilane_isa::nyuzi::{ImmediateField, Register, Scalar, Vector};

use super::VECTORS;
use crate::machine::{Class, FrameRules, PReg, RegisterClass, RegisterFile, RegisterSet, VRegInfo};

pub(super) const SCALAR: Class = Class(0);
pub(super) const VECTOR: Class = Class(1);

/// No vector access needs more.
pub(super) const STACK_ALIGN: u32 = 64;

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

/// Whether a call keeps `v26` to `v31`. With 32 lanes a `jmp_buf` would have no room for them.
pub(super) fn saves_vectors(lanes: u32) -> bool {
    lanes <= 16
}

pub(super) fn file(machine: &Config) -> RegisterFile {
    let saved_scalars = || (24..28).chain([Scalar::FP.number().into()]);
    // The scoreboard takes an unused field for register 0, so a write to it stalls the most.
    let scalars = numbered(SCALAR, (8..24).chain((0..8).rev()).chain(saved_scalars()));
    // It also takes a vector's number for a scalar's, so the two start from opposite ends.
    let vectors = numbered(VECTOR, (8..26).rev().chain((0..8).rev()).chain(26..32));
    RegisterFile {
        classes: vec![
            RegisterClass {
                name: "scalar",
                bytes: 4,
                allocatable: Some(scalars.collect()),
                essential: numbered(SCALAR, [0, 1, 8, 2, 3, 9, 4, 5, 10, 6, 7]).collect(),
            },
            RegisterClass {
                name: "vector",
                bytes: machine.vector_bytes(),
                allocatable: Some(vectors.collect()),
                essential: numbered(VECTOR, [0, 25, 1, 24]).collect(),
            },
        ],
        last_resort: numbered(SCALAR, [0]).collect(),
        write_shadow: machine
            .timing(Opcode::AddI)
            .latency
            .max(machine.timing(Opcode::Load32).latency - 1)
            - 1,
        callee_saved: numbered(SCALAR, saved_scalars())
            .chain(numbered(VECTOR, 26..32).filter(|_| saves_vectors(machine.lanes)))
            .collect(),
    }
}

pub(super) static CALLER_SAVED: LazyLock<RegisterSet> =
    LazyLock::new(|| numbered(SCALAR, 0..24).chain(numbered(VECTOR, 0..26)).collect());

pub(super) static LINK: LazyLock<RegisterSet> =
    LazyLock::new(|| [scalar(Scalar::RA)].into_iter().collect());

pub(super) static WITH_ALL_VECTORS: LazyLock<RegisterSet> =
    LazyLock::new(|| numbered(SCALAR, 0..24).chain(numbered(VECTOR, 0..32)).collect());

pub(super) static FRAME_RULES: FrameRules = FrameRules {
    stack_align: STACK_ALIGN,
    return_address_bytes: 0,
    link_register: Some(scalar(Scalar::RA)),
    stack_pointer: scalar(Scalar::SP),
    frame_pointer: scalar(Scalar::FP),
    frame_pointer_drop: 0,
    base_pointer: scalar(BASE_POINTER),
    saves_pointers: true,
    spill_reach: ImmediateField::OFFSET.range(),
};

pub(super) fn class_of(ty: Type) -> Class {
    if VECTORS.has(ty) { VECTOR } else { SCALAR }
}

pub(super) fn register_for(lanes: u32) -> fn(Type) -> VRegInfo {
    fn with<const BYTES: u32>(ty: Type) -> VRegInfo {
        VRegInfo { class: class_of(ty), bytes: if VECTORS.has(ty) { BYTES } else { 4 } }
    }
    match lanes {
        4 => with::<16>,
        8 => with::<32>,
        16 => with::<64>,
        _ => with::<128>,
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
