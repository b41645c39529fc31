// The heap. Each chunk knows its own size and its predecessor's, so a freed one merges with free
// neighbours at once. Free chunks wait in lists by size, four to each power of two, and a bitmap
// finds the first list that is sure to fit. One lock guards it all.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

// Sizes count the header, and are multiples of ALIGNMENT. The links lie in the user's bytes.
typedef struct Chunk {
    uint32_t size_before, size;
    struct Chunk *next, *previous;
} Chunk;

enum { USED = 1, HEADER = 8, ALIGNMENT = 16, LISTS = 128, GROWTH = 64 << 10 };
enum { SMALLEST = (sizeof(Chunk) + ALIGNMENT - 1) & -ALIGNMENT, LARGEST = 0x7f000000 };

static Chunk *lists[LISTS];
static uint32_t occupied[LISTS / 32];
// The end of the latest region, before which lies an empty chunk that is always in use.
static char *heap_end;
static Lock guard;

INLINE Chunk *at(void *base, ptrdiff_t offset) { return (Chunk *)((char *)base + offset); }
INLINE uint32_t size_of(Chunk *chunk) { return chunk->size & ~USED; }
INLINE uint32_t size_for(size_t bytes) {
    return bytes + HEADER < SMALLEST ? SMALLEST : (bytes + HEADER + ALIGNMENT - 1) & -ALIGNMENT;
}

INLINE unsigned list_of(uint32_t size) {
    unsigned power = 31 - __builtin_clz(size);
    return 4 * power + (size >> (power - 2) & 3);
}

INLINE void resize(Chunk *chunk, uint32_t size, uint32_t used) {
    chunk->size = size | used;
    at(chunk, size)->size_before = size;
}

OUT_OF_LINE void unlist(Chunk *chunk) {
    if (chunk->next) chunk->next->previous = chunk->previous;
    unsigned list = list_of(chunk->size);
    if (chunk->previous) chunk->previous->next = chunk->next;
    else if (!(lists[list] = chunk->next)) occupied[list / 32] &= ~(1u << list % 32);
}

OUT_OF_LINE void release(Chunk *chunk) {
    uint32_t size = chunk->size &= ~USED;
    Chunk *after = at(chunk, size), *before = at(chunk, -(ptrdiff_t)chunk->size_before);
    if (!(after->size & USED)) size += after->size, unlist(after);
    if (before != chunk && !(before->size & USED)) size += before->size, unlist(chunk = before);
    resize(chunk, size, 0);
    unsigned list = list_of(size);
    chunk->previous = NULL;
    if ((chunk->next = lists[list])) chunk->next->previous = chunk;
    lists[list] = chunk;
    occupied[list / 32] |= 1u << list % 32;
}

// Cuts a chunk in two that are both in use, and returns the second.
INLINE Chunk *split(Chunk *chunk, uint32_t size) {
    resize(at(chunk, size), size_of(chunk) - size, USED);
    resize(chunk, size, USED);
    return at(chunk, size);
}

OUT_OF_LINE void *keep(Chunk *chunk, uint32_t size) {
    chunk->size |= USED;
    if (size_of(chunk) - size >= SMALLEST) release(split(chunk, size));
    return at(chunk, HEADER);
}

OUT_OF_LINE bool grow(uint32_t size) {
    uint32_t bytes = size + 3 * ALIGNMENT < GROWTH ? GROWTH : size + 3 * ALIGNMENT;
    char *start = sbrk(bytes);
    if (start == (char *)-1) return false;
    Chunk *chunk = at((void *)((uintptr_t)start & -ALIGNMENT), -HEADER);
    if (start != heap_end) (chunk = at(chunk, 2 * ALIGNMENT))->size_before = 0;
    heap_end = start + bytes;
    Chunk *last = at((void *)((uintptr_t)heap_end & -ALIGNMENT), -HEADER);
    last->size = USED;
    resize(chunk, (char *)last - (char *)chunk, USED);
    release(chunk);
    return true;
}

INLINE Chunk *find(uint32_t size) {
    unsigned own = list_of(size);
    if (lists[own] && lists[own]->size >= size) return lists[own];
    for (unsigned list = own + 1; list < LISTS; list = (list | 31) + 1) {
        uint32_t larger = occupied[list / 32] >> list % 32;
        if (larger) return lists[list + __builtin_ctz(larger)];
    }
    return NULL;
}

// Returns a chunk that is in no list.
OUT_OF_LINE Chunk *take(uint32_t size) {
    Chunk *chunk;
    while (!(chunk = find(size)) && grow(size)) {}
    // With memory exhausted, a chunk that barely fits is worth a search.
    if (!chunk)
        for (chunk = lists[list_of(size)]; chunk && chunk->size < size;) chunk = chunk->next;
    if (chunk) unlist(chunk);
    return chunk;
}

__attribute__((noinline)) void *memalign(size_t alignment, size_t bytes) {
    if (alignment & (alignment - 1)) return errno = EINVAL, NULL;
    if (bytes > LARGEST || alignment > LARGEST - bytes) return errno = ENOMEM, NULL;
    uint32_t size = size_for(bytes), slack = alignment > ALIGNMENT ? alignment + SMALLEST : 0;
    lock(&guard);
    Chunk *chunk = take(size + slack);
    if (chunk && slack) {
        Chunk *front = chunk;
        chunk = split(front, SMALLEST + (-((uintptr_t)front + HEADER + SMALLEST) & (alignment - 1)));
        release(front);
    }
    void *block = chunk ? keep(chunk, size) : NULL;
    unlock(&guard);
    if (!block) errno = ENOMEM;
    return block;
}

void *malloc(size_t bytes) { return memalign(ALIGNMENT, bytes); }
void *aligned_alloc(size_t alignment, size_t bytes) { return memalign(alignment, bytes); }

int posix_memalign(void **result, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *block = memalign(alignment, bytes);
    if (block) *result = block;
    return block ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t each) {
    size_t bytes;
    void *block = malloc(__builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

__attribute__((noinline)) void free(void *block) {
    if (!block) return;
    Chunk *chunk = at(block, -HEADER);
    if (chunk->size % ALIGNMENT != USED) __trilane_fail("free: the block is not allocated\n");
    lock(&guard);
    release(chunk);
    unlock(&guard);
}

void *realloc(void *block, size_t bytes) {
    if (!block) return malloc(bytes);
    if (bytes > LARGEST) return errno = ENOMEM, NULL;
    Chunk *chunk = at(block, -HEADER);
    uint32_t size = size_for(bytes), old = size_of(chunk);
    lock(&guard);
    Chunk *after = at(chunk, old);
    if (size > old && !(after->size & USED) && old + after->size >= size) {
        unlist(after);
        resize(chunk, old + after->size, USED);
    }
    void *result = size_of(chunk) >= size ? keep(chunk, size) : NULL;
    unlock(&guard);
    if (result || !(result = malloc(bytes))) return result;
    memcpy(result, block, old - HEADER);
    free(block);
    return result;
}
