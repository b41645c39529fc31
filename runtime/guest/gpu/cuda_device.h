// What CUDA gives device code: thread indices, barriers, atomics, warp functions and intrinsics.
#pragma once
#if __has_include(<__clang_cuda_builtin_vars.h>)
#include <__clang_cuda_builtin_vars.h>
#else
#include <bits/cuda_indices.h>
#endif

// With no lines of their own, these have their callers' in errors and profiles.
#define __DEVICE __device__ __forceinline__ __attribute__((nodebug))

#define __CONVERSIONS(name)                                                            \
    __DEVICE __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; }    \
    __DEVICE __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
__CONVERSIONS(threadIdx) __CONVERSIONS(blockIdx) __CONVERSIONS(blockDim) __CONVERSIONS(gridDim)

#define __REINTERPRET(name, To, From) __DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__REINTERPRET(__float_as_int, int, float) __REINTERPRET(__int_as_float, float, int)
__REINTERPRET(__float_as_uint, unsigned, float) __REINTERPRET(__uint_as_float, float, unsigned)
__REINTERPRET(__double_as_longlong, long long, double) __REINTERPRET(__longlong_as_double, double, long long)

__DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__DEVICE long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
__DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
__DEVICE int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
__DEVICE int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
__DEVICE unsigned __uhadd(unsigned a, unsigned b) { return ((long long)a + b) >> 1; }
__DEVICE unsigned __urhadd(unsigned a, unsigned b) { return ((long long)a + b + 1) >> 1; }
__DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
__DEVICE int __mul24(int a, int b) { return (long long)((int)(a * 256u) >> 8) * ((int)(b * 256u) >> 8); }
__DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__DEVICE unsigned __sad(int a, int b, unsigned sum) { return (unsigned)max(a, b) - min(a, b) + sum; }
__DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return max(a, b) - min(a, b) + sum; }
__DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
    return ((unsigned long long)high << 32 | low) << count % 32 >> 32;
}
__DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) {
    return ((unsigned long long)high << 32 | low) >> count % 32;
}
__DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (((unsigned long long)high << 32 | low) >> 8 * (choices >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

// What does not fit becomes the nearest integer that does, and a NaN becomes 0.
#define __TO_INTEGER(name, R, T, least, beyond, round)                                            \
    __DEVICE R name(T x) {                                                                        \
        T whole = __builtin_##round(x);                                                           \
        return x != x ? 0 : whole >= beyond ? ~(R)least : (R)max(whole, (T)least);                \
    }
#define __TO_INTEGERS(T, mode, round)                                                             \
    __TO_INTEGER(__##T##2int_##mode, int, T, -0x1p31f, 0x1p31f, round)                            \
    __TO_INTEGER(__##T##2uint_##mode, unsigned, T, 0, 0x1p32f, round)                             \
    __TO_INTEGER(__##T##2ll_##mode, long long, T, -0x1p63f, 0x1p63f, round)                       \
    __TO_INTEGER(__##T##2ull_##mode, unsigned long long, T, 0, 0x1p64f, round)
#define __ROUNDING(mode, round) __TO_INTEGERS(float, mode, round##f) __TO_INTEGERS(double, mode, round)
__ROUNDING(rn, rint) __ROUNDING(rz, trunc) __ROUNDING(ru, ceil) __ROUNDING(rd, floor)
// To a float: the nearest, or else its neighbour. `Exact` holds both that and the operand.
#define __TO_FLOAT(name, R, Bits, T, Exact)                                                       \
    __DEVICE R name##_rn(T x) { return x; }                                                       \
    __DEVICE R name##_step(T x, bool is_away) {                                                   \
        Exact near = (R)x, over = x < 0 ? x - near : near - x;                                    \
        return __builtin_bit_cast(R, __builtin_bit_cast(Bits, (R)x) + (is_away ? over < 0 : -(over > 0))); \
    }                                                                                             \
    __DEVICE R name##_rz(T x) { return name##_step(x, false); }                                   \
    __DEVICE R name##_ru(T x) { return name##_step(x, x > 0); }                                   \
    __DEVICE R name##_rd(T x) { return name##_step(x, x < 0); }
__TO_FLOAT(__int2float, float, int, int, long long) __TO_FLOAT(__uint2float, float, int, unsigned, long long)
__TO_FLOAT(__ll2float, float, int, long long, __int128) __TO_FLOAT(__ull2float, float, int, unsigned long long, __int128)
__TO_FLOAT(__ll2double, double, long, long long, __int128) __TO_FLOAT(__ull2double, double, long, unsigned long long, __int128)
__TO_FLOAT(__double2float, float, int, double, double)
__DEVICE double __int2double_rn(int x) { return x; }
__DEVICE double __uint2double_rn(unsigned x) { return x; }
__DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__DEVICE double __hiloint2double(int high, int low) { return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low); }
__DEVICE float saturate(float x) { return min(max(x, 0.0f), 1.0f); }
__DEVICE float __saturatef(float x) { return saturate(x); }
template <class T> __DEVICE T __ldg(const T *at) { return *at; }
__DEVICE void __trap() { __builtin_trap(); }

// The quick forms are as exact as the others, so that all targets agree.
__DEVICE float __expf(float x) { return expf(x); }
__DEVICE float __exp10f(float x) { return exp10f(x); }
__DEVICE float __logf(float x) { return logf(x); }
__DEVICE float __log2f(float x) { return log2f(x); }
__DEVICE float __log10f(float x) { return log10f(x); }
__DEVICE float __tanf(float x) { return tanf(x); }
__DEVICE void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__DEVICE float __sinf(float x) { return sinf(x); }
__DEVICE float __cosf(float x) { return cosf(x); }
__DEVICE float __powf(float x, float y) { return powf(x, y); }
__DEVICE float __fdividef(float x, float y) { return x / y; }
#define __ARITHMETIC(kind, T, suffix)                                      \
    __DEVICE T __##kind##add_rn(T x, T y) { return x + y; }                \
    __DEVICE T __##kind##sub_rn(T x, T y) { return x - y; }                \
    __DEVICE T __##kind##mul_rn(T x, T y) { return x * y; }                \
    __DEVICE T __##kind##div_rn(T x, T y) { return x / y; }                \
    __DEVICE T __##kind##rcp_rn(T x) { return 1 / x; }                     \
    __DEVICE T __##kind##sqrt_rn(T x) { return __builtin_sqrt##suffix(x); }
__ARITHMETIC(f, float, f) __ARITHMETIC(d, double, )
__DEVICE float __fmaf_rn(float x, float y, float z) { return __builtin_fmaf(x, y, z); }

__DEVICE double __fma_rn(double x, double y, double z) { return __builtin_fma(x, y, z); }
__DEVICE float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }

__DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__DEVICE void __threadfence() { __nvvm_membar_gl(); }
__DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

#define __ATOMIC(name, operation, T) \
    __DEVICE T atomic##name(T *at, T value) { return __atomic_##operation(at, value, __ATOMIC_RELAXED); }
#define __INTEGER_ATOMICS(T)                                                                          \
    __ATOMIC(Add, fetch_add, T) __ATOMIC(Sub, fetch_sub, T) __ATOMIC(Exch, exchange_n, T)             \
    __ATOMIC(Min, fetch_min, T) __ATOMIC(Max, fetch_max, T)                                           \
    __ATOMIC(And, fetch_and, T) __ATOMIC(Or, fetch_or, T) __ATOMIC(Xor, fetch_xor, T)                 \
    __DEVICE T atomicCAS(T *at, T expected, T value) {                                                \
        __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                              \
    }
__INTEGER_ATOMICS(int) __INTEGER_ATOMICS(unsigned)
__INTEGER_ATOMICS(long long) __INTEGER_ATOMICS(unsigned long long)
__ATOMIC(Add, fetch_add, float)
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
__ATOMIC(Add, fetch_add, double)
#endif
__DEVICE float atomicExch(float *at, float value) {
    return __int_as_float(atomicExch((int *)at, __float_as_int(value)));
}
#define __WRAPPING_ATOMIC(name, next)                                                         \
    __DEVICE unsigned atomic##name(unsigned *at, unsigned limit) {                            \
        for (unsigned old = 0, seen;; old = seen)                                             \
            if ((seen = atomicCAS(at, old, next)) == old) return old;                         \
    }
__WRAPPING_ATOMIC(Inc, old >= limit ? 0 : old + 1)
__WRAPPING_ATOMIC(Dec, old == 0 || old > limit ? limit : old - 1)

// No thread clears the count, since any of them may have exited.
__DEVICE int __syncthreads_count(int vote) {
    __shared__ unsigned count;
    unsigned before = count;
    __syncthreads();
    if (vote) atomicAdd(&count, 1);
    __syncthreads();
    return count - before;
}
__DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

__DEVICE void __syncwarp(unsigned members = ~0u) { __nvvm_bar_warp_sync(members); }
__DEVICE unsigned __ballot_sync(unsigned members, int vote) { return __nvvm_vote_ballot_sync(members, vote); }
__DEVICE int __any_sync(unsigned members, int vote) { return __nvvm_vote_any_sync(members, vote); }
__DEVICE int __all_sync(unsigned members, int vote) { return __nvvm_vote_all_sync(members, vote); }
__device__ __attribute__((convergent)) unsigned __activemask() __asm__("llvm.nvvm.activemask");

// A value of any type moves a word at a time.
#define __SHUFFLE(name, kind, last)                                                                 \
    template <class T> __DEVICE T name(unsigned members, T value, int lane, int width = warpSize) { \
        int words[(sizeof value + 3) / 4] = {};                                                     \
        __builtin_memcpy(words, &value, sizeof value);                                              \
        for (int &word : words)                                                                     \
            word = __nvvm_shfl_sync_##kind##_i32(members, word, lane, (32 - width) << 8 | last);    \
        __builtin_memcpy(&value, words, sizeof value);                                              \
        return value;                                                                               \
    }
__SHUFFLE(__shfl_sync, idx, 31) __SHUFFLE(__shfl_up_sync, up, 0)
__SHUFFLE(__shfl_down_sync, down, 31) __SHUFFLE(__shfl_xor_sync, bfly, 31)

// The forms from before `sm_70`, for the threads that are here together.
#define __IMPLICIT(name) \
    template <class T> __DEVICE T name(T value, int lane, int width = warpSize) { return name##_sync(__activemask(), value, lane, width); }
__IMPLICIT(__shfl) __IMPLICIT(__shfl_up) __IMPLICIT(__shfl_down) __IMPLICIT(__shfl_xor)
__DEVICE unsigned __ballot(int vote) { return __ballot_sync(__activemask(), vote); }
__DEVICE int __any(int vote) { return __any_sync(__activemask(), vote); }
__DEVICE int __all(int vote) { return __all_sync(__activemask(), vote); }
