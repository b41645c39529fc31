// 64-bit shifts, which upstream's compiler calls and trilane's does inline.
#include "bits.h"

uint64_t __ashldi3(uint64_t value, int count) { return value << count; }
uint64_t __lshrdi3(uint64_t value, int count) { return value >> count; }
int64_t __ashrdi3(int64_t value, int count) { return value >> count; }
