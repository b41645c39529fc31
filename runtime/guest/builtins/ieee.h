// IEEE 754 numbers as their bits. An operation unpacks its operands, works on 64-bit significands,
// and packs the result, which is the only step that rounds (to nearest, ties to even).
#pragma once
#include "bits.h"

// The widths of the two fields. Always a constant, so each use is compiled for its own format.
typedef struct {
    int fraction, exponent;
} Format;

#define HALF ((Format){10, 5})
#define SINGLE ((Format){23, 8})
#define DOUBLE ((Format){52, 11})

#define BITS(number) __builtin_bit_cast(uint32_t, (float)(number))
#define FLOAT(bits) __builtin_bit_cast(float, (uint32_t)(bits))

// A finite magnitude other than 0: significand * 2^(exponent - 63), with bit 63 set.
typedef struct {
    int exponent;
    uint64_t significand;
} Number;

INLINE int bias(Format format) { return (1 << (format.exponent - 1)) - 1; }
INLINE uint64_t sign_bit(Format format) { return 1ull << (format.fraction + format.exponent); }
INLINE uint64_t quiet_bit(Format format) { return 1ull << (format.fraction - 1); }
INLINE uint64_t infinity(Format format) { return sign_bit(format) - 2 * quiet_bit(format); }
INLINE uint64_t invalid(Format format) { return infinity(format) | quiet_bit(format); }
INLINE uint64_t magnitude(Format format, uint64_t bits) { return bits & (sign_bit(format) - 1); }
INLINE uint64_t sign_of(Format format, uint64_t bits) { return bits & sign_bit(format); }
INLINE bool is_zero(Format format, uint64_t bits) { return magnitude(format, bits) == 0; }
INLINE bool is_finite(Format format, uint64_t bits) { return (~bits & infinity(format)) != 0; }

INLINE bool is_nan(Format format, uint64_t bits) {
    return magnitude(format, bits) > infinity(format);
}

// Whether `unpack` takes it.
INLINE bool is_ordinary(Format format, uint64_t bits) {
    return magnitude(format, bits) - 1 < infinity(format) - 1;
}

// The first NaN among the operands, made quiet, or else `result`.
INLINE uint64_t nan_or(Format format, uint64_t left, uint64_t right, uint64_t result) {
    if (is_nan(format, left)) return left | quiet_bit(format);
    return is_nan(format, right) ? right | quiet_bit(format) : result;
}

// The number significand * 2^(exponent - 63), for any significand but 0.
INLINE Number normalized(int exponent, uint64_t significand) {
    int shift = __builtin_clzll(significand);
    return (Number){exponent - shift, significand << shift};
}

INLINE Number unpack(Format format, uint64_t bits) {
    int field = magnitude(format, bits) >> format.fraction;
    uint64_t fraction = bits << (63 - format.fraction);
    if (RARELY(field == 0)) return normalized(1 - bias(format), fraction);
    return (Number){field - bias(format), fraction | 1ull << 63};
}

// Rounds `number`. Bits that were dropped before must have left one of its low bits set.
INLINE uint64_t pack(Format format, Number number) {
    int field = number.exponent + bias(format), dropped = 63 - format.fraction;
    if (RARELY(field > 2 * bias(format))) return infinity(format);
    if (RARELY(field < 1)) {
        number.significand = shift_sticky(number.significand, 1 - field);
        field = 1;
    }
    uint64_t kept = number.significand >> dropped, half = 1ull << (dropped - 1);
    uint64_t carry = ((number.significand & (2 * half - 1)) + (kept & 1) + half - 1) >> dropped;
    // The leading bit, and a carry out of it, add themselves to the exponent.
    return ((uint64_t)(field - 1) << format.fraction) + kept + carry;
}

// left * right, when one of them is 0, infinite or a NaN.
INLINE uint64_t special_product(Format format, uint64_t left, uint64_t right) {
    uint64_t sign = sign_of(format, left ^ right);
    if (is_finite(format, left) && is_finite(format, right)) return sign;
    bool has_zero = is_zero(format, left) || is_zero(format, right);
    return nan_or(format, left, right, has_zero ? invalid(format) : sign | infinity(format));
}

// left / right, likewise.
INLINE uint64_t special_quotient(Format format, uint64_t left, uint64_t right) {
    uint64_t above = magnitude(format, left), below = magnitude(format, right);
    uint64_t result = sign_of(format, left ^ right) | (above > below ? infinity(format) : 0);
    return nan_or(format, left, right, above == below ? invalid(format) : result);
}

// left + right, likewise.
INLINE uint64_t special_sum(Format format, uint64_t left, uint64_t right) {
    uint64_t result = magnitude(format, left) > magnitude(format, right) ? left : right;
    if ((left ^ right) == sign_bit(format)) result = is_zero(format, left) ? 0 : invalid(format);
    return nan_or(format, left, right, result);
}

INLINE uint64_t convert(Format from, Format to, uint64_t bits) {
    uint64_t sign = sign_of(from, bits) ? sign_bit(to) : 0;
    if (RARELY(!is_ordinary(from, bits))) {
        uint64_t payload = bits << (64 - from.fraction) >> (64 - to.fraction);
        if (is_nan(from, bits)) return sign | invalid(to) | payload;
        return sign | (is_zero(from, bits) ? 0 : infinity(to));
    }
    return sign | pack(to, unpack(from, bits));
}

INLINE uint64_t from_unsigned(Format format, uint64_t value) {
    return value ? pack(format, normalized(63, value)) : 0;
}

INLINE uint64_t from_signed(Format format, int64_t value) {
    uint64_t sign = value < 0 ? sign_bit(format) : 0;
    return sign | from_unsigned(format, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

// Rounds toward 0. The result means nothing unless it fits its type.
INLINE uint64_t to_integer(Format format, uint64_t bits) {
    int exponent = (int)(magnitude(format, bits) >> format.fraction) - bias(format);
    if (exponent < 0) return 0;
    uint64_t value = (bits << (63 - format.fraction) | 1ull << 63) >> (~exponent & 63);
    return sign_of(format, bits) ? -value : value;
}
