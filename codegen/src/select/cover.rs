//! Chooses a rule for each value by dynamic programming over the trees of single-use values.

use cranelift_entity::SecondaryMap;
use trilane_ir::{Op, Value};

use super::InstructionSet;
use super::facts::Facts;
use super::pattern::{Folding, Shape};
use super::rule::{Group, Rule};
use super::{Base, Match, Pattern};
use crate::description::Head;
use crate::description::{FRAME_ADDRESS, RETURN_ADDRESS};
use crate::refusal::Refusal;

/// The rule for each value, and whether anything needs it in a register.
pub(super) struct Cover<'r, T: InstructionSet> {
    choices: Vec<(&'r Rule<T>, Match)>,
    /// Each value's index among the choices.
    chosen: SecondaryMap<Value, Option<u32>>,
    pub needed: SecondaryMap<Value, bool>,
}

impl<'r, T: InstructionSet> Cover<'r, T> {
    pub(super) fn choice(&self, value: Value) -> Option<&(&'r Rule<T>, Match)> {
        self.chosen[value].map(|index| &self.choices[index as usize])
    }
}

impl Facts<'_> {
    pub(super) fn cover<'r, T: InstructionSet>(
        &mut self,
        target: &'r T,
    ) -> Result<Cover<'r, T>, Refusal> {
        let (function, rules) = (self.function, target.rules());
        let choices = Vec::with_capacity(function.blocks.values().map(Vec::len).sum());
        let mut cover =
            Cover { choices, chosen: function.per_value(), needed: function.per_value() };
        let mut work = Vec::new();
        for &value in self.loops.order().iter().flat_map(|&block| &function.blocks[block]) {
            let op = &function[value].op;
            if op.has_effect() {
                work.push(value);
            }
            let mut found = Match::default();
            if !self.needs_no_rule(value)
                && let Some(group) = rules.for_head(Head::of(op))
                && let Some(rule) = self.choose(target, group, value, &mut found)
            {
                cover.chosen[value] = Some(cover.choices.len() as u32);
                cover.choices.push((rule, found));
            }
        }
        // Some conventions return the address of a struct result.
        let params = function.params.iter().zip(&function.signature.params);
        work.extend(params.filter(|param| param.1.struct_return).map(|param| *param.0));
        while let Some(value) = work.pop() {
            if std::mem::replace(&mut cover.needed[value], true) {
                continue;
            }
            let node = &function[value];
            match cover.choice(value) {
                Some((_, found)) => found.reads.iter().for_each(|&it| work.push(it)),
                None if self.needs_no_rule(value) => work.extend(&node.args),
                None => {
                    let (head, ty, target) =
                        (Head::of(&node.op), node.ty, target.description().legality.name);
                    let operands = node.args.iter().map(|&arg| function[arg].ty.to_string());
                    let operands = operands.collect::<Vec<_>>().join(", ");
                    let message = format!("{target} has no rule for {ty} {head:?}({operands})");
                    return Err(Refusal::new(node.origin, message));
                }
            }
        }
        Ok(cover)
    }

    fn needs_no_rule(&self, value: Value) -> bool {
        use Op::*;
        matches!(self.function[value].op, Const(_) | Param | Phi(_) | Jump(_) | CallResult(_))
            || matches!(self.function[value].op, Intrinsic(RETURN_ADDRESS | FRAME_ADDRESS))
            || self.slots[value].is_some()
    }

    /// Finds the best rule for `root`, and leaves what it matched in `best`.
    fn choose<'r, T: InstructionSet>(
        &mut self,
        target: &T,
        group: &'r Group<T>,
        root: Value,
        best: &mut Match,
    ) -> Option<&'r Rule<T>> {
        let (function, node) = (self.function, &self.function[root]);
        let admitting = |swapped: bool| {
            let sieves = group.operands.iter().enumerate();
            sieves.fold(group.root.admitting_type(node), |rules, (index, sieve)| {
                let operand = node.args.get(index ^ usize::from(swapped));
                operand.map_or(rules, |&it| rules & sieve.admitting(&function[it]))
            })
        };
        let orders = [admitting(false), if self.commutes(root) { admitting(true) } else { 0 }];
        let (mut left, mut chosen, mut least) = (orders[0] | orders[1], None, u32::MAX);
        let mut attempt = Attempt { root, cost: 0, found: Match::default() };
        while left != 0 {
            let index = left.trailing_zeros();
            let rule = &group.rules[index as usize];
            left &= left - 1;
            for swapped in [false, true] {
                if orders[usize::from(swapped)] >> index & 1 == 0 {
                    continue;
                }
                if rule.cost >= least || !self.passes_guards(&rule.pattern, root) {
                    break;
                }
                attempt.cost = rule.cost;
                attempt.found.clear();
                if self.match_operands(&rule.pattern, root, swapped, true, &mut attempt)
                    && attempt.cost < least
                    && (rule.is_had)(target)
                    && rule.condition.as_ref().is_none_or(|it| it(function, &attempt.found))
                {
                    (chosen, least) = (Some(rule), attempt.cost);
                    std::mem::swap(best, &mut attempt.found);
                }
            }
        }
        // The cap keeps a long chain of single uses from overflowing.
        self.costs[root] = least.min(1 << 20);
        chosen
    }

    fn commutes(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Binary(op) if op.is_commutative())
    }

    fn passes_guards(&self, pattern: &Pattern, value: Value) -> bool {
        pattern.guards.iter().all(|guard| guard(self.function, value))
    }

    /// `owned` says that `value` disappears if the rule is taken.
    fn match_operands(
        &self,
        pattern: &Pattern,
        value: Value,
        swapped: bool,
        owned: bool,
        attempt: &mut Attempt,
    ) -> bool {
        let args = &self.function[value].args;
        attempt.found.nodes.push(value);
        let Shape::Node(_, operands) = &pattern.shape else {
            attempt.found.leaves.extend_from_slice(args);
            attempt.found.reads.extend_from_slice(args);
            return true;
        };
        operands.len() == args.len()
            && operands.iter().enumerate().all(|(index, operand)| {
                self.matches(operand, args[index ^ usize::from(swapped)], owned, attempt)
            })
    }

    fn matches(&self, pattern: &Pattern, value: Value, owned: bool, attempt: &mut Attempt) -> bool {
        let node = &self.function[value];
        let has_shape = match pattern.shape {
            Shape::Register | Shape::Address(_) => true,
            Shape::Constant => matches!(node.op, Op::Const(_)),
            Shape::Node(head, _) | Shape::AnyOperands(head) => head == Head::of(&node.op),
        };
        if !has_shape || !pattern.types.has(node.ty) || !self.passes_guards(pattern, value) {
            return false;
        }
        match &pattern.shape {
            Shape::Constant => {}
            Shape::Register => self.read(value, owned, attempt),
            Shape::Address(mode) => {
                let parts = self.take_apart(value, mode, attempt.root);
                if let Base::Value(base) = parts.base {
                    self.read(base, owned, attempt);
                }
                if let Some((index, _)) = parts.index {
                    self.read(index, owned, attempt);
                }
                attempt.found.address = parts;
            }
            _ => return self.absorb(pattern, value, owned, attempt),
        }
        attempt.found.leaves.push(value);
        true
    }

    fn absorb(&self, pattern: &Pattern, value: Value, owned: bool, attempt: &mut Attempt) -> bool {
        let op = &self.function[value].op;
        let owned = owned && self.belongs_to(value, attempt.root);
        let allowed = match pattern.folding {
            _ if !op.is_pure() => {
                owned
                    && op.read_access().is_some_and(|access| access.is_plain())
                    && self.places[value] == self.places[attempt.root]
            }
            Folding::Alone => owned,
            Folding::Shared => self.block(value) == self.block(attempt.root),
            Folding::Anywhere => true,
        };
        if !allowed || !self.commutes(value) {
            return allowed && self.match_operands(pattern, value, false, owned, attempt);
        }
        let before = attempt.clone();
        self.match_operands(pattern, value, false, owned, attempt) || {
            *attempt = before;
            self.match_operands(pattern, value, true, owned, attempt)
        }
    }

    fn belongs_to(&self, value: Value, root: Value) -> bool {
        self.uses[value] == 1 && self.block(value) == self.block(root)
    }

    fn read(&self, value: Value, owned: bool, attempt: &mut Attempt) {
        attempt.found.reads.push(value);
        if matches!(self.function[value].op, Op::Const(_)) {
            attempt.cost += 1;
        } else if owned && self.belongs_to(value, attempt.root) {
            attempt.cost += self.costs[value];
        }
    }
}

/// One rule being tried at one root.
#[derive(Clone)]
struct Attempt {
    root: Value,
    cost: u32,
    found: Match,
}
