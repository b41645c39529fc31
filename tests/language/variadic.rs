//! `va_arg` finds what the caller passed, under each convention and each kind of list.

use crate::{run, trilane};

#[test]
fn unnamed_arguments_of_every_class_arrive() {
    let mut runs = vec![("e-p:32:32", "nyuzi"), ("e-i64:64", "nyuzi"), ("e-i64:64", "ptx")];
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    runs.extend(is_x86_feature_detected!("avx2").then_some(("e-i64:64", "x86")));
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    for (layout, target) in runs {
        let text = format!("target datalayout = \"{layout}\"\n{}", include_str!("variadic.ll"));
        std::fs::write(&file, text).unwrap();
        let output = |target| run(trilane().arg("run").arg(file.path()).args(["--target", target]));
        let expected = output("interp");
        assert!(expected.0.starts_with("fffffff9\nc00c0000\n"), "{expected:?}");
        assert_eq!(output(target), expected, "{target}, {layout}");
    }
}
