//! Orders instructions before register allocation, for a pipeline that issues in order and
//! forwards nothing.
//!
//! A block is cut into regions at calls and other barriers, and each region is list-scheduled by
//! its critical path, within the registers that there are. Cycles in which it would stall are
//! filled with pure instructions from the blocks that it dominates.

mod allocated;
mod extent;
mod graph;
mod list;
mod pressure;

pub(crate) use allocated::{Allocated, reorder};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub(crate) use extent::Extent;
use rustc_hash::FxHashMap;

use self::graph::{Graph, Value};
use self::list::{Attempt, Clock};
pub(crate) use self::pressure::Counts;
use self::pressure::Pressure;
use crate::machine::{Body, Constraint, Inst, Instruction, Label, Timing, VReg};

/// A region has at most this many instructions, which keeps the work linear.
const REGION: usize = 384;
/// How many later blocks, and how many of their instructions, may fill a block's stalls.
const GUEST_BLOCKS: usize = 12;
const CANDIDATES: usize = 48;

/// Work grows with the square of a region, so a very long block has shorter ones.
fn region_size(block: usize) -> usize {
    (REGION * 4096 / block.max(1)).clamp(REGION / 8, REGION)
}

/// What one instruction asks of the pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    /// Cycles from its issue until the next instruction can issue.
    pub slots: u32,
    /// Cycles from its last slot until its result can be read.
    pub latency: u32,
    pub effect: Effect,
}

/// What keeps an instruction in its place, beyond its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    Load(Extent),
    Store(Extent),
    /// Nothing moves across it. Terminators are barriers.
    Barrier,
}

/// A target's pipeline.
pub(crate) struct Model {
    /// Cycles from one store to the next.
    pub store_spacing: u32,
    /// Cycles from a taken branch to its target.
    pub taken_branch: u32,
    /// For each class, the registers that are free to use.
    pub registers: Counts,
}

/// Reorders `body`. `dominators` gives a dominator of each block that is not just an edge.
pub(crate) fn schedule(
    body: &mut Body,
    dominators: &SecondaryMap<Label, Option<Label>>,
    model: &Model,
    usage: impl Fn(&Instruction) -> Usage,
) {
    let lists =
        body.blocks.values().map(|block| block.instructions.clone().map(Inst::from_u32).collect());
    let mut scheduler = Scheduler {
        body,
        dominators,
        model,
        usages: body.instructions.values().map(usage).collect(),
        lists: lists.collect(),
        pressure: Pressure::new(body),
        ready: SecondaryMap::with_capacity(body.vregs.len()),
        clock: Clock::default(),
    };
    body.blocks.keys().for_each(|label| scheduler.block(label));
    let lists = scheduler.lists;
    let mut old: PrimaryMap<Inst, _> =
        std::mem::take(&mut body.instructions).into_iter().map(|it| Some(it.1)).collect();
    for (label, list) in lists {
        let start = body.instructions.len() as u32;
        list.into_iter()
            .filter_map(|inst| old[inst].take())
            .for_each(|it| _ = body.instructions.push(it));
        body.blocks[label].instructions = start..body.instructions.len() as u32;
    }
}

struct Scheduler<'a> {
    body: &'a Body,
    dominators: &'a SecondaryMap<Label, Option<Label>>,
    model: &'a Model,
    usages: PrimaryMap<Inst, Usage>,
    /// Each block's instructions.
    lists: PrimaryMap<Label, Vec<Inst>>,
    pressure: Pressure,
    /// The cycle in which each register can be read, along the path that falls through.
    ready: SecondaryMap<VReg, u32>,
    clock: Clock,
}

fn operands(instruction: &Instruction, read: bool) -> impl Iterator<Item = VReg> + '_ {
    instruction
        .operands
        .iter()
        .filter(move |it| (it.timing == Timing::Use) == read)
        .map(|it| it.vreg)
}

impl Scheduler<'_> {
    fn block(&mut self, label: Label) {
        if !self.body.blocks[label].predecessors.iter().all(|it| it.index() + 1 == label.index()) {
            self.clock.now += self.model.taken_branch;
        }
        let own = std::mem::take(&mut self.lists[label]);
        self.pressure.enter(self.body, label, &own);
        let regions = own.split_inclusive(|&inst| self.usages[inst].effect == Effect::Barrier);
        let regions: Vec<_> =
            regions.flat_map(|region| region.chunks(region_size(own.len()))).collect();
        for (index, region) in regions.iter().enumerate() {
            let candidates =
                if index + 1 == regions.len() { self.candidates(label) } else { Vec::new() };
            let members: Vec<_> =
                region.iter().copied().chain(candidates.iter().map(|it| it.1)).collect();
            let graph = self.graph(&members, region.len());
            let Attempt { order, clock, .. } = list::best(&graph, self.model, self.clock);
            self.clock = clock;
            for (node, cycle) in order {
                let inst = members[node];
                let instruction = &self.body.instructions[inst];
                operands(instruction, false).for_each(|vreg| self.ready[vreg] = cycle);
                match node.checked_sub(region.len()).map(|candidate| candidates[candidate].0) {
                    None => self.pressure.pass(self.body, instruction),
                    Some(home) => {
                        self.lists[home].retain(|&it| it != inst);
                        self.pressure.hoist(self.body, instruction, label, home);
                    }
                }
                self.lists[label].push(inst);
            }
        }
    }

    fn graph(&self, members: &[Inst], own: usize) -> Graph {
        let mut graph = Graph::new(own, self.pressure.live);
        let mut numbers = FxHashMap::<VReg, usize>::default();
        for &inst in members {
            let mut number = |vreg| {
                *numbers.entry(vreg).or_insert_with(|| {
                    let (class, uses) =
                        (Pressure::class(self.body, vreg), self.pressure.uses_left(vreg));
                    graph.values.push(Value::new(class, uses, self.ready[vreg]));
                    graph.values.len() - 1
                })
            };
            let [reads, writes] = [true, false].map(|read| {
                operands(&self.body.instructions[inst], read).map(&mut number).collect()
            });
            graph.push(self.usages[inst], reads, writes);
        }
        graph.measure_heights(self.model.store_spacing);
        graph
    }

    /// Whether a value gains by being made before its block: it would not merely wait in another
    /// register for a phi, or outlast a call.
    fn gains_by_moving(&self, vreg: VReg, home: Label) -> bool {
        let may_cross_call = self.body.makes_calls && self.pressure.outlives(vreg, home);
        !may_cross_call && !self.body.blocks[home].arguments.contains(&vreg)
    }

    /// Pure instructions that could stand at the end of `host`, each with its block, nearest first.
    fn candidates(&self, host: Label) -> Vec<(Label, Inst)> {
        let depth = self.body.blocks[host].loop_depth;
        let (mut candidates, mut defined) = (Vec::new(), Vec::new());
        let mut room = self.pressure.room(host, self.model);
        // The chance of reaching each block from the host, if every branch is a toss of a coin.
        let mut chances = [0.0; GUEST_BLOCKS + 1];
        chances[0] = 1.0;
        for label in (host.index() + 1..self.lists.len()).take(GUEST_BLOCKS).map(Label::new) {
            let sources =
                self.body.blocks[label].predecessors.iter().filter(|it| (host..label).contains(it));
            let share = |from: &Label| {
                chances[from.index() - host.index()]
                    / self.body.blocks[*from].successors.len() as f32
            };
            let chance = sources.map(share).sum();
            chances[label.index() - host.index()] = chance;
            if self.body.blocks[label].loop_depth != depth {
                break;
            }
            room = room.least(self.pressure.room(label, self.model));
            let mut above = std::iter::successors(Some(label), |&it| self.dominators[it]);
            let is_dominated = above.find(|&it| it <= host) == Some(host);
            let (_, inner) = self.lists[label].split_last().expect("a block has a terminator");
            for &inst in inner.iter().take(REGION) {
                let (instruction, usage) = (&self.body.instructions[inst], self.usages[inst]);
                if usage.effect == Effect::Barrier || candidates.len() == CANDIDATES {
                    // A value that crossed a call would cost a saved register.
                    return candidates;
                }
                let is_known = |vreg| self.pressure.home(vreg) <= host || defined.contains(&vreg);
                let is_free =
                    instruction.operands.iter().all(|it| it.constraint == Constraint::Register);
                if is_dominated
                    && chance >= 0.25
                    && operands(instruction, false).all(|vreg| self.gains_by_moving(vreg, label))
                    && is_free
                    && usage.effect == Effect::None
                    && usage.slots == 1
                    && operands(instruction, true).all(is_known)
                    && operands(instruction, false)
                        .all(|vreg| room.0[Pressure::class(self.body, vreg)] > 0)
                {
                    defined.extend(operands(instruction, false));
                    candidates.push((label, inst));
                }
            }
        }
        candidates
    }
}
