// 64-bit division, 27 bits of the quotient at a time. A zero divisor traps.
#include "reciprocal.h"

OUT_OF_LINE uint64_t __divide64(uint64_t rest, uint64_t divisor,
                                                 bool wants_remainder) {
    if ((rest | divisor) >> 32 == 0) {
        uint32_t left = rest, right = divisor;
        return wants_remainder ? left % right : left / right;
    }
    if (RARELY(divisor == 0)) __builtin_trap();
    int divisor_shift = __builtin_clzll(divisor);
    uint32_t inverse = reciprocal(divisor << divisor_shift >> 32);
    uint64_t quotient = 0;
    while (rest >= divisor) {
        int shift = __builtin_clzll(rest);
        uint64_t part = (rest << shift >> 32) * inverse >> (63 - divisor_shift + shift);
        part += part == 0;
        quotient += part;
        rest -= part * divisor;
    }
    return wants_remainder ? rest : quotient;
}

// Negates `value` if `sign` is negative.
INLINE uint64_t signed_as(uint64_t value, int64_t sign) {
    return (value ^ sign >> 63) - (sign >> 63);
}

uint64_t __udivdi3(uint64_t left, uint64_t right) { return __divide64(left, right, false); }
uint64_t __umoddi3(uint64_t left, uint64_t right) { return __divide64(left, right, true); }

int64_t __divdi3(int64_t left, int64_t right) {
    return signed_as(__divide64(signed_as(left, left), signed_as(right, right), false), left ^ right);
}

int64_t __moddi3(int64_t left, int64_t right) {
    return signed_as(__divide64(signed_as(left, left), signed_as(right, right), true), left);
}
