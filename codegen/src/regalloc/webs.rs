//! Joins values that a move connects and that are never live together, hottest move first.
//!
//! A web that keeps one register, or one spill slot, needs none of those moves.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::flow::Flow;
use super::lifetime::Lifetimes;
use super::table::Table;
use super::{Hint, LiveRange, Need, Point, Use};
use crate::machine::{Body, VReg};

/// Webs, numbered in the order in which they start. A value that is never live has none.
pub(super) struct Webs {
    pub of_value: Vec<Option<u32>>,
    pub ranges: Table<LiveRange>,
    pub uses: Table<Use>,
}

impl Webs {
    pub fn new(body: &Body, flow: &Flow, lifetimes: &Lifetimes, coalesce: bool) -> Webs {
        let count = body.vregs.len();
        let mut forest = Forest {
            lifetimes,
            leader: (0..count as u32).collect(),
            merged: vec![BTreeMap::new(); count],
        };
        let moves = if coalesce { moves_by_heat(body, flow, lifetimes) } else { Vec::new() };
        for (_, from, to) in moves {
            forest.join(from.index(), to.index());
        }
        let mut leaders: Vec<_> = (0..count)
            .filter(|&value| forest.leader[value] as usize == value)
            .filter_map(|value| Some((forest.ranges(value).next()?.start, value as u32)))
            .collect();
        leaders.sort();
        let mut ranges = Table::with_capacity(leaders.len(), count * 2);
        let (mut of_value, mut row) = (vec![None; count], Vec::new());
        for (web, &(_, leader)) in (0..).zip(&leaders) {
            row.clear();
            row.extend(forest.ranges(leader as usize));
            ranges.push_row(&row);
            of_value[leader as usize] = Some(web);
        }
        let mut uses = Vec::with_capacity(count * 3);
        for value in 0..count {
            of_value[value] = of_value[forest.leader[value] as usize];
            if let Some(web) = of_value[value] {
                uses.extend(lifetimes.uses.row(value).iter().map(|&it| (web, it)));
            }
        }
        let mut uses = Table::grouped(leaders.len(), &uses);
        (0..leaders.len()).for_each(|web| uses.row_mut(web).sort_by_key(|it| it.point));
        Webs { of_value, ranges, uses }
    }
}

fn moves_by_heat(body: &Body, flow: &Flow, lifetimes: &Lifetimes) -> Vec<(f32, VReg, VReg)> {
    let mut moves = Vec::new();
    for value in body.vregs.keys() {
        for it in lifetimes.uses.row(value.index()) {
            if let (Need::Source, Some(Hint::Value(to))) = (it.need, it.hint) {
                moves.push((flow.frequency(it.point), value, to));
            }
        }
    }
    moves.sort_by(|left, right| right.0.total_cmp(&left.0));
    moves
}

struct Forest<'a> {
    lifetimes: &'a Lifetimes,
    leader: Vec<u32>,
    /// The ranges of each leader that has followers, by their starts. A chain of phis adds them
    /// one at a time anywhere, which in a sorted list would be quadratic.
    merged: Vec<BTreeMap<Point, LiveRange>>,
}

impl Forest<'_> {
    /// The ranges of a leader that has no followers.
    fn alone(&self, leader: usize) -> &[LiveRange] {
        if self.merged[leader].is_empty() { self.lifetimes.ranges.row(leader) } else { &[] }
    }

    fn ranges(&self, leader: usize) -> impl Iterator<Item = LiveRange> {
        self.alone(leader).iter().chain(self.merged[leader].values()).copied()
    }

    fn join(&mut self, left: usize, right: usize) {
        let mut pair = [left, right].map(|value| self.leader[value] as usize);
        pair.sort_by_key(|&leader| self.alone(leader).len() + self.merged[leader].len());
        let [small, large] = pair;
        let overlaps = |range: LiveRange| {
            let alone = self.alone(large);
            let before = alone[..alone.partition_point(|other| other.start < range.end)].last();
            let before =
                before.or(self.merged[large].range(..range.end).next_back().map(|it| it.1));
            before.is_some_and(|other| other.end > range.start)
        };
        if self.ranges(small).next().is_none() || self.ranges(small).any(overlaps) {
            return;
        }
        let added: Vec<_> = self.ranges(small).chain(self.alone(large).iter().copied()).collect();
        self.merged[small].clear();
        for range in added {
            self.merged[large].insert(range.start, range);
            self.leader[range.value.index()] = large as u32;
        }
    }
}
