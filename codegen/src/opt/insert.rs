//! Adds instructions at the end of a block, just before its terminator.

use trilane_ir::{BinaryOp, Block, CastOp, Emit, Function, Node, Op, Origin, Type, Value};

use crate::analysis::Test;

/// What it builds is left for `simplify` to fold.
pub(super) struct Inserter<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub origin: Origin,
}

impl Inserter<'_> {
    /// The two sides of a loop's first test, as integers, and how far the counter has yet to go.
    pub fn first_test(&mut self, test: &Test, pointer_bits: u32) -> ([Value; 2], Value) {
        let ty = Type::int(test.width(self.function, pointer_bits));
        let [start, bound] =
            [test.counter.start, test.bound].map(|it| self.cast(CastOp::PtrToInt, it, ty));
        let first = self.binary_with(BinaryOp::Add, start, test.lead);
        let (from, to) = if test.counter.step > 0 { (first, bound) } else { (bound, first) };
        ([first, bound], self.binary(BinaryOp::Sub, to, from))
    }

    /// Adds a phi to `header` that is `start` when entered from this block, and moves on to `latch`,
    /// where `advance` makes its next value. Gives both.
    pub fn recurrence(
        &mut self,
        [header, latch]: [Block; 2],
        start: Value,
        advance: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let entry = std::mem::replace(&mut self.block, header);
        let phi = self.emit(Op::Phi(vec![entry, latch]), self.function[start].ty, &[start; 2]);
        self.block = latch;
        let next = advance(self, phi);
        self.function[phi].args[1] = next;
        (phi, next)
    }

    /// Replaces the block's terminator.
    pub fn end(&mut self, op: Op, args: &[Value]) {
        if let Some(&last) = self.function.blocks[self.block].last() {
            (self.function[last].op, self.function[last].args) = (op, args.into());
        }
    }
}

impl Emit for Inserter<'_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let is_phi = matches!(op, Op::Phi(_));
        let value = self.function.add(Node::new(op, ty, args, self.origin));
        let list = &mut self.function.blocks[self.block];
        list.insert(if is_phi { 0 } else { list.len() - 1 }, value);
        value
    }
}
