//! Moving values between lanes, and between masks and integers.

use trilane_ir::{self as ir, BinaryOp, CastOp, Constant, Function, Type, Value};
use trilane_isa::nyuzi::{ImmediateField, Opcode};

use super::super::op::Op;
use super::super::{VECTORS, WORDS};
use super::source::{Form, Merge, Source, lane_bits, mask_word, operate, word};
use super::{Rules, Selector};
use crate::description::{Head, Types};
use crate::machine::VReg;
use crate::select::{Match, binary, cast, constant, integer, node, register, undefined};

pub(super) fn add(rules: &mut Rules, all: u32) {
    let splat = |s: &mut Selector<'_>, leaf| {
        let lane = s.register(leaf);
        s.compute(Op::plain(Opcode::Move), &[lane])
    };
    rules.add("splat", 1, node(Head::Splat, VECTORS, [register()]), move |s, m| splat(s, m[0]));
    let pattern = node(Head::InsertLane, VECTORS, [undefined(), register(), constant()]);
    rules.add("first lane", 1, pattern, move |s, m| splat(s, m[1]));
    for form in [Form::Immediate(ImmediateField::MASKED_ARITHMETIC), Form::Register] {
        let pattern = node(Head::InsertLane, VECTORS, [register(), form.pattern(), constant()]);
        rules.add("insert lane", 2, pattern, move |s, m| {
            let lane = s.function.as_bits(m[2]).unwrap_or_default() % u64::from(all);
            let merge = Merge { mask: word(s, 1 << lane), old: s.register(m[0]) };
            let element = form.source(s, m[1]);
            operate(s, s.ty(m.root()), Opcode::Move, None, element, Some(merge))
        });
    }
    for form in [Form::Immediate(ImmediateField::ARITHMETIC), Form::Register] {
        let pattern = node(Head::ExtractLane, WORDS, [register(), form.pattern()]);
        rules.add("getlane", 1, pattern, move |s, m| {
            let (vector, lane) = (s.register(m[0]), form.source(s, m[1]));
            operate(s, s.ty(m.root()), Opcode::GetLane, Some(vector), lane, None)
        });
    }
    rules.add("shuffle", 2, node(Head::Shuffle, VECTORS, [register(), register()]), shuffle);
    let pattern = node(Head::Permute, VECTORS, [register(), register()]);
    let pattern = pattern.when(|f, value| f[value].ty.lanes().is_power_of_two());
    rules.add("permute", 1, pattern, move |s, m| {
        let (vector, mut indices, lanes) = (s.register(m[0]), s.register(m[1]), s.ty(m[0]).lanes());
        if lanes < all {
            indices = s.compute(Op::immediate(Opcode::And, lanes as i32 - 1), &[indices]);
        }
        s.compute(Op::plain(Opcode::Shuffle), &[vector, indices])
    });
    add_masks(rules, all);
}

fn add_masks(rules: &mut Rules, all: u32) {
    let to_mask = |bits| node(Head::BitsToMask, Types::MASK, [bits]);
    let operand = |s: &mut Selector<'_>, m: &Match| s.register(m[0]);
    let is_short = |f: &Function, mask: Value| f[mask].ty.lanes() <= 16;
    let truth = cast(CastOp::SExt, Types::I32, register()).anywhere();
    rules.add("truth as a mask", 0, to_mask(truth).when(is_short), operand);
    let low_half = binary(BinaryOp::And, Types::I32, register(), integer(0xffff..=0xffff)).shared();
    rules.add("bits as a mask", 0, to_mask(low_half).when(is_short), operand);
    rules.add("bits as a mask", 0, to_mask(register()), operand);

    let to_bits = |mask| node(Head::MaskToBits, Types::I32, [mask]);
    let clean = register()
        .when(move |f, mask| f[mask].ty.lanes() == 32 || has_no_stray_bits(f, mask, all, 3));
    rules.add("mask as bits", 0, to_bits(clean), operand);
    rules.add("clear stray bits", 1, to_bits(register()), |s, m| {
        let (mask, lanes) = (s.register(m[0]), Source::word(s, lane_bits(s.ty(m[0]).lanes())));
        operate(s, Type::I32, Opcode::And, Some(mask), lanes, None)
    });
}

/// Whether the register of `mask` is surely zero past its lanes, as a full comparison leaves it.
fn has_no_stray_bits(function: &Function, mask: Value, all: u32, depth: u32) -> bool {
    let node = &function[mask];
    let clean =
        |&operand: &Value| depth > 0 && has_no_stray_bits(function, operand, all, depth - 1);
    let is_full = node.ty.lanes() == all;
    match node.op {
        ir::Op::IntCompare(_) => is_full,
        ir::Op::FloatCompare(predicate) => is_full && !super::compare::is_negated(predicate),
        ir::Op::Binary(BinaryOp::And) => node.args.iter().any(clean),
        ir::Op::Binary(BinaryOp::Or | BinaryOp::Xor) => node.args.iter().all(clean),
        _ => false,
    }
}

/// Takes the first source's lanes, then merges in the second's.
fn shuffle(s: &mut Selector<'_>, m: &Match) -> VReg {
    let (ty, boundary) = (s.ty(m.root()), s.ty(m[0]).lanes());
    let ir::Op::Shuffle(lanes) = &s.function[m.root()].op else {
        unreachable!("the pattern's root is a shuffle");
    };
    let firsts = lanes.iter().map(|lane| lane.filter(|&it| it < boundary)).collect();
    let seconds = lanes.iter().map(|lane| lane.and_then(|it| it.checked_sub(boundary))).collect();
    let mut result = None;
    for (source, picks) in [(m[0], firsts), (m[1], seconds)] {
        let picks: Vec<Option<u32>> = picks;
        let taken = picks.iter().rev().fold(0, |bits, pick| bits << 1 | i32::from(pick.is_some()));
        if taken != 0 {
            let merge =
                result.map(|old| Merge { mask: word(s, mask_word(taken as u32, ty.lanes())), old });
            let source = s.register(source);
            result = Some(pick(s, ty, source, &picks, merge));
        }
    }
    result.unwrap_or_else(|| s.constant(ty, Constant::Undef))
}

fn pick(
    s: &mut Selector<'_>,
    ty: Type,
    source: VReg,
    picks: &[Option<u32>],
    merge: Option<Merge>,
) -> VReg {
    let mut wanted = picks.iter().flatten();
    let first = wanted.next().copied().unwrap_or_default();
    if picks.iter().zip(0..).all(|(pick, lane)| pick.is_none_or(|it| it == lane)) {
        let copy =
            |merge| operate(s, ty, Opcode::Move, None, Source::Register(source), Some(merge));
        merge.map_or(source, copy)
    } else if wanted.all(|&it| it == first) {
        let lane = s.compute_as(Type::I32, Op::immediate(Opcode::GetLane, first as i32), &[source]);
        operate(s, ty, Opcode::Move, None, Source::Register(lane), merge)
    } else {
        let indices = picks.iter().map(|pick| Constant::Bits(pick.unwrap_or(0).into())).collect();
        let indices = s.constant(ty.with_int(32), Constant::vector(indices));
        operate(s, ty, Opcode::Shuffle, Some(source), Source::Register(indices), merge)
    }
}
