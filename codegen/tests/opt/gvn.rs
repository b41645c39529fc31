//! Optimistic value numbering.

use std::fmt::Write;
use std::time::{Duration, Instant};

use trilane_ir::{Function, Op};

use crate::{parse, real_input, shape, shape_after, subject, transform};

#[test]
fn twin_induction_variables_become_one() {
    let text = "
        define i32 @f(i32 %n) {
        entry:
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%i1, %loop]
          %j = phi i32 [0, %entry], [%j1, %loop]
          %k = phi i32 [0, %entry], [%k1, %loop]
          %i1 = add nsw i32 %i, 1
          %j1 = add i32 1, %j
          %k1 = add i32 %k, 2
          %more = icmp ult i32 %j1, %n
          br i1 %more, label %loop, label %end
        end:
          %sum = add i32 %i1, %k1
          ret i32 %sum
        }";
    assert_eq!(shape_after("gvn", text), "Jump Phi Phi Add Add IntCompare Branch Add Return");
    let mut module = parse(text, 64);
    transform(&mut module, "gvn");
    assert!(!module.to_string().contains("nsw"), "{module}");
}

#[test]
fn a_constant_survives_a_loop_whose_other_path_cannot_run() {
    let text = "
        define i32 @f(i32 %n) {
        entry:
          br label %loop
        loop:
          %x = phi i32 [1, %entry], [%y, %latch]
          %i = phi i32 [0, %entry], [%next, %latch]
          %changed = icmp ne i32 %x, 1
          br i1 %changed, label %never, label %latch
        never:
          %other = mul i32 %i, %n
          br label %latch
        latch:
          %y = phi i32 [%other, %never], [%x, %loop]
          %next = add i32 %i, %y
          %more = icmp ult i32 %next, %n
          br i1 %more, label %loop, label %end
        end:
          ret i32 %y
        }";
    assert_eq!(shape_after("gvn", text), "Jump Phi Jump Add IntCompare Branch Return");
}

/// How many loads are left when `between` stands in a loop between two reads of `address`.
fn loads_around(address: &str, between: &str) -> usize {
    let text = format!(
        "@g = global [8 x i32] zeroinitializer
        @h = global [8 x i32] zeroinitializer
        declare void @unknown(ptr)
        define i32 @f(ptr %p, ptr %q, i32 %i, i1 %again) {{
        entry:
          %private = alloca i32
          %escaped = alloca i32
          call void @unknown(ptr %escaped)
          %p4 = getelementptr i8, ptr %p, i32 4
          %first = getelementptr {{i32, i32}}, ptr %p, i32 %i, i32 0
          %hi = getelementptr i32, ptr @h, i32 %i
          %far = addrspacecast ptr %q to ptr addrspace(7)
          %a = load i32, ptr {address}
          br label %loop
        loop:
          {between}
          br i1 %again, label %loop, label %end
        end:
          %b = load i32, ptr {address}
          %sum = add i32 %a, %b
          ret i32 %sum
        }}"
    );
    let mut module = parse(&text, 64);
    transform(&mut module, "gvn");
    shape(subject(&module)).matches("Load").count()
}

#[test]
fn a_load_is_redundant_only_if_nothing_can_write_its_bytes() {
    for (address, between, loads) in [
        ("%p", "store i32 1, ptr %p4", 1),
        ("%p", "store i64 1, ptr %p", 2),
        ("%p4", "store i64 1, ptr %p", 2),
        ("%p", "store i32 1, ptr %p", 1),
        ("%p4", "store i32 1, ptr %first", 1),
        ("%p", "store i32 1, ptr %first", 2),
        ("%p", "store i32 1, ptr %q", 2),
        ("%p", "store i32 1, ptr addrspace(7) %far", 2),
        ("%p", "store i32 1, ptr %escaped", 1),
        ("%p", "fence seq_cst", 2),
        ("@g", "store i32 1, ptr %hi", 1),
        ("@g", "store i32 1, ptr %p", 2),
        ("%private", "call void @unknown(ptr %p)", 1),
        ("%escaped", "call void @unknown(ptr %p)", 2),
    ] {
        assert_eq!(loads_around(address, between), loads, "{address} across {between}");
    }
}

fn count(function: &Function, wanted: fn(&Op) -> bool) -> usize {
    function.instructions().filter(|&value| wanted(&function[value].op)).count()
}

/// Runs the pass on text that has a store through each of `loops` pairs of addresses.
fn check_address_pairs(text: &str, name: &str, loops: usize, other_offsets: usize) -> Duration {
    let mut module = parse(text, 64);
    let start = Instant::now();
    transform(&mut module, "gvn");
    let time = start.elapsed();
    let function = module.globals[module.find(name).unwrap()].body().unwrap();
    assert_eq!(count(function, |op| matches!(op, Op::Store(_))), loops);
    assert_eq!(count(function, |op| matches!(op, Op::Offset { .. })), loops + other_offsets);
    time
}

#[test]
#[ignore = "needs TRILANE_INPUTS"]
fn real_inputs_zero_offsets_go_and_stores_stay_in_a_chain_of_loops() {
    let original = real_input("gvn-loops.ll");
    let (mut text, mut loops) = (String::new(), 0);
    for line in original.lines() {
        writeln!(text, "{line}").unwrap();
        if let Some((name, _)) = line.split_once(" = getelementptr inbounds <2 x double>") {
            writeln!(text, "store double 1.0, double* {name}").unwrap();
            loops += 1;
        }
    }
    assert!(loops > 90);
    check_address_pairs(&text, "new_gvn_crash", loops, 2);
}

/// Loops in a row, inside one whose counter at first seems constant and makes them all run once.
fn chain_of_loops(loops: usize) -> String {
    let mut text = "define void @f(ptr %p) {\nentry:\n br label %outer\nouter:
        %n = phi i64 [1, %entry], [%m, %latch]\n br label %b0\n"
        .to_owned();
    let step = "b#:\n br label %l#\nl#:\n %i# = phi i64 [0, %b#], [%j#, %l#]
        %a# = getelementptr <2 x double>, ptr %p, i64 %i#
        %z# = getelementptr <2 x double>, ptr %a#, i32 0, i32 0
        store double 1.0, ptr %z#\n %j# = add i64 %i#, 1\n %c# = icmp ne i64 %j#, %n
        br i1 %c#, label %l#, label %b$\n";
    text.extend(
        (0..loops).map(|n| step.replace('#', &n.to_string()).replace('$', &(n + 1).to_string())),
    );
    text + &format!(
        "b{loops}:\n br label %latch\nlatch:\n %m = add i64 %n, 1\n br label %outer\n}}"
    )
}

#[test]
fn ten_times_the_loops_take_about_ten_times_as_long() {
    let [small, large] = [1_000, 10_000].map(|loops| {
        let text = chain_of_loops(loops);
        move || check_address_pairs(&text, "f", loops, 0)
    });
    // A quadratic pass would need 100 times. A busy machine gets several tries.
    assert!((0..5).any(|_| large() < 30 * small()));
}

#[test]
fn a_long_shift_register_is_settled_at_once() {
    const LENGTH: usize = 20_000;
    let mut text = "define i32 @f(i32 %x) {\nentry:\n br label %loop\nloop:\n".to_owned();
    text.extend(
        (0..LENGTH).map(|n| format!("%p{n} = phi i32 [0, %entry], [%p{}, %loop]\n", n + 1)),
    );
    writeln!(text, "%p{LENGTH} = phi i32 [0, %entry], [%x, %loop]\n %s0 = add i32 %x, 1").unwrap();
    text.extend((0..LENGTH).map(|n| format!("%s{} = add i32 %s{n}, %p{n}\n", n + 1)));
    writeln!(text, "%c = icmp eq i32 %s{LENGTH}, 9\n br i1 %c, label %loop, label %end").unwrap();
    let mut module = parse(&(text + "end:\n ret i32 0\n}"), 64);
    transform(&mut module, "gvn");
    assert_eq!(count(subject(&module), |op| matches!(op, Op::Phi(_))), LENGTH + 1);
}
