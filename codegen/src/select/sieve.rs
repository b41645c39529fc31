//! Finds the few rules of an operation that are worth trying, without looking at the others.

use trilane_ir::Node;

use super::pattern::Outline;
use crate::description::{Head, Types};

/// Bit `n` stands for an operation's rule `n`.
pub(super) type RuleSet = u128;

/// Which rules admit a value in one place of their pattern.
#[derive(Default)]
pub(super) struct Sieve {
    /// By the bit of [`Types`]. A type that has none comes last, and suits no rule.
    by_type: [RuleSet; TYPE_BITS + 1],
    any_head: RuleSet,
    by_head: Vec<(Head, RuleSet)>,
}

const TYPE_BITS: usize = Types::all().bits().ilog2() as usize + 1;

fn type_index(types: Types) -> usize {
    TYPE_BITS.min(types.bits().trailing_zeros() as usize)
}

impl Sieve {
    pub fn add(&mut self, rule: usize, outline: Outline) {
        let rule = RuleSet::checked_shl(1, rule as u32).expect("an operation has too many rules");
        outline.types.iter().for_each(|it| self.by_type[type_index(it)] |= rule);
        let Some(head) = outline.head else { return self.any_head |= rule };
        match self.by_head.iter_mut().find(|row| row.0 == head) {
            Some(row) => row.1 |= rule,
            None => self.by_head.push((head, rule)),
        }
    }

    pub fn admitting_type(&self, node: &Node) -> RuleSet {
        self.by_type[type_index(Types::of(node.ty))]
    }

    pub fn admitting(&self, node: &Node) -> RuleSet {
        let head = Head::of(&node.op);
        let named = self.by_head.iter().find(|row| row.0 == head).map_or(0, |row| row.1);
        self.admitting_type(node) & (self.any_head | named)
    }
}
