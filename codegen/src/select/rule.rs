//! A target's table of rules.

use rustc_hash::FxHashMap;
use trilane_ir::{Constant, Function, Type};

use super::pattern::{Outline, Shape};
use super::sieve::Sieve;
use super::{Match, Pattern, Selector};
use crate::description::Description;
use crate::description::Head;
use crate::machine::VReg;

type Emit<T> = Box<dyn Fn(&mut Selector<'_, T>, &Match) -> Option<VReg> + Send + Sync>;
type Condition = Box<dyn Fn(&Function, &Match) -> bool + Send + Sync>;

pub(crate) struct Rule<T: InstructionSet> {
    pub(super) name: &'static str,
    pub(super) cost: u32,
    pub(super) pattern: Pattern,
    pub(super) condition: Option<Condition>,
    pub(super) is_had: fn(&T) -> bool,
    pub(super) emit: Emit<T>,
}

impl<T: InstructionSet> Rule<T> {
    /// Keeps it for the machines that pass a test.
    pub(crate) fn only_on(&mut self, is_had: fn(&T) -> bool) {
        self.is_had = is_had;
    }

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
pub(crate) struct Rules<T: InstructionSet>(pub(super) FxHashMap<Head, Group<T>>);

/// The rules of one operation.
pub(super) struct Group<T: InstructionSet> {
    pub rules: Vec<Rule<T>>,
    /// What they ask of the root, and of its first two operands.
    pub root: Sieve,
    pub operands: [Sieve; 2],
}

impl<T: InstructionSet> Rules<T> {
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
        let (rules, root, operands) = Default::default();
        let group = self.0.entry(head).or_insert(Group { rules, root, operands });
        group.root.add(group.rules.len(), Outline { head: None, types: pattern.types });
        for (index, sieve) in group.operands.iter_mut().enumerate() {
            sieve.add(group.rules.len(), pattern.outline(index));
        }
        group.rules.push_mut(Rule { name, cost, pattern, condition: None, is_had: |_| true, emit })
    }

    pub(super) fn for_head(&self, head: Head) -> Option<&Group<T>> {
        self.0.get(&head)
    }
}

/// What selection asks of a target.
pub(crate) trait InstructionSet: Sized + Sync + 'static {
    /// One of its operations, without register operands: what a `Kind::Target` stands for.
    type Op;

    fn description(&self) -> &Description;

    fn rules(&self) -> &Rules<Self>;

    /// Emits the function's `Entry`, and defines its parameters.
    fn enter(selector: &mut Selector<'_, Self>);

    /// Emits code for a constant. It is never `Undef`, though lanes may be.
    fn constant(selector: &mut Selector<'_, Self>, ty: Type, constant: &Constant) -> VReg;
}
