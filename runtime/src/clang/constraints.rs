//! Carries Nyuzi's inline assembly through a clang that checks it against SPARC.
//!
//! In preprocessed C, the constraints `s` and `v` become `r`, since the operand's type already tells
//! its class, and Nyuzi's registers become SPARC's of the same number. In the IR that comes out, the
//! registers get their own names back.

use trilane_isa::nyuzi::{Scalar, Vector};

/// An `asm (...)` that is still open.
struct Statement {
    /// The depth of brackets just inside it.
    depth: usize,
    /// The colons so far, which separate template, outputs, inputs and clobbers.
    colons: u32,
}

/// Whether some IR may hold inline assembly.
pub(super) fn occur_in(ir: &[u8]) -> bool {
    ir.windows(5).any(|window| window == b" asm ")
}

/// Rewrites preprocessed C or C++, or gives `None` if nothing needs it.
pub(super) fn to_sparc(source: &[u8]) -> Option<Vec<u8>> {
    let (mut output, mut rest) = (Vec::with_capacity(source.len()), source);
    let (mut open, mut depth, mut expects_bracket) = (Vec::<Statement>::new(), 0usize, false);
    while !rest.is_empty() {
        let token = rest.split_off(..token_length(rest))?;
        let statement = open.last_mut().filter(|statement| statement.depth == depth);
        let mut replacement = None;
        match (token, statement) {
            (b"asm" | b"__asm" | b"__asm__", _) => expects_bracket = true,
            (b"(", _) => {
                depth += 1;
                if std::mem::take(&mut expects_bracket) {
                    open.push(Statement { depth, colons: 0 });
                }
            }
            (b")", _) => {
                open.pop_if(|statement| statement.depth == depth);
                depth = depth.saturating_sub(1);
            }
            (b";" | b"=" | b",", _) => expects_bracket = false,
            (b":", Some(statement)) => statement.colons += 1,
            ([b'"', text @ .., b'"'], Some(statement)) => {
                replacement = str::from_utf8(text).ok().and_then(|text| match statement.colons {
                    1 | 2 => Some(text.replace(['s', 'v'], "r")),
                    // A clobber, or the home of a register variable.
                    _ => sparc_register(text),
                });
            }
            _ => {}
        }
        match replacement {
            Some(text) => output.extend(format!("\"{text}\"").bytes()),
            None => output.extend(token),
        }
    }
    (output != source).then_some(output)
}

/// The bytes of the word, number, literal, directive or single character that starts `text`.
pub(super) fn token_length(text: &[u8]) -> usize {
    let until =
        |ends: fn(u8) -> bool| text.iter().position(|&byte| ends(byte)).unwrap_or(text.len());
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    match text[0] {
        b'#' => until(|byte| byte == b'\n'),
        // An apostrophe may separate digits.
        b'0'..=b'9' => until(|byte| !byte.is_ascii_alphanumeric() && byte != b'\''),
        quote @ (b'"' | b'\'') => {
            let mut index = 1;
            while index < text.len() && text[index] != quote {
                index += 1 + usize::from(text[index] == b'\\');
            }
            text.len().min(index + 1)
        }
        first if is_word(first) => {
            let (word, rest) =
                text.split_at(text.iter().take_while(|&&byte| is_word(byte)).count());
            let is_raw = matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            word.len() + raw_string_length(rest).filter(|_| is_raw).unwrap_or(0)
        }
        _ => 1,
    }
}

fn raw_string_length(text: &[u8]) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;
    let inside = text.strip_prefix(b"\"")?;
    let delimiter = inside.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(')?;
    let close = [b")", &inside[..delimiter], b"\""].concat();
    Some(text.windows(close.len()).position(|window| window == close)? + close.len())
}

/// Each register's name on Nyuzi and on SPARC.
fn registers() -> impl Iterator<Item = (String, String)> {
    let scalars = (0..32).map(|n| (Scalar::new(n).to_string(), format!("r{n}")));
    let vectors = (0..32).map(|n| (Vector::new(n).to_string(), format!("f{n}")));
    // Nyuzi's own clang knows `gp` only by its number.
    scalars.chain(vectors).chain([("s28".to_owned(), "r28".to_owned())])
}

fn sparc_register(name: &str) -> Option<String> {
    registers().find(|(nyuzi, _)| nyuzi == name).map(|(_, sparc)| sparc)
}

/// Restores the registers in the constraints of some IR.
pub(super) fn from_sparc(ir: &[u8]) -> Vec<u8> {
    let restore = |line: &[u8]| {
        // A quote inside a string is escaped, so every one delimits.
        let mut parts: Vec<_> = str::from_utf8(line).ok()?.split('"').map(str::to_owned).collect();
        let keyword =
            (0..parts.len()).step_by(2).find(|&index| occur_in(parts[index].as_bytes()))?;
        let constraints = parts.get_mut(keyword + 3)?;
        for (nyuzi, sparc) in registers() {
            *constraints = constraints.replace(&format!("{{{sparc}}}"), &format!("{{{nyuzi}}}"));
        }
        Some(parts.join("\"").into_bytes())
    };
    let lines = ir.split_inclusive(|&byte| byte == b'\n');
    lines.flat_map(|line| restore(line).unwrap_or_else(|| line.to_vec())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(source: &str) -> Option<String> {
        to_sparc(source.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn constraints_and_registers_change_and_nothing_else() {
        let source = r#"asm volatile("move s0, %0" : [s] "=&s"(f("s", ')')) : "v"(a ? b : c) : "v3", "ra", "memory");"#;
        let wanted = r#"asm volatile("move s0, %0" : [s] "=&r"(f("s", ')')) : "r"(a ? b : c) : "f3", "r31", "memory");"#;
        assert_eq!(rewritten(source).as_deref(), Some(wanted));
        assert_eq!(
            rewritten(r#"int x __asm__("s5");"#).as_deref(),
            Some(r#"int x __asm__("r5");"#)
        );
        assert_eq!(
            rewritten(r#"n = 1'0; asm("" :: "s"(n))"#).as_deref(),
            Some(r#"n = 1'0; asm("" :: "r"(n))"#)
        );
    }

    #[test]
    fn text_that_only_looks_like_assembly_stays() {
        for source in [
            r#"p("asm(\"\" : \"s\"(x))");"#,
            r#"R"x(" asm("" : "s"(x)))x""#,
            "int asm; f(1 ? 0 : \"s\")",
            "\"\\",
        ] {
            assert_eq!(rewritten(source), None, "{source}");
        }
    }

    #[test]
    fn the_ir_gets_the_registers_back() {
        let ir = "@s = constant [9 x i8] c\" asm {r1}\"\n call void asm \"{r1}\", \"{r1},~{r31},~{f12}\"(i32 0)\n";
        let wanted = ir.replace("{r1},~{r31},~{f12}", "{s1},~{ra},~{v12}");
        assert_eq!(from_sparc(ir.as_bytes()), wanted.as_bytes());
    }
}
