// Loops like those of McCalpin's STREAM, on all threads and over arrays that no cache holds.
#include <nyuzi.h>
#include <stdio.h>

#ifndef MEGABYTES
#define MEGABYTES 4
#endif
enum { COUNT = MEGABYTES * 1000000 / sizeof(vecf16_t) };

static vecf16_t a[COUNT], b[COUNT], c[COUNT];

static void fill(void *unused, int from, int to) {
    for (int i = from; i < to; i++) b[i] = 1, c[i] = 2;
}

static void triad(void *unused, int from, int to) {
    for (int i = from; i < to; i++) a[i] = b[i] + 3 * c[i];
}

static void dot(void *unused, int from, int to) {
    vecf16_t sum = 0;
    for (int i = from; i < to; i++) sum += a[i] * b[i];
    c[from] = sum / (float)(to - from);
}

static void run(const char *name, void body(void *, int, int)) {
    nyuzi_named_region_begin(name);
    anydsl_parallel_for(get_thread_count(), 0, COUNT, NULL, body);
    nyuzi_named_region_end(name);
}

int main(void) {
    run("fill", fill);
    run("triad", triad);
    run("dot", dot);
    printf("%g\n", c[0][15]);
}
