// Addition and subtraction of doubles.
#include "ieee.h"

OUT_OF_LINE uint64_t add_any(uint64_t left, uint64_t right) {
    if (!is_ordinary(DOUBLE, left) || !is_ordinary(DOUBLE, right)) return special_sum(DOUBLE, left, right);
    uint64_t larger = magnitude(DOUBLE, left) > magnitude(DOUBLE, right) ? left : right;
    Number big = unpack(DOUBLE, larger), small = unpack(DOUBLE, left ^ right ^ larger);
    // Both move down a bit, to make room for a carry.
    uint64_t term = shift_sticky(small.significand, big.exponent - small.exponent + 1);
    uint64_t sum = (big.significand >> 1) + (sign_of(DOUBLE, left ^ right) ? -term : term);
    return sum ? sign_of(DOUBLE, larger) | pack(DOUBLE, normalized(big.exponent + 1, sum)) : 0;
}

// The usual case, in words. `big` has the larger top word, and `rest` holds the bits that round.
INLINE uint64_t add_ordered(uint64_t big, uint64_t small) {
    uint32_t big_top = big >> 32, small_top = small >> 32, field = big_top >> 20 & 0x7ff;
    uint32_t distance = field - (small_top >> 20 & 0x7ff);
    if (RARELY(field - 64 > 1980 || distance > 31)) return small << 1 == 0 && big << 1 ? big : add_any(big, small);
    uint32_t top = (small_top & 0xfffff) | 1 << 20, low = small, back = distance ^ 31;
    uint32_t rest = low << 1 << back;
    uint64_t term = (uint64_t)(top >> distance) << 32 | top << 1 << back | low >> distance;
    // The significand stays in its place, and the sign and exponent are added back last.
    uint64_t sum = (uint64_t)((big_top & 0xfffff) | 1 << 20) << 32 | (uint32_t)big;
    uint32_t base = (big_top & 0xfff00000) - (1 << 20);
    if ((int32_t)(big_top ^ small_top) >= 0) {
        sum += term;
        if (sum >> 53) {
            rest = (uint32_t)sum << 31 | rest >> 1;
            sum >>= 1;
            base += 1 << 20;
        }
    } else {
        sum -= term + (rest != 0);
        rest = -rest;
        uint32_t sum_top = sum >> 32;
        if (RARELY((int32_t)sum_top <= 0)) return add_any(big, small);
        uint32_t shift = __builtin_clz(sum_top) - 11, other = shift ^ 31;
        sum = (uint64_t)(sum_top << shift | (uint32_t)sum >> 1 >> other) << 32 | (uint32_t)sum << shift | rest >> 1 >> other;
        rest <<= shift;
        base -= shift << 20;
    }
    return ((uint64_t)base << 32) + sum + ((rest | (sum & 1)) > 1u << 31);
}

__attribute__((noinline)) uint64_t __adddf3(uint64_t left, uint64_t right) {
    bool swaps = (uint32_t)(left >> 32) << 1 < (uint32_t)(right >> 32) << 1;
    return add_ordered(swaps ? right : left, swaps ? left : right);
}

uint64_t __subdf3(uint64_t left, uint64_t right) {
    return __adddf3(left, right ^ sign_bit(DOUBLE));
}
