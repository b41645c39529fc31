// The correctly rounded square root of a float.
#include "root.h"

float sqrtf(float operand) {
    uint32_t bits = BITS(operand);
    if (RARELY(is_special_root(SINGLE, bits))) return FLOAT(special_root(SINGLE, bits));
    Number number = unpack(SINGLE, bits);
    uint32_t x = (uint32_t)(number.significand >> 32) >> (~number.exponent & 1);
    uint32_t root = high_product(x, inverse_root(x)) >> 5;
    int32_t rest = (x << 18) - root * root;
    while (RARELY(rest < 0)) rest += 2 * --root + 1;
    while (RARELY((uint32_t)rest > 2 * root)) rest -= 2 * root++ + 1;
    // A root never lies halfway between two floats.
    return FLOAT((((number.exponent >> 1) + 126) << 23) + ((root + 1) >> 1));
}
