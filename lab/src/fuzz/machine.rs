//! Random Nyuzi machines, with instructions that are drawn from the program's own expressions.

use std::fmt::Write;

use rand::Rng;
use rand::seq::IndexedRandom;
use trilane_codegen::{Architecture, Expression, Options, expressions, lower, opt};
use trilane_isa::nyuzi::Unit;

/// A machine file for `program`.
pub(super) fn draw(program: &str, random: &mut impl Rng) -> String {
    let mut text = String::new();
    let mut choose = |key: &str, values: &[&str]| {
        _ = writeln!(text, "{key} = {}", values.choose(random).unwrap_or(&""))
    };
    choose("lanes", &["4", "8", "16", "32"]);
    choose("jit", &["'hot'", "'always'", "'always'", "'never'"]);
    for key in ["forwarding", "coalesce"]
        .map(String::from)
        .into_iter()
        .chain(Unit::OPTIONAL.map(|it| format!("units.{}", it.name())))
    {
        choose(&key, &["false", "true"]);
    }
    for key in [
        "latency.integer",
        "latency.multiply",
        "latency.float",
        "latency.divide",
        "latency.double",
        "l1d.latency",
        "l2.latency",
    ] {
        choose(key, &["1", "2", "5", "9", "24"]);
    }
    choose("l1i.latency", &["2", "3", "4", "9"]);
    choose("queue.store", &["1", "4"]);
    choose("l2.banks", &["1", "1", "4"]);
    choose("sdram.requests", &["1", "1", "16"]);
    let found = candidates(program);
    for (number, Expression { formula, .. }) in found.choose_multiple(random, 6).enumerate() {
        let (latency, interval) = (random.random_range(1..=4), random.random_range(1..=2));
        _ = write!(
            text,
            "\n[instructions.own{number}]\nlatency = {latency}\ninterval = {interval}\nir = '''\n{}'''\n",
            formula.text()
        );
    }
    text
}

fn candidates(program: &str) -> Vec<Expression> {
    let Ok(mut module) =
        trilane_ir::parse("seed.ll", program, trilane_runtime::Target::X86.data_layout())
    else {
        return Vec::new();
    };
    if lower(&mut module, None).is_err() {
        return Vec::new();
    }
    opt::run(
        &mut module,
        opt::Pass::named("default").as_slice(),
        &Options::new(Architecture::Nyuzi),
    );
    module.bodies().flat_map(|it| expressions(it.1)).collect()
}
