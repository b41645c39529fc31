//! A target's table of rules.

use rustc_hash::FxHashMap;
use trilane_ir::Function;

use super::pattern::{Outline, Shape};
use super::{Match, Pattern, Selector};
use crate::machine::VReg;
use crate::target::{Head, Target};

type Emit<T> = Box<dyn Fn(&mut Selector<'_, T>, &Match) -> Option<VReg> + Send + Sync>;
type Condition = Box<dyn Fn(&Function, &Match) -> bool + Send + Sync>;

pub(crate) struct Rule<T: Target> {
    pub(super) name: &'static str,
    pub(super) cost: u32,
    pub(super) pattern: Pattern,
    /// What the pattern asks of the first two operands.
    pub(super) outlines: [Outline; 2],
    pub(super) condition: Option<Condition>,
    pub(super) emit: Emit<T>,
}

impl<T: Target> Rule<T> {
    /// Adds a test on the whole match, such as that two leaves are one value.
    pub(crate) fn only_if(
        &mut self,
        condition: impl Fn(&Function, &Match) -> bool + Send + Sync + 'static,
    ) {
        self.condition = Some(Box::new(condition));
    }
}

/// What a rule's closure returns: the register that holds the root's value, if it has one.
pub(crate) trait Outcome {
    fn register(self) -> Option<VReg>;
}

impl Outcome for () {
    fn register(self) -> Option<VReg> {
        None
    }
}

impl Outcome for VReg {
    fn register(self) -> Option<VReg> {
        Some(self)
    }
}

/// Rules, by the operation at their root. Of equally cheap rules the first wins.
pub(crate) struct Rules<T: Target>(FxHashMap<Head, Vec<Rule<T>>>);

impl<T: Target> Rules<T> {
    pub(crate) fn new() -> Self {
        Rules(FxHashMap::default())
    }

    /// Adds a rule. A cost of 1 is a simple instruction, and so is a constant in a register.
    /// `emit` may return the register of a leaf, at no cost.
    pub(crate) fn add<R: Outcome>(
        &mut self,
        name: &'static str,
        cost: u32,
        pattern: Pattern,
        emit: impl Fn(&mut Selector<'_, T>, &Match) -> R + Send + Sync + 'static,
    ) -> &mut Rule<T> {
        let (Shape::Node(head, _) | Shape::AnyOperands(head)) = pattern.shape else {
            panic!("the root of rule {name:?} is a leaf");
        };
        let emit: Emit<T> = Box::new(move |selector, found| emit(selector, found).register());
        let rules = self.0.entry(head).or_default();
        let outlines = [0, 1].map(|index| pattern.outline(index));
        rules.push_mut(Rule { name, cost, pattern, outlines, condition: None, emit })
    }

    pub(super) fn for_head(&self, head: Head) -> &[Rule<T>] {
        self.0.get(&head).map_or(&[], Vec::as_slice)
    }
}
