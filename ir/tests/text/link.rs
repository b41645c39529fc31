//! Which definition wins, and what may not be linked.

use crate::LAYOUT;

fn link(texts: &[&str]) -> Result<String, String> {
    let parse = |(n, text)| trilane_ir::parse(&format!("{n}.ll"), text, LAYOUT).unwrap();
    let modules = texts.iter().copied().enumerate().map(parse).collect();
    let linked = trilane_ir::link(modules).map_err(|error| error.to_string())?;
    trilane_ir::verify(&linked).unwrap();
    Ok(linked.to_string())
}

#[test]
fn the_strongest_definition_wins_in_any_order() {
    let rising = [
        ("@x = extern_weak global i8", "extern_weak"),
        ("@x = external global i8", "external"),
        ("@x = linkonce_odr global i8 1", "\\01"),
        ("@x = weak global i8 2", "\\02"),
        ("@x = global i8 3", "\\03"),
    ];
    for (index, (strong, mark)) in rising.into_iter().enumerate() {
        for (weak, _) in &rising[..index] {
            assert!(link(&[weak, strong]).unwrap().contains(mark), "{weak} then {strong}");
            assert!(link(&[strong, weak]).unwrap().contains(mark), "{strong} then {weak}");
        }
    }
}

#[test]
fn internal_names_give_way() {
    let own = "@x = internal global i8 1\n@p = global ptr @x";
    let linked = link(&[own, "@x = global i8 2"]).unwrap();
    assert!(linked.contains("@p = global ptr @x.1") && linked.contains("@x = global"), "{linked}");
}

#[test]
fn types_and_aliases_carry_over() {
    let user = "@a = external global i8\ndefine { ptr } @f() { ret { ptr } { ptr @a } }";
    let owner = "@v = global { i8, i8 } undef\n@a = alias i8, getelementptr (i8, ptr @v, i64 1)";
    let linked = link(&[owner, user]).unwrap();
    assert!(linked.contains("{ ptr getelementptr (i8, ptr @v, i64 1) }"), "{linked}");
}

#[test]
fn conflicts_name_both_places() {
    let (variable, function) = ("@x = global i8 1", "\ndeclare void @x()");
    assert_eq!(link(&[variable; 2]).unwrap_err(), "1.ll:1:1: `x` is already defined at 0.ll:1:1");
    assert_eq!(
        link(&[variable, function]).unwrap_err(),
        "1.ll:2:14: `x` is a function here, but a variable at 0.ll:1:1"
    );
    let narrow = "target datalayout = \"p:32:32\"\n@y = global i8 1";
    assert!(link(&[variable, narrow]).unwrap_err().contains("32-bit pointers"));
}
