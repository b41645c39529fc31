//! Nyuzi's pipeline, as the scheduler sees it. No result is forwarded, and no branch predicted.

use trilane_ir::{self as ir, Function, Linkage, Module, Value};
use trilane_isa::nyuzi::{LANES, Opcode, Pipeline, Properties};

use super::op::Op;
use super::{Nyuzi, registers};
use crate::machine::{Instruction, Kind};
use crate::schedule::{Counts, Effect, Extent, Model, Usage, schedule};
use crate::select::Selected;

/// A store that follows another sooner than this is rolled back, which takes 10 cycles.
pub(super) const STORE_SPACING: u32 = 6;
pub(super) const TAKEN_BRANCH: u32 = 8;

/// The cycles from an instruction's issue to that of one that reads its result.
pub(super) fn latency(opcode: Opcode) -> u32 {
    match opcode.pipeline() {
        Pipeline::Integer => 5,
        Pipeline::Memory => 6,
        Pipeline::Long => 9,
    }
}

pub(super) fn model(limit: Option<u32>) -> Model {
    // One register stays free, since the estimate of pressure is not exact.
    let usable = |class: usize| {
        let all = registers::FILE.classes.get(class).and_then(|it| it.allocatable.as_ref());
        (all.map_or(0, Vec::len) as u32).min(limit.unwrap_or(u32::MAX)) as i32 - 1
    };
    let registers = Counts(std::array::from_fn(|class| usable(class).max(0)));
    Model { store_spacing: STORE_SPACING, taken_branch: TAKEN_BRANCH, registers }
}

pub(super) fn reorder(
    selected: &mut Selected<Nyuzi>,
    module: &Module,
    function: &Function,
    limit: Option<u32>,
) {
    let Selected { body, ops, dominators, .. } = selected;
    schedule(body, dominators, &model(limit), |it| usage(it, ops, module, function));
}

pub(super) fn usage(
    instruction: &Instruction,
    ops: &[Op],
    module: &Module,
    function: &Function,
) -> Usage {
    let like = |opcode, slots, effect| Usage { slots, latency: latency(opcode), effect };
    let op = match instruction.kind {
        Kind::Target(op) => ops[op as usize],
        Kind::FrameAddress => return like(Opcode::AddI, 1, Effect::None),
        Kind::FrameLoad(_) => return like(Opcode::Load32, 1, Effect::Load(Extent::default())),
        Kind::FrameStore(_) => return like(Opcode::Store32, 1, Effect::Store(Extent::default())),
        Kind::Entry | Kind::Jump | Kind::Return => {
            return Usage { slots: 1, latency: 1, effect: Effect::Barrier };
        }
    };
    let pair = Usage { slots: 1, latency: 2 * latency(Opcode::Or), effect: Effect::None };
    match op {
        Op::Compute { opcode, .. } if !opcode.is(Properties::PRIVILEGED) => {
            like(opcode, 1, Effect::None)
        }
        Op::Access { opcode, source, .. } => {
            let slots = if opcode.is(Properties::PER_LANE) { LANES as u32 } else { 1 };
            like(opcode, slots, source.map_or(Effect::None, |it| effect(module, function, it)))
        }
        Op::Constant(value) if super::listing::is_short(value) => {
            like(Opcode::Move, 1, Effect::None)
        }
        Op::High(..) => like(Opcode::MoveHi, 1, Effect::None),
        Op::Constant(_) | Op::Address(..) => pair,
        // The branch over the move is taken about half of the time.
        Op::MoveIf { .. } => like(Opcode::Move, TAKEN_BRANCH / 2 + 1, Effect::None),
        Op::Branch { .. } => like(Opcode::Bz, 1, Effect::Barrier),
        _ => Usage { slots: TAKEN_BRANCH, latency: 1, effect: Effect::Barrier },
    }
}

fn effect(module: &Module, function: &Function, source: Value) -> Effect {
    use ir::Op::*;
    let node = &function[source];
    let bytes = |value: Value| Some(4 * function[value].ty.lanes());
    let (access, length) = match node.op {
        Load(access) | MaskedLoad(access) => (access, bytes(source)),
        Store(access) | MaskedStore(access) => (access, bytes(node.args[1])),
        LoadNarrow(access, bits, _) | StoreNarrow(access, bits) => {
            (access, Some(u32::from(bits) / 8))
        }
        Gather(access, _) | Scatter(access, _) => (access, None),
        _ => return Effect::Barrier,
    };
    // What another file defines may be a second name for anything.
    let is_distinct = |symbol| {
        let global = &module.globals[symbol];
        matches!(global.definition, ir::Definition::Variable(Some(_)))
            && matches!(global.linkage, Linkage::Internal | Linkage::External)
    };
    let extent = Extent::at(function, node.args[0], length).trusting(is_distinct);
    match node.op.read_access() {
        _ if !access.is_plain() => Effect::Barrier,
        Some(_) => Effect::Load(extent),
        None => Effect::Store(extent),
    }
}
