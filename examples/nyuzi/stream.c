// Two of McCalpin's STREAM loops, on all threads and over arrays that no cache holds.
#include <nyuzi.h>
#include <stdio.h>

#ifndef MEBIBYTES
#define MEBIBYTES 16
#endif
enum { VECTORS = (MEBIBYTES << 20) / sizeof(vecf16_t) };

static vecf16_t a[VECTORS], b[VECTORS], c[VECTORS];
static int stride;

// Neighbouring threads take neighbouring lines, so that together they walk along SDRAM's rows.
static void fill(void *unused, int from, int to) {
    for (int thread = from; thread < to; thread++)
        for (int i = thread; i < VECTORS; i += stride) b[i] = 1, c[i] = 2;
}

static void triad(void *unused, int from, int to) {
    for (int thread = from; thread < to; thread++)
        for (int i = thread; i < VECTORS; i += stride) a[i] = b[i] + 3 * c[i];
}

static void run(const char *name, void body(void *, int, int)) {
    nyuzi_named_region_begin(name);
    anydsl_parallel_for(0, 0, stride, NULL, body);
    nyuzi_named_region_end(name);
}

int main(void) {
    stride = get_thread_count();
    run("fill", fill);
    run("triad", triad);
    printf("%g\n", a[VECTORS - 1][15]);
}
