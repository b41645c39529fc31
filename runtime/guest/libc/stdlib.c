// Sorting, searching, random numbers and integer arithmetic.
#include <stdlib.h>

#include "internal.h"

typedef int Compare(const void *, const void *);

typedef struct {
    char *base;
    size_t each;
    Compare *compare;
} Array;

enum { SHORT_RUN = 8 };

INLINE bool precedes(const Array *array, size_t left, size_t right) {
    return array->compare(array->base + left * array->each, array->base + right * array->each) < 0;
}

OUT_OF_LINE void swap(const Array *array, size_t left, size_t right) {
    char *first = array->base + left * array->each, *second = array->base + right * array->each;
    const char *end = first + array->each;
    if (((uintptr_t)first | array->each) % 4 == 0) {
        for (int held; first != end; first += 4, second += 4)
            held = *(int *)first, *(int *)first = *(int *)second, *(int *)second = held;
    }
    for (char held; first != end; first++, second++) held = *first, *first = *second, *second = held;
}

OUT_OF_LINE void reverse(const Array *array, size_t from, size_t to) {
    while (from + 1 < to) swap(array, from++, --to);
}

// Merges two runs in place: the upper part of the first changes places with the lower part of the
// second, which leaves two smaller merges.
static void merge(const Array *array, size_t from, size_t middle, size_t to) {
    while (from < middle && middle < to && precedes(array, middle, middle - 1)) {
        size_t half = from + (to - from) / 2, sum = half + middle;
        size_t low = middle > half ? sum - to : from, high = middle > half ? half : middle;
        while (low < high) {
            size_t probe = low + (high - low) / 2;
            if (precedes(array, sum - 1 - probe, probe)) high = probe;
            else low = probe + 1;
        }
        size_t end = sum - low;
        if (low < middle && middle < end) reverse(array, low, middle), reverse(array, middle, end), reverse(array, low, end);
        merge(array, from, low, half);
        from = half, middle = end;
    }
}

// It is stable, as Linux's is in practice, so programs order equal elements alike on every target.
void qsort(void *base, size_t count, size_t each, Compare *compare) {
    Array array = {base, each, compare};
    for (size_t next = 1; next < count; next++)
        for (size_t at = next; at % SHORT_RUN && precedes(&array, at, at - 1); at--) swap(&array, at, at - 1);
    for (size_t run = SHORT_RUN; run < count; run *= 2)
        for (size_t from = 0; from + run < count; from += 2 * run)
            merge(&array, from, from + run, count - from < 2 * run ? count : from + 2 * run);
}

void *bsearch(const void *key, const void *base, size_t count, size_t each, Compare *compare) {
    for (size_t low = 0; low < count;) {
        size_t middle = low + (count - low) / 2;
        int order = compare(key, (const char *)base + middle * each);
        if (order == 0) return (char *)base + middle * each;
        if (order < 0) count = middle;
        else low = middle + 1;
    }
    return NULL;
}

// The additive generator x[n] = x[n - 3] + x[n - 31] of BSD and Linux, for the same reason.
static uint32_t history[32], drawn;

OUT_OF_LINE int draw(void) {
    drawn++;
    return (history[drawn % 32] = history[(drawn - 3) % 32] + history[(drawn - 31) % 32]) >> 1;
}

void srand(unsigned seed) {
    int64_t word = (int32_t)(seed ?: 1);
    for (int at = 0; at < 31; at++, word = (word * 16807 % INT32_MAX + INT32_MAX) % INT32_MAX) history[at] = word;
    for (drawn = 31; drawn < 34; drawn++) history[drawn % 32] = history[(drawn - 31) % 32];
    for (drawn = 33; drawn < 343;) draw();
}

int rand(void) {
    if (!drawn) srand(1);
    return draw();
}

// Linux's: three steps of C's sample generator give 11, 10 and 10 bits.
int rand_r(unsigned *seed) {
    int result = 0;
    for (int step = 0; step < 3; step++) {
        *seed = *seed * 1103515245 + 12345;
        result = result << 10 ^ (*seed >> 16) % (step ? 1024 : 2048);
    }
    return result;
}

long random(void) { return rand(); }
void srandom(unsigned seed) { srand(seed); }

// POSIX fixes this generator. Linux starts it at 0.
static uint64_t state48;

OUT_OF_LINE uint64_t draw48(void) { return state48 = (state48 * 0x5deece66d + 11) & ((1ull << 48) - 1); }
void srand48(long seed) { state48 = (uint64_t)(uint32_t)seed << 16 | 0x330e; }
long lrand48(void) { return draw48() >> 17; }
double drand48(void) { return (int64_t)draw48() * 0x1p-48; }

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
div_t div(int left, int right) { return (div_t){left / right, left % right}; }
ldiv_t ldiv(long left, long right) { return (ldiv_t){left / right, left % right}; }
lldiv_t lldiv(long long left, long long right) { return (lldiv_t){left / right, left % right}; }
