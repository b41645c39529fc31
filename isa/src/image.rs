//! A linked Nyuzi program, ready to load.

use crate::object::SymbolKind;

/// A program as it lies in memory, whether it came from the linker, an ELF file or a hex file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// The address at which every thread starts.
    pub entry: u32,
    /// The memory contents, in rising order of address and without overlap.
    pub segments: Vec<Segment>,
    /// The named addresses, in rising order of address.
    pub symbols: Vec<ImageSymbol>,
}

/// A stretch of initialised memory.
#[derive(Clone, Debug, PartialEq, Eq)]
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
#[derive(Clone, Debug, PartialEq, Eq)]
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

impl Image {
    /// The first symbol called `name`.
    pub fn symbol(&self, name: &str) -> Option<&ImageSymbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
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
        };
        let name_at = |address| image.symbol_at(address).map(|symbol| symbol.name.as_str());
        assert_eq!(name_at(4), None);
        assert_eq!(name_at(20), Some("function"));
        assert_eq!(name_at(44), Some("tail"));
        assert_eq!(name_at(48), None);
    }
}
