//! Runs the chosen rules in program order, and gives their closures what they need to emit code.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trilane_ir::{
    Block, Constant, Function, Graph, Loops, Module, Op, Origin, Symbol, Type, Value,
};

use super::InstructionSet;
use super::blocks::{BlockPlan, Source};
use super::cover::Cover;
use super::facts::Facts;
use crate::machine::Pool;
use crate::machine::{
    Area, Body, FrameOperand, Instruction, Kind, Label, MachineBlock, Operand, Slot, VReg,
};
use crate::refusal::Refusal;

/// No more constants than this are made ahead of one loop: each is live through all its blocks.
const MOST_HOISTED: u32 = 256;

/// A function after selection.
pub(crate) struct Selected {
    pub body: Body,

    pub pool: Pool,
    /// The immediate dominator, not counting edges, of each block that is no edge.
    pub dominators: SecondaryMap<Label, Option<Label>>,
    pub ir_map: IrMap,
}

/// What a selected function's blocks, registers and slots stand for in the IR.
#[derive(Default)]
pub(crate) struct IrMap {
    pub blocks: PrimaryMap<Label, Source>,
    pub registers: SecondaryMap<Value, Option<VReg>>,
    pub slots: SecondaryMap<Value, Option<Slot>>,
}

/// A value that needs no operands, and so can be made wherever it is wanted.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Invariant {
    Constant(Type, Constant),
    Slot(Slot),
}

/// The state of selection in one function.
pub(crate) struct Selector<'a, T: InstructionSet> {
    pub target: &'a T,
    pub module: &'a Module,
    /// The function's own name.
    pub symbol: Symbol,
    pub function: &'a Function,
    /// The body so far; rules add slots and note what the frame needs.
    pub body: Body,
    pub pool: Pool,
    pub ops: Vec<T::Op>,
    facts: &'a Facts<'a>,
    cover: &'a Cover<'a, T>,
    plan: &'a BlockPlan,
    registers: SecondaryMap<Value, Option<VReg>>,
    invariants: FxHashMap<(Label, Invariant), VReg>,
    hoisted_to: SecondaryMap<Label, u32>,
    /// For each phi and predecessor, the operand.
    incoming: FxHashMap<(Value, Block), Value>,
    /// The instructions so far, block after block, and those to add at the ends of earlier blocks.
    emitted: Vec<Instruction>,
    added: Vec<(Label, Instruction)>,
    label: Label,
    /// The instruction being selected, its origin and its rule.
    root: Option<Value>,
    origin: Origin,
    rule: &'static str,
    refusal: Option<Refusal>,
    /// Whether a tail call has just ended the block.
    pub(super) has_left: bool,
}

/// Selects instructions for `function`, the legal body of `symbol`. The operations are what each
/// [`Kind::Target`] stands for.
pub(crate) fn select<T: InstructionSet>(
    target: &T,
    module: &Module,
    symbol: Symbol,
    function: &Function,
) -> Result<(Selected, Vec<T::Op>), Refusal> {
    let graph = Graph::of(function);
    let loops = graph.loops();
    let plan = BlockPlan::new(function, &graph.flow, graph.dominators(), loops);
    let mut body = Body {
        keeps_frame_pointer: function.signature.attributes.keeps_frame_pointer(),
        ..Body::default()
    };
    let mut facts = Facts::new(module, function, loops, &mut body.slots);
    let cover = facts.cover(target)?;
    let mut selector = Selector {
        target,
        module,
        symbol,
        function,
        body,
        pool: Pool::default(),
        ops: Vec::with_capacity(function.value_count() / 2),
        facts: &facts,
        cover: &cover,
        plan: &plan,
        registers: function.per_value(),
        invariants: FxHashMap::default(),
        hoisted_to: SecondaryMap::new(),
        incoming: FxHashMap::default(),
        emitted: Vec::with_capacity(function.value_count() / 2 + plan.sources.len()),
        added: Vec::new(),
        label: Label::new(0),
        root: None,
        origin: module.globals[symbol].origin,
        rule: "parameters",
        refusal: None,
        has_left: false,
    };
    selector.body.vregs.reserve(function.value_count() / 2);
    selector.body.blocks.reserve(plan.sources.len());
    selector.declare_blocks(loops);
    T::enter(&mut selector);
    for (label, &source) in plan.sources.iter() {
        selector.label = label;
        match source {
            Source::Block(block) => selector.select_block(block),
            Source::Edge(from, to) => {
                let branch = function.blocks[from].last();
                selector.origin = branch.map_or(Origin::UNKNOWN, |&it| function[it].origin);
                selector.jump(from, to);
            }
        }
        selector.body.blocks[label].instructions.end = selector.emitted.len() as u32;
    }
    let (mut selected, ops) = selector.finish()?;
    (selected.ir_map.blocks, selected.ir_map.slots) = (plan.sources, facts.slots);
    Ok((selected, ops))
}

/// What rules call.
impl<T: InstructionSet> Selector<'_, T> {
    /// The type of a value.
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// The instruction being selected.
    pub(crate) fn root(&self) -> Option<Value> {
        self.root
    }

    /// The number that an `integer` leaf matched.
    pub(crate) fn signed(&self, value: Value) -> i64 {
        self.function.as_signed(value).expect("the pattern asks for an integer constant")
    }

    /// Whether any chosen rule reads this value from a register.
    pub(crate) fn is_needed(&self, value: Value) -> bool {
        self.cover.needed[value]
    }

    /// The register that holds a `register` leaf or a part of an address. A constant is made
    /// once, outside any loop.
    pub(crate) fn register(&mut self, value: Value) -> VReg {
        match self.invariant(value) {
            Some(invariant) => self.hoisted(invariant),
            None => self.registers[value].expect("a rule reads only its register leaves"),
        }
    }

    /// The same, but a constant is made here: better where it must be in a certain register.
    pub(crate) fn fresh_register(&mut self, value: Value) -> VReg {
        match self.invariant(value) {
            Some(invariant) => self.make(&invariant),
            None => self.register(value),
        }
    }

    /// A register that holds a constant of the rule's own.
    pub(crate) fn constant(&mut self, ty: Type, constant: Constant) -> VReg {
        self.hoisted(Invariant::Constant(ty, constant))
    }

    /// A new register for a value of this type.
    pub(crate) fn temporary(&mut self, ty: Type) -> VReg {
        self.body.vregs.push((self.target.description().register_for)(ty))
    }

    /// A new register for the value of the rule's root.
    pub(crate) fn result(&mut self) -> VReg {
        self.temporary(self.root.map_or(Type::Void, |root| self.ty(root)))
    }

    /// Says which register holds a parameter or a call's result.
    pub(crate) fn define(&mut self, value: Value, register: VReg) {
        self.registers[value] = Some(register);
    }

    /// Emits one of the target's operations. The caller may add clobbers or a frame operand.
    pub(crate) fn emit(&mut self, op: T::Op, operands: &[Operand]) -> &mut Instruction {
        self.ops.push(op);
        self.emit_kind(Kind::Target(self.ops.len() as u32 - 1), operands)
    }

    /// Emits an instruction of any kind.
    pub(crate) fn emit_kind(&mut self, kind: Kind, operands: &[Operand]) -> &mut Instruction {
        self.emitted.push_mut(Instruction::new(kind, operands, self.origin, self.rule))
    }

    /// Emits `op` with the operands `[result, inputs..]`, and returns the result, of type `ty`.
    pub(crate) fn compute_as(&mut self, ty: Type, op: T::Op, inputs: &[VReg]) -> VReg {
        let result = self.temporary(ty);
        let mut operands = SmallVec::<[Operand; 5]>::from_slice(&[Operand::write(result)]);
        operands.extend(inputs.iter().copied().map(Operand::read));
        self.emit(op, &operands);
        result
    }

    /// The same with the type of the rule's root.
    pub(crate) fn compute(&mut self, op: T::Op, inputs: &[VReg]) -> VReg {
        self.compute_as(self.root.map_or(Type::Void, |root| self.ty(root)), op, inputs)
    }

    /// Emits `op` with the operands `[result]`, and lets the allocator repeat it at will.
    pub(crate) fn materialize(&mut self, ty: Type, op: T::Op) -> VReg {
        let result = self.temporary(ty);
        self.emit(op, &[Operand::write(result)]).rematerializable = true;
        result
    }

    /// The address of a place in the frame.
    pub(crate) fn frame_address(&mut self, area: Area, offset: i32) -> VReg {
        let result = self.temporary(self.target.description().legality.address_type());
        let instruction = self.emit_kind(Kind::FrameAddress, &[Operand::write(result)]);
        instruction.frame = Some(FrameOperand { area, offset, reach: i32::MIN..=i32::MAX });
        instruction.rematerializable = true;
        result
    }

    /// The labels that the terminator being selected goes to, in the order of its own list.
    pub(crate) fn successors(&self) -> SmallVec<[Label; 2]> {
        let Source::Block(from) = self.plan.sources[self.label] else { return SmallVec::new() };
        self.function.successors(from).map(|to| self.plan.successor(from, to)).collect()
    }

    /// Makes selection fail, at the instruction being selected. The rule still returns a register.
    pub(crate) fn refuse(&mut self, message: impl Into<String>) {
        self.refusal.get_or_insert(Refusal::new(self.origin, message));
    }
}

impl<T: InstructionSet> Selector<'_, T> {
    fn declare_blocks(&mut self, loops: &Loops) {
        for &source in self.plan.sources.values() {
            let mut machine_block = MachineBlock::default();
            match source {
                Source::Edge(from, to) => {
                    // An edge into a loop, or out of one, lies outside it.
                    let enters = loops.innermost(to).is_some_and(|it| !loops.contains(it, from));
                    machine_block.loop_depth = loops.depth(to) - u32::from(enters);
                }
                Source::Block(block) => {
                    machine_block.loop_depth = loops.depth(block);
                    machine_block.is_dead_end = matches!(
                        self.function[self.function.terminator(block)].op,
                        Op::Unreachable
                    );
                    machine_block.parameters = self.declare_phis(block);
                }
            }
            self.body.blocks.push(machine_block);
        }
    }

    fn declare_phis(&mut self, block: Block) -> Vec<VReg> {
        let mut parameters = Vec::new();
        for &phi in self.function.phis(block) {
            let node = &self.function[phi];
            if let (Op::Phi(sources), true) = (&node.op, self.is_needed(phi)) {
                let operands = sources.iter().zip(&node.args);
                self.incoming.extend(operands.map(|(&from, &operand)| ((phi, from), operand)));
                let register = self.temporary(node.ty);
                self.define(phi, register);
                parameters.push(register);
            }
        }
        parameters
    }

    fn select_block(&mut self, block: Block) {
        let (function, cover) = (self.function, self.cover);
        for &value in function.blocks[block].iter().filter(|&&value| cover.needed[value]) {
            (self.root, self.origin) = (Some(value), function[value].origin);
            if let Op::Jump(to) = function[value].op {
                return self.jump(block, to);
            }
            if let Some((rule, found)) = cover.choice(value) {
                self.rule = rule.name;
                #[cfg(test)]
                rule.note_run();
                if let Some(register) = (rule.emit)(self, found) {
                    self.define(value, register);
                }
            }
            if std::mem::take(&mut self.has_left) {
                return;
            }
        }
        self.successors().into_iter().for_each(|to| self.connect(to));
        if let Op::Branch([yes, no], Some(weights)) = function[function.terminator(block)].op
            && yes != no
        {
            self.body.blocks[self.label].weights = weights.into();
        }
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.rule = "jump";
        for &phi in self.function.phis(to) {
            if let Some(&operand) = self.incoming.get(&(phi, from)) {
                let register = self.fresh_register(operand);
                self.body.blocks[self.label].arguments.push(register);
            }
        }
        self.emit_kind(Kind::Jump, &[]);
        self.connect(self.plan.label(to));
    }

    fn connect(&mut self, to: Label) {
        if self.body.blocks[to].predecessors.last() != Some(&self.label) {
            self.body.blocks[to].predecessors.push(self.label);
            self.body.blocks[self.label].successors.push(to);
        }
    }

    fn invariant(&self, value: Value) -> Option<Invariant> {
        match self.function.as_constant(value) {
            Some(constant) => Some(Invariant::Constant(self.ty(value), constant.clone())),
            None => self.facts.slots[value].map(Invariant::Slot),
        }
    }

    fn hoisted(&mut self, invariant: Invariant) -> VReg {
        let key = (self.plan.homes[self.label.index()], invariant);
        if let Some(&register) = self.invariants.get(&key) {
            return register;
        }
        let count = &mut self.hoisted_to[key.0];
        *count += u32::from(key.0 != self.label);
        if *count > MOST_HOISTED {
            return self.make(&key.1);
        }
        let (here, start) = (std::mem::replace(&mut self.label, key.0), self.emitted.len());
        let register = self.make(&key.1);
        if here != key.0 {
            self.added.extend(self.emitted.drain(start..).map(|instruction| (key.0, instruction)));
        }
        self.label = here;
        self.invariants.insert(key, register);
        register
    }

    fn make(&mut self, invariant: &Invariant) -> VReg {
        let rule = std::mem::replace(&mut self.rule, "constant");
        let register = match invariant {
            Invariant::Constant(ty, Constant::Undef) => T::constant(self, *ty, &Constant::Bits(0)),
            Invariant::Constant(ty, constant) => T::constant(self, *ty, constant),
            Invariant::Slot(slot) => self.frame_address(Area::Slot(*slot), 0),
        };
        self.rule = rule;
        register
    }

    /// The questions about the function's own frame whose answers something reads.
    pub(super) fn frame_queries(&self) -> Vec<Value> {
        self.facts.frame_queries.iter().copied().filter(|&it| self.is_needed(it)).collect()
    }

    /// Each result of `call` that something reads: its index and its value.
    pub(crate) fn call_results(&self, call: Value) -> SmallVec<[(usize, Value); 2]> {
        let first = (self.ty(call) != Type::Void).then_some((0, call));
        let later = self.facts.later_results.get(&call).into_iter().flatten().copied();
        first.into_iter().chain(later.filter(|result| self.is_needed(result.1))).collect()
    }

    fn finish(mut self) -> Result<(Selected, Vec<T::Op>), Refusal> {
        // Each added instruction goes just before its block's last; the others move in whole runs.
        self.added.sort_by_key(|added| added.0);
        let mut added = self.added.into_iter().peekable();
        let (mut all, mut early, mut start) = (self.emitted, Vec::new(), 0);
        for (label, block) in self.body.blocks.iter_mut() {
            while let Some((_, instruction)) = added.next_if(|it| it.0 == label) {
                early.push((block.instructions.end as usize - 1, instruction));
            }
            block.instructions = start..block.instructions.end + early.len() as u32;
            start = block.instructions.end;
        }
        if !early.is_empty() {
            let mut merged = Vec::with_capacity(all.len() + early.len());
            let (mut rest, mut taken) = (all.into_iter(), 0);
            for (index, instruction) in early {
                merged.extend(rest.by_ref().take(index - std::mem::replace(&mut taken, index)));
                merged.push(instruction);
            }
            merged.extend(rest);
            all = merged;
        }
        self.body.instructions = all.into();
        let (ops, pool, dominators) = (self.ops, self.pool, self.plan.dominators.clone());
        let ir_map = IrMap { registers: self.registers, ..IrMap::default() };
        self.refusal.map_or(Ok((Selected { body: self.body, pool, dominators, ir_map }, ops)), Err)
    }
}
