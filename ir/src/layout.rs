//! LLVM's data layout string: the sizes and alignments of scalars and vectors.

use std::collections::BTreeMap;

use crate::{Scalar, Type};

/// A parsed `target datalayout`. Alignments are in bytes, keyed by width in bits.
#[derive(Clone, Debug)]
pub(crate) struct DataLayout {
    pub pointer_bits: u32,
    pub aggregate_align: u32,
    pointer_align: u32,
    /// The address spaces whose pointers have a width of their own.
    other_pointers: BTreeMap<u32, u32>,
    integers: BTreeMap<u32, u32>,
    floats: BTreeMap<u32, u32>,
    vectors: BTreeMap<u32, u32>,
}

impl DataLayout {
    /// Reads `text` over LLVM's defaults.
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout {
            pointer_bits: 64,
            aggregate_align: 1,
            pointer_align: 8,
            other_pointers: BTreeMap::new(),
            integers: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
        };
        for item in text.split('-').filter(|item| !item.is_empty()) {
            if item == "E" {
                return Err("a big-endian data layout is not supported".to_owned());
            }
            layout.apply(item).ok_or_else(|| format!("`{item}` is not valid in a data layout"))?;
        }
        match layout.pointer_bits {
            32 | 64 => Ok(layout),
            bits => Err(format!("{bits}-bit pointers are not supported")),
        }
    }

    fn apply(&mut self, item: &str) -> Option<()> {
        let (letter, rest) = item.split_at_checked(1)?;
        let mut fields = rest
            .split(':')
            .map(|field| if field.is_empty() { Some(0) } else { field.parse().ok() });
        let mut field = || fields.next().flatten();
        let bytes = |bits: u32| Some((bits / 8).max(1)).filter(|bytes| bytes.is_power_of_two());
        match letter {
            "p" => match (field()?, field()?, bytes(field()?)?) {
                (0, bits, align) => (self.pointer_bits, self.pointer_align) = (bits, align),
                (space, bits, _) => _ = self.other_pointers.insert(space, bits),
            },
            "i" => _ = self.integers.insert(field()?, bytes(field()?)?),
            "f" => _ = self.floats.insert(field()?, bytes(field()?)?),
            "v" => _ = self.vectors.insert(field()?, bytes(field()?)?),
            "a" => self.aggregate_align = bytes(field().and(field())?)?,
            "e" | "m" | "n" | "s" | "S" | "A" | "F" | "G" | "P" => {}
            _ => return None,
        }
        Some(())
    }

    /// The width of pointers into `space`.
    pub fn pointer_bits_in(&self, space: u32) -> u32 {
        self.other_pointers.get(&space).copied().unwrap_or(self.pointer_bits)
    }

    pub fn float_align(&self, bits: u32) -> u32 {
        self.floats.get(&bits).copied().unwrap_or((bits / 8).next_power_of_two())
    }

    /// The ABI alignment of a scalar or vector.
    pub fn align(&self, ty: Type) -> u32 {
        let bits = self.bits(ty);
        match ty {
            Type::Scalar(Scalar::Pointer(_)) => self.pointer_align,
            Type::Scalar(Scalar::Int(_)) => {
                let wider = self.integers.range(bits..).next();
                wider.or(self.integers.last_key_value()).map_or(1, |(_, &align)| align)
            }
            Type::Scalar(_) => self.float_align(bits),
            _ => self.vectors.get(&bits).copied().unwrap_or(bits.div_ceil(8).next_power_of_two()),
        }
    }

    /// The bytes from one scalar or vector to the next in an array.
    pub fn size(&self, ty: Type) -> u64 {
        u64::from(self.bits(ty).div_ceil(8).next_multiple_of(self.align(ty)))
    }

    pub fn bits(&self, ty: Type) -> u32 {
        ty.lane().map_or(0, |lane| lane.bits(self.pointer_bits) * ty.lanes())
    }
}
