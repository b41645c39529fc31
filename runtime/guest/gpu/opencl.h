// The built-in functions of OpenCL C 1.2 that a .cl file gets. Clang's own header has the types.
#pragma once
#if __has_include(<opencl-c-base.h>)
#include <opencl-c-base.h>
#else
#include <bits/opencl_types.h>
#endif

#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ 120
#endif

#define __BUILTIN static inline __attribute__((overloadable, always_inline, nodebug))

#define __WORK_ITEM(name, query, beyond)                       \
    __BUILTIN size_t name(uint axis) {                         \
        return axis == 0   ? __nvvm_read_ptx_sreg_##query##_x() \
               : axis == 1 ? __nvvm_read_ptx_sreg_##query##_y() \
               : axis == 2 ? __nvvm_read_ptx_sreg_##query##_z() \
                           : beyond##u;                        \
    }
__WORK_ITEM(get_local_id, tid, 0) __WORK_ITEM(get_local_size, ntid, 1)
__WORK_ITEM(get_group_id, ctaid, 0) __WORK_ITEM(get_num_groups, nctaid, 1)
__BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
// A program is compiled again for the first launch that has an offset.
#ifdef __TRILANE_OFFSETS
extern __constant ulong __trilane_global_offset[3];
__BUILTIN size_t get_global_offset(uint axis) { return axis < 3 ? __trilane_global_offset[axis] : 0; }
#else
__BUILTIN size_t get_global_offset(uint axis) { return 0; }
#endif
__BUILTIN size_t get_global_id(uint axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis) + get_global_offset(axis); }
// OpenCL's host API and `trilane launch` set this. `trilane_launch` always takes three sizes, and leaves it 0.
extern __constant uint __trilane_work_dim;
__BUILTIN uint get_work_dim(void) { return __trilane_work_dim ?: get_global_size(2) > 1 ? 3 : get_global_size(1) > 1 ? 2 : 1; }

__BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }
__BUILTIN void mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_gl(); }
#define read_mem_fence mem_fence
#define write_mem_fence mem_fence

#define __ATOMIC(name, operation, T, space)                                       \
    __BUILTIN T atomic_##name(volatile space T *at, T value) { return __atomic_##operation((space T *)at, value, 0); } \
    __BUILTIN T atom_##name(volatile space T *at, T value) { return atomic_##name(at, value); }
#define __ATOMICS_IN(T, space)                                                                                \
    __ATOMIC(add, fetch_add, T, space) __ATOMIC(sub, fetch_sub, T, space) __ATOMIC(xchg, exchange_n, T, space) \
    __ATOMIC(min, fetch_min, T, space) __ATOMIC(max, fetch_max, T, space)                                     \
    __ATOMIC(and, fetch_and, T, space) __ATOMIC(or, fetch_or, T, space) __ATOMIC(xor, fetch_xor, T, space)    \
    __BUILTIN T atomic_inc(volatile space T *at) { return atomic_add(at, (T)1); }                             \
    __BUILTIN T atomic_dec(volatile space T *at) { return atomic_sub(at, (T)1); }                             \
    __BUILTIN T atomic_cmpxchg(volatile space T *at, T expected, T value) {                                   \
        return __sync_val_compare_and_swap((space T *)at, expected, value);                                   \
    }
#define __ATOMICS(T) __ATOMICS_IN(T, __global) __ATOMICS_IN(T, __local)
__ATOMICS(int) __ATOMICS(uint) __ATOMICS(long) __ATOMICS(ulong)
#define __FLOAT_EXCHANGE(space) \
    __BUILTIN float atomic_xchg(volatile space float *at, float value) { return as_float(atomic_xchg((volatile space int *)at, as_int(value))); }
__FLOAT_EXCHANGE(__global) __FLOAT_EXCHANGE(__local)
#define atom_inc atomic_inc
#define atom_dec atomic_dec
#define atom_cmpxchg atomic_cmpxchg

// Applies `f` to each length of vector, and lifts functions of scalars to them.
#define __LENGTHS(f, ...) \
    f(2, __VA_ARGS__) f(3, __VA_ARGS__) f(4, __VA_ARGS__) f(8, __VA_ARGS__) f(16, __VA_ARGS__)
#define __EACH(n, R, expression) { R##n r; for (int i = 0; i < n; i++) r[i] = expression; return r; }
#define __LIFT1(n, name, R, T) __BUILTIN R##n name(T##n a) __EACH(n, R, name(a[i]))
#define __LIFT2(n, name, R, T) __BUILTIN R##n name(T##n a, T##n b) __EACH(n, R, name(a[i], b[i]))
#define __LIFT3(n, name, T) __BUILTIN T##n name(T##n a, T##n b, T##n c) __EACH(n, T, name(a[i], b[i], c[i]))
#define __UNARY(name, R, T, body) __BUILTIN R name(T a) { return body; } __LENGTHS(__LIFT1, name, R, T)
#define __BINARY(name, T, body) __BUILTIN T name(T a, T b) { return body; } __LENGTHS(__LIFT2, name, T, T)
#define __TERNARY(name, T, body) __BUILTIN T name(T a, T b, T c) { return body; } __LENGTHS(__LIFT3, name, T)

#define __MOVES_IN(n, T, space)                                                                       \
    __BUILTIN T##n vload##n(size_t index, const space T *from) __EACH(n, T, from[index * n + i])      \
    __BUILTIN void vstore##n(T##n a, size_t index, space T *to) { for (int i = 0; i < n; i++) to[index * n + i] = a[i]; }
#define __VECTOR(n, T)                                                                                \
    __MOVES_IN(n, T, __global) __MOVES_IN(n, T, __local) __MOVES_IN(n, T, __private)                  \
    __BUILTIN T##n vload##n(size_t index, const __constant T *from) __EACH(n, T, from[index * n + i]) \
    __BUILTIN T##n min(T##n a, T b) { return min(a, (T##n)b); }                                       \
    __BUILTIN T##n max(T##n a, T b) { return max(a, (T##n)b); }                                       \
    __BUILTIN T##n clamp(T##n a, T b, T c) { return clamp(a, (T##n)b, (T##n)c); }
// A vector chooses by the top bit of each element, here and in OpenCL's own `?:`.
#define __SELECT(n, T, C) __BUILTIN T##n select(T##n a, T##n b, C##n c) { return c ? b : a; }
// `S` is the signed integer as wide as `T`.
#define __NUMBER(T, S)                                                                                \
    __BINARY(min, T, b < a ? b : a) __BINARY(max, T, a < b ? b : a)                                   \
    __TERNARY(clamp, T, min(a >= b ? a : b, c)) __LENGTHS(__VECTOR, T)                                     \
    __BUILTIN T select(T a, T b, long c) { return c ? b : a; }                                        \
    __LENGTHS(__SELECT, T, S) __LENGTHS(__SELECT, T, u##S)                                            \
    __TERNARY(bitselect, T, as_##T((S)(as_##S(a) & ~as_##S(c) | as_##S(b) & as_##S(c))))

#define __VOTES(n, T)                                                                                 \
    __BUILTIN int any(T##n a) { T r = 0; for (int i = 0; i < n; i++) r |= a[i]; return r < 0; }       \
    __BUILTIN int all(T##n a) { return !any(~a); }
__BUILTIN int any(long a) { return a < 0; }
__BUILTIN int all(long a) { return a < 0; }
__LENGTHS(__VOTES, char) __LENGTHS(__VOTES, short) __LENGTHS(__VOTES, int) __LENGTHS(__VOTES, long)

#define __INTEGER(T, S, least, most)                                                                  \
    __INTEGER_BITS(T, S, u##S)                                                                        \
    __BINARY(hadd, T, (a >> 1) + (b >> 1) + (a & b & 1)) __BINARY(rhadd, T, (a >> 1) + (b >> 1) + ((a | b) & 1)) \
    __BINARY(add_sat, T, b > 0 ? (a > most - b ? most : a + b) : (a < least - b ? least : a + b))     \
    __BINARY(sub_sat, T, b > 0 ? (a < least + b ? least : a - b) : (a > most + b ? most : a - b))
#define __INTEGER_BITS(T, S, U)                                                                       \
    __NUMBER(T, S) __UNARY(abs, U, T, a > 0 ? (U)a : -(U)a) __UNARY(popcount, T, T, __builtin_popcountl((U)a)) \
    __BUILTIN U abs_diff(T a, T b) { return (U)max(a, b) - (U)min(a, b); } __LENGTHS(__LIFT2, abs_diff, U, T) \
    __UNARY(clz, T, T, a ? __builtin_clzl((U)a) - (64 - 8 * sizeof a) : 8 * sizeof a)                 \
    __UNARY(ctz, T, T, a ? __builtin_ctzl(a) : 8 * sizeof a)                                          \
    __BINARY(rotate, T, (U)a << (b & (8 * sizeof a - 1)) | (U)a >> (-b & (8 * sizeof a - 1)))
#define __INTEGERS(f)                                                                                 \
    f(char, char, CHAR_MIN, CHAR_MAX) f(uchar, char, 0, UCHAR_MAX)                                    \
    f(short, short, SHRT_MIN, SHRT_MAX) f(ushort, short, 0, USHRT_MAX)                                \
    f(int, int, INT_MIN, INT_MAX) f(uint, int, 0, UINT_MAX)                                           \
    f(long, long, LONG_MIN, LONG_MAX) f(ulong, long, 0, ULONG_MAX)
__INTEGERS(__INTEGER)
#define __UPSAMPLE(n, T, U, Wide) __BUILTIN Wide##n upsample(T##n a, U##n b) __EACH(n, Wide, upsample(a[i], b[i]))
#define __PRODUCTS(T, Wide, least, most)                                                              \
    __BINARY(mul_hi, T, (Wide)a * b >> 8 * sizeof a) __TERNARY(mad_hi, T, mul_hi(a, b) + c)           \
    __TERNARY(mad_sat, T, (Wide)a * b + c < least ? least : (Wide)a * b + c > most ? most : (Wide)a * b + c)
#define __NARROW(T, U, Wide, least, most)                                                             \
    __PRODUCTS(T, Wide, least, most)                                                                  \
    __BUILTIN Wide upsample(T a, U b) { return (ulong)a << 8 * sizeof a | b; } __LENGTHS(__UPSAMPLE, T, U, Wide)
__NARROW(char, uchar, short, CHAR_MIN, CHAR_MAX) __NARROW(uchar, uchar, ushort, 0, UCHAR_MAX)
__NARROW(short, ushort, int, SHRT_MIN, SHRT_MAX) __NARROW(ushort, ushort, uint, 0, USHRT_MAX)
__NARROW(int, uint, long, INT_MIN, INT_MAX) __NARROW(uint, uint, ulong, 0, UINT_MAX)
__PRODUCTS(long, __int128, LONG_MIN, LONG_MAX) __PRODUCTS(ulong, unsigned __int128, 0, ULONG_MAX)
#define __WORD(T) __BINARY(mul24, T, a * b) __TERNARY(mad24, T, a * b + c)
__WORD(int) __WORD(uint)

#include <opencl_maths.h>
#include <opencl_memory.h>

#define __CONVERT_VECTOR(n, R, T) __BUILTIN R##n convert_##R##n(T##n a) { return __builtin_convertvector(a, R##n); }
#define __CONVERT(R, T) __BUILTIN R convert_##R(T a) { return a; } __LENGTHS(__CONVERT_VECTOR, R, T)
#define __CONVERT_TO(R)                                                                    \
    __CONVERT(R, char) __CONVERT(R, uchar) __CONVERT(R, short) __CONVERT(R, ushort) __CONVERT(R, int) \
    __CONVERT(R, uint) __CONVERT(R, long) __CONVERT(R, ulong) __CONVERT(R, float) __CONVERT(R, double)
__CONVERT_TO(char) __CONVERT_TO(uchar) __CONVERT_TO(short) __CONVERT_TO(ushort) __CONVERT_TO(int)
__CONVERT_TO(uint) __CONVERT_TO(long) __CONVERT_TO(ulong) __CONVERT_TO(float) __CONVERT_TO(double)

// With `_sat`, what does not fit becomes the nearest integer that does, and a NaN becomes 0.
#define __VARIANT_VECTOR(n, R, T, variant) \
    __BUILTIN R##n convert_##R##n##variant(T##n a) __EACH(n, R, convert_##R##variant(a[i]))
#define __VARIANT(R, T, variant, body) \
    __BUILTIN R convert_##R##variant(T a) { return body; } __LENGTHS(__VARIANT_VECTOR, R, T, variant)
#define __SATURATE(R, T, least, most) \
    __VARIANT(R, T, _sat, a < 0 ? ((long)a < least ? least : (R)a) : ((ulong)a > most ? most : (R)a))
#define __ROUND(R, T, mode, round) \
    __VARIANT(R, T, mode, round(a)) __VARIANT(R, T, _sat##mode, convert_##R##_sat(round(a)))
#define __FROM_FLOAT(R, T, least, most)                                                              \
    __VARIANT(R, T, _sat, a != a ? 0 : a <= (T)least ? least : a >= (T)most ? most : (R)a)           \
    __ROUND(R, T, _rte, rint) __ROUND(R, T, _rtz, trunc) __ROUND(R, T, _rtp, ceil) __ROUND(R, T, _rtn, floor)
#define __VARIANTS(R, S, ...)                                                                        \
    __SATURATE(R, char, __VA_ARGS__) __SATURATE(R, uchar, __VA_ARGS__) __SATURATE(R, ushort, __VA_ARGS__) \
    __SATURATE(R, short, __VA_ARGS__) __SATURATE(R, int, __VA_ARGS__) __SATURATE(R, uint, __VA_ARGS__) \
    __SATURATE(R, long, __VA_ARGS__) __SATURATE(R, ulong, __VA_ARGS__)                               \
    __FROM_FLOAT(R, float, __VA_ARGS__) __FROM_FLOAT(R, double, __VA_ARGS__)
__INTEGERS(__VARIANTS)

// To a float with a rounding mode: the nearest, or else its neighbour.
#define __DIRECTED(R, S)                                                                             \
    __BUILTIN R __##R##_of(ulong a, bool is_away) {                                                  \
        R r = a;                                                                                     \
        return as_##R(as_##S(r) + __correction(is_away, r < 0x1p64f && (ulong)r < a, r >= 0x1p64f || (ulong)r > a)); \
    }                                                                                                \
    __BUILTIN R __##R##_of(double a, bool is_away) {                                                 \
        R r = a;                                                                                     \
        return as_##R(as_##S(r) + __correction(is_away, r < a, r > a));                              \
    }
__DIRECTED(float, int) __DIRECTED(double, long)
#define __TOWARDS(R, T, Wide, mode, up, down) \
    __VARIANT(R, T, mode, a > 0 ? __##R##_of((Wide)a, up) : a < 0 ? -__##R##_of(-(Wide)a, down) : (R)a)
#define __TO_FLOAT(R, T, Wide)                                                                       \
    __VARIANT(R, T, _rte, a) __TOWARDS(R, T, Wide, _rtz, 0, 0) __TOWARDS(R, T, Wide, _rtp, 1, 0) __TOWARDS(R, T, Wide, _rtn, 0, 1)
__TO_FLOAT(float, int, ulong) __TO_FLOAT(float, uint, ulong) __TO_FLOAT(float, long, ulong) __TO_FLOAT(float, ulong, ulong)
__TO_FLOAT(float, double, double) __TO_FLOAT(double, long, ulong) __TO_FLOAT(double, ulong, ulong)
