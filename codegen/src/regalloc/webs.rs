//! Joins values that a move connects and that are never live together, hottest move first.
//!
//! A web that keeps one register, or one spill slot, needs none of those moves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::flow::Flow;
use super::lifetime::Lifetimes;
use super::table::Table;
use super::{LiveRange, Point};

/// A web with more ranges than this keeps them in a tree while it grows. A chain of phis adds them
/// one at a time anywhere, which in a sorted list would be quadratic.
const LONGEST_LIST: usize = 256;

/// Webs, numbered in the order in which they start. A value that is never live has none.
pub(super) struct Webs {
    pub of_value: Vec<Option<u32>>,
    /// The row of each in the tables of [`Lifetimes`].
    pub rows: Vec<u32>,
}

impl Webs {
    pub fn new(flow: &Flow, lifetimes: &mut Lifetimes, coalesce: bool) -> Webs {
        let count = lifetimes.definitions.len();
        let mut forest =
            Forest { alone: &lifetimes.ranges, group: vec![None; count], groups: Vec::new() };
        if coalesce {
            // The bits of positive floats sort as they do.
            let heat =
                |(from, point, to)| (Reverse(flow.frequency(point).to_bits()), from, point, to);
            let mut moves: Vec<_> = lifetimes.moves.iter().copied().map(heat).collect();
            moves.sort_unstable();
            moves.into_iter().for_each(|(_, from, _, to)| forest.join(from.index(), to.index()));
        }
        let Forest { group, groups, .. } = forest;
        let mut row_of: Vec<_> = (0..count as u32).collect();
        let mut uses = Vec::new();
        for ranges in groups.iter().filter(|it| it.len() > 0) {
            let row = lifetimes.ranges.rows() as u32;
            uses.clear();
            ranges.for_each(|range| {
                lifetimes.ranges.push(range);
                if std::mem::replace(&mut row_of[range.value.index()], row) != row {
                    uses.extend_from_slice(lifetimes.uses.row(range.value.index()));
                }
            });
            uses.sort_by_key(|it| it.point);
            lifetimes.ranges.close_row();
            lifetimes.uses.push_row(&uses);
        }
        let rows =
            (0..lifetimes.ranges.rows()).filter(|&row| group.get(row).is_none_or(Option::is_none));
        let start = |row| {
            Some(u64::from(lifetimes.ranges.row(row).first()?.start.index()) << 32 | row as u64)
        };
        let mut order = Vec::with_capacity(count);
        order.extend(rows.filter_map(start));
        order.sort_unstable();
        let rows: Vec<_> = order.into_iter().map(|key| key as u32).collect();
        let mut of_value = vec![None; lifetimes.ranges.rows()];
        (0..).zip(&rows).for_each(|(web, &row)| of_value[row as usize] = Some(web));
        (0..count).for_each(|value| of_value[value] = of_value[row_of[value] as usize]);
        Webs { of_value, rows }
    }
}

/// The ranges of several values, in order.
enum Group {
    List(Vec<LiveRange>),
    Tree(BTreeMap<Point, LiveRange>),
}

impl Group {
    fn len(&self) -> usize {
        match self {
            Group::List(list) => list.len(),
            Group::Tree(tree) => tree.len(),
        }
    }

    fn for_each(&self, visit: impl FnMut(LiveRange)) {
        match self {
            Group::List(list) => list.iter().copied().for_each(visit),
            Group::Tree(tree) => tree.values().copied().for_each(visit),
        }
    }

    fn overlaps(&self, range: LiveRange) -> bool {
        match self {
            Group::List(list) => overlaps(list, range),
            Group::Tree(tree) => {
                tree.range(..range.end).next_back().is_some_and(|it| it.1.end > range.start)
            }
        }
    }

    fn insert(&mut self, range: LiveRange) {
        match self {
            Group::List(list) if list.len() < LONGEST_LIST => {
                list.insert(list.partition_point(|it| it.start < range.start), range);
            }
            Group::List(list) => {
                *self =
                    Group::Tree(list.iter().chain([&range]).map(|&it| (it.start, it)).collect());
            }
            Group::Tree(tree) => _ = tree.insert(range.start, range),
        }
    }
}

fn overlaps(list: &[LiveRange], range: LiveRange) -> bool {
    list.get(list.partition_point(|it| it.end <= range.start))
        .is_some_and(|it| it.start < range.end)
}

struct Forest<'a> {
    alone: &'a Table<LiveRange>,
    /// The group of each value that has joined another.
    group: Vec<Option<u32>>,
    groups: Vec<Group>,
}

impl Forest<'_> {
    fn group(&self, value: usize) -> Option<&Group> {
        self.group[value].map(|group| &self.groups[group as usize])
    }

    fn len(&self, value: usize) -> usize {
        self.group(value).map_or(self.alone.row(value).len(), Group::len)
    }

    fn join(&mut self, left: usize, right: usize) {
        let (small, large) =
            if self.len(left) <= self.len(right) { (left, right) } else { (right, left) };
        let clashes = |&range: &LiveRange| match self.group(large) {
            Some(group) => group.overlaps(range),
            None => overlaps(self.alone.row(large), range),
        };
        let is_refused = match self.group(small) {
            Some(Group::List(list)) => list.iter().any(clashes),
            Some(Group::Tree(tree)) => tree.values().any(clashes),
            None => self.alone.row(small).iter().any(clashes),
        };
        if is_refused || self.len(small) == 0 {
            return;
        }
        let winner = *self.group[large].get_or_insert_with(|| {
            let mut list = Vec::with_capacity(2 * self.alone.row(large).len() + 6);
            list.extend_from_slice(self.alone.row(large));
            self.groups.push(Group::List(list));
            self.groups.len() as u32 - 1
        });
        let take = |loser: u32| {
            std::mem::replace(&mut self.groups[loser as usize], Group::List(Vec::new()))
        };
        let loser = self.group[small].map(take);
        let adopt = |range: LiveRange| {
            self.groups[winner as usize].insert(range);
            self.group[range.value.index()] = Some(winner);
        };
        match loser {
            Some(group) => group.for_each(adopt),
            None => self.alone.row(small).iter().copied().for_each(adopt),
        }
    }
}
