// Conversions to and from half precision, which travels in the low 16 bits of a word.
#include "ieee.h"

float __extendhfsf2(uint32_t bits) { return FLOAT(convert(HALF, SINGLE, bits & 0xffff)); }
uint32_t __truncsfhf2(float value) { return convert(SINGLE, HALF, BITS(value)); }
uint32_t __truncdfhf2(uint64_t bits) { return convert(DOUBLE, HALF, bits); }
