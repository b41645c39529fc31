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

/// The quickest order, whatever registers it takes.
pub(super) fn unbounded(graph: &Graph, model: &Model, clock: Clock) -> Attempt {
    Lister::new(graph, model, clock, Counts([i32::MAX; 4]), usize::MAX).run()
}

/// The quickest order found that fits the registers, or else spills little more than the first.
pub(super) fn best(graph: &Graph, model: &Model, clock: Clock) -> Attempt {
    let attempt = |budget, window| Lister::new(graph, model, clock, budget, window).run();
    let within = |it: &Attempt, most: Counts| it.peak.least(most) == it.peak;
    let roomy = attempt(model.registers, usize::MAX);
    if within(&roomy, model.registers.combine(model.registers, |all, _| all - all / 8)) {
        return roomy;
    }
    // What only passes through can wait in memory, and a long region repays a few spills.
    let mut idle = graph.live;
    graph.values.iter().filter(|it| it.is_incoming()).for_each(|it| idle.0[it.class] -= 1);
    let unchanged = attempt(model.registers, 0);
    let most = Counts(std::array::from_fn(|class| {
        let slack = (graph.own as i32 / 12).min(model.registers.0[class] / 4);
        let spare =
            (model.registers.0[class] + idle.0[class] - unchanged.peak.0[class]).max(slack / 2);
        model.registers.0[class].max(unchanged.peak.0[class] + slack.min(spare))
    }));
    let tighter = |by: i32| most.combine(most, |all, _| all - by);
    let others = [(0, usize::MAX), (3, usize::MAX), (0, 48), (2, 32), (0, 16), (2, 12), (1, 6)];
    let attempts = others.into_iter().map(|(by, window)| attempt(tighter(by), window));
    let fitting = [unchanged, roomy].into_iter().chain(attempts).filter(|it| within(it, most));
    fitting.min_by_key(|it| it.clock.now).expect("the first order fits")
}

struct Lister<'a> {
    graph: &'a Graph,
    model: &'a Model,
    /// No instruction moves up if it takes the live registers past this.
    budget: Counts,
    /// How far one may move up.
    window: usize,
    attempt: Attempt,
    live: Counts,
    uses: Vec<u32>,
    leaders: Vec<u32>,
    earliest: Vec<u32>,
    /// The nodes that wait for no other.
    ready: Vec<usize>,
}

impl<'a> Lister<'a> {
    fn new(
        graph: &'a Graph,
        model: &'a Model,
        clock: Clock,
        budget: Counts,
        window: usize,
    ) -> Self {
        let nodes = || graph.nodes.iter();
        Lister {
            graph,
            model,
            budget,
            window,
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
                self.ready.iter().copied().filter(|&it| {
                    it == oldest || it - oldest <= self.window && self.may_move_up(it)
                });
            let rank = |index: usize| {
                let node = &self.graph.nodes[index];
                let cycle = self.attempt.clock.issue_time(node, self.earliest[index]);
                // A candidate takes only a cycle that would go to waste, and the nearest goes first.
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
        node.writes.iter().all(|&written| {
            let class = values[written].class;
            let ends = |&read: &usize| values[read].class == class && self.uses[read] == 1;
            self.live.0[class] < self.budget.0[class]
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
            self.live.0[values[read].class] -= i32::from(self.uses[read] == 1);
            self.uses[read] = self.uses[read].saturating_sub(1);
        }
        for &written in &node.writes {
            self.live.0[values[written].class] += i32::from(self.uses[written] > 0);
        }
        self.attempt.peak = self.attempt.peak.combine(self.live, i32::max);
    }
}
