//! Nyuzi: 32-bit scalars, vectors of 4 to 32 lanes, and masks in scalar registers.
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
mod tuning;
mod units;

use std::borrow::Cow;
use std::sync::OnceLock;

use trilane_isa::nyuzi::Needs;
use trilane_isa::nyuzi::config::Config;

use trilane_ir::{AtomicOp, BinaryOp, Constant, Function, Module, Type, UnaryOp};
use trilane_isa::object::{Machine, RelocationKind};

use super::Target;
use crate::description::Facilities;
use crate::description::{CallRules, Description, Head, Legality, Types, Unnamed};
use crate::dump::OperandNames;
use crate::emit::{Dialect, Emission, FunctionCode, Output, Unit, label_name};
use crate::machine::VReg;
use crate::refusal::Refusal;
use crate::select::InstructionSet;
use crate::select::{Rules, Selected, Selector};

pub(crate) struct Nyuzi {
    description: Description,
    machine: Config,
    /// All that the machine has, for the names of its own instructions.
    names: Needs,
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

/// The optional operations of every machine.
const OPERATIONS: &[(Head, Types)] = &[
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
];

fn legality(machine: &Config) -> Legality {
    Legality {
        name: "Nyuzi",
        types: WORDS | VECTORS | Types::I1 | Types::MASK,
        vector_bits: 32 * machine.lanes,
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
        optional: units::operations(machine)
            .chain(OPERATIONS.iter().copied())
            .collect::<Cow<'_, _>>(),
        extras: units::extras(machine),
    }
}

impl Nyuzi {
    pub(crate) fn new(machine: &Config) -> Nyuzi {
        let machine = &machine.for_compiler();
        let description = Description {
            legality: legality(machine),
            tuning: tuning::tuning(machine),
            registers: registers::file(machine),
            frame: &registers::FRAME_RULES,
            register_for: registers::register_for(machine.lanes),
            register_name: |it| registers::as_register(it).to_string(),
            label_name: |function, label| label_name(function, label).to_string(),
            intrinsics: |_| None,
            facilities: Facilities::ASSEMBLY | Facilities::LINKER | Facilities::FRAMES,
        };
        Nyuzi { description, machine: machine.clone(), names: Needs::all_of(machine) }
    }
}

impl InstructionSet for Nyuzi {
    type Op = op::Op;

    fn description(&self) -> &Description {
        &self.description
    }

    fn rules(&self) -> &Rules<Self> {
        static RULES: [OnceLock<Rules<Nyuzi>>; 6] = [const { OnceLock::new() }; _];
        RULES[self.machine.lanes.ilog2() as usize].get_or_init(|| rules::all(self.machine.lanes))
    }

    fn enter(selector: &mut Selector<'_, Self>) {
        selector.enter(&selector.target.convention(&selector.function.signature));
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
        let mut output = inline::finish(unit, &self.machine)?;
        if let Some(object) = &mut output.object {
            Needs::used_by(object, &self.machine).record(object, output.assembly.as_mut());
        }
        Ok(output)
    }
}
