//! The two register classes, and which types live in each.

use std::sync::LazyLock;

use trilane_ir::{Scalar, Type};
use trilane_isa::x86::{Gpr, Operand, Size, Vector};

use crate::machine::{Class, PReg, RegisterClass, RegisterFile, RegisterSet, VRegInfo};

pub(super) const GENERAL: Class = Class(0);
pub(super) const VECTOR: Class = Class(1);

#[rustfmt::skip]
const CALLER_SAVED: [Gpr; 9] =
    [Gpr::RAX, Gpr::RCX, Gpr::RDX, Gpr::RSI, Gpr::RDI, Gpr::R8, Gpr::R9, Gpr::R10, Gpr::R11];
const ESSENTIAL: [Gpr; 5] = [Gpr::RAX, Gpr::RDI, Gpr::RSI, Gpr::RDX, Gpr::RCX];
const CALLEE_SAVED: [Gpr; 6] = [Gpr::RBX, Gpr::R14, Gpr::R15, Gpr::R12, Gpr::R13, Gpr::RBP];

pub(super) fn file() -> RegisterFile {
    let generals = CALLER_SAVED.into_iter().chain(CALLEE_SAVED).map(general).collect();
    let vectors = (0..16).map(vector).collect();
    RegisterFile {
        classes: vec![
            RegisterClass {
                name: "general",
                bytes: 8,
                allocatable: Some(generals),
                essential: ESSENTIAL.map(general).into(),
            },
            RegisterClass {
                name: "vector",
                bytes: 32,
                allocatable: Some(vectors),
                essential: Vec::new(),
            },
        ],
        last_resort: RegisterSet::default(),
        write_shadow: 0,
        callee_saved: CALLEE_SAVED.into_iter().map(general).collect(),
    }
}

pub(super) static CALL_CLOBBERS: LazyLock<RegisterSet> =
    LazyLock::new(|| CALLER_SAVED.into_iter().map(general).chain((0..16).map(vector)).collect());

pub(super) const fn general(register: Gpr) -> PReg {
    PReg::new(GENERAL, register.number() as u32)
}

pub(super) const fn vector(number: u32) -> PReg {
    PReg::new(VECTOR, number)
}

pub(super) fn gpr(register: PReg) -> Gpr {
    Gpr::new(register.index() as u8)
}

pub(super) fn operand(register: PReg) -> Operand {
    match register.class() {
        GENERAL => gpr(register).into(),
        _ => Vector::new(register.index() as u8).into(),
    }
}

/// The bytes that one lane takes in a register.
pub(super) fn lane_bytes(ty: Type) -> u32 {
    if matches!(ty.lane(), Some(Scalar::Int(64) | Scalar::Double)) { 8 } else { 4 }
}

/// The bytes of a value, rounded up to what one instruction can move.
pub(super) fn bytes_of(ty: Type) -> u32 {
    (lane_bytes(ty) * ty.lanes()).next_power_of_two()
}

/// General registers are always kept whole, so that one can hold an `i64` and its low half.
pub(super) fn register_for(ty: Type) -> VRegInfo {
    match ty.is_vector() || ty.is_float() {
        true => VRegInfo { class: VECTOR, bytes: bytes_of(ty) },
        false => VRegInfo { class: GENERAL, bytes: 8 },
    }
}

/// The size of the instructions that compute with this type.
pub(super) fn size_of(ty: Type) -> Size {
    match register_for(ty) {
        VRegInfo { class: GENERAL, .. } => Size::holding(bytes_of(ty)),
        VRegInfo { bytes, .. } => Size::holding(bytes.max(16)),
    }
}
