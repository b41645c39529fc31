// Integer helpers. The builtins use no `double`, `long` or pointer in their interfaces, so one
// copy of their IR serves every ABI.
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

INLINE uint32_t high_product(uint32_t left, uint32_t right) {
    return (uint64_t)left * right >> 32;
}

INLINE int32_t signed_high_product(int32_t left, int32_t right) {
    return (int64_t)left * right >> 32;
}

// A right shift that sets bit 0 if it drops any set bit.
INLINE uint64_t shift_sticky(uint64_t value, int count) {
    if (count > 63) return value != 0;
    uint64_t kept = value >> count;
    return kept | (kept << count != value);
}

typedef struct {
    uint64_t high, low;
} Wide;

INLINE Wide wide_product(uint64_t left, uint64_t right) {
    uint64_t left_low = (uint32_t)left, right_low = (uint32_t)right;
    uint64_t low = left_low * right_low;
    uint64_t middle = (left >> 32) * right_low + (low >> 32);
    uint64_t other = left_low * (right >> 32) + (uint32_t)middle;
    uint64_t high = (left >> 32) * (right >> 32) + (middle >> 32) + (other >> 32);
    return (Wide){high, other << 32 | (uint32_t)low};
}
