//! A program must print the same on the interpreter before and after it is legalised.

mod host;
mod programs;

use trilane_ir::interp::{Interpreter, Options};
use trilane_ir::{Definition, Function, Module, Op, parse, verify, verify_function};

use super::check::first_fault;
use super::{Builtins, legalize};
use crate::Architecture;
use crate::description::Legality;
use crate::refusal::Refusal;

const NARROW: &str = "e-p:32:32";
const WIDE: &str = "e-i64:64";

fn legality(architecture: Architecture) -> Legality {
    crate::Options::new(architecture).target().legality
}

fn lowered(text: &str, layout: &str) -> Module {
    let mut module = parse("test.ll", text, layout).unwrap();
    crate::lower(&mut module, None).unwrap();
    module
}

fn legalized(text: &str, layout: &str, legality: &Legality) -> Result<Module, Refusal> {
    let mut module = lowered(text, layout);
    verify(&module).unwrap();
    let builtins = Builtins::declare(&mut module, legality);
    for symbol in module.globals.keys() {
        let Some(mut function) = module.globals[symbol].body().cloned() else { continue };
        legalize(&mut function, false, &module, &builtins, legality)?;
        function.remove_dead_code();
        assert_eq!(first_fault(&function, legality), None);
        verify_function(&module, &function).unwrap();
        module.globals[symbol].definition =
            Definition::Function(function.signature.clone(), Some(function.into()));
    }
    Ok(module)
}

/// What `main` prints, and then why it stopped if it did not return.
fn output(module: &Module) -> (String, Option<String>) {
    let mut options = Options::default();
    (options.undefined_bits, options.check_alignment) = (0xa5c3_96f1_5a3c_691f, true);
    let (mut interpreter, mut host) =
        (Interpreter::new(module, options).unwrap(), host::Library::default());
    let main = interpreter.address(module.find("main").unwrap());
    let stop = interpreter.call(&mut host, main, &[]).err();
    (host.output, stop.map(|stop| stop.to_string()))
}

fn keeps_the_meaning(layout: &str, legality: &Legality) {
    for seed in programs::seeds(1) {
        let program = programs::program(seed);
        let (before, stop) = output(&lowered(&program.text, layout));
        assert_eq!(stop, None, "seed {seed}");
        let (after, stop) = output(&legalized(&program.text, layout, legality).unwrap());
        let wrong = program.differences(&before, &after);
        assert!(wrong.is_empty(), "seed {seed}: {stop:?} {:#?}", &wrong[..wrong.len().min(12)]);
    }
}

#[test]
fn operations_keep_their_meaning_on_nyuzi() {
    keeps_the_meaning(NARROW, &legality(Architecture::Nyuzi));
}

#[test]
fn operations_keep_their_meaning_on_nyuzi_with_wide_pointers() {
    keeps_the_meaning(WIDE, &legality(Architecture::Nyuzi));
}

#[test]
fn operations_keep_their_meaning_on_x86() {
    keeps_the_meaning(WIDE, &legality(Architecture::X86));
}

#[test]
fn operations_keep_their_meaning_on_ptx() {
    keeps_the_meaning(WIDE, &legality(Architecture::Ptx));
}

/// The operations of `@f`, made legal for Nyuzi.
fn nyuzi_operations(text: &str) -> Vec<Op> {
    let module = legalized(text, WIDE, &legality(Architecture::Nyuzi)).unwrap();
    let function: &Function = module.globals[module.find("f").unwrap()].body().unwrap();
    function.instructions().map(|value| function[value].op.clone()).collect()
}

#[test]
fn an_access_needs_only_the_low_word_of_a_wide_pointer() {
    let text = "define i32 @f(ptr %p, i64 %i) {
        %at = getelementptr i32, ptr %p, i64 %i
        %r = load i32, ptr %at
        ret i32 %r
    }";
    assert_eq!(nyuzi_operations(text).len(), ["shl", "add", "load", "ret"].len());
}

#[test]
fn vectors_stay_in_vector_registers() {
    for ty in ["<3 x i8>", "<16 x i16>", "<21 x i32>", "<8 x i64>", "<5 x i100>"] {
        let text = format!(
            "define {ty} @f({ty} %a, {ty} %b) {{
            %product = mul {ty} %a, %b
            %shifted = ashr {ty} %product, %b
            %r = sdiv {ty} %shifted, %a
            ret {ty} %r
        }}"
        );
        let leaves = |op: &Op| matches!(op, Op::ExtractLane | Op::Call(_));
        assert!(!nyuzi_operations(&text).iter().any(leaves), "{ty}");
    }
}

#[test]
fn only_fast_math_gets_the_quick_division() {
    for (flags, is_quick) in [("", false), ("arcp", false), ("arcp ninf", true), ("fast", true)] {
        let text = format!(
            "define float @f(float %a, float %b) {{ %r = fdiv {flags} float %a, %b ret float %r }}"
        );
        assert_eq!(!matches!(nyuzi_operations(&text)[0], Op::Call(_)), is_quick, "{flags}");
    }
}

#[test]
fn what_a_target_cannot_do_is_refused_by_name() {
    let refusal = |body: &str| {
        let text = format!("define void @f(ptr %p) {{ {body} ret void }}");
        legalized(&text, WIDE, &legality(Architecture::X86)).err().map(|refusal| refusal.message)
    };
    assert_eq!(
        refusal("call void @llvm.nvvm.barrier0()").unwrap(),
        "a GPU barrier is not available on x86"
    );
}

#[test]
fn an_aggregate_that_is_only_copied_is_not_taken_apart() {
    let text = "define void @f(ptr %to, ptr %from) {
        %all = load [9999 x i8], ptr %from
        store [9999 x i8] %all, ptr %to
        ret void
    }";
    assert!(matches!(nyuzi_operations(text)[..], [Op::Call(_), Op::Return]));
}
