//! What must come before what in one region.

use smallvec::SmallVec;

use super::pressure::Counts;
use super::{Effect, Usage};

/// Indices into [`Graph::values`].
pub(super) type Values = SmallVec<[usize; 4]>;

pub(super) struct Node {
    pub usage: Usage,
    /// The nodes that wait for it, each with whether it waits for the result.
    pub followers: SmallVec<[(usize, bool); 4]>,
    /// How many nodes it waits for.
    pub leaders: u32,
    /// When the operands that come from outside the region are ready.
    pub earliest: u32,
    /// The cycles from its issue to the region's end, by the longest path.
    pub height: u32,
    pub reads: Values,
    pub writes: Values,
}

/// A register that the region reads or writes.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub class: usize,
    /// How many reads end its life.
    pub uses: u32,
    /// When what it holds at the region's start is ready.
    ready: u32,
    writer: Option<usize>,
    readers: SmallVec<[usize; 2]>,
}

impl Value {
    pub(super) fn new(class: usize, uses: u32, ready: u32) -> Value {
        Value { class, uses, ready, ..Value::default() }
    }

    /// Whether the region reads it as it comes in.
    pub(super) fn is_incoming(&self) -> bool {
        self.writer.is_none()
    }
}

/// The region's own instructions in their first order, and then its candidates.
#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub own: usize,
    pub values: Vec<Value>,
    /// What is live at its start.
    pub live: Counts,
    accesses: Vec<(usize, Effect)>,
}

impl Graph {
    pub(super) fn new(own: usize, live: Counts) -> Graph {
        Graph { own, live, nodes: Vec::with_capacity(own), ..Graph::default() }
    }

    pub(super) fn push(&mut self, usage: Usage, reads: Values, writes: Values) {
        let index = self.nodes.len();
        let mut leaders = SmallVec::<[(usize, bool); 8]>::new();
        let mut earliest = 0;
        for &value in reads.iter().chain(&writes) {
            leaders.extend(self.values[value].writer.map(|writer| (writer, true)));
            earliest = earliest.max(self.values[value].ready);
        }
        for &value in &writes {
            leaders.extend(self.values[value].readers.drain(..).map(|reader| (reader, false)));
            self.values[value].writer = Some(index);
        }
        reads.iter().for_each(|&value| self.values[value].readers.push(index));
        match usage.effect {
            Effect::None => {}
            Effect::Barrier => leaders.extend((0..index).map(|earlier| (earlier, false))),
            effect => {
                let conflicting = self.accesses.iter().filter(|it| conflict(it.1, effect));
                leaders.extend(conflicting.map(|it| (it.0, false)));
                self.accesses.push((index, effect));
            }
        }
        for &(leader, for_result) in &leaders {
            self.nodes[leader].followers.push((index, for_result));
        }
        let (followers, leaders) = (SmallVec::new(), leaders.len() as u32);
        self.nodes.push(Node { usage, followers, leaders, earliest, height: 0, reads, writes });
    }

    /// A candidate counts as if it came just after the region's end.
    pub(super) fn measure_heights(&mut self, store_spacing: u32) {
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
