//! Gives equal values one number, and finds the edges that can run.
//!
//! Apart from phis with an edge that goes backwards, every number follows from earlier ones. All
//! the optimism lies in those phis and in the edges, and each hope can only be given up:
//!
//! - An edge is dead until a branch may take it.
//! - A looping phi is first taken to keep the value that it entered with.
//! - Once that fails it joins a class with the phis of its block that failed alike, and classes
//!   only ever split.
//!
//! There are finitely many such steps, and between two of them changes only travel forwards, so the
//! search ends without any limit on visits. A loop is settled before anything after it is visited,
//! and only the users of a changed value are visited again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use trilane_ir::{Block, Constant, ControlFlow, Function, Graph, Loops, Module, Op, Type, Value};

use super::expression::{Arrivals, Expression, Number, Simpler, Table};
use super::memory::{self, Source};

pub(super) struct Numbering {
    table: Table,
    numbers: SecondaryMap<Value, Option<Number>>,
    /// The instructions that came to an operand or a constant.
    copies: EntitySet<Value>,
}

#[derive(Clone, Copy)]
enum Step {
    Evaluate(Value, Block),
    /// Tests the hopes for a block's phis. It comes after the last edge back to the block.
    Check(Block),
}

/// Looping phis that are still thought to be equal.
struct Class {
    size: usize,
    arrivals: Arrivals,
}

/// A user of a value, by its step, and the next user of the same value.
#[derive(Clone, Copy)]
struct Use {
    step: u32,
    next: Option<u32>,
}

struct Search<'a> {
    function: &'a mut Function,
    pointer_bits: u32,
    loops: &'a Loops,
    sources: SecondaryMap<Value, Option<Source>>,
    result: Numbering,
    steps: Vec<Step>,
    /// Each block's first step, and its `Check` if it has one.
    starts: SecondaryMap<Block, (u32, Option<u32>)>,
    uses: Vec<Use>,
    first_uses: SecondaryMap<Value, Option<u32>>,
    /// The steps from here on have not been taken yet. Those before it are in `again` if need be.
    frontier: u32,
    again: BinaryHeap<Reverse<u32>>,
    queued: Vec<bool>,
    live_blocks: EntitySet<Block>,
    live_edges: FxHashSet<(Block, Block)>,
    /// The looping phis whose operands have changed since they were checked.
    suspects: SecondaryMap<Block, Vec<Value>>,
    is_suspect: EntitySet<Value>,
    /// The looping phis that have joined a class, whose number is then theirs.
    varying: EntitySet<Value>,
    classes: FxHashMap<Number, Class>,
}

impl Numbering {
    pub fn new(module: &Module, function: &mut Function, graph: &Graph) -> Numbering {
        let (flow, values) = (&graph.flow, function.value_count());
        let (again, queued, copies, live_blocks) = Default::default();
        let (suspects, is_suspect, varying, classes) = Default::default();
        let result = Numbering { table: Table::new(values), numbers: function.per_value(), copies };
        let (steps, uses) = (Vec::with_capacity(values), Vec::with_capacity(2 * values));
        let (starts, first_uses) = (function.per_block(), function.per_value());
        let mut live_edges = FxHashSet::default();
        live_edges.reserve(2 * flow.order().len());
        let mut search = Search {
            sources: memory::sources(module, function, flow, graph.dominators()),
            loops: graph.loops(),
            pointer_bits: module.pointer_bits,
            frontier: 0,
            function,
            result,
            steps,
            starts,
            uses,
            first_uses,
            again,
            queued,
            live_blocks,
            live_edges,
            suspects,
            is_suspect,
            varying,
            classes,
        };
        search.plan(flow);
        search.run();
        search.result
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        self.table.everywhere.len()
    }

    /// The number of an instruction that can run and has a value.
    pub fn of(&self, value: Value) -> Option<Number> {
        self.numbers[value]
    }

    /// The constant or parameter that has this number.
    pub fn everywhere(&self, number: Number) -> Option<Value> {
        self.table.everywhere[number]
    }

    pub fn is_copy(&self, value: Value) -> bool {
        self.copies.contains(value)
    }

    /// Where a conditional terminator goes, if its condition is a constant.
    pub fn only_target(&self, function: &Function, terminator: Value) -> Option<Block> {
        let key = self.table.constant(function, self.of(*function[terminator].args.first()?)?)?;
        match (&function[terminator].op, key) {
            (Op::Branch(targets, _), &Constant::Bits(bits)) => {
                Some(targets[usize::from(bits == 0)])
            }
            (Op::Switch(switch), Constant::Bits(_) | Constant::Wide(_)) => Some(switch.target(key)),
            _ => None,
        }
    }
}

impl Search<'_> {
    fn plan(&mut self, flow: &ControlFlow) {
        let mut checks = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for index in 0..self.loops.order().len() {
            let block = self.loops.order()[index];
            let last = flow.predecessors(block).iter().max_by_key(|&&it| self.loops.position(it));
            if let Some(&latch) = last.filter(|&&source| self.goes_back(source, block)) {
                checks[latch].push(block);
            }
            self.starts[block].0 = self.steps.len() as u32;
            for &value in &self.function.blocks[block] {
                let store = self.sources[value].and_then(|source| source.store);
                let stored = store.map_or(&[][..], |store| &self.function[store].args);
                for &operand in self.function[value].args.iter().chain(stored) {
                    let next = self.first_uses[operand].replace(self.uses.len() as u32);
                    self.uses.push(Use { step: self.steps.len() as u32, next });
                }
                self.steps.push(Step::Evaluate(value, block));
            }
            for &header in checks[block].iter().rev() {
                self.starts[header].1 = Some(self.steps.len() as u32);
                self.steps.push(Step::Check(header));
            }
        }
        self.queued = vec![false; self.steps.len()];
    }

    fn goes_back(&self, source: Block, target: Block) -> bool {
        self.loops.position(source) >= self.loops.position(target)
    }

    fn run(&mut self) {
        self.live_blocks.insert(self.function.entry());
        loop {
            let index = match self.again.pop() {
                Some(Reverse(index)) => index,
                None if self.frontier as usize == self.steps.len() => return,
                None => self.frontier,
            };
            self.frontier = self.frontier.max(index + 1);
            self.queued[index as usize] = false;
            match self.steps[index as usize] {
                Step::Evaluate(_, block) if !self.live_blocks.contains(block) => {}
                Step::Evaluate(value, block) => self.evaluate(value, block, index),
                Step::Check(block) => self.check(block),
            }
        }
    }

    fn revisit(&mut self, step: u32) {
        if step < self.frontier && !std::mem::replace(&mut self.queued[step as usize], true) {
            self.again.push(Reverse(step));
        }
    }

    fn suspect(&mut self, value: Value, block: Block) {
        if let (Some(check), Op::Phi(_)) = (self.starts[block].1, &self.function[value].op)
            && self.is_suspect.insert(value)
        {
            self.suspects[block].push(value);
            self.revisit(check);
        }
    }

    /// The number of an operand. Constants, parameters and effects get their own when first asked.
    fn number(&mut self, value: Value) -> Number {
        let is_everywhere = matches!(self.function[value].op, Op::Const(_) | Op::Param);
        let Numbering { numbers, table, .. } = &mut self.result;
        *numbers[value].get_or_insert_with(|| table.everywhere.push(is_everywhere.then_some(value)))
    }

    /// Steps up to `after` are users only by an edge that goes backwards.
    fn assign(&mut self, value: Value, number: Number, after: u32) {
        if self.result.numbers[value].replace(number).is_none_or(|old| old == number) {
            return;
        }
        let mut next = self.first_uses[value];
        while let Some(Use { step, next: further }) = next.map(|index| self.uses[index as usize]) {
            if let Step::Evaluate(user, block) = self.steps[step as usize]
                && self.live_blocks.contains(block)
            {
                self.suspect(user, block);
                if step > after {
                    self.revisit(step);
                }
            }
            next = further;
        }
    }

    fn evaluate(&mut self, value: Value, block: Block, step: u32) {
        let (node, source) = (&self.function[value], self.sources[value]);
        let ty = node.ty;
        let outcome = match node.op {
            Op::Phi(_) if self.varying.contains(value) => return,
            Op::Phi(_) => {
                let mut arrivals = self.arrivals(value, block, true);
                match arrivals.first() {
                    None => return self.form_class(&[value], std::mem::take(&mut arrivals), block),
                    Some(&(_, first)) if arrivals.iter().all(|it| it.1 == first) => Ok(first),
                    Some(_) => Err(Expression::Merge(block, arrivals)),
                }
            }
            ref op if op.is_terminator() => return self.follow(value, block),
            ref op if op.is_pure() => self.operation(value, ty),
            _ => {
                let Some(source) = source else { return };
                let address = self.number(node.args[0]);
                let stored = source.store.map(|it| [0, 1].map(|n| self.function[it].args[n]));
                match stored.filter(|stored| self.number(stored[0]) == address) {
                    Some([_, stored]) => Ok(self.number(stored)),
                    None => Err(Expression::Load(ty, address, source.state)),
                }
            }
        };
        match outcome {
            Ok(_) => self.result.copies.insert(value),
            Err(_) => self.result.copies.remove(value),
        };
        let number = outcome.unwrap_or_else(|expression| self.result.table.intern(expression));
        self.assign(value, number, step);
    }

    /// The number that a pure instruction simplifies to, or else its expression.
    fn operation(&mut self, value: Value, ty: Type) -> Result<Number, Expression> {
        let mut operands = SmallVec::<[Number; 4]>::new();
        for index in 0..self.function[value].args.len() {
            operands.push(self.number(self.function[value].args[index]));
        }
        match self.result.table.simplify(self.function, value, &operands, self.pointer_bits) {
            Some(Simpler::Operand(number)) => Ok(number),
            Some(Simpler::Constant(constant)) => {
                let constant = self.function.constant(ty, constant);
                Ok(self.number(constant))
            }
            None => Err(Expression::Operation(self.function[value].op.clone(), ty, operands)),
        }
    }

    fn arrivals(&mut self, phi: Value, block: Block, forwards_only: bool) -> Arrivals {
        let Op::Phi(sources) = &self.function[phi].op else { return Arrivals::new() };
        let counts = |&(source, _): &(Block, Value)| {
            self.live_edges.contains(&(source, block))
                && !(forwards_only && self.goes_back(source, block))
        };
        let operands = sources.iter().copied().zip(self.function[phi].args.iter().copied());
        let operands: SmallVec<[_; 4]> = operands.filter(counts).collect();
        let mut arrivals: Arrivals =
            operands.into_iter().map(|(source, value)| (source, self.number(value))).collect();
        arrivals.sort_unstable();
        arrivals
    }

    fn follow(&mut self, terminator: Value, block: Block) {
        if let Some(&key) = self.function[terminator].args.first() {
            self.number(key);
        }
        let targets: SmallVec<[Block; 4]> = match self.result.only_target(self.function, terminator)
        {
            Some(target) => [target][..].into(),
            None => self.function.successors(block).collect(),
        };
        for target in targets {
            if !self.live_edges.insert((block, target)) {
                continue;
            }
            let (start, phis) = (self.starts[target].0, self.function.phis(target).len());
            let changed = match self.live_blocks.insert(target) {
                true => self.function.blocks[target].len(),
                false if self.goes_back(block, target) => 0,
                false => phis,
            };
            (start..start + changed as u32).for_each(|step| self.revisit(step));
            (0..phis).for_each(|index| self.suspect(self.function.blocks[target][index], target));
        }
    }

    /// Goes on while phis of the block affect each other directly, so that a long shift register
    /// is settled before the body is visited again.
    fn check(&mut self, block: Block) {
        while !self.suspects[block].is_empty() {
            let mut groups = FxHashMap::<(Option<Number>, Arrivals), Vec<Value>>::default();
            for phi in std::mem::take(&mut self.suspects[block]) {
                self.is_suspect.remove(phi);
                let (number, arrivals) = (self.number(phi), self.arrivals(phi, block, false));
                let class = self.varying.contains(phi).then_some(number);
                let holds = match class {
                    Some(class) => self.classes[&class].arrivals == arrivals,
                    None => {
                        arrivals.iter().all(|it| it.1 == number || !self.goes_back(it.0, block))
                    }
                };
                if !holds {
                    groups.entry((class, arrivals)).or_default().push(phi);
                }
            }
            // If every member of a class has changed, the largest group is last, and keeps it.
            let mut groups: Vec<_> = groups.into_iter().collect();
            groups.sort_unstable_by_key(|(_, phis)| (phis.len(), phis[0]));
            for ((class, arrivals), phis) in groups {
                match class.and_then(|class| self.classes.get_mut(&class)) {
                    Some(class) if class.size == phis.len() => class.arrivals = arrivals,
                    left => {
                        left.into_iter().for_each(|class| class.size -= phis.len());
                        self.form_class(&phis, arrivals, block);
                    }
                }
            }
        }
    }

    fn form_class(&mut self, phis: &[Value], arrivals: Arrivals, block: Block) {
        let number = self.result.table.everywhere.push(None);
        self.classes.insert(number, Class { size: phis.len(), arrivals });
        for &phi in phis {
            self.varying.insert(phi);
            self.result.copies.remove(phi);
            self.assign(phi, number, self.starts[block].0);
        }
    }
}
