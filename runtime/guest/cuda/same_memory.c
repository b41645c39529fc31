// A device that is the machine on which the host runs.
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

// A machine may have its own way to allocate.
__attribute__((weak)) void *trilane_device_alloc(uint64_t bytes) { return bytes > SIZE_MAX / 2 ? NULL : aligned_alloc(256, (bytes + 255) & -256); }
void trilane_device_free(void *memory) { free(memory); }
int64_t trilane_device_nanoseconds(void) { return anydsl_get_micro_time() * 1000; }

void *trilane_device_share(uint64_t bytes) { return trilane_device_alloc(bytes); }

void trilane_device_copy(const Copy *copy) {
    for (size_t row = 0; row < copy->height; row++) {
        char *to = copy->to + row * copy->to_pitch;
        if (copy->from) memmove(to, copy->from + row * copy->from_pitch, copy->width);
        else memset(to, copy->byte, copy->width);
    }
}

// These are the default Nyuzi's, so that a program sizes its work alike on every target.
int64_t trilane_device_fact(int which) {
    static const int64_t facts[] = {[MEMORY_BYTES] = 1u << 31, [CORES] = 1, [CLOCK_KHZ] = 50000, [CACHE_BYTES] = 128 << 10, [BUS_BITS] = 32};
    return facts[which];
}
