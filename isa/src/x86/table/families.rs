//! The shapes that rows of the table share. Slots have the letters of Intel's opcode maps.

use crate::x86::form::sizes::*;
use crate::x86::form::{Form, Place, Slot, Width, legacy, vex};

/// A general register in `ModRM.reg`.
pub const G: Slot = Slot::general(Place::Reg);
/// A general register or memory.
pub const E: Slot = Slot::general(Place::Rm);
/// A general register in `VEX.vvvv`.
pub const GV: Slot = Slot::general(Place::Vvvv);
/// A general register in the opcode.
pub const Z: Slot = Slot::general(Place::Opcode);
/// Memory.
pub const M: Slot = Slot::general(Place::RmMemory);
/// A vector register in `ModRM.reg`.
pub const V: Slot = Slot::vector(Place::Reg);
/// A vector register in `VEX.vvvv`.
pub const H: Slot = Slot::vector(Place::Vvvv);
/// A vector register in `ModRM.rm`.
pub const U: Slot = Slot::vector(Place::RmRegister);
/// A vector register or memory.
pub const UM: Slot = Slot::vector(Place::Rm);
/// A vector register in a final byte.
pub const L: Slot = Slot::vector(Place::Trailing);
pub const CL: Slot = Slot::general(Place::Count).bytes(1);
pub const IB: Slot = Slot::general(Place::Byte);
pub const IS: Slot = Slot::general(Place::SignedByte);
pub const IZ: Slot = Slot::general(Place::Immediate);
pub const IV: Slot = Slot::general(Place::WholeImmediate);
pub const REL: Slot = Slot::general(Place::Relative);
pub const CC: Slot = Slot::general(Place::Condition);
pub const HALF: Width = Width::Part(2);
pub const WHOLE: Width = Width::Part(1);

pub const fn bare(code: u32) -> Form {
    legacy(code, Q, &[]).w0()
}

pub const fn arithmetic(digit: u8) -> [Form; 4] {
    let code = 8 * digit as u32;
    let mut forms = [
        legacy(code + 1, BWDQ, &[E, G]),
        legacy(code + 3, BWDQ, &[G, E]),
        legacy(0x83, WDQ, &[E, IS]).digit(digit),
        legacy(0x81, BWDQ, &[E, IZ]).digit(digit),
    ];
    // Only `cmp` writes nothing.
    let writes = digit != 7;
    (forms[0].lockable, forms[2].lockable, forms[3].lockable) = (writes, writes, writes);
    forms
}

pub const fn shift(digit: u8) -> [Form; 2] {
    [legacy(0xc1, BWDQ, &[E, IB]).digit(digit), legacy(0xd3, BWDQ, &[E, CL]).digit(digit)]
}

pub const fn double_shift(code: u32) -> [Form; 2] {
    [legacy(code, WDQ, &[E, G, IB]), legacy(code + 1, WDQ, &[E, G, CL])]
}

pub const fn bit_test(code: u32, digit: u8) -> [Form; 2] {
    [legacy(code, WDQ, &[E, G]), legacy(0x0f_ba, WDQ, &[E, IB]).digit(digit)]
}

pub const fn binary(code: u32) -> [Form; 1] {
    [vex(code, XY, &[V, H, UM])]
}

pub const fn binary_with_byte(code: u32) -> [Form; 1] {
    [vex(code, XY, &[V, H, UM, IB])]
}

pub const fn unary(code: u32) -> [Form; 1] {
    [vex(code, XY, &[V, UM])]
}

pub const fn unary_with_byte(code: u32) -> [Form; 1] {
    [vex(code, XY, &[V, UM, IB])]
}

pub const fn scalar(code: u32, bytes: u8) -> [Form; 1] {
    [vex(code, X, &[V, H, UM.bytes(bytes)])]
}

pub const fn scalar_with_byte(code: u32, bytes: u8) -> [Form; 1] {
    [vex(code, X, &[V, H, UM.bytes(bytes), IB])]
}

pub const fn wide([form]: [Form; 1]) -> [Form; 1] {
    [form.w1()]
}

pub const fn vector_move(load: u32, store: u32) -> [Form; 2] {
    [vex(load, XY, &[V, UM]), vex(store, XY, &[M, V])]
}

pub const fn scalar_move(load: u32, bytes: u8) -> [Form; 3] {
    let memory = M.bytes(bytes);
    [vex(load, X, &[V, memory]), vex(load + 1, X, &[memory, V]), vex(load, X, &[V, H, U])]
}

pub const fn masked_move(load: u32, wide: bool) -> [Form; 2] {
    let [load, store] = [vex(load, XY, &[V, H, M]), vex(load + 2, XY, &[M, H, V])];
    if wide { [load.w1(), store.w1()] } else { [load, store] }
}

pub const fn lane_shift(by_vector: u32, by_byte: u32, digit: u8) -> [Form; 2] {
    [vex(by_byte, XY, &[H, U, IB]).digit(digit), vex(by_vector, XY, &[V, H, UM.bytes(16)])]
}

/// Makes each lane `factor` times as wide.
pub const fn widen(code: u32, factor: u8) -> [Form; 1] {
    [vex(code, XY, &[V, UM.width(Width::Part(factor))])]
}

pub const fn broadcast(code: u32, bytes: u8) -> [Form; 1] {
    [vex(code, XY, &[V, UM.bytes(bytes)])]
}

pub const fn gather(code: u32, lanes: Width, index: Width, element: u8) -> [Form; 1] {
    let memory = Slot::vector(Place::RmLanes(index)).bytes(element);
    let form = vex(code, XY, &[V.width(lanes), memory, H.width(lanes)]);
    [if element == 8 { form.w1() } else { form }]
}
