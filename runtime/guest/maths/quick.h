// The commonest float functions have quick forms in fixed point. An operand that is out of the way, or
// a result too near a tie to settle, goes to the general function, which is ten times slower.
#pragma once
#include "real.h"

#define FRACTION(divisor) ((uint32_t)(0x100000000 / (divisor)))

INLINE int exponent_of(uint32_t bits) { return (int)(bits >> 23 & 255) - 127; }

// |x| * factor / 2^whole, for |x| from 2^(whole - 32) to below 2^whole.
INLINE uint64_t times(uint32_t bits, uint64_t factor, int whole) {
    uint64_t significand = bits << 8 | 1u << 31;
    uint64_t product = significand * (factor >> 32) + high_product(significand, factor);
    return product >> ((whole - 1 - exponent_of(bits)) & 31);
}
