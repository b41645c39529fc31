//! Splits small copies and fills of private allocas into loads and stores, cut to match the
//! other accesses to those bytes, so that the members of a struct can then be promoted.

use rustc_hash::FxHashMap;
use trilane_ir::{Build, Builder, Constant, ControlFlow, Function, Module, Node, Op, Type, Value};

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
pub(super) fn split_copies(function: &mut Function, flow: &ControlFlow, module: &Module) {
    let pointer_bits = module.pointer_bits;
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
    let mut builder = Builder::new(module, function);
    builder.rewrite(|builder, value| {
        wanted.remove(&value).and_then(|slots| split(builder, value, slots)).is_none()
    });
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

fn split(builder: &mut Builder<'_, &mut Function>, bulk: Value, slots: Vec<Piece>) -> Option<()> {
    let Node { op, args, .. } = builder.function[bulk].clone();
    let (to, from) = match op {
        Op::MemoryCopy { to, from, .. } => (to, Some(from)),
        Op::MemorySet(to) => (to, None),
        _ => return None,
    };
    let align = from.map_or(to.align, |from| from.align.min(to.align));
    let pieces = cover(slots, builder.function.as_bits(args[2])?, align, builder.pointer_bits())?;
    let place = |builder: &mut Builder<'_, _>, base, piece: &Piece| {
        if piece.start == 0 { base } else { builder.field(base, piece.start) }
    };
    // All loads come first, as the two ranges may overlap.
    let read = |piece: &Piece| match from {
        Some(from) => {
            let address = place(builder, args[1], piece);
            Some(builder.load(piece.ty, address, from.at(piece.start)))
        }
        None => {
            let (byte, bits) = (builder.function.as_bits(args[1])?, builder.lane_bits(piece.ty));
            let filled = Constant::from_words(bits, |_| byte * 0x0101_0101_0101_0101);
            (bits % 8 == 0 || byte == 0).then(|| builder.constant(piece.ty, filled))
        }
    };
    let values: Vec<Value> = pieces.iter().map(read).collect::<Option<_>>()?;
    for (piece, value) in pieces.iter().zip(values) {
        let address = place(builder, args[0], piece);
        builder.store(address, value, to.at(piece.start));
    }
    Some(())
}
