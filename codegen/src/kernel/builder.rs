//! Writes and rewrites IR with variables in place of phis.
//!
//! A variable is an alloca, which [`Builder::finish`] promotes. So the passes here may cut and
//! join control flow as they like, and never repair SSA form by hand.

use rustc_hash::FxHashMap;
use trilane_ir::{
    Access, AggregateLayout, Block, CastOp, Constant, Emit, Function, Module, Node, Op, Origin,
    Type, Value,
};

use crate::opt;

/// The size of a value in memory, and an alignment that is enough for it.
pub(crate) fn extent(ty: Type, module: &Module) -> (u64, u32) {
    let bytes = match ty {
        Type::Aggregate(aggregate) => match module.aggregates[aggregate] {
            AggregateLayout::Struct { size, align, .. } => return (size, align),
            AggregateLayout::Array { length, stride, .. } => {
                return (length.saturating_mul(stride), 1 << stride.trailing_zeros().min(3));
            }
        },
        _ => {
            let lane = ty.lane().map_or(0, |it| it.bits(module.pointer_bits));
            (u64::from(ty.lanes()) * u64::from(lane)).div_ceil(8)
        }
    };
    (bytes, bytes.next_power_of_two().min(16) as u32)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    address: Value,
    ty: Type,
}

pub(super) struct Builder<'m> {
    pub module: &'m Module,
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    /// What they stand for.
    pub origin: Origin,
    /// Allocas that are to open the entry block.
    pub allocas: Vec<Value>,
    replacements: FxHashMap<Value, Value>,
}

impl<'m> Builder<'m> {
    /// Starts in a new entry block, which has no terminator yet.
    pub fn new(module: &'m Module, mut function: Function) -> Builder<'m> {
        let origin =
            function.instructions().next().map_or(Origin::UNKNOWN, |it| function[it].origin);
        let block = function.add_block();
        function.layout.rotate_right(1);
        let (allocas, replacements) = (Vec::new(), FxHashMap::default());
        Builder { module, function, block, origin, allocas, replacements }
    }

    /// The same, having turned the function's phis into variables. Gives its former entry too.
    pub fn editing(module: &'m Module, function: Function) -> (Builder<'m>, Block) {
        let former = function.entry();
        let mut builder = Builder::new(module, function);
        let entry = builder.block;
        for block in builder.function.layout.clone() {
            for phi in builder.function.phis(block).to_vec() {
                let Node { op, ty, args, origin, .. } = builder.function[phi].clone();
                let (Op::Phi(sources), variable) = (op, builder.variable(ty)) else { continue };
                builder.origin = origin;
                for (source, value) in sources.into_iter().zip(args) {
                    builder.block = source;
                    let terminator = builder.function.blocks[source].pop();
                    builder.set(variable, value);
                    builder.function.blocks[source].extend(terminator);
                }
                let load = Op::Load(Access::aligned(1));
                builder.function[phi] = Node::new(load, ty, &[variable.address], origin);
            }
        }
        let is_fixed = |function: &Function, value: Value| {
            let node = &function[value];
            matches!(node.op, Op::Alloca { .. }) && function.as_bits(node.args[0]).is_some()
        };
        let instructions = std::mem::take(&mut builder.function.blocks[former]).into_iter();
        let (fixed, rest): (Vec<_>, _) =
            instructions.partition(|&it| is_fixed(&builder.function, it));
        builder.function.blocks[former] = rest;
        builder.allocas.extend(fixed);
        builder.block = entry;
        (builder, former)
    }

    /// The function, in SSA form.
    pub fn finish(mut self) -> Function {
        let entry = self.function.entry();
        self.function.blocks[entry].splice(..0, self.allocas);
        for value in self.function.instructions().collect::<Vec<_>>() {
            for arg in &mut self.function[value].args {
                while let Some(&replacement) = self.replacements.get(arg) {
                    *arg = replacement;
                }
            }
        }
        opt::promote(&mut self.function, &mut opt::Context::portable(self.module));
        opt::remove_dead_code(&mut self.function);
        self.function
    }

    /// Offers each instruction to `change`, which may emit code and blocks at its place, and says
    /// whether to keep it after them.
    pub fn rewrite<E>(
        &mut self,
        mut change: impl FnMut(&mut Self, Value) -> Result<bool, E>,
    ) -> Result<(), E> {
        let resume = self.block;
        for block in self.function.layout.clone().into_iter().filter(|&it| it != resume) {
            self.block = block;
            for value in std::mem::take(&mut self.function.blocks[block]) {
                self.origin = self.function[value].origin;
                if change(self, value)? {
                    self.function.blocks[self.block].push(value);
                }
            }
        }
        self.block = resume;
        Ok(())
    }

    /// The same, for a change that cannot fail.
    pub fn rewrite_all(&mut self, mut change: impl FnMut(&mut Self, Value) -> bool) {
        let Ok(()) =
            self.rewrite(|this, value| Ok::<_, std::convert::Infallible>(change(this, value)));
    }

    /// Makes every use of `old`, past or future, a use of `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, Type::Void, args);
    }

    /// The vector `0, step, 2 * step, ...`.
    pub fn ramp(&mut self, ty: Type, step: i64) -> Value {
        let lane = |it| Constant::int(ty.int_bits().unwrap_or(64), step * i64::from(it));
        self.function.constant(ty, Constant::vector((0..ty.lanes()).map(lane).collect()))
    }

    /// The integer type that is as wide as a pointer.
    pub fn index_type(&self) -> Type {
        Type::int(self.module.pointer_bits)
    }

    /// Truncates integers, or widens them with `extension`.
    pub fn resize(&mut self, extension: CastOp, value: Value, bits: u32) -> Value {
        let narrows = self.ty(value).int_bits() > Some(bits);
        self.cast(
            if narrows { CastOp::Trunc } else { extension },
            value,
            self.ty(value).with_int(bits),
        )
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        match self.function.as_constant(scalar) {
            Some(Constant::Address(..)) | None => self.emit(Op::Splat, ty, &[scalar]),
            Some(constant) => self.function.constant(ty, constant.clone()),
        }
    }

    pub fn offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        let (ty, lanes) = (self.ty(pointer), self.ty(index));
        let ty = if lanes.is_vector() { ty.with_lanes(lanes.lanes()) } else { ty };
        self.emit(Op::Offset { stride }, ty, &[pointer, index])
    }

    pub fn field(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.int(self.index_type(), bytes as i64);
        self.offset(pointer, bytes, 1)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: u32) -> Value {
        self.emit(Op::Load(Access::aligned(align)), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: u32) {
        self.effect(Op::Store(Access::aligned(align)), &[pointer, value]);
    }

    pub fn alloca(&mut self, size: u64, align: u32) -> Value {
        let one = self.int(Type::I32, 1);
        let node = Node::new(Op::Alloca { size, align }, Type::PTR, &[one], self.origin);
        *self.allocas.push_mut(self.function.add(node))
    }

    /// A private copy of the object at `from`, as `byval` asks for.
    pub fn copy_object(&mut self, from: Value, (size, align): (u32, u32)) -> Value {
        let (copy, bytes) = (self.alloca(size.into(), align), self.int(Type::I32, size.into()));
        let access = Access::aligned(align);
        self.effect(
            Op::MemoryCopy { to: access, from: access, overlapping: false },
            &[copy, from, bytes],
        );
        self.point_like(copy, self.ty(from))
    }

    /// A generic pointer as a pointer of type `ty`, or as an integer.
    pub fn point_like(&mut self, pointer: Value, ty: Type) -> Value {
        let cast = match ty.lane() {
            Some(trilane_ir::Scalar::Pointer(to)) => CastOp::AddressSpace { from: 0, to },
            _ => CastOp::PtrToInt,
        };
        self.cast(cast, pointer, ty)
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        let (size, align) = extent(ty, self.module);
        Variable { address: self.alloca(size.max(1), align), ty }
    }

    /// A new variable that holds `value`.
    pub fn variable_of(&mut self, value: Value) -> Variable {
        let variable = self.variable(self.ty(value));
        self.set(variable, value);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.load(variable.ty, variable.address, 1)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.store(variable.address, value, 1);
    }

    pub fn set_int(&mut self, variable: Variable, value: i64) {
        let value = self.int(variable.ty, value);
        self.set(variable, value);
    }

    pub fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.function.add_block())
    }

    pub fn jump(&mut self, target: Block) {
        self.effect(Op::Jump(target), &[]);
    }

    /// Jumps to `target`, and goes on there.
    pub fn enter(&mut self, target: Block) {
        self.jump(target);
        self.block = target;
    }

    pub fn branch(&mut self, condition: Value, taken: Block, other: Block) {
        self.effect(Op::Branch([taken, other]), &[condition]);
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
}

impl Emit for Builder<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn pointer_bits(&self) -> u32 {
        self.module.pointer_bits
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.function.append(self.block, Node::new(op, ty, args, self.origin))
    }
}
