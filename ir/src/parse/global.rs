//! Function headers, variables and aliases.

use super::body::PendingBody;
use super::constant::{Expression, Form};
use super::lexer::Kind;
use super::{MAX_VARIABLE_BYTES, Parser, Result};
use crate::keywords::{LINKAGES, PTX_KERNEL, find, one_of};
use crate::text::unquote;
use crate::{
    Attributes, Constant, Definition, Function, FunctionFlags, Global, Linkage, Placement,
    Signature, Symbol, Type, Variable,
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
        Ok(Some(self.module.add(Global::new(text, Definition::Variable(None), origin))))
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
        let global = &self.module.globals[symbol];
        Ok(match global.definition {
            Definition::Alias(target, offset) if !global.linkage.is_interposable() => {
                Constant::Address(target, offset)
            }
            _ => Constant::Address(symbol, 0),
        })
    }

    fn alias(&mut self, symbol: Symbol) -> Result<()> {
        // A use may come first, and must know whether another module can replace the alias.
        let words = (0..self.next).rev().map(|at| self.text_at(at)).take_while(|&it| it != "=");
        self.module.globals[symbol].linkage =
            words.filter_map(|it| find(LINKAGES, it)).last().unwrap_or(Linkage::External);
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

    /// Reads one of the words that say where a global goes, if one comes next. `name` is the global's.
    fn placement_word(&mut self, placement: &mut Placement, name: usize) -> Result<bool> {
        let at = self.next;
        match self.bump() {
            word if let Some(word) = one_of(&["hidden", "protected"], word) => {
                placement.visibility = Some(word)
            }
            word if let Some(word) = one_of(&["unnamed_addr", "local_unnamed_addr"], word) => {
                placement.unnamed_address = Some(word)
            }
            "dso_local" => placement.dso_local = true,
            "externally_initialized" => placement.externally_initialized = true,
            "thread_local" => {
                let model =
                    one_of(&["localdynamic", "initialexec", "localexec"], self.text_at(at + 2));
                placement.thread_local = model.or(Some("generaldynamic"));
                self.skip_if(Kind::Paren);
            }
            "section" => placement.section = Some(self.string()?.into_owned()),
            "align" => placement.align = Some(self.alignment()?),
            "comdat" => {
                let group = if self.kind() == Kind::Paren { at + 2 } else { name };
                let group = unquote(self.text_at(group).get(1..).unwrap_or_default());
                placement.comdat =
                    Some((group.to_string(), self.comdats.get(&group).copied().unwrap_or("any")));
                self.skip_if(Kind::Paren);
            }
            _ => self.next = at,
        }
        Ok(self.next != at)
    }

    /// Reads `@name = ...`.
    pub(super) fn variable(&mut self) -> Result<()> {
        let name = self.next;
        self.next += 1;
        self.expect("=")?;
        let (mut linkage, mut space, mut defined) = (Linkage::External, 0, true);
        let mut placement = Placement::default();
        let keyword = loop {
            match self.text() {
                "global" | "constant" | "alias" => break self.bump(),
                "addrspace" => space = self.address_space()?,
                "ifunc" => return Err(self.unsupported(self.next, "`ifunc`")),
                _ if self.placement_word(&mut placement, name)? => {}
                _ => {
                    let word = self.take(Kind::Word, "`global` or `constant`")?;
                    linkage = find(LINKAGES, word).unwrap_or(linkage);
                    defined &= !matches!(word, "external" | "extern_weak");
                }
            }
        };
        let Some(symbol) = self.symbol(name) else { return self.special_variable(name) };
        self.module.globals[symbol].linkage = linkage;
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
            self.variable_suffix(&mut placement, name)?;
            let align = placement.align.take().unwrap_or(shape.align);
            // CUDA's `__constant__` is `constant` in newer clangs, and yet the host fills it.
            let constant = keyword == "constant" && !placement.externally_initialized;
            let mut variable =
                Variable { size: shape.size, align, constant, ..Variable::default() };
            let late_fields = self.late_fields.len();
            if constant {
                self.count_as_initialized(&variable).map_err(|e| self.error(at, e))?;
            }
            self.initialize(symbol, &mut variable, 0, contents).map_err(|e| self.error(at, e))?;
            if placement.thread_local.is_some() && self.late_fields.len() > late_fields {
                return Err(self.unsupported(at, "a computed thread-local initialiser"));
            }
            self.module.globals[symbol].definition = Definition::Variable(Some(variable));
        } else {
            self.shape()?;
        }
        self.variable_suffix(&mut placement, name)?;
        self.place_global(symbol, placement);
        Ok(())
    }

    /// `llvm.used` may have come first.
    fn place_global(&mut self, symbol: Symbol, placement: Placement) {
        let own = &mut self.module.globals[symbol].placement;
        *own = Placement { used: own.used, ..placement };
    }

    /// What follows an initialiser.
    fn variable_suffix(&mut self, placement: &mut Placement, name: usize) -> Result<()> {
        while self.eat(",") {
            if self.kind() == Kind::Metadata {
                self.attachment()?;
            } else if !self.placement_word(placement, name)? {
                self.take(Kind::Word, "an attribute")?;
                self.skip_if(Kind::String);
                self.skip_if(Kind::Paren);
            }
        }
        while matches!(self.kind(), Kind::Group | Kind::String) {
            self.function_attribute(&mut Attributes::default());
        }
        Ok(())
    }

    fn special_variable(&mut self, name: usize) -> Result<()> {
        let Expression { form, .. } = self.typed_constant()?;
        self.variable_suffix(&mut Placement::default(), name)?;
        let (Form::Members(entries), list) = (form, global_name(self.text_at(name))) else {
            return Ok(());
        };
        for entry in entries.iter().filter_map(Expression::to_constant) {
            let priority = entry.element(0).word(0) as u32;
            let &Constant::Address(symbol, 0) = entry.element(1) else { continue };
            match &*list {
                "llvm.global_ctors" => self.module.constructors.push((priority, symbol)),
                "llvm.global_dtors" => self.module.destructors.push((priority, symbol)),
                list => {
                    let used = &mut self.module.globals[symbol].placement.used;
                    *used = one_of(&["llvm.used", "llvm.compiler.used"], list).max(*used);
                }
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
        let (linkage, mut placement) = (find(LINKAGES, self.text()), Placement::default());
        self.next += usize::from(linkage.is_some());
        while self.placement_word(&mut placement, self.next)? {}
        let (convention, mut result) = self.result_attributes()?;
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
        let mut signature = Signature { convention, ..Signature::default() };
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
        let personality =
            self.function_suffix(defined, name, &mut signature.attributes, &mut placement)?;
        let Some(symbol) = self.symbol(name) else {
            return if defined {
                Err(self.error(name, "names that start `llvm.` are reserved"))
            } else {
                Ok(None)
            };
        };
        self.place_global(symbol, placement);
        let global = &mut self.module.globals[symbol];
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.kernel = convention == PTX_KERNEL;
        global.definition = Definition::Function(signature.clone(), None);
        if !defined {
            return Ok(None);
        }
        let mut function = Function::new(signature, global.origin);
        for (param, origin) in function.params.clone().into_iter().zip(origins) {
            function[param].origin = origin;
        }
        function.personality = personality;
        if function.signature.has(FunctionFlags::NAKED) {
            return Err(self.unsupported(name, "a `naked` function"));
        }
        let brace = self.next;
        self.skip();
        Ok(Some(PendingBody { symbol, function, name, params, brace }))
    }

    /// Reads what follows a parameter list, and gives the personality.
    fn function_suffix(
        &mut self,
        defined: bool,
        name: usize,
        attributes: &mut Attributes,
        placement: &mut Placement,
    ) -> Result<Option<Symbol>> {
        let mut personality = None;
        loop {
            match (self.kind(), self.text()) {
                (Kind::Brace | Kind::Body, _) if defined => return Ok(personality),
                (_, word @ ("prefix" | "prologue")) => {
                    return Err(self.unsupported(self.next, &format!("`{word}` data")));
                }
                _ if self.eat("personality") => {
                    if let Form::Known(Constant::Address(symbol, _)) = self.typed_constant()?.form {
                        personality = Some(symbol);
                    }
                }
                (_, "gc" | "partition") => self.next += 2,
                (Kind::Metadata, _) if defined => _ = self.attachment()?,
                (
                    _,
                    "define" | "declare" | "attributes" | "target" | "source_filename" | "module",
                ) => break,
                (Kind::Word, _) if !defined && !self.on_same_line() => break,
                _ if self.placement_word(placement, name)? => {}
                (Kind::Word | Kind::String | Kind::Group, _) => self.function_attribute(attributes),
                _ => break,
            }
        }
        if defined { Err(self.expected("`{`")) } else { Ok(None) }
    }
}
