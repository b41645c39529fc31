// Exponentials, logarithms, and the powers, hyperbolic and error functions that are built from them.
#include "real.h"

// Past 2^LARGE, an exponent overflows or underflows every format.
enum { LARGE = 12, LARGEST_PRODUCT = 64 };

INLINE Real beyond_range(Real exponent) { return exponent.negative ? ZERO : INFINITE; }

// e^x - 1, for |x| < 0.35.
OUT_OF_LINE Real small_expm1(Real x, bool rough) { return multiply(x, series(EXPONENTIAL, x, rough)); }

// 2^power * e^x, likewise.
OUT_OF_LINE Real grown(int power, Real x, bool rough) { return scaled(add(ONE, small_expm1(x, rough)), power); }

OUT_OF_LINE Real without(Real x, int count, Real high, Real low) {
    Real times = from_int(-count);
    return add(add(x, multiply(times, high)), multiply(times, low));
}

OUT_OF_LINE Real exponential(Real x, bool rough) {
    if (x.exponent >= LARGE) return beyond_range(x);
    int power = nearest(multiply(x, LOG2_E));
    return grown(power, power ? without(x, power, LN2_HIGH, LN2_LOW) : x, rough);
}

// 2^(exact + rest)
OUT_OF_LINE Real binary_exponential(Real exact, Real rest, bool rough) {
    Real sum = add(exact, rest);
    if (sum.exponent >= LARGE) return beyond_range(sum);
    int power = nearest(sum);
    return grown(power, multiply(add(add(exact, from_int(-power)), rest), LN2), rough);
}

INLINE Real decimal_exponential(Real x, bool rough) {
    if (x.exponent >= LARGE) return beyond_range(x);
    int power = nearest(multiply(x, LOG2_10));
    return grown(power, multiply(without(x, power, LOG10_2_HIGH, LOG10_2_LOW), LN10), rough);
}

OUT_OF_LINE Real less_one(Real x, bool rough) {
    return x.exponent < -2 ? small_expm1(x, rough) : subtract(exponential(x, rough), ONE);
}

// ln(1 + x), for 1 + x between the roots of 1/2 and 2.
OUT_OF_LINE Real small_log1p(Real x, bool rough) {
    Real ratio = divide(x, add(x, POWER_OF_2(1)));
    return scaled(multiply(ratio, series(LOGARITHM, multiply(ratio, ratio), rough)), 1);
}

// The power of 2 that is nearest to `x`.
INLINE int octave(Real x) { return x.exponent + (x.significand >> 32 > 0xb504f333); }

// ln(|x| / 2^octave(x))
OUT_OF_LINE Real log_within_octave(Real x, bool rough) {
    return small_log1p(subtract(scaled(absolute(x), -octave(x)), ONE), rough);
}

// The logarithm in a base, given those of 2 and e.
OUT_OF_LINE Real logarithm(Real x, Real of_2, Real of_e, bool rough) {
    if (!x.significand) return negated(INFINITE);
    if (x.negative || is_infinite(x)) return x.negative ? negated(INVALID) : x;
    return add(multiply(from_int(octave(x)), of_2), multiply(log_within_octave(x, rough), of_e));
}

OUT_OF_LINE Real log_of_successor(Real x, bool rough) {
    return x.exponent < -2 ? small_log1p(x, rough) : logarithm(add(x, ONE), LN2, ONE, rough);
}

BEHIND_QUICK(exp, exponential(x, rough))
BEHIND_QUICK(exp2, binary_exponential(x, ZERO, rough))
UNARY(exp10, decimal_exponential(x, rough))
UNARY(expm1, less_one(x, rough))
BEHIND_QUICK(log, logarithm(x, LN2, ONE, rough))
BEHIND_QUICK(log2, logarithm(x, ONE, LOG2_E, rough))
BEHIND_QUICK(log10, logarithm(x, add(LOG10_2_HIGH, LOG10_2_LOW), LOG10_E, rough))
UNARY(log1p, log_of_successor(x, rough))

INLINE Real whole_power(Real x, int count) {
    Real product = ONE;
    for (int rest = __builtin_abs(count); rest; rest >>= 1) {
        if (rest & 1) product = multiply(product, x);
        if (rest > 1) x = multiply(x, x);
    }
    return count < 0 ? divide(ONE, product) : product;
}

OUT_OF_LINE Real power(Real x, Real y, bool rough) {
    bool is_unit = x.exponent == 0 && x.significand == ONE.significand;
    if (!y.significand || (is_unit && !x.negative)) return ONE;
    if (is_invalid(x) || is_invalid(y)) return is_invalid(x) ? x : y;
    // The bit of `y` that counts 1, and those below it.
    uint64_t fraction = y.exponent < 0 ? 1 : y.exponent > 63 ? 0 : y.significand << y.exponent;
    bool is_whole = fraction << 1 == 0, negative = x.negative && is_whole && fraction;
    if (!x.significand || is_infinite(x)) return with_sign(is_infinite(x) == y.negative ? ZERO : INFINITE, negative);
    if (x.negative && !is_whole) return negated(INVALID);
    if (is_whole && !is_larger(y, from_int(LARGEST_PRODUCT))) return whole_power(x, nearest(y));
    Real rest = multiply(y, multiply(log_within_octave(x, false), LOG2_E));
    return with_sign(binary_exponential(multiply(y, from_int(octave(x))), rest, rough), negative);
}

BINARY(pow, __trilane_powf, false, power)

INLINE Real cube_root(Real x, bool rough) {
    int power = (octave(x) + 3001) / 3 - 1000;
    Real rest = add(log_within_octave(x, rough), multiply(from_int(octave(x) - 3 * power), LN2));
    return with_sign(grown(power, divide(rest, from_int(3)), rough), x.negative);
}

UNARY(cbrt, !x.significand || is_infinite(x) ? x : cube_root(x, rough))

INLINE Real hyperbolic_sine(Real size, bool rough) {
    Real growth = less_one(size, rough);
    return scaled(add(growth, divide(growth, add(growth, ONE))), -1);
}

INLINE Real hyperbolic_cosine(Real size, bool rough) {
    Real growth = exponential(size, rough);
    return scaled(add(growth, divide(ONE, growth)), -1);
}

INLINE Real hyperbolic_tangent(Real size, bool rough) {
    Real growth = less_one(scaled(size, 1), rough);
    return divide(growth, add(growth, POWER_OF_2(1)));
}

INLINE Real area_sine(Real size, bool rough) {
    Real square = multiply(size, size);
    return log_of_successor(add(size, divide(square, add(ONE, square_root(add(ONE, square))))), rough);
}

INLINE Real area_cosine(Real x, bool rough) {
    Real excess = subtract(x, ONE);
    if (excess.negative) return negated(INVALID);
    return log_of_successor(add(excess, square_root(multiply(excess, add(x, ONE)))), rough);
}

INLINE Real area_tangent(Real size, bool rough) {
    Real gap = subtract(ONE, size);
    if (gap.negative || !gap.significand) return gap.negative ? INVALID : INFINITE;
    return scaled(log_of_successor(divide(scaled(size, 1), gap), rough), -1);
}

UNARY(sinh, with_sign(hyperbolic_sine(absolute(x), rough), x.negative))
UNARY(cosh, hyperbolic_cosine(absolute(x), rough))
UNARY(tanh, with_sign(hyperbolic_tangent(absolute(x), rough), x.negative))
UNARY(asinh, with_sign(area_sine(absolute(x), rough), x.negative))
UNARY(acosh, area_cosine(x, rough))
UNARY(atanh, with_sign(area_tangent(absolute(x), rough), x.negative))

#define ONE_OVER_ROOT_PI ((Real){0x906eba8214db688d, -1, false})
// Below this the series for erf is used, and from it on the continued fraction for erfc.
#define ERROR_SPLIT ((Real){3ull << 62, 0, false})
enum { FRACTION_DEPTH = 130 };

// e^(-x^2) / sqrt(pi). The square of the high half is exact, so large arguments lose nothing.
OUT_OF_LINE Real bell(Real size) {
    Real high = {size.significand >> 32 << 32, size.exponent, false};
    Real exact = multiply(high, high), rest = multiply(subtract(size, high), add(size, high));
    Real both = multiply(exponential(negated(exact), false), exponential(negated(rest), false));
    return multiply(both, ONE_OVER_ROOT_PI);
}

// erf, from a series whose terms are all positive.
OUT_OF_LINE Real near_error(Real size) {
    Real step = scaled(multiply(size, size), 1), term = size, sum = size;
    for (int odd = 3; term.exponent > sum.exponent - 64; odd += 2) {
        term = divide(multiply(term, step), from_int(odd));
        sum = add(sum, term);
    }
    return scaled(multiply(sum, bell(size)), 1);
}

// erfc, from Laplace's continued fraction.
OUT_OF_LINE Real far_complement(Real size) {
    if (size.exponent >= LARGE / 2) return ZERO;
    Real below = size;
    for (int level = FRACTION_DEPTH >> size.exponent; level > 0; level--)
        below = add(size, divide(scaled(from_int(level), -1), below));
    return divide(bell(size), below);
}

OUT_OF_LINE Real error(Real x) {
    Real size = absolute(x);
    if (!x.significand) return x;
    return with_sign(is_larger(ERROR_SPLIT, size) ? near_error(size) : subtract(ONE, far_complement(size)), x.negative);
}

UNARY(erf, error(x))
UNARY(erfc, x.negative || is_larger(ERROR_SPLIT, x) ? subtract(ONE, error(x)) : far_complement(x))
