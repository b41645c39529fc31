// Neither library rounds every result correctly, so the last digits are left out.
#define _GNU_SOURCE
#include <math.h>
#include <stdlib.h>

#include "random.h"

#define ROW(name) {#name, name, name##f}

static const struct { const char *name; double (*wide)(double); float (*narrow)(float); } unary[] = {
    ROW(sin), ROW(cos), ROW(tan), ROW(asin), ROW(acos), ROW(atan), ROW(sinh), ROW(cosh), ROW(tanh),
    ROW(asinh), ROW(acosh), ROW(atanh), ROW(exp), ROW(exp2), ROW(exp10), ROW(expm1), ROW(log),
    ROW(log2), ROW(log10), ROW(log1p), ROW(cbrt), ROW(sqrt), ROW(fabs), ROW(floor), ROW(nearbyint),
    ROW(erf), ROW(erfc),
};

static const struct { const char *name; double (*wide)(double, double); float (*narrow)(float, float); } binary[] = {
    ROW(pow), ROW(atan2), ROW(hypot), ROW(fmod), ROW(remainder), ROW(fdim), ROW(copysign), ROW(nextafter),
};

static const double special[] = {0, -0.0, 1, -1, 0.5, -2, 3, 1000, INFINITY, -INFINITY, NAN};

static double operand(unsigned turn) {
    if (turn < COUNT(special)) return special[turn];
    return below(4) ? ldexp((int)random_bits(), (int)below(8) - 34) : random_double();
}

static void show(const char *name, double x, double y, double wide, float narrow) {
    printf("%s %a %a: %.12g %.3g\n", name, x, y, isnan(wide) ? NAN : wide, isnan(narrow) ? NAN : narrow);
}

// A complex number with an infinite part is infinite, whatever its other part.
static void show_complex(double _Complex z) {
    if (isinf(__real__ z) || isinf(__imag__ z)) printf("infinite ");
    else if (z != z) printf("nan ");
    else printf("%.5g%+.5gi ", __real__ z + 0, __imag__ z + 0);
}

int main(void) {
    for (unsigned turn = 0; turn < 300; turn++) {
        double parts[4];
        for (int at = 0; at < 4; at++) parts[at] = special[below(COUNT(special))];
        double _Complex x = __builtin_complex(parts[0], parts[1]), y = __builtin_complex(parts[2], parts[3]);
        show_complex(x * y), show_complex(x / y);
        show_complex((float _Complex)x * (float _Complex)y), show_complex((float _Complex)x / (float _Complex)y);
        if (turn == 9) srand48(-9), srandom(turn);
        printf("%a ", drand48());
        printf("%ld %ld\n", lrand48(), random());
    }
    for (unsigned turn = 0; turn < COUNT(special) + ROUNDS / 10; turn++) {
        for (unsigned at = 0; at < COUNT(unary); at++) {
            double x = operand(turn);
            show(unary[at].name, x, 0, unary[at].wide(x), unary[at].narrow(x));
        }
        for (unsigned at = 0; at < 3 * COUNT(binary); at++) {
            double x = operand(turn), y = operand(below(2 * COUNT(special)));
            if (!isnan(x) || !isnan(y)) show(binary[at / 3].name, x, y, binary[at / 3].wide(x, y), binary[at / 3].narrow(x, y));
        }
        int power;
        double x = operand(turn), whole, fraction = frexp(x, &power), rest = modf(x, &whole);
        printf("%a %d %a %a %a\n", fraction, power, whole, rest, ldexp(x, (int)below(2200) - 1100));
    }
    volatile double ten = 10, half = 0.5;
    printf("%a %a %a %a %ld\n", pow(ten, 15), pow(ten * ten, half), log10(ten * 100), exp2(ten), lround(-5 * half));
}
