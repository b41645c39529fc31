//! Constants in registers.

use trilane_ir::{Constant, Type};
use trilane_isa::nyuzi::{ImmediateField, Opcode};

use super::super::op::{Offset, Op};
use super::Selector;
use super::source::mask_word;
use crate::description::Types;
use crate::emit::Referent;
use crate::machine::VReg;

/// Legal IR has no pointers, so their type is free to stand for [`Op::High`] of an address.
pub(super) const HIGH_PART: Type = Type::PTR;

pub(in super::super) fn make_constant(s: &mut Selector<'_>, ty: Type, constant: &Constant) -> VReg {
    let word = constant.word(0) as i32;
    match constant {
        &Constant::Address(symbol, _) if ty == HIGH_PART => s.materialize(ty, Op::High(symbol)),
        &Constant::Address(symbol, addend) => {
            s.materialize(ty, Op::Address(Referent::Symbol(symbol), (addend as i32).into()))
        }
        _ if ty == Type::I1 => s.materialize(ty, Op::Constant(0xffff * word)),
        _ if Types::MASK.has(ty) => {
            let lanes = (0..ty.lanes() as usize).map(|lane| constant.element(lane).word(0) << lane);
            s.materialize(ty, Op::Constant(mask_word(lanes.sum::<u64>() as u32, ty.lanes())))
        }
        Constant::Elements(_) => {
            let offset = s.pool.constant(ty, constant, s.target.machine.vector_bytes());
            let pointer = s.materialize(Type::I32, Op::Address(Referent::Pool, offset.into()));
            s.compute_as(
                ty,
                Op::Access {
                    opcode: Opcode::LoadV,
                    masked: false,
                    offset: Offset::Bytes(0),
                    source: None,
                },
                &[pointer],
            )
        }
        _ if ty.is_vector() && !ImmediateField::ARITHMETIC.fits(word.into()) => {
            let lane = s.materialize(Type::I32, Op::Constant(word));
            s.compute_as(ty, Op::plain(Opcode::Move), &[lane])
        }
        _ => s.materialize(ty, Op::Constant(word)),
    }
}
