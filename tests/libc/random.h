// Seeded values, rich in edge cases. Each program here must print what the host's C library does.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef ROUNDS
#define ROUNDS 100
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[below(COUNT(array))]

static inline uint64_t random_bits(void) {
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static inline unsigned below(unsigned limit) { return (random_bits() >> 32) * limit >> 32; }

// Long runs of equal bits find carries and ties.
static inline uint64_t random_integer(void) {
    uint64_t bits = random_bits();
    if (below(2)) bits >>= below(64);
    if (below(2)) bits <<= below(64);
    return below(2) ? bits : ~bits;
}

static inline uint64_t random_float_bits(int fraction, int exponent) {
    unsigned top = (1u << exponent) - 1, kind = below(8);
    uint64_t field = kind == 0 ? below(3) : kind == 1 ? top - below(3) : kind == 2 ? below(top) : top / 2 - 20 + below(60);
    uint64_t sign = below(2);
    return (sign << exponent | field) << fraction | (below(16) ? random_integer() >> (64 - fraction) : 0);
}

static inline double random_double(void) { return __builtin_bit_cast(double, random_float_bits(52, 11)); }
static inline float random_float(void) { return __builtin_bit_cast(float, (uint32_t)random_float_bits(23, 8)); }

// The bits of a result. Machines differ in which NaN they make.
static inline unsigned long long wide(double x) { return x != x ? 1 : __builtin_bit_cast(uint64_t, x); }
static inline unsigned narrow(float x) { return x != x ? 1 : __builtin_bit_cast(uint32_t, x); }
