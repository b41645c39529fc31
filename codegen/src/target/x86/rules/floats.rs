//! Float arithmetic and conversions, scalar and vector.

use trilane_ir::{FloatPredicate, Function};

use super::lanes;
use super::prelude::*;
use crate::target::x86::FLOATS;

/// One operation on `float`, `double`, and vectors of each.
type Family = [Mnemonic; 4];

const ADD: Family = [Vaddss, Vaddsd, Vaddps, Vaddpd];
const MIN: Family = [Vminss, Vminsd, Vminps, Vminpd];
const MAX: Family = [Vmaxss, Vmaxsd, Vmaxps, Vmaxpd];
const ROUND: Family = [Vroundss, Vroundsd, Vroundps, Vroundpd];
/// Added to a rounding mode, so that it raises no inexact exception.
const QUIETLY: i64 = 8;
const TOWARD_ZERO: i64 = 3;

fn member(ty: Type, family: Family) -> Mnemonic {
    family[usize::from(ty.is_vector()) * 2 + usize::from(lane_bytes(ty) == 8)]
}

pub(super) fn add(rules: &mut Rules) {
    arithmetic(rules);
    signs(rules);
    rounding(rules);
    choices(rules);
    conversions(rules);
}

/// All ones in each lane of `ty` where the predicate holds.
pub(super) fn compare(
    s: &mut Selector,
    ty: Type,
    predicate: FloatPredicate,
    left: VReg,
    right: Arg,
) -> VReg {
    // The immediate of `vcmp` for each set of outcomes.
    const CODES: [i64; 16] = [11, 0, 30, 29, 17, 18, 12, 7, 3, 8, 22, 21, 25, 26, 4, 15];
    let mnemonic = member(ty, [Vcmpss, Vcmpsd, Vcmpps, Vcmppd]);
    compute!(s, ty, mnemonic, left, right, CODES[usize::from(predicate.bits())])
}

/// Chooses by the sign of each lane of `mask`, whose lanes are as wide as those of `ty`.
pub(super) fn blend(s: &mut Selector, ty: Type, mask: VReg, set: VReg, clear: VReg) -> VReg {
    compute!(s, ty, by_lane(ty, [Vblendvps, Vblendvpd]), clear, set, mask)
}

/// An operation on one operand. A scalar one takes its other lanes from that operand too, and so
/// waits for no other register.
fn apply(s: &mut Selector, ty: Type, family: Family, operand: VReg, mode: Option<i64>) -> VReg {
    let copies = if ty.is_vector() { 1 } else { 2 };
    let args: Vec<Arg> =
        std::iter::repeat_n(operand.into(), copies).chain(mode.map(Arg::from)).collect();
    s.sized(ty, member(ty, family), size_of(ty), &args)
}

fn arithmetic(rules: &mut Rules) {
    let operations = [
        ("float add", BinaryOp::FAdd, ADD),
        ("float subtract", BinaryOp::FSub, [Vsubss, Vsubsd, Vsubps, Vsubpd]),
        ("float multiply", BinaryOp::FMul, [Vmulss, Vmulsd, Vmulps, Vmulpd]),
        ("float divide", BinaryOp::FDiv, [Vdivss, Vdivsd, Vdivps, Vdivpd]),
    ];
    for source in Source::VARIABLE {
        for (name, op, family) in operations {
            rules.add(name, 1, binary(op, FLOATS, register(), source.pattern()), move |s, m| {
                let ty = s.root_type(m);
                compute!(s, ty, member(ty, family), s.register(m[0]), s.source(source, m, 1))
            });
        }
        let fused =
            node(Head::FusedMultiplyAdd, FLOATS, [register(), source.pattern(), register()]);
        rules.add("fused multiply-add", 1, fused, move |s, m| {
            let (ty, addend) = (s.root_type(m), s.fresh_register(m[2]));
            let factors = [s.register(m[0]).into(), s.source(source, m, 1)];
            let family = [Vfmadd231ss, Vfmadd231sd, Vfmadd231ps, Vfmadd231pd];
            s.update(ty, member(ty, family), addend, &factors)
        });
    }
    rules.add("square root", 1, unary(UnaryOp::Sqrt, FLOATS, register()), |s, m| {
        let [operand] = s.leaves(m);
        apply(s, s.root_type(m), [Vsqrtss, Vsqrtsd, Vsqrtps, Vsqrtpd], operand, None)
    });
}

fn sign_bits(s: &mut Selector, ty: Type) -> VReg {
    s.filled(ty, 1 << (8 * lane_bytes(ty) - 1))
}

fn signs(rules: &mut Rules) {
    for (name, op, mnemonic) in
        [("negate", UnaryOp::FNeg, Vxorps), ("fabs", UnaryOp::FAbs, Vandnps)]
    {
        rules.add(name, 1, unary(op, FLOATS, register()), move |s, m| {
            let ty = s.root_type(m);
            compute!(s, ty, mnemonic, sign_bits(s, ty), s.register(m[0]))
        });
    }
    rules.add(
        "copy sign",
        3,
        binary(BinaryOp::CopySign, FLOATS, register(), register()),
        |s, m| {
            let (ty, [magnitude, sign]) = (s.root_type(m), s.leaves(m));
            let magnitude = compute!(s, ty, Vandnps, sign_bits(s, ty), magnitude);
            with_sign_of(s, ty, magnitude, sign)
        },
    );
}

fn with_sign_of(s: &mut Selector, ty: Type, positive: VReg, signed: VReg) -> VReg {
    compute!(s, ty, Vorps, positive, compute!(s, ty, Vandps, sign_bits(s, ty), signed))
}

fn rounding(rules: &mut Rules) {
    for (op, mode) in
        [UnaryOp::RoundEven, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc].into_iter().zip(0..)
    {
        rules.add("round", 1, unary(op, FLOATS, register()), move |s, m| {
            let [operand] = s.leaves(m);
            apply(s, s.root_type(m), ROUND, operand, Some(QUIETLY + mode))
        });
    }
    rules.add("round half away", 4, unary(UnaryOp::Round, FLOATS, register()), |s, m| {
        let (ty, [operand]) = (s.root_type(m), s.leaves(m));
        // A whole half would carry the number just below a half up to one.
        let almost_half = match lane_bytes(ty) {
            4 => s.filled(ty, 0.5_f32.next_down().to_bits().into()),
            _ => s.filled(ty, 0.5_f64.next_down().to_bits()),
        };
        let sum =
            compute!(s, ty, member(ty, ADD), operand, with_sign_of(s, ty, almost_half, operand));
        apply(s, ty, ROUND, sum, Some(QUIETLY + TOWARD_ZERO))
    });
}

fn choices(rules: &mut Rules) {
    // `min` and `max` give their second operand unless the first compares strictly better.
    for (op, better, family) in [
        (BinaryOp::MinNum, FloatPredicate::LESS, MIN),
        (BinaryOp::MaxNum, FloatPredicate::GREATER, MAX),
    ] {
        rules.add(
            "minnum or maxnum",
            3,
            binary(op, FLOATS, register(), register()),
            move |s, m| {
                let (ty, [left, right]) = (s.root_type(m), s.leaves(m));
                let best = compute!(s, ty, member(ty, family), right, left);
                let is_nan = compare(s, ty, FloatPredicate::UNORDERED, left, left.into());
                blend(s, ty, is_nan, right, best)
            },
        );
        let is_better = move |f: &Function, m: &Match| {
            let Op::FloatCompare(predicate) = f[m.nodes[1]].op else { return false };
            predicate == better && [m[0], m[1]] == [m[2], m[3]]
                || predicate == better.swapped() && [m[1], m[0]] == [m[2], m[3]]
        };
        let rule = rules.add("float min or max", 1, choice_by_comparison(FLOATS), move |s, m| {
            let ty = s.root_type(m);
            compute!(s, ty, member(ty, family), s.register(m[2]), s.register(m[3]))
        });
        rule.only_if(is_better);
    }
    let rule = rules.add("compare and blend", 3, choice_by_comparison(Types::FLOAT), |s, m| {
        let (ty, [left, right, set, clear]) = (s.root_type(m), s.leaves(m));
        let Op::FloatCompare(predicate) = s.function[m.nodes[1]].op else { unreachable!() };
        let mask = compare(s, ty, predicate, left, right.into());
        blend(s, ty, mask, set, clear)
    });
    rule.only_if(|f, m| f[m[0]].ty == f[m.root()].ty);
    let choice = node(Head::Select, Types::FLOAT, [register(), register(), register()]);
    rules.add("blend by bit", 4, choice, |s, m| {
        let (ty, [bit, set, clear]) = (s.root_type(m), s.leaves(m));
        let sign = compute!(s, Type::int(8 * lane_bytes(ty)), Rorx, bit, 1);
        let mask = lanes::cross_files(s, ty, sign);
        blend(s, ty, mask, set, clear)
    });
}

fn choice_by_comparison(types: Types) -> Pattern {
    let comparison = node(Head::FloatCompare, Types::all(), [register(), register()]).shared();
    node(Head::Select, types, [comparison, register(), register()])
}

fn conversions(rules: &mut Rules) {
    for source in Source::VARIABLE {
        let conversion = cast(CastOp::SiToFp, Types::FLOAT, source.pattern());
        rules.add("integer to float", 2, conversion, move |s, m| {
            let (operand, result) = (s.source(source, m, 0), s.result());
            let mnemonic = by_lane(s.root_type(m), [Vcvtsi2ss, Vcvtsi2sd]);
            let (size, to) = (size_of(first_operand_type(s.function, m.root())), write(result));
            // It merges into the register, so clearing that ends a false dependence.
            s.lines([asm!(Vxorps, Xmm, to, to, to), asm!(mnemonic, size, to, to, operand)]);
            result
        });
    }
    rules.add("float to integer", 1, cast(CastOp::FpToSi, Types::INT, register()), |s, m| {
        let mnemonic = by_lane(s.ty(m[0]), [Vcvttss2si, Vcvttsd2si]);
        compute!(s, s.root_type(m), mnemonic, s.register(m[0]))
    });
    for (op, mnemonic) in [(CastOp::FpExt, Vcvtss2sd), (CastOp::FpTrunc, Vcvtsd2ss)] {
        rules.add("change precision", 1, cast(op, Types::FLOAT, register()), move |s, m| {
            compute!(s, s.root_type(m), mnemonic, s.register(m[0]), s.register(m[0]))
        });
    }
    let lanewise = [
        (CastOp::SiToFp, Types::VI32, Types::VF32, Vcvtdq2ps),
        (CastOp::SiToFp, Types::VI32, Types::VF64, Vcvtdq2pd),
        (CastOp::FpToSi, Types::VF32, Types::VI32, Vcvttps2dq),
        (CastOp::FpToSi, Types::VF64, Types::VI32, Vcvttpd2dq),
        (CastOp::FpExt, Types::VF32, Types::VF64, Vcvtps2pd),
        (CastOp::FpTrunc, Types::VF64, Types::VF32, Vcvtpd2ps),
        (CastOp::ZExt, Types::VI32, Types::VI64, Vpmovzxdq),
        (CastOp::SExt, Types::VI32, Types::VI64, Vpmovsxdq),
    ];
    for (op, from, to, mnemonic) in lanewise {
        for source in Source::VARIABLE {
            rules.add("convert lanes", 1, cast(op, to, source.pattern().of(from)), move |s, m| {
                let (ty, operand) = (s.root_type(m), s.source(source, m, 0));
                let size = size_of(ty).max(size_of(first_operand_type(s.function, m.root())));
                s.sized(ty, mnemonic, size, &[operand])
            });
        }
    }
}
