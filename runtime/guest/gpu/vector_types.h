// CUDA's keywords and vector types, for .cu files and for the C and C++ beside them.
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#endif
// Host and device share every device variable.
#define __managed__ __device__
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define __EACH_VECTOR(f)                                                                                   \
    f(char, signed char) f(uchar, unsigned char) f(short, short) f(ushort, unsigned short) f(int, int)     \
    f(uint, unsigned) f(long, long) f(ulong, unsigned long) f(longlong, long long)                         \
    f(ulonglong, unsigned long long) f(float, float) f(double, double)

#define __MAKE(type, parameters, ...) \
    static __inline__ __host__ __device__ type make_##type parameters { type made = {__VA_ARGS__}; return made; }

#define __VECTORS(name, T)                                                                          \
    typedef struct name##1 { T x; } name##1;                                                        \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                            \
    typedef struct name##3 { T x, y, z; } name##3;                                                  \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
    __MAKE(name##1, (T x), x) __MAKE(name##2, (T x, T y), x, y)                                     \
    __MAKE(name##3, (T x, T y, T z), x, y, z) __MAKE(name##4, (T x, T y, T z, T w), x, y, z, w)
__EACH_VECTOR(__VECTORS)

typedef struct dim3 {
    unsigned x, y, z;
#if __cplusplus >= 201103
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
