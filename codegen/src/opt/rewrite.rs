//! The engine of the local passes: one walk that offers each instruction to a set of rules, and
//! shares equal computations.
//!
//! Blocks are visited down the dominator tree, so operands are final before their users are seen,
//! except round a loop. What a rule builds goes through the rules too, and has the origin of the
//! instruction that it replaces. Rules leave their unused operands for dead-code removal.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trilane_ir::{
    Access, BinaryOp, Block, Build, Constant, Dominators, Function, Graph, Module, Node, Op,
    Origin, Replacements, Type, Value, short_list,
};

use super::context::Context;
use super::ssa::dominator_order;
use crate::analysis::bits;

/// How deeply rules may build on the results of rules, which bounds the work for one instruction.
const MAX_DEPTH: u32 = 8;

/// Gives a value that stands for the node, if it knows a better one.
pub(super) type Rule = fn(&mut Rewriter<'_>, &Node) -> Option<Value>;

/// What makes two computations equal. The number tells apart the states of memory that loads see.
type Key = (Op, Type, SmallVec<[Value; 4]>, u32);

pub(super) struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub module: &'a Module,
    pub pointer_bits: u32,
    rule: Rule,
    dominators: &'a Dominators,
    /// The latest value with each key. One that has stopped dominating never dominates again.
    known: FxHashMap<Key, (Value, Block)>,
    /// The block of each instruction that has been visited and kept.
    homes: SecondaryMap<Value, Option<Block>>,
    replacements: Replacements,
    block: Block,
    instructions: Vec<Value>,
    origin: Origin,
    depth: u32,
    memory: u32,
    memory_states: u32,
}

#[derive(Clone, Copy, Default)]
enum Progress {
    #[default]
    Waiting,
    /// Folded branches have cut it off.
    Dead,
    /// With the state of memory at its end.
    Done(u32),
}

/// Offers every instruction to `rule`.
pub(super) fn rewrite(function: &mut Function, context: &Context<'_>, rule: Rule) {
    let graph = Graph::of(function);
    let (flow, dominators) = (&graph.flow, graph.dominators());
    let mut progress = function.per_block();
    let mut rewriter = Rewriter {
        block: function.entry(),
        known: FxHashMap::with_capacity_and_hasher(function.value_count() / 2, Default::default()),
        homes: function.per_value(),
        function,
        module: context.module,
        pointer_bits: context.module.pointer_bits,
        rule,
        dominators,
        replacements: Replacements::default(),
        instructions: Vec::new(),
        origin: Origin::UNKNOWN,
        depth: 0,
        memory: 0,
        memory_states: 0,
    };
    let mut edges_cut = flow.order().len() != rewriter.function.layout.len();
    for block in dominator_order(flow, dominators) {
        let edges = rewriter.function.successors(block).count();
        progress[block] = rewriter.visit_block(block, flow.predecessors(block), &progress);
        edges_cut |= rewriter.function.successors(block).count() != edges;
    }
    let replacements = rewriter.replacements;
    if edges_cut {
        function.remove_unreachable_blocks();
    }
    replacements.apply(function);
}

impl Rewriter<'_> {
    fn visit_block(
        &mut self,
        block: Block,
        predecessors: &[Block],
        progress: &SecondaryMap<Block, Progress>,
    ) -> Progress {
        self.block = block;
        let enters = |&source: &Block| {
            self.may_come_from(source, progress) && !self.dominators.dominates(block, source)
        };
        if let Some(parent) = self.dominators.parent(block)
            && (matches!(progress[parent], Progress::Dead) || !predecessors.iter().any(enters))
        {
            return Progress::Dead;
        }
        match (predecessors, predecessors.first().map(|&source| progress[source])) {
            ([_], Some(Progress::Done(memory))) => self.memory = memory,
            _ => self.forget_memory(),
        }
        let mut instructions = std::mem::take(&mut self.function.blocks[block]);
        for &value in &instructions {
            let node = &mut self.function[value];
            node.args.iter_mut().for_each(|arg| *arg = self.replacements.resolve(*arg));
            self.origin = node.origin;
            let result = match node.op {
                Op::Phi(_) => {
                    self.only_operand(value, progress).unwrap_or_else(|| self.keep(value))
                }
                Op::Call(_) if !node.op.is_pure() => self.keep(value),
                _ => self.visit(&mut self.function[value].clone(), Some(value)),
            };
            if result != value {
                self.replacements.replace(value, result);
            }
        }
        instructions.clear();
        self.function.blocks[block] = std::mem::replace(&mut self.instructions, instructions);
        Progress::Done(self.memory)
    }

    fn may_come_from(&self, source: Block, progress: &SecondaryMap<Block, Progress>) -> bool {
        let last = self.function.blocks[source].last().map(|&last| &self.function[last].op);
        !matches!(progress[source], Progress::Dead)
            && !matches!(last, Some(&Op::Jump(target)) if target != self.block)
    }

    /// The one value that `phi` can have.
    fn only_operand(&self, phi: Value, progress: &SecondaryMap<Block, Progress>) -> Option<Value> {
        let Node { op: Op::Phi(sources), args, .. } = &self.function[phi] else { return None };
        let (mut only, mut undefined) = (None, None);
        for (&source, &value) in sources.iter().zip(args) {
            if value == phi || !self.may_come_from(source, progress) {
                continue;
            }
            if self.function.as_constant(value) == Some(&Constant::Undef) {
                undefined = Some(value);
            } else if *only.get_or_insert(value) != value {
                return None;
            }
        }
        let Some(only) = only else { return undefined };
        let available = match self.homes[only] {
            Some(home) if home == self.block => false,
            Some(home) => undefined.is_none() || self.dominators.dominates(home, self.block),
            None => matches!(self.function[only].op, Op::Const(_) | Op::Param),
        };
        available.then_some(only)
    }

    /// The value for `node`, which is a copy of `existing` or is new.
    fn visit(&mut self, node: &mut Node, existing: Option<Value>) -> Value {
        let is_reordered = self.order_operands(node);
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let better = (self.rule)(self, node);
            self.depth -= 1;
            if let Some(better) = better {
                return better;
            }
        }
        let entry = self.key(node).map(|key| self.known.entry(key));
        if let Some(Entry::Occupied(known)) = &entry
            && let (earlier, home) = *known.get()
            && self.dominators.dominates(home, self.block)
        {
            if node.op.is_pure() {
                self.function[earlier].flags &= node.flags;
            }
            if let (Op::Load(own), Op::Load(kept)) = (&node.op, &mut self.function[earlier].op)
                && own.tag != kept.tag
            {
                kept.tag = None;
            }
            return earlier;
        }
        let value = match existing {
            Some(value) if !is_reordered => value,
            Some(value) => {
                std::mem::swap(&mut self.function[value], node);
                value
            }
            None => self.function.add(node.clone()),
        };
        if let Some(entry) = entry {
            entry.insert_entry((value, self.block));
        }
        self.keep(value)
    }

    /// Puts a constant operand on the right, and says whether it was not there.
    fn order_operands(&self, node: &mut Node) -> bool {
        let &[left, right] = &node.args[..] else { return false };
        if self.function.as_constant(left).is_none() || self.function.as_constant(right).is_some() {
            return false;
        }
        match &mut node.op {
            Op::Binary(op) if op.is_commutative() => {}
            Op::IntCompare(predicate) => *predicate = predicate.swapped(),
            Op::FloatCompare(predicate) => *predicate = predicate.swapped(),
            _ => return false,
        }
        node.args.swap(0, 1);
        true
    }

    fn key(&self, node: &Node) -> Option<Key> {
        let reads = node.op.read_access().is_some_and(Access::is_plain);
        let args = match (&node.op, &node.args[..]) {
            _ if !reads && !node.op.is_pure() => return None,
            (&Op::Load(access), &[address]) => {
                return Some(self.load_key(access, node.ty, address));
            }
            (Op::Binary(op), &[a, b]) if op.is_commutative() => &[a.min(b), a.max(b)],
            (_, args) => args,
        };
        let memory = if reads { self.memory } else { 0 };
        Some((node.op.clone(), node.ty, short_list(args), memory))
    }

    fn load_key(&self, access: Access, ty: Type, address: Value) -> Key {
        (
            Op::Load(Access { align: 1, tag: None, ..access }),
            ty,
            short_list(&[address]),
            self.memory,
        )
    }

    fn keep(&mut self, value: Value) -> Value {
        self.instructions.push(value);
        self.homes[value] = Some(self.block);
        if self.function[value].op.may_write() {
            self.forget_memory();
        }
        if let Node { op: Op::Store(access), ref args, .. } = self.function[value]
            && access.is_plain()
        {
            let key = self.load_key(access, self.ty(args[1]), args[0]);
            self.known.insert(key, (args[1], self.block));
        }
        value
    }

    fn forget_memory(&mut self) {
        self.memory_states += 1;
        self.memory = self.memory_states;
    }

    /// What stands for an instruction without a value that is not needed.
    pub fn nothing(&mut self) -> Value {
        self.function.constant(Type::Void, Constant::Undef)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn width(&self, value: Value) -> Option<u32> {
        bits::width(self.function, value)
    }

    pub fn possible_bits(&self, value: Value) -> u64 {
        bits::possible(self.function, value)
    }

    pub fn sign_bits(&self, value: Value) -> u32 {
        bits::signs(self.function, value)
    }

    /// The operands of `value`, if it is this operation.
    pub fn operands<const N: usize>(&self, value: Value, op: &Op) -> Option<[Value; N]> {
        let node = &self.function[value];
        if node.op == *op { node.args[..].try_into().ok() } else { None }
    }

    /// The left operand and the constant, if `value` is `left op constant` on at most 64 bits.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        let [left, right] = self.operands(value, &Op::Binary(op))?;
        self.ty(value).int_bits().filter(|&bits| bits <= 64)?;
        Some((left, self.function.as_bits(right)?))
    }

    /// What `value` is the complement of.
    pub fn complemented(&self, value: Value) -> Option<Value> {
        let [left, right] = self.operands(value, &Op::Binary(BinaryOp::Xor))?;
        (self.function.as_signed(right) == Some(-1)).then_some(left)
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        self.function.as_constant(value) == Some(&Constant::Undef)
    }
}

impl Build for &mut Rewriter<'_> {
    fn again(&mut self) -> impl Build {
        &mut **self
    }

    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R {
        look(self.function)
    }

    fn pointer_bits(&self) -> u32 {
        self.pointer_bits
    }

    fn constant(self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }

    /// Builds an instruction before the one being visited.
    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.visit(&mut Node::new(op, ty, args, self.origin), None)
    }
}
