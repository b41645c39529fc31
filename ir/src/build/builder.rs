//! A cursor in a function, for writing new code and for rewriting old.

use std::borrow::BorrowMut;

use super::Build;
use crate::{
    Access, Block, Constant, Flags, Function, Module, Node, Op, Origin, Replacements, Type, Value,
};

/// A variable on the stack. Code that keeps its values in these may cut and join control flow as it
/// likes, and leave SSA form to the `promote` pass.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    address: Value,
    ty: Type,
}

/// Adds instructions to a function, which it may own or borrow.
///
/// A phi goes to the head of the current block, and a terminator takes the place of any that it
/// has. All else goes last, but before the terminator.
pub struct Builder<'m, F: BorrowMut<Function> = Function> {
    /// The module that the function is for.
    pub module: &'m Module,
    /// The function.
    pub function: F,
    /// Where instructions go.
    pub block: Block,
    /// What they stand for.
    pub origin: Origin,
    /// The promises that they make.
    pub flags: Flags,
    /// What is to open the entry block.
    pub(super) prologue: Vec<Value>,
    replacements: Replacements,
}

impl<F: BorrowMut<Function>> Build for &mut Builder<'_, F> {
    fn again(&mut self) -> impl Build {
        &mut **self
    }

    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R {
        look(self.function.borrow())
    }

    fn pointer_bits(&self) -> u32 {
        self.module.pointer_bits
    }

    fn constant(self, ty: Type, constant: Constant) -> Value {
        self.body().constant(ty, constant)
    }

    #[inline]
    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.insert(Node { flags: self.flags, ..Node::new(op, ty, args, self.origin) })
    }
}

impl<'m, F: BorrowMut<Function>> Builder<'m, F> {
    /// Starts in the entry block, which it adds if there is none.
    pub fn new(module: &'m Module, mut function: F) -> Self {
        let body = function.borrow_mut();
        let block = body.layout.first().copied().unwrap_or_else(|| body.add_block());
        let origin = body.instructions().next().map_or(Origin::UNKNOWN, |it| body[it].origin);
        Builder::at(module, function, block, origin)
    }

    /// Starts in `block`, with instructions that stand for `origin`.
    #[inline]
    pub fn at(module: &'m Module, function: F, block: Block, origin: Origin) -> Self {
        let (flags, prologue, replacements) = Default::default();
        Builder { module, function, block, origin, flags, prologue, replacements }
    }

    /// Carries out the replacements, and places the prologue.
    pub fn finish(mut self) -> F {
        let function = self.function.borrow_mut();
        let entry = function.entry();
        function.blocks[entry].splice(..0, self.prologue);
        self.replacements.apply(function);
        self.function
    }

    pub(super) fn body(&mut self) -> &mut Function {
        self.function.borrow_mut()
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.function.borrow()[value].ty
    }

    /// Adds a node as it is.
    #[inline]
    pub fn insert(&mut self, node: Node) -> Value {
        let (block, function) = (self.block, self.function.borrow_mut());
        let ending =
            function.blocks[block].last().copied().filter(|&it| function[it].op.is_terminator());
        let index = match ending {
            _ if matches!(node.op, Op::Phi(_)) => function.phis(block).len(),
            Some(ending) if node.op.is_terminator() => {
                function[ending] = node;
                return ending;
            }
            _ => function.blocks[block].len() - usize::from(ending.is_some()),
        };
        let value = function.add(node);
        function.blocks[block].insert(index, value);
        value
    }

    /// Makes an instruction at the very start of the function, where it dominates every use.
    pub fn emit_in_prologue(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let node = Node::new(op, ty, args, self.origin);
        *self.prologue.push_mut(self.function.borrow_mut().add(node))
    }

    /// Removes `old`, and makes every use of it, past or future, a use of `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.body().pass_name(old, new);
        self.replacements.replace(old, new);
    }

    /// Gives the parameter at `index` a new value, which it returns. The old one is to be replaced.
    pub fn renew_parameter(&mut self, index: usize) -> Value {
        let function = self.body();
        function.params[index] = function.add(function[function.params[index]].clone());
        function.params[index]
    }

    /// Offers each instruction of each finished block to `change`, which may emit code and blocks
    /// at its place, and says whether to keep it after them.
    pub fn try_rewrite<E>(
        &mut self,
        mut change: impl FnMut(&mut Self, Value) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (resume, first_new) = (self.block, self.body().value_count());
        // Where each block that has been cut now ends.
        let mut ends = self.body().per_block::<Option<Block>>();
        for block in std::mem::take(&mut self.body().layout) {
            let function = self.body();
            function.layout.push(block);
            if !function.blocks[block].last().is_some_and(|&it| function[it].op.is_terminator()) {
                continue;
            }
            self.block = block;
            let instructions = std::mem::take(&mut self.body().blocks[block]);
            self.body().blocks[block].reserve(instructions.len());
            for value in instructions {
                self.origin = self.body()[value].origin;
                if change(self, value)? {
                    self.function.borrow_mut().blocks[self.block].push(value);
                }
            }
            ends[block] = Some(self.block).filter(|&end| end != block);
        }
        if ends.values().any(Option::is_some) {
            let is_old = |phi: Value| (phi.as_u32() as usize) < first_new;
            self.body().rename_sources(|phi, _, source| ends[source].filter(|_| is_old(phi)));
        }
        self.block = ends[resume].unwrap_or(resume);
        Ok(())
    }

    /// The same, for a change that cannot fail.
    pub fn rewrite(&mut self, mut change: impl FnMut(&mut Self, Value) -> bool) {
        let Ok(()) =
            self.try_rewrite(|this, value| Ok::<_, std::convert::Infallible>(change(this, value)));
    }

    /// Adds empty blocks.
    pub fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.body().add_block())
    }

    /// Goes on in a new entry block that has no terminator yet, and gives the former one.
    pub fn new_entry(&mut self) -> Block {
        let function = self.function.borrow_mut();
        let (former, entry) = (function.entry(), function.add_block());
        function.layout.rotate_right(1);
        let instructions = std::mem::take(&mut function.blocks[former]).into_iter();
        let (fixed, rest): (Vec<_>, _) =
            instructions.partition(|&it| function.alloca_bytes(it).is_some());
        function.blocks[former] = rest;
        self.prologue.extend(fixed);
        self.block = entry;
        former
    }

    /// Jumps to `target`, and goes on there.
    pub fn enter(&mut self, target: Block) {
        self.jump(target);
        self.block = target;
    }

    /// Goes to `target` if `condition` holds, and else goes on.
    pub fn leave_if(&mut self, condition: Value, target: Block) {
        let [rest] = self.new_blocks();
        self.branch(condition, target, rest);
        self.block = rest;
    }

    /// Goes on if `condition` holds, and else to `target`.
    pub fn leave_unless(&mut self, condition: Value, target: Block) {
        let [rest] = self.new_blocks();
        self.branch(condition, rest, target);
        self.block = rest;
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
        let phi = self.emit(Op::Phi(vec![entry, latch]), self.ty(start), &[start; 2]);
        self.block = latch;
        let next = advance(self, phi);
        self.body()[phi].args[1] = next;
        (phi, next)
    }

    /// The vector of type `ty` whose lanes `make` gives. A scalar is its own only lane.
    pub fn vector_with(
        &mut self,
        ty: Type,
        mut make: impl FnMut(&mut Self, u32) -> Value,
    ) -> Value {
        if !ty.is_vector() {
            return make(self, 0);
        }
        (0..ty.lanes()).fold(self.undef(ty), |vector, index| {
            let element = make(self, index);
            self.with_lane(vector, element, index)
        })
    }

    /// One lane of a vector. A scalar stands for all of its own.
    pub fn element(&mut self, value: Value, index: u32) -> Value {
        if self.ty(value).is_vector() { self.lane(value, index) } else { value }
    }

    /// Memory in the function's frame.
    pub fn alloca(&mut self, size: u64, align: u32) -> Value {
        let one = self.number(Type::I32, 1);
        self.emit_in_prologue(Op::Alloca { size, align }, Type::PTR, &[one])
    }

    /// A private copy of the object at `from`, as `byval` asks for.
    pub fn copy_object(&mut self, from: Value, (size, align): (u32, u32)) -> Value {
        let copy = self.alloca(size.into(), align);
        self.copy(copy, from, size.into(), align);
        self.point_like(copy, self.ty(from))
    }

    /// A generic pointer as a pointer of type `ty`, or as an integer.
    pub fn point_like(&mut self, pointer: Value, ty: Type) -> Value {
        use crate::CastOp::{AddressSpace, PtrToInt};
        let cast = if ty.int_bits().is_some() {
            PtrToInt
        } else {
            AddressSpace { from: 0, to: ty.space() }
        };
        self.cast(cast, pointer, ty)
    }

    /// A new variable.
    pub fn local(&mut self, ty: Type) -> Local {
        let (size, align) = (self.module.size_of(ty), self.module.align_of(ty));
        Local { address: self.alloca(size.max(1), align), ty }
    }

    /// A new variable that holds `value`.
    pub fn local_with(&mut self, value: Value) -> Local {
        let local = self.local(self.ty(value));
        self.set(local, value);
        local
    }

    /// Reads a variable.
    pub fn get(&mut self, local: Local) -> Value {
        self.load(local.ty, local.address, Access::aligned(1))
    }

    /// Writes a variable.
    pub fn set(&mut self, local: Local, value: impl super::Operand) {
        let value = self.number(local.ty, value);
        self.store(local.address, value, Access::aligned(1));
    }

    /// Turns every phi into a variable.
    pub fn demote_phis(&mut self) {
        let resume = self.block;
        for phi in self.body().all_phis() {
            let Node { op: Op::Phi(sources), ty, args, origin, .. } = self.body()[phi].clone()
            else {
                continue;
            };
            self.origin = origin;
            let local = self.local(ty);
            for (source, value) in sources.into_iter().zip(args) {
                self.block = source;
                self.set(local, value);
            }
            self.body()[phi] =
                Node::new(Op::Load(Access::aligned(1)), ty, &[local.address], origin);
        }
        self.block = resume;
    }
}
