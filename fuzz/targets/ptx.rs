//! Any text is refused, or gives a module that can be printed.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = trilane_isa::ptx::parse(text).map(|module| module.to_string());
});
