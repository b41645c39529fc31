//! Hex images: the `$readmemh` text that Nyuzi's emulator, testbench and serial loader take.
//!
//! Each number is one word with its bytes in memory order, and `@N` moves to word N. The file has
//! no entry point: execution starts at its first address.
//!
//! ```
//! let image = trilane_isa::hex::read("100000f6 @4 01020304")?;
//! assert_eq!(image.segments[1].address, 16);
//! assert_eq!(trilane_isa::hex::write(&image, 0)?, "100000f6\n@4\n01020304\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::{BootError, Image, Segment, TextError};

/// Reads a hex image. Its entry is 0, and a word that is given twice keeps the later value.
pub fn read(text: &str) -> Result<Image, TextError> {
    let mut words = Vec::new();
    let mut next = 0u32;
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while !rest.is_empty() {
        let error = |message: String| TextError::at(text, text.len() - rest.len(), message);
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or_else(|| error("this comment never ends".into()))? + 4
        } else {
            let ends =
                |&(at, it): &(usize, char)| at > 0 && (it.is_whitespace() || "/@".contains(it));
            let token = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |it| it.0)];
            let digits = token.strip_prefix('@').unwrap_or(token);
            let value = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
            let value = value.ok_or_else(|| {
                error(format!("expected a 32-bit hex number, found `{token:.20}`"))
            })?;
            if token.starts_with('@') {
                next = value;
            } else if next >= 1 << 30 {
                return Err(error("this word lies beyond the 32-bit address space".into()));
            } else {
                words.push((next * 4, value));
                next += 1;
            }
            token.len()
        };
        rest = rest[length..].trim_start();
    }
    if words.is_empty() {
        return Err(TextError::at(text, text.len(), "the hex image holds no words"));
    }
    let mut segments: Vec<Segment> = Vec::new();
    for (address, word) in BTreeMap::from_iter(words) {
        let bytes = word.to_be_bytes();
        match segments.last_mut().filter(|last| last.end() == address.into()) {
            Some(last) => last.bytes.extend(bytes),
            None => segments.push(Segment {
                address,
                bytes: bytes.to_vec(),
                zeroed_size: 0,
                executable: true,
                writable: true,
            }),
        }
    }
    Ok(Image { segments, ..Image::default() })
}

/// The hex text of `image` for a memory whose first word has the address `base`.
///
/// That word leads to the entry point, as [`Image::booting_at`] arranges. Zeroed memory is
/// written out, since the emulator's starts as noise.
pub fn write(image: &Image, base: u32) -> Result<String, BootError> {
    // Segments may share a word, so they are first joined into runs of whole words.
    let mut runs: Vec<(usize, Vec<u8>)> = Vec::new();
    for segment in &image.booting_at(base)?.segments {
        let start = (segment.address - base) as usize;
        if runs.last().is_none_or(|(first, bytes)| (first + bytes.len()).div_ceil(4) < start / 4) {
            runs.push((start / 4 * 4, Vec::new()));
        }
        let (first, bytes) = runs.last_mut().expect("a run was just added");
        bytes.resize(start - *first, 0);
        bytes.extend(&segment.bytes);
        bytes.resize(bytes.len() + segment.zeroed_size as usize, 0);
    }
    let mut text = String::new();
    for (first, mut bytes) in runs {
        if first > 0 {
            _ = writeln!(text, "@{:x}", first / 4);
        }
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        for &word in bytes.as_chunks().0 {
            _ = writeln!(text, "{:08x}", u32::from_be_bytes(word));
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segment(address: u32, bytes: &[u8], zeroed_size: u32) -> Segment {
        Segment { address, bytes: bytes.into(), zeroed_size, executable: true, writable: true }
    }

    #[test]
    fn comments_and_jumps_are_read() {
        let image = read("\u{feff}// a\r\n01020304/* b */5 @1 6//\n@10\tAB").unwrap();
        let expected = [segment(0, &[1, 2, 3, 4, 0, 0, 0, 6], 0), segment(64, &[0, 0, 0, 0xab], 0)];
        assert_eq!(image.segments, expected);
    }

    #[test]
    fn bad_text_is_located() {
        for (text, message) in [
            ("00\n 123456789", "2:2: expected a 32-bit hex number, found `123456789`"),
            ("0 é", "1:3: expected a 32-bit hex number, found `é`"),
            ("0 /*", "1:3: this comment never ends"),
            ("@40000000 0", "1:11: this word lies beyond the 32-bit address space"),
            ("", "1:1: the hex image holds no words"),
        ] {
            assert_eq!(read(text).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn partial_words_are_padded_and_joined() {
        let segments = vec![segment(0, &[1; 5], 0), segment(6, &[2], 2), segment(33, &[3], 0)];
        let text = write(&Image { segments, ..Image::default() }, 0).unwrap();
        assert_eq!(text, "01010101\n01000200\n00000000\n@8\n00030000\n");
    }

    #[test]
    fn only_a_header_or_a_gap_makes_way_for_the_first_branch() {
        let hex = |address, bytes: &[u8]| {
            let segments = vec![segment(address, bytes, 0)];
            write(&Image { entry: 0x1040, segments, ..Image::default() }, 0x1000)
        };
        assert_eq!(hex(0x1000, b"\x7fELF").unwrap(), "100000f6\n");
        assert_eq!(hex(0x1040, &[7; 4]).unwrap(), "100000f6\n@10\n07070707\n");
        assert!(matches!(hex(0x1000, &[7; 4]), Err(BootError::Occupied(_))));
        assert!(matches!(hex(0x800, &[7; 4]), Err(BootError::BelowBase(_))));
    }
}
