// Numbers with 64-bit significands, in which every function is computed before it is rounded once.
// Integer arithmetic makes that faster than soft doubles, and the same on every machine.
#pragma once
#include "../builtins/ieee.h"

// significand * 2^(exponent - 63), with bit 63 set unless it is zero. Zero and infinity have far
// exponents, so that most formulas take them in their stride.
typedef struct {
    uint64_t significand;
    int exponent;
    bool negative;
} Real;

enum { FAR = 1 << 20, NOT_A_NUMBER = 1 << 30 };

#define POWER_OF_2(power) ((Real){1ull << 63, power, false})
#define ZERO ((Real){0, -FAR, false})
#define ONE POWER_OF_2(0)
#define INFINITE POWER_OF_2(FAR)
#define INVALID POWER_OF_2(NOT_A_NUMBER)
#define QUARTER_PI ((Real){0xc90fdaa22168c235, -1, false})
#define LN2 ((Real){0xb17217f7d1cf79ac, -1, false})
#define LN10 ((Real){0x935d8dddaaa8ac17, 1, false})
#define LOG2_E ((Real){0xb8aa3b295c17f0bc, 0, false})
#define LOG10_E ((Real){0xde5bd8a937287195, -2, false})
#define LOG2_10 ((Real){0xd49a784bcd1b8afe, 1, false})
// The high parts have 48 bits, so that their products with an exponent are exact.
#define LN2_HIGH ((Real){0xb17217f7d1cf0000, -1, false})
#define LN2_LOW ((Real){0xf35793c7673007e6, -50, false})
#define LOG10_2_HIGH ((Real){0x9a209a84fbcf0000, -2, false})
#define LOG10_2_LOW ((Real){0xf7988f8959ac0b7d, -50, false})

#define add __trilane_real_add
#define multiply __trilane_real_multiply
#define divide __trilane_real_divide
#define square_root __trilane_real_root
#define series __trilane_real_series

Real add(Real left, Real right);
Real multiply(Real left, Real right);
Real divide(Real left, Real right);
Real square_root(Real x);

typedef enum { EXPONENTIAL, SINE, COSINE, LOGARITHM, ARCTANGENT } Series;

// The sum of a power series that starts with 1, for |x| < 1. If `rough`, it has only 29 good bits.
Real series(Series which, Real x, bool rough);

Real __trilane_real_from_f64(double value);
Real __trilane_real_from_f32(float value);
double __trilane_real_to_f64(Real x);
float __trilane_real_to_f32(Real x);

INLINE Real with_sign(Real x, bool negative) { return x.negative = negative, x; }
INLINE Real negated(Real x) { return with_sign(x, !x.negative); }
INLINE Real absolute(Real x) { return with_sign(x, false); }
INLINE Real scaled(Real x, int power) { return x.exponent += power, x; }
INLINE Real subtract(Real left, Real right) { return add(left, negated(right)); }
INLINE bool is_infinite(Real x) { return x.exponent > FAR / 2; }
INLINE bool is_invalid(Real x) { return x.exponent == NOT_A_NUMBER; }

INLINE bool is_larger(Real left, Real right) {
    return left.exponent != right.exponent ? left.exponent > right.exponent : left.significand > right.significand;
}

INLINE Real make_real(uint64_t significand, int exponent, bool negative) {
    if (!significand) return with_sign(ZERO, negative);
    Number number = normalized(exponent, significand);
    return (Real){number.significand, number.exponent, negative};
}

INLINE Real from_int(int value) { return make_real((uint32_t)__builtin_abs(value), 63, value < 0); }

// The nearest integer, for |x| < 2^30.
INLINE int nearest(Real x) {
    int size = x.exponent < -1 ? 0 : (((uint32_t)(x.significand >> 32) >> (30 - x.exponent)) + 1) >> 1;
    return x.negative ? -size : size;
}

// The general forms of the functions in quick.c.
float __trilane_sinf(float), __trilane_cosf(float), __trilane_expf(float), __trilane_exp2f(float);
float __trilane_logf(float), __trilane_log2f(float), __trilane_log10f(float), __trilane_powf(float, float);

// Defines `name` and `name##f` by an expression in `x`, which is never a NaN, and `rough`.
#define UNARY(name, ...) NAMED(name, name##f, true, __VA_ARGS__)
#define BEHIND_QUICK(name, ...) NAMED(name, __trilane_##name##f, false, __VA_ARGS__)
#define NAMED(name, single, is_rough, ...)                                                                           \
    OUT_OF_LINE Real name##_of(Real x, __attribute__((unused)) bool rough) {  \
        return is_invalid(x) ? x : (__VA_ARGS__);                                                  \
    }                                                                                              \
    double name(double x) { return __trilane_real_to_f64(name##_of(__trilane_real_from_f64(x), false)); } \
    float single(float x) { return __trilane_real_to_f32(name##_of(__trilane_real_from_f32(x), is_rough)); }

// The same for a function of two operands, which must look for NaNs itself.
#define BINARY(name, single, is_rough, function)                                                   \
    double name(double x, double y) {                                                              \
        return __trilane_real_to_f64(function(__trilane_real_from_f64(x), __trilane_real_from_f64(y), false)); \
    }                                                                                              \
    float single(float x, float y) {                                                               \
        return __trilane_real_to_f32(function(__trilane_real_from_f32(x), __trilane_real_from_f32(y), is_rough)); \
    }
