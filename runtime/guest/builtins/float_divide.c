// Correctly rounded division of floats.
#include "ieee.h"
#include "reciprocal.h"

// above * 2^24 / below for significands of 24 bits, the first doubled if it is the smaller.
INLINE uint32_t quotient(uint32_t above, uint32_t below) {
    uint32_t estimate = high_product(above << 7, reciprocal(below << 8)) >> 6;
    return estimate + ((above << 24) - estimate * below >= below);
}

OUT_OF_LINE uint32_t divide_rare(uint32_t left, uint32_t right) {
    if (!is_ordinary(SINGLE, left) || !is_ordinary(SINGLE, right))
        return special_quotient(SINGLE, left, right);
    Number first = unpack(SINGLE, left), second = unpack(SINGLE, right);
    uint32_t above = first.significand >> 40, below = second.significand >> 40;
    bool doubled = above < below;
    uint32_t bits = quotient(above << doubled, below);
    bool inexact = bits * below != above << doubled << 24;
    Number result = {first.exponent - second.exponent - doubled, (uint64_t)bits << 39 | inexact};
    return sign_of(SINGLE, left ^ right) | pack(SINGLE, result);
}

float __divsf3(float dividend, float divisor) {
    uint32_t left = BITS(dividend), right = BITS(divisor);
    uint32_t above = (left & 0x7fffff) | 1 << 23, below = (right & 0x7fffff) | 1 << 23;
    uint32_t first = left >> 23 & 255, second = right >> 23 & 255, doubled = above < below;
    uint32_t field = first - second + 126 - doubled;
    if (RARELY(first - 1 > 253 || second - 1 > 253 || field > 253))
        return FLOAT(divide_rare(left, right));
    // A normal quotient never lies halfway between two floats.
    uint32_t rounded = (quotient(above << doubled, below) + 1) >> 1;
    return FLOAT(((left ^ right) & 1u << 31) + (field << 23) + rounded);
}
