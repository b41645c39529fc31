//! Any text is refused, or gives an object.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = trilane_isa::nyuzi::assemble("fuzz.s", text).map_err(|error| error.to_string());
});
