// OpenCL C's functions of floats: maths, common, geometric and relational.
#pragma once

#define __LIBM1(name, T, suffix) __UNARY(name, T, T, __builtin_##name##suffix(a))
#define __LIBM2(name, T, suffix) __BINARY(name, T, __builtin_##name##suffix(a, b))
// What brings a vector to where the sum of its squares neither overflows nor underflows.
__BUILTIN float __scale(float squares) { return squares > 0x1p100f ? 0x1p-70f : squares < 0x1p-100f ? 0x1p90f : 1; }
__BUILTIN double __scale(double squares) { return squares > 0x1p900 ? 0x1p-600 : squares < 0x1p-900 ? 0x1p600 : 1; }
#define __GEOMETRY(n, T)                                                                              \
    __BUILTIN T dot(T##n a, T##n b) { T r = a[0] * b[0]; for (int i = 1; i < n; i++) r += a[i] * b[i]; return r; } \
    __BUILTIN T length(T##n a) { T s = __scale(dot(a, a)); return s == 1 ? sqrt(dot(a, a)) : sqrt(dot(a * s, a * s)) / s; } \
    __BUILTIN T fast_length(T##n a) { return sqrt(dot(a, a)); }                                       \
    __BUILTIN T fast_distance(T##n a, T##n b) { return fast_length(a - b); }                                            \
    __BUILTIN T distance(T##n a, T##n b) { return length(a - b); }                                    \
    __BUILTIN T##n normalize(T##n a) {                                                                \
        T s = __scale(dot(a, a));                                                                     \
        if (s == 1) return a / fast_length(a);                                                        \
        if (s < 1 && !any(isinf(a))) return a / fast_length(a * s) * s;                               \
        a = any(isinf(a)) ? isinf(a) ? sign(a) : a * 0 : a * s;                                       \
        return all(a == 0) ? a : a / fast_length(a);                                                  \
    }                                                                                                 \
    __BUILTIN T##n step(T a, T##n b) { return step((T##n)a, b); }                                        \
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
    __BINARY(step, T, b < a ? 0 : 1) __LENGTHS(__TESTS, T, S) __LENGTHS(__GEOMETRY, T)                \
    __BUILTIN T dot(T a, T b) { return a * b; }                                                       \
    __BUILTIN T length(T a) { return fabs(a); }                                                       \
    __BUILTIN T distance(T a, T b) { return fabs(a - b); }                                            \
    __BUILTIN T ldexp(T a, int b) { return __builtin_ldexp##s(a, b); }                                \
    __BUILTIN int signbit(T a) { return as_##S(a) < 0; }                                              \
    __BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                    \
    __BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }                   \
    __BUILTIN int isnormal(T a) { return __builtin_isnormal(a); }                                     \
    __BUILTIN int isnan(T a) { return a != a; }                                                       \
    __BUILTIN int isinf(T a) { return __builtin_isinf(a); }                                           \
    __BUILTIN int isfinite(T a) { return __builtin_isfinite(a); }
__FLOAT(float, int, f) __FLOAT(double, long, )

#define __RELATION_VECTOR(n, name, T, S, test) __BUILTIN S##n name(T##n a, T##n b) { return test; }
#define __RELATION(name, T, S, test) __BUILTIN int name(T a, T b) { return test; } __LENGTHS(__RELATION_VECTOR, name, T, S, test)
#define __WITH_INTEGER(n, name, T) __BUILTIN T##n name(T##n a, int##n b) __EACH(n, T, name(a[i], b[i]))
// A function with a second result, of type `R`, for each space that it may go to.
#define __SECOND_VECTOR(n, name, T, R, space)                                                         \
    __BUILTIN T##n name(T##n a, space R##n *out) {                                                    \
        T##n r; R##n all;                                                                             \
        for (int i = 0; i < n; i++) { R second; r[i] = __##name(a[i], &second), all[i] = second; }    \
        return *out = all, r;                                                                         \
    }
#define __SECOND_IN(name, T, R, space)                                                                \
    __BUILTIN T name(T a, space R *out) { R second; T r = __##name(a, &second); return *out = second, r; } \
    __LENGTHS(__SECOND_VECTOR, name, T, R, space)
#define __SECOND(name, T, R, body)                                                                    \
    __BUILTIN T __##name(T a, R *b) { return body; }                                                  \
    __SECOND_IN(name, T, R, __private) __SECOND_IN(name, T, R, __local) __SECOND_IN(name, T, R, __global)
#define __REMQUO_VECTOR(n, T, space)                                                                  \
    __BUILTIN T##n remquo(T##n a, T##n b, space int##n *out) {                                        \
        int##n all;                                                                                   \
        for (int i = 0; i < n; i++) all[i] = __quotient(a[i], b[i]);                                  \
        return *out = all, remainder(a, b);                                                           \
    }
#define __REMQUO(T, space)                                                                            \
    __BUILTIN T remquo(T a, T b, space int *out) { return *out = __quotient(a, b), remainder(a, b); } \
    __LENGTHS(__REMQUO_VECTOR, T, space)
#define __MORE_TESTS(n, T, S, least)                                                                  \
    __BUILTIN S##n signbit(T##n a) { return as_##S##n(a) < 0; }                                       \
    __BUILTIN S##n isnormal(T##n a) { return isfinite(a) & (fabs(a) >= least); }                      \
    __BUILTIN T##n ldexp(T##n a, int b) { return ldexp(a, (int##n)b); }
// Those that round more than once work in `double`.
__BUILTIN double __sine_of_half_turns(double a) {
    double r = remainder(a, 2.0), folded = fabs(r) > 0.5 ? copysign(1.0, r) - r : r;
    return folded == 0 ? copysign(0.0, a) : sin(folded * M_PI);
}
__BUILTIN double __cosine_of_half_turns(double a) { return sin((0.5 - fabs(remainder(a, 2.0))) * M_PI); }
__BUILTIN double __root(double a, int b) {
    double size = fabs(a), r = pow(size, 1.0 / b);
    if (size != 0 && isfinite(size) && isnormal(pow(r, (double)b))) r += r * (size / pow(r, (double)b) - 1) / b;
    return b == 0 || (a < 0 && !(b & 1)) ? NAN : b & 1 ? copysign(r, a) : r;
}
#define __MORE(T, S, s, least, below_one)                                                             \
    __LIBM1(tgamma, T, s) __LIBM1(lgamma, T, s) __LIBM1(logb, T, s)                                   \
    __UNARY(ilogb, int, T, a == 0 ? FP_ILOGB0 : a != a ? FP_ILOGBNAN : isinf(a) ? INT_MAX : (int)logb(a)) \
    __UNARY(nan, T, u##S, as_##T(as_##S((T)NAN) | (S)(a & 0xfffff)))                                  \
    __UNARY(sinpi, T, T, __sine_of_half_turns(a)) __UNARY(cospi, T, T, __cosine_of_half_turns(a))     \
    __UNARY(tanpi, T, T, __sine_of_half_turns(a) / __cosine_of_half_turns(a))                         \
    __UNARY(asinpi, T, T, asin(a) / (T)M_PI) __UNARY(acospi, T, T, acos(a) / (T)M_PI)                 \
    __UNARY(atanpi, T, T, atan(a) / (T)M_PI) __BINARY(atan2pi, T, atan2(a, b) / (T)M_PI)              \
    __BINARY(maxmag, T, fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b))                   \
    __BINARY(minmag, T, fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b))                   \
    __BINARY(powr, T, !(a >= 0) || b != b || (b == 0 && (a == 0 || isinf(a))) || (a == 1 && isinf(b)) ? NAN : pow(fabs(a), b)) \
    __BUILTIN T pown(T a, int b) { return (T)b == b && abs(b) <= 1 << 24 ? pow(a, (T)b) : (T)pow((double)a, (double)b); } \
    __BUILTIN T rootn(T a, int b) { return __root(a, b); }                                            \
    __LENGTHS(__WITH_INTEGER, pown, T) __LENGTHS(__WITH_INTEGER, rootn, T) __LENGTHS(__WITH_INTEGER, ldexp, T) \
    __SECOND(sincos, T, T, (*b = cos(a), sin(a)))                                                     \
    __SECOND(modf, T, T, (*b = trunc(a), copysign(isinf(a) ? 0 : a - *b, a)))                         \
    __SECOND(fract, T, T, (*b = floor(a), a != a || a == 0 ? a : isinf(a) ? copysign((T)0, a) : fmin(a - *b, below_one))) \
    __SECOND(frexp, T, int, (*b = a == 0 || !isfinite(a) ? 0 : ilogb(a) + 1, ldexp(a, -*b)))          \
    __SECOND(lgamma_r, T, int, (*b = signbit(a) && (a == 0 || __sine_of_half_turns(a) < 0) ? -1 : 1, lgamma(a))) \
    __BUILTIN int __quotient(T a, T b) {                                                              \
        T near = isinf(256 * b) ? a : fmod(a, 256 * b), count = rint(near / b - remainder(near, b) / b); \
        return count == count ? (int)count % 128 : 0;                                                 \
    }                                                                                                 \
    __REMQUO(T, __private) __REMQUO(T, __local) __REMQUO(T, __global)                                 \
    __RELATION(isequal, T, S, a == b) __RELATION(isnotequal, T, S, a != b)                            \
    __RELATION(isgreater, T, S, a > b) __RELATION(isgreaterequal, T, S, a >= b)                       \
    __RELATION(isless, T, S, a < b) __RELATION(islessequal, T, S, a <= b)                             \
    __RELATION(islessgreater, T, S, a < b || a > b) __RELATION(isordered, T, S, a == a && b == b)     \
    __RELATION(isunordered, T, S, a != a || b != b) __LENGTHS(__MORE_TESTS, T, S, least)              \
    __BUILTIN T fast_length(T a) { return fabs(a); }                                                  \
    __BUILTIN T fast_distance(T a, T b) { return fabs(a - b); }                                       \
    __BUILTIN T normalize(T a) { return a == 0 || a != a ? a : sign(a); }
__MORE(float, int, f, FLT_MIN, 0x1.fffffep-1f) __MORE(double, long, , DBL_MIN, 0x1.fffffffffffffp-1)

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
#define native_powr powr
#define half_sin sin
#define half_cos cos
#define half_tan tan
#define half_exp2 exp2
#define half_exp10 exp10
#define half_log2 log2
#define half_log10 log10
#define half_powr powr
#define half_divide native_divide
#define half_recip native_recip
#define half_exp exp
#define half_log log
#define half_sqrt sqrt
#define half_rsqrt rsqrt

#define fast_normalize normalize
#define native_divide(a, b) ((a) / (b))
#define native_recip(a) (1 / (a))
