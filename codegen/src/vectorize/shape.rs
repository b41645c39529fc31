//! Finds how each value differs between the lanes of a group.
//!
//! The analysis is optimistic: shapes only rise, from unknown through linear to varying. A branch
//! on a varying value changes the plan, and the plan makes more values vary: a phi whose lanes may
//! arrive at different times, and whatever is read after a loop that lanes leave one by one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use trilane_ir::{BinaryOp, CastOp, Flags, Function, Node, Op, Scalar, Type, Value, WarpOp};

use super::plan::{Order, Plan};

/// A longer chain of operations after a guard is not worth computing twice.
const MAX_CHAIN: u8 = 12;
pub(super) const MAX_STRIDE: u64 = 1 << 24;
/// An operation in which the lanes see each other. Whoever widens the function gives it its meaning.
pub(super) const ACROSS: Op = Op::Intrinsic("across lanes");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    Unknown,
    /// Lane `i` is lane 0 plus `i * stride`.
    Linear {
        stride: i64,
        /// If not 0, that holds only while nothing wraps or is clamped, which can be tested at run
        /// time. It is the number of operations from the first such one to here.
        chain: u8,
    },
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Linear { stride: 0, chain: 0 };

    pub fn exact(stride: i64) -> Shape {
        Shape::Linear { stride, chain: 0 }
    }

    /// The stride, if it holds without any test.
    pub fn exact_stride(self) -> Option<i64> {
        match self {
            Shape::Linear { stride, chain: 0 } => Some(stride),
            _ => None,
        }
    }

    fn join(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Unknown, known) | (known, Shape::Unknown) => known,
            _ if self == other => self,
            _ => Shape::Varying,
        }
    }
}

/// What the caller knows of a parameter.
#[derive(Clone, Copy)]
pub(crate) struct Seed {
    pub shape: Shape,
    /// Whether it is a number up to 2048, or a pointer to memory that 32 bits can span.
    pub is_small: bool,
}

pub(crate) struct Shapes<'a> {
    pub function: &'a Function,
    pub order: Order,
    pub plan: Plan,
    /// For each block, whether its branch is on a value that is not uniform.
    pub divides: Vec<bool>,
    /// For each instruction its block; 0 for anything else.
    pub home: SecondaryMap<Value, usize>,
    /// The values that are used outside their loop.
    pub escaping: FxHashSet<Value>,
    pub small_parameters: Vec<Value>,
    shapes: SecondaryMap<Value, Shape>,

    pointer_bits: u32,
    lanes: u32,
}

impl<'a> Shapes<'a> {
    pub fn new(
        function: &'a Function,
        seeds: impl Iterator<Item = Seed>,
        pointer_bits: u32,
        lanes: u32,
    ) -> Shapes<'a> {
        let order = Order::new(function);
        let divides = vec![false; order.blocks.len()];
        let plan = Plan::new(&order, &divides);
        let (mut home, mut shapes) =
            (SecondaryMap::new(), SecondaryMap::with_default(Shape::UNIFORM));
        for (place, &block) in order.blocks.iter().enumerate() {
            for &value in &function.blocks[block] {
                (home[value], shapes[value]) = (place, Shape::Unknown);
            }
        }
        let mut small_parameters = Vec::new();
        for (&parameter, seed) in function.params.iter().zip(seeds) {
            shapes[parameter] = seed.shape;
            small_parameters.extend(seed.is_small.then_some(parameter));
        }
        let escaping = FxHashSet::default();
        let mut this = Shapes {
            function,
            order,
            plan,
            divides,
            home,
            escaping,
            small_parameters,
            shapes,
            pointer_bits,
            lanes,
        };
        let leaves = |&(value, block): &(Value, usize)| this.leaves_loop(value, block);
        this.escaping = this.uses().filter(leaves).map(|it| it.0).collect();
        loop {
            while this.propagate() {}
            let divides: Vec<_> =
                (0..this.divides.len()).map(|it| this.branch_varies(it)).collect();
            if divides == this.divides {
                return this;
            }
            // A branch that has divided stays so, which is what ends the search.
            this.divides.iter_mut().zip(divides).for_each(|(old, new)| *old |= new);
            this.plan = Plan::new(&this.order, &this.divides);
        }
    }

    /// Every operand, with the block in which it is read.
    pub fn uses(&self) -> impl Iterator<Item = (Value, usize)> {
        self.function.instructions().flat_map(move |user| {
            let node = &self.function[user];
            node.args.iter().enumerate().map(move |(index, &operand)| match &node.op {
                Op::Phi(sources) => (operand, self.order.place[sources[index]]),
                _ => (operand, self.home[user]),
            })
        })
    }

    /// Whether `block` is outside the loop in which `value` is defined.
    pub fn leaves_loop(&self, value: Value, block: usize) -> bool {
        self.order.loops_left(self.home[value], block).next().is_some()
    }

    /// Whether the lanes that read `value` in `block` may have it from different iterations.
    pub fn is_staggered(&self, value: Value, block: usize) -> bool {
        self.order.loops_left(self.home[value], block).any(|it| self.plan.mask_owner(it) == it)
    }

    /// The shape of `value` as `block` sees it.
    pub fn at(&self, value: Value, block: usize) -> Shape {
        if self.is_staggered(value, block) { Shape::Varying } else { self.shapes[value] }
    }

    pub fn terminator(&self, block: usize) -> &'a Node {
        &self.function[self.function.terminator(self.order.blocks[block])]
    }

    fn branch_varies(&self, block: usize) -> bool {
        let condition = self.terminator(block).args.first();
        self.divides[block] || condition.is_some_and(|&it| self.at(it, block) != Shape::UNIFORM)
    }

    fn propagate(&mut self) -> bool {
        let mut changed = false;
        for block in 0..self.order.blocks.len() {
            for &value in &self.function.blocks[self.order.blocks[block]] {
                let old = self.shapes[value];
                if old != Shape::Varying {
                    self.shapes[value] = old.join(self.infer(value, block));
                    changed |= self.shapes[value] != old;
                }
            }
        }
        changed
    }

    fn infer(&self, value: Value, block: usize) -> Shape {
        let node = &self.function[value];
        let operands = || node.args.iter().map(|&operand| self.at(operand, block));
        match &node.op {
            Op::Phi(sources) => {
                let arrival = |(source, &operand): (&_, &Value)| {
                    let source = self.order.place[*source];
                    match self.at(operand, source) {
                        _ if self.plan.waiting[source].contains(&block) => Shape::Varying,
                        Shape::Linear { chain: 1.., .. } => Shape::Varying,
                        shape => shape,
                    }
                };
                sources.iter().zip(&node.args).map(arrival).fold(Shape::Unknown, Shape::join)
            }
            op if *op == ACROSS => Shape::Varying,
            Op::Call(_) if !node.op.is_pure() => Shape::Varying,
            Op::Atomic(..) | Op::CompareExchange(_) | Op::Alloca { .. } => Shape::Varying,
            Op::Warp(WarpOp::Ballot) if operands().next() == Some(Shape::UNIFORM) => Shape::UNIFORM,
            _ if operands().any(|it| it == Shape::Unknown) => Shape::Unknown,
            _ if operands().all(|it| it == Shape::UNIFORM) => Shape::UNIFORM,
            _ => self.linear(value, block).unwrap_or(Shape::Varying),
        }
    }

    fn bits(&self, ty: Type) -> Option<u32> {
        match ty {
            Type::Scalar(Scalar::Int(bits @ 8..=64)) => Some(bits.into()),
            Type::Scalar(Scalar::Pointer(_)) => Some(self.pointer_bits),
            _ => None,
        }
    }

    fn linear(&self, value: Value, block: usize) -> Option<Shape> {
        use BinaryOp::*;
        let (node, mut chain, mut strides) = (&self.function[value], 0, [0; 3]);
        let bits = self.bits(node.ty)?;
        for (stride, &operand) in strides.iter_mut().zip(&node.args) {
            let Shape::Linear { stride: own, chain: length } = self.at(operand, block) else {
                return None;
            };
            (*stride, chain) = (own, chain.max(length));
        }
        let constant = || self.function.as_signed(node.args[1]);
        let keeps_width = || self.bits(self.function[node.args[0]].ty) == Some(bits);
        let stride = match (&node.op, strides) {
            (Op::Binary(Add), [left, right, _]) => left + right,
            (Op::Binary(Or), [left, right, _]) if node.flags.contains(Flags::DISJOINT) => {
                left + right
            }
            (Op::Binary(Sub), [left, right, _]) => left - right,
            (Op::Binary(Mul), [left, ..]) => left.checked_mul(constant()?)?,
            (Op::Binary(Shl), [left, ..]) => {
                left << constant().filter(|&it| (0..bits.min(32).into()).contains(&it))?
            }
            (&Op::Offset { stride }, [base, index, _]) => {
                index.checked_mul(stride as i64)?.checked_add(base)?
            }
            (Op::Cast(CastOp::Trunc | CastOp::AddressSpace { .. }) | Op::Freeze, [own, ..]) => own,
            (Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr), [own, ..]) if keeps_width() => own,
            (Op::Select, [0, left, right]) if left == right && chain == 0 => left,
            (Op::Cast(CastOp::SExt | CastOp::ZExt), [own, ..]) => own,
            (Op::Binary(And), [own @ 1..=i64::MAX, 0, _]) if bits <= 32 => {
                constant().filter(|&mask| mask > 0 && mask & (mask + 1) == 0).map(|_| own)?
            }
            (
                Op::Binary(UMin | UMax | SMin | SMax),
                [own @ 1..=i64::MAX, 0, _] | [0, own @ 1..=i64::MAX, _],
            ) if bits <= 32 => own,
            _ => return None,
        };
        let chain = if chain > 0 || self.needs_guard(value) { chain + 1 } else { 0 };
        // The lanes must span less than half the type, or a wrap could go unnoticed.
        let span = stride.unsigned_abs().saturating_mul(self.lanes.into());
        let is_small = stride.unsigned_abs() < MAX_STRIDE && span < 1 << (bits - 1);
        let is_testable =
            chain == 0 || stride != 0 && chain <= MAX_CHAIN && !self.escaping.contains(&value);
        (is_small && is_testable).then_some(Shape::Linear { stride, chain })
    }

    /// Whether this operation may break the pattern of a linear operand.
    pub fn needs_guard(&self, value: Value) -> bool {
        use BinaryOp::*;
        let node = &self.function[value];
        match node.op {
            Op::Cast(CastOp::SExt | CastOp::ZExt) => !self.is_small(node.args[0]),
            Op::Binary(And | UMin | UMax | SMin | SMax) => true,
            _ => false,
        }
    }

    /// Whether an integer is known to be non-negative in every lane, active or not.
    pub fn is_small(&self, value: Value) -> bool {
        let bits = self.bits(self.function[value].ty);
        bits.zip(self.ceiling(value, 5)).is_some_and(|(bits, ceiling)| ceiling < 1 << (bits - 1))
    }

    fn ceiling(&self, value: Value, depth: u32) -> Option<u64> {
        let node = &self.function[value];
        let operand = |index: usize| self.ceiling(node.args[index], depth.checked_sub(1)?);

        match node.op {
            Op::Const(_) => self.function.as_bits(value),
            Op::Param if self.small_parameters.contains(&value) => Some(2048),
            Op::Binary(BinaryOp::Add | BinaryOp::Or) => operand(0)?.checked_add(operand(1)?),
            Op::Binary(BinaryOp::Mul) => operand(0)?.checked_mul(operand(1)?),
            Op::Binary(BinaryOp::Shl) => operand(0)?.checked_mul(1 << operand(1)?.min(63)),
            Op::Binary(BinaryOp::And) => self.function.as_bits(node.args[1]),
            _ => None,
        }
    }
}
