//! The optimiser, judged by interpreting functions before and after it.

mod division;
mod generate;
mod growth;
mod shapes;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_codegen::opt::{PASSES, optimize, tidy};
use trilane_ir::interp::{Interpreter, NoHost, Options};
use trilane_ir::{Definition, Function, Module, Origin};

fn parse(text: &str, pointer_bits: u32) -> Module {
    let layout = format!("e-p:{pointer_bits}:{pointer_bits}");
    trilane_ir::parse("test.ll", text, &layout).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn subject(module: &Module) -> &Function {
    module.globals[module.find("f").unwrap()].body().unwrap()
}

/// Runs `pass` on `@f`, which must stay well formed and keep its origins.
fn transform(module: &mut Module, pass: impl FnOnce(&mut Function, u32)) {
    let symbol = module.find("f").unwrap();
    if let Definition::Function(_, Some(body)) = &mut module.globals[symbol].definition {
        pass(body, module.pointer_bits);
    }
    let function = subject(module);
    trilane_ir::verify_function(module, function).unwrap_or_else(|error| panic!("{error}"));
    assert!(function.instructions().all(|value| function[value].origin != Origin::UNKNOWN));
}

/// The results of `@f`, and the bytes that it leaves in `@g`.
fn observe(module: &Module, arguments: &[u64]) -> (Vec<u64>, Vec<u8>) {
    let mut options = Options::default();
    (options.undefined_bits, options.max_instructions) = (0xdead_beef_dead_beef, 10_000_000);
    let mut interpreter = Interpreter::new(module, options).unwrap();
    let function = interpreter.address(module.find("f").unwrap());
    let results = interpreter.call(&mut NoHost, function, arguments).unwrap();
    let global = module.find("g").map(|symbol| interpreter.address(symbol));
    (results, global.map_or(Vec::new(), |at| interpreter.memory().read(at, 32).unwrap().to_vec()))
}

/// `TRILANE_SEEDS` asks for a longer run.
#[test]
fn random_programs_keep_their_meaning_under_passes_in_any_order() {
    let seeds = std::env::var("TRILANE_SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, text) = (SmallRng::seed_from_u64(seed), generate::program(seed));
        let original = parse(&text, if seed % 2 == 0 { 32 } else { 64 });
        let inputs = [[0, u64::MAX], random.random(), random.random()];
        let expected = inputs.map(|arguments| observe(&original, &arguments));
        let check = |module: &mut Module, name: &str, pass: fn(&mut Function, u32)| {
            transform(module, pass);
            let found = inputs.map(|arguments| observe(module, &arguments));
            assert_eq!(found, expected, "seed {seed}, after {name}\n{text}");
        };
        let mut module = original.clone();
        check(&mut module, "optimize", optimize);
        check(&mut module, "tidy", tidy);
        let mut module = original.clone();
        for _ in 0..5 {
            let pass = PASSES.choose(&mut random).unwrap();
            check(&mut module, pass.name, pass.run);
        }
    }
}
