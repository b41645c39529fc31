//! The forms of values, and the instructions that are not accesses to memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trilane_ir::{AtomicOp, BinaryOp, Build, CastOp, IntPredicate, Node, Op, Type, UnaryOp, Value};

use super::super::shape::Shape;
use super::{Forms, Widener};

type Operands = SmallVec<[Value; 4]>;

impl Widener<'_, '_> {
    /// Records what stands for `value`: a vector if it varies, and else lane 0.
    pub fn define(&mut self, value: Value, result: Value) {
        let (shape, is_scalar) =
            (self.shape(value), matches!(self.source[value].ty, Type::Scalar(_)));
        let forms = match shape {
            Shape::Varying => Forms { scalar: None, vector: Some(result) },
            // Made here in case a loop wants it. If none does, it is dead code.
            _ => {
                let stride = shape.exact_stride().filter(|_| is_scalar);
                Forms {
                    scalar: Some(result),
                    vector: stride.map(|it| self.processor.spread(self.builder, result, it)),
                }
            }
        };
        self.forms.insert(value, forms);
        if self.shapes.escaping.contains(&value) {
            let scalar = forms.scalar.map(|it| self.builder.local_with(it));
            let vector = forms.vector.map(|mut lanes| {
                let variable = self.builder.local(self.builder.ty(lanes));
                if self.staggered.contains(&value) {
                    let earlier = self.builder.get(variable);
                    lanes = self.builder.select(self.mask(), lanes, earlier);
                }
                self.builder.set(variable, lanes);
                variable
            });
            self.kept.insert(value, Forms { scalar, vector });
        }
    }

    /// Lane 0 of a linear value.
    pub fn scalar(&mut self, value: Value) -> Value {
        if let Some(constant) = self.source.as_constant(value) {
            return self.builder.function.constant(self.source[value].ty, constant.clone());
        }
        match self.shapes.leaves_loop(value, self.here) {
            true => self.builder.get(self.kept[&value].scalar.expect("it is linear")),
            false => self.forms[&value].scalar.expect("it is linear"),
        }
    }

    /// All lanes of a value.
    pub fn vector(&mut self, value: Value) -> Value {
        self.vector_among(value, &mut FxHashMap::default())
    }

    /// `made` has the guarded values that have just been computed again.
    fn vector_among(&mut self, value: Value, made: &mut FxHashMap<Value, Value>) -> Value {
        let order = &self.shapes.order;
        let depth = |block: usize| order.loops.depth(order.blocks[block]);
        let is_outside = self.shapes.leaves_loop(value, self.here);
        let is_invariant = self.source.as_constant(value).is_none()
            && !is_outside
            && depth(self.shapes.home[value]) < depth(self.here);
        match self.shape(value) {
            Shape::Linear { stride, chain: 0 } if self.is_cold || !is_invariant => {
                let first = self.scalar(value);
                self.processor.spread(self.builder, first, stride)
            }
            Shape::Linear { chain: 1.., .. } => made.get(&value).copied().unwrap_or_else(|| {
                let node = &self.source[value];
                let operands = node.args.iter().map(|&it| self.vector_among(it, made)).collect();
                let lanes = self.repeat(node, self.wide(node.ty), operands);
                *made.entry(value).or_insert(lanes)
            }),
            _ if is_outside => {
                self.builder.get(self.kept[&value].vector.expect("it is no aggregate"))
            }
            _ => self.forms[&value].vector.expect("it is no aggregate"),
        }
    }

    /// The same operation on other operands. Promises about integers need not hold for lanes that
    /// are off, so they are dropped.
    fn repeat(&mut self, node: &Node, ty: Type, args: Operands) -> Value {
        let flags = if node.ty.is_float() { node.flags } else { Default::default() };
        let node = Node { op: node.op.clone(), ty, args, flags, origin: node.origin };
        self.builder.insert(node)
    }

    /// The conditions under which a linear value really is.
    pub(super) fn guards(&mut self, value: Value) -> Vec<Value> {
        let (mut guards, mut work, mut next) = (Vec::new(), vec![value], 0);
        while let Some(&value) = work.get(next) {
            next += 1;
            let Shape::Linear { stride, chain: 1.. } = self.shape(value) else { continue };
            for operand in &self.source[value].args {
                if !work.contains(operand) {
                    work.push(*operand);
                }
            }
            if self.shapes.needs_guard(value) {
                self.guard(
                    &self.source[value],
                    stride * i64::from(self.processor.lanes - 1),
                    &mut guards,
                );
            }
        }
        guards
    }

    /// Adds the tests that one operation treats all lanes alike. `span` is from first to last.
    fn guard(&mut self, node: &Node, span: i64, guards: &mut Vec<Value>) {
        use IntPredicate::*;
        let is_second = self.shape(node.args[0]) == Shape::UNIFORM;
        let first = self.scalar(node.args[usize::from(is_second)]);
        let bits = self.builder.ty(first).int_bits().unwrap_or(64);
        let (signed, bound) = match node.op {
            // The bits that may be wrong are no part of an address.
            Op::Cast(_) if bits >= self.processor.address_bits => return,
            Op::Cast(cast) => (cast == CastOp::SExt, None),
            Op::Binary(BinaryOp::And) => {
                let mask = self.source.as_signed(node.args[1]).unwrap_or(0);
                let low = self.builder.and(first, mask);
                return guards.push(self.builder.compare(Sle, low, mask - span));
            }
            _ => {
                let is = |ops: [BinaryOp; 2]| ops.into_iter().any(|op| node.op == Op::Binary(op));
                let bound = self.scalar(node.args[usize::from(!is_second)]);
                let is_ceiling = is([BinaryOp::SMin, BinaryOp::UMin]);
                (is([BinaryOp::SMin, BinaryOp::SMax]), Some((bound, is_ceiling)))
            }
        };
        let [at_most, at_least] = if signed { [Sle, Sge] } else { [Ule, Uge] };
        let least = if signed { -1_i64 << (bits - 1) } else { 0 };
        guards.push(match span > 0 {
            true => self.builder.compare(at_most, first, !least - span),
            false => self.builder.compare(at_least, first, least - span),
        });
        guards.extend(bound.map(|(bound, is_ceiling)| match is_ceiling {
            true => {
                let last = self.builder.add(first, span);
                self.builder.compare(at_most, last, bound)
            }
            false => self.builder.compare(at_least, first, bound),
        }));
    }

    pub(super) fn instruction(&mut self, value: Value) -> Option<Value> {
        let node = &self.source[value];
        let on_scalars = node.args.iter().all(|&it| matches!(self.source[it].ty, Type::Scalar(_)));
        match (&node.op, self.shape(value)) {
            (_, Shape::Linear { stride, .. }) => Some(self.first_lane(node, stride)),
            (&(Op::Load(access) | Op::Store(access)), _) if self.is_vector_access(node, access) => {
                self.access(value, access)
            }
            (
                &Op::Atomic(
                    AtomicOp::Binary(
                        op @ (BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor | BinaryOp::UMax),
                    ),
                    _,
                ),
                _,
            ) if !self.used.contains(&value) && self.shape(node.args[0]) == Shape::UNIFORM => {
                let (lanes, zero) =
                    (self.vector(node.args[1]), self.builder.number(self.wide(node.ty), 0));
                let active = self.builder.select(self.mask(), lanes, zero);
                let args = [
                    self.scalar(node.args[0]),
                    self.builder.emit(Op::Reduce(op), node.ty, &[active]),
                ];
                self.repeat(node, node.ty, args[..].into());
                None
            }
            _ if let Some(result) = self.in_software(node) => Some(result),
            (Op::Call(_) | Op::Intrinsic(_), _) => self.one_lane_at_a_time(node),
            _ if self.processor.computes_on_soft(self.source, node) => {
                self.one_lane_at_a_time(node)
            }
            (op, _) if op.is_pure() && on_scalars => Some(self.lane_by_lane(node)),
            _ => self.one_lane_at_a_time(node),
        }
    }

    fn first_lane(&mut self, node: &Node, stride: i64) -> Value {
        let args: Operands = node.args.iter().map(|&it| self.scalar(it)).collect();
        let varies = |it: &Value| self.shape(*it) != Shape::UNIFORM;
        match node.op {
            // The operands need not be disjoint in lane 0, if that is off.
            Op::Binary(BinaryOp::Or) if stride != 0 || node.args.iter().any(varies) => {
                self.builder.add(args[0], args[1])
            }
            _ => self.repeat(node, node.ty, args),
        }
    }

    fn lane_by_lane(&mut self, node: &Node) -> Value {
        use BinaryOp::*;
        let mut args = Operands::new();
        for (index, &operand) in node.args.iter().enumerate() {
            let may_be_scalar = index == 0 && matches!(node.op, Op::Select | Op::Offset { .. });
            args.push(match may_be_scalar && self.shape(operand) == Shape::UNIFORM {
                true => self.scalar(operand),
                false => self.vector(operand),
            });
        }
        if matches!(node.op, Op::Binary(UDiv | SDiv | URem | SRem)) && !self.is_full() {
            let one = self.builder.number(self.wide(node.ty), 1);
            args[1] = self.builder.select(self.mask(), args[1], one);
        }
        self.repeat(node, self.wide(node.ty), args)
    }

    /// Runs the scalar instruction for each active lane, lowest first.
    fn one_lane_at_a_time(&mut self, node: &Node) -> Option<Value> {
        let what = match &node.op {
            Op::Call(_) => {
                self.source.as_symbol(node.args[0]).map_or("this call".to_owned(), |it| {
                    format!("the call of @{}", self.builder.module.globals[it].name)
                })
            }
            Op::Atomic(..) | Op::CompareExchange(_) => "this atomic".to_owned(),
            _ => "this instruction".to_owned(),
        };
        self.remark(format!("{what} runs one lane at a time"));
        let is_update = matches!(node.op, Op::Atomic(..) | Op::CompareExchange(_));
        let address = (is_update && self.shape(node.args[0]) != Shape::UNIFORM)
            .then(|| self.scattered(node.args[0]));
        let mut operands = Vec::new();
        for &operand in &node.args[usize::from(address.is_some())..] {
            let is_uniform = self.shape(operand) == Shape::UNIFORM;
            let form = if is_uniform { self.scalar(operand) } else { self.vector(operand) };
            operands.push((form, (!is_uniform).then_some(self.source[operand].ty)));
        }
        let result = (node.ty != Type::Void).then(|| {
            let nothing = self.builder.undef(self.wide(node.ty));
            self.builder.local_with(nothing)
        });
        let bits = self.bits(self.mask());
        let (remaining, [again]) = (self.builder.local_with(bits), self.builder.new_blocks());
        self.builder.enter(again);
        let bits = self.builder.get(remaining);
        let lane = self.builder.unary(UnaryOp::Cttz, bits);
        let (builder, processor) = (&mut *self.builder, self.processor);

        let mut args = Operands::from_iter(address.map(|(base, indices, scale)| {
            let index = builder.lane(indices, lane);
            builder.offset(base, index, scale.into())
        }));
        args.extend(
            operands
                .into_iter()
                .map(|(it, ty)| ty.map_or(it, |ty| processor.lane(builder, it, lane, ty))),
        );
        let one = self.repeat(node, node.ty, args);
        if let Some(result) = result {
            let lanes = self.processor.lanes;
            let (numbers, number) = (
                self.builder.series(self.wide(Type::I32), i64::from),
                self.builder.splat(lane, lanes),
            );
            let is_own = self.builder.compare(IntPredicate::Eq, numbers, number);
            let (new, old) = (processor.spread(self.builder, one, 0), self.builder.get(result));
            let all = self.builder.select(is_own, new, old);
            self.builder.set(result, all);
        }
        let lower = self.builder.add(bits, -1);
        let rest = self.builder.and(bits, lower);
        self.builder.set(remaining, rest);
        let any = self.builder.compare(IntPredicate::Ne, rest, 0);
        self.builder.leave_if(any, again);
        result.map(|result| self.builder.get(result))
    }
}
