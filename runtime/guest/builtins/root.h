// Square roots: an estimate from Newton's method, made exact through its remainder.
#pragma once
#include "ieee.h"

// 1 / sqrt(x) with 31 bits after the point, good to 26, for 1 <= x < 4 with 30 after the point.
INLINE uint32_t inverse_root(uint32_t x) {
    // A line through each half of the range is within 3%.
    uint32_t y = x >> 31 ? 0x72600000 - high_product(x, 0x33c00000) : 0xa1c00000 - high_product(x, 0x92a00000);
#pragma unroll
    for (int step = 0; step < 3; step++)
        y = high_product(y, (3u << 30) - (high_product(x, high_product(y, y)) << 2)) << 1;
    return y;
}

// Whether the root needs no arithmetic: the operand is negative, 0, infinite or a NaN.
INLINE bool is_special_root(Format format, uint64_t bits) {
    return bits - 1 >= infinity(format) - 1;
}

INLINE uint64_t special_root(Format format, uint64_t bits) {
    return nan_or(format, bits, bits, bits > sign_bit(format) ? invalid(format) : bits);
}
