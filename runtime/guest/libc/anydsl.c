// The parts of the AnyDSL runtime that are the same on every machine.
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

void *anydsl_alloc(int device, int64_t bytes) {
    (void)device;
    void *block = (uint64_t)bytes > SIZE_MAX / 2 ? NULL : aligned_alloc(64, bytes);
    // Its callers never check.
    if (!block) __trilane_fail("anydsl_alloc: out of memory\n");
    return block;
}

void anydsl_release(int device, void *block) {
    (void)device;
    free(block);
}

void anydsl_print_string(const char *text) { fputs(text, stdout); }
void anydsl_print_i32(int value) { printf("%d", value); }
void anydsl_print_f64(double value) { printf("%g", value); }
