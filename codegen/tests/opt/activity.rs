//! Activity analysis: on a real kernel, on small cases, and against perturbed runs.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_codegen::Activity;
use trilane_ir::interp::{Argument, Host, Interpreter, Options, Stop};

use crate::{parse, real_input};

fn listing(text: &str, function: &str, active: &[usize]) -> String {
    let module = parse(text, 64);
    Activity::new(&module, module.find(function).unwrap(), active).unwrap().listing(text)
}

/// The end of the line that defines `%name`.
fn flags<'a>(listing: &'a str, name: &str) -> &'a str {
    let line = listing.lines().find(|line| line.starts_with(&format!("  %{name} = "))).unwrap();
    line.rsplit_once(": ").unwrap().1
}

const ACTIVE: &str = "icv:0 ici:0";
const INACTIVE: &str = "icv:1 ici:1";

#[test]
#[ignore = "needs TRILANE_INPUTS"]
fn real_inputs_a_kernel_with_no_active_argument_gives_its_own_check_lines() {
    let text = real_input("clima.ll");
    let checks = text.lines().filter(|line| line.starts_with("; CHECK"));
    let expected: Vec<&str> = checks.map(|line| line.split_once(": ").unwrap().1).collect();
    assert_eq!(listing(&text, "julia_volumerhs__5948", &[]).lines().collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs TRILANE_INPUTS"]
fn real_inputs_a_kernel_carries_derivatives_through_shared_memory_and_not_through_indices() {
    let text = real_input("clima.ll");
    let listing = listing(&text, "julia_volumerhs__5948", &[1, 0]);
    assert_eq!(["i156", "i204", "i254"].map(|name| flags(&listing, name)), [ACTIVE; 3]);
    assert_eq!(["i118", "i185", "i243"].map(|name| flags(&listing, name)), [INACTIVE; 3]);
    let indices = ["= add ", "= mul ", "= select ", "= icmp ", "= load i64", "= phi i64"];
    for line in listing.lines().filter(|line| indices.iter().any(|it| line.contains(it))) {
        assert!(line.ends_with(INACTIVE), "{line}");
    }
}

#[test]
fn calls_memory_and_casts_are_told_apart() {
    let text = "
        declare double @sin(double)
        define double @square(double %v) {
          %product = fmul double %v, %v
          ret double %product
        }
        define double @f(double %x, double %c, ptr noalias %out) {
          %xx = call double @square(double %x)
          %cc = call double @square(double %c)
          %sx = call double @sin(double %xx)
          %sc = call double @sin(double %cc)
          %bits = bitcast double %sx to i64
          %far = addrspacecast ptr %out to ptr addrspace(1)
          store i64 %bits, ptr addrspace(1) %far
          %back = load double, ptr %out
          %whole = fptosi double %x to i32
          %unused = fadd double %x, 1.0
          %sum = fadd double %back, %sc
          ret double %sum
        }";
    let listing = listing(text, "f", &[0]);
    assert!(
        listing.starts_with("double %x: icv:0\ndouble %c: icv:1\nptr %out: icv:1\n0\n  %xx"),
        "{listing}"
    );
    assert_eq!(["xx", "sx", "bits", "back", "sum"].map(|name| flags(&listing, name)), [ACTIVE; 5]);
    assert_eq!(["cc", "sc", "whole"].map(|name| flags(&listing, name)), [INACTIVE; 3]);
    assert_eq!(["far", "unused"].map(|name| flags(&listing, name)), ["icv:0 ici:1"; 2]);
    assert!(listing.contains("%far: icv:1 ici:0"));
}

const HELPERS: &str = "
    @a = global double 1.5
    @b = global double 2.5
    @global = global double 3.5
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @printf(i64, i64)
    define double @first(double %u, double %v) { ret double %u }
    define void @put(ptr %p, double %v) { store double %v, ptr %p  ret void }
    define double @swap(double %u, double %v, i1 %again) {
      br i1 %again, label %more, label %done
    more:
      %w = call double @swap(double %v, double %u, i1 false)
      ret double %w
    done:
      ret double %u
    }";

/// A loop of random steps that define `%v0` and so on. Each is shown to the host, by its number.
fn random_program(seed: u64, steps: usize) -> String {
    const STEPS: [&str; 12] = [
        "%v# = fmul double X, Y",
        "%v# = select i1 %odd, double X, double Y",
        "%v# = load double, ptr P",
        "store double X, ptr P\n %v# = load double, ptr Q",
        "%i# = load i64, ptr P\n store i64 %i#, ptr Q\n %v# = fneg double X",
        "call void @llvm.memcpy.p0.p0.i64(ptr P, ptr Q, i64 8, i1 false)\n %v# = fneg double X",
        "store ptr P, ptr %cell\n %v# = fneg double X",
        "%i# = ptrtoint ptr P to i64\n %j# = inttoptr i64 %i# to ptr\n %v# = load double, ptr %j#",
        "%i# = bitcast double X to i64\n %j# = xor i64 %i#, 1\n %v# = sitofp i64 %j# to double",
        "%v# = call double @first(double X, double Y)",
        "%v# = call double @swap(double X, double Y, i1 %odd)",
        "call void @put(ptr P, double X)\n %v# = fneg double Y",
    ];
    let mut random = SmallRng::seed_from_u64(seed);
    let mut text = format!(
        "{HELPERS}
        define void @f(double %x, ptr %p, double %c, ptr %q) {{
        entry:
          %local = alloca double\n %cell = alloca ptr
          store double 0.5, ptr %local\n store ptr %local, ptr %cell\n br label %loop
        loop:
          %n = phi i32 [0, %entry], [%next, %loop]
          %carried = phi double [%c, %entry], [%v{}, %loop]
          %odd = trunc i32 %n to i1\n %indirect = load ptr, ptr %cell\n",
        steps - 1
    );
    let mut floats = ["%x", "%c", "%c", "%carried"].map(String::from).to_vec();
    for n in 0..steps {
        let mut step = STEPS.choose(&mut random).unwrap().replace('#', &n.to_string());
        for [float, pointer] in [['X', 'P'], ['Y', 'Q']] {
            let place = ["%p", "%q", "%local", "%indirect", "@global"][random.random_range(0..5)];
            step = step.replace(float, floats.choose(&mut random).unwrap()).replace(pointer, place);
        }
        writeln!(text, "{step}\n %b{n} = bitcast double %v{n} to i64").unwrap();
        writeln!(text, "call void @printf(i64 {n}, i64 %b{n})").unwrap();
        floats.push(format!("%v{n}"));
    }
    text + "%next = add i32 %n, 1\n %more = icmp ult i32 %next, 5
        br i1 %more, label %loop, label %end\nend:\n ret void\n}"
}

struct Trace(Vec<(u64, u64)>);

impl Host for Trace {
    fn call(&mut self, _: &mut Interpreter<'_>, _: &str, shown: &[Argument]) -> Result<u64, Stop> {
        self.0.push((shown[0].bits, shown[1].bits));
        Ok(0)
    }
}

#[test]
fn no_inactive_float_changes_when_the_active_inputs_are_perturbed() {
    let (mut changed, mut inactive) = (0, 0);
    for seed in 0..500 {
        let text = random_program(seed, 10);
        let (module, listing) = (parse(&text, 64), listing(&text, "f", &[0, 1]));
        let [first, second] = [1.25f64, 1.26].map(|input| {
            let mut interpreter = Interpreter::new(&module, Options::default()).unwrap();
            let [f, a, b] =
                ["f", "a", "b"].map(|name| interpreter.address(module.find(name).unwrap()));
            interpreter.memory().store(a, 8, (3.0 * input).to_bits()).unwrap();
            let mut trace = Trace(Vec::new());
            interpreter.call(&mut trace, f, &[input.to_bits(), a, 0.75f64.to_bits(), b]).unwrap();
            trace.0
        });
        for (before, after) in first.into_iter().zip(second) {
            let is_inactive = flags(&listing, &format!("v{}", before.0)).starts_with("icv:1");
            assert!(before == after || !is_inactive, "seed {seed}: %v{}\n{listing}", before.0);
            (changed, inactive) =
                (changed + u32::from(before != after), inactive + u32::from(is_inactive));
        }
    }
    assert!(changed > 5_000 && inactive > 5_000, "{changed} changed, {inactive} inactive");
}

#[test]
fn a_pointer_from_outside_may_lead_to_a_variable() {
    let text = "@kept = global float 0.0
@fixed = constant float 1.0
define float @f(float %x, ptr %p) {
  store float %x, ptr @kept
  %q = load ptr, ptr %p
  %far = load float, ptr %q
  %one = load float, ptr @fixed
  %sum = fadd float %far, %one
  ret float %sum
}";
    let listing = listing(text, "f", &[0]);
    assert_eq!([flags(&listing, "far"), flags(&listing, "one")], [ACTIVE, INACTIVE]);
}
