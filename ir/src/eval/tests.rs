use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;
use crate::{BinaryOp, CastOp, IntPredicate, OverflowOp, UnaryOp};

fn edge_biased(random: &mut SmallRng, bits: u32) -> u64 {
    let near: u64 = [0, 1 << (bits - 1), random.random()][random.random_range(0..3)];
    near.wrapping_add_signed(random.random_range(-2..=2)) & low_bits(bits)
}

#[test]
fn word_arithmetic_agrees_with_exact_arithmetic() {
    use BinaryOp::*;
    let mut random = SmallRng::seed_from_u64(1);
    for bits in (1..=64).flat_map(|bits| [bits; 60]) {
        let [a, b, c] = [(); 3].map(|()| edge_biased(&mut random, bits));
        let wrap = |exact| {
            let mut word = [0];
            wide::write(&exact, bits, &mut word);
            word[0]
        };
        let wrapping = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr];
        let ordered = [UMin, UMax, SMin, SMax, UAddSat, SAddSat, USubSat, SSubSat];
        for op in wrapping.into_iter().chain(ordered).chain([UMulHigh, SMulHigh]) {
            let exact = wide::binary(op, bits, &[a], &[b]).map(wrap);
            assert_eq!(integer::binary(op, bits, a, b), exact, "{op:?} i{bits} {a}, {b}");
        }
        let swap = (bits % 8 == 0).then_some(UnaryOp::ByteSwap);
        let counts = [UnaryOp::Ctlz, UnaryOp::Cttz, UnaryOp::Ctpop];
        for op in counts.into_iter().chain([UnaryOp::Abs, UnaryOp::BitReverse]).chain(swap) {
            assert_eq!(integer::unary(op, bits, a), wide::unary(op, bits, &[a]).map(wrap));
        }
        use OverflowOp::{SAdd, SMul, SSub, UAdd, UMul, USub};
        for op in [UAdd, SAdd, USub, SSub, UMul, SMul] {
            assert_eq!(integer::overflows(op, bits, a, b), wide::overflows(op, bits, &[a], &[b]));
        }
        for test in [IntPredicate::Ult, IntPredicate::Sle, IntPredicate::Ne] {
            assert_eq!(integer::compare(test, bits, a, b), wide::compare(test, bits, &[a], &[b]));
        }
        for left in [false, true] {
            let exact = wrap(wide::funnel(left, bits, &[a], &[b], &[c]));
            assert_eq!(integer::funnel(left, bits, a, b, c), exact);
        }
    }
}

#[test]
fn halves_round_to_nearest_even() {
    for bits in 0..0x7bff {
        let (here, next) = (to_f64(Scalar::Half, bits), to_f64(Scalar::Half, bits + 1));
        let middle = (here + next) / 2.0;
        assert_eq!(from_f64(Scalar::Half, -here), bits | 0x8000);
        assert_eq!(from_f64(Scalar::Half, middle.next_down()), bits);
        assert_eq!(from_f64(Scalar::Half, middle), bits + bits % 2);
        assert_eq!(from_f64(Scalar::Half, middle.next_up()), bits + 1);
    }
    assert_eq!(to_f64(Scalar::Half, 0x3c00), 1.0);
    let large = [65519.0, 65520.0, 1e300, f64::INFINITY, f64::NAN];
    assert_eq!(large.map(|x| from_f64(Scalar::Half, x)), [0x7bff, 0x7c00, 0x7c00, 0x7c00, 0x7e00]);
}

#[test]
fn wide_conversions_agree_with_the_host() {
    let mut random = SmallRng::seed_from_u64(2);
    let i128_type = Type::int(128);
    let spell = |x: i128| Constant::from_words(128, |n| (x >> (64 * n)) as u64);
    let cast = |op, from, x: Constant, to| fold(&Op::Cast(op), to, &[(from, &x)], 64).unwrap();
    for _ in 0..3000 {
        let sparse = i128::from(random.random::<i32>() >> 6) << random.random_range(0..104);
        let x = sparse.wrapping_add(random.random_range(-1..=1));
        let single = Constant::Bits((x as f32).to_bits().into());
        assert_eq!(cast(CastOp::SiToFp, i128_type, spell(x), Type::F32), single);
        let double = Constant::Bits((x as u128 as f64).to_bits());
        assert_eq!(cast(CastOp::UiToFp, i128_type, spell(x), Type::F64), double);
        for y in [x as f64 / 3.0, x as f64 * 9.0, f64::NAN, f64::NEG_INFINITY] {
            let bits = Constant::Bits(y.to_bits());
            assert_eq!(cast(CastOp::FpToSiSat, Type::F64, bits, i128_type), spell(y as i128));
        }
    }
}

#[test]
fn bitcasts_pack_odd_lanes_without_padding() {
    let ty = Type::int(5).with_lanes(3);
    let lanes = Constant::vector([1, 2, 31].map(Constant::Bits).into());
    let (bitcast, packed) = (Op::Cast(CastOp::Bitcast), Constant::Bits(1 | 2 << 5 | 31 << 10));
    assert_eq!(fold(&bitcast, Type::int(15), &[(ty, &lanes)], 64), Some(packed.clone()));
    assert_eq!(fold(&bitcast, ty, &[(Type::int(15), &packed)], 64), Some(lanes));
}
