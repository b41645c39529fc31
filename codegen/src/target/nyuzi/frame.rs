//! Prologue, epilogue and dynamic stack allocation.

use trilane_isa::nyuzi::{ImmediateField, Opcode, Scalar};

use super::listing::Listing;
use super::registers::{BASE_POINTER, FREE_AT_BOUNDARY, STACK_ALIGN, VECTOR, as_register};
use crate::machine::Frame;

const SP: Scalar = Scalar::SP;

/// How far the stack pointer drops before the registers are saved, and how far after: a large
/// frame takes two steps, so that the saves are in reach.
fn steps(frame: &Frame) -> (i32, i32) {
    let total = frame.save_bytes + frame.local_bytes;
    let in_one = ImmediateField::ARITHMETIC.fits(total.into());
    let first = if in_one { total } else { frame.save_bytes.next_multiple_of(STACK_ALIGN) };
    (first as i32, (total - first) as i32)
}

impl Listing {
    pub(super) fn prologue(&mut self, frame: &Frame) {
        let (first, second) = steps(frame);
        self.add(SP, SP, -first);
        self.transfer_saves(frame, first, [Opcode::Store32, Opcode::StoreV]);
        if frame.frame_pointer {
            self.add(Scalar::FP, SP, first);
        }
        self.add(SP, SP, -second);
        if let Some(align) = frame.realign {
            self.with_constant(Opcode::And, SP, SP, align.wrapping_neg() as i32, FREE_AT_BOUNDARY);
        }
        if let Some(offset) = frame.base_pointer {
            self.add(BASE_POINTER, SP, offset as i32);
        }
    }

    pub(super) fn epilogue(&mut self, frame: &Frame) {
        let (first, second) = steps(frame);
        match frame.frame_pointer {
            true => self.add(SP, Scalar::FP, -first),
            false => self.add(SP, SP, second),
        }
        self.transfer_saves(frame, first, [Opcode::Load32, Opcode::LoadV]);
        self.add(SP, SP, first);
    }

    /// Takes `bytes` from the stack, and moves the outgoing area below them.
    pub(super) fn allocate(
        &mut self,
        frame: &Frame,
        [result, scratch, bytes]: [Scalar; 3],
        align: u32,
    ) {
        let outgoing = frame.outgoing_bytes as i32;
        let rounding = align.max(STACK_ALIGN).wrapping_neg() as i32;
        self.binary(Opcode::SubI, result, SP, bytes);
        self.with_constant(Opcode::AddI, result, result, outgoing, scratch);
        self.with_constant(Opcode::And, result, result, rounding, scratch);
        self.with_constant(Opcode::AddI, SP, result, -outgoing, scratch);
    }

    fn add(&mut self, to: Scalar, from: Scalar, bytes: i32) {
        self.with_constant(Opcode::AddI, to, from, bytes, FREE_AT_BOUNDARY);
    }

    fn transfer_saves(&mut self, frame: &Frame, top: i32, [scalar, vector]: [Opcode; 2]) {
        for &(register, distance) in &frame.saves {
            let opcode = if register.class() == VECTOR { vector } else { scalar };
            self.push_private(opcode, as_register(register), SP, top - distance as i32);
        }
    }
}
