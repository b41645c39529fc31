// The built-in functions of OpenCL C 1.2 that a .cl file gets. Clang's own header has the types.
#pragma once
#include <opencl-c-base.h>

#define __BUILTIN static inline __attribute__((overloadable, always_inline))

#define __WORK_ITEM(name, query, beyond)                       \
    __BUILTIN size_t name(uint axis) {                         \
        return axis == 0   ? __nvvm_read_ptx_sreg_##query##_x() \
               : axis == 1 ? __nvvm_read_ptx_sreg_##query##_y() \
               : axis == 2 ? __nvvm_read_ptx_sreg_##query##_z() \
                           : beyond##u;                        \
    }
__WORK_ITEM(get_local_id, tid, 0) __WORK_ITEM(get_local_size, ntid, 1)
__WORK_ITEM(get_group_id, ctaid, 0) __WORK_ITEM(get_num_groups, nctaid, 1)
__BUILTIN size_t get_global_id(uint axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }
__BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
__BUILTIN size_t get_global_offset(uint axis) { return 0; }
__BUILTIN uint get_work_dim(void) { return get_global_size(2) > 1 ? 3 : get_global_size(1) > 1 ? 2 : 1; }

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
    __BUILTIN T##n clamp(T##n a, T b, T c) { return min(max(a, b), c); }
// A vector chooses by the top bit of each element, here and in OpenCL's own `?:`.
#define __SELECT(n, T, C) __BUILTIN T##n select(T##n a, T##n b, C##n c) { return c ? b : a; }
// `S` is the signed integer as wide as `T`.
#define __NUMBER(T, S)                                                                                \
    __BINARY(min, T, b < a ? b : a) __BINARY(max, T, a < b ? b : a)                                   \
    __TERNARY(clamp, T, min(max(a, b), c)) __LENGTHS(__VECTOR, T)                                     \
    __BUILTIN T select(T a, T b, long c) { return c ? b : a; }                                        \
    __LENGTHS(__SELECT, T, S) __LENGTHS(__SELECT, T, u##S)                                            \
    __TERNARY(bitselect, T, as_##T((S)(as_##S(a) & ~as_##S(c) | as_##S(b) & as_##S(c))))

#define __VOTES(n, T)                                                                                 \
    __BUILTIN int any(T##n a) { T r = 0; for (int i = 0; i < n; i++) r |= a[i]; return r < 0; }       \
    __BUILTIN int all(T##n a) { return !any(~a); }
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
    __BINARY(rotate, T, (U)a << (b & (8 * sizeof a - 1)) | (U)a >> (-b & (8 * sizeof a - 1)))
#define __INTEGERS(f)                                                                                 \
    f(char, char, CHAR_MIN, CHAR_MAX) f(uchar, char, 0, UCHAR_MAX)                                    \
    f(short, short, SHRT_MIN, SHRT_MAX) f(ushort, short, 0, USHRT_MAX)                                \
    f(int, int, INT_MIN, INT_MAX) f(uint, int, 0, UINT_MAX)                                           \
    f(long, long, LONG_MIN, LONG_MAX) f(ulong, long, 0, ULONG_MAX)
__INTEGERS(__INTEGER)
#define __WORD(T, Wide)                                                                               \
    __BINARY(mul24, T, a * b) __TERNARY(mad24, T, a * b + c)                                          \
    __BINARY(mul_hi, T, (Wide)a * b >> 32) __TERNARY(mad_hi, T, mul_hi(a, b) + c)
__WORD(int, long) __WORD(uint, ulong)

#define __LIBM1(name, T, suffix) __UNARY(name, T, T, __builtin_##name##suffix(a))
#define __LIBM2(name, T, suffix) __BINARY(name, T, __builtin_##name##suffix(a, b))
#define __GEOMETRY(n, T)                                                                              \
    __BUILTIN T dot(T##n a, T##n b) { T r = a[0] * b[0]; for (int i = 1; i < n; i++) r += a[i] * b[i]; return r; } \
    __BUILTIN T length(T##n a) { return sqrt(dot(a, a)); }                                            \
    __BUILTIN T distance(T##n a, T##n b) { return length(a - b); }                                    \
    __BUILTIN T##n normalize(T##n a) { return a / length(a); }                                        \
    __BUILTIN T##n fmin(T##n a, T b) { return fmin(a, (T##n)b); }                                     \
    __BUILTIN T##n fmax(T##n a, T b) { return fmax(a, (T##n)b); }                                     \
    __BUILTIN T##n mix(T##n a, T##n b, T c) { return mix(a, b, (T##n)c); }                            \
    __BUILTIN T##n smoothstep(T a, T b, T##n c) { return smoothstep((T##n)a, (T##n)b, c); }
// A vector's answer is -1 for true.
#define __TESTS(n, T, S)                                                                              \
    __BUILTIN S##n isnan(T##n a) { return a != a; }                                                   \
    __BUILTIN S##n isinf(T##n a) { return fabs(a) == (T)INFINITY; }                                   \
    __BUILTIN S##n isfinite(T##n a) { return fabs(a) < (T)INFINITY; }
#define __FLOAT(T, S, s)                                                                              \
    __NUMBER(T, S) __LIBM1(sin, T, s) __LIBM1(cos, T, s) __LIBM1(tan, T, s) __LIBM1(asin, T, s)       \
    __LIBM1(asinh, T, s) __LIBM1(acosh, T, s) __LIBM1(atanh, T, s) __LIBM2(fdim, T, s)                \
    __LIBM2(remainder, T, s) __LIBM2(nextafter, T, s) __LIBM1(erf, T, s) __LIBM1(erfc, T, s)              \
    __LIBM1(acos, T, s) __LIBM1(atan, T, s) __LIBM1(sinh, T, s) __LIBM1(cosh, T, s) __LIBM1(tanh, T, s) \
    __LIBM1(exp, T, s) __LIBM1(exp2, T, s) __LIBM1(expm1, T, s) __LIBM1(log, T, s) __LIBM1(log2, T, s) \
    __LIBM1(log10, T, s) __LIBM1(log1p, T, s) __LIBM1(sqrt, T, s) __LIBM1(cbrt, T, s) __LIBM1(fabs, T, s) \
    __LIBM1(floor, T, s) __LIBM1(ceil, T, s) __LIBM1(trunc, T, s) __LIBM1(round, T, s) __LIBM1(rint, T, s) \
    __LIBM2(pow, T, s) __LIBM2(atan2, T, s) __LIBM2(hypot, T, s) __LIBM2(fmod, T, s) __LIBM2(fmin, T, s) \
    __LIBM2(fmax, T, s) __LIBM2(copysign, T, s) __UNARY(rsqrt, T, T, 1 / sqrt(a))                     \
    __TERNARY(fma, T, __builtin_fma##s(a, b, c)) __TERNARY(mad, T, a * b + c) __TERNARY(mix, T, a + (b - a) * c) \
    __UNARY(exp10, T, T, pow((T)10, a)) __UNARY(sign, T, T, a > 0 ? 1 : a < 0 ? -1 : a == a ? a : 0)  \
    __UNARY(degrees, T, T, a * (T)(180 / M_PI)) __UNARY(radians, T, T, a * (T)(M_PI / 180))           \
    __BUILTIN T __ease(T t) { return t * t * (3 - 2 * t); }                                           \
    __TERNARY(smoothstep, T, __ease(clamp((c - a) / (b - a), (T)0, (T)1)))                            \
    __BINARY(step, T, b < a ? 0 : 1) __LENGTHS(__GEOMETRY, T) __LENGTHS(__TESTS, T, S)                \
    __BUILTIN T dot(T a, T b) { return a * b; }                                                       \
    __BUILTIN T length(T a) { return fabs(a); }                                                       \
    __BUILTIN T distance(T a, T b) { return fabs(a - b); }                                            \
    __BUILTIN T pown(T a, int b) { return pow(a, (T)b); }                                             \
    __BUILTIN T ldexp(T a, int b) { return __builtin_ldexp##s(a, b); }                                \
    __BUILTIN T sincos(T a, T *cosine) { return *cosine = cos(a), sin(a); }                           \
    __BUILTIN int signbit(T a) { return as_##S(a) < 0; }                                              \
    __BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                    \
    __BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }                   \
    __BUILTIN int isnan(T a) { return a != a; }                                                       \
    __BUILTIN int isinf(T a) { return __builtin_isinf(a); }                                           \
    __BUILTIN int isfinite(T a) { return __builtin_isfinite(a); }
__FLOAT(float, int, f) __FLOAT(double, long, )

// The quick forms are as exact as the others, so that all targets agree.
#define native_sin sin
#define native_cos cos
#define native_tan tan
#define native_exp exp
#define native_exp2 exp2
#define native_exp10 exp10
#define native_log log
#define native_log2 log2
#define native_log10 log10
#define native_sqrt sqrt
#define native_rsqrt rsqrt
#define native_powr pow
#define powr pow
#define half_exp exp
#define half_log log
#define half_sqrt sqrt
#define half_rsqrt rsqrt
#define fast_length length
#define fast_distance distance
#define fast_normalize normalize
#define native_divide(a, b) ((a) / (b))
#define native_recip(a) (1 / (a))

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
    __SATURATE(R, short, __VA_ARGS__) __SATURATE(R, int, __VA_ARGS__) __SATURATE(R, uint, __VA_ARGS__) \
    __SATURATE(R, long, __VA_ARGS__) __SATURATE(R, ulong, __VA_ARGS__)                               \
    __FROM_FLOAT(R, float, __VA_ARGS__) __FROM_FLOAT(R, double, __VA_ARGS__)
__INTEGERS(__VARIANTS)
