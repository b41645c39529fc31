//! List scheduling of one region, top down.

use std::cmp::Reverse;

use super::graph::{Graph, Node};
use super::pressure::Counts;
use super::{Effect, Model};

/// The pipeline's state between two instructions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub now: u32,
    next_store: u32,
    /// Bit `n`: a result becomes ready `n` cycles from now. Only one can in a cycle.
    results: u64,
}

impl Clock {
    /// The first cycle from `earliest` on in which `node` can issue.
    fn issue_time(&self, node: &Node, earliest: u32) -> u32 {
        let stores = matches!(node.usage.effect, Effect::Store(_));
        let cycle = earliest.max(self.now).max(if stores { self.next_store } else { 0 });
        cycle + self.results.unbounded_shr(cycle - self.now + node.usage.latency).trailing_ones()
    }

    /// Issues `node`, and gives the cycle in which its result is ready.
    fn issue(&mut self, node: &Node, cycle: u32, model: &Model) -> u32 {
        let next = cycle + node.usage.slots;
        self.results = self.results.unbounded_shr(next - self.now) | 1 << (node.usage.latency - 1);
        self.now = next;
        if let Effect::Store(_) = node.usage.effect {
            self.next_store = next - 1 + model.store_spacing;
        }
        next - 1 + node.usage.latency
    }
}

/// One order of a region.
pub(super) struct Attempt {
    /// Each node, with the cycle in which its result is ready.
    pub order: Vec<(usize, u32)>,
    pub clock: Clock,
    peak: Counts,
}

/// The quickest order found that needs no more registers than there are, or than the first did.
pub(super) fn best(graph: &Graph, model: &Model, clock: Clock) -> Attempt {
    let attempt = |budget| Lister::new(graph, model, clock, budget).run();
    let within = |it: &Attempt, most: Counts| it.peak.least(most) == it.peak;
    let mut found = attempt(Some(model.registers));
    if within(&found, model.registers) {
        return found;
    }
    let unchanged = attempt(None);
    let most = unchanged.peak.combine(model.registers, i32::max);
    let mut budget = model.registers;
    for _ in 0..5 {
        if within(&found, most) {
            return found;
        }
        budget = budget
            .combine(found.peak.combine(most, |peak, most| peak - most), |left, over| {
                left - over.max(0)
            });
        found = attempt(Some(budget));
    }
    if within(&found, most) { found } else { unchanged }
}

struct Lister<'a> {
    graph: &'a Graph,
    model: &'a Model,
    /// No instruction moves up if it takes the live registers past this; with none, none moves.
    budget: Option<Counts>,
    attempt: Attempt,
    live: Counts,
    uses: Vec<u32>,
    leaders: Vec<u32>,
    earliest: Vec<u32>,
    /// The nodes that wait for no other.
    ready: Vec<usize>,
}

impl<'a> Lister<'a> {
    fn new(graph: &'a Graph, model: &'a Model, clock: Clock, budget: Option<Counts>) -> Self {
        let nodes = || graph.nodes.iter();
        Lister {
            graph,
            model,
            budget,
            attempt: Attempt { order: Vec::with_capacity(graph.own), clock, peak: graph.live },
            live: graph.live,
            uses: graph.values.iter().map(|value| value.uses).collect(),
            leaders: nodes().map(|node| node.leaders).collect(),
            earliest: nodes().map(|node| node.earliest).collect(),
            ready: (0..graph.nodes.len()).filter(|&it| graph.nodes[it].leaders == 0).collect(),
        }
    }

    fn run(mut self) -> Attempt {
        while let Some(oldest) = self.ready.iter().copied().min().filter(|&it| it < self.graph.own)
        {
            let candidates =
                self.ready.iter().copied().filter(|&it| it == oldest || self.may_move_up(it));
            let rank = |index: usize| {
                let node = &self.graph.nodes[index];
                let cycle = self.attempt.clock.issue_time(node, self.earliest[index]);
                // A guest takes only a cycle that would go to waste, and the nearest goes first.
                let is_guest = index >= self.graph.own;
                (cycle, is_guest, Reverse(if is_guest { 0 } else { node.height }), index)
            };
            let (cycle, .., chosen) =
                candidates.map(rank).min().expect("the oldest is a candidate");
            self.issue(chosen, cycle);
        }
        self.attempt
    }

    fn may_move_up(&self, index: usize) -> bool {
        let (node, values) = (&self.graph.nodes[index], &self.graph.values);
        let Some(budget) = self.budget else { return false };
        node.writes.iter().all(|&written| {
            let class = values[written].class;
            let ends = |&read: &usize| values[read].class == class && self.uses[read] == 1;
            self.live.0[class] < budget.0[class]
                || index < self.graph.own && node.reads.iter().any(ends)
        })
    }

    fn issue(&mut self, index: usize, cycle: u32) {
        let (node, values) = (&self.graph.nodes[index], &self.graph.values);
        let result = self.attempt.clock.issue(node, cycle, self.model);
        self.attempt.order.push((index, result));
        self.ready.retain(|&it| it != index);
        for &(follower, for_result) in &node.followers {
            self.earliest[follower] =
                self.earliest[follower].max(if for_result { result } else { 0 });
            self.leaders[follower] -= 1;
            if self.leaders[follower] == 0 {
                self.ready.push(follower);
            }
        }
        for &read in node.reads.iter().filter(|_| index < self.graph.own) {
            self.uses[read] -= 1;
            self.live.0[values[read].class] -= i32::from(self.uses[read] == 0);
        }
        for &written in &node.writes {
            self.live.0[values[written].class] += i32::from(self.uses[written] > 0);
        }
        self.attempt.peak = self.attempt.peak.combine(self.live, i32::max);
    }
}
