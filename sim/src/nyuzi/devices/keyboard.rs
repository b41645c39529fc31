//! Typing on a US keyboard, in PS/2's scan code set 2.

const RELEASE: u8 = 0xf0;
const SHIFT: u8 = 0x12;

/// Each row's characters without shift and with it, and its keys' codes.
const ROWS: [(&str, &str, &[u8]); 5] = [
    ("`1234567890-=", "~!@#$%^&*()_+", b"\x0e\x16\x1e\x26\x25\x2e\x36\x3d\x3e\x46\x45\x4e\x55"),
    ("qwertyuiop[]\\", "QWERTYUIOP{}|", b"\x15\x1d\x24\x2d\x2c\x35\x3c\x43\x44\x4d\x54\x5b\x5d"),
    ("asdfghjkl;'", "ASDFGHJKL:\"", b"\x1c\x1b\x23\x2b\x34\x33\x3b\x42\x4b\x4c\x52"),
    ("zxcvbnm,./", "ZXCVBNM<>?", b"\x1a\x22\x21\x2a\x32\x31\x3a\x41\x49\x4a"),
    (" \n\t\x08\x1b", "", b"\x29\x5a\x0d\x66\x76"),
];

/// The codes of pressing and releasing the key for `character`, if a US keyboard has one.
pub fn scan_codes(character: char) -> Option<Vec<u8>> {
    ROWS.iter().find_map(|(plain, shifted, codes)| {
        let stroke = |row: &str| row.find(character).map(|key| [codes[key], RELEASE, codes[key]]);
        let with_shift = |stroke: [u8; 3]| [&[SHIFT][..], &stroke, &[RELEASE, SHIFT]].concat();
        stroke(plain).map(Vec::from).or_else(|| stroke(shifted).map(with_shift))
    })
}
