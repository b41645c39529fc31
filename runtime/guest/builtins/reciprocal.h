// Division by multiplication: a table gives 8 bits of a reciprocal, and each Newton step doubles
// them. Every estimate errs low, so a quotient is only ever corrected upward. The float unit is
// never used, since the hardware's does not round as IEEE 754 asks.
#pragma once
#include "bits.h"

#define GUESS(i) ((1 << 17) / (257 + (i)) - 256)
#define GUESS4(i) GUESS(i), GUESS(i + 1), GUESS(i + 2), GUESS(i + 3)
#define GUESS16(i) GUESS4(i), GUESS4(i + 4), GUESS4(i + 8), GUESS4(i + 12)
#define GUESS64(i) GUESS16(i), GUESS16(i + 16), GUESS16(i + 32), GUESS16(i + 48)
static const uint8_t guesses[256] = {GUESS64(0), GUESS64(64), GUESS64(128), GUESS64(192)};

// 2^63 / divisor to 7 bits. The divisor's top bit is set.
INLINE uint32_t rough_reciprocal(uint32_t divisor) {
    return (guesses[divisor >> 23 & 255] + 256u) << 23;
}

// 2^63 / divisor to 27 bits. It is still too low if the divisor is the top word of a longer one.
INLINE uint32_t reciprocal(uint32_t divisor) {
    uint32_t estimate = rough_reciprocal(divisor);
    estimate += high_product(estimate, ~high_product(estimate, divisor) << 1);
    return estimate - 2 + high_product(estimate, ~high_product(estimate, divisor) << 1);
}
