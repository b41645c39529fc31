//! Reads the tokens of one statement. A cursor is `Copy`, so a copy can look ahead.

use std::borrow::Cow;

use super::source::{Fault, Outcome, Place, Statement};
use crate::nyuzi::Register;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    statement: &'a Statement,
    /// The unread text; it never starts with a blank.
    rest: &'a str,
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '$')
}

impl<'a> Cursor<'a> {
    pub fn new(statement: &'a Statement) -> Self {
        Self { statement, rest: statement.text.trim_start() }
    }

    pub fn place(&self) -> Place {
        let Statement { text, place, rewritten } = self.statement;
        let rest = if *rewritten { text.trim_start() } else { self.rest };
        Place { offset: place.offset + text.len() - rest.len(), ..*place }
    }

    pub fn fault(&self, message: impl ToString) -> Fault {
        Fault(self.place(), message.to_string())
    }

    pub fn expected(&self, what: &str) -> Fault {
        match self.rest.split_whitespace().next() {
            Some(found) => self.fault(format_args!("expected {what}, found `{found:.20}`")),
            None => self.fault(format_args!("expected {what}, found the end of the statement")),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn starts_with(&self, token: &str) -> bool {
        self.rest.starts_with(token)
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.starts_with(token).then(|| self.advance(token.len())).is_some()
    }

    /// Takes all that is left.
    pub fn take_rest(&mut self) -> &'a str {
        self.advance(self.rest.len()).trim_end()
    }

    pub fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn expect_end(&self) -> Outcome<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// Takes a name or a number; the result is empty if there is neither.
    pub fn word(&mut self) -> &'a str {
        self.advance(self.rest.find(|it| !is_name_character(it)).unwrap_or(self.rest.len()))
    }

    /// Takes a word, or any name in quotes.
    pub fn name(&mut self) -> Outcome<Option<Cow<'a, str>>> {
        if self.starts_with("\"") {
            return Ok(Some(String::from_utf8_lossy(&self.string()?).into_owned().into()));
        }
        Ok(Some(self.word()).filter(|word| !word.is_empty()).map(Cow::from))
    }

    pub fn expect_name(&mut self) -> Outcome<Cow<'a, str>> {
        self.name()?.ok_or_else(|| self.expected("a name"))
    }

    /// Takes the name of a section, which may hold any punctuation but a comma.
    pub fn section_name(&mut self) -> Outcome<Cow<'a, str>> {
        match self
            .rest
            .find(|it: char| it.is_whitespace() || ",\"".contains(it))
            .unwrap_or(self.rest.len())
        {
            0 => self.expect_name(),
            length => Ok(self.advance(length).into()),
        }
    }

    pub fn register(&mut self) -> Option<Register> {
        let mut ahead = *self;
        Register::from_name(ahead.word()).inspect(|_| *self = ahead)
    }

    /// Takes `(register)`.
    pub fn pointer(&mut self) -> Option<Register> {
        let mut ahead = *self;
        let register = ahead.take("(").then(|| ahead.register())?;
        register.filter(|_| ahead.take(")")).inspect(|_| *self = ahead)
    }

    pub fn string(&mut self) -> Outcome<Vec<u8>> {
        if self.starts_with("\"") { self.quoted(b'"') } else { Err(self.expected("a string")) }
    }

    /// Takes the literal that starts here with `quote`.
    pub fn quoted(&mut self, quote: u8) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut rest = &self.rest.as_bytes()[1..];
        loop {
            let (byte, length) = match rest {
                [] => return Err(self.fault("the closing quote is missing")),
                [first, ..] if *first == quote => break,
                [b'\\', escaped @ ..] => {
                    let (byte, length) =
                        escape(escaped).ok_or_else(|| self.fault("bad escape sequence"))?;
                    (byte, length + 1)
                }
                [first, ..] => (*first, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        self.advance(self.rest.len() - rest.len() + 1);
        Ok(bytes)
    }

    /// Takes the text up to the next comma.
    pub fn item(&mut self) -> &'a str {
        self.advance(self.rest.find(',').unwrap_or(self.rest.len())).trim_end()
    }
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = text[skip..]
            .iter()
            .take(most)
            .take_while(|it| char::from(**it).is_digit(radix))
            .count();
        let value = u8::from_str_radix(str::from_utf8(&text[skip..][..digits]).ok()?, radix);
        Some((value.ok()?, skip + digits))
    };
    let byte = match *text.first()? {
        b'0'..=b'7' => return number(0, 8, 3),
        b'x' | b'X' => return number(1, 16, usize::MAX),
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        same @ (b'\\' | b'"' | b'\'') => same,
        _ => return None,
    };
    Some((byte, 1))
}
