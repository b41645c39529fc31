//! Splits PTX text into tokens. Mnemonics and special registers keep their dots: `ld.global.u8`
//! and `%tid.x` are one word each.

use super::Position;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// `.name`, without the dot.
    Directive(&'a str),
    /// Anything that starts with a digit.
    Number(&'a str),
    String,
    Punctuation(char),
    End,
}

pub(super) struct Lexer<'a> {
    rest: &'a str,
    position: Position,
}

fn continues_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|character| !belongs(character)).unwrap_or(text.len())
}

/// The length of a name with its dotted suffixes, which may hold `::`.
fn word_length(text: &str) -> usize {
    let mut length = 1 + span(&text[1..], continues_name);
    while let Some(suffix) = text[length..].strip_prefix('.').or(text[length..].strip_prefix("::"))
    {
        length = text.len() - suffix.len() + span(suffix, continues_name);
    }
    length
}

/// The length of a number, with the signed exponent of a decimal fraction.
fn number_length(text: &str) -> usize {
    let length = span(text, |character| character.is_ascii_alphanumeric() || character == '.');
    let (digits, rest) = text.split_at(length);
    let mantissa = digits.strip_suffix(['e', 'E']);
    if mantissa.is_some_and(|text| span(text, |c| c.is_ascii_digit() || c == '.') == text.len())
        && rest.starts_with(['+', '-'])
    {
        return length + 1 + span(&rest[1..], |character| character.is_ascii_digit());
    }
    length
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { rest, position: Position { line: 1, column: 1 } }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        for character in taken.chars() {
            let Position { line, column } = self.position;
            self.position = match character {
                '\n' => Position { line: line.saturating_add(1), column: 1 },
                _ => Position { line, column: column.saturating_add(1) },
            };
        }
        taken
    }

    pub(super) fn skip_line(&mut self) {
        self.take(span(self.rest, |character| character != '\n'));
    }

    fn skip_blanks(&mut self) -> Result<(), ParseError> {
        loop {
            self.take(span(self.rest, |character| character.is_ascii_whitespace()));
            if self.rest.starts_with("//") {
                self.skip_line();
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let unclosed = || ParseError::new(self.position, "this comment is never closed");
                let length = comment.find("*/").ok_or_else(unclosed)?;
                self.take(length + 4);
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn next(&mut self) -> Result<(Token<'a>, Position), ParseError> {
        self.skip_blanks()?;
        let start = self.position;
        let token = match self.rest.chars().next() {
            None => Token::End,
            Some('0'..='9') => Token::Number(self.take(number_length(self.rest))),
            Some('.') => {
                Token::Directive(&self.take(1 + span(&self.rest[1..], continues_name))[1..])
            }
            Some('"') => {
                let length = 1 + span(&self.rest[1..], |c| !matches!(c, '"' | '\n'));
                if !self.rest[length..].starts_with('"') {
                    return Err(ParseError::new(start, "this string is never closed"));
                }
                self.take(length + 1);
                Token::String
            }
            Some(first) if first == '%' || continues_name(first) => {
                Token::Word(self.take(word_length(self.rest)))
            }
            Some(first) if first.is_ascii_punctuation() => {
                self.take(1);
                Token::Punctuation(first)
            }
            Some(other) => {
                return Err(ParseError::new(start, format!("unexpected character {other:?}")));
            }
        };
        Ok((token, start))
    }
}

/// Why some text is not PTX.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// Where the fault is.
    pub position: Position,
    /// What is wrong there.
    pub message: String,
}

impl ParseError {
    pub(super) fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }
}
