/* The builtins of Nyuzi's own clang, for a stock one. Every C file starts with this header. */
#pragma once
#ifndef __ASSEMBLER__

/* With -flax-vector-conversions=all these convert to and from any vector of 64 bytes. */
typedef int __veci16 __attribute__((__vector_size__(64)));
typedef unsigned __vecu16 __attribute__((__vector_size__(64)));
typedef float __vecf16 __attribute__((__vector_size__(64)));

#if __clang_major__ < 15
/* There are no vectors of bits yet, so trilane's intrinsics take a mask as a number too. */
typedef unsigned short __lanes16;
#define __NYUZI_BITS ((__veci16){1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768})
#define __NYUZI_LANES(mask) (mask)
#define __NYUZI_SPREAD(mask) ((__NYUZI_BITS & (int)(mask)) != 0)
#define __NYUZI_MASK(test) (unsigned short)__builtin_reduce_xor((test) & __NYUZI_BITS)
#else
#ifdef __cplusplus
typedef bool __lanes16 __attribute__((__ext_vector_type__(16)));
#else
typedef _Bool __lanes16 __attribute__((__ext_vector_type__(16)));
#endif
#define __NYUZI_LANES(mask) __builtin_bit_cast(__lanes16, mask)
#define __NYUZI_SPREAD(mask) (-__builtin_convertvector(__NYUZI_LANES(mask), __veci16))
#define __NYUZI_MASK(test) __builtin_bit_cast(unsigned short, __builtin_convertvector(test, __lanes16))
#endif

#define __NYUZI_LLVM(name) __asm__("llvm.nyuzi.__builtin_nyuzi_" #name)
#define __NYUZI_INLINE static __inline__ __attribute__((__always_inline__, __nodebug__))

int __builtin_nyuzi_read_control_reg(int) __NYUZI_LLVM(read_control_reg);
void __builtin_nyuzi_write_control_reg(int, int) __NYUZI_LLVM(write_control_reg);

/* A mask is an `unsigned short` in C, and a vector of 16 bits in the IR. */
#define __NYUZI_LANE_TYPE(t, vector)                                                                      \
    vector __builtin_nyuzi_shuffle##t(vector, __veci16) __NYUZI_LLVM(shuffle##t) __attribute__((__const__)); \
    vector __builtin_nyuzi_gather_load##t(__veci16) __NYUZI_LLVM(gather_load##t);                         \
    void __builtin_nyuzi_scatter_store##t(__veci16, vector) __NYUZI_LLVM(scatter_store##t);               \
    vector __nyuzi_gather##t(__veci16, __lanes16) __NYUZI_LLVM(gather_load##t##_masked);                  \
    void __nyuzi_scatter##t(__veci16, vector, __lanes16) __NYUZI_LLVM(scatter_store##t##_masked);         \
    void __nyuzi_store##t(volatile void *, vector, __lanes16) __NYUZI_LLVM(block_store##t##_masked);      \
    __NYUZI_INLINE vector __builtin_nyuzi_gather_load##t##_masked(__veci16 __at, unsigned short __mask) { \
        return __nyuzi_gather##t(__at, __NYUZI_LANES(__mask));                                            \
    }                                                                                                     \
    __NYUZI_INLINE void __builtin_nyuzi_scatter_store##t##_masked(__veci16 __at, vector __value,          \
                                                                  unsigned short __mask) {                \
        __nyuzi_scatter##t(__at, __value, __NYUZI_LANES(__mask));                                         \
    }                                                                                                     \
    __NYUZI_INLINE void __builtin_nyuzi_block_store##t##_masked(volatile void *__at, vector __value,      \
                                                                unsigned short __mask) {                  \
        __nyuzi_store##t(__at, __value, __NYUZI_LANES(__mask));                                           \
    }                                                                                                     \
    /* Clang's optimiser makes one `select` of this. */                                                   \
    __NYUZI_INLINE vector __builtin_nyuzi_vector_mix##t(unsigned short __mask, vector __set, vector __clear) { \
        __veci16 __chosen = __NYUZI_SPREAD(__mask);                                                       \
        return (vector)(((__veci16)__set & __chosen) | ((__veci16)__clear & ~__chosen));                  \
    }

__NYUZI_LANE_TYPE(i, __veci16)
__NYUZI_LANE_TYPE(f, __vecf16)

#define __NYUZI_COMPARE(name, vector, relation)                                                  \
    __NYUZI_INLINE unsigned short __builtin_nyuzi_mask_cmp##name(vector __left, vector __right) { \
        return __NYUZI_MASK(__left relation __right);                                             \
    }
#define __NYUZI_ORDER(prefix, vector)                                         \
    __NYUZI_COMPARE(prefix##gt, vector, >) __NYUZI_COMPARE(prefix##ge, vector, >=) \
    __NYUZI_COMPARE(prefix##lt, vector, <) __NYUZI_COMPARE(prefix##le, vector, <=)

__NYUZI_COMPARE(i_eq, __veci16, ==)
__NYUZI_COMPARE(i_ne, __veci16, !=)
__NYUZI_COMPARE(f_eq, __vecf16, ==)
__NYUZI_COMPARE(f_ne, __vecf16, !=)
__NYUZI_ORDER(i_s, __veci16)
__NYUZI_ORDER(i_u, __vecu16)
__NYUZI_ORDER(f_, __vecf16)

#endif
