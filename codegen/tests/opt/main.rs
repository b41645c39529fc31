//! The optimiser, judged by interpreting functions before and after it.

mod activity;
mod division;
mod generate;
mod growth;
mod gvn;
mod loops;
mod pressure;
mod shapes;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_codegen::Architecture;
use trilane_codegen::opt::{self, PASSES, Pass};
use trilane_ir::interp::{Interpreter, NoHost, Options};
use trilane_ir::{Function, Module, Origin};

fn parse(text: &str, pointer_bits: u32) -> Module {
    let layout = format!("e-p:{pointer_bits}:{pointer_bits}");
    let mut module = trilane_ir::parse("test.ll", text, &layout)
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    trilane_codegen::lower(&mut module, None).unwrap();
    module
}

fn subject(module: &Module) -> &Function {
    module.globals[module.find("f").unwrap()].body().unwrap()
}

/// Runs passes, under which `@f` must stay well formed and keep its origins, and gives the remarks.
fn transform_for(
    module: &mut Module,
    passes: &str,
    options: &trilane_codegen::Options<'_>,
) -> String {
    let passes: Vec<Pass> = passes.split(',').map(|name| Pass::named(name).unwrap()).collect();
    let remarks = opt::run(module, &passes, options);
    for function in module.globals.values().filter_map(|global| global.body()) {
        trilane_ir::verify_function(module, function).unwrap_or_else(|error| panic!("{error}"));
        assert!(function.instructions().all(|value| function[value].origin != Origin::UNKNOWN));
    }
    remarks.into_iter().map(|remark| remark.message + "\n").collect()
}

fn transform(module: &mut Module, passes: &str) -> String {
    transform_for(module, passes, &trilane_codegen::Options::new(Architecture::Nyuzi))
}

/// Another project's IR, from the folder that `TRILANE_INPUTS` names.
fn real_input(name: &str) -> String {
    let folder = std::env::var("TRILANE_INPUTS").expect("TRILANE_INPUTS is set");
    std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

/// Checks that `passes` keep the meaning of `@f`, and gives what they leave of it, a word for each
/// instruction.
#[track_caller]
fn shape_after(passes: &str, text: &str) -> String {
    let mut module = parse(text, 64);
    let inputs = [[0; 8], [3, u64::MAX, 5, 1 << 31, 7, 0, u64::MAX, 9]];
    let before = inputs.map(|arguments| observe(&module, &arguments));
    transform(&mut module, passes);
    assert_eq!(inputs.map(|arguments| observe(&module, &arguments)), before);
    shape(subject(&module))
}

fn shape(function: &Function) -> String {
    let name = |value| {
        let spelled =
            format!("{:?}", function[value].op).replace("Binary(", "").replace("Cast(", "");
        spelled.chars().take_while(char::is_ascii_alphabetic).collect::<String>()
    };
    function.instructions().map(name).collect::<Vec<_>>().join(" ")
}

/// The results of `@f`, and the bytes that it leaves in `@g`.
fn observe(module: &Module, arguments: &[u64]) -> (Vec<u64>, Vec<u8>) {
    let mut options = Options::default();
    (options.undefined_bits, options.max_instructions) = (0xdead_beef_dead_beef, 10_000_000);
    options.check_alignment = true;
    let mut interpreter = Interpreter::new(module, options).unwrap();
    let function = interpreter.address(module.find("f").unwrap());
    let results = interpreter.call(&mut NoHost, function, arguments).unwrap();
    let global = module.find("g").map(|symbol| interpreter.address(symbol));
    (results, global.map_or(Vec::new(), |at| interpreter.memory().read(at, 32).unwrap().to_vec()))
}

#[test]
fn random_programs_keep_their_meaning_under_passes_in_any_order() {
    check_random_programs(generate::program);
}

/// `TRILANE_SEEDS` asks for a longer run.
fn check_random_programs(program: fn(u64) -> String) {
    let seeds = std::env::var("TRILANE_SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, text) = (SmallRng::seed_from_u64(seed), program(seed));
        let original = parse(&text, if seed % 2 == 0 { 32 } else { 64 });
        let inputs = [[0, u64::MAX], random.random(), random.random()];
        let expected = inputs.map(|arguments| observe(&original, &arguments));
        let architecture =
            [Architecture::Nyuzi, Architecture::X86, Architecture::Ptx][seed as usize % 3];
        let mut options = trilane_codegen::Options::new(architecture);
        options.registers = random.random_bool(0.3).then_some(4);
        let check = |module: &mut Module, pass: &str| {
            transform_for(module, pass, &options);
            let found = inputs.map(|arguments| observe(module, &arguments));
            assert_eq!(found, expected, "seed {seed}, after {pass}\n{text}");
        };
        let mut module = original.clone();
        check(&mut module, "default");
        check(&mut module, "tidy");
        let mut module = original.clone();
        if random.random() {
            check(&mut module, "promote");
        }
        for _ in 0..6 {
            check(&mut module, PASSES.choose(&mut random).unwrap().name);
        }
    }
}
