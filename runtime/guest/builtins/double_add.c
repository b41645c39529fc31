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

// Rounds by the bits in `rest`, to even on a tie.
INLINE uint64_t rounded(uint32_t top, uint32_t low, uint32_t rest) {
    uint32_t up = (rest & (rest - 1 + (low & 1))) >> 31;
    return (uint64_t)(top + (up & (low & ~(low + 1)) >> 31)) << 32 | (low + up);
}

// The usual case, in words. Each step waits five cycles for the one before and a select is a branch,
// so masks put the operands in order, and carries come from top bits.
__attribute__((noinline)) uint64_t __adddf3(uint64_t left, uint64_t right) {
    uint32_t left_top = left >> 32, right_top = right >> 32, signs = left_top ^ right_top;
    uint32_t swaps = (int32_t)((left_top - right_top) ^ signs) >> 31;
    uint32_t tops = signs & swaps, lows = (uint32_t)(left ^ right) & swaps;
    uint32_t big_top = left_top ^ tops, big_low = left ^ lows, small_top = right_top ^ tops, small_low = right ^ lows;
    uint32_t distance = (((left_top << 1 >> 21) - (right_top << 1 >> 21)) ^ swaps) - swaps, back = distance ^ 31;
    uint32_t top = (small_top & 0xfffff) | 1 << 20, base = (big_top & 0xfff00000) - (1 << 20);
    uint32_t term_top = top >> (distance & 31), term_low = top << 1 << (back & 31) | small_low >> (distance & 31);
    uint32_t rest = small_low << 1 << (back & 31), sum_top = (big_top & 0xfffff) | 1 << 20;
    if (RARELY(((big_top << 1) - (64 << 21) >= 1981u << 21) | (distance > 31))) {
        bool adds_nothing = (small_top << 1 | small_low) == 0 && (big_top << 1) - (1 << 21) < 2046u << 21;
        return adds_nothing ? (uint64_t)big_top << 32 | big_low : add_any(left, right);
    }
    if (__builtin_expect((int32_t)signs >= 0, 1)) {
        uint32_t low = big_low + term_low;
        sum_top += term_top + (((big_low & term_low) | ((big_low | term_low) & ~low)) >> 31);
        if (sum_top >> 21 == 0) return rounded(base + sum_top, low, rest);
        return rounded(base + (1 << 20) + (sum_top >> 1), sum_top << 31 | low >> 1, low << 31 | rest >> 1);
    }
    uint64_t difference = ((uint64_t)sum_top << 32 | big_low) - ((uint64_t)term_top << 32 | term_low) - (rest != 0);
    uint32_t low = difference;
    sum_top = difference >> 32;
    if (RARELY((int32_t)sum_top <= 0)) return add_any(left, right);
    uint32_t shift = __builtin_clz(sum_top) - 11, other = shift ^ 31;
    sum_top = sum_top << shift | low >> 1 >> other;
    return rounded(base - (shift << 20) + sum_top, low << shift | -rest >> 1 >> other, -rest << shift);
}

uint64_t __subdf3(uint64_t left, uint64_t right) {
    return __adddf3(left, right ^ sign_bit(DOUBLE));
}
