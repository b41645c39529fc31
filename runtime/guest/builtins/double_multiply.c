// Multiplication of doubles.
#include "ieee.h"

uint64_t __muldf3(uint64_t left, uint64_t right) {
    if (RARELY(!is_ordinary(DOUBLE, left) || !is_ordinary(DOUBLE, right)))
        return special_product(DOUBLE, left, right);
    Number first = unpack(DOUBLE, left), second = unpack(DOUBLE, right);
    Wide product = wide_product(first.significand, second.significand);
    Number result = {first.exponent + second.exponent + 1, product.high | (product.low != 0)};
    if (result.significand >> 63 == 0) result = (Number){result.exponent - 1, result.significand << 1};
    return sign_of(DOUBLE, left ^ right) | pack(DOUBLE, result);
}
