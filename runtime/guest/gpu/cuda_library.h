// The C library as device code sees it, and CUDA's additions to its maths.
#pragma once
#include <bits/math_functions.h>
#include <stddef.h>

#if __has_include(<features.h>)
// The host's headers declare functions for the host alone. These come first, so that `std` gets them too.
#define __LIBRARY static __device__ __forceinline__ __attribute__((nodebug))
#define __FOR_DEVICE(name, Result, Double, Float, arguments)                  \
    __LIBRARY Result(double) name Double { return __builtin_##name arguments; } \
    __LIBRARY Result(float) name##f Float { return __builtin_##name##f arguments; }
#define __SAME(T) T
#define __INT(T) int
#define __LONG(T) long
#define __LONG_LONG(T) long long
#define __OF_ONE(name, Result) __FOR_DEVICE(name, Result, (double x), (float x), (x))
#define __DEVICE_UNARY(name) __OF_ONE(name, __SAME)
#define __DEVICE_BINARY(name) __FOR_DEVICE(name, __SAME, (double x, double y), (float x, float y), (x, y))
#if !__has_builtin(__builtin_exp10)
extern "C" __device__ double __builtin_exp10(double) __asm__("exp10");
extern "C" __device__ float __builtin_exp10f(float) __asm__("exp10f");
#endif
__MATH_UNARY(__DEVICE_UNARY) __MATH_BINARY(__DEVICE_BINARY)
__OF_ONE(ilogb, __INT) __OF_ONE(lround, __LONG) __OF_ONE(lrint, __LONG) __OF_ONE(llround, __LONG_LONG) __OF_ONE(llrint, __LONG_LONG)
__FOR_DEVICE(fma, __SAME, (double x, double y, double z), (float x, float y, float z), (x, y, z))
__FOR_DEVICE(ldexp, __SAME, (double x, int n), (float x, int n), (x, n))
__FOR_DEVICE(scalbn, __SAME, (double x, int n), (float x, int n), (x, n))
__FOR_DEVICE(frexp, __SAME, (double x, int *n), (float x, int *n), (x, n))
__FOR_DEVICE(modf, __SAME, (double x, double *whole), (float x, float *whole), (x, whole))
__FOR_DEVICE(remquo, __SAME, (double x, double y, int *n), (float x, float y, int *n), (x, y, n))
__LIBRARY float frexp(float x, int *n) { return frexpf(x, n); }
__LIBRARY float modf(float x, float *whole) { return modff(x, whole); }
__LIBRARY float remquo(float x, float y, int *n) { return remquof(x, y, n); }
__LIBRARY int abs(int x) { return __builtin_abs(x); }
__LIBRARY long abs(long x) { return __builtin_labs(x); }
__LIBRARY long long abs(long long x) { return __builtin_llabs(x); }
__LIBRARY long labs(long x) { return abs(x); }
__LIBRARY long long llabs(long long x) { return abs(x); }
__LIBRARY void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__LIBRARY void *memmove(void *to, const void *from, size_t bytes) { return __builtin_memmove(to, from, bytes); }
__LIBRARY void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
extern "C" {
__device__ int printf(const char *, ...);
__device__ int puts(const char *);
__device__ void *malloc(size_t);
__device__ void free(void *);
__device__ int memcmp(const void *, const void *, size_t);
__device__ int strcmp(const char *, const char *);
__device__ size_t strlen(const char *);
__device__ __attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned, const char *);
}
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#else
#pragma clang force_cuda_host_device begin
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#pragma clang force_cuda_host_device end
#include <limits.h>
#include <time.h>
#endif

#pragma clang force_cuda_host_device begin
#define __ORDERED(R, A, B)                                                    \
    inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; }              \
    inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define __SIGNED_OR_NOT(T)                                                    \
    __ORDERED(T, T, T) __ORDERED(unsigned T, unsigned T, unsigned T)          \
    __ORDERED(unsigned T, T, unsigned T) __ORDERED(unsigned T, unsigned T, T)
__SIGNED_OR_NOT(int) __SIGNED_OR_NOT(long) __SIGNED_OR_NOT(long long)
#define __FLOATING(R, A, B, suffix)                                           \
    inline R min(A a, B b) { return __builtin_fmin##suffix(a, b); }           \
    inline R max(A a, B b) { return __builtin_fmax##suffix(a, b); }
__FLOATING(float, float, float, f) __FLOATING(double, double, double, )
__FLOATING(double, float, double, ) __FLOATING(double, double, float, )

// As templates, these give way to the functions of a C library that has them.
#define __ADDED(name, T, value) template <int = 0> T name(T x) { return value; }
__ADDED(rsqrt, double, 1 / __builtin_sqrt(x)) __ADDED(rsqrtf, float, 1 / __builtin_sqrtf(x))
__ADDED(rcbrt, double, 1 / cbrt(x)) __ADDED(rcbrtf, float, 1 / cbrtf(x))
__ADDED(normcdf, double, erfc(-x * M_SQRT1_2) / 2) __ADDED(normcdff, float, normcdf((double)x))
template <int = 0> double sinpi(double x) {
    double r = remainder(x, 2.0), folded = fabs(r) > 0.5 ? copysign(1.0, r) - r : r;
    return folded == 0 ? copysign(0.0, x) : sin(folded * M_PI);
}
__ADDED(cospi, double, sin((0.5 - fabs(remainder(x, 2.0))) * M_PI))
__ADDED(sinpif, float, sinpi((double)x)) __ADDED(cospif, float, cospi((double)x))
template <int = 0> void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
template <int = 0> void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
template <int = 0> void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline float fdividef(float x, float y) { return x / y; }

// An integer argument must not make a call ambiguous.
template <class> struct __only_float {};
template <> struct __only_float<float> { typedef float type; };
#define __FOR_FLOAT(name) template <class T> typename __only_float<T>::type name(T x) { return name##f(x); }
#if __has_include(<features.h>)
__FOR_FLOAT(exp10)
#endif
__FOR_FLOAT(rsqrt) __FOR_FLOAT(rcbrt) __FOR_FLOAT(sinpi) __FOR_FLOAT(cospi) __FOR_FLOAT(normcdf)
#pragma clang force_cuda_host_device end
