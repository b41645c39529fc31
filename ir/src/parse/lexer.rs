//! Splits LLVM text into tokens and pairs its brackets.
//!
//! LLVM lets types, globals and metadata be used before they are defined, and most of what a front
//! end writes only has to be skipped. With every token in one table and each opening bracket knowing
//! its partner, the parser can jump to a definition, or over a group, in constant time.
//!
//! Function bodies are most of a file, so the table may hold each as one token until its turn comes.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(super) enum Kind {
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"\$([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Comdat,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r"![-a-zA-Z$._0-9\\]+")]
    Metadata,
    #[regex(r"#[0-9]+")]
    Group,
    #[regex(r"#dbg_[a-z_]+")]
    Record,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex(r"-?[0-9]+")]
    #[regex(r"[us]0x[0-9a-fA-F]+", priority = 20)]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"0x[HKLMR]?[0-9a-fA-F]+")]
    #[regex(r"f0x[0-9a-fA-F]+", priority = 20)]
    #[regex(r"[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?[0-9]+")]
    #[regex(r"[-+](inf|qnan|s?nan\(0x[0-9a-fA-F]+\))")]
    Float,
    #[regex(r#""[^"]*""#)]
    String,
    #[token("(")]
    Paren,
    #[token("[")]
    Bracket,
    #[token("{")]
    Brace,
    #[token("<")]
    Angle,
    #[regex(r"[)\]}>]")]
    Close,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("*")]
    Star,
    #[token("!")]
    Bang,
    #[regex(r"[|:]")]
    Separator,
    #[token("...")]
    Ellipsis,
    /// A function's body, not yet split.
    Body,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// The index of the next token, or for an opening bracket of the one after its partner.
    pub after: u32,
}

/// Appends the tokens of `text` from `start` on, and [`Kind::End`]; or gives the offset and cause
/// of a fault.
///
/// With `outline`, what looks like a body as LLVM prints one becomes a [`Kind::Body`]: from a
/// definition's `{` at the end of a line to a `}` at the start of one. That is only a guess.
pub(super) fn tokenize(
    text: &str,
    start: usize,
    mut outline: bool,
    tokens: &mut Vec<Token>,
) -> Result<(), (u32, String)> {
    let (mut open, mut in_header) = (Vec::new(), false);
    let mut lexer = Kind::lexer(text);
    lexer.bump(start);
    while let Some(kind) = lexer.next() {
        let span = lexer.span();
        let (start, mut end, index) = (span.start as u32, span.end as u32, tokens.len());
        let Ok(mut kind) = kind else { return Err((start, stray(&text[span.start..]))) };
        if outline && open.is_empty() {
            in_header |= lexer.slice() == "define";
            let rest = lexer.remainder();
            if in_header
                && kind == Kind::Brace
                && tokens[index - 1].kind != Kind::Bang
                && rest.starts_with(['\n', '\r'])
            {
                let length = memchr::memmem::find(rest.as_bytes(), b"\n}").map(|it| it + 2);
                (outline, in_header) = (length.is_some(), false);
                if let Some(length) = length {
                    lexer.bump(length);
                    (kind, end) = (Kind::Body, end + length as u32);
                }
            }
        }
        match kind {
            Kind::Paren | Kind::Bracket | Kind::Brace | Kind::Angle => open.push(index),
            Kind::Close => {
                let found = &text[span];
                let Some(opener) = open.pop() else {
                    return Err((start, format!("`{found}` closes nothing")));
                };
                let wanted = closer(tokens[opener].kind);
                if found != wanted {
                    return Err((start, format!("expected `{wanted}`, found `{found}`")));
                }
                tokens[opener].after = index as u32 + 1;
            }
            _ => {}
        }
        tokens.push(Token { kind, start, end, after: index as u32 + 1 });
    }
    let end = tokens.last().map_or(0, |last| last.end);
    if let Some(&opener) = open.last() {
        let wanted = closer(tokens[opener].kind);
        return Err((end, format!("expected `{wanted}`, found the end of the file")));
    }
    tokens.push(Token { kind: Kind::End, start: end, end, after: tokens.len() as u32 });
    Ok(())
}

fn closer(opener: Kind) -> &'static str {
    match opener {
        Kind::Paren => ")",
        Kind::Bracket => "]",
        Kind::Brace => "}",
        _ => ">",
    }
}

fn stray(rest: &str) -> String {
    if rest.trim_start_matches(['%', '@', '$']).starts_with('"') {
        return "this string has no closing quote".to_owned();
    }
    format!("unexpected character `{}`", rest.chars().next().unwrap_or(' ').escape_debug())
}
