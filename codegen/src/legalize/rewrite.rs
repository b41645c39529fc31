//! The walk over a function, and the choice of how each instruction is lowered.
//!
//! There is one pass. Blocks are visited after all that dominate them, and a legal instruction
//! stays as it is. Any other takes one step, into instructions that are emitted through the same
//! test, so each rule may use any operation on any type that is simpler than its own.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use trilane_ir::{
    Block, Build, CastOp, Constant, ControlFlow, Function, Graph, Node, Op, Origin, Type, Value,
};

use super::check::{has_address_lanes, is_legal, lists};
use super::layout::Layout;
use super::state::Legalizer;

use crate::description::Head;
use crate::refusal::Refusal;

/// An original phi, whose operands may be defined later than it.
struct OpenPhi {
    block: Block,
    value: Value,
    incoming: Vec<(Block, Value)>,
}

type Replacements = SecondaryMap<Value, Option<Value>>;

impl Legalizer<'_> {
    pub(super) fn run(self, kernel: bool) -> Result<(), Refusal> {
        let flow = &Graph::of(&self.function.borrow()).flow;
        let mut replaced = self.function.borrow().per_value();
        let mut phis = Vec::new();
        for &block in flow.order() {
            let instructions = std::mem::take(&mut self.function.borrow_mut().blocks[block]);
            self.function.borrow_mut().blocks[block].reserve(instructions.len() + 2);
            self.block.set(block);
            if block == flow.order()[0] {
                self.origin.set(self.function.borrow()[instructions[0]].origin);
                for (old, new) in self.receive_parameters(kernel) {
                    self.replace(old, new, &mut replaced);
                }
            }
            for value in instructions {
                self.visit(value, &mut replaced, &mut phis);
            }
            if let Some(refusal) = self.refusal.take() {
                return Err(refusal);
            }
        }
        self.order_blocks(flow);
        self.close_phis(&phis, &replaced);
        self.build_address_vectors();
        let function = self.function.into_inner();
        let entry = function.entry();
        function.blocks[entry].splice(..0, self.preamble.into_inner());
        Ok(())
    }

    fn visit(&self, value: Value, replaced: &mut Replacements, phis: &mut Vec<OpenPhi>) {
        let mut function = self.function.borrow_mut();
        let extends_chain = self.chained.contains(&value);
        let (node, block) = (&mut function[value], self.block.get());
        self.origin.set(node.origin);
        if let Op::Phi(sources) = &node.op {
            let incoming = sources.iter().copied().zip(node.args.iter().copied()).collect();
            let ty = node.ty;
            drop(function);
            let phi = self.phi(ty);
            phis.push(OpenPhi { block, value: phi, incoming });
            return self.replace(value, phi, replaced);
        }
        for arg in &mut node.args {
            *arg = replaced[*arg].unwrap_or(*arg);
        }
        let node = &function[value];
        if !matches!(node.op, Op::Call(_) | Op::Return) && is_legal(&function, node, self.legality)
        {
            return function.blocks[block].push(value);
        }
        let node = node.clone();
        drop(function);
        let lowered = match &node.op {
            Op::InsertMember(path) => {
                let earlier =
                    self.made_by.borrow().get(&node.args[0]).copied().filter(|_| extends_chain);
                self.insert_member(node.args[0], node.args[1], path, earlier.unwrap_or(value))
            }
            _ => self.fold(&node).unwrap_or_else(|| self.lower(&node)),
        };
        if node.ty != Type::Void {
            debug_assert_eq!(self.ty(lowered), node.ty, "{node:?}");
            self.replace(value, lowered, replaced);
        }
    }

    fn replace(&self, old: Value, new: Value, replaced: &mut Replacements) {
        replaced[old] = Some(new);
        self.function.borrow_mut().pass_name(old, new);
    }

    /// Drops unreachable blocks, and puts each new one after the block that it continues.
    fn order_blocks(&self, flow: &ControlFlow) {
        let (mut function, continues) = (self.function.borrow_mut(), self.continues.borrow());
        function.layout.retain(|&block| flow.position(continues[block].unwrap_or(block)).is_some());
        let mut rank = function.per_block::<usize>();
        for (index, &block) in function.layout.iter().enumerate() {
            rank[block] = continues[block].map_or(index, |original| rank[original]);
        }
        function.layout.sort_by_key(|&block| rank[block]);
    }

    fn close_phis(&self, phis: &[OpenPhi], replaced: &Replacements) {
        if phis.is_empty() {
            return;
        }
        let flow = &Graph::of(&self.function.borrow()).flow;
        let mut arriving = flow.per_block::<Option<Value>>();
        for phi in phis {
            for &(source, value) in &phi.incoming {
                arriving[source] = Some(replaced[value].unwrap_or(value));
            }
            for &predecessor in flow.predecessors(phi.block) {
                let original = self.continues.borrow()[predecessor].unwrap_or(predecessor);
                let value = arriving[original].unwrap_or_else(|| self.undef(self.ty(phi.value)));
                self.add_incoming(phi.value, predecessor, value);
            }
        }
    }

    /// A vector constant cannot hold addresses, so such lanes are inserted in the preamble.
    fn build_address_vectors(&self) {
        let function = &mut **self.function.borrow_mut();
        if !(0..function.value_count()).any(|index| has_address_lanes(&function[Value::new(index)]))
        {
            return;
        }
        let mut built = FxHashMap::default();
        for user in function.instructions().collect::<Vec<_>>() {
            for position in 0..function[user].args.len() {
                let (vector, origin) = (function[user].args[position], function[user].origin);
                if has_address_lanes(&function[vector]) {
                    function[user].args[position] = *built.entry(vector).or_insert_with(|| {
                        insert_lanes(function, vector, origin, &mut self.preamble.borrow_mut())
                    });
                }
            }
        }
    }

    /// Emits `node`, or what stands for it in legal IR.
    pub(super) fn emit_node(&self, node: Node) -> Value {
        if let Some(folded) = self.fold(&node) {
            return folded;
        }
        let legal = is_legal(&self.function.borrow(), &node, self.legality);
        if legal { self.push(node) } else { self.lower(&node) }
    }

    pub(super) fn push_if_legal(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let node = self.node(op, ty, args);
        let legal = is_legal(&self.function.borrow(), &node, self.legality);
        legal.then(|| self.push(node))
    }

    /// Gives up on the function. The value returned only lets the caller carry on.
    pub(super) fn refuse(&self, ty: Type, what: &str) -> Value {
        let message = format!("{what} is not available on {}", self.legality.name);
        self.refusal.borrow_mut().get_or_insert(Refusal::new(self.origin.get(), message));
        self.undef(ty)
    }

    fn lower(&self, node: &Node) -> Value {
        let (ty, args) = (node.ty, &node.args[..]);
        match &node.op {
            Op::Call(signature) => self.lower_call(signature, args[0], &args[1..], node.flags),
            Op::Return => self.give_back(args.first().copied()),
            Op::VaStart => self.start_list(args[0]),
            Op::VaCopy => self.copy_list(args[0], args[1]),
            Op::VaArg(_) => self.next_argument(args[0], ty),
            Op::Switch(cases) => self.switch(args[0], cases),
            Op::Alloca { .. } | Op::StackSave | Op::StackRestore => self.lower_stack(node),
            Op::Offset { stride } => self.lower_offset(node, *stride),
            Op::Load(access) => self.lower_load(ty, self.address(args[0]), *access),
            Op::Store(access) => self.lower_store(self.address(args[0]), args[1], *access),
            Op::MaskedLoad(access) => {
                self.masked_load(self.address(args[0]), args[1], args[2], *access)
            }
            Op::MaskedStore(access) => {
                self.masked_store(self.address(args[0]), args[1], args[2], *access)
            }
            Op::Gather(access, scale) | Op::Scatter(access, scale) => {
                self.lower_indexed(node, *access, *scale)
            }
            Op::Atomic(_, access) | Op::CompareExchange(access) => self.lower_atomic(node, *access),
            Op::MemoryCopy { to, .. } | Op::MemorySet(to) => self.lower_bulk(node, *to),
            Op::ExtractMember(path) => self.extract_member(args[0], path),

            Op::Freeze => self.freeze(args[0]),
            Op::Select => self.lower_select(node),
            Op::Splat => self.lower_splat(node),
            Op::ExtractLane => self.lower_extract(node),
            Op::InsertLane => self.lower_insert(node),
            Op::Shuffle(picks) => self.lower_shuffle(node, picks),
            Op::Permute => self.lower_permute(args[0], args[1]),
            Op::Reduce(op) => self.lower_reduce(node, *op),
            Op::Cast(CastOp::Bitcast) => self.lower_bitcast(args[0], ty),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => self.zext(args[0], ty),
            Op::Cast(CastOp::AddressSpace { .. }) => {
                let matters = lists(self.legality, Head::AddressSpaceCast) && ty.is_vector();
                if matters { self.by_lanes(node) } else { args[0] }
            }
            Op::Grid(..) => self.refuse(ty, "a GPU thread or block index"),
            Op::Barrier => self.refuse(ty, "a GPU barrier"),
            Op::Warp(_) => self.refuse(ty, "a GPU shuffle or vote"),
            Op::ReadControl(_) | Op::WriteControl(_) => self.refuse(ty, "a Nyuzi control register"),
            _ => self.divide_vectors(node).unwrap_or_else(|| self.lower_arithmetic(node)),
        }
    }

    /// Lowers a lane-by-lane operation whose vectors, if any, each fit a register.
    fn lower_arithmetic(&self, node: &Node) -> Value {
        let operand = node.args.first().map_or(Type::Void, |&arg| self.ty(arg));
        match node.op {
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                self.lower_resize(op, node.args[0], node.ty)
            }
            Op::Cast(op) => self.lower_conversion(node, op),
            _ if operand.is_float() => self.lower_float(node),
            _ if matches!(self.layout(operand), Layout::Words(_)) => {
                self.by_words(node).unwrap_or_else(|| self.expand_integer(node))
            }
            _ => self.expand_integer(node),
        }
    }

    /// A register holds one value however it was made; only a constant can differ between uses.
    fn freeze(&self, value: Value) -> Value {
        let mut pieces = self.pieces(value).into_iter();
        self.assemble(self.ty(value), &mut |ty| {
            let piece = pieces.next().unwrap_or(value);
            let defined = |lane: &Constant| match lane {
                Constant::Undef => Constant::Bits(0),
                _ => lane.clone(),
            };
            match self.as_constant(piece) {
                Some(Constant::Elements(lanes)) => {
                    self.constant(ty, Constant::vector(lanes.iter().map(defined).collect()))
                }
                Some(constant) => self.constant(ty, defined(&constant)),
                None => piece,
            }
        })
    }
}

/// Makes the constant `vector` one lane at a time, with instructions added to `list`.
fn insert_lanes(
    function: &mut Function,
    vector: Value,
    origin: Origin,
    list: &mut Vec<Value>,
) -> Value {
    let ty = function[vector].ty;
    let lanes = function.as_constant(vector).cloned().unwrap_or(Constant::Undef);
    (0..ty.lanes()).fold(function.constant(ty, Constant::Undef), |so_far, index| {
        let lane = function.constant(ty.element(), lanes.element(index as usize).clone());
        let index = function.constant(Type::I32, Constant::Bits(index.into()));
        let inserted = function.add(Node::new(Op::InsertLane, ty, &[so_far, lane, index], origin));
        list.push(inserted);
        inserted
    })
}
