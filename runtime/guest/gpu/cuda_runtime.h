// What a .cu file gets without asking: CUDA's keywords, types and basic calls, with no toolkit.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// Host and device share every device variable.
#define __managed__ __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#ifndef __CUDACC__
#define __CUDACC__
#endif

// The C library serves both sides.
#pragma clang force_cuda_host_device begin
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __VECTORS(name, T)                                                                    \
    struct name##1 { T x; };                                                                  \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                      \
    struct name##3 { T x, y, z; };                                                            \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };           \
    inline name##1 make_##name##1(T x) { return {x}; }                                        \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                        \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTORS(char, signed char) __VECTORS(uchar, unsigned char)
__VECTORS(short, short) __VECTORS(ushort, unsigned short)
__VECTORS(int, int) __VECTORS(uint, unsigned)
__VECTORS(long, long) __VECTORS(ulong, unsigned long)
__VECTORS(longlong, long long) __VECTORS(ulonglong, unsigned long long)
__VECTORS(float, float) __VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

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
inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
inline void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
inline void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline double sinpi(double x) {
    double r = remainder(x, 2.0), folded = fabs(r) > 0.5 ? copysign(1.0, r) - r : r;
    return folded == 0 ? copysign(0.0, x) : sin(folded * M_PI);
}
inline double cospi(double x) { return sin((0.5 - fabs(remainder(x, 2.0))) * M_PI); }
inline float sinpif(float x) { return sinpi((double)x); }
inline float cospif(float x) { return cospi((double)x); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf((double)x); }
inline float fdividef(float x, float y) { return x / y; }
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
namespace __libc {
__OVERLOAD_UNARY(rsqrt) __OVERLOAD_UNARY(rcbrt) __OVERLOAD_UNARY(sinpi) __OVERLOAD_UNARY(cospi) __OVERLOAD_UNARY(normcdf)
}
#pragma clang force_cuda_host_device end

#include <cuda_device.h>
#include <cuda_host.h>
