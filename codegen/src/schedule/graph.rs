//! What must come before what in one region.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pressure::{Counts, Pressure};
use super::{Effect, Scheduler, Usage, operands};
use crate::machine::{Inst, Label, VReg};

pub(super) struct Node {
    pub inst: Inst,
    pub usage: Usage,
    /// The nodes that wait for it, each with whether it waits for the result.
    pub followers: SmallVec<[(usize, bool); 4]>,
    /// How many nodes it waits for.
    pub leaders: u32,
    /// When the operands that come from outside the region are ready.
    pub earliest: u32,
    /// The cycles from its issue to the region's end, by the longest path.
    pub height: u32,
    /// Indices into [`Graph::values`].
    pub reads: SmallVec<[usize; 4]>,
    pub writes: SmallVec<[usize; 1]>,
}

/// A register that the region reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub class: usize,
    /// How many reads end its life.
    pub uses: u32,
    writer: Option<usize>,
}

/// The region's own instructions in their first order, and then its guests.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub own: usize,
    pub values: Vec<Value>,
    /// What is live at its start.
    pub live: Counts,
}

impl Graph {
    pub(super) fn new(
        scheduler: &Scheduler<'_>,
        region: &[Inst],
        guests: &[(Label, Inst)],
    ) -> Graph {
        let (body, pressure) = (scheduler.body, &scheduler.pressure);
        let mut graph =
            Graph { nodes: Vec::new(), own: region.len(), values: Vec::new(), live: pressure.live };
        let mut numbers = FxHashMap::<VReg, usize>::default();
        let mut accesses = Vec::new();
        for (index, inst) in region.iter().copied().chain(guests.iter().map(|it| it.1)).enumerate()
        {
            let (instruction, usage) = (&body.instructions[inst], scheduler.usages[inst]);
            let mut number = |vreg| {
                *numbers.entry(vreg).or_insert_with(|| {
                    let (class, uses) = (Pressure::class(body, vreg), pressure.uses_left(vreg));
                    graph.values.push(Value { class, uses, writer: None });
                    graph.values.len() - 1
                })
            };
            let reads: SmallVec<_> = operands(instruction, true).map(&mut number).collect();
            let writes: SmallVec<_> = operands(instruction, false).map(&mut number).collect();
            let earliest =
                operands(instruction, true).map(|it| scheduler.ready[it]).max().unwrap_or(0);
            let followers = SmallVec::new();
            graph.nodes.push(Node {
                inst,
                usage,
                followers,
                leaders: 0,
                earliest,
                height: 0,
                reads: reads.clone(),
                writes: writes.clone(),
            });
            for value in reads {
                graph.values[value]
                    .writer
                    .into_iter()
                    .for_each(|writer| graph.order(writer, index, true));
            }
            writes.into_iter().for_each(|value| graph.values[value].writer = Some(index));
            match usage.effect {
                Effect::None => {}
                Effect::Barrier => {
                    (0..index).for_each(|earlier| graph.order(earlier, index, false))
                }
                effect => {
                    let conflicting =
                        accesses.iter().filter(|&&(_, earlier)| conflict(earlier, effect));
                    conflicting.for_each(|&(earlier, _)| graph.order(earlier, index, false));
                    accesses.push((index, effect));
                }
            }
        }
        graph.measure_heights(scheduler.model.store_spacing);
        graph
    }

    fn order(&mut self, leader: usize, follower: usize, for_result: bool) {
        self.nodes[leader].followers.push((follower, for_result));
        self.nodes[follower].leaders += 1;
    }

    /// A guest counts as if it came just after the region's end.
    fn measure_heights(&mut self, store_spacing: u32) {
        let mut after_next_store = None;
        for index in (0..self.nodes.len()).rev() {
            let Node { usage, followers, writes, .. } = &self.nodes[index];
            let through = |&(follower, for_result): &(usize, bool)| {
                let rest = if (follower < self.own) == (index < self.own) {
                    self.nodes[follower].height
                } else {
                    0
                };
                rest + if for_result { usage.latency } else { 1 }
            };
            // A result that leaves the region may be wanted at once.
            let least = if writes.is_empty() { 1 } else { usage.latency - 1 };
            let mut height = followers.iter().map(through).fold(least, u32::max) + usage.slots - 1;
            if let Effect::Store(_) = usage.effect {
                height = height.max(after_next_store.map_or(0, |rest| rest + store_spacing));
                after_next_store = Some(height);
            }
            self.nodes[index].height = height;
        }
    }
}

fn conflict(earlier: Effect, later: Effect) -> bool {
    match (earlier, later) {
        (Effect::Store(one), Effect::Store(other) | Effect::Load(other))
        | (Effect::Load(one), Effect::Store(other)) => one.meets(&other),
        _ => false,
    }
}
