// Rounding of floats to whole numbers.
#include <stdint.h>
typedef uint32_t Bits;
#include "rounding.h"

float floorf(float value) { return FLOAT(to_whole(SINGLE, BITS(value), DOWN)); }
float ceilf(float value) { return FLOAT(to_whole(SINGLE, BITS(value), UP)); }
float truncf(float value) { return FLOAT(to_whole(SINGLE, BITS(value), TOWARD_ZERO)); }
float roundf(float value) { return FLOAT(to_whole(SINGLE, BITS(value), TIES_AWAY)); }
float rintf(float value) { return FLOAT(to_whole(SINGLE, BITS(value), TIES_EVEN)); }
