//! Division by constants, against the interpreter's real division.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_ir::eval::{low_bits, sign_extend};
use trilane_ir::interp::{Interpreter, NoHost, Options};
use trilane_ir::{BinaryOp, Op};

use crate::{parse, subject, transform};

const OPERATIONS: [&str; 6] = ["udiv", "urem", "sdiv", "srem", "udiv exact", "sdiv exact"];

/// Divides each of `dividends`, less the bits outside `kept`, by a vector of `divisors`.
fn check(op: &str, bits: u32, divisors: [u64; 2], kept: u64, dividends: &[u64]) {
    let (ty, signed) = (format!("<2 x i{bits}>"), |x| i128::from(sign_extend(x, bits)));
    let vector = |[a, b]: [u64; 2]| format!("<i{bits} {}, i{bits} {}>", signed(a), signed(b));
    let (mask, divisor) = (vector([kept; 2]), vector(divisors));
    let body = format!("%y = and {ty} %x, {mask}\n %z = {op} {ty} %y, {divisor}\n ret {ty} %z");
    let mut module = parse(&format!("define {ty} @f({ty} %x) {{\n {body}\n}}"), 64);
    transform(&mut module, "divide,dce");
    let function = subject(&module);
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    let divides = |value| matches!(function[value].op, Op::Binary(UDiv | SDiv | URem | SRem));
    assert!(!function.instructions().any(divides), "{body}");
    let mut interpreter = Interpreter::new(&module, Options::default()).unwrap();
    let address = interpreter.address(module.find("f").unwrap());
    for &x in dividends {
        let results = interpreter.call(&mut NoHost, address, &[x, x]).unwrap();
        for (result, divisor) in results.into_iter().zip(divisors) {
            let [a, b] =
                [x & kept, divisor].map(|n| if op.starts_with('s') { signed(n) } else { n.into() });
            let expected = if op.ends_with("rem") { a % b } else { a / b } as u64 & low_bits(bits);
            let undefined =
                (op.ends_with("exact") && a % b != 0) || (b == -1 && -a >> (bits - 1) == 1);
            assert!(undefined || result == expected, "{body}\ngives {result} for {x}");
        }
    }
}

#[test]
fn every_small_division_is_exact() {
    for (bits, op) in [2, 3, 4, 7].into_iter().flat_map(|bits| OPERATIONS.map(|op| (bits, op))) {
        let ones = low_bits(bits);
        let dividends: Vec<u64> = (0..=ones).collect();
        for divisor in 1..=ones {
            check(op, bits, [divisor; 2], ones, &dividends);
            check(op, bits, [divisor; 2], ones >> 1, &dividends);
            check(op, bits, [divisor, divisor % ones + 1], ones, &dividends);
        }
    }
}

#[test]
fn large_divisions_are_exact_at_the_edges() {
    let mut random = SmallRng::seed_from_u64(1);
    for (bits, op) in [16, 32, 33, 64].into_iter().flat_map(|bits| OPERATIONS.map(|op| (bits, op)))
    {
        let (ones, sign) = (low_bits(bits), 1 << (bits - 1));
        let chosen = [1, 3, 7, 10, 14, 641, sign - 1, sign, sign + 1, ones - 6, ones];
        let drawn = (0..bits).map(|shift| (random.random::<u64>() & ones) >> shift | 2);
        for divisor in chosen.into_iter().chain(drawn) {
            let anchors = [0, divisor, sign, sign - sign % divisor, ones - ones % divisor];
            let near = anchors.into_iter().flat_map(|x| [x, x.wrapping_neg()]);
            let dividends: Vec<u64> = near
                .flat_map(|x| [-1, 0, 1].map(|step| x.wrapping_add_signed(step) & ones))
                .collect();
            check(op, bits, [divisor; 2], ones, &dividends);
            check(op, bits, [divisor; 2], ones >> 5, &dividends);
            check(op, bits, [divisor, 5], ones, &dividends);
        }
    }
}
