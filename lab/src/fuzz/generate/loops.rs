//! Writes seeded loops with real dependences, for the loop vectoriser.
//!
//! Each is a function of four arrays, of which three overlap in many ways and the fourth ends at a
//! protected page. Counters stay within 90 of zero, so every index is in bounds. `loops.ll` runs it.

use rand::Rng;
use trilane_ir::BinaryOp::*;
use trilane_ir::IntPredicate::*;
use trilane_ir::{
    Access, BinaryOp, Block, Build, CastOp, Flags, FloatPredicate, Function, FunctionFlags, Op,
    Origin, Signature, Type, Value,
};

use super::Writer;

const LOOPS: usize = 8;

/// A variable on the stack, which the optimiser turns into phis.
type Variable = (Value, Type);

#[derive(Clone, Copy)]
struct Array {
    base: Value,
    ty: Type,
    /// The usual factor of the counter in its index.
    stride: i32,
}

struct Body<'w> {
    w: &'w mut Writer,
    arrays: Vec<Array>,
    /// The array that ends at the page, and whether it is searched.
    edge: Array,
    is_search: bool,
    /// The counter, the number of the trip, and the counter of an inner loop.
    counter: Value,
    trip: Value,
    inner: Option<Value>,
    /// A step of 1 or 2, and a row of 0, 13 or 26, which only the run shows.
    unknowns: [Value; 2],
    /// The variables that expressions read, and those that only their own statement does.
    shared: Vec<Variable>,
    results: Vec<Variable>,
    exit: Block,
    /// Whether a pragma overrules the cost model, and so lets floats be summed in any order.
    is_forced: bool,
}

pub(super) fn generate(w: &mut Writer) {
    let loops = Vec::from_iter((0..LOOPS).map(|_| {
        let (size, stride) = one_loop(w);
        (
            w.module.add_internal("loop", std::mem::take(&mut w.function).into(), Origin::UNKNOWN),
            size,
            stride,
        )
    }));
    w.function = Function::new(Signature::new([], Type::I32), Origin::UNKNOWN);
    w.block = w.function.add_block();
    w.call_named("prepare", &[]);
    for (symbol, size, stride) in loops {
        let arguments =
            [w.symbol(symbol), w.number(Type::I32, size), w.number(Type::I32, size * stride)];
        w.call_named("try", &arguments);
    }
    let zero = w.number(Type::I32, 0);
    w.effect(Op::Return, &[zero]);
    let main = std::mem::take(&mut w.function).into();
    w.module.add(trilane_ir::Global::new("main", main, Origin::UNKNOWN));
}

/// Gives the size and the stride of its fourth array.
fn one_loop(w: &mut Writer) -> (i32, i32) {
    let mut signature =
        Signature::new([Type::PTR; 4].into_iter().chain([Type::I32; 3]), Type::Void);
    signature.attributes.flags |= FunctionFlags::NOINLINE;
    w.function = Function::new(signature, Origin::UNKNOWN);
    let ([entry, header, exit], parameters) =
        ([(); 3].map(|()| w.function.add_block()), w.function.params.clone());
    let (count, unknowns) = (parameters[4], [parameters[5], parameters[6]]);
    w.block = entry;
    let table = w.global("table");
    let middle = w.field(table, 4096);
    // Arrays that are alike meet at exact distances, which is where a test can be out by one.
    let are_alike = w.random.random_bool(0.4);
    let mut array = |base, strides: &[i32]| {
        if are_alike {
            return Array { base, ty: Type::I32, stride: 1 };
        }
        let ty = w.pick(&[Type::I8, Type::int(16), Type::I32, Type::I32, Type::I32, Type::I64]);
        Array { base, ty: if base == middle { Type::I32 } else { ty }, stride: w.pick(strides) }
    };
    let arrays = [parameters[0], parameters[1], parameters[2], middle]
        .map(|it| array(it, &[1, 1, 1, 1, -1, 2, 3, -2]))
        .into();
    let (mut edge, is_search) = (array(parameters[3], &[1, 1, 2, 3]), w.random.random_bool(0.15));
    if is_search {
        edge.stride = 1;
    }
    let (is_forced, ty) =
        (w.random.random_bool(0.6), w.pick(&[Type::I32, Type::I32, Type::I64, Type::int(16)]));
    let mut b = Body {
        w,
        arrays,
        edge,
        is_search,
        counter: count,
        trip: count,
        inner: None,
        unknowns,
        shared: Vec::new(),
        results: Vec::new(),
        exit,
        is_forced,
    };

    let (step, start) = (b.w.pick(&[1, 1, 1, 2, -1, -2, 0]), b.w.pick(&[0, 0, 1, 5]));
    let size = if step == 0 { b.w.sext(unknowns[0], ty) } else { b.w.number(ty, step) };
    let trips = b.w.add(count, if is_search { 5 } else { 0 });
    let trips = b.w.sext(trips, ty);
    let distance = b.w.mul(trips, size);
    let bound = b.w.add(distance, start);
    let (counter, trip) = (b.variable(ty, start), b.variable(Type::I32, 0));
    b.shared = vec![b.variable(Type::I32, 7), b.variable(Type::I32, -1)];
    let any = b.w.compare(Sgt, count, 0);
    b.w.branch(any, header, exit);

    b.w.block = header;
    let (now, number) = (b.get(counter), b.get(trip));
    (b.counter, b.trip) = (now, number);
    if is_search {
        let element = b.load_edge();
        let is_end = b.w.compare(Eq, element, 0);
        b.leave_if(is_end);
    }
    (0..b.w.random.random_range(1..=3)).for_each(|_| b.statement(0));
    let (next, following) = (b.exact(Add, now, size), b.exact(Add, number, 1));
    b.set(counter, next);
    b.set(trip, following);
    let more = match (b.w.random.random_range(0..3), step) {
        (0, _) if step != 0 => {
            let narrow = b.w.pick(&[ty, Type::int(16)]);
            let (next, bound) = (b.w.trunc(next, narrow), b.in_entry(|w| w.trunc(bound, narrow)));
            b.w.compare(Ne, next, bound)
        }
        _ if step < 0 => b.w.compare(Sgt, next, bound),
        (1, _) => b.w.compare(Ult, next, bound),
        _ => {
            let last = b.in_entry(|w| w.add(bound, -1));
            b.w.compare(Sle, next, last)
        }
    };
    let latch = b.w.effect(Op::Branch([header, exit], None), &[more]);
    b.w.function[latch].flags.set(Flags::REASSOC, is_forced);

    b.w.block = exit;
    for variable in [&b.shared[..], &b.results, &[counter]].concat() {
        let (value, place) = (b.get(variable), b.variable(Type::I64, 0));
        let bits = b.w.to_bits(value);
        let wide = b.w.zext(bits, Type::I64);
        b.set(place, wide);
        let words = b.w.number(Type::I32, 2);
        b.w.call_named("absorb", &[place.0, words]);
    }
    b.w.effect(Op::Return, &[]);
    (b.w.module.size_of(b.edge.ty) as i32, b.edge.stride)
}

impl Body<'_> {
    fn in_entry<R>(&mut self, write: impl FnOnce(&mut Writer) -> R) -> R {
        let here = std::mem::replace(&mut self.w.block, self.w.function.entry());
        let written = write(self.w);
        self.w.block = here;
        written
    }

    fn variable(&mut self, ty: Type, start: i32) -> Variable {
        self.in_entry(|w| {
            let one = w.number(Type::I32, 1);
            let address =
                w.emit(Op::Alloca { size: w.module.size_of(ty), align: 8 }, Type::PTR, &[one]);
            let start =
                if ty.is_float() { w.number(ty, f64::from(start)) } else { w.number(ty, start) };
            w.store(address, start, Access::aligned(8));
            (address, ty)
        })
    }

    /// A variable that is hashed after the loop, and its value now.
    fn result(&mut self, ty: Type, start: i32) -> (Variable, Value) {
        let variable = self.variable(ty, start);
        self.results.push(variable);
        (variable, self.get(variable))
    }

    fn get(&mut self, (address, ty): Variable) -> Value {
        self.w.load(ty, address, Access::aligned(8))
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.w.store(variable.0, value, Access::aligned(8));
    }

    /// An operation that does not wrap, and mostly says so.
    fn exact(&mut self, op: BinaryOp, left: Value, right: impl trilane_ir::Operand) -> Value {
        let value = self.w.binary(op, left, right);
        let promises = self.w.random.random_bool(0.93);
        self.w.function[value].flags.set(Flags::NSW, promises);
        value
    }

    fn leave_if(&mut self, condition: Value) {
        let rest = self.w.function.add_block();
        self.w.branch(condition, self.exit, rest);
        self.w.block = rest;
    }

    fn element(&mut self, base: Value, ty: Type, index: Value) -> (Value, Type, Access) {
        let size = self.w.module.size_of(ty);
        (self.w.offset(base, index, size), ty, Access::aligned(size.min(4) as u32))
    }

    fn edge_place(&mut self) -> (Value, Type, Access) {
        let index = self.exact(Mul, self.trip, self.edge.stride);
        self.element(self.edge.base, self.edge.ty, index)
    }

    fn load_edge(&mut self) -> Value {
        let (address, ty, access) = self.edge_place();
        self.w.load(ty, address, access)
    }

    fn place(&mut self) -> (Value, Type, Access) {
        let Array { base, ty, stride } =
            self.arrays[self.w.random.random_range(0..self.arrays.len())];
        let [step, row] = self.unknowns.map(|it| self.w.sext(it, self.w.function[self.counter].ty));
        let mut index = match self.w.random.random_range(0..24) {
            0..=2 if !self.is_search => return self.edge_place(),
            3 => self.exact(Mul, self.counter, step),
            4 => {
                let stride = self.w.pick(&[0, 1, -1, 4]);
                self.exact(Mul, self.counter, stride)
            }
            5 => {
                let any = self.expression(1);
                let index = self.w.and(any, 15);
                return self.element(base, ty, index);
            }
            _ => self.exact(Mul, self.counter, stride),
        };
        if let Some(inner) = self.inner.filter(|_| self.w.random.random_bool(0.8)) {
            let inner = self.w.sext(inner, self.w.function[index].ty);
            let width = self.w.pick(&[0, 0, 1, 8, 16, 48, 48]);
            let rows = if width == 0 {
                self.exact(Mul, inner, row)
            } else {
                self.exact(Mul, inner, width)
            };
            index = self.exact(Add, index, rows);
        }
        let shift = self.w.pick(&[0, 0, 0, 0, 1, -1, 2, -3, 7, -8, 15, -16, 16, 33]);
        let index = self.exact(Add, index, shift);
        self.element(base, ty, index)
    }

    /// An `i32`.
    fn expression(&mut self, depth: u32) -> Value {
        let signed = self.w.random.random();
        match self.w.random.random_range(if depth >= 2 { 0..8 } else { 0..16 }) {
            0 => self.w.sext(self.counter, Type::I32),
            1 => {
                let variable = self.w.pick(&self.shared.clone());
                self.get(variable)
            }
            2..=9 => {
                let (address, ty, access) = self.place();
                let loaded = self.w.load(ty, address, access);
                let high = if ty == Type::I64 { self.w.lshr(loaded, 17) } else { loaded };
                self.w.resize(high, Type::I32, signed)
            }
            10 => {
                let (condition, yes, no) =
                    (self.condition(), self.expression(depth + 1), self.expression(depth + 1));
                self.w.select(condition, yes, no)
            }
            11 => {
                let ty = self.w.pick(&[Type::F32, Type::F64]);
                let (left, right, op) = (
                    self.float(ty, depth + 1),
                    self.float(ty, depth + 1),
                    self.w.pick(&[FAdd, FSub, FMul, FDiv]),
                );
                let right = self.w.fadd(right, 0.5);
                let result = self.w.binary(op, left, right);
                self.w.cast(CastOp::FpToSi, result, Type::I32)
            }
            _ => {
                let (left, right) = (self.expression(depth + 1), self.expression(depth + 1));
                let op = self.w.pick(&[Add, Add, Sub, Mul, Xor, Xor, SMin, UMax, UDiv]);
                let right = self.w.or(right, u32::from(op == UDiv));
                self.w.binary(op, left, right)
            }
        }
    }

    /// A whole number of at most 512 in size, so that many are equal.
    fn float(&mut self, ty: Type, depth: u32) -> Value {
        let (any, shift) = (self.expression(depth), self.w.pick(&[22, 29]));
        let spread = self.w.mul(any, 0x9e37_79b9_u32);
        let small = self.w.ashr(spread, shift);
        self.w.cast(CastOp::SiToFp, small, ty)
    }

    /// It holds on about half of the trips, or on few.
    fn condition(&mut self) -> Value {
        let (any, mask) = (self.expression(2), self.w.pick(&[1, 2, 7, 31]));
        let low = self.w.and(any, mask);
        self.w.compare(Eq, low, mask)
    }

    fn branch(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        let [yes, no, join] = [(); 3].map(|()| self.w.function.add_block());
        self.w.branch(condition, yes, no);
        for block in [yes, no] {
            self.w.block = block;
            arm(self, block == yes);
            self.w.jump(join);
        }
        self.w.block = join;
    }

    fn store(&mut self, (address, ty, access): (Value, Type, Access)) {
        let any = self.expression(0);
        let value = self.w.sext(any, ty);
        let value = if ty == Type::I64 { self.w.mul(value, 0x1_0000_0003_i64) } else { value };
        self.w.store(address, value, access);
    }

    fn statement(&mut self, depth: u32) {
        match self.w.random.random_range(0..20) {
            0..=2 if depth < 2 => {
                let (condition, has_else) = (self.condition(), self.w.random.random_bool(0.4));
                self.branch(condition, |b, is_first| {
                    _ = (is_first || has_else).then(|| b.statement(depth + 1))
                });
            }
            3..=4 if self.inner.is_none() && depth < 2 => self.inner_loop(depth),
            5 if depth == 0 => {
                let (first, second) = (self.condition(), self.condition());
                let both = self.w.and(first, second);
                self.leave_if(both);
            }
            6..=7 => {
                let (variable, value) = (self.w.pick(&self.shared.clone()), self.expression(1));
                let (old, op) =
                    (self.get(variable), self.w.pick(&[None, None, Some(Add), Some(Xor)]));
                let new = op.map_or(value, |op| self.w.binary(op, old, value));
                self.set(variable, new);
            }
            8..=9 => self.reduction(),
            10..=11 => self.choice(),
            13 => self.best_index(),
            12 if self.inner.is_none() => {
                let (condition, Array { base, ty, .. }) =
                    (self.condition(), self.arrays[self.w.random.random_range(0..4)]);
                let (cursor, index) = self.result(Type::I32, 0);
                self.branch(condition, |b, keeps| {
                    if keeps {
                        let (place, next) = (b.element(base, ty, index), b.exact(Add, index, 1));
                        b.store(place);
                        b.set(cursor, next);
                    }
                });
            }
            _ => {
                let place = self.place();
                self.store(place);
            }
        }
    }

    fn inner_loop(&mut self, depth: u32) {
        let last = match self.w.random.random_range(0..3) {
            0 => self.w.add(self.unknowns[0], 1),
            kind => {
                let any = if kind == 1 { self.trip } else { self.expression(2) };
                self.w.and(any, 3)
            }
        };
        let (variable, zero) = (self.variable(Type::I32, 0), self.w.number(Type::I32, 0));
        let [header, after] = [(); 2].map(|()| self.w.function.add_block());
        self.set(variable, zero);
        self.w.jump(header);
        self.w.block = header;
        let now = self.get(variable);
        self.inner = Some(now);
        (0..self.w.random.random_range(1..=2)).for_each(|_| self.statement(depth + 1));
        let next = self.exact(Add, now, 1);
        self.set(variable, next);
        let more = self.w.compare(Sle, next, last);
        self.w.branch(more, header, after);
        (self.inner, self.w.block) = (None, after);
    }

    fn reduction(&mut self) {
        let ty = self.w.pick(&[Type::I32, Type::I32, Type::I64, Type::I8, Type::F32, Type::F64]);
        let (variable, old) = self.result(ty, 3);
        let new = if ty.is_float() {
            let (term, factor) = (self.float(ty, 1), if self.is_forced { 1.0 } else { 0.37 });
            let (term, op) = (self.w.fmul(term, factor), self.w.pick(&[FAdd, FAdd, FSub]));
            self.w.binary(op, old, term)
        } else {
            let (any, op) =
                (self.expression(1), self.w.pick(&[Add, Add, Sub, Mul, Xor, Or, And, SMax, UMin]));
            let term = self.w.sext(any, ty);
            self.w.binary(op, old, term)
        };
        self.set(variable, new);
    }

    /// `if (x[trip] < x[best]) best = trip`.
    fn best_index(&mut self) {
        let (Array { base, ty, .. }, (place, best)) =
            (self.arrays[self.w.random.random_range(0..4)], self.result(Type::I32, 2));
        let [offered, known] = [self.trip, best].map(|index| {
            let (address, ty, access) = self.element(base, ty, index);
            self.w.load(ty, address, access)
        });
        let holds = self.w.pick(&[Slt, Ule, Sgt]);
        let wins = self.w.compare(holds, offered, known);
        let best = self.w.select(wins, self.trip, best);
        self.set(place, best);
    }

    /// The best value so far with its index, or the last index that passed a test.
    fn choice(&mut self) {
        let ty = self.w.pick(&[Type::I32, Type::F32, Type::F64]);
        let ((key, best), (place, index)) = (self.result(ty, 0), self.result(Type::I32, -1));
        let offered = self.float(if ty.is_float() { ty } else { Type::F32 }, 2);
        let offered = self.w.cast(CastOp::FpToSi, offered, ty);
        let wins = match self.w.random.random_range(0..4) {
            0 => self.condition(),
            _ if ty.is_float() => {
                let holds = FloatPredicate::from_bits_truncate(self.w.pick(&[2, 3, 4, 5, 10]));
                self.w.compare_floats(holds, offered, best)
            }
            _ => {
                let holds = self.w.pick(&[Sgt, Sge, Slt, Sle, Ugt]);
                self.w.compare(holds, offered, best)
            }
        };
        let trip = self.trip;
        if self.w.random.random() {
            return self.branch(wins, |b, wins| {
                _ = wins.then(|| [b.set(key, offered), b.set(place, trip)])
            });
        }
        let (best, index) = (self.w.select(wins, offered, best), self.w.select(wins, trip, index));
        self.set(key, best);
        self.set(place, index);
    }
}
