use std::collections::HashSet;

use super::*;

const HEADER: &str = ".version 7.3\n.target sm_60\n.address_size 64\n\n";

/// Every form of the syntax, as the printer writes it.
const EVERY_FORM: &str = "\
.extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 values);
.extern .shared .align 16 .b8 dynamic[];
.const .f32 one = 0f3F800000;
.visible .global .attribute(.managed) .u64 table[4] = {generic(one)+-4, vprintf, 7};
.weak .global .u8 packed[2] = {1, 0xFF00(generic(one)+2)};

.visible .entry kernel(
\t.param .u64 a,
\t.param .align 4 .b8 b[12])
.maxntid 64, 1, 1
{
\t.reg .pred %p<2>;
\t.reg .b64 %SP;
\t.local .align 8 .b8 frame[16];
top:
\t@!%p0 ld.global.L1::evict_last.v2.f32 {%f0, _}, [%SP+-8];
\tsetp.lt.and.f64 %p0|%p1, %d0, 0d3FF0000000000000, !%p0;
\tmov.u64 %SP, table+8;
\tadd.s64 %SP, %tid.x, -9223372036854775808;
\t{
\tshape: .callprototype (.param .b32 _) _ (.param .b64 _);
\tcall (r), %SP, (), shape;
\t}
\tcases: .branchtargets top, top;
\tret;
}
";

fn body(statements: &str) -> Result<Vec<Statement>, ParseError> {
    let module = parse(&format!("{HEADER}.func f() {{\n{statements}\n}}"))?;
    Ok(module.functions().flat_map(|function| function.body.clone().unwrap()).collect())
}

#[test]
fn printing_undoes_parsing_whatever_the_line_ends() {
    let text = format!("{HEADER}{EVERY_FORM}");
    let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(parse(&text).unwrap().to_string(), text);
    assert_eq!(parse(&windows).unwrap().to_string(), text);
}

#[test]
fn literals_have_their_values() {
    let statements = body("op 10, 010, 0x1e, 0b11, 5U, -1.5e+1, 18446744073709551615;").unwrap();
    assert_eq!(statements[0].to_string(), "op 10, 8, 30, 3, 5, 0dC02E000000000000, -1;");
}

#[test]
fn annotations_are_skipped() {
    let statements = body(".loc 1 2 3\n.pragma \"nounroll\"; /* } */ ret; // }").unwrap();
    assert_eq!(statements.iter().map(ToString::to_string).collect::<Vec<_>>(), ["ret;"]);
}

#[test]
fn errors_name_line_column_and_cause() {
    for (statements, message) in [
        ("add.s32 %r0 %r1;", "6:13: expected `,` or `;`, found `%r1`"),
        ("  .reg .b33 %r;", "6:8: expected a type, found `.b33`"),
        (
            "mov.u64 %r, 99999999999999999999;",
            "6:13: expected an operand, found `99999999999999999999`",
        ),
        (".local .align 3 .b8 x;", "6:15: expected a power of two, found `3`"),
        (".global .b8 x[1] = {1, 2};", "6:1: `x` has more initial values than elements"),
        ("ret; /* é", "6:6: this comment is never closed"),
        ("/* é */ é", "6:9: unexpected character 'é'"),
        ("{", "7:2: expected a statement or `}`, found the end of the text"),
    ] {
        assert_eq!(body(statements).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_truncated_function_is_an_error() {
    let text = format!("{HEADER}{EVERY_FORM}");
    for end in text.find(".entry").unwrap()..text.len() - 1 {
        assert!(parse(&text[..end]).is_err(), "accepted {end} bytes");
    }
}

#[test]
fn deep_scopes_need_no_stack() {
    let nested = "{".repeat(200_000) + &"}".repeat(200_000);
    assert_eq!(body(&nested).unwrap().len(), 400_000);
}

#[test]
fn awkward_symbols_get_distinct_identifiers() {
    let symbols = ["", "_", "_$_", "0", "$30", ".str", "a b\n\"", "é", "WARP_SZ", "%r0", "$frame0"];
    let mut seen = HashSet::from([generated_name("frame", 0)]);
    for identifier in symbols.map(symbol_name) {
        let module = parse(&format!("{HEADER}.global .b8 {identifier};")).unwrap();
        assert_eq!(module.variables().next().unwrap().name, identifier);
        assert!(seen.insert(identifier));
    }
    assert_eq!(symbol_name("saxpy_2"), "saxpy_2");
}
