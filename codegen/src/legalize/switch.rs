//! A switch becomes a binary search over ranges of keys, and over jump tables where they are dense.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use trilane_ir::IntPredicate::{Eq, Slt, Ule};
use trilane_ir::eval::sign_extend;
use trilane_ir::{Block, Build, Constant, Op, SwitchCases, Type, Value};

use super::check::lists;
use super::state::Legalizer;
use crate::description::Head;

/// The fewest ranges that are worth a table, and the most entries that each may cost.
const FEWEST_IN_TABLE: usize = 5;
const ENTRIES_FOR_EACH: i128 = 10;
/// The most groups that are tested one after another.
const MOST_IN_CHAIN: usize = 3;

/// Consecutive keys with one target.
#[derive(Clone, Copy)]
struct Span {
    low: i64,
    high: i64,
    target: Block,
    /// How often it is taken, or 0 if that is not known.
    weight: u64,
}

/// One span, or the several of a table.
type Group<'a> = &'a [Span];

struct Search {
    key: Value,
    default: Block,
    /// Whether the default is never taken.
    is_covered: bool,
    /// How often it is, or 0.
    default_weight: u64,
}

fn weight(groups: &[Group]) -> u64 {
    groups.iter().copied().flatten().map(|span| span.weight).sum()
}

fn groups(spans: &[Span], has_tables: bool) -> Vec<Group<'_>> {
    let (mut groups, mut rest) = (Vec::new(), spans);
    while let Some(first) = rest.first() {
        let is_dense = |&(span, count): &(&Span, i128)| {
            i128::from(span.high) - i128::from(first.low) < count * ENTRIES_FOR_EACH
        };
        let dense = if has_tables { rest.iter().zip(1..).take_while(is_dense).count() } else { 0 };
        let (group, later) = rest.split_at(if dense >= FEWEST_IN_TABLE { dense } else { 1 });
        groups.push(group);
        rest = later;
    }
    groups
}

impl Legalizer<'_> {
    pub(super) fn switch(&self, key: Value, switch: &SwitchCases) -> Value {
        let is_covered = {
            let function = self.function.borrow();
            function.blocks[switch.default]
                .first()
                .is_some_and(|&first| function[first].op == Op::Unreachable)
        };
        let mut entrances = FxHashMap::default();
        let mut entrance =
            |target| *entrances.entry(target).or_insert_with(|| self.entrance(target));
        let (bits, default) = (self.bits(key), entrance(switch.default));
        let cases: Vec<_> =
            switch.cases.iter().map(|(number, target)| (number, entrance(*target))).collect();
        if bits > 64 {
            for (number, target) in cases {
                let next = self.new_block();
                self.branch(
                    self.compare(Eq, key, self.constant(self.ty(key), number.clone())),
                    target,
                    next,
                );
                self.block.set(next);
            }
            self.jump(default);
            return self.nothing();
        }
        // Keys are ordered as signed words, after narrow ones have been extended with zeros.
        let key = self.padded(key, false);
        let weight = |index: usize| switch.weights.get(index).map_or(0, |&it| u64::from(it));
        let span = |(index, (number, target)): (usize, &(&Constant, Block))| {
            let number = sign_extend(number.word(0), self.bits(key));
            Span { low: number, high: number, target: *target, weight: weight(index + 1) }
        };
        let mut spans: Vec<_> =
            cases.iter().enumerate().filter(|case| case.1.1 != default).map(span).collect();
        spans.sort_unstable_by_key(|span| span.low);
        spans.dedup_by(|next, span| {
            let joins = span.target == next.target && span.high + 1 == next.low;
            if joins {
                (span.high, span.weight) = (next.high, span.weight + next.weight);
            }
            joins
        });
        let groups = groups(&spans, lists(self.legality, Head::JumpTable));
        self.search(
            &Search { key, default, is_covered, default_weight: weight(0) },
            &groups,
            i64::MIN..=i64::MAX,
        );
        self.nothing()
    }

    /// One way in for all the edges to a block with phis, which would else need an operand for each.
    fn entrance(&self, target: Block) -> Block {
        if self.function.borrow().phis(target).is_empty() {
            return target;
        }
        let entrance = self.new_block();
        self.function.borrow_mut().append(entrance, self.node(Op::Jump(target), Type::Void, &[]));
        entrance
    }

    /// Ends the current block with the choice among `groups`, for a key that is within `known`.
    fn search(&self, search: &Search, groups: &[Group], known: RangeInclusive<i64>) {
        if groups.len() > MOST_IN_CHAIN {
            let (lower, upper) = groups.split_at(groups.len() / 2);
            let (pivot, below, above) = (upper[0][0].low, self.new_block(), self.new_block());
            let search = &Search { default_weight: search.default_weight / 2, ..*search };
            let weights = [lower, upper].map(|half| weight(half) + search.default_weight);
            self.weighted_branch(self.compare(Slt, search.key, pivot), [below, above], weights);
            self.block.set(below);
            self.search(search, lower, *known.start()..=pivot - 1);
            self.block.set(above);
            return self.search(search, upper, pivot..=*known.end());
        }
        for (index, &group) in groups.iter().enumerate() {
            let (low, high) = (group[0].low, group[group.len() - 1].high);
            let is_last = index == groups.len() - 1;
            if is_last && (search.is_covered || known == (low..=high)) {
                return self.dispatch(search, group);
            }
            let within = match low == high {
                true => self.compare(Eq, search.key, low),
                false => self.compare(Ule, self.sub(search.key, low), high.wrapping_sub(low)),
            };
            let hit = if group.len() == 1 { group[0].target } else { self.new_block() };
            let miss = if is_last { search.default } else { self.new_block() };
            let weights = [weight(&[group]), weight(&groups[index + 1..]) + search.default_weight];
            self.weighted_branch(within, [hit, miss], weights);
            if group.len() > 1 {
                self.block.set(hit);
                self.dispatch(search, group);
            }
            if is_last {
                return;
            }
            self.block.set(miss);
        }
        self.jump(search.default);
    }

    fn weighted_branch(&self, condition: Value, targets: [Block; 2], weights: [u64; 2]) {
        let excess = 32u32.saturating_sub((weights[0] | weights[1]).leading_zeros());
        let weights = (weights != [0; 2]).then(|| weights.map(|it| (it >> excess) as u32));
        self.effect(Op::Branch(targets, weights), &[condition]);
    }

    /// Goes where a key in the range of `group` leads.
    fn dispatch(&self, search: &Search, group: Group) {
        if let [only] = group {
            return self.jump(only.target);
        }
        let (start, mut targets) = (group[0].low, Vec::new());
        for span in group {
            targets.resize((span.low - start) as usize, search.default);
            targets.resize((span.high - start) as usize + 1, span.target);
        }
        let index = self.trunc(self.sub(search.key, start), Type::I32);
        self.push(self.node(Op::JumpTable(targets.into()), Type::Void, &[index]));
    }
}
