//! PTX's registers: three classes with no bound, none of which a call disturbs.

use crate::machine::VRegInfo;
use trilane_ir::Scalar;

use trilane_isa::ptx::Type;

use crate::machine::{Class, FrameRules, PReg, RegisterClass, RegisterFile, RegisterSet};

pub(super) const PREDICATE: Class = Class(0);
pub(super) const WORD: Class = Class(1);
pub(super) const DOUBLE_WORD: Class = Class(2);

/// For each class, the prefix of its names and its type.
pub(super) const DECLARATIONS: [(&str, Type); 3] =
    [("%p", Type::Pred), ("%r", Type::B32), ("%rd", Type::B64)];

/// The frame's pointers are never declared. Each stands for a fixed place in the frame's array.
const fn pointer(number: u32) -> PReg {
    PReg::new(DOUBLE_WORD, (1 << 29) + number)
}

pub(super) fn file() -> RegisterFile {
    let class =
        |(name, bytes)| RegisterClass { name, bytes, allocatable: None, essential: Vec::new() };
    let classes = [("predicate", 1), ("32-bit", 4), ("64-bit", 8)].map(class).into();
    RegisterFile {
        classes,
        last_resort: RegisterSet::default(),
        write_shadow: 0,
        callee_saved: RegisterSet::default(),
    }
}

pub(super) static FRAME: FrameRules = FrameRules {
    stack_align: 8,
    return_address_bytes: 0,
    link_register: None,
    stack_pointer: pointer(0),
    frame_pointer: pointer(1),
    frame_pointer_drop: 0,
    base_pointer: pointer(2),
    saves_pointers: false,
    spill_reach: i32::MIN..=i32::MAX,
};

pub(super) fn register_for(ty: trilane_ir::Type) -> VRegInfo {
    let (class, bytes) = match ty.lane() {
        Some(Scalar::Int(1)) => (PREDICATE, 1),
        Some(Scalar::Int(64) | Scalar::Double) => (DOUBLE_WORD, 8),
        _ => (WORD, 4),
    };
    VRegInfo { class, bytes }
}
