// The exact remainder of a division that rounds toward 0.
#include "ieee.h"

INLINE uint64_t modulo(Format format, uint64_t left, uint64_t right) {
    if (RARELY(!is_finite(format, left) || is_zero(format, right) || is_nan(format, right)))
        return nan_or(format, left, right, invalid(format));
    if (magnitude(format, left) < magnitude(format, right)) return left;
    Number above = unpack(format, left), below = unpack(format, right);
    int spare = 63 - format.fraction, distance = above.exponent - below.exponent;
    uint64_t rest = above.significand >> spare, divisor = below.significand >> spare;
    do {
        int shift = distance < spare ? distance : spare;
        rest = (rest << shift) % divisor;
        distance -= shift;
    } while (distance > 0);
    return sign_of(format, left) | (rest ? pack(format, normalized(below.exponent + spare, rest)) : 0);
}

float fmodf(float left, float right) { return FLOAT(modulo(SINGLE, BITS(left), BITS(right))); }
uint64_t __trilane_fmod_f64(uint64_t left, uint64_t right) { return modulo(DOUBLE, left, right); }
