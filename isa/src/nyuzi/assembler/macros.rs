//! Macros, repeats and conditions: everything that decides which statements are assembled.
//!
//! The expander keeps a stack of bodies being played, the file at the bottom, and puts arguments
//! into each statement as text. Nothing recurses, and all expansion draws on one budget.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::is_name_character;
use super::source::{Fault, Place, Statement, literal_length};
use super::{Assembler, Cursor, Outcome};

/// The most macros and repeats that may be under way at once.
const MAX_DEPTH: usize = 1000;
/// The most text that macros and repeats may produce.
const MAX_EXPANSION: usize = 1 << 26;

struct Macro {
    parameters: Vec<Parameter>,
    body: Rc<[Statement]>,
}

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

/// Names, and the text that `\name` stands for.
type Arguments = Vec<(String, String)>;

/// A body being played.
struct Frame {
    body: Rc<[Statement]>,
    next: usize,
    arguments: Arguments,
    /// The arguments of the passes still to come.
    passes: Box<dyn Iterator<Item = Arguments>>,
    /// Where the outermost macro was used, inside a macro.
    macro_use: Option<usize>,
    is_macro: bool,
    /// The number of conditions that were open at the start.
    conditions: usize,
}

struct Condition {
    place: Place,
    is_active: bool,
    /// Whether no later branch can be taken.
    is_decided: bool,
    has_else: bool,
}

#[derive(Default)]
pub(super) struct Expander {
    frames: Vec<Frame>,
    conditions: Vec<Condition>,
    macros: FxHashMap<String, Macro>,
    /// The number of macro uses so far, which `\@` stands for.
    uses: usize,
    expanded: usize,
}

impl Expander {
    pub fn new(statements: Vec<Statement>) -> Self {
        let mut expander = Self::default();
        expander.play(statements.into(), [Vec::new()].into_iter(), None, false);
        expander
    }

    fn play(
        &mut self,
        body: Rc<[Statement]>,
        passes: impl Iterator<Item = Arguments> + 'static,
        macro_use: Option<usize>,
        is_macro: bool,
    ) {
        if !body.is_empty() {
            let (next, passes, conditions) = (body.len(), Box::new(passes), self.conditions.len());
            self.frames.push(Frame {
                body,
                next,
                arguments: Vec::new(),
                passes,
                macro_use,
                is_macro,
                conditions,
            });
        }
    }

    pub fn next(&mut self) -> Outcome<Option<Statement>> {
        loop {
            if let Some(statement) = self.next_in_body()? {
                return Ok(Some(statement));
            }
            let Some(frame) = self.frames.last_mut() else { return Ok(None) };
            if let Some(open) = self.conditions.get(frame.conditions) {
                return Err(Fault(open.place, "this condition has no `.endif`".into()));
            }
            match frame.passes.next() {
                Some(arguments) => (frame.next, frame.arguments) = (0, arguments),
                None => _ = self.frames.pop(),
            }
        }
    }

    fn next_in_body(&mut self) -> Outcome<Option<Statement>> {
        let depth = self.frames.len();
        let Some(frame) = self.frames.last_mut() else { return Ok(None) };
        let Some(mut statement) = frame.body.get(frame.next).cloned() else { return Ok(None) };
        frame.next += 1;
        statement.place.macro_use = frame.macro_use;
        if !frame.arguments.is_empty() && statement.text.contains('\\') {
            statement.text = substitute(&statement.text, &frame.arguments).into();
            statement.rewritten = true;
        }
        self.expanded += if depth > 1 { statement.text.len() + 1 } else { 0 };
        let fault = |message: String| Err(Cursor::new(&statement).fault(message));
        if depth > MAX_DEPTH {
            fault(format!("macros and repeats nest deeper than {MAX_DEPTH}"))
        } else if self.expanded > MAX_EXPANSION {
            fault(format!("macros and repeats expand to more than {} MiB", MAX_EXPANSION >> 20))
        } else {
            Ok(Some(statement))
        }
    }

    /// Whether statements are being assembled, and not skipped by a condition.
    pub fn is_active(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.is_active)
    }

    /// Carries out or skips the statement at `cursor`, unless it is for the assembler.
    pub fn handle(&mut self, cursor: &mut Cursor, assembler: &mut Assembler) -> Outcome<bool> {
        let (start, mut rest) = (*cursor, *cursor);
        let word = rest.word();
        let directive =
            if word.starts_with('.') { word.to_ascii_lowercase() } else { String::new() };
        if self.condition(&directive, start, &mut rest, assembler)? || !self.is_active() {
            return Ok(true);
        }
        let macro_use = start.place().macro_use;
        match &*directive {
            ".macro" => self.define(start, &mut rest)?,
            ".purgem" => {
                self.macros
                    .remove(rest.word())
                    .ok_or_else(|| start.fault("there is no such macro"))?;
            }
            ".rept" => {
                let count = assembler.within(0..=u32::MAX.into(), &mut rest)?;
                let body = self.body(&[".rept", ".irp", ".irpc"], &[".endr"], start)?;
                self.play(body, (0..count).map(|_| Vec::new()), macro_use, false);
            }
            ".irp" | ".irpc" => {
                let name = rest.expect_name()?.into_owned();
                rest.take(",");
                let text = rest.take_rest();
                let values: Vec<String> = match &*directive {
                    ".irp" => split(text).into_iter().map(|it| unquote(it.1).into()).collect(),
                    _ => unquote(text).chars().map(String::from).collect(),
                };
                let body = self.body(&[".rept", ".irp", ".irpc"], &[".endr"], start)?;
                self.play(
                    body,
                    values.into_iter().map(move |it| vec![(name.clone(), it)]),
                    macro_use,
                    false,
                );
            }
            ".exitm" => {
                let index = self.frames.iter().rposition(|frame| frame.is_macro);
                let index = index.ok_or_else(|| start.fault("`.exitm` is outside any macro"))?;
                self.conditions.truncate(self.frames[index].conditions);
                self.frames.truncate(index);
            }
            ".end" => self.frames.clear(),
            ".endm" | ".endmacro" | ".endr" => {
                return Err(start.fault(format_args!("`{word}` ends nothing")));
            }
            _ => {
                let Some(used) = self.macros.get(word).filter(|_| !rest.starts_with("=")) else {
                    return Ok(false);
                };
                let mut arguments = used.bind(rest.take_rest()).map_err(|it| start.fault(it))?;
                arguments.push(("@".into(), self.uses.to_string()));
                self.uses += 1;
                let macro_use = macro_use.or(Some(start.place().offset));
                self.play(used.body.clone(), [arguments].into_iter(), macro_use, true);
            }
        }
        rest.expect_end().map(|()| true)
    }

    /// Carries out `directive` if it opens, continues or closes a condition.
    fn condition(
        &mut self,
        directive: &str,
        start: Cursor,
        rest: &mut Cursor,
        assembler: &mut Assembler,
    ) -> Outcome<bool> {
        let (kind, mut condition) = if let Some(kind) = directive.strip_prefix(".if") {
            let is_decided = !self.is_active();
            (
                Some(kind),
                Condition { place: start.place(), is_active: false, is_decided, has_else: false },
            )
        } else if matches!(directive, ".else" | ".elseif" | ".endif") {
            let outer = self.frames.last().map_or(0, |frame| frame.conditions);
            let open = (self.conditions.len() > outer).then(|| self.conditions.pop()).flatten();
            match open.filter(|open| directive == ".endif" || !open.has_else) {
                None => return Err(start.fault(format_args!("`{directive}` has no `.if`"))),
                Some(_) if directive == ".endif" => return rest.expect_end().map(|()| true),
                Some(open) => ((directive == ".elseif").then_some(""), open),
            }
        } else {
            return Ok(false);
        };
        condition.is_active = !condition.is_decided
            && kind.map_or(Ok(true), |it| test(it, start, rest, assembler))?;
        if !condition.is_decided {
            rest.expect_end()?;
        }
        condition.is_decided |= condition.is_active;
        condition.has_else = kind.is_none();
        self.conditions.push(condition);
        Ok(true)
    }

    fn define(&mut self, start: Cursor, rest: &mut Cursor) -> Outcome<()> {
        let name = rest.expect_name()?;
        rest.take(",");
        let mut parameters = Vec::new();
        for (_, text) in split(rest.take_rest()) {
            let (text, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, role) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
            if name.is_empty()
                || !name.chars().all(is_name_character)
                || !["", "req", "vararg"].contains(&role)
            {
                return Err(start.fault(format_args!("bad parameter `{text}`")));
            }
            let (name, default) = (name.into(), unquote(default.trim()).into());
            parameters.push(Parameter {
                name,
                default,
                is_required: role == "req",
                takes_rest: role == "vararg",
            });
        }
        let body = self.body(&[".macro"], &[".endm", ".endmacro"], start)?;
        match self.macros.insert(name.to_string(), Macro { parameters, body }) {
            Some(_) => Err(start.fault(format_args!("the macro `{name}` is already defined"))),
            None => Ok(()),
        }
    }

    /// Takes the statements up to the directive that closes the one at `start`.
    fn body(
        &mut self,
        openers: &[&str],
        closers: &[&str],
        start: Cursor,
    ) -> Outcome<Rc<[Statement]>> {
        let (mut body, mut depth) = (Vec::new(), 0);
        while let Some(statement) = self.next_in_body()? {
            let word = Cursor::new(&statement).word();
            let is_among =
                |names: &[&str]| i64::from(names.iter().any(|it| it.eq_ignore_ascii_case(word)));
            depth += is_among(openers) - is_among(closers);
            if depth < 0 {
                return Ok(body.into());
            }
            body.push(statement);
        }
        Err(start.fault(format_args!("this has no `{}`", closers[0])))
    }
}

/// Whether the condition of `.if` followed by `kind` holds.
fn test(kind: &str, start: Cursor, rest: &mut Cursor, assembler: &mut Assembler) -> Outcome<bool> {
    Ok(match kind {
        "" | "ne" => assembler.constant(rest)? != 0,
        "eq" => assembler.constant(rest)? == 0,
        "lt" => assembler.constant(rest)? < 0,
        "le" => assembler.constant(rest)? <= 0,
        "gt" => assembler.constant(rest)? > 0,
        "ge" => assembler.constant(rest)? >= 0,
        "def" | "ndef" | "notdef" => {
            assembler.symbols.is_defined(&rest.expect_name()?) == (kind == "def")
        }
        "b" | "nb" => rest.take_rest().is_empty() == (kind == "b"),
        "c" | "nc" => {
            let left = rest.item();
            rest.expect(",")?;
            (left == rest.take_rest()) == (kind == "c")
        }
        _ => return Err(start.fault(format_args!("unknown directive `.if{kind}`"))),
    })
}

impl Macro {
    fn bind(&self, text: &str) -> Result<Arguments, String> {
        let mut values: Vec<_> = self.parameters.iter().map(|it| it.default.as_str()).collect();
        for (position, (offset, argument)) in split(text).into_iter().enumerate() {
            let by_name = argument.split_once('=').filter(|it| !it.1.starts_with('=')).and_then(
                |(name, value)| {
                    Some((
                        self.parameters.iter().position(|it| it.name == name.trim())?,
                        value.trim(),
                    ))
                },
            );
            let (index, value) = by_name.unwrap_or((position, argument));
            let too_many = || format!("the macro takes only {} arguments", self.parameters.len());
            if self.parameters.get(index).ok_or_else(too_many)?.takes_rest {
                values[index] = &text[offset + argument.len() - value.len()..];
                break;
            } else if !value.is_empty() {
                values[index] = unquote(value);
            }
        }
        let bound = self.parameters.iter().zip(values).map(|(parameter, value)| match value {
            "" if parameter.is_required => {
                Err(format!("the argument `{}` is missing", parameter.name))
            }
            _ => Ok((parameter.name.clone(), value.into())),
        });
        bound.collect()
    }
}

fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// The arguments in `text`, each with its offset. Commas part them, and so do blanks that are not
/// beside an operator; neither does inside parentheses or quotes.
fn split(text: &str) -> Vec<(usize, &str)> {
    let is_operator = |byte: Option<&u8>| byte.is_none_or(|it| b"+-*/%<>=!&|^~,".contains(it));
    let bytes = text.as_bytes();
    let (mut arguments, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while at < bytes.len() {
        let blanks = bytes[at..].iter().take_while(|it| it.is_ascii_whitespace()).count();
        let end = at + blanks.max(literal_length(&bytes[at..]));
        depth += i64::from(bytes[at] == b'(') - i64::from(bytes[at] == b')');
        let parts = blanks > 0 && !is_operator(bytes[..at].last()) && !is_operator(bytes.get(end));
        if depth == 0 && (parts || bytes[at] == b',') {
            arguments.push((start, text[start..at].trim_end()));
            start = end;
        } else if blanks > 0 && start == at {
            start = end;
        }
        at = end;
    }
    if !text.is_empty() {
        arguments.push((start, &text[start..]));
    }
    arguments
}

/// Replaces each `\name` in `text`. `\()` ends a name and stands for nothing.
fn substitute(text: &str, arguments: &Arguments) -> String {
    let mut pieces = text.split('\\');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    let mut after_unknown_name = false;
    for piece in pieces {
        let length = piece.find(|it| !is_name_character(it)).unwrap_or(piece.len());
        let (name, rest) = piece.split_at(if piece.starts_with('@') { 1 } else { length });
        let value = arguments.iter().find(|argument| argument.0 == name);
        match (value, piece.strip_prefix("()")) {
            (Some((_, value)), _) => result.extend([value, rest]),
            // An unknown name may belong to an inner repeat, which still needs its end marked.
            (None, Some(rest)) if !after_unknown_name => result += rest,
            _ => result.extend(["\\", piece]),
        }
        after_unknown_name = value.is_none() && !name.is_empty() && rest.is_empty();
        if result.len() > MAX_EXPANSION {
            break;
        }
    }
    result
}
