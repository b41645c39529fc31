//! Constants and addresses. Each is one instruction that the allocator may repeat.

use trilane_ir::{Constant, Symbol};

use super::is_near;
use super::prelude::*;
use crate::target::x86::emit::memory_move;
use crate::target::x86::registers::VECTOR;

/// An offset that leaves a symbol of a program under 2 GiB in reach.
const NEAR_OFFSETS: std::ops::RangeInclusive<i64> = -(1 << 24)..=1 << 24;

pub(in crate::target::x86) fn constant(s: &mut Selector, ty: Type, constant: &Constant) -> VReg {
    if let Constant::Address(symbol, addend) = *constant {
        return symbol_address(s, symbol, addend);
    }
    let result = s.temporary(ty);
    let line = match register_for(ty).class {
        VECTOR => vector(s, result, ty, constant),
        _ => match constant.word(0) {
            0 => asm!(Xor, Dword, write(result), write(result)),
            bits @ ..=0xffff_ffff => asm!(Mov, Dword, write(result), bits as i64),
            bits => asm!(Mov, Qword, write(result), bits as i64),
        },
    };
    s.lines([line]).rematerializable = true;
    result
}

fn vector(s: &mut Selector, result: VReg, ty: Type, constant: &Constant) -> Line {
    let (result, size, lane_bytes) = (write(result), size_of(ty), lane_bytes(ty));
    let ones = u64::MAX >> (64 - 8 * lane_bytes);
    let lane = |index| {
        let bits = constant.element(index).word(0);
        if Types::MASK.has(ty) { bits * ones } else { bits }
    };
    let lanes: Vec<u64> = (0..ty.lanes() as usize).map(lane).collect();
    if lanes.iter().all(|&lane| lane == 0) {
        return asm!(Vpxor, Xmm, result, result, result);
    }
    if lanes.iter().all(|&lane| lane == ones) {
        return asm!(Vpcmpeqd, size, result, result, result);
    }
    let ((mnemonic, size), bytes) = match register_for(ty).bytes {
        16.. if lanes.iter().all(|&lane| lane == lanes[0]) => {
            ((by_lane(ty, [Vpbroadcastd, Vpbroadcastq]), size), lane_bytes)
        }
        bytes => (memory_move(VECTOR, bytes), bytes),
    };
    let little_endian = |lane: &u64| lane.to_le_bytes().into_iter().take(lane_bytes as usize);
    let mut contents: Vec<u8> = lanes.iter().flat_map(little_endian).collect();
    contents.resize(bytes as usize, 0);
    asm!(mnemonic, size, result, Place::new(Start::Pool, s.pool.bytes(&contents, bytes) as i32))
}

fn symbol_address(s: &mut Selector, symbol: Symbol, addend: i64) -> VReg {
    let is_near = is_near(&s.module.globals[symbol]);
    if addend != 0 && !(is_near && NEAR_OFFSETS.contains(&addend)) {
        let start = symbol_address(s, symbol, 0);
        let addend = constant(s, Type::I64, &Constant::Bits(addend as u64));
        return s.update(Type::I64, Add, start, &[addend.into()]);
    }
    let result = s.temporary(Type::I64);
    let line = match is_near {
        true => asm!(Lea, Qword, write(result), Place::new(Start::Symbol(symbol), addend as i32)),
        false => asm!(Mov, Qword, write(result), Place::new(Start::Got(symbol), 0)),
    };
    s.lines([line]).rematerializable = true;
    result
}
