// The shapes of loop that are vectorised, each run with every count from 0 to 40, and with arrays
// apart, in place and overlapping. A comment on a loop's line is what `--remarks` says on Nyuzi.
#include <stdint.h>
#include <stdio.h>

#define LOOP(name) __attribute__((noinline)) static int name(int *out, int *in, int n)
#define END return 0;

LOOP(scale) {
    for (int i = 0; i < n; i++) out[i] += 3 * in[i];  // loop vectorized: 16 lanes
    END
}
LOOP(backwards) {
    for (int i = n - 1; i >= 0; i -= 2) out[i] = in[i] + i;  // loop vectorized
    END
}
LOOP(branches) {
    for (int i = 0; i < n; i++)  // if a test finds no overlap
        if (in[i] & 4) out[i] = in[i] * in[i];
    END
}
LOOP(structs) {
    struct { int x, y, z; } *points = (void *)in;
    for (int i = 0; i < n; i++) out[i] = points[i].x * points[i].y - points[i].z;  // loop vectorized
    END
}
LOOP(bytes) {
    uint8_t *to = (uint8_t *)out + n % 4, *from = (uint8_t *)in;
    for (int i = 0; i < n; i++) to[i] = (from[i] + from[i + 1] + 1) >> 1;  // loop vectorized
    END
}
LOOP(table) {
    static const int squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
    for (int i = 0; i < n; i++) out[i] = squares[in[i] & 7];  // loop vectorized
    END
}
LOOP(previous) {
    int before = 7;
    for (int i = 0; i < n; i++) {  // loop vectorized
        int now = in[i];
        out[i] = now - before;
        before = now;
    }
    return before;
}
LOOP(compact) {
    int kept = 0;
    for (int i = 0; i < n; i++)  // loop vectorized
        if (in[i] & 1) out[kept++] = i;
    return kept;
}
LOOP(search) {
    for (int i = 0; i < n; i++)  // with an early exit
        if (in[i] % 32 == 9) return i;
    return -1;
}
LOOP(sum) {
    unsigned total = 0;
    for (int i = 0; i < n; i++) total += in[i] > 0 ? in[i] : 1;  // with a reduction
    return total;
}
LOOP(least) {
    int best = 0;
    for (int i = 1; i < n; i++)  // with a reduction
        if (in[i] < in[best]) best = i;
    return best;
}
LOOP(in_order) {
    double total = 0;
    for (int i = 0; i < n; i++) total += in[i] * 0.1;  // with a recurrence that keeps its order
    return total * 1e3;
}
LOOP(any_order) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < n; i++) total += in[i] & 255;
    return total;
}
LOOP(scratch) {
    int total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < n; i++) {
        int own[4] = {i, 1, 2, 3};
        own[in[i] & 3] += i;
        total += own[in[i] >> 2 & 3];
    }
    return total;
}
LOOP(collatz) {
    for (int i = 0; i < n; i++) {  // loop vectorized
        int steps = 0;
        for (unsigned x = (in[i] & 63) + 1; x != 1; steps++)  // the loop around it fills the lanes
            x = x & 1 ? 3 * x + 1 : x / 2;
        out[i] = steps;
    }
    END
}
LOOP(histogram) {
    for (int i = 0; i < n; i++) out[in[i] & 7]++;  // may touch the same place
    END
}
LOOP(forbidden) {
#pragma clang loop vectorize(disable)
    for (int i = 0; i < n; i++) out[i] = in[i] + 1;  // a pragma forbids it
    END
}

int main(void) {
    static int (*volatile const loops[])(int *, int *, int) = {
        scale,  backwards, branches, structs,  bytes,     table,   previous,  compact,
        search, sum,       least,    in_order, any_order, collatz, histogram, forbidden,
        scratch,
    };
    static int memory[200];
    for (unsigned which = 0; which < sizeof loops / sizeof *loops; which++) {
        unsigned hash = 0;
        for (int n = 0; n <= 40; n++) {  // it has a volatile or atomic access
            for (unsigned i = 0; i < 200; i++) memory[i] = (int)((i + n) * 2654435761u) >> 21;
            int distance = (int[]){120, 0, 3, -5, 17}[n % 5];
            hash = hash * 31 + loops[which](memory + 16 + distance, memory + 16, n);
            for (int i = 0; i < 200; i++) hash += memory[i] * (2u * i + 1);
        }
        printf("%08x\n", hash);
    }
}
