//! `llvm.expect` becomes the weights of the branch that tests it.

use trilane_ir::{Function, IntPredicate, Module, Op, Value};

/// The two weights add up to this, and by default the unlikely one is 1, as in LLVM.
const TOTAL: f64 = 2001.0;

pub(super) fn weigh_branches(module: &Module, function: &mut Function) {
    for index in 0..function.layout.len() {
        let last = function.terminator(function.layout[index]);
        if let Op::Branch(targets, None) = function[last].op
            && let Some(chance) = chance(module, function, function[last].args[0])
        {
            let weights = [chance, 1.0 - chance].map(|it| (it * TOTAL).round() as u32);
            function[last].op = Op::Branch(targets, Some(weights));
        }
    }
}

/// How likely `condition` is to hold.
fn chance(module: &Module, function: &Function, condition: Value) -> Option<f64> {
    let (call, key, is_equal) = match (&function[condition].op, &function[condition].args[..]) {
        (&Op::IntCompare(it @ (IntPredicate::Eq | IntPredicate::Ne)), &[call, key]) => {
            (call, function.as_bits(key)?, it == IntPredicate::Eq)
        }
        _ => (condition, 1, true),
    };
    let (expected, chance) =
        match (module.globals[function.callee(call)?].intrinsic()?, &function[call].args[1..]) {
            ("expect", &[_, expected]) => (expected, 1.0 - 1.0 / TOTAL),
            ("expect.with.probability", &[_, expected, chance]) => {
                (expected, f64::from_bits(function.as_bits(chance)?))
            }
            _ => return None,
        };
    Some(if (function.as_bits(expected)? == key) == is_equal { chance } else { 1.0 - chance })
}
