// Multiplication of doubles.
#include "ieee.h"

OUT_OF_LINE uint64_t multiply_any(uint64_t left, uint64_t right) {
    if (!is_ordinary(DOUBLE, left) || !is_ordinary(DOUBLE, right)) return special_product(DOUBLE, left, right);
    Number first = unpack(DOUBLE, left), second = unpack(DOUBLE, right);
    Wide product = wide_product(first.significand, second.significand);
    Number result = {first.exponent + second.exponent + 1, product.high | (product.low != 0)};
    if (result.significand >> 63 == 0) result = (Number){result.exponent - 1, result.significand << 1};
    return sign_of(DOUBLE, left ^ right) | pack(DOUBLE, result);
}

// When the operands and the result are normal, the product's 106 bits are handled as four words.
uint64_t __muldf3(uint64_t left, uint64_t right) {
    uint32_t left_top = left >> 32, right_top = right >> 32;
    uint32_t first = left_top >> 20 & 0x7ff, second = right_top >> 20 & 0x7ff, field = first + second - 1024;
    if (RARELY(first - 1 > 2045 || second - 1 > 2045 || field > 2044)) return multiply_any(left, right);
    uint64_t a = (left_top & 0xfffff) | 1 << 20, b = (right_top & 0xfffff) | 1 << 20;
    uint64_t lowest = (uint64_t)(uint32_t)left * (uint32_t)right;
    uint64_t middle = a * (uint32_t)right + b * (uint32_t)left + (lowest >> 32);
    uint64_t high = a * b + (middle >> 32);
    uint32_t carried = high >> 41, shift = 12 - carried, back = 20 + carried;
    uint32_t top = (uint32_t)(high >> 32) << shift | (uint32_t)high >> back;
    uint32_t low = (uint32_t)high << shift | (uint32_t)middle >> back;
    uint32_t rest = (uint32_t)middle << shift | ((uint32_t)lowest != 0);
    top += ((left_top ^ right_top) & 1u << 31) + ((field + carried) << 20);
    return ((uint64_t)top << 32 | low) + ((rest | (low & 1)) > 1u << 31);
}
