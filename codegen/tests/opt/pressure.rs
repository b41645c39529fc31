//! Sinking and hoisting, which share one model of register pressure.

use trilane_codegen::{Architecture, Options, compile};
use trilane_ir::{Module, Op};

use crate::{observe, parse, real_input, subject, transform, transform_for};

/// A loop that uses `count` invariants, each made by `invariant` (in which `#` is its number)
/// before the loop or inside it.
fn program(count: usize, invariant: &str, inside: bool, effect: &str) -> String {
    let each = |text: &str| -> String {
        let numbered =
            |n: usize| text.replace('#', &n.to_string()).replace('$', &(n + 1).to_string());
        (0..count).map(|n| numbered(n) + "\n").collect()
    };
    let step = "%t# = xor i32 %s#, %v#\n %s$ = mul i32 %t#, %t#";
    let (before, body) = if inside {
        (String::new(), each(&format!("{invariant}\n{step}")))
    } else {
        (each(invariant), each(step))
    };
    format!(
        "@g = global [8 x i32] zeroinitializer
        @table = global [64 x i32] zeroinitializer
        define i32 @f(i32 %x) {{
        entry:
          {before}
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %s0 = phi i32 [1, %entry], [%s{count}, %loop]
          {body}
          {effect}
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %x
          br i1 %more, label %loop, label %end
        end:
          ret i32 %s{count}
        }}"
    )
}

const SUM: &str = "%v# = add i32 %x, $";
const LOAD: &str = "%v# = load i32, ptr getelementptr (i32, ptr @table, i32 #)";

/// How many instructions, apart from its jump, come before the loop.
fn before_loop(module: &Module) -> usize {
    let function = subject(module);
    let entry = &function.blocks[function.entry()];
    entry.iter().filter(|&&value| !matches!(function[value].op, Op::Jump(_))).count()
}

fn spills(module: &Module, architecture: Architecture) -> u64 {
    let mut options = Options::new(architecture);
    options.optimize = false;
    compile(&mut module.clone(), &options).unwrap().statistics().spills
}

#[test]
fn sinking_that_lowers_pressure_is_kept_and_removes_spills() {
    for architecture in [Architecture::Nyuzi, Architecture::X86] {
        for invariant in [SUM, LOAD] {
            let mut module = parse(&program(48, invariant, false, "store i32 %i, ptr @g"), 64);
            let (result, before) = (observe(&module, &[5]), spills(&module, architecture));
            let remarks = transform_for(&mut module, "sink", &Options::new(architecture));
            assert!(
                remarks.contains("decreased") && remarks.contains("to 0 bytes; kept"),
                "{remarks}"
            );
            assert_eq!(observe(&module, &[5]), result);
            let after = spills(&module, architecture);
            assert!(after + 8 < before, "{architecture:?}: from {before} to {after}");
        }
    }
}

#[test]
fn nothing_sinks_into_a_loop_that_fits_unless_it_is_forced() {
    let mut module = parse(&program(4, SUM, false, ""), 64);
    assert!(transform(&mut module, "sink").contains("fits"));
    assert_eq!(before_loop(&module), 4);
    transform(&mut module, "sink-force");
    assert_eq!(before_loop(&module), 0);
}

#[test]
fn a_load_does_not_move_past_a_store_that_may_change_it() {
    let store = "%place = getelementptr i32, ptr @table, i32 %i\n store i32 %i, ptr %place";
    let mut module = parse(&program(40, LOAD, false, store), 64);
    transform(&mut module, "sink-force");
    assert_eq!(before_loop(&module), 40);
    let mut module = parse(&program(4, LOAD, true, store), 64);
    transform(&mut module, "hoist");
    assert_eq!(before_loop(&module), 0);
}

#[test]
fn hoisting_stops_where_the_registers_end() {
    for invariant in [SUM, LOAD] {
        let hoisted = |architecture| {
            let mut module = parse(&program(48, invariant, true, ""), 64);
            transform_for(&mut module, "hoist", &Options::new(architecture));
            before_loop(&module)
        };
        assert!((20..29).contains(&hoisted(Architecture::Nyuzi)));
        assert!((8..15).contains(&hoisted(Architecture::X86)));
        assert_eq!(hoisted(Architecture::Ptx), 48);
    }
}

#[test]
#[ignore = "needs TRILANE_INPUTS"]
fn real_inputs_sinking_that_raises_pressure_is_reverted() {
    let text = real_input("loop-sink.ll");
    for architecture in [Architecture::Nyuzi, Architecture::X86] {
        let mut module = parse(&text, 64);
        let before = module.to_string();
        let remarks = transform_for(&mut module, "sink-force", &Options::new(architecture));
        let bitcasts = text.matches("= bitcast").count();
        let expected = format!("pressure increased after sinking {bitcasts} values");
        assert!(remarks.contains(&expected) && remarks.contains("reverted"), "{remarks}");
        assert_eq!(module.to_string(), before);
    }
}
