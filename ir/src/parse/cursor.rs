//! Moving through the tokens, and saying where something went wrong.

use crate::text::unquote;
use std::borrow::Cow;
use std::str::FromStr;

use super::lexer::{Kind, Token};
use super::{MAX_NESTING, Parser, Result};
use crate::{Error, Place};

/// The longest stretch of the user's text that a message quotes.
const QUOTED_CHARACTERS: usize = 60;

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(super) fn token(&self, index: usize) -> Token {
        *self.tokens.get(index).unwrap_or_else(|| &self.tokens[self.tokens.len() - 1])
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> Kind {
        self.token(self.next).kind
    }

    #[inline(always)]
    pub(super) fn text_at(&self, index: usize) -> &'a str {
        let token = self.token(index);
        &self.source[token.start as usize..token.end as usize]
    }

    #[inline(always)]
    pub(super) fn text(&self) -> &'a str {
        self.text_at(self.next)
    }

    /// The index after a token, or after the whole group that it opens.
    pub(super) fn after(&self, index: usize) -> usize {
        self.token(index).after as usize
    }

    /// Takes one token.
    #[inline(always)]
    pub(super) fn bump(&mut self) -> &'a str {
        self.next += 1;
        self.text_at(self.next - 1)
    }

    /// Passes one token or one bracketed group.
    pub(super) fn skip(&mut self) {
        self.next = self.after(self.next);
    }

    pub(super) fn skip_if(&mut self, kind: Kind) {
        if self.kind() == kind {
            self.skip();
        }
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let Token { start, end, .. } = self.token(self.next);
        let found =
            self.source.as_bytes().get(start as usize..end as usize) == Some(text.as_bytes());
        self.next += usize::from(found);
        found
    }

    /// Takes a comma and `word` if both come next.
    #[inline(always)]
    pub(super) fn eat_clause(&mut self, word: &str) -> bool {
        let found = self.kind() == Kind::Comma && self.text_at(self.next + 1) == word;
        self.next += 2 * usize::from(found);
        found
    }

    /// Takes a comma that goes on with the operands, and not one that starts the metadata.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.token(self.next + 1).kind != Kind::Metadata && self.eat(",")
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected_text(text)) }
    }

    #[cold]
    fn expected_text(&self, text: &str) -> Error {
        self.expected(&format!("`{text}`"))
    }

    #[inline(always)]
    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Result<&'a str> {
        if self.kind() == kind { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Result<T> {
        let text = self.take(Kind::Integer, "a number")?;
        text.parse().map_err(|_| self.error(self.next - 1, "this number is out of range"))
    }

    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        self.take(Kind::String, "a string").map(unquote)
    }

    /// Reads items between commas, up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs `read` one level deeper. All of the parser's recursion goes through here.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this contains itself, or nests more than {MAX_NESTING} deep");
            return Err(self.error(self.next, message));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Runs `read` at another token, and comes back.
    pub(super) fn visit<T>(&mut self, index: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let back = std::mem::replace(&mut self.next, index);
        let result = read(self);
        self.next = back;
        result
    }

    /// Whether the next token is on the line of the one before it.
    pub(super) fn on_same_line(&self) -> bool {
        let gap = self.token(self.next - 1).end as usize..self.token(self.next).start as usize;
        self.kind() != Kind::End
            && !self.source[gap].bytes().any(|byte| matches!(byte, b'\r' | b'\n'))
    }

    pub(super) fn place(&self, start: u32, end: u32) -> Place {
        let line_after = |offset: &u32| *offset > start;
        let line = match self.line_starts[self.recent_line..].iter().take(8).position(line_after) {
            Some(further @ 1..) => self.recent_line + further,
            _ => self.line_starts.partition_point(|offset| !line_after(offset)).max(1),
        };
        let column = start.saturating_sub(self.line_starts[line - 1]) + 1;
        Place { file: self.file.clone(), line: line as u32, column, span: start..end, debug: None }
    }

    /// The place from token `first` to the last one taken.
    pub(super) fn place_since(&self, first: usize) -> Place {
        let last = self.next.saturating_sub(1).max(first);
        self.place(self.token(first).start, self.token(last).end)
    }

    #[cold]
    pub(super) fn error(&self, index: usize, message: impl Into<String>) -> Error {
        let token = self.token(index);
        Error::new(message, Some(self.place(token.start, token.end)))
    }

    pub(super) fn unsupported(&self, index: usize, what: &str) -> Error {
        self.error(index, format!("{what} is not supported"))
    }

    /// A token as a message shows it.
    pub(super) fn quote(&self, index: usize) -> String {
        let text = self.text_at(index);
        let shown: String =
            text.chars().take(QUOTED_CHARACTERS).take_while(|c| !c.is_control()).collect();
        format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            _ => self.quote(self.next),
        };
        self.error(self.next, format!("expected {what}, found {found}"))
    }
}
