// Memory for kernels. Each block has a margin on both sides, where the simulator lets nothing write.
#include <stdlib.h>

#include "devices.h"

enum { MARGIN = 256 };

// Each thread has a start of its own.
static void guard(char *start, uint32_t bytes, volatile uint32_t *how) {
    GUARD_START = (uintptr_t)start;
    *how = bytes;
}

void *trilane_device_alloc(uint64_t bytes) {
    if (bytes > INT32_MAX) return NULL;
    uint32_t size = (bytes + 3) & ~3u;
    char *block = aligned_alloc(MARGIN, MARGIN + size + MARGIN);
    if (!block) return NULL;
    *(uint32_t *)block = size;
    guard(block, MARGIN, &GUARD);
    guard(block + MARGIN + size, MARGIN, &GUARD);
    return block + MARGIN;
}

void trilane_device_free(char *memory) {
    if (!memory) return;
    char *block = memory - MARGIN;
    guard(block, MARGIN, &RELEASE);
    guard(memory + *(volatile uint32_t *)block, MARGIN, &RELEASE);
    free(block);
}
