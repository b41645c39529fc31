//! The function so far and the values at hand, with the ways to get one of any type.

use rand::{Rng, rngs::SmallRng};
use trilane_ir::CastOp::*;
use trilane_ir::{
    BinaryOp, Block, Build, Builder, Constant, FloatPredicate, Function, IntPredicate, Module, Op,
    Origin, Symbol, Type, Value,
};

use super::types::{Palette, lane_bits, pick, random_constant};

pub(in crate::fuzz) struct Writer {
    pub random: SmallRng,
    pub module: Module,
    pub function: Function,
    pub block: Block,
    pub(super) palette: Palette,
    /// The functions that later ones may call.
    pub(super) callees: Vec<Symbol>,
    /// The values that dominate the place being written.
    pub(super) available: Vec<Value>,
    /// Pointers to initialised windows of memory, each aligned to 64.
    pub(super) windows: Vec<Value>,
}

impl Build for &mut Writer {
    fn again(&mut self) -> impl Build {
        &mut **self
    }

    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R {
        look(&self.function)
    }

    fn pointer_bits(&self) -> u32 {
        self.module.pointer_bits
    }

    fn constant(self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }

    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value {
        Builder::at(&self.module, &mut self.function, self.block, Origin::UNKNOWN)
            .emit(op, ty, args)
    }
}

impl Writer {
    pub fn new(mut random: SmallRng, module: Module) -> Writer {
        let (palette, block) = (Palette::new(&mut random), Block::from_u32(0));
        let (function, callees, available, windows) = Default::default();
        Writer { random, module, function, block, palette, callees, available, windows }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(&mut self.random, choices)
    }

    /// The address of something that the module came with.
    pub fn global(&mut self, name: &str) -> Value {
        let symbol = self.module.find(name).expect("the support code has it");
        self.constant(
            Type::Scalar(trilane_ir::Scalar::Pointer(self.module.globals[symbol].space)),
            Constant::Address(symbol, 0),
        )
    }

    pub fn call_named(&mut self, name: &str, arguments: &[Value]) -> Value {
        let body = self.module.find(name).and_then(|it| self.module.globals[it].body());
        let (signature, callee) =
            (body.expect("it is defined").signature.clone(), self.global(name));
        self.call(signature, callee, arguments)
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.palette.any(&mut self.random)
    }

    pub(super) fn any_constant(&mut self, ty: Type) -> Value {
        let constant = random_constant(&mut self.random, ty);
        self.constant(ty, constant)
    }

    /// A value at hand, more likely a recent one.
    pub(super) fn any_value(&mut self) -> Value {
        let count = self.available.len();
        let among = if self.random.random() { count } else { count.min(4) };
        self.available[count - 1 - self.random.random_range(..among)]
    }

    /// A value of this type: one at hand, a conversion of one, or a constant.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        if self.available.is_empty() || self.random.random_bool(0.2) {
            return self.any_constant(ty);
        }
        let tries = [(); 12].map(|()| self.any_value());
        tries
            .into_iter()
            .find(|&it| self.ty(it) == ty)
            .unwrap_or_else(|| self.convert(tries[0], ty))
    }

    pub(super) fn convert(&mut self, value: Value, to: Type) -> Value {
        let value = self.reshape(value, to);
        let (from, signed) = (self.ty(value), self.random.random::<bool>());
        match (from.is_float(), to.is_float()) {
            (true, true) => {
                self.cast(if lane_bits(to) > lane_bits(from) { FpExt } else { FpTrunc }, value, to)
            }
            (false, false) => self.resize(value, to, signed),
            _ if lane_bits(from) == lane_bits(to) && self.random.random_bool(0.3) => {
                let value = self.without_nan(value);
                self.bitcast(value, to)
            }
            (false, true) => self.cast(if signed { SiToFp } else { UiToFp }, value, to),
            (true, false) => self.float_to_integer(value, to, signed),
        }
    }

    /// An `i32` that depends on every bit of `value`.
    pub(super) fn digest(&mut self, value: Value) -> Value {
        let value = self.without_nan(value);
        let value = self.to_bits(value);
        let mut sum = self.zext(value, Type::I32);
        for shift in (32..lane_bits(self.ty(value))).step_by(32) {
            let part = self.lshr(value, shift);
            let part = self.trunc(part, Type::I32);
            sum = self.mix(sum, part);
        }
        if !self.ty(sum).is_vector() {
            return sum;
        }
        let weights = self.series(self.ty(sum), |lane| 3 + 2 * i64::from(lane));
        let weighted = self.mul(sum, weights);
        self.emit(Op::Reduce(BinaryOp::Add), Type::I32, &[weighted])
    }

    pub(super) fn mix(&mut self, sum: Value, part: Value) -> Value {
        let scaled = self.mul(sum, 33);
        self.add(scaled, part)
    }

    /// Writes one random computation, and keeps its result at hand.
    pub(super) fn statement(&mut self) {
        let ty = self.any_type();
        let result = match self.random.random_range(0..20) {
            0 => {
                let source = self.any_value();
                self.convert(source, ty)
            }
            1..3 => {
                let shape = if self.random.random_bool(0.8) { ty } else { Type::I32 };
                let (condition, yes, no) = (self.condition(shape), self.value(ty), self.value(ty));
                self.select(condition, yes, no)
            }
            3 => self.condition(ty),
            4..8 => self.access_memory(ty),
            8..11 if ty.is_vector() => self.move_lanes(ty),
            _ if ty.is_float() => self.float_arithmetic(ty),
            _ => self.integer_arithmetic(ty),
        };
        self.available.push(result);
    }

    /// An `i1`, or a mask, of the shape of `shape`.
    pub(super) fn condition(&mut self, shape: Type) -> Value {
        use IntPredicate::*;
        let lane = self.any_type().lane().filter(|lane| lane.bits(64) * shape.lanes() <= 1024);
        let ty = lane.map_or(shape, |lane| shape.with_lane(lane));
        let (left, right) = (self.value(ty), self.value(ty));
        let test = match ty.is_float() {
            true => Op::FloatCompare(FloatPredicate::from_bits_truncate(
                self.random.random_range(1..15),
            )),
            false => Op::IntCompare(self.pick(&[Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle])),
        };
        self.emit(test, ty.with_int(1), &[left, right])
    }
}
