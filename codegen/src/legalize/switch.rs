//! A switch becomes a binary search over ranges of keys, and over jump tables where they are dense.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use trilane_ir::IntPredicate::{Eq, Slt, Ule};
use trilane_ir::eval::sign_extend;
use trilane_ir::{Block, Constant, Op, SwitchCases, Type, Value};

use super::check::lists;
use super::rewrite::Rewriter;
use crate::target::Head;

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
}

/// One span, or the several of a table.
type Group<'a> = &'a [Span];

struct Search {
    key: Value,
    default: Block,
    /// Whether the default is never taken.
    is_covered: bool,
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

impl Rewriter<'_> {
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
        let span = |(number, target): &(&Constant, Block)| {
            let number = sign_extend(number.word(0), self.bits(key));
            Span { low: number, high: number, target: *target }
        };
        let mut spans: Vec<_> = cases.iter().filter(|case| case.1 != default).map(span).collect();
        spans.sort_unstable_by_key(|span| span.low);
        spans.dedup_by(|next, span| {
            let joins = span.target == next.target && span.high + 1 == next.low;
            span.high = if joins { next.high } else { span.high };
            joins
        });
        let groups = groups(&spans, lists(self.legality, Head::JumpTable));
        self.search(&Search { key, default, is_covered }, &groups, i64::MIN..=i64::MAX);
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
            self.branch(self.compare(Slt, search.key, pivot), below, above);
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
            self.branch(within, hit, miss);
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
