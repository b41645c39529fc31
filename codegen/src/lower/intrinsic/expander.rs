//! What every expansion works with.

use trilane_ir::{
    Access, Build, Builder, Constant, Function, Module, Op, Origin, Parameter, Signature, Symbol,
    Type, Value,
};

/// A call of an intrinsic.
pub(in crate::lower) struct Call<'c> {
    /// Its name, without `llvm.` and the types that end it.
    pub name: &'c str,
    pub ty: Type,
    pub args: &'c [Value],
    pub params: &'c [Parameter],
}

impl Call<'_> {
    pub(super) fn align(&self, index: usize) -> u32 {
        self.params[index].align.max(1)
    }
}

/// The functions that expansions have called and the module lacks. They are to be its next symbols.
#[derive(Default)]
pub(in crate::lower) struct Library(Vec<(String, Signature, Origin)>);

impl Library {
    pub fn declare_in(self, module: &mut Module) {
        self.0
            .iter()
            .for_each(|(name, signature, origin)| _ = module.declare(name, signature, *origin));
    }
}

pub(in crate::lower) struct Expander<'a, 'm> {
    pub builder: &'a mut Builder<'m, &'m mut Function>,
    pub library: &'a mut Library,
}

impl Build for &mut Expander<'_, '_> {
    fn again(&mut self) -> impl Build {
        &mut *self.builder
    }

    fn read<R>(&self, look: impl FnOnce(&Function) -> R) -> R {
        look(self.builder.function)
    }

    fn pointer_bits(&self) -> u32 {
        self.builder.module.pointer_bits
    }

    fn constant(self, ty: Type, constant: Constant) -> Value {
        self.builder.constant(ty, constant)
    }

    fn emit(self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.builder.emit(op, ty, args)
    }
}

impl Expander<'_, '_> {
    pub fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    pub fn as_bits(&self, value: Value) -> Option<u64> {
        self.builder.function.as_bits(value)
    }

    /// A plain access through `pointer`.
    pub fn access(&self, pointer: Value, align: u32) -> Access {
        Access { space: self.ty(pointer).space(), ..Access::aligned(align) }
    }

    pub fn call_library(&mut self, name: &str, signature: Signature, args: &[Value]) -> Value {
        let (module, added) = (self.builder.module, &mut self.library.0);
        let symbol = module.find(name).unwrap_or_else(|| {
            let index = added.iter().position(|it| it.0 == name).unwrap_or_else(|| {
                added.push((name.to_owned(), signature.clone(), self.builder.origin));
                added.len() - 1
            });
            Symbol::from_u32((module.globals.len() + index) as u32)
        });
        let callee = self.symbol(symbol);
        self.call(signature, callee, args)
    }

    /// The struct of type `ty` with these two members.
    pub fn pair(&mut self, ty: Type, first: Value, second: Value) -> Value {
        let empty = self.undef(ty);
        let half = self.emit(Op::InsertMember([0].into()), ty, &[empty, first]);
        self.emit(Op::InsertMember([1].into()), ty, &[half, second])
    }

    /// The first `lanes` lanes, with zeros for those that `vector` lacks.
    pub fn with_length(&mut self, vector: Value, lanes: u32) -> Value {
        let ty = self.ty(vector);
        if ty.lanes() == lanes {
            return vector;
        }
        let zero = self.number(ty, 0);
        self.shuffle(vector, zero, (0..lanes).map(|lane| lane.min(ty.lanes())))
    }

    pub fn mask_bits(&mut self, mask: Value) -> Value {
        self.bitcast(mask, Type::int(self.ty(mask).lanes()))
    }

    /// The constant vector with `number(lane)` in each lane, if `ty` is a vector of integers.
    pub fn lane_numbers(&mut self, ty: Type, number: impl Fn(u32) -> u32) -> Option<Value> {
        (ty.is_vector() && ty.int_bits().is_some())
            .then(|| self.series(ty, |lane| number(lane).into()))
    }
}
