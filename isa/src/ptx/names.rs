//! Turns arbitrary symbol names into PTX identifiers, which cannot be quoted.

use std::fmt::Write;

/// Words that look like identifiers but that `ptxas` reads as keywords, or declares itself.
const RESERVED: [&str; 4] = ["A7", "WARP_SZ", "function_name", "inlined_at"];

/// The identifier for a program's symbol. A C identifier stays as it is; otherwise each other
/// byte becomes `$` and two hexadecimal digits. Different symbols get different identifiers.
pub fn symbol_name(name: &str) -> String {
    if matches!(name, "" | "_") {
        return format!("{name}$_");
    }
    let escape_first =
        RESERVED.contains(&name) || name.starts_with(|first: char| first.is_ascii_digit());
    let mut identifier = String::with_capacity(name.len());
    for (index, byte) in name.bytes().enumerate() {
        if (byte.is_ascii_alphanumeric() || byte == b'_') && !(index == 0 && escape_first) {
            identifier.push(char::from(byte));
        } else {
            write!(identifier, "${byte:02X}").expect("a string accepts any text");
        }
    }
    identifier
}

/// The identifier for something that a compiler adds, such as a label or a parameter.
/// `role` is a word in lower case, which keeps the result apart from every [`symbol_name`].
pub fn generated_name(role: &str, number: usize) -> String {
    format!("${role}{number}")
}
