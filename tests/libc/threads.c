// Every hardware thread at once: the heap, thread-local variables and nested loops. Nyuzi only.
#include <assert.h>
#include <errno.h>
#include <nyuzi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOW = -7, HIGH = 200, BLOCKS = 8 };

static int visits[HIGH - LOW], took_part[64];
static _Atomic long long total_length;
static _Thread_local int own = -1;

static void count(void *closure, int from, int to) {
    while (from < to) __sync_fetch_and_add((int *)closure + from++ - LOW, 1);
}

static void churn(void *closure, int from, int to) {
    int thread = get_current_thread_id();
    assert(own == (took_part[thread] ? thread : -1));
    total_length += (long long)(to - from) << 28;
    errno = own = thread;
    took_part[thread] = 1;
    unsigned char *blocks[BLOCKS] = {0};
    unsigned sizes[BLOCKS] = {0}, state = from;
    for (int turn = 0; turn < 10 * (to - from); turn++) {
        state = state * 1664525 + 1013904223;
        unsigned at = state >> 29, size = (state >> 8 & 0x3ff) >> (state >> 20 & 7), alignment = 16 << (state >> 24 & 3);
        if (turn % 3) blocks[at] = realloc(blocks[at], size);
        for (unsigned byte = 0; byte < size && byte < sizes[at]; byte++) assert(blocks[at][byte] == 8 * thread % 256 + at);
        if (turn % 3 == 0) {
            free(blocks[at]);
            blocks[at] = aligned_alloc(alignment, size);
            assert((uintptr_t)blocks[at] % alignment == 0);
        }
        memset(blocks[at], 8 * thread + at, sizes[at] = size);
    }
    for (int at = 0; at < BLOCKS; at++) free(blocks[at]);
    assert(errno == thread);
    anydsl_parallel_for(0, from, to, closure, count);
}

int main(void) {
    anydsl_parallel_for(0, LOW, HIGH, visits, churn);
    for (int threads = 0; threads < 20; threads++) anydsl_parallel_for(threads, LOW, HIGH, visits, count);
    anydsl_parallel_for(0, 5, 5, NULL, count);
    for (int at = 0; at < HIGH - LOW; at++) assert(visits[at] == 21);
    assert(total_length == (long long)(HIGH - LOW) << 28);
    int busy = 0;
    for (int at = 0; at < 64; at++) busy += took_part[at];
    printf("%d of %d threads\n", busy, get_thread_count());

    // Freed blocks merge, so memory that ran out in small pieces comes back as one.
    void **list = NULL, **next;
    size_t total = 0;
    for (; (next = malloc(30000)); list = next, total += 30000) *next = list;
    assert(errno == ENOMEM);
    for (; list; list = next) next = *list, free(list);
    void *volatile whole = malloc(total - 100000), *volatile absurd = calloc(SIZE_MAX / 2, 4);
    assert(whole && !absurd);
}
