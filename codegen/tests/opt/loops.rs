//! The loop passes, on counted loops of every direction, width, test and shape.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::{check_random_programs, parse, shape_after, transform};

/// A loop `#` that adds to the sum `%in#`, giving `%out#`. Its counter stays between 0 and 64.
fn counted_loop(random: &mut SmallRng, inner: &str) -> String {
    let mut pick = |choices: &[&'static str]| *choices.choose(random).unwrap();
    let (ty, flags) = (pick(&["i8", "i32", "i32", "i64"]), pick(&["", "nsw", "nsw"]));
    let step: i32 = pick(&["1", "1", "2", "3", "-1", "-2"]).parse().unwrap();
    let relation = match step > 0 {
        true => pick(&["ne", "ne", "slt", "ult", "sle", "ule"]),
        false => pick(&["ne", "sgt", "ugt", "sge", "uge"]),
    };
    let (start, trips) =
        (pick(&["0", "1", "%few#"]), pick(&["1", "2", "5", "12", "13", "%some#", "%some#"]));
    let origin = if step > 0 { 0 } else { 50 };
    let extend = if ty == "i64" { "bitcast" } else { pick(&["sext", "zext"]) };
    let narrow = if ty == "i64" { "bitcast" } else { "trunc" };
    let index = pick(&[
        "add nsw T %i#, 3",
        "shl nsw T %i#, 1",
        "sub nsw T 99, %i#",
        "mul nsw T %i#, %bit#",
        "or T %i#, 1",
    ]);
    let middle = pick(&[
        "br label %latch#",
        "br label %latch#",
        "br i1 %odd#, label %arm#, label %latch#",
        "br i1 %rare#, label %end#, label %latch#",
    ]);
    let (tests_first, tested) =
        (pick(&["top", "end", "end"]) == "top", pick(&["%next#", "%next#", "%i#"]));
    let test =
        format!("%go# = icmp {relation} T {}, %bound#", if tests_first { "%i#" } else { tested });
    let (top, bottom, last) = match tests_first {
        true => (
            format!("{test}\n br i1 %go#, label %body#, label %end#"),
            "br label %head#".into(),
            "[%sum#, %head#]",
        ),
        false => (
            "br label %body#".into(),
            format!("{test}\n br i1 %go#, label %head#, label %end#"),
            "[%new#, %latch#]",
        ),
    };
    let early = if middle.contains("rare") { ", [%wide#, %middle#]" } else { "" };
    let mix = pick(&[
        "add i64 %mixed#, %wide#",
        "xor i64 %wide#, %mixed#",
        "call i64 @mix(i64 %mixed#, i64 %wide#)",
        "add i64 %mixed#, 1",
    ]);
    let place = pick(&["%wide#", "%wide#", "%in#.low"]);
    let result = if inner.is_empty() { "%sum#" } else { "%out#i" };
    format!(
        "%x# = {narrow} i64 %in# to T\n %few# = and T %x#, 3\n %bit# = and T %x#, 1
          %seven# = and T %x#, 7\n %some# = add T %seven#, 1\n %in#.low = and i64 %in#, 7
          %start# = add T {start}, {origin}\n %span# = mul T {trips}, {step}
          %bound# = add T %start#, %span#\n br label %head#
        head#:
          %i# = phi T [%start#, %before#], [%next#, %latch#]
          %sum# = phi i64 [%in#, %before#], [%new#, %latch#]
          {top}
        body#:
          %in#i = add i64 %sum#, 0
          {inner}
          br label %middle#
        middle#:
          %index# = {index}\n %wide# = {extend} T %index# to i64
          %p# = getelementptr i64, ptr @table, i64 {place}
          %q# = getelementptr i64, ptr %p#, i32 1
          %old# = load i64, ptr %p#\n %product# = mul i64 {result}, 33
          %joined# = add i64 %product#, %old#\n store i64 %joined#, ptr %q#
          %odd# = trunc i64 %joined# to i1\n %rare# = icmp eq T %i#, 9
          {middle}
        arm#:
          %flipped# = xor i64 %joined#, 5\n br label %latch#
        latch#:
          %mixed# = phi i64 [%joined#, %middle#], [%flipped#, %arm#]
          %new# = {mix}\n %next# = add {flags} T %i#, {step}
          {bottom}
        end#:
          %out# = phi i64 {last}{early}"
    )
    .replace('T', ty)
}

fn program(seed: u64) -> String {
    let mut random = SmallRng::seed_from_u64(seed);
    let named = |text: String, name: &str| {
        format!("br label %before{name}\nbefore{name}:\n{}\n", text.replace('#', name))
    };
    let mut body = "%ina = xor i64 %x, %y\n".to_owned();
    for (name, next) in [("a", "b"), ("b", "c")] {
        let inner = random
            .random_bool(0.3)
            .then(|| named(counted_loop(&mut random, ""), &format!("{name}i")));
        body += &named(counted_loop(&mut random, &inner.unwrap_or_default()), name);
        body += &format!("%in{next} = add i64 %out{name}, 1\n");
    }
    format!(
        "@table = global [160 x i64] zeroinitializer, align 8
        define i64 @mix(i64 %a, i64 %b) {{
          %small = icmp ult i64 %b, 5
          br i1 %small, label %early, label %late
        early:
          ret i64 %a
        late:
          %c = sub i64 %a, %b
          ret i64 %c
        }}
        define i64 @f(i64 %x, i64 %y) {{\n{body} ret i64 %inc\n}}"
    )
}

#[test]
fn random_loops_keep_their_meaning_under_passes_in_any_order() {
    check_random_programs(program);
}

#[test]
fn the_random_loops_reach_every_loop_pass() {
    let remarks: String =
        (0..40).map(|seed| transform(&mut parse(&program(seed), 32), "default")).collect();
    for remark in ["inlined", "unrolled", "pointer that steps", "counts down", "tests at its end"] {
        assert!(remarks.contains(remark), "{remark}");
    }
}

fn fill(count: u32) -> String {
    format!(
        "@g = global [1000 x i32] zeroinitializer
        define void @f(i32 %x) {{
        entry:
          br label %test
        test:
          %i = phi i64 [0, %entry], [%next, %body]
          %more = icmp slt i64 %i, {count}
          br i1 %more, label %body, label %end
        body:
          %p = getelementptr i32, ptr @g, i64 %i
          store i32 %x, ptr %p
          %next = add nsw i64 %i, 1
          br label %test
        end:
          ret void
        }}"
    )
}

#[test]
fn a_short_loop_disappears() {
    assert_eq!(shape_after("default", &fill(3)), "Store Store Store Return");
}

#[test]
fn a_long_loop_steps_a_pointer_and_counts_down_in_a_word() {
    let mut module = parse(&fill(1000), 64);
    transform(&mut module, "default");
    let text = module.to_string();
    assert_eq!(text.matches("store i32").count(), 8, "{text}");
    assert!(
        text.contains("phi ptr") && text.contains("phi i32 [ 1000,") && !text.contains("phi i64"),
        "{text}"
    );
}
