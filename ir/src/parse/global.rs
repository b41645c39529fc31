//! Function headers, variables and aliases.

use super::body::PendingBody;
use super::constant::{Expression, Form};
use super::lexer::{Kind, unquote};
use super::{MAX_VARIABLE_BYTES, Parser, Result};
use crate::{
    Constant, Definition, Function, Global, Linkage, Origin, Signature, Symbol, Type, Variable,
};

/// The name that the linker sees.
pub(super) fn global_name(token: &str) -> std::borrow::Cow<'_, str> {
    let text = &token[1..];
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("__unnamed_{text}").into();
    }
    // A leading byte 1 only turns off name mangling.
    match unquote(text) {
        name if name.starts_with('\u{1}') => name[1..].to_owned().into(),
        name => name,
    }
}

fn linkage(word: &str) -> Option<Linkage> {
    Some(match word {
        "private" | "internal" => Linkage::Internal,
        "external" | "appending" => Linkage::External,
        "weak" | "weak_odr" | "common" | "extern_weak" => Linkage::Weak,
        "linkonce" | "linkonce_odr" | "available_externally" => Linkage::Discardable,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Makes the symbol that token `name` introduces. Names of LLVM's own get none.
    pub(super) fn declare(&mut self, name: usize) -> Result<Option<Symbol>> {
        let text = global_name(self.text_at(name));
        if text.starts_with("llvm.") {
            return Ok(None);
        }
        if self.module.find(&text).is_some() {
            return Err(self.error(name, format!("{} is declared twice", self.quote(name))));
        }
        let token = self.token(name);
        let origin = self.module.places.push(self.place(token.start, token.end));
        Ok(Some(self.add_global(text.into_owned(), Definition::Variable(None), origin)))
    }

    pub(super) fn add_global(
        &mut self,
        name: String,
        definition: Definition,
        origin: Origin,
    ) -> Symbol {
        let linkage = Linkage::External;
        self.module.add(Global { name, linkage, space: 0, kernel: false, definition, origin })
    }

    /// The address of a function that the text need not have declared.
    pub(super) fn library_function(&mut self, name: &str, signature: &Signature) -> Constant {
        let symbol = self.module.find(name).unwrap_or_else(|| {
            let definition = Definition::Function(signature.clone(), None);
            self.add_global(name.to_owned(), definition, self.body.origin)
        });
        Constant::Address(symbol, 0)
    }

    fn symbol(&self, name: usize) -> Option<Symbol> {
        self.module.find(&global_name(self.text_at(name)))
    }

    /// The address that the global name at this token stands for.
    pub(super) fn address_of(&mut self, name: usize) -> Result<Constant> {
        let unknown = || self.error(name, format!("{} is not declared", self.quote(name)));
        let symbol = self.symbol(name).ok_or_else(unknown)?;
        if let Some(&keyword) = self.unread_aliases.get(&symbol) {
            self.visit(keyword + 1, |parser| parser.nested(|parser| parser.alias(symbol)))?;
        }
        if let Some(&address) = self.fixed_aliases.get(&symbol) {
            return Ok(Constant::Bits(address));
        }
        Ok(match self.module.globals[symbol].definition {
            Definition::Alias(target, offset) => Constant::Address(target, offset),
            _ => Constant::Address(symbol, 0),
        })
    }

    fn alias(&mut self, symbol: Symbol) -> Result<()> {
        self.shape()?;
        self.skip_if(Kind::Paren);
        self.expect(",")?;
        let at = self.next;
        // Older releases print no type before a constant expression here.
        let target =
            if self.at_type() { self.typed_constant()? } else { self.constant(Type::PTR)? };
        match target.form {
            Form::Known(Constant::Address(target, offset)) => {
                self.module.globals[symbol].definition = Definition::Alias(target, offset);
            }
            Form::Known(Constant::Bits(address)) => _ = self.fixed_aliases.insert(symbol, address),
            _ => return Err(self.unsupported(at, "an alias of a computed address")),
        }
        self.unread_aliases.remove(&symbol);
        Ok(())
    }

    /// Reads `@name = ...`.
    pub(super) fn variable(&mut self) -> Result<()> {
        let name = self.next;
        self.next += 1;
        self.expect("=")?;
        let (mut visibility, mut space, mut defined) = (Linkage::External, 0, true);
        let mut is_set_outside = false;
        let keyword = loop {
            match self.text() {
                "global" | "constant" | "alias" => break self.bump(),
                "addrspace" => space = self.address_space()?,
                "thread_local" => {
                    self.next += 1;
                    self.skip_if(Kind::Paren);
                }
                "ifunc" => return Err(self.unsupported(self.next, "`ifunc`")),
                _ => {
                    let word = self.take(Kind::Word, "`global` or `constant`")?;
                    visibility = linkage(word).unwrap_or(visibility);
                    defined &= !matches!(word, "external" | "extern_weak");
                    is_set_outside |= word == "externally_initialized";
                }
            }
        };
        let Some(symbol) = self.symbol(name) else { return self.special_variable(name) };
        self.module.globals[symbol].linkage = visibility;
        self.module.globals[symbol].space = space;
        if keyword == "alias" {
            self.alias(symbol)?;
        } else if defined {
            let (at, shape) = (self.next, self.sized_shape()?);
            if shape.size > MAX_VARIABLE_BYTES {
                let message = format!("a variable has at most {MAX_VARIABLE_BYTES} bytes");
                return Err(self.error(at, message));
            }
            let contents = self.constant(shape.ty)?;
            let align = self.variable_suffix()?.unwrap_or(shape.align);
            // CUDA's `__constant__` is `constant` in newer clangs, and yet the host fills it.
            let constant = keyword == "constant" && !is_set_outside;
            let mut variable =
                Variable { size: shape.size, align, constant, ..Variable::default() };
            let late_fields = self.late_fields.len();
            if constant {
                self.count_as_initialized(&variable).map_err(|e| self.error(at, e))?;
            }
            self.initialize(symbol, &mut variable, 0, contents).map_err(|e| self.error(at, e))?;
            if self.thread_locals.contains(&symbol) {
                if self.late_fields.len() > late_fields {
                    return Err(self.unsupported(at, "a computed thread-local initialiser"));
                }
                variable = self.thread_local_control(symbol, variable);
            }
            self.module.globals[symbol].definition = Definition::Variable(Some(variable));
        } else {
            self.shape()?;
        }
        self.variable_suffix().map(drop)
    }

    /// What follows an initialiser; gives the alignment.
    fn variable_suffix(&mut self) -> Result<Option<u32>> {
        let mut align = None;
        while self.eat(",") {
            if self.eat("align") {
                align = Some(self.alignment()?);
            } else if self.kind() == Kind::Metadata {
                self.attachment()?;
            } else {
                self.take(Kind::Word, "an attribute")?;
                self.skip_if(Kind::String);
                self.skip_if(Kind::Paren);
            }
        }
        while matches!(self.kind(), Kind::Group | Kind::String) {
            self.next += 1;
            if self.eat("=") {
                self.skip();
            }
        }
        Ok(align)
    }

    fn special_variable(&mut self, name: usize) -> Result<()> {
        let Expression { form, .. } = self.typed_constant()?;
        self.variable_suffix()?;
        let entries = match form {
            Form::Members(entries) => entries,
            _ => Vec::new(),
        };
        let list = match &*global_name(self.text_at(name)) {
            "llvm.global_ctors" => &mut self.module.constructors,
            "llvm.global_dtors" => &mut self.destructors,
            _ => return Ok(()),
        };
        for entry in entries.iter().filter_map(Expression::to_constant) {
            if let Constant::Address(function, 0) = *entry.element(1) {
                list.push((entry.element(0).word(0) as u32, function));
            }
        }
        Ok(())
    }

    /// Reads a `declare` or a `define`, and passes over the body.
    pub(super) fn function_header(&mut self) -> Result<Option<PendingBody>> {
        let defined = self.bump() == "define";
        while self.kind() == Kind::Metadata {
            self.attachment()?;
        }
        let (first, visibility) = (self.next, linkage(self.text()));
        let mut result = self.result_attributes()?;
        let kernel = (first..self.next).any(|index| self.text_at(index) == "ptx_kernel");
        // A declaration may name types that no call could use.
        let read_type = |parser: &mut Self| match defined {
            true => parser.result_type(),
            false if matches!(parser.text(), "metadata" | "token") => {
                Ok(parser.bump()).map(|_| Type::PTR)
            }
            false => parser.shape().map(|shape| shape.ty),
        };
        result.ty = read_type(self)?;
        let name = self.next;
        self.take(Kind::Global, "the function's name")?;
        self.expect("(")?;
        let mut signature = Signature::default();
        signature.results.extend(Some(result).filter(|result| result.ty != Type::Void));
        let (mut params, mut origins) = (Vec::new(), Vec::new());
        self.list(")", |parser| {
            let start = parser.next;
            if parser.text_at(start + 1) == ")" && parser.eat("...") {
                signature.variadic = Some(params.len() as u32);
                return Ok(());
            }
            let ty = read_type(parser)?;
            if ty == Type::Void {
                return Err(parser.error(start, "a parameter needs a type with values"));
            }
            if defined {
                origins.push(parser.module.places.push(parser.place_since(start)));
            }
            signature.params.push(parser.parameter(ty, start)?);
            params.push((parser.kind() == Kind::Local).then_some(parser.next));
            parser.skip_if(Kind::Local);
            Ok(())
        })?;
        let attributes = self.function_attributes(defined)?;
        let Some(symbol) = self.symbol(name) else {
            return if defined {
                Err(self.error(name, "names that start `llvm.` are reserved"))
            } else {
                Ok(None)
            };
        };
        let global = &mut self.module.globals[symbol];
        global.linkage = visibility.unwrap_or(Linkage::External);
        global.kernel = kernel;
        global.definition = Definition::Function(signature.clone(), None);
        if !defined {
            return Ok(None);
        }
        let mut function = Function::new(signature, global.origin);
        for (param, origin) in function.params.clone().into_iter().zip(origins) {
            function[param].origin = origin;
        }
        for index in attributes {
            function.no_inline |= self.text_at(index) == "noinline";
            function.keeps_frame_pointer |= matches!(
                (self.text_at(index), self.text_at(index + 2)),
                ("\"frame-pointer\"", "\"all\"") | ("\"no-frame-pointer-elim\"", "\"true\"")
            );
            if self.text_at(index) == "naked" {
                return Err(self.unsupported(name, "a `naked` function"));
            }
        }
        let brace = self.next;
        self.skip();
        Ok(Some(PendingBody { symbol, function, name, params, brace }))
    }

    /// Passes what follows a parameter list, and gives its tokens with those of the groups it names.
    fn function_attributes(&mut self, defined: bool) -> Result<Vec<usize>> {
        let mut tokens = Vec::new();
        loop {
            match (self.kind(), self.text()) {
                (Kind::Brace | Kind::Body, _) if defined => return Ok(tokens),
                (_, "personality" | "prefix" | "prologue") => {
                    self.next += 1;
                    self.typed_constant()?;
                    continue;
                }
                (Kind::Metadata, _) if defined => {
                    self.attachment()?;
                    continue;
                }
                (Kind::Group, group) => {
                    let open = self.groups.get(group).copied();
                    tokens.extend(open.into_iter().flat_map(|open| open..self.after(open)));
                }
                (
                    _,
                    "define" | "declare" | "attributes" | "target" | "source_filename" | "module",
                ) => break,
                (Kind::Word, _) if !defined && !self.on_same_line() => break,
                (Kind::Word | Kind::String | Kind::Equals | Kind::Paren | Kind::Integer, _) => {
                    tokens.push(self.next);
                }
                _ => break,
            }
            self.skip();
        }
        if defined { Err(self.expected("`{`")) } else { Ok(tokens) }
    }
}
