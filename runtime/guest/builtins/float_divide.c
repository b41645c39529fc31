// Correctly rounded division of floats.
#include "ieee.h"
#include "reciprocal.h"

// above * 2^24 / below for significands of 24 bits, the first doubled if it is the smaller.
INLINE uint32_t quotient(uint32_t above, uint32_t below) {
    uint32_t estimate = high_product(above << 7, reciprocal(below << 8)) >> 6;
    return estimate + ((above << 24) - estimate * below >= below);
}

OUT_OF_LINE float divide_rare(uint32_t left, uint32_t right) {
    if (!is_ordinary(SINGLE, left) || !is_ordinary(SINGLE, right))
        return FLOAT(special_quotient(SINGLE, left, right));
    Number first = unpack(SINGLE, left), second = unpack(SINGLE, right);
    uint32_t above = first.significand >> 40, below = second.significand >> 40;
    bool doubled = above < below;
    uint32_t bits = quotient(above << doubled, below);
    bool inexact = bits * below != above << doubled << 24;
    Number result = {first.exponent - second.exponent - doubled, (uint64_t)bits << 39 | inexact};
    return FLOAT(sign_of(SINGLE, left ^ right) | pack(SINGLE, result));
}

// 2^32 / x at the middle of each 256th of [1, 2). Only the top halves are not zero.
#define MIDDLE(i) {.half = {0, ((1 << 26) / (513 + 2 * (i)) + 1) / 2}}
#define MIDDLE4(i) MIDDLE(i), MIDDLE(i + 1), MIDDLE(i + 2), MIDDLE(i + 3)
#define MIDDLE16(i) MIDDLE4(i), MIDDLE4(i + 4), MIDDLE4(i + 8), MIDDLE4(i + 12)
#define MIDDLE64(i) MIDDLE16(i), MIDDLE16(i + 16), MIDDLE16(i + 32), MIDDLE16(i + 48)
static const union {
    uint16_t half[2];
    uint32_t whole;
} middles[] = {MIDDLE64(0), MIDDLE64(64), MIDDLE64(128), MIDDLE64(192)};

// With a guess r and e = 1 - r * b, the quotient is a * r * (1 + e + e^2) to 26 bits. Its products
// do not wait for each other as Newton's steps would.
float __divsf3(float dividend, float divisor) {
    uint32_t left = BITS(dividend), right = BITS(divisor), index = right >> 15 & 255;
    uint32_t doubled = left << 9 < right << 9, below = (right & 0x7fffff) | 1 << 23;
    uint32_t above = ((left & 0x7fffff) | 1 << 23) << 6 << doubled;
    int32_t error = -below * middles[index].half[1], rough = high_product(above, middles[index].whole);
    uint32_t estimate = rough + signed_high_product(rough >> 7, error) +
                        signed_high_product(rough >> 14, signed_high_product(error, error));
    // The remainder says on which side of the next halfway point the quotient is. It is never on it.
    uint32_t lower = estimate >> 6, is_beyond = (lower * (2 * below) + (below - (above << 18))) >> 31;
    uint32_t first = left >> 23 & 255, second = right >> 23 & 255, field = first - second + 126 - doubled;
    uint32_t size = (field << 23) + lower;
    if (RARELY((first - 1 > 253) | (second - 1 > 253) | (size - (1 << 23) >= 254u << 23))) return divide_rare(left, right);
    return FLOAT(((left ^ right) & 1u << 31) + size + is_beyond);
}
