//! The common words of everything that builds instructions.

use crate::{BinaryOp, CastOp, Constant, Function, IntPredicate, Op, Type, Value};

/// A builder says where an instruction goes, and gets the rest from here.
pub trait Emit {
    /// The function being built.
    fn function(&self) -> &Function;

    /// The same, to add constants to.
    fn function_mut(&mut self) -> &mut Function;

    /// Builds an instruction, or gives a value that equals it.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value;

    /// The width of a pointer, for a builder that makes constants of that type.
    fn pointer_bits(&self) -> u32 {
        64
    }

    /// The type of a value.
    fn ty(&self, value: Value) -> Type {
        self.function()[value].ty
    }

    /// An integer in every lane of `ty`, sign-extended or truncated to fit.
    fn int(&mut self, ty: Type, value: i64) -> Value {
        let bits = ty.lane().map_or(64, |lane| lane.bits(self.pointer_bits()));
        self.function_mut().constant(ty, Constant::int(bits, value))
    }

    /// An undefined value.
    fn undef(&mut self, ty: Type) -> Value {
        self.function_mut().constant(ty, Constant::Undef)
    }

    /// `left op right`.
    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    /// The same with a number.
    fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    /// Compares integers or pointers.
    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::IntCompare(predicate), self.ty(left).with_int(1), &[left, right])
    }

    /// The same with a number.
    fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    /// `chosen` where the condition holds, else `other`.
    fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        self.emit(Op::Select, self.ty(chosen), &[condition, chosen, other])
    }

    /// Converts `value`, unless it has the type already.
    fn cast(&mut self, cast: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(cast), ty, &[value]) }
    }
}
