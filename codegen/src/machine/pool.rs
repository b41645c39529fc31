//! A function's read-only constants and jump tables.

use rustc_hash::FxHashMap;
use trilane_ir::{Constant, Type};

use super::Label;

#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    /// Zero where a table lies.
    pub(crate) bytes: Vec<u8>,
    pub(crate) align: u32,
    /// Each table's offset and targets, in order of offset.
    pub(crate) tables: Vec<(u32, Vec<Label>)>,
    known: FxHashMap<(Vec<u8>, u32), u32>,
}

impl Pool {
    /// The offset of a copy of `bytes`.
    pub(crate) fn bytes(&mut self, bytes: &[u8], align: u32) -> u32 {
        let key = (bytes.to_vec(), align);
        if let Some(&offset) = self.known.get(&key) {
            return offset;
        }
        let offset = self.append(bytes, align);
        self.known.insert(key, offset);
        offset
    }

    /// The offset of a number or a vector of numbers, padded with zeros and aligned to `size`.
    pub(crate) fn constant(&mut self, ty: Type, constant: &Constant, size: u32) -> u32 {
        let lane_bytes = ty.lane().map_or(0, |lane| lane.bits(64) as usize / 8);
        let lane = |index| constant.element(index).word(0).to_le_bytes().into_iter();
        let lanes = 0..ty.lanes() as usize;
        let mut bytes: Vec<u8> = lanes.flat_map(|index| lane(index).take(lane_bytes)).collect();
        bytes.resize(size as usize, 0);
        self.bytes(&bytes, size)
    }

    /// The offset of a table with a 32-bit entry for each of `targets`.
    pub(crate) fn jump_table(&mut self, targets: &[Label]) -> u32 {
        let offset = self.append(&vec![0; 4 * targets.len()], 4);
        self.tables.push((offset, targets.to_vec()));
        offset
    }

    fn append(&mut self, bytes: &[u8], align: u32) -> u32 {
        self.align = self.align.max(align);
        let offset = self.bytes.len().next_multiple_of(align as usize);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytes);
        offset as u32
    }
}
