//! The vocabulary that rules are written in. Everything here works on any type, legal or not.

use std::cmp::Ordering;

use trilane_ir::{
    BinaryOp, Block, CastOp, Constant, FloatPredicate, IntPredicate, Node, Op, Scalar, Type,
    UnaryOp, Value,
};

use super::layout::lane_bits;
use super::rewrite::Rewriter;

/// A value, or a number that takes the type of the operand beside it.
pub(super) trait Operand: Copy {
    fn value(self, rewriter: &Rewriter, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &Rewriter, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn value(self, rewriter: &Rewriter, ty: Type) -> Value {
        let single = ty.lane() == Some(Scalar::Float);
        let bits = if single { (self as f32).to_bits().into() } else { self.to_bits() };
        rewriter.constant(ty, Constant::Bits(bits))
    }
}

macro_rules! integer_operands {
    ($($number:ty)*) => {$(
        impl Operand for $number {
            fn value(self, rewriter: &Rewriter, ty: Type) -> Value {
                let value = i128::from(self);
                let word = |index: u32| (value >> (64 * index).min(127)) as u64;
                rewriter.constant(ty, Constant::from_words(lane_bits(ty), word))
            }
        }
    )*};
}
integer_operands!(i32 u32 i64 u64);

macro_rules! binary_operations {
    ($($name:ident $op:ident)*) => {$(
        pub(super) fn $name(&self, left: Value, right: impl Operand) -> Value {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

impl Rewriter<'_> {
    pub(super) fn ty(&self, value: Value) -> Type {
        self.function.borrow()[value].ty
    }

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

    pub(super) fn constant(&self, ty: Type, constant: Constant) -> Value {
        self.function.borrow_mut().constant(ty, constant)
    }

    pub(super) fn number(&self, ty: Type, number: impl Operand) -> Value {
        number.value(self, ty)
    }

    pub(super) fn undef(&self, ty: Type) -> Value {
        self.constant(ty, Constant::Undef)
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
    pub(super) fn series(&self, lanes: u32, lane: impl Fn(u32) -> u32) -> Value {
        let all = (0..lanes).map(|index| Constant::Bits(lane(index).into())).collect();
        self.constant(Type::I32.with_lanes(lanes), Constant::vector(all))
    }

    pub(super) fn node(&self, op: Op, ty: Type, args: &[Value]) -> Node {
        Node::new(op, ty, args, self.origin.get())
    }

    /// Appends an instruction that is known to be legal.
    pub(super) fn push(&self, node: Node) -> Value {
        self.function.borrow_mut().append(self.block.get(), node)
    }

    pub(super) fn emit(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_node(self.node(op, ty, args))
    }

    /// The operation of `node`, with its promises, on other operands that hold the same numbers.
    pub(super) fn emit_like(&self, node: &Node, ty: Type, args: &[Value]) -> Value {
        self.emit_node(Node { flags: node.flags, ..self.node(node.op.clone(), ty, args) })
    }

    pub(super) fn unary(&self, op: UnaryOp, value: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(value), &[value])
    }

    pub(super) fn binary(&self, op: BinaryOp, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        self.emit(Op::Binary(op), ty, &[left, right.value(self, ty)])
    }

    binary_operations! {
        add Add sub Sub mul Mul and And or Or xor Xor shl Shl lshr LShr ashr AShr
        fadd FAdd fsub FSub fmul FMul
    }

    pub(super) fn not(&self, value: Value) -> Value {
        self.xor(value, -1)
    }

    /// `number - value`.
    pub(super) fn sub_from(&self, number: impl Operand, value: Value) -> Value {
        self.sub(number.value(self, self.ty(value)), value)
    }

    /// All ones where `value` is negative, else zero.
    pub(super) fn signs(&self, value: Value) -> Value {
        self.ashr(value, self.bits(value) - 1)
    }

    /// `value`, negated where `signs` is all ones.
    pub(super) fn negate_where(&self, value: Value, signs: Value) -> Value {
        self.sub(self.xor(value, signs), signs)
    }

    pub(super) fn compare(
        &self,
        predicate: IntPredicate,
        left: Value,
        right: impl Operand,
    ) -> Value {
        let ty = self.ty(left);
        self.emit(Op::IntCompare(predicate), ty.with_int(1), &[left, right.value(self, ty)])
    }

    pub(super) fn compare_floats(
        &self,
        holds: FloatPredicate,
        left: Value,
        right: impl Operand,
    ) -> Value {
        let ty = self.ty(left);
        self.emit(Op::FloatCompare(holds), ty.with_int(1), &[left, right.value(self, ty)])
    }

    pub(super) fn select(&self, condition: Value, if_true: impl Operand, if_false: Value) -> Value {
        let ty = self.ty(if_false);
        self.emit(Op::Select, ty, &[condition, if_true.value(self, ty), if_false])
    }

    pub(super) fn cast(&self, op: CastOp, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.emit(Op::Cast(op), to, &[value]) }
    }

    pub(super) fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(CastOp::Bitcast, value, to)
    }

    /// The integer, or vector of integers, with the bits of `value`.
    pub(super) fn as_integer(&self, value: Value) -> Value {
        self.bitcast(value, self.ty(value).with_int(self.bits(value)))
    }

    /// Truncates `value`, or extends it with its sign or with zeros, to lanes as wide as `to` has.
    pub(super) fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        let op = match lane_bits(to).cmp(&self.bits(value)) {
            Ordering::Equal => return value,
            Ordering::Less => CastOp::Trunc,
            Ordering::Greater if signed => CastOp::SExt,
            Ordering::Greater => CastOp::ZExt,
        };
        self.cast(op, value, self.ty(value).with_int(lane_bits(to)))
    }

    pub(super) fn zext(&self, value: Value, to: Type) -> Value {
        self.resize(value, to, false)
    }

    pub(super) fn sext(&self, value: Value, to: Type) -> Value {
        self.resize(value, to, true)
    }

    pub(super) fn trunc(&self, value: Value, to: Type) -> Value {
        self.resize(value, to, false)
    }

    /// `value` with as many lanes as `shape`: a scalar beside a vector is repeated.
    pub(super) fn spread(&self, value: Value, shape: Type) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() || !shape.is_vector() {
            return value;
        }
        self.emit(Op::Splat, ty.with_lanes(shape.lanes()), &[value])
    }

    pub(super) fn lane(&self, vector: Value, index: u32) -> Value {
        let index = self.number(Type::I32, index);
        self.emit(Op::ExtractLane, self.ty(vector).element(), &[vector, index])
    }

    pub(super) fn shuffle(
        &self,
        first: Value,
        second: Value,
        picks: impl Iterator<Item = Option<u32>>,
    ) -> Value {
        let picks: Box<[_]> = picks.collect();
        let ty = self.ty(first).with_lanes(picks.len() as u32);
        self.emit(Op::Shuffle(picks), ty, &[first, second])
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

    pub(super) fn jump(&self, target: Block) {
        self.push(self.node(Op::Jump(target), Type::Void, &[]));
    }

    pub(super) fn branch(&self, condition: Value, if_true: Block, if_false: Block) {
        self.push(self.node(Op::Branch([if_true, if_false]), Type::Void, &[condition]));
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
