// The maths functions whose types depend on the ABI. The others are in maths/.
#include <math.h>

#define TO_INTEGER(name)                                 \
    long l##name(double x) { return name(x); }           \
    long l##name##f(float x) { return name##f(x); }      \
    long long ll##name(double x) { return name(x); }     \
    long long ll##name##f(float x) { return name##f(x); }
TO_INTEGER(round)
TO_INTEGER(rint)

void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }

#if __SIZEOF_DOUBLE__ == 4
#define UNARY(name) double name(double x) { return name##f(x); }
#define BINARY(name) double name(double x, double y) { return name##f(x, y); }
__MATH_UNARY(UNARY)
__MATH_BINARY(BINARY)

double fma(double x, double y, double z) { return fmaf(x, y, z); }
double frexp(double x, int *exponent) { return frexpf(x, exponent); }
double ldexp(double x, int power) { return ldexpf(x, power); }
double scalbn(double x, int power) { return ldexpf(x, power); }
double modf(double x, double *whole) { return modff(x, (float *)whole); }
#endif
