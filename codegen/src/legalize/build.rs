//! What rules are written in, beyond the IR's own vocabulary. Everything here works on any type, legal or not.

use trilane_ir::{BinaryOp, Block, Build, Constant, Function, Node, Op, Type, Value};

use super::state::Legalizer;
use super::types::lane_bits;

impl Build for &Legalizer<'_> {
    fn again(&mut self) -> impl Build {
        *self
    }

    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R {
        look(&self.function.borrow())
    }

    fn pointer_bits(&self) -> u32 {
        self.module.pointer_bits
    }

    fn constant(self, ty: Type, constant: Constant) -> Value {
        self.function.borrow_mut().constant(ty, constant)
    }

    /// Gives what stands for the instruction in legal IR.
    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_node(self.node(op, ty, args))
    }
}

impl Legalizer<'_> {
    /// The width of a value's lane.
    pub(super) fn bits(&self, value: Value) -> u32 {
        lane_bits(self.ty(value))
    }

    pub(super) fn as_constant(&self, value: Value) -> Option<Constant> {
        self.function.borrow().as_constant(value).cloned()
    }

    pub(super) fn as_bits(&self, value: Value) -> Option<u64> {
        self.function.borrow().as_bits(value)
    }

    /// What a rule gives for an instruction with no result.
    pub(super) fn nothing(&self) -> Value {
        self.undef(Type::Void)
    }

    /// The integer in which the bits that `is_set` chooses are ones.
    pub(super) fn pattern(&self, ty: Type, is_set: impl Fn(u32) -> bool) -> Value {
        let word = |index: u32| (0..64).map(|bit| u64::from(is_set(index * 64 + bit)) << bit).sum();
        self.constant(ty, Constant::from_words(lane_bits(ty), word))
    }

    pub(super) fn sign_bit(&self, ty: Type) -> Value {
        self.pattern(ty, |bit| bit == lane_bits(ty) - 1)
    }

    /// The vector of `i32` whose lanes are `lane(0)`, `lane(1)` and so on.
    pub(super) fn indices(&self, lanes: u32, lane: impl Fn(u32) -> u32) -> Value {
        self.series(Type::I32.with_lanes(lanes), |index| lane(index).into())
    }

    pub(super) fn node(&self, op: Op, ty: Type, args: &[Value]) -> Node {
        Node::new(op, ty, args, self.origin.get())
    }

    /// Appends an instruction that is known to be legal.
    pub(super) fn push(&self, node: Node) -> Value {
        self.function.borrow_mut().append(self.block.get(), node)
    }

    /// The operation of `node`, with its promises, on other operands that hold the same numbers.
    pub(super) fn emit_like(&self, node: &Node, ty: Type, args: &[Value]) -> Value {
        self.emit_node(Node { flags: node.flags, ..self.node(node.op.clone(), ty, args) })
    }

    /// All ones where `value` is negative, else zero.
    pub(super) fn signs(&self, value: Value) -> Value {
        self.ashr(value, self.bits(value) - 1)
    }

    /// `value`, negated where `signs` is all ones.
    pub(super) fn negate_where(&self, value: Value, signs: Value) -> Value {
        self.sub(self.xor(value, signs), signs)
    }

    /// `value` with as many lanes as `shape`: a scalar beside a vector is repeated.
    pub(super) fn spread(&self, value: Value, shape: Type) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() || !shape.is_vector() {
            return value;
        }
        self.emit(Op::Splat, ty.with_lanes(shape.lanes()), &[value])
    }

    /// The vector whose lane `i` is lane `pick(i)` of `vector`, or anything if there is none such.
    pub(super) fn rearrange(&self, vector: Value, lanes: u32, pick: impl Fn(u32) -> u32) -> Value {
        let ty = self.ty(vector);
        let picks = (0..lanes).map(|index| Some(pick(index)).filter(|&pick| pick < ty.lanes()));
        self.shuffle(vector, self.undef(ty), picks)
    }

    /// Whether any lane of a mask is set; an `i1` is itself.
    pub(super) fn any(&self, mask: Value) -> Value {
        if !self.ty(mask).is_vector() {
            return mask;
        }
        self.emit(Op::Reduce(BinaryOp::Or), Type::I1, &[mask])
    }

    pub(super) fn new_block(&self) -> Block {
        let block = self.function.borrow_mut().add_block();
        let (mut continues, current) = (self.continues.borrow_mut(), self.block.get());
        continues[block] = continues[current].or(Some(current));
        block
    }

    /// A phi with no operands yet.
    pub(super) fn phi(&self, ty: Type) -> Value {
        self.assemble(ty, &mut |piece| self.push(self.node(Op::Phi(Vec::new()), piece, &[])))
    }

    pub(super) fn add_incoming(&self, phi: Value, source: Block, value: Value) {
        for (phi, piece) in self.pieces(phi).into_iter().zip(self.pieces(value)) {
            let node = &mut self.function.borrow_mut()[phi];
            if let Op::Phi(sources) = &mut node.op {
                sources.push(source);
                node.args.push(piece);
            }
        }
    }

    /// What `body` gives, which runs only if `condition` holds; else `otherwise`.
    pub(super) fn when(
        &self,
        condition: Value,
        otherwise: Value,
        body: impl FnOnce() -> Value,
    ) -> Value {
        match self.as_constant(condition) {
            Some(Constant::Bits(1)) => return body(),
            Some(_) => return otherwise,
            None => {}
        }
        let (before, inside) = (self.block.get(), self.new_block());
        self.block.set(inside);
        let result = body();
        let (last, after) = (self.block.get(), self.new_block());
        self.jump(after);
        self.block.set(before);
        self.branch(condition, inside, after);
        self.block.set(after);
        if self.ty(otherwise) == Type::Void {
            return otherwise;
        }
        let merged = self.phi(self.ty(otherwise));
        self.add_incoming(merged, before, otherwise);
        self.add_incoming(merged, last, result);
        merged
    }

    /// A loop that runs at least once. `body` turns the state into the next, and says whether to
    /// go on. Gives the last state.
    pub(super) fn repeat<const N: usize>(
        &self,
        initial: [Value; N],
        body: impl FnOnce([Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let (before, head) = (self.block.get(), self.new_block());
        self.jump(head);
        self.block.set(head);
        let state = initial.map(|value| self.phi(self.ty(value)));
        let (next, again) = body(state);
        for index in 0..N {
            self.add_incoming(state[index], before, initial[index]);
            self.add_incoming(state[index], self.block.get(), next[index]);
        }
        let after = self.new_block();
        self.branch(again, head, after);
        self.block.set(after);
        next
    }

    /// The address of memory of this function's own.
    pub(super) fn stack_slot(&self, size: u64, align: u32) -> Value {
        let ty = self.legality.address_type();
        let node = self.node(Op::Alloca { size, align }, ty, &[self.number(ty, 1)]);
        let slot = self.function.borrow_mut().add(node);
        self.preamble.borrow_mut().push(slot);
        slot
    }
}
