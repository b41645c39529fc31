// A thread's place in the grid, for a clang that comes without its GPU headers, as Zig's does.
#pragma once

// Reading a member calls its function, so the variables themselves need no storage.
#define __AXIS(query, axis)                                                                \
    static __device__ __forceinline__ __attribute__((nodebug)) unsigned __read_##axis() {  \
        return __nvvm_read_ptx_sreg_##query##_##axis();                                    \
    }                                                                                      \
    __declspec(property(get = __read_##axis)) unsigned axis;
#define __INDEX(name, query)                                \
    struct __cuda_builtin_##name##_t {                      \
        __AXIS(query, x) __AXIS(query, y) __AXIS(query, z)  \
        __device__ operator dim3() const;                   \
        __device__ operator uint3() const;                  \
    };                                                      \
    extern const __device__ __attribute__((weak)) __cuda_builtin_##name##_t name;
__INDEX(threadIdx, tid) __INDEX(blockDim, ntid) __INDEX(blockIdx, ctaid) __INDEX(gridDim, nctaid)
#undef __INDEX
#undef __AXIS

__device__ const int warpSize = 32;
