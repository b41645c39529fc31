// Rounding of doubles to whole numbers.
#include <stdint.h>
typedef uint64_t Bits;
#include "rounding.h"

uint64_t __trilane_floor_f64(uint64_t bits) { return to_whole(DOUBLE, bits, DOWN); }
uint64_t __trilane_ceil_f64(uint64_t bits) { return to_whole(DOUBLE, bits, UP); }
uint64_t __trilane_trunc_f64(uint64_t bits) { return to_whole(DOUBLE, bits, TOWARD_ZERO); }
uint64_t __trilane_round_f64(uint64_t bits) { return to_whole(DOUBLE, bits, TIES_AWAY); }
uint64_t __trilane_rint_f64(uint64_t bits) { return to_whole(DOUBLE, bits, TIES_EVEN); }
