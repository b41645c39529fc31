//! Nyuzi's pipeline, as the scheduler sees it.

use trilane_ir::{self as ir, Function, Linkage, Module, Value};
use trilane_isa::nyuzi::{Opcode, Properties};

use super::Nyuzi;
use super::op::Op;
use crate::machine::{Instruction, Kind};
use crate::schedule::{Counts, Effect, Extent, Model, Usage};

impl Nyuzi {
    pub(super) fn model(&self, limit: Option<u32>) -> Model {
        // One register stays free, since the estimate of pressure is not exact.
        let usable = |class: usize| {
            let all = self
                .description
                .registers
                .classes
                .get(class)
                .and_then(|it| it.allocatable.as_ref());
            (all.map_or(0, Vec::len) as u32).min(limit.unwrap_or(u32::MAX)) as i32 - 1
        };
        Model {
            store_spacing: self.machine.store_spacing(),
            taken_branch: self.machine.taken_branch_latency(),
            registers: Counts(std::array::from_fn(|class| usable(class).max(0))),
        }
    }

    pub(super) fn usage(
        &self,
        instruction: &Instruction,
        ops: &[Op],
        module: &Module,
        function: &Function,
    ) -> Usage {
        let latency = |opcode: Opcode| self.machine.timing(opcode).latency;
        let taken_branch = self.machine.taken_branch_latency();
        let like = |opcode, slots, effect| Usage { slots, latency: latency(opcode), effect };
        let op = match instruction.kind {
            Kind::Target(op) => ops[op as usize],
            Kind::FrameAddress => return like(Opcode::AddI, 1, Effect::None),
            Kind::FrameLoad(_) => return like(Opcode::Load32, 1, Effect::Load(Extent::default())),
            Kind::FrameStore(_) => {
                return like(Opcode::Store32, 1, Effect::Store(Extent::default()));
            }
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
                let slots = if opcode.is(Properties::PER_LANE) { self.machine.lanes } else { 1 };
                like(opcode, slots, source.map_or(Effect::None, |it| effect(module, function, it)))
            }
            Op::Constant(value) if super::listing::is_short(value) => {
                like(Opcode::Move, 1, Effect::None)
            }
            Op::High(..) => like(Opcode::MoveHi, 1, Effect::None),
            Op::Constant(_) | Op::Address(..) => pair,
            // The branch over the move is taken about half of the time.
            Op::MoveIf { .. } => like(Opcode::Move, taken_branch / 2 + 1, Effect::None),
            Op::Branch { .. } => like(Opcode::Bz, 1, Effect::Barrier),
            _ => Usage { slots: taken_branch, latency: 1, effect: Effect::Barrier },
        }
    }
}

fn effect(module: &Module, function: &Function, source: Value) -> Effect {
    use ir::Op::*;
    let node = &function[source];
    let bytes = |value: Value| Some(4 * function[value].ty.lanes());
    let (access, length) = match node.op {
        Load(access) | MaskedLoad(access) => (access, bytes(source)),
        Store(access) | MaskedStore(access) => (access, bytes(node.args[1])),
        LoadNarrow(access, bits, _) => (access, bytes(source).map(|it| it * u32::from(bits) / 32)),
        StoreNarrow(access, bits) => {
            (access, bytes(node.args[1]).map(|it| it * u32::from(bits) / 32))
        }
        Gather(access, _) | Scatter(access, _) => (access, None),
        _ => return Effect::Barrier,
    };
    // What another file defines may be a second name for anything.
    let is_distinct = |symbol| {
        let global = &module.globals[symbol];
        global.variable().is_some()
            && (global.linkage.is_local() || global.linkage == Linkage::External)
    };
    let extent = Extent::at(function, node.args[0], length).trusting(is_distinct);
    match node.op.read_access() {
        _ if !access.is_plain() => Effect::Barrier,
        Some(_) => Effect::Load(extent),
        None => Effect::Store(extent),
    }
}
