//! Functions so large that a quadratic or recursive pass would not finish.

use std::fmt::Write;

use crate::{observe, parse, subject, transform};

const SIZE: usize = 20_000;

/// Optimises `SIZE` copies of `step`, in which `#` is the copy's number and `$` the next.
fn optimised_size(step: &str) -> usize {
    let mut text =
        "define i32 @f(i32 %x) {\n %v = alloca i32\n store i32 %x, ptr %v\n br label %b0\n"
            .to_owned();
    for n in 0..SIZE {
        let step = step.replace('#', &n.to_string()).replace('$', &(n + 1).to_string());
        writeln!(text, "b{n}:\n %old{n} = load i32, ptr %v\n {step}").unwrap();
    }
    writeln!(text, "b{SIZE}:\n %result = load i32, ptr %v\n ret i32 %result\n}}").unwrap();
    let mut module = parse(&text, 64);
    let before = observe(&module, &[5]);
    transform(&mut module, "default");
    assert_eq!(observe(&module, &[5]), before);
    subject(&module).instructions().count()
}

#[test]
fn a_long_chain_becomes_one_addition() {
    assert_eq!(
        optimised_size("%new# = add i32 %old#, 3\n store i32 %new#, ptr %v\n br label %b$"),
        2
    );
}

#[test]
fn many_loops_need_one_phi_each() {
    let step = "%new# = add i32 %old#, 1\n store i32 %new#, ptr %v\n %odd# = trunc i32 %new# to i1
        br i1 %odd#, label %b#, label %b$";
    assert!(optimised_size(step) <= 5 * SIZE + 2);
}

#[test]
fn many_exits_to_one_block_need_one_phi() {
    let step = format!(
        "%new# = mul i32 %old#, %x\n store i32 %new#, ptr %v\n %done# = icmp eq i32 %new#, #
        br i1 %done#, label %b{SIZE}, label %b$"
    );
    assert!(optimised_size(&step) <= 3 * SIZE + 2);
}
