//! `<string.h>` and `<ctype.h>`, in the C locale.

use super::{Call, Library, Reply};

/// The difference of the first bytes that differ, where a slice that has ended gives zeros.
fn compare(left: &[u8], right: &[u8]) -> u64 {
    let same = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let byte = |bytes: &[u8]| bytes.get(same).map_or(0, |&byte| u64::from(byte));
    byte(left).wrapping_sub(byte(right))
}

/// A pointer to what a search from `start` found, or null.
fn found(start: u64, offset: Option<usize>) -> u64 {
    offset.map_or(0, |offset| start + offset as u64)
}

impl Library<'_> {
    pub(super) fn string(&mut self, call: &mut Call<'_, '_>) -> Reply {
        let (first, second, third) = (call.word(0), call.word(1), call.word(2));
        Ok(Some(match call.name {
            "memcpy" | "memmove" => {
                let to = first?;
                call.machine.memory().copy(to, second?, third?)?;
                to
            }
            "memset" => {
                let to = first?;
                call.machine.memory().write(to, third?)?.fill(second? as u8);
                to
            }
            "memcmp" | "bcmp" => {
                let (memory, size) = (call.machine.memory(), third?);
                compare(memory.read(first?, size)?, memory.read(second?, size)?)
            }
            "memchr" => {
                let (start, wanted) = (first?, second? as u8);
                // The search may stop before the end of a range that overruns its object.
                for address in start..start.saturating_add(third?) {
                    if call.machine.memory().load(address, 1)? == u64::from(wanted) {
                        return Ok(Some(address));
                    }
                }
                0
            }
            "strlen" => call.machine.memory().string(first?, u64::MAX)?.len() as u64,
            "strnlen" => call.machine.memory().string(first?, second?)?.len() as u64,
            "strcmp" | "strncmp" | "strcasecmp" | "strncasecmp" => {
                let limit = if call.name.starts_with("strn") { third? } else { u64::MAX };
                let mut texts = [call.prefix(0, limit)?, call.prefix(1, limit)?];
                if call.name.contains("case") {
                    texts.iter_mut().for_each(|text| text.make_ascii_lowercase());
                }
                compare(&texts[0], &texts[1])
            }
            "strcpy" | "stpcpy" => {
                let (to, text) = (first?, call.string(1)?);
                call.store_string(to, &text)?;
                if call.name == "stpcpy" { to + text.len() as u64 } else { to }
            }
            "strncpy" => {
                let (to, size) = (first?, third?);
                let text = call.prefix(1, size)?;
                let bytes = call.machine.memory().write(to, size)?;
                bytes.fill(0);
                bytes[..text.len()].copy_from_slice(&text);
                to
            }
            "strcat" | "strncat" => {
                let text =
                    call.prefix(1, if call.name == "strncat" { third? } else { u64::MAX })?;
                let (to, length) = (first?, call.string(0)?.len() as u64);
                call.store_string(to + length, &text)?;
                to
            }
            "strdup" | "strndup" => {
                let text =
                    call.prefix(0, if call.name == "strndup" { second? } else { u64::MAX })?;
                let Some(copy) = call.machine.memory().allocate(text.len() as u64 + 1, 16) else {
                    return Ok(Some(0));
                };
                call.store_string(copy, &text)?;
                copy
            }
            "strchr" | "strrchr" => {
                let (text, wanted) = (call.string(0)?, second? as u8);
                let mut matches =
                    (0..=text.len()).filter(|&n| *text.get(n).unwrap_or(&0) == wanted);
                found(
                    first?,
                    if call.name == "strchr" { matches.next() } else { matches.next_back() },
                )
            }
            "strstr" => {
                let (text, wanted) = (call.string(0)?, call.string(1)?);
                found(first?, (0..=text.len()).find(|&start| text[start..].starts_with(&wanted)))
            }
            "strspn" | "strcspn" | "strpbrk" => {
                let (text, set) = (call.string(0)?, call.string(1)?);
                let end =
                    text.iter().position(|byte| set.contains(byte) != (call.name == "strspn"));
                if call.name == "strpbrk" {
                    found(first?, end)
                } else {
                    end.unwrap_or(text.len()) as u64
                }
            }
            "toupper" => {
                u8::try_from(call.word(0)?).map_or(first?, |c| c.to_ascii_uppercase().into())
            }
            "tolower" => {
                u8::try_from(call.word(0)?).map_or(first?, |c| c.to_ascii_lowercase().into())
            }
            name => match character_class(name) {
                Some(contains) => u8::try_from(first?).is_ok_and(|byte| contains(&byte)).into(),
                None => return Ok(None),
            },
        }))
    }
}

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn character_class(name: &str) -> Option<fn(&u8) -> bool> {
    Some(match name {
        "isalnum" => u8::is_ascii_alphanumeric,
        "isalpha" => u8::is_ascii_alphabetic,
        "isblank" => |byte| matches!(byte, b' ' | b'\t'),
        "iscntrl" => u8::is_ascii_control,
        "isdigit" => u8::is_ascii_digit,
        "isgraph" => u8::is_ascii_graphic,
        "islower" => u8::is_ascii_lowercase,
        "isprint" => |byte| matches!(byte, b' '..=b'~'),
        "ispunct" => u8::is_ascii_punctuation,
        "isspace" => is_space,
        "isupper" => u8::is_ascii_uppercase,
        "isxdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
