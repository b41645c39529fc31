// The products and quotients of complex numbers that clang leaves to a library. As C's Annex G
// asks, a number with one infinite part is infinite even if the other part is a NaN.
#include <math.h>

// The direction of an infinite number, as two of -1, 0 and 1.
#define DIRECTION(x) (!isinf(x) ? 0 : x < 0 ? -1 : 1)
#define POINT(x, y) (x = DIRECTION(x), y = DIRECTION(y))
#define CLEAR(x) (x = isnan(x) ? 0 : x)

#define COMPLEX(T, letter, suffix)                                                        \
    T _Complex __mul##letter##c3(T a, T b, T c, T d) {                                    \
        T real = a * c - b * d, imaginary = a * d + b * c;                                \
        if (!isnan(real) || !isnan(imaginary)) return __builtin_complex(real, imaginary); \
        _Bool left = isinf(a) || isinf(b), right = isinf(c) || isinf(d);                  \
        if (!(left || right || isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c))) \
            return __builtin_complex(real, imaginary);                                    \
        if (left) POINT(a, b);                                                            \
        if (right) POINT(c, d);                                                           \
        CLEAR(a), CLEAR(b), CLEAR(c), CLEAR(d);                                           \
        return __builtin_complex(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c)); \
    }                                                                                     \
    T _Complex __div##letter##c3(T a, T b, T c, T d) {                                    \
        T size = fmax##suffix(fabs##suffix(c), fabs##suffix(d));                          \
        if (c == 0 && d == 0) return __builtin_complex(a / c, b / c);                     \
        int power = 0;                                                                    \
        /* A power of 2 keeps the divisor's squares in range, and rounds nothing. */      \
        if (isfinite(size)) frexp##suffix(size, &power);                                  \
        c = ldexp##suffix(c, -power), d = ldexp##suffix(d, -power);                       \
        T scale = 1, square = c * c + d * d;                                              \
        if (isinf(size)) scale = 0, square = 1, POINT(c, d);                              \
        else if (isinf(a) || isinf(b)) scale = INFINITY, POINT(a, b);                     \
        T real = scale * (a * c + b * d) / square, imaginary = scale * (b * c - a * d) / square; \
        return __builtin_complex(ldexp##suffix(real, -power), ldexp##suffix(imaginary, -power)); \
    }
COMPLEX(float, s, f)
COMPLEX(double, d, )
