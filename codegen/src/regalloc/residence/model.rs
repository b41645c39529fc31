//! Spilling as an integer program, after Appel and George.
//!
//! A node says whether a gap is dropped, whether a value's slot holds it in a block, or how many
//! callee-saved registers a block has saved. An arc is a place where a load or a store may go.

use cranelift_entity::EntityRef;

use super::program::{Cover, Program, ROUNDING, ZERO};
use super::{Crowd, Stay, Stays};
use crate::machine::{Kind, Label, VReg};
use crate::regalloc::{Assignment, Point};

pub struct Model<'a> {
    pub stays: &'a Stays<'a>,
    pub program: Program,
    /// The node of each piece.
    pub dropped: Vec<u32>,
    /// That of each stay, at its first piece.
    stored: Vec<u32>,
    /// That of each block.
    pub saved: Vec<u32>,
    recomputing: f64,
}

impl<'a> Model<'a> {
    /// `recomputing` is the cost of a rematerialisation. It has no bearing on the nodes' numbers.
    pub fn new(
        stays: &'a Stays<'a>,
        recomputing: f64,
        crowds: &dyn Fn(Label) -> Vec<Crowd>,
    ) -> Model<'a> {
        let (dropped, stored) = (vec![ZERO; stays.pieces.len()], vec![ZERO; stays.pieces.len()]);
        let mut model = Model {
            stays,
            program: Program::new(),
            dropped,
            stored,
            saved: Vec::new(),
            recomputing,
        };
        let blocks = &stays.problem.body().blocks;
        // For each stay, what storing at the definition costs, and the least that storing since could.
        let mut store_costs = vec![[0.0; 2]; stays.pieces.len()];
        blocks.keys().for_each(|label| model.add_block(label, crowds(label), &mut store_costs));
        let is_covered = model.program.is_covered();
        for (label, block) in blocks {
            model.require_stores(label, &is_covered);
            model.add_saves(label);
            block.successors.iter().for_each(|&next| model.add_edge(label, next));
        }
        model
    }

    fn runs(&self, label: Label) -> f64 {
        self.stays.problem.runs(label).into()
    }

    /// What code on an edge costs. Where frequencies do not add up, the block at either end could be
    /// a cheaper place for the code of all its edges, and the bound must allow for that.
    fn crossings(&self, from: Label, to: Label) -> f64 {
        let (problem, blocks) = (self.stays.problem, &self.stays.problem.body().blocks);
        let share = |own: Label, others: &[Label]| {
            let total: f64 = others.iter().map(|&it| f64::from(problem.crossings(own, it))).sum();
            (self.runs(own) / total).min(1.0)
        };
        f64::from(problem.crossings(from, to))
            * share(from, &blocks[from].successors)
            * share(to, &blocks[to].predecessors)
    }

    fn load_cost(&self, value: VReg) -> f64 {
        if self.stays.problem.is_rematerializable(value) { self.recomputing } else { 1.0 }
    }

    fn add_block(&mut self, label: Label, crowds: Vec<Crowd>, store_costs: &mut [[f64; 2]]) {
        let (stays, runs) = (self.stays, self.runs(label));
        let (problem, start) = (stays.problem, stays.problem.flow.start(label));
        let edges = problem.flow.predecessors(label).iter().filter(|&&it| it < label);
        let edges = Vec::from_iter(edges.map(|&from| (from, self.crossings(from, label))));
        for stay in stays.of(label) {
            for index in (stay.first..=stay.last).filter(|&it| !stays.pieces[it].is_stop) {
                self.dropped[index] = self.program.node(1, runs);
                if stays.pieces[index].ends_in_use {
                    self.program.arc(self.dropped[index], ZERO, runs * self.load_cost(stay.value));
                }
            }
            if problem.is_rematerializable(stay.value) {
                continue;
            }
            let is_born = stays.pieces[stay.first].range.start > start;
            let inherited = |&(from, crossings): &(Label, f64)| {
                let source = stays.source(from, label, stay.value)?.first;
                Some((source, [store_costs[source][0], store_costs[source][1].min(crossings)]))
            };
            let sources =
                edges.iter().filter(|_| !is_born && !problem.is_parameter(stay.value, label));
            let widest = sources
                .filter_map(inherited)
                .max_by(|left, right| left.1[1].total_cmp(&right.1[1]));
            store_costs[stay.first] = widest.map_or([runs; 2], |it| it.1);
            self.stored[stay.first] = match widest {
                // No store on the way here is cheaper than one at the definition.
                Some((source, [at_birth, since])) if since * ROUNDING >= at_birth => {
                    self.stored[source]
                }
                _ => self.program.node(1, runs),
            };
            if is_born {
                self.program.arc(self.stored[stay.first], ZERO, runs);
            }
        }
        let saved = match self.saved.first() {
            Some(&first) if problem.body().calls_setjmp => first,
            _ => self.program.node(stays.callee_saved(), runs),
        };
        self.saved.push(saved);
        for crowd in crowds {
            let nodes =
                crowd.gaps.iter().map(|&it| self.dropped[it as usize]).chain([saved]).collect();
            self.program.covers.push(Cover { nodes, least: crowd.excess, scale: runs });
        }
    }

    /// What is dropped must have been stored. Outside the crowds that needs saying only where paths meet.
    fn require_stores(&mut self, label: Label, is_covered: &[bool]) {
        let stays = self.stays;
        let is_join = stays.problem.flow.predecessors(label).len() > 1;
        for stay in stays.of(label).iter().filter(|it| !stays.problem.is_rematerializable(it.value))
        {
            for piece in stay.first..=stay.last {
                let is_entry = piece == stay.first
                    && (is_join || stays.problem.is_parameter(stay.value, label));
                if is_entry || is_covered[self.dropped[piece] as usize] {
                    self.program.arc(self.dropped[piece], self.stored[stay.first], f64::INFINITY);
                }
            }
        }
    }

    fn add_saves(&mut self, label: Label) {
        let block = &self.stays.problem.body().blocks[label];
        let returns = block.successors.is_empty() && !block.is_dead_end;
        let cost = f64::from(label.index() == 0) + if returns { self.runs(label) } else { 0.0 };
        self.program.arc(self.saved[label.index()], ZERO, cost);
    }

    /// Whether the value of `to` is in its slot if that of `from` is.
    fn shares_slot(&self, from: Stay, to: Stay) -> bool {
        let problem = self.stays.problem;
        from.value == to.value
            || !problem.is_rematerializable(from.value)
                && problem.webs.of_value[from.value.index()]
                    == problem.webs.of_value[to.value.index()]
    }

    fn add_edge(&mut self, from: Label, to: Label) {
        let (stays, crossings) = (self.stays, self.crossings(from, to));
        let ends = [from, to].map(|it| self.saved[it.index()]);
        self.program.arc(ends[0], ends[1], crossings);
        self.program.arc(ends[1], ends[0], crossings);
        let (blocks, mut pairs) = (&stays.problem.body().blocks, Vec::new());
        for stay in stays.entering(to) {
            match stays.source(from, to, stay.value) {
                Some(source) => pairs.push((source, stay)),
                None => self.program.arc(self.stored[stay.first], ZERO, crossings),
            }
        }
        // A parameter whose web was left out is in a register.
        for (&argument, &parameter) in blocks[from].arguments.iter().zip(&blocks[to].parameters) {
            let is_left_out = stays.find(to, parameter).is_none()
                && !stays.problem.lifetime(parameter).ranges.is_empty();
            if let Some(source) = stays.find(from, argument).filter(|_| is_left_out) {
                self.program.arc(
                    self.dropped[source.last],
                    ZERO,
                    crossings * self.load_cost(argument),
                );
            }
        }
        pairs.sort_by_key(|it| it.0.value);
        for group in pairs.chunk_by(|left, right| left.0.value == right.0.value) {
            let source = group[0].0;
            let (mut dropped, mut cost) =
                (self.dropped[source.last], crossings * self.load_cost(source.value));
            if group.len() > 1 {
                // One load serves them all.
                let unloaded = self.program.node(1, crossings);
                self.program.arc(dropped, unloaded, cost);
                (dropped, cost) = (unloaded, f64::INFINITY);
            }
            for &(_, stay) in group {
                let is_shared = self.shares_slot(source, stay);
                let onward = |node: u32| if is_shared { node } else { ZERO };
                self.program.arc(dropped, onward(self.dropped[stay.first]), cost);
                self.program.arc(
                    self.stored[stay.first],
                    onward(self.stored[source.first]),
                    crossings,
                );
            }
        }
    }

    /// Whether each piece is dropped, and tells `assignment` the stores that this takes.
    pub fn read(&self, values: &[u32], assignment: &mut Assignment) -> Vec<bool> {
        let (stays, problem) = (self.stays, self.stays.problem);
        let is_stored = |stay: Stay| values[self.stored[stay.first] as usize] > 0;
        let mut dropped = vec![false; stays.pieces.len()];
        for (label, block) in &problem.body().blocks {
            for &stay in stays
                .of(label)
                .iter()
                .filter(|&&it| is_stored(it) || problem.is_rematerializable(it.value))
            {
                (stay.first..=stay.last)
                    .for_each(|it| dropped[it] = values[self.dropped[it] as usize] > 0);
            }
            for &stay in stays.of(label).iter().filter(|&&it| is_stored(it)) {
                let (start, entry) =
                    (stays.pieces[stay.first].range.start, problem.flow.start(label));
                if start > entry {
                    let next = problem
                        .after_definition(stay.value)
                        .filter(|it| it.as_u32() < block.instructions.end);
                    next.into_iter()
                        .for_each(|next| assignment.store(stay.value, Point::reading(next)));
                    continue;
                }
                for &from in &block.predecessors {
                    let (source, last) =
                        (stays.source(from, label, stay.value), problem.flow.terminator(from));
                    if !source.is_some_and(|it| self.shares_slot(it, stay) && is_stored(it)) {
                        let jumps = problem.body().instructions[last].kind == Kind::Jump;
                        assignment
                            .store(stay.value, if jumps { Point::writing(last) } else { entry });
                    }
                }
            }
        }
        dropped
    }
}
