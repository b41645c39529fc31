//! x86-64 with AVX2, FMA, BMI1, BMI2, LZCNT and POPCNT, under the System V ABI.
//!
//! How values look in registers:
//! - An `i1` is 0 or 1 in 32 bits. Above an `i32`, a register holds anything.
//! - A mask has a 32-bit lane of zeros or ones for each element, whatever it selects.
//! - The flags never live from one machine instruction to the next: a comparison and the branch,
//!   `cmov` or `set` that reads it are one [`op::Op`]. The emitter drops those that repeat.
//!
//! The code suits a position-independent executable or a shared library.

mod abi;
mod display;
mod emit;
mod flags;
mod frame;
mod handlers;
mod op;
mod packing;
mod registers;
mod rules;
mod verbatim;
mod writer;

use std::sync::LazyLock;

use trilane_ir::{AtomicOp, BinaryOp, Constant, Function, Module, OverflowOp, Type, UnaryOp};
use trilane_isa::object::{Machine, RelocationKind};

use super::Target;
use crate::description::Facilities;
use crate::description::{CallRules, Costs, Description, Head, Legality, Tuning, Types, Unnamed};
use crate::dump::OperandNames;
use crate::emit::{Dialect, Emission, FunctionCode, Output, Unit, label_name};
use crate::machine::VReg;
use crate::refusal::Refusal;
use crate::select::InstructionSet;
use crate::select::{Rules, Selector};

pub(crate) struct X86 {
    description: Description,
}

const FLOATS: Types = Types::FLOAT.union(Types::VFLOAT);
const ORDERED: Types = Types::INT.union(Types::VI32);

const OPTIONAL: &[(Head, Types)] = &[
    (Head::Binary(BinaryOp::Mul), Types::VI64),
    (Head::Binary(BinaryOp::UDiv), Types::INT),
    (Head::Binary(BinaryOp::URem), Types::INT),
    (Head::Binary(BinaryOp::SDiv), ORDERED),
    (Head::Binary(BinaryOp::SRem), ORDERED),
    (Head::Binary(BinaryOp::UMin), ORDERED),
    (Head::Binary(BinaryOp::UMax), ORDERED),
    (Head::Binary(BinaryOp::SMin), ORDERED),
    (Head::Binary(BinaryOp::SMax), ORDERED),
    (Head::Unary(UnaryOp::Abs), ORDERED),
    (Head::Unary(UnaryOp::Ctlz), Types::INT),
    (Head::Unary(UnaryOp::Cttz), Types::INT),
    (Head::Unary(UnaryOp::Ctpop), Types::INT),
    (Head::Unary(UnaryOp::ByteSwap), Types::INT),
    (Head::FunnelLeft, Types::INT),
    (Head::FunnelRight, Types::INT),
    (Head::Overflows(OverflowOp::SAdd), Types::INT),
    (Head::Overflows(OverflowOp::SSub), Types::INT),
    (Head::Overflows(OverflowOp::SMul), Types::INT),
    (Head::Binary(BinaryOp::FDiv), FLOATS),
    (Head::Binary(BinaryOp::MinNum), FLOATS),
    (Head::Binary(BinaryOp::MaxNum), FLOATS),
    (Head::Binary(BinaryOp::CopySign), FLOATS),
    (Head::Unary(UnaryOp::FNeg), FLOATS),
    (Head::Unary(UnaryOp::FAbs), FLOATS),
    (Head::Unary(UnaryOp::Sqrt), FLOATS),
    (Head::Unary(UnaryOp::Floor), FLOATS),
    (Head::Unary(UnaryOp::Ceil), FLOATS),
    (Head::Unary(UnaryOp::Trunc), FLOATS),
    (Head::Unary(UnaryOp::RoundEven), FLOATS),
    (Head::Unary(UnaryOp::Round), FLOATS),
    (Head::FusedMultiplyAdd, FLOATS),
    (Head::LoadNarrow, Types::VI32),
    (Head::StoreNarrow, Types::VI32),
    (Head::MaskedLoad, Types::VECTOR),
    (Head::MaskedStore, Types::VECTOR),
    (Head::Gather, Types::VECTOR),
    (Head::Atomic(AtomicOp::Exchange), Types::INT),
    (Head::Atomic(AtomicOp::Binary(BinaryOp::Add)), Types::INT),
    (Head::Atomic(AtomicOp::Binary(BinaryOp::Sub)), Types::INT),
    (Head::Packed, Types::VI32),
    (Head::JumpTable, Types::VOID),
];

const DIALECT: Dialect = Dialect {
    machine: Machine::X86_64,
    text_align: 16,
    pointer: RelocationKind::X86Absolute64,
    position_independent: true,
    is_hosted: true,
    preamble: "\t.section .note.GNU-stack,\"\",@progbits\n",
};

const LEGALITY: Legality = Legality {
    name: "x86",
    types: Types::all(),
    vector_bits: 256,
    misaligned: true,
    total_store_order: true,
    has_library: true,
    calls: CallRules {
        packs_lanes: true,
        passes_objects: true,
        returns_struct_address: false,
        // GCC does not.
        extends_results: false,
        unnamed: Unnamed::Registers,
    },
    optional: std::borrow::Cow::Borrowed(OPTIONAL),
    extras: crate::description::Extras::NONE,
};

/// Those of a recent core, which starts about four simple operations a cycle.
const COSTS: Costs = Costs {
    simple: 0.3,
    multiply: 1.0,
    float: 0.45,
    float_latency: 3.0,
    load: 0.4,
    store: 0.7,
    branch: 0.8,
    divide: [4.0, 7.0],
    units: [None; 4],
    lane: [1.5, 2.2],
};

impl X86 {
    pub(crate) fn new() -> X86 {
        let description = Description {
            legality: LEGALITY,
            tuning: Tuning {
                predicts: true,
                unrolled_size: 32,
                costs: Some(COSTS),
                ..Tuning::DEFAULT
            },
            registers: registers::file(),
            frame: &frame::RULES,
            register_for: registers::register_for,
            register_name: display::register_name,
            label_name: |function, label| label_name(function, label).to_string(),
            intrinsics: rules::intrinsic,
            facilities: Facilities::all() - Facilities::ASSEMBLY,
        };
        X86 { description }
    }
}

impl InstructionSet for X86 {
    type Op = op::Op;

    fn description(&self) -> &Description {
        &self.description
    }

    fn rules(&self) -> &Rules<Self> {
        static RULES: LazyLock<Rules<X86>> = LazyLock::new(rules::all);
        &RULES
    }

    fn enter(selector: &mut Selector<'_, Self>) {
        selector.enter(&abi::convention(&selector.function.signature));
    }

    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg {
        rules::constant(selector, ty, constant)
    }
}

impl Target for X86 {
    type Emitted = FunctionCode;

    fn prepare(&self, function: &mut Function, _: bool, _: &Module) -> Result<(), Refusal> {
        packing::pack(function);
        Ok(())
    }

    fn display(op: &Self::Op, names: &OperandNames<'_>) -> String {
        display::display(op, names)
    }

    fn emit(emission: &Emission<'_, Self>) -> Result<FunctionCode, Refusal> {
        emit::function(emission)
    }

    fn finish(&self, unit: Unit<'_, FunctionCode>) -> Result<Output, Refusal> {
        Ok(unit.finish(&DIALECT))
    }
}
