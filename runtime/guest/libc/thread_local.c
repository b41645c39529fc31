// LLVM's emulated thread-local storage: each thread gets its copy of a variable on first use.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct {
    size_t size, alignment;
    void **copies;
    const void *initial;
} Variable;

// Each table of copies ends with a link to the one before.
static void **latest;

OUT_OF_LINE void *make(size_t alignment, size_t size, const void *initial) {
    void *block = aligned_alloc(alignment, size);
    if (!block) __trilane_fail("out of memory for a thread-local variable\n");
    return initial ? memcpy(block, initial, size) : memset(block, 0, size);
}

void *__emutls_get_address(Variable *variable) {
    static Lock guard;
    if (RARELY(!*(void **volatile *)&variable->copies)) {
        lock(&guard);
        if (!variable->copies) {
            void **copies = make(sizeof(void *), (MAX_THREADS + 1) * sizeof(void *), NULL);
            copies[MAX_THREADS] = latest;
            __sync_synchronize();
            latest = copies;
            variable->copies = copies;
        }
        unlock(&guard);
    }
    void **copy = &variable->copies[__trilane_thread()];
    if (RARELY(!*copy)) *copy = make(variable->alignment, variable->size, variable->initial);
    return *copy;
}

void __trilane_free_thread_locals(unsigned thread) {
    for (void **copies = latest; copies; copies = copies[MAX_THREADS]) free(copies[thread]), copies[thread] = NULL;
}
