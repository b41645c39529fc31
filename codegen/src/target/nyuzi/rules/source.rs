//! The forms of an arithmetic instruction's last source, and the one way to emit them all.

use smallvec::SmallVec;
use trilane_ir::{Constant, Type, Value};
use trilane_isa::nyuzi::{ImmediateField, Opcode};

use super::super::op::Op;
use super::Selector;
use crate::description::{Head, Types};
use crate::machine::{Operand, VReg};
use crate::select::{Pattern, constant, node, register};

/// How a rule takes the last source. Each pattern has one leaf.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Immediate(ImmediateField),
    /// A scalar register, which the hardware copies to every lane.
    Splat,
    /// A vector constant with one value throughout, from a scalar register.
    Uniform,
    Register,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Register(VReg),
    Immediate(i32),
}

/// Lanes that an instruction leaves alone: those that are off in `mask` come from `old`.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    pub mask: VReg,
    pub old: VReg,
}

impl Form {
    /// Every form, best first, for an instruction with this immediate field.
    pub(super) fn all(immediate: Option<ImmediateField>) -> impl Iterator<Item = Form> {
        immediate.map(Form::Immediate).into_iter().chain([
            Form::Splat,
            Form::Uniform,
            Form::Register,
        ])
    }

    pub(super) fn pattern(self) -> Pattern {
        match self {
            Form::Immediate(field) => {
                constant().of(!(Types::I1 | Types::MASK)).when(move |f, value| {
                    f.as_bits(value).is_some_and(|bits| field.fits((bits as i32).into()))
                })
            }
            Form::Splat => node(Head::Splat, Types::VECTOR, [register()]).anywhere(),
            Form::Uniform => {
                constant().of(Types::VECTOR).when(|f, value| f.as_bits(value).is_some())
            }
            Form::Register => register(),
        }
    }

    pub(super) fn source(self, s: &mut Selector<'_>, leaf: Value) -> Source {
        let bits = s.function.as_bits(leaf).unwrap_or_default();
        match self {
            Form::Immediate(_) => Source::Immediate(bits as i32),
            Form::Uniform => Source::Register(s.constant(Type::I32, Constant::Bits(bits))),
            Form::Splat | Form::Register => Source::Register(s.register(leaf)),
        }
    }
}

impl Source {
    /// Any word, as the last source of an unmasked instruction.
    pub(super) fn word(s: &mut Selector<'_>, value: i32) -> Source {
        match ImmediateField::ARITHMETIC.fits(value.into()) {
            true => Source::Immediate(value),
            false => Source::Register(word(s, value)),
        }
    }
}

/// A scalar register that holds `value`.
pub(super) fn word(s: &mut Selector<'_>, value: i32) -> VReg {
    s.constant(Type::I32, Constant::Bits((value as u32).into()))
}

/// Emits one arithmetic instruction; `first` is absent if it has one source.
pub(super) fn operate(
    s: &mut Selector<'_>,
    ty: Type,
    opcode: Opcode,
    first: Option<VReg>,
    last: Source,
    merge: Option<Merge>,
) -> VReg {
    let (last, immediate) = match last {
        Source::Register(register) => (Some(register), None),
        Source::Immediate(value) => (None, Some(value)),
    };
    let result = s.temporary(ty);
    let mut operands = SmallVec::<[Operand; 5]>::from_slice(&[Operand::write(result)]);
    let reads = [merge.map(|it| it.mask), first, last, merge.map(|it| it.old)];
    operands.extend(reads.into_iter().flatten().map(Operand::read));
    if merge.is_some() {
        operands[0] = operands[0].tied(operands.len() as u8 - 1);
    }
    s.emit(Op::Compute { opcode, masked: merge.is_some(), immediate }, &operands);
    result
}

/// The mask with the low `lanes` on.
pub(super) fn lane_bits(lanes: u32) -> i32 {
    ((1i64 << lanes) - 1) as i32
}

/// A mask as a word. The bits past 16 lanes are free unless there are more, and copies of the last
/// make a short immediate.
pub(super) fn mask_word(bits: u32, lanes: u32) -> i32 {
    if lanes > 16 { bits as i32 } else { (bits as i16).into() }
}
