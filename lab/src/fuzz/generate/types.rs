//! The types that a program draws from, and their constants.

use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};
use trilane_ir::{Constant, Scalar, Type, eval};

const WIDTHS: &[u16] = &[1, 8, 8, 16, 16, 32, 32, 32, 32, 64, 64, 64];
const ODD_WIDTHS: &[u16] = &[2, 3, 7, 9, 17, 24, 31, 33, 48, 63, 65, 96, 128, 128, 129, 256];
const LENGTHS: &[u16] = &[1, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 16, 17, 32];
const MOST_BITS: u32 = 1100;

/// A few types for one program, so that values find partners.
pub(super) struct Palette(Vec<Type>);

impl Palette {
    pub(super) fn new(random: &mut SmallRng) -> Palette {
        let vector_share = *[0.0, 0.4, 0.8].choose(random).unwrap_or(&0.0);
        let length = pick(random, LENGTHS);
        let mut types = vec![Type::I32];
        for _ in 0..random.random_range(1..6) {
            let lane = random_lane(random);
            let lanes = if random.random_bool(0.6) { length } else { pick(random, LENGTHS) };
            let fits = lane.bits(64) * u32::from(lanes) <= MOST_BITS;
            let is_vector = fits && random.random_bool(vector_share);
            types.push(if is_vector { Type::Vector(lane, lanes) } else { Type::Scalar(lane) });
        }
        Palette(types)
    }

    pub(super) fn any(&self, random: &mut SmallRng) -> Type {
        pick(random, &self.0)
    }
}

pub(super) fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    choices[random.random_range(..choices.len())]
}

fn random_lane(random: &mut SmallRng) -> Scalar {
    match random.random_range(0..20) {
        0..10 => Scalar::Int(pick(random, WIDTHS)),
        10..14 => Scalar::Int(pick(random, ODD_WIDTHS)),
        14..17 => Scalar::Float,
        17..19 => Scalar::Double,
        _ => Scalar::Half,
    }
}

/// The bits of one lane.
pub(super) fn lane_bits(ty: Type) -> u32 {
    ty.lane().map_or(0, |lane| lane.bits(64))
}

pub(super) fn random_constant(random: &mut SmallRng, ty: Type) -> Constant {
    if !ty.is_vector() || random.random() {
        return random_scalar(random, ty);
    }
    Constant::vector((0..ty.lanes()).map(|_| random_scalar(random, ty)).collect())
}

fn random_scalar(random: &mut SmallRng, ty: Type) -> Constant {
    let bits = lane_bits(ty).min(128);
    if ty.lane() == Some(Scalar::Half) {
        return Constant::Bits(
            (random.random::<u64>() % 0x7c01) | (random.random::<u64>() & 0x8000),
        );
    }
    if ty.is_float() {
        let value = match random.random_range(0..8) {
            0 => pick(
                random,
                &[0.0, -0.0, 1.0, f64::INFINITY, f64::NAN, 1e-40, 4294967296.0, -2147483648.0],
            ),
            1..4 => f64::from(random.random_range(-40..40)) / 4.0,
            _ => random.random_range(-1.0..1.0) * 2f64.powi(random.random_range(-12..70)),
        };
        return Constant::Bits(eval::from_f64(
            if bits == 32 { Scalar::Float } else { Scalar::Double },
            value,
        ));
    }
    let value: i128 = match random.random_range(0..4) {
        0 => random.random_range(-3..12),
        1 => (1i128 << random.random_range(0..bits)).wrapping_sub(random.random_range(0..2)),
        2 => random.random_range(-9000..9000),
        _ => random.random(),
    };
    Constant::from_words(lane_bits(ty), |index| (value >> (64 * index).min(127)) as u64)
}
