//! Graph colouring by iterated register coalescing, after George and Appel, 1996.
//!
//! A node is a value, or one visit of a spilled value. Each round builds the interference graph and
//! colours it; the values that get no colour are spilled, and the next round starts afresh.

use std::collections::BTreeSet;

use smallvec::smallvec;

use super::board::{Board, Ranges, each_class, is_reserved, spill_cost, uses, visits};
use super::graph::Graph;
use crate::machine::{Class, VReg};
use crate::regalloc::choice::Palette;
use crate::regalloc::{
    Allocator, Assignment, Decision, Error, Hint, Need, Observer, Problem, Settings,
};

/// After this many rounds the colours stand, and visits make room for themselves.
const MOST_ROUNDS: u32 = 8;
/// The graph could grow with the square of the function, so it is thinned to about this size.
const MOST_EDGES: usize = 500_000;
const NO_COLOUR: &str = "its neighbours and reservations leave it no colour";

pub struct Coloring;

impl Allocator for Coloring {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        each_class(problem, observer, None, colour_class)
    }

    fn settings(&self) -> Settings {
        Settings::TRUSTED
    }
}

struct Node {
    ranges: Ranges,
    /// Infinite for a visit.
    cost: f32,
}

impl Node {
    fn is_visit(&self) -> bool {
        self.cost == f32::INFINITY
    }
}

fn colour_class(board: &mut Board, class: Class) -> Result<(), Error> {
    let problem = board.problem;
    let node = |ranges: Ranges| Node { cost: spill_cost(problem, &ranges), ranges };
    let mut nodes: Vec<_> = problem.values(class).map(|life| node(life.ranges.into())).collect();
    let crowded = crowded_out(&nodes, board.registers.len());
    nodes =
        spill(board, nodes, crowded, "so many values are live that the graph would be too large");
    let mut colours = colour(board, &nodes);
    for _ in 1..MOST_ROUNDS {
        if nodes.iter().zip(&colours).all(|(node, colour)| colour.is_some() || node.is_visit()) {
            break;
        }
        nodes = spill(board, nodes, colours.iter().map(Option::is_none), NO_COLOUR);
        colours = colour(board, &nodes);
    }
    for (node, colour) in nodes.into_iter().zip(colours) {
        let is_visit = node.is_visit();
        let piece = if is_visit {
            board.add_visit(node.ranges[0])
        } else {
            board.add(node.ranges, node.cost)
        };
        match colour {
            Some(register) => {
                board.assign(piece, register, "no neighbour in the interference graph has it")
            }
            None if is_visit => board.defer(piece),
            None => board.spill(piece, NO_COLOUR),
        }
    }
    Ok(())
}

/// Replaces each chosen value by its visits.
fn spill(
    board: &mut Board,
    nodes: Vec<Node>,
    chosen: impl IntoIterator<Item = bool>,
    reason: &str,
) -> Vec<Node> {
    let mut kept = Vec::with_capacity(nodes.len());
    for (node, is_chosen) in nodes.into_iter().zip(chosen) {
        if !is_chosen || node.is_visit() {
            kept.push(node);
            continue;
        }
        let first = node.ranges[0];
        board.observer.considered(&node.ranges);
        board.observer.decided(first.value, first.start, Decision::Spill, format_args!("{reason}"));
        let visit = |range| Node { ranges: smallvec![range], cost: f32::INFINITY };
        kept.extend(visits(board.problem, &node.ranges).into_iter().map(visit));
    }
    kept
}

/// Which nodes to spill beforehand: the cheapest for their length, wherever far more are live than
/// there are registers. In a function of ordinary size, none.
fn crowded_out(nodes: &[Node], registers: usize) -> Vec<bool> {
    let mut events = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let length: u32 = node.ranges.iter().map(|it| it.end.index() - it.start.index()).sum();
        let key = ((node.cost / length as f32).abs().to_bits(), index);
        events.extend(
            node.ranges.iter().flat_map(|it| [(it.start, true, key), (it.end, false, key)]),
        );
    }
    events.sort_unstable();
    let most_live = (2 * registers).max(2 * MOST_EDGES / events.len().max(1));
    let (mut chosen, mut live) = (vec![false; nodes.len()], BTreeSet::new());
    for (_, starts, key) in events {
        _ = if starts && !chosen[key.1] { live.insert(key) } else { live.remove(&key) };
        if live.len() > most_live
            && let Some((_, cheapest)) = live.pop_first()
        {
            chosen[cheapest] = true;
        }
    }
    chosen
}

/// The register of each node that gets one.
fn colour(board: &Board, nodes: &[Node]) -> Vec<Option<usize>> {
    let (problem, registers) = (board.problem, board.registers);
    let mut graph = Graph::new(registers.len());
    let mut node_of = rustc_hash::FxHashMap::<VReg, usize>::default();
    for (index, node) in nodes.iter().enumerate() {
        // Only the first 64 registers of a class can be reserved.
        let reserved = |&it: &usize| is_reserved(problem, &node.ranges, registers[it]);
        let barred = (0..registers.len().min(64)).filter(reserved).fold(0, |set, it| set | 1 << it);
        graph.add_node(node.cost, barred);
        node_of.extend((!node.is_visit()).then_some((node.ranges[0].value, index)));
    }
    add_interference(&mut graph, nodes);
    let mut moves = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        for (_, it) in uses(problem, &node.ranges) {
            match it.hint {
                Some(Hint::Register(wanted)) => {
                    let colour = registers.iter().position(|&register| register == wanted);
                    colour.into_iter().for_each(|colour| graph.prefer(index, colour));
                }
                Some(Hint::Value(other)) if it.need == Need::Source && !node.is_visit() => {
                    let frequency = problem.frequency(it.point);
                    moves.extend(node_of.get(&other).map(|&other| (frequency, index, other)));
                }
                _ => {}
            }
        }
    }
    moves.sort_by(|left, right| left.0.total_cmp(&right.0));
    moves.into_iter().for_each(|(_, from, to)| graph.add_move(from, to));
    let mut palette = Palette::new(problem, registers);
    graph.colour(|node, wishes, is_free| {
        let start = nodes[node].ranges[0].start;
        palette.pick(start, wishes, is_free).inspect(|&colour| palette.note(colour, start))
    })
}

fn add_interference(graph: &mut Graph, nodes: &[Node]) {
    let all = nodes.iter().enumerate();
    let mut ranges: Vec<_> = all
        .flat_map(|(index, node)| node.ranges.iter().map(move |it| (it.start, it.end, index)))
        .collect();
    ranges.sort_unstable();
    let mut live = Vec::new();
    for (start, end, node) in ranges {
        live.retain(|&(until, _)| until > start);
        live.iter().for_each(|&(_, other)| graph.add_edge(node, other));
        live.push((end, node));
    }
}
