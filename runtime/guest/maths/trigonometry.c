// The circular functions and their inverses.
#include "real.h"

// The bits of 2 / pi, with 128 before the point.
static const uint64_t two_over_pi[] = {
    0, 0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
    0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
};

INLINE uint64_t bits_from(unsigned first) {
    const uint64_t *word = two_over_pi + first / 64;
    return word[0] << first % 64 | word[1] >> 1 >> (63 - first % 64);
}

// Takes the nearest multiple of pi / 2 from the finite `*x`, and returns how many, modulo 4. Earlier
// bits of 2 / pi would add only whole turns, so 192 of them are enough for any double.
OUT_OF_LINE unsigned reduce(Real *x) {
    if (!is_larger(*x, QUARTER_PI)) return 0;
    unsigned first = x->exponent + 63;
    Wide middle = wide_product(x->significand, bits_from(first + 64));
    uint64_t low = middle.low + wide_product(x->significand, bits_from(first + 128)).high;
    uint64_t high = x->significand * bits_from(first) + middle.high + (low < middle.low);
    unsigned quarters = ((high >> 61) + 1) >> 1;
    high = high << 2 | low >> 62, low <<= 2;
    bool is_short = high >> 63, negative = x->negative;
    if (is_short) high = ~high, low = ~low;
    int shift = __builtin_clzll(high);
    Real rest = {high << shift | low >> 1 >> (63 - shift), -shift, negative != is_short};
    *x = multiply(rest, QUARTER_PI);
    return negative ? -quarters : quarters;
}

// sin(x + quarters * pi / 2), for |x| <= pi / 4.
OUT_OF_LINE Real small_sine(Real x, unsigned quarters, bool rough) {
    Real sum = series(quarters & 1 ? COSINE : SINE, negated(multiply(x, x)), rough);
    if (!(quarters & 1)) sum = multiply(x, sum);
    return quarters & 2 ? negated(sum) : sum;
}

INLINE Real sine(Real x, unsigned quarters, bool rough) {
    quarters += reduce(&x);
    return small_sine(x, quarters, rough);
}

INLINE Real tangent(Real x, bool rough) {
    unsigned quarters = reduce(&x);
    return divide(small_sine(x, quarters, rough), small_sine(x, quarters + 1, rough));
}

BEHIND_QUICK(sin, is_infinite(x) ? negated(INVALID) : sine(x, 0, rough))
BEHIND_QUICK(cos, is_infinite(x) ? negated(INVALID) : sine(x, 1, rough))
UNARY(tan, is_infinite(x) ? negated(INVALID) : tangent(x, rough))

// The angle of the point (x, y): a multiple of pi / 4, and an arctangent of less than pi / 8.
OUT_OF_LINE Real angle(Real y, Real x, bool rough) {
    if (is_invalid(x) || is_invalid(y)) return is_invalid(x) ? x : y;
    bool is_steep = is_larger(y, x);
    Real ratio = !y.significand ? ZERO : absolute(is_steep ? divide(x, y) : divide(y, x));
    int eighths = is_larger(ratio, (Real){0xd413ull << 48, -2, false});
    if (eighths) ratio = divide(subtract(ratio, ONE), add(ratio, ONE));
    Real rest = multiply(ratio, series(ARCTANGENT, negated(multiply(ratio, ratio)), rough));
    if (is_steep) eighths = 2 - eighths, rest = negated(rest);
    if (x.negative) eighths = 4 - eighths, rest = negated(rest);
    return with_sign(eighths ? add(multiply(from_int(eighths), QUARTER_PI), rest) : rest, y.negative);
}

// The other side of a right triangle whose hypotenuse is 1.
OUT_OF_LINE Real other_side(Real x) {
    return is_larger(x, ONE) ? INVALID : absolute(square_root(multiply(subtract(ONE, x), add(ONE, x))));
}

UNARY(atan, angle(x, ONE, rough))
UNARY(asin, angle(x, other_side(x), rough))
UNARY(acos, angle(other_side(x), x, rough))
BINARY(atan2, atan2f, true, angle)

OUT_OF_LINE Real hypotenuse(Real x, Real y, __attribute__((unused)) bool rough) {
    if (x.exponent == FAR || y.exponent == FAR) return INFINITE;
    if (is_invalid(x) || is_invalid(y)) return INVALID;
    return square_root(add(multiply(x, x), multiply(y, y)));
}

BINARY(hypot, hypotf, true, hypotenuse)
