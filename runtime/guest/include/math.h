/* These functions do not set `errno`. */
#pragma once
#include <bits/common.h>
#include <bits/math_functions.h>

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define math_errhandling 0

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN FP_ILOGB0
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define __DECLARE_UNARY(name) double name(double); float name##f(float);
#define __DECLARE_BINARY(name) double name(double, double); float name##f(float, float);

__BEGIN_DECLS
typedef float float_t;
typedef double double_t;

__MATH_UNARY(__DECLARE_UNARY)
__MATH_BINARY(__DECLARE_BINARY)

double fma(double, double, double);
float fmaf(float, float, float);
double frexp(double, int *);
float frexpf(float, int *);
double ldexp(double, int);
float ldexpf(float, int);
double scalbn(double, int);
float scalbnf(float, int);
double modf(double, double *);
float modff(float, float *);
int ilogb(double);
int ilogbf(float);
double remquo(double, double, int *);
float remquof(float, float, int *);
long lround(double);
long lroundf(float);
long long llround(double);
long long llroundf(float);
long lrint(double);
long lrintf(float);
long long llrint(double);
long long llrintf(float);
__END_DECLS

#ifdef __cplusplus
namespace __libc {
/* As templates, the overloads for `float` never make a call with integers ambiguous. */
template <class> struct __if_float {};
template <> struct __if_float<float> { typedef float __type; };
#define __OVERLOAD_UNARY(name) \
    template <class __T> typename __if_float<__T>::__type name(__T __x) { return name##f(__x); }
#define __OVERLOAD_BINARY(name) \
    template <class __T> typename __if_float<__T>::__type name(__T __x, __T __y) { return name##f(__x, __y); }
__MATH_UNARY(__OVERLOAD_UNARY)
__MATH_BINARY(__OVERLOAD_BINARY)

template <class __T> typename __if_float<__T>::__type fma(__T __x, __T __y, __T __z) { return fmaf(__x, __y, __z); }
template <class __T> typename __if_float<__T>::__type ldexp(__T __x, int __n) { return ldexpf(__x, __n); }
template <class __T> typename __if_float<__T>::__type scalbn(__T __x, int __n) { return scalbnf(__x, __n); }
template <class __T> typename __if_float<__T>::__type frexp(__T __x, int *__n) { return frexpf(__x, __n); }
template <class __T> typename __if_float<__T>::__type remquo(__T __x, __T __y, int *__n) { return remquof(__x, __y, __n); }
inline float modf(float __x, float *__whole) { return modff(__x, __whole); }
inline float abs(float __x) { return __builtin_fabsf(__x); }
inline double abs(double __x) { return __builtin_fabs(__x); }
template <class __T> bool isnan(__T __x) { return __builtin_isnan(__x); }
template <class __T> bool isinf(__T __x) { return __builtin_isinf(__x); }
template <class __T> bool isfinite(__T __x) { return __builtin_isfinite(__x); }
template <class __T> bool isnormal(__T __x) { return __builtin_isnormal(__x); }
template <class __T> bool signbit(__T __x) { return __builtin_signbit(__x); }
}
#else
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#endif
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
