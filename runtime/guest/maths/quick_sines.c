// Quick sines and cosines, in one word.
#include "quick.h"

#define DOUBT 6

// Rounds significand * 2^(exponent - 31), whose top bit is set, or gives 0 if that is in doubt.
INLINE uint32_t rounded(uint32_t significand, int exponent) {
    if (RARELY((significand & 255) - (128 - DOUBT) <= 2 * DOUBT)) return 0;
    return ((exponent + 126) << 23) + (((significand >> 7) + 1) >> 1);
}

// The bits of sin(|x| + quarters * pi / 2), or 0.
INLINE uint32_t sine(uint32_t bits, uint32_t quarters) {
    if (RARELY(exponent_of(bits) < -12 || exponent_of(bits) > 9)) return 0;
    // Quarter turns, with 54 bits after the point.
    uint64_t turns = times(bits, 0xa2f9836e4e44152a, 10);
    quarters += ((uint32_t)(turns >> 53) + 1) >> 1;
    int64_t rest = turns << 10;
    uint64_t size = rest < 0 ? ~rest : rest;
    uint32_t top = size >> 32;
    if (RARELY(top < 1 << 14)) return 0;
    // What is left is angle * 2^(-31 - shift) radians.
    int shift = __builtin_clz(top), exponent = -1;
    uint32_t angle = high_product(top << shift | (uint32_t)size >> 1 >> (31 - shift), QUARTER_PI.significand >> 32);
    uint32_t square = high_product(angle >> (shift - 1), angle >> (shift - 1)), result, sum;
    if (quarters & 1) {
        sum = FRACTION(720) - high_product(square, FRACTION(40320) - high_product(square, FRACTION(3628800)));
        result = ~high_product(square, FRACTION(2) - high_product(square, FRACTION(24) - high_product(square, sum)));
    } else {
        sum = FRACTION(5040) - high_product(square, FRACTION(362880) - high_product(square, FRACTION(39916800)));
        sum = FRACTION(6) - high_product(square, FRACTION(120) - high_product(square, sum));
        result = angle - high_product(high_product(angle, square), sum);
        uint32_t is_short = ~result >> 31;
        result <<= is_short;
        exponent = -shift - is_short;
        quarters ^= (rest < 0) << 1;
    }
    bits = rounded(result, exponent);
    return bits ? bits | quarters >> 1 << 31 : 0;
}

float sinf(float x) {
    uint32_t bits = sine(BITS(x), BITS(x) >> 31 << 1);
    return bits ? FLOAT(bits) : __trilane_sinf(x);
}

float cosf(float x) {
    uint32_t bits = sine(BITS(x), 1);
    return bits ? FLOAT(bits) : __trilane_cosf(x);
}
