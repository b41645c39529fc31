// The commonest float functions, in one word of fixed point. An operand that is out of the way, or a
// result too near a tie for that word to settle, goes to the general function, ten times slower.
#include "real.h"

#define FRACTION(divisor) ((uint32_t)(0x100000000 / (divisor)))
#define DOUBT 6

// 2^(i / 16), with 31 bits after the point.
static const uint32_t sixteenth_octaves[] = {
    0x80000000, 0x85aac368, 0x8b95c1e4, 0x91c3d374, 0x9837f052, 0x9ef53261, 0xa5fed6aa, 0xad583eea,
    0xb504f334, 0xbd08a39f, 0xc5672a11, 0xce248c15, 0xd744fccb, 0xe0ccdeec, 0xeac0c6e8, 0xf5257d15,
};

// ln(256 / (8192 / (32 + i))), with 40 bits after the point. The inner division rounds down.
static const uint64_t logarithms[] = {
    0x0000000000, 0x0820aec4f4, 0x108598b59e, 0x1700d30aeb, 0x1ec739830a, 0x25a2c2190d, 0x2cae9d7d18,
    0x32b4b5b9ee, 0x3a206fe4cb, 0x407ab9589b, 0x45ad732eb4, 0x4c53c7874d, 0x51c63709c7, 0x5756f77d65,
    0x5d0761db1a, 0x62d8e6a22d, 0x68cd100894, 0x6d5be81119, 0x7390bc6019, 0x785228689d, 0x7d2a9fb80c,
    0x821b05f3b0, 0x87244c308e, 0x8c47720792, 0x8fc31afe31, 0x9513c36876, 0x98aed221a0, 0x9e304061b6,
    0xa1ecff97c9, 0xa5b7eb7cb8, 0xa991713434, 0xad7a02e1b2, 0xb17217f7d2,
};

#define INVERSE4(i) 8192 / (i), 8192 / (i + 1), 8192 / (i + 2), 8192 / (i + 3)
#define INVERSE16(i) INVERSE4(i), INVERSE4(i + 4), INVERSE4(i + 8), INVERSE4(i + 12)
static const uint16_t inverses[] = {INVERSE16(32), INVERSE16(48), 128};

// Rounds significand * 2^(exponent - 31), whose top bit is set, or gives 0 if that is in doubt.
INLINE uint32_t rounded(uint32_t significand, int exponent) {
    if (RARELY((significand & 255) - (128 - DOUBT) <= 2 * DOUBT)) return 0;
    return ((exponent + 126) << 23) + (((significand >> 7) + 1) >> 1);
}

INLINE int exponent_of(uint32_t bits) { return (int)(bits >> 23 & 255) - 127; }

// |x| * factor / 2^whole, for |x| from 2^(whole - 32) to below 2^whole.
INLINE uint64_t times(uint32_t bits, uint64_t factor, int whole) {
    uint64_t significand = bits << 8 | 1u << 31;
    uint64_t product = significand * (factor >> 32) + high_product(significand, factor);
    return product >> ((whole - 1 - exponent_of(bits)) & 31);
}

float expf(float x) {
    uint32_t bits = BITS(x);
    if (RARELY(exponent_of(bits) < -20 || bits << 1 > BITS(87.0f) << 1)) return __trilane_expf(x);
    // x * log2(e), with 55 bits after the point.
    int64_t power = times(bits, LOG2_E.significand, 8);
    if (bits >> 31) power = -power;
    uint32_t base = sixteenth_octaves[power >> 51 & 15], rest = high_product(power >> 19, LN2.significand >> 32);
    // `rest` has 36 bits after the point, and so has e^rest - 1.
    uint32_t small = rest >> 4, sum = FRACTION(24) + high_product(small, FRACTION(120));
    sum = FRACTION(2) + high_product(small, FRACTION(6) + high_product(small, sum));
    uint32_t result = base + (high_product(base, rest + high_product(high_product(rest, small), sum)) >> 4);
    bits = result >> 31 ? rounded(result, power >> 55) : 0;
    return bits ? FLOAT(bits) : __trilane_expf(x);
}

float logf(float x) {
    uint32_t bits = BITS(x);
    if (RARELY(bits - (1 << 23) >= 254u << 23)) return __trilane_logf(x);
    uint32_t significand = (bits & 0x7fffff) | 1 << 23, index = ((significand >> 17) - 63) >> 1;
    // The table brings the significand within 3% of 1, exactly. This is the rest, times 2^36.
    int32_t rest = significand * inverses[index] << 5, sum = -(1 << 30) / 3;
#pragma unroll
    for (int term = 5; term >= 2; term--)
        sum = (int32_t)((1u << 31) / term) * (term % 2 ? 1 : -1) + ((int32_t)((int64_t)sum * rest >> 32) >> 4);
    int32_t factor = (int64_t)sum * rest >> 32;
    // The logarithm, with 56 bits after the point. Just below 1, the first two terms cancel exactly.
    int64_t result = (exponent_of(bits) * (int64_t)logarithms[32] + logarithms[index]) << 16;
    result += ((int64_t)rest << 20) + ((int64_t)rest * factor >> 15);
    uint64_t size = result < 0 ? -result : result;
    uint32_t top = size >> 32;
    if (RARELY(top == 0)) return __trilane_logf(x);
    int shift = __builtin_clz(top);
    bits = rounded(top << shift | (uint32_t)size >> 1 >> (31 - shift), 7 - shift);
    return bits ? FLOAT(bits | ((uint32_t)(result >> 32) & 1u << 31)) : __trilane_logf(x);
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
