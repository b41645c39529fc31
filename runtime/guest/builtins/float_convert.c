// Conversions between floats and 64-bit integers.
#include "ieee.h"

float __floatdisf(int64_t value) { return FLOAT(from_signed(SINGLE, value)); }
float __floatundisf(uint64_t value) { return FLOAT(from_unsigned(SINGLE, value)); }
int64_t __fixsfdi(float value) { return to_integer(SINGLE, BITS(value)); }
uint64_t __fixunssfdi(float value) { return to_integer(SINGLE, BITS(value)); }
