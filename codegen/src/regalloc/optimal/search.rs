//! Closes the gap between the best solution found and the best bound proved, within a budget of work.
//!
//! The relaxation comes out whole nearly everywhere. Around the nodes where it does not, branch and
//! bound does two things: with the rest fixed it finds solutions, and with the rest only priced it
//! raises the bound.

use std::collections::VecDeque;

use super::TOLERANCE;
use super::branching::{self, Part};
use super::relaxation::{Relaxation, lagrangian};
use crate::regalloc::residence::program::{Program, ZERO};
use crate::regalloc::table::Table;

/// A value this near to a whole number is taken for it.
const WHOLE: f64 = 0.02;
/// The most nodes that are branched on together.
const LARGEST_PART: usize = 1200;

pub struct Solution {
    pub values: Vec<u32>,
    pub cost: f64,
    pub bound: f64,
}

pub fn solve(whole: &Program, budget: u64) -> Solution {
    let (program, images) = whole.reduced();
    let all = Vec::from_iter(program.nodes.iter().map(|it| it.most));
    let best = Solution { cost: f64::INFINITY, values: all, bound: 0.0 };
    let mut search = Search { program: &program, rows: rows(&program), best, work: 0, budget };
    search.run();
    let values =
        whole.complete(&Vec::from_iter(images.iter().map(|&it| search.best.values[it as usize])));
    Solution { cost: whole.cost(&values), values, bound: search.best.bound }
}

struct Search<'a> {
    program: &'a Program,
    /// Each node's arcs and covers, numbered as their prices are.
    rows: Table<u32>,
    best: Solution,
    work: u64,
    budget: u64,
}

fn rows(program: &Program) -> Table<u32> {
    let all = 0..(program.arcs.len() + program.covers.len()) as u32;
    let entries = all.flat_map(|row| members(program, row).map(move |node| (node, row)));
    Table::grouped(program.nodes.len(), &Vec::from_iter(entries))
}

fn members(program: &Program, row: u32) -> impl Iterator<Item = u32> {
    let (arc, cover) = match program.arcs.get(row as usize) {
        Some(arc) => ([arc.from, arc.to], &[][..]),
        None => ([ZERO; 2], &program.covers[row as usize - program.arcs.len()].nodes[..]),
    };
    arc.into_iter().chain(cover.iter().copied()).filter(|&it| it != ZERO)
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.best.bound >= self.best.cost * (1.0 - TOLERANCE / 2.0)
            || self.work >= self.budget && self.best.cost.is_finite()
    }

    fn run(&mut self) {
        let (program, mut relaxation) = (self.program, Relaxation::new(self.program));
        let (mut steps, mut due, mut earlier, mut reach) = (0, 64, 0.0, LARGEST_PART / 8);
        while !self.is_over() {
            let more = relaxation.advance();
            (steps, self.work) = (steps + more, self.work + u64::from(more) * program.size());
            let bound = lagrangian(program, relaxation.prices()).0;
            self.best.bound = self.best.bound.max(bound);
            if steps < due && self.work < self.budget {
                continue;
            }
            due = 2 * steps;
            let rounded = self.round(relaxation.values());
            self.offer(&rounded);
            // Branching pays only once more steps would do little.
            let gain = bound - std::mem::replace(&mut earlier, bound);
            if !self.is_over() && gain < (self.best.cost - self.best.bound) / 2.0 && steps > 500 {
                let chosen = self.surroundings(relaxation.values(), reach);
                self.repair(&chosen, rounded);
                self.tighten(&chosen, relaxation.prices());
                if reach == LARGEST_PART && gain < bound * 1e-7 {
                    return;
                }
                reach = (2 * reach).min(LARGEST_PART);
            }
        }
    }

    fn offer(&mut self, values: &[u32]) {
        let values = self.program.complete(values);
        let cost = self.program.cost(&values);
        self.work += 50 * self.program.size();
        if cost < self.best.cost {
            (self.best.values, self.best.cost) = (values, cost);
        }
    }

    /// Whole values that keep the covers: in each, those that are nearest go up.
    fn round(&self, fractions: &[f64]) -> Vec<u32> {
        let mut values = Vec::from_iter(fractions.iter().map(|it| (it + WHOLE) as u32));
        let mut covers = Vec::from_iter(&self.program.covers);
        covers.sort_by(|left, right| right.scale.total_cmp(&left.scale));
        for cover in covers {
            let nodes = || cover.nodes.iter().map(|&it| it as usize);
            for _ in nodes().map(|it| values[it]).sum()..cover.least {
                let open = nodes().filter(|&it| values[it] < self.program.nodes[it].most);
                let lack = |node: &usize| fractions[*node] - f64::from(values[*node]);
                let nearest = open.max_by(|left, right| lack(left).total_cmp(&lack(right)));
                nearest.into_iter().for_each(|it| values[it] += 1);
            }
        }
        self.program.complete(&values)
    }

    /// Groups of at most `reach` nodes, each around one that is not whole; the weightiest first.
    fn surroundings(&self, fractions: &[f64], reach: usize) -> Vec<Vec<u32>> {
        let is_whole = |node: usize| (fractions[node] - fractions[node].round()).abs() < WHOLE;
        let mut seeds = Vec::from_iter((0..fractions.len()).filter(|&it| !is_whole(it)));
        let scale = |node: usize| self.program.nodes[node].scale;
        seeds.sort_by(|&left, &right| scale(right).total_cmp(&scale(left)));
        let (mut is_taken, mut groups) = (vec![false; fractions.len()], Vec::new());
        for seed in seeds {
            let (mut group, mut queues) = (Vec::new(), [VecDeque::from([seed]), VecDeque::new()]);
            while let Some(node) = queues[0]
                .pop_front()
                .or_else(|| queues[1].pop_front())
                .filter(|_| group.len() < reach)
            {
                if !std::mem::replace(&mut is_taken[node], true) {
                    group.push(node as u32);
                    let near =
                        self.rows.row(node).iter().flat_map(|&row| members(self.program, row));
                    for other in near.map(|it| it as usize).filter(|&it| !is_taken[it]) {
                        queues[usize::from(is_whole(other))].push_back(other);
                    }
                }
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }

    /// The rows that have some of `nodes`, or else no others.
    fn rows_of(&self, nodes: &[u32], is_closed: bool) -> Vec<u32> {
        let mut rows =
            Vec::from_iter(nodes.iter().flat_map(|&it| self.rows.row(it as usize)).copied());
        rows.sort_unstable();
        let is_kept =
            |run: &&[u32]| !is_closed || run.len() == members(self.program, run[0]).count();
        rows.chunk_by(u32::eq).filter(is_kept).map(|run| run[0]).collect()
    }

    fn branch(
        &mut self,
        nodes: Vec<(u32, f64)>,
        rows: &[u32],
        given: &[u32],
    ) -> branching::Outcome {
        let Program { arcs, covers, .. } = self.program;
        let (own_arcs, own_covers) =
            rows.split_at(rows.partition_point(|&it| (it as usize) < arcs.len()));
        let covers = own_covers.iter().map(|&it| &covers[it as usize - arcs.len()]).collect();
        let part =
            Part { nodes, arcs: own_arcs.iter().map(|&it| arcs[it as usize]).collect(), covers };
        let outcome = branching::solve(self.program, &part, given);
        self.work += outcome.work;
        outcome
    }

    fn repair(&mut self, groups: &[Vec<u32>], mut values: Vec<u32>) {
        for group in groups {
            if self.work < self.budget {
                let nodes = group.iter().map(|&it| (it, 0.0)).collect();
                let found = self.branch(nodes, &self.rows_of(group, false), &values).values;
                group
                    .iter()
                    .zip(found.into_iter().flatten())
                    .for_each(|(&node, value)| values[node as usize] = value);
            }
        }
        self.offer(&values);
    }

    fn tighten(&mut self, groups: &[Vec<u32>], prices: &[f64]) {
        let (program, mut bound) = (self.program, lagrangian(self.program, prices).0);
        let zeros = vec![0; program.nodes.len()];
        for group in groups {
            if self.is_over() {
                return;
            }
            let (rows, mut others) = (self.rows_of(group, true), prices.to_vec());
            rows.iter().for_each(|&row| others[row as usize] = 0.0);
            let ((before, _), (without, slopes)) =
                (lagrangian(program, prices), lagrangian(program, &others));
            self.work += 2 * program.size();
            let nodes = Vec::from_iter(group.iter().map(|&it| (it, slopes[it as usize])));
            let free: f64 = nodes
                .iter()
                .map(|&(it, slope)| slope.min(0.0) * f64::from(program.nodes[it as usize].most))
                .sum();
            // The groups share no node and no row, so their gains add up.
            let found = self.branch(nodes, &rows, &zeros).bound;
            bound += found.map_or(0.0, |it| without - free + it - before).max(0.0);
            self.best.bound = self.best.bound.max(bound);
        }
    }
}
