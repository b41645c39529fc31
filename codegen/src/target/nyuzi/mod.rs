//! Nyuzi: 32-bit scalars, vectors of 16 lanes, and masks in scalar registers.
//!
//! An `i1` is 0 or `0xffff`, as a comparison leaves it. A mask has lane `i` in bit `i`, and the
//! bits past its length hold anything.

mod abi;
mod display;
mod emit;
mod frame;
mod inline;
mod listing;
mod op;
mod registers;
mod reorder;
mod rules;
mod timing;

use std::sync::LazyLock;
use trilane_isa::nyuzi::config::Config;

use trilane_ir::{AtomicOp, BinaryOp, Constant, Function, Module, Type, UnaryOp};
use trilane_isa::object::{Machine, RelocationKind};

use super::Target;
use crate::description::Facilities;
use crate::description::{CallRules, Costs, Description, Head, Legality, Tuning, Types, Unnamed};
use crate::dump::OperandNames;
use crate::emit::{Dialect, Emission, FunctionCode, Output, Unit, label_name};
use crate::machine::VReg;
use crate::refusal::Refusal;
use crate::select::InstructionSet;
use crate::select::{Rules, Selected, Selector};
use trilane_isa::nyuzi::Pipeline;

pub(crate) struct Nyuzi {
    description: Description,
    machine: Config,
}

/// What fits a scalar register, masks apart.
const WORDS: Types = Types::I32.union(Types::F32);
const VECTORS: Types = Types::VI32.union(Types::VF32);
const INTEGERS: Types = Types::I32.union(Types::VI32);

const DIALECT: Dialect = Dialect {
    machine: Machine::Nyuzi,
    text_align: 4,
    pointer: RelocationKind::Absolute32,
    position_independent: false,
    is_hosted: false,
    preamble: "",
};

const LEGALITY: Legality = Legality {
    name: "Nyuzi",
    types: WORDS.union(VECTORS).union(Types::I1).union(Types::MASK),
    vector_bits: 512,
    misaligned: false,
    total_store_order: false,
    has_library: true,
    calls: CallRules {
        packs_lanes: false,
        passes_objects: false,
        returns_struct_address: true,
        extends_results: true,
        unnamed: Unnamed::Stack,
    },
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

const TUNING: Tuning = Tuning {
    indexed: false,
    masked: true,
    in_order: true,
    predicts: false,
    inlined_size: 64,
    unrolled_size: 96,
    dissolved_size: 0,
    selects: 1,
    costs: None,
};

fn costs(machine: &Config) -> Costs {
    // Scheduling and unrolling fill about two thirds of a wait.
    let cost = |pipeline| 1.0 + (machine.latency_of(pipeline) - 1) as f32 / 3.0;
    let (simple, multiply) = (cost(Pipeline::Integer), cost(Pipeline::Multiply));
    Costs {
        simple,
        multiply,
        float: cost(Pipeline::Float),
        float_latency: machine.latency_of(Pipeline::Float) as f32,
        load: cost(Pipeline::Memory),
        store: machine.store_spacing() as f32,
        branch: machine.taken_branch_latency() as f32 * 0.75,
        divide: [50.0 * simple + 20.0 * multiply; 2],
        lane: [1.25, machine.store_spacing() as f32 * 0.75],
    }
}

impl Nyuzi {
    pub(crate) fn new(machine: &Config) -> Nyuzi {
        let description = Description {
            legality: LEGALITY,
            tuning: Tuning { costs: Some(costs(machine)), ..TUNING },
            registers: registers::file(machine),
            frame: &registers::FRAME_RULES,
            register_for: registers::register_for,
            register_name: |it| registers::as_register(it).to_string(),
            label_name: |function, label| label_name(function, label).to_string(),
            intrinsics: |_| None,
            facilities: Facilities::ASSEMBLY | Facilities::LINKER | Facilities::FRAMES,
        };
        Nyuzi { description, machine: machine.clone() }
    }
}

impl InstructionSet for Nyuzi {
    type Op = op::Op;

    fn description(&self) -> &Description {
        &self.description
    }

    fn rules(&self) -> &Rules<Self> {
        static RULES: LazyLock<Rules<Nyuzi>> = LazyLock::new(rules::all);
        &RULES
    }

    fn enter(selector: &mut Selector<'_, Self>) {
        selector.enter(&abi::convention(&selector.function.signature));
    }

    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg {
        rules::make_constant(selector, ty, constant)
    }
}

impl Target for Nyuzi {
    type Emitted = FunctionCode;

    fn schedule(
        &self,
        selected: &mut Selected,
        ops: &[op::Op],
        module: &Module,
        function: &Function,
        registers: Option<u32>,
    ) {
        let usage = |instruction: &_| self.usage(instruction, ops, module, function);
        crate::schedule::schedule(
            &mut selected.body,
            &selected.dominators,
            &self.model(registers),
            usage,
        );
    }

    fn display(op: &Self::Op, names: &OperandNames<'_>) -> String {
        display::display(*op, names)
    }

    fn emit(emission: &Emission<'_, Self>) -> Result<FunctionCode, Refusal> {
        emit::emit(emission)
    }

    fn finish(&self, unit: Unit<'_, FunctionCode>) -> Result<Output, Refusal> {
        inline::finish(unit)
    }
}
