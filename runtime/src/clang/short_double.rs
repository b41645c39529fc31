//! Gives upstream's 32-bit `double` its alignment.
//!
//! `-mdouble=32` leaves the type aligned to 8 bytes, which shifts the members of a struct and makes
//! an array an error. Only a `typedef` can lower an alignment, so one takes the keyword's place.

use super::constraints::token_length;

const TYPEDEFS: &[u8] = b"typedef double __double __attribute__((__aligned__(4))); \
    typedef long double __long_double __attribute__((__aligned__(4)));\n";

/// Rewrites preprocessed C or C++, or gives `None` if it names no `double`.
pub(super) fn align(source: &[u8]) -> Option<Vec<u8>> {
    let (mut tokens, mut rest) = (Vec::new(), source);
    while !rest.is_empty() {
        tokens.push(rest.split_off(..token_length(rest))?);
    }
    let is_blank = |token: &[u8]| token[0] == b'#' || token[0].is_ascii_whitespace();
    let words: Vec<usize> = (0..tokens.len()).filter(|&at| !is_blank(tokens[at])).collect();
    let mut has_double = false;
    for (index, &at) in words.iter().enumerate() {
        if tokens[at] != b"double" {
            continue;
        }
        let is_specifier = |&&at: &&usize| {
            matches!(tokens[at], b"long" | b"const" | b"volatile" | b"_Complex" | b"__complex__")
        };
        let before = words[..index].iter().rev().take_while(is_specifier);
        let beside: Vec<_> =
            before.chain(words[index + 1..].iter().take_while(is_specifier)).collect();
        // A typedef cannot be made complex.
        if beside.iter().any(|&&at| tokens[at].starts_with(b"_")) {
            continue;
        }
        (tokens[at], has_double) = (b"__double", true);
        if let Some(&&long) = beside.iter().find(|&&&at| tokens[at] == b"long") {
            (tokens[at], tokens[long]) = (b"__long_double", b"");
        }
    }
    // The first line names the file.
    let second_line = tokens.iter().position(|&token| token == b"\n").map_or(0, |end| end + 1);
    tokens.insert(second_line, TYPEDEFS);
    has_double.then(|| tokens.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_replaced_but_not_text() {
        let source = b"# 1 \"double.c\"\nlong const double a; double long b; double c = f(\"double\"); _Complex double d;";
        let text = String::from_utf8(align(source).unwrap()).unwrap();
        let wanted = " const __long_double a; __long_double  b; __double c = f(\"double\"); _Complex double d;";
        assert_eq!(text.lines().nth(2), Some(wanted));
        assert_eq!(align(b"# 1 \"a.c\"\nint doubled;"), None);
    }
}
