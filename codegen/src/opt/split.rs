//! Splits small copies and fills of private allocas into loads and stores, cut to match the
//! other accesses to those bytes, so that the members of a struct can then be promoted.

use rustc_hash::FxHashMap;
use trilane_ir::{Access, Constant, ControlFlow, Function, Node, Op, Origin, Type, Value};

use super::slots::{Use, overlapping_runs, private_uses, slot_type};
use crate::analysis::bits::size_in_bits;

/// The most pieces that one copy or fill becomes.
const MAX_PIECES: usize = 16;

/// A range of bytes, from the start of a copy or an alloca, and the type to move it as.
#[derive(Clone, Copy)]
struct Piece {
    start: u64,
    end: u64,
    ty: Type,
}

/// Every block must be reachable.
pub(super) fn split_copies(function: &mut Function, flow: &ControlFlow, pointer_bits: u32) {
    let is_bulk = |value| matches!(function[value].op, Op::MemoryCopy { .. } | Op::MemorySet(_));
    if !function.instructions().any(is_bulk) {
        return;
    }
    let uses = private_uses(function, flow.order(), pointer_bits);
    let (typed, bulk): (Vec<Use>, Vec<Use>) = uses.iter().partition(|access| access.ty.is_some());
    let slots: Vec<(Value, Piece)> = overlapping_runs(&typed)
        .filter_map(|run| {
            let (Use { alloca, start, end, .. }, ty) = (run[0], slot_type(run, pointer_bits)?);
            let keeps_every_bit = size_in_bits(ty, pointer_bits)? == 8 * (end - start);
            keeps_every_bit.then_some((alloca, Piece { start, end, ty }))
        })
        .collect();
    let mut wanted: FxHashMap<Value, Vec<Piece>> = FxHashMap::default();
    for copy in bulk {
        let first = slots
            .partition_point(|&(alloca, slot)| (alloca, slot.start) < (copy.alloca, copy.start));
        let inside = slots[first..]
            .iter()
            .take_while(|slot| slot.0 == copy.alloca && slot.1.end <= copy.end);
        let relative = |&(_, Piece { start, end, ty }): &(Value, Piece)| Piece {
            start: start - copy.start,
            end: end - copy.start,
            ty,
        };
        wanted
            .entry(copy.instruction)
            .or_default()
            .extend(inside.take(MAX_PIECES + 1).map(relative));
    }
    for &block in flow.order() {
        for value in std::mem::take(&mut function.blocks[block]) {
            let mut builder =
                Builder { function, pointer_bits, origin: Origin::UNKNOWN, built: vec![] };
            let split = wanted.remove(&value).and_then(|slots| builder.split(value, slots));
            let built = split.map_or(vec![value], |()| builder.built);
            function.blocks[block].extend(built);
        }
    }
}

/// Covers `0..size` with as many of `slots` as do not overlap, and with integers between them.
fn cover(mut slots: Vec<Piece>, size: u64, align: u32, pointer_bits: u32) -> Option<Vec<Piece>> {
    let widest = u64::from((pointer_bits / 8).min(align));
    slots.sort_by_key(|slot| slot.start);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < size {
        let next = slots.iter().find(|slot| slot.start >= start);
        let gap = next.map_or(size, |slot| slot.start) - start;
        let piece = match next {
            Some(&slot) if gap == 0 => slot,
            _ => {
                let bytes = 1 << gap.ilog2().min((start | widest).trailing_zeros());
                Piece { start, end: start + bytes, ty: Type::int(8 * bytes as u32) }
            }
        };
        if pieces.len() == MAX_PIECES {
            return None;
        }
        pieces.push(piece);
        start = piece.end;
    }
    Some(pieces)
}

struct Builder<'a> {
    function: &'a mut Function,
    pointer_bits: u32,
    origin: Origin,
    built: Vec<Value>,
}

impl Builder<'_> {
    fn split(&mut self, bulk: Value, slots: Vec<Piece>) -> Option<()> {
        let Node { op, args, origin, .. } = self.function[bulk].clone();
        let (to, from) = match op {
            Op::MemoryCopy { to, from, .. } => (to, Some(from)),
            Op::MemorySet(to) => (to, None),
            _ => return None,
        };
        self.origin = origin;
        let align = from.map_or(to.align, |from| from.align.min(to.align));
        let pieces = cover(slots, self.function.as_bits(args[2])?, align, self.pointer_bits)?;
        // All loads come first, as the two ranges may overlap.
        let read = |piece: &Piece| match from {
            Some(from) => Some(self.access(Op::Load, from, args[1], *piece, None)),
            None => self.filled(piece.ty, self.function.as_bits(args[1])?),
        };
        let values: Vec<Value> = pieces.iter().map(read).collect::<Option<_>>()?;
        for (piece, value) in pieces.into_iter().zip(values) {
            self.access(Op::Store, to, args[0], piece, Some(value));
        }
        Some(())
    }

    fn filled(&mut self, ty: Type, byte: u64) -> Option<Value> {
        let bits = ty.lane().map(|lane| lane.bits(self.pointer_bits));
        let constant = Constant::from_words(bits?, |_| byte * 0x0101_0101_0101_0101);
        (bits? % 8 == 0 || byte == 0).then(|| self.function.constant(ty, constant))
    }

    fn access(
        &mut self,
        op: fn(Access) -> Op,
        access: Access,
        mut address: Value,
        piece: Piece,
        stored: Option<Value>,
    ) -> Value {
        if piece.start != 0 {
            let bytes =
                self.function.constant(Type::int(self.pointer_bits), Constant::Bits(piece.start));
            address =
                self.add(Op::Offset { stride: 1 }, self.function[address].ty, &[address, bytes]);
        }
        let op = op(access.at(piece.start));
        match stored {
            Some(value) => self.add(op, Type::Void, &[address, value]),
            None => self.add(op, piece.ty, &[address]),
        }
    }

    fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add(Node::new(op, ty, args, self.origin));
        self.built.push(value);
        value
    }
}
