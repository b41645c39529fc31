#pragma once

/* Applies `f` to each function of one argument, and of two. */
#define __MATH_UNARY(f)                                                                          \
    f(sin) f(cos) f(tan) f(asin) f(acos) f(atan) f(sinh) f(cosh) f(tanh) f(asinh) f(acosh)       \
    f(atanh) f(exp) f(exp2) f(exp10) f(expm1) f(log) f(log2) f(log10) f(log1p) f(sqrt) f(cbrt)   \
    f(fabs) f(floor) f(ceil) f(trunc) f(round) f(rint) f(nearbyint) f(erf) f(erfc)  \
    f(tgamma) f(lgamma) f(logb)
#define __MATH_BINARY(f) f(pow) f(atan2) f(hypot) f(fmod) f(remainder) f(fmin) f(fmax) f(fdim) f(copysign) f(nextafter)
