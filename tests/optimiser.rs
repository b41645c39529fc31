//! `trilane opt` and `trilane analyze`, on the fuzzer's programs and on bad requests.

use std::process::{Command, Output};

use trilane_codegen::opt::PASSES;

/// Runs the command with `text` in a file that stands where `words` have `FILE`.
fn trilane(text: &str, words: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("FILE"), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
    command.current_dir(folder.path()).args(words.split(' ')).output().unwrap()
}

fn printed(text: &str, words: &str) -> String {
    let output = trilane(text, words);
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// LLVM's complaint about `text`, if it has one.
fn complaint_of_llvm(text: &str) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let output = Command::new("llvm-as-19").arg("--disable-output").arg(file.path()).output();
    let output = output.unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn each_pass_alone_prints_text_that_means_the_same() {
    after_each_pass(|text, optimised| {
        (printed(optimised, "run FILE --target interp")
            != printed(text, "run FILE --target interp"))
        .then(|| "the output differs".to_owned())
    });
}

#[test]
#[ignore = "needs llvm-as-19"]
fn each_pass_alone_prints_text_that_llvm_reads() {
    after_each_pass(|_, optimised| complaint_of_llvm(optimised));
}

/// `TRILANE_SEEDS` asks for a longer run.
fn after_each_pass(complaint: fn(&str, &str) -> Option<String>) {
    let seeds = std::env::var("TRILANE_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let text = trilane_lab::fuzz::generate(seed);

        for pass in PASSES.iter().map(|pass| pass.name) {
            let optimised = printed(&text, &format!("opt FILE --passes {pass}"));
            assert_eq!(complaint(&text, &optimised), None, "seed {seed}, {pass}");
        }
    }
}

const SQUARE: &str = "define float @f(float %x, float %y) {\r\nentry:\r\n  %a = fmul float %x, %x ; once\r\n  \
                      %b = fmul float %x, %x\r\n  ret float %b\r\n}";

#[test]
fn remarks_go_to_standard_error_with_their_place() {
    let output = trilane(SQUARE, "opt FILE --passes gvn --remarks");
    assert!(
        String::from_utf8_lossy(&output.stderr).starts_with("FILE:4:3: gvn: in @f: %b equals %a\n")
    );
    assert!(String::from_utf8_lossy(&output.stdout).contains("ret float %a"));
}

#[test]
fn activity_is_listed_in_the_words_of_the_source() {
    let listing = printed(SQUARE, "analyze activity FILE --function f --active x");
    assert_eq!(printed(SQUARE, "analyze activity FILE --active x"), listing);
    let expected = "float %x: icv:0\nfloat %y: icv:1\nentry\n  %a = fmul float %x, %x: icv:0 ici:1\n  \
                    %b = fmul float %x, %x: icv:0 ici:0\n  ret float %b: icv:1 ici:1\n";
    assert_eq!(listing, expected);
}

#[test]
fn unknown_names_are_errors_that_name_them() {
    for (words, name) in [
        ("opt FILE --passes gvn,nonesuch", "nonesuch"),
        ("opt FILE --target interp", "interp"),
        ("analyze activity FILE --function g", "@g"),
        ("analyze activity FILE --function f --active x,z", "`z`"),
    ] {
        let output = trilane(SQUARE, words);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && output.stdout.is_empty(), "{words}");
        assert!(message.starts_with("error:") && message.contains(name), "{message}");
    }
}
