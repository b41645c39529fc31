//! Calls: of functions, of intrinsics and of inline assembly.

use crate::text::unquote;
use std::sync::Arc;

use super::lexer::Kind;
use super::{Parser, Result};
use crate::{
    Attributes, Build, Definition, InlineAssembly, Node, Op, Origin, Parameter, Signature, Type,
    Value,
};

/// Instructions that may be written without a result name, and so may follow a call on its line.
const OPCODES: &str = "to ret br call tail store switch unreachable invoke fence load resume";

/// Prefixes of the intrinsics that take metadata, and only inform a debugger or an optimiser.
const METADATA_HINTS: [&str; 2] = ["llvm.dbg.", "llvm.experimental.noalias.scope.decl"];

const IDLE_BUNDLES: [&str; 4] = ["convergencectrl", "deopt", "gc-live", "jl_roots"];

impl Parser<'_> {
    /// Reads a `call` or an `invoke` from after its flags, and gives its result.
    pub(super) fn call(&mut self, unwinds: bool) -> Result<Option<Value>> {
        let (convention, mut result) = self.result_attributes()?;
        result.ty = self.result_type()?;
        let variadic = self.named_parameter_count();
        let mut signature = Signature { convention, variadic, ..Signature::default() };
        signature.results.extend(Some(result).filter(|result| result.ty != Type::Void));
        let at = self.next;
        // Assembly and intrinsics are declared by their first use.
        let (mut name, mut callee) = (None, None);
        match self.text() {
            "asm" => name = Some(self.inline_assembly()?),
            text if text
                .strip_prefix('@')
                .is_some_and(|it| it.trim_start_matches('"').starts_with("llvm.")) =>
            {
                name = Some(unquote(&self.bump()[1..]).into_owned());
            }
            _ => callee = Some(self.value(Type::PTR)?),
        }
        if !unwinds
            && name
                .as_ref()
                .is_some_and(|name| METADATA_HINTS.iter().any(|it| name.starts_with(it)))
        {
            self.visit(self.next, |parser| parser.expect("("))?;
            self.skip();
            self.call_attributes(true)?;
            return Ok(None);
        }
        let mut args = self.arguments(&mut signature.params)?;
        signature.attributes = self.call_attributes(name.is_some())?;
        if variadic.is_some_and(|named| named as usize > args.len()) {
            return Err(self.error(at, "this call has too few arguments"));
        }
        if let Some(name) = &mut name {
            self.upgrade(name, &mut signature.params, &mut args);
            if !unwinds && let Some(value) = self.operation_for(name, &signature, &args) {
                return Ok(Some(value));
            }
        }
        let callee =
            callee.unwrap_or_else(|| self.declared_by_use(&name.unwrap_or_default(), &signature));
        self.inherit_attributes(&mut signature, callee);
        args.insert(0, callee);
        if !unwinds {
            return Ok(Some(self.emit(Op::Call(Arc::new(signature)), result.ty, &args)));
        }
        let normal = self.expect("to").and_then(|()| self.label())?;
        let pad = self.expect("unwind").and_then(|()| self.label())?;
        self.emit(Op::Invoke(Arc::new(signature), [normal, pad]), Type::Void, &args);
        Ok(Some(self.body.function.add(Node::new(
            Op::InvokeResult,
            result.ty,
            &[],
            self.body.origin,
        ))))
    }

    fn declared_by_use(&mut self, name: &str, call: &Signature) -> Value {
        let symbol = self.module.find(name).unwrap_or_else(|| {
            let named = call.params.iter().take(call.variadic.map_or(usize::MAX, |it| it as usize));
            let plain = Signature::new(named.map(|it| it.ty), call.result());
            self.module.declare(
                name,
                &Signature { variadic: call.variadic, ..plain },
                Origin::UNKNOWN,
            )
        });
        self.builder().symbol(symbol)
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
        let callee =
            self.body.function.as_symbol(callee).map(|it| &self.module.globals[it].definition);
        let Some(Definition::Function(declared, _)) = callee else { return };
        call.attributes.inherit(&declared.attributes);
        let params = call.params.iter_mut().zip(&declared.params);
        for (own, declared) in params.chain(call.results.iter_mut().zip(&declared.results)) {
            if own.passing() == Parameter::new(declared.ty) {
                let Parameter { flags, align, dereferenceable, .. } = *own;
                let passing = declared.passing();
                let align = if passing.by_value.is_some() { 0 } else { align };
                *own =
                    Parameter { flags: flags | passing.flags, align, dereferenceable, ..passing };
            }
        }
    }

    fn arguments(&mut self, params: &mut Vec<Parameter>) -> Result<Vec<Value>> {
        self.expect("(")?;
        self.list(")", |parser| {
            let start = parser.next;
            if parser.kind() == Kind::Ellipsis {
                return Err(parser.unsupported(start, "forwarding variadic arguments"));
            }
            let ty = parser.value_type()?;
            params.push(parser.parameter(ty, start)?);
            parser.value(ty)
        })
    }

    /// Reads function attributes, and passes the operand bundles that only inform an optimiser.
    fn call_attributes(&mut self, is_intrinsic: bool) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            match self.kind() {
                Kind::Bracket => {
                    let mut tags = (self.next..self.after(self.next))
                        .filter(|&at| self.token(at).kind == Kind::String);
                    if let Some(at) = tags.find(|&at| {
                        !is_intrinsic && !IDLE_BUNDLES.contains(&self.text_at(at).trim_matches('"'))
                    }) {
                        return Err(self
                            .unsupported(at, &format!("the operand bundle {}", self.text_at(at))));
                    }
                    self.skip()
                }
                Kind::Group => self.function_attribute(&mut attributes),
                Kind::Word | Kind::String
                    if self.on_same_line() && !OPCODES.split(' ').any(|it| it == self.text()) =>
                {
                    self.function_attribute(&mut attributes);
                }
                _ => return Ok(attributes),
            }
        }
    }

    /// The name of the function that stands for a statement.
    fn inline_assembly(&mut self) -> Result<String> {
        let mut is_intel = false;
        while self.kind() == Kind::Word {
            is_intel |= self.bump() == "inteldialect";
        }
        let template = self.string()?;
        self.expect(",")?;
        Ok(InlineAssembly::name(&template, &self.string()?, is_intel))
    }
}
