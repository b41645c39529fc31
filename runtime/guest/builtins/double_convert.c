// Conversions to and from doubles.
#include "ieee.h"

uint64_t __extendsfdf2(float value) { return convert(SINGLE, DOUBLE, BITS(value)); }
float __truncdfsf2(uint64_t bits) { return FLOAT(convert(DOUBLE, SINGLE, bits)); }

int32_t __fixdfsi(uint64_t bits) { return to_integer(DOUBLE, bits); }
uint32_t __fixunsdfsi(uint64_t bits) { return to_integer(DOUBLE, bits); }
int64_t __fixdfdi(uint64_t bits) { return to_integer(DOUBLE, bits); }
uint64_t __fixunsdfdi(uint64_t bits) { return to_integer(DOUBLE, bits); }

// A word needs no rounding.
INLINE uint64_t from_word(uint32_t value) {
    if (value == 0) return 0;
    int shift = __builtin_clz(value);
    return ((uint64_t)(1053 - shift) << 52) + ((uint64_t)(value << shift) << 21);
}

uint64_t __floatunsidf(uint32_t value) { return from_word(value); }
uint64_t __floatundidf(uint64_t value) { return from_unsigned(DOUBLE, value); }
uint64_t __floatdidf(int64_t value) { return from_signed(DOUBLE, value); }

uint64_t __floatsidf(int32_t value) {
    return sign_of(DOUBLE, value) | from_word(value < 0 ? -(uint32_t)value : (uint32_t)value);
}
