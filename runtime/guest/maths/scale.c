// Taking floats apart and scaling them by powers of two, exactly.
#include "../builtins/ieee.h"

INLINE uint64_t scale(Format format, uint64_t bits, int power) {
    if (!is_ordinary(format, bits)) return bits;
    Number number = unpack(format, bits);
    number.exponent += power > 4096 ? 4096 : power < -4096 ? -4096 : power;
    return sign_of(format, bits) | pack(format, number);
}

INLINE uint64_t fraction(Format format, uint64_t bits, int *exponent) {
    *exponent = is_ordinary(format, bits) ? unpack(format, bits).exponent + 1 : 0;
    return scale(format, bits, -*exponent);
}

uint64_t __trilane_ldexp_f64(uint64_t bits, int power) { return scale(DOUBLE, bits, power); }
uint64_t __trilane_frexp_f64(uint64_t bits, int *exponent) { return fraction(DOUBLE, bits, exponent); }
float ldexpf(float value, int power) { return FLOAT(scale(SINGLE, BITS(value), power)); }
float frexpf(float value, int *exponent) { return FLOAT(fraction(SINGLE, BITS(value), exponent)); }
