//! Cuts source text into statements, and turns places in it back into lines and columns.

use std::rc::Rc;

use super::{AssembleError, Cursor};
use crate::{SourceLine, TextError};

/// A place in the source, as byte offsets.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub offset: usize,
    /// The outermost use of a macro that led here.
    pub macro_use: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Fault(pub Place, pub String);

pub(super) type Outcome<T> = Result<T, Fault>;

/// A label, directive or instruction, without comments.
#[derive(Clone)]
pub(super) struct Statement {
    pub text: Rc<str>,
    pub place: Place,
    /// Whether arguments were put into the text, so that its columns are not the source's.
    pub rewritten: bool,
}

/// The length of the string or character literal that `text` starts with. One that does not end
/// counts as its quote alone, and the parser reports it.
pub(super) fn literal_length(text: &[u8]) -> usize {
    match text {
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        [b'"', ..] => {
            let mut at = 1;
            while at < text.len() && !matches!(text[at], b'"' | b'\n') {
                at += if text[at] == b'\\' { 2 } else { 1 };
            }
            (at + usize::from(text.get(at) == Some(&b'"'))).min(text.len())
        }
        _ => 1,
    }
}

pub(super) fn statements(text: &str) -> Outcome<Vec<Statement>> {
    let mut statements = Vec::new();
    // Comments inside a statement become blanks of the same length, so that offsets hold.
    let mut current = Vec::new();
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut start = at;
    let mut may_be_label = true;
    while start <= text.len() {
        let rest = &text.as_bytes()[at..];
        let (length, ends) = match rest {
            [] | [b'\n' | b';', ..] => (1, true),
            [b'#', ..] | [b'/', b'/', ..] => {
                (text[at..].find('\n').unwrap_or(rest.len()) + 1, true)
            }
            [b'/', b'*', ..] => {
                let place = Place { offset: at, macro_use: None };
                let end = text[at + 2..].find("*/");
                let length = end.ok_or_else(|| Fault(place, "this comment never ends".into()))? + 4;
                current.resize(current.len() + length, b' ');
                (length, false)
            }
            [first, ..] => {
                let length = literal_length(rest);
                let after_blank = current.last().is_some_and(u8::is_ascii_whitespace);
                if after_blank && !first.is_ascii_whitespace() && may_be_label {
                    may_be_label = *first == b':' || current.trim_ascii().is_empty();
                }
                current.extend(&rest[..length]);
                (length, *first == b':' && may_be_label)
            }
        };
        at += length;
        if ends {
            if !current.trim_ascii().is_empty() {
                let (text, place) = (
                    String::from_utf8_lossy(&current).into(),
                    Place { offset: start, macro_use: None },
                );
                statements.push(Statement { text, place, rewritten: false });
            }
            current.clear();
            (start, may_be_label) = (at, true);
        }
    }
    Ok(statements)
}

impl Fault {
    pub fn locate(self, file_name: &str, text: &str) -> AssembleError {
        let Self(place, mut message) = self;
        if let Some(offset) = place.macro_use {
            let AssembleError { file, error } = locate(file_name, text, offset, String::new());
            message += &format!(" (in the macro used at {file}:{})", error.line);
        }
        locate(file_name, text, place.offset, message)
    }
}

fn locate(file_name: &str, text: &str, offset: usize, message: String) -> AssembleError {
    let SourceLine { file, line } = Lines::new(file_name, text).at(offset);
    let mut error = TextError::at(text, offset, message);
    error.line = line as usize;
    AssembleError { file: file.to_string(), error }
}

/// Where each line of a text starts, and which it is. That follows the line markers, such as
/// `# 12 "start.S"`, that a C preprocessor left above.
pub(super) struct Lines(Vec<(usize, SourceLine)>);

impl Lines {
    pub fn new(file_name: &str, text: &str) -> Lines {
        let (mut next, mut start) = (SourceLine { file: file_name.into(), line: 1 }, 0);
        let lines = text.split('\n').map(|text| {
            let following = match line_marker(text) {
                Some((line, file)) => SourceLine { file: file.into(), line },
                None => SourceLine { file: next.file.clone(), line: next.line.saturating_add(1) },
            };
            let entry = (start, std::mem::replace(&mut next, following));
            start += text.len() + 1;
            entry
        });
        Lines(lines.collect())
    }

    pub fn at(&self, offset: usize) -> SourceLine {
        self.0[self.0.partition_point(|it| it.0 <= offset) - 1].1.clone()
    }
}

fn line_marker(line: &str) -> Option<(u32, String)> {
    let (number, name) = line.strip_prefix("# ")?.split_once(' ')?;
    let statement = Statement { text: name.into(), place: Place::default(), rewritten: false };
    let name = Cursor::new(&statement).string().ok()?;
    Some((number.parse().ok()?, String::from_utf8_lossy(&name).into()))
}
