//! Reads LLVM's text, of releases 9 to 23, into a verified [`Module`].
//!
//! Three passes go over one table of tokens. The first only notes where each type, global, attribute
//! group and metadata node is defined. The second reads variables and function headers, and the third
//! the bodies, so that every name is known by the time it is needed.

mod address;
mod attribute;
mod body;
mod call;
mod constant;
mod cursor;
mod expression;
mod global;
mod initializer;
mod instruction;
mod intrinsic;
mod lexer;

mod metadata;
mod names;
mod types;

use crate::keywords::one_of;
use std::borrow::Cow;
use std::sync::Arc;

use logos::Logos;
use rustc_hash::FxHashMap;

pub(crate) use self::instruction::{MAX_ALIGN, opcodes};
use self::lexer::{Kind, Token};
use crate::layout::DataLayout;
use crate::text::unquote;
use crate::{
    AliasTag, Attributes, ControlFlow, Definition, Error, Function, Module, Origin, Symbol, verify,
};

const MAX_TEXT_BYTES: usize = 1 << 31;
const MAX_NESTING: u32 = 256;
const MAX_INTEGER_BITS: u16 = 4096;
const MAX_LANES: u16 = 4096;
const MAX_VECTOR_BITS: u32 = 1 << 18;
/// A value is taken apart into its scalars and lanes, so their number bounds the work that it makes.
const MAX_VALUE_PARTS: u64 = 1 << 14;
const MAX_TYPE_BYTES: u64 = 1 << 48;
const MAX_VARIABLE_BYTES: u64 = 1 << 31;
const MAX_INITIALIZED_BYTES: usize = 1 << 27;

type Result<T> = std::result::Result<T, Error>;

/// What a file says of the machine that it was made for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// Its `target triple`.
    pub triple: Option<String>,
    /// Its `target datalayout`.
    pub data_layout: Option<String>,
}

impl Header {
    /// The width of a pointer, if there is a valid data layout.
    pub fn pointer_bits(&self) -> Option<u32> {
        Some(DataLayout::parse(self.data_layout.as_deref()?).ok()?.pointer_bits)
    }
}

/// Finds the triple and data layout without parsing the rest. An empty one counts as missing.
pub fn header(text: &str) -> Header {
    let mut header = Header::default();
    let mut recent = [""; 3];
    let mut lexer = Kind::lexer(text);
    while let Some(kind) = lexer.next() {
        let value = || Some(unquote(lexer.slice()).into_owned()).filter(|value| !value.is_empty());
        match (kind, recent) {
            (Ok(Kind::String), ["target", "triple", "="]) => header.triple = value(),
            (Ok(Kind::String), ["target", "datalayout", "="]) => header.data_layout = value(),
            _ if header.triple.is_some() && header.data_layout.is_some() => break,
            _ => {}
        }
        recent = [recent[1], recent[2], lexer.slice()];
    }
    header
}

/// Parses and verifies `text`. `file` names it in places, and `default_layout` is the data layout to
/// use if it has none. Blocks that nothing reaches are left out.
///
/// ```
/// let module = trilane_ir::parse("one.ll", "define i32 @one() { ret i32 1 }", "e-p:32:32")?;
/// assert!(module.globals[module.find("one").unwrap()].is_defined());
/// # Ok::<(), trilane_ir::Error>(())
/// ```
pub fn parse(file: &str, text: &str, default_layout: &str) -> Result<Module> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::new(format!("{file} is over {MAX_TEXT_BYTES} bytes"), None));
    }
    let mut parser = Parser::new(file, text, default_layout)?;
    let outcome = parser.tokenize(0..text.len(), true).and_then(|()| read(&mut parser));
    if outcome.is_err() && parser.tokens.iter().any(|token| token.kind == Kind::Body) {
        // The fault may lie in a guess at where a body ends.
        parser = Parser::new(file, text, default_layout)?;
        parser.tokenize(0..text.len(), false)?;
        return read(&mut parser).map(|()| parser.module);
    }
    outcome.map(|()| parser.module)
}

fn read(parser: &mut Parser) -> Result<()> {
    if parser.kind() == Kind::End {
        return Err(parser.error(0, "the file is empty: it holds no LLVM IR"));
    }
    parser.read_module().map_err(|error| parser.with_debug_location(error))
}

/// A `usize` in these tables is the index of the token where the definition starts.
struct Parser<'a> {
    file: Arc<str>,
    source: &'a str,
    line_starts: Vec<u32>,
    /// The line of the last instruction: the next is most often on the one after.
    recent_line: usize,
    tokens: Vec<Token>,
    next: usize,
    depth: u32,

    module: Module,
    layout: DataLayout,
    types: FxHashMap<Cow<'a, str>, (usize, Option<types::Shape>)>,
    groups: FxHashMap<&'a str, (usize, Option<Attributes>)>,
    comdats: FxHashMap<Cow<'a, str>, &'static str>,
    /// What the nodes of `!tbaa` that have been read stand for, if they make sense.
    alias_types: FxHashMap<&'a str, Option<usize>>,
    alias_tags: FxHashMap<&'a str, Option<AliasTag>>,
    metadata: FxHashMap<&'a str, usize>,
    unread_aliases: FxHashMap<Symbol, usize>,
    /// Aliases of plain numbers, by which Julia names the objects of its process.
    fixed_aliases: FxHashMap<Symbol, u64>,
    scope_files: FxHashMap<&'a str, Arc<str>>,
    block_addresses: FxHashMap<(String, String), u64>,
    late_fields: Vec<initializer::LateField>,
    initialized_bytes: usize,

    body: body::Body,
    scope: body::Scope<'a>,
}

impl<'a> Parser<'a> {
    fn new(file: &str, source: &'a str, default_layout: &str) -> Result<Self> {
        let layout = DataLayout::parse(default_layout).map_err(|cause| Error::new(cause, None))?;
        let first = if source.starts_with('\u{feff}') { 3 } else { 0 };
        let later = memchr::memchr_iter(b'\n', source.as_bytes()).map(|offset| offset as u32 + 1);
        Ok(Parser {
            file: file.into(),
            source,
            line_starts: std::iter::once(first).chain(later).collect(),
            recent_line: 0,
            tokens: Vec::new(),
            next: 0,
            depth: 0,
            module: Module::new(default_layout.to_owned(), layout.pointer_bits),
            layout,
            types: FxHashMap::default(),
            groups: FxHashMap::default(),
            comdats: FxHashMap::default(),
            alias_types: FxHashMap::default(),
            alias_tags: FxHashMap::default(),
            metadata: FxHashMap::default(),
            unread_aliases: FxHashMap::default(),
            fixed_aliases: FxHashMap::default(),
            scope_files: FxHashMap::default(),
            block_addresses: FxHashMap::default(),
            late_fields: Vec::new(),
            initialized_bytes: 0,

            body: body::Body::new(Function::default(), Origin::UNKNOWN),
            scope: body::Scope::default(),
        })
    }

    fn read_module(&mut self) -> Result<()> {
        self.index()?;
        // Nearly every line is an instruction or a global, unless it is metadata.
        let lines = self.line_starts.len().saturating_sub(self.metadata.len());
        self.module.places.reserve(lines.min(self.source.len() / 32));
        let bodies = self.top_level()?;

        for pending in bodies {
            let symbol = pending.symbol;
            let mut function = self.function_body(pending)?;
            let flow = ControlFlow::new(&function);
            verify::check(&self.module, &function, &flow, verify::Dialect::Source)?;
            if flow.order().len() != function.layout.len() {
                function.remove_unreachable_blocks();
            }
            if let Definition::Function(_, body) = &mut self.module.globals[symbol].definition {
                *body = Some(Box::new(function));
            }
        }
        self.mark_annotated_kernels()?;
        self.module.constructors.sort_by_key(|constructor| constructor.0);
        self.module.destructors.sort_by_key(|destructor| destructor.0);
        self.add_late_field_constructor();
        verify::check_constructors(&self.module)
    }

    fn tokenize(&mut self, range: std::ops::Range<usize>, outline: bool) -> Result<()> {
        lexer::tokenize(&self.source[..range.end], range.start, outline, &mut self.tokens)
            .map_err(|(offset, cause)| Error::new(cause, Some(self.place(offset, offset))))
    }

    /// The first pass. It looks only outside brackets, and leaves faults of syntax to the second.
    fn index(&mut self) -> Result<()> {
        let (mut in_header, mut variable) = (false, None);
        while self.kind() != Kind::End {
            let (at, text) = (self.next, self.text());
            let assigned = self.token(at + 1).kind == Kind::Equals;
            match (self.kind(), text) {
                (Kind::Global, _) if assigned || in_header => {
                    (in_header, variable) = (false, self.declare(at)?);
                }
                (Kind::Local, _) if assigned => {
                    let earlier = self.types.insert(unquote(&text[1..]), (at + 3, None));
                    if earlier.is_some() {
                        return Err(self.error(at, format!("{} is defined twice", self.quote(at))));
                    }
                }
                (Kind::Metadata, _) if assigned => _ = self.metadata.insert(text, at + 2),
                (Kind::Group, _) if assigned => _ = self.groups.insert(text, (at + 2, None)),
                (Kind::Comdat, _) if assigned => {
                    let kinds = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];
                    // LLVM 12 and older call one of them `noduplicates`.
                    let kind = one_of(&kinds, self.text_at(at + 3)).unwrap_or("nodeduplicate");
                    self.comdats.insert(unquote(&text[1..]), kind);
                }
                (Kind::Word, "define" | "declare") => in_header = true,
                (Kind::Word, "alias") => self.unread_aliases.extend(variable.zip(Some(at))),

                (Kind::Word, "triple") if assigned => {
                    let triple = self.visit(at + 2, Self::string)?;
                    self.module.triple = Some(triple.into_owned()).filter(|text| !text.is_empty());
                }
                (Kind::Word, "datalayout") if assigned => {
                    let text = self.visit(at + 2, Self::string)?;
                    if !text.is_empty() {
                        self.layout =
                            DataLayout::parse(&text).map_err(|e| self.error(at + 2, e))?;
                        self.module.pointer_bits = self.layout.pointer_bits;
                        self.module.data_layout = text.into_owned();
                    }
                }
                _ => {}
            }
            self.skip();
        }
        self.next = 0;
        Ok(())
    }

    fn top_level(&mut self) -> Result<Vec<body::PendingBody>> {
        let mut bodies = Vec::new();
        loop {
            match (self.kind(), self.text()) {
                (Kind::End, _) => return Ok(bodies),
                (Kind::Global, _) => self.variable()?,
                (_, "define" | "declare") => bodies.extend(self.function_header()?),
                (Kind::Local, _) => {
                    self.skip_assignment(1)?;
                    self.expect("type")?;
                    // The body is read when it is first used.
                    self.skip();
                    while matches!(self.kind(), Kind::Star | Kind::Paren) || self.eat("addrspace") {
                        self.skip();
                    }
                }
                (Kind::Metadata, _) => {
                    self.skip_assignment(1).and_then(|()| self.skip_metadata())?
                }
                (Kind::Comdat, _) => {
                    self.skip_assignment(1)?;
                    self.expect("comdat")?;
                    self.take(Kind::Word, "a selection kind")?;
                }
                (Kind::Summary, _) => {
                    self.skip_assignment(1)?;
                    self.next = self.after(self.next + 1);
                }
                (_, "source_filename") => {
                    _ = self.skip_assignment(1).and_then(|()| self.string())?
                }
                (_, "target") => _ = self.skip_assignment(2).and_then(|()| self.string())?,
                (_, "attributes") => {
                    self.skip_assignment(2)?;
                    self.visit(self.next, |parser| parser.expect("{"))?;
                    self.skip();
                }
                (_, "module") => {
                    self.next += 1;
                    self.expect("asm")?;

                    let text = self.string()?;
                    if !text.trim().is_empty() {
                        self.module.assembly.extend([&*text, "\n"]);
                    }
                }
                (_, "uselistorder" | "uselistorder_bb") => self.skip_use_list_order(),
                _ => return Err(self.expected("a function, variable, type or other definition")),
            }
        }
    }

    fn skip_assignment(&mut self, tokens_before: usize) -> Result<()> {
        self.next += tokens_before;
        self.expect("=")
    }

    /// The directive ends with `, { indices }`.
    fn skip_use_list_order(&mut self) {
        while self.kind() != Kind::End && !self.eat_clause("{") {
            self.skip();
        }
        self.next = self.after(self.next - 1);
    }
}
