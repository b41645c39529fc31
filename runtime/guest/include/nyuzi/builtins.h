/* The builtins of Nyuzi's own clang, for a stock one. Every C file starts with this header. */
#pragma once
#ifndef __ASSEMBLER__

typedef int __veci16 __attribute__((__ext_vector_type__(16)));
typedef unsigned __vecu16 __attribute__((__ext_vector_type__(16)));
typedef float __vecf16 __attribute__((__ext_vector_type__(16)));
#ifdef __cplusplus
typedef bool __lanes16 __attribute__((__ext_vector_type__(16)));
#else
typedef _Bool __lanes16 __attribute__((__ext_vector_type__(16)));
#endif

/* Like real builtins, these take any vector of 64 bytes for any other. */
#define __nyuzi_i(...) ((__veci16)(__VA_ARGS__))
#define __nyuzi_u(...) ((__vecu16)(__VA_ARGS__))
#define __nyuzi_f(...) ((__vecf16)(__VA_ARGS__))
#define __nyuzi_lanes(mask) __builtin_bit_cast(__lanes16, (unsigned short)(mask))
#define __nyuzi_mask(test) __builtin_bit_cast(unsigned short, __builtin_convertvector(test, __lanes16))

#define __NYUZI_INTRINSIC(result, name, ...) \
    result __nyuzi_##name(__VA_ARGS__) __asm__("llvm.nyuzi.__builtin_nyuzi_" #name)
__NYUZI_INTRINSIC(int, read_control_reg, int);
__NYUZI_INTRINSIC(void, write_control_reg, int, int);
__NYUZI_INTRINSIC(__veci16, shufflei, __veci16, __veci16) __attribute__((__const__));
__NYUZI_INTRINSIC(__vecf16, shufflef, __vecf16, __veci16) __attribute__((__const__));
__NYUZI_INTRINSIC(__veci16, gather_loadi, __veci16);
__NYUZI_INTRINSIC(__vecf16, gather_loadf, __veci16);
__NYUZI_INTRINSIC(__veci16, gather_loadi_masked, __veci16, __lanes16);
__NYUZI_INTRINSIC(__vecf16, gather_loadf_masked, __veci16, __lanes16);
__NYUZI_INTRINSIC(void, scatter_storei, __veci16, __veci16);
__NYUZI_INTRINSIC(void, scatter_storef, __veci16, __vecf16);
__NYUZI_INTRINSIC(void, scatter_storei_masked, __veci16, __veci16, __lanes16);
__NYUZI_INTRINSIC(void, scatter_storef_masked, __veci16, __vecf16, __lanes16);
__NYUZI_INTRINSIC(void, block_storei_masked, volatile void *, __veci16, __lanes16);
__NYUZI_INTRINSIC(void, block_storef_masked, volatile void *, __vecf16, __lanes16);

#define __builtin_nyuzi_read_control_reg __nyuzi_read_control_reg
#define __builtin_nyuzi_write_control_reg __nyuzi_write_control_reg

#define __builtin_nyuzi_shufflei(v, index) __nyuzi_shufflei(__nyuzi_i(v), __nyuzi_i(index))
#define __builtin_nyuzi_shufflef(v, index) __nyuzi_shufflef(__nyuzi_f(v), __nyuzi_i(index))

#define __builtin_nyuzi_gather_loadi(at) __nyuzi_gather_loadi(__nyuzi_i(at))
#define __builtin_nyuzi_gather_loadf(at) __nyuzi_gather_loadf(__nyuzi_i(at))
#define __builtin_nyuzi_gather_loadi_masked(at, m) __nyuzi_gather_loadi_masked(__nyuzi_i(at), __nyuzi_lanes(m))
#define __builtin_nyuzi_gather_loadf_masked(at, m) __nyuzi_gather_loadf_masked(__nyuzi_i(at), __nyuzi_lanes(m))
#define __builtin_nyuzi_scatter_storei(at, v) __nyuzi_scatter_storei(__nyuzi_i(at), __nyuzi_i(v))
#define __builtin_nyuzi_scatter_storef(at, v) __nyuzi_scatter_storef(__nyuzi_i(at), __nyuzi_f(v))
#define __builtin_nyuzi_scatter_storei_masked(at, v, m) \
    __nyuzi_scatter_storei_masked(__nyuzi_i(at), __nyuzi_i(v), __nyuzi_lanes(m))
#define __builtin_nyuzi_scatter_storef_masked(at, v, m) \
    __nyuzi_scatter_storef_masked(__nyuzi_i(at), __nyuzi_f(v), __nyuzi_lanes(m))
#define __builtin_nyuzi_block_storei_masked(at, v, m) __nyuzi_block_storei_masked(at, __nyuzi_i(v), __nyuzi_lanes(m))
#define __builtin_nyuzi_block_storef_masked(at, v, m) __nyuzi_block_storef_masked(at, __nyuzi_f(v), __nyuzi_lanes(m))

/* Inlining and instruction combining turn this into one `select`. */
static __inline__ __attribute__((__always_inline__)) __veci16 __nyuzi_mix(unsigned short __mask, __veci16 __set, __veci16 __clear) {
    __veci16 __chosen = -__builtin_convertvector(__nyuzi_lanes(__mask), __veci16);
    return (__set & __chosen) | (__clear & ~__chosen);
}

#define __builtin_nyuzi_vector_mixi(m, a, b) __nyuzi_mix(m, __nyuzi_i(a), __nyuzi_i(b))
#define __builtin_nyuzi_vector_mixf(m, a, b) __nyuzi_f(__nyuzi_mix(m, __nyuzi_i(__nyuzi_f(a)), __nyuzi_i(__nyuzi_f(b))))

#define __builtin_nyuzi_mask_cmpi_eq(a, b) __nyuzi_mask(__nyuzi_i(a) == __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_ne(a, b) __nyuzi_mask(__nyuzi_i(a) != __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_sgt(a, b) __nyuzi_mask(__nyuzi_i(a) > __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_sge(a, b) __nyuzi_mask(__nyuzi_i(a) >= __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_slt(a, b) __nyuzi_mask(__nyuzi_i(a) < __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_sle(a, b) __nyuzi_mask(__nyuzi_i(a) <= __nyuzi_i(b))
#define __builtin_nyuzi_mask_cmpi_ugt(a, b) __nyuzi_mask(__nyuzi_u(a) > __nyuzi_u(b))
#define __builtin_nyuzi_mask_cmpi_uge(a, b) __nyuzi_mask(__nyuzi_u(a) >= __nyuzi_u(b))
#define __builtin_nyuzi_mask_cmpi_ult(a, b) __nyuzi_mask(__nyuzi_u(a) < __nyuzi_u(b))
#define __builtin_nyuzi_mask_cmpi_ule(a, b) __nyuzi_mask(__nyuzi_u(a) <= __nyuzi_u(b))
#define __builtin_nyuzi_mask_cmpf_eq(a, b) __nyuzi_mask(__nyuzi_f(a) == __nyuzi_f(b))
#define __builtin_nyuzi_mask_cmpf_ne(a, b) __nyuzi_mask(__nyuzi_f(a) != __nyuzi_f(b))
#define __builtin_nyuzi_mask_cmpf_gt(a, b) __nyuzi_mask(__nyuzi_f(a) > __nyuzi_f(b))
#define __builtin_nyuzi_mask_cmpf_ge(a, b) __nyuzi_mask(__nyuzi_f(a) >= __nyuzi_f(b))
#define __builtin_nyuzi_mask_cmpf_lt(a, b) __nyuzi_mask(__nyuzi_f(a) < __nyuzi_f(b))
#define __builtin_nyuzi_mask_cmpf_le(a, b) __nyuzi_mask(__nyuzi_f(a) <= __nyuzi_f(b))

#endif
