//! `memcpy`, `memmove` and `memset`: a few accesses if the size is small, else a call or a loop.

use trilane_ir::IntPredicate::{Ne, Ugt, Ult};
use trilane_ir::{Access, Build, Node, Op, Type, Value};

use super::layout::Values;
use super::state::Legalizer;
use super::types::lane_bits;

/// The most stores that stand in for a call.
const MOST_CHUNKS: usize = 12;
/// The fewest under-aligned words that it pays to move as a vector.
const FEWEST_LANES: u64 = 6;

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    Memory { address: Value, access: Access, overlapping: bool },
    Byte(Value),
}

impl Legalizer<'_> {
    pub(super) fn lower_bulk(&self, node: &Node, access: Access) -> Value {
        let (to, size) = (self.address(node.args[0]), self.address(node.args[2]));
        let (source, common) = match node.op {
            Op::MemoryCopy { from, overlapping, .. } => {
                let source = Source::Memory {
                    address: self.address(node.args[1]),
                    access: from,
                    overlapping,
                };
                (source, access.at(from.align.into()))
            }
            _ => (Source::Byte(node.args[1]), access),
        };
        if let Some(chunks) = self.as_bits(size).and_then(|size| self.chunks(size, common)) {
            self.move_chunks(to, access, source, &chunks);
            return self.nothing();
        }
        let (name, second) = match source {
            Source::Memory { address, overlapping: true, .. } => ("memmove", self.pointer(address)),
            Source::Memory { address, .. } => ("memcpy", self.pointer(address)),
            Source::Byte(byte) => ("memset", self.zext(byte, Type::I32)),
        };
        let args = [self.pointer(to), second, self.pointer(size)];
        if self.call_builtin(name, Type::Void, &args).is_none() {
            self.move_in_loops(to, access, source, size, common.align.min(self.word_bits() / 8));
        }
        self.nothing()
    }

    /// The offset and type of each access that covers `size` bytes, if they are few.
    fn chunks(&self, size: u64, access: Access) -> Option<Vec<(u64, Type)>> {
        let (block, word) =
            (u64::from(self.legality.vector_bits / 8), u64::from(self.word_bits() / 8));
        let (mut chunks, mut offset) = (Vec::new(), 0);
        while offset < size {
            let (left, align) = (size - offset, u64::from(access.at(offset).align));
            let lanes = left.min(block) / 4;
            let bytes = if self.legality.misaligned {
                1 << left.min(block.max(word)).ilog2()
            } else if align >= 4
                && !access.volatile
                && (lanes >= FEWEST_LANES || lanes > 2 && align >= block)
            {
                4 * lanes
            } else {
                1 << left.min(align).min(word).ilog2()
            };
            let ty = if bytes > word {
                Type::I32.with_lanes(bytes as u32 / 4)
            } else {
                Type::int(8 * bytes as u32)
            };
            chunks.push((offset, ty));
            offset += bytes;
            if chunks.len() > MOST_CHUNKS {
                return None;
            }
        }
        Some(chunks)
    }

    fn read_source(&self, source: Source, ty: Type, offset: Value, multiple: u64) -> Value {
        match source {
            Source::Memory { address, access, .. } => {
                self.load(ty, self.add(address, offset), access.at(multiple))
            }
            Source::Byte(byte) => {
                let ones = (u64::MAX / 255) >> (64 - lane_bits(ty));
                self.spread(self.mul(self.zext(byte, ty), ones), ty)
            }
        }
    }

    fn move_chunks(&self, to: Value, access: Access, source: Source, chunks: &[(u64, Type)]) {
        // A few loads at a time hide their latency, and where the two overlap all must come first.
        let batch = if matches!(source, Source::Memory { overlapping: true, .. }) {
            MOST_CHUNKS
        } else {
            4
        };
        for chunks in chunks.chunks(batch) {
            let read = |&(offset, ty): &(u64, Type)| {
                self.read_source(source, ty, self.number(self.ty(to), offset), offset)
            };
            let values: Values = chunks.iter().map(read).collect();
            for (&(offset, _), value) in chunks.iter().zip(values) {
                self.store_at(to, offset, value, access);
            }
        }
    }

    /// Moves units of `unit` bytes, and the bytes that are left over.
    fn move_in_loops(&self, to: Value, access: Access, source: Source, size: Value, unit: u32) {
        let (zero, whole) = (self.number(self.ty(to), 0), self.and(size, -i64::from(unit)));
        let range = |start: Value, end: Value, step: u32, upward: bool| {
            self.when(self.compare(Ne, start, end), self.nothing(), || {
                self.repeat([if upward { start } else { end }], |[position]| {
                    let next =
                        if upward { self.add(position, step) } else { self.sub(position, step) };
                    let offset = if upward { position } else { next };
                    let value = self.read_source(source, Type::int(8 * step), offset, step.into());
                    self.store(self.add(to, offset), value, access.at(step.into()));
                    ([next], self.compare(Ne, next, if upward { end } else { start }))
                });
                self.nothing()
            })
        };
        let upward = || {
            range(zero, whole, unit, true);
            range(whole, size, 1, true)
        };
        let Source::Memory { address: from, overlapping: true, .. } = source else {
            upward();
            return;
        };
        self.when(self.compare(Ult, to, from), self.nothing(), upward);
        self.when(self.compare(Ugt, to, from), self.nothing(), || {
            range(whole, size, 1, false);
            range(zero, whole, unit, false)
        });
    }
}
