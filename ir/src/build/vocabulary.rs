//! A method for each common instruction, on scalars and vectors alike.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::{
    Access, BinaryOp, Block, CastOp, Constant, FloatPredicate, Function, IntPredicate, Op,
    Signature, Symbol, Type, UnaryOp, Value, eval,
};

/// A value, or a number that takes the type of the operand beside it.
pub trait Operand: Copy {
    /// The value that stands for it, of type `ty`.
    fn value(self, builder: impl Build, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: impl Build, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn value(self, builder: impl Build, ty: Type) -> Value {
        builder.constant(ty, Constant::Bits(ty.lane().map_or(0, |lane| eval::from_f64(lane, self))))
    }
}

macro_rules! integer_operands {
    ($($number:ty)*) => {$(
        impl Operand for $number {
            fn value(self, builder: impl Build, ty: Type) -> Value {
                let number = integer(builder.lane_bits(ty), self.into());
                builder.constant(ty, number)
            }
        }
    )*};
}
integer_operands!(i32 u32 i64 u64);

fn integer(bits: u32, value: i128) -> Constant {
    Constant::from_words(bits.max(1), |index| (value >> (64 * index).min(127)) as u64)
}

macro_rules! binary_operations {
    ($($name:ident $op:ident)*) => {$(
        #[doc = concat!("LLVM's `", stringify!($name), "`.")]
        fn $name(self, left: Value, right: impl Operand) -> Value {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

/// Makes instructions. It is implemented for a reference to a builder.
///
/// ```
/// use trilane_ir::{Build, Builder, Function, Module, Op, Origin, Signature, Type};
///
/// let mut module = Module::new("e".to_owned(), 64);
/// let function = Function::new(Signature::new([Type::I32], Type::I32), Origin::UNKNOWN);
/// let mut builder = Builder::new(&module, function);
/// let twice = builder.shl(builder.function.params[0], 1);
/// builder.effect(Op::Return, &[twice]);
/// module.add_internal("twice", builder.finish().into(), Origin::UNKNOWN);
/// assert!(module.to_string().contains("shl i32 %0, 1"));
/// ```
pub trait Build: Sized {
    /// The same builder, for one more call.
    fn again(&mut self) -> impl Build;

    /// Looks at the function being built.
    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R;

    /// The width of a pointer.
    fn pointer_bits(&self) -> u32;

    /// The value that stands for a constant.
    fn constant(self, ty: Type, constant: Constant) -> Value;

    /// Makes an instruction, or gives a value that equals it.
    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value;

    /// The type of a value.
    fn ty(&self, value: Value) -> Type {
        self.read(|function| function[value].ty)
    }

    /// The width of a scalar type, or of a vector's lane.
    fn lane_bits(&self, ty: Type) -> u32 {
        ty.lane().map_or(0, |lane| lane.bits(self.pointer_bits()))
    }

    /// The integer type that is as wide as a pointer.
    fn index_type(&self) -> Type {
        Type::int(self.pointer_bits())
    }

    /// A number in every lane of `ty`. An integer is extended or truncated to fit.
    fn number(self, ty: Type, number: impl Operand) -> Value {
        number.value(self, ty)
    }

    /// An undefined value.
    fn undef(self, ty: Type) -> Value {
        self.constant(ty, Constant::Undef)
    }

    /// The address of a function or variable.
    fn symbol(self, symbol: Symbol) -> Value {
        self.constant(Type::PTR, Constant::Address(symbol, 0))
    }

    /// The vector of integers whose lanes are `lane(0)`, `lane(1)` and so on.
    fn series(self, ty: Type, lane: impl Fn(u32) -> i64) -> Value {
        let lanes =
            (0..ty.lanes()).map(|index| integer(self.lane_bits(ty), lane(index).into())).collect();
        self.constant(ty, Constant::vector(lanes))
    }

    /// Makes an instruction that has no result.
    fn effect(self, op: Op, args: &[Value]) -> Value {
        self.emit(op, Type::Void, args)
    }

    /// `op value`.
    fn unary(self, op: UnaryOp, value: Value) -> Value {
        let ty = self.ty(value);
        self.emit(Op::Unary(op), ty, &[value])
    }

    /// `left op right`.
    fn binary(mut self, op: BinaryOp, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        let right = right.value(self.again(), ty);
        self.emit(Op::Binary(op), ty, &[left, right])
    }

    binary_operations! {
        add Add sub Sub mul Mul and And or Or xor Xor shl Shl lshr LShr ashr AShr
        fadd FAdd fsub FSub fmul FMul
    }

    /// The complement of each bit.
    fn not(self, value: Value) -> Value {
        self.xor(value, -1)
    }

    /// `number - value`.
    fn sub_from(mut self, number: impl Operand, value: Value) -> Value {
        let ty = self.ty(value);
        let number = number.value(self.again(), ty);
        self.sub(number, value)
    }

    /// Compares integers or pointers.
    fn compare(mut self, predicate: IntPredicate, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        let right = right.value(self.again(), ty);
        self.emit(Op::IntCompare(predicate), ty.with_int(1), &[left, right])
    }

    /// Compares floats.
    fn compare_floats(mut self, holds: FloatPredicate, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        let right = right.value(self.again(), ty);
        self.emit(Op::FloatCompare(holds), ty.with_int(1), &[left, right])
    }

    /// `chosen` where the condition holds, else `other`.
    fn select(mut self, condition: Value, chosen: impl Operand, other: Value) -> Value {
        let ty = self.ty(other);
        let chosen = chosen.value(self.again(), ty);
        self.emit(Op::Select, ty, &[condition, chosen, other])
    }

    /// Converts `value`, unless it has the type already.
    fn cast(self, cast: CastOp, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.emit(Op::Cast(cast), to, &[value]) }
    }

    /// The same bits as another type.
    fn bitcast(self, value: Value, to: Type) -> Value {
        self.cast(CastOp::Bitcast, value, to)
    }

    /// The integer, or vector of integers, with the bits of `value`.
    fn to_bits(self, value: Value) -> Value {
        let ty = self.ty(value).with_int(self.lane_bits(self.ty(value)));
        self.bitcast(value, ty)
    }

    /// Truncates integers, or extends them with their sign or with zeros, to the lanes of `to`.
    fn resize(self, value: Value, to: Type, signed: bool) -> Value {
        let (ty, bits) = (self.ty(value), self.lane_bits(to));
        let cast = match bits.cmp(&self.lane_bits(ty)) {
            Ordering::Equal => return value,
            Ordering::Less => CastOp::Trunc,
            Ordering::Greater if signed => CastOp::SExt,
            Ordering::Greater => CastOp::ZExt,
        };
        self.emit(Op::Cast(cast), ty.with_int(bits), &[value])
    }

    /// [`resize`](Self::resize), with zeros.
    fn zext(self, value: Value, to: Type) -> Value {
        self.resize(value, to, false)
    }

    /// [`resize`](Self::resize), with the sign.
    fn sext(self, value: Value, to: Type) -> Value {
        self.resize(value, to, true)
    }

    /// [`resize`](Self::resize), to lanes that are no wider.
    fn trunc(self, value: Value, to: Type) -> Value {
        self.resize(value, to, false)
    }

    /// The vector with `scalar` in each of its lanes.
    fn splat(self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        match self.read(|function| function.as_constant(scalar).cloned()) {
            Some(Constant::Address(..)) | None => self.emit(Op::Splat, ty, &[scalar]),
            Some(constant) => self.constant(ty, constant),
        }
    }

    /// One lane of a vector.
    fn lane(mut self, vector: Value, index: impl Operand) -> Value {
        let (ty, index) = (self.ty(vector).element(), index.value(self.again(), Type::I32));
        self.emit(Op::ExtractLane, ty, &[vector, index])
    }

    /// `vector` with `element` in one lane.
    fn with_lane(mut self, vector: Value, element: Value, index: impl Operand) -> Value {
        let (ty, index) = (self.ty(vector), index.value(self.again(), Type::I32));
        self.emit(Op::InsertLane, ty, &[vector, element, index])
    }

    /// The vector of these lanes of the two joined. `None` is undefined.
    fn shuffle<P: Into<Option<u32>>>(
        self,
        first: Value,
        second: Value,
        picks: impl Iterator<Item = P>,
    ) -> Value {
        let picks: Box<[_]> = picks.map(Into::into).collect();
        let ty = self.ty(first).with_lanes(picks.len() as u32);
        self.emit(Op::Shuffle(picks), ty, &[first, second])
    }

    /// `pointer + index * stride`.
    fn offset(self, pointer: Value, index: Value, stride: u64) -> Value {
        let (ty, indices) = (self.ty(pointer), self.ty(index));
        let ty = if indices.is_vector() { ty.with_lanes(indices.lanes()) } else { ty };
        self.emit(Op::Offset { stride }, ty, &[pointer, index])
    }

    /// The address so many bytes past `pointer`.
    fn field(mut self, pointer: Value, bytes: u64) -> Value {
        let ty = self.index_type();
        let bytes = bytes.value(self.again(), ty);
        self.offset(pointer, bytes, 1)
    }

    /// Reads memory.
    fn load(self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[pointer])
    }

    /// Writes memory.
    fn store(self, pointer: Value, value: Value, access: Access) -> Value {
        self.effect(Op::Store(access), &[pointer, value])
    }

    /// Copies `bytes` between two places that have this alignment and do not overlap.
    fn copy(mut self, to: Value, from: Value, bytes: u64, align: u32) -> Value {
        let (access, ty) = (Access::aligned(align), self.index_type());
        let bytes = bytes.value(self.again(), ty);
        self.effect(
            Op::MemoryCopy { to: access, from: access, overlapping: false },
            &[to, from, bytes],
        )
    }

    /// Calls the function at `callee`.
    fn call(self, signature: impl Into<Arc<Signature>>, callee: Value, args: &[Value]) -> Value {
        let signature = signature.into();
        let ty = signature.result();
        self.emit(Op::Call(signature), ty, &[&[callee], args].concat())
    }

    /// Ends the block by going to `target`.
    fn jump(self, target: Block) {
        self.effect(Op::Jump(target), &[]);
    }

    /// Ends the block by going to `taken` if the condition holds, and else to `other`.
    fn branch(self, condition: Value, taken: Block, other: Block) {
        self.effect(Op::Branch([taken, other], None), &[condition]);
    }
}
