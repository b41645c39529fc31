//! Any text is refused at a place, or gives a module that verifies and prints.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    trilane_ir::header(text);
    match trilane_ir::parse("fuzz.ll", text, "e-i64:64") {
        Ok(module) => {
            trilane_ir::verify(&module).unwrap();
            _ = module.to_string();
        }
        Err(error) => assert!(error.place().is_some(), "{error}"),
    }
});
