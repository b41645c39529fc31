// Half precision. Arithmetic is done in a wider type and rounded once, which gives the exact result.
#pragma once
#include <cuda_runtime.h>

#define __HALF __host__ __device__ __forceinline__ __attribute__((nodebug))

struct __half_raw { unsigned short x; };

struct __align__(2) __half {
    unsigned short __bits;

    __half() = default;
    __HALF __half(__half_raw raw) : __bits(raw.x) {}
    template <class T, class = decltype(T() * 1.0), class = char[__is_arithmetic(T) ? 1 : -1]> __HALF __half(T value) {
        __fp16 rounded = value;
        __builtin_memcpy(&__bits, &rounded, 2);
    }
    __HALF operator float() const {
        __fp16 stored;
        __builtin_memcpy(&stored, &__bits, 2);
        return stored;
    }
    __HALF operator __half_raw() const { return {__bits}; }
};

struct __align__(4) __half2 {
    __half x, y;

    __half2() = default;
    __HALF __half2(__half x, __half y) : x(x), y(y) {}
};

typedef __half half;
typedef __half2 half2;

__HALF half __ushort_as_half(unsigned short bits) { return __half_raw{bits}; }
__HALF half __short_as_half(short bits) { return __ushort_as_half(bits); }
__HALF unsigned short __half_as_ushort(half a) { return a.__bits; }
__HALF short __half_as_short(half a) { return a.__bits; }
__HALF float __half2float(half a) { return a; }
__HALF half __float2half(float a) { return a; }
__HALF half __float2half_rn(float a) { return a; }
__HALF half __double2half(double a) { return a; }
__HALF half __int2half_rn(int a) { return a; }
__HALF half __uint2half_rn(unsigned a) { return a; }

// The nearest, or else its neighbour.
__HALF half __directed_half(float a, bool is_away) {
    float near = __builtin_fabsf(half(a)), exact = __builtin_fabsf(a);
    return __ushort_as_half(half(a).__bits + (is_away ? near < exact : -(near > exact)));
}
__HALF half __float2half_rz(float a) { return __directed_half(a, false); }
__HALF half __float2half_ru(float a) { return __directed_half(a, a > 0); }
__HALF half __float2half_rd(float a) { return __directed_half(a, a < 0); }

__HALF half2 make_half2(half x, half y) { return {x, y}; }
__HALF half2 __halves2half2(half x, half y) { return {x, y}; }
__HALF half2 __half2half2(half a) { return {a, a}; }
__HALF half2 __float2half2_rn(float a) { return {a, a}; }
__HALF half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__HALF half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
__HALF float2 __half22float2(half2 a) { return {a.x, a.y}; }
__HALF half __low2half(half2 a) { return a.x; }
__HALF half __high2half(half2 a) { return a.y; }
__HALF float __low2float(half2 a) { return a.x; }
__HALF float __high2float(half2 a) { return a.y; }
__HALF half2 __low2half2(half2 a) { return {a.x, a.x}; }
__HALF half2 __high2half2(half2 a) { return {a.y, a.y}; }
__HALF half2 __lowhigh2highlow(half2 a) { return {a.y, a.x}; }

// An operator takes two halves and nothing else, so that a half beside a number is a float.
template <class, class, class R> struct __halves {};
template <class R> struct __halves<half, half, R> { typedef R Type; };
#define __OPERATOR(R, sign) template <class A, class B> __HALF typename __halves<A, B, R>::Type operator sign(A a, B b)

#define __PAIRWISE(name, value)                                             \
    __HALF half __h##name(half a, half b) { return value; }                 \
    __HALF half2 __h##name##2(half2 a, half2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
#define __HALF_ARITHMETIC(name, sign)                                       \
    __PAIRWISE(name, (float)a sign (float)b)                                \
    __OPERATOR(half, sign) { return __h##name(a, b); }                      \
    __HALF half2 operator sign(half2 a, half2 b) { return __h##name##2(a, b); } \
    __HALF half &operator sign##=(half &a, half b) { return a = a sign b; } \
    __HALF half2 &operator sign##=(half2 &a, half2 b) { return a = a sign b; }
__HALF_ARITHMETIC(add, +) __HALF_ARITHMETIC(sub, -) __HALF_ARITHMETIC(mul, *) __HALF_ARITHMETIC(div, /)
__PAIRWISE(max, __builtin_fmaxf(a, b)) __PAIRWISE(min, __builtin_fminf(a, b))
__HALF half2 __h2div(half2 a, half2 b) { return a / b; }
__HALF half __hfma(half a, half b, half c) { return (double)(float)a * (float)b + (float)c; }
__HALF half2 __hfma2(half2 a, half2 b, half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

#define __HALF_RELATION(name, sign)                                         \
    __HALF bool __h##name(half a, half b) { return (float)a sign (float)b; } \
    __HALF half2 __h##name##2(half2 a, half2 b) { return {(float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)}; } \
    __HALF bool __hb##name##2(half2 a, half2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
__HALF_RELATION(eq, ==) __HALF_RELATION(lt, <) __HALF_RELATION(le, <=) __HALF_RELATION(gt, >) __HALF_RELATION(ge, >=) __HALF_RELATION(neu, !=)
__HALF bool __hne(half a, half b) { return __hlt(a, b) || __hgt(a, b); }
__HALF bool __hisnan(half a) { return __hneu(a, a); }
__HALF int __hisinf(half a) { return __builtin_isinf_sign((float)a); }

#define __ELEMENTWISE(one, two, value) \
    __HALF half one(half a) { return value; } __HALF half2 two(half2 a) { return {one(a.x), one(a.y)}; }
#define __HALF_MATHS(name) __ELEMENTWISE(h##name, h2##name, __builtin_##name##f(a))
__ELEMENTWISE(__hneg, __hneg2, __ushort_as_half(a.__bits ^ 0x8000)) __ELEMENTWISE(__habs, __habs2, __ushort_as_half(a.__bits & 0x7fff))
__ELEMENTWISE(operator-, operator-, __hneg(a)) __ELEMENTWISE(hrcp, h2rcp, 1 / (float)a) __ELEMENTWISE(hrsqrt, h2rsqrt, 1 / __builtin_sqrtf(a))
__HALF_MATHS(sqrt) __HALF_MATHS(exp) __HALF_MATHS(exp2) __HALF_MATHS(log) __HALF_MATHS(log2) __HALF_MATHS(log10)
__HALF_MATHS(sin) __HALF_MATHS(cos) __HALF_MATHS(floor) __HALF_MATHS(ceil) __HALF_MATHS(trunc) __HALF_MATHS(rint)

#ifdef __CUDA__
__DEVICE int __half2int_rn(half a) { return __float2int_rn(a); }
__DEVICE int __half2int_rz(half a) { return __float2int_rz(a); }

__DEVICE half2 atomicAdd(half2 *at, half2 value) {
    for (unsigned old = 0, seen;; old = seen) {
        half2 before = __builtin_bit_cast(half2, old);
        if ((seen = atomicCAS((unsigned *)at, old, __builtin_bit_cast(unsigned, before + value))) == old) return before;
    }
}

// Adding -0 leaves the neighbour as it is.
__DEVICE half atomicAdd(half *at, half value) {
    bool is_high = (size_t)at & 2;
    half2 before = atomicAdd((half2 *)(at - is_high), is_high ? half2(-0.0f, value) : half2(value, -0.0f));
    return is_high ? before.y : before.x;
}
#endif
