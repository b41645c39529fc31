// Addition and subtraction of doubles.
#include "ieee.h"

__attribute__((noinline)) uint64_t __adddf3(uint64_t left, uint64_t right) {
    if (RARELY(!is_ordinary(DOUBLE, left) || !is_ordinary(DOUBLE, right)))
        return special_sum(DOUBLE, left, right);
    uint64_t larger = magnitude(DOUBLE, left) > magnitude(DOUBLE, right) ? left : right;
    Number big = unpack(DOUBLE, larger), small = unpack(DOUBLE, left ^ right ^ larger);
    // Both move down a bit, to make room for a carry.
    uint64_t term = shift_sticky(small.significand, big.exponent - small.exponent + 1);
    uint64_t sum = (big.significand >> 1) + (sign_of(DOUBLE, left ^ right) ? -term : term);
    return sum ? sign_of(DOUBLE, larger) | pack(DOUBLE, normalized(big.exponent + 1, sum)) : 0;
}

uint64_t __subdf3(uint64_t left, uint64_t right) {
    return __adddf3(left, right ^ sign_bit(DOUBLE));
}
