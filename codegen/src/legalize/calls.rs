//! Parameters, calls and returns: every value travels as legal pieces.

use std::sync::Arc;

use smallvec::SmallVec;
use trilane_ir::{
    Build, Constant, Extension, Flags, Node, Op, Parameter, Scalar, Signature, Type, Value,
};

use super::layout::{Layout, Values};
use super::state::{Interface, Legalizer};
use super::types::{as_words, lane_bits, without_pointers};

/// Legal arguments, each with its parameter.
pub(super) type Arguments = SmallVec<[(Parameter, Value); 4]>;

impl Legalizer<'_> {
    /// The type that stands in for `ty` in a call, where narrow lanes travel packed.
    fn packed(&self, ty: Type) -> Option<Type> {
        match ty {
            _ if !self.legality.calls.packs_lanes => None,
            Type::Scalar(Scalar::Half) => Some(Type::F32),
            Type::Vector(..) if matches!(lane_bits(ty), 8 | 16) => as_words(ty),
            _ => None,
        }
    }

    /// Adds the pieces in which `value` travels.
    fn send(&self, value: Value, extension: Extension, pieces: &mut Values) {
        let (ty, signed) = (self.ty(value), extension == Extension::Sign);
        match (self.packed(ty), self.layout(ty)) {
            (Some(Type::F32), _) => {
                pieces.push(self.bitcast(self.zext(self.to_bits(value), Type::I32), Type::F32))
            }
            (Some(packed), _) => pieces.extend(self.pieces(self.bitcast(value, packed))),
            _ if ty == Type::I1 => pieces.push(self.resize(value, Type::I32, signed)),
            (_, Layout::Legal) => pieces.push(value),
            (_, Layout::Words(_)) if extension != Extension::Any => {
                pieces.extend(self.extended_words(value, signed))
            }
            _ => self
                .parts(value)
                .into_iter()
                .for_each(|part| self.send(part, Extension::Any, pieces)),
        }
    }

    /// The value of type `ty` whose pieces `next` gives in order, given each one's type.
    pub(super) fn receive(&self, ty: Type, next: &mut dyn FnMut(Type) -> Value) -> Value {
        match (self.packed(ty), self.layout(ty)) {
            (Some(Type::F32), _) => {
                self.bitcast(self.trunc(self.to_bits(next(Type::F32)), Type::I16), ty)
            }
            (Some(packed), _) => self.bitcast(self.assemble(packed, next), ty),
            _ if ty == Type::I1 => self.trunc(next(Type::I32), ty),
            (_, Layout::Legal) => next(ty),
            _ => self.bundle_with(ty, |_, part| self.receive(part, next)),
        }
    }

    pub(super) fn pass(&self, parameter: Parameter, value: Value) -> Arguments {
        let mut pieces = Values::new();
        self.send(value, parameter.extension, &mut pieces);
        let is_scalar = matches!(self.ty(value), Type::Scalar(_));
        let describe = |(index, piece)| {
            let plain = Parameter::new(self.ty(piece));
            let first =
                Parameter { ty: plain.ty, extension: Extension::Any, ..parameter.passing() };
            (if index == 0 { first } else { Parameter { continues: is_scalar, ..plain } }, piece)
        };
        pieces.into_iter().enumerate().map(describe).collect()
    }

    /// The legal parameters that stand for one.
    fn split_parameter(&self, parameter: Parameter) -> impl Iterator<Item = Parameter> {
        let sample = self.constant(without_pointers(parameter.ty, self.module), Constant::Bits(0));
        self.pass(parameter, sample).into_iter().map(|piece| piece.0)
    }

    fn join(&self, parameter: Parameter, pieces: &[Value]) -> Value {
        let ty = without_pointers(parameter.ty, self.module);
        if let (Type::Scalar(Scalar::Int(bits @ ..32)), &[piece]) = (ty, pieces) {
            self.arrives_extended.borrow_mut().insert(piece, (bits.into(), parameter.extension));
        }
        let mut pieces = pieces.iter().copied();
        self.receive(ty, &mut |ty| pieces.next().unwrap_or_else(|| self.undef(ty)))
    }

    /// Adds a parameter to the function.
    pub(super) fn add_parameter(&self, parameter: Parameter) -> Value {
        let mut function = self.function.borrow_mut();
        let value = function.add(Node::new(Op::Param, parameter.ty, &[], self.origin.get()));
        function.params.push(value);
        function.signature.params.push(parameter);
        value
    }

    /// Gives the function its legal signature, and each old parameter the value that replaces it.
    pub(super) fn receive_parameters(&self, kernel: bool) -> Vec<(Value, Value)> {
        let signature = std::mem::take(&mut self.function.borrow_mut().signature);
        let old = std::mem::take(&mut self.function.borrow_mut().params);
        let mut interface =
            Interface { result: signature.results.first().copied(), ..Interface::default() };
        let mut results: Vec<_> =
            interface.result.iter().flat_map(|&it| self.split_parameter(it)).collect();
        let owns_copies = kernel || self.legality.calls.passes_objects;
        let mut replacements = Vec::new();
        for (old, mut parameter) in old.into_iter().zip(signature.params) {
            parameter.by_value = parameter.by_value.filter(|_| owns_copies);
            let pieces: Values =
                self.split_parameter(parameter).map(|it| self.add_parameter(it)).collect();
            let origin = self.function.borrow()[old].origin;
            pieces.iter().for_each(|&piece| self.function.borrow_mut()[piece].origin = origin);
            if parameter.struct_return
                && results.is_empty()
                && self.legality.calls.returns_struct_address
            {
                interface.struct_address = pieces.first().copied();
                results.extend(interface.struct_address.map(|it| Parameter::new(self.ty(it))));
            }
            replacements.push((old, self.join(parameter, &pieces)));
        }
        let mut function = self.function.borrow_mut();
        (function.signature.results, function.signature.attributes) =
            (results, signature.attributes);
        function.signature.convention = signature.convention;
        drop(function);
        interface.unnamed = signature.variadic.map(|_| self.receive_unnamed());
        self.interface.set(interface);
        replacements
    }

    pub(super) fn give_back(&self, value: Option<Value>) -> Value {
        let interface = self.interface.get();
        let mut pieces = Values::new();
        if let (Some(value), Some(result)) = (value, interface.result) {
            self.send(value, result.extension, &mut pieces);
        }
        pieces.extend(interface.struct_address);
        self.push(self.node(Op::Return, Type::Void, &pieces))
    }

    /// Passes one argument, after copying its object if that is the caller's job.
    pub(super) fn pass_argument(&self, parameter: Parameter, value: Value) -> Arguments {
        if self.legality.calls.passes_objects {
            return self.pass(parameter, value);
        }
        self.pass(Parameter { by_value: None, ..parameter }, self.own_copy(parameter, value))
    }

    /// For a `byval` parameter, a pointer to a copy of the object; else `value`.
    pub(super) fn own_copy(&self, parameter: Parameter, value: Value) -> Value {
        let Some((size, align)) = parameter.by_value else { return value };
        let copy = self.stack_slot(size.into(), align);
        self.copy(copy, value, size.into(), align);
        self.pointer(copy)
    }

    pub(super) fn lower_call(
        &self,
        signature: &Signature,
        callee: Value,
        values: &[Value],
        flags: Flags,
    ) -> Value {
        let all: Arguments = signature.params.iter().copied().zip(values.iter().copied()).collect();
        let (named, unnamed) =
            all.split_at(signature.variadic.map_or(all.len(), |count| count as usize));
        let mut arguments = Arguments::new();
        for &(parameter, value) in named {
            arguments.extend(self.pass_argument(parameter, value));
        }
        let variadic = signature.variadic.and_then(|_| self.pass_unnamed(unnamed, &mut arguments));
        let results: Vec<_> =
            signature.results.iter().flat_map(|&it| self.split_parameter(it)).collect();

        let params = arguments.iter().map(|it| it.0).collect();
        let legal = Arc::new(Signature {
            params,
            results,
            variadic,
            convention: signature.convention,
            landing: signature.landing.clone(),
            ..Signature::default()
        });
        let mut args = SmallVec::<[Value; 8]>::from_elem(self.address(callee), 1);
        args.extend(arguments.iter().map(|it| it.1));
        let call =
            self.push(Node { flags, ..self.node(Op::Call(legal.clone()), legal.result(), &args) });
        let piece = |(index, result): (u32, &Parameter)| match index {
            0 => call,
            _ => self.push(self.node(Op::CallResult(index), result.ty, &[call])),
        };
        let pieces: Values = (0..).zip(&legal.results).map(piece).collect();
        let Some(mut result) = signature.results.first().copied() else { return self.nothing() };
        if !self.legality.calls.extends_results {
            result.extension = Extension::Any;
        }
        self.join(result, &pieces)
    }

    /// The address of a helper, if the target has it.
    pub(super) fn builtin(&self, name: &str) -> Option<Value> {
        Some(self.constant(
            self.legality.address_type(),
            Constant::Address(self.builtins.find(name)?, 0),
        ))
    }

    pub(super) fn call_builtin(&self, name: &str, result: Type, args: &[Value]) -> Option<Value> {
        if let Some(numbers) = self.legality.extras.routine(name) {
            return Some(crate::custom::routine(self, numbers, result, args));
        }
        let callee = self.builtin(name)?;
        Some(self.lower_call(
            &Signature::new(args.iter().map(|&arg| self.ty(arg)), result),
            callee,
            args,
            Flags::empty(),
        ))
    }
}
