//! Graph colouring by iterated register coalescing, after George and Appel, 1996.
//!
//! A node is a value, or one visit of a spilled value. Each round builds the interference graph and
//! colours it; the values that get no colour are spilled, and the next round starts afresh.

use smallvec::smallvec;

use super::board::{Board, Ranges, each_class, is_reserved, spill_cost, uses, visits};
use super::graph::Graph;
use crate::machine::{Class, VReg};
use crate::regalloc::{
    Allocator, Assignment, Decision, Error, Hint, Need, Observer, Problem, Settings,
};

/// After this many rounds the colours stand, and visits make room for themselves.
const MOST_ROUNDS: u32 = 8;
/// The graph can grow with the square of the function.
const MOST_EDGES: usize = 10_000_000;
const NO_COLOUR: &str = "its neighbours and reservations leave it no colour";

pub struct Coloring;

impl Allocator for Coloring {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        each_class(problem, observer, colour_class)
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
    let mut colours = colour(board, &nodes)?;
    for _ in 1..MOST_ROUNDS {
        if nodes.iter().zip(&colours).all(|(node, colour)| colour.is_some() || node.is_visit()) {
            break;
        }
        for (node, colour) in std::mem::take(&mut nodes).into_iter().zip(colours) {
            if colour.is_some() || node.is_visit() {
                nodes.push(node);
                continue;
            }
            board.observer.considered(&node.ranges);
            board.observer.decided(
                node.ranges[0].value,
                node.ranges[0].start,
                Decision::Spill,
                format_args!("{NO_COLOUR}"),
            );
            let visit = |range| Node { ranges: smallvec![range], cost: f32::INFINITY };
            nodes.extend(visits(problem, &node.ranges).into_iter().map(visit));
        }
        colours = colour(board, &nodes)?;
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

/// The register of each node that gets one.
fn colour(board: &Board, nodes: &[Node]) -> Result<Vec<Option<usize>>, Error> {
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
    add_interference(&mut graph, nodes)?;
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
    Ok(graph.colour())
}

fn add_interference(graph: &mut Graph, nodes: &[Node]) -> Result<(), Error> {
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
        if graph.edge_count() > MOST_EDGES {
            let cause = format!("the interference graph has more than {MOST_EDGES} edges");
            return Err(Error::Failed(cause));
        }
    }
    Ok(())
}
