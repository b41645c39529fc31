//! What a module says is still there after parsing, linking and printing.

use trilane_ir::{Op, link};

use crate::parse;

const MEANING: &str = include_str!("meaning.ll");

#[test]
fn nothing_is_lost_on_the_way_through_a_link() {
    let other = parse("@first = global i8 0").unwrap();
    let text = link(vec![other, parse(MEANING).unwrap()]).unwrap().to_string();
    for words in [
        "@counter = hidden thread_local(initialexec) global",
        r#"section ".mine""#,
        "comdat($shared)",
        "linkonce_odr protected fastcc i32 @shared(ptr noalias",
        "memory(argmem: read)",
        "invoke fastcc i32 @shared",
        "unwind label %pad",
        "landingpad { ptr, i32 } cleanup catch ptr null",
        "resume { ptr, i32 }",
        "personality ptr @personality",
        "@llvm.global_dtors",
        "call double @llvm.sin.f64",
        r#"!"branch_weights", i32 2000, i32 1"#,
        r#"!{!"int", "#,
        "!tbaa",
    ] {
        assert!(text.contains(words), "`{words}` is not in\n{text}");
    }
    assert_eq!(parse(&text).unwrap().to_string(), text);
}

#[test]
fn types_alias_as_their_source_language_says() {
    let module = parse(MEANING).unwrap();
    let body = module.globals[module.find("accesses").unwrap()].body().unwrap();
    let tag = |value| match body[value].op {
        Op::Load(access) => Some(access.tag),
        _ => None,
    };
    let tags: Vec<_> = body.instructions().filter_map(tag).collect();
    // An int, a float, a char, the first and the second int of a struct, and no type.
    let table: Vec<String> = tags
        .iter()
        .map(|&one| {
            tags.iter().map(|&other| if module.may_alias(one, other) { 'x' } else { '.' }).collect()
        })
        .collect();
    assert_eq!(table, ["x.xxxx", ".xx..x", "xxxxxx", "x.xx.x", "x.x.xx", "xxxxxx"]);
}
