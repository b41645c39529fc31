// What CUDA gives device code: thread indices, barriers, atomics, warp functions and intrinsics.
#pragma once
#include <__clang_cuda_builtin_vars.h>

#define __DEVICE __device__ __forceinline__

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
#define __ROUNDING(mode, round)                                                                   \
    __DEVICE int __float2int_##mode(float x) {                                                    \
        return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : (int)__builtin_##round(max(x, -0x1p31f)); \
    }                                                                                             \
    __DEVICE unsigned __float2uint_##mode(float x) {                                              \
        return x >= 0x1p32f ? ~0u : (unsigned)__builtin_##round(max(x, 0.0f));                    \
    }
__ROUNDING(rn, rintf) __ROUNDING(rz, truncf) __ROUNDING(ru, ceilf) __ROUNDING(rd, floorf)
__DEVICE float __int2float_rn(int x) { return x; }
__DEVICE float __uint2float_rn(unsigned x) { return x; }
__DEVICE float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }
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

__DEVICE int __syncthreads_count(int vote) {
    __shared__ int count;
    __syncthreads();
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) count = 0;
    __syncthreads();
    if (vote) atomicAdd(&count, 1);
    __syncthreads();
    return count;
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
