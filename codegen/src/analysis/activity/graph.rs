//! Where bits can go: an inclusion-based points-to analysis (Andersen, 1994), then reachability.
//!
//! A node is a value or the whole contents of an object. Integers carry pointers as pointers do.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashSet;

/// The most edges and points-to facts that solving may add.
const MAX_FACTS: usize = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(u32);
entity_impl!(Node);

#[derive(Default)]
pub(super) struct Facts {
    /// A float holds no pointer, and whatever reaches it is known to be part of a number.
    pub is_float: bool,
    pub is_constant: bool,
    /// Where its bits go.
    flows: Vec<Node>,
    /// The floats that it is converted to, as an integer.
    pub conversions: Vec<Node>,
    /// The nodes that are loaded from where it points.
    pub readers: Vec<Node>,
    /// The nodes that are stored where it points.
    pub writers: Vec<Node>,
    targets: Vec<Node>,
}

/// How a node depends on the active arguments.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Varies {
    #[default]
    No,
    /// It has bytes of an active argument's memory, which may well be integers or pointers.
    IfFloat,
    Yes,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: PrimaryMap<Node, Facts>,
    pub sources: Vec<(Node, Varies)>,
    /// What the outside can see, with everything that it points to.
    pub results: Vec<Node>,
    edges: FxHashSet<(Node, Node)>,
    pointers: FxHashSet<(Node, Node)>,
    /// Pointers with a target whose consequences are yet to be drawn.
    pending: Vec<(Node, Node)>,
}

impl Graph {
    pub fn add(&mut self) -> Node {
        self.nodes.push(Facts::default())
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        if from != to && !self.nodes[to].is_constant && self.edges.insert((from, to)) {
            self.nodes[from].flows.push(to);
            for index in 0..self.nodes[from].targets.len() {
                self.point(to, self.nodes[from].targets[index]);
            }
        }
    }

    pub fn point(&mut self, pointer: Node, object: Node) {
        if !self.nodes[pointer].is_float && self.pointers.insert((pointer, object)) {
            self.pending.push((pointer, object));
        }
    }

    /// Gives nothing if there are too many facts.
    pub fn solve(mut self) -> Option<Solution> {
        while let Some((pointer, object)) = self.pending.pop() {
            if self.edges.len() + self.pointers.len() > MAX_FACTS {
                return None;
            }
            self.nodes[pointer].targets.push(object);
            for index in 0..self.nodes[pointer].flows.len() {
                self.point(self.nodes[pointer].flows[index], object);
            }
            for index in 0..self.nodes[pointer].readers.len() {
                self.flow(object, self.nodes[pointer].readers[index]);
            }
            for index in 0..self.nodes[pointer].writers.len() {
                self.flow(self.nodes[pointer].writers[index], object);
            }
        }
        let varies = self.spread();
        let mut feeders = SecondaryMap::<Node, Vec<Node>>::new();
        let mut holders = SecondaryMap::<Node, Vec<Node>>::new();
        for (node, facts) in &self.nodes {
            facts.passes_to(varies[node]).for_each(|next| feeders[next].push(node));
            facts.targets.iter().for_each(|&object| holders[object].push(node));
        }
        let visible = closure(self.results, |node| &self.nodes[node].targets);
        let useful = closure(visible.iter().collect(), |node| &feeders[node]);
        let varied = self.nodes.keys().filter(|&node| varies[node] != Varies::No);
        let holders_of_varied = varied.flat_map(|object| &holders[object]).copied().collect();
        let leads_to_varied = closure(holders_of_varied, |node| &holders[node]);
        Some(Solution { nodes: self.nodes, varies, useful, leads_to_varied })
    }

    fn spread(&self) -> SecondaryMap<Node, Varies> {
        let (mut varies, mut pending) = (SecondaryMap::new(), self.sources.clone());
        while let Some((node, level)) = pending.pop() {
            let level = if self.nodes[node].is_float { Varies::Yes } else { level };
            if level > varies[node] {
                varies[node] = level;
                pending.extend(self.nodes[node].passes_to(level).map(|next| (next, level)));
            }
        }
        varies
    }
}

impl Facts {
    /// Converting an integer shows that bytes of unknown type were no float.
    fn passes_to(&self, level: Varies) -> impl Iterator<Item = Node> {
        let converted = self.conversions.iter().filter(move |_| level == Varies::Yes);
        self.flows.iter().filter(move |_| level != Varies::No).chain(converted).copied()
    }
}

fn closure<'a>(mut pending: Vec<Node>, next: impl Fn(Node) -> &'a [Node]) -> EntitySet<Node> {
    let mut found = EntitySet::new();
    while let Some(node) = pending.pop() {
        if found.insert(node) {
            pending.extend(next(node));
        }
    }
    found
}

pub(super) struct Solution {
    nodes: PrimaryMap<Node, Facts>,
    varies: SecondaryMap<Node, Varies>,
    useful: EntitySet<Node>,
    leads_to_varied: EntitySet<Node>,
}

impl Solution {
    pub fn is_varied(&self, node: Node) -> bool {
        self.varies[node] != Varies::No
    }

    /// Whether it is both varied and useful.
    pub fn carries(&self, node: Node) -> bool {
        self.is_varied(node) && self.useful.contains(node)
    }

    pub fn points_to_carrier(&self, pointer: Node) -> bool {
        self.nodes[pointer].targets.iter().any(|&object| self.carries(object))
    }

    /// Whether a chain of pointers from it ends at something varied.
    pub fn leads_to_varied(&self, pointer: Node) -> bool {
        self.leads_to_varied.contains(pointer)
    }
}
