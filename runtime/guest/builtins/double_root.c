// The correctly rounded square root of a double.
#include "root.h"

uint64_t __trilane_sqrt_f64(uint64_t bits) {
    if (RARELY(is_special_root(DOUBLE, bits))) return special_root(DOUBLE, bits);
    Number number = unpack(DOUBLE, bits);
    uint64_t x = number.significand >> (~number.exponent & 1);
    uint32_t inverse = inverse_root(x >> 32), half = high_product(x >> 32, inverse);
    // One more Newton step extends the 30 bits of `half` to 54.
    int64_t error = (int64_t)((x >> 4) - (uint64_t)half * half) >> 6;
    uint64_t root = ((uint64_t)half << 24) + (error * inverse >> 31);
    int64_t rest = (x << 44) - root * root;
    while (rest < 0) rest += 2 * --root + 1;
    while ((uint64_t)rest > 2 * root) rest -= 2 * root++ + 1;
    // A root never lies halfway between two doubles.
    return ((uint64_t)((number.exponent >> 1) + 1022) << 52) + ((root + 1) >> 1);
}
