//! A linked Nyuzi program, ready to load.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::object::SymbolKind;

/// A program as it lies in memory, whether it came from the linker, an ELF file or a hex file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// The address at which every thread starts.
    pub entry: u32,
    /// The memory contents, in rising order of address and without overlap.
    pub segments: Vec<Segment>,
    /// The named addresses, in rising order of address.
    pub symbols: Vec<ImageSymbol>,
    /// Where its code came from, as far as is known.
    #[serde(skip)]
    pub lines: SourceLines,
}

/// The line, if any, of the code from each of these addresses up to the next.
pub type SourceLines = BTreeMap<u32, Option<SourceLine>>;

/// A line of a source file. It prints as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file's name.
    pub file: Arc<str>,
    /// The line's number, from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// A stretch of initialised memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// The address of its first byte.
    pub address: u32,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// The number of zero bytes that follow `bytes`.
    pub zeroed_size: u32,
    /// Whether it holds instructions.
    pub executable: bool,
    /// Whether the program may write it.
    pub writable: bool,
}

impl Segment {
    /// The address just past its last byte, zeros included.
    pub fn end(&self) -> u64 {
        u64::from(self.address) + self.bytes.len() as u64 + u64::from(self.zeroed_size)
    }
}

/// A named address in an [`Image`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageSymbol {
    /// The name.
    pub name: String,
    /// The address.
    pub address: u32,
    /// The size in bytes, or 0 if it is not known.
    pub size: u32,
    /// What it names.
    pub kind: SymbolKind,
}

/// Reads an address or a size, in decimal or after `0x`.
pub fn parse_address(text: &str) -> Result<u32, String> {
    let parsed =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16));
    parsed.map_err(|_| format!("`{text}` is not a decimal or 0x number below 2^32"))
}

impl Image {
    /// The labels between which the library's software arithmetic lies.
    pub const ARITHMETIC: [&str; 2] = ["__trilane_arithmetic_start", "__trilane_arithmetic_end"];

    /// The addresses between those labels; none if it lacks them.
    pub fn arithmetic(&self) -> std::ops::Range<u32> {
        let find = |name| self.symbols.iter().find(|it| it.name == name).map_or(0, |it| it.address);
        find(Image::ARITHMETIC[0])..find(Image::ARITHMETIC[1])
    }

    /// The source line of the code at `address`.
    pub fn line_at(&self, address: u32) -> Option<&SourceLine> {
        self.lines.range(..=address).next_back()?.1.as_ref()
    }

    /// The first symbol called `name`.
    pub fn symbol(&self, name: &str) -> Option<&ImageSymbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The address that `text` stands for: a symbol, its name in the source, or a decimal or `0x`
    /// number. A GPU kernel stands for the function that runs a block of it.
    pub fn address_of(&self, text: &str) -> Result<u32, String> {
        let named = |name: &str| match self.symbol(name) {
            Some(exact) => vec![exact],
            None => self.symbols.iter().filter(|it| crate::is_named(&it.name, name)).collect(),
        };
        let blocks = Some(named(&format!("{text}.block"))).filter(|it| !it.is_empty());
        match &blocks.unwrap_or_else(|| named(text))[..] {
            [] if text.starts_with(|first: char| first.is_ascii_digit()) => parse_address(text),
            [] => Err(format!("the program has no symbol `{text}`")),
            [first, rest @ ..] if rest.iter().all(|it| it.address == first.address) => {
                Ok(first.address)
            }
            all => {
                let names = Vec::from_iter(all.iter().map(|it| crate::source_signature(&it.name)));
                Err(format!("`{text}` may be any of: {}", names.join("; ")))
            }
        }
    }

    /// The function or variable that contains `address`, or else the last label before it in the
    /// same segment.
    pub fn symbol_at(&self, address: u32) -> Option<&ImageSymbol> {
        let before = &self.symbols[..self.symbols.partition_point(|it| it.address <= address)];
        let sized = before.iter().rfind(|symbol| symbol.size > 0);
        sized.filter(|symbol| address - symbol.address < symbol.size).or_else(|| {
            let segment = self.segments.iter().find(|it| u64::from(address) < it.end())?;
            before.last().filter(|label| label.size == 0 && label.address >= segment.address)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_belongs_to_its_function_before_any_label() {
        let symbol = |name: &str, address, size| ImageSymbol {
            name: name.into(),
            address,
            size,
            kind: SymbolKind::Label,
        };
        let image = Image {
            entry: 8,
            segments: vec![Segment {
                address: 8,
                bytes: vec![0; 40],
                zeroed_size: 0,
                executable: true,
                writable: false,
            }],
            symbols: vec![symbol("function", 8, 16), symbol("inner", 12, 0), symbol("tail", 32, 0)],
            lines: SourceLines::new(),
        };
        let name_at = |address| image.symbol_at(address).map(|symbol| symbol.name.as_str());
        assert_eq!(name_at(4), None);
        assert_eq!(name_at(20), Some("function"));
        assert_eq!(name_at(44), Some("tail"));
        assert_eq!(name_at(48), None);
    }
}
