//! Arithmetic on vectors of integers.

use trilane_ir::PackedOp;

use super::lanes::{self, high_half};
use super::prelude::*;

const BITWISE: Types = Types::VINT.union(Types::MASK);

pub(super) fn add(rules: &mut Rules) {
    plain(rules);
    shifts(rules);
    products(rules);
    quotients(rules);
    packed(rules);
}

fn packed(rules: &mut Rules) {
    for source in Source::VARIABLE {
        let pattern = node(Head::Packed, Types::VI32, [register(), source.pattern()]);
        rules.add("packed lanes", 1, pattern, move |s, m| {
            let mnemonic = packed_mnemonic(&s.function[m.root()].op);
            compute!(s, s.root_type(m), mnemonic, s.register(m[0]), s.source(source, m, 1))
        });
    }
    rules.add("resize packed lanes", 1, node(Head::Packed, Types::VI32, [register()]), |s, m| {
        let (ty, [operand]) = (s.root_type(m), s.leaves(m));
        match packed_mnemonic(&s.function[m.root()].op) {
            // It saturates, so the high bytes must be clear.
            Vpackuswb => {
                let wide = s.ty(m[0]);
                let clean = compute!(s, wide, Vpand, operand, s.filled(wide, 0x00ff_00ff));
                compute!(s, ty, Vpackuswb, clean, high_half(s, clean))
            }
            mnemonic => compute!(s, ty, mnemonic, operand),
        }
    });
}

fn packed_mnemonic(op: &Op) -> Mnemonic {
    let &Op::Packed(op, bits) = op else { unreachable!("the pattern is a packed operation") };
    let mnemonics = match op {
        PackedOp::Binary(BinaryOp::Add) => [Vpaddb, Vpaddw],
        PackedOp::Binary(BinaryOp::Sub) => [Vpsubb, Vpsubw],
        PackedOp::Binary(BinaryOp::Mul) => [Vpmullw; 2],
        PackedOp::Binary(BinaryOp::UMin) => [Vpminub, Vpminuw],
        PackedOp::Binary(BinaryOp::UMax) => [Vpmaxub, Vpmaxuw],
        PackedOp::Binary(BinaryOp::SMin) => [Vpminsb, Vpminsw],
        PackedOp::Binary(BinaryOp::SMax) => [Vpmaxsb, Vpmaxsw],
        PackedOp::Binary(BinaryOp::UAddSat) => [Vpaddusb, Vpaddusw],
        PackedOp::Binary(BinaryOp::SAddSat) => [Vpaddsb, Vpaddsw],
        PackedOp::Binary(BinaryOp::USubSat) => [Vpsubusb, Vpsubusw],
        PackedOp::Binary(BinaryOp::SSubSat) => [Vpsubsb, Vpsubsw],
        PackedOp::Equal => [Vpcmpeqb, Vpcmpeqw],
        PackedOp::Greater => [Vpcmpgtb, Vpcmpgtw],
        PackedOp::ZeroExtend => [Vpmovzxbw; 2],
        PackedOp::SignExtend => [Vpmovsxbw; 2],
        PackedOp::Truncate => [Vpackuswb; 2],
        _ => unreachable!("packing makes no {op:?}"),
    };
    mnemonics[usize::from(bits == 16)]
}

fn plain(rules: &mut Rules) {
    let operations = [
        ("vector add", BinaryOp::Add, Types::VINT, [Vpaddd, Vpaddq]),
        ("vector subtract", BinaryOp::Sub, Types::VINT, [Vpsubd, Vpsubq]),
        ("vector multiply", BinaryOp::Mul, Types::VI32, [Vpmulld; 2]),
        ("vector and", BinaryOp::And, BITWISE, [Vpand; 2]),
        ("vector or", BinaryOp::Or, BITWISE, [Vpor; 2]),
        ("vector xor", BinaryOp::Xor, BITWISE, [Vpxor; 2]),
        ("vector min", BinaryOp::SMin, Types::VI32, [Vpminsd; 2]),
        ("vector max", BinaryOp::SMax, Types::VI32, [Vpmaxsd; 2]),
        ("vector min", BinaryOp::UMin, Types::VI32, [Vpminud; 2]),
        ("vector max", BinaryOp::UMax, Types::VI32, [Vpmaxud; 2]),
        ("vector shift", BinaryOp::Shl, Types::VINT, [Vpsllvd, Vpsllvq]),
        ("vector shift", BinaryOp::LShr, Types::VINT, [Vpsrlvd, Vpsrlvq]),
        ("vector shift", BinaryOp::AShr, Types::VI32, [Vpsravd; 2]),
    ];
    for (name, op, types, mnemonics) in operations {
        for source in Source::VARIABLE {
            rules.add(name, 1, binary(op, types, register(), source.pattern()), move |s, m| {
                let ty = s.root_type(m);
                compute!(s, ty, by_lane(ty, mnemonics), s.register(m[0]), s.source(source, m, 1))
            });
        }
    }
    let not = binary(BinaryOp::Xor, BITWISE, register(), is(-1)).shared();
    rules.add("vector and not", 1, binary(BinaryOp::And, BITWISE, not, register()), |s, m| {
        compute!(s, s.root_type(m), Vpandn, s.register(m[0]), s.register(m[2]))
    });
    rules.add("vector abs", 1, unary(UnaryOp::Abs, Types::VI32, register()), |s, m| {
        compute!(s, s.root_type(m), Vpabsd, s.register(m[0]))
    });
    rules.add("truncate lanes", 2, cast(CastOp::Trunc, Types::VI32, register()), |s, m| {
        let [operand] = s.leaves(m);
        lanes::low_words(s, s.ty(m[0]), operand)
    });
}

fn shifts(rules: &mut Rules) {
    // More ports add than shift.
    rules.add("vector double", 1, binary(BinaryOp::Shl, Types::VINT, register(), is(1)), |s, m| {
        let (ty, [operand]) = (s.root_type(m), s.leaves(m));
        compute!(s, ty, by_lane(ty, [Vpaddd, Vpaddq]), operand, operand)
    });
    let shifts = [
        (BinaryOp::Shl, Types::VINT, [Vpslld, Vpsllq]),
        (BinaryOp::LShr, Types::VINT, [Vpsrld, Vpsrlq]),
        (BinaryOp::AShr, Types::VI32, [Vpsrad; 2]),
    ];
    for (op, types, mnemonics) in shifts {
        let shift = binary(op, types, register(), integer(0..=63));
        rules.add("vector shift immediate", 1, shift, move |s, m| {
            let ty = s.root_type(m);
            compute!(s, ty, by_lane(ty, mnemonics), s.register(m[0]), s.signed(m[1]))
        });
    }
    // AVX2 has no signed shift of 64-bit lanes: complement the negative ones before and after.
    let shift = binary(BinaryOp::AShr, Types::VI64, register(), register());
    rules.add("signed shift of wide lanes", 4, shift, |s, m| {
        let (ty, [operand, amount]) = (s.root_type(m), s.leaves(m));
        let sign = compute!(s, ty, Vpcmpgtq, s.filled(ty, 0), operand);
        let positive = compute!(s, ty, Vpxor, operand, sign);
        compute!(s, ty, Vpxor, compute!(s, ty, Vpsrlvq, positive, amount), sign)
    });
}

fn products(rules: &mut Rules) {
    const ODD_TO_EVEN: i64 = 0b11_11_01_01;
    const ODD_LANES: i64 = 0b1010_1010;
    // The widening multiplies read only the even lanes.
    for (op, mnemonic) in [(BinaryOp::UMulHigh, Vpmuludq), (BinaryOp::SMulHigh, Vpmuldq)] {
        let product = binary(op, Types::VI32, register(), register());
        rules.add("vector multiply high", 6, product, move |s, m| {
            // An odd last lane still has a 64-bit product.
            let ty = Type::I32.with_lanes(s.root_type(m).lanes().next_multiple_of(2));
            let factors = s.leaves::<2>(m);
            let odd = [0, 1].map(|side| match s.function.as_bits(m[side]) {
                Some(_) => factors[side],
                None => compute!(s, ty, Vpshufd, factors[side], ODD_TO_EVEN),
            });
            let even = compute!(s, ty, mnemonic, factors[0], factors[1]);
            let odd = compute!(s, ty, mnemonic, odd[0], odd[1]);
            let even = compute!(s, ty, Vpshufd, even, ODD_TO_EVEN);
            compute!(s, s.root_type(m), Vpblendd, even, odd, ODD_LANES)
        });
    }
    let product = binary(BinaryOp::Mul, Types::VI64, register(), register());
    rules.add("multiply wide lanes", 8, product, |s, m| {
        let (ty, [left, right]) = (s.root_type(m), s.leaves(m));
        let cross = [(left, right), (right, left)]
            .map(|(high, low)| compute!(s, ty, Vpmuludq, compute!(s, ty, Vpsrlq, high, 32), low));
        let high = compute!(s, ty, Vpsllq, compute!(s, ty, Vpaddq, cross[0], cross[1]), 32);
        compute!(s, ty, Vpaddq, compute!(s, ty, Vpmuludq, left, right), high)
    });
    for (op, mnemonic) in [(CastOp::ZExt, Vpmuludq), (CastOp::SExt, Vpmuldq)] {
        let is_extended = move |f: &trilane_ir::Function, value| f[value].op == Op::Cast(op);
        let factor = || register().when(is_extended);
        let product = binary(BinaryOp::Mul, Types::VI64, factor(), factor());
        rules.add("multiply extended lanes", 1, product, move |s, m| {
            compute!(s, s.root_type(m), mnemonic, s.register(m[0]), s.register(m[1]))
        });
    }
}

fn quotients(rules: &mut Rules) {
    for op in [BinaryOp::SDiv, BinaryOp::SRem] {
        let division = binary(op, Types::VI32, register(), register());
        rules.add("divide as doubles", 20, division, move |s, m| {
            let (ty, operands) = (s.root_type(m), s.leaves(m));
            let mut quotient = divide(s, ty.lanes().min(4), operands);
            if size_of(ty) == Ymm {
                let upper = operands.map(|operand| high_half(s, operand));
                quotient = compute!(s, ty, Vinserti128, quotient, divide(s, 4, upper), 1);
            }
            if op == BinaryOp::SDiv {
                return quotient;
            }
            compute!(s, ty, Vpsubd, operands[0], compute!(s, ty, Vpmulld, quotient, operands[1]))
        });
    }
}

/// A double's rounding error is too small to carry a 32-bit quotient past a whole number.
fn divide(s: &mut Selector, lanes: u32, operands: [VReg; 2]) -> VReg {
    let doubles = Type::F64.with_lanes(lanes);
    let [left, right] = operands.map(|operand| compute!(s, doubles, Vcvtdq2pd, operand));
    let exact = compute!(s, doubles, Vdivpd, left, right);
    s.sized(Type::I32.with_lanes(lanes), Vcvttpd2dq, size_of(doubles), &[exact.into()])
}
