//! Nyuzi: 32-bit scalars, vectors of 16 lanes, and masks in scalar registers.
//!
//! An `i1` is 0 or `0xffff`, as a comparison leaves it. A mask has lane `i` in bit `i`, and the
//! bits past its length hold anything.

mod abi;
mod emit;
mod frame;
mod inline;
mod listing;
mod op;
mod registers;
mod reorder;
mod rules;
mod spell;
mod timing;

use std::sync::LazyLock;

use trilane_ir::{AtomicOp, BinaryOp, Constant, Function, Module, Type, UnaryOp};
use trilane_isa::object::{Machine, RelocationKind};

use super::{CallStyle, Head, Legality, Target, Tuning, Types};
use crate::emit::{Dialect, Emission, FunctionCode, Output, Unit};
use crate::machine::{FrameRules, PReg, RegisterFile, VReg, VRegInfo};
use crate::record::Spelling;
use crate::refusal::Refusal;
use crate::select::{Rules, Selected, Selector};

pub(crate) struct Nyuzi;

/// What fits a scalar register, masks apart.
const WORDS: Types = Types::I32.union(Types::F32);
const VECTORS: Types = Types::VI32.union(Types::VF32);
const INTEGERS: Types = Types::I32.union(Types::VI32);

const DIALECT: Dialect = Dialect {
    machine: Machine::Nyuzi,
    text_align: 4,
    pointer: RelocationKind::Absolute32,
    position_independent: false,
    preamble: "",
};

impl Target for Nyuzi {
    type Op = op::Op;
    type Emitted = FunctionCode;

    const LEGALITY: &'static Legality = &Legality {
        name: "Nyuzi",
        types: WORDS.union(VECTORS).union(Types::I1).union(Types::MASK),
        vector_bits: 512,
        misaligned: false,
        total_store_order: false,
        has_library: true,
        calls: CallStyle::Nyuzi,
        optional: &[
            (Head::Unary(UnaryOp::Ctlz), INTEGERS),
            (Head::Unary(UnaryOp::Cttz), INTEGERS),
            (Head::QuickDivide, Types::F32.union(Types::VF32)),
            (Head::Permute, VECTORS),
            (Head::MaskedLoad, VECTORS),
            (Head::MaskedStore, VECTORS),
            (Head::Gather, VECTORS),
            (Head::Scatter, VECTORS),
            (Head::Atomic(AtomicOp::Exchange), Types::I32),
            (Head::Atomic(AtomicOp::Binary(BinaryOp::Add)), Types::I32),
            (Head::Atomic(AtomicOp::Binary(BinaryOp::Sub)), Types::I32),
            (Head::Atomic(AtomicOp::Binary(BinaryOp::And)), Types::I32),
            (Head::Atomic(AtomicOp::Binary(BinaryOp::Or)), Types::I32),
            (Head::Atomic(AtomicOp::Binary(BinaryOp::Xor)), Types::I32),
            (Head::ReadControl, Types::all()),
            (Head::WriteControl, Types::all()),
            (Head::JumpTable, Types::all()),
        ],
    };

    const ASSEMBLES: bool = true;

    const TUNING: Tuning = Tuning {
        indexed: false,
        masked: true,
        in_order: true,
        inlined_size: 64,
        unrolled_size: 96,
        dissolved_size: 0,
        selects: 1,
    };

    fn registers() -> &'static RegisterFile {
        &registers::FILE
    }

    fn frame_rules() -> &'static FrameRules {
        &registers::FRAME_RULES
    }

    fn register_for(ty: Type) -> VRegInfo {
        registers::register_for(ty)
    }

    fn rules() -> &'static Rules<Self> {
        static RULES: LazyLock<Rules<Nyuzi>> = LazyLock::new(rules::all);
        &RULES
    }

    fn enter(selector: &mut Selector<'_, Self>) {
        selector.enter(&abi::convention(&selector.function.signature));
    }

    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg {
        rules::make_constant(selector, ty, constant)
    }

    fn schedule(
        selected: &mut Selected<Self>,
        module: &Module,
        function: &Function,
        registers: Option<u32>,
    ) {
        timing::reorder(selected, module, function, registers);
    }

    fn register_name(register: PReg) -> String {
        registers::as_register(register).to_string()
    }

    fn spell(op: &Self::Op, names: &Spelling<'_>) -> String {
        spell::spell(*op, names)
    }

    fn emit(emission: &Emission<'_, Self>) -> Result<FunctionCode, Refusal> {
        emit::emit(emission)
    }

    fn finish(unit: Unit<'_, FunctionCode>) -> Result<Output, Refusal> {
        inline::finish(unit)
    }
}
