//! Which operations of the IR the optional units do.

use trilane_ir::{BinaryOp, UnaryOp};
use trilane_isa::nyuzi::Extension;
use trilane_isa::nyuzi::config::Config;

use super::INTEGERS;
use crate::description::{Extras, Head, Types};

const FLOATS: Types = Types::F32.union(Types::VF32);

pub(super) const OPERATIONS: [(Head, Types, Extension); 7] = [
    (Head::FusedMultiplyAdd, FLOATS, Extension::FMA_F),
    (Head::Binary(BinaryOp::SDiv), INTEGERS, Extension::DIV_I),
    (Head::Binary(BinaryOp::UDiv), INTEGERS, Extension::DIV_U),
    (Head::Binary(BinaryOp::SRem), INTEGERS, Extension::REM_I),
    (Head::Binary(BinaryOp::URem), INTEGERS, Extension::REM_U),
    (Head::Binary(BinaryOp::FDiv), FLOATS, Extension::DIV_F),
    (Head::Unary(UnaryOp::Sqrt), FLOATS, Extension::SQRT_F),
];

macro_rules! routines {
    ($($name:literal: $($extension:ident)+,)*) => { &[$(($name, &[$(Extension::$extension.number()),+])),*] };
}

/// A double stays two words, so its unit takes the place of the library's routines.
const DOUBLES: &[(&str, &[u8])] = routines! {
    "__adddf3": ADD_D_LO ADD_D_HI,
    "__subdf3": SUB_D_LO SUB_D_HI,
    "__muldf3": MUL_D_LO MUL_D_HI,
    "__divdf3": DIV_D_LO DIV_D_HI,
    "__trilane_sqrt_f64": SQRT_D_LO SQRT_D_HI,
    "__eqdf2": CMP_D,
    "__ltdf2": CMP_D,
    "__ledf2": CMP_D,
    "__truncdfsf2": DTOF,
    "__fixdfsi": DTOI,
    "__fixunsdfsi": DTOI,
    "__extendsfdf2": FTOD_LO FTOD_HI,
    "__floatsidf": ITOD_LO ITOD_HI,
    "__floatunsidf": UTOD_LO UTOD_HI,
};

pub(super) fn operations(machine: &Config) -> impl Iterator<Item = (Head, Types)> {
    OPERATIONS.into_iter().filter(|it| machine.has(it.2.unit())).map(|it| (it.0, it.1))
}

pub(super) fn extras(machine: &Config) -> Extras {
    Extras {
        unaligned_vectors: machine.units.unaligned,
        byte_vectors: machine.units.bytes,
        routines: if machine.units.double { DOUBLES } else { &[] },
    }
}
