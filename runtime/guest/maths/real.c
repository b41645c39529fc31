// Arithmetic on `Real`. Each operation errs by about a unit in the last of 64 places.
#include "real.h"

#include "../builtins/reciprocal.h"
#include "../builtins/root.h"

INLINE Real from_bits(Format format, uint64_t bits) {
    bool negative = sign_of(format, bits);
    if (RARELY(!is_ordinary(format, bits)))
        return with_sign(is_nan(format, bits) ? INVALID : is_zero(format, bits) ? ZERO : INFINITE, negative);
    Number number = unpack(format, bits);
    return (Real){number.significand, number.exponent, negative};
}

INLINE uint64_t to_bits(Format format, Real x) {
    uint64_t sign = x.negative ? sign_bit(format) : 0;
    if (RARELY(is_invalid(x))) return sign | invalid(format);
    return x.significand ? sign | pack(format, (Number){x.exponent, x.significand}) : sign;
}

Real __trilane_real_from_f64(double value) { return from_bits(DOUBLE, __builtin_bit_cast(uint64_t, value)); }
Real __trilane_real_from_f32(float value) { return from_bits(SINGLE, BITS(value)); }
double __trilane_real_to_f64(Real x) { return __builtin_bit_cast(double, to_bits(DOUBLE, x)); }
float __trilane_real_to_f32(Real x) { return FLOAT(to_bits(SINGLE, x)); }

__attribute__((noinline)) Real add(Real left, Real right) {
    bool swaps = is_larger(right, left);
    Real big = swaps ? right : left, small = swaps ? left : right;
    int distance = big.exponent - small.exponent;
    if (distance > 63 || !small.significand) return big;
    uint64_t term = small.significand >> distance;
    if (big.negative != small.negative) return make_real(big.significand - term, big.exponent, big.negative && big.significand != term);
    if ((big.significand += term) >= term) return big;
    return (Real){1ull << 63 | big.significand >> 1, big.exponent + 1, big.negative};
}

__attribute__((noinline)) Real multiply(Real left, Real right) {
    Wide product = wide_product(left.significand, right.significand);
    Real result = {product.high, left.exponent + right.exponent + 1, left.negative != right.negative};
    if (product.high >> 63) return result;
    if (!product.high) return with_sign(ZERO, result.negative);
    return (Real){product.high << 1 | product.low >> 63, result.exponent - 1, result.negative};
}

// The divisor is not 0.
__attribute__((noinline)) Real divide(Real left, Real right) {
    uint64_t above = left.significand, below = right.significand;
    uint64_t inverse = (uint64_t)reciprocal(below >> 32) << 32;
    inverse += wide_product(inverse, ~wide_product(inverse, below).high << 1).high - 4;
    // The quotient's first 50 bits are right, and what they leave over gives the rest.
    uint64_t quotient = wide_product(above, inverse).high;
    Wide used = wide_product(quotient, below);
    uint64_t rest = (above << 31) - (used.high << 32 | used.low >> 32);
    quotient += wide_product(rest, inverse).high >> 31;
    return make_real(quotient, left.exponent - right.exponent, left.negative != right.negative);
}

Real square_root(Real x) {
    if (!x.significand) return x;
    uint32_t top = (uint32_t)(x.significand >> 32) >> (~x.exponent & 1);
    Real root = make_real(high_product(top, inverse_root(top)), (x.exponent >> 1) + 34, false);
    for (int step = 0; step < 2; step++) root = scaled(add(root, divide(x, root)), -1);
    return root;
}

// Coefficients have 63 bits after the point.
#define OVER(divisor) (((1ull << 63) + (divisor) / 2) / (divisor))
#define ODD4(n) OVER(n), OVER(n + 2), OVER(n + 4), OVER(n + 6)

static const uint64_t over_factorial[] = {
    OVER(1), OVER(1), OVER(2), OVER(6), OVER(24), OVER(120), OVER(720), OVER(5040), OVER(40320),
    OVER(362880), OVER(3628800), OVER(39916800), OVER(479001600), OVER(6227020800), OVER(87178291200),
    OVER(1307674368000), OVER(20922789888000), OVER(355687428096000), OVER(6402373705728000),
    OVER(121645100408832000),
};

static const uint64_t over_odd[] = {ODD4(1), ODD4(9), ODD4(17), ODD4(25), ODD4(33), ODD4(41)};

Real series(Series which, Real x, bool rough) {
    // Enough terms for 64 bits, and for 30, over the range of `x` that each caller reduces to.
    static const uint8_t terms[][2] = {
        [EXPONENTIAL] = {15, 8}, [SINE] = {10, 6}, [COSINE] = {10, 6}, [LOGARITHM] = {12, 6}, [ARCTANGENT] = {24, 11},
    };
    const uint64_t *first = which >= LOGARITHM ? over_odd : over_factorial + (which != COSINE);
    int stride = which == SINE || which == COSINE ? 2 : 1, at = (terms[which][rough] - 1) * stride;
    uint64_t step = x.exponent < -64 ? 0 : x.significand >> (-1 - x.exponent), sum = first[at];
    if (rough) {
        uint32_t top = sum >> 32;
        while ((at -= stride) >= 0) {
            uint32_t product = high_product(top, step >> 32);
            top = (first[at] >> 32) + (x.negative ? -product : product);
        }
        sum = (uint64_t)top << 32;
    }
    while ((at -= stride) >= 0) {
        uint64_t product = wide_product(sum, step).high;
        sum = first[at] + (x.negative ? -product : product);
    }
    return sum >> 63 ? (Real){sum, 0, false} : (Real){sum << 1, -1, false};
}
