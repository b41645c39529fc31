//! Which rules have run on this thread, for the file tests.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::InstructionSet;
use super::pattern::Shape;
use super::rule::Rule;
use super::{Pattern, Rules};
use crate::description::Types;

thread_local! {
    static RULES_RUN: RefCell<FxHashSet<usize>> = RefCell::default();
}

impl<T: InstructionSet> Rule<T> {
    fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(super) fn note_run(&self) {
        RULES_RUN.with_borrow_mut(|run| run.insert(self.identity()));
    }
}

impl<T: InstructionSet> Rules<T> {
    /// The name and pattern of each rule that has not run.
    pub(crate) fn never_run(&self) -> Vec<String> {
        let all = self.0.values().flat_map(|group| &group.rules);
        let missed = all.filter(|rule| !RULES_RUN.with_borrow(|it| it.contains(&rule.identity())));
        missed.map(|rule| format!("{}: {}", rule.name, describe(&rule.pattern))).collect()
    }
}

fn describe(pattern: &Pattern) -> String {
    let shape = match &pattern.shape {
        Shape::Register => "register".to_owned(),
        Shape::Constant => "constant".to_owned(),
        Shape::Address(_) => "address".to_owned(),
        Shape::AnyOperands(head) => format!("{head:?}[..]"),
        Shape::Node(head, operands) => {
            format!("{head:?}[{}]", Vec::from_iter(operands.iter().map(describe)).join(", "))
        }
    };
    let types = Vec::from_iter(pattern.types.iter_names().map(|it| it.0)).join("|");
    if pattern.types == Types::all() { shape } else { format!("{shape}:{types}") }
}
