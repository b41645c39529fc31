//! Calls, and the attributes that they share with function headers.
//!
//! Every release of LLVM adds attributes, nearly all of them promises that may be ignored. So those
//! that change meaning are known by name, and any other word in their position is skipped.

use std::sync::Arc;

use super::constant::starts_value;
use super::lexer::{Kind, unquote};
use super::{Parser, Result};
use crate::{
    Constant, Definition, Emit, Extension, InlineAssembly, Op, Parameter, Signature, Type, Value,
};

/// Instructions that may be written without a result name, and so may follow a call on its line.
const OPCODES: [&str; 12] = [
    "to",
    "ret",
    "br",
    "call",
    "tail",
    "store",
    "switch",
    "unreachable",
    "invoke",
    "fence",
    "load",
    "resume",
];

/// Whether assembly is empty, or is x86's and only pads, waits or comments.
fn does_nothing(template: &str, constraints: &str) -> bool {
    let mut statements = template.lines().flat_map(|line| {
        let code = line.split_once('#').map_or(line, |it| it.0);
        code.split(';').filter_map(|statement| statement.split_whitespace().next())
    });
    // Front ends give all x86 assembly this clobber.
    let is_x86 = constraints.contains("~{dirflag}");
    template.trim().is_empty()
        || is_x86 && statements.all(|it| ["nop", "pause", ".align", ".p2align"].contains(&it))
}

impl Parser<'_> {
    /// Reads one attribute of a parameter or result whose type starts at token `type_start`.
    fn attribute(&mut self, parameter: &mut Parameter, type_start: usize) -> Result<()> {
        let at = self.next;
        match self.bump() {
            "zeroext" => parameter.extension = Extension::Zero,
            "signext" => parameter.extension = Extension::Sign,
            "sret" => parameter.struct_return = true,
            "byval" => {
                // Before LLVM 12 the type could be left to the pointer.
                let shape = match self.kind() {
                    Kind::Paren => self.visit(self.next + 1, Self::sized_shape)?,
                    _ => self.visit(type_start, Self::pointee)?,
                };
                let size = u32::try_from(shape.size);
                let size =
                    size.map_err(|_| self.error(at, "this is too large to pass by value"))?;
                parameter.by_value = Some((size, shape.align));
            }
            "inalloca" | "preallocated" | "swifterror" => {
                return Err(self.unsupported(at, &self.quote(at)));
            }
            "align" | "cc" => self.skip_if(Kind::Integer),
            _ if self.eat("=") => self.skip(),
            _ => {}
        }
        self.skip_if(Kind::Paren);
        Ok(())
    }

    /// The calling convention and attributes before a result type; the result is still `Void`.
    pub(super) fn result_attributes(&mut self) -> Result<Parameter> {
        let mut result = Parameter::new(Type::Void);
        while matches!(self.kind(), Kind::Word | Kind::String) && !self.at_type() {
            if self.token(self.next + 1).kind == Kind::Global {
                break;
            }
            self.attribute(&mut result, self.next)?;
        }
        Ok(result)
    }

    /// The attributes after the type `ty`, which starts at token `type_start`.
    pub(super) fn parameter(&mut self, ty: Type, type_start: usize) -> Result<Parameter> {
        let (mut parameter, mut align) = (Parameter::new(ty), None);
        while matches!(self.kind(), Kind::Word | Kind::String) && !starts_value(self.text()) {
            if self.token(self.next + 1).kind == Kind::Integer && self.eat("align") {
                align = Some(self.alignment()?);
            } else {
                self.attribute(&mut parameter, type_start)?;
            }
        }
        if let (Some(by_value), Some(align)) = (&mut parameter.by_value, align) {
            by_value.1 = align;
        }
        Ok(parameter)
    }

    pub(super) fn call(&mut self, is_tail: bool) -> Result<Option<Value>> {
        let mut result = self.result_attributes()?;
        result.ty = self.result_type()?;
        let variadic = self.named_parameter_count();
        let at = self.next;
        if self.text() == "asm" {
            return self.inline_assembly(result.ty);
        }
        let name = (self.kind() == Kind::Global).then(|| unquote(&self.text()[1..]));
        if let Some(intrinsic) = name.as_deref().and_then(|name| name.strip_prefix("llvm.")) {
            self.next += 1;
            return self.intrinsic(intrinsic, result.ty, at);
        }
        let mut args = vec![self.value(Type::PTR)?];
        let (params, values): (Vec<_>, Vec<_>) = self.arguments()?.into_iter().unzip();
        args.extend(values);
        if variadic.is_some_and(|named| named as usize > params.len()) {
            return Err(self.error(at, "this call has too few arguments"));
        }
        let results = if result.ty == Type::Void { Vec::new() } else { vec![result] };
        let mut signature = Signature { params, results, variadic };
        self.inherit_attributes(&mut signature, args[0]);
        self.body.flags.set(crate::Flags::TAIL, is_tail);
        Ok(Some(self.body.emit(Op::Call(Arc::new(signature)), result.ty, &args)))
    }

    /// Passes the parameter types of a call, if it has them; counts them if it is variadic.
    fn named_parameter_count(&mut self) -> Option<u32> {
        if self.kind() != Kind::Paren {
            return None;
        }
        let (mut index, mut commas) = (self.next + 1, 0);
        self.skip();
        while index < self.next {
            match self.token(index).kind {
                Kind::Comma => commas += 1,
                Kind::Ellipsis => return Some(commas),
                _ => {}
            }
            index = self.after(index);
        }
        None
    }

    /// A direct call also has the attributes of its callee.
    fn inherit_attributes(&self, call: &mut Signature, callee: Value) {
        let Some(&Constant::Address(symbol, 0)) = self.body.function.as_constant(callee) else {
            return;
        };
        let Definition::Function(declared, _) = &self.module.globals[symbol].definition else {
            return;
        };
        let params = call.params.iter_mut().zip(&declared.params);
        for (own, declared) in params.chain(call.results.iter_mut().zip(&declared.results)) {
            if *own == Parameter::new(declared.ty) {
                *own = *declared;
            }
        }
    }

    /// The arguments of a call and all that follows them.
    pub(super) fn arguments(&mut self) -> Result<Vec<(Parameter, Value)>> {
        self.expect("(")?;
        let arguments = self.list(")", |parser| {
            let start = parser.next;
            if parser.kind() == Kind::Ellipsis {
                return Err(parser.unsupported(start, "forwarding variadic arguments"));
            }
            let ty = parser.value_type()?;
            Ok((parser.parameter(ty, start)?, parser.value(ty)?))
        })?;
        self.skip_call_suffix()?;
        Ok(arguments)
    }

    /// Function attributes and operand bundles.
    pub(super) fn skip_call_suffix(&mut self) -> Result<()> {
        loop {
            match self.kind() {
                Kind::Group | Kind::Bracket => self.skip(),
                Kind::Word | Kind::String
                    if self.on_same_line() && !OPCODES.contains(&self.text()) =>
                {
                    self.attribute(&mut Parameter::new(Type::Void), self.next)?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// Empty assembly only hides something from the optimiser; that much works on every target.
    fn inline_assembly(&mut self, ty: Type) -> Result<Option<Value>> {
        while self.kind() == Kind::Word {
            self.next += 1;
        }
        let template = self.string()?;
        self.expect(",")?;
        let constraints = self.string()?;
        let arguments = self.arguments()?;
        // Each operand but a result in a register has an argument.
        let inputs = constraints.split(',').filter(|it| !it.starts_with('=') || it.contains('*'));
        let tied = inputs.zip(&arguments).find(|(it, input)| *it == "0" && input.0.ty == ty);
        let result = match tied {
            _ if !does_nothing(&template, &constraints) => None,
            None => (ty == Type::Void).then_some(None),
            Some((_, input)) => Some(Some(input.1)),
        };
        let Some(result) = result else {
            let signature = Signature::new(arguments.iter().map(|argument| argument.0.ty), ty);
            let name = match &*template {
                // How Julia reads x86's thread pointer, which is what this function returns.
                "movq %fs:0, $0" if arguments.is_empty() => "pthread_self".to_owned(),
                _ => InlineAssembly::name(&template, &constraints),
            };
            let callee = self.library_function(&name, &signature);
            let mut args = vec![self.body.function.constant(Type::PTR, callee)];
            args.extend(arguments.iter().map(|argument| argument.1));
            return Ok(Some(self.body.emit(Op::Call(Arc::new(signature)), ty, &args)));
        };
        if constraints.contains("~{memory}") {
            self.body.effect(Op::Fence, &[]);
        }
        Ok(result)
    }
}
