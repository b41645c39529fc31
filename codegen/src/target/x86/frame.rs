//! Prologue, epilogue and dynamic allocas.
//!
//! The stack never grows by more than a page without being touched, so it cannot jump its guard.

use trilane_isa::dwarf::FrameRule;
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{Condition, Gpr, Instruction, Memory};

use super::registers::{general, gpr};
use super::writer::Writer;
use crate::machine::{Frame, FrameRules};

const PAGE: u32 = 4096;

pub(super) static RULES: FrameRules = FrameRules {
    stack_align: 16,
    return_address_bytes: 8,
    link_register: None,
    stack_pointer: general(Gpr::RSP),
    frame_pointer: general(Gpr::RBP),
    frame_pointer_drop: 16,
    base_pointer: general(Gpr::RBX),
    saves_pointers: true,
    spill_reach: i32::MIN..=i32::MAX,
};

pub(super) fn prologue(out: &mut Writer, frame: &Frame) {
    for (index, &(register, depth)) in frame.saves.iter().enumerate() {
        out.put(Push.of(Qword).with(gpr(register)));
        if index == 0 || !frame.frame_pointer {
            out.frame_rule(FrameRule::Top(Gpr::RSP, depth));
        }
        out.frame_rule(FrameRule::Saved(gpr(register), depth));
        if index == 0 && frame.frame_pointer {
            out.put(Mov.of(Qword).with(Gpr::RBP).with(Gpr::RSP));
            out.frame_rule(FrameRule::Top(Gpr::RBP, depth));
        }
    }
    let top_is_above = |out: &mut Writer, base| {
        if !frame.frame_pointer {
            out.frame_rule(FrameRule::Top(base, frame.save_bytes + frame.local_bytes));
        }
    };
    let is_large = frame.local_bytes + frame.realign.unwrap_or(0) >= PAGE;
    // No argument arrives in r11.
    let bottom = if is_large { Gpr::R11 } else { Gpr::RSP };
    if is_large {
        out.put(Mov.of(Qword).with(bottom).with(Gpr::RSP));
    }
    if frame.local_bytes != 0 {
        out.put(Sub.of(Qword).with(bottom).with(i64::from(frame.local_bytes)));
        top_is_above(out, bottom);
    }
    if let Some(align) = frame.realign {
        out.put(And.of(Qword).with(bottom).with(-i64::from(align)));
    }
    if is_large {
        grow_to(out, bottom);
        top_is_above(out, Gpr::RSP);
    }
    if let Some(offset) = frame.base_pointer {
        out.put(Lea.of(Qword).with(Gpr::RBX).with(Memory::at(Gpr::RSP, offset as i32)));
    }
}

/// Takes the frame down, and then has `exit` leave the function.
pub(super) fn epilogue(out: &mut Writer, frame: &Frame, exit: Instruction) {
    if frame.saves.is_empty() && frame.local_bytes == 0 {
        return out.put(exit);
    }
    out.frame_rule(FrameRule::Remember);
    if frame.frame_pointer {
        let offset = RULES.frame_pointer_drop as i32 - frame.save_bytes as i32;
        out.put(Lea.of(Qword).with(Gpr::RSP).with(Memory::at(Gpr::RBP, offset)));
    } else if frame.local_bytes != 0 {
        out.put(Add.of(Qword).with(Gpr::RSP).with(i64::from(frame.local_bytes)));
        out.frame_rule(FrameRule::Top(Gpr::RSP, frame.save_bytes));
    }
    for (index, &(register, depth)) in frame.saves.iter().enumerate().rev() {
        out.put(Pop.of(Qword).with(gpr(register)));
        if index == 0 || !frame.frame_pointer {
            out.frame_rule(FrameRule::Top(Gpr::RSP, depth - 8));
        }
    }
    out.put(exit);
    out.frame_rule(FrameRule::Restore);
}

/// Takes `bytes` from the stack. The area for outgoing arguments moves down below them.
pub(super) fn allocate(out: &mut Writer, frame: &Frame, result: Gpr, bytes: Gpr, align: u32) {
    let outgoing = frame.outgoing_bytes as i32;
    out.put(Lea.of(Qword).with(result).with(Memory::at(Gpr::RSP, outgoing)));
    out.put(Sub.of(Qword).with(result).with(bytes));
    out.put(And.of(Qword).with(result).with(-i64::from(align.max(RULES.stack_align))));
    if outgoing != 0 {
        out.put(Sub.of(Qword).with(result).with(i64::from(outgoing)));
    }
    grow_to(out, result);
    if outgoing != 0 {
        out.put(Add.of(Qword).with(result).with(i64::from(outgoing)));
    }
}

fn grow_to(out: &mut Writer, bottom: Gpr) {
    let touch = Test.of(Dword).with(Memory::at(Gpr::RSP, 0)).with(Gpr::RSP);
    let again = out.here();
    out.put(touch);
    out.put(Sub.of(Qword).with(Gpr::RSP).with(i64::from(PAGE)));
    out.put(Cmp.of(Qword).with(Gpr::RSP).with(bottom));
    out.put(J.of(Qword).with(Condition::Above).with(again));
    out.put(Mov.of(Qword).with(Gpr::RSP).with(bottom));
    out.put(touch);
}
