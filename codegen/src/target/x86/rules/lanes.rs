//! Moving lanes: splats, insertion, extraction and shuffles. A 64-bit lane is two 32-bit words.

use super::prelude::*;
use crate::select::undefined;
use crate::target::x86::registers::GENERAL;

const HALF: Type = Type::Vector(trilane_ir::Scalar::Int(32), 4);

/// For each word of a result, the word of a source that it copies, if it matters.
type Words = [Option<u32>; 8];

pub(super) fn add(rules: &mut Rules) {
    rules.add("splat", 2, node(Head::Splat, Types::VECTOR, [register()]), |s, m| {
        let [scalar] = s.leaves(m);
        splat(s, s.root_type(m), scalar)
    });
    rules.add(
        "load and splat",
        1,
        node(Head::Splat, Types::VECTOR, [load(Types::SCALAR)]),
        |s, m| {
            let ty = s.root_type(m);
            compute!(s, ty, by_lane(ty, [Vpbroadcastd, Vpbroadcastq]), s.place(m))
        },
    );
    extraction(rules);
    insertion(rules);
    rules.add("shuffle", 2, node(Head::Shuffle, Types::VECTOR, [register(), register()]), shuffle);
}

/// Moves a lane of type `ty` between a general register and the bottom of a vector register.
pub(super) fn cross_files(s: &mut Selector, ty: Type, operand: VReg) -> VReg {
    s.sized(ty, by_lane(ty, [Vmovd, Vmovq]), Size::holding(lane_bytes(ty)), &[operand.into()])
}

fn in_vector_register(s: &mut Selector, ty: Type, scalar: VReg) -> VReg {
    match s.body.vregs[scalar].class {
        GENERAL => cross_files(s, ty.with_lanes(1), scalar),
        _ => scalar,
    }
}

pub(super) fn splat(s: &mut Selector, ty: Type, scalar: VReg) -> VReg {
    compute!(s, ty, by_lane(ty, [Vpbroadcastd, Vpbroadcastq]), in_vector_register(s, ty, scalar))
}

pub(super) fn high_half(s: &mut Selector, vector: VReg) -> VReg {
    s.sized(HALF, Vextracti128, Ymm, &[vector.into(), 1.into()])
}

/// The low word of each 64-bit lane of a vector of type `ty`.
pub(super) fn low_words(s: &mut Selector, ty: Type, vector: VReg) -> VReg {
    let high = if size_of(ty) == Ymm { high_half(s, vector) } else { vector };
    compute!(s, ty.with_int(32), Vshufps, vector, high, 0b10_00_10_00)
}

fn extraction(rules: &mut Rules) {
    let extract = |index| node(Head::ExtractLane, Types::SCALAR, [register(), index]);
    rules.add("extract lane", 1, extract(immediate()), |s, m| {
        let (ty, [mut vector]) = (s.root_type(m), s.leaves(m));
        let per_half = 16 / lane_bytes(ty);
        let lane = s.signed(m[1]) as u32 % s.ty(m[0]).lanes();
        if lane >= per_half {
            vector = high_half(s, vector);
        }
        match (i64::from(lane % per_half), ty.is_float()) {
            (0, true) => s.reinterpret(vector, ty),
            (0, false) => cross_files(s, ty, vector),
            (lane, true) if per_half == 4 => compute!(s, ty, Vshufps, vector, vector, lane),
            (lane, true) => compute!(s, ty, Vshufpd, vector, vector, lane),
            (lane, false) => {
                s.sized(ty, by_lane(ty, [Vpextrd, Vpextrq]), Xmm, &[vector.into(), lane.into()])
            }
        }
    });
    rules.add("extract any lane", 3, extract(register()), |s, m| {
        let (ty, [vector, index]) = (s.root_type(m), s.leaves(m));
        let pair = Type::I32.with_lanes(2);
        let words = match lane_bytes(ty) {
            4 => cross_files(s, Type::F32, index),
            _ => {
                let twice = splat(s, pair, index);
                compute!(s, pair, Vpaddd, compute!(s, pair, Vpaddd, twice, twice), s.words([0, 1]))
            }
        };
        let lane = s.sized(ty.with_lanes(1), Vpermd, Ymm, &[words.into(), vector.into()]);
        if ty.is_float() { lane } else { cross_files(s, ty, lane) }
    });
}

fn insertion(rules: &mut Rules) {
    let insert = |vector, index| node(Head::InsertLane, Types::VECTOR, [vector, register(), index]);
    rules.add("first lane", 1, insert(undefined(), is(0)), |s, m| {
        let (ty, scalar) = (s.root_type(m), s.register(m[1]));
        let vector = in_vector_register(s, ty, scalar);
        s.reinterpret(vector, ty)
    });
    let from_memory =
        node(Head::InsertLane, Types::VECTOR, [register(), load(Types::SCALAR), immediate()]);
    rules.add("load and insert lane", 1, from_memory, |s, m| {
        let (ty, [vector]) = (s.root_type(m), s.leaves(m));
        let (words, lane) =
            (lane_bytes(ty) / 4, s.signed(s.function[m.root()].args[2]) as u32 % ty.lanes());
        let all = compute!(s, ty, by_lane(ty, [Vpbroadcastd, Vpbroadcastq]), s.place(m));
        compute!(s, ty, Vpblendd, vector, all, ((1i64 << words) - 1) << (words * lane))
    });
    rules.add("insert lane", 2, insert(register(), immediate()), |s, m| {
        let (ty, [vector, scalar]) = (s.root_type(m), s.leaves(m));
        let lane = i64::from(s.signed(m[2]) as u32 % ty.lanes());
        match (size_of(ty), ty.is_float(), lane_bytes(ty)) {
            (Xmm, false, _) => {
                compute!(s, ty, by_lane(ty, [Vpinsrd, Vpinsrq]), vector, scalar, lane)
            }
            (Xmm, true, 4) => compute!(s, ty, Vinsertps, vector, scalar, lane << 4),
            (.., 4) => compute!(s, ty, Vpblendd, vector, splat(s, ty, scalar), 1 << lane),
            _ => compute!(s, ty, Vpblendd, vector, splat(s, ty, scalar), 3 << (2 * lane)),
        }
    });
}

/// Whether each word that matters is the one that `expected` gives.
fn follows(words: &Words, expected: impl Fn(u32) -> u32) -> bool {
    (0..).zip(words).all(|(place, word)| word.is_none_or(|word| word == expected(place)))
}

/// The immediate of an instruction with four 2-bit selectors, if one gives these words.
/// `source` says which word a place gets from a selector, and `field` which selector it reads.
fn selectors(
    words: &Words,
    field: impl Fn(u32) -> u32,
    source: impl Fn(u32, u32) -> u32,
) -> Option<i64> {
    (0..4).try_fold(0, |immediate, index| {
        let suits = |&selector: &u32| {
            let mut read = (0..).zip(words).filter(|&(place, _)| field(place) == index);
            read.all(|(place, word)| word.is_none_or(|word| word == source(place, selector)))
        };
        Some(immediate | i64::from((0..4).find(suits)?) << (2 * index))
    })
}

fn shuffle(s: &mut Selector, m: &Match) -> VReg {
    let Op::Shuffle(lanes) = &s.function[m.root()].op else { unreachable!() };
    let (ty, split) = (s.root_type(m), s.ty(m[0]).lanes());
    let per_lane = lane_bytes(ty) / 4;
    // The second source's words count from 8.
    let words: Words = std::array::from_fn(|place| {
        let lane = (*lanes.get(place / per_lane as usize)?)?;
        let first = if lane < split { lane * per_lane } else { 8 + (lane - split) * per_lane };
        Some(first + place as u32 % per_lane)
    });
    let [of_first, of_second]: [Words; 2] =
        [0, 1].map(|side| words.map(|word| word.filter(|word| word / 8 == side).map(|it| it % 8)));
    for (side, own, other) in [(0, of_first, of_second), (1, of_second, of_first)] {
        if other == [None; 8] {
            let source = s.register(m[side]);
            return permute(s, ty, source, &own);
        }
    }
    let [first, second] = s.leaves(m);
    if let Some(result) = join(s, ty, [first, second], &words) {
        return result;
    }
    if let Some(result) = join_twice(s, ty, [first, second], &words) {
        return result;
    }
    // Words that come from different places can be merged first, and then moved together.
    let [from_first, from_second] = [of_first, of_second]
        .map(|words| words.iter().flatten().fold(0, |set, word| set | 1 << word));
    let stays = |words: &Words| follows(words, |place| place);
    if size_of(ty) == Ymm
        && from_first & from_second == 0_i64
        && !stays(&of_first)
        && !stays(&of_second)
    {
        let merged = compute!(s, ty.with_lanes(8 / per_lane), Vpblendd, first, second, from_second);
        return permute(s, ty, merged, &words.map(|word| word.map(|it| it % 8)));
    }
    let taken = (0..8).filter(|&place| of_second[place].is_some()).map(|place| 1 << place);
    let (first, second) = (permute(s, ty, first, &of_first), permute(s, ty, second, &of_second));
    compute!(s, ty, Vpblendd, first, second, taken.sum::<i64>())
}

/// The shuffles of two sources that are one instruction.
fn join(s: &mut Selector, ty: Type, [first, second]: [VReg; 2], words: &Words) -> Option<VReg> {
    let half = |place: u32| place & 4;
    for (mnemonic, start) in [(Vpunpckldq, 0), (Vpunpckhdq, 2)] {
        if follows(words, |place| place % 2 * 8 + half(place) + start + place % 4 / 2) {
            return Some(compute!(s, ty, mnemonic, first, second));
        }
    }
    let source = |place: u32, selector| place % 4 / 2 * 8 + half(place) + selector;
    if let Some(immediate) = selectors(words, |place| place % 4, source) {
        return Some(compute!(s, ty, Vshufps, first, second, immediate));
    }
    let halves =
        selectors(words, |place| place / 4 * 2, |place, selector| selector * 4 + place % 4);
    Some(match halves? {
        0x20 => compute!(s, ty, Vinserti128, first, second, 1),
        immediate => s.sized(ty, Vperm2i128, Ymm, &[first.into(), second.into(), immediate.into()]),
    })
}

/// The shuffles of two sources that are two instructions: a run of words that starts in one and
/// ends in the other, and a choice within each half that leaves its pairs out of order.
fn join_twice(s: &mut Selector, ty: Type, sources: [VReg; 2], words: &Words) -> Option<VReg> {
    let Some(start) = (1..16).find(|start| follows(words, |place| (start + place) % 16)) else {
        let crossed: Words = std::array::from_fn(|place| words[[0, 1, 4, 5, 2, 3, 6, 7][place]]);
        let paired = (size_of(ty) == Ymm)
            .then(|| join(s, ty.with_lanes(32 / lane_bytes(ty)), sources, &crossed))??;
        return Some(compute!(s, ty, Vpermq, paired, 0b11_01_10_00));
    };
    let [low, high] = if start < 8 { sources } else { [sources[1], sources[0]] };
    let whole = Type::I32.with_lanes(8);
    let middle = compute!(s, whole, Vperm2i128, low, high, 0x21);
    let [low, high] = if start % 8 < 4 { [low, middle] } else { [middle, high] };
    Some(compute!(s, ty, Vpalignr, high, low, i64::from(start % 4 * 4)))
}

/// Rearranges the words of one source.
fn permute(s: &mut Selector, ty: Type, source: VReg, words: &Words) -> VReg {
    if follows(words, |place| place) {
        return s.reinterpret(source, ty);
    }
    if let Some(immediate) = selectors(words, |place| place % 4, |place, it| (place & 4) + it) {
        return compute!(s, ty, Vpshufd, source, immediate);
    }
    if follows(words, |_| 0) {
        return compute!(s, ty, Vpbroadcastd, source);
    }
    if let Some(immediate) = selectors(words, |place| place / 2, |place, it| 2 * it + place % 2) {
        return s.sized(ty, Vpermq, Ymm, &[source.into(), immediate.into()]);
    }
    let indices = s.words(words.map(|word| word.unwrap_or(0)));
    s.sized(ty, Vpermd, Ymm, &[indices.into(), source.into()])
}
