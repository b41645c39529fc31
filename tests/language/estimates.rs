//! Nyuzi's vector division and square root start from estimates, and must still be exact, even on
//! the hardware's own float unit.

use crate::{run, trilane};

#[test]
fn vector_results_are_exact_on_either_float_unit() {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/language/estimates.ll");
    let output = |arguments: &[&str]| run(trilane().args(["run", program]).args(arguments));
    let expected = output(&["--target", "interp"]);
    assert_eq!((expected.0.len(), &expected.1), (27, &None));
    for unit in ["float=ieee", "float=rtl"] {
        assert_eq!(output(&["--fast", "--set", unit]), expected, "{unit}");
    }
}
