//! Addresses, the stack, and loads and stores of any type at any alignment.

use trilane_ir::{Access, Build, Constant, Extension, Flags, Node, Op, Ordering, Type, Value};

use super::bitcast::MOST_BITS;
use super::layout::{Layout, Values};
use super::state::Legalizer;
use super::types::{as_words, lane_bits};
use crate::description::Head;

/// How an access to a vector is made of simpler ones.
enum Route {
    /// One for each part.
    Parts,
    /// One for each lane.
    Lanes,
    /// One of another type with the same bits.
    As(Type),
    /// One for this many lanes, and one for the rest.
    Cut(u32),
    /// The target's own, which widens or narrows the lanes.
    Narrow,
    /// Through the aligned blocks that it overlaps.
    Blocks,
    /// A gather or a scatter.
    Indexed,
    /// Its lanes share bytes, and it is too long for an integer.
    Refused,
}

impl Legalizer<'_> {
    /// The part of a pointer that the target's accesses use.
    pub(super) fn address(&self, pointer: Value) -> Value {
        self.zext(pointer, self.legality.address_type())
    }

    /// The module's pointer to an address.
    pub(super) fn pointer(&self, address: Value) -> Value {
        self.zext(address, Type::int(self.module.pointer_bits))
    }

    /// The bytes that a value of this type covers in memory.
    pub(super) fn size(&self, ty: Type) -> u64 {
        self.module.size_of(ty)
    }

    pub(super) fn load_at(&self, ty: Type, base: Value, offset: u64, access: Access) -> Value {
        self.load(ty, self.add(base, offset), access.at(offset))
    }

    pub(super) fn store_at(&self, base: Value, offset: u64, value: Value, access: Access) {
        self.store(self.add(base, offset), value, access.at(offset));
    }

    pub(super) fn lower_offset(&self, node: &Node, stride: u64) -> Value {
        let (ty, base, index) = (node.ty, node.args[0], node.args[1]);
        let moved = |base: Value| {
            let index = self.sext(index, self.ty(base));
            let distance = if stride == 1 { index } else { self.mul(index, stride) };
            let near =
                self.function.borrow().as_signed(distance).filter(|by| by.unsigned_abs() < 1 << 20);
            match (self.as_constant(base), near) {
                (Some(Constant::Address(symbol, addend)), Some(by)) if !ty.is_vector() => {
                    self.constant(self.ty(base), Constant::Address(symbol, addend.wrapping_add(by)))
                }
                _ => self.add(self.spread(base, ty), self.spread(distance, ty)),
            }
        };
        // Every object lies within reach of the low word, so a step inside one leaves the high word alone.
        if node.flags.contains(Flags::INBOUNDS) && self.layout(ty) == Layout::Words(32) {
            let (low, high) = (self.address(base), self.part(base, 1));
            return self.bundle(ty, &[moved(low), self.spread(high, ty)]);
        }
        moved(base)
    }

    pub(super) fn lower_stack(&self, node: &Node) -> Value {
        let ty = self.legality.address_type();
        let made = match node.op {
            Op::Alloca { size, align } => match self.as_bits(node.args[0]) {
                Some(count) => {
                    let op = Op::Alloca { size: size.saturating_mul(count), align };
                    self.node(op, ty, &[self.number(ty, 1)])
                }
                None => {
                    let bytes = self.mul(self.address(node.args[0]), size);
                    self.node(Op::Alloca { size: 1, align }, ty, &[bytes])
                }
            },
            Op::StackSave => self.node(Op::StackSave, ty, &[]),
            _ => return self.emit(Op::StackRestore, Type::Void, &[self.address(node.args[0])]),
        };
        self.pointer(self.push(made))
    }

    pub(super) fn lower_load(&self, ty: Type, address: Value, access: Access) -> Value {
        if access.ordering != Ordering::NotAtomic && !self.is_simple_atomic(ty, access) {
            return self.atomic_load(ty, address, access);
        }
        if let Some(loaded) = self.push_if_legal(Op::Load(access), ty, &[address]) {
            return loaded;
        }
        let by_parts = || {
            self.bundle_with(ty, |index, part| {
                self.load_at(part, address, self.part_place(ty, index).1, access)
            })
        };
        let by_way_of = |other: Type| self.bitcast(self.load(other, address, access), ty);
        if !ty.is_vector() {
            return match ty.int_bits() {
                Some(1) => self.trunc(self.load(Type::I8, address, access), ty),
                Some(_) => self.load_words(ty, address, access),
                None if ty.is_float() => by_way_of(ty.with_int(lane_bits(ty))),
                None => by_parts(),
            };
        }
        let step = self.size(ty.element());
        match self.route(ty, access) {
            Route::Parts => by_parts(),
            Route::Lanes => self.vector_with(ty, &mut |lane| {
                self.load_at(ty.element(), address, u64::from(lane) * step, access)
            }),
            Route::As(other) => by_way_of(other),
            Route::Cut(lanes) => {
                let rest = ty.with_lanes(ty.lanes() - lanes);
                let first = self.load(ty.with_lanes(lanes), address, access);
                self.concatenate(
                    first,
                    self.load_at(rest, address, u64::from(lanes) * step, access),
                )
            }
            Route::Narrow => {
                let op = Op::LoadNarrow(access, lane_bits(ty) as u8, Extension::Any);
                self.bundle(ty, &[self.push(self.node(op, ty.with_int(32), &[address]))])
            }
            Route::Blocks => self.load_from_blocks(ty, address, access),
            Route::Indexed => {
                self.gather_run(address, self.number(ty.with_int(1), 1), self.undef(ty), access)
            }
            Route::Refused => self.refuse(ty, &format!("a load of {ty}")),
        }
    }

    pub(super) fn lower_store(&self, address: Value, value: Value, access: Access) -> Value {
        let ty = self.ty(value);
        if access.ordering != Ordering::NotAtomic && !self.is_simple_atomic(ty, access) {
            return self.atomic_store(address, value, access);
        }
        if let Some(stored) = self.push_if_legal(Op::Store(access), Type::Void, &[address, value]) {
            return stored;
        }
        let (bits, step) = (lane_bits(ty), self.size(ty.element()));
        let route = match ty {
            Type::Vector(..)
                if matches!(bits, 8 | 16)
                    && self.as_constant(value).is_some()
                    && let Some(words) = as_words(ty) =>
            {
                Route::As(words)
            }
            Type::Vector(..) => self.route(ty, access),
            Type::Aggregate(_) => Route::Parts,
            _ if ty.is_float() => Route::As(ty.with_int(bits)),
            _ => {
                return self.store_words(
                    address,
                    self.zext(value, Type::int(bits.next_multiple_of(8))),
                    access,
                );
            }
        };
        match route {
            Route::Parts => {
                for (index, part) in self.parts(value).into_iter().enumerate() {
                    self.store_at(address, self.part_place(ty, index).1, part, access);
                }
            }
            Route::Lanes => {
                for lane in 0..ty.lanes() {
                    self.store_at(address, u64::from(lane) * step, self.lane(value, lane), access);
                }
            }
            Route::As(other) => _ = self.store(address, self.bitcast(value, other), access),
            Route::Cut(lanes) => {
                self.store(address, self.slice(value, 0, lanes), access);
                let rest = self.slice(value, lanes, ty.lanes() - lanes);
                self.store_at(address, u64::from(lanes) * step, rest, access);
            }
            Route::Narrow => {
                let op = Op::StoreNarrow(access, bits as u8);
                self.push(self.node(op, Type::Void, &[address, self.part(value, 0)]));
            }
            Route::Blocks => {
                self.store_to_blocks(address, value, self.number(ty.with_int(1), 1), access)
            }
            Route::Indexed => {
                _ = self.scatter_run(address, value, self.number(ty.with_int(1), 1), access)
            }
            Route::Refused => _ = self.refuse(ty, &format!("a store of {ty}")),
        }
        self.nothing()
    }

    fn route(&self, ty: Type, access: Access) -> Route {
        let (bits, lanes, bytes) = (lane_bits(ty), ty.lanes(), self.size(ty));
        let is_narrow = matches!(bits, 8 | 16);
        let widens = is_narrow && self.legality.has(Head::LoadNarrow, Type::I32.with_lanes(lanes));

        match self.layout(ty) {
            Layout::Runs(run) if (run * bits).is_multiple_of(8) => Route::Parts,
            _ if !bits.is_multiple_of(8) && bits * lanes > MOST_BITS => Route::Refused,
            _ if !bits.is_multiple_of(8) => Route::As(Type::int(bits * lanes)),
            Layout::Lanes | Layout::Soft => Route::Parts,
            _ if lanes == 1 => Route::Lanes,
            Layout::Words(_)
                if bits.is_multiple_of(32)
                    && let Some(words) = as_words(ty) =>
            {
                Route::As(words)
            }
            Layout::Words(_) if !is_narrow => Route::Lanes,
            _ if self.legality.misaligned && !lanes.is_power_of_two() => {
                Route::Cut(1 << lanes.ilog2())
            }
            _ if bits == 8 && self.legality.extras.byte_vectors && !access.volatile => {
                Route::Narrow
            }
            _ if widens && bytes >= 4 => Route::Narrow,
            // Wider accesses would touch a device's other registers.
            _ if self.legality.misaligned || access.volatile || lanes == 2 => Route::Lanes,
            _ if access.align < 4 => Route::Indexed,
            _ if is_narrow => as_words(ty).map_or(Route::Indexed, Route::As),
            _ => Route::Blocks,
        }
    }

    /// The offset and size of each access that moves the `index`th word of an integer.
    fn fragments(
        &self,
        ty: Type,
        index: usize,
        access: Access,
    ) -> impl Iterator<Item = (u64, u32)> {
        let (word, mut offset) = self.part_place(ty, index);
        let end = self.size(ty).min(offset + self.size(word));
        let most = if self.legality.misaligned { u64::MAX } else { access.align.into() };
        std::iter::from_fn(move || {
            let bytes = 1 << (end - offset).min(most).checked_ilog2()?;
            offset += bytes;
            Some((offset - bytes, bytes as u32))
        })
    }

    fn load_words(&self, ty: Type, address: Value, access: Access) -> Value {
        self.bundle_with(ty, |index, word| {
            let fragments: Vec<_> = self.fragments(ty, index, access).collect();
            let extension = if fragments.len() == 1 { Extension::Any } else { Extension::Zero };
            let read = |&(offset, bytes): &(u64, u32)| {
                let (access, bits) = (access.at(offset), 8 * bytes);
                let op = if bits < 32 {
                    Op::LoadNarrow(access, bits as u8, extension)
                } else {
                    Op::Load(access)
                };
                let loaded =
                    self.push(self.node(op, Type::int(bits.max(32)), &[self.add(address, offset)]));
                self.shl(self.zext(loaded, word), 8 * (offset - fragments[0].0))
            };
            let values: Values = fragments.iter().map(read).collect();
            values.into_iter().fold(self.number(word, 0), |so_far, next| self.or(so_far, next))
        })
    }

    fn store_words(&self, address: Value, value: Value, access: Access) -> Value {
        let ty = self.ty(value);
        for (index, word) in self.parts(value).into_iter().enumerate() {
            let start = self.part_place(ty, index).1;
            for (offset, bytes) in self.fragments(ty, index, access) {
                let (access, bits) = (access.at(offset), 8 * bytes);
                let op =
                    if bits < 32 { Op::StoreNarrow(access, bits as u8) } else { Op::Store(access) };
                let fragment =
                    self.trunc(self.lshr(word, 8 * (offset - start)), Type::int(bits.max(32)));
                self.push(self.node(op, Type::Void, &[self.add(address, offset), fragment]));
            }
        }
        self.nothing()
    }
}
