// 32-bit division. A zero divisor traps.
#include "reciprocal.h"

INLINE uint32_t divide(uint32_t dividend, uint32_t divisor, bool wants_remainder) {
    if (dividend < divisor) return wants_remainder ? dividend : 0;
    if (RARELY(divisor == 0)) __builtin_trap();
    int shift = __builtin_clz(divisor);
    // The inverse is 2^32 / divisor, so its product with -divisor wraps round to its own error.
    uint32_t inverse = rough_reciprocal(divisor << shift) >> (31 - shift);
    inverse += high_product(inverse, inverse * -divisor);
    inverse += high_product(inverse, inverse * -divisor);
    uint32_t quotient = high_product(dividend, inverse);
    uint32_t remainder = dividend - quotient * divisor;
    while (RARELY(remainder >= divisor)) {
        remainder -= divisor;
        quotient++;
    }
    return wants_remainder ? remainder : quotient;
}

// Negates `value` if `sign` is negative.
INLINE uint32_t signed_as(uint32_t value, int32_t sign) {
    return (value ^ sign >> 31) - (sign >> 31);
}

uint32_t __udivsi3(uint32_t left, uint32_t right) { return divide(left, right, false); }
uint32_t __umodsi3(uint32_t left, uint32_t right) { return divide(left, right, true); }

int32_t __divsi3(int32_t left, int32_t right) {
    return signed_as(divide(signed_as(left, left), signed_as(right, right), false), left ^ right);
}

int32_t __modsi3(int32_t left, int32_t right) {
    return signed_as(divide(signed_as(left, left), signed_as(right, right), true), left);
}
