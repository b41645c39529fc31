// The functions whose results need at most one rounding. Those for floats that the compiler itself
// calls are in builtins/.
#include "../builtins/ieee.h"

#define WIDE_BITS(value) __builtin_bit_cast(uint64_t, (double)(value))
#define WIDE(bits) __builtin_bit_cast(double, (uint64_t)(bits))

INLINE uint64_t scale(Format format, uint64_t bits, int power) {
    if (!is_ordinary(format, bits)) return bits;
    Number number = unpack(format, bits);
    number.exponent += power > 4096 ? 4096 : power < -4096 ? -4096 : power;
    return sign_of(format, bits) | pack(format, number);
}

INLINE uint64_t fraction(Format format, uint64_t bits, int *exponent) {
    *exponent = 0;
    if (!is_ordinary(format, bits)) return bits;
    Number number = unpack(format, bits);
    *exponent = number.exponent + 1;
    return sign_of(format, bits) | pack(format, (Number){-1, number.significand});
}

INLINE uint64_t next(Format format, uint64_t from, uint64_t to) {
    if (is_nan(format, from) || is_nan(format, to) || from == to || is_zero(format, from | to))
        return nan_or(format, from, to, to);
    if (is_zero(format, from)) return sign_of(format, to) | 1;
    return sign_of(format, from ^ to) || from > to ? from - 1 : from + 1;
}

uint64_t __trilane_fmod_f64(uint64_t left, uint64_t right);

OUT_OF_LINE double modulo(double x, double y) {
    return WIDE(__trilane_fmod_f64(WIDE_BITS(x), WIDE_BITS(y)));
}

OUT_OF_LINE double nearest_remainder(double x, double y) {
    double step = __builtin_fabs(y), rest = modulo(__builtin_fabs(x), step + step);
    // That leaves an even quotient, which a tie keeps.
    if (rest > step - rest) {
        rest -= step;
        if (rest >= step - rest) rest -= step;
    }
    return __builtin_signbit(x) ? -rest : rest;
}

#define DEFINE(type, f, format, BITS, FROM)                                                          \
    __attribute__((noinline)) type ldexp##f(type x, int power) { return FROM(scale(format, BITS(x), power)); } \
    type scalbn##f(type x, int power) { return ldexp##f(x, power); }                                 \
    type frexp##f(type x, int *exponent) { return FROM(fraction(format, BITS(x), exponent)); }       \
    type nextafter##f(type x, type y) { return FROM(next(format, BITS(x), BITS(y))); }               \
    type remainder##f(type x, type y) { return nearest_remainder(x, y); }                            \
    type fabs##f(type x) { return __builtin_fabs##f(x); }                                            \
    type copysign##f(type x, type y) { return __builtin_copysign##f(x, y); }                         \
    type fmin##f(type x, type y) { return __builtin_fmin##f(x, y); }                                 \
    type fmax##f(type x, type y) { return __builtin_fmax##f(x, y); }                                 \
    type fdim##f(type x, type y) { return x <= y ? 0 : x - y; }                                      \
    type nearbyint##f(type x) { return __builtin_rint##f(x); }                                       \
    type modf##f(type x, type *whole) {                                                              \
        *whole = __builtin_trunc##f(x);                                                              \
        return __builtin_copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                        \
    }

DEFINE(double, , DOUBLE, WIDE_BITS, WIDE)
DEFINE(float, f, SINGLE, BITS, FLOAT)

double sqrt(double x) { return __builtin_sqrt(x); }
double floor(double x) { return __builtin_floor(x); }
double ceil(double x) { return __builtin_ceil(x); }
double trunc(double x) { return __builtin_trunc(x); }
double round(double x) { return __builtin_round(x); }
double rint(double x) { return __builtin_rint(x); }
double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
double fmod(double x, double y) { return modulo(x, y); }
