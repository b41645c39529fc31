//! Colours a graph by simplifying, coalescing, freezing and optimistic spilling, in that order of
//! preference.
//!
//! A reserved register is not a node here, but a colour that a node is barred from, which counts
//! towards its degree. The worklists may hold stale entries; each is checked when it comes up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

#[derive(Default)]
struct Node {
    neighbours: Vec<usize>,
    /// Its neighbours that are still in the graph, and its barred colours.
    degree: usize,
    barred: u64,
    cost: f32,
    moves: Vec<usize>,
    preferred: Vec<usize>,
    /// The node that it was merged into.
    merged: Option<usize>,
    /// Whether it has left the graph, by merging or for the stack.
    is_gone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    /// Waits to be tried.
    Ready,
    /// Was not safe to coalesce, and may become so when a degree falls.
    Blocked,
    /// Was coalesced or given up.
    Settled,
}

#[derive(Default)]
pub struct Graph {
    colours: usize,
    nodes: Vec<Node>,
    edges: FxHashSet<(u32, u32)>,
    moves: Vec<([usize; 2], Status)>,
    /// Moves that are added later are tried sooner.
    ready: BinaryHeap<usize>,
    /// Nodes that may have a low degree, and those of them that had moves left.
    low: Vec<usize>,
    freezable: Vec<usize>,
    stack: Vec<usize>,
}

fn edge(left: usize, right: usize) -> (u32, u32) {
    (left.min(right) as u32, left.max(right) as u32)
}

impl Graph {
    pub fn new(colours: usize) -> Graph {
        Graph { colours, ..Graph::default() }
    }

    pub fn add_node(&mut self, cost: f32, barred: u64) {
        let degree = barred.count_ones() as usize;
        self.nodes.push(Node { cost, barred, degree, ..Node::default() });
    }

    pub fn add_edge(&mut self, left: usize, right: usize) {
        if self.edges.insert(edge(left, right)) {
            for (node, other) in [(left, right), (right, left)] {
                self.nodes[node].neighbours.push(other);
                self.nodes[node].degree += 1;
            }
        }
    }

    pub fn add_move(&mut self, from: usize, to: usize) {
        [from, to].into_iter().for_each(|node| self.nodes[node].moves.push(self.moves.len()));
        self.ready.push(self.moves.len());
        self.moves.push(([from, to], Status::Ready));
    }

    pub fn prefer(&mut self, node: usize, colour: usize) {
        self.nodes[node].preferred.push(colour);
    }

    /// The colour of each node that gets one. `pick` chooses for a node, from its wishes or else all free colours.
    pub fn colour(
        mut self,
        pick: impl FnMut(usize, &[usize], &dyn Fn(usize) -> bool) -> Option<usize>,
    ) -> Vec<Option<usize>> {
        self.low = (0..self.nodes.len()).collect();
        let mut cheapest: BinaryHeap<_> =
            self.low.iter().map(|&node| Reverse((self.price(node), node))).collect();
        loop {
            if let Some(node) = self.low.pop() {
                let is_open = |&it: &usize| self.moves[it].1 != Status::Settled;
                match self.is_low(node).then(|| self.nodes[node].moves.iter().any(is_open)) {
                    Some(true) => self.freezable.push(node),
                    Some(false) => self.remove(node),
                    None => {}
                }
            } else if let Some(index) = self.ready.pop() {
                self.coalesce(index);
            } else if let Some(node) = self.freezable.pop() {
                if self.is_low(node) {
                    self.remove(node);
                }
            } else if let Some(Reverse((price, node))) = cheapest.pop() {
                match (self.nodes[node].is_gone, self.price(node)) {
                    (true, _) => {}
                    (false, now) if now > price => cheapest.push(Reverse((now, node))),
                    (false, _) => self.remove(node),
                }
            } else {
                return self.select(pick);
            }
        }
    }

    /// The cost of spilling for each neighbour relieved. The bits of such floats sort as they do.
    fn price(&self, node: usize) -> u32 {
        (self.nodes[node].cost / self.nodes[node].degree.max(1) as f32).abs().to_bits()
    }

    fn is_low(&self, node: usize) -> bool {
        !self.nodes[node].is_gone && self.nodes[node].degree < self.colours
    }

    fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].neighbours.iter().copied().filter(|&other| !self.nodes[other].is_gone)
    }

    fn leader(&self, node: usize) -> usize {
        std::iter::successors(Some(node), |&it| self.nodes[it].merged).last().unwrap_or(node)
    }

    /// Puts `node` on the stack, and gives up the moves that it has left.
    fn remove(&mut self, node: usize) {
        for index in self.nodes[node].moves.clone() {
            if std::mem::replace(&mut self.moves[index].1, Status::Settled) != Status::Settled {
                self.low.extend(self.moves[index].0.map(|end| self.leader(end)));
            }
        }
        self.nodes[node].is_gone = true;
        self.stack.push(node);
        self.neighbours(node).collect::<Vec<_>>().into_iter().for_each(|it| self.lower_degree(it));
    }

    fn lower_degree(&mut self, node: usize) {
        self.nodes[node].degree -= 1;
        if self.nodes[node].degree + 1 == self.colours {
            self.low.push(node);
            for near in self.neighbours(node).chain([node]).collect::<Vec<_>>() {
                self.unblock_moves(near);
            }
        }
    }

    fn unblock_moves(&mut self, node: usize) {
        for &index in &self.nodes[node].moves {
            if self.moves[index].1 == Status::Blocked {
                self.moves[index].1 = Status::Ready;
                self.ready.push(index);
            }
        }
    }

    fn coalesce(&mut self, index: usize) {
        let (ends, Status::Ready) = self.moves[index] else { return };
        let mut ends = ends.map(|end| self.leader(end));
        ends.sort_by_key(|&end| self.nodes[end].neighbours.len() + self.nodes[end].moves.len());
        let [small, large] = ends;
        if small != large && !self.edges.contains(&edge(small, large)) {
            if !self.is_safe(small, large) {
                self.moves[index].1 = Status::Blocked;
                return;
            }
            self.merge(small, large);
        }
        self.moves[index].1 = Status::Settled;
        self.low.extend(ends);
    }

    /// Whether merging cannot make the graph harder to colour, by George's test or by Briggs's.
    fn is_safe(&self, small: usize, large: usize) -> bool {
        let is_shared = |other: usize| self.edges.contains(&edge(other, large));
        let barred = self.nodes[small].barred | self.nodes[large].barred;
        if barred == self.nodes[large].barred
            && self.neighbours(small).all(|other| self.is_low(other) || is_shared(other))
        {
            return true;
        }
        let all = self.neighbours(small).filter(|&it| !is_shared(it)).chain(self.neighbours(large));
        let significant = all.filter(|&other| !self.is_low(other)).take(self.colours).count();
        significant + (barred.count_ones() as usize) < self.colours
    }

    fn merge(&mut self, small: usize, large: usize) {
        self.unblock_moves(small);
        let neighbours: Vec<_> = self.neighbours(small).collect();
        let gone = Node { merged: Some(large), is_gone: true, ..Node::default() };
        let Node { barred, cost, moves, preferred, .. } =
            std::mem::replace(&mut self.nodes[small], gone);
        let leader = &mut self.nodes[large];
        leader.degree += (barred & !leader.barred).count_ones() as usize;
        (leader.barred, leader.cost) = (leader.barred | barred, leader.cost + cost);
        leader.moves.extend(moves);
        leader.preferred.extend(preferred);
        for other in neighbours {
            // It loses `small`, and gains `large` unless it had it.
            let had_both = self.edges.contains(&edge(other, large));
            self.add_edge(other, large);
            if had_both { self.lower_degree(other) } else { self.nodes[other].degree -= 1 }
        }
    }

    fn select(
        mut self,
        mut pick: impl FnMut(usize, &[usize], &dyn Fn(usize) -> bool) -> Option<usize>,
    ) -> Vec<Option<usize>> {
        let leaders: Vec<_> = (0..self.nodes.len()).map(|node| self.leader(node)).collect();
        let mut colours = vec![None; self.nodes.len()];
        // For each colour, the last node to find it on a neighbour.
        let mut seen_by = vec![usize::MAX; self.colours];
        while let Some(index) = self.stack.pop() {
            let (node, colour_of) = (&self.nodes[index], |&other: &usize| colours[leaders[other]]);
            node.neighbours.iter().filter_map(colour_of).for_each(|it: usize| seen_by[it] = index);
            let partners =
                node.moves.iter().flat_map(|&it| &self.moves[it].0).filter_map(colour_of);
            let wishes = Vec::from_iter(partners.chain(node.preferred.iter().copied()));
            let is_barred = |colour: usize| colour < 64 && node.barred >> colour & 1 == 1;
            colours[index] = pick(index, &wishes, &|it| seen_by[it] != index && !is_barred(it));
        }
        leaders.into_iter().map(|leader| colours[leader]).collect()
    }
}
