//! Loads, stores and atomics.

use trilane_ir::{AtomicOp, Constant, Extension, Function, Value};
use trilane_isa::x86::Gpr;

use super::prelude::*;
use super::{lanes, masks};
use crate::select::constant;
use crate::target::x86::emit::memory_move;
use crate::target::x86::registers::{VECTOR, bytes_of};

pub(super) fn add(rules: &mut Rules) {
    whole(rules);
    narrow_loads(rules);
    narrow_stores(rules);
    masked(rules);
    rules.add("gather", 8, gather_pattern(), gather);
    atomics(rules);
}

fn transfer(ty: Type) -> (Mnemonic, Size) {
    memory_move(register_for(ty).class, bytes_of(ty))
}

fn store(value: Pattern) -> Pattern {
    node(Head::Store, Types::VOID, [address(), value])
}

fn whole(rules: &mut Rules) {
    rules.add("load", 1, load(Types::all()), |s, m| {
        let (ty, place) = (s.root_type(m), s.place(m));
        let (mnemonic, size) = transfer(ty);
        s.sized(ty, mnemonic, size, &[place.into()])
    });
    for (source, types) in [(Source::Register, Types::all()), (Source::Immediate, Types::INT)] {
        rules.add("store", 1, store(source.pattern().of(types)), move |s, m| {
            let (mnemonic, size) = transfer(s.ty(m[1]));
            let line = asm!(mnemonic, size, s.place(m), s.source(source, m, 1));
            s.lines([line]);
        });
    }
    let updates = [
        (BinaryOp::Add, Add),
        (BinaryOp::Sub, Sub),
        (BinaryOp::And, And),
        (BinaryOp::Or, Or),
        (BinaryOp::Xor, Xor),
    ];
    for (op, mnemonic) in updates {
        for source in [Source::Register, Source::Immediate] {
            let update = store(binary(op, Types::INT, load(Types::INT), source.pattern()));
            let rule = rules.add("update in memory", 1, update, move |s, m| {
                let line = asm!(mnemonic, size_of(s.ty(m[2])), s.place(m), s.source(source, m, 2));
                s.lines([line]);
            });
            rule.only_if(|_, m| m[0] == m[1]);
        }
    }
}

/// The bits in memory of a narrow access, and whether a load extends their sign.
pub(super) fn narrowness(s: &Selector, access: Value) -> (u32, bool) {
    match s.function[access].op {
        Op::LoadNarrow(_, bits, extension) => (bits.into(), extension == Extension::Sign),
        Op::StoreNarrow(_, bits) => (bits.into(), false),
        _ => unreachable!("the pattern is a narrow access"),
    }
}

fn narrow_loads(rules: &mut Rules) {
    let narrow = |types| node(Head::LoadNarrow, types, [address()]);
    rules.add("load narrow", 1, narrow(Types::I32), |s, m| {
        let (bits, signed) = narrowness(s, m.root());
        let mnemonics = if signed { [MovsxByte, MovsxWord] } else { [MovzxByte, MovzxWord] };
        compute!(s, Type::I32, mnemonics[bits as usize / 16], s.place(m))
    });
    rules.add("load narrow lanes", 1, narrow(Types::VI32), |s, m| {
        let (ty, (bits, signed)) = (s.root_type(m), narrowness(s, m.root()));
        let mut packed = Arg::from(s.place(m));
        if !fills_register(ty) {
            packed = compute!(s, Type::F32, Vmovss, packed).into();
        }
        let mnemonics = if signed { [Vpmovsxbd, Vpmovsxwd] } else { [Vpmovzxbd, Vpmovzxwd] };
        compute!(s, ty, mnemonics[bits as usize / 16], packed)
    });
}

fn narrow_stores(rules: &mut Rules) {
    let narrow = |value| node(Head::StoreNarrow, Types::VOID, [address(), value]);
    for source in [Source::Register, Source::Immediate] {
        rules.add("store narrow", 1, narrow(source.pattern().of(Types::I32)), move |s, m| {
            let (bits, _) = narrowness(s, m.root());
            let value = match s.source(source, m, 1) {
                Arg::Immediate(value) => Arg::Immediate(value & ((1 << bits) - 1)),
                register => register,
            };
            let line = asm!(Mov, Size::holding(bits / 8), s.place(m), value);
            s.lines([line]);
        });
    }
    rules.add("store narrow lanes", 4, narrow(register().of(Types::VI32)), |s, m| {
        let (ty, (bits, _)) = (s.ty(m[1]), narrowness(s, m.root()));
        // Each half packs its own lanes into its low bytes.
        let (half, merge) = match bits {
            8 => ([0x0c08_0400, 0, 0, 0], Vpunpckldq),
            _ => ([0x0504_0100, 0x0d0c_0908, 0, 0], Vpunpcklqdq),
        };
        let order = s.words(half.into_iter().cycle().take(size_of(ty).bytes() as usize / 4));
        let mut packed = compute!(s, ty, Vpshufb, s.register(m[1]), order);
        if size_of(ty) == Ymm {
            packed = compute!(s, ty.with_lanes(4), merge, packed, lanes::high_half(s, packed));
        }
        let (mnemonic, size) = memory_move(VECTOR, ty.lanes() * bits / 8);
        let line = asm!(mnemonic, size, s.place(m), packed);
        s.lines([line]);
    });
}

/// `mask` as an instruction on `ty` reads it: with lanes of that width, and none on beyond it.
fn access_mask(s: &mut Selector, ty: Type, mut mask: VReg) -> VReg {
    if fills_register(ty) {
        return masks::widened(s, ty, mask);
    }
    let lanes = size_of(ty).bytes() / lane_bytes(ty);
    let within = s.words((0..lanes).map(|lane| if lane < ty.lanes() { u32::MAX } else { 0 }));
    mask = compute!(s, Type::I32.with_lanes(lanes), Vpand, mask, within);
    masks::widened(s, ty.with_lanes(lanes), mask)
}

fn is_zero_or_undefined(function: &Function, value: Value) -> bool {
    matches!(function.as_constant(value), Some(Constant::Undef | Constant::Bits(0)))
}

fn masked(rules: &mut Rules) {
    const MOVES: [Mnemonic; 2] = [Vpmaskmovd, Vpmaskmovq];
    // The instruction zeroes the lanes that are off.
    for (cost, rest, blends) in
        [(2, constant().when(is_zero_or_undefined), false), (4, register(), true)]
    {
        let pattern = node(Head::MaskedLoad, Types::VECTOR, [address(), register(), rest]);
        rules.add("masked load", cost, pattern, move |s, m| {
            let (ty, mask) = (s.root_type(m), s.register(m[1]));
            let mask = access_mask(s, ty, mask);
            let loaded = compute!(s, ty, by_lane(ty, MOVES), mask, s.place(m));
            if !blends {
                return loaded;
            }
            let rest = s.register(m[2]);
            super::floats::blend(s, ty, mask, loaded, rest)
        });
    }
    let pattern = node(Head::MaskedStore, Types::VOID, [address(), register(), register()]);
    rules.add("masked store", 2, pattern, |s, m| {
        let (ty, value, mask) = (s.ty(m[1]), s.register(m[1]), s.register(m[2]));
        let line =
            asm!(by_lane(ty, MOVES), size_of(ty), s.place(m), access_mask(s, ty, mask), value);
        s.lines([line]);
    });
}

fn gather_pattern() -> Pattern {
    node(Head::Gather, Types::VECTOR, [register(), register(), register(), register()])
}

fn gather(s: &mut Selector, m: &Match) -> VReg {
    let Op::Gather(_, scale) = s.function[m.root()].op else { unreachable!() };
    let (ty, index_type, [base, indices]) = (s.root_type(m), s.ty(m[1]), s.leaves(m));
    let mnemonic = match lane_bytes(index_type) {
        4 => by_lane(ty, [Vpgatherdd, Vpgatherdq]),
        _ => by_lane(ty, [Vpgatherqd, Vpgatherqq]),
    };
    let mask = s.fresh_register(m[2]);
    let mask = access_mask(s, ty, mask);
    // The instruction clears the mask as it goes.
    let spent = write_early(s.temporary(ty.with_lanes(size_of(ty).bytes() / lane_bytes(ty))));
    let (rest, result) = (s.fresh_register(m[3]), s.result());
    s.lines([asm!(
        mnemonic,
        size_of(ty).max(size_of(index_type)),
        write_early(result).starting_as(rest),
        Place::at(base, 0).indexed(indices, scale),
        spent.starting_as(mask),
    )]);
    result
}

fn atomics(rules: &mut Rules) {
    let subtract = AtomicOp::Binary(BinaryOp::Sub);
    for op in [AtomicOp::Exchange, AtomicOp::Binary(BinaryOp::Add), subtract] {
        let pattern = node(Head::Atomic(op), Types::INT, [address(), register()]);
        rules.add("atomic update", 10, pattern, move |s, m| {
            let (ty, mut operand, old) = (s.root_type(m), s.fresh_register(m[1]), s.result());
            if op == subtract {
                operand = s.update(ty, Neg, operand, &[]);
            }
            let (place, swapped) = (s.place(m), write(old).starting_as(operand));
            s.lines([match op {
                AtomicOp::Exchange => asm!(Xchg, size_of(ty), place, swapped),
                _ => asm!(Xadd, size_of(ty), place, swapped).locked(),
            }]);
            old
        });
    }
    let pattern = node(Head::CompareExchange, Types::INT, [address(), register(), register()]);
    rules.add("compare and exchange", 10, pattern, |s, m| {
        let (expected, old) = (s.fresh_register(m[1]), s.result());
        let line = asm!(Cmpxchg, size_of(s.root_type(m)), s.place(m), s.register(m[2])).locked();
        let unnamed = [read_in(expected, Gpr::RAX), write(old).fixed(Gpr::RAX)];
        s.sequence([line], &unnamed, Ending::Continue);
        old
    });
    // Any locked instruction orders ordinary memory, and sooner than `mfence`.
    rules.add("fence", 10, node(Head::Fence, Types::VOID, []), |s, _| {
        s.lines([asm!(Or, Dword, Place::new(Start::StackPointer, 0), 0).locked()]);
    });
}
