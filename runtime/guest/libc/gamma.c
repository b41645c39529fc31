// The gamma functions, and those of <math.h> that only take a float apart.
#include <limits.h>
#include <math.h>

#include "internal.h"

// With a 32-bit `double`, math.c makes the functions of one argument from those for `float`.
#if __SIZEOF_DOUBLE__ == 4
#define BOTH(name, own) float name##f(float x) { return own(x); }
#else
#define BOTH(name, own) double name(double x) { return own(x); } float name##f(float x) { return own(x); }
#endif

// Stirling's series is exact to the last digit from here on.
enum { LARGE = 12 };

// What the logarithm of gamma has beyond that of Stirling's formula.
static double excess(double x) {
    double r = 1 / (x * x), tail = 1. / 1188 + r * (-691. / 360360 + r / 156);
    return (1. / 12 + r * (-1. / 360 + r * (1. / 1260 + r * (-1. / 1680 + r * tail)))) / x;
}

static double sine_of_half_turns(double x) {
    double turn = remainder(x, 2);
    return sin((fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn) * M_PI);
}

static double gamma(double x) {
    if (x == 0 || x != x) return 1 / x;
    if (x > 172) return INFINITY;
    if (x < 0) return x == floor(x) ? NAN : M_PI / (-x * sine_of_half_turns(x)) / gamma(-x);
    double product = 1;
    if (x == floor(x) && x < 24) {
        while (--x > 1) product *= x;
        return product;
    }
    double shifted = x, steps = 0;
    for (; shifted < LARGE; shifted = x + ++steps) product *= shifted;
    // The last term makes up for the rounding of `shifted`.
    double root = pow(shifted, shifted / 2 - 0.25), rest = excess(shifted) + (x - (shifted - steps)) * log(shifted);
    return root * exp(-shifted) * 2.50662827463100050242 * exp(rest) * root / product;
}

static double log_gamma(double x) {
    if (isinf(x) || (x <= 0 && x == floor(x))) return INFINITY;
    if (fabs(x) < 1e-17) return -log(fabs(x));
    if (fabs(x) < LARGE) return log(fabs(gamma(x)));
    if (x < 0) return log(M_PI / fabs(x * sine_of_half_turns(x))) - log_gamma(-x);
    return (x - 0.5) * (log(x) - 1) + 0.41893853320467274178 + excess(x);
}

static double exponent_of(double x) {
    int exponent;
    return x == 0 ? -INFINITY : isfinite(x) ? (frexp(x, &exponent), exponent - 1) : fabs(x);
}

BOTH(tgamma, gamma)
BOTH(lgamma, log_gamma)
BOTH(logb, exponent_of)

int ilogb(double x) { return x == 0 || x != x ? FP_ILOGB0 : isinf(x) ? INT_MAX : (int)exponent_of(x); }
int ilogbf(float x) { return ilogb(x); }

double remquo(double x, double y, int *quotient) {
    double near = isinf(8 * y) ? x : fmod(x, 8 * y), count = rint(near / y - remainder(near, y) / y);
    *quotient = count == count ? (int)count : 0;
    return remainder(x, y);
}

float remquof(float x, float y, int *quotient) { return remquo(x, y, quotient); }
