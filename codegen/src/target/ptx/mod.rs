//! NVIDIA's PTX, as text for `ptxas` or the driver to finish.
//!
//! PTX has as many registers as a function declares, and no stack: the frame is one `.local`
//! array, and arguments travel in `.param` variables. Floats live in the untyped registers of
//! their size, so a bit cast costs nothing.
//!
//! Pointers into LLVM's address space 3 are offsets into shared memory, and those into 1 and 4 are
//! global addresses. Every other pointer is generic.

mod abi;
mod arithmetic;
mod display;
mod emit;
mod memory;
mod op;
mod prepare;
mod registers;
mod spaces;
mod unit;
mod vectors;

use std::sync::LazyLock;

use trilane_ir::{AtomicOp, BinaryOp, CastOp, Constant, Function, Module, Type, UnaryOp};

use super::Target;
use crate::description::Facilities;
use crate::description::{CallRules, Description, Head, Legality, Tuning, Types, Unnamed};
use crate::dump::OperandNames;
use crate::emit::{Emission, Output, Unit};
use crate::machine::VReg;
use crate::refusal::Refusal;
use crate::select::InstructionSet;
use crate::select::{Rules, Selector};

pub(crate) struct Ptx {
    description: Description,
    /// The `sm_` number that was asked for.
    gpu: Option<u32>,
}

const fn atomic(op: BinaryOp, types: Types) -> (Head, Types) {
    (Head::Atomic(AtomicOp::Binary(op)), types)
}

const OPTIONAL: &[(Head, Types)] = &[
    (Head::Binary(BinaryOp::UDiv), Types::INT),
    (Head::Binary(BinaryOp::SDiv), Types::INT),
    (Head::Binary(BinaryOp::URem), Types::INT),
    (Head::Binary(BinaryOp::SRem), Types::INT),
    (Head::Binary(BinaryOp::UMin), Types::INT),
    (Head::Binary(BinaryOp::UMax), Types::INT),
    (Head::Binary(BinaryOp::SMin), Types::INT),
    (Head::Binary(BinaryOp::SMax), Types::INT),
    (Head::Binary(BinaryOp::FDiv), Types::FLOAT),
    (Head::Binary(BinaryOp::MinNum), Types::FLOAT),
    (Head::Binary(BinaryOp::MaxNum), Types::FLOAT),
    (Head::Binary(BinaryOp::CopySign), Types::FLOAT),
    (Head::Unary(UnaryOp::Abs), Types::INT),
    (Head::Unary(UnaryOp::Ctlz), Types::INT),
    (Head::Unary(UnaryOp::Cttz), Types::INT),
    (Head::Unary(UnaryOp::Ctpop), Types::INT),
    (Head::Unary(UnaryOp::BitReverse), Types::INT),
    (Head::Unary(UnaryOp::ByteSwap), Types::I32),
    (Head::Unary(UnaryOp::FNeg), Types::FLOAT),
    (Head::Unary(UnaryOp::FAbs), Types::FLOAT),
    (Head::Unary(UnaryOp::Sqrt), Types::FLOAT),
    (Head::Unary(UnaryOp::Floor), Types::FLOAT),
    (Head::Unary(UnaryOp::Ceil), Types::FLOAT),
    (Head::Unary(UnaryOp::Trunc), Types::FLOAT),
    (Head::Unary(UnaryOp::RoundEven), Types::FLOAT),
    (Head::FusedMultiplyAdd, Types::FLOAT),
    (Head::FunnelLeft, Types::I32),
    (Head::FunnelRight, Types::I32),
    (Head::Cast(CastOp::UiToFp), Types::SCALAR),
    (Head::Cast(CastOp::FpToUi), Types::SCALAR),
    (Head::AddressSpaceCast, Types::I64),
    (Head::Atomic(AtomicOp::Exchange), Types::INT),
    atomic(BinaryOp::Add, Types::INT),
    atomic(BinaryOp::Sub, Types::INT),
    atomic(BinaryOp::And, Types::INT),
    atomic(BinaryOp::Or, Types::INT),
    atomic(BinaryOp::Xor, Types::INT),
    atomic(BinaryOp::UMin, Types::INT),
    atomic(BinaryOp::UMax, Types::INT),
    atomic(BinaryOp::SMin, Types::INT),
    atomic(BinaryOp::SMax, Types::INT),
    atomic(BinaryOp::FAdd, Types::F32),
    (Head::Grid, Types::I32),
    (Head::Barrier, Types::VOID),
    (Head::Warp, Types::I32.union(Types::VOID)),
];

const LEGALITY: Legality = Legality {
    name: "PTX",
    types: Types::SCALAR.union(Types::I1).union(Types::VOID),
    vector_bits: 0,
    misaligned: false,
    total_store_order: false,
    has_library: false,
    calls: CallRules {
        packs_lanes: false,
        passes_objects: false,
        returns_struct_address: false,
        extends_results: true,
        unnamed: Unnamed::Buffer,
    },
    optional: std::borrow::Cow::Borrowed(OPTIONAL),
    extras: crate::description::Extras::NONE,
};

impl Ptx {
    pub(crate) fn new(gpu: Option<u32>) -> Ptx {
        let description = Description {
            legality: LEGALITY,
            // Without its loop, a thread's array is registers, and `ptxas` needs no pointers to step.
            tuning: Tuning { dissolved_size: 1500, ..Tuning::DEFAULT },
            registers: registers::file(),
            frame: &registers::FRAME,
            register_for: registers::register_for,
            register_name: display::register_name,
            label_name: |_, label| emit::label_name(label),
            intrinsics: |_| None,
            facilities: Facilities::empty(),
        };
        Ptx { description, gpu }
    }
}

impl InstructionSet for Ptx {
    type Op = op::Op;

    fn description(&self) -> &Description {
        &self.description
    }

    fn rules(&self) -> &Rules<Self> {
        static RULES: LazyLock<Rules<Ptx>> = LazyLock::new(|| {
            let mut rules = Rules::new();
            arithmetic::add_rules(&mut rules);
            memory::add_rules(&mut rules);
            abi::add_rules(&mut rules);
            rules
        });
        &RULES
    }

    fn enter(selector: &mut Selector<'_, Self>) {
        abi::enter(selector);
    }

    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg {
        selector.load_constant(ty, constant)
    }
}

impl Target for Ptx {
    type Emitted = emit::Emitted;

    fn prepare(
        &self,
        function: &mut Function,
        kernel: bool,
        module: &Module,
    ) -> Result<(), Refusal> {
        prepare::prepare(function, kernel, module)
    }

    fn display(op: &Self::Op, names: &OperandNames<'_>) -> String {
        display::display(op, names)
    }

    fn emit(emission: &Emission<'_, Self>) -> Result<Self::Emitted, Refusal> {
        emit::emit(emission)
    }

    fn finish(&self, unit: Unit<'_, Self::Emitted>) -> Result<Output, Refusal> {
        unit::finish(unit, self.gpu)
    }
}
