//! Masked loads and stores, gathers and scatters.

use trilane_ir::{Access, Build, Extension, Node, Op, Type, Value};

use super::check::lists;
use super::layout::{Layout, Values};
use super::state::Legalizer;
use super::types::lane_bits;
use crate::description::Head;

/// A gather or a scatter.
#[derive(Clone, Copy)]
struct Indexed {
    base: Value,
    indices: Value,
    scale: u8,
    mask: Value,
    /// What a scatter writes, or what a gather gives in the lanes that are off.
    data: Value,
    access: Access,
    writes: bool,
}

impl Legalizer<'_> {
    pub(super) fn masked_load(
        &self,
        address: Value,
        mask: Value,
        rest: Value,
        access: Access,
    ) -> Value {
        let ty = self.ty(rest);
        if self.as_bits(mask) == Some(1) || !lane_bits(ty).is_multiple_of(8) {
            return self.when(self.any(mask), rest, || {
                self.select(mask, self.load(ty, address, access), rest)
            });
        }
        if let Layout::Runs(run) = self.layout(ty) {
            return self.bundle_with(ty, |index, part| {
                let (offset, rest) = (self.part_place(ty, index).1, self.part(rest, index));
                let mask = self.slice(mask, index as u32 * run, part.lanes());
                self.masked_load(self.add(address, offset), mask, rest, access.at(offset))
            });
        }
        if self.moves_bytes(ty) {
            let words = self.part_type(ty, 0);
            let loaded = self.push(self.node(
                Op::LoadNarrow(access, 8, Extension::Any),
                words,
                &[address, mask],
            ));
            return self.select(mask, self.bundle(ty, &[loaded]), rest);
        }
        self.push_if_legal(Op::MaskedLoad(access), ty, &[address, mask, rest])
            .unwrap_or_else(|| self.gather_run(address, mask, rest, access))
    }

    pub(super) fn masked_store(
        &self,
        address: Value,
        value: Value,
        mask: Value,
        access: Access,
    ) -> Value {
        let ty = self.ty(value);
        if self.as_bits(mask) == Some(1) {
            return self.store(address, value, access);
        }
        if !lane_bits(ty).is_multiple_of(8) {
            return self.when(self.any(mask), self.nothing(), || {
                self.store(
                    address,
                    self.select(mask, value, self.load(ty, address, access)),
                    access,
                )
            });
        }
        if let Some(stored) =
            self.push_if_legal(Op::MaskedStore(access), Type::Void, &[address, value, mask])
        {
            return stored;
        }
        match self.layout(ty) {
            Layout::Runs(run) => {
                for (index, part) in self.parts(value).into_iter().enumerate() {
                    let offset = self.part_place(ty, index).1;
                    let mask = self.slice(mask, index as u32 * run, self.ty(part).lanes());
                    self.masked_store(self.add(address, offset), part, mask, access.at(offset));
                }
            }
            _ if self.moves_bytes(ty) => {
                self.push(self.node(
                    Op::StoreNarrow(access, 8),
                    Type::Void,
                    &[address, self.part(value, 0), mask],
                ));
            }
            Layout::Legal if access.align >= 4 => {
                self.store_to_blocks(address, value, mask, access)
            }
            _ => _ = self.scatter_run(address, value, mask, access),
        }
        self.nothing()
    }

    fn moves_bytes(&self, ty: Type) -> bool {
        self.legality.extras.byte_vectors && lane_bits(ty) == 8
    }

    /// Reads consecutive lanes, each by its own address.
    pub(super) fn gather_run(
        &self,
        address: Value,
        mask: Value,
        rest: Value,
        access: Access,
    ) -> Value {
        self.index(self.consecutive(address, mask, rest, access))
    }

    /// Writes consecutive lanes, each by its own address.
    pub(super) fn scatter_run(
        &self,
        address: Value,
        value: Value,
        mask: Value,
        access: Access,
    ) -> Value {
        self.index(Indexed { writes: true, ..self.consecutive(address, mask, value, access) })
    }

    fn consecutive(&self, base: Value, mask: Value, data: Value, access: Access) -> Indexed {
        let step = self.bits(data) / 8;
        let indices = self.indices(self.ty(data).lanes(), |lane| lane * step);
        Indexed {
            base,
            indices,
            scale: 1,
            mask,
            data,
            access: access.at(step.into()),
            writes: false,
        }
    }

    pub(super) fn lower_indexed(&self, node: &Node, access: Access, mut scale: u8) -> Value {
        let (base, writes) = (self.address(node.args[0]), matches!(node.op, Op::Scatter(..)));
        let (mask, data) =
            if writes { (node.args[3], node.args[2]) } else { (node.args[2], node.args[3]) };
        let width = if self.bits(node.args[1]) <= 32 { Type::I32 } else { self.ty(base) };
        let mut indices = self.sext(node.args[1], width);
        if self.ty(base) == Type::I32 {
            indices = self.mul(indices, u32::from(std::mem::replace(&mut scale, 1)));
        }
        self.index(Indexed { base, indices, scale, mask, data, access, writes })
    }

    fn index(&self, whole: Indexed) -> Value {
        let Indexed { base, indices, scale, mask, data, access, writes } = whole;
        let (ty, bits) = (self.ty(data), self.bits(data));
        let node = match writes {
            true => self.node(Op::Scatter(access, scale), Type::Void, &[base, indices, data, mask]),
            false => self.node(Op::Gather(access, scale), ty, &[base, indices, mask, data]),
        };
        if let Some(done) = self.push_if_legal(node.op.clone(), node.ty, &node.args) {
            return done;
        }
        let finish = |result: &dyn Fn() -> Value| if writes { self.nothing() } else { result() };
        match (self.run_length(&node), self.layout(ty)) {
            _ if !lists(self.legality, Head::of(&node.op)) => self.index_by_lanes(whole),
            (Some(run @ 1..), _) => {
                let part = |start: u32| {
                    let [indices, mask, data] = [indices, mask, data]
                        .map(|all| self.slice(all, start, run.min(ty.lanes() - start)));
                    self.index(Indexed { indices, mask, data, ..whole })
                };
                let runs: Values = (0..ty.lanes()).step_by(run as usize).map(part).collect();
                finish(&|| self.join_runs(ty, &runs))
            }
            (None, _) if ty.is_float() => {
                let integers = self.index(Indexed { data: self.to_bits(data), ..whole });
                finish(&|| self.bitcast(integers, ty))
            }
            // Lanes that overlap in part must be written in order, and aligned ones cannot overlap so.
            (None, Layout::Words(word))
                if bits.is_multiple_of(word)
                    && (!writes || self.size(ty.element()) <= access.align.into()) =>
            {
                let part = |(index, data)| {
                    let offset = self.part_place(ty, index).1;
                    self.index(Indexed {
                        base: self.add(base, offset),
                        data,
                        access: access.at(offset),
                        ..whole
                    })
                };
                let words: Values = self.parts(data).into_iter().enumerate().map(part).collect();
                finish(&|| self.bundle(ty, &words))
            }
            (None, _) if !writes && bits <= 32 && self.ty(base) == Type::I32 => {
                self.gather_from_words(whole)
            }
            _ => self.index_by_lanes(whole),
        }
    }

    /// Gathers the aligned words that hold narrow or under-aligned lanes, and shifts those out.
    fn gather_from_words(&self, whole: Indexed) -> Value {
        let (ty, words) = (self.ty(whole.data), self.ty(whole.indices));
        let addresses = self.add(whole.indices, self.spread(whole.base, ty));
        let words_at = |offset: u64| {
            self.index(Indexed {
                base: self.number(Type::I32, 0),
                indices: self.and(self.add(addresses, offset), -4),
                data: self.undef(words),
                access: Access { align: 4, ..whole.access },
                ..whole
            })
        };
        let (low, shift, bytes) =
            (words_at(0), self.shl(self.and(addresses, 3), 3), self.size(ty.element()));
        let lanes = match bytes <= whole.access.align.into() {
            true => self.lshr(low, shift),
            false => self.emit(Op::FunnelRight, words, &[words_at(bytes - 1), low, shift]),
        };
        self.select(whole.mask, self.trunc(lanes, ty), whole.data)
    }

    fn index_by_lanes(&self, whole: Indexed) -> Value {
        let Indexed { base, indices, scale, mask, data, access, writes } = whole;
        let ty = self.ty(data);
        let address = |lane| {
            self.add(
                base,
                self.mul(self.sext(self.lane(indices, lane), self.ty(base)), u32::from(scale)),
            )
        };
        if !writes {
            return self.vector_with(ty, &mut |lane| {
                self.when(self.lane(mask, lane), self.lane(data, lane), || {
                    self.load(ty.element(), address(lane), access)
                })
            });
        }
        for lane in 0..ty.lanes() {
            self.when(self.lane(mask, lane), self.nothing(), || {
                self.store(address(lane), self.lane(data, lane), access)
            });
        }
        self.nothing()
    }
}
