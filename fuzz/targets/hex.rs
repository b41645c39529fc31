//! Any text is refused, or gives an image that can be listed, written and read again.
#![no_main]

use trilane_isa::{hex, nyuzi};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(image) = hex::read(text) {
        nyuzi::disassemble_image(&image);
        assert_eq!(hex::read(&hex::write(&image, 0).unwrap()).unwrap(), image);
    }
});
