//! Function bodies: blocks, and the names of values.
//!
//! A name used before its definition gets an empty node, into which the defining instruction moves.

use std::borrow::Cow;

use super::lexer::Kind;
use super::names::{Names, local_name, number};
use super::{Parser, Result};
use crate::{
    Block, Build, Builder, ControlFlow, Error, Flags, Function, Node, Op, Origin, Symbol, Type,
    Value, nearest,
};
use rustc_hash::FxHashMap;

/// About how many tokens clang writes for each node that we make.
const TOKENS_A_VALUE: usize = 10;
/// Most blocks have no more.
const INSTRUCTIONS_A_BLOCK: usize = 8;

/// A definition whose header has been read.
pub(super) struct PendingBody {
    pub symbol: Symbol,
    pub function: Function,
    /// The tokens of its name, of each parameter's name, and of its opening brace.
    pub name: usize,
    pub params: Vec<Option<usize>>,
    pub brace: usize,
}

/// The function being read.
pub(super) struct Body {
    pub function: Function,
    pub block: Block,
    /// The source instruction being read, and its flags.
    pub origin: Origin,
    pub flags: Flags,
    /// What computes constant expressions.
    pub prologue: Vec<Value>,
    pub computed: FxHashMap<(Op, Type, Vec<Value>), Value>,
    /// The result of each `invoke`, which is in no block yet, by the block that the `invoke` ends.
    invoke_results: Vec<(Block, Value)>,
}

impl Body {
    pub fn new(function: Function, origin: Origin) -> Body {
        let (flags, prologue, computed, invoke_results) = Default::default();
        Body {
            function,
            block: Block::from_u32(0),
            origin,
            flags,
            prologue,
            computed,
            invoke_results,
        }
    }

    pub fn finish(&mut self) -> Function {
        let entry = self.function.entry();
        self.function.blocks[entry].splice(0..0, self.prologue.drain(..));
        self.place_invoke_results();
        std::mem::take(&mut self.function)
    }

    /// A result opens the block that its `invoke` returns to, or a new one on the way there.
    fn place_invoke_results(&mut self) {
        if self.invoke_results.is_empty() {
            return;
        }
        let (function, mut added) = (&mut self.function, FxHashMap::default());
        let flow = ControlFlow::new(function);
        for &(block, result) in &self.invoke_results {
            let Some(mut normal) = function.successors(block).next() else { continue };
            if flow.predecessors(normal) != [block] || !function.phis(normal).is_empty() {
                let (edge, origin) = (function.add_block(), function[result].origin);
                function.append(edge, Node::new(Op::Jump(normal), Type::Void, &[], origin));
                function.redirect(block, normal, edge);
                added.insert((block, std::mem::replace(&mut normal, edge)), edge);
            }
            function.blocks[normal].insert(0, result);
        }
        function.rename_sources(|_, block, source| added.get(&(source, block)).copied());
    }
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    values: Names<'a, Value>,
    blocks: Names<'a, Block>,
    /// The number that the next unnamed value or block takes.
    unnamed: u64,
    /// The function's name as written.
    pub function: &'a str,
}

impl<'a> Parser<'a> {
    /// A builder at the end of what has been read.
    #[inline]
    pub(super) fn builder(&mut self) -> Builder<'_, &mut Function> {
        let Body { function, block, origin, flags, .. } = &mut self.body;
        let mut builder = Builder::at(&self.module, function, *block, *origin);
        builder.flags = *flags;
        builder
    }

    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.builder().emit(op, ty, args)
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.body.function[value].ty
    }

    pub(super) fn function_body(&mut self, pending: PendingBody) -> Result<Function> {
        self.body = Body::new(pending.function, self.module.globals[pending.symbol].origin);
        let outline = self.tokens.len();
        let brace = self.open_body(pending.brace)?;
        let tokens = self.after(brace) - brace;
        let (values, blocks) = (Names::new(tokens), Names::new(tokens));
        self.scope = Scope { values, blocks, unnamed: 0, function: self.text_at(pending.name) };
        self.body.function.reserve(tokens / TOKENS_A_VALUE);
        self.body.function.value_names.resize(tokens / TOKENS_A_VALUE);
        for (index, name) in pending.params.into_iter().enumerate() {
            let param = self.body.function.params[index];
            let text = self.defined_name(name.map(|token| &self.text_at(token)[1..]));
            self.bind(text, param, name.unwrap_or(pending.name))?;
        }
        self.next = brace + 1;
        loop {
            self.block()?;
            while self.text().starts_with("uselistorder") {
                self.skip_use_list_order();
            }
            if self.eat("}") {
                break;
            }
        }
        let undefined = [self.scope.values.first_undefined(), self.scope.blocks.first_undefined()];
        if let Some(first) = undefined.into_iter().flatten().min().map(|first| first as usize) {
            return Err(self.undefined(first, undefined[1] == Some(first as u32)));
        }
        self.tokens.truncate(outline);
        Ok(self.body.finish())
    }

    #[cold]
    fn undefined(&self, at: usize, is_block: bool) -> Error {
        let Function { value_names, block_names, .. } = &self.body.function;
        let name = &self.text_at(at)[1..];
        let meant = match is_block {
            true => nearest(name, block_names.values().flatten().map(|it| &**it)),
            false => nearest(name, value_names.values().flatten().map(|it| &**it)),
        };
        let advice = match meant.filter(|_| number(name).is_none()) {
            Some(meant) => format!("did you mean `%{meant}`?"),
            None if is_block => "start a block with that name and a colon".to_owned(),
            None => "make it a parameter, or the result of an instruction above".to_owned(),
        };
        self.error(at, format!("{} is not defined; {advice}", self.quote(at)))
    }

    #[cold]
    fn unended(&self) -> Error {
        let (name, found) =
            (&self.body.function.block_names[self.body.block], self.quote(self.next));
        let block = name.as_ref().filter(|it| number(it).is_none());
        let block = block.map_or("the block above".to_owned(), |it| format!("the block `%{it}`"));
        let advice = match self.kind() {
            Kind::Label => {
                let label = self.text().trim_end_matches(':');
                format!("blocks do not fall through, so end it with `br label %{label}`")
            }
            _ => "end it with `ret` or `br`".to_owned(),
        };
        self.error(self.next, format!("{block} has no terminator before {found}; {advice}"))
    }

    /// Splits a body into tokens if that was put off, and gives its opening brace.
    fn open_body(&mut self, index: usize) -> Result<usize> {
        let (body, brace) = (self.token(index), self.tokens.len());
        if body.kind != Kind::Body {
            return Ok(index);
        }
        self.tokenize(body.start as usize..body.end as usize, false)?;
        if self.token(self.after(brace)).kind != Kind::End
            || self.text_at(self.after(brace) - 1) != "}"
        {
            return Err(self.error(index, "this is more than one function's body"));
        }
        Ok(brace)
    }

    fn block(&mut self) -> Result<()> {
        let start = self.next;
        let label = (self.kind() == Kind::Label).then(|| self.bump());
        let name = self.defined_name(label.map(|label| &label[..label.len() - 1]));
        let function = &mut self.body.function;
        let entry = self.scope.blocks.entry(name.clone());
        let block = match *entry {
            Some((block, Some(_))) => block,
            Some(_) => return Err(self.error(start, format!("`%{name}` is defined twice"))),
            None => function.blocks.push(Vec::new()),
        };
        function.layout.push(block);
        function.block_names[block] = Some(name.as_ref().into());
        *entry = Some((block, None));
        function.blocks[block].reserve(INSTRUCTIONS_A_BLOCK);
        self.body.block = block;
        while !self.statement()? {}
        Ok(())
    }

    /// Reads one instruction, and says whether it ends the block.
    fn statement(&mut self) -> Result<bool> {
        while self.kind() == Kind::Record {
            self.next = self.after(self.next + 1);
        }
        if self.kind() == Kind::Label || self.text() == "}" {
            return Err(self.unended());
        }
        let start = self.next;
        let name = (self.kind() == Kind::Local).then(|| &self.bump()[1..]);
        if name.is_some() {
            self.expect("=")?;
        }
        let origin = self.module.places.next_key();
        self.body.origin = origin;
        self.body.flags = Flags::empty();

        let result = self.instruction()?.filter(|&value| self.ty(value) != Type::Void);
        let mut place = self.place_since(start);
        self.recent_line = place.line as usize;
        while self.eat(",") {
            self.instruction_attachment(&mut place)?;
        }
        self.module.places.push(place);

        match result {
            Some(value) => {
                let name = self.defined_name(name);
                let value = self.bind(name, value, start)?;
                if matches!(self.body.function[value].op, Op::InvokeResult) {
                    self.body.invoke_results.push((self.body.block, value));
                }
            }
            None if name.is_some() => {
                return Err(self.error(start, "this instruction has no result to name"));
            }
            None => {}
        }

        let last = self.body.function.blocks[self.body.block].last();
        Ok(last.is_some_and(|&last| self.body.function[last].op.is_terminator()))
    }

    fn defined_name(&mut self, text: Option<&'a str>) -> Cow<'a, str> {
        let Some(text) = text else {
            self.scope.unnamed += 1;
            return Cow::Owned((self.scope.unnamed - 1).to_string());
        };
        if let Some(number) = number(text) {
            self.scope.unnamed = number as u64 + 1;
        }
        local_name(text)
    }

    /// Names a parameter or the latest result, and gives the value that now stands for it.
    fn bind(&mut self, name: Cow<'a, str>, mut value: Value, at: usize) -> Result<Value> {
        let entry = self.scope.values.entry(name.clone());
        match *entry {
            Some((early, Some(first_use))) => {
                let (wanted, found) = (self.body.function[early].ty, self.body.function[value].ty);
                if wanted != found {
                    return Err(self.mismatch(first_use as usize, wanted, found));
                }
                let function = &mut self.body.function;
                function[early] = function[value].clone();
                let last = function.blocks[self.body.block].last_mut();
                last.into_iter().filter(|last| **last == value).for_each(|last| *last = early);
                value = early;
            }
            Some(_) => return Err(self.error(at, format!("`%{name}` is defined twice"))),
            None => {}
        }
        self.body.function.value_names[value] = Some(name.as_ref().into());
        *entry = Some((value, None));
        Ok(value)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.kind() != Kind::Local {
            let expression = self.constant(ty)?;
            return Ok(self.evaluate(&expression));
        }
        let at = self.next;
        let name = local_name(&self.bump()[1..]);
        let body = &mut self.body;
        let (value, _) = *self.scope.values.entry(name).get_or_insert_with(|| {
            (body.function.add(Node::new(Op::Unreachable, ty, &[], body.origin)), Some(at as u32))
        });
        match self.ty(value) {
            found if found == ty => Ok(value),
            found => Err(self.mismatch(at, ty, found)),
        }
    }

    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    /// `N` typed values between commas.
    pub(super) fn typed_values<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut values = [self.typed_value()?; N];
        for value in &mut values[1..] {
            self.expect(",")?;
            *value = self.typed_value()?;
        }
        Ok(values)
    }

    pub(super) fn block_name(&mut self) -> Result<Block> {
        let at = self.next;
        let name = local_name(&self.take(Kind::Local, "a label")?[1..]);
        let blocks = &mut self.body.function.blocks;
        let entry = self.scope.blocks.entry(name);
        Ok(entry.get_or_insert_with(|| (blocks.push(Vec::new()), Some(at as u32))).0)
    }

    pub(super) fn label(&mut self) -> Result<Block> {
        self.expect("label")?;
        self.block_name()
    }
}
