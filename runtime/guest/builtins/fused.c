// Multiplication and addition with one rounding, on 128-bit significands.
#include "ieee.h"

INLINE Wide wide_shift_sticky(Wide value, int count) {
    if (count >= 64) return (Wide){0, shift_sticky(value.high, count - 64) | (value.low != 0)};
    return (Wide){value.high >> count, value.high << 1 << (63 - count) | shift_sticky(value.low, count)};
}

INLINE Wide wide_negated(Wide value) { return (Wide){-value.high - (value.low != 0), -value.low}; }

INLINE uint64_t fused(Format format, uint64_t left, uint64_t right, uint64_t addend) {
    if (RARELY(!is_ordinary(format, left) || !is_ordinary(format, right)))
        return special_sum(format, special_product(format, left, right), addend);
    if (RARELY(!is_finite(format, addend))) return nan_or(format, addend, addend, addend);
    Number first = unpack(format, left), second = unpack(format, right);
    // Both terms leave their top two bits clear, for a carry and a sign.
    Wide product = wide_product(first.significand >> 2, second.significand), term = {0, 0};
    int exponent = first.exponent + second.exponent + 3;
    if (!is_zero(format, addend)) {
        Number third = unpack(format, addend);
        int distance = exponent - (third.exponent + 2);
        term = wide_shift_sticky((Wide){third.significand >> 2, 0}, distance > 0 ? distance : 0);
        product = wide_shift_sticky(product, distance < 0 ? -distance : 0);
        if (distance < 0) exponent -= distance;
    }
    uint64_t sign = sign_of(format, left ^ right);
    if (sign != sign_of(format, addend)) term = wide_negated(term);
    Wide sum = {product.high + term.high + (product.low > ~term.low), product.low + term.low};
    if (sum.high >> 63) {
        sum = wide_negated(sum);
        sign ^= sign_bit(format);
    }
    if (sum.high == 0) return sum.low ? sign | pack(format, normalized(exponent - 64, sum.low)) : 0;
    int shift = __builtin_clzll(sum.high);
    return sign | pack(format, (Number){exponent - shift, wide_shift_sticky(sum, 64 - shift).low});
}

float fmaf(float left, float right, float addend) {
    return FLOAT(fused(SINGLE, BITS(left), BITS(right), BITS(addend)));
}

uint64_t __trilane_fma_f64(uint64_t left, uint64_t right, uint64_t addend) {
    return fused(DOUBLE, left, right, addend);
}
